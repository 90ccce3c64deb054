"""Read and write HDF5 files with h5py's interface: `import h5quill as h5py`."""
import numpy

from . import (_core, _errors, _hl, _indexing, _stored_types, _values, filters, h5, h5a, h5d, h5ds, h5f, h5p,
               h5py_warnings, h5r, h5s, h5t, h5z, version)
from ._attributes import AttributeManager
from ._base import Empty, HLObject, is_hdf5
from ._config import get_config
from ._dataset import Dataset
from ._datatype import Datatype
from ._decoded import Decoded, DecodedArray, DecodedCells, DecodedGroup, DecodedTable, decode
from ._dtypes import (check_complex_dtype, check_dtype, check_enum_dtype, check_opaque_dtype, check_ref_dtype,
                      check_string_dtype, check_vlen_dtype, complex_compat_dtype, enum_dtype, opaque_dtype,
                      ref_dtype, regionref_dtype, special_dtype, string_dtype, vlen_dtype)
from ._errors import FileWarning
from ._file import File
from ._group import Group
from ._indexing import MultiBlockSlice
from ._jobs import assert_equal, check, diff, recover, references, repack
from ._links import ExternalLink, HardLink, SoftLink
from ._matlab import loadmat
from ._references import Reference, RegionReference
from ._reports import CheckReport, Comparison, Difference, Finding, Mismatch, RecoveryReport, Remark
from ._spaces import UNLIMITED
from ._standing_in import install_as_h5py
from ._table import Table
from ._virtual import VirtualLayout, VirtualSource

__version__ = _core.version

__all__ = [
    "Decoded",
    "DecodedArray",
    "DecodedCells",
    "DecodedGroup",
    "DecodedTable",
    "decode",
    "loadmat",
    "AttributeManager",
    "Dataset",
    "Datatype",
    "Empty",
    "ExternalLink",
    "File",
    "FileWarning",
    "Group",
    "HLObject",
    "HardLink",
    "MultiBlockSlice",
    "Reference",
    "RegionReference",
    "SoftLink",
    "Table",
    "UNLIMITED",
    "check_complex_dtype",
    "check_dtype",
    "check_enum_dtype",
    "check_opaque_dtype",
    "check_ref_dtype",
    "check_string_dtype",
    "check_vlen_dtype",
    "complex_compat_dtype",
    "enum_dtype",
    "is_hdf5",
    "opaque_dtype",
    "ref_dtype",
    "regionref_dtype",
    "special_dtype",
    "string_dtype",
    "vlen_dtype",
    "check",
    "diff",
    "assert_equal",
    "repack",
    "recover",
    "references",
    "CheckReport",
    "Comparison",
    "Difference",
    "Finding",
    "Mismatch",
    "RecoveryReport",
    "Remark",
    "VirtualLayout",
    "VirtualSource",
    "get_config",
    "install_as_h5py",
    "filters",
    "h5",
    "h5a",
    "h5d",
    "h5ds",
    "h5f",
    "h5p",
    "h5py_warnings",
    "h5r",
    "h5s",
    "h5t",
    "h5z",
    "version",
    "_hl",
]

_core.set_hooks({
    "Group": Group, "Dataset": Dataset, "Datatype": Datatype, "AttributeManager": AttributeManager,
    "Empty": Empty, "Reference": Reference, "RegionReference": RegionReference, "FileWarning": FileWarning,
    "make_dtype": _stored_types.make_dtype, "shared_dtype": _stored_types.shared_dtype,
    "item_dtypes": _stored_types.item_dtypes, "resolve_axis": _indexing.resolve_axis,
    "ConversionError": _errors.ConversionError, "read_only_error": _errors.read_only_error,
    "sequence_items": _values.sequence_items, "ndarray": numpy.ndarray, "asarray": numpy.asarray,
    "empty": numpy.empty, "zeros": numpy.zeros,
})
