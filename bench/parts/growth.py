"""How the time and memory of `dump` grow with the size of a file."""
import os

import workloads as w
from harness import Bench
from measure import Command, duration, median_seconds, peak_megabytes, print_head, print_row, running
from parts.text import TEXT_WORKLOADS

# Each is named by its size at scale 1.
TRAPS: list[tuple[str, w.Writer, list[str]]] = [
    ("100,000 links in one group", w.many_links, []),
    ("100,000 tiny chunks", w.tiny_chunks, []),
    ("10,000 object references", w.references, ["-d", "x"]),
    ("1,000 virtual mappings", w.mappings, ["-d", "x"]),
    ("Chunks of 4,000x1 across 1,000 columns", w.tall_chunks, []),
    ("9x9 values of a sparse 100 GB", w.sparse, ["-d", "x[20000,20000;;9,9;]"]),
]


def run(b: Bench) -> None:
    print_head("`dump` of", "Time", "At ten times the size", "Growth", "Peak memory", "At ten times the size")
    cases: list[tuple[str, w.Writer, list[str]]] = [
        (name, writer, []) for name, writer in TEXT_WORKLOADS[:-1]]
    cases.append(("8000x8000 float32, `-b LE`", w.large_gzip, ["-d", "x", "-b", "LE", "-o", os.devnull]))
    cases += TRAPS
    for name, writer, options in cases:
        if not b.wants(writer):
            continue
        runs: list[Command] = [[b.program, "dump", *options, b.file(writer, n)] for n in (1, 10)]
        small, large = median_seconds(*map(running, runs))
        print_row(name, duration(small), duration(large), f"{large / small:.1f}x",
                  *(f"{peak_megabytes(run):.0f} MB" for run in runs))
