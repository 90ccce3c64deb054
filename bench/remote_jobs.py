"""Commands on a distant host, beside h5py over fsspec. H5REF_PYTHON names the prefix that has those."""
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable, NamedTuple

from delayed_server import plain_environment, serve
from measure import duration, print_head, print_row, ratio

DELAY_SECONDS = 0.03
ROUNDS = 3


class Job(NamedTuple):
    title: str
    file: str
    words: str  # of our command, with {} for the file
    peer: str   # a job of remote_peer.py
    target: str


JOBS = [
    Job("`dump -H`, headers between the values", "spread.h5", "dump -H {}", "headers", "15 MB, 2.5 s"),
    Job("`ls` of the same", "spread.h5", "ls {}", "sizes", "15 MB, 2.5 s"),
    Job("`ls`, index nodes between 20,000 chunks", "lines.h5", "ls {}", "sizes", "10 MB, 2 s"),
    Job("`export` of one point in 200 frames", "frames.h5", "export {} a --slice :,5,5", "series",
        "10 MB, 1.5 s"),
    Job("`check` of four interleaved datasets", "frames.h5", "check {}", "everything",
        "1.2 times the file, 4 s"),
    Job("`export` of 300 virtual sources", "parts.h5", "export {} d", "sources", "1.5 s"),
    Job("`dump -H` of 20,000 small datasets", "small_datasets", "dump -H {}", "headers",
        "40 requests, 12 MB"),
    Job("9x9 values of the 8000x8000 gzip file", "large_gzip", "dump -d x[4100,4100;;9,9;] {}", "square",
        "8 requests, 4 MB"),
]


class Cost(NamedTuple):
    seconds: float
    requests: int
    bytes: int

    def cells(self) -> list[str]:
        return [str(self.requests), f"{self.bytes / 1e6:.1f} MB", duration(self.seconds)]


def output_of(command: list[str]) -> bytes:
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, env=plain_environment()).stdout


def our_cost(program: Path, job: Job, file: Path) -> Cost:
    def output(folder: str) -> bytes:
        name = f"{folder}/{file.name}"
        text = output_of([str(program), *(word.format(name) for word in job.words.split())])
        return text.replace(name.encode(), b"")

    expected, costs = output(str(file.parent)), []
    for _ in range(ROUNDS):
        with serve(file.parent, DELAY_SECONDS) as server:
            start = time.perf_counter()
            if output(server.url) != expected:
                sys.exit(f"the output differs from that for the local file: {job.title}")
            costs.append(Cost(time.perf_counter() - start, len(server.sizes), sum(server.sizes)))
    return statistics.median_low(costs)


def peer_cost(job: Job, file: Path) -> Cost:
    """Of one run, without the time that Python takes to start."""
    python = Path(os.environ.get("H5REF_PYTHON", Path.home() / "h5ref-python"), "bin", "python")
    with serve(file.parent, DELAY_SECONDS) as server:
        script = Path(__file__).with_name("remote_peer.py")
        seconds = output_of([str(python), str(script), job.peer, f"{server.url}/{file.name}"])
    return Cost(float(seconds), len(server.sizes), sum(server.sizes))


def print_table(program: Path, file_of: Callable[[str], Path], match: str = "") -> None:
    """`file_of` makes a job's file, given its name in access_files.py or workloads.py."""
    print_head(f"Over HTTP, {DELAY_SECONDS * 1000:.0f} ms a request", "File", "h5py: requests",
               "Fetched", "Time", "h5quill: requests", "Fetched", "Time", "Ratio", "Target")
    for job in JOBS:
        if match not in job.file:
            continue
        file = file_of(job.file)
        peer, ours = peer_cost(job, file), our_cost(program, job, file)
        print_row(job.title, f"{file.stat().st_size / 1e6:.1f} MB", *peer.cells(), *ours.cells(),
                  ratio(peer.seconds, ours.seconds), job.target)
