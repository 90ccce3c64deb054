"""The part of h5py.h5s that makes the shape of a new dataset or attribute."""
from __future__ import annotations

from ._lacking import lacking
from ._spaces import UNLIMITED, SpaceID

__all__ = ["ALL", "NULL", "SCALAR", "SIMPLE", "UNLIMITED", "SpaceID", "create", "create_simple"]

SCALAR, SIMPLE, NULL = range(3)

# In place of a selection, it stands for all of the dataset.
ALL = SpaceID(None)


def create(class_code: int) -> SpaceID:
    return SpaceID(None if class_code == NULL else ())


def create_simple(dims_tpl: tuple[int, ...], max_dims_tpl: tuple[int, ...] | None = None) -> SpaceID:
    return SpaceID(tuple(dims_tpl), max_dims_tpl and tuple(max_dims_tpl))


__getattr__ = lacking(__name__)
