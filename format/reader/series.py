"""Growing and expiring filters, after series.md."""

from __future__ import annotations

import re
import struct
import time
from pathlib import Path
from typing import NamedTuple

from .key_forms import Key, normalise
from .sieve import Sieve
from .store import FORMS, LAYOUTS, UnsoundError, h64, require

MAGIC = b"\x89SERIES\n"
HEAD = struct.Struct("<8sQIIQdQQBBxxI")
ENTRY = struct.Struct("<QqQd")
LAYER = re.compile(r"layer-[0-9]{6,}\.bloom")
MOST_LAYERS = 2046
LONGEST_WINDOW = 3_155_760_000


class Entry(NamedTuple):
    number: int
    slice: int
    capacity: int
    fpp: float


def open_layer(path: Path) -> Sieve:
    require(path.exists(), f"no {path.name}")
    try:
        return Sieve(path)
    except UnsoundError as error:
        require(error.reason != "foreign", f"{path.name} is not a filter")
        raise


class Series:
    def __init__(self, folder: Path) -> None:
        names = {path.name for path in folder.iterdir()}
        is_series = {"manifest", "counters"} <= names or any(map(LAYER.fullmatch, names))
        require(is_series, "no layers", "foreign")
        require("manifest" in names, "no manifest")
        self.manifest = data = (folder / "manifest").read_bytes()
        require(len(data) >= HEAD.size and data.startswith(MAGIC), "the manifest's start")
        fields = HEAD.unpack_from(data)
        checksum, version, features, self.capacity, self.fpp, self.window = fields[1:7]
        seed, layout, keys, count = fields[7:]
        require(checksum == h64(data[16:]), "the manifest's checksum")
        known = (version, features) == (1, 0) and layout in (1, 2) and keys in FORMS
        require(known, "the manifest", "unsupported")
        require(1 <= count <= MOST_LAYERS, "the number of layers")
        require(len(data) == HEAD.size + ENTRY.size * count, "the manifest's length")
        require(self.capacity > 0 and 0 < self.fpp < 1, "the capacity or the rate")
        require(self.window <= LONGEST_WINDOW, "the window")

        self.keys = FORMS[keys]
        self.layers: list[tuple[Entry, Sieve]] = []
        before = Entry(0, -(2**63), 0, 0)
        for entry in map(Entry._make, ENTRY.iter_unpack(data[HEAD.size :])):
            require(before.number < entry.number < 2**63, "the layers' numbers")
            require(entry.slice >= before.slice if self.window else entry.slice == 0, "the slices")
            require(entry.capacity > 0 and 0 < entry.fpp < 1, "a layer's capacity or rate")
            path = folder / f"layer-{entry.number:06}.bloom"
            file = open_layer(path)
            has = file.header
            require(
                (has.kind, has.layout, has.keys, has.seed, has.capacity, has.fpp)
                == ("bloom", LAYOUTS[layout], self.keys, seed, entry.capacity, entry.fpp),
                f"{path.name} is not as listed",
            )
            self.layers.append((entry, file))
            before = entry

    def may_contain(self, key: Key, unix_nanoseconds: int | None = None) -> bool:
        normalise(key, self.keys)  # A bad key is an error even if no layer is live.
        if unix_nanoseconds is None:
            unix_nanoseconds = time.time_ns()
        now = 4 * unix_nanoseconds // (self.window * 10**9) if self.window else 0
        return any(file.may_contain(key) for entry, file in self.layers if entry.slice >= now - 4)

    def fingerprint(self) -> str | None:
        value = h64(self.manifest)
        for _, file in self.layers:
            part = file.fingerprint()
            if part is None:
                return None
            value = h64(part.encode(), value)
        return f"{value:016x}"

    def verify(self) -> None:
        for _, file in self.layers:
            file.verify()
