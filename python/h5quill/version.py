"""What h5py.version tells, for programs that print it or test it for a feature."""
from . import _core

# The release of h5py whose interface the package has. Its own release is h5quill.__version__.
version_tuple = (3, 16, 0)
version = ".".join(map(str, version_tuple))

# The newest release of HDF5 whose files it reads.
hdf5_version_tuple = (2, 2, 0)
hdf5_version = ".".join(map(str, hdf5_version_tuple))

info = f"h5quill {_core.version}, with the interface of h5py {version}, for files up to HDF5 {hdf5_version}"
