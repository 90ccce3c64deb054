"""A MATLAB workspace as NumPy values."""
from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _core
from ._decoded import ARRAY, CELLS, NOT_SPARSE, UNKNOWN, Meaning, meaning_of, read_array, read_sparse
from ._file import File
from ._group import Group

_BEING_LOADED = object()
_MOST_PADDED_BYTES = 32 << 20


def loadmat(file: Any, variable_names: str | Iterable[str] | None = None, *,
            squeeze: bool = True) -> dict[str, Any]:
    """The variables of a MAT-file that was saved with -v7.3, or those of them that are named.

    `file` is an open File, or anything that File opens. Numbers and logicals are arrays in MATLAB's order of
    dimensions, text is str, a struct is a dict, a cell array or an array of structs is an array of objects,
    and a sparse matrix is SciPy's csc_matrix. Strings and categoricals are arrays of str, datetimes are
    datetime64, durations are timedelta64, and a table or a timetable is a dict of columns. An object of any
    other class is None, with a FileWarning.

    With `squeeze`, a 1x1 array of numbers is its element, and a row, a column or a 0x0 array has one
    dimension.
    """
    if not isinstance(file, Group):
        with File(file) as opened:
            return loadmat(opened, variable_names, squeeze=squeeze)
    workspace = meaning_of(file)
    workspace.check_members()
    numbers = {name: number for number, name in enumerate(workspace.member_names)}
    if variable_names is None:
        # These two hold the contents of cells and objects. Opening them would list them for nothing.
        names = [name for name in numbers if name not in ("#refs#", "#subsystem#")]
    else:
        names = [variable_names] if isinstance(variable_names, str) else list(variable_names)
    for name in names:
        if name not in numbers:
            raise KeyError(f"The file has no variable {name!r}")
    loader = _Loader(squeeze)
    return {name: loader.load_member(workspace, numbers[name]) for name in names}


def _read_text_in_pieces(array: Meaning) -> Any:
    """The library pads each string to the longest, so one long string would multiply the memory of all."""
    axis = array.shape.index(max(array.shape))
    length = array.shape[axis]
    step = max(_MOST_PADDED_BYTES * length // (math.prod(array.shape) * array.node._dtype.itemsize), 1)
    keys = ((slice(None),) * axis + (slice(start, start + step),) for start in range(0, length, step))
    return np.concatenate([np.asarray(read_array(array, key)) for key in keys], axis)


def _read_unmasked(array: Meaning) -> Any:
    """What is missing is None or NaT under its mask already. Only numbers have no such value of their own."""
    dtype = array.node._dtype
    if dtype.kind == "S" and array.shape and math.prod(array.shape) * dtype.itemsize > _MOST_PADDED_BYTES:
        return _read_text_in_pieces(array)
    values = read_array(array, ())
    return values.data if isinstance(values, np.ma.MaskedArray) and values.dtype.kind in "OMm" else values


class _Loader:
    def __init__(self, squeeze: bool) -> None:
        self._squeezes = squeeze
        # References can close a loop, or reach one container in ever more ways, so each is loaded once.
        self._containers: dict[tuple[int, int, int], Any] = {}

    def load_member(self, parent: Meaning, number: int) -> Any:
        member = Meaning._make(_core.decode_member(parent.node, number))
        if member.note or member.warning:
            member.warn()
        if member.form == ARRAY:
            return self._load_array(member)
        if member.form == UNKNOWN:
            return None
        identity = member.node._identity
        # The structs of an array have no objects of their own, and an empty container leads nowhere.
        is_struct_of_array = parent.form == CELLS and parent.class_name == "struct"
        if is_struct_of_array or not member.member_count:
            return self._load_container(member)
        if identity not in self._containers:
            self._containers[identity] = _BEING_LOADED
            self._containers[identity] = self._load_container(member)
        if self._containers[identity] is _BEING_LOADED:
            raise OSError(f"{member.path} contains itself")
        return self._containers[identity]

    def _shape_of(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        is_vector = len(shape) == 2 and (1 in shape or shape == (0, 0))
        return (shape[0] * shape[1],) if self._squeezes and is_vector else shape

    def _load_array(self, array: Meaning) -> Any:
        if array.sparse_dimension != NOT_SPARSE:
            return read_sparse(array)
        if self._squeezes and array.shape == (1, 1):
            return _read_unmasked(array)[0, 0] if array.may_be_missing else read_array(array, (0, 0))
        values = _read_unmasked(array)
        return values.reshape(self._shape_of(values.shape)) if array.shape else values

    def _load_container(self, container: Meaning) -> Any:
        container.check_members()
        if container.form != CELLS:
            return {name: self.load_member(container, number)
                    for number, name in enumerate(container.member_names)}
        # The members come first, since a damaged shape may claim more of them than memory holds.
        members = [self.load_member(container, number) for number in range(container.member_count)]
        return np.fromiter(members, object, len(members)).reshape(self._shape_of(container.shape))
