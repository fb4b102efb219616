"""A small, slow reader of growing and expiring filters that follows series.md.

It reads folders that nobody is writing. Keys are given as the bytes that their key form yields.

    python format/series_reader.py FOLDER [KEY...]
"""

from __future__ import annotations

import os
import struct
import sys
import time
from pathlib import Path
from typing import NamedTuple

import reader
from reader import FORMS, LAYOUTS, File, UnsoundError, h64, require

MAGIC = b"\x89SERIES\n"
HEAD = struct.Struct("<8sQIIQdQQBBxxI")
ENTRY = struct.Struct("<QqQd")
LONGEST_WINDOW = 3_155_760_000


class Entry(NamedTuple):
    number: int
    slice: int
    capacity: int
    fpp: float


class Series:
    def __init__(self, folder: Path) -> None:
        require((folder / "manifest").exists(), "no manifest")
        self.manifest = data = (folder / "manifest").read_bytes()
        require(len(data) >= HEAD.size and data.startswith(MAGIC), "the manifest's start")
        fields = HEAD.unpack_from(data)
        checksum, version, features, self.capacity, self.fpp, self.window = fields[1:7]
        seed, layout, keys, count = fields[7:]
        require(checksum == h64(data[16:]), "the manifest's checksum")
        known = (version, features) == (1, 0) and layout in (1, 2) and keys in FORMS
        require(known, "the manifest", "unsupported")
        require(count > 0 and len(data) == HEAD.size + ENTRY.size * count, "the manifest's length")
        require(self.capacity > 0 and 0 < self.fpp < 1, "the capacity or the rate")
        require(self.window <= LONGEST_WINDOW, "the window")

        self.layers: list[tuple[Entry, File]] = []
        before = Entry(0, -(2**63), 0, 0)
        for entry in map(Entry._make, ENTRY.iter_unpack(data[HEAD.size :])):
            require(before.number < entry.number < 2**63, "the layers' numbers")
            require(entry.slice >= before.slice if self.window else entry.slice == 0, "the slices")
            path = folder / f"layer-{entry.number:06}.bloom"
            require(path.exists(), f"no {path.name}")
            file = File(path)
            has = file.header
            require(
                (has.kind, has.layout, has.keys, has.seed, has.capacity, has.fpp)
                == ("bloom", LAYOUTS[layout], FORMS[keys], seed, entry.capacity, entry.fpp),
                f"{path.name} is not as listed",
            )
            self.layers.append((entry, file))
            before = entry

    def may_contain(self, key: bytes, unix_nanoseconds: int) -> bool:
        now = 4 * unix_nanoseconds // (self.window * 10**9) if self.window else 0
        live = (file for entry, file in self.layers if entry.slice >= now - 4)
        return any(reader.may_contain(file, key) for file in live)

    def fingerprint(self) -> str:
        value = h64(self.manifest)
        for _, file in self.layers:
            value = h64(file.header.fingerprint.encode(), value)
        return f"{value:016x}"

    def verify(self) -> None:
        for _, file in self.layers:
            file.verify()


def main(folder: str, *keys: str) -> None:
    series = Series(Path(folder))
    series.verify()
    for entry, _ in series.layers:
        print(entry)
    for key in keys:
        found = series.may_contain(os.fsencode(key), time.time_ns())
        print(key, "may be present" if found else "is absent")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except (UnsoundError, OSError) as error:
        sys.exit(str(error))
