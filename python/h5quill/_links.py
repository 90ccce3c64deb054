"""The kinds of link, as `Group.get(name, getlink=True)` gives them."""
from __future__ import annotations

import os
from typing import Any

# The values of h5q_link.
_HARD, _SOFT, _EXTERNAL = range(3)


class HardLink:
    """A link that holds the address of its object."""


class SoftLink:
    """A link to a path in the same file."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __repr__(self) -> str:
        return f'<SoftLink to "{self.path}">'


class ExternalLink:
    """A link to a path in another file."""

    def __init__(self, filename: str | bytes | os.PathLike[Any], path: str) -> None:
        self.filename = os.fsdecode(filename)
        self.path = path

    def __repr__(self) -> str:
        return f'<ExternalLink to "{self.path}" in file "{self.filename}">'


Link = HardLink | SoftLink | ExternalLink


def decode_name(name: bytes) -> Any:
    """As in h5py, a name that is not UTF-8 stays bytes."""
    try:
        return name.decode()
    except UnicodeDecodeError:
        return name


def make_link(kind: int, target: bytes | None, file: bytes | None) -> Link:
    if kind == _HARD:
        return HardLink()
    if kind == _SOFT:
        return SoftLink(decode_name(target or b""))
    if kind == _EXTERNAL:
        return ExternalLink(file or b"", decode_name(target or b""))
    raise TypeError("Unknown link type")
