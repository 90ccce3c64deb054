"""The filters and chunks of a new dataset, as h5py.filters has them."""
from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from . import _core, h5z
from ._storage import Filter

DEFAULT_GZIP = 4
DEFAULT_SZIP = ("nn", 8)

CHUNK_BASE = 16 << 10  # the bytes of a chunk in a dataset of 1 MiB
CHUNK_MIN = 8 << 10
CHUNK_MAX = 1 << 20

_BITSHUFFLE, _BITSHUFFLE_PREFIX = 32008, (0, 0, 0)
_GZIP_LEVELS = range(10)
_SZIP_CODINGS = {"ec": h5z.SZIP_EC_OPTION_MASK, "nn": h5z.SZIP_NN_OPTION_MASK}
_NAMES = ("gzip", "szip", "lzf", "shuffle", "fletcher32", "scaleoffset", "zstd", "lz4", "bzip2", "blosc",
          "bitshuffle")


def __getattr__(name: str) -> tuple[str, ...]:
    """`encode` and `decode` name the filters that work here. Finding those loads their libraries."""
    if name not in ("encode", "decode"):
        raise AttributeError(f"h5quill does not provide filters.{name}")
    return tuple(filter(_is_available, _NAMES))


def _is_available(name: str) -> bool:
    try:
        return name == "scaleoffset" or bool(_core.spelled_filters(name))
    except ValueError:
        return False


class FilterRefBase(Mapping[str, Any]):
    """A filter with its options: give it as `compression=filter` or as `**filter`."""

    filter_id: Any = None
    filter_options: Any = ()

    @property
    def _kwargs(self) -> dict[str, Any]:
        return {"compression": self.filter_id, "compression_opts": self.filter_options}

    def __getitem__(self, key: str) -> Any:
        return self._kwargs[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._kwargs)

    def __len__(self) -> int:
        return len(self._kwargs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FilterRefBase) and self._kwargs == other._kwargs

    def __hash__(self) -> int:
        return hash((self.filter_id, self.filter_options))


class Gzip(FilterRefBase):
    filter_id = h5z.FILTER_DEFLATE

    def __init__(self, level: int = DEFAULT_GZIP) -> None:
        self.filter_options = (level,)


def guess_chunk(shape: tuple[int, ...], maxshape: object, typesize: int) -> tuple[int, ...]:
    """The chunks that h5py chooses. They double in size with each tenfold growth of the dataset."""
    if not shape:
        raise ValueError("Chunks not allowed for scalar datasets.")
    unknown_length, tolerance = 1024, 1.5
    lengths = [int(length) or unknown_length for length in shape]
    mebibytes = math.prod(lengths) * typesize / 2**20
    target = min(max(CHUNK_BASE * 2 ** math.log10(mebibytes), CHUNK_MIN), CHUNK_MAX)
    axis = 0
    while math.prod(lengths) > 1 and math.prod(lengths) * typesize >= min(tolerance * target, CHUNK_MAX):
        lengths[axis] -= lengths[axis] // 2
        axis = (axis + 1) % len(lengths)
    return tuple(lengths)


# ---- The pipeline ----

def _optional(id: int, *values: int) -> Filter:
    return Filter(id, h5z.FLAG_OPTIONAL, tuple(map(operator.index, values)), b"")


def _gzip(level: Any) -> Filter:
    if level not in _GZIP_LEVELS:
        raise ValueError(f"The level of gzip is from 0 to 9, and not {level!r}")
    return _optional(h5z.FILTER_DEFLATE, int(level))


def _szip(options: Any) -> Filter:
    expected = "The options of szip are 'ec' or 'nn', and an even number of pixels up to 32"
    if not isinstance(options, (tuple, list)) or len(options) != 2:
        raise TypeError(expected)
    coding, pixels = options
    if coding not in _SZIP_CODINGS or pixels not in range(2, h5z.SZIP_MAX_PIXELS_PER_BLOCK + 1, 2):
        raise ValueError(expected)
    return _optional(h5z.FILTER_SZIP, _SZIP_CODINGS[coding], pixels)


