"""The datatype that h5py stores for each dtype, and how an array's items are gathered as that type."""
from __future__ import annotations

import functools
import sys
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._dtypes import (
    BOOLEAN_MEMBERS,
    check_enum_dtype,
    check_opaque_dtype,
    check_ref_dtype,
    check_string_dtype,
    check_vlen_dtype,
)
from ._references import RegionReference

# The values of h5q_class, h5q_byte_order, h5q_padding and h5q_leading_bit.
INTEGER, FLOAT, TIME, STRING, BITFIELD, OPAQUE, COMPOUND, REFERENCE, ENUM, SEQUENCE, ARRAY, COMPLEX = range(
    12
)
LITTLE_ENDIAN, BIG_ENDIAN = range(2)
NULL_TERMINATED, NULL_PADDED, SPACE_PADDED = range(3)
_LEADING_STORED, _LEADING_IMPLIED = 0, 2

NO_ADDRESS = 2**64 - 1

# The values of the extension's `gathering`.
_BYTES, _ASCII, _UTF8, _SEQUENCE, _REFERENCE, _REGION = range(6)

_VARIABLE_SIZE = 16
_POINTER_SIZE = np.dtype(object).itemsize
_X87_FRACTION_BITS = 63


class Spelling(NamedTuple):
    """An HDF5 datatype, with the fields of h5q_type."""

    type_class: int
    size: int
    order: int = LITTLE_ENDIAN
    is_signed: bool = False
    precision: int = 0
    bit_offset: int = 0
    # The positions of the sign and the exponent, the exponent's bits, the mantissa's position and bits, the
    # bias, and the kind of leading bit.
    float_layout: tuple[int, ...] = (0,) * 7
    is_variable: bool = False
    is_utf8: bool = False
    padding: int = NULL_TERMINATED
    tag: bytes = b""
    reference_form: int = 0
    base: Spelling | None = None
    dims: tuple[int, ...] = ()
    # For each: its name, its offset, and its type or, in an enum, the bytes of its value.
    members: tuple[tuple[bytes, int, Any], ...] = ()
    address: int = NO_ADDRESS  # of a committed type


def from_fields(fields: tuple[Any, ...]) -> Spelling:
    """From what the extension's `_spell_type` gives."""
    flat = Spelling(*fields)
    members = tuple((name, offset, what if isinstance(what, bytes) else from_fields(what))
                    for name, offset, what in flat.members)
    return flat._replace(base=from_fields(flat.base) if flat.base else None, members=members)


# ---- From a dtype ----

def _order(dtype: np.dtype[Any]) -> int:
    is_big = dtype.byteorder == ">" or (dtype.byteorder != "<" and sys.byteorder == "big")
    return BIG_ENDIAN if is_big else LITTLE_ENDIAN


def _integer(dtype: np.dtype[Any]) -> Spelling:
    return Spelling(INTEGER, dtype.itemsize, _order(dtype), dtype.kind == "i", 8 * dtype.itemsize)


def _float(dtype: np.dtype[Any]) -> Spelling:
    info = np.finfo(dtype.newbyteorder("="))
    stores_leading_bit = info.nmant == _X87_FRACTION_BITS
    mantissa = int(info.nmant) + stores_leading_bit
    sign = mantissa + int(info.nexp)
    layout = (sign, mantissa, int(info.nexp), 0, mantissa, int(info.maxexp) - 1,
              _LEADING_STORED if stores_leading_bit else _LEADING_IMPLIED)
    return Spelling(FLOAT, dtype.itemsize, _order(dtype), True, sign + 1, float_layout=layout)


def _encode(name: Any) -> bytes:
    return name if isinstance(name, bytes) else str(name).encode(errors="surrogateescape")


def enum_member(base: Spelling, name: Any, value: int) -> tuple[bytes, int, bytes]:
    order: Any = "big" if base.order == BIG_ENDIAN else "little"
    return _encode(name), 0, int(value).to_bytes(base.size, order, signed=base.is_signed)


def enum_of(base: Spelling, values: dict[Any, int]) -> Spelling:
    return base._replace(type_class=ENUM, base=base,
                         members=tuple(enum_member(base, name, value) for name, value in values.items()))


def _growth(spelling: Spelling) -> int:
    """How much larger the type is in a file than in libhdf5's memory, where a string is one pointer."""
    if spelling.is_variable:
        return _VARIABLE_SIZE - _POINTER_SIZE
    if spelling.type_class == ARRAY and spelling.base:
        return spelling.size // spelling.base.size * _growth(spelling.base)
    return sum(_growth(member) for _, _, member in spelling.members) if spelling.type_class == COMPOUND else 0


def _fields(dtype: np.dtype[Any]) -> list[tuple[str, np.dtype[Any], int]]:
    fields: Any = dtype.fields
    return [(name, fields[name][0], fields[name][1]) for name in dtype.names or ()]


