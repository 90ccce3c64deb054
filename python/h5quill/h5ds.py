"""Dimension scales, as h5py.h5ds has them."""
from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import _dimensions
from ._ids import DatasetID
from ._lacking import lacking


def is_scale(dset: DatasetID) -> bool:
    return dset._node.is_scale


def set_scale(dset: DatasetID, name: bytes = b"") -> None:
    dset._node.make_scale(name)


def get_scale_name(dscale: DatasetID) -> bytes:
    return _dimensions.as_bytes(dscale._node.attrs.get("NAME", b""))


def attach_scale(dset: DatasetID, dscale: DatasetID, idx: int) -> None:
    dset._node.dims[idx].attach_scale(dscale._node)


def detach_scale(dset: DatasetID, dscale: DatasetID, idx: int) -> None:
    dset._node.dims[idx].detach_scale(dscale._node)


def is_attached(dset: DatasetID, dscale: DatasetID, idx: int) -> bool:
    return dscale._node in dset._node.dims[idx].values()


def iterate(dset: DatasetID, dim: int, func: Callable[[DatasetID], Any], startidx: int = 0) -> Any:
    """Call `func` for each scale of a dimension, until it returns something other than None."""
    results = (func(scale.id) for scale in dset._node.dims[dim].values()[startidx:])
    return next((result for result in results if result is not None), None)


def get_num_scales(dset: DatasetID, dim: int) -> int:
    return len(dset._node.dims[dim])


def get_label(dset: DatasetID, idx: int) -> bytes:
    return _dimensions.as_bytes(dset._node.dims[idx].label)


def set_label(dset: DatasetID, idx: int, label: bytes) -> None:
    dset._node.dims[idx].label = label  # type: ignore[assignment]


__getattr__ = lacking(__name__)
