"""A small, slow reader of bitsieve files that follows README.md. Needs `pip install mmh3 xxhash`.

It reads files that nobody is writing. Keys are given as the bytes that their key form yields.

    python format/reader.py FILE [KEY...]
"""

from __future__ import annotations

import mmap
import os
import struct
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import mmh3
import xxhash

MAGIC = b"\x89SIEVE\r\n"
PAGE = 4096
PAGE_BITS = 8 * PAGE
CHUNK_PAGES = 256
U64 = 2**64 - 1
SPARSE, RISING = 1, 2
DIRTY = 0xD1

STATES = {1: "sealed", 2: "open"}
KINDS = {1: "bloom", 2: "bitmap", 3: "fuse"}
LAYOUTS = dict(enumerate(["none", "paged", "classic", "guava", "guava32", "dcso"]))
HASHES = dict(enumerate(["none", "xxh3_64", "xxh3_128", "murmur3_128", "fnv1_64"]))
FORMS = dict(
    enumerate(["bytes", "text", "lower", "domain", "hex", "int", "ipv4", "int32", "utf16"], 1)
)


class UnsoundError(Exception):
    """`reason` is "foreign", "truncated", "damaged" or "unsupported"."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(f"{reason}: {detail}")
        self.reason = reason


def require(holds: bool, detail: str, reason: str = "damaged") -> None:
    if not holds:
        raise UnsoundError(reason, detail)


def h64(data: bytes, seed: int = 0) -> int:
    return xxhash.xxh3_64_intdigest(data, seed)


def number(data: bytes | mmap.mmap, offset: int, size: int) -> int:
    return int.from_bytes(data[offset : offset + size], "little")


def ceil_div(value: int, unit: int) -> int:
    return -(-value // unit)


# The file


@dataclass(frozen=True)
class Header:
    features: int
    kind: str
    layout: str
    hash: str
    keys: str
    seed: int
    bits: int
    hashes: int
    capacity: int
    fpp: float
    state: str
    content: int
    fingerprint: str
    labels: dict[bytes, bytes]


def is_intact(copy: bytes) -> bool:
    return copy.startswith(MAGIC) and number(copy, 8, 8) == h64(copy[16:])


def parse_labels(copy: bytes) -> dict[bytes, bytes]:
    texts, at = [], 514
    for _ in range(2 * number(copy, 512, 2)):
        end = at + 2 + number(copy, at, 2)
        require(end <= PAGE, "the labels overrun the header")
        texts.append(copy[at + 2 : end])
        at = end
    return dict(zip(texts[::2], texts[1::2]))


def parse_header(copy: bytes) -> Header:
    def named(names: dict[int, str], offset: int) -> str:
        require(copy[offset] in names, f"the value of header byte {offset}", "unsupported")
        return names[copy[offset]]

    require(number(copy, 16, 4) == 1, "the version", "unsupported")
    require(number(copy, 20, 4) <= SPARSE | RISING, "a required feature", "unsupported")
    require(1 <= number(copy, 40, 8) <= 2**44, "the number of bits")
    content = number(copy, 96, 8)
    return Header(
        features=number(copy, 20, 4),
        kind=named(KINDS, 28),
        layout=named(LAYOUTS, 29),
        hash=named(HASHES, 30),
        keys=named(FORMS, 31),
        seed=number(copy, 32, 8),
        bits=number(copy, 40, 8),
        hashes=number(copy, 48, 4),
        capacity=number(copy, 56, 8),
        fpp=struct.unpack_from("<d", copy, 64)[0],
        state=named(STATES, 72),
        content=content,
        fingerprint=f"{h64(copy[28:52], content):016x}",
        labels=parse_labels(copy),
    )


class File:
    """The pages of a file of any kind, each judged before it is returned."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as stream:
            self.copies = [stream.read(PAGE), stream.read(PAGE)]
            require(any(copy.startswith(MAGIC) for copy in self.copies), "no magic", "foreign")
            require(len(self.copies[1]) == PAGE, "inside the header", "truncated")
            self.data = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)

        intact = [copy for copy in self.copies if is_intact(copy)]
        require(bool(intact), "both headers")
        self.header = parse_header(max(intact, key=lambda copy: number(copy, 80, 8)))

        self.pages = ceil_div(self.header.bits, PAGE_BITS)
        self.chunks = ceil_div(self.pages, CHUNK_PAGES)
        self.sums_at = 2 * PAGE
        self.marks_at = self.sums_at + PAGE * ceil_div(8 * self.chunks, PAGE)
        self.entries_at = self.marks_at + PAGE * ceil_div(self.chunks, PAGE)
        self.payload_at = self.entries_at + PAGE * ceil_div(8 * self.pages, PAGE)
        length = self.payload_at + PAGE * self.pages
        require(len(self.data) >= length, "after the header", "truncated")
        require(len(self.data) == length, "extra bytes at the end")

    def entry(self, page: int) -> int:
        return number(self.data, self.entries_at + 8 * page, 8)

    def sum_holds(self, chunk: int) -> bool:
        first, end = CHUNK_PAGES * chunk, min(CHUNK_PAGES * (chunk + 1), self.pages)
        entries = self.data[self.entries_at + 8 * first : self.entries_at + 8 * end]
        expected = max(1, h64(h64(entries).to_bytes(8, "little"), chunk))
        return number(self.data, self.sums_at + 8 * chunk, 8) == expected

    def page(self, page: int) -> int:
        """The page's bits as one integer."""
        start = self.payload_at + PAGE * page
        content = self.data[start : start + PAGE]
        bits = int.from_bytes(content, "little")
        count = bin(bits).count("1")
        empty = 0 if self.header.features & SPARSE else 0xFFFFFFFFFFFF0000
        actual = h64(content, page) & ~0xFFFF | count if count else empty
        recorded, chunk = self.entry(page), page // CHUNK_PAGES

        if actual == recorded and self.sum_holds(chunk):
            return bits
        dirty = self.header.state == "open" and self.data[self.marks_at + chunk] == DIRTY
        require(dirty, f"page {page}")
        if self.header.features & RISING and actual != recorded:
            floor = recorded & 0xFFFF
            require(count > floor and (floor > 0 or recorded == empty), f"dirty page {page}")
        return bits

    def bit(self, position: int) -> bool:
        return bool(self.page(position // PAGE_BITS) >> position % PAGE_BITS & 1)

    def field(self, position: int, width: int) -> int:
        first, last = position // PAGE_BITS, (position + width - 1) // PAGE_BITS
        bits = self.page(first) | (self.page(last) << PAGE_BITS if last > first else 0)
        return bits >> position % PAGE_BITS & (1 << width) - 1

    def set_bits_in(self, page: int) -> Iterator[int]:
        bits = self.page(page)
        while bits:
            lowest = bits & -bits
            yield PAGE_BITS * page + lowest.bit_length() - 1
            bits ^= lowest

    def set_bits(self) -> Iterator[int]:
        for page in range(self.pages):
            yield from self.set_bits_in(page)

    def verify(self) -> None:
        require(all(map(is_intact, self.copies)), "one header")
        if self.header.state == "sealed":
            sums = self.data[self.sums_at : self.sums_at + 8 * self.chunks]
            require(h64(sums) == self.header.content, "the chunk sums")
        for page in range(self.pages):
            self.page(page)
        if self.header.kind == "fuse":
            fuse_shards(self)


# Bitmaps


def bitmap_contains(file: File, key: bytes) -> bool:
    header = file.header
    require(header.features == SPARSE and header.keys in ("int", "ipv4"), "a bitmap's header")
    value = int.from_bytes(key, "little")
    return value < header.bits and file.bit(value)


# Bloom filters


def digest(header: Header, key: bytes) -> tuple[int, int]:
    """`high` and `low`."""
    if header.hash == "xxh3_128":
        return divmod(xxhash.xxh3_128_intdigest(key, header.seed), 2**64)
    require(header.hash == "xxh3_64", "the layout's hash")
    return h64(key, header.seed), h64(key, header.seed)


def draw(high: int, low: int, n: int) -> int:
    step = n * 0x9E3779B97F4A7C15
    product = ((low + step) & U64) * (((high + step) & U64) ^ 0x6A09E667F3BCC908)
    return (product >> 64) ^ (product & U64)


def scale(uniform: int, limit: int) -> int:
    return uniform * limit >> 64


def paged_positions(header: Header, key: bytes) -> Iterator[int]:
    require(header.bits % PAGE_BITS == 0 and header.hashes in range(8, 65, 8), "the paged geometry")
    high, low = digest(header, key)
    page, bands = scale(high, header.bits // PAGE_BITS), header.hashes // 8
    for band in range(bands):
        drawn = draw(high, low, band)
        start = 64 * band // bands
        length = 64 * (band + 1) // bands - start
        line = start + ((drawn >> 48) * length >> 16)
        for word in range(8):
            yield PAGE_BITS * page + 512 * line + 64 * word + (drawn >> 6 * word & 63)


def classic_positions(header: Header, key: bytes) -> Iterator[int]:
    require(header.hashes <= header.bits, "the classic geometry")
    high, low = digest(header, key)
    short, extra = divmod(header.bits, header.hashes)
    for piece in range(header.hashes):
        length = short + 1 if piece < extra else short
        yield piece * short + min(piece, extra) + scale(draw(high, low, piece), length)


def murmur3(header: Header, key: bytes) -> tuple[int, int]:
    """`h1` and `h2`."""
    require(header.hash == "murmur3_128" and header.seed == 0, "the layout's hash")
    require(header.bits % 64 == 0 and header.bits < 2**37, "the Guava geometry")
    hashed = mmh3.hash_bytes(key)
    return number(hashed, 0, 8), number(hashed, 8, 8)


def guava_positions(header: Header, key: bytes) -> Iterator[int]:
    h1, h2 = murmur3(header, key)
    for i in range(header.hashes):
        yield (h1 + i * h2) % 2**63 % header.bits


def guava32_positions(header: Header, key: bytes) -> Iterator[int]:
    step, start = divmod(murmur3(header, key)[0], 2**32)
    for i in range(1, header.hashes + 1):
        combined = (start + i * step) % 2**32
        yield (combined if combined < 2**31 else 2**32 - 1 - combined) % header.bits


def dcso_positions(header: Header, key: bytes) -> Iterator[int]:
    require(header.hash == "fnv1_64" and header.seed == 0, "the layout's hash")
    require(header.hashes <= header.bits, "the DCSO geometry")
    prime, state = 2**64 - 59, 14695981039346656037
    for byte in key:
        state = (state * 1099511628211 & U64) ^ byte
    state %= prime
    for _ in range(header.hashes):
        state = (state * 18446744073709550147 & U64) % prime
        yield state % header.bits


POSITIONS: dict[str, Callable[[Header, bytes], Iterator[int]]] = {
    "paged": paged_positions,
    "classic": classic_positions,
    "guava": guava_positions,
    "guava32": guava32_positions,
    "dcso": dcso_positions,
}


def bloom_contains(file: File, key: bytes) -> bool:
    header = file.header
    require(header.features == RISING and 1 <= header.hashes <= 255, "a Bloom filter's header")
    require(header.layout in POSITIONS, "a Bloom filter's layout")
    return all(map(file.bit, POSITIONS[header.layout](header, key)))


# Fuse filters


@dataclass(frozen=True)
class Shard:
    lowest: tuple[int, int]
    starts: int
    length: int
    attempt: int
    first_bit: int


def fuse_shards(file: File) -> list[Shard]:
    header = file.header
    require(header.features == 0 and header.layout == "none", "a fuse filter's header")
    require(4 <= header.hashes <= 32 and header.bits % 64 == 0, "the fuse geometry")
    end = header.bits - 64
    table = end - 192 * file.field(end, 64)
    require(table >= 0, "the number of shards")

    shards: list[Shard] = []
    used = 0
    for row in range(table, end, 192):
        fields = file.field(row, 192).to_bytes(24, "little")
        high, low, starts, shift, attempt = struct.unpack("<QQIHH", fields)
        lowest = high, low
        require(lowest > shards[-1].lowest if shards else lowest == (0, 0), "the order of shards")
        require(starts >= 1 and shift <= 16, "a shard's segments")
        shards.append(Shard(lowest, starts, 2**shift, attempt, used))
        used += 64 * ceil_div((starts + 2) * 2**shift * header.hashes, 64)
    require(used == table, "the sizes of the shards")
    return shards


def fuse_probe(header: Header, shards: list[Shard], key: bytes) -> tuple[list[int], int]:
    """The bits at which the key's slots start, and its `check`."""
    high, low = digest(header, key)
    shard = [shard for shard in shards if shard.lowest <= (high, low)][-1]
    x, length = draw(high, low, shard.attempt), shard.length
    a = scale(x, shard.starts * length)
    slots = [a, (a + length) ^ (x % length), (a + 2 * length) ^ ((x >> 16) % length)]
    check = ((x * 0x9E3779B97F4A7C15 & U64) >> 32) % 2**header.hashes
    return [shard.first_bit + slot * header.hashes for slot in slots], check


def fuse_contains(file: File, key: bytes) -> bool:
    shards = fuse_shards(file)
    if not shards:
        return False
    positions, check = fuse_probe(file.header, shards, key)
    a, b, c = (file.field(position, file.header.hashes) for position in positions)
    return a ^ b ^ c == check


CONTAINS: dict[str, Callable[[File, bytes], bool]] = {
    "bloom": bloom_contains,
    "bitmap": bitmap_contains,
    "fuse": fuse_contains,
}


def may_contain(file: File, key: bytes) -> bool:
    require(file.header.kind in CONTAINS, "the kind", "unsupported")
    return CONTAINS[file.header.kind](file, key)


def main(path: str, *keys: str) -> None:
    file = File(Path(path))
    file.verify()
    print(file.header)
    for key in keys:
        is_number = file.header.keys in ("int", "ipv4")
        data = (int(key) & U64).to_bytes(8, "little") if is_number else os.fsencode(key)
        print(key, "may be present" if may_contain(file, data) else "is absent")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except (UnsoundError, OSError) as error:
        sys.exit(str(error))
