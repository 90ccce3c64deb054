"""`repack` beside h5repack: the time, the size of the copy and the memory."""
import subprocess
from pathlib import Path

import h5py
import numpy as np

import workloads
from harness import REFERENCE, Bench
from measure import Action, Command, duration, median_seconds, peak_megabytes, print_head, print_row, ratio


def plain_field(f: h5py.File, random: workloads.Random, scale: int) -> None:
    """256 MB of float32, stored contiguously: a smooth field with noise, rounded as an instrument would."""
    rows, columns, band = 8000 * scale, 8000, 500
    data = f.create_dataset("x", (rows, columns), "f4")
    for top in range(0, rows, band):
        y, x = np.ogrid[top:top + band, :columns]
        field = 280 + 20 * np.sin(x / 300) * np.cos(y / 200) + random.normal(0, 0.5, (band, columns))
        data[top:top + band] = np.round(field, 3)


# The title, the workload, our options, and h5repack's.
CASES: list[tuple[str, workloads.Writer, list[str], list[str]]] = [
    ("256 MB of float32, to `shuffle+gzip:6`", plain_field,
     ["--compress", "shuffle+gzip:6"], ["-f", "SHUF", "-f", "GZIP=6"]),
    ("20,000 small datasets", workloads.small_datasets, [], []),
]


def afresh(command: Command, output: Path) -> Action:
    def run() -> None:
        output.unlink(missing_ok=True)
        subprocess.run(command, check=True)
    return run


def megabytes(amounts: list[float], decimals: int) -> str:
    return " / ".join(f"{amount:.{decimals}f}" for amount in amounts) + " MB"


def run(b: Bench) -> None:
    cases = [case for case in CASES if b.wants(case[1])]
    if cases:
        print_head("`repack`", "h5repack", "h5quill", "Ratio", "Size, theirs / ours",
                   "Memory, theirs / ours")
    for title, writer, options, peer_options in cases:
        file, theirs, ours = b.file(writer), b.data / "h5repack.h5", b.data / "repack.h5"
        commands: dict[Path, Command] = {theirs: [REFERENCE / "h5repack", *peer_options, file, theirs],
                                         ours: [b.program, "repack", *options, file, ours]}
        peer, time = median_seconds(*(afresh(command, output) for output, command in commands.items()))
        subprocess.run([REFERENCE / "h5diff", "--quiet", file, ours], check=True)
        sizes, memory = [], []
        for output, command in commands.items():
            sizes.append(output.stat().st_size / 1e6)
            output.unlink()
            memory.append(peak_megabytes(command))
            output.unlink()
        print_row(title, duration(peer), duration(time), ratio(peer, time),
                  megabytes(sizes, 2), megabytes(memory, 1))
