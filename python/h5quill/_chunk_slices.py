"""Cutting a box along the chunks of a dataset."""
from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any


def chunk_slices(shape: tuple[int, ...], chunks: tuple[int, ...], box: Any) -> Iterator[tuple[slice, ...]]:
    """`box` has a slice or an integer for each dimension, or is None for the whole."""
    if box is None:
        box = (slice(None),) * len(shape)
    items = (box,) if isinstance(box, (slice, int)) else tuple(box)
    if len(items) != len(shape):
        raise ValueError("Invalid selection - selection region must have same rank as dataset")
    return _cut([_bounds(item, length) for item, length in zip(items, shape)], chunks)


def _bounds(item: Any, length: int) -> tuple[int, int]:
    if isinstance(item, slice):
        start = 0 if item.start is None else item.start
        stop = length if item.stop is None else item.stop
    else:
        start = operator.index(item)
        stop = start + 1
    if not 0 <= start < stop <= length:
        raise ValueError("Invalid selection - selection region must be within dataset space")
    return start, stop


def _cut(bounds: list[tuple[int, int]], chunks: tuple[int, ...]) -> Iterator[tuple[slice, ...]]:
    if not bounds:
        yield ()
        return
    (start, stop), length = bounds[0], chunks[0]
    for edge in range(start - start % length, stop, length):
        piece = slice(max(edge, start), min(edge + length, stop), 1)
        for rest in _cut(bounds[1:], chunks[1:]):
            yield piece, *rest
