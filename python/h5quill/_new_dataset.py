"""From the keywords of `create_dataset` to a dataset."""
from __future__ import annotations

import math
import operator
import os
import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _core, filters
from ._base import Empty
from ._config import config
from ._datatype import stored_type
from ._spaces import UNLIMITED
from ._spelling import FLOAT, INTEGER, Spelling, spell, type_of
from ._storage import CHUNKED, CONTIGUOUS, Filter
from ._values import Shape, as_new_values, as_values
from .h5py_warnings import H5pyDeprecationWarning

if TYPE_CHECKING:
    from ._dataset import Dataset
    from ._group import Group

# The values of h5q_kind.
GROUP, DATASET, DATATYPE = range(3)

FILL_TIMES = {"alloc": 0, "never": 1, "ifset": 2}


class NewStorage(NamedTuple):
    """The fields of h5q_storage that a new dataset has."""

    layout: int = CONTIGUOUS
    chunks: Shape | None = None
    filters: tuple[Filter, ...] = ()
    externals: tuple[tuple[bytes, int, int], ...] = ()
    mappings: tuple[tuple[Any, bytes, bytes, Any], ...] = ()
    fill: tuple[Any, _core.Type] | None = None
    fill_time: int = FILL_TIMES["ifset"]


def as_shape(given: Any) -> tuple[Any, ...]:
    return (given,) if isinstance(given, (int, np.integer)) else tuple(given)


def with_unlimited(maxshape: Any) -> Shape | None:
    return None if maxshape is None else tuple(UNLIMITED if n is None else n for n in as_shape(maxshape))


def tracking(track_order: Any, track_times: Any) -> tuple[bool, bool]:
    if track_order is None:
        track_order = config.track_order
    for name, value in ("track_order", track_order), ("track_times", track_times or False):
        if value not in (True, False):
            raise TypeError(f"{name} takes True, False or None")
    return bool(track_order), bool(track_times)


def fill_of(value: Any, dtype: np.dtype[Any], stored: Spelling) -> tuple[Any, _core.Type] | None:
    """The library takes a fill value only in the dataset's own type."""
    if value is None:
        return None
    if stored.type_class in (INTEGER, FLOAT) and stored[:-1] != spell(dtype)[:-1]:
        raise ValueError("A fill value cannot be given for a type that NumPy does not have")
    if dtype.names and not isinstance(value, (np.ndarray, np.void, tuple, list)):
        raise ValueError(f"The fill value {value!r} is not an element of {dtype!r}")
    values = as_values(value, dtype)
    return values._replace(array=_cast(values.array, dtype.base), element=dtype).packed()


def _cast(array: Any, dtype: np.dtype[Any]) -> Any:
    if array.dtype.kind in "iuf" and dtype.kind in "iu":
        # As in libhdf5, a number that does not fit becomes the nearest that does.
        limits = np.iinfo(dtype)
        numbers = [min(max(n, limits.min), limits.max) if n == n else 0 for n in array.ravel().tolist()]
        return np.array(numbers, dtype)
    return np.asarray(array, dtype)


def _externals(external: Any) -> tuple[tuple[bytes, int, int], ...]:
    if external is None:
        return ()
    if isinstance(external, (str, bytes, os.PathLike)):
        return ((os.fsencode(external), 0, UNLIMITED),)
    files = []
    for entry in external:
        if not isinstance(entry, tuple):
            raise TypeError("Give each external file as a tuple: its name, an offset and a size")
        name, offset, size = entry
        files.append((os.fsencode(name), operator.index(offset), operator.index(size)))
    return tuple(files)


def _given_chunks(chunks: Any, shape: Shape, maxshape: Shape | None) -> Shape:
    if not isinstance(chunks, (tuple, int, np.integer)):
        raise ValueError("chunks takes a tuple, an integer or a bool")
    given = as_shape(chunks)
    if len(given) != len(shape):
        raise ValueError("chunks needs one number for each dimension")
    if any(length > most for length, most in zip(given, maxshape or shape)):
        raise ValueError("Chunk shape must not be greater than data shape. "
                         f"{given} is not compatible with {shape}")
    return given


