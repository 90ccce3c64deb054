"""The dtype functions of h5py.h5t, where programs such as NWB's readers look for them."""
from ._dtypes import (check_dtype, check_enum_dtype, check_opaque_dtype, check_ref_dtype, check_string_dtype,
                      check_vlen_dtype, enum_dtype, opaque_dtype, ref_dtype, regionref_dtype, special_dtype,
                      string_dtype, string_info, vlen_dtype)

__all__ = ["check_dtype", "check_enum_dtype", "check_opaque_dtype", "check_ref_dtype", "check_string_dtype",
           "check_vlen_dtype", "enum_dtype", "opaque_dtype", "ref_dtype", "regionref_dtype", "special_dtype",
           "string_dtype", "string_info", "vlen_dtype"]
