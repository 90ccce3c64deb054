"""Timing commands, and printing the results as Markdown tables."""
import hashlib
import os
import statistics
import subprocess
import time
from itertools import chain
from pathlib import Path
from typing import Callable, Sequence, Union

Command = Sequence[Union[str, Path]]
Action = Callable[[], object]

ROUNDS = 3
TURN_SECONDS = 0.3


def times_of(action: Action, at_least: float) -> list[float]:
    """An untimed run comes first: it warms the caches, and a virtual machine's idle memory."""
    action()
    times: list[float] = []
    while not times or sum(times) < at_least:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return times


def median_seconds(*actions: Action) -> list[float]:
    """Of each action. They take turns, as a machine's speed drifts."""
    rounds = [[times_of(action, TURN_SECONDS) for action in actions] for _ in range(ROUNDS)]
    return [statistics.median(chain(*turns)) for turns in zip(*rounds)]


def run_into(command: Command, output: Union[str, Path]) -> None:
    with open(output, "wb") as sink:
        subprocess.run(command, stdout=sink, check=True)


def running(command: Command, output: Union[str, Path] = os.devnull) -> Action:
    return lambda: run_into(command, output)


def piping(command: Command) -> Action:
    def run() -> None:
        with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
            subprocess.run(["cat"], stdin=writer.stdout, stdout=subprocess.DEVNULL, check=True)
    return run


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
