"""Open files. `in` and `add` come straight from the extension."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias, overload

from bitsieve import _core
from bitsieve._lines import lines_as_keys
from bitsieve._options import (
    Access,
    Key,
    Keys,
    Shape,
    StrPath,
    open_options,
    shape_of,
)
from bitsieve._results import Info

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Mode: TypeAlias = Literal["r", "r+"]
OnRefusal: TypeAlias = Callable[[Exception], object]


def _answers(flags: bytearray, for_array: bool) -> Any:
    if for_array:
        try:
            import numpy as np
        except ImportError:
            pass
        else:
            return np.frombuffer(flags, dtype=bool)
    return _core.booleans(flags)


class Filter(_core.Handle):
    """An open file of any kind. Threads may share it, a forked child may use it, and it pickles."""

    __slots__ = ("__weakref__", "_mode", "_options", "_path")
    _kind: ClassVar[Literal["bloom", "bitmap"] | None] = None
    _mode: Mode
    _options: tuple[Access, float]
    _path: Path

    def __init__(self, *arguments: object, **keywords: object) -> None:
        name = type(self).__name__
        raise TypeError(f"use {name}.open, {name}.create or {name}.open_or_create")

    @classmethod
    def _at(cls, path: StrPath, mode: Mode, access: Access, lock_timeout: float) -> Self:
        self = cls.__new__(cls)
        _core.Handle.__init__(self)
        self._path = Path(os.fsdecode(path)).absolute()
        self._mode = mode
        self._options = access, lock_timeout
        return self

    @classmethod
    def _shape(cls, shape: Shape) -> _core.Shape:
        if cls._kind and shape.get("kind") not in (None, cls._kind):
            raise ValueError(f"a {cls.__name__} cannot be of kind {shape['kind']}")
        return shape_of({**shape, "kind": cls._kind} if cls._kind else shape)

    @classmethod
    def open(
        cls,
        path: StrPath,
        mode: Mode = "r",
        *,
        access: Access = "automatic",
        lock_timeout: float = 120,
    ) -> Self:
        """Reads only the header. With mode "r+", joins any other writers."""
        self = cls._at(path, mode, access, lock_timeout)
        if mode == "r":
            self._open_reader(path, open_options(*self._options), cls._kind)
        elif mode == "r+":
            self._open_writer(path, open_options(*self._options), cls._shape({}), False)
        else:
            raise ValueError(f'mode must be "r" or "r+", not {mode!r}')
        return self

    @classmethod
    def create(
        cls,
        path: StrPath,
        *,
        force: bool = False,
        access: Access = "automatic",
        lock_timeout: float = 120,
        **shape: Unpack[Shape],
    ) -> Self:
        """Makes an empty file and opens it to write. Without `force`, the path must be free."""
        open_options(access, lock_timeout)
        replace = _core.Replace.anything if force else _core.Replace.nothing
        _core.create(path, cls._shape(shape), replace)
        return cls.open(path, "r+", access=access, lock_timeout=lock_timeout)

    @classmethod
    def open_or_create(
        cls,
        path: StrPath,
        *,
        access: Access = "automatic",
        lock_timeout: float = 120,
        **shape: Unpack[Shape],
    ) -> Self:
        """Opens to write. Of processes that race to make the file, one does and all open it.

        Raises ValueError if an existing file contradicts the shape.
        """
        self = cls._at(path, "r+", access, lock_timeout)
        self._open_writer(path, open_options(*self._options), cls._shape(shape), True)
        return self

    @property
    def path(self) -> Path:
        return self._path

    @property
    def mode(self) -> Mode:
        return self._mode

    def update(self, keys: Keys) -> None:
        """Adds the keys of an iterable or an array. Unlike `add`, it renews expiring keys."""
        self._add_all(self._batch(keys, skip_blanks=True))

    @overload
    def add_many(self, keys: list[Any] | tuple[Any, ...]) -> list[bool]: ...
    @overload
    def add_many(self, keys: Keys) -> Any: ...
    def add_many(self, keys: Keys) -> Any:
        """`add` for each key in order: a list of bool, or for an array a NumPy mask.

        An exception carries the answers so far as `was_new`, since no later call can give them.
        """
        flags = bytearray()
        try:
            return _answers(flags, self._add_each(self._batch(keys), flags))
        except BaseException as error:
            vars(error)["was_new"] = _core.booleans(flags)
            raise

    @overload
    def contains_many(self, keys: list[Any] | tuple[Any, ...]) -> list[bool]: ...
    @overload
    def contains_many(self, keys: Keys) -> Any: ...
    def contains_many(self, keys: Keys) -> Any:
        """`in` for each key: a list of bool, or for an array a NumPy mask."""
        flags = bytearray()
        return _answers(flags, self._contains_each(self._batch(keys), flags))

    def contains_with_parents(self, key: Key | None) -> bool:
        """Whether the key's domain, or any parent of it, may be present. Needs keys="domain"."""
        return self._contains_with_parents(key)

    def info(self, *, exact: bool = False) -> Info:
        """Pages that writers have changed are sampled, or with `exact` all counted."""
        return Info(**self._info(exact))

    def sync(self) -> None:
        """Makes all earlier adds, by anyone, outlive a power cut."""
        self._sync()

    def close(self) -> None:
        """The last writer to close seals the file. Batch calls in other threads stop and raise."""
        self._close()

    def __enter__(self) -> Self:
        self._require_open()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        self._require_open()
        return _reopen, (type(self), self._path, self._mode, *self._options)

    def __repr__(self) -> str:
        state = "closed" if self.closed else f"mode={self._mode!r}"
        return f"<bitsieve.{type(self).__name__} {str(self._path)!r} {state}>"

    def _batch(self, keys: Keys, *, skip_blanks: bool = False) -> Keys:
        return lines_as_keys(keys, self._form, skip_blanks=skip_blanks)

    def _require_open(self) -> None:
        if self.closed:
            raise ValueError("the handle is closed")


def _reopen(cls: type[Filter], path: Path, mode: Mode, access: Access, timeout: float) -> Filter:
    return cls.open(path, mode, access=access, lock_timeout=timeout)


class BloomFilter(Filter):
    """A filter that takes keys at any time. "Absent" is certain; "present" is wrong at its rate."""

    __slots__ = ()
    _kind = "bloom"


class _Follower(Filter):
    """A reader that moves to each replacement of its file. `follow` makes one."""

    __slots__ = ("_on_refusal",)
    _on_refusal: OnRefusal | None

    def _refused(self, error: Exception) -> None:
        if self._on_refusal:
            self._on_refusal(error)
        else:
            logging.getLogger("bitsieve").warning("Staying on the old file: %s", error)

    def __reduce__(self) -> tuple[Any, ...]:
        self._require_open()
        access, _ = self._options
        return partial(follow, access=access, on_refusal=self._on_refusal), (self._path,)


def follow(
    path: StrPath, *, access: Access = "automatic", on_refusal: OnRefusal | None = None
) -> Filter:
    """Opens to read, and moves to a replacement of the file within a second.

    If the replacement is unsound or has another key form it stays on the old file, and logs a
    warning or calls `on_refusal` with the exception.
    """
    self = _Follower._at(path, "r", access, 0)
    self._on_refusal = on_refusal
    self._follow(path, open_options(access))
    return self
