"""Groups."""
from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._base import HLObject, refuse_writing
from ._dataset import Dataset
from ._ids import GroupID
from ._links import ExternalLink, HardLink, SoftLink, make_link
from ._mapping import KeysViewHDF5, NameMapping
from ._references import Reference

Result = TypeVar("Result")


class Group(_core.GroupNode, HLObject, NameMapping):
    """A mapping from names to groups, datasets and datatypes. A key may also be a path or a reference."""

    _known_names: tuple[list[str], Exception | None] | None = None

    @property
    def id(self) -> GroupID:
        return GroupID(self)

    def _list_names(self) -> tuple[list[str], Exception | None]:
        """An intact list is kept, as programs ask a group of a million links for its length in a loop.

        It is not kept beside a writer that is followed.
        """
        if self._known_names is None or self._known_names[1] or not self or self._open_file.origin.swmr:
            self._known_names = super()._list_names()
        return self._known_names

    def _dereference(self, reference: object) -> Any:
        """The extension calls this for a key that is no name."""
        if not isinstance(reference, Reference):
            raise TypeError(f"Accessing a group is done with bytes or str, not {type(reference)}")
        if reference._address is None:
            raise ValueError("Invalid HDF5 object reference")
        return self._open_reference(reference._address, reference._file)

    def __contains__(self, name: Any) -> bool:
        """Whether there is such a link, even one that leads nowhere."""
        return self._is_open and self._find_link(name) is not None

    def get(self, name: str | bytes | Reference, default: Any = None, getclass: bool = False,
            getlink: bool = False, elink_mode: str | None = None, elink_locking: object = None,
            elink_swmr: bool | None = None) -> Any:
        """The object, or with `getlink` the link to it, or with `getclass` the class of either."""
        if elink_mode not in (None, "r"):
            raise ValueError("h5quill only reads HDF5 files, so elink_mode must be r")
        if not getclass and not getlink:
            try:
                return self[name]
            except KeyError:
                return default
        if name not in self:
            return default
        assert not isinstance(name, Reference)
        if getlink:
            found = self._find_link(name)
            assert found
            link = make_link(*found)
            return type(link) if getclass else link
        try:
            return type(Group.__getitem__(self, name))  # a subclass may wrap what it finds
        except KeyError as error:
            raise RuntimeError(*error.args) from None

    def keys(self) -> KeysViewHDF5:
        if not self:
            raise ValueError("The file is closed")
        return KeysViewHDF5(self)

    def visit(self, func: Callable[[str], Result | None]) -> Result | None:
        """Call `func(name)` once for each object below the group, along hard links and in order of name.

        The first result that is not None ends the visit, and is returned.
        """
        result: Result | None = self._visit(func, False, False)
        return result

    def visititems(self, func: Callable[[str, Any], Result | None]) -> Result | None:
        """As `visit`, but call `func(name, object)`."""
        result: Result | None = self._visit(func, False, True)
        return result

    def visit_links(self, func: Callable[[str], Result | None]) -> Result | None:
        """As `visit`, but call `func(name)` for each link, of any kind."""
        result: Result | None = self._visit(func, True, False)
        return result

    def visititems_links(
            self, func: Callable[[str, HardLink | SoftLink | ExternalLink], Result | None]) -> Result | None:
        """As `visit_links`, but call `func(name, link)`."""
        result: Result | None = self._visit(lambda name, link: func(name, make_link(*link)), True, True)
        return result

    def _require(self, name: str | bytes, kind: type[Result]) -> Result:
        if name not in self:
            refuse_writing()
        found = self[name]
        if not isinstance(found, kind):
            raise TypeError(f"Incompatible object ({type(found).__name__}) already exists")
        return found

    def require_group(self, name: str | bytes) -> Group:
        """A group that must exist already."""
        return self._require(name, Group)

    def require_dataset(self, name: str | bytes, shape: int | tuple[int, ...], dtype: DTypeLike,
                        exact: bool = False, **options: Any) -> Dataset:
        """A dataset that must exist already, with this shape or `maxshape` and a dtype that holds `dtype`."""
        dataset = self._require(name, Dataset)
        shape = (shape,) if isinstance(shape, int) else shape
        if shape != dataset.shape and ("maxshape" not in options or options["maxshape"] != dataset.maxshape):
            raise TypeError(f"Shapes do not match (existing {dataset.shape} vs new {shape})")
        fits = dataset.dtype == dtype if exact else np.can_cast(dtype, dataset.dtype)
        if not fits:
            raise TypeError(f"Datatypes do not match (existing {dataset.dtype} vs new {dtype})")
        return dataset

    def _repr_html_(self) -> str | None:
        """The tree that a notebook shows."""
        from ._html import tree_as_html
        return tree_as_html(self) if self else None

    def __repr__(self) -> str:
        if not self:
            return "<Closed HDF5 group>"
        name = "(anonymous)" if self.name is None else f'"{self.name}"'
        return f"<HDF5 group {name} ({len(self._list_names()[0])} members)>"

    create_group = create_dataset = create_dataset_like = refuse_writing
    create_virtual_dataset = build_virtual_dataset = copy = move = refuse_writing
