"""The part of h5py.h5r that programs use to follow references, as in MATLAB's files."""
from __future__ import annotations

from ._ids import ObjectID
from ._lacking import lacking
from ._references import Reference, RegionReference

__all__ = ["Reference", "RegionReference", "dereference", "get_name"]

OBJECT, DATASET_REGION = range(2)


def dereference(ref: Reference, id: ObjectID) -> ObjectID | None:
    """The `id` of the reference's target, in the file that holds `id`. None for a null reference."""
    return id._node.file[ref].id if ref else None


def get_name(ref: Reference, loc: ObjectID) -> bytes | None:
    """The path of the reference's target. None if it has none."""
    name = loc._node.file[ref].name if ref else None
    return name.encode() if isinstance(name, str) else name


__getattr__ = lacking(__name__)
