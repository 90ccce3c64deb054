"""Objects as their writer meant them, by the conventions of netCDF, AnnData, 10x, MATLAB and NeXus."""
from __future__ import annotations

import math
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._base import HLObject
from ._errors import FileWarning
from ._dataset import Dataset
from ._group import Group
from ._indexing import cross_lists, points_of_mask
from ._notation import spell_terms
from ._views import check_may_copy

ARRAY, TABLE, GROUP, CELLS, UNKNOWN = range(5)
NOT_SPARSE = -1


class Meaning(NamedTuple):
    """An h5q_meaning, after the node that holds the decoded object."""

    node: HLObject
    form: int
    path: str
    convention: str | None
    class_name: str | None
    note: str | None
    warning: str | None
    is_internal: bool
    shape: tuple[int, ...] | Any  # None if it has none
    dimension_names: list[str | None]
    labels: list[tuple[str, tuple[int, ...]]]
    member_count: int
    member_names: list[str]
    member_loss: str | None
    may_be_missing: bool
    units: str | None
    calendar: str | None
    sparse_dimension: int

    def warn(self) -> None:
        """Tell the user what the library has to say of the object."""
        for text in self.note, self.warning:
            if text:
                warnings.warn(f"{self.path} {text}", FileWarning, stacklevel=4)

    def check_members(self) -> None:
        if self.member_loss:
            raise OSError(f"{self.path}: some members are lost: {self.member_loss}")


def meaning_of(item: Group | Dataset) -> Meaning:
    if not isinstance(item, HLObject):
        raise TypeError(f"Expected a file, group or dataset of h5quill, not {type(item).__name__}")
    if not item:
        raise ValueError("The file is closed")
    name = item.name
    if name is None:
        raise ValueError("An object without a name cannot be decoded, as conventions go by its path")
    return Meaning(*_core.decode(item, name if isinstance(name, bytes) else name.encode()))


def read_array(meaning: Meaning, key: Any, has_points: bool = False) -> Any:
    """The selected values, with strings as str, and masked if any may be missing."""
    values, mask = _core.read_decoded(meaning.node, key, has_points)
    if isinstance(values, bytes):
        values = values.decode(errors="surrogateescape")
    elif isinstance(values, np.ndarray) and values.dtype.kind == "S":
        strings = [string.decode(errors="surrogateescape") for string in values.ravel().tolist()]
        values = np.array(strings, object).reshape(values.shape)
    if mask is None or meaning.shape is None:
        return values
    if not isinstance(values, np.ndarray):
        return np.ma.masked if mask else values
    if values.dtype.kind == "O":
        values[mask] = None
    return np.ma.MaskedArray(values, mask)  # type: ignore[no-untyped-call]


def read_sparse(meaning: Meaning) -> Any:
    try:
        import scipy.sparse
    except ImportError as error:
        raise ImportError(f"{meaning.path} is a sparse matrix, which needs SciPy") from error
    values, indices, pointers = _core.read_sparse_parts(meaning.node)
    if values is None:
        values, indices = np.zeros(0, meaning.node._dtype), np.zeros(0, np.int64)
    form = scipy.sparse.csc_matrix if meaning.sparse_dimension else scipy.sparse.csr_matrix
    try:
        matrix = form((values.astype(values.dtype.newbyteorder("="), copy=False),
                       _signed(indices), _signed(pointers)), meaning.shape)
        # SciPy otherwise trusts the indices, and writes wherever they point.
        matrix.check_format(full_check=True)
    except ValueError as error:
        raise OSError(f"{meaning.path}: the sparse matrix is malformed: {error}") from None
    return matrix


def _signed(integers: NDArray[Any]) -> NDArray[Any]:
    return integers if integers.dtype == np.int32 else integers.astype(np.int64, copy=False)


def _without_mask(item: Any) -> Any:
    """In an index, a comparison with a missing value selects nothing."""
    is_masked_choice = isinstance(item, np.ma.MaskedArray) and item.dtype == bool
    return item.data & ~item.mask if is_masked_choice else item


