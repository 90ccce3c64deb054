"""Opening a file for writing, and sharing one that this process has open already."""
from __future__ import annotations

import atexit
import contextlib
import errno
import io
import os
import sys
import threading
from typing import Any, NamedTuple

from . import _core
from ._sources import Editing, FileLikeReader, Origin, Source, is_file_like

# The values of h5q_edit_mode.
_MODES = {"r+": 0, "a": 1, "w-": 2, "x": 2, "w": 3}
WRITING_MODES = tuple(_MODES)

_DEFAULT_PAGE_SIZE = 4096
_SPACE_STRATEGIES = (None, "fsm", "page", "aggregate", "none")


class EditOptions(NamedTuple):
    """The mode, and the fields of h5q_edit_options."""

    mode: int
    syncs: bool
    locks: bool
    user_block: int
    page_size: int
    tracks_order: bool


def edit_options(mode: str, sync: bool, locking: Any, userblock_size: int | None, fs_strategy: str | None,
                 fs_page_size: int | None, track_order: bool) -> EditOptions:
    if fs_strategy not in _SPACE_STRATEGIES:
        raise ValueError("Invalid file space strategy")
    # As in libhdf5, the variable comes before the argument.
    setting = os.environ.get("HDF5_USE_FILE_LOCKING")
    locks = locking not in (False, "false") if setting is None else setting not in ("FALSE", "0")
    page_size = int(fs_page_size or _DEFAULT_PAGE_SIZE) if fs_strategy == "page" else 0
    return EditOptions(_MODES[mode], sync, locks, userblock_size or 0, page_size, track_order)


class Medium(FileLikeReader):
    """A file-like object as the library writes to it."""

    def __init__(self, file: Any, mode: str) -> None:
        if "a" in str(getattr(file, "mode", "")) and isinstance(file, io.IOBase):
            raise ValueError(
                "The file object is in append mode, where it cannot be changed; open it as 'r+b'"
            )
        super().__init__(file)
        self._is_system_file = False  # Its buffer may hold what its descriptor does not.
        if self.size and mode in ("w-", "x"):
            raise FileExistsError(errno.EEXIST, f"The file object is not empty: {file!r}")
        # The library reads back what it wrote, so an object that cannot be read has a copy in memory.
        self._targets = [file]
        if mode == "w" and self.size:
            self.resize(0)
        if hasattr(file, "readable") and not file.readable() and not self.size:
            self._file = io.BytesIO()
            self._targets.append(self._file)

    def write(self, offset: int, data: bytes) -> None:
        for file in self._targets:
            file.seek(offset)
            left: Any = data
            while left:
                written = file.write(left)
                left = b"" if written is None else memoryview(left)[written:]
        self.size = max(self.size, offset + len(data))

    def resize(self, size: int) -> None:
        if size > self.size:
            self.write(size - 1, b"\0")
        elif size < self.size:
            for file in self._targets:
                file.truncate(size)
            self.size = size

    def flush(self) -> None:
        if hasattr(self._targets[0], "flush"):
            self._targets[0].flush()

    def close(self) -> None:
        """Let go of the object, which stays open."""
        try:
            if not getattr(self._targets[0], "closed", False):
                self.flush()
        finally:
            self._targets.clear()
            self._file = None


# ---- Files that are open already ----

_TURN_COUNT = 64
_turns: list[threading.RLock] = []
_no_turn = contextlib.nullcontext()


def _make_turns() -> None:
    _turns[:] = (threading.RLock() for _ in range(_TURN_COUNT))


_make_turns()
os.register_at_fork(after_in_child=_make_turns)


def turn_at(path: str | None) -> contextlib.AbstractContextManager[Any]:
    """Threads take turns to open and close a file, so that none finds it locked by one that is half way."""
    if path is None:
        return _no_turn
    return _turns[hash(path) % _TURN_COUNT]


def _is_same_file(path: str, name: str) -> bool:
    try:
        return os.path.samefile(path, name)
    except OSError:
        return False


def _find_edited(name: str) -> _core.OpenFile | None:
    for opened in _core.list_edited_files():
        editing = opened.origin.editing
        if editing and editing.path and _is_same_file(editing.path, name):
            return opened
    return None


def share_for_reading(given: Any) -> _core.OpenFile | None:
    """As in h5py, reading a file that this process is writing shows the changes at once."""
    if is_file_like(given) or not _core.list_edited_files():
        return None
    opened = _find_edited(os.fsdecode(given))
    return opened.share(opened.origin._replace(is_writable=False), False) if opened else None


# ---- Opening ----

def edit_image(
    image: bytes, description: str, options: dict[str, Any], settings: EditOptions
) -> _core.OpenFile:
    origin = Origin(
        "core", False, {}, Source(b"", 0, options), description, editing=Editing(), is_writable=True
    )
    return _core.edit_file(image, 0, options, origin, settings)


def _first_image(name: str, mode: str) -> bytes:
    """What a file in memory starts as, if it is not kept on disk."""
    if mode == "r+" or (mode == "a" and os.path.exists(name)):
        with open(name, "rb") as file:
            return file.read()
    return b""


def open_for_writing(given: Any, mode: str, driver: str | None, backing_store: bool, options: dict[str, Any],
                     settings: EditOptions) -> _core.OpenFile:
    if is_file_like(given):
        medium = Medium(given, mode)
        if type(given) is not io.BytesIO:
            options = {
                **options,
                "threads": 1,
            }  # Only the calling thread can pass on the object's exceptions.
        origin = Origin(
            "fileobj",
            False,
            {},
            Source(b"", 0, options),
            repr(given),
            editing=Editing(medium=medium),
            is_writable=True,
        )
        return _core.edit_file(medium, medium.size, options, origin, settings)

    name = os.fsdecode(given)
    if driver == "core" and not backing_store:
        return edit_image(_first_image(name, mode), name, options, settings)
    if driver in ("family", "split", "multi", "ros3"):
        raise ValueError(f"h5quill can read with the driver {driver!r}, but cannot write with it")
    path = os.path.abspath(name)
    with turn_at(path):
        if opened := _find_edited(name):
            if mode not in ("r+", "a"):
                kind = OSError if mode == "w" else FileExistsError
                raise kind(
                    f"{name}: unable to create a file which is already open for writing in this process"
                )
            if shared := opened.share(opened.origin._replace(is_writable=True), True):
                return shared
        origin = Origin(driver, False, {}, Source(path, 0, options), editing=Editing(path), is_writable=True)
        try:
            return _core.edit_file(name, 0, options, origin, settings)
        except OSError as error:
            if error.errno is None:
                raise OSError(f"{name}: {error}") from None
            raise OSError(error.errno, error.strerror, name) from None


def flush(opened: _core.OpenFile) -> None:
    opened.flush()
    editing = opened.origin.editing
    if editing and editing.medium:
        editing.medium.flush()


@atexit.register
def _flush_all() -> None:
    """They stay open, as other code that runs at exit may still write to them."""
    for opened in _core.list_edited_files():
        editing = opened.origin.editing
        if editing and (editing.path or editing.medium):
            try:
                flush(opened)
            except Exception as error:
                print(f"h5quill: the changes since the last flush are not saved: {error}", file=sys.stderr)
