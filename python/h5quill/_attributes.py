"""The attributes of an object."""
from __future__ import annotations

import math
from typing import Any

from . import _core
from ._base import Empty
from ._datatype import stored_type
from ._ids import AttrID, ObjectID
from ._mapping import NameMapping
from ._new_dataset import as_shape
from ._spelling import spell, type_of
from ._values import as_new_values, as_values


class AttributeManager(_core.Attributes, NameMapping):
    """A mapping from names to values: scalars, NumPy arrays, str for variable-length strings, or Empty."""

    def __contains__(self, name: object) -> bool:
        return self._has(name)

    @property
    def _id(self) -> ObjectID:
        return self._owner.id  # type: ignore[attr-defined, no-any-return]

    def get_id(self, name: str | bytes) -> AttrID:
        """Tells the attribute's shape and dtype without reading it."""
        return AttrID(self._open(name), name.encode() if isinstance(name, str) else name, self)

    def create(self, name: str | bytes, data: Any, shape: Any = None, dtype: Any = None) -> None:
        """Make an attribute or replace one, as `attrs[name] = data` does, but with a shape or a dtype."""
        owner: Any = self._owner
        stored, dtype = (None, None) if dtype is None else stored_type(dtype, owner)
        if isinstance(data, Empty):
            self._set(name, None, type_of(stored or spell(data.dtype)), None)
            return
        values, dtype = as_new_values(data, dtype)
        if shape is None:
            shape = values.shape
        elif dtype.subdtype:
            shape = as_shape(shape)[:-dtype.ndim]  # As in h5py, it ends in the dimensions of an element.
        if math.prod(as_shape(shape)) != math.prod(values.shape):
            raise ValueError("Shape of new attribute conflicts with shape of data")
        self._set(name, values.packed(), type_of(stored or spell(dtype)), as_shape(shape))

    def modify(self, name: str | bytes, value: Any) -> None:
        """Change an attribute's value, and keep its type and shape. If there is none, make one."""
        if name not in self:
            self[name] = value
            return
        old = self._open(name)
        if old.shape is None:
            raise OSError("An empty attribute has no value to modify")
        values = as_values(value, old.dtype)
        if values.shape != old.shape and not math.prod(values.shape) == math.prod(old.shape) == 1:
            raise TypeError("The value does not have the shape of the attribute")
        self._set(name, values.packed())

    def __reduce__(self) -> tuple[Any, ...]:
        return AttributeManager, (self._owner,)

    def __repr__(self) -> str:
        if not self._owner._is_open:
            return "<Attributes of closed HDF5 object>"
        return f"<Attributes of HDF5 object at {id(self._owner)}>"
