"""The library, the series reader and the golden folders all agree."""

import shutil
from pathlib import Path

import pytest
from reader import UnsoundError, h64
from series_reader import Series

GOLDEN = Path(__file__).resolve().parents[2] / "format/golden-series"
KEYS = [f"key-{n}".encode() for n in range(1500)]


def test_the_library_still_makes_the_golden_growing_filter(bitsieve, tmp_path):
    bitsieve("add", "f", "-j1", "--grow", "-n", "1000", "-p", "0.01", input=b"\n".join(KEYS))
    assert Series(tmp_path / "f").fingerprint() == Series(GOLDEN / "growing").fingerprint()


def test_the_reader_has_the_answers_of_the_library(bitsieve):
    series = Series(GOLDEN / "growing")
    series.verify()
    asked = KEYS + [b"%d" % n for n in range(3000)]
    passed = [key for key in asked if series.may_contain(key, 0)]
    assert passed[:1500] == KEYS
    assert passed == bitsieve("check", GOLDEN / "growing", input=b"\n".join(asked)).stdout.split()


@pytest.mark.parametrize("name", ["growing", "expiring"])
def test_both_give_the_same_fingerprint(bitsieve, name):
    bitsieve("verify", GOLDEN / name, "--expect", Series(GOLDEN / name).fingerprint())


@pytest.mark.parametrize(("seconds", "first_kept"), [(4499, 0), (4500, 100), (6300, 200)])
def test_the_reader_lets_keys_expire(seconds, first_kept):
    series, now = Series(GOLDEN / "expiring"), (1_000_000_800 + seconds) * 10**9
    assert [key for key in KEYS[:200] if series.may_contain(key, now)] == KEYS[first_kept:200]


@pytest.mark.parametrize(
    ("offset", "reason"),
    [(16, "unsupported"), (20, "unsupported"), (48, "damaged"), (60, "damaged"), (72, "damaged")],
)
def test_both_refuse_a_changed_field_under_a_good_checksum(bitsieve, tmp_path, offset, reason):
    folder = shutil.copytree(GOLDEN / "growing", tmp_path / "f")
    data = bytearray((folder / "manifest").read_bytes())
    data[offset] += 1
    data[8:16] = h64(bytes(data[16:])).to_bytes(8, "little")
    (folder / "manifest").write_bytes(data)
    with pytest.raises(UnsoundError, match=reason):
        Series(folder)
    bitsieve("verify", "f", status=1 if reason == "damaged" else 2)
