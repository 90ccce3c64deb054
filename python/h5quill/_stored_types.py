"""The dtype that h5py gives to each datatype of a file.

extension/dtype.c describes a type as a tuple: its h5q_class, and the arguments of that class's function.
"""
from __future__ import annotations

import functools
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from ._dtypes import (check_vlen_dtype, enum_dtype, ref_dtype, regionref_dtype, string_dtype, vlen_dtype,
                      with_metadata)
from ._links import decode_name

Description = tuple[Any, ...]

_NUMBER = -1  # stands for each class whose type h5q_numpy_type_of gives
_STRING = 3
_OPAQUE, _COMPOUND, _REFERENCE, _ENUM, _SEQUENCE, _ARRAY, _COMPLEX = range(5, 12)

# By h5q_reference_form: the dtype, and the bytes that libhdf5 takes for one in memory.
_REFERENCE_FORMS = ((ref_dtype, 8), (regionref_dtype, 12), (ref_dtype, 64))

_POINTER_SIZE = struct.calcsize("P")
_NUMPY_TAG = b"NUMPY:"


def _number(size: int, name: str) -> np.dtype[Any]:
    """As in h5py, a float's `byteorder` is "<" or ">" even if that is this machine's, and not "="."""
    if name[1] == "f":
        return np.dtype(name[1:]).newbyteorder(name[0])  # type: ignore[arg-type]
    return np.dtype(name)


def _string(size: int, is_variable: bool, is_utf8: bool) -> np.dtype[Any]:
    return string_dtype("utf-8" if is_utf8 else "ascii", None if is_variable else size)


def _opaque(size: int, tag: bytes | None) -> np.dtype[Any]:
    """h5py stores times, which HDF5 has no type for, with their dtype in the tag."""
    if tag and tag.startswith(_NUMPY_TAG):
        try:
            dtype = np.dtype(tag.removeprefix(_NUMPY_TAG).decode("ascii"))
            if dtype.itemsize == size and not dtype.hasobject:
                return with_metadata(dtype, h5py_opaque=True)
        except (TypeError, ValueError, SyntaxError):
            pass
    return np.dtype(f"V{size}")


def _reference(size: int, form: int) -> np.dtype[Any]:
    return _REFERENCE_FORMS[form][0]


def _enum(size: int, base: Description, members: list[tuple[bytes, int]]) -> np.dtype[Any]:
    return enum_dtype({decode_name(name): value for name, value in members}, make_dtype(base))


def _sequence(size: int, base: Description) -> np.dtype[Any]:
    return vlen_dtype(make_dtype(base))


def _array(size: int, base: Description, dims: tuple[int, ...]) -> np.dtype[Any]:
    return np.dtype((make_dtype(base), dims))


def _complex(size: int, base: Description) -> np.dtype[Any]:
    """This is only for halves that NumPy has no complex type of."""
    return np.dtype([("r", make_dtype(base)), ("i", make_dtype(base))])


def _size_in_memory(description: Description) -> int:
    """The size of an element in libhdf5's memory, where what points into the file has another."""
    kind, size, *details = description
    if kind == _STRING and details[0]:
        return _POINTER_SIZE
    if kind == _SEQUENCE:
        return 2 * _POINTER_SIZE
    if kind == _REFERENCE:
        return _REFERENCE_FORMS[details[0]][1]
    if kind == _ARRAY:
        return int(size // details[0][1] * _size_in_memory(details[0]))
    if kind == _COMPOUND:
        return int(size + sum(_size_in_memory(member) - member[1] for _, _, member in details[1]))
    return int(size)


def _compound(size: int, is_indirect: bool, members: list[tuple[bytes, int, Description]]) -> np.dtype[Any]:
    """As in h5py, offsets are those in libhdf5's memory: later members move as earlier ones change size.

    libhdf5 sorts the members to do that, which is why a type that points into the file has them by offset.
    """
    by_offset = sorted(members, key=lambda member: member[1])
    fields = {}
    shift = end = 0
    for name, offset, description in by_offset:
        dtype = make_dtype(description)
        # A number that NumPy widens may need more room than the file left after it.
        shift = max(shift, end - offset)
        fields[name] = dtype, offset + shift
        end = offset + shift + dtype.itemsize
        shift += _size_in_memory(description) - description[1]
    names = [name for name, _, _ in (by_offset if is_indirect else members)]
    return np.dtype({"names": [name.decode(errors="surrogateescape") for name in names],
                     "formats": [fields[name][0] for name in names],
                     "offsets": [fields[name][1] for name in names],
                     "itemsize": max(size + shift, end)})


_MAKERS: dict[int, Callable[..., np.dtype[Any]]] = {
    _NUMBER: _number, _STRING: _string, _OPAQUE: _opaque, _COMPOUND: _compound, _REFERENCE: _reference,
    _ENUM: _enum, _SEQUENCE: _sequence, _ARRAY: _array, _COMPLEX: _complex,
}


def make_dtype(description: Description) -> np.dtype[Any]:
    kind, *details = description
    return _MAKERS[kind](*details)


shared_dtype = functools.lru_cache(maxsize=1024)(make_dtype)


def item_dtypes(dtype: np.dtype[Any]) -> tuple[np.dtype[Any], np.dtype[Any]] | None:
    """For a sequence, the dtype that describes its items and the one that their arrays have. Otherwise None.

    As in h5py, arrays of numbers are in this machine's byte order, and those and arrays of objects have no
    metadata.
    """
    base = check_vlen_dtype(dtype)
    if dtype.kind != "O" or base is None or base is str or base is bytes:
        return None
    base = np.dtype(base)
    if base.kind in "SV":
        return base, base
    base = base.newbyteorder("=")
    return base, np.dtype(base.str)
