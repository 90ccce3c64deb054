"""The part of h5py.h5p that describes a new dataset."""
from __future__ import annotations

from typing import Any

import numpy as np

from . import _storage
from ._lacking import lacking
from ._new_dataset import NewStorage
from ._storage import CHUNKED, CRT_ORDER_INDEXED, CRT_ORDER_TRACKED, Filter, PropGCID

__all__ = ["CRT_ORDER_INDEXED", "CRT_ORDER_TRACKED", "DATASET_CREATE", "PropDCID", "PropGCID", "create"]

DATASET_CREATE = "DATASET_CREATE"

PropDCID = _storage.PropDCID


class NewDatasetSettings(PropDCID):
    """A dataset creation property list that can be changed."""

    def __init__(self) -> None:
        self._new = NewStorage()
        self._fill: Any = None

    @property
    def _storage(self) -> Any:  # type: ignore[override]
        return self._new

    def set_layout(self, layout_code: int) -> None:
        self._new = self._new._replace(layout=layout_code)

    def set_chunk(self, chunksize: tuple[int, ...]) -> None:
        self._new = self._new._replace(layout=CHUNKED, chunks=tuple(chunksize))

    def set_fill_value(self, value: Any) -> None:
        self._fill = np.array(value)

    def set_filter(self, filter_code: int, flags: int = 0, values: tuple[int, ...] = ()) -> None:
        self._new = self._new._replace(
            filters=(*self._new.filters, Filter(filter_code, flags, tuple(values), b""))
        )


def create(cls: str) -> NewDatasetSettings:
    if cls != DATASET_CREATE:
        raise ValueError("h5quill provides only the property list DATASET_CREATE")
    return NewDatasetSettings()


__getattr__ = lacking(__name__)
