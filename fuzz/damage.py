#!/usr/bin/env python3
"""Run readers over randomly damaged files, and count their crashes and hangs.

Each run has 2 GB of address space and 3 s of CPU time, in an empty folder. File N is the same for every
reader and on every machine. The exit status is 1 if h5quill crashed or hung. misreads.py counts the
wrong contents that readers print in silence.
"""
import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
H5DUMP = Path(os.environ.get("H5REF", Path.home() / "h5ref"), "bin", "h5dump")
ORIGINALS = [path.read_bytes() for path in sorted((ROOT / "tests" / "fixtures" / "tiny").glob("*.h5"))]
# A damaged size may rightly describe a huge dataset. A run that has printed this much is streaming one.
STREAMED_BYTES = 4 << 20
LIMITS = ["prlimit", f"--as={2 * 10**9}", "--cpu=3:4", "--core=0", f"--fsize={STREAMED_BYTES}"]
# For a run that waits rather than computes; generous, as the machine may be busy.
WALL_SECONDS = 30
OUTCOMES = ("read", "refused", "streamed", "crashed", "hung")


def damaged_file(number: int) -> bytes:
    """Flip bits, change bytes and overwrite fields, mostly near bytes that are in use; sometimes cut too."""
    rng = random.Random(number)
    data = bytearray(ORIGINALS[number % len(ORIGINALS)])
    in_use = [i for i, byte in enumerate(data) if byte]
    for _ in range(rng.choice((1, 1, 2, 4, 8))):
        at = min(rng.choice(in_use) + rng.choice((0, 0, 0, 1, 2, 3, 4, 7)), len(data) - 1)
        width = rng.choice((2, 4, 8))
        new = rng.choice((bytes([data[at] ^ 1 << rng.randrange(8)]), rng.randbytes(1), b"\0" * width,
                          b"\xff" * width, rng.randrange(len(data)).to_bytes(width, "little")))
        data[at:at + len(new)] = new
    return bytes(data[:rng.randrange(len(data))] if rng.random() < 0.05 else data)


def outcome_of(command: list[str], folder: str) -> str:
    with tempfile.TemporaryFile() as output:
        try:
            status = subprocess.run([*LIMITS, *command, "damaged.h5"], cwd=folder, stdin=subprocess.DEVNULL,
                                    stdout=output, stderr=subprocess.DEVNULL, timeout=WALL_SECONDS,
                                    env={**os.environ, "HDF5_PLUGIN_PATH": folder}).returncode
        except subprocess.TimeoutExpired:
            return "hung"
        if os.fstat(output.fileno()).st_size == STREAMED_BYTES and status in (1, 2, -signal.SIGXFSZ):
            return "streamed"
    if status in (-signal.SIGXCPU, -signal.SIGKILL):
        return "hung"
    return "crashed" if status < 0 else "refused" if status else "read"


def try_reader(name: str, command: list[str], count: int, keep: Path | None) -> Counter[str]:
    tally: Counter[str] = Counter()
    before = os.times()
    with tempfile.TemporaryDirectory() as folder:
        for number in range(count):
            data = damaged_file(number)
            Path(folder, "damaged.h5").write_bytes(data)
            outcome = outcome_of(command, folder)
            tally[outcome] += 1
            if keep and outcome in ("crashed", "hung"):
                keep.mkdir(exist_ok=True)
                (keep / f"{name}-{outcome}-{number}.h5").write_bytes(data)
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    print(f"{name:8}", *(f"{tally[outcome]:9}" for outcome in OUTCOMES), f"{seconds:9.0f}", flush=True)
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", default=["dump", "check", "h5dump"],
                        help="commands of h5quill, or h5dump (default: dump check h5dump)")
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "h5quill")
    parser.add_argument("--count", type=int, default=10000, help="files to try")
    parser.add_argument("--keep", type=Path, help="a folder for the files that crash or hang a reader")
    args = parser.parse_args()

    print(" " * 8, *(f"{heading:>9}" for heading in (*OUTCOMES, "CPU s")))
    failures = 0
    for name in args.readers:
        program = H5DUMP if name == "h5dump" else args.program.resolve()
        if not program.is_file():
            parser.error(f"{program} is missing")
        command = [str(program)] + ([] if name == "h5dump" else [name, "--no-external"])
        tally = try_reader(name, command, args.count, args.keep)
        failures += name != "h5dump" and tally["crashed"] + tally["hung"]
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
