"""Small and strided reads beside h5py, and layouts that punish a reader which goes row by row."""
from pathlib import Path
from typing import Any, Callable

import h5py
import numpy as np

import access_files as files
from harness import Bench
from measure import Command, duration, median_seconds, peak_megabytes, print_head, print_row, ratio, running
from workloads import Writer

Reading = Callable[[h5py.Dataset], Any]

# A title, the workload, its dataset, the options of bench_read, and the same read in h5py.
READS: list[tuple[str, Writer, str, list[str], Reading]] = [
    ("`a[i, :64]` for each i, in gzip chunks of 1 MiB", files.tiles, "a", ["-r", "64"],
     lambda data: [data[i, :64] for i in range(len(data))]),
    ("`[:, ::2]` of 500,000x64 float32", files.rows, "plain", ["-s", "2"], lambda data: data[:, ::2]),
    ("`[:, ::2]` of 2x40,000,000 bytes", files.two_long_rows, "d", ["-s", "2"], lambda data: data[:, ::2]),
    ("A virtual dataset with 200 reordered members", files.reordered_members, "d", [], lambda data: data[()]),
]


def read_with_h5py(file: Path, name: str, read: Reading) -> Any:
    with h5py.File(file) as f:
        return read(f[name])


def library(b: Bench) -> None:
    print_head("`h5q_read` of", "h5py", "h5quill", "Ratio", "Memory beyond the result")
    for title, writer, name, options, read in READS:
        if not b.wants(writer):
            continue
        file = b.file(writer)
        expected = np.asarray(read_with_h5py(file, name, read)).tobytes()
        b.require_output([b.reader, "-p", *options, file, name], expected)
        ours: Command = [b.reader, *options, file, name]
        peer, time = median_seconds(lambda: read_with_h5py(file, name, read), running(ours))
        print_row(title, duration(peer), duration(time), ratio(peer, time),
                  f"{peak_megabytes(ours) - len(expected) / 1e6:.0f} MB")


def compare(title: str, command: Command, baseline_title: str, baseline: Command) -> None:
    time, base = median_seconds(running(command), running(baseline))
    print_row(title, duration(time), f"{peak_megabytes(command):.0f} MB", baseline_title, duration(base),
              ratio(time, base))


def awkward_layouts(b: Bench) -> None:
    print_head("Awkward layout", "Time", "Peak memory", "Beside", "Its time", "Times as long")
    if b.wants(files.names_by_column):
        by_column, by_row = b.file(files.names_by_column), b.file(files.names_by_row)
        b.require_same_output([b.program, "export", by_column, "d"], [b.program, "export", by_row, "d"])
        for command, *rest in (["export", "d"], ["check"]):
            compare(f"`{command}` of strings written by column", [b.program, command, by_column, *rest],
                    "written by row", [b.program, command, by_row, *rest])
    for title, writer in [("chunks that span all rows", files.time_series),
                          ("2 chunks stored of 100,000,000", files.two_chunks)]:
        if not b.wants(writer):
            continue
        file = b.file(writer)
        check: Command = [b.program, "check", file]
        compare(f"`stats` of {title}", [b.program, "stats", file, "d"], "`check`", check)
        compare(f"`diff` of {title}", [b.program, "diff", file, file], "`check`", check)


def run(b: Bench) -> None:
    library(b)
    awkward_layouts(b)
