"""Files."""
from __future__ import annotations

import io
import os
import warnings
from typing import IO, TYPE_CHECKING, Any, TypeVar

from . import _core
from ._config import config
from ._editing import (WRITING_MODES, edit_image, edit_options, flush, open_for_writing, share_for_reading,
                       turn_at)
from ._errors import FileWarning
from ._group import Group
from ._ids import FileID, ObjectID
from ._sources import Source, _is_url, check_driver, is_file_like, library_options, open_source

Self = TypeVar("Self", bound="File")
_Text = str | bytes | None

_LOCKING = (None, True, False, "true", "false", "best-effort")
_READING_OPTIONS = ("threads", "chunk_cache_bytes", "no_external", "trust_external")
_RELEASES = ("earliest", "v108", "v110", "v112", "v114", "v200")

# The earliest release of HDF5 that reads each version of the superblock, by h5py's name for it.
_EARLIEST_READERS = ("earliest", "earliest", "v108", "v110")


class File(Group):
    """An HDF5 file, and its root group.

    `name` is a path, a URL that starts with http://, https:// or s3://, or a binary file-like object.
    `mode` is "r" to read, "r+" to change, "w" to create or replace, "x" or "w-" to create, and "a" for
    whichever of changing and creating applies. Changes become part of the file at `flush` or `close`.
    The arguments are h5py's; those that only tune libhdf5 have no effect. Beside them:

    sync               if false, what was flushed survives a kill, but perhaps not a power cut
    threads            the most that decode or compress at once; by default every usable core
    chunk_cache_bytes  how much of decoded chunks the file keeps between reads
    no_external        open no other file: external link, external raw data or virtual source
    trust_external     read external raw data from any path, and not only from the file's folder
    s3_endpoint, s3_region, s3_key_id, s3_secret, s3_session_token, s3_requester_pays, bearer_token
    """

    def __init__(self, name: str | bytes | os.PathLike[Any] | IO[bytes] | ObjectID, mode: str = "r",
                 driver: str | None = None, libver: object = None, userblock_size: int | None = None,
                 swmr: bool = False, rdcc_nslots: int | None = None, rdcc_nbytes: int | None = None,
                 rdcc_w0: float | None = None, track_order: bool | None = None,
                 fs_strategy: str | None = None, fs_persist: bool = False, fs_threshold: int = 1,
                 fs_page_size: int | None = None, page_buf_size: int | None = None, min_meta_keep: int = 0,
                 min_raw_keep: int = 0, locking: bool | str | None = None, alignment_threshold: int = 1,
                 alignment_interval: int = 1, meta_block_size: int | None = None, *,
                 sync: bool = True, threads: int | None = None, chunk_cache_bytes: int | None = None,
                 no_external: bool | None = None, trust_external: bool | None = None,
                 bearer_token: _Text = None, s3_endpoint: _Text = None, s3_region: _Text = None,
                 s3_key_id: _Text = None, s3_secret: _Text = None, s3_session_token: _Text = None,
                 s3_requester_pays: bool | None = None,
                 # The options of h5py's drivers. Those after `backing_store` have no effect.
                 aws_region: _Text = None, secret_id: _Text = None, secret_key: _Text = None,
                 session_token: _Text = None, backing_store: bool | None = None, block_size: int = 0,
                 memb_size: int = 0, alignment: int = 0, cbuf_size: int = 0,
                 track_times: bool | None = None) -> None:
        if isinstance(name, ObjectID):
            self._bind_root(name._node)
            return
        if mode != "r" and mode not in WRITING_MODES:
            raise ValueError("Invalid mode; must be one of r, r+, w, w-, x, a")
        if locking not in _LOCKING:
            raise ValueError(f"Unsupported locking value: {locking}")
        if userblock_size is not None and mode in ("r", "r+"):
            raise ValueError("Only a new file can be given a user block")
        if fs_strategy and mode not in ("w", "w-", "x"):
            raise ValueError("Unable to set file space strategy of an existing file")
        if backing_store is not None and driver != "core":
            raise TypeError("'backing_store' is an option of the driver 'core'")
        if chunk_cache_bytes is None and rdcc_nbytes is not None:
            chunk_cache_bytes = max(int(rdcc_nbytes), 1)
        options = library_options(
            threads=threads, chunk_cache_bytes=chunk_cache_bytes, no_external=no_external,
            trust_external=trust_external, bearer_token=bearer_token, s3_endpoint=s3_endpoint,
            s3_region=aws_region or s3_region, s3_key_id=secret_id or s3_key_id,
            s3_secret=secret_key or s3_secret, s3_session_token=session_token or s3_session_token,
            s3_requester_pays=s3_requester_pays)
        if mode == "r":
            self._open(name, driver, swmr, options)
            return

        check_driver(name, driver)
        if is_file_like(name) and driver not in (None, "fileobj"):
            raise ValueError("Driver must be 'fileobj' for file-like object if specified.")
        bounds = _bounds(libver)
        user_block = None if userblock_size is None else int(userblock_size)
        settings = edit_options(mode, sync, locking, user_block, fs_strategy, fs_page_size,
                                bool(config.track_order if track_order is None else track_order))
        self._bind_edited(
            open_for_writing(name, mode, driver, backing_store is None or backing_store, options, settings),
            bounds,
        )
        if user_block is not None and user_block != (found := self.userblock_size):
            self.close()
            raise ValueError(f"The file has a user block of {found} bytes, and not of {user_block}")

    def _bind_edited(self, opened: _core.OpenFile, libver: tuple[str, str] | None) -> None:
        self._bind_root(opened)
        editing = opened.origin.editing
        assert editing
        editing.libver = editing.libver or libver

    @classmethod
    def _open_with(cls, source: Any, options: dict[str, Any]) -> File:
        """Open with any fields of h5q_options."""
        file = cls.__new__(cls)
        file._open(source, None, False, options)
        return file

    def _open(self, source: Any, driver: str | None, swmr: bool, options: dict[str, Any]) -> None:
        if shared := share_for_reading(source):
            self._bind_root(shared)
            return
        opened = open_source(source, driver, swmr, options)
        # With swmr=True the caller knows that the file is being written, so these warnings are dropped.
        messages = opened.take_warnings()
        self._bind_root(opened)
        info = self._file_info
        if info.size < info.expected_size:
            messages.append(f"{self.filename}: the file is cut short: it has {info.size} of its "
                            f"{info.expected_size} bytes")
        for message in ([] if swmr else messages) + opened.take_warnings():
            warnings.warn(message, FileWarning, stacklevel=3)

    def _source(self, options: dict[str, Any]) -> Source:
        """How to open the file anew: with its own options, except for these."""
        source, info = self._open_file.origin.source, self._file_info
        assert source
        options = {**source.options, **options}
        editing = self._open_file.origin.editing
        if editing and info.number == 0:
            self._open_file.flush()
            return Source(editing.path or self._image(), 0, options)
        if info.number != 0:
            options.pop("driver", None)  # It was meant for the file whose link led here.
        elif not isinstance(source.content, str) or _is_url(source.content):
            return source._replace(options=options)
        return Source(info.absolute_name, 0, options)

    def _open_anew(self, options: dict[str, Any]) -> File:
        """Open the same version of the file, with some other options."""
        opened = _core.OpenFile(
            *self._source(options), self._open_file.origin._replace(editing=None, is_writable=False)
        )
        opened.take_warnings()  # The first opening gave them.
        file = File.__new__(File)
        file._bind_root(opened)
        if not self.swmr_mode and not self._open_file.origin.editing and file._version != self._version:
            raise OSError(f"{self.filename}: the file changed while it was open")
        return file

    if TYPE_CHECKING:
        @classmethod
        def in_memory(cls: type[Self], file_image: Any = None, *, threads: int | None = None,
                      chunk_cache_bytes: int | None = None, no_external: bool | None = None,
                      trust_external: bool | None = None, block_size: int = 0, libver: object = None,
                      track_order: bool | None = None, rdcc_nbytes: int | None = None) -> Self: ...
    else:
        @classmethod
        def in_memory(cls, file_image=None, **options):
            """Make a file in memory, or open a copy of `file_image` there.

            `id.get_file_image()` gives its bytes.
            """
            if file_image is None:
                return cls("<in memory>", "w", driver="core", backing_store=False, **options)
            file = cls.__new__(cls)
            reading = library_options(**{name: options.get(name) for name in _READING_OPTIONS})
            try:
                settings = edit_options("r+", False, None, None, None, None, False)
                file._bind_edited(edit_image(bytes(file_image), "<in memory>", reading, settings), None)
            except OSError:
                return cls(
                    io.BytesIO(file_image), **options
                )  # What cannot be changed in place can still be read.
            return file

    def _image(self) -> bytes:
        if self._open_file.origin.editing and self._file_info.number == 0:
            return self._open_file.image()
        content, size, _ = self._source({})
        if not isinstance(content, str):
            return content if isinstance(content, bytes) else content(0, size)
        with open(content, "rb") as file:
            return file.read()

    @property
    def id(self) -> FileID:
        return FileID(self)

    @property
    def filename(self) -> str:
        """The name by which the file was opened. That of a URL has no password or query."""
        info = self._file_info
        if info.number != 0:
            return info.absolute_name
        return info.name or self._open_file.origin.description or ""

    @property
    def mode(self) -> str:
        if not self:
            raise ValueError("The file is closed")
        return "r+" if self._is_writable else "r"

    @property
    def _is_writable(self) -> bool:
        return self._open_file.origin.is_writable and self._file_info.number == 0

    @property
    def driver(self) -> str:
        return self._open_file.origin.driver or "sec2"

    @property
    def libver(self) -> tuple[str, str]:
        """Of a file that is written, it is what was asked for, which has no effect on the file."""
        if editing := self._open_file.origin.editing:
            return editing.libver or (_RELEASES[0], _RELEASES[-1])
        return _EARLIEST_READERS[self._file_info.superblock_version], "latest"

    @property
    def userblock_size(self) -> int:
        return self._file_info.user_block

    @property
    def swmr_mode(self) -> bool:
        """A writer may set it, which flushes. h5quill's readers can follow any file, with `swmr=True`."""
        origin = self._open_file.origin
        return origin.editing.swmr_mode if origin.editing else origin.swmr

    @swmr_mode.setter
    def swmr_mode(self, value: bool) -> None:
        editing = self._open_file.origin.editing
        if not value:
            raise ValueError("SWMR mode ends only when the file is closed")
        if not editing or not self._is_writable:
            raise ValueError("Only a file that is open for writing can be switched to SWMR mode")
        self.flush()
        editing.swmr_mode = True

    def flush(self) -> None:
        """Commit all changes: they are then in the file, whatever becomes of this process."""
        if self._open_file.origin.is_writable:
            flush(self._open_file)

    def close(self) -> None:
        """Commit all changes, and close the file and all that came from it.

        A read on another thread ends with an OSError. A file that an external link led to stays open until
        the one that has the link is closed.
        """
        if not self or self._file_info.number != 0:
            return
        opened = self._open_file
        editing = opened.origin.editing
        with turn_at(editing.path if editing else None):
            opened.close()
        if editing and editing.medium:
            editing.medium.close()

    def abort(self) -> None:
        """Give up all changes since the last `flush`, and close the file."""
        try:
            if self and self._is_writable:
                self._open_file.abandon()
        finally:
            self.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        if not self:
            return "<Closed HDF5 file>"
        return f'<HDF5 file "{os.path.basename(self.filename)}" (mode {self.mode})>'


def _bounds(libver: Any) -> tuple[str, str] | None:
    if libver is None:
        return None
    low, high = (libver, "latest") if isinstance(libver, str) else libver
    low, high = (_RELEASES[-1] if name == "latest" else name for name in (low, high))
    if low not in _RELEASES or high not in _RELEASES:
        raise ValueError(f"libver must be 'latest' or one of {', '.join(_RELEASES)}, or a pair of those")
    return low, high
