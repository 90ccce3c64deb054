"""The names of h5py.h5 that libraries ask for."""
from . import version
from ._config import get_config
from ._lacking import lacking

__all__ = ["get_config", "get_libversion"]


def get_libversion() -> tuple[int, int, int]:
    """The newest release of HDF5 whose files the package reads."""
    return version.hdf5_version_tuple


__getattr__ = lacking(__name__)
