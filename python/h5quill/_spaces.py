"""Dataspaces, with the selections that a file stores in region references and virtual datasets."""
from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._indexing import MultiBlockSlice

UNLIMITED = 2**64 - 1

# The values of h5q_region_kind.
NONE, ALL, POINTS, REGULAR, BLOCKS = range(5)

Shape = tuple[int, ...]


class SpaceID:
    """A shape and a selection in it, with the methods of h5py's SpaceID that change nothing."""

    def __init__(self, shape: Shape | None, max_shape: Shape | None = None,
                 region: tuple[int, int, bytes] | None = None) -> None:
        """`shape` is None for a null dataspace, and for a virtual source, whose shape is not known."""
        self.shape = shape
        self._max_shape = max_shape or shape
        self._kind, rank, numbers = region or (ALL, 0, b"")
        self._rank = len(shape or ()) if self._kind in (NONE, ALL) else rank
        self._numbers = np.frombuffer(numbers, np.uint64)

    def get_simple_extent_dims(self, maxdims: bool = False) -> Shape | None:
        return self._max_shape if maxdims else self.shape

    def get_simple_extent_ndims(self) -> int:
        return self._rank

    def get_simple_extent_npoints(self) -> int:
        return 0 if self.shape is None else math.prod(self.shape)

    def is_regular_hyperslab(self) -> bool:
        return self._kind == REGULAR

    def get_regular_hyperslab(self) -> tuple[Shape, ...]:
        """The start, stride, count and block, each with a number for every dimension."""
        if self._kind != REGULAR:
            raise ValueError("The selection is not a regular hyperslab")
        return tuple(zip(*self._ranges()))

    def get_select_npoints(self) -> int:
        if self._kind == ALL:
            return self.get_simple_extent_npoints()
        if self._kind == REGULAR:
            return math.prod(count * block for _, _, count, block in self._ranges())
        if self._kind == BLOCKS:
            return sum(math.prod((last - first + 1).tolist()) for first, last in self._blocks())
        return 0 if self._kind == NONE else len(self._points())

    def get_select_bounds(self) -> tuple[Shape, Shape] | None:
        """The first and last coordinates of the box around the selection. None if it is empty or unknown."""
        if self.get_select_npoints() == 0:
            return None
        if self._kind == ALL:
            return (0,) * self._rank, tuple(length - 1 for length in self.shape or ())
        if self._kind == REGULAR:
            first = tuple(start for start, *_ in self._ranges())
            last = tuple(min(start + (count - 1) * stride + block - 1, UNLIMITED)
                         for start, stride, count, block in self._ranges())
            return first, last
        corners = self._numbers.reshape(-1, self._rank)
        return tuple(corners.min(axis=0).tolist()), tuple(corners.max(axis=0).tolist())

    def _ranges(self) -> list[list[int]]:
        ranges: list[list[int]] = self._numbers.reshape(self._rank, 4).tolist()
        return ranges

    def _points(self) -> NDArray[np.uint64]:
        return self._numbers.reshape(-1, self._rank)

    def _blocks(self) -> NDArray[np.uint64]:
        return self._numbers.reshape(-1, 2, self._rank)

    def _check_fits(self) -> None:
        bounds = self.get_select_bounds()
        shape = self.shape or ()
        if bounds and (len(shape) != self._rank or any(last >= n for last, n in zip(bounds[1], shape))):
            raise OSError("The region lies outside its dataset")

    def as_index(self) -> tuple[Any, ...] | NDArray[np.uint64]:
        """An index for each dimension or, for points and irregular blocks, a row for each element."""
        self._check_fits()
        if self.get_select_npoints() == 0:
            return (slice(0),) * len(self.shape or ())
        if self._kind == ALL:
            return ()
        if self._kind == POINTS:
            return self._points()
        if self._kind == REGULAR:
            return tuple(MultiBlockSlice(start, max(stride, block), count, block)
                         for start, stride, count, block in self._ranges())
        if lists := self._crossed_lists():
            return lists
        boxes = [np.indices((last - first + 1).tolist(), np.uint64).reshape(self._rank, -1).T + first
                 for first, last in self._blocks()]
        points = np.concatenate(boxes)
        points = points[np.lexsort(points.T[::-1])]
        distinct: NDArray[np.uint64] = points[np.r_[True, (points[1:] != points[:-1]).any(axis=1)]]
        return distinct

    def _crossed_lists(self) -> tuple[Any, ...] | None:
        """The index of blocks that combine some stretches of each dimension in every way."""
        blocks = {tuple(zip(first, last)) for first, last in self._blocks().tolist()}
        axes = [sorted(set(stretches)) for stretches in zip(*blocks)]
        overlaps = any(before[1] >= after[0] for axis in axes for before, after in zip(axis, axis[1:]))
        if overlaps or math.prod(map(len, axes)) != len(blocks):
            return None
        return tuple(slice(axis[0][0], axis[0][1] + 1) if len(axis) == 1 else
                     np.concatenate([np.arange(first, last + 1) for first, last in axis]) for axis in axes)

    def selected_shape(self) -> Shape | None:
        """The shape in which h5py returns the selected elements."""
        count = self.get_select_npoints()
        if not self.shape:
            return self.shape if count else None
        if count == 0:
            return (0,) * len(self.shape)
        if self._kind == ALL:
            return self.shape
        if self._kind == POINTS:
            return (count,)
        if self._kind == REGULAR:
            return tuple(blocks * block for _, _, blocks, block in self._ranges())

        # Each dimension is taken to have as many layers as there would be if all were like its first.
        firsts, lasts = self._blocks()[:, 0], self._blocks()[:, 1]
        lengths = lasts - firsts + 1
        layers = lengths.prod(axis=1, keepdims=True) // lengths
        first_layers = np.where(firsts == firsts.min(axis=0), layers, 0).sum(axis=0)
        guess = tuple(count // int(size) for size in first_layers)
        return guess if math.prod(guess) == count else (count,)