def _layout(shape: Shape | None, maxshape: Shape | None, dtype: np.dtype[Any], chunks: Any,
            pipeline: tuple[Filter, ...], external: Any) -> NewStorage:
    externals = _externals(external)
    if not shape:
        kind = "Empty" if shape is None else "Scalar"
        if chunks or pipeline:
            raise TypeError(f"{kind} datasets can have neither chunks nor filters")
        if maxshape:
            raise TypeError(f"{kind} datasets cannot grow")
        return NewStorage(externals=externals)
    needs_chunks = bool(pipeline) or (maxshape is not None and not externals)
    if chunks is False and needs_chunks:
        raise ValueError("Chunked format required for given storage options")
    if chunks is True or (chunks is None and needs_chunks):
        return NewStorage(CHUNKED, filters.guess_chunk(shape, maxshape, dtype.itemsize), pipeline, externals)
    if chunks is None or chunks is False:
        return NewStorage(externals=externals)
    return NewStorage(CHUNKED, _given_chunks(chunks, shape, maxshape), pipeline, externals)


def make_dataset(
    group: Group,
    name: str | bytes | None,
    if_taken: type[Exception],
    shape: Any = None,
    dtype: Any = None,
    data: Any = None,
    *,
    chunks: Any = None,
    maxshape: Any = None,
    compression: Any = None,
    compression_opts: Any = None,
    shuffle: Any = None,
    fletcher32: Any = None,
    scaleoffset: Any = None,
    allow_unknown_filter: bool = False,
    fillvalue: Any = None,
    fill_time: Any = None,
    external: Any = None,
    track_order: Any = None,
    track_times: Any = None,
    dcpl: Any = None,
    efile_prefix: Any = None,
    # These tune libhdf5, or tell it where to look when it reads.
    dapl: Any = None,
    virtual_prefix: Any = None,
    rdcc_nslots: Any = None,
    rdcc_nbytes: Any = None,
    rdcc_w0: Any = None,
) -> Dataset:
    stored, dtype = (None, None) if dtype is None else stored_type(dtype, group)
    values = None
    if isinstance(data, Empty):
        dtype = data.dtype if dtype is None else dtype
    elif data is not None:
        values, dtype = as_new_values(data, dtype)
        if shape is None:
            shape = values.shape
    elif dtype is None:
        if shape is None:
            raise TypeError("A new dataset needs data, a shape or a dtype")
        warnings.warn("A dataset with no data and no dtype is float32, "
                      "which h5py has deprecated; give dtype='f4'.", H5pyDeprecationWarning, 3)
        dtype = np.dtype("f4")
    stored = stored or spell(dtype)
    shape = None if shape is None else as_shape(shape)
    if values and math.prod(shape) != math.prod(values.shape):
        # Libraries look for the first words of this message.
        raise ValueError(f"Shape tuple is incompatible with data: {shape} beside {values.shape}")
    if fill_time is not None and fill_time not in FILL_TIMES:
        raise ValueError(f"fill_time is one of {', '.join(FILL_TIMES)}, not {fill_time!r}")
    if efile_prefix is not None and external is not None and os.fsencode(efile_prefix) != b"${ORIGIN}":
        raise ValueError("efile_prefix is not supported; give the external files their whole paths")

    maxshape = with_unlimited(maxshape)
    pipeline = filters.pipeline(dtype, compression, compression_opts, shuffle, fletcher32, scaleoffset,
                                allow_unknown_filter)
    if dcpl is not None:
        chunks = dcpl._new.chunks if chunks is None else chunks
        pipeline = dcpl._new.filters + pipeline
        fillvalue = dcpl._fill if fillvalue is None else fillvalue
    storage = _layout(shape, maxshape, dtype, chunks, pipeline, external)
    if dcpl is not None and storage.layout == CONTIGUOUS:
        storage = storage._replace(layout=dcpl._new.layout)
    if fillvalue is not None or fill_time is not None:
        storage = storage._replace(
            fill=fill_of(fillvalue, dtype, stored), fill_time=FILL_TIMES[fill_time or "ifset"]
        )
    made: Dataset = group._make(
        name,
        if_taken,
        DATASET,
        *tracking(track_order, track_times),
        type_of(stored),
        shape,
        maxshape,
        storage,
        values.packed() if values else None,
    )
    return made
