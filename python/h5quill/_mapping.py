"""What groups and attributes have in common: h5py's kind of mapping."""
from __future__ import annotations

from collections.abc import ItemsView, Iterator, KeysView, MutableMapping, ValuesView
from typing import TYPE_CHECKING, Any


class NameMapping(MutableMapping[str, Any]):
    if TYPE_CHECKING:
        def _list_names(self) -> tuple[list[str], Exception | None]: ...
        def _count_names(self) -> int: ...

    def __iter__(self) -> Iterator[str]:
        names, damage = self._list_names()
        return _names_then_error(names, damage) if damage else iter(names)

    def __reversed__(self) -> Iterator[str]:
        return reversed(list(self))

    def __len__(self) -> int:
        return self._count_names()

    def keys(self) -> KeysView[str]:
        return KeysViewHDF5(self)

    def values(self) -> ValuesView[Any]:
        return ValuesViewHDF5(self)

    def items(self) -> ItemsView[str, Any]:
        return ItemsViewHDF5(self)

    def _ipython_key_completions_(self) -> list[str]:
        return sorted(name for name in self if isinstance(name, str))


def _names_then_error(names: list[str], damage: Exception) -> Iterator[str]:
    """A loop over a damaged object gets the intact names, and then the exception for the rest."""
    yield from names
    raise damage


class KeysViewHDF5(KeysView[str]):
    _mapping: Any

    def __reversed__(self) -> Iterator[str]:
        return reversed(list(self))

    def __repr__(self) -> str:
        return f"<KeysViewHDF5 {list(self)}>"


class ValuesViewHDF5(ValuesView[Any]):
    """A link that leads nowhere has the value None."""

    _mapping: Any

    def __contains__(self, value: object) -> bool:
        return any(value == own for own in self)

    def __iter__(self) -> Iterator[Any]:
        return map(self._mapping.get, self._mapping)

    def __reversed__(self) -> Iterator[Any]:
        return map(self._mapping.get, reversed(list(self._mapping)))


class ItemsViewHDF5(ItemsView[str, Any]):
    _mapping: Any

    def __contains__(self, item: Any) -> bool:
        name, value = item
        return name in self._mapping and bool(value == self._mapping.get(name))

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        mapping = self._mapping
        for name in mapping:
            yield name, mapping.get(name)

    def __reversed__(self) -> Iterator[tuple[str, Any]]:
        for name in reversed(list(self._mapping)):
            yield name, self._mapping.get(name)
