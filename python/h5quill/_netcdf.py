"""A file's netCDF-4 model, and its attributes and storage in the forms that the netCDF4 package gives."""
from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._base import Empty, HLObject
from ._errors import FileWarning
from ._dataset import Dataset
from ._dtypes import BOOLEAN_MEMBERS, check_string_dtype, enum_dtype
from ._file import File
from ._storage import CHUNKED

_DEFLATE, _SHUFFLE, _FLETCHER32, _SZIP, _BZIP2, _BLOSC, _ZSTD = 1, 2, 3, 4, 307, 32001, 32015
_LEVELLED_COMPRESSORS = {_DEFLATE: "zlib", _BZIP2: "bzip2", _ZSTD: "zstd"}
_BLOSC_COMPRESSORS = dict(enumerate(["blosc_lz", "blosc_lz4", "blosc_lz4hc", "blosc_snappy", "blosc_zlib",
                                     "blosc_zstd"]))
# The level, shuffle and compressor follow four values that Blosc sets itself. Each may be left out.
_BLOSC_OWN_VALUES = 4
_BLOSC_DEFAULTS = (5, 1, 0)

# What h5py's interface raises for a type that NumPy does not have.
NO_DTYPE_ERRORS = (TypeError, ValueError)


def warn_left_out(what: str, cause: str) -> None:
    warnings.warn(f"{what} is left out: {cause}", FileWarning, stacklevel=2)


# ---- The structs of src/toolkit/decode/netcdf/model.h ----

class Dimension(NamedTuple):
    name: str
    length: int
    is_unlimited: bool


class Variable(NamedTuple):
    name: str
    path: bytes
    dimensions: list[Dimension]
    padding: bytes | None


class NamedType(NamedTuple):
    name: str
    path: bytes


class Fault(NamedTuple):
    name: str
    cause: str
    offset: int | None
    is_damage: bool  # rather than a link that leads nowhere, or an object that netCDF has no place for


class Group(NamedTuple):
    name: str
    path: bytes
    dimensions: list[Dimension]
    variables: list[Variable]
    types: list[NamedType]
    faults: list[Fault]
    groups: list[Group]

    def walk(self, path: str = "") -> Iterator[tuple[str, Group]]:
        """Itself and every group below, each with its path from here, such as "/a/b"."""
        yield path, self
        for group in self.groups:
            yield from group.walk(f"{path}/{group.name}")


class Model(NamedTuple):
    root: Group
    is_declared: bool


def _make_group(described: tuple[Any, ...]) -> Group:
    name, path, dimensions, variables, types, faults, groups = described
    return Group(name, path, list(map(Dimension._make, dimensions)),
                 [Variable(name, path, list(map(Dimension._make, axes)), padding)
                  for name, path, axes, padding in variables],
                 list(map(NamedType._make, types)), list(map(Fault._make, faults)),
                 list(map(_make_group, groups)))


def read_model(file: File) -> Model:
    root, is_declared = _core.netcdf_model(file)
    return Model(_make_group(root), is_declared)


def native(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """With this machine's byte order, in every field too."""
    return dtype.newbyteorder("=")


def stored_dtype(typed: HLObject, is_netcdf: bool) -> np.dtype[Any]:
    """netCDF has no booleans. Its enum of FALSE and TRUE may hold a fill value that is neither."""
    if is_netcdf and typed._dtype == bool:
        return enum_dtype(dict(BOOLEAN_MEMBERS), typed._base_dtype)
    return typed._dtype


# ---- Attributes ----

def _text(value: bytes | str) -> str:
    encoded = value.encode(errors="surrogateescape") if isinstance(value, str) else value
    return encoded.decode(errors="replace").replace("\0", "")


def _attribute_value(stored: Any) -> Any:
    """netCDF has no scalars, so one value is a scalar whatever its shape. Several strings are a list."""
    if isinstance(stored, (str, bytes)):
        return _text(stored)
    if isinstance(stored, Empty) and stored.dtype.kind == "S":
        return ""
    if isinstance(stored, Empty):
        stored = np.empty(0, stored.dtype)
    if not isinstance(stored, np.ndarray):
        return stored
    if check_string_dtype(stored.dtype):
        texts = [_text(item) for item in stored.flat]
        return texts[0] if len(texts) == 1 else texts
    if stored.size == 1:
        return stored.flat[0]
    return stored.astype(native(stored.dtype), copy=False)


def _read_attribute(owner: HLObject, name: bytes, is_netcdf: bool) -> Any:
    stored = owner.attrs[name]
    if isinstance(stored, (np.ndarray, np.generic)) and stored.dtype == bool:
        attribute = owner.attrs._open(name)
        stored = attribute.astype(stored_dtype(attribute, is_netcdf).str)[()]
    return _attribute_value(stored)


def read_attributes(owner: HLObject, is_netcdf: bool) -> dict[str, Any]:
    """Those that netCDF does not hide. Only in its own files does text go on after a NUL."""
    attributes: dict[str, Any] = {}
    for stored_name, characters in _core.netcdf_attributes(owner):
        name = stored_name.decode(errors="surrogateescape")
        if characters is not None and is_netcdf:
            attributes[name] = np.bytes_(characters) if name == "_FillValue" else _text(characters)
            continue
        try:
            attributes[name] = _read_attribute(owner, stored_name, is_netcdf)
        except NO_DTYPE_ERRORS as error:
            warn_left_out(f"{owner.file.filename}: {owner.name}: the attribute {name!r}", str(error))
    return attributes


# ---- Storage ----

def describe_storage(dataset: Dataset) -> dict[str, Any]:
    """Under the names of the arguments that would have netCDF4 store a variable so."""
    storage = dataset._storage
    found: dict[str, Any] = {"zlib": False, "szip": False, "zstd": False, "bzip2": False, "blosc": False,
                             "shuffle": False, "complevel": 0, "fletcher32": False}
    for stage in storage.filters:
        if stage.id in _LEVELLED_COMPRESSORS:
            found[_LEVELLED_COMPRESSORS[stage.id]] = True
            # Zstandard's level may be negative.
            found["complevel"] = int(np.uint32(stage.values[0]).view(np.int32)) if stage.values else 0
        elif stage.id == _SHUFFLE:
            found["shuffle"] = True
        elif stage.id == _FLETCHER32:
            found["fletcher32"] = True
        elif stage.id == _SZIP and len(stage.values) > 1:
            coding, pixels_per_block = stage.h5py_options
            found["szip"] = {"coding": coding, "pixels_per_block": pixels_per_block}
        elif stage.id == _BLOSC:
            given = stage.values[_BLOSC_OWN_VALUES:_BLOSC_OWN_VALUES + len(_BLOSC_DEFAULTS)]
            found["complevel"], shuffle, compressor = given + _BLOSC_DEFAULTS[len(given):]
            found["blosc"] = {"compressor": _BLOSC_COMPRESSORS.get(compressor), "shuffle": shuffle}
    found["contiguous"] = storage.layout != CHUNKED
    found["chunksizes"] = storage.chunks
    return found
