"""The labels and scales of a dataset's dimensions, as the HDF5 Dimension Scale Specification stores them."""
from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ._base import refuse_writing
from ._links import decode_name

if TYPE_CHECKING:
    from ._dataset import Dataset


def _as_text(value: Any) -> Any:
    """These attributes are fixed or variable strings, depending on their writer."""
    return decode_name(bytes(value)) if isinstance(value, bytes) else value


def is_scale(dataset: Dataset) -> bool:
    kind = _as_text(dataset.attrs.get("CLASS"))
    return isinstance(kind, str) and kind == "DIMENSION_SCALE"


class DimensionProxy:
    """One dimension. Its scales are found by position or by name."""

    def __init__(self, dataset: Dataset, dimension: int) -> None:
        self._dataset = dataset
        self._dimension = dimension

    @property
    def label(self) -> str:
        labels = self._dataset.attrs.get("DIMENSION_LABELS")
        label: str = "" if labels is None else _as_text(labels[self._dimension])
        return label

    def _references(self) -> Any:
        lists = self._dataset.attrs.get("DIMENSION_LIST")
        return () if lists is None else lists[self._dimension]

    def values(self) -> list[Dataset]:
        file = self._dataset.file
        try:
            return [file[reference] for reference in self._references()]
        except KeyError as error:
            raise RuntimeError(f"A scale of {self._dataset.name} is gone: {error.args[0]}") from None

    def items(self) -> list[tuple[str, Dataset]]:
        return [(_as_text(scale.attrs.get("NAME", "")), scale) for scale in self.values()]

    def keys(self) -> list[str]:
        return [name for name, _ in self.items()]

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self._references())

    def __getitem__(self, item: int | str) -> Dataset:
        if not isinstance(item, int):
            for name, scale in self.items():
                if name == item:
                    return scale
            raise KeyError(item)
        scales = self.values()
        if not scales:
            raise RuntimeError("The dimension has no scale")
        return scales[item]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, DimensionProxy):
            return NotImplemented
        return self._dataset == other._dataset and self._dimension == other._dimension

    def __hash__(self) -> int:
        return hash((self._dataset, self._dimension))

    def __repr__(self) -> str:
        if not self._dataset:
            return "<Dimension of closed HDF5 dataset>"
        return f'<"{self.label}" dimension {self._dimension} of HDF5 dataset at {id(self._dataset)}>'

    attach_scale = detach_scale = refuse_writing


class DimensionManager:
    """What a dataset's `dims` is: a sequence of its dimensions."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    def __len__(self) -> int:
        return self._dataset.ndim

    def __getitem__(self, index: int) -> DimensionProxy:
        if not -len(self) <= index < len(self):
            raise IndexError("Index out of range")
        return DimensionProxy(self._dataset, index % len(self))

    def __iter__(self) -> Iterator[DimensionProxy]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        if not self._dataset:
            return "<Dimensions of closed HDF5 dataset>"
        return f"<Dimensions of HDF5 object at {id(self._dataset)}>"
