"""The part of h5py.h5t that libraries use: the dtype functions, and the types of strings and enums."""
from __future__ import annotations

from typing import Any

import numpy as np

from ._datatype_ids import (VARIABLE, TypeArrayID, TypeAtomicID, TypeCompositeID, TypeCompoundID, TypeEnumID,
                            TypeFloatID, TypeID, TypeIntegerID, TypeOpaqueID, TypeReferenceID, TypeStringID,
                            TypeVlenID, type_id)
from ._dtypes import (check_dtype, check_enum_dtype, check_opaque_dtype, check_ref_dtype, check_string_dtype,
                      check_vlen_dtype, enum_dtype, opaque_dtype, ref_dtype, regionref_dtype, special_dtype,
                      string_dtype, string_info, vlen_dtype)
from ._lacking import lacking
from ._spelling import (ARRAY, BITFIELD, COMPLEX, COMPOUND, ENUM, FLOAT, INTEGER, OPAQUE, REFERENCE, SEQUENCE,
                        STRING, TIME, Spelling, enum_of, spell)

__all__ = [
    "check_dtype",
    "check_enum_dtype",
    "check_opaque_dtype",
    "check_ref_dtype",
    "check_string_dtype",
    "check_vlen_dtype",
    "enum_dtype",
    "opaque_dtype",
    "ref_dtype",
    "regionref_dtype",
    "special_dtype",
    "string_dtype",
    "string_info",
    "vlen_dtype",
    "py_create",
    "enum_create",
    "TypeID",
    "TypeArrayID",
    "TypeAtomicID",
    "TypeCompositeID",
    "TypeCompoundID",
    "TypeEnumID",
    "TypeFloatID",
    "TypeIntegerID",
    "TypeOpaqueID",
    "TypeReferenceID",
    "TypeStringID",
    "TypeVlenID",
    "ARRAY",
    "BITFIELD",
    "COMPLEX",
    "COMPOUND",
    "ENUM",
    "FLOAT",
    "INTEGER",
    "OPAQUE",
    "REFERENCE",
    "STRING",
    "TIME",
    "VLEN",
    "VARIABLE",
]

VLEN = SEQUENCE
ORDER_LE, ORDER_BE = range(2)
SGN_NONE, SGN_2 = range(2)
CSET_ASCII, CSET_UTF8 = range(2)
STR_NULLTERM, STR_NULLPAD, STR_SPACEPAD = range(3)

C_S1 = type_id(Spelling(STRING, 1))


def py_create(dtype: Any, logical: bool = False) -> TypeID:
    """The type of a dtype. Only with `logical` does an enum stay one."""
    return type_id(spell(np.dtype(dtype), logical))


def enum_create(base: TypeID) -> TypeID:
    return type_id(enum_of(base._spelling, {}))


def _dtypes_of_numbers() -> dict[str, str]:
    sizes = {"i": (8, 16, 32, 64), "u": (8, 16, 32, 64), "f": (16, 32, 64)}
    names = {"i": ("STD_I", "NATIVE_INT"), "u": ("STD_U", "NATIVE_UINT"), "f": ("IEEE_F", "NATIVE_FLOAT")}
    found = {"NATIVE_FLOAT": "f4", "NATIVE_DOUBLE": "f8"}
    for kind, (standard, native) in names.items():
        for bits in sizes[kind]:
            found |= {
                f"{standard}{bits}LE": f"<{kind}{bits // 8}",
                f"{standard}{bits}BE": f">{kind}{bits // 8}",
                f"{native}{bits}": f"{kind}{bits // 8}",
            }
    return found


def __getattr__(name: str) -> Any:
    """The types of numbers, such as STD_I32LE, are made when they are asked for."""
    dtype = _dtypes_of_numbers().get(name)
    return py_create(dtype) if dtype else lacking(__name__)(name)
