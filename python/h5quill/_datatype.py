"""Committed datatypes."""
from __future__ import annotations

import posixpath
from typing import Any

import numpy as np

from ._base import HLObject
from ._ids import TypeID


class Datatype(HLObject):
    """A datatype that is an object of the file."""

    @property
    def id(self) -> TypeID:
        return TypeID(self)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    def __repr__(self) -> str:
        if not self:
            return "<Closed HDF5 named type>"
        name = '("anonymous")' if self.name is None else f'"{posixpath.basename(self.name)}"'
        return f"<HDF5 named type {name} (dtype {self.dtype.str})>"
