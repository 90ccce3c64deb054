"""The Python package beside h5py. Each job opens its file, and is the same code for both."""
import importlib
import sys
from pathlib import Path
from typing import Any, Callable

import h5py
import numpy as np

import access_files
from harness import Bench
from measure import duration, median_seconds, print_head, print_row, ratio
from workloads import Random, Writer

Job = Callable[[Any], Any]

RANDOM_ROWS = np.random.default_rng(1).choice(500_000, 10_000, replace=False).tolist()
SORTED_ROWS = sorted(RANDOM_ROWS)  # h5py takes a list in no other order
PATHS = [f"g{number // 200:03}/d{number % 200:03}" for number in range(20_000)]


def many_datasets(f: h5py.File, random: Random, scale: int) -> None:
    for number, path in enumerate(PATHS):
        dataset = f.create_dataset(path, data=random.standard_normal(16))
        dataset.attrs.update(units="metres", n=number, range=[0.0, 1.0])


def cell_names(f: h5py.File, random: Random, scale: int) -> None:
    names = [f"cell-{number}-" + number % 5 * "ACGT" for number in range(1_000_000)]
    f.create_dataset("s", data=names, dtype=h5py.string_dtype())


def rows_one_by_one(name: str) -> Job:
    def job(file: Any) -> list[Any]:
        dataset = file[name]
        return [dataset[row] for row in RANDOM_ROWS]
    return job


def rows_in_order(file: Any) -> list[Any]:
    dataset = file["a"]
    return [dataset[row, :512] for row in range(len(dataset))]


def visit(file: Any) -> list[str]:
    names: list[str] = []
    file.visititems(lambda name, item: names.append(name))
    return names


JOBS: list[tuple[str, Writer, Job]] = [
    ("A whole gzip dataset of 128 MiB", access_files.tiles, lambda file: file["a"][()]),
    ("8,192 rows in order, within 1 MiB chunks", access_files.tiles, rows_in_order),
    ("10,000 random contiguous rows", access_files.rows, rows_one_by_one("plain")),
    ("10,000 random gzip rows", access_files.rows, rows_one_by_one("gzip")),
    ("A list of 10,000 contiguous rows", access_files.rows, lambda file: file["plain"][SORTED_ROWS]),
    ("A list of 10,000 gzip rows", access_files.rows, lambda file: file["gzip"][SORTED_ROWS]),
    ("1,000,000 strings", cell_names, lambda file: file["s"][()]),
    ("Opening and reading 20,000 datasets", many_datasets, lambda file: [file[path][()] for path in PATHS]),
    ("Their attributes", many_datasets, lambda file: [dict(file[path].attrs) for path in PATHS]),
    ("`visititems` over them", many_datasets, visit),
]


def perform(module: Any, path: Path, job: Job) -> Any:
    with module.File(path, "r") as file:
        return job(file)


def are_equal(ours: Any, theirs: Any) -> bool:
    if isinstance(theirs, dict):
        return list(ours) == list(theirs) and are_equal(list(ours.values()), list(theirs.values()))
    if isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(are_equal, ours, theirs))
    return bool(np.array_equal(ours, theirs))


def run(b: Bench) -> None:
    if not (b.build / "python" / "h5quill").is_dir():
        sys.exit("The Python package was not built. It needs Python's headers, which `make test` installs.")
    sys.path.insert(0, str(b.build / "python"))
    h5quill = importlib.import_module("h5quill")
    print_head("From Python", "h5py", "h5quill", "Ratio")
    for title, writer, job in JOBS:
        if not b.wants(writer):
            continue
        path = b.file(writer)
        if not are_equal(perform(h5quill, path, job), perform(h5py, path, job)):
            sys.exit(f"the values differ from h5py's: {title}")
        peer, ours = median_seconds(lambda: perform(h5py, path, job), lambda: perform(h5quill, path, job))
        print_row(title, duration(peer), duration(ours), ratio(peer, ours))