def decode(item: Group | Dataset) -> Any:
    """A file, group or dataset as its writer meant it. No values are read until they are asked for.

    The result is a DecodedArray for a variable, a categorical or a sparse matrix; a DecodedTable for a data
    frame; DecodedCells for MATLAB's cells and arrays of structs; and otherwise a DecodedGroup. Where no
    convention applies, the values are the stored ones.
    """
    return _wrap(meaning_of(item), threading.RLock())


def _wrap(meaning: Meaning, lock: threading.RLock) -> Any:
    meaning.warn()
    classes = {ARRAY: DecodedArray, TABLE: DecodedTable, GROUP: DecodedGroup, CELLS: DecodedCells}
    return classes.get(meaning.form, Decoded)(meaning, lock)


class Decoded:
    """The base of what `decode` gives. By itself it stands for an object that h5quill cannot decode."""

    def __init__(self, meaning: Meaning, lock: threading.RLock) -> None:
        self._meaning = meaning
        self._lock = lock  # the library opens the parts of one decoded object on one thread at a time

    @property
    def name(self) -> str:
        """The object's path. The contents of cells are named as MATLAB names them, such as "/c{2}"."""
        return self._meaning.path

    @property
    def convention(self) -> str | None:
        """One of "CF", "AnnData", "10x", "MATLAB", "NeXus" and "pandas"; or None if none applies."""
        return self._meaning.convention

    @property
    def class_name(self) -> str | None:
        """What the convention calls the object, such as "csr_matrix" or "cell"."""
        return self._meaning.class_name

    def _open_member(self, index: int) -> Meaning:
        with self._lock:
            return Meaning(*_core.decode_member(self._meaning.node, index))

    def _member(self, index: int) -> Any:
        return _wrap(self._open_member(index), self._lock)

    def __repr__(self) -> str:
        shape = "" if self._meaning.shape is None else f": shape {self._meaning.shape}"
        kind = f"{self.class_name} " if self.class_name else ""
        return f'<{type(self).__name__} {kind}"{self.name}"{shape}>'

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("A decoded object cannot be pickled; pickle its dataset or group, and decode that")


class _Shaped(Decoded):
    """What arrays and tables share."""

    def locate(self, /, **terms: object) -> tuple[int | slice | NDArray[np.intp], ...]:
        """For each dimension, the index of the part that `at` reads."""
        if not terms:
            return (slice(None),) * len(self._meaning.shape or ())
        with self._lock:
            items = _core.match_coordinates(self._meaning.node, ",".join(spell_terms(terms)).encode())
        return tuple(np.array(item, np.intp) if isinstance(item, tuple) else item for item in items)


