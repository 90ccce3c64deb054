"""The names of h5py.h5f that programs use beside the high-level interface."""
from ._ids import FileID
from ._lacking import lacking
from ._spaces import UNLIMITED

__all__ = ["UNLIMITED", "FileID"]

__getattr__ = lacking(__name__)