def _compound(dtype: np.dtype[Any], keeps_enums: bool) -> Spelling:
    """A member that is larger in the file than in the array moves the later ones. This undoes the way in
    which _stored_types.py finds their offsets."""
    members = {}
    end = growth = 0
    for name, field, offset in sorted(_fields(dtype), key=lambda field: field[2]):
        member = spell(field, keeps_enums)
        start = max(offset + growth, end)
        members[name] = _encode(name), start, member
        end = start + member.size
        growth += _growth(member)
    return Spelling(COMPOUND, max(dtype.itemsize + growth, end),
                    members=tuple(members[name] for name in dtype.names or ()))


def _object(dtype: np.dtype[Any], keeps_enums: bool) -> Spelling:
    if text := check_string_dtype(dtype):
        return Spelling(STRING, _VARIABLE_SIZE, is_variable=True, is_utf8=text.encoding == "utf-8")
    if (base := check_vlen_dtype(dtype)) is not None:
        return Spelling(SEQUENCE, _VARIABLE_SIZE, base=spell(np.dtype(base), keeps_enums))
    if kind := check_ref_dtype(dtype):
        return Spelling(REFERENCE, kind.typesize, reference_form=kind.typecode)
    raise TypeError(f"HDF5 has no type for objects of {dtype!r}; use string_dtype, vlen_dtype or ref_dtype")


def spell(dtype: np.dtype[Any], keeps_enums: bool = True) -> Spelling:
    """As in h5py, the values of an enum are written as plain integers, for which `keeps_enums` is false."""
    kind = dtype.kind
    if check_opaque_dtype(dtype):
        return Spelling(OPAQUE, dtype.itemsize, tag=b"NUMPY:" + dtype.str.encode())
    if kind in "iu":
        names = check_enum_dtype(dtype) if keeps_enums else None
        return _integer(dtype) if names is None else enum_of(_integer(dtype), dict(sorted(names.items())))
    if kind == "f":
        return _float(dtype)
    if kind == "b":
        return enum_of(_integer(np.dtype("i1")), BOOLEAN_MEMBERS)
    if kind == "c":
        half = _float(np.dtype(f"{dtype.byteorder}f{dtype.itemsize // 2}"))
        return Spelling(COMPOUND, dtype.itemsize, members=((b"r", 0, half), (b"i", half.size, half)))
    if kind in "OT":
        return _object(dtype, keeps_enums)
    if kind not in "SV":
        raise TypeError(f"No conversion path for dtype: {dtype!r}")
    if dtype.itemsize == 0:
        raise ValueError(f"Size must be positive, but that of {dtype!r} is 0")
    if text := check_string_dtype(dtype):
        return Spelling(STRING, dtype.itemsize, is_utf8=text.encoding == "utf-8", padding=NULL_PADDED)
    if dtype.subdtype:
        base = spell(dtype.subdtype[0], keeps_enums)
        return Spelling(ARRAY, base.size * int(np.prod(dtype.shape)), base=base, dims=dtype.shape)
    return Spelling(OPAQUE, dtype.itemsize) if dtype.names is None else _compound(dtype, keeps_enums)


# ---- Gathering ----

def _steps(dtype: np.dtype[Any], spelling: Spelling, start: int, to: int) -> list[tuple[Any, ...]]:
    """How the part of an item at `start` becomes the part of an element at `to`."""
    if not dtype.hasobject:
        return [(_BYTES, start, to, dtype.itemsize)]
    if dtype.names:
        return [step for (_, field, offset), (_, place, member) in zip(_fields(dtype), spelling.members)
                for step in _steps(field, member, start + offset, to + place)]
    if dtype.subdtype and spelling.base:
        item, size = dtype.subdtype[0], spelling.base.size
        return [step for i in range(spelling.size // size)
                for step in _steps(item, spelling.base, start + i * item.itemsize, to + i * size)]
    if spelling.type_class == SEQUENCE:
        item = np.dtype(check_vlen_dtype(dtype))
        return [(_SEQUENCE, start, to, 0, item, type_in_memory(item))]
    if spelling.type_class == REFERENCE:
        return [(_REGION if check_ref_dtype(dtype) is RegionReference else _REFERENCE, start, to, 0)]
    return [(_UTF8 if spelling.is_utf8 else _ASCII, start, to, 0)]


type_of = functools.lru_cache(maxsize=1024)(_core.Type)

# Dtypes that differ only in their metadata are equal, so these are found by identity. Each entry keeps its
# dtype alive, and has the names of its fields, which the user may change.
_known_types: dict[int, tuple[np.dtype[Any], Any, _core.Type]] = {}
_MOST_KNOWN_TYPES = 1024


def type_in_memory(dtype: np.dtype[Any]) -> _core.Type:
    """The type of the items of an array that is written."""
    known = _known_types.get(id(dtype))
    if known and known[1] is dtype.names:
        return known[2]
    spelling = spell(dtype, keeps_enums=False)
    if dtype.hasobject:
        made = _core.Type(spelling, tuple(_steps(dtype, spelling, 0, 0)), dtype.itemsize)
    else:
        made = type_of(spelling)
    if len(_known_types) >= _MOST_KNOWN_TYPES:
        _known_types.clear()
    _known_types[id(dtype)] = dtype, dtype.names, made
    return made
