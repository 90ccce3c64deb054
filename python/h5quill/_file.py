"""Files."""
from __future__ import annotations

import io
import os
import warnings
from typing import IO, TYPE_CHECKING, Any, TypeVar

from . import _core
from ._base import FileWarning, refuse_writing
from ._group import Group
from ._ids import FileID, ObjectID
from ._sources import Source, _is_url, library_options, open_source

Self = TypeVar("Self", bound="File")
_Text = str | bytes | None

_WRITING_MODES = ("r+", "w", "w-", "x", "a")

# The earliest release of HDF5 that reads each version of the superblock, by h5py's name for it.
_EARLIEST_READERS = ("earliest", "earliest", "v108", "v110")

_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_SMALLEST_USER_BLOCK = 512


class File(Group):
    """An HDF5 file, open for reading, and its root group.

    `name` is a path, a URL that starts with http://, https:// or s3://, or a binary file-like object.
    The arguments are h5py's; those that only matter to a writer or tune libhdf5 have no effect. Beside them:

    threads            the most that one read decodes on; by default every usable core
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
                 threads: int | None = None, chunk_cache_bytes: int | None = None,
                 no_external: bool | None = None, trust_external: bool | None = None,
                 bearer_token: _Text = None, s3_endpoint: _Text = None, s3_region: _Text = None,
                 s3_key_id: _Text = None, s3_secret: _Text = None, s3_session_token: _Text = None,
                 s3_requester_pays: bool | None = None,
                 # The options of h5py's drivers. Only those of ros3, which come first, have an effect.
                 aws_region: _Text = None, secret_id: _Text = None, secret_key: _Text = None,
                 session_token: _Text = None, backing_store: bool = False, block_size: int = 0,
                 memb_size: int = 0, alignment: int = 0, cbuf_size: int = 0,
                 track_times: bool | None = None) -> None:
        if isinstance(name, ObjectID):
            self._bind_root(name._node)
            return
        if mode in _WRITING_MODES:
            refuse_writing()
        if mode != "r":
            raise ValueError("Invalid mode; h5quill only reads, so it must be r")
        if chunk_cache_bytes is None and rdcc_nbytes is not None:
            chunk_cache_bytes = max(int(rdcc_nbytes), 1)
        options = library_options(
            threads=threads, chunk_cache_bytes=chunk_cache_bytes, no_external=no_external,
            trust_external=trust_external, bearer_token=bearer_token, s3_endpoint=s3_endpoint,
            s3_region=aws_region or s3_region, s3_key_id=secret_id or s3_key_id,
            s3_secret=secret_key or s3_secret, s3_session_token=session_token or s3_session_token,
            s3_requester_pays=s3_requester_pays)
        self._open(name, driver, swmr, options)

    @classmethod
    def _open_with(cls, source: Any, options: dict[str, Any]) -> File:
        """Open with any fields of h5q_options."""
        file = cls.__new__(cls)
        file._open(source, None, False, options)
        return file

    def _open(self, source: Any, driver: str | None, swmr: bool, options: dict[str, Any]) -> None:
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
        if info.number != 0:
            options.pop("driver", None)  # It was meant for the file whose link led here.
        elif not isinstance(source.content, str) or _is_url(source.content):
            return source._replace(options=options)
        return Source(info.absolute_name, 0, options)

    def _open_anew(self, options: dict[str, Any]) -> File:
        """Open the same version of the file, with some other options."""
        opened = _core.OpenFile(*self._source(options), self._open_file.origin)
        opened.take_warnings()  # The first opening gave them.
        file = File.__new__(File)
        file._bind_root(opened)
        if not self.swmr_mode and file._version != self._version:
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
            """Open a file whose bytes are `file_image`, with the options of File."""
            if file_image is None:
                refuse_writing()
            return cls(io.BytesIO(file_image), **options)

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
        return "r"

    @property
    def driver(self) -> str:
        return self._open_file.origin.driver or "sec2"

    @property
    def libver(self) -> tuple[str, str]:
        return _EARLIEST_READERS[self._file_info.superblock_version], "latest"

    @property
    def userblock_size(self) -> int:
        return self._file_info.user_block

    @property
    def swmr_mode(self) -> bool:
        return self._open_file.origin.swmr

    def flush(self) -> None:
        """Does nothing, as nothing is written."""

    def close(self) -> None:
        """Close the file and all that came from it. A read on another thread ends with an OSError.

        A file that an external link led to stays open until the one that has the link is closed.
        """
        if self and self._file_info.number == 0:
            self._open_file.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        if not self:
            return "<Closed HDF5 file>"
        return f'<HDF5 file "{os.path.basename(self.filename)}" (mode r)>'


def is_hdf5(fname: str | bytes | os.PathLike[Any]) -> bool:
    """Whether a local file has HDF5's signature, at its start or after a user block."""
    if not os.path.isfile(fname):
        return False
    with open(fname, "rb") as file:
        offset = 0
        while found := os.pread(file.fileno(), len(_SIGNATURE), offset):
            if found == _SIGNATURE:
                return True
            offset = max(2 * offset, _SMALLEST_USER_BLOCK)
    return False
