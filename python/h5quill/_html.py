"""A group as a tree for notebooks. Its size is bounded, whatever the file holds."""
from __future__ import annotations

import html
import math
import os
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from ._base import HLObject
from ._dataset import Dataset
from ._dtypes import check_string_dtype
from ._file import File
from ._group import Group
from ._links import ExternalLink, SoftLink

_MOST_ROWS = 300
_MOST_LINKS_OF_GROUP = 50
_MOST_ATTRIBUTES_OF_OBJECT = 10
_MOST_ELEMENTS_OF_ATTRIBUTE = 8
_MOST_CHARACTERS = 100

# Damage, and what h5py's interface raises for a link that cannot be followed or a type that NumPy lacks.
_READ_ERRORS = (OSError, KeyError, RuntimeError, TypeError, ValueError)


@dataclass
class _Row:
    name: str | bytes
    detail: str = ""
    children: list[_Row] = field(default_factory=list)


def _or_error(describe: Callable[[], str]) -> str:
    try:
        return describe()
    except _READ_ERRORS as error:
        return f"unreadable: {error}"


def _describe_object(item: HLObject) -> str:
    if isinstance(item, Group):
        count = len(item._list_names()[0])
        return f"group of {count} {'member' if count == 1 else 'members'}"
    dtype = item._dtype
    type_name = "string" if check_string_dtype(dtype) else "compound" if dtype.names else str(dtype)
    return f"{type_name} {item.shape}" if isinstance(item, Dataset) else f"datatype {type_name}"


def _describe_attribute(owner: HLObject, name: str) -> str:
    attribute = owner.attrs._open(name)
    if math.prod(attribute.shape or ()) > _MOST_ELEMENTS_OF_ATTRIBUTE:
        return _describe_object(attribute)
    return f"= {owner.attrs[name]}"


class _Tree:
    """Rows are added level by level, so that the bound costs the deepest ones."""

    def __init__(self, top: Group, row: _Row) -> None:
        self._rows_left = _MOST_ROWS
        self._seen: set[HLObject] = {top}
        self._waiting: deque[tuple[HLObject, _Row]] = deque([(top, row)])

    def fill(self) -> None:
        while self._waiting:
            item, row = self._waiting.popleft()
            if not self._rows_left:
                continue
            try:
                self._add(row, *item.attrs._list_names(), _MOST_ATTRIBUTES_OF_OBJECT,
                          partial(self._attribute_row, item))
                if isinstance(item, Group):
                    self._add(row, *item._list_names(), _MOST_LINKS_OF_GROUP, partial(self._link_row, item))
            except _READ_ERRORS as error:
                row.children.append(_Row("", f"unreadable: {error}"))

    def _add(self, parent: _Row, names: list[str], loss: Exception | None, most: int,
             make_row: Callable[[str], _Row]) -> None:
        shown = names[:min(most, self._rows_left)]
        self._rows_left -= len(shown)
        parent.children += map(make_row, shown)
        if len(shown) < len(names):
            parent.children.append(_Row("", f"and {len(names) - len(shown)} more"))
        if loss:
            parent.children.append(_Row("", f"some are lost: {loss}"))

    def _attribute_row(self, owner: HLObject, name: str) -> _Row:
        return _Row(f"@{_as_text(name)}", _or_error(partial(_describe_attribute, owner, name)))

    def _link_row(self, group: Group, name: str) -> _Row:
        row = _Row(name)
        row.detail = _or_error(partial(self._follow, group, row))
        return row

    def _follow(self, group: Group, row: _Row) -> str:
        """Describe a link. Only a hard one is followed, so no other file is opened."""
        path = (row.name.encode() if isinstance(row.name, str) else row.name).replace(b"/", b"\\/")
        link = group.get(path, getlink=True)
        if isinstance(link, ExternalLink):
            return f"-> {_as_text(link.filename)}:{_as_text(link.path)}"
        if isinstance(link, SoftLink):
            return f"-> {_as_text(link.path)}"
        item = group[path]
        if item not in self._seen:
            self._seen.add(item)
            self._waiting.append((item, row))
        return _describe_object(item)


def _as_text(name: str | bytes) -> str:
    return name.decode(errors="backslashreplace") if isinstance(name, bytes) else name


def _escape(value: str | bytes) -> str:
    text = _as_text(value)
    if len(text) > _MOST_CHARACTERS:
        text = text[:_MOST_CHARACTERS] + "..."
    return html.escape("".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text))


def _as_html(row: _Row, is_open: bool = False) -> str:
    line = f'<b>{_escape(row.name)}</b> <span style="opacity:0.7">{_escape(row.detail)}</span>'
    if not row.children:
        return f'<div style="margin-left:1em">{line}</div>'
    children = "".join([_as_html(child) for child in row.children])
    return (f'<details{" open" if is_open else ""}><summary style="display:list-item">{line}</summary>'
            f'<div style="margin-left:1.5em">{children}</div></details>')


def tree_as_html(group: Group) -> str:
    name = os.path.basename(group.filename) if isinstance(group, File) else group.name or "(anonymous)"
    top = _Row(name, _or_error(partial(_describe_object, group)))
    _Tree(group, top).fill()
    # The classes keep Jupyter's MathJax from taking a name between dollar signs for a formula.
    return (f'<div class="tex2jax_ignore mathjax_ignore" style="font-family:monospace">'
            f"{_as_html(top, is_open=True)}</div>")
