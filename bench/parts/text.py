"""`dump` beside h5dump."""
import workloads as w
from harness import REFERENCE, Bench
from measure import (Command, duration, median_seconds, peak_megabytes, piping, print_head, print_row, ratio,
                     running)

TEXT_WORKLOADS: list[tuple[str, w.Writer]] = [
    ("2000x2000 int32", w.int32),
    ("2000x2000 float64", w.float64),
    ("4,000,000 float64 in one row", w.long_row),
    ("2000x2000 float32, shuffle and gzip", w.gzip),
    ("500,000 compound rows", w.compound),
    ("500,000 variable-length strings", w.strings),
    ("20,000 small datasets", w.small_datasets),
    ("A 2 KB file", w.tiny),
]


def run(b: Bench) -> None:
    print_head("Workload", "h5dump", "h5quill", "Ratio", "One thread", "Peak memory", "Through a pipe",
               "To a file")
    for name, writer in TEXT_WORKLOADS:
        if not b.wants(writer):
            continue
        file = b.file(writer)
        ours: Command = [b.program, "dump", file]
        theirs: Command = [REFERENCE / "h5dump", file]
        b.require_same_output(ours, theirs)
        peer, time, single, piped, stored = median_seconds(
            running(theirs), running(ours), running([*ours, "--threads=1"]), piping(ours),
            running(ours, b.scratch))
        print_row(name, duration(peer), duration(time), ratio(peer, time), ratio(peer, single),
                  f"{peak_megabytes(ours):.0f} MB", duration(piped), duration(stored))
