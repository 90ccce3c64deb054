"""Writing from Python beside h5py and tensorstore, and through libraries that are built on h5py."""
import functools
import importlib
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import h5py

from harness import PEER_PYTHON, Bench, outside_workloads
from measure import duration, print_head, print_row, ratio

TENSORSTORE_PYTHON = Path(
    os.environ.get("H5REF_TENSORSTORE", Path.home() / "h5ref-tensorstore"), "bin", "python"
)
ROUNDS = 3
COMMITTING = ("append_and_flush", "reopen_and_add")  # These are also timed without syncs, as h5py has none.


def time_jobs(b: Bench) -> None:
    writing = outside_workloads("writing")
    jobs = [job for job in writing.JOBS if b.match in job.__name__] if writing else []
    if not writing or not jobs:
        return
    ours = importlib.import_module("h5quill")
    unsynced = SimpleNamespace(File=functools.partial(ours.File, sync=False))
    print_head("Writing from Python", "h5py", "h5quill", "Ratio", "Size, theirs / ours", "With syncs")
    for job in jobs:
        modules = [h5py, unsynced, ours] if job.__name__ in COMMITTING else [h5py, ours]
        files = [str(b.data / f"written{number}.h5") for number in range(len(modules))]
        rounds = [[writing.seconds(job, *run) for run in zip(modules, files)] for _ in range(1 + ROUNDS)]
        theirs, time, *synced = (float(statistics.median(times)) for times in zip(*rounds[1:]))
        ours.assert_equal(*files[:2])
        sizes = " / ".join(f"{os.path.getsize(file) / 1e6:.2f}" for file in files[:2])
        print_row(f"`{job.__name__}`", duration(theirs), duration(time), ratio(theirs, time), f"{sizes} MB",
                  duration(synced[0]) if synced else "")
        for file in files:
            os.remove(file)


def time_libraries(b: Bench) -> None:
    script = Path(__file__).parents[1] / "library_writes.py"
    environment = {**os.environ, "PYTHONPATH": str(b.build / "python")}
    theirs: dict[str, list[float]] = {}
    ours: dict[str, list[float]] = {}
    for python, jobs in (TENSORSTORE_PYTHON, "arrays"), (PEER_PYTHON, "libraries"):
        for side, results in ("peer", theirs), ("h5quill", ours):
            results.update(
                json.loads(subprocess.check_output([python, script, b.data, side, jobs], env=environment))
            )
    print_head("Writing", "Peer", "h5quill", "Ratio", "Size, theirs / ours")
    for title, (peer, peer_size) in theirs.items():
        time, size = ours[title]
        print_row(
            title,
            duration(peer),
            duration(time),
            ratio(peer, time),
            f"{peer_size / 1e6:.1f} / {size / 1e6:.1f} MB",
        )


def run(b: Bench) -> None:
    sys.path.insert(0, str(b.build / "python"))
    time_jobs(b)
    if not b.match:
        time_libraries(b)
