#!/usr/bin/python3
"""Count the silent misreads of h5quill and of h5dump, over small changes to files that h5py wrote.

A reader misreads a changed file if it prints other contents than for the intact one, with status 0 and no
message, while the other reader refuses the file. The exit status is 1 if h5quill misread any but the
one known kind, a narrowed integer, which docs/limits.md explains.
"""
import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from damage import H5DUMP, LIMITS, ROOT, WALL_SECONDS
from misread_samples import sample_file

CHANGES_PER_FILE = 50
NARROW_INTEGER = re.compile(rb"(\d+)-bit [a-z -]*integer (\d+)-bit precision")
ROWS = {
    "changes": "changes",
    "noticed": "h5quill reports a fault or warns",
    "unchanged": "h5quill prints the same as before",
    "plausible": "both print other contents, with status 0",
    "narrowed": "h5quill reads a narrowed integer (known)",
    "misread": "h5quill misreads",
    "called sound": "  and check calls it sound in silence",
    "h5dump misread": "h5dump misreads",
}


class Result(NamedTuple):
    status: int
    output: bytes
    messages: bytes

    @property
    def is_silent(self) -> bool:
        return self.status == 0 and not self.messages


def read_with(command: list[str], path: Path) -> Result:
    # The output goes to a file, as the limit on its size does not apply to a pipe.
    with tempfile.TemporaryFile() as output:
        try:
            done = subprocess.run([*LIMITS, *command, path.name], cwd=path.parent, stdin=subprocess.DEVNULL,
                                  stdout=output, stderr=subprocess.PIPE, timeout=WALL_SECONDS,
                                  env={**os.environ, "HDF5_PLUGIN_PATH": str(path.parent)})
        except subprocess.TimeoutExpired:
            return Result(1, b"", b"hung")
        output.seek(0)
        return Result(done.returncode, output.read(), done.stderr)


def change(intact: bytes, in_use: list[int], width: int, rng: random.Random) -> tuple[int, bytes]:
    """Most of a small file is unused zeros, so the place is at or just after a byte that is not zero."""
    at = min(rng.choice(in_use) + rng.choice((0, 0, 0, 1, 2, 3, 4, 7)), len(intact) - width)
    old = intact[at:at + width]
    new = old
    while new == old:
        number = int.from_bytes(old, "little")
        number = rng.choice((number ^ 1 << rng.randrange(8 * width), rng.getrandbits(8 * width), 0, -1,
                             number + rng.choice((-8, -1, 1, 8))))
        new = (number % 256**width).to_bytes(width, "little")
    return at, intact[:at] + new + intact[at + width:]


def is_narrowed_integer(before: bytes, after: bytes) -> bool:
    """Whether an integer's precision is now less than half of its size. A value may then turn negative."""
    matches = map(NARROW_INTEGER.search, set(after.splitlines()) - set(before.splitlines()))
    return any(found and 2 * int(found[2]) < int(found[1]) for found in matches)


def try_sample(seed: int, format_name: str, path: Path, args: argparse.Namespace) -> Counter[str]:
    dump, check = ([str(args.program.resolve()), name, "--no-external"] for name in ("dump", "check"))
    h5dump = [str(H5DUMP)]
    intact = sample_file(seed, format_name == "newest")
    path.write_bytes(intact)
    expected = read_with(dump, path)
    assert expected.is_silent, expected.messages
    expected_of_h5dump = read_with(h5dump, path) if args.both else None
    in_use = [i for i, byte in enumerate(intact) if byte]
    rng = random.Random(seed)
    tally = Counter(changes=CHANGES_PER_FILE)
    for _ in range(CHANGES_PER_FILE):
        at, changed = change(intact, in_use, args.width, rng)
        path.write_bytes(changed)
        ours = read_with(dump, path)
        if not ours.is_silent:
            tally["noticed"] += 1
            if expected_of_h5dump and ours.status:
                theirs = read_with(h5dump, path)
                tally["h5dump misread"] += theirs.is_silent and theirs.output != expected_of_h5dump.output
        elif ours.output == expected.output:
            tally["unchanged"] += 1
        elif read_with(h5dump, path).status == 0:
            tally["plausible"] += 1
        elif is_narrowed_integer(expected.output, ours.output):
            tally["narrowed"] += 1
        else:
            tally["misread"] += 1
            old, new = (content[at:at + args.width].hex() for content in (intact, changed))
            print(f"misread: --seed {seed} --format {format_name}, with {old} at {at} made {new}", flush=True)
            tally["called sound"] += read_with(check, path).output == f"{path.name}: sound\n".encode()
            if args.keep:
                args.keep.mkdir(exist_ok=True)
                stem = f"{format_name}-{seed}"
                (args.keep / f"{stem}.h5").write_bytes(intact)
                (args.keep / f"{stem}-at-{at}.h5").write_bytes(changed)
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "h5quill")
    parser.add_argument("--format", choices=("default", "newest"), help="h5py's format (default: both)")
    parser.add_argument("--count", type=int, default=4000, help="changes to try in each format")
    parser.add_argument("--width", type=int, default=1, help="bytes that one change covers")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: a fresh one")
    parser.add_argument("--both", action="store_true", help="count h5dump's misreads too, which is slow")
    parser.add_argument("--keep", type=Path, help="a folder for the misread files and their originals")
    args = parser.parse_args()
    for program in (args.program, H5DUMP):
        if not program.is_file():
            parser.error(f"{program} is missing")

    print(f"seed {args.seed}", flush=True)
    formats = [args.format] if args.format else ["default", "newest"]
    seeds = range(args.seed, args.seed + args.count // CHANGES_PER_FILE)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "changed.h5")
        tallies = [sum((try_sample(seed, name, path, args) for seed in seeds), Counter[str]())
                   for name in formats]
    print(" " * 42, *(f"{name:>8}" for name in formats))
    for key, heading in ROWS.items():
        if args.both or key != "h5dump misread":
            print(f"{heading:42}", *(f"{tally[key]:8}" for tally in tallies))
    return int(any(tally["misread"] for tally in tallies))


if __name__ == "__main__":
    sys.exit(main())
