"""Commands on a distant host, beside h5py over fsspec."""
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import access_files as files
import workloads
from delayed_server import plain_environment, serve
from harness import PEER_PYTHON, Bench
from measure import duration, print_head, print_row, ratio

DELAY_SECONDS = 0.03
ROUNDS = 3


class Job(NamedTuple):
    title: str
    writer: workloads.Writer
    words: str  # of our command, with {} for the file
    peer: str   # a job of remote_peer.py


JOBS = [
    Job("`dump -H`, headers between the values", files.spread, "dump -H {}", "headers"),
    Job("`ls` of the same", files.spread, "ls {}", "sizes"),
    Job("`ls`, index nodes between 20,000 chunks", files.lines, "ls {}", "sizes"),
    Job("`export` of one point in 200 frames", files.frames, "export {} a --slice :,5,5", "series"),
    Job("`check` of four interleaved datasets", files.frames, "check {}", "everything"),
    Job("`export` of 300 virtual sources", files.parts, "export {} d", "sources"),
    Job("`dump -H` of 20,000 small datasets", workloads.small_datasets, "dump -H {}", "headers"),
    Job("9x9 values of the 8000x8000 gzip file", workloads.large_gzip, "dump -d x[4100,4100;;9,9;] {}",
        "square"),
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
    with serve(file.parent, DELAY_SECONDS) as server:
        script = Path(__file__).parent.with_name("remote_peer.py")
        seconds = output_of([str(PEER_PYTHON), str(script), job.peer, f"{server.url}/{file.name}"])
    return Cost(float(seconds), len(server.sizes), sum(server.sizes))


def run(b: Bench) -> None:
    print_head(f"Over HTTP, {DELAY_SECONDS * 1000:.0f} ms a request", "File", "h5py: requests",
               "Fetched", "Time", "h5quill: requests", "Fetched", "Time", "Ratio")
    for job in JOBS:
        if not b.wants(job.writer):
            continue
        file = b.file(job.writer)
        peer, ours = peer_cost(job, file), our_cost(b.program, job, file)
        print_row(job.title, f"{file.stat().st_size / 1e6:.1f} MB", *peer.cells(), *ours.cells(),
                  ratio(peer.seconds, ours.seconds))
