"""Makes golden/ and the tables of vectors and sizes with the bitsieve command.

    python format/make_examples.py build/bin/bitsieve format

The tests run this and compare, so a change that would alter any of them fails.
"""

from __future__ import annotations

import json
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from reader import DIRTY, PAGE, File, digest, fuse_probe, fuse_shards, h64

KEYS = "".join(f"key-{n}\n" for n in range(100))

GOOD = {
    "paged": ("-n 4000 -p 0.001 --label source=golden --label version=1", KEYS),
    "paged-wide": ("-n 1000 -p 1e-12 --seed 7 --keys lower", KEYS),
    "classic": ("--bits 10007 --hashes 5", KEYS),
    "bitmap": ("--kind bitmap --bits 70001", "2\n3\n5\n8\n32767-32768\n70000\n"),
    "fuse": ("--kind fuse", KEYS),
    "fuse-wide": ("--kind fuse -p 1e-9 --seed 293", KEYS),
}

# Where the sections of golden/paged begin. It has two pages of payload.
SUMS, MARKS, ENTRIES, PAYLOAD = (PAGE * n for n in range(2, 6))

VECTOR_KEYS = [b"", b"a", b"https://example.org/", "größe".encode(), bytes(range(11, 256)) * 2]
VECTOR_SHAPES = [
    "-n 100000 -p 1e-3",
    "-n 100000 -p 1e-5 --seed 18446744073709551615",
    "-n 100000 -p 1e-6",
    "-n 100000 -p 1e-12 --seed 1",
    "--bits 1000003 --hashes 1",
    "--bits 1000003 --hashes 7 --seed 1",
    "--bits 1000003 --hashes 17",
    "-n 100000 -p 1e-2 --layout guava",
    "-n 100000 -p 1e-2 --layout guava32",
    "-n 100000 -p 1e-2 --layout dcso",
]
SHAPES_PAST_32_BITS = ["-n 380M -p 1e-3 --seed 5", "--bits 6000000001 --hashes 8"]


def run(program: Path, *arguments: str | Path, stdin: bytes = b"") -> bytes:
    command = [program, *arguments]
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout


def write_table(path: Path, columns: str, rows: Iterable[Iterable[object]]) -> None:
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in [columns.split(), *rows]))


def put(file: bytes, offset: int, part: bytes) -> bytes:
    return file[:offset] + part + file[offset + len(part) :]


def flip(file: bytes, offset: int) -> bytes:
    return put(file, offset, bytes([file[offset] ^ 1]))


def with_field(file: bytes, offset: int, size: int, value: int) -> bytes:
    """Changes both headers, and gives them valid checksums."""
    header = put(file[:PAGE], offset, value.to_bytes(size, "little"))
    return put(file, 0, 2 * put(header, 8, h64(header[16:]).to_bytes(8, "little")))


def variants(good: bytes) -> Iterable[tuple[str, str, str, bytes]]:
    """The name, the outcome of looking up every key, the outcome of verifying, and the bytes."""
    first, second = good[PAYLOAD : PAYLOAD + PAGE], good[PAYLOAD + PAGE :]
    marked = put(good, MARKS, bytes([DIRTY]))
    opened = with_field(marked, 72, 1, 2)
    risen = put(opened, PAYLOAD, b"\xff")

    yield "optional-feature", "ok", "ok", with_field(good, 24, 4, 1)
    yield "abandoned", "ok", "ok", risen
    yield "first-header-lost", "ok", "damaged", put(good, 0, bytes(PAGE))
    yield "wrong-content", "ok", "damaged", with_field(good, 96, 8, 1)

    refused = {
        "foreign": {"empty": b"", "a-list": KEYS.encode(), "all-zeros": bytes(len(good))},
        "truncated": {"cut-in-header": good[:100], "cut-in-payload": good[:-1]},
        "unsupported": {
            "from-the-future": with_field(good, 16, 4, 2),
            "required-feature": with_field(good, 20, 4, 2 | 1 << 31),
            "unknown-kind": with_field(good, 28, 1, 200),
            "unknown-hash": with_field(good, 30, 1, 200),
        },
        "damaged": {
            "too-long": good + b"\0",
            "too-many-bits": with_field(good, 40, 8, 2**64 - 1),
            "both-headers-flipped": flip(flip(good, 32), PAGE + 32),
            "sum-flipped": flip(good, SUMS),
            "entry-flipped": flip(good, ENTRIES + 7),
            "payload-flipped": flip(good, PAYLOAD + 1000),
            "pages-swapped": put(good, PAYLOAD, second + first),
            "zeros-after-header": put(good, SUMS, bytes(len(good) - SUMS)),
            "marked-but-sealed": put(marked, PAYLOAD, b"\xff"),
            "open-but-unmarked": put(risen, MARKS, b"\0"),
            "dirty-page-lost": put(opened, PAYLOAD, bytes(PAGE)),
        },
    }
    for reason, files in refused.items():
        for name, content in files.items():
            yield name, reason, reason, content


