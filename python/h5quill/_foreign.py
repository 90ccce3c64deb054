"""The objects of the real h5py, as the source of a copy."""
from __future__ import annotations

import contextlib
import io
import os
from collections.abc import Iterator
from typing import Any

from ._base import HLObject


def is_foreign(given: object) -> bool:
    return any(kind.__name__ == "HLObject" and kind is not HLObject for kind in type(given).__mro__)


@contextlib.contextmanager
def as_our_object(given: Any) -> Iterator[HLObject]:
    """One of h5py's is flushed, and opened again here."""
    from ._file import File
    if isinstance(given, HLObject):
        yield given
        return
    if not is_foreign(given) or given.name is None:
        raise TypeError(
            f"The source must be a path, or a group, dataset or datatype that has one, not {given!r}"
        )
    theirs = given.file
    theirs.flush()
    is_on_disk = theirs.driver not in ("core", "fileobj") and os.path.exists(theirs.filename)
    # With swmr=True, a file that h5py has open for writing gives no warning.
    with File(
        theirs.filename if is_on_disk else io.BytesIO(theirs.id.get_file_image()), swmr=is_on_disk
    ) as ours:
        yield ours[given.name]
