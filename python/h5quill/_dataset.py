"""Datasets."""
from __future__ import annotations

import contextlib
import math
import posixpath
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._base import Empty, HLObject
from ._errors import FileWarning
from ._chunk_slices import chunk_slices
from ._dimensions import DimensionManager, is_scale, make_scale
from ._dtypes import check_string_dtype
from ._editing import flush
from ._ids import DatasetID, ObjectID
from ._indexing import cross_lists, is_basic, numpy_index, points_of_mask
from ._references import RegionReference
from ._spaces import UNLIMITED, SpaceID
from ._storage import VIRTUAL, Storage, VDSmap
from ._values import Values, as_fields, as_values
from ._views import AsStrView, AsTypeView, FieldsView, check_may_copy, decode_strings

_COMPRESSORS = ("gzip", "lzf", "szip")
_OTHER_KNOWN_FILTERS = {"shuffle", "fletcher32", "scaleoffset"}
_SECONDS_BETWEEN_RELOADS = 0.001


class Dataset(_core.DatasetNode, HLObject):
    """An array in a file. Indexing reads from it, and assigning to an index writes to it.

    An index has, for each dimension, an integer, a slice, a list, a mask or a MultiBlockSlice. Lists in
    several dimensions are written with `numpy.ix_`. An index may also name fields, or be a mask of the whole
    shape or a region reference.
    """

    # The extension makes datasets without calling __init__, so these defaults are class attributes.
    _known_storage: Storage | None = None
    _known_chunks: NDArray[np.uint64] | None = None
    _known_changes = 0  # the file's count of changes, when those two were found

    def __init__(self, bind: ObjectID, *, readonly: bool = True) -> None:
        super().__init__(bind)

    @property
    def id(self) -> DatasetID:
        return DatasetID(self)

    # ---- Shape ----

    @property
    def ndim(self) -> int:
        return len(self.shape or ())

    @property
    def size(self) -> int | Any:
        """The number of elements, or None for an empty dataset."""
        return None if self.shape is None else math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.dtype.itemsize * (self.size or 0)

    @property
    def maxshape(self) -> tuple[int | None, ...] | Any:
        """The shape up to which the dataset may grow, with None where it has no limit."""
        if self.shape is None:
            return None
        return tuple(None if length == UNLIMITED else length for length in self._storage.max_shape)

    @property
    def dims(self) -> DimensionManager:
        """The labels and scales of the dimensions."""
        return DimensionManager(self)

    @property
    def is_scale(self) -> bool:
        return is_scale(self)

    def len(self) -> int:
        """The length of the first dimension."""
        if not self.shape:
            raise TypeError("Attempt to take len() of scalar dataset")
        return self.shape[0]

    __len__ = len

    def refresh(self) -> None:
        """See what a writer has added, if opened with `swmr=True`. It waits for other threads' reads."""
        while not self._open_file.origin.editing and not self._reload():
            time.sleep(_SECONDS_BETWEEN_RELOADS)
        self._known_storage = self._known_chunks = None

    # ---- Storage ----

    def _forget_if_changed(self) -> None:
        changes = self._open_file.changes
        if changes != self._known_changes:
            self._known_storage = self._known_chunks = None
            self._known_changes = changes

    @property
    def _storage(self) -> Storage:
        self._forget_if_changed()
        storage = self._known_storage = self._known_storage or Storage(*self._describe_storage())
        return storage

    @property
    def _chunk_table(self) -> NDArray[np.uint64]:
        """A row for each chunk: its filter mask, offset and size, and its first coordinates."""
        self._forget_if_changed()
        table = self._known_chunks
        if table is None:
            table = self._known_chunks = np.frombuffer(self._list_chunks(), np.uint64).reshape(
                -1, 3 + self.ndim
            )
        return table

    @property
    def _filters(self) -> dict[str, Any]:
        return {stage.h5py_name: stage.h5py_options for stage in self._storage.filters}

    @property
    def chunks(self) -> tuple[int, ...] | None:
        return self._storage.chunks

    @property
    def compression(self) -> str | None:
        """"gzip", "lzf" or "szip"; "unknown" for any other filter; or None."""
        filters = self._filters
        for name in _COMPRESSORS:
            if name in filters:
                return name
        return "unknown" if filters.keys() - _OTHER_KNOWN_FILTERS else None

    @property
    def compression_opts(self) -> Any:
        return self._filters.get(self.compression or "")

    @property
    def shuffle(self) -> bool:
        return "shuffle" in self._filters

    @property
    def fletcher32(self) -> bool:
        return "fletcher32" in self._filters

    @property
    def scaleoffset(self) -> int | None:
        values: tuple[int, ...] = self._filters.get("scaleoffset") or ()
        return values[1] if len(values) > 1 else None

    @property
    def filter_ids(self) -> tuple[int, ...]:
        return tuple(stage.id for stage in self._storage.filters)

    @property
    def filter_names(self) -> tuple[str, ...]:
        return tuple(stage.name.decode(errors="surrogateescape") for stage in self._storage.filters)

    @property
    def external(self) -> list[tuple[str, int, int]] | None:
        """The name, offset and size of each file that holds a part of the values."""
        return list(self._storage.externals) or None

    @property
    def fillvalue(self) -> Any:
        """What an element reads as if it was never written."""
        fill = self._read_fill()
        if fill is not None:
            return fill[0]
        # NumPy fills objects with None, and the other fields beside them with zeros.
        fill = (np.empty if self.dtype.hasobject else np.zeros)(1, self.dtype)
        if check_string_dtype(fill.dtype):
            fill[...] = b""
        return fill[0]

    @property
    def is_virtual(self) -> bool:
        return self._storage.layout == VIRTUAL

    def virtual_sources(self) -> list[VDSmap]:
        if not self.is_virtual:
            raise RuntimeError("Not a virtual dataset")
        shapes = self.shape, self._storage.max_shape
        return [VDSmap(SpaceID(*shapes, region=here), file, name, SpaceID(None, region=there))
                for here, file, name, there in self._list_mappings()]

    def iter_chunks(self, sel: Any = None) -> Iterator[tuple[slice, ...]]:
        """The slices that each chunk has in common with `sel`, or with the whole dataset."""
        if self.chunks is None:
            raise TypeError("Chunked dataset required")
        return chunk_slices(self.shape, self.chunks, sel)

    # ---- Reading ----

    @property
    def _fast_reader(self) -> SimpleNamespace:
        """h5py has this shortcut past its own indexing, and some programs use it. Ours needs none."""
        return SimpleNamespace(read=self.__getitem__)

    def _read_any(self, key: Any, dtype: np.dtype[Any] | None) -> Any:
        """Read as `dtype`, if given. The extension calls this for a key of more than integers and slices."""
        items = key if isinstance(key, tuple) else (key,)
        if any(item is None for item in items):
            raise TypeError("Indexing with None (or np.newaxis) is not supported")
        if self.shape is None:
            return self._read(key, None)
        names = [item for item in items if isinstance(item, str)]
        if names:
            whole = self.dtype if dtype is None else dtype
            rest = tuple(item for item in items if not isinstance(item, str))
            return FieldsView(self, whole, names[0] if len(names) == 1 else names)[rest]
        if dtype is not None and dtype.kind == "T":
            self._check_is_text("astype(StringDType())")
            return decode_strings(self._read_any(key, None), "utf-8", "strict", dtype)

        return self._read_selection(items, dtype, self._read, self._read_points)

    def _locate(self, items: tuple[Any, ...]) -> tuple[tuple[Any, ...] | bytes, list[int]]:
        """What an index without field names selects: an item for each dimension, or a list of points.

        The second result is the axes that NumPy puts first, if it transposes.
        """
        only = items[0] if len(items) == 1 else None
        if isinstance(only, np.ndarray) and only.dtype.kind == "b" and only.ndim > 1:
            if only.shape != self.shape:
                raise TypeError("Boolean indexing array has incompatible shape")
            return points_of_mask(only), []
        if not isinstance(only, RegionReference):
            return cross_lists(items, self.ndim)
        if not only or self.file[only] != self:
            raise ValueError("Region reference must point to this dataset")
        index = only._space(self.shape).as_index()
        return index if isinstance(index, tuple) else index.tobytes(), []

    def _read_selection(self, items: tuple[Any, ...], dtype: Any, read_axes: Callable[[Any, Any], Any],
                        read_points: Callable[[bytes, Any], Any]) -> Any:
        """Read what an index without field names selects, with one of the two functions."""
        place, leading_axes = self._locate(items)
        space = (
            items[0]._space(self.shape) if len(items) == 1 and isinstance(items[0], RegionReference) else None
        )
        if space and self.shape == () and space.get_select_npoints() == 0:
            return Empty(self.dtype)
        if isinstance(place, tuple):
            values = read_axes(place, dtype)
            return values.transpose(_numpy_order(leading_axes, values.ndim)) if leading_axes else values
        values = read_points(place, dtype)
        return values.reshape((*(space.selected_shape() or ()), *values.shape[1:])) if space else values

    def read_intact(self, index: Any = ...) -> np.ma.MaskedArray[Any, Any]:
        """Read `self[index]` from a damaged dataset, as a masked array in which what is lost is masked.

        A FileWarning then tells how many elements those are, and why. A failure that is no damage to the
        file, such as a filter that has no decoder, raises OSError as in any read.
        """
        if self.shape is None:
            raise TypeError("Empty datasets have no numpy representation")
        items = index if isinstance(index, tuple) else (index,)
        names = [item for item in items if isinstance(item, str)]
        dtype = FieldsView(self, self.dtype, names).dtype if names else self.dtype
        rest = tuple(item for item in items if not isinstance(item, str))
        with contextlib.ExitStack() as files:
            source = self
            # In a file that is opened as h5py opens it, a missing virtual source reads as the fill value.
            if self.is_virtual:
                file = files.enter_context(self.file._open_anew({"require_sources": True}))
                source = file[self.name or self.ref]
            values = self._read_selection(rest, dtype, source._read_masked, source._read_masked)
        if isinstance(values, Empty):
            raise TypeError("The region selects nothing of a scalar dataset")
        masked: np.ma.MaskedArray[Any, Any] = values[names[0]] if len(names) == 1 else values
        return masked

    def _read_masked(self, key: Any, dtype: np.dtype[Any]) -> Any:
        values, is_lost, cause = self._read_intact(key, dtype)
        mask = np.zeros(values.shape, np.ma.make_mask_descr(values.dtype))  # type: ignore[no-untyped-call]
        if is_lost.any():
            mask[is_lost] = True
            warnings.warn(f"{cause}; {is_lost.sum()} of {is_lost.size} elements are lost, and masked",
                          FileWarning, stacklevel=4)
        return np.ma.MaskedArray(values, mask)  # type: ignore[no-untyped-call]

    def _check_is_text(self, method: str) -> str:
        """Returns the encoding."""
        info = check_string_dtype(self.dtype)
        if info is None:
            raise TypeError(f"dset.{method} can only be used on datasets with an HDF5 string datatype")
        return info.encoding

    def __iter__(self) -> Iterator[Any]:
        if not self.shape:
            raise TypeError("Can't iterate over a scalar dataset")
        return map(self.__getitem__, range(self.shape[0]))

    def __getitems__(self, indices: Sequence[Any]) -> list[Any]:
        """`[self[i] for i in indices]` in one read, which is how PyTorch's DataLoader asks for a batch."""
        # A sampler may yield any key, and a subclass may do more to each item than read it.
        are_rows = all(isinstance(index, (int, np.integer)) for index in indices)
        if not are_rows or type(self).__getitem__ is not Dataset.__getitem__:
            return [self[index] for index in indices]
        return list(self._read((indices,), None))

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        check_may_copy(copy)
        if self.shape is None:
            raise TypeError("Empty datasets have no numpy representation")
        if self.size == 0 and dtype is not None:
            return np.empty(self.shape, dtype)
        values: NDArray[Any] = self._read_any(..., None if dtype is None else np.dtype(dtype))
        return values

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The rows as an Arrow stream: a column for each field, or else one. Table offers more choice."""
        from ._table import Table
        return Table(self).__arrow_c_stream__(requested_schema)

    @property
    def __arrow_c_array__(self) -> Callable[..., tuple[object, object]]:
        from ._table import column_export
        return column_export(self)

    def astype(self, dtype: DTypeLike) -> Dataset | AsTypeView:
        """A view that converts as it reads. A number that does not fit becomes the nearest that does."""
        wanted = np.dtype(dtype)
        if wanted.kind == "T":
            self._check_is_text("astype(StringDType())")
        try:
            if wanted == self.dtype:
                return self
        except (TypeError, ValueError):
            pass  # NumPy has no counterpart of the stored type, but that can still be converted.
        return AsTypeView(self, wanted)

    def asstr(self, encoding: str | None = None, errors: str = "strict") -> AsStrView:
        """A view that reads strings as str. The encoding is by default the one that the file names."""
        stored_encoding = self._check_is_text("asstr()")
        return AsStrView(self, encoding or stored_encoding, errors)

    def fields(self, names: str | Iterable[str]) -> FieldsView:
        """A view that reads one field of a compound, or a list of them."""
        return FieldsView(self, self.dtype, names)

    def read_direct(self, dest: NDArray[Any], source_sel: Any = None, dest_sel: Any = None) -> None:
        """Do `dest[dest_sel] = self[source_sel]`, converting to the dtype of `dest`, with no copy between."""
        if self.shape is None:
            raise TypeError("Empty datasets have no numpy representation")
        if not dest.flags.c_contiguous or not dest.flags.writeable:
            raise TypeError("Array must be C-contiguous and writable")
        source_sel = ... if source_sel is None else source_sel
        place = numpy_index(... if dest_sel is None else dest_sel, dest.shape)
        target = dest[place]
        is_view = isinstance(target, np.ndarray) and np.may_share_memory(target, dest)
        source_items = source_sel if isinstance(source_sel, tuple) else (source_sel,)
        is_plain = all(map(is_basic, source_items)) and dest.dtype.kind != "T"
        if is_view and is_plain and target.flags.c_contiguous:
            if _without_ones(self._selection_shape(source_sel)) == _without_ones(target.shape):
                self._read_into(source_sel, target)
                return

        values = self._read_any(source_sel, dest.dtype)
        if _without_ones(np.shape(values)) == _without_ones(np.shape(target)) and np.ndim(values):
            values = values.reshape(np.shape(target))
        try:
            _store_fields(dest, place, values, self.dtype if dest.dtype.names else dest.dtype)
        except ValueError:
            raise TypeError(f"Can't broadcast {np.shape(values)} -> {np.shape(target)}") from None

    # ---- Writing ----

    def _write_any(self, key: Any, data: Any) -> None:
        """The extension calls this for all but plain numbers under a key of integers and slices."""
        if self.shape is None:
            raise TypeError("An empty dataset has no elements to write")
        items = key if isinstance(key, tuple) else (key,)
        names = [item for item in items if isinstance(item, str)]
        if names:
            items = tuple(item for item in items if not isinstance(item, str))
        values = as_fields(data, self.dtype, names) if names else as_values(data, self.dtype)
        place, leading_axes = self._locate(items)
        shape = (len(place) // 8 // self.ndim,) if isinstance(place, bytes) else self._selection_shape(place)
        if leading_axes:
            values = _transposed_back(values, shape, leading_axes)
        elif isinstance(place, bytes) and math.prod(values.shape) == shape[0]:
            shape = values.shape
        elif items and isinstance(items[0], RegionReference) and math.prod(values.shape) == math.prod(shape):
            values = values.reshape(shape)  # A region takes its elements in any shape, as points do.
        if 0 not in shape or values.array.size:
            values = values.broadcast(shape)
        self._write(place, values.packed())

    def _prepare_rows(self, rows: Any) -> Any:
        """The extension calls this to append anything but plain numbers."""
        if self.chunks is None:
            raise TypeError("Only a chunked dataset can be appended to; create it with maxshape=(None, ...)")
        values = as_values(rows, self.dtype)
        if self.shape[1:] not in (values.shape, values.shape[1:]):
            raise ValueError(f"Values of shape {values.shape} are no rows of a dataset of shape {self.shape}")
        return values.packed()

    def write_direct(self, source: NDArray[Any], source_sel: Any = None, dest_sel: Any = None) -> None:
        """Do `self[dest_sel] = source[source_sel]`."""
        if not source.flags.c_contiguous:
            raise TypeError("The source must be a C-contiguous array")
        values = source if source_sel is None else source[numpy_index(source_sel, source.shape)]
        self[... if dest_sel is None else dest_sel] = values

    def make_scale(self, name: str | bytes = "") -> None:
        """Make the dataset a dimension scale, which `dims[i].attach_scale` then gives to others."""
        make_scale(self, name)

    def flush(self) -> None:
        """Commit all changes to the file, as `File.flush` does."""
        if self._open_file.origin.is_writable:
            flush(self._open_file)

    def __repr__(self) -> str:
        if not self:
            return "<Closed HDF5 dataset>"
        name = "(anonymous)" if self.name is None else f'"{posixpath.basename(self.name)}"'
        return f'<HDF5 dataset {name}: shape {self.shape}, type "{self.dtype.str}">'


def _numpy_order(leading_axes: list[int], rank: int) -> list[int]:
    return [*leading_axes, *(axis for axis in range(rank) if axis not in leading_axes)]


def _transposed_back(values: Values, shape: tuple[int, ...], leading_axes: list[int]) -> Values:
    """From the order of axes that NumPy gives a selection, to the dataset's."""
    order = _numpy_order(leading_axes, len(shape))
    transposed = tuple(shape[axis] for axis in order)
    values = values.broadcast(transposed)
    array = np.broadcast_to(values.array, transposed + values.array.shape[len(values.shape):])
    return Values(np.moveaxis(array, range(len(order)), order), values.element, shape)


def _without_ones(shape: tuple[int, ...]) -> list[int]:
    return [length for length in shape if length != 1]


def _store_fields(dest: NDArray[Any], place: Any, values: Any, stored: np.dtype[Any]) -> None:
    """`dest[place] = values`, but a field that the stored type lacks keeps what it has."""
    if dest.dtype.names is None or stored.base.names is None:
        dest[place] = values
        return
    for name in dest.dtype.names:
        if name in stored.base.names:
            # The dimensions of an array field come last, where an ellipsis must not reach them.
            field_place = place + (slice(None),) * dest.dtype[name].ndim
            _store_fields(dest[name], field_place, values[name], stored.base[name])
