"""The labels and scales of a dataset's dimensions, as the HDF5 Dimension Scale Specification stores them."""
from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ._dtypes import ref_dtype, string_dtype, vlen_dtype
from ._links import decode_name
from ._spelling import STRING, Spelling, type_of

if TYPE_CHECKING:
    from ._dataset import Dataset

_USERS_DTYPE = np.dtype([("dataset", ref_dtype), ("dimension", np.uint32)], align=True)
_SCALES_DTYPE = vlen_dtype(ref_dtype)


def as_bytes(text: str | bytes) -> bytes:
    return bytes(text) if isinstance(text, bytes) else text.encode(errors="surrogateescape")


def _as_text(value: Any) -> Any:
    """These attributes are fixed or variable strings, depending on their writer."""
    return decode_name(bytes(value)) if isinstance(value, bytes) else value


def is_scale(dataset: Dataset) -> bool:
    kind = _as_text(dataset.attrs.get("CLASS"))
    return isinstance(kind, str) and kind == "DIMENSION_SCALE"


def _set_text(dataset: Dataset, name: str, text: bytes) -> None:
    """The specification asks for a fixed string that ends in a NUL."""
    kind = type_of(Spelling(STRING, len(text) + 1))
    dataset.attrs._set(name, (text + b"\0", kind), kind, ())


def make_scale(dataset: Dataset, name: str | bytes | None) -> None:
    if "DIMENSION_LIST" in dataset.attrs:
        raise RuntimeError("A dataset that has scales cannot be one itself")
    _set_text(dataset, "CLASS", b"DIMENSION_SCALE")
    if name is not None:
        _set_text(dataset, "NAME", as_bytes(name))


def _users(scale: Dataset) -> Any:
    """The datasets that have the scale, each with the dimension."""
    listed = scale.attrs.get("REFERENCE_LIST")
    return np.empty(0, _USERS_DTYPE) if listed is None else listed.astype(_USERS_DTYPE, copy=False)


def _set_users(scale: Dataset, users: Any) -> None:
    if len(users):
        scale.attrs.create("REFERENCE_LIST", users, dtype=_USERS_DTYPE)
    elif "REFERENCE_LIST" in scale.attrs:
        del scale.attrs["REFERENCE_LIST"]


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

    @label.setter
    def label(self, label: str | bytes) -> None:
        labels = np.array([as_bytes(dimension.label) for dimension in self._dataset.dims], object)
        labels[self._dimension] = as_bytes(label)
        self._dataset.attrs.create("DIMENSION_LABELS", labels, dtype=string_dtype("ascii"))

    def _set_references(self, references: list[Any]) -> None:
        attrs = self._dataset.attrs
        lists = attrs.get("DIMENSION_LIST")
        if lists is None:
            lists = np.fromiter(([] for _ in self._dataset.shape), object)
        lists[self._dimension] = references
        if not any(map(len, lists)):
            del attrs["DIMENSION_LIST"]
        elif "DIMENSION_LIST" in attrs:
            attrs.modify("DIMENSION_LIST", lists)
        else:
            attrs.create("DIMENSION_LIST", lists, dtype=_SCALES_DTYPE)

    def _find_among(self, users: Any) -> Any:
        """Whether each of the users is this dimension."""
        addresses = np.array([reference._address for reference in users["dataset"]], object)
        return (addresses == self._dataset.ref._address) & (users["dimension"] == self._dimension)

    def attach_scale(self, dset: Dataset) -> None:
        """Give the dimension a scale. A dataset that is no scale yet becomes one."""
        dataset = self._dataset
        if dset == dataset or is_scale(dataset) or "DIMENSION_LIST" in dset.attrs:
            raise RuntimeError("A scale cannot have scales of its own")
        if dset._identity[:2] != dataset._identity[:2]:
            raise RuntimeError("A scale must be in the same file as its dataset")
        references = list(self._references())
        if all(reference._address != dset.ref._address for reference in references):
            self._set_references([*references, dset.ref])
        users = _users(dset)
        if not self._find_among(users).any():
            user = np.array([(dataset.ref, self._dimension)], _USERS_DTYPE)
            _set_users(dset, np.concatenate([users, user], dtype=_USERS_DTYPE))
        if not is_scale(dset):
            make_scale(dset, None)

    def detach_scale(self, dset: Dataset) -> None:
        references = self._references()
        others = [reference for reference in references if reference._address != dset.ref._address]
        if len(others) == len(references):
            raise RuntimeError("The dataset is not a scale of this dimension")
        self._set_references(others)
        users = _users(dset)
        _set_users(dset, users[~self._find_among(users)])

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
