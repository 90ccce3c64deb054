"""The file behind an xarray dataset, which may be closed, evicted or pickled, and still be read."""
from __future__ import annotations

import io
import os
from collections.abc import Callable
from typing import Any

from xarray.backends import CachingFileManager

from ._dataset import Dataset
from ._file import File
from ._pickling import open_without_query
from ._sources import _is_url, is_file_like
from ._xarray_guard import Identity, identify


class CachedFile:
    """What xarray's cache of files holds."""

    def __init__(self, source: Any, version: int | None, mode: str, **options: Any) -> None:
        """`version` is given for a URL that has lost its query."""
        if version is None:
            self.file = File(source, mode, **options)
        else:
            self.file = open_without_query(source, version, **options)
        self.version = None if self.file.swmr_mode else self.file._version
        self._datasets: dict[bytes, Dataset] = {}
        self._is_remote = isinstance(source, str) and _is_url(source)
        self._behind_file_object = None if isinstance(source, str) else identify(source)

    def dataset(self, path: bytes) -> Dataset:
        if path not in self._datasets:
            self._datasets[path] = self.file[path]
        return self._datasets[path]

    def files_of(self, path: bytes) -> frozenset[Identity]:
        """The files on disk that hold a dataset's values."""
        if self._is_remote:
            return frozenset()
        files = {(file.device, file.inode) for file in self.dataset(path)._holding_files if file.device}
        return frozenset(files | {self._behind_file_object} if self._behind_file_object else files)

    def close(self) -> None:
        """Does nothing. The file closes with its last reference, so eviction cannot end a read."""


class SharedFile:
    """The file of a dataset and all its copies. xarray may close it at any time, and it then opens again."""

    def __init__(self, manager: CachingFileManager, for_pickling: CachingFileManager) -> None:
        self._manager = manager
        self._for_pickling = for_pickling
        self._first_version: int | None = None
        self.is_open = False

    def acquire(self) -> CachedFile:
        opened: CachedFile = self._manager.acquire()
        self.is_open = True
        if self._first_version is None:
            self._first_version = opened.version
        # The variables' shapes, scales and units are those of the first opening.
        if opened.version != self._first_version:
            self.close()
            raise OSError(f"{opened.file.filename}: the file changed after the dataset was opened")
        return opened

    def close(self) -> None:
        self._manager.close()
        self.is_open = False

    def __reduce__(self) -> tuple[Callable[..., SharedFile], tuple[Any, ...]]:
        return SharedFile, (self._for_pickling, self._for_pickling)

    def __deepcopy__(self, memo: object) -> SharedFile:
        """Unlike a pickle, a copy keeps the credentials."""
        return self


def _manage(source: Any, options: dict[str, Any], version: int | None = None) -> CachingFileManager:
    return CachingFileManager(CachedFile, source, version, mode="r", kwargs=options)


def share_file(source: Any, options: dict[str, Any]) -> SharedFile:
    """`source` is a path, a URL, a file-like object or, as xarray has it, the bytes of a file."""
    if isinstance(source, (bytes, memoryview)):
        source = io.BytesIO(source)
    elif not is_file_like(source):
        source = os.fsdecode(source)
        source = source if _is_url(source) else os.path.abspath(os.path.expanduser(source))
    manager = _manage(source, options)
    file = manager.acquire().file

    origin = file._open_file.origin
    public_source = file.filename if isinstance(source, str) else source
    public_options = {name: value for name, value in options.items()
                      if name in origin.options or name in ("driver", "swmr")}
    if public_source == source and public_options == options:
        return SharedFile(manager, manager)
    version = file._version if origin.has_query else None
    return SharedFile(manager, _manage(public_source, public_options, version))