def with_payload(file: bytes, payload: bytes) -> bytes:
    """Gives a file of one page another payload, with valid checksums."""
    page = payload.ljust(PAGE, b"\0")
    count = bin(int.from_bytes(page, "little")).count("1")
    entry = (h64(page) & ~0xFFFF | count).to_bytes(8, "little")
    total = h64(h64(entry).to_bytes(8, "little")).to_bytes(8, "little")
    file = put(put(put(file, PAYLOAD, page), ENTRIES, entry), SUMS, total)
    return with_field(with_field(file, 40, 8, 8 * len(payload)), 96, 8, h64(total))


def fuse_variants(program: Path, good: Path) -> Iterable[tuple[str, str, str, bytes]]:
    """The library starts a second shard only past a million keys, so this joins two filters."""
    header = File(good).header
    keys = sorted(KEYS.encode().split(), key=lambda key: digest(header, key))
    slots = table = b""
    for part, lowest in [(keys[:70], (0, 0)), (keys[70:], digest(header, keys[70]))]:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "part")
            run(program, "build", path, "--kind", "fuse", stdin=b"\n".join(part))
            payload = path.read_bytes()[PAYLOAD : PAYLOAD + File(path).header.bits // 8]
        slots += payload[:-32]
        table += struct.pack("<QQ", *lowest) + payload[-16:-8]
    joined = slots + table + struct.pack("<Q", 2)
    yield "fuse-two-shards", "ok", "ok", with_payload(good.read_bytes(), joined)
    yield "fuse-slots-missing", "damaged", "damaged", with_payload(good.read_bytes(), joined[8:])


def make_golden(program: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    rows = []
    for name, (shape, keys) in GOOD.items():
        path = folder / f"{name}.sieve"
        run(program, "build", path, *shape.split(), stdin=keys.encode())
        rows.append((path.name, "ok", "ok"))
    for name, lookups, verification, content in [
        *variants((folder / "paged.sieve").read_bytes()),
        *fuse_variants(program, folder / "fuse.sieve"),
    ]:
        (folder / f"{name}.sieve").write_bytes(content)
        rows.append((f"{name}.sieve", lookups, verification))
    write_table(folder / "outcomes.tsv", "file lookups verify", rows)


def vector(program: Path, shape: str, key: bytes) -> list[object]:
    """Adds the key alone to a new file, and sees which bits rose."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "vector")
        run(program, "add", path, *shape.split(), "--keys=bytes", "--raw", stdin=key + b"\n")
        file = File(path)
        used = (page for page in range(file.pages) if file.entry(page) & 0xFFFF)
        positions = " ".join(str(bit) for page in used for bit in file.set_bits_in(page))
    made = file.header
    return [made.layout, made.hash, made.seed, made.bits, made.hashes, key.hex(), positions]


def make_vectors(program: Path, path: Path) -> None:
    rows = [vector(program, shape, key) for shape in VECTOR_SHAPES for key in VECTOR_KEYS]
    rows += [vector(program, shape, b"a") for shape in SHAPES_PAST_32_BITS]
    write_table(path, "layout hash seed bits hashes key_in_hex positions", rows)


def make_fuse_vectors(golden: Path, path: Path) -> None:
    rows = []
    for name in ["fuse.sieve", "fuse-wide.sieve", "fuse-two-shards.sieve"]:
        file = File(golden / name)
        for key in KEYS.split()[:5]:
            positions, check = fuse_probe(file.header, fuse_shards(file), key.encode())
            rows.append([name, key, *positions, check])
    write_table(path, "file key first_bit_of_a first_bit_of_b first_bit_of_c check", rows)


def make_sizes(program: Path, path: Path) -> None:
    rows = []
    for layout in ["paged", "classic"]:
        for capacity in ["1", "1000", "1000000", "10000000000"]:
            for fpp in ["0.1", "0.01", "0.001", "1e-4", "1e-5", "1e-6", "1e-9", "1e-15"]:
                shape = ["--layout", layout, "-n", capacity, "-p", fpp]
                plan = json.loads(run(program, "plan", "--json", *shape))
                rows.append([layout, capacity, fpp, plan["bits"], plan["hashes"]])
    write_table(path, "layout capacity fpp bits hashes", rows)


def main(program: Path, folder: Path) -> None:
    make_golden(program, folder / "golden")
    make_vectors(program, folder / "vectors.tsv")
    make_fuse_vectors(folder / "golden", folder / "fuse-vectors.tsv")
    make_sizes(program, folder / "sizes.tsv")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
