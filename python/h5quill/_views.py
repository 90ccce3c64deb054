"""Datasets as `astype`, `asstr` and `fields` present them."""
from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core

if TYPE_CHECKING:
    from ._dataset import Dataset

_STRINGS_AT_ONCE = 2048


def check_may_copy(copy: bool | None) -> None:
    if copy is False:
        raise ValueError(
            "copy=False was given, but a memory allocation cannot be avoided in reading from a file"
        )


class View:
    def __init__(self, dataset: Dataset) -> None:
        self._dset = dataset

    def __getitem__(self, key: Any) -> Any:
        raise NotImplementedError

    @property
    def shape(self) -> tuple[int, ...] | Any:
        return self._dset.shape

    @property
    def ndim(self) -> int:
        return self._dset.ndim

    @property
    def size(self) -> int | Any:
        return self._dset.size

    def __len__(self) -> int:
        return len(self._dset)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        check_may_copy(copy)
        return np.asarray(self[...], dtype)


class AsTypeView(View):
    """Converts the values as it reads them."""

    def __init__(self, dataset: Dataset, dtype: np.dtype[Any]) -> None:
        super().__init__(dataset)
        self.dtype = dtype

    def __getitem__(self, key: Any) -> Any:
        return self._dset._read_any(key, self.dtype)

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        return self._dset.__array__(self.dtype if dtype is None else dtype, copy)


class AsStrView(View):
    """Decodes strings to str."""

    dtype = np.dtype(object)

    def __init__(self, dataset: Dataset, encoding: str, errors: str = "strict") -> None:
        super().__init__(dataset)
        self.encoding = encoding
        self.errors = errors

    def __getitem__(self, key: Any) -> Any:
        return decode_strings(self._dset[key], self.encoding, self.errors, self.dtype)


def decode_strings(stored: Any, encoding: str, errors: str, dtype: np.dtype[Any]) -> Any:
    """One string or an array of them. An Empty stays as it is."""
    if isinstance(stored, bytes):
        return stored.decode(encoding, errors)
    if not isinstance(stored, np.ndarray):
        return stored
    flat, strings = stored.ravel(), np.empty(stored.size, dtype)
    if dtype.kind == "O":
        _core.decode_strings(flat, flat.dtype.hasobject, strings, encoding, errors)
    else:
        # Each str is only passed on, so a few at a time use the same memory again.
        for start in range(0, flat.size, _STRINGS_AT_ONCE):
            some = slice(start, start + _STRINGS_AT_ONCE)
            strings[some] = decode_strings(flat[some], encoding, errors, np.dtype(object))
    return strings.reshape(stored.shape)


class FieldsView(View):
    """Reads some fields of a compound: one by itself if `names` is a str, or else several as a compound."""

    def __init__(self, dataset: Dataset, whole: np.dtype[Any], names: str | Iterable[str]) -> None:
        super().__init__(dataset)
        if whole.names is None:
            raise ValueError("Field names only allowed for compound types")
        self._only = names if isinstance(names, str) else None
        chosen = [names] if isinstance(names, str) else list(names)
        for name in chosen:
            if name not in whole.names:
                raise ValueError(f"Field {name} does not appear in this type.")
        self._chosen = np.dtype([(name, whole[name]) for name in chosen])

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._chosen if self._only is None else self._chosen[self._only]

    def __getitem__(self, key: Any) -> Any:
        values = self._dset._read_any(key, self._chosen)
        return values if self._only is None else values[self._only]
