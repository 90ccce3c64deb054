"""From an index to the selection that a region reference or a virtual dataset stores."""
from __future__ import annotations

import itertools
from typing import Any, NamedTuple

import numpy as np

from ._indexing import cross_lists, expand_ellipsis, points_of_mask, resolve_axis
from ._spaces import ALL, BLOCKS, NONE, POINTS, REGULAR, UNLIMITED


class Selected(NamedTuple):
    region: tuple[int, int, bytes]  # its kind, its rank and its numbers
    shape: tuple[int, ...]
    is_unlimited: bool = False


class _Axis(NamedTuple):
    runs: tuple[int, int, int, int] | None  # the start, stride, count and block, if it is regular
    positions: Any
    length: int | None  # None for an integer, which leaves no dimension


def _pack(numbers: Any) -> bytes:
    return np.array(numbers, np.uint64).tobytes()


def _axis(item: Any, length: int) -> _Axis:
    if isinstance(item, slice):
        start, stop, step = item.indices(length)
        if step < 1:
            raise ValueError(f"Step must be >= 1 (got {step})")
        count = len(range(start, stop, step))
        if item.stop == UNLIMITED:
            return _Axis((start, step, UNLIMITED, 1), None, count)
        return _Axis((start, step, count, 1), None, count)
    resolved = resolve_axis(item, length)
    if isinstance(resolved, tuple):
        return _Axis(resolved, None, resolved[2] * resolved[3])
    if isinstance(resolved, bytes):
        positions = np.frombuffer(resolved, np.int64)
        if (np.diff(positions) <= 0).any():
            raise TypeError("Indexing elements must be in increasing order")
        return _Axis(None, positions.tolist(), len(positions))
    if not -length <= resolved < length:
        raise IndexError(f"Index ({resolved}) out of range for (0-{length - 1})")
    return _Axis((resolved % length, 1, 1, 1), None, None)


def _stretches(axis: _Axis) -> list[tuple[int, int]]:
    """The first and the last coordinate of each stretch that has no gap."""
    if axis.runs:
        start, stride, count, block = axis.runs
        if stride == block:
            return [(start, start + count * block - 1)]
        return [(first, first + block - 1) for first in range(start, start + count * stride, stride)]
    stretches: list[tuple[int, int]] = []
    for position in axis.positions:
        follows = bool(stretches) and stretches[-1][1] == position - 1
        stretches.append((stretches.pop()[0] if follows else position, position))
    return stretches


def select_all(shape: tuple[int, ...]) -> Selected:
    return Selected((ALL, len(shape), b""), shape)


def select(shape: tuple[int, ...], key: Any) -> Selected:
    rank = len(shape)
    if isinstance(key, np.ndarray) and key.dtype.kind == "b" and key.shape == shape and rank > 1:
        count = int(np.count_nonzero(key))
        return Selected((POINTS if count else NONE, rank, points_of_mask(key)), (count,))
    items = expand_ellipsis(list(cross_lists(key if isinstance(key, tuple) else (key,), rank)[0]), rank)
    if not shape:
        return select_all(shape)
    axes = [_axis(item, length) for item, length in zip(items, shape)]
    selected = tuple(axis.length for axis in axes if axis.length is not None)
    is_unlimited = any(axis.runs and axis.runs[2] == UNLIMITED for axis in axes)
    if 0 in selected and not is_unlimited:
        return Selected((NONE, rank, b""), selected)
    if all(axis.runs for axis in axes):
        return Selected((REGULAR, rank, _pack([_merged(axis.runs) for axis in axes])), selected, is_unlimited)
    if is_unlimited:
        raise ValueError("An unlimited selection cannot have a list")
    corners = [list(zip(*box)) for box in itertools.product(*map(_stretches, axes))]
    return Selected((BLOCKS, rank, _pack(corners)), selected)


def _merged(runs: Any) -> tuple[int, int, int, int]:
    """Blocks that touch are stored as one, as libhdf5 stores them."""
    start, stride, count, block = runs
    return (
        (start, 1, 1, count * block)
        if stride == block and count != UNLIMITED
        else (start, stride, count, block)
    )
