"""Groups."""
from __future__ import annotations

import contextlib
import os
import posixpath
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._base import HLObject
from ._config import config
from ._dataset import Dataset
from ._datatype import Datatype
from ._foreign import as_our_object, is_foreign
from ._ids import GroupID
from ._links import EXTERNAL, HARD, SOFT, ExternalLink, HardLink, SoftLink, encode_name, make_link
from ._mapping import KeysViewHDF5, NameMapping
from ._new_dataset import DATATYPE, GROUP, as_shape, make_dataset, tracking
from ._references import Reference
from ._spelling import NO_ADDRESS, Spelling, spell, type_of
from ._virtual import VirtualLayout
from .h5z import FILTER_RESERVED

Result = TypeVar("Result")


class Group(_core.GroupNode, HLObject, NameMapping):
    """A mapping from names to groups, datasets and datatypes. A key may also be a path or a reference."""

    _known_count: tuple[int, int] | None = None  # after the file's count of changes at the time

    @property
    def id(self) -> GroupID:
        return GroupID(self)

    def _list_names(self) -> tuple[list[str], Exception | None]:
        """The count is noted, as list() asks for it next."""
        changes = self._open_file.changes
        names, damage = super()._list_names()
        self._known_count = None if damage else (changes, len(names))
        return names, damage

    def __len__(self) -> int:
        """It is kept, as an old-style group must be read to be counted, and programs ask in a loop.

        It is not kept beside a writer that is followed.
        """
        opened, known = self._open_file, self._known_count
        changes = opened.changes
        if not (known and known[0] == changes and self and not opened.origin.swmr):
            known = self._known_count = changes, self._count_names()
        return known[1]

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
            raise ValueError("The target of an external link is only read, so elink_mode must be r")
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

    # ---- Writing ----

    def create_group(self, name: str | bytes | None, track_order: bool | None = None, *,
                     track_times: bool | None = False) -> Group:
        """Make a group, and those on the way to it. `track_order` lists members as they were made."""
        made: Group = self._make(name, ValueError, GROUP, *tracking(track_order, track_times))
        return made

    def create_dataset(self, name: str | bytes | None, shape: Any = None, dtype: Any = None, data: Any = None,
                       **kwds: Any) -> Dataset:
        """Make a dataset from `data`, or one of this `shape` and `dtype`. The keywords are h5py's.

        chunks, maxshape     the shape of a chunk, and that to which the dataset may grow, with None for any
        compression          "gzip", "lzf", "szip", "zstd", "lz4", "bzip2", "blosc", "bitshuffle", or a filter
        compression_opts     its level or options
        shuffle, fletcher32, scaleoffset, fillvalue, fill_time, external, track_order, track_times
        """
        if shape is None and dtype is None and not kwds and not config.track_order:
            made = self._make_plain(name, data, ValueError)
            if made is not None:
                return made
        # h5py makes the parent as create_group does, and so not with the settings of the groups above it.
        parent = posixpath.dirname(name.rstrip("/")) if isinstance(name, str) else ""
        if parent and self._tracking[0] != config.track_order:
            self.require_group(parent)
        return make_dataset(self, name, ValueError, shape, dtype, data, **kwds)

    def create_dataset_like(self, name: str | bytes | None, other: Any, **kwupdate: Any) -> Dataset:
        """Make a dataset with the shape, dtype and storage of another, except for these keywords."""
        settings = other.id.get_create_plist()
        like = {
            key: getattr(other, key)
            for key in (
                "shape",
                "dtype",
                "chunks",
                "compression",
                "compression_opts",
                "scaleoffset",
                "shuffle",
                "fletcher32",
                "fillvalue",
            )
        }
        like.update(
            track_times=settings.get_obj_track_times(), track_order=settings.get_attr_creation_order() > 0
        )
        if other.maxshape != other.shape:
            like["maxshape"] = other.maxshape
        if like["compression"] == "unknown":
            stages = (settings.get_filter(i) for i in range(settings.get_nfilters()))
            like["compression"], _, like["compression_opts"], _ = next(
                s for s in stages if s[0] >= FILTER_RESERVED
            )
        if "compression" in kwupdate:
            del like["compression_opts"]
        if other.dtype.hasobject and not isinstance(like["fillvalue"], bytes) or not np.any(
                np.frombuffer(np.asarray(like["fillvalue"]).tobytes(), np.uint8)):
            del like["fillvalue"]
        return self.create_dataset(name, **{**like, **kwupdate})

    def create_virtual_dataset(self, name: str | bytes | None, layout: VirtualLayout,
                               fillvalue: Any = None) -> Dataset:
        """Make a dataset whose values come from others."""
        return layout._make(self, name, fillvalue)

    @contextlib.contextmanager
    def build_virtual_dataset(self, name: str | bytes, shape: Any, dtype: Any, maxshape: Any = None,
                              fillvalue: Any = None) -> Iterator[VirtualLayout]:
        """Yield a VirtualLayout, and make its dataset when the `with` block ends."""
        layout = VirtualLayout(shape, dtype, maxshape)
        yield layout
        self.create_virtual_dataset(name, layout, fillvalue)

    def _commit_type(self, name: str | bytes, spelling: Spelling) -> Datatype:
        made: Datatype = self._make(name, KeyError, DATATYPE, False, False,
                                    type_of(spelling._replace(address=NO_ADDRESS)))
        return made

    def __setitem__(self, name: str | bytes, obj: Any) -> None:
        """Give an object another name, store a link, commit a dtype, or else make a dataset."""
        if not isinstance(name, (str, bytes)):
            raise TypeError(f"A name should be string or bytes, not {type(name)}")
        if not config.track_order and self._make_plain(name, obj, OSError) is not None:
            return
        if isinstance(obj, HLObject) or is_foreign(obj):
            if is_foreign(obj) or obj._identity[:2] != self._identity[:2]:
                raise OSError(
                    "Unable to create link (interfile hard links are not allowed); `copy` makes a copy"
                )
            if not obj:
                raise ValueError("The object is closed")
            self._make_link(name, OSError, HARD, obj._identity[-1])
        elif isinstance(obj, SoftLink):
            self._make_link(name, OSError, SOFT, 0, encode_name(obj.path))
        elif isinstance(obj, ExternalLink):
            self._make_link(name, RuntimeError, EXTERNAL, 0, encode_name(obj.path), os.fsencode(obj.filename))
        elif isinstance(obj, np.dtype):
            self._commit_type(name, spell(obj))
        else:
            make_dataset(self, name, OSError, data=obj)

    def __delitem__(self, name: str | bytes) -> None:
        self._unlink(name)

    def move(self, source: str | bytes, dest: str | bytes) -> None:
        """Give a link another path."""
        if source != dest:
            self._move(source, dest)

    def copy(
        self,
        source: Any,
        dest: Group | str | bytes,
        name: str | bytes | None = None,
        shallow: bool = False,
        expand_soft: bool = False,
        expand_external: bool = False,
        expand_refs: bool = False,
        without_attrs: bool = False,
    ) -> None:
        """Copy an object, of any file, and all under it: to the path `dest`, or into that group as `name`."""
        if isinstance(source, (str, bytes)):
            own_name = source
            try:
                source = self[source]
            except KeyError as error:
                raise RuntimeError(f"Unable to copy: {error.args[0]}") from None
        else:
            own_name = source.name
        if isinstance(dest, Group):
            group = dest
            path = name if name is not None else posixpath.basename(encode_name(own_name).rstrip(b"/"))
        elif isinstance(dest, (str, bytes)):
            group, path = self, dest
        else:
            raise TypeError("A copy goes to a path or into a Group")
        with as_our_object(source) as original:
            group._copy(original, path, shallow, expand_soft, expand_external, expand_refs, without_attrs)

    def _require(self, name: str | bytes, kind: type[Result], make: Callable[[], Result]) -> Result:
        if name not in self:
            try:
                return make()
            except ValueError:
                if name not in self:  # Otherwise another thread has just made it.
                    raise
        found = self[name]
        if not isinstance(found, kind):
            raise TypeError(f"Incompatible object ({type(found).__name__}) already exists")
        return found

    def require_group(self, name: str | bytes) -> Group:
        """Open a group, or make it if there is none."""
        return self._require(name, Group, lambda: self.create_group(name))

    def require_dataset(self, name: str | bytes, shape: int | tuple[int, ...], dtype: DTypeLike,
                        exact: bool = False, **options: Any) -> Dataset:
        """Make a dataset, or open one that has this shape or `maxshape` and a dtype that holds `dtype`."""
        if name not in self:
            return self._require(name, Dataset, lambda: self.create_dataset(name, shape, dtype, **options))
        dataset = self._require(name, Dataset, lambda: self.create_dataset(name, shape, dtype, **options))
        shape = None if shape is None else as_shape(shape)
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
