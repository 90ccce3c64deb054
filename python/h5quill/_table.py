"""Tables for DuckDB, Polars, pyarrow and whatever else takes an Arrow stream."""
from __future__ import annotations

import atexit
import posixpath
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import _core
from ._dataset import Dataset
from ._decoded import DecodedArray, DecodedGroup, DecodedTable
from ._group import Group

_Array = Dataset | DecodedArray
_ARRAYS = Dataset, DecodedArray
# An array, the name of its column, the one field that is wanted of it, and whether its fields are columns.
_Input = tuple[_core.Node, str, str | None, bool]

# A consumer's threads may still be reading ahead when Python exits.
atexit.register(_core.stop_arrow_streams)


class Table:
    """Arrays of equal length as the columns of a table. Nothing is read until a consumer asks for rows.

    An array is a dataset, or one that `decode` gives. `source` is a group, a decoded table or another mapping
    of names to arrays; a list of arrays; or one array, whose fields are then the columns. `columns` chooses
    among them, and sets their order. With `binary_strings`, strings come as bytes and need not be UTF-8.
    """

    def __init__(self, source: _Array | Group | DecodedTable | Mapping[str, _Array] | Iterable[_Array],
                 columns: Iterable[str] | None = None, *, binary_strings: bool = False) -> None:
        names = [columns] if isinstance(columns, str) else None if columns is None else list(columns)
        if isinstance(source, _ARRAYS):
            self._inputs = _fields_of(source, names)
        elif isinstance(source, DecodedTable):
            self._inputs = _arrays_of(source._readable_columns() if names is None else source, names)
        else:
            self._inputs = _arrays_of(source if isinstance(source, Mapping) else _by_name(source), names)
        if not self._inputs:
            raise ValueError("A table needs at least one column")
        self._binary_strings = binary_strings
        # Consumers tend to hide the exception that this would raise for them.
        self.__arrow_c_stream__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """A new stream from the first row. Its types are the arrays' own, whatever is requested."""
        return _core.arrow_stream(tuple(self._inputs), self._binary_strings)

    def __repr__(self) -> str:
        return f"<HDF5 table of {', '.join(name for _, name, _, _ in self._inputs)}>"


def column_export(array: _Array) -> Callable[..., tuple[object, object]]:
    """The method `__arrow_c_array__`, with which Polars makes a Series of the values of a plain column.

    Polars asks for the same methods in the same order for a Series as for a DataFrame, but needs structs
    for a frame and must not get them for a Series. So only its Series finds this method.
    """
    asker = sys._getframe(2).f_globals.get("__name__", "")
    if not asker.startswith("polars.series") or array.dtype.names or not array.shape or not array.shape[0]:
        raise AttributeError("__arrow_c_array__")
    return lambda requested_schema=None: _core.arrow_column(
        _core.arrow_stream(tuple(_fields_of(array, None)), False, sys.maxsize))


def _name_of(array: _Array) -> str:
    name = array.name or "values"
    return posixpath.basename(name.decode(errors="replace") if isinstance(name, bytes) else name)


def _node_of(array: _Array) -> _core.Node:
    return array._meaning.node if isinstance(array, DecodedArray) else array


def _fields_of(array: _Array, names: list[str] | None) -> list[_Input]:
    if names is None:
        return [(_node_of(array), _name_of(array), None, True)]
    return [(_node_of(array), name, name, False) for name in names]


def _by_name(arrays: Iterable[_Array]) -> dict[str, _Array]:
    named = {}
    for array in arrays:
        if not isinstance(array, _ARRAYS):
            raise TypeError(f"A table is made of datasets, not of {type(array).__name__}")
        name = _name_of(array)
        if name in named:
            raise ValueError(f"Two datasets are named {name!r}; give a dict of names to datasets")
        named[name] = array
    return named


def _arrays_of(source: Mapping[str, Any] | DecodedTable, names: list[str] | None) -> list[_Input]:
    members = [(name, source[name]) for name in (source if names is None else names)]
    if names is None and isinstance(source, (Group, DecodedGroup)):
        members = [(name, member) for name, member in members if isinstance(member, _ARRAYS)]
    for name, member in members:
        if not isinstance(member, _ARRAYS):
            raise TypeError(f"{name!r} is not a dataset")
    return [(_node_of(member), name, None, False) for name, member in members]
