"""Kills, snapshots and append-only files."""

import contextlib
import itertools
import random
import re
import shutil
import threading

import pytest
import redis
from redis_servers import items, lines, refused, wait_until

SHAPES = {
    "growing": "GROW CAPACITY 1000 ERROR 1e-6",
    "single": "CAPACITY 300000 ERROR 1e-6",
    "recent": "WINDOW 86400",
    "bitmap": "KIND bitmap",
    "set": "KIND set CAPACITY 5000",
}
NUMBERS = [str(n * 1_000_003) for n in range(2500)]


def fill(server):
    for name, shape in SHAPES.items():
        server("SIEVE.CREATE", name, *shape.split())
        server("BF.MADD", name, *NUMBERS)


def assert_filled(server):
    for name in SHAPES:
        assert server.holds(name, NUMBERS), name
        assert server("BF.EXISTS", name, 7) == 0
        assert server("BF.CARD", name) == pytest.approx(len(NUMBERS), abs=2)


def test_a_kill_loses_no_filter_count_or_expiry(server):
    fill(server)
    server("BF.RESERVE", "empty", 0.01, 100, "EXPANSION", 4)
    server("BF.ADD", "deleted", "a")
    server("DEL", "deleted")
    server("EXPIRE", "growing", 1000)
    server("EXPIRE", "single", 1000)
    server("PERSIST", "single")
    assert_filled(server.restart())
    assert server("DBSIZE") == len(SHAPES) + 1
    assert server("BF.INFO", "empty", "EXPANSION") == [4]
    assert (server("TTL", "growing"), server("TTL", "single")) == (pytest.approx(900, abs=100), -1)


def test_kills_at_random_moments_lose_nothing_acknowledged(server):
    chance, acknowledged, steps = random.Random(1), {}, itertools.count()
    for _ in range(6):
        killer = threading.Timer(chance.uniform(0.02, 0.2), server.process.kill)
        killer.start()
        with contextlib.suppress(redis.ConnectionError):
            for step in steps:
                server("BF.MADD", "all", *items(300, step))
                acknowledged.setdefault("all", []).extend(items(300, step))
                server("BF.ADD", f"new-{step}", step)
                acknowledged[f"new-{step}"] = [step]
                server("RENAME", f"new-{step}", f"moved-{step}")
        killer.join()
        server.process.wait()
        server.start()
        for name, added in acknowledged.items():
            names = {name, name.replace("new", "moved")}
            (present,) = [name for name in names if server("EXISTS", name)]
            assert server.holds(present, added)
        assert server.files() == {key.decode() for key in server("KEYS", "*")}


def test_a_rename_that_a_kill_interrupted_is_finished(server):
    server("BF.ADD", "old", "a")
    server("RENAME", "old", "new")
    server.kill()
    (server.folder / "new").rename(server.folder / "old")
    assert server.start().holds("new", ["a"])
    assert server.files() == {"new"}


def test_a_swap_that_a_kill_interrupted_is_finished(server):
    names = items(20, "f")
    for db, name in itertools.product([0, 1], names):
        server.client(db=db).execute_command("BF.INSERT", name, "NONSCALING", "ITEMS", db)
    before = server.files()
    connection = server.connection.connection_pool.get_connection()
    connection.send_command("SWAPDB", 0, 1)
    wait_until(lambda: server.files() != before)
    server.restart().restart()
    for db, name in itertools.product([0, 1], names):
        assert server.client(db=db).execute_command("BF.MEXISTS", name, 0, 1) == [db, 1 - db]
    assert [server.info(name)["file"].decode() for name in names] == names


@pytest.mark.parametrize("harm", ["zeroed", "cut", "another key", "twice"])
def test_a_record_that_cannot_be_used_stops_the_start_and_says_what_to_do(server, harm):
    server("BF.ADD", "no plain name", "a")
    (record,), (file,) = (server.folder / ".redis/keys").iterdir(), server.files()
    server("BF.ADD", "sound", "a")
    server.kill()
    good = record.read_bytes()
    harmed = {"zeroed": bytes(len(good)), "cut": good[:-1], "twice": good}
    record.write_bytes(harmed.get(harm, good.replace(b"no plain", b"no plaim")))
    if harm == "twice":
        record.with_suffix(".bak").write_bytes(good)
    assert server.launch().wait() == 1
    assert f"cannot use {record}" in server.log()

    for path in record.parent.glob(f"{record.name}*"):
        path.unlink()
    server.start()("SIEVE.ATTACH", "no plain name", file)
    assert server.holds("no plain name", ["a"])
    assert server.holds("sound", ["a"])


def test_a_clean_stop_seals_every_file(server, bitsieve):
    fill(server)
    server.stop()
    for name in SHAPES:
        bitsieve("verify", server.folder / name)


