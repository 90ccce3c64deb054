"""Reading a large compressed dataset, beside h5py."""
import os
from pathlib import Path

import h5py
import numpy as np
import numpy.typing

import workloads as w
from harness import REFERENCE, Bench
from measure import Command, duration, median_seconds, peak_megabytes, print_head, print_row, ratio, running


def read_with_h5py(file: Path) -> numpy.typing.NDArray[np.generic]:
    with h5py.File(file) as f:
        return np.asarray(f["x"][()])


def run(b: Bench) -> None:
    file = b.file(w.large_gzip)
    options: Command = ["-d", "x", "-b", "LE", "-o"]
    b.require_same_output([b.program, "dump", *options, b.scratch, file],
                          [REFERENCE / "h5dump", *options, b.scratch, file], stdout=False)
    b.require_output([b.reader, "-p", file, "x"], read_with_h5py(file).tobytes())
    library: Command = [b.reader, file, "x"]
    dump: Command = [b.program, "dump", *options, os.devnull, file]
    peer, h5dump, dumped, dumped_alone, read, read_alone = median_seconds(
        lambda: read_with_h5py(file), running([REFERENCE / "h5dump", *options, os.devnull, file]),
        running(dump), running([*dump, "--threads=1"]), running(library),
        running([b.reader, "-t", "1", file, "x"]))
    print_head(f"8000x8000 float32, shuffle and gzip, {file.stat().st_size / 1e6:.0f} MB", "Time",
               "Beside h5py", "One thread", "Peak memory")
    print_row("h5py", duration(peer), "", "", "")
    print_row("`h5dump -b LE`", duration(h5dump), "", "", "")
    for name, time, single, memory in [
        ("`h5quill dump -b LE`", dumped, dumped_alone, peak_megabytes(dump)),
        ("`h5q_read`, beyond the caller's buffer", read, read_alone, peak_megabytes(library) - 256),
    ]:
        print_row(name, duration(time), ratio(peer, time), ratio(peer, single), f"{memory:.0f} MB")
