"""The dtype that h5py gives to each datatype of a file.

extension/dtype.c describes a type as a tuple: its h5q_class, and the arguments of that class's function.
"""
from __future__ import annotations

import functools
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from ._dtypes import (BOOLEAN_MEMBERS, check_complex_dtype, check_vlen_dtype, enum_dtype, ref_dtype,
                      regionref_dtype, string_dtype, vlen_dtype, with_metadata)
from ._links import decode_name

Description = tuple[Any, ...]

(_INTEGER, _FLOAT, _TIME, _STRING, _BITFIELD, _OPAQUE, _COMPOUND, _REFERENCE, _ENUM, _SEQUENCE, _ARRAY,
 _COMPLEX) = range(12)

# By h5q_byte_order. VAX floats are converted to this machine's.
_BYTE_ORDERS = "<>="

# By h5q_reference_form: the dtype, and the bytes that libhdf5 takes for one in memory.
_REFERENCE_FORMS = ((ref_dtype, 8), (regionref_dtype, 12), (ref_dtype, 64))

_POINTER_SIZE = struct.calcsize("P")
_NUMPY_TAG = b"NUMPY:"


def _integer(size: int, order: int, is_signed: bool, precision: int) -> np.dtype[Any]:
    """A size that NumPy does not have becomes the next larger."""
    if precision > 64:
        raise TypeError(f"NumPy has no integer of {precision} bits")
    size = next((usual for usual in (1, 2, 4) if usual >= size), 8)
    return np.dtype(f"{_BYTE_ORDERS[order]}{'i' if is_signed else 'u'}{size}")


def _float(size: int, order: int, exponent_bits: int, mantissa_bits: int, bias: int) -> np.dtype[Any]:
    """The smallest of NumPy's that is no smaller, and has the range and precision."""
    for name in ("float16", "float32", "float64", "longdouble"):
        dtype: np.dtype[Any] = np.dtype(name)
        limits = np.finfo(dtype)
        # NumPy does not count the leading bit of the x87 format, which stores it.
        room = 64 if limits.nmant == 63 else limits.nmant
        has_range = limits.minexp <= 1 - bias and 2**exponent_bits - 1 - bias <= limits.maxexp
        if dtype.itemsize >= size and room >= mantissa_bits and has_range:
            return dtype.newbyteorder(_BYTE_ORDERS[order])  # type: ignore[arg-type]
    raise ValueError(f"Insufficient precision in available types to represent a float with {exponent_bits} "
                     f"bits of exponent and {mantissa_bits} of mantissa")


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
    values = {decode_name(name): value for name, value in members}
    if values == BOOLEAN_MEMBERS:
        return np.dtype(bool)
    return enum_dtype(values, make_dtype(base))


def _sequence(size: int, base: Description) -> np.dtype[Any]:
    return vlen_dtype(make_dtype(base))


def _array(size: int, base: Description, dims: tuple[int, ...]) -> np.dtype[Any]:
    return np.dtype((make_dtype(base), dims))


def _complex(size: int, base: Description) -> np.dtype[Any]:
    """h5py rounds quadruple precision to a long double here, though it refuses such a float by itself."""
    _, half_size, order, *_ = base
    is_long = half_size == np.dtype(np.longdouble).itemsize
    half = np.dtype(f"{_BYTE_ORDERS[order]}g") if is_long else make_dtype(base)
    return _complex_or_pair(np.dtype([("r", half), ("i", half)]))


def _complex_or_pair(pair: np.dtype[Any]) -> np.dtype[Any]:
    whole = check_complex_dtype(pair)
    return pair if whole is None else whole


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
    return _complex_or_pair(np.dtype({"names": [name.decode(errors="surrogateescape") for name in names],
                                      "formats": [fields[name][0] for name in names],
                                      "offsets": [fields[name][1] for name in names],
                                      "itemsize": max(size + shift, end)}))


_MAKERS: dict[int, Callable[..., np.dtype[Any]]] = {
    _INTEGER: _integer, _FLOAT: _float, _TIME: _integer, _STRING: _string, _BITFIELD: _integer,
    _OPAQUE: _opaque, _COMPOUND: _compound, _REFERENCE: _reference, _ENUM: _enum, _SEQUENCE: _sequence,
    _ARRAY: _array, _COMPLEX: _complex,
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
