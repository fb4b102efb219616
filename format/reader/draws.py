"""The numbers that paged, classic and fuse filters take from a key."""

from __future__ import annotations

import xxhash

from .store import U64, Header, h64

XXH3 = ("xxh3-64", "xxh3-128")


def digest(header: Header, key: bytes) -> tuple[int, int]:
    """`high` and `low`."""
    if header.hash == "xxh3-128":
        return divmod(xxhash.xxh3_128_intdigest(key, header.seed), 2**64)
    return h64(key, header.seed), h64(key, header.seed)


def draw(high: int, low: int, n: int) -> int:
    step = n * 0x9E3779B97F4A7C15
    product = ((low + step) & U64) * (((high + step) & U64) ^ 0x6A09E667F3BCC908)
    return (product >> 64) ^ (product & U64)


def scale(uniform: int, limit: int) -> int:
    return uniform * limit >> 64
