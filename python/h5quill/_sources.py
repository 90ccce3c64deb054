"""Where a file's bytes come from: a path, a URL, memory or a file-like object."""
from __future__ import annotations

import errno
import io
import os
import threading
from typing import Any, NamedTuple

from . import _core

# h5py's names for drivers, and the h5q_driver of each. Those that only differ in how they do I/O are alike.
_GUESS, _SINGLE, _FAMILY, _SPLIT, _MULTI = range(5)
_DRIVERS = {None: _GUESS, "sec2": _SINGLE, "stdio": _SINGLE, "core": _SINGLE, "direct": _SINGLE,
            "windows": _SINGLE, "ros3": _SINGLE, "fileobj": _SINGLE, "family": _FAMILY, "split": _SPLIT,
            "multi": _MULTI}

# The options of h5q_options. Only those of the first set are ever pickled.
_PUBLIC_OPTIONS = {"threads", "chunk_cache_bytes", "no_external", "s3_endpoint", "s3_region",
                   "s3_requester_pays"}
_CREDENTIALS = {"s3_key_id", "s3_secret", "s3_session_token", "bearer_token"}

# What h5py calls some of them, for its ros3 driver.
_H5PY_NAMES = {"aws_region": "s3_region", "secret_id": "s3_key_id", "secret_key": "s3_secret",
               "session_token": "s3_session_token"}

# h5py's options that make no difference to what is read.
_IGNORED_OPTIONS = {"backing_store", "block_size", "memb_size", "alignment", "cbuf_size", "track_times"}

_HTTP_SCHEMES = ("http://", "https://")


class Origin(NamedTuple):
    """How a file was opened. It holds no credentials."""

    driver: str | None
    swmr: bool
    options: dict[str, Any]
    description: str | None = None  # of a file that has no name, and so cannot be opened again
    has_query: bool = False  # its URL does, and a pickle leaves that out


def is_file_like(source: object) -> bool:
    return hasattr(source, "read") and hasattr(source, "seek")


def _is_url(name: str) -> bool:
    return name.lower().startswith((*_HTTP_SCHEMES, "s3://"))


class FileLikeReader:
    """Reads at an offset from a file-like object, for any number of threads."""

    def __init__(self, file: Any) -> None:
        if isinstance(file, io.TextIOBase):
            raise TypeError("The file object must be open in binary mode")
        self._file = file
        # Processes share the position in a file that was open when they forked, so that must not be used.
        # Any class but the system's own may give other bytes than its descriptor has.
        raw = file.raw if type(file) in (io.BufferedReader, io.BufferedRandom) else file
        self._is_system_file = type(raw) is io.FileIO
        self._locks = {os.getpid(): threading.Lock()}
        file.seek(0, os.SEEK_END)
        self.size: int = file.tell()

    def _read_some(self, offset: int, count: int) -> bytes:
        if self._is_system_file:
            return os.pread(self._file.fileno(), count, offset)
        # A child cannot use its parent's lock, which a thread that it does not have may hold.
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            self._file.seek(offset)
            return bytes(self._file.read(count))

    def __call__(self, offset: int, count: int) -> bytes:
        pieces = []
        while count:
            piece = self._read_some(offset, count)
            if not piece:
                raise OSError(f"The file object ends at byte {offset}, though its size was {self.size}")
            pieces.append(piece)
            offset += len(piece)
            count -= len(piece)
        return b"".join(pieces)


def _library_options(given: dict[str, Any]) -> dict[str, Any]:
    options = {}
    for given_name, value in given.items():
        name = _H5PY_NAMES.get(given_name, given_name)
        if name not in _PUBLIC_OPTIONS | _CREDENTIALS | _IGNORED_OPTIONS:
            raise TypeError(f"'{name}' is an invalid keyword argument for this function")
        if name not in _IGNORED_OPTIONS and value not in (None, b""):
            options[name] = value.decode() if isinstance(value, bytes) else value
    for name in ("threads", "chunk_cache_bytes"):
        if options.get(name, 0) < 0:
            raise ValueError(f"{name} cannot be negative")
    return options


def _open_named(name: str, origin: Origin, options: dict[str, Any]) -> _core.OpenFile:
    try:
        return _core.OpenFile(name, origin, driver=_DRIVERS[origin.driver], **options)
    except OSError as error:
        failure = error
    if _is_url(name):
        raise failure
    if isinstance(failure, FileNotFoundError):
        raise FileNotFoundError(errno.ENOENT, str(failure), name)
    # The system's own refusal, if there is one, has the errno and the class that callers test for.
    if os.path.isdir(name) or os.path.isfile(name):
        open(name, "rb").close()
    raise OSError(f"{name}: {failure}")


def open_source(source: Any, driver: str | None, swmr: bool, given: dict[str, Any]) -> _core.OpenFile:
    if driver not in _DRIVERS:
        raise ValueError(f"Unknown driver type {driver!r}")
    options = _library_options(given)
    public = {name: value for name, value in options.items() if name in _PUBLIC_OPTIONS}
    if not is_file_like(source):
        name = os.fsdecode(source)
        has_query = name.lower().startswith(_HTTP_SCHEMES) and "?" in name
        return _open_named(name, Origin(driver, swmr, public, has_query=has_query), options)

    origin = Origin("fileobj", swmr, public, repr(source))
    if type(source) is io.BytesIO:
        return _core.OpenFile(source.getvalue(), origin, **options)
    reader = FileLikeReader(source)
    return _core.OpenFile(reader, origin, reader.size, **options)
