"""Commands that are still running: streams, signals, and files that change under them."""

import os
import signal
import time

import pytest


def ask(process, line):
    process.stdin.write(line)
    process.stdin.flush()
    return process.stdout.readline()


@pytest.fixture
def many(tmp_path):
    (tmp_path / "many").write_text("".join(f"key-{i}\n" for i in range(300_000)))
    return "many"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_dedup_prints_all_it_marked_and_seals_on_a_signal(bitsieve, many, number):
    with bitsieve.start("dedup", "f", "-n", "300K", "-p", "1e-12", many) as process:
        printed = process.stdout.readline()
        process.send_signal(number)
        printed += process.stdout.read()
    assert process.returncode == -number
    assert bitsieve("check", "f", many).stdout == printed
    bitsieve("verify", "f")


def test_a_closed_output_is_an_error_only_for_dedup(bitsieve, many):
    for arguments, status in ((("dedup", "f", "-n", "300K"), 2), (("check", "-v", "f"), 0)):
        with bitsieve.start(*arguments, many) as process:
            process.stdout.readline()
            process.stdout.close()
            message = process.stderr.read()
        assert process.returncode == status
        assert b"unprinted" in message if status else message == b""
    bitsieve("verify", "f")


def test_a_killed_writer_leaves_a_file_that_seal_mends(bitsieve):
    bitsieve("build", "other", "-k", "z")
    with bitsieve.start("dedup", "f", "-n", 99, "--sync-every", "0.01s") as process:
        assert ask(process, b"a\n") == b"a\n"
        bitsieve("verify", "f", status=3)
        bitsieve("seal", "f", status=2)
        bitsieve("copy", "other", "f", status=2)
        bitsieve("copy", "f", "backup")
        process.kill()
    assert bitsieve.json("info", "f")["state"] == "abandoned"
    bitsieve("merge", "-o", "out", "f", status=2)
    bitsieve("seal", "f")
    bitsieve("verify", "f", "backup")
    bitsieve("check", "backup", "-k", "a")


def test_a_run_that_never_ends_warns_once(bitsieve):
    with bitsieve.start("add", "f", "-n", 10) as process:
        process.stdin.write(b"".join(b"%d\n" % i for i in range(500)))
        process.stdin.flush()
        assert b"over its capacity" in process.stderr.readline()
        process.stdin.write(b"more\n")
        process.stdin.close()
        assert b"warning" not in process.stderr.read()
    assert process.returncode == 0


def test_check_follows_a_replacement(bitsieve):
    bitsieve("build", "f", "-p", "1e-9", "-k", "both")
    with bitsieve.start("check", "f", "--follow") as process:
        assert ask(process, b"new\nboth\n") == b"both\n"
        bitsieve("build", "f", "-k", "both", "-k", "new")
        deadline = time.monotonic() + 60
        while ask(process, b"new\nboth\n") != b"new\n":
            assert time.monotonic() < deadline
            time.sleep(0.1)


def test_a_file_cut_short_is_an_error_and_no_crash(bitsieve, tmp_path):
    bitsieve("build", "f", "-k", "a")
    with bitsieve.start("check", "f") as process:
        assert ask(process, b"a\n") == b"a\n"
        os.truncate(tmp_path / "f", 0)
        assert ask(process, b"a\n") == b""
        assert process.stderr.read().startswith(b"bitsieve: f: ")
    assert process.returncode == 2


def test_records_never_go_into_the_filter_when_output_is_closed(bitsieve, many):
    bitsieve("create", "f", "-n", "300K")
    result = bitsieve("dedup", "f", many, status=2, preexec_fn=lambda: os.close(1))
    assert b"standard output" in result.stderr
    bitsieve("verify", "f")
