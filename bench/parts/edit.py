"""The editor beside libhdf5, both through their C interface; and how its time grows."""
import statistics
import subprocess
from pathlib import Path

from harness import REFERENCE, Bench
from measure import ROUNDS, duration, peak_megabytes, print_head, print_row, ratio

# The title, the job of edit.c and edit_peer.c, and its count.
BESIDE_LIBHDF5 = [("96 frames of 1 MiB, shuffle and gzip 4", "frames", 96),
                  ("100,000 single rows appended", "rows", 100_000),
                  ("10,000 rows, each flushed", "flushes", 10_000),
                  ("20,000 small datasets with three attributes", "small", 20_000)]
GROWING = [("appends", "rows", 100_000), ("flushes", "flushes", 10_000),
           ("links in one group", "links", 20_000), ("attributes of one object", "attributes", 20_000)]


def seconds(program: Path, job: str, file: Path, count: int, *more: str) -> float:
    return float(subprocess.check_output([program, job, file, str(count), *more]))


def medians(*runs: tuple[Path, str, Path, int]) -> list[float]:
    """The runs take turns, and each starts without its file."""
    times: list[list[float]] = [[] for _ in runs]
    for _ in range(ROUNDS):
        for taken, run in zip(times, runs):
            run[2].unlink(missing_ok=True)
            taken.append(seconds(*run))
    return [statistics.median(taken) for taken in times]


def run(b: Bench) -> None:
    if b.match:
        return
    ours, peer, prefix = b.build / "bench_edit", b.data / "edit_peer", REFERENCE.parent
    subprocess.run(
        [
            "cc",
            "-O2",
            Path(__file__).parents[1] / "edit_peer.c",
            "-o",
            peer,
            f"-I{prefix}/include",
            f"-L{prefix}/lib",
            f"-Wl,-rpath,{prefix}/lib",
            "-Wl,--allow-shlib-undefined",
            "-lhdf5",
            "-lm",
        ],
        check=True,
    )
    file, other = b.data / "edited.h5", b.data / "edited_too.h5"

    print_head("From C, without syncs", "libhdf5", "h5quill", "Ratio", "Size, theirs / ours", "Peak memory")
    for title, job, count in BESIDE_LIBHDF5:
        theirs, time = medians((peer, job, other, count), (ours, job, file, count))
        subprocess.run([REFERENCE / "h5diff", "--quiet", file, other], check=True)
        sizes = f"{other.stat().st_size / 1e6:.2f} / {file.stat().st_size / 1e6:.2f} MB"
        file.unlink()
        memory = peak_megabytes([ours, job, file, str(count)])
        print_row(title, duration(theirs), duration(time), ratio(theirs, time), sizes, f"{memory:.0f} MB")

    print_head("Editing", "Time", "At ten times as many", "Growth")
    for title, job, count in GROWING:
        few, many = medians((ours, job, file, count), (ours, job, other, 10 * count))
        print_row(f"{count:,} {title}", duration(few), duration(many), f"{many / few:.1f}x")

    print_head("One commit", "Without syncs", "With syncs")
    commits, costs = 500, []
    options: list[list[str]] = [[], ["sync"]]
    for more in options:
        file.unlink()
        costs.append(seconds(ours, "flushes", file, commits, *more) / commits)
    print_row("A row appended", *(f"{cost * 1000:.3f} ms" for cost in costs))
    other.unlink()
    seconds(ours, "links", other, 1_000_000)
    seconds(ours, "add", other, 0, "sync")
    costs = [statistics.median(seconds(ours, "add", other, first + i, *more) for i in range(ROUNDS))
             for first, more in zip((1, 1 + ROUNDS), options)]
    print_row(
        "Open a file of a million groups, add one, and close", *(f"{cost * 1000:.3f} ms" for cost in costs)
    )
    file.unlink()
    other.unlink()
