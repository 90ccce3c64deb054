"""The constants of h5py.h5d, and its `create`."""
from __future__ import annotations

from typing import Any

from ._datatype_ids import TypeID
from ._ids import DatasetID, GroupID
from ._lacking import lacking
from ._new_dataset import DATASET, NewStorage, fill_of
from ._spaces import SpaceID
from ._spelling import type_of
from ._storage import CHUNKED, COMPACT, CONTIGUOUS, VIRTUAL, StoreInfo

__all__ = ["CHUNKED", "COMPACT", "CONTIGUOUS", "VIRTUAL", "DatasetID", "StoreInfo", "create"]

ALLOC_TIME_DEFAULT, ALLOC_TIME_EARLY, ALLOC_TIME_LATE, ALLOC_TIME_INCR = range(4)
FILL_TIME_ALLOC, FILL_TIME_NEVER, FILL_TIME_IFSET = range(3)
FILL_VALUE_UNDEFINED, FILL_VALUE_DEFAULT, FILL_VALUE_USER_DEFINED = range(3)
SPACE_STATUS_NOT_ALLOCATED, SPACE_STATUS_PART_ALLOCATED, SPACE_STATUS_ALLOCATED = range(3)
VDS_FIRST_MISSING, VDS_LAST_AVAILABLE = range(2)


def create(
    loc: GroupID,
    name: bytes | None,
    tid: TypeID,
    space: SpaceID,
    dcpl: Any = None,
    lcpl: object = None,
    dapl: object = None,
) -> DatasetID:
    group = loc._node
    stored = tid._in_file_of(group)
    storage = dcpl._new._replace(fill=fill_of(dcpl._fill, tid.dtype, stored)) if dcpl else NewStorage()
    made = group._make(name, ValueError, DATASET, False, False, type_of(stored), space.shape,
                       space.get_simple_extent_dims(maxdims=True), storage)
    return DatasetID(made)


__getattr__ = lacking(__name__)