def _by_name(name: str, options: Any) -> list[Filter]:
    if name == "gzip":
        return [_gzip(DEFAULT_GZIP if options is None else options)]
    if name == "szip":
        _core.spelled_filters(name)  # which fails without its library
        return [_szip(DEFAULT_SZIP if options is None else options)]
    spelled = _core.spelled_filters(name if options is None else f"{name}:{options}")
    return [Filter(id, flags, tuple(values), label) for id, flags, values, label in spelled]


def _by_number(id: int, options: Any, allows_unknown: bool) -> Filter:
    if not 0 < id <= h5z.FILTER_MAX:
        raise ValueError(f"Invalid filter number {id}")
    if not allows_unknown and not _core.can_encode(id):
        raise ValueError(f"Unknown compression filter number: {id}; h5quill has no encoder for it")
    if options is not None and not isinstance(options, tuple):
        raise TypeError("The compression_opts of a filter that is given by number must be a tuple")
    options = options or ()
    # The plugin of bitshuffle puts three values of its own before those that the user gives.
    is_short = id == _BITSHUFFLE and len(options) <= len(_BITSHUFFLE_PREFIX)
    return _optional(id, *(_BITSHUFFLE_PREFIX if is_short else ()), *options)


def _compressors(compression: Any, options: Any, allows_unknown: bool) -> list[Filter]:
    if hasattr(compression, "filter_id"):  # ours, or one of hdf5plugin's that derives from the real h5py's
        return [_by_number(compression.filter_id, tuple(compression.filter_options), allows_unknown)]
    if isinstance(compression, str):
        return _by_name(compression, options)
    if compression is None:
        if options is not None:
            raise TypeError("compression_opts needs a compression")
        return []
    if not isinstance(compression, (int, np.integer, np.bool_)):
        raise ValueError(f'Compression filter "{compression}" is unavailable')
    if compression is True:
        return _by_name("gzip", options)
    if compression not in _GZIP_LEVELS:
        return [_by_number(int(compression), options, allows_unknown)]
    # As in h5py, a small number is a level of gzip.
    if options is not None:
        raise TypeError("A level as the compression takes no compression_opts")
    return [_gzip(int(compression))]


def _scale_offset(setting: Any, dtype: np.dtype[Any]) -> Filter:
    if setting < 0:
        raise ValueError("scaleoffset cannot be negative")
    if dtype.kind in "iu":
        bits = h5z.SO_INT_MINBITS_DEFAULT if setting is True else int(setting)
        return _optional(h5z.FILTER_SCALEOFFSET, h5z.SO_INT, bits)
    if dtype.kind != "f":
        raise TypeError("scaleoffset takes only integers and floats")
    if setting is True:
        raise ValueError("For floats, scaleoffset is the number of decimal digits to keep")
    return _optional(h5z.FILTER_SCALEOFFSET, h5z.SO_FLOAT_DSCALE, int(setting))


def pipeline(
    dtype: np.dtype[Any],
    compression: Any,
    options: Any,
    shuffle: Any,
    fletcher32: Any,
    scaleoffset: Any,
    allows_unknown: bool,
) -> tuple[Filter, ...]:
    """The filters for the keywords of `create_dataset`, in h5py's order."""
    stages = _compressors(compression, options, allows_unknown)
    if shuffle and all(stage.id != h5z.FILTER_SHUFFLE for stage in stages):
        stages.insert(0, _optional(h5z.FILTER_SHUFFLE))
    if scaleoffset is not None and scaleoffset is not False:
        if fletcher32:
            raise ValueError("scaleoffset may round values, so it cannot go with fletcher32")
        stages.insert(0, _scale_offset(scaleoffset, dtype))
    if fletcher32:
        if dtype.kind == "O":
            raise ValueError("fletcher32 is not suitable for variable-length values or references")
        stages.append(Filter(h5z.FILTER_FLETCHER32, h5z.FLAG_MANDATORY, (), b""))
    return tuple(stages)
