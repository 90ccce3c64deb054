"""References to objects and to regions of datasets."""
from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _core
from ._regions import select
from ._spaces import SpaceID

if TYPE_CHECKING:
    from ._base import HLObject


class Reference(_core.ReferenceParts):
    """Stands for an object: `group[reference]` opens it. It is false if it is null."""

    __slots__ = ()
    typecode = 0
    typesize = 8

    def __init__(self, address: int | None = None, file: bytes | None = None,
                 region: tuple[int, int, bytes] | None = None) -> None:
        self._address = address
        self._file = file
        self._region = region

    def __bool__(self) -> bool:
        return self._address is not None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._address, self._file, self._region)

    def __repr__(self) -> str:
        return "<HDF5 object reference>" if self else "<HDF5 object reference (null)>"


class RegionReference(Reference):
    """Stands for a part of a dataset: `dataset[reference]` reads it."""

    __slots__ = ()
    typecode = 1
    typesize = 12

    def _space(self, shape: tuple[int, ...] | None) -> SpaceID:
        return SpaceID(shape, region=self._region)

    def __repr__(self) -> str:
        return "<HDF5 region reference>" if self else "<HDF5 region reference (null)>"


class RegionProxy:
    """What an object's `regionref` is."""

    def __init__(self, owner: HLObject) -> None:
        self._owner = owner

    def __getitem__(self, key: Any) -> RegionReference:
        shape = getattr(self._owner, "shape", None)
        if shape is None:
            raise TypeError("Region references can only be made to datasets that have elements")
        return RegionReference(self._owner._identity[-1], None, select(shape, key).region)

    def shape(self, ref: RegionReference) -> tuple[int, ...] | None:
        """The shape of the whole dataset that the reference points into."""
        shape: tuple[int, ...] | None = self._owner.file[ref].shape
        return shape

    def selection(self, ref: RegionReference) -> tuple[int, ...] | None:
        """The shape of what the reference selects."""
        return ref._space(self.shape(ref)).selected_shape()
