"""Keeping xarray's writers from emptying a file whose values a dataset has yet to read.

xarray's own engines are safe because libhdf5 knows which files it has open. It cannot know of ours, and it
empties a file before it takes its lock. xarray has no hook for this either, so once the engine has been used,
the functions behind `to_netcdf` and `save_mfdataset` are wrapped to look at their target first.
"""
from __future__ import annotations

import errno
import functools
import gc
import inspect
import os
import sys
import types
import weakref
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import xarray

# A file's device and inode, which are the same under every spelling of its path.
Identity = tuple[int, int]


class UnreadValues(Protocol):
    """The lazy array of a variable. xarray lets go of it once the variable is loaded."""

    files: frozenset[Identity]

    @property
    def is_open(self) -> bool: ...


# By id(), since arrays need not be hashable.
_unread: weakref.WeakValueDictionary[int, UnreadValues] = weakref.WeakValueDictionary()

# These lead to all else in the process, or to nothing of interest.
_NOT_SEARCHED = (type, types.ModuleType, types.FrameType, types.BuiltinFunctionType, np.ndarray)


def protect_files_of(values: UnreadValues) -> None:
    _wrap_writers()
    _unread[id(values)] = values


def identify(target: Any) -> Identity | None:
    """The identity of an existing local file, given as a path or a file object. None for all else."""
    try:
        is_path = isinstance(target, (str, os.PathLike))
        # xarray removes ".." before the system follows any symbolic link.
        status = os.stat(os.path.abspath(os.path.expanduser(target)) if is_path else target.fileno())
    except (OSError, AttributeError, ValueError):
        return None
    return status.st_dev, status.st_ino


def _refers_to_any(start: object, wanted: set[int]) -> bool:
    """Whether any of these ids is reachable, through xarray's wrappers and Dask's graphs alike."""
    seen = {id(start): start}
    waiting = [start]
    while waiting:
        item = waiting.pop()
        if id(item) in wanted:
            return True
        is_function = isinstance(item, types.FunctionType)
        parts = [getattr(item, "__closure__"), getattr(item, "__defaults__")] if is_function else None
        for part in parts or gc.get_referents(item):
            if id(part) not in seen and not issubclass(type(part), _NOT_SEARCHED):
                seen[id(part)] = part
                waiting.append(part)
    return False


def _is_needed(identity: Identity, saved: object | None) -> bool:
    """Whether an open dataset, or the one being `saved`, has values to read from the file.

    A closed dataset opens its file again when it is read. None for `saved` stands for any dataset.
    """
    alive = [values for reference in _unread.valuerefs() if (values := reference()) is not None]
    readers = [values for values in alive if identity in values.files]
    if not readers:
        return False
    if saved is None or any(values.is_open for values in readers):
        return True
    return _refers_to_any(saved, set(map(id, readers)))


def _check_target(target: Any, saved: object | None) -> None:
    identity = identify(target)
    if identity is None or not _is_needed(identity, saved):
        return
    gc.collect()  # The datasets may be garbage that is not yet collected.
    if _is_needed(identity, saved):
        raise PermissionError(errno.EACCES, "A dataset of the h5quill engine still reads from this file. "
                              "Save under another name, or first load() what you save and close() it",
                              os.fspath(target) if isinstance(target, (str, os.PathLike)) else repr(target))


def _datasets_of_save_mfdataset() -> object | None:
    """save_mfdataset empties every target before it reads any values, so all its datasets count for each.

    It cannot be wrapped itself, as a program may have imported it by name already.
    """
    frame = inspect.currentframe()
    while frame and frame.f_code is not xarray.save_mfdataset.__code__:
        frame = frame.f_back
    return frame.f_locals.get("datasets") if frame else None


def _guarded(write: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a function whose first two parameters are what it saves and where."""
    signature = inspect.signature(write)
    saved_name, target_name, *_ = signature.parameters

    @functools.wraps(write)
    def guarded_write(*arguments: Any, **keywords: Any) -> Any:
        given = signature.bind(*arguments, **keywords).arguments
        saved = _datasets_of_save_mfdataset() if given.get("multifile") else given[saved_name]
        _check_target(given.get(target_name), saved)
        return write(*arguments, **keywords)

    return guarded_write


@functools.cache
def _wrap_writers() -> None:
    # The function that datasets, arrays and save_mfdataset all call lies beside the last, in every release.
    writers = sys.modules[xarray.save_mfdataset.__module__]
    setattr(writers, "to_netcdf", _guarded(writers.to_netcdf))
    if hasattr(xarray, "DataTree"):
        setattr(xarray.DataTree, "to_netcdf", _guarded(xarray.DataTree.to_netcdf))
