"""How a dataset's values are stored, in h5py's terms."""
from __future__ import annotations

from typing import Any, NamedTuple

from . import _core
from ._spaces import SpaceID

# The values of h5q_layout, which are also libhdf5's.
COMPACT, CONTIGUOUS, CHUNKED, VIRTUAL = range(4)

_FILTER_NAMES = {1: "gzip", 2: "shuffle", 3: "fletcher32", 4: "szip", 6: "scaleoffset", 32000: "lzf"}

# libhdf5's names for its own filters, which newer files do not store.
_LIBRARY_NAMES = {1: b"deflate", 2: b"shuffle", 3: b"fletcher32", 4: b"szip", 5: b"nbit", 6: b"scaleoffset"}

_SZIP_ENTROPY_CODING = 4

CRT_ORDER_TRACKED, CRT_ORDER_INDEXED = 1, 2


class Filter(NamedTuple):
    id: int
    flags: int  # 1 if it is optional
    values: tuple[int, ...]
    name: bytes

    @property
    def h5py_name(self) -> str:
        return _FILTER_NAMES.get(self.id, str(self.id))

    @property
    def h5py_options(self) -> Any:
        if not self.values or self.h5py_name == "lzf":
            return None
        if self.h5py_name == "gzip":
            return self.values[0]
        if self.h5py_name == "szip" and len(self.values) > 1:
            mask, pixels_per_block = self.values[:2]
            return "ec" if mask & _SZIP_ENTROPY_CODING else "nn", pixels_per_block
        return self.values


class Storage(NamedTuple):
    layout: int
    offset: int | None  # of contiguous values
    size: int  # of compact or contiguous values
    chunks: tuple[int, ...] | None
    max_shape: tuple[int, ...]
    described_filters: list[tuple[int, int, list[int], bytes]]
    externals: list[tuple[str, int, int]]

    @property
    def filters(self) -> list[Filter]:
        return [Filter(id, flags, tuple(values), name or _LIBRARY_NAMES.get(id, b""))
                for id, flags, values, name in self.described_filters]


class StoreInfo(NamedTuple):
    """A chunk. One that was never written has neither offset."""

    chunk_offset: tuple[int, ...] | None
    filter_mask: int
    byte_offset: int | None
    size: int


class VDSmap(NamedTuple):
    """A mapping of a virtual dataset."""

    vspace: SpaceID
    file_name: str
    dset_name: str
    src_space: SpaceID


class PropGCID:
    """The method of h5py's creation property lists that tells whether attributes keep their order."""

    def __init__(self, node: _core.Node) -> None:
        self._node = node

    def get_attr_creation_order(self) -> int:
        tracks, indexes, _ = self._node._tracking
        return CRT_ORDER_TRACKED * tracks | CRT_ORDER_INDEXED * indexes

    def get_obj_track_times(self) -> bool:
        return self._node._tracking[2] != 0


class PropDCID(PropGCID):
    """The methods of h5py's dataset creation property list that tell of the layout and the filters."""

    def __init__(self, dataset: Any) -> None:
        super().__init__(dataset)
        self._storage: Storage = dataset._storage

    def get_layout(self) -> int:
        return self._storage.layout

    def get_chunk(self) -> tuple[int, ...]:
        if self._storage.chunks is None:
            raise ValueError("Not a chunked storage layout")
        return self._storage.chunks

    def get_nfilters(self) -> int:
        return len(self._storage.filters)

    def get_filter(self, filter_idx: int) -> tuple[int, int, tuple[int, ...], bytes]:
        """The filter's number, flags, values and name."""
        if not 0 <= filter_idx < self.get_nfilters():
            raise ValueError("Filter number is invalid")
        return self._storage.filters[filter_idx]

    def get_filter_by_id(self, filter_code: int) -> tuple[int, tuple[int, ...], bytes] | None:
        return next((found[1:] for found in self._storage.filters if found.id == filter_code), None)

    def get_external_count(self) -> int:
        return len(self._storage.externals)
