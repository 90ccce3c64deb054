"""An object pickles as the name of its file, the options that are no credentials, and its path."""
from __future__ import annotations

import os
from typing import Any
from weakref import WeakValueDictionary

from ._base import HLObject
from ._file import File
from ._references import Reference
from ._sources import Origin


def open_without_query(url: str, version: int, **options: Any) -> File:
    """A query may hold a credential, so it is not pickled. It may also have chosen the file."""
    cause = "it was opened with a query, which a pickle leaves out"
    try:
        file = File(url, **options)
    except OSError as error:
        error.add_note(f"{url}: {cause}")
        raise
    if file._version != version:
        raise OSError(f"{url}: {cause}, and without that the server gives another file or version")
    return file


def open_again(filename: str, origin: Origin, version: int) -> File:
    options: dict[str, Any] = {"driver": origin.driver, "swmr": origin.swmr, **origin.options}
    return open_without_query(filename, version, **options) if origin.has_query else File(filename, **options)


class PickledFile:
    """Unpickles as a File."""

    def __init__(self, filename: str, origin: Origin, version: int) -> None:
        self._arguments = filename, origin, version

    def __reduce__(self) -> tuple[Any, ...]:
        return open_again, self._arguments


# A pickler keeps what it has written, and writes it once. So all objects of a file in one pickle get the same
# PickledFile from here, and share one descriptor and one cache when they are unpickled.
_pickled_files: WeakValueDictionary[tuple[object, str, int], PickledFile] = WeakValueDictionary()


def reopen(file: File, place: str | bytes | Reference | None, kind: type[HLObject],
           version: int) -> Any:
    """The version is unused. Dask takes equal pickles for the same data, so it makes them differ."""
    found = File(file.id) if place is None else file[place]
    if type(found) is kind:
        return found
    if not issubclass(kind, type(found)):
        raise OSError(f"{file.filename}: {found.name} is no longer a {kind.__name__}")
    # A class of the user's own, whose __init__ pickle never calls.
    derived = kind.__new__(kind)
    derived._bind(found)
    return derived


def _check_keeps_name(pickled: HLObject) -> None:
    info = pickled._file_info
    try:
        status = os.stat(info.absolute_name)
    except OSError:
        return  # A URL is no path, and a family or a split file has the name of none of its members.
    if (status.st_dev, status.st_ino) != pickled._identity[:2]:
        raise OSError(f"{info.name}: another file has taken its name, so it cannot be pickled")


def reduce_object(pickled: HLObject) -> tuple[Any, ...]:
    info = pickled._file_info
    origin = pickled._open_file.origin._replace(source=None)
    if origin.editing:
        raise TypeError("A file that is open for writing cannot be pickled, nor can its objects")
    if origin.description is not None and info.number == 0:
        raise TypeError("Only a file that was opened by its path or URL can be pickled, and its objects")
    if info.number != 0:
        origin = origin._replace(driver=None, description=None, has_query=False)
    place = None if isinstance(pickled, File) else pickled.name or pickled.ref
    # What the user has set on the object, without what it keeps of its file.
    state = {name: value for name, value in vars(pickled).items() if not name.startswith("_known_")}
    _check_keeps_name(pickled)
    version = pickled.file._version
    file = _pickled_files.setdefault((pickled._open_file, info.absolute_name, version),
                                     PickledFile(info.absolute_name, origin, version))
    return reopen, (file, place, type(pickled), pickled._version), state or None
