"""From whatever the caller gives to be stored, to an array that the extension can gather.

As in h5py, the library converts the numbers of an ndarray, and NumPy converts all others.
"""
from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._dtypes import (check_opaque_dtype, check_string_dtype, check_vlen_dtype, ref_dtype, regionref_dtype,
                      string_dtype)
from ._references import Reference, RegionReference
from ._spelling import type_in_memory

Shape = tuple[int, ...]

_UTF8 = string_dtype()
_DTYPES_OF_ITEMS = ((str, _UTF8), (bytes, string_dtype("ascii")), (RegionReference, regionref_dtype),
                    (Reference, ref_dtype))


class Values(NamedTuple):
    array: NDArray[Any]  # its last dimensions may be those of an element
    element: np.dtype[Any]
    shape: Shape  # without those

    def packed(self) -> tuple[NDArray[Any], _core.Type]:
        """As the extension takes them."""
        return np.asarray(self.array, order="C"), type_in_memory(self.element)

    def reshape(self, shape: Shape) -> Values:
        return Values(self.array.reshape(shape + self.array.shape[len(self.shape):]), self.element, shape)

    def broadcast(self, shape: Shape) -> Values:
        """Make the values fit a selection. The library repeats them along its leading dimensions."""
        own = self.shape
        while own and own[0] == 1:
            own = own[1:]
        wanted = shape[len(shape) - len(own):]
        if len(own) > len(shape) or any(length not in (1, other) for length, other in zip(own, wanted)):
            raise TypeError(f"Can't broadcast {self.shape} -> {shape}")
        inner = self.array.shape[len(self.shape):]
        array = self.array.reshape(own + inner)
        return Values(
            array if own == wanted else np.broadcast_to(array, wanted + inner), self.element, wanted
        )


