"""The attributes of an object."""
from __future__ import annotations

from typing import Any

from . import _core
from ._base import refuse_writing
from ._ids import AttrID
from ._mapping import NameMapping


class AttributeManager(_core.Attributes, NameMapping):
    """A mapping from names to values: scalars, NumPy arrays, str for variable-length strings, or Empty."""

    def __contains__(self, name: object) -> bool:
        return self._has(name)

    def get_id(self, name: str | bytes) -> AttrID:
        """Tells the attribute's shape and dtype without reading it."""
        return AttrID(self._open(name), name.encode() if isinstance(name, str) else name)

    def __reduce__(self) -> tuple[Any, ...]:
        return AttributeManager, (self._owner,)

    def __repr__(self) -> str:
        if not self._owner._is_open:
            return "<Attributes of closed HDF5 object>"
        return f"<Attributes of HDF5 object at {id(self._owner)}>"

    create = modify = refuse_writing
