"""What an object's `id` is: the part of h5py's low-level identifiers that programs use."""
from __future__ import annotations

import itertools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ._spaces import SpaceID
from ._storage import CHUNKED, PropDCID, PropGCID, StoreInfo

if TYPE_CHECKING:
    from ._attributes import AttributeManager
    from ._base import HLObject
    from ._dataset import Dataset
    from ._datatype_ids import TypeID
    from ._group import Group

_CHUNKS_AT_ONCE = 512

Result = TypeVar("Result")


class ObjectID:
    def __init__(self, node: HLObject) -> None:
        self._node = node

    @property
    def valid(self) -> bool:
        return self._node._is_open

    @property
    def fileno(self) -> tuple[int, int]:
        return self._node._identity[:2]

    def close(self) -> None:
        """Does nothing, as an object is closed once nothing refers to it."""

    def __bool__(self) -> bool:
        return self.valid

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ObjectID):
            return NotImplemented
        return self._node == other._node

    def __hash__(self) -> int:
        return hash(self._node)


class GroupID(ObjectID):
    _node: Group

    def get_num_objs(self) -> int:
        return len(self._node)

    def get_create_plist(self) -> PropGCID:
        return PropGCID(self._node)


class FileID(GroupID):
    @property
    def name(self) -> bytes:
        return os.fsencode(self._node.file.filename)

    def get_filesize(self) -> int:
        return self._node._file_info.size

    def get_file_image(self) -> bytes:
        """The bytes of the whole file, with every change so far."""
        return self._node.file._image()

    def close(self) -> None:
        self._node.file.close()


class ArrayID(ObjectID):
    _node: Dataset

    @property
    def shape(self) -> tuple[int, ...] | Any:
        return self._node.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._node.dtype

    def get_space(self) -> SpaceID:
        return SpaceID(self.shape, self._node._storage.max_shape)

    def get_storage_size(self) -> int:
        return self._node._storage.size

    def get_type(self) -> TypeID:
        from ._datatype_ids import type_id_of
        return type_id_of(self._node)

    def _packed(self, array: Any, mtype: TypeID | None) -> Any:
        """With `mtype`, the bytes of the array are elements of that type."""
        from ._spelling import type_of
        from ._values import as_values
        if mtype is None or array.dtype.hasobject:
            return as_values(array, self.dtype).packed()
        return np.ascontiguousarray(array), type_of(mtype._spelling)


class AttrID(ArrayID):
    def __init__(self, node: Dataset, name: bytes, attributes: AttributeManager) -> None:
        super().__init__(node)
        self.name = name
        self._attributes = attributes

    def write(self, arr: Any, mtype: TypeID | None = None) -> None:
        self._attributes._set(self.name, self._packed(np.asarray(arr), mtype))

    def get_name(self) -> bytes:
        return self.name


