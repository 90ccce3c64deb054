"""An object pickles as the name of its file, the options that are no credentials, and its path."""
from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ._base import HLObject
from ._file import File
from ._references import Reference
from ._sources import Origin


def reopen(filename: str, origin: Origin, place: str | bytes | Reference | None, kind: type[HLObject]) -> Any:
    """Each object opens the file for itself, so that closing one affects no other."""
    file = File(filename, driver=origin.driver, swmr=origin.swmr, **origin.options)
    found = file if place is None else file[place]
    if type(found) is kind:
        return found
    if not issubclass(kind, type(found)):
        raise OSError(f"{filename}: {found.name} is no longer a {kind.__name__}")
    # A class of the user's own, whose __init__ pickle never calls.
    derived = kind.__new__(kind)
    derived._bind(found)
    return derived


def reduce_object(pickled: HLObject) -> tuple[Callable[..., Any], tuple[Any, ...]]:
    info = pickled._file_info
    origin = pickled._session.origin
    if origin.description is not None and info.number == 0:
        raise TypeError("Only a file that was opened by its path or URL can be pickled, and its objects")
    if info.number != 0:
        origin = origin._replace(driver=None, description=None)
    place = None if isinstance(pickled, File) else pickled.name or pickled.ref
    return reopen, (info.absolute_name, origin, place, type(pickled))
