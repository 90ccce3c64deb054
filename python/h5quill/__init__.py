"""Read HDF5 files with h5py's interface: `import h5quill as h5py`."""
import numpy

from . import _core, _hl, _indexing, _stored_types, h5r, h5t, version
from ._attributes import AttributeManager
from ._base import Empty, FileWarning, HLObject
from ._dataset import Dataset
from ._datatype import Datatype
from ._decoded import Decoded, DecodedArray, DecodedCells, DecodedGroup, DecodedTable, decode
from ._dtypes import (check_complex_dtype, check_dtype, check_enum_dtype, check_opaque_dtype, check_ref_dtype,
                      check_string_dtype, check_vlen_dtype, complex_compat_dtype, enum_dtype, opaque_dtype,
                      ref_dtype, regionref_dtype, special_dtype, string_dtype, vlen_dtype)
from ._file import File, is_hdf5
from ._group import Group
from ._indexing import MultiBlockSlice
from ._jobs import assert_equal, check, diff, recover, repack
from ._links import ExternalLink, HardLink, SoftLink
from ._matlab import loadmat
from ._references import Reference, RegionReference
from ._reports import CheckReport, Comparison, Difference, Finding, Mismatch, RecoveryReport, Remark
from ._spaces import UNLIMITED
from ._table import Table

__version__ = _core.version

__all__ = [
    "Decoded", "DecodedArray", "DecodedCells", "DecodedGroup", "DecodedTable", "decode", "loadmat",
    "AttributeManager", "Dataset", "Datatype", "Empty", "ExternalLink", "File", "FileWarning", "Group",
    "HLObject", "HardLink", "MultiBlockSlice", "Reference", "RegionReference", "SoftLink", "Table",
    "UNLIMITED", "check_complex_dtype", "check_dtype", "check_enum_dtype", "check_opaque_dtype",
    "check_ref_dtype", "check_string_dtype", "check_vlen_dtype", "complex_compat_dtype", "enum_dtype",
    "is_hdf5", "opaque_dtype", "ref_dtype", "regionref_dtype", "special_dtype", "string_dtype", "vlen_dtype",
    "check", "diff", "assert_equal", "repack", "recover",
    "CheckReport", "Comparison", "Difference", "Finding", "Mismatch", "RecoveryReport", "Remark",
    "h5r", "h5t", "version", "_hl",
]

_core.set_hooks({
    "Group": Group, "Dataset": Dataset, "Datatype": Datatype, "AttributeManager": AttributeManager,
    "Empty": Empty, "Reference": Reference, "RegionReference": RegionReference, "FileWarning": FileWarning,
    "make_dtype": _stored_types.make_dtype, "shared_dtype": _stored_types.shared_dtype,
    "item_dtypes": _stored_types.item_dtypes, "resolve_axis": _indexing.resolve_axis,
    "empty": numpy.empty, "zeros": numpy.zeros,
})
