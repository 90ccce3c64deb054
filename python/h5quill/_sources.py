"""Where a file's bytes come from: a path, a URL, memory or a file-like object."""
from __future__ import annotations

import errno
import io
import os
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from . import _core

# h5py's names for drivers, and the h5q_driver of each. Those that only differ in how they do I/O are alike.
_GUESS, _SINGLE, _FAMILY, _SPLIT, _MULTI = range(5)
_DRIVERS = {None: _GUESS, "sec2": _SINGLE, "stdio": _SINGLE, "core": _SINGLE, "direct": _SINGLE,
            "windows": _SINGLE, "ros3": _SINGLE, "fileobj": _SINGLE, "family": _FAMILY, "split": _SPLIT,
            "multi": _MULTI}

# The options of h5q_options that may be pickled. All others are credentials.
_PUBLIC_OPTIONS = {"threads", "memory", "chunk_cache_bytes", "no_external", "trust_external", "s3_endpoint",
                   "s3_region", "s3_requester_pays"}

_HTTP_SCHEMES = ("http://", "https://")


class Source(NamedTuple):
    """The arguments with which the library opens a file."""

    content: str | bytes | Callable[[int, int], bytes]  # a name, an image, or a function that reads
    size: int  # of what the function reads
    options: dict[str, Any]  # the fields of h5q_options


class Editing:
    """What the openings of one file under edit have in common."""

    def __init__(self, path: str | None = None, medium: Any = None) -> None:
        self.path = path  # of a file on disk
        self.medium = medium  # of a file-like object
        self.libver: tuple[str, str] | None = None
        self.swmr_mode = False


class Origin(NamedTuple):
    """How a file was opened."""

    driver: str | None
    swmr: bool
    options: dict[str, Any]  # without credentials
    source: Source | None  # with credentials, so a pickle has None here
    description: str | None = None  # of a file that has no name, and so cannot be opened again
    has_query: bool = False  # Its URL has a query, which a pickle leaves out.
    editing: Editing | None = None
    is_writable: bool = False


def is_file_like(source: object) -> bool:
    return hasattr(source, "read") and hasattr(source, "seek")


def _is_url(name: str) -> bool:
    return name.lower().startswith((*_HTTP_SCHEMES, "s3://"))


class FileLikeReader:
    """Reads at an offset from a file-like object, for any number of threads."""

    def __init__(self, file: Any, follows_writer: bool = False) -> None:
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
        self._first_state = self._state() if self._is_system_file and not follows_writer else None

    def _state(self) -> tuple[int, int]:
        status = os.fstat(self._file.fileno())
        return status.st_mtime_ns, status.st_size

    def reads(self, path: str | bytes | os.PathLike[Any]) -> bool:
        """Whether the object has a descriptor of the file at `path`."""
        try:
            return os.path.samestat(os.fstat(self._file.fileno()), os.stat(path))
        except (OSError, AttributeError):
            return False

    def _read_some(self, offset: int, count: int) -> bytes:
        if self._is_system_file:
            piece = os.pread(self._file.fileno(), count, offset)
            if self._first_state and self._state() != self._first_state:
                raise OSError(f"{self._file.name}: the file changed while it was open")
            return piece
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


def library_options(**given: Any) -> dict[str, Any]:
    """The fields of h5q_options that are set. h5py takes credentials as bytes, and empty ones for none."""
    options = {name: value.decode() if isinstance(value, bytes) else value
               for name, value in given.items() if value not in (None, b"")}
    for name in ("threads", "memory", "chunk_cache_bytes"):
        if options.get(name, 0) < 0:
            raise ValueError(f"{name} cannot be negative")
    return options


def check_driver(given: Any, driver: str | None) -> None:
    if driver not in _DRIVERS:
        raise ValueError(f"Unknown driver type {driver!r}")
    if driver == "fileobj" and not is_file_like(given):
        raise ValueError("The driver 'fileobj' needs a file-like object")


def describe_source(given: Any, driver: str | None, swmr: bool, options: dict[str, Any]) -> Source:
    """`given` is a path, a URL or a binary file-like object."""
    check_driver(given, driver)
    options = {**options, "follow_writer": swmr}
    if not is_file_like(given):
        return Source(os.fsdecode(given), 0, {**options, "driver": _DRIVERS[driver]})
    if type(given) is io.BytesIO:
        image = given.getvalue()
        return Source(image, len(image), options)
    reader = FileLikeReader(given, swmr)
    return Source(reader, reader.size, options)


def open_source(given: Any, driver: str | None, swmr: bool, options: dict[str, Any]) -> _core.OpenFile:
    source = describe_source(given, driver, swmr, options)
    public = {name: value for name, value in options.items() if name in _PUBLIC_OPTIONS}
    name = source.content
    if not isinstance(name, str):
        return _core.OpenFile(*source, Origin("fileobj", swmr, public, source, repr(given)))

    has_query = name.lower().startswith(_HTTP_SCHEMES) and "?" in name
    try:
        return _core.OpenFile(*source, Origin(driver, swmr, public, source, has_query=has_query))
    except OSError as error:
        failure = error
    if _is_url(name):
        raise type(failure)(f"{_core.without_secrets(name)}: {failure}")
    if isinstance(failure, FileNotFoundError):
        raise FileNotFoundError(errno.ENOENT, str(failure), name)
    # The system's own refusal, if there is one, has the errno and the class that callers test for.
    if os.path.isdir(name) or os.path.isfile(name):
        open(name, "rb").close()
    raise OSError(f"{name}: {failure}")
