"""What check, diff and recover return. The attributes are the keys of the commands' JSON."""
from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, NoReturn


def _refuse_truth(attribute: str) -> NoReturn:
    """An object is true by default, so `assert check(file)` would pass for any file."""
    raise TypeError(f"A report is neither true nor false; look at its .{attribute}")


@dataclass(frozen=True)
class Finding:
    """A flaw that `check` found."""

    severity: Literal["warning", "error", "unchecked"]
    cause: str
    path: str | None = None
    attribute: str | None = None
    offset: int | None = None  # in the file
    values: int | None = None  # the number of values that it affects
    first: list[int] | None = None  # the indices of the first of those
    last: list[int] | None = None


@dataclass(frozen=True)
class Remark:
    """What has become of an object, or of the whole file if `path` is None."""

    state: str
    path: str | None = None
    loss: bool = True


@dataclass(frozen=True)
class CheckReport:
    file: str
    verdict: Literal["sound", "damaged", "unchecked"]
    findings: list[Finding]
    summary: list[Remark] = field(default_factory=list)  # of each object that has lost values or links

    def __bool__(self) -> NoReturn:
        _refuse_truth("verdict")


@dataclass(frozen=True)
class RecoveryReport:
    source: str
    target: str
    verdict: Literal["all", "unsure", "part"]  # how much was recovered
    summary: list[Remark]
    objects: int  # that were written
    incomplete: int  # objects that have lost something
    unclaimed_bytes: int  # of the source, which belong to no object that was found

    def __bool__(self) -> NoReturn:
        _refuse_truth("verdict")


@dataclass(frozen=True)
class Mismatch:
    """Two elements that differ."""

    index: list[int]
    within: str  # the part that differs, such as ".position[2]"; empty for a plain element
    a: Any
    b: Any


@dataclass(frozen=True)
class Difference:
    """One way in which two objects differ. An attribute that does not apply to `what` is None or empty."""

    what: Literal["file", "object", "type", "shape", "values"]
    path: str | None = None
    path_in_b: str | None = None
    attribute: str | None = None
    file: str | None = None  # the name that two files share, if folders are compared
    member: str | None = None  # whose type differs
    a: Any = None  # the kind, type or shape on each side
    b: Any = None
    count: int | None = None  # of the elements that differ
    compared: int | None = None
    not_finite: int | None = None
    max_abs: float | None = None
    max_rel: float | None = None
    largest: Mismatch | None = None
    first: list[Mismatch] = field(default_factory=list)


@dataclass(frozen=True)
class Comparison:
    """The result of `diff`. As a str it is the command's text, followed by what could not be compared."""

    equal: bool  # All could be read, and nothing differs.
    complete: bool  # All could be read.
    differences: list[Difference]
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> NoReturn:
        _refuse_truth("equal")


# The classes of the objects that each key holds.
_NESTED: dict[type, dict[str, type]] = {
    CheckReport: {"findings": Finding, "summary": Remark}, RecoveryReport: {"summary": Remark},
    Comparison: {"differences": Difference}, Difference: {"largest": Mismatch, "first": Mismatch}}


def from_json(kind: type, parsed: Any) -> Any:
    """Turn an object of JSON, a list of them or null into the same of `kind`."""
    if isinstance(parsed, list):
        return [from_json(kind, item) for item in parsed]
    if parsed is None:
        return None
    for key, nested in _NESTED.get(kind, {}).items():
        if key in parsed:
            parsed[key] = from_json(nested, parsed[key])
    return kind(**parsed)
