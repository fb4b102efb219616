"""Static filters, through the command."""

import time

import pytest

KEYS = "".join(f"key-{n}\n" for n in range(5000))
REASON = "computed from all of its keys at once"


@pytest.fixture
def built(bitsieve, tmp_path):
    bitsieve("build", "f", "--kind", "fuse", input=KEYS)
    return tmp_path / "f"


def test_check_finds_every_key_and_few_others(bitsieve, built):
    assert bitsieve("check", built, input=KEYS).stdout == KEYS
    others = "".join(f"other-{n}\n" for n in range(100_000))
    assert 50 < int(bitsieve("check", built, "-c", input=others).stdout) < 150


def test_info_gives_the_exact_count_and_the_planned_size(bitsieve, built):
    info = bitsieve.json("info", built)
    expected = {"kind": "fuse", "hashes": 10, "count": 5000, "capacity": 5000, "state": "sealed"}
    assert {name: info[name] for name in expected} == expected
    assert info["current_fpp"] == pytest.approx(2**-10)
    plan = bitsieve.json("plan", "--kind", "fuse", "-n", 5000)
    assert plan["file_bytes"] == info["file_bytes"] == built.stat().st_size


@pytest.mark.parametrize("shape", ["--kind fuse -j 3", "--kind fuse -n 10", "--like f"])
def test_the_same_keys_give_the_same_file(bitsieve, built, tmp_path, shape):
    mixed = "\r\n".join(2 * KEYS.split()[::-1])
    assert bitsieve("build", "g", *shape.split(), input=mixed).stderr == ""
    assert (tmp_path / "g").read_bytes() == built.read_bytes()


def test_no_keys_make_a_filter_that_passes_nothing(bitsieve):
    bitsieve("build", "f", "--kind", "fuse", "-p", 0.5)
    assert bitsieve("check", "f", input=KEYS, status=1).stdout == ""
    assert bitsieve.json("info", "f")["count"] == 0


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("add f", REASON),
        ("dedup f", REASON),
        ("merge -o out f f", REASON),
        ("merge --into f f", REASON),
        ("compare f f", REASON),
        ("create out --kind fuse -n 10", "built from its keys"),
        ("create out --kind fuse", "built from its keys"),
        ("add out --kind fuse", "built from its keys"),
        ("add out --like f", "built from its keys"),
        ("build out --kind fuse -p 1e-10", "below 2^-32"),
        ("build out --kind fuse --layout paged", "no layout"),
        ("plan --kind fuse", "needs their number"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(bitsieve, built, tmp_path, command, cause):
    before = built.read_bytes()
    assert cause in bitsieve(*command.split(), input="key\n", status=2).stderr
    assert list(tmp_path.iterdir()) == [built]
    assert built.read_bytes() == before


def test_a_copy_is_the_same_and_verifies(bitsieve, built, tmp_path):
    bitsieve("copy", built, "g")
    bitsieve("verify", "g", "--expect", bitsieve.json("info", built)["fingerprint"])
    assert (tmp_path / "g").read_bytes() == built.read_bytes()


def test_damage_is_an_error_and_cannot_be_salvaged(bitsieve, built):
    content = bytearray(built.read_bytes())
    content[-5000] ^= 1
    built.write_bytes(content)
    bitsieve("verify", built, status=1)
    assert "damaged" in bitsieve("check", built, input=KEYS, status=2).stderr
    assert (
        "only a Bloom filter"
        in bitsieve("copy", "--salvage", built, "g", input="", status=2).stderr
    )


def test_a_following_check_moves_to_a_rebuilt_filter(bitsieve, built):
    with bitsieve.start("check", built, "--follow") as check:

        def first_passed():
            check.stdin.write(b"fresh\nkey-1\n")
            check.stdin.flush()
            return check.stdout.readline()

        assert first_passed() == b"key-1\n"
        bitsieve("build", built, "--kind", "fuse", input=KEYS + "fresh\n")
        deadline = time.monotonic() + 60
        while first_passed() != b"fresh\n":
            assert time.monotonic() < deadline
            time.sleep(0.05)
        check.communicate()
