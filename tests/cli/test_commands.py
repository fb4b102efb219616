"""What each command prints, makes and refuses."""

import re
import subprocess

import pytest


def lines(first, end):
    return "".join(f"key-{i}\n" for i in range(first, end))


def flip(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 1
    path.write_bytes(data)


def test_check_selects_like_grep(bitsieve):
    bitsieve("build", "f", "-p", "1e-9", input="a\nb\n")
    assert bitsieve("check", "f", input=" a\r\nx\nb").stdout == " a\r\nb\n"
    assert bitsieve("check", "f", "-v", input="a\nx\n").stdout == "x\n"
    assert bitsieve("check", "f", "-c", input="a\nx\nb\n").stdout == "2\n"
    assert bitsieve("check", "f", "-q", "-k", "a").stdout == b""
    bitsieve("check", "f", "-k", "x", status=1)


@pytest.mark.parametrize(
    "flags",
    [("-n", 9, "-p", rate) for rate in ("0", "1", "2", "-1", "nan", "0.01x")]
    + [("-n", count) for count in ("0", "1e30", "1.5", "-3")]
    + [("--cap", 9), ("-n", 9, "--label", "x"), ()],
)
def test_a_bad_shape_leaves_no_file(bitsieve, tmp_path, flags):
    assert bitsieve("create", "f", *flags, status=2).stderr.startswith(b"bitsieve: ")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("count", ["100000000", "100_000_000", "1e8", "100M", "0.1G"])
def test_counts_and_rates_have_several_spellings(bitsieve, count):
    plan = bitsieve.json("plan", "-n", count, "-p", "0.07%")
    assert (plan["capacity"], plan["fpp"]) == (10**8, 0.0007)


def test_sizes_are_as_asked(bitsieve):
    assert bitsieve.json("plan", "-n", "1e10", "-p", "1e-10")["file_bytes"] > 59e9
    bitsieve("create", "f", "--bits", 2**25, "--hashes", 8)
    info = bitsieve.json("info", "f")
    assert (info["bits"], info["hashes"], info["keys"], info["fpp"]) == (2**25, 8, "text", None)


def test_nothing_is_replaced_unasked(bitsieve, tmp_path):
    bitsieve("build", "f")
    bitsieve("check", "f", "-k", "a", status=1)
    bitsieve("build", "f", "-k", "a")
    (tmp_path / "list").write_text("a\n")
    bitsieve("create", "f", "-n", 9, status=2)
    bitsieve("build", "f", status=2)
    bitsieve("build", "f", "--min-keys", 2, "-k", "b", status=2)
    bitsieve("build", "list", "-k", "b", status=2)
    bitsieve("copy", "f", "list", status=2)
    bitsieve("check", "f", "list")
    assert (tmp_path / "list").read_text() == "a\n"
    assert b"nowhere" in bitsieve("create", "nowhere/f", "-n", 9, status=2).stderr


def test_given_flags_must_agree_with_the_file(bitsieve):
    bitsieve("add", "f", "-k", "a", status=2)
    bitsieve("add", "f", "-n", 99, "--keys", "lower", "--label", "v=1", "-k", "A")
    bitsieve("add", "f", "-n", 99, "-k", "B")
    for flags in (("-n", 98), ("--keys", "text"), ("--label", "v=2")):
        bitsieve("add", "f", *flags, "-k", "c", status=2)
    assert bitsieve("check", "f", input="a\nb\nc\n").stdout == "a\nb\n"


def test_merged_halves_equal_the_whole(bitsieve):
    bitsieve("build", "whole", "-n", 2000, input=lines(0, 2000))
    bitsieve("build", "a", "--like", "whole", input=lines(0, 1000))
    bitsieve("build", "b", "--like", "whole", input=lines(1000, 2000))
    bitsieve("merge", "-o", "a", "a", "b")
    bitsieve("merge", "--into", "b", "a")
    bitsieve("verify", "a", "b", "--expect", bitsieve.json("info", "whole")["fingerprint"])
    bitsieve("verify", "a", "--expect", "0" * 16, status=1)
    bitsieve("build", "c", "--like", "whole", input=lines(2000, 4000))
    assert b"over its capacity" in bitsieve("merge", "-o", "out", "a", "c").stderr


def test_merge_names_what_differs(bitsieve, tmp_path):
    bitsieve("create", "a", "-n", 9)
    bitsieve("create", "b", "-n", 9, "--seed", 7)
    assert bitsieve("merge", "-o", "out", "a", "b", status=2).stderr == (
        b"bitsieve: b: seed is 7, but a has 0\n"
        b"hint: build files that you mean to merge with --like a\n"
    )
    assert not (tmp_path / "out").exists()


def test_a_full_filter_says_so(bitsieve):
    assert bitsieve("add", "f", "-n", 99, input=lines(0, 50000)).stderr.count("warning") == 1
    assert b"saturated" in bitsieve("info", "f").stdout
    assert b"share bits" in bitsieve("remove", "f", "-k", "a", status=2).stderr


@pytest.mark.parametrize("command", ["add", "dedup"])
def test_max_fpp_stops_near_the_limit(bitsieve, command):
    result = bitsieve(command, "f", "-n", 2000, "--max-fpp", "1%", input=lines(0, 50000), status=2)
    info = bitsieve.json("info", "f")
    assert 0.01 < info["current_fpp"] < 0.011
    assert info["state"] == "sealed"
    if command == "dedup":
        marked = bitsieve("check", "f", input=lines(0, 50000)).stdout.split()
        assert set(result.stdout.split()) <= set(marked)
        assert len(result.stdout.split()) == pytest.approx(info["count"], rel=0.05)


def test_bitmaps(bitsieve):
    bitsieve("build", "a", "--kind", "bitmap", input="8\n2-5\n")
    bitsieve("remove", "a", "-k", 4)
    assert bitsieve("list", "a").stdout == b"2\n3\n5\n8\n"
    assert bitsieve("list", "a", "--format", "bits").stdout == b"001101001\n"
    assert bitsieve("list", "a", "--format", "ranges").stdout == b"2-3\n5\n8\n"
    assert bitsieve("dedup", "b", "--kind", "bitmap", input="3\n9\n3\n").stdout == "3\n9\n"
    assert list(bitsieve.json("compare", "a", "b").values()) == [4, 2, 5, 1, 0.2]
    bitsieve("merge", "--op", "xor", "-o", "c", "a", "b")
    assert bitsieve("list", "c").stdout == b"2\n5\n8\n9\n"


def test_listed_address_ranges_can_be_read_back(bitsieve):
    blocks = "9.255.255.255\n10.0.0.0/8\n255.255.255.252/30\n"
    bitsieve("build", "f", "--kind", "bitmap", "--keys", "ipv4", input=blocks)
    ranges = bitsieve("list", "f", "--format", "ranges").stdout
    assert ranges == b"9.255.255.255-10.255.255.255\n255.255.255.252-255.255.255.255\n"
    bitsieve("build", "g", "--like", "f", input=ranges)
    bitsieve("verify", "g", "--expect", bitsieve.json("info", "f")["fingerprint"])


@pytest.mark.parametrize("value", [str(2**32 + 3), "-1", "1.5", "12abc"])
def test_a_bad_value_names_its_line(bitsieve, value):
    bitsieve("add", "f", "--kind", "bitmap", "--bits", 2**32 + 3, "-k", f"{2**32 - 2}-{2**32 + 1}")
    assert bitsieve.json("info", "f")["count"] == 4
    message = bitsieve("add", "f", input=f"1\n{value}\n", status=2).stderr
    assert ":2:" in message
    assert str(2**32 + 2) in message
    bitsieve("check", "f", "-k", 2**32 + 3, status=1)


def test_damage_is_named_and_salvaged(bitsieve, tmp_path):
    bitsieve("build", "f", input=lines(0, 20000))
    size = (tmp_path / "f").stat().st_size
    flip(tmp_path / "f", size - 1)
    assert f"{size - 4096}-{size - 1}" in bitsieve("verify", "f", status=1, input="").stdout
    bitsieve("check", "f", input=lines(0, 20000), status=2)
    bitsieve("copy", "f", "g", status=2)
    assert b"rate is now" in bitsieve("copy", "--salvage", "f", "g").stderr
    assert bitsieve("check", "g", "-c", input=lines(0, 20000)).stdout == "20000\n"


@pytest.mark.parametrize("shape", [("--kind", "fuse"), ("--layout", "dcso"), ("--grow", "-n", 9)])
def test_other_shapes_answer(bitsieve, shape):
    bitsieve("build", "f", *shape, input=lines(0, 500))
    assert bitsieve("check", "f", "-c", input=lines(0, 500)).stdout == "500\n"


def test_info_shows_the_window(bitsieve):
    bitsieve("add", "f", "-n", 99, "--window", "7d", "-k", "a")
    assert bitsieve.json("info", "f")["window_seconds"] == 7 * 86400


def test_control_characters_are_escaped(bitsieve):
    bitsieve("create", "f", "-n", 9, "--label", "a=\x1b[2J")
    assert b"a=\\x1b[2J" in bitsieve("info", "f").stdout
    assert bitsieve.json("info", "f")["labels"] == {"a": "\x1b[2J"}
    assert b"\\x1b\\xff" in bitsieve("info", b"\x1b\xff", status=2).stderr


def test_new_files_obey_the_umask(bitsieve, tmp_path):
    bitsieve("create", "f", "-n", 9, umask=0o027)
    assert (tmp_path / "f").stat().st_mode & 0o777 == 0o640


def test_every_command_and_flag_is_documented(bitsieve):
    manual = bitsieve("generate", "man", input="").stdout.replace("\\-", "-")
    bash = bitsieve("generate", "bash", input="").stdout
    commands = re.findall(r"^\.SS (\w+)", manual, re.MULTILINE)
    assert "dedup" in commands
    for command in commands:
        text = bitsieve(command, "--help", input="").stdout
        assert f"bitsieve {command}" in text.split("Example:")[1]
        for flag in set(re.findall(r"--[a-z-]+", text)):
            assert flag in manual
            assert flag in bash
    ask = 'COMP_WORDS=(bitsieve plan --kind bi); COMP_CWORD=3; _bitsieve; echo "${COMPREPLY[@]}"'
    assert subprocess.check_output(["bash", "-c", bash + ask]) == b"bitmap\n"
