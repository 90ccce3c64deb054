"""What groups, datasets and datatypes have in common."""
from __future__ import annotations

import math
import os
import posixpath
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._ids import ObjectID
from ._references import Reference, RegionProxy

if TYPE_CHECKING:
    from ._file import File
    from ._group import Group

_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_SMALLEST_USER_BLOCK = 512


class Empty:
    """The value of a dataset or attribute that has a type but no elements: a null dataspace."""

    shape = None
    size = None

    def __init__(self, dtype: DTypeLike) -> None:
        self.dtype = np.dtype(dtype)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Empty) and self.dtype == other.dtype

    def __repr__(self) -> str:
        return f"Empty(dtype={self.dtype!r})"


def is_empty_dataspace(obj: Any) -> bool:
    """Whether the `id` is that of a dataset or an attribute with a null dataspace."""
    return obj.shape is None


product = math.prod


class FileInfo(NamedTuple):
    name: str
    absolute_name: str
    number: int  # 0 for the file that was opened, and more for those that its links lead to
    size: int
    expected_size: int
    user_block: int
    superblock_version: int


class HoldingFile(NamedTuple):
    """The present state of a file that holds some of an object's contents."""

    device: int  # 0 unless the file is on disk
    inode: int
    size: int
    stamp: int  # the time of its last change, or a hash of a remote file's ETag and first bytes


class HLObject(_core.Node):
    """The base of Group, Dataset and Datatype."""

    def __init__(self, bind: ObjectID) -> None:
        """Open again the object that `bind`, another's `id`, stands for."""
        if not isinstance(bind, type(self.id)):
            raise ValueError(f"{bind!r} is not a {type(self.id).__name__}")
        self._bind(bind._node)

    @property
    def id(self) -> ObjectID:
        """The counterpart of h5py's low-level identifier."""
        return ObjectID(self)

    @property
    def _id(self) -> ObjectID:
        return self.id

    @property
    def file(self) -> File:
        """The file that holds the object."""
        from ._file import File
        return File(ObjectID(self))

    @property
    def parent(self) -> Group:
        """The group in whose path the object's name lies."""
        if self.name is None:
            raise ValueError("Parent of an anonymous object is undefined")
        group: Group = self.file[posixpath.dirname(self.name)]
        return group

    @property
    def ref(self) -> Reference:
        """A reference to the object, which any group of its file opens."""
        return Reference(self._identity[-1])

    @property
    def regionref(self) -> RegionProxy:
        """`regionref[index]` makes a reference to a part of a dataset. It also tells the shapes of those."""
        return RegionProxy(self)

    @property
    def _file_info(self) -> FileInfo:
        return FileInfo(*self._describe_file())

    @property
    def _holding_files(self) -> list[HoldingFile]:
        """The object's own file comes first. Its other members, raw data and virtual sources follow."""
        return list(map(HoldingFile._make, self._list_holding_files()))

    @property
    def _version(self) -> int:
        """A number that changes when any of those files does, and is the same in every process."""
        return hash(tuple((file.inode if file.device else 0, file.size, file.stamp)
                          for file in self._holding_files))

    def __bool__(self) -> bool:
        return self._is_open

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, HLObject):
            return NotImplemented
        return self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __copy__(self) -> HLObject:
        """A shallow copy shares the open file."""
        copied = type(self).__new__(type(self))
        copied._bind(self)
        vars(copied).update(vars(self))
        return copied

    def __reduce__(self) -> tuple[Any, ...]:
        from ._pickling import reduce_object
        return reduce_object(self)


def is_hdf5(fname: str | bytes | os.PathLike[Any]) -> bool:
    """Whether a local file has HDF5's signature, at its start or after a user block."""
    if not os.path.isfile(fname):
        return False
    with open(fname, "rb") as file:
        offset = 0
        while found := os.pread(file.fileno(), len(_SIGNATURE), offset):
            if found == _SIGNATURE:
                return True
            offset = max(2 * offset, _SMALLEST_USER_BLOCK)
    return False
