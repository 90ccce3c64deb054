"""The indices that the extension does not parse itself: lists, masks and MultiBlockSlice."""
from __future__ import annotations

import contextlib
import operator
from typing import Any, SupportsIndex, cast

import numpy as np


class MultiBlockSlice:
    """`count` blocks of `block` elements, the first at `start` and each `stride` after the one before.

    Without a count, it takes as many whole blocks as fit.
    """

    def __init__(self, start: int = 0, stride: int = 1, count: int | None = None, block: int = 1) -> None:
        if start < 0:
            raise ValueError("Start can't be negative")
        if stride < 1 or block < 1 or (count is not None and count < 1):
            raise ValueError("Stride, count and block can't be 0 or negative")
        if block > stride:
            raise ValueError("Blocks will overlap if block > stride")
        self.start = operator.index(start)
        self.stride = operator.index(stride)
        self.count = None if count is None else operator.index(count)
        self.block = operator.index(block)

    def indices(self, length: int) -> tuple[int, int, int, int]:
        """The start, stride, count and block in a dimension of this length."""
        fitting = (length - self.start - self.block) // self.stride + 1
        if self.count is None and fitting < 1:
            raise ValueError(f"No full blocks can be selected using {self!r} on dimension of length {length}")
        if self.count is not None and self.count > fitting:
            raise ValueError(f"{self!r} extends beyond the dimension, of length {length}")
        return self.start, self.stride, self.count or fitting, self.block

    def __repr__(self) -> str:
        return (f"MultiBlockSlice(start={self.start}, stride={self.stride}, count={self.count}, "
                f"block={self.block})")


def _is_list(item: Any) -> bool:
    if isinstance(item, (list, tuple, range)):
        return True
    if is_basic(item) or not hasattr(item, "__array__"):
        return False
    return np.ndim(item) > 0 and _tensor_as_integer(item) is None


def cross_lists(items: tuple[Any, ...], rank: int) -> tuple[tuple[Any, ...], list[int]]:
    """Flatten the arrays of `numpy.ix_`, so that each item of an index selects along its own dimension.

    Any other lists in several dimensions are refused, as NumPy would pair them up. The second result is the
    axes of the values that NumPy puts first, as it does when a slice stands between the arrays.
    """
    places = [place for place, item in enumerate(items) if _is_list(item)] if len(items) > 1 else []
    if len(places) < 2:
        return items, []
    flattened = list(items)
    for axis, place in enumerate(places):
        array = np.asarray(items[place])
        shape = (1,) * (len(places) - array.ndim) + array.shape
        is_crossed = shape == tuple(array.size if other == axis else 1 for other in range(len(places)))
        if not is_crossed or array.dtype.kind == "b" or np.ndim(items[places[0]]) != len(places):
            raise TypeError("Only one indexing vector or array is currently allowed for fancy indexing. "
                            "Write dataset[numpy.ix_(rows, columns)] for every combination, or dataset[mask] "
                            "for single elements")
        flattened[place] = array.ravel()

    # NumPy counts integers with the arrays here.
    is_span = [isinstance(item, (slice, MultiBlockSlice)) or item is ... for item in items]
    others = [place for place in range(len(items)) if not is_span[place]]
    if not any(is_span[others[0]:others[-1]]):
        return tuple(flattened), []
    axes_of_item = [rank - len(items) + 1 if item is ... else int(is_span[place] or place in places)
                    for place, item in enumerate(items)]
    return tuple(flattened), [sum(axes_of_item[:place]) for place in places]


def numpy_index(key: Any, shape: tuple[int, ...]) -> tuple[Any, ...]:
    """What selects from an array as `key` does from a dataset. NumPy may transpose for a single list."""
    items = key if isinstance(key, tuple) else (key,)
    is_whole_mask = len(items) == 1 and isinstance(items[0], np.ndarray) and items[0].ndim > 1
    if is_whole_mask or all(map(is_basic, items)):
        return items
    flattened, leading_axes = cross_lists(items, len(shape))
    return items if leading_axes else _crossed_index(list(flattened), shape)


def expand_ellipsis(items: list[Any], rank: int) -> list[Any]:
    """An item for each dimension."""
    ellipsis = next((place for place, item in enumerate(items) if item is ...), len(items))
    items = items[:ellipsis] + items[ellipsis + 1:]
    if len(items) > rank:
        raise ValueError(f"{len(items)} indexing arguments for {rank} dimensions")
    items[ellipsis:ellipsis] = [slice(None)] * (rank - len(items))
    return items


def _crossed_index(items: list[Any], shape: tuple[int, ...]) -> tuple[Any, ...]:
    axes = [_positions(item, length) for item, length in zip(expand_ellipsis(items, len(shape)), shape)]
    crossed = iter(np.ix_(*(axis for axis in axes if not isinstance(axis, int))))
    return tuple(axis if isinstance(axis, int) else next(crossed) for axis in axes)


def points_of_mask(mask: Any) -> bytes:
    """The coordinates of its true elements. numpy.argwhere takes several times as long."""
    return np.column_stack(np.unravel_index(np.flatnonzero(mask), mask.shape)).astype(np.uint64).tobytes()


def is_basic(item: Any) -> bool:
    return isinstance(item, (int, np.integer, slice)) or item is ...


def _positions(item: Any, length: int) -> Any:
    if isinstance(item, slice):
        return np.arange(*item.indices(length))
    resolved = resolve_axis(item, length)
    if isinstance(resolved, bytes):
        return np.frombuffer(resolved, np.int64)
    if isinstance(resolved, tuple):
        start, stride, count, block = resolved
        return np.add.outer(start + stride * np.arange(count), np.arange(block)).ravel()
    return resolved


def _tensor_as_integer(item: Any) -> int | None:
    """As in h5py and NumPy, a tensor that passes for an integer is one."""
    if hasattr(item, "__index__") and not isinstance(item, np.ndarray):
        array = np.asarray(item)
        if array.size == 1 and array.dtype.kind in "iu":
            with contextlib.suppress(TypeError):
                return operator.index(cast(SupportsIndex, item))
    return None


def resolve_axis(item: Any, length: int) -> int | tuple[int, int, int, int] | bytes:
    """What one item of an index selects: a position, blocks, or a list of 64-bit positions."""
    if isinstance(item, MultiBlockSlice):
        return item.indices(length)
    if item is None:
        raise TypeError("Indexing with None (or np.newaxis) is not supported")
    if isinstance(item, (list, tuple, range)) and not item:
        return b""
    array = np.asarray(item)
    if array.ndim == 0 and array.dtype.kind in "iu":
        return int(array)
    if (position := _tensor_as_integer(item)) is not None:
        return position
    if array.ndim != 1:
        raise TypeError("Only 1D arrays allowed for fancy indexing" if isinstance(item, np.ndarray)
                        else f"Selection can't process {item!r}")
    if array.dtype.kind == "b":
        if len(array) != length:
            raise TypeError("Boolean indexing array has incompatible shape")
        return np.flatnonzero(array).astype(np.uint64).tobytes()
    if array.dtype.kind not in "iu":
        raise TypeError("Indexing arrays must have integer dtypes")
    if not array.size:
        return b""

    lowest = int(array.min())
    if lowest < -length or int(array.max()) >= length:
        raise IndexError(f"Fancy indexing out of range for (0-{length - 1})")
    positions = array.astype(np.uint64)
    if lowest < 0:
        positions[array < 0] += np.uint64(length)  # which wraps around
    return positions.tobytes()
