"""Write the sample files that the manual uses. All their values are invented.

It needs h5py, xarray, netCDF4 and anndata: run it with the Python of `tools/install-reference python`."""
import os
import sys
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import scipy.sparse
import xarray
from numpy.typing import NDArray

FOLDER = Path(__file__).resolve().parent


def create(name: str) -> h5py.File:
    return h5py.File(name, "w", libver=("v108", "v108"))


def write_weather() -> None:
    """Three days of temperatures at six-hour steps, and a table of stations."""
    with create("weather.h5") as file:
        degrees = [[4.5, 7.25, 12.5, 8], [3.75, 6.5, 14.25, 9.5], [-0.5, 2, 9.75, 5.25]]
        temperature = file.create_group("forecast").create_dataset(
            "temperature", data=degrees, dtype="<f4", chunks=(3, 2), shuffle=True, compression="gzip")
        temperature.attrs["units"] = np.bytes_("degC")
        rows = np.array([("Harbour", 4), ("Summit", 1342)], [("name", "S8"), ("altitude", "<i2")])
        file.create_group("network").create_dataset("stations", data=rows).attrs["units"] = np.bytes_("m")


def write_gauge() -> None:
    """A netCDF-4 file of three packed readings, of which one is missing."""
    with create("gauge.nc") as file:
        time = file.create_dataset("time", data=np.array([0, 6, 12], "i4"))
        time.attrs["units"] = np.bytes_("hours since 2020-01-01")
        time.make_scale("time")
        level = file.create_dataset("level", data=np.array([125, -1, 250], "i2"))
        level.attrs.update(units=np.bytes_("m"), scale_factor=0.01, _FillValue=np.int16(-1))
        level.dims[0].attach_scale(time)


def rings(side: int, radius: float) -> NDArray[np.float64]:
    y, x = np.ogrid[:side, :side]
    distance = np.hypot(x - side / 2, y - side / 2) / side
    return np.asarray(
        900 * np.exp(-(((distance - radius) * 40) ** 2)) + 3000 * np.exp(-((distance * 14) ** 2)) + 5
    )


def write_run() -> None:
    """What an instrument might save: a table of events, an image with its axes, and a stack of frames."""
    random = np.random.default_rng(1)
    with create("run.h5") as file:
        events = np.zeros(1000, [("time", "f8"), ("channel", "i4")])
        events["time"], events["channel"] = (
            random.exponential(0.01, 1000).cumsum().round(4),
            random.integers(8, size=1000),
        )
        file["events"] = events
        file["grid"] = np.arange(160, dtype="i4").reshape(20, 8)
        file["latest"] = h5py.SoftLink("/scan/image")
        image = file.create_dataset(
            "scan/image",
            data=random.poisson(rings(128, 0.3)),
            dtype="u2",
            chunks=(64, 64),
            shuffle=True,
            compression="gzip",
            fletcher32=True,
        )
        image.attrs["units"] = "counts"
        file["scan/x"], file["scan/y"] = np.arange(128) / 2, np.arange(128) / 4
        frames = np.array([rings(48, 0.1 + step / 25) for step in range(8)], "u4")
        frames[:, 23:25] = 2**32 - 1  # a detector marks the gap between its modules
        file.create_dataset("frames", data=frames, chunks=(1, 48, 48), compression="gzip")


def write_sea() -> None:
    """A year of daily sea temperatures on a coarse grid, with one continent."""
    grid = xarray.Dataset(coords={"time": pd.date_range("2020-01-01", "2020-12-31"),
                                  "lat": np.arange(-87.5, 90, 5), "lon": np.arange(5.0, 360, 10)})
    latitude, longitude = np.radians(grid.lat), np.radians(grid.lon)
    season = np.sin((grid.time.dt.dayofyear - 110) * 2 * np.pi / 366)
    sst = 272 + 4 * season * np.sin(latitude) + 29 * np.cos(latitude + 0.1 * np.sin(2 * longitude)) ** 2
    grid["sst"] = sst.where(((grid.lat - 35) / 25) ** 2 + ((grid.lon - 90) / 45) ** 2 > 1)
    grid.sst.attrs = {"long_name": "Sea surface temperature", "units": "K"}
    grid.lat.attrs, grid.lon.attrs = {"units": "degrees_north"}, {"units": "degrees_east"}
    packed = {"dtype": "i2", "scale_factor": 0.25, "add_offset": 270.0, "_FillValue": -999, "zlib": True,
              "chunksizes": (61, 36, 36)}
    grid.to_netcdf("sea.nc", engine="netcdf4", unlimited_dims=["time"],
                   encoding={"sst": packed, "lat": {"_FillValue": None}, "lon": {"_FillValue": None}})


def write_cells() -> None:
    """Four cells and three genes."""
    obs = pd.DataFrame({"cell_type": pd.Categorical(["B", "T", "NK", "B"]), "age": [30, 20, 50, 40]},
                       index=[f"cell{number}" for number in range(4)])
    var = pd.DataFrame({"symbol": ["MS4A1", "CD8A", "CD4"]}, index=["ENSG1", "ENSG2", "ENSG3"])
    counts = scipy.sparse.csr_matrix(np.array([[7, 2, 0], [0, 0, 9], [0, 3, 4], [5, 0, 1]], "f4"))
    umap = np.array([[0.5, 1], [2, -3], [4, 5], [1, 1.5]])
    anndata.AnnData(counts, obs, var, obsm={"X_umap": umap}).write_h5ad("cells.h5ad")


def write_filtered() -> None:
    """Cell Ranger's matrix of three barcodes and two genes."""
    counts = scipy.sparse.csc_matrix(np.array([[1, 0, 4], [2, 3, 0]], "i4"))
    with create("filtered.h5") as file:
        file.create_group("matrix").update({
            "data": counts.data, "indices": counts.indices, "indptr": counts.indptr, "shape": counts.shape,
            "barcodes": [b"AAAC-1", b"AAAG-1", b"AAAT-1"], "features/id": [b"ENSG2", b"ENSG3"],
            "features/name": [b"CD8A", b"CD4"]})


def write_scan() -> None:
    """A NeXus file with a powder pattern as its default plot, and a stack of frames."""
    with create("scan.nxs") as file:
        file.attrs["default"] = "entry"
        entry = file.create_group("entry")
        entry.attrs.update(NX_class="NXentry", default="data")
        angles = np.linspace(10, 80, 701).round(1)
        peaks = sum(
            height * np.exp(-(((angles - at) * 4) ** 2))
            for at, height in [(28.4, 5000), (47.3, 2900), (56.1, 1600)]
        )
        data = entry.create_group("data")
        data.attrs.update(NX_class="NXdata", signal="counts", axes="two_theta")
        data["two_theta"], data["counts"] = angles, np.random.default_rng(2).poisson(peaks + 20).astype("i4")
        data["two_theta"].attrs["units"], data["counts"].attrs["units"] = "deg", "counts"
        detector = entry.create_group("detector")
        detector.attrs.update(NX_class="NXdata", signal="data")
        detector.create_dataset(
            "data", data=[rings(48, 0.1 + step / 25) for step in range(8)], dtype="u2", compression="gzip"
        )


def write_trial() -> None:
    """A MATLAB workspace. The tests know how MATLAB lays out its objects."""
    sys.path.insert(0, str(FOLDER.parent / "tests" / "support"))
    __import__("matlab_objects").save_trial("trial.mat")


if __name__ == "__main__":
    os.chdir(FOLDER)
    writers = [write_weather, write_gauge, write_run, write_sea, write_cells, write_filtered, write_scan,
               write_trial]
    for write in writers:
        write()
