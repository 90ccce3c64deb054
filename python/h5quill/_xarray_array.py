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
from ._views import AsTypeView
from ._xarray_files import SharedFile

# For each dimension, an integer, a slice with a positive step, or an array of integers.
_Key = tuple[Any, ...]


class VariableArray(BackendArray):
    """`dtype` is a view of the dataset's in native byte order, or an object's if strings become str."""

    def __init__(self, file: SharedFile, variable: _netcdf.Variable, dtype: np.dtype[Any],
                 is_text: bool) -> None:
        self.shape = tuple(dimension.length for dimension in variable.dimensions)
        self.dtype = dtype
        self._file = file
        self._path = variable.path
        self._padding = variable.padding
        self._is_text = is_text

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER, self._read)

    def _read(self, key: _Key) -> NDArray[Any]:
        _check_bounds(key, self.shape)
        dataset = self._file.acquire().dataset(self._path)
        is_enum_as_bool = dataset.dtype == bool and self.dtype != bool
        source = dataset.astype(dataset._base_dtype) if is_enum_as_bool else dataset
        if self._padding is None:
            values = _read_stored(source, key)
        elif is_enum_as_bool:
            values = _read_padded(source, key, self.shape, np.frombuffer(self._padding, source.dtype))
        else:
            values = _read_padded(source, key, self.shape, _core.netcdf_padding(dataset, self._padding))
        if self._is_text:
            texts = [item.decode(errors="replace") for item in values.flat]
            return np.array(texts, self.dtype).reshape(values.shape)
        return values.astype(_netcdf.native(values.dtype), copy=False).view(self.dtype)


def _check_bounds(key: _Key, shape: tuple[int, ...]) -> None:
    """xarray leaves this to the engine, having added the length to each negative index."""
    for axis, (item, length) in enumerate(zip(key, shape)):
        if not isinstance(item, slice) and np.any((item < 0) | (item >= length)):
            raise IndexError(f"An index is out of range for axis {axis}, of length {length}")


def _read_stored(dataset: Dataset | AsTypeView, key: _Key) -> NDArray[Any]:
    """Always an array, since a lone element that is itself an array could not be told from one."""
    if not key:
        return np.asarray(dataset[...])
    spans = tuple(slice(item, item + 1) if isinstance(item, (int, np.integer)) else item for item in key)
    values: NDArray[Any] = dataset[spans]
    return _drop_integer_axes(values, key)


def _drop_integer_axes(values: NDArray[Any], key: _Key) -> NDArray[Any]:
    return values.squeeze(tuple(axis for axis, item in enumerate(key) if isinstance(item, (int, np.integer))))


def _read_padded(dataset: Dataset | AsTypeView, key: _Key, shape: tuple[int, ...],
                 padding: NDArray[Any]) -> NDArray[Any]:
    """Of a variable of `shape`, whose dataset is shorter."""
    wanted = [np.arange(*item.indices(length)) if isinstance(item, slice) else np.atleast_1d(item)
              for item, length in zip(key, shape)]
    is_stored = [indices < length for indices, length in zip(wanted, dataset.shape)]
    # A slice stays one, which is quicker to read than its indices, and ends with the dataset by itself.
    stored_key = tuple(item if isinstance(item, slice) else indices[mask]
                       for item, indices, mask in zip(key, wanted, is_stored))
    values = np.empty([len(indices) for indices in wanted], dataset.dtype)
    values[...] = padding
    if all(mask.any() for mask in is_stored):
        values[np.ix_(*is_stored)] = dataset[stored_key]
    return _drop_integer_axes(values, key)
