"""Reading from Python and `dump`, on many types, ranks and filters. It prints the worst ratios first."""
import importlib
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin  # noqa: F401 (h5py needs its filters)

from harness import REFERENCE, Bench, outside_path
from measure import duration, median_seconds, print_head, print_row, ratio, running
from parts.python import Job, perform

Row = tuple[str, float, float]


def chunks_of(file: Any) -> list[Any]:
    found: list[Any] = []
    file["d"].id.chunk_iter(found.append)
    return found


def parts(*keys: Any) -> Job:
    def job(file: Any) -> list[Any]:
        dataset = file["d"]
        return [dataset[key] for key in keys]
    return job


COLUMNS = parts(*((slice(None), i) for i in range(0, 4000, 200)))
PATCHES = parts(*((slice(i, i + 32), slice(i * 7 % 3900, i * 7 % 3900 + 32)) for i in range(0, 3900, 3)))
# Each file that has a dataset "d" is also read whole.
JOBS: list[tuple[str, str, Job]] = [
    ("uint8", "50 images at a time", parts(*(slice(i, i + 50) for i in range(0, 500, 50)))),
    ("contiguous", "columns", COLUMNS),
    ("contiguous", "32x32 patches", PATCHES),
    ("contiguous", "`astype`", lambda file: file["d"].astype("f8")[()]),
    ("plain-chunks", "columns", COLUMNS),
    ("plain-chunks", "32x32 patches", PATCHES),
    ("fixed-strings", "`asstr`", lambda file: file["d"].asstr()[()]),
    ("utf8-strings", "`asstr`", lambda file: file["d"].asstr()[()]),
    ("utf8-strings", '`astype("T")`', lambda file: file["d"].astype("T")[()]),
    ("tiny-chunks", "`chunk_iter`", chunks_of),
    ("wide", "one field", lambda file: file["d"]["c7"]),
    ("attributes", "all attributes", lambda file: [dict(group.attrs) for group in file.values()]),
    ("small-gzip", "all datasets", lambda file: [group["signal"][()] for group in file.values()]),
]
DUMPS: list[tuple[str, list[str]]] = [
    ("rank6", ["-m", "%.17g"]),
    ("rank6", ["-m", "%.3f"]),
    ("rank6", ["-m", "%+14.6e"]),
    ("attributes", ["-x"]),
    ("small-gzip", ["-H"]),
    ("small-gzip", ["-n"])]
DUMPS += [(name, []) for name in ("long-double", "attributes", "bool", "opaque", "sequences", "utf8-strings",
                                  "int64-be", "rank6", "small-gzip")]


def print_worst_first(title: str, peer: str, rows: list[Row], shown: int | None = None) -> None:
    if not rows:
        return
    print_head(title, peer, "h5quill", "Ratio")
    for name, theirs, ours in sorted(rows, key=lambda row: row[1] / row[2])[:shown]:
        print_row(name, duration(theirs), duration(ours), ratio(theirs, ours))
    print_row("Geometric mean", "", "", ratio(statistics.geometric_mean(row[1] / row[2] for row in rows), 1))


def time_reads(b: Bench, folder: Path) -> list[Row]:
    sys.path.insert(0, str(b.build / "python"))
    h5quill = importlib.import_module("h5quill")
    whole = [(path.stem, "whole", parts(())) for path in sorted(folder.glob("*.h5"))
             if perform(h5py, path, lambda file: "d" in file)]
    rows = []
    for name, title, job in whole + JOBS:
        path = folder / f"{name}.h5"
        if b.match in name:
            peer, ours = median_seconds(lambda: perform(h5py, path, job), lambda: perform(h5quill, path, job))
            rows.append((f"{name}, {title}", peer, ours))
    return rows


def time_dumps(b: Bench, folder: Path) -> list[Row]:
    rows = []
    for name, options in DUMPS:
        if b.match in name:
            arguments = [*options, str(folder / f"{name}.h5")]
            b.require_same_output([b.program, "dump", *arguments], [REFERENCE / "h5dump", *arguments])
            peer, ours = median_seconds(running([REFERENCE / "h5dump", *arguments]),
                                        running([b.program, "dump", *arguments]))
            rows.append((" ".join([name, *options]), peer, ours))
    return rows


def run(b: Bench) -> None:
    script, folder = outside_path("shapes"), b.data / "shapes"
    if not script:
        return
    if not (folder / "references.h5").exists():
        subprocess.run([sys.executable, script, folder], check=True)
    print_worst_first("From Python", "h5py", time_reads(b, folder))
    print_worst_first("`dump`", "h5dump", time_dumps(b, folder))
