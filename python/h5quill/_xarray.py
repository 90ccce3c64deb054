"""`engine="h5quill"`. xarray finds this module by its entry point; the package never imports it."""
# mypy: allow-subclassing-any
from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit

import xarray
from xarray.backends import BackendEntrypoint, StoreBackendEntrypoint

from ._file import _SIGNATURE, is_hdf5
from ._sources import _is_url, is_file_like
from ._xarray_files import share_file
from ._xarray_store import GroupStore, NetcdfFile

_DECODERS = ("mask_and_scale", "decode_times", "concat_characters", "decode_coords", "use_cftime",
             "decode_timedelta")
_EXTENSIONS = (".nc", ".nc4", ".h5", ".hdf5", ".he5")


def _open_groups(source: Any, descends: bool, *, drop_variables: str | Iterable[str] | None = None,
                 group: str | None = None, auto_complex: bool | None = None, lock: object = None,
                 **keywords: Any) -> dict[str, xarray.Dataset]:
    """By their paths from `group`, whose own is empty. Keywords that are not xarray's are those of File."""
    decoders = {name: keywords.pop(name) for name in _DECODERS if name in keywords}
    dropped = {drop_variables} if isinstance(drop_variables, str) else set(drop_variables or ())
    shared = share_file(source, keywords)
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
            return urlsplit(name).path.lower().endswith(_EXTENSIONS)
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
