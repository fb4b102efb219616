"""A small, slow reader that follows the specification and shares no code with the library.

It reads files and folders that nobody is writing, and needs `pip install idna mmh3 xxhash`.
"""

from __future__ import annotations

from pathlib import Path

from .key_forms import BadKeyError
from .series import Series
from .sieve import Sieve
from .store import UnsoundError

__all__ = ["BadKeyError", "Series", "Sieve", "UnsoundError", "read"]


def read(path: Path) -> Sieve | Series:
    return Series(path) if path.is_dir() else Sieve(path)
