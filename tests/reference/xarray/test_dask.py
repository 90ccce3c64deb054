"""A real scheduler and two worker processes on loopback, reading over HTTP."""
import itertools
import os
import signal

import dask.array
import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr
from distributed import Client, LocalCluster

import h5quill

FILES, DAYS = 200, 2


@pytest.fixture(scope="module")
def client():
    with LocalCluster(host="127.0.0.1", n_workers=2, threads_per_worker=1, processes=True,
                      dashboard_address=None) as cluster, Client(cluster) as client:
        yield client


def write_days(path, first_day, values):
    with netCDF4.Dataset(path, "w") as f:
        for name, length in zip(("time", "lat", "lon"), (None, *values.shape[1:])):
            f.createDimension(name, length)
        time = f.createVariable("time", "i4", ("time",))
        time.units = "days since 2000-01-01"
        time[:] = first_day + np.arange(len(values))
        f.createVariable("rain", "i4", ("time", "lat", "lon"), compression="zlib")[:] = values


def test_from_array(client, serve, tmp_path):
    values = np.random.default_rng(1).integers(0, 1000, (40, 20, 30))
    write_days(tmp_path / "all.nc", 0, values)
    for name in (tmp_path / "all.nc", f"{serve().url}/all.nc"):
        with h5quill.File(name, threads=1) as f:
            total = dask.array.from_array(f["rain"], chunks=(10, 20, 30)).sum(axis=0)
            np.testing.assert_array_equal(client.compute(total).result(), values.sum(axis=0))


def test_two_files_of_one_name_are_two_arrays(tmp_path):
    arrays = []
    for value in (1, 5):
        write_days(tmp_path / "new.nc", 0, np.full((1, 1, 1), value))
        os.replace(tmp_path / "new.nc", tmp_path / "latest.nc")
        arrays.append(dask.array.from_array(h5quill.File(tmp_path / "latest.nc")["rain"]))
    assert (arrays[1] - arrays[0]).compute(scheduler="threads") == 4


def test_two_versions_of_a_virtual_source_are_two_arrays(serve, tmp_path):
    with h5py.File(tmp_path / "master.h5", "w") as f:
        layout = h5py.VirtualLayout((1, 1, 1), "i4")
        layout[:] = h5py.VirtualSource("source.nc", "rain", (1, 1, 1))
        f.create_virtual_dataset("rain", layout)
    for master in (tmp_path / "master.h5", f"{serve().url}/master.h5"):
        arrays = []
        for value in (1, 5):
            write_days(tmp_path / "new.nc", 0, np.full((1, 1, 1), value))
            os.replace(tmp_path / "new.nc", tmp_path / "source.nc")
            arrays.append(dask.array.from_array(h5quill.File(master)["rain"]).persist(scheduler="threads"))
        assert (arrays[1] - arrays[0]).compute(scheduler="threads") == 4


def test_200_files_give_the_same_sum_when_a_worker_is_killed(client, serve, tmp_path):
    values = np.random.default_rng(2).integers(0, 1000, (FILES * DAYS, 20, 30))
    for number in range(FILES):
        write_days(tmp_path / f"{number}.nc", number * DAYS, values[number * DAYS:][:DAYS])

    victims, requests = [], itertools.count()

    def kill_on_the_way(request):
        if victims and next(requests) == FILES // 4:
            os.kill(victims[0], signal.SIGKILL)

    server = serve(kill_on_the_way)
    urls = [f"{server.url}/{number}.nc" for number in range(FILES)]
    with xr.open_mfdataset(urls, engine="h5quill", parallel=True, threads=1) as dataset:
        assert dataset.time[-1] == np.datetime64("2000-01-01") + FILES * DAYS - 1
        total = dataset.rain.sum("time")
        np.testing.assert_array_equal(total.compute(), values.sum(axis=0))

        # New workers hold no file open, so they must ask the server for each.
        client.restart()
        victims.append(min(client.run(os.getpid).values()))
        np.testing.assert_array_equal(total.compute(), values.sum(axis=0))
    assert next(requests) >= FILES
    assert victims[0] not in client.run(os.getpid).values()
