"""`engine="h5quill"`. xarray finds this module by its entry point; the package never imports it."""
# mypy: allow-subclassing-any
from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlsplit

import xarray
from xarray.backends import BackendEntrypoint, StoreBackendEntrypoint

from ._base import _SIGNATURE, is_hdf5
from ._sources import _is_url, is_file_like
from ._xarray_files import share_file
from ._xarray_store import GroupStore, NetcdfFile

_DECODERS = ("mask_and_scale", "decode_times", "concat_characters", "decode_coords", "use_cftime",
             "decode_timedelta")
_EXTENSIONS = (".nc", ".nc4", ".h5", ".hdf5", ".he5")

# The folders under which OPeNDAP servers offer a file's name as the address of a service, not of its bytes.
_OPENDAP_FOLDERS = {"dodsc", "dods", "opendap", "erddap", "dap", "dap2", "dap4"}

# The options of s3fs that File has too, and File's names for them.
_STORAGE_OPTIONS = {"key": "s3_key_id", "secret": "s3_secret", "token": "s3_session_token",
                    "endpoint_url": "s3_endpoint", "region_name": "s3_region",
                    "requester_pays": "s3_requester_pays"}


def _is_opendap(url: str) -> bool:
    parts = urlsplit(url.lower())
    is_in_service = not _OPENDAP_FOLDERS.isdisjoint(parts.path.split("/")[:-1])
    return parts.scheme != "s3" and (is_in_service or "dap2" in parts.fragment or "dap4" in parts.fragment)


def _file_options(storage_options: Mapping[str, Any]) -> dict[str, Any]:
    """File's keywords for the options that xarray's other engines hand to fsspec."""
    given = dict(storage_options)
    given.update(given.pop("client_kwargs", None) or {})
    is_anonymous = given.pop("anon", False)
    if unknown := given.keys() - _STORAGE_OPTIONS.keys():
        raise TypeError(f"The h5quill engine has no storage option {min(unknown)!r}; "
                        "open the file with fsspec, and pass the file object")
    options = {_STORAGE_OPTIONS[name]: value for name, value in given.items()}
    if is_anonymous:
        options.update(s3_key_id="", s3_secret="", s3_session_token="")
    return options


def _open_groups(source: Any, descends: bool, *, drop_variables: str | Iterable[str] | None = None,
                 group: str | None = None, auto_complex: bool | None = None, lock: object = None,
                 storage_options: Mapping[str, Any] | None = None,
                 **keywords: Any) -> dict[str, xarray.Dataset]:
    """Each group under its path from `group`, whose own is empty. Keywords that xarray lacks go to File."""
    decoders = {name: keywords.pop(name) for name in _DECODERS if name in keywords}
    dropped = {drop_variables} if isinstance(drop_variables, str) else set(drop_variables or ())
    try:
        shared = share_file(source, {**_file_options(storage_options or {}), **keywords})
    except OSError as error:
        if isinstance(source, str) and _is_url(source) and _is_opendap(source):
            error.add_note('This looks like an OPeNDAP address, which needs engine="netcdf4" or "pydap".')
        raise
    try:
        file = NetcdfFile(shared, auto_complex)
        top = file.find_group(group)
        datasets = {}
        for path, found in top.walk() if descends else [("", top)]:
            store = GroupStore(file, found, dropped)
            datasets[path] = StoreBackendEntrypoint().open_dataset(store, drop_variables=dropped, **decoders)
            datasets[path].set_close(shared.close)
        return datasets
    except BaseException:
        shared.close()
        raise


class H5quillBackendEntrypoint(BackendEntrypoint):
    """Opens netCDF-4 and other HDF5 files, from a path, a URL, a file-like object or bytes."""

    description = "Open netCDF-4 and HDF5 files with h5quill"
    open_dataset_parameters = ("filename_or_obj", "drop_variables", "group", *_DECODERS)
    supports_groups = True

    def guess_can_open(self, filename_or_obj: Any) -> bool:
        source = filename_or_obj
        if isinstance(source, (bytes, memoryview)):
            return source[:len(_SIGNATURE)] == _SIGNATURE
        if is_file_like(source):
            position = source.tell()
            source.seek(0)
            start = source.read(len(_SIGNATURE))
            source.seek(position)
            return bool(start == _SIGNATURE)
        if not isinstance(source, (str, os.PathLike)):
            return False
        name = os.fsdecode(source)
        if _is_url(name):
            return urlsplit(name).path.lower().endswith(_EXTENSIONS) and not _is_opendap(name)
        return is_hdf5(os.path.expanduser(name))

    def open_dataset(self, filename_or_obj: Any, **keywords: Any) -> xarray.Dataset:
        return _open_groups(filename_or_obj, False, **keywords)[""]

    def open_groups_as_dict(self, filename_or_obj: Any, **keywords: Any) -> dict[str, xarray.Dataset]:
        """As in xarray's own engines, the paths are relative if a group is given."""
        groups = _open_groups(filename_or_obj, True, **keywords)
        if keywords.get("group"):
            return {path[1:] or ".": dataset for path, dataset in groups.items()}
        return {path or "/": dataset for path, dataset in groups.items()}

    def open_datatree(self, filename_or_obj: Any, **keywords: Any) -> xarray.DataTree:
        groups = self.open_groups_as_dict(filename_or_obj, **keywords)
        tree = xarray.DataTree.from_dict(groups)
        for path, dataset in groups.items():
            tree[path].set_close(dataset.close)
        return tree
