"""The part of h5py.h5a that makes an attribute of an exact type."""
from __future__ import annotations

from ._datatype_ids import TypeID
from ._ids import AttrID, ObjectID
from ._lacking import lacking
from ._spaces import SpaceID
from ._spelling import type_of

__all__ = ["AttrID", "create", "delete", "exists", "open", "rename"]


def exists(loc: ObjectID, name: bytes) -> bool:
    return loc._node.attrs._has(name)


def open(loc: ObjectID, name: bytes) -> AttrID:
    return loc._node.attrs.get_id(name)


def create(loc: ObjectID, name: bytes, tid: TypeID, space: SpaceID) -> AttrID:
    """The new attribute holds zeros."""
    if exists(loc, name):
        raise OSError(f"Unable to create attribute {name!r} (it exists already)")
    loc._node.attrs._set(name, None, type_of(tid._in_file_of(loc._node)), space.shape)
    return open(loc, name)


def rename(loc: ObjectID, name: bytes, new_name: bytes) -> None:
    loc._node._rename_attribute(name, new_name)


def delete(loc: ObjectID, name: bytes) -> None:
    del loc._node.attrs[name]


__getattr__ = lacking(__name__)
