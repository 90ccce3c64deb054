"""The xarray part of the benchmark, for the Python that has xarray: xarray_jobs.py FOLDER MATCH."""
import functools
import sys
from collections.abc import Callable
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr

from access_files import random_walks
from measure import duration, median_seconds, print_head, print_row, ratio

ENGINES = ("netcdf4", "h5quill")
COUNT = 200


def write_climate(path: Path, names: list[str], first_day: int, shape: tuple[int, int, int]) -> None:
    """Compressed maps with CF attributes, a chunk for each day."""
    random = np.random.default_rng(first_day)
    days, rows, columns = shape
    with netCDF4.Dataset(path, "w") as f:
        axes = {"time": first_day + np.arange(days), "lat": np.arange(rows), "lon": np.arange(columns)}
        for axis, values in axes.items():
            f.createDimension(axis, None if axis == "time" else len(values))
            f.createVariable(axis, "f8", axis)[:] = values
        f["time"].units = "days since 2000-01-01"
        for name in names:
            maps = f.createVariable(name, "f4", tuple(axes), compression="zlib", fill_value=-999,
                                    chunksizes=(1, rows, columns))
            maps.long_name = name
            maps.standard_name = "air_temperature"
            maps.units = "K"
            maps.cell_methods = "time: mean"
            maps[:] = random_walks(random, *shape)


def netcdf_variables(folder: Path) -> None:
    write_climate(folder / "all.nc", [f"v{number:03}" for number in range(COUNT)], 0, (4, 18, 36))


def netcdf_files(folder: Path) -> None:
    days = 8
    for number in range(COUNT):
        write_climate(folder / f"{number:03}.nc", ["tas"], number * days, (days, 180, 360))


def open_one(folder: Path, engine: str) -> xr.Dataset:
    with xr.open_dataset(folder / "all.nc", engine=engine) as dataset:
        return dataset


def mean_of_all(folder: Path, engine: str) -> xr.Dataset:
    with xr.open_mfdataset(sorted(folder.glob("*.nc")), engine=engine) as dataset:
        return dataset.mean("time").compute()


JOBS = [("Open a file of 200 variables", netcdf_variables, open_one),
        ("Open 200 files and take a mean", netcdf_files, mean_of_all)]


def folder_of(writer: Callable[[Path], None], data: Path) -> Path:
    """The workload's files, generated on first use."""
    folder = data / writer.__name__
    if not folder.exists():
        unfinished = folder.with_suffix(".part")
        unfinished.mkdir(exist_ok=True)
        writer(unfinished)
        unfinished.rename(folder)
    return folder


def main(data: Path, match: str) -> None:
    print_head(f"xarray {xr.__version__}", *ENGINES, "Ratio")
    for title, writer, job in JOBS:
        if match not in writer.__name__:
            continue
        actions = [functools.partial(job, folder_of(writer, data), engine) for engine in ENGINES]
        xr.testing.assert_identical(*(action() for action in actions))
        peer, ours = median_seconds(*actions)
        print_row(title, duration(peer), duration(ours), ratio(peer, ours))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
