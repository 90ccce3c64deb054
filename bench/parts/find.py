"""`find` over many small files, beside the h5py script that one would write instead."""
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Callable

import h5py
import numpy as np

from harness import Bench
from measure import Command, duration, median_seconds, print_head, print_row, ratio, run_into, running

FILES, GROUPS, DATASETS = 500, 4, 8

Test = Callable[[str, Any], bool]

SEARCHES: list[tuple[list[str], Test]] = [
    (["--name", "channel3*"], lambda path, item: fnmatchcase(path.rpartition("/")[2], "channel3*")),
    (["--attr", "units=K"], lambda path, item: bool(item.attrs.get("units") == "K")),
]


def write_small_files(folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(1)
    files = [folder / f"run{number:03}.h5" for number in range(FILES)]
    if files[-1].exists():
        return files
    for file in files:
        with h5py.File(file, "w") as f:
            for group, channel in np.ndindex(GROUPS, DATASETS):
                data = f.create_dataset(f"detector{group}/channel{channel}", data=random.random(100))
                data.attrs.update(units=str(random.choice(["K", "m", "s", "V"])), gain=random.random())
    return files


def search_with_h5py(files: list[Path], passes: Test) -> list[str]:
    """In this process, so h5py's time leaves out starting Python and importing it."""
    found: list[str] = []
    for file in files:
        def visit(path: str, item: Any) -> None:
            if passes(path, item):
                found.append(f"{file}:/{path}\t{item.dtype}\t{'x'.join(map(str, item.shape))}")
        with h5py.File(file) as f:
            f.visititems(visit)
    return found


def run(b: Bench) -> None:
    if b.match not in "small_files":
        return
    print_head(f"`find` in {FILES} files of {GROUPS * DATASETS} datasets", "h5py", "h5quill",
               "Ratio")
    files = write_small_files(b.data / "small_files")
    for options, passes in SEARCHES:
        ours: Command = [b.program, "find", *files, *options]
        run_into(ours, b.scratch)
        found = ["\t".join(line.split("\t")[:3]) for line in b.scratch.read_text().splitlines()]
        if found != search_with_h5py(files, passes):
            raise SystemExit(f"find {' '.join(options)} differs from h5py")
        peer, time = median_seconds(lambda: search_with_h5py(files, passes), running(ours))
        print_row(f"`{' '.join(options)}`", duration(peer), duration(time), ratio(peer, time))
