"""The kinds of link, as `Group.get(name, getlink=True)` gives them."""
from __future__ import annotations

import operator
import os
from typing import Any

# The values of h5q_link.
HARD, SOFT, EXTERNAL = range(3)


class HardLink:
    """A link that holds the address of its object."""


class SoftLink:
    """A link to a path in the same file."""

    _path = property(operator.attrgetter("path"))  # h5py's name for it, which programs read

    def __init__(self, path: str) -> None:
        self.path = path

    def __repr__(self) -> str:
        return f'<SoftLink to "{self.path}">'


class ExternalLink:
    """A link to a path in another file."""

    _path, _filename = property(operator.attrgetter("path")), property(operator.attrgetter("filename"))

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


def encode_name(name: str | bytes) -> bytes:
    return name if isinstance(name, bytes) else name.encode()


def make_link(kind: int, target: bytes | None, file: bytes | None) -> Link:
    if kind == HARD:
        return HardLink()
    if kind == SOFT:
        return SoftLink(decode_name(target or b""))
    if kind == EXTERNAL:
        return ExternalLink(file or b"", decode_name(target or b""))
    raise TypeError("Unknown link type")
