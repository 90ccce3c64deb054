"""Python's slices and values in the notation of --at and --slice, which the library takes."""
from __future__ import annotations

from collections.abc import Iterable, Mapping


def _spell_bounds(separator: str, *bounds: object) -> str:
    return separator.join("" if bound is None else str(bound) for bound in bounds)


def _spell_values(wanted: object) -> str:
    if not isinstance(wanted, slice):
        return str(wanted)
    if wanted.step is not None:
        raise ValueError("a range of a coordinate takes no step; `slices` selects by index")
    return _spell_bounds("..", wanted.start, wanted.stop)


def spell_key(key: object) -> str:
    if isinstance(key, tuple):
        return ",".join(spell_key(part) for part in key) or "..."
    if isinstance(key, slice):
        return _spell_bounds(":", key.start, key.stop, key.step)
    return "..." if key is Ellipsis else str(key)


def spell_terms(terms: Mapping[str, object]) -> list[str]:
    """A term for each value, where a list gives several."""
    spelled = []
    for name, wanted in terms.items():
        values = list(wanted) if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
        if not values:
            raise ValueError(f"The list of values for {name!r} is empty")
        spelled += [f"{name}={_spell_values(value)}" for value in values]
    return spelled
