"""What h5py's `get_config()` gives."""
from __future__ import annotations


class Config:
    """Of its settings, only `track_order` can be changed."""

    __slots__ = ("track_order", "default_file_mode")

    mpi = False
    direct_vfd = False
    ros3 = True
    has_native_complex = True
    bool_names = (b"FALSE", b"TRUE")
    complex_names = ("r", "i")
    swmr_min_hdf5_version = (1, 9, 178)
    vds_min_hdf5_version = (1, 9, 233)

    def __init__(self) -> None:
        # Whether new files, groups and datasets keep the order of creation of their members and attributes.
        self.track_order = False
        self.default_file_mode = "r"


config = Config()


def get_config() -> Config:
    """The settings of the package."""
    return config
