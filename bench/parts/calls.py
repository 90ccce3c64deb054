"""Everyday calls from Python that no other part times, beside h5py. It prints the worst ratios first."""
import importlib
import sys
from pathlib import Path
from typing import Any, Callable

import h5py
import numpy as np

from harness import Bench
from measure import Action, median_seconds
from parts.shapes import print_worst_first

Job = Callable[[Any], object]

RANDOM = np.random.default_rng(1)
GRID = RANDOM.normal(size=(2000, 1000)).round(2)
COUNTS = RANDOM.poisson(30, GRID.shape)
EVENTS = RANDOM.poisson(0.02, GRID.shape).astype("u2")
SEQUENCES = np.fromiter((np.arange(i % 20) for i in range(20_000)), object)
CHUNKS = (125, 250)


def whole(values: Any, **options: Any) -> Job:
    return lambda file: file.create_dataset("d", data=values, **options)


def parts_of(shape: tuple[int, ...], *keys: Any) -> Job:
    values = np.broadcast_to(1.5, shape)[keys[0]].copy()

    def job(file: Any) -> None:
        dataset = file.create_dataset("d", shape, "f8")
        for key in keys:
            dataset[key] = values
    return job


def columns(shape: tuple[int, ...], count: int) -> Job:
    return parts_of(shape, *(np.s_[:, column] for column in range(count)))


def number_by_length(file: Any) -> None:
    for _ in range(1000):
        file.create_group(f"step{len(file)}")


def attach_scales(file: Any) -> None:
    scale = file.create_dataset("x", data=GRID[0])
    for i in range(300):
        file.create_dataset(f"d{i}", data=GRID[i]).dims[0].attach_scale(scale)


def copy_groups(file: Any) -> None:
    file.create_dataset("g/d", data=GRID[0]).attrs["units"] = "m"
    for i in range(500):
        file.copy("g", f"g{i}")


WRITES: dict[str, Job] = {
    "float64 as float32": whole(GRID, dtype="f4"),
    "float64 as float16": whole(GRID, dtype="f2"),
    "int64 as int32": whole(COUNTS, dtype="i4"),
    "zeros, gzip 1": whole(np.zeros_like(GRID), chunks=CHUNKS, compression=1),
    "sparse counts, gzip 1": whole(EVENTS, chunks=CHUNKS, compression=1),
    "counts, scale-offset": whole(COUNTS, chunks=CHUNKS, scaleoffset=0),
    "floats, LZF": whole(GRID, chunks=CHUNKS, compression="lzf"),
    "sequences": whole(SEQUENCES, dtype=h5py.vlen_dtype("i8")),
    "columns of 1,000,000x3": columns((1_000_000, 3), 3),
    "columns of 2000x1000": columns(GRID.shape, 40),
    "columns of 10,000x1000": columns((10_000, 1000), 5),
    "`[::2, ::3]`": parts_of(GRID.shape, np.s_[::2, ::3]),
    "under a mask": parts_of(GRID.shape, GRID > 2),
    "groups named by `len`": number_by_length,
    "attaching a scale": attach_scales,
    "copying a small group": copy_groups,
}

READS: dict[str, Job] = {
    "columns of 2000x1000": lambda file: [file["grid"][:, column] for column in range(20)],
    "under a mask": lambda file: file["grid"][GRID > 2],
    "int64 as int32": lambda file: file["counts"].astype("i4")[()],
    "regions": lambda file: list(map(file["grid"].__getitem__, file["regions"][()])),
    "`in` a dense group": lambda file: list(map(file["dense"].__contains__, map(str, range(0, 5000, 3)))),
    "`len` of an old-style group, opened each time": lambda file: [len(file["old"]) for _ in range(20)],
}


def write_input(path: Path) -> None:
    with h5py.File(path, "w") as file:
        file["grid"], file["counts"] = GRID, COUNTS
        regions = [file["grid"].regionref[i:i + 2] for i in range(500)]
        file["regions"] = np.array(regions, h5py.regionref_dtype)
        for group in file.create_group("old"), file.create_group("dense", track_order=True):
            for i in range(5000):
                group[str(i)] = i


def performing(module: Any, path: Path, mode: str, job: Job) -> Action:
    def perform() -> None:
        if mode == "w":
            path.unlink(missing_ok=True)
        with module.File(path, mode) as file:
            job(file)
    return perform


def run(b: Bench) -> None:
    sys.path.insert(0, str(b.build / "python"))
    modules, source = (h5py, importlib.import_module("h5quill")), b.data / "calls.h5"
    if not source.exists():
        write_input(source)
    for title, jobs, path, mode in ("Write", WRITES, b.scratch, "w"), ("Read", READS, source, "r"):
        rows = []
        for name, job in jobs.items():
            if b.match in name:
                peer, ours = median_seconds(*(performing(module, path, mode, job) for module in modules))
                rows.append((name, peer, ours))
        print_worst_first(title, "h5py", rows)
