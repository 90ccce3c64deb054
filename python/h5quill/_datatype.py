"""Committed datatypes."""
from __future__ import annotations

import posixpath
from typing import Any

import numpy as np

from ._base import HLObject
from ._datatype_ids import TypeID, type_id
from ._ids import ObjectID
from ._spelling import Spelling, from_fields, spell
from ._values import storable


class Datatype(HLObject):
    """A datatype that is an object of the file."""

    def __init__(self, bind: ObjectID) -> None:
        if not isinstance(bind, TypeID):
            raise ValueError(f"{bind!r} is not a TypeID")
        self._bind(bind._node)

    @property
    def id(self) -> TypeID:
        return type_id(from_fields(self._spell_type())._replace(address=self._identity[-1]), self)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    def __repr__(self) -> str:
        if not self:
            return "<Closed HDF5 named type>"
        name = '("anonymous")' if self.name is None else f'"{posixpath.basename(self.name)}"'
        return f"<HDF5 named type {name} (dtype {self.dtype.str})>"


def stored_type(given: Any, user: HLObject) -> tuple[Spelling, np.dtype[Any]]:
    """What a `dtype` argument stands for in the file of `user`, and the dtype that it reads as."""
    if isinstance(given, Datatype):
        given = given.id
    if isinstance(given, TypeID):
        return given._in_file_of(user), given.dtype
    dtype = storable(np.dtype(given))
    return spell(dtype), dtype
