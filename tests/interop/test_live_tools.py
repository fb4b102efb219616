"""The real tools read what we write, and we read what they write."""

import random
import subprocess
import tempfile
from pathlib import Path

import pytest


def run(*command, input=b"", **options):
    arguments = [str(word) for word in command]
    return subprocess.run(
        arguments, input=input, check=True, stdout=subprocess.PIPE, timeout=300, **options
    ).stdout


def lines(items):
    return "".join(f"{item}\n" for item in items).encode()


def words(count):
    return [f"{('key', 'größe', '鍵', '🔑')[i % 4]} {i}" for i in range(count)]


@pytest.fixture(scope="module")
def java(installed, tmp_path_factory):
    guava = installed("/usr/share/java/guava.jar", "libguava-java")
    compiler = installed("javac", "default-jdk-headless")
    classes = tmp_path_factory.mktemp("classes")
    run(compiler, "-cp", guava, "-d", classes, Path(__file__).with_name("Peer.java"))
    return [installed("java", "default-jdk-headless"), "-cp", f"{guava}:{classes}", "Peer"]


@pytest.fixture
def redis(installed):
    """A client's command line, for a server of the test's own that listens on no port."""
    server, client = (
        installed("redis-server", "redis-server"),
        installed("redis-cli", "redis-tools"),
    )
    # pytest's own folders can be too long for the name of a socket.
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "redis.sock")
        flags = ["--port", "0", "--unixsocket", socket, "--save", "", "--dir", folder]
        with subprocess.Popen([server, *flags], stdout=subprocess.PIPE) as process:
            try:
                assert any(b"ready to accept" in line.lower() for line in process.stdout)
                yield [client, "-s", socket, "--raw"]
            finally:
                process.kill()


@pytest.mark.parametrize(
    ("form", "capacity", "rate"), [("int32", 100_000, 0.01), ("text", 10_000_000, 1e-5)]
)
def test_guava(bitsieve, java, tmp_path, form, capacity, rate):
    numbers = random.Random(1).sample(range(-(2**31), 2**31), 150_000)
    probes = numbers if form == "int32" else words(150_000)
    keys = lines(probes[:100_000])
    (tmp_path / "keys").write_bytes(keys)
    (tmp_path / "probes").write_bytes(lines(probes))
    shape = ["--layout", "guava", "--keys", form, "-n", capacity, "-p", rate]
    bitsieve("build", "built", *shape, "keys")
    bitsieve("export", "--to", "guava", "built", "-o", "ours")

    found = run(*java, form, capacity, rate, cwd=tmp_path)

    assert found.startswith(keys)
    assert (tmp_path / "theirs").read_bytes() == (tmp_path / "ours").read_bytes()
    bitsieve("import", "--from", "guava", "--keys", form, "theirs", "-o", "imported")
    assert bitsieve("check", "imported", "probes").stdout == found


def test_java_bit_set(bitsieve, java, tmp_path):
    probes = random.Random(2).sample(range(30_000_000), 4000)
    keys = lines(probes[:2000])
    (tmp_path / "keys").write_bytes(keys)
    (tmp_path / "probes").write_bytes(lines(probes))
    bitsieve("build", "built", "--kind", "bitmap", "keys")
    bitsieve("export", "--to", "bitset", "built", "-o", "ours")

    assert run(*java, "bitset", cwd=tmp_path) == keys

    assert (tmp_path / "theirs").read_bytes() == (tmp_path / "ours").read_bytes()
    bitsieve("import", "--from", "bitset", "theirs", "-o", "imported")
    assert bitsieve("check", "imported", "probes").stdout == keys


@pytest.mark.parametrize("flags", [[], ["--gzip"]])
def test_dcso(bitsieve, installed, tmp_path, flags):
    bloom = installed("bloom", "golang-github-dcso-bloom-cli")
    keys, probes = lines(words(20_000)), lines(words(40_000))
    run(bloom, *flags, "create", "-n", 20_000, "-p", 0.01, tmp_path / "theirs", input=keys)
    run(bloom, *flags, "set-data", tmp_path / "theirs", input=b"from a feed\n")
    found = run(bloom, *flags, "check", tmp_path / "theirs", input=probes)
    assert found.startswith(keys)
    assert found != keys, "the probes should meet some false positives"

    bitsieve("import", "--from", "dcso", "theirs", "-o", "imported", "--data", "data")
    assert bitsieve("check", "imported", input=probes).stdout == found

    bitsieve("build", "built", "--layout", "dcso", "-n", 20_000, "-p", 0.01, input=keys)
    bitsieve("export", "--to", "dcso", "built", "-o", "ours", "--data", "data")
    assert run(bloom, "check", tmp_path / "ours", input=probes) == found
    assert run(bloom, "get-data", tmp_path / "ours") == b"from a feed\n"


def test_redis(bitsieve, redis, tmp_path):
    values = sorted(random.Random(3).sample(range(30_000_000), 500))
    bitsieve("build", "built", "--kind", "bitmap", input=lines(values))
    bitsieve("export", "--to", "redis", "built", "-o", "ours")
    run(*redis, "-x", "SET", "ours", input=(tmp_path / "ours").read_bytes())
    assert run(*redis, "BITCOUNT", "ours") == b"500\n"
    assert run(*redis, input=lines(f"GETBIT ours {value}" for value in values)) == b"1\n" * 500

    run(*redis, input=lines(f"SETBIT theirs {value} 1" for value in values))
    # The client ends its output with a newline that is no part of the value.
    value = run(*redis, "GET", "theirs")[:-1]
    bitsieve("import", "--from", "redis", "-", "-o", "imported", input=value)
    assert bitsieve("list", "imported").stdout == lines(values)
