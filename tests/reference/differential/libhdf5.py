"""The few calls of h5py's own libhdf5 that h5py does not wrap."""
import ctypes

import h5py
import numpy as np

LIBRARY = ctypes.CDLL(h5py.h5p.__file__)


class Refusal(Exception):
    pass


def _deepest_error():
    """The description is the last of the seven words of an H5E_error2_t."""
    found = []

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint, ctypes.POINTER(ctypes.c_char_p), ctypes.c_void_p)
    def note(_depth, error, _context):
        found.append(error[6].decode(errors="replace"))
        return 0
    LIBRARY.H5Ewalk2(ctypes.c_int64(0), 0, note, None)
    return found[0] if found else "no reason given"


def _argument(value):
    if isinstance(value, np.ndarray):
        return ctypes.c_void_p(value.ctypes.data)
    return value if isinstance(value, bytes) else ctypes.c_int64(getattr(value, "id", value))


def call(name, *arguments, returns=ctypes.c_int):
    """Arguments are integers, bytes, NumPy arrays or h5py's low-level objects."""
    result = ctypes.CFUNCTYPE(returns)((name, LIBRARY))(*map(_argument, arguments))
    if result < 0:
        raise Refusal(f"{name}: {_deepest_error()}")
    return result


def predefined(name):
    """A copy of a datatype, such as "STD_REF"."""
    return h5py.h5t.TypeID(call("H5Tcopy", ctypes.c_int64.in_dll(LIBRARY, f"H5T_{name}_g").value,
                                returns=ctypes.c_int64))


def complex_of(base):
    return h5py.h5t.TypeID(call("H5Tcomplex_create", base, returns=ctypes.c_int64))


def write(array, datatype, values, space=None):
    """Write elements as they are in memory to an attribute, a dataset or the selected part of one."""
    values = np.ascontiguousarray(values)
    if isinstance(array, h5py.h5a.AttrID):
        call("H5Awrite", array, datatype, values)
    elif space is None:
        call("H5Dwrite", array, datatype, 0, 0, 0, values)
    else:
        call("H5Dwrite", array, datatype, h5py.h5s.create_simple((len(values),)), space, 0, values)


def read(array, datatype, space):
    """The selected elements as they are in memory, one to a row."""
    count = space.get_select_npoints()
    values = np.zeros((count, call("H5Tget_size", datatype)), np.uint8)
    if count and isinstance(array, h5py.h5a.AttrID):
        call("H5Aread", array, datatype, values)
    elif count:
        call("H5Dread", array, datatype, h5py.h5s.create_simple((count,)), space, 0, values)
    return values


def convert(values, source, target):
    size = call("H5Tget_size", target)
    buffer = np.zeros(max(values.nbytes, len(values) * size), np.uint8)
    buffer[:values.nbytes] = values.view(np.uint8).ravel()
    call("H5Tconvert", source, target, len(values), buffer, 0, 0)
    return buffer[:len(values) * size].reshape(-1, size)
