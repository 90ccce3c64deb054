"""Time h5quill beside the reference tools. Run it with the Python that is installed beside h5dump."""
import argparse
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import numpy.typing

import workloads as w
from measure import (Command, digest, duration, median_seconds, peak_megabytes, piping, print_head, print_row,
                     ratio, run_into, running)
from remote import count_requests

REFERENCE = Path(sys.executable).parent

TEXT_WORKLOADS: list[tuple[str, w.Writer, int]] = [
    ("2000x2000 int32", w.int32, 80),
    ("2000x2000 float64", w.float64, 50),
    ("4,000,000 float64 in one row", w.long_row, 40),
    ("2000x2000 float32, shuffle and gzip", w.gzip, 40),
    ("500,000 compound rows", w.compound, 50),
    ("500,000 variable-length strings", w.strings, 30),
    ("20,000 small datasets", w.small_datasets, 30),
    ("A 2 KB file", w.tiny, 2),
]

# Each is named by its size at scale 10.
TRAPS: list[tuple[str, w.Writer, list[str]]] = [
    ("1,000,000 links in one group", w.many_links, []),
    ("1,000,000 tiny chunks", w.tiny_chunks, []),
    ("100,000 object references", w.references, ["-d", "x"]),
    ("10,000 virtual mappings", w.mappings, ["-d", "x"]),
    ("Chunks of 40,000x1 across 1,000 columns", w.tall_chunks, []),
    ("9x9 values of a sparse terabyte", w.sparse, ["-d", "x[20000,20000;;9,9;]"]),
]


@dataclass
class Bench:
    build: Path
    match: str

    @property
    def data(self) -> Path:
        return self.build / "bench-data"

    @property
    def program(self) -> Path:
        return self.build / "h5quill"

    @property
    def scratch(self) -> Path:
        return self.data / "output"

    def require_same_output(self, ours: Command, theirs: Command, stdout: bool = True) -> None:
        digests = set()
        for command in (ours, theirs):
            run_into(command, self.scratch if stdout else os.devnull)
            digests.add(digest(self.scratch))
        if len(digests) != 1:
            sys.exit(f"the outputs differ: {ours}")


def text(b: Bench) -> None:
    print_head("Workload", "h5dump", "h5quill", "Ratio", "Target", "One thread", "Peak memory",
               "Through a pipe", "To a file")
    for name, writer, target in TEXT_WORKLOADS:
        if b.match not in writer.__name__:
            continue
        file = w.file_of(writer, b.data)
        ours: Command = [b.program, "dump", file]
        theirs: Command = [REFERENCE / "h5dump", file]
        b.require_same_output(ours, theirs)
        peer, time, single, piped, stored = median_seconds(
            running(theirs), running(ours), running([*ours, "--threads=1"]), piping(ours),
            running(ours, b.scratch))
        print_row(name, duration(peer), duration(time), ratio(peer, time), f"{target}x", ratio(peer, single),
                  f"{peak_megabytes(ours):.0f} MB", duration(piped), duration(stored))


def read_with_h5py(file: Path) -> numpy.typing.NDArray[np.generic]:
    with h5py.File(file) as f:
        return np.asarray(f["x"][()])


def binary(b: Bench) -> None:
    file = w.file_of(w.large_gzip, b.data)
    options: Command = ["-d", "x", "-b", "LE", "-o"]
    b.require_same_output([b.program, "dump", *options, b.scratch, file],
                          [REFERENCE / "h5dump", *options, b.scratch, file], stdout=False)
    library: Command = [b.build / "bench_read", file, "x"]
    run_into([*library, "0", "print"], b.scratch)
    if b.scratch.read_bytes() != read_with_h5py(file).tobytes():
        sys.exit("the library's values differ from h5py's")
    dump: Command = [b.program, "dump", *options, os.devnull, file]
    peer, h5dump, dumped, dumped_alone, read, read_alone = median_seconds(
        lambda: read_with_h5py(file), running([REFERENCE / "h5dump", *options, os.devnull, file]),
        running(dump), running([*dump, "--threads=1"]), running(library), running([*library, "1"]))
    print_head(f"8000x8000 float32, shuffle and gzip, {file.stat().st_size / 1e6:.0f} MB", "Time",
               "Beside h5py", "Target", "One thread", "Peak memory")
    print_row("h5py", duration(peer), "", "", "", "")
    print_row("`h5dump -b LE`", duration(h5dump), "", "", "", "")
    for name, time, single, memory in [
        ("`h5quill dump -b LE`", dumped, dumped_alone, peak_megabytes(dump)),
        ("`h5q_read`, beyond the caller's buffer", read, read_alone, peak_megabytes(library) - 256),
    ]:
        print_row(name, duration(time), ratio(peer, time), "4x", ratio(peer, single), f"{memory:.0f} MB")


