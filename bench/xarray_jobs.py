"""The xarray part of the benchmark, for the Python that has xarray: xarray_jobs.py FOLDER MATCH."""
import functools
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr

from access_files import random_walks
from measure import duration, median_seconds, peak_megabytes, print_head, print_row, ratio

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


def netcdf_gigabyte(folder: Path) -> None:
    """Two years of daily maps at a quarter of a degree, which take about 1 GB compressed."""
    random = np.random.default_rng(0)
    axes = {"time": np.arange(731), "lat": np.arange(-90, 90, 0.25), "lon": np.arange(-180, 180, 0.25)}
    with netCDF4.Dataset(folder / "sea.nc", "w") as f:
        for axis, values in axes.items():
            f.createDimension(axis, None if axis == "time" else len(values))
            f.createVariable(axis, "f8", axis)[:] = values
        f["time"].units = "days since 2019-01-01"
        sst = f.createVariable("sst", "i2", tuple(axes), compression="zlib", fill_value=-32768,
                               chunksizes=(1, 360, 720))
        sst.scale_factor = 0.01
        for day in axes["time"]:
            sst[day] = random_walks(random, 720, 1440) + random.normal(0, 0.1, (720, 1440))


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


# The title, the value of --at, and the same for xarray.
SUBSETS: list[tuple[str, str, dict[str, object]]] = [
    ("Europe in one year", "lat=35..70,lon=-10..40,time=2020",
     {"lat": slice(35, 70), "lon": slice(-10, 40), "time": "2020"}),
    ("The globe in one month", "time=2020-07", {"time": "2020-07"}),
]


def select_and_save(source: Path, wanted: dict[str, object], target: Path) -> None:
    with xr.open_dataset(source, engine="netcdf4") as dataset:
        dataset.sel(wanted).to_netcdf(target, engine="netcdf4")


def time_subsets(data: Path) -> None:
    print_head("A subset of 1 GB", "`sel`, `to_netcdf`", "`repack --at`", "Ratio", "Our memory")
    source, theirs, ours = folder_of(netcdf_gigabyte, data) / "sea.nc", data / "sel.nc", data / "at.nc"
    for title, terms, wanted in SUBSETS:
        command = [str(part) for part in (data.parent / "h5quill", "repack", source, ours)]
        command += ["--only", "sst", "--at", terms, "--force"]
        peer, time = median_seconds(functools.partial(select_and_save, source, wanted, theirs),
                                    functools.partial(subprocess.run, command, check=True))
        xr.testing.assert_identical(*(xr.load_dataset(path, engine="netcdf4") for path in (theirs, ours)))
        memory = peak_megabytes(command)
        print_row(title, duration(peer), duration(time), ratio(peer, time), f"{memory:.0f} MB")
    theirs.unlink()
    ours.unlink()


def main(data: Path, match: str) -> None:
    print_head(f"xarray {xr.__version__}", *ENGINES, "Ratio")
    for title, writer, job in JOBS:
        if match not in writer.__name__:
            continue
        actions = [functools.partial(job, folder_of(writer, data), engine) for engine in ENGINES]
        xr.testing.assert_identical(*(action() for action in actions))
        peer, ours = median_seconds(*actions)
        print_row(title, duration(peer), duration(ours), ratio(peer, ours))
    if match in netcdf_gigabyte.__name__:
        time_subsets(data)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
