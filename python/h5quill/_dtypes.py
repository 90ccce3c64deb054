"""h5py's special dtypes, which carry in their metadata what NumPy has no type for."""
from __future__ import annotations

import codecs
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ._references import Reference, RegionReference


class string_info(NamedTuple):
    encoding: str
    length: int | None


def with_metadata(dtype: DTypeLike, **metadata: Any) -> np.dtype[Any]:
    tagged: np.dtype[Any] = np.dtype(dtype, metadata=metadata)  # type: ignore[call-overload]
    return tagged


def _metadata(dt: np.dtype[Any], key: str) -> Any:
    return (getattr(dt, "metadata", None) or {}).get(key)


# h5py takes an enum with these members for NumPy's bool.
BOOLEAN_MEMBERS = {"FALSE": 0, "TRUE": 1}

ref_dtype = with_metadata("O", ref=Reference)
regionref_dtype = with_metadata("O", ref=RegionReference)


def string_dtype(encoding: str = "utf-8", length: int | None = None) -> np.dtype[Any]:
    """The dtype of strings in "utf-8" or "ascii", of `length` bytes or, without that, of variable length."""
    try:
        encoding = codecs.lookup(encoding).name
    except LookupError:
        pass
    if encoding not in ("ascii", "utf-8"):
        raise ValueError(f"Invalid encoding ({encoding!r}); 'utf-8' or 'ascii' allowed")
    if length is None:
        return with_metadata("O", vlen=str if encoding == "utf-8" else bytes)
    if not isinstance(length, (int, np.integer)):
        raise TypeError(f"length must be integer or None (got {length!r})")
    return with_metadata(f"S{length}", h5py_encoding=encoding)


def vlen_dtype(basetype: Any) -> np.dtype[Any]:
    """The dtype of sequences of `basetype`."""
    return with_metadata("O", vlen=basetype)


def enum_dtype(values_dict: dict[Any, int], basetype: DTypeLike = np.uint8) -> np.dtype[Any]:
    """The dtype of an enumeration, given the value of each name."""
    if np.dtype(basetype).kind not in "iu":
        raise TypeError("Only integer types can be used as enums")
    return with_metadata(basetype, enum=values_dict)


def opaque_dtype(np_dtype: DTypeLike) -> np.dtype[Any]:
    """The dtype of values, such as times, that h5py stores as opaque bytes with their dtype as the tag."""
    dtype = np.dtype(np_dtype)
    if dtype.kind == "O" or dtype.names is not None or dtype.subdtype is not None or dtype.itemsize == 0:
        raise TypeError(f"{dtype!r} cannot be stored as opaque data")
    return with_metadata(dtype, h5py_opaque=True)


def complex_compat_dtype(complex_dtype: DTypeLike, names: tuple[str, str] = ("r", "i")) -> np.dtype[Any]:
    """The compound of two floats that stands for a complex type."""
    dtype = np.dtype(complex_dtype)
    if dtype.kind != "c":
        raise TypeError(f"{dtype!r} is not a complex dtype")
    return np.dtype([(name, f"{dtype.byteorder}f{dtype.itemsize // 2}") for name in names])


def special_dtype(**kwds: Any) -> np.dtype[Any]:
    """The older form of the functions above: one of `vlen=base`, `enum=(base, values)` and `ref=class`."""
    if len(kwds) != 1:
        raise TypeError("Exactly one keyword may be provided")
    (name, value), = kwds.items()
    if name == "vlen":
        return vlen_dtype(value)
    if name == "enum":
        return enum_dtype(value[1], value[0])
    if name != "ref":
        raise TypeError(f'Unknown special type "{name}"')
    if value not in (Reference, RegionReference):
        raise ValueError("Ref class must be Reference or RegionReference")
    return with_metadata("O", ref=value)


def check_vlen_dtype(dt: np.dtype[Any]) -> Any:
    """The base of a variable-length type: a dtype, str or bytes. None for any other."""
    return str if getattr(dt, "kind", None) == "T" else _metadata(dt, "vlen")


def check_string_dtype(dt: np.dtype[Any]) -> string_info | None:
    """The encoding and length of a string type. None for any other."""
    base = check_vlen_dtype(dt)
    if base is str:
        return string_info("utf-8", None)
    if base is bytes:
        return string_info("ascii", None)
    if dt.kind == "S":
        return string_info(_metadata(dt, "h5py_encoding") or "ascii", dt.itemsize)
    return None


def check_enum_dtype(dt: np.dtype[Any]) -> dict[str, int] | None:
    """The value of each name of an enumeration. None for any other type."""
    values: dict[str, int] | None = _metadata(dt, "enum")
    return values


def check_opaque_dtype(dt: np.dtype[Any]) -> bool:
    """Whether the dtype came from the tag of an opaque type."""
    return bool(_metadata(dt, "h5py_opaque"))


def check_ref_dtype(dt: np.dtype[Any]) -> type[Reference] | None:
    """Reference or RegionReference. None for any other type."""
    kind: type[Reference] | None = _metadata(dt, "ref")
    return kind


def check_complex_dtype(dt: np.dtype[Any],
                        names: tuple[str, str] | None = ("r", "i")) -> np.dtype[Any] | None:
    """The complex dtype that `dt` is, or stands for as two floats with these names. Otherwise None."""
    if dt.kind == "c":
        return dt
    if dt.names is None or len(dt.names) != 2 or (names is not None and dt.names != tuple(names)):
        return None
    half = dt[0]
    if half != dt[1] or half.kind != "f" or half.itemsize < 4:
        return None
    return np.dtype(f"{half.byteorder}c{2 * half.itemsize}")


def check_dtype(**kwds: np.dtype[Any]) -> Any:
    """The older form of the checks above: one of `vlen=dtype`, `enum=dtype` and `ref=dtype`."""
    if len(kwds) != 1:
        raise TypeError("Exactly one keyword may be provided")
    (name, dtype), = kwds.items()
    if name not in ("vlen", "enum", "ref"):
        raise TypeError(f'Unknown special type "{name}"')
    return _metadata(dtype, name)
