"""Laying out a virtual dataset."""
from __future__ import annotations

import copy
import math
import os
from typing import TYPE_CHECKING, Any

from ._dataset import Dataset
from ._datatype import stored_type
from ._new_dataset import DATASET, NewStorage, as_shape, fill_of, tracking, with_unlimited
from ._regions import Selected, select, select_all
from ._spelling import type_of
from ._storage import VIRTUAL

if TYPE_CHECKING:
    from ._group import Group

vds_support = True  # h5py's programs test this


class VirtualSource:
    """A dataset, or by indexing a part of one, that a VirtualLayout takes values from.

    Give it an open dataset, or else a file's name, a path in that file and a shape.
    """

    def __init__(
        self,
        path_or_dataset: Any,
        name: str | bytes | None = None,
        shape: Any = None,
        dtype: Any = None,
        maxshape: Any = None,
    ) -> None:
        if hasattr(path_or_dataset, "file") and hasattr(path_or_dataset, "maxshape"):
            if any(argument is not None for argument in (name, shape, dtype, maxshape)):
                raise TypeError("A dataset gives its own name, shape, dtype and maxshape")
            dataset = path_or_dataset
            path_or_dataset, name, shape = dataset.file.filename, dataset.name, dataset.shape
            dtype, maxshape = dataset.dtype, dataset.maxshape
        if name is None or shape is None:
            raise TypeError("A source that is given by its file needs a name and a shape")
        self.path = path_or_dataset
        self.name = name
        self.dtype = dtype
        self._whole_shape = as_shape(shape)
        self.maxshape = with_unlimited(maxshape) or self._whole_shape
        self._part: Selected | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return self._part.shape if self._part else self._whole_shape

    def __getitem__(self, key: Any) -> VirtualSource:
        if self._part:
            raise RuntimeError("A part of a VirtualSource cannot be indexed again")
        part = copy.copy(self)
        part._part = select(self._whole_shape, key)
        return part


class VirtualLayout:
    """The shape and dtype of a virtual dataset. `layout[index] = source` says where each part comes from."""

    def __init__(self, shape: Any, dtype: Any, maxshape: Any = None, filename: Any = None) -> None:
        self.shape = as_shape(shape)
        self.dtype = dtype
        self.maxshape = None if maxshape is None else as_shape(maxshape)
        self._mappings: list[tuple[Any, bytes, bytes, Any]] = []

    def __setitem__(self, key: Any, source: VirtualSource) -> None:
        target = select(self.shape, key)
        part = source._part or select_all(source.shape)
        if (
            not target.is_unlimited
            and not part.is_unlimited
            and math.prod(target.shape) != math.prod(part.shape)
        ):
            raise ValueError("The two parts of a mapping have a different "
                             f"number of elements: {target.shape} and {part.shape}")
        name = source.name.encode() if isinstance(source.name, str) else source.name
        self._mappings.append((target.region, os.fsencode(source.path), name, part.region))

    def _make(self, group: Group, name: str | bytes | None, fillvalue: Any) -> Dataset:
        # A source in the same file is named ".", so that the file can be moved.
        own = os.fsencode(group.file.filename)
        mappings = tuple((target, b"." if file == own else file, path, part)
                         for target, file, path, part in self._mappings)
        stored, dtype = stored_type(self.dtype, group)
        storage = NewStorage(VIRTUAL, mappings=mappings, fill=fill_of(fillvalue, dtype, stored))
        made: Dataset = group._make(
            name,
            ValueError,
            DATASET,
            *tracking(None, None),
            type_of(stored),
            self.shape,
            with_unlimited(self.maxshape),
            storage,
        )
        return made