def test_an_old_snapshot_rolls_no_file_back(server):
    for name in ["kept", "renamed", "remade", "lost"]:
        server("BF.ADD", name, "old")
    server("SET", "retyped", "text")
    server.save()
    server("DEL", "remade", "retyped")
    server("RENAME", "renamed", "elsewhere")
    for name in ["kept", "elsewhere", "remade", "retyped", "later"]:
        server("BF.ADD", name, "new")
    server.kill()
    shutil.rmtree(server.folder / "lost")
    server.start()
    answers = {key.decode(): server("BF.MEXISTS", key, "old", "new") for key in server("KEYS", "*")}
    assert answers == {
        **dict.fromkeys(["kept", "elsewhere"], [1, 1]),  # noqa: RUF024
        **dict.fromkeys(["remade", "retyped", "later"], [0, 1]),  # noqa: RUF024
        "lost": [1, 0],
    }
    assert server.files() == set(answers)


def test_a_snapshot_rolls_no_file_back_whose_record_is_gone(server):
    server("BF.ADD", "f", "old")
    server.save()
    server("BF.ADD", "f", "new")
    server.kill()
    shutil.rmtree(server.folder / ".redis")
    assert server.start().holds("f", ["old", "new"])


def test_a_snapshot_alone_brings_all_back(server, bitsieve):
    fill(server)
    bitsieve("build", server.folder / "list", "--kind", "fuse", input="a\n")
    server("SIEVE.ATTACH", "attached", "list")
    server("EXPIRE", "single", 1000)
    server("BGSAVE")
    server.wait_for_children()
    server.kill()
    assert (server.home / "dump.rdb").stat().st_size < 5_000_000
    shutil.rmtree(server.folder)
    server.start().kill()
    (server.home / "dump.rdb").unlink()
    assert_filled(server.start())
    assert server.holds("attached", ["a"])
    assert server("TTL", "single") > 0


def test_a_snapshot_keeps_filters_that_are_renamed_or_deleted_meanwhile(server):
    for name in "abc":
        server("BF.ADD", name, name)
    server("CONFIG", "SET", "rdb-key-save-delay", 100_000)
    with server.connection.pipeline(transaction=False) as pipeline:
        pipeline.bgsave().rename("a", "b").delete("c").execute_command("BF.ADD", "a", "z").execute()
    server.wait_for_children()
    server.kill()
    shutil.rmtree(server.folder)
    server.start()
    assert all(server.holds(name, [name]) for name in "abc")


def test_a_copy_of_the_folder_serves_as_the_folder(servers, server):
    server("BF.ADD", "f", "a")
    server.stop()
    moved = servers()
    shutil.copytree(server.folder, moved.folder)
    assert moved.start().restart().holds("f", ["a"])
    moved("DEL", "f")
    assert moved.files() == set()


@pytest.mark.parametrize("preamble", ["yes", "no"])
def test_an_append_only_file_rolls_nothing_back_and_can_stand_alone(servers, bitsieve, preamble):
    server = servers("--appendonly", "yes", "--aof-use-rdb-preamble", preamble).start()
    server("CONFIG", "SET", "appendfsync", "always")
    fill(server)
    server("BGREWRITEAOF")
    server.wait_for_children()
    server("BF.ADD", "f", "first")
    server("DEL", "f")
    server("BF.ADD", "draft", "second")
    server("RENAME", "draft", "f")
    server.kill()
    bitsieve("add", server.folder / "f", input="local\n")
    assert_filled(server.start())
    assert server("BF.MEXISTS", "f", "first", "second", "local") == [0, 1, 1]
    server.kill()
    shutil.rmtree(server.folder)
    assert_filled(server.start())
    assert server("BF.MEXISTS", "f", "first", "second", "local") == [0, 1, 0]
    assert server.files() == {*SHAPES, "f"}


def test_a_filter_is_saved_in_small_pieces(servers):
    """Only an append-only file shows the pieces, but a snapshot has the same ones."""
    server = servers("--appendonly", "yes", "--aof-use-rdb-preamble", "no").start()
    server("BF.INSERT", "f", "CAPACITY", 2_000_000, "NONSCALING", "ITEMS", *items(10_000))
    server("BGREWRITEAOF")
    server.wait_for_children()
    (base,) = server.home.glob("appendonlydir/*.base.aof")
    pieces = re.findall(rb"SIEVE\.LOAD\r\n\$1\r\nf\r\n\$(\d+)", base.read_bytes())
    assert sum(map(int, pieces)) > 2_000_000
    assert max(map(int, pieces)) == 9 + 256 * 1024


def test_dump_and_restore_carry_the_content(servers, server, bitsieve):
    fill(server)
    other = servers().start()
    other("BF.ADD", "single", 7)
    for name in SHAPES:
        other("RESTORE", name, 0, server("DUMP", name), "REPLACE")
    assert other.files() == set(SHAPES)
    assert_filled(other.restart())
    bitsieve("check", "-v", other.folder / "growing", input=lines(NUMBERS), status=1)
    with refused("BUSYKEY"):
        other("RESTORE", "single", 0, server("DUMP", "single"))


def test_restore_leaves_a_file_that_is_in_its_way(server, bitsieve):
    server("BF.ADD", "f", "dumped")
    bitsieve("build", server.folder / "g", input="local\n")
    server("RESTORE", "g", 0, server("DUMP", "f"))
    assert server("BF.MEXISTS", "g", "dumped", "local") == [1, 0]
    bitsieve("check", server.folder / "g", "-k", "local")
