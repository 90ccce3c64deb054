"""h5ls, h5diff, h5repack and h5copy beside the real ones."""
import shutil
import subprocess
from pathlib import Path

import h5py

import workloads
from harness import REFERENCE, Bench
from measure import Action, Command, duration, median_seconds, print_head, print_row, ratio
from parts.repack import afresh, plain_field


def gzip_field(f: h5py.File, random: workloads.Random, scale: int) -> None:
    """256 MB of float32."""
    workloads.write_field(f, random, 8000 * scale, 8000, 500)


def million(f: h5py.File, random: workloads.Random, scale: int) -> None:
    f["x"] = random.normal(size=(1000 * scale, 1000))


def other_million(f: h5py.File, random: workloads.Random, scale: int) -> None:
    f["x"] = random.normal(size=(1000 * scale, 1000)) + 1


def four_million(f: h5py.File, random: workloads.Random, scale: int) -> None:
    f["x"] = random.integers(-10**6, 10**6, (2000 * scale, 2000), "i4")


def twin_of(file: Path) -> Path:
    """h5diff does not read a file that it is given twice."""
    twin = file.with_suffix(".twin.h5")
    if not twin.exists():
        shutil.copy(file, twin)
    return twin


def quietly(command: Command) -> Action:
    def run() -> None:
        assert subprocess.run(command, stdout=subprocess.DEVNULL).returncode in (0, 1)
    return run


def run(b: Bench) -> None:
    small, field = b.file(workloads.small_datasets), b.file(gzip_field)
    readers: list[tuple[str, str, Command]] = [
        ("`h5ls -r` of 20,000 datasets", "h5ls", ["-r", small]),
        ("`h5ls -d` of 4,000,000 numbers", "h5ls", ["-d", b.file(four_million)]),
        ("`h5diff` of two equal gzip files of 256 MB", "h5diff", [field, twin_of(field)]),
        ("`h5diff` of 20,000 datasets", "h5diff", [small, twin_of(small)]),
        ("`h5diff -v` with 1,000,000 differences", "h5diff", ["-v", b.file(million), b.file(other_million)])]
    writers: list[tuple[str, str, Command]] = [
        (
            "`h5repack -f SHUF -f GZIP=4` of 256 MB",
            "h5repack",
            ["-f", "SHUF", "-f", "GZIP=4", b.file(plain_field)],
        ),
        ("`h5copy` of 20,000 datasets", "h5copy", ["-i", small, "-s", "/", "-d", "/copy", "-o"]),
    ]
    print_head("Tool", "2.2.0", "h5quill", "Ratio", "Size, ours to theirs")
    for title, tool, arguments in readers:
        commands: list[Command] = [[folder / tool, *arguments] for folder in (REFERENCE, b.build / "libexec")]
        assert len({subprocess.run(command, capture_output=True).stdout for command in commands}) == 1, title
        peer, time = median_seconds(*map(quietly, commands))
        print_row(title, duration(peer), duration(time), ratio(peer, time), "")
    theirs, ours = b.data / "theirs.h5", b.data / "ours.h5"
    for title, tool, arguments in writers:
        peer, time = median_seconds(afresh([REFERENCE / tool, *arguments, theirs], theirs),
                                    afresh([b.build / "libexec" / tool, *arguments, ours], ours))
        subprocess.run([REFERENCE / "h5diff", "--quiet", theirs, ours], check=True)
        print_row(title, duration(peer), duration(time), ratio(peer, time),
                  f"{ours.stat().st_size / theirs.stat().st_size:.3f}")
    theirs.unlink()
    ours.unlink()
