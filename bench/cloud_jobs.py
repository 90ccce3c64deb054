"""The jobs of parts/cloud.py, for the Python that has the peers: cloud_jobs.py FOLDER PROGRAM"""
import subprocess
import sys
import time
from pathlib import Path

import kerchunk.hdf
import numpy as np
import pandas as pd
import xarray

import h5quill
from delayed_server import serve
from measure import Action, Command, duration, median_seconds, peak_megabytes, print_head, print_row, ratio

DELAY_SECONDS = 0.03


def write_sea(path: Path) -> None:
    """1 GB of daily temperatures, in compressed chunks of ten days and a sixteenth of the globe."""
    days = pd.date_range("2019-01-01", periods=1000)
    lat, lon = np.arange(-89.75, 90, 0.5), np.arange(0.25, 360, 0.5)
    sst = np.random.default_rng(1).standard_normal((len(days), len(lat), len(lon)), "f4").round(1)
    sst += (272 + 29 * np.cos(np.radians(lat))**2).round(1).astype("f4")[:, None]
    coordinates = {
        "time": days,
        "lat": ("lat", lat, {"units": "degrees_north"}),
        "lon": ("lon", lon, {"units": "degrees_east"}),
    }
    xarray.Dataset({"sst": (("time", "lat", "lon"), sst)}, coordinates).to_netcdf(
        path, engine="netcdf4", encoding={"sst": {"zlib": True, "complevel": 4, "chunksizes": (10, 90, 180)}})


def write_chunks(path: Path) -> None:
    values = np.random.default_rng(1).standard_normal((1000, 100, 64), "f4").round(1)
    xarray.Dataset({"t": (("time", "y", "x"), values)}).to_netcdf(
        path, engine="netcdf4", encoding={"t": {"zlib": True, "chunksizes": (1, 1, 64)}})


def time_subset(folder: Path, program: str) -> None:
    source, theirs, ours = (folder / name for name in ("sea.nc", "theirs.nc", "ours.nc"))
    if not source.exists():
        write_sea(source)
    command: Command = [
        program,
        "repack",
        "--force",
        source,
        ours,
        "--only",
        "sst",
        "--at",
        "lat=35..70,lon=5..60,time=2020",
    ]

    def select() -> None:
        with xarray.open_dataset(source, engine="netcdf4") as sea:
            sea.sel(lat=slice(35, 70), lon=slice(5, 60), time="2020").to_netcdf(theirs)

    peer, own = median_seconds(select, lambda: subprocess.run(command, check=True))
    xarray.testing.assert_identical(xarray.load_dataset(ours), xarray.load_dataset(theirs))
    print_row(f"A region and a year of a 1 GB file, beside xarray; in {peak_megabytes(command):.0f} MB",
              duration(peer), duration(own), ratio(peer, own))


def once(action: Action) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def time_references(place: str, name: str) -> None:
    own = sorted(once(lambda: h5quill.references(name)) for _ in range(3))[1]
    peer = once(lambda: kerchunk.hdf.SingleHdf5ToZarr(name, inline_threshold=0).translate())
    print_row(
        f"References to 100,000 chunks, beside kerchunk; {place}",
        duration(peer),
        duration(own),
        ratio(peer, own),
    )


def main(folder: Path, program: str) -> None:
    print_head("Job", "Peer", "h5quill", "Ratio")
    time_subset(folder, program)
    chunked = folder / "chunked.nc"
    if not chunked.exists():
        write_chunks(chunked)
    time_references("a local file", str(chunked))
    with serve(folder, DELAY_SECONDS) as server:
        time_references("HTTP with 30 ms a request", f"{server.url}/{chunked.name}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
