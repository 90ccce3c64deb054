"""Write gauge.nc, a netCDF-4 file of three packed readings, of which one is missing. Needs h5py."""
from pathlib import Path

import h5py
import numpy as np

with h5py.File(Path(__file__).with_name("gauge.nc"), "w", libver=("v108", "v108")) as file:
    time = file.create_dataset("time", data=np.array([0, 6, 12], "i4"))
    time.attrs["units"] = np.bytes_("hours since 2020-01-01")
    time.make_scale("time")
    level = file.create_dataset("level", data=np.array([125, -1, 250], "i2"))
    level.attrs.update(units=np.bytes_("m"), scale_factor=0.01, _FillValue=np.int16(-1))
    level.dims[0].attach_scale(time)
