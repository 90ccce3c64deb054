"""Timing commands, and printing the results as Markdown tables."""
import hashlib
import os
import statistics
import subprocess
import time
from pathlib import Path
from typing import Callable, Sequence, Union

Command = Sequence[Union[str, Path]]


def median_seconds(action: Callable[[], object]) -> float:
    """After a first run that warms the caches: the median of 3 to 101 runs, as fit in two seconds."""
    action()
    times: list[float] = []
    while len(times) < 3 or (sum(times) < 2 and len(times) < 101):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def run_into(command: Command, output: Union[str, Path]) -> None:
    with open(output, "wb") as sink:
        subprocess.run(command, stdout=sink, check=True)


def seconds(command: Command, output: Union[str, Path] = os.devnull) -> float:
    return median_seconds(lambda: run_into(command, output))


def seconds_through_pipe(command: Command) -> float:
    def run() -> None:
        with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
            subprocess.run(["cat"], stdin=writer.stdout, stdout=subprocess.DEVNULL, check=True)
    return median_seconds(run)


def peak_megabytes(command: Command) -> float:
    """Through GNU time, because a child of this process would count this process's memory too."""
    done = subprocess.run(["time", "-f", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                          check=True)
    return int(done.stderr.split()[-1]) * 1024 / 1e6


def digest(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def duration(value: float) -> str:
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.{0 if value >= 0.1 else 1}f} ms"


def ratio(peer: float, ours: float) -> str:
    return f"{peer / ours:.{0 if peer >= 10 * ours else 1}f}x"


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_head(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" + "|--:" * (len(cells) - 1) + "|")