class DecodedArray(_Shaped):
    """A decoded array or sparse matrix. Indexing reads from it, as from a Dataset.

    Along a dimension that has strings for labels, an index may also be a label or a list of them. The result
    is a masked array if any value may be missing. Strings are str, and times are datetime64.
    """

    @property
    def shape(self) -> tuple[int, ...] | Any:
        """The dimensions, or None for an empty dataset."""
        return self._meaning.shape

    @property
    def ndim(self) -> int:
        return len(self.shape or ())

    @property
    def size(self) -> int:
        return 0 if self.shape is None else math.prod(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        stored = self._meaning.node._dtype
        return np.dtype(object) if stored.kind in "SO" else stored

    @property
    def dims(self) -> tuple[str | None, ...]:
        """The name of each dimension, or None where it has none."""
        return tuple(self._meaning.dimension_names)

    @property
    def labels(self) -> Mapping[str, DecodedArray]:
        """The arrays that label the dimensions, by name: coordinates, or the names of cells and genes."""
        return _Labels(self)

    @property
    def units(self) -> str | None:
        """As the file gives them. Those of times describe the stored numbers."""
        return self._meaning.units

    @property
    def is_sparse(self) -> bool:
        return self._meaning.sparse_dimension != NOT_SPARSE

    def to_scipy(self) -> Any:
        """A whole sparse matrix as SciPy's csr_matrix or csc_matrix, whichever the file has."""
        if not self.is_sparse:
            raise TypeError(f"{self.name} is not a sparse matrix")
        return read_sparse(self._meaning)

    def __getitem__(self, key: Any) -> Any:
        items = key if isinstance(key, tuple) else (key,)
        items = tuple(map(_without_mask, items))
        only = items[0] if len(items) == 1 else None
        if isinstance(only, np.ndarray) and only.dtype == bool and only.ndim > 1:
            if only.shape != self.shape:
                raise TypeError("Boolean indexing array has incompatible shape")
            return read_array(self._meaning, points_of_mask(only), True)
        items, leading_axes = cross_lists(self._replace_labels(items), self.ndim)
        values = read_array(self._meaning, items)
        return np.moveaxis(values, leading_axes, range(len(leading_axes))) if leading_axes else values

    def at(self, /, **terms: object) -> Any:
        """Read by coordinates or by columns of obs and var, as --at does: `at(symbol=["CD4", "MS4A1"])`.

        Each term is a value, a list of values, or a slice that includes both its ends.
        """
        return read_array(self._meaning, self.locate(**terms))

    def _replace_labels(self, items: tuple[Any, ...]) -> tuple[Any, ...]:
        replaced = []
        dimension = 0
        for item in items:
            if isinstance(item, str):
                item = self._find_label(dimension, item)
            elif isinstance(item, (list, np.ndarray)) and isinstance(next(np.asarray(item).flat, 0), str):
                places = [self._find_label(dimension, label) for label in np.ravel(item).tolist()]
                item = np.reshape(places, np.shape(item))
            replaced.append(item)
            dimension += self.ndim - len(items) + 1 if item is ... else 1
        return tuple(replaced)

    @cached_property
    def _places_of_labels(self) -> dict[int, dict[str, int | None]]:
        """By the number of the labels, once they are read. A label that occurs twice has None."""
        return {}

    def _find_label(self, dimension: int, label: str) -> int:
        for number, (name, dimensions) in enumerate(self._meaning.labels):
            if dimensions != (dimension,):
                continue
            if number not in self._places_of_labels:
                labels = self._open_labels(number)
                places: dict[str, int | None] = {}
                for place, each in enumerate(labels[:].tolist() if labels.dtype == object else ()):
                    places[each] = None if each in places else place
                self._places_of_labels[number] = places
            if label in self._places_of_labels[number]:
                found = self._places_of_labels[number][label]
                if found is None:
                    raise KeyError(f"{label!r} is several times in the labels {name!r} of {self.name}")
                return found
        raise KeyError(f"Dimension {dimension} of {self.name} has no label {label!r}")

    def _open_labels(self, number: int) -> DecodedArray:
        with self._lock:
            meaning = Meaning(*_core.decode_labels(self._meaning.node, number))
        labels: DecodedArray = _wrap(meaning, self._lock)
        return labels

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("A scalar has no length")
        return self.shape[0]

    def __bool__(self) -> bool:
        return bool(self._meaning.node)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        """All values without a mask, so one that is missing is NaN, NaT or None."""
        check_may_copy(copy)
        values = self[...]
        if isinstance(values, np.ma.MaskedArray) and values.mask.any():
            blank = {
                "f": np.nan,
                "c": np.nan,
                "M": np.datetime64("NaT", "s"),
                "m": np.timedelta64("NaT", "s"),
                "O": None,
            }
            if dtype is not None and np.dtype(dtype).kind in blank:
                values = values.astype(dtype)
            if values.dtype.kind not in blank:
                raise ValueError(f"{self.name} has missing values, which {values.dtype} cannot hold; "
                                 "index it for a masked array, or ask for floats")
            values.data[values.mask] = blank[values.dtype.kind]
        return np.asarray(values, dtype)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The rows as an Arrow stream, in which a missing value is null."""
        from ._table import Table
        return Table(self).__arrow_c_stream__(requested_schema)

    @property
    def __arrow_c_array__(self) -> Callable[..., tuple[object, object]]:
        from ._table import column_export
        return column_export(self)


class _Labels(Mapping[str, DecodedArray]):
    def __init__(self, array: DecodedArray) -> None:
        self._array = array
        self._numbers: dict[str, int] = {}
        for number, (name, _) in enumerate(array._meaning.labels):
            self._numbers.setdefault(name, number)

    def __getitem__(self, name: str) -> DecodedArray:
        return self._array._open_labels(self._numbers[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)

    def __repr__(self) -> str:
        return f"<labels {list(self)}>"


class DecodedTable(_Shaped):
    """A data frame. A name gives that column as a DecodedArray, and any other index a dict of rows."""

    @property
    def columns(self) -> Sequence[str]:
        """The names of the columns. If the table has an index, that is the first."""
        return tuple(self._meaning.member_names)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.columns)

    def __len__(self) -> int:
        """The number of rows."""
        rows: int = self._meaning.shape[0]
        return rows

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return {name: column[key] for name, column in self._readable_columns().items()}
        if key not in self.columns:
            raise KeyError(f"{self.name} has no column {key!r}")
        return self._member(self.columns.index(key))

    def at(self, /, **terms: object) -> Any:
        """A dict of the rows whose columns have these values, as in `at(cell_type="B")`."""
        return self[self.locate(**terms)]

    def _readable_columns(self) -> dict[str, DecodedArray]:
        """One column that breaks the convention does not cost the others. Damage is still an error."""
        columns = {}
        for index, name in enumerate(self.columns):
            try:
                column = self._member(index)
            except (ValueError, KeyError) as error:
                if not self._meaning.node:
                    raise  # The file is closed.
                warnings.warn(f"{error.args[0]}; the column is left out", FileWarning, stacklevel=3)
                continue
            if isinstance(column, DecodedArray) and column.shape and len(column) == len(self):
                columns[name] = column
            else:
                warnings.warn(f"{column.name} is not an array of {len(self)} rows; the column is left out",
                              FileWarning, stacklevel=3)
        return columns

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The rows as an Arrow stream, in which a missing value is null. Table can choose the columns."""
        from ._table import Table
        return Table(self).__arrow_c_stream__(requested_schema)


class DecodedGroup(Decoded, Mapping[str, Any]):
    """A group or a MATLAB struct, whose members are decoded too. A key may be a path below it."""

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self._meaning.member_names)}

    @cached_property
    def _listed_names(self) -> list[str]:
        self._meaning.check_members()
        return [name for name, number in self._numbers.items() if not self._is_internal(number)]

    def _is_internal(self, number: int) -> bool:
        try:
            return self._open_member(number).is_internal
        except (OSError, ValueError, KeyError):
            return False  # Whoever asks for the member gets the error.

    def __getitem__(self, path: str) -> Any:
        if path in self._numbers:
            return self._member(self._numbers[path])
        name, _, rest = str(path).strip("/").partition("/")
        if name not in self._numbers:
            self._meaning.check_members()
            raise KeyError(f"{self.name} has no member {name!r}")
        member = self._member(self._numbers[name])
        if rest and not isinstance(member, (DecodedGroup, DecodedTable)):
            raise KeyError(f"{member.name} has no member {rest!r}")
        return member[rest] if rest else member

    def __iter__(self) -> Iterator[str]:
        """The names, without those of a convention's bookkeeping."""
        return iter(self._listed_names)

    def __len__(self) -> int:
        return len(self._listed_names)

    __eq__ = object.__eq__
    __hash__ = object.__hash__


class DecodedCells(Decoded):
    """MATLAB's cell array or array of structs. An integer for each dimension gives one member, decoded."""

    @property
    def shape(self) -> tuple[int, ...]:
        shape: tuple[int, ...] = self._meaning.shape
        return shape

    def __getitem__(self, key: int | tuple[int, ...]) -> Any:
        """One integer counts the members in MATLAB's order, by columns, from 0."""
        if not isinstance(key, tuple):
            key = tuple(map(int, np.unravel_index(range(len(self))[key], self.shape, order="F")))
        if len(key) != len(self.shape):
            raise IndexError(f"{len(key)} indices for {len(self.shape)} dimensions")
        number = 0
        for index, length in zip(key, self.shape):
            number = number * length + range(length)[index]
        return self._member(number)

    def __len__(self) -> int:
        """The number of members."""
        return self._meaning.member_count

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))