def commands(b: Bench) -> None:
    print_head("Job", "Peer", "h5quill", "Ratio", "Target")
    file = w.file_of(w.float64, b.data)
    peer, time = median_seconds(lambda: np.savetxt(os.devnull, read_with_h5py(file), delimiter=","),
                                running([b.program, "export", file, "x"]))
    print_row("2000x2000 float64 to CSV, beside h5py with `numpy.savetxt`", duration(peer), duration(time),
              ratio(peer, time), "20x")
    file = w.file_of(w.large_gzip, b.data)
    copy = shutil.copyfile(file, b.scratch)
    peer, time = median_seconds(running([REFERENCE / "h5diff", file, copy]),
                                running([b.program, "diff", file, copy]))
    print_row("Two equal 8000x8000 gzip files, beside `h5diff`", duration(peer), duration(time),
              ratio(peer, time), "3x")


def remote(b: Bench) -> None:
    print_head("Over HTTP", "File", "Requests", "At most", "Fetched", "At most")
    for name, writer, options, requests, megabytes in [
        ("`dump -H` of 20,000 small datasets", w.small_datasets, ["-H"], 40, 12),
        ("9x9 values of the 8000x8000 gzip file", w.large_gzip, ["-d", "x[4100,4100;;9,9;]"], 8, 4),
    ]:
        file = w.file_of(writer, b.data)
        traffic = count_requests([b.program, "dump", *options], file)
        print_row(name, f"{file.stat().st_size / 1e6:.1f} MB", str(traffic.requests), str(requests),
                  f"{traffic.bytes / 1e6:.1f} MB", f"{megabytes} MB")


def growth(b: Bench) -> None:
    print_head("`dump` of", "Time", "At ten times the size", "Growth", "Peak memory", "At ten times the size")
    cases: list[tuple[str, w.Writer, list[str]]] = [
        (name, writer, []) for name, writer, _ in TEXT_WORKLOADS[:-1]]
    cases.append(("8000x8000 float32, `-b LE`", w.large_gzip, ["-d", "x", "-b", "LE", "-o", os.devnull]))
    cases += [(f"A tenth of: {name}", writer, options) for name, writer, options in TRAPS]
    for name, writer, options in cases:
        if b.match not in writer.__name__:
            continue
        runs: list[Command] = [[b.program, "dump", *options, w.file_of(writer, b.data, n)] for n in (1, 10)]
        small, large = median_seconds(*map(running, runs))
        print_row(name, duration(small), duration(large), f"{large / small:.1f}x",
                  *(f"{peak_megabytes(run):.0f} MB" for run in runs))


PARTS = {part.__name__: part for part in (text, binary, commands, remote, growth)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("-k", default="", help="only the workloads whose function name contains this")
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; by default all but growth")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    bench = Bench(options.build.resolve(), options.k)
    bench.data.mkdir(exist_ok=True)
    version = subprocess.run([REFERENCE / "h5dump", "-V"], capture_output=True, text=True, check=True).stdout
    print(f"{version.strip()}, h5py {h5py.__version__}, {len(os.sched_getaffinity(0))} cores")
    for name in options.parts or [name for name in PARTS if name != "growth"]:
        PARTS[name](bench)
    bench.scratch.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
