"""The command on bitmaps."""

import random

import pytest


def build(bitsieve, name, values, *shape):
    bitsieve("build", name, "--kind", "bitmap", *shape, input="\n".join(map(str, values)))


def listed(bitsieve, name, style="values"):
    return bitsieve("list", name, "--format", style, input="").stdout.split()


def test_values_list_in_three_ways(bitsieve):
    build(bitsieve, "f", [8, 2, 5, 3, 2])
    assert listed(bitsieve, "f") == ["2", "3", "5", "8"]
    assert listed(bitsieve, "f", "ranges") == ["2-3", "5", "8"]
    assert listed(bitsieve, "f", "bits") == ["001101001"]


def test_long_runs_of_zeros_list_as_bits(bitsieve):
    build(bitsieve, "f", [4096, 13_000])
    assert listed(bitsieve, "f", "bits") == ["0" * 4096 + "1" + "0" * 8903 + "1"]


def test_ranges_are_added_and_removed(bitsieve):
    bitsieve("add", "f", "--kind", "bitmap", "--bits", 100, "-k", "10-20", "-k", "90-99")
    bitsieve("remove", "f", input="12-18\n90\n50\n")
    assert listed(bitsieve, "f", "ranges") == ["10-11", "19-20", "91-99"]
    assert bitsieve("dedup", "f", input="10\n12\n12\n").stdout == "12\n"
    assert bitsieve("check", "f", input="12\n13\n100\n-1\n").stdout == "12\n"


def test_addresses_and_blocks(bitsieve):
    build(bitsieve, "f", ["10.0.0.0/30", "255.255.255.255"], "--keys", "ipv4")
    bitsieve("remove", "f", "-k", "10.0.0.0/32")
    assert listed(bitsieve, "f", "ranges") == ["10.0.0.1-10.0.0.3", "255.255.255.255"]
    assert bitsieve("check", "f", input="10.0.0.2\n10.0.0.4\n").stdout == "10.0.0.2\n"


@pytest.mark.parametrize("bad", [2**32 + 3, -1, "1.5", "12abc"])
def test_a_bad_value_names_its_line_and_the_limit(bitsieve, tmp_path, bad):
    bitsieve("create", "f", "--kind", "bitmap", "--bits", 2**32 + 3)
    (tmp_path / "values").write_text(f"{2**32 - 2}-{2**32 + 1}\n{bad}\n")
    error = bitsieve("add", "f", "values", input="", status=2).stderr
    assert error.startswith(f"bitsieve: values:2: '{bad}' ")
    assert f"0 to {2**32 + 2}" in error
    assert bitsieve.json("info", "f")["count"] == 4


@pytest.mark.parametrize(
    ("operation", "expected"),
    [("union", "1 2 3 70000"), ("intersect", "2"), ("subtract", "1"), ("xor", "1 3 70000")],
)
def test_bitmaps_of_different_sizes_merge(bitsieve, operation, expected):
    build(bitsieve, "a", [1, 2], "--bits", 10)
    build(bitsieve, "b", [2, 3, 70_000])
    bitsieve("merge", "--op", operation, "-o", "out", "a", "b")
    assert listed(bitsieve, "out") == expected.split()
    sizes = {"a": 2, "b": 3, "union": 4, "intersection": 1, "jaccard": 0.25}
    assert bitsieve.json("compare", "a", "b") == sizes


@pytest.mark.parametrize(("count", "most_bytes"), [(1, 64 << 10), (1000, 8 << 20)])
def test_disk_follows_the_values(bitsieve, tmp_path, count, most_bytes):
    values = sorted(random.Random(1).sample(range(2**32), count))
    build(bitsieve, "built", values)
    bitsieve("add", "added", "--kind", "bitmap", input="\n".join(map(str, values)))
    bitsieve("verify", "built", "added")
    bitsieve("copy", "added", "copied")
    bitsieve("merge", "-o", "merged", "built", "added")
    for name in ("built", "added", "copied", "merged"):
        assert listed(bitsieve, name) == [str(value) for value in values]
        assert (tmp_path / name).stat().st_blocks * 512 <= most_bytes


def test_a_filter_can_neither_forget_nor_list(bitsieve):
    bitsieve("build", "f", "-k", "1")
    assert b"they share bits" in bitsieve("remove", "f", "-k", "1", status=2).stderr
    assert b"does not keep its keys" in bitsieve("list", "f", status=2).stderr
    bitsieve("check", "f", "-k", "1")


def test_listed_address_ranges_can_be_read_back(bitsieve):
    blocks = "9.255.255.255\n10.0.0.0/8\n255.255.255.252/30\n"
    bitsieve("build", "f", "--kind", "bitmap", "--keys", "ipv4", input=blocks)
    ranges = bitsieve("list", "f", "--format", "ranges").stdout
    assert ranges == b"9.255.255.255-10.255.255.255\n255.255.255.252-255.255.255.255\n"
    bitsieve("build", "g", "--like", "f", input=ranges)
    bitsieve("verify", "g", "--expect", bitsieve.json("info", "f")["fingerprint"])
