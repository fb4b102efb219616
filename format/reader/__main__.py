"""Verifies a file or a folder, and looks up keys in it.

Usage: PYTHONPATH=format python -m reader PATH [KEY...]
"""

from __future__ import annotations

import os
import sys
from pathlib import Path

from . import BadKeyError, UnsoundError, read


def main(path: str, *keys: str) -> None:
    sieve = read(Path(path))
    sieve.verify()
    print("fingerprint", sieve.fingerprint() or "none: not sealed")
    for key in keys:
        print(key, "may be present" if sieve.may_contain(os.fsencode(key)) else "is absent")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except (BadKeyError, UnsoundError, OSError) as error:
        sys.exit(str(error))
