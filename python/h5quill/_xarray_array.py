"""The values of a netCDF variable, read as xarray asks for them."""
# mypy: allow-subclassing-any
from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from xarray.backends import BackendArray
from xarray.core import indexing

from . import _core, _netcdf
from ._dataset import Dataset
from ._xarray_files import SharedFile
from ._xarray_guard import protect_files_of

# For each dimension, an integer, a slice with a positive step, or an array of integers.
_Key = tuple[Any, ...]


class VariableArray(BackendArray):
    """A variable's lazy array. `dtype` has native byte order, and is `object` if strings become str."""

    def __init__(self, file: SharedFile, variable: _netcdf.Variable, dtype: np.dtype[Any],
                 is_text: bool) -> None:
        self.shape = tuple(dimension.length for dimension in variable.dimensions)
        self.dtype = dtype
        self._file = file
        self._path = variable.path
        self._padding = variable.padding
        self._is_text = is_text
        self.files = file.acquire().files_of(variable.path)
        protect_files_of(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        protect_files_of(self)

    @property
    def is_open(self) -> bool:
        return self._file.is_open

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER, self._read)

    def _read(self, key: _Key) -> NDArray[Any]:
        _check_bounds(key, self.shape)
        dataset = self._file.acquire().dataset(self._path)
        is_enum_as_bool = dataset.dtype == bool and self.dtype != bool
        dtype = dataset._base_dtype if is_enum_as_bool else None
        if self._padding is None:
            values = _read_stored(dataset, key, dtype)
        else:
            padding = (_core.netcdf_padding(dataset, self._padding) if dtype is None
                       else np.frombuffer(self._padding, dtype))
            values = _read_padded(dataset, key, dtype, self.shape, padding)
        if self._is_text:
            texts = [item.decode(errors="replace") for item in values.flat]
            return np.array(texts, self.dtype).reshape(values.shape)
        return values.astype(_netcdf.native(values.dtype), copy=False).view(self.dtype)


def _check_bounds(key: _Key, shape: tuple[int, ...]) -> None:
    """xarray adds the length to each negative index, but leaves checking the bounds to the engine."""
    for axis, (item, length) in enumerate(zip(key, shape)):
        if not isinstance(item, slice) and np.any((item < 0) | (item >= length)):
            raise IndexError(f"An index is out of range for axis {axis}, of length {length}")


def _read_stored(dataset: Dataset, key: _Key, dtype: np.dtype[Any] | None) -> NDArray[Any]:
    """The result is always an array, as a single element of a sequence would be mistaken for one."""
    if not key:
        return np.asarray(dataset._read(..., dtype))
    spans = tuple(slice(item, item + 1) if isinstance(item, (int, np.integer)) else item for item in key)
    values: NDArray[Any] = dataset._read(spans, dtype)
    return _drop_integer_axes(values, key)


def _drop_integer_axes(values: NDArray[Any], key: _Key) -> NDArray[Any]:
    return values.squeeze(tuple(axis for axis, item in enumerate(key) if isinstance(item, (int, np.integer))))


def _read_padded(dataset: Dataset, key: _Key, dtype: np.dtype[Any] | None, shape: tuple[int, ...],
                 padding: NDArray[Any]) -> NDArray[Any]:
    """Read from a variable of `shape` whose dataset is shorter."""
    wanted = [np.arange(*item.indices(length)) if isinstance(item, slice) else np.atleast_1d(item)
              for item, length in zip(key, shape)]
    is_stored = [indices < length for indices, length in zip(wanted, dataset.shape)]
    # A slice stays one, which is quicker to read than its indices, and ends with the dataset by itself.
    stored_key = tuple(item if isinstance(item, slice) else indices[mask]
                       for item, indices, mask in zip(key, wanted, is_stored))
    values = np.empty([len(indices) for indices in wanted], dataset.dtype if dtype is None else dtype)
    values[...] = padding
    if all(mask.any() for mask in is_stored):
        values[np.ix_(*is_stored)] = dataset._read(stored_key, dtype)
    return _drop_integer_axes(values, key)
