"""A netCDF group as xarray's undecoded variables, with the encodings that its netcdf4 engine gives."""
# mypy: allow-subclassing-any
from __future__ import annotations

import contextlib
import functools
import posixpath
from typing import Any

import numpy as np
import xarray
from xarray.backends import AbstractDataStore
from xarray.core import indexing

from . import _netcdf
from ._dataset import Dataset
from ._dtypes import (check_enum_dtype, check_string_dtype, check_vlen_dtype, complex_compat_dtype,
                      with_metadata)
from ._xarray_array import VariableArray
from ._xarray_files import SharedFile

# How xarray marks an array of objects that are all str.
_TEXT_DTYPE = with_metadata("O", element_type=str)


class NetcdfFile:
    """What the groups of one file share while they are being opened."""

    def __init__(self, shared: SharedFile, auto_complex: bool | None) -> None:
        self.shared = shared
        self.opened = shared.acquire()
        self.name = self.opened.file.filename
        self.model = _netcdf.read_model(self.opened.file)
        self.has_complex = not self.model.is_declared if auto_complex is None else auto_complex

    def find_group(self, path: str | None) -> _netcdf.Group:
        if path is not None and not isinstance(path, str):
            raise ValueError("group must be a string or None")
        group = self.model.root
        for name in filter(None, (path or "").split("/")):
            found = next((child for child in group.groups if child.name == name), None)
            if found is None:
                causes = "".join(f" ({fault.cause})" for fault in group.faults if fault.name in (name, ""))
                raise OSError(f"{self.name}: group not found: {name}{causes}")
            group = found
        return group

    @functools.cached_property
    def _named_types(self) -> list[tuple[str, np.dtype[Any]]]:
        types = []
        for _, group in self.model.root.walk():
            for named in group.types:
                with contextlib.suppress(*_netcdf.NO_DTYPE_ERRORS):
                    dtype = _netcdf.stored_dtype(self.opened.file[named.path], self.model.is_declared)
                    types.append((named.name, dtype))
        return types

    def enum_dtype(self, stored: np.dtype[Any], members: dict[str, int]) -> np.dtype[Any]:
        """A variable has a copy of its type, so netCDF finds the type's name by comparing."""
        for name, dtype in self._named_types:
            if dtype == stored and check_enum_dtype(dtype) == members:
                return with_metadata(stored.str, enum=members, enum_name=name)
        return with_metadata(stored.str, enum=members)


class GroupStore(AbstractDataStore):
    def __init__(self, file: NetcdfFile, group: _netcdf.Group, dropped: set[str]) -> None:
        _report_faults(file, group, dropped)
        self._attributes = _netcdf.read_attributes(file.opened.file[group.path], file.model.is_declared)
        self._dimensions = group.dimensions
        # For a file-like object, xarray puts in its path, if it has one.
        self._source = {} if file.opened.file.driver == "fileobj" else {"source": file.name}
        self._variables: dict[str, xarray.Variable] = {}
        for variable in group.variables:
            if variable.name in self._variables:
                _netcdf.warn_left_out(_place(file, group, variable.name), "an earlier variable has its name")
                continue
            try:
                self._variables[variable.name] = _open_variable(file, variable)
            except OSError:
                if variable.name not in dropped:
                    raise
            except _netcdf.NO_DTYPE_ERRORS as error:
                if variable.name not in dropped:
                    _netcdf.warn_left_out(_place(file, group, variable.name), str(error))

    def get_variables(self) -> dict[str, xarray.Variable]:
        return self._variables

    def get_attrs(self) -> dict[str, Any]:
        return self._attributes

    def get_dimensions(self) -> dict[str, int]:
        return {dimension.name: dimension.length for dimension in self._dimensions}

    def get_encoding(self) -> dict[str, Any]:
        unlimited = {dimension.name for dimension in self._dimensions if dimension.is_unlimited}
        return {"unlimited_dims": unlimited, **self._source}


def _place(file: NetcdfFile, group: _netcdf.Group, name: str) -> str:
    return f"{file.name}: {posixpath.join(group.path.decode(errors='replace'), name)}"


def _report_faults(file: NetcdfFile, group: _netcdf.Group, dropped: set[str]) -> None:
    for fault in group.faults:
        if fault.name in dropped:
            continue
        if not fault.is_damage:
            _netcdf.warn_left_out(_place(file, group, fault.name), fault.cause)
            continue
        offset = "" if fault.offset is None else f" (at byte {fault.offset})"
        raise OSError(f"{_place(file, group, fault.name)}: {fault.cause}{offset}; "
                      f"drop_variables=[{fault.name!r}] opens the rest")


def _dtypes(file: NetcdfFile, dataset: Dataset) -> tuple[np.dtype[Any], Any]:
    """The dtype of a variable's values, and the one in its `encoding`."""
    stored = _netcdf.stored_dtype(dataset, file.model.is_declared)
    if stored.shape:
        raise TypeError("its elements are arrays")
    string = check_string_dtype(stored)
    if string:
        return (np.dtype("S1"), np.dtype("S1")) if string.length == 1 else (_TEXT_DTYPE, str)
    if members := check_enum_dtype(stored):
        return np.dtype(stored.str), file.enum_dtype(stored, members)
    if (base := check_vlen_dtype(stored)) is not None:
        return np.dtype("O"), base
    if stored.kind == "c" and not file.has_complex:
        stored = complex_compat_dtype(stored)
    return stored, stored


def _open_variable(file: NetcdfFile, variable: _netcdf.Variable) -> xarray.Variable:
    dataset = file.opened.dataset(variable.path)
    dtype, encoded_dtype = _dtypes(file, dataset)
    values = VariableArray(file.shared, variable, _netcdf.native(dtype), is_text=encoded_dtype is str)
    dimensions = tuple(dimension.name for dimension in variable.dimensions)
    attributes = _netcdf.read_attributes(dataset, file.model.is_declared)

    encoding = {"dtype": encoded_dtype, **_netcdf.describe_storage(dataset)}
    if encoding["chunksizes"]:
        encoding["preferred_chunks"] = dict(zip(dimensions, encoding["chunksizes"]))
    if "least_significant_digit" in attributes:
        encoding["least_significant_digit"] = attributes.pop("least_significant_digit")
    encoding["source"] = file.name
    encoding["original_shape"] = values.shape
    return xarray.Variable(dimensions, indexing.LazilyIndexedArray(values), attributes, encoding)
