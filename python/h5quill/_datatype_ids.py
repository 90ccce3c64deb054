"""Datatypes as h5py's low-level interface has them."""
from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ._ids import ObjectID
from ._spelling import (
    ARRAY,
    COMPOUND,
    ENUM,
    FLOAT,
    INTEGER,
    NO_ADDRESS,
    OPAQUE,
    REFERENCE,
    SEQUENCE,
    STRING,
    Spelling,
    enum_member,
    from_fields,
    type_of,
)

if TYPE_CHECKING:
    from ._base import HLObject

VARIABLE = 2**64 - 1
_VARIABLE_SIZE = 16


def _comparable(spelling: Spelling) -> Spelling:
    """As in libhdf5, neither the order of members nor being committed tells types apart."""
    members = sorted((name, offset, what if isinstance(what, bytes) else _comparable(what))
                     for name, offset, what in spelling.members)
    return spelling._replace(base=spelling.base and _comparable(spelling.base), members=tuple(members),
                             address=NO_ADDRESS)


class TypeID(ObjectID):
    """A datatype. `node` is the committed type itself, or an object that uses it, if it came from a file."""

    def __init__(self, spelling: Spelling, node: HLObject | None = None) -> None:
        self._spelling = spelling
        self._holder = node

    @property
    def _node(self) -> HLObject:  # type: ignore[override]
        if self._holder is None or not self.committed():
            raise ValueError("The datatype is not committed to a file")
        return self._holder.file._open_reference(self._spelling.address, None)  # type: ignore[no-any-return]

    @property
    def valid(self) -> bool:
        return self._holder is None or not self.committed() or self._holder._is_open

    @property
    def dtype(self) -> np.dtype[Any]:
        return type_of(self._spelling).dtype

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TypeID) and _comparable(self._spelling) == _comparable(other._spelling)

    equal = __eq__

    def __hash__(self) -> int:
        return hash(_comparable(self._spelling))

    def _in_file_of(self, other: HLObject) -> Spelling:
        """A type that another file has committed is copied."""
        is_here = self._holder is not None and self._holder._identity[:2] == other._identity[:2]
        return self._spelling if is_here else self._spelling._replace(address=NO_ADDRESS)

    def committed(self) -> bool:
        return self._spelling.address != NO_ADDRESS

    def commit(self, group: ObjectID, name: bytes, lcpl: object = None) -> None:
        made = group._node._commit_type(name, self._spelling)  # type: ignore[attr-defined]
        self._spelling, self._holder = made.id._spelling, made

    def copy(self) -> TypeID:
        return type_id(self._spelling._replace(address=NO_ADDRESS))

    def get_class(self) -> int:
        return self._spelling.type_class

    def get_size(self) -> int:
        """As in libhdf5, a variable string has the size of a pointer."""
        return np.dtype(object).itemsize if self._spelling.is_variable else self._spelling.size

    def get_super(self) -> TypeID:
        if self._spelling.base is None:
            raise ValueError("Not a derived datatype")
        return type_id(self._spelling.base)


class TypeAtomicID(TypeID):
    def get_order(self) -> int:
        return self._spelling.order

    def get_precision(self) -> int:
        return self._spelling.precision


class TypeIntegerID(TypeAtomicID):
    def get_sign(self) -> int:
        return int(self._spelling.is_signed)


class TypeFloatID(TypeAtomicID):
    pass


class TypeStringID(TypeID):
    def is_variable_str(self) -> bool:
        return bool(self._spelling.is_variable)

    def get_cset(self) -> int:
        return int(self._spelling.is_utf8)

    def get_strpad(self) -> int:
        return self._spelling.padding

    def set_size(self, size: int) -> None:
        if size <= 0:
            raise ValueError("Size must be positive")
        is_variable = size == VARIABLE
        self._spelling = self._spelling._replace(
            size=_VARIABLE_SIZE if is_variable else size, is_variable=is_variable
        )

    def set_cset(self, cset: int) -> None:
        self._spelling = self._spelling._replace(is_utf8=bool(cset))

    def set_strpad(self, pad: int) -> None:
        self._spelling = self._spelling._replace(padding=pad)


class TypeCompositeID(TypeID):
    def get_nmembers(self) -> int:
        return len(self._spelling.members)

    def get_member_name(self, member: int) -> bytes:
        return self._spelling.members[member][0]


class TypeCompoundID(TypeCompositeID):
    def get_member_type(self, member: int) -> TypeID:
        return type_id(self._spelling.members[member][2])

    def get_member_offset(self, member: int) -> int:
        return self._spelling.members[member][1]


class TypeEnumID(TypeCompositeID):
    def enum_insert(self, name: bytes, value: int) -> None:
        members = (*self._spelling.members, enum_member(self._spelling, name, value))
        self._spelling = self._spelling._replace(members=members)


class TypeArrayID(TypeID):
    def get_array_dims(self) -> tuple[int, ...]:
        return self._spelling.dims


class TypeOpaqueID(TypeID):
    def get_tag(self) -> bytes:
        return self._spelling.tag


class TypeVlenID(TypeID):
    pass


class TypeReferenceID(TypeID):
    pass


_CLASSES = {INTEGER: TypeIntegerID, FLOAT: TypeFloatID, STRING: TypeStringID, COMPOUND: TypeCompoundID,
            ENUM: TypeEnumID, ARRAY: TypeArrayID, OPAQUE: TypeOpaqueID, SEQUENCE: TypeVlenID,
            REFERENCE: TypeReferenceID}


def type_id(spelling: Spelling, node: HLObject | None = None) -> TypeID:
    return _CLASSES.get(spelling.type_class, TypeID)(spelling, node)


def type_id_of(node: HLObject) -> TypeID:
    """The type of a dataset or an attribute."""
    return type_id(from_fields(node._spell_type()), node)