def storable(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """NumPy's StringDType is stored as variable UTF-8 strings."""
    return _UTF8 if dtype.kind == "T" else dtype


def _first_item(data: Any) -> Any:
    while True:
        if isinstance(data, (list, tuple)) and data:
            data = data[0]
        elif isinstance(data, np.ndarray) and data.dtype.kind == "O" and data.size:
            return data.flat[0]
        else:
            return data


def with_own_dtype(data: Any) -> tuple[Values, np.dtype[Any]]:
    """The values, and the dtype that h5py stores them as when it is given none."""
    dtype = getattr(data, "dtype", None)
    if not isinstance(dtype, np.dtype) or dtype.kind in "OU" and not dtype.metadata:
        first = _first_item(data)
        if not isinstance(first, np.bytes_):
            dtype = next((found for kind, found in _DTYPES_OF_ITEMS if isinstance(first, kind)), None)
        if dtype is not None:
            return as_values(data, dtype), dtype
    array = np.asarray(data)
    if array.dtype.kind == "O" and not array.dtype.metadata and array is not data:
        return with_own_dtype(array)
    dtype = storable(array.dtype)
    return Values(array.astype(object) if array.dtype.kind == "T" else array, dtype, array.shape), dtype


# ---- For a stored type ----

def _is_sequence(item: Any) -> bool:
    return isinstance(item, (np.ndarray, list, range))


def _sequences(data: Any, base: np.dtype[Any]) -> NDArray[Any]:
    """An array of objects that are sequences. The last dimension of a regular array runs along those."""
    is_objects = isinstance(data, np.ndarray) and data.dtype.kind == "O"
    if is_objects and (not data.size or data.flat[0] is None or _is_sequence(data.flat[0])):
        return data  # type: ignore[no-any-return]
    try:
        items = np.atleast_1d(np.asarray(data, base))
        is_regular = (
            base.kind != "O" or not items.size or not _is_sequence(items.flat[0]) or _has_sequences(base)
        )
    except ValueError:
        if base.names and not isinstance(data, (list, tuple)):
            raise
        is_regular = False
    if not is_regular:
        return np.fromiter(data, object, len(data))
    shape = items.shape[:items.ndim - 1 - base.ndim]
    rows = items.reshape(math.prod(shape), *items.shape[len(shape):])
    return np.fromiter(rows, object, len(rows)).reshape(shape)


def _has_sequences(dtype: np.dtype[Any]) -> bool:
    base = check_vlen_dtype(dtype)
    return base is not None and base is not str and base is not bytes


def sequence_items(sequence: Any, base: np.dtype[Any]) -> NDArray[Any]:
    """The extension calls this for each sequence."""
    if _has_sequences(base) and not (isinstance(sequence, np.ndarray) and sequence.ndim == 1):
        return np.fromiter(sequence, object, len(sequence))
    items = np.asarray(sequence, base.base)
    if items.ndim > 1 + base.ndim or items.shape[items.ndim - base.ndim:] != base.shape:
        raise TypeError(f"An array of shape {items.shape} is not a sequence of {base!r}")
    return items


def _fixed_strings(data: Any, dtype: np.dtype[Any], encoding: str) -> NDArray[Any]:
    if isinstance(data, np.ndarray) and data.dtype.kind not in "OT":
        return data
    items = np.asarray(data, object)
    encoded = [item.encode(encoding) if isinstance(item, str) else item for item in items.flat]
    return np.array(encoded, dtype).reshape(items.shape)


def _with_stored_objects(given: np.dtype[Any], stored: np.dtype[Any]) -> np.dtype[Any]:
    """Give each field of objects the metadata of its stored member, which says what the objects are."""
    if not given.hasobject:
        return given
    if given.subdtype:
        return np.dtype((_with_stored_objects(given.base, stored.base), given.shape))
    if not given.names:
        return stored if stored.kind == "O" else _UTF8
    fields: Any = given.fields
    names = [name for name in given.names if name in (stored.names or ())]
    return np.dtype(
        {
            "names": names,
            "formats": [_with_stored_objects(given[name], stored[name]) for name in names],
            "offsets": [fields[name][1] for name in names],
            "itemsize": given.itemsize,
        }
    )


def _as_array(data: Any, dtype: np.dtype[Any]) -> tuple[NDArray[Any], np.dtype[Any]]:
    """An array, and the dtype of its items, for a stored `dtype` that is no array itself."""
    if dtype.kind == "O":
        if _has_sequences(dtype):
            return _sequences(data, np.dtype(check_vlen_dtype(dtype))), dtype
        return np.asarray(data, object), dtype
    if text := check_string_dtype(dtype):
        array = _fixed_strings(data, dtype, text.encoding)
        return array, array.dtype
    is_converted = isinstance(data, np.ndarray) and not check_opaque_dtype(dtype)
    if is_converted and dtype.kind == "V":
        is_converted = data.dtype.kind in "Vc"
    elif is_converted and dtype.kind == "c":
        is_converted = data.dtype.kind not in "biuf"
    elif is_converted and data.dtype.kind == "O":
        is_converted = False
    if not is_converted:
        return np.asarray(data, dtype), dtype
    return data, data.dtype if data.dtype is dtype else _with_stored_objects(data.dtype, dtype)


def as_values(data: Any, dtype: np.dtype[Any]) -> Values:
    """The values for a dataset or an attribute that reads as `dtype`."""
    levels = []
    while dtype.subdtype:
        dtype, dims = dtype.subdtype
        levels.append(dims)
    array, element = _as_array(data, dtype)
    if not levels:
        return Values(array, element, array.shape)
    inner = sum(levels, ())
    if array.shape[-len(inner):] != inner:
        raise _ShapeError(f"Each element is an array, so the shape {array.shape} "
                          f"must end in {inner}")
    for dims in reversed(levels):
        element = np.dtype((element, dims))
    return Values(array, element, array.shape[:-len(inner)])


class _ShapeError(TypeError, ValueError):
    """h5py raises the first for a dataset, and the second for an attribute."""


def as_new_values(data: Any, dtype: np.dtype[Any] | None) -> tuple[Values, np.dtype[Any]]:
    """The values and the dtype of a new dataset or attribute."""
    if dtype is None:
        return with_own_dtype(data)
    if _has_sequences(dtype) and isinstance(data, (list, tuple)) and not data:
        data = np.empty(0, object)
    return as_values(data, dtype), dtype


def as_fields(data: Any, dtype: np.dtype[Any], names: list[str]) -> Values:
    """The values for some fields of a compound."""
    if dtype.names is None:
        raise TypeError("Illegal slicing argument (not a compound dataset)")
    if missing := [name for name in names if name not in dtype.names]:
        raise ValueError(
            f"Illegal slicing argument (fields {', '.join(map(repr, missing))} not in dataset type)"
        )
    given = getattr(getattr(data, "dtype", None), "names", None) or ()
    if given and all(name in given for name in names):
        return as_values(np.asarray(data)[names], dtype)
    if len(names) > 1:
        return as_values(data, np.dtype([(name, dtype[name]) for name in names]))
    values = as_values(data, dtype[names[0]])
    return values._replace(element=np.dtype([(names[0], values.element)]))