class DatasetID(ArrayID):
    @property
    def rank(self) -> int:
        return self._node.ndim

    def refresh(self) -> None:
        self._node.refresh()

    def get_create_plist(self) -> PropDCID:
        return PropDCID(self._node)

    def flush(self) -> None:
        self._node.flush()

    def set_extent(self, shape: tuple[int, ...]) -> None:
        self._node.resize(shape)

    def extend(self, shape: tuple[int, ...]) -> None:
        """Grow to at least this shape."""
        if len(shape) != self.rank:
            raise TypeError(f"The new shape has {len(shape)} dimensions, and the dataset {self.rank}")
        grown = tuple(map(max, shape, self.shape))
        if grown != self.shape:
            self._node.resize(grown)

    def write(self, mspace: SpaceID, fspace: SpaceID, arr_obj: Any, mtype: TypeID | None = None,
              dxpl: None = None) -> None:
        """Write the whole dataset. Both selections must be h5s.ALL."""
        if mspace.shape is not None or fspace.shape is not None:
            raise NotImplementedError(
                "h5quill provides DatasetID.write only with h5s.ALL; use dataset[index]"
            )
        self._node._write((), self._packed(arr_obj, mtype))

    def write_direct_chunk(self, offsets: tuple[int, ...], data: Any, filter_mask: int = 0,
                           dxpl: None = None) -> None:
        """Store the bytes of the chunk that starts at `offsets`, which have been through its filters."""
        self._node._store_chunk(self._coordinates(offsets), data, filter_mask)

    def get_offset(self) -> int | None:
        """Where contiguous values lie in the file."""
        return self._node._storage.offset

    def get_storage_size(self) -> int:
        """The bytes that the values take in the file."""
        if self._node._storage.layout != CHUNKED:
            return self._node._storage.size
        _masks, _offsets, sizes, *_starts = self._chunk_table().T
        return int(sizes.sum())

    def _chunk_shape(self) -> tuple[int, ...]:
        if self._node.chunks is None:
            raise RuntimeError("Not a chunked dataset")
        return self._node.chunks

    def _chunk_table(self) -> Any:
        self._chunk_shape()
        return self._node._chunk_table

    def get_num_chunks(self) -> int:
        """How many chunks have been written."""
        return len(self._chunk_table())

    def get_chunk_info(self, index: int) -> StoreInfo:
        table = self._chunk_table()
        if not 0 <= index < len(table):
            raise ValueError("Chunk index is out of range")
        return _describe_chunk(table[index].tolist())

    def get_chunk_info_by_coord(self, chunk_offset: tuple[int, ...]) -> StoreInfo:
        """The chunk that holds the element with these coordinates."""
        given = self._coordinates(chunk_offset)
        start = tuple(position - position % length for position, length in zip(given, self._chunk_shape()))
        is_inside = all(position < length for position, length in zip(start, self.shape))
        found = self._node._find_chunk(start, False) if is_inside else None
        return StoreInfo(given, *found[:3]) if found else StoreInfo(None, 0, None, 0)

    def chunk_iter(self, func: Callable[[StoreInfo], Result | None]) -> Result | None:
        """Call `func` for each chunk that has been written, until it returns something other than None."""
        table = self._chunk_table()
        # StoreInfo's own constructor is Python code, and would take most of the time.
        make: Callable[..., StoreInfo] = tuple.__new__
        # Long lists would keep the garbage collector busy.
        for first in range(0, len(table), _CHUNKS_AT_ONCE):
            masks, offsets, sizes, *start = table[first:first + _CHUNKS_AT_ONCE].T.tolist()
            for chunk in map(make, itertools.repeat(StoreInfo), zip(zip(*start), masks, offsets, sizes)):
                result = func(chunk)
                if result is not None:
                    return result
        return None

    def read_direct_chunk(self, offsets: tuple[int, ...], dxpl: None = None,
                          out: Any = None) -> tuple[int, bytes | memoryview]:
        """The filter mask and the stored bytes of the chunk that starts at `offsets`, in `out` if given."""
        self._chunk_shape()
        found = self._node._find_chunk(self._coordinates(offsets), True)
        if found is None:
            raise RuntimeError("Chunk storage is not allocated")
        mask, _, size, stored = found
        if out is None:
            return mask, stored
        view = memoryview(out)
        if view.readonly:
            raise BufferError("out cannot be written to")
        if not view.contiguous or view.format != "B" or view.ndim != 1:
            raise ValueError("out must be a contiguous buffer of bytes")
        if len(view) < size:
            raise ValueError(f"out buffer is only {len(view)} bytes, {size} bytes required")
        view[:size] = stored
        return mask, view[:size]

    def _coordinates(self, given: tuple[int, ...]) -> tuple[int, ...]:
        if len(given) != self.rank:
            raise TypeError(f"offsets length ({len(given)}) must match dataset rank ({self.rank})")
        return tuple(map(int, given))


def _describe_chunk(row: list[int]) -> StoreInfo:
    mask, offset, size, *start = row
    return StoreInfo(tuple(start), mask, offset, size)
