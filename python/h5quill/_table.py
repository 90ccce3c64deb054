"""Tables for DuckDB, Polars, pyarrow and whatever else takes an Arrow stream."""
from __future__ import annotations

import atexit
import posixpath
from collections.abc import Iterable, Mapping

from . import _core
from ._dataset import Dataset
from ._group import Group

# A dataset, the name of its column, the one field that is wanted of it, and whether its fields are columns.
_Input = tuple[Dataset, str, str | None, bool]

# A consumer's threads may still be reading ahead when Python exits.
atexit.register(_core.stop_arrow_streams)


class Table:
    """Datasets of equal length as the columns of a table. Nothing is read until a consumer asks for rows.

    `source` is a group or another mapping of names to datasets, a list of datasets, or one dataset, whose
    fields are then the columns. `columns` chooses among them, and sets their order. With `binary_strings`,
    strings come as bytes and need not be UTF-8.
    """

    def __init__(self, source: Dataset | Group | Mapping[str, Dataset] | Iterable[Dataset],
                 columns: Iterable[str] | None = None, *, binary_strings: bool = False) -> None:
        names = [columns] if isinstance(columns, str) else None if columns is None else list(columns)
        if isinstance(source, Dataset):
            self._inputs = _fields_of(source, names)
        else:
            self._inputs = _datasets_of(source if isinstance(source, Mapping) else _by_name(source), names)
        if not self._inputs:
            raise ValueError("A table needs at least one column")
        self._binary_strings = binary_strings
        # Consumers tend to hide the exception that this would raise for them.
        self.__arrow_c_stream__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """A new stream from the first row. Its types are the stored ones, whatever is requested."""
        return _core.arrow_stream(tuple(self._inputs), self._binary_strings)

    def __repr__(self) -> str:
        return f"<HDF5 table of {', '.join(name for _, name, _, _ in self._inputs)}>"


def _name_of(dataset: Dataset) -> str:
    name = dataset.name or "values"
    return posixpath.basename(name.decode(errors="replace") if isinstance(name, bytes) else name)


def _fields_of(dataset: Dataset, names: list[str] | None) -> list[_Input]:
    if names is None:
        return [(dataset, _name_of(dataset), None, True)]
    return [(dataset, name, name, False) for name in names]


def _by_name(datasets: Iterable[Dataset]) -> dict[str, Dataset]:
    named = {}
    for dataset in datasets:
        if not isinstance(dataset, Dataset):
            raise TypeError(f"A table is made of datasets, not of {type(dataset).__name__}")
        name = _name_of(dataset)
        if name in named:
            raise ValueError(f"Two datasets are named {name!r}; give a dict of names to datasets")
        named[name] = dataset
    return named


def _datasets_of(source: Mapping[str, Dataset], names: list[str] | None) -> list[_Input]:
    members = [(name, source[name]) for name in (source if names is None else names)]
    if names is None and isinstance(source, Group):
        members = [(name, member) for name, member in members if isinstance(member, Dataset)]
    for name, member in members:
        if not isinstance(member, Dataset):
            raise TypeError(f"{name!r} is not a dataset")
    return [(member, name, None, False) for name, member in members]
