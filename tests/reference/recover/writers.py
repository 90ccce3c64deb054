"""Programs that write until they are killed. Usage: writers.py KIND PATH

Each prints a step's number once a flush has made that step durable. Every value follows from its place, and
none is a fill value.
"""
import itertools
import sys

import h5py
import netCDF4
import numpy as np

WIDTH = 600
STEPS_PER_FLUSH = 7


def row(step):
    return (step * WIDTH + 1 + np.arange(WIDTH)).astype("f8")


def label(step):
    return f"step {step}"


def steps(flush):
    for step in itertools.count():
        yield step
        if flush and step % STEPS_PER_FLUSH == 0:
            flush()
        if step % STEPS_PER_FLUSH == 0:
            print(step if flush else -1, flush=True)


def append(dataset, step, value):
    dataset.resize(step + 1, axis=0)
    dataset[step] = value


def shrink_metadata_cache(f):
    """Then structures reach the disk between flushes, as they do in a long run, and contradict each other."""
    config = f.id.get_mdc_config()
    config.set_initial_size = True
    config.initial_size = config.min_size = config.max_size = 16 << 10
    f.id.set_mdc_config(config)


def with_h5py(path, libver, is_swmr=False, flushes=True, evicts=True):
    f = h5py.File(path, "w", libver=libver, rdcc_nbytes=64 << 10)
    if evicts:
        shrink_metadata_cache(f)
    rows = {"shape": (0, WIDTH), "dtype": "f8", "maxshape": (None, WIDTH)}
    series = [f.create_dataset("plain", chunks=(2, 100), **rows),
              f.create_dataset("packed", chunks=(4, 200), compression="gzip", **rows)]
    labels = None if is_swmr else f.create_dataset("labels", (0,), h5py.string_dtype(), maxshape=(None,))
    if is_swmr:
        f.swmr_mode = True
    for step in steps(f.flush if flushes else None):
        for dataset in series:
            append(dataset, step, row(step))
        if not is_swmr:
            append(labels, step, label(step))
            f.create_dataset(f"steps/{step}/snapshot", data=row(step))


def with_netcdf(path):
    f = netCDF4.Dataset(path, "w")
    f.createDimension("time", None)
    f.createDimension("x", WIDTH)
    series = [f.createVariable("plain", "f8", ("time", "x"), chunksizes=(2, 100), fill_value=0),
              f.createVariable("packed", "f8", ("time", "x"), chunksizes=(4, 200), zlib=True, fill_value=0)]
    for step in steps(f.sync):
        for variable in series:
            variable[step] = row(step)


KINDS = {
    "old": lambda path: with_h5py(path, "earliest", evicts=False),
    "new": lambda path: with_h5py(path, "latest", evicts=False),
    "old-evicting": lambda path: with_h5py(path, "earliest"),
    "new-evicting": lambda path: with_h5py(path, "latest"),
    "swmr": lambda path: with_h5py(path, "latest", is_swmr=True),
    "old-unflushed": lambda path: with_h5py(path, "earliest", flushes=False),
    "new-unflushed": lambda path: with_h5py(path, "latest", flushes=False),
    "netcdf": with_netcdf,
}

if __name__ == "__main__":
    KINDS[sys.argv[1]](sys.argv[2])
