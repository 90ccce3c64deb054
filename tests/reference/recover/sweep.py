"""Recover many broken files. Every result must be sound, open in h5py and, where the damage can be known,
hold no value that the original did not."""
import argparse
import hashlib
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import writers
from harness import FIXTURES, PROGRAM
from outside import CONFORMANCE_FILES
from recovered import FOUND, H5PY_FAILURES, LOST, inventions, lost_mask, read_all

WILD = CONFORMANCE_FILES / "wild"
NETCDF_FAILURES = (OSError, RuntimeError, AttributeError)
SECTOR, PAGE = 512, 4096
CPU_SECONDS, LARGEST_RESULT = 20, 512 << 20


def netcdf_shapes(path):
    """From the path of each variable to its shape, as the netCDF library reads the file."""
    shapes = {}
    with netCDF4.Dataset(path) as file:
        groups = [file]
        for group in groups:
            groups.extend(group.groups.values())
            shapes.update({(group.path, name): variable.shape for name, variable in group.variables.items()})
    return shapes


class Sweep:
    def __init__(self, folder):
        self.broken, self.result = folder / "broken.h5", folder / "result.h5"
        self.counts, self.failures, self.judged = Counter(), [], set()
        self.netcdf_shapes = None  # of the original, if it is a netCDF file

    def fail(self, case, why):
        self.failures.append(case)
        print(f"FAILED {case}: {why}", flush=True)

    def recover(self, part, case):
        """The exit status, or None if there is no result to judge."""
        self.result.unlink(missing_ok=True)
        done = subprocess.run(["prlimit", f"--cpu={CPU_SECONDS}", f"--fsize={LARGEST_RESULT}", PROGRAM,
                               "recover", "--no-external", self.broken, self.result], capture_output=True)
        self.counts[part, f"status {done.returncode}"] += 1
        is_refusal = done.returncode == 2 and done.stderr and b"cannot write" not in done.stderr
        if b"runtime error" in done.stderr or b"Sanitizer" in done.stderr:
            self.fail(case, done.stderr)
        elif self.result.exists() != (done.returncode in (0, 1)) or not (self.result.exists() or is_refusal):
            self.fail(case, f"status {done.returncode}: {done.stderr}")
        return done.returncode if self.result.exists() else None

    def judge(self, part, case, data, original, is_knowable):
        self.broken.write_bytes(data)
        status = self.recover(part, case)
        if status is None:
            return
        key = (id(original), status, hashlib.sha1(self.result.read_bytes()).digest())
        if key in self.judged:
            return
        self.judged.add(key)
        check = subprocess.run([PROGRAM, "check", "--no-external", self.result], capture_output=True)
        if check.returncode == 1:
            return self.fail(case, check.stdout)
        try:
            wrong = inventions(original, read_all(self.result), status)
        except H5PY_FAILURES as error:
            return self.fail(case, f"h5py: {error}")
        try:
            shapes = netcdf_shapes(self.result) if self.netcdf_shapes else {}
        except NETCDF_FAILURES as error:
            return self.fail(case, f"netCDF: {error}")
        wrong += [f"{key}: another shape" for key, shape in shapes.items()
                  if self.netcdf_shapes.get(key, shape) != shape]
        if wrong and is_knowable:
            self.fail(case, wrong[:3])
        elif wrong:
            self.counts[part, "changed where nothing guards it"] += 1


# ---- Accidents ----

def overwritten(data, start, filler):
    return data[:start] + filler[:len(data) - start] + data[start + len(filler):]


def accidents(data, rng):
    """Endless pairs of a description and a damaged copy."""
    while True:
        at = rng.randrange(len(data))
        size = rng.choice((SECTOR, PAGE))
        block = at - at % size
        yield f"bit at {at}", overwritten(data, at, bytes([data[at] ^ 1 << rng.randrange(8)]))
        yield f"{size} zeros at {block}", overwritten(data, block, bytes(size))
        yield f"{SECTOR} random bytes at {block}", overwritten(data, block, rng.randbytes(SECTOR))
        head = rng.choice((8, 48, 96, 200, SECTOR, 1024, PAGE))
        yield f"{head} zeros at 0", overwritten(data, 0, bytes(head))


def readable(paths):
    """The files that h5py reads without the help of others, with their bytes and entries."""
    for path in paths:
        if subprocess.run([PROGRAM, "check", path], capture_output=True).returncode:
            continue
        try:
            yield path, path.read_bytes(), read_all(path)
        except H5PY_FAILURES:
            continue


def sweep_fixtures(sweep, is_full):
    for path, data, original in readable(sorted((FIXTURES / "tiny").glob("*.h5"))):
        rng = random.Random(path.name)
        step = 1 if is_full else 41
        for size in range(len(data), -1, -step):
            sweep.judge("prefixes", f"{path.name} cut to {size}", data[:size], original, True)
        for _, (how, damaged) in zip(range(400 if is_full else 40), accidents(data, rng)):
            sweep.judge("fixtures", f"{path.name}, {how}", damaged, original, False)
        sweep.judged.clear()


def write_guarded(path):
    """A file in which every byte that matters has a checksum, so that all damage can be known."""
    rng = np.random.default_rng(1)
    with h5py.File(path, "w", libver="latest") as f:
        for number in range(40):
            maxshape = ((30, 20), (None, 20), (None, None))[number % 3]
            name = f"{('', 'few/', 'many/', 'many/', 'many/deep/')[number % 5]}d{number}"
            d = f.create_dataset(name, data=rng.integers(1, 99, (30, 20)).astype(("f4", "i2")[number % 2]),
                                 chunks=(8, 8), maxshape=maxshape, compression="gzip",
                                 fletcher32=number % 4 == 0)
            for key in range(number % 11):
                d.attrs[f"a{key}"] = number


def sweep_guarded(sweep, is_full):
    write_guarded(sweep.broken)
    data, original = sweep.broken.read_bytes(), read_all(sweep.broken)
    for _, (how, damaged) in zip(range(2000 if is_full else 120), accidents(data, random.Random(2))):
        sweep.judge("guarded", how, damaged, original, True)


def sweep_wild(sweep, is_full):
    if not WILD.is_dir():
        return print(f"SKIPPED: recover of real files, for want of {WILD}")
    paths = sorted(path for path in WILD.rglob("*") if path.is_file() and path.stat().st_size < 4 << 20)
    for path, data, original in readable(paths if is_full else paths[::12]):
        rng, name = random.Random(path.name), path.relative_to(WILD)
        has_dimensions = any("DIMENSION_LIST" in entry.attributes for entry in original.values())
        try:
            sweep.netcdf_shapes = netcdf_shapes(path) if has_dimensions else None
        except NETCDF_FAILURES:
            sweep.netcdf_shapes = None
        for size in [len(data)] + [rng.randrange(len(data)) for _ in range(3)]:
            sweep.judge("real, cut", f"{name} cut to {size}", data[:size], original, True)
        start = data.index(b"\x89HDF")
        sweep.judge("real, no superblock", f"{name} without a superblock",
                    overwritten(data, start, bytes(48)), original, True)
        for _, (how, damaged) in zip(range(4), accidents(data, rng)):
            sweep.judge("real, overwritten", f"{name}, {how}", damaged, original, False)
        sweep.judged.clear()
    sweep.netcdf_shapes = None


# ---- Killed writers ----

def is_written_or_fill(values, written, lost):
    return ((values == written) | (values == 0) | lost).all()


def step_of(path, values):
    """That of a snapshot, from its name if that has survived. None if the name is not one of the writer's."""
    named = re.fullmatch(r"(?:/lost\+found(?:/group_\d+|/unlinked)?)?(?:/steps)?/(\d+)/snapshot", path)
    if named:
        return int(named[1])
    return (values.max() - 1) // writers.WIDTH if path.startswith(FOUND) else None


def flaws_of_killed(result, last_flushed):
    for path, entry in result.items():
        if entry.kind != "Dataset" or path in ("/time", "/x"):
            continue
        lost, values = lost_mask(entry), entry.values
        if values.dtype.hasobject:
            if not all(gone or text.decode() in ("", writers.label(step))
                       for step, (text, gone) in enumerate(zip(values, lost))):
                yield f"{path}: wrong text"
        elif values.ndim == 2:
            written = np.array([writers.row(step) for step in range(len(values))]).reshape(values.shape)
            if not is_written_or_fill(values, written, lost):
                yield f"{path}: wrong values"
            durable = slice(0, last_flushed + 1)
            if len(values) <= last_flushed or not ((values == written) | lost)[durable].all():
                yield f"{path}: flushed rows are missing"
        else:
            step = step_of(path, np.where(lost, 0, values))
            if step is None:
                yield f"{path}: the writer used no such name"
                continue
            if not is_written_or_fill(values, writers.row(step), lost):
                yield f"{path}: wrong values"
    if last_flushed >= 0 and not any(path.endswith("/plain") for path in result):
        yield "a flushed dataset is missing"


def sweep_killed(sweep, is_full):
    rng = random.Random()
    for kind in list(writers.KINDS) * (12 if is_full else 2):
        sweep.broken.unlink(missing_ok=True)
        with subprocess.Popen([sys.executable, "-B", writers.__file__, kind, sweep.broken],
                              stdout=subprocess.PIPE) as writer:
            lines = [writer.stdout.readline() for _ in range(rng.randint(1, 30))]
            time.sleep(rng.random() / 50)
            writer.kill()
            last_flushed = int((lines + writer.stdout.readlines())[-1])
        status = sweep.recover("killed", kind)
        if status is None and last_flushed >= 0:
            sweep.fail(kind, "nothing was recovered")
        if status is None:
            continue
        result = read_all(sweep.result)
        for flaw in flaws_of_killed(result, last_flushed):
            sweep.fail(f"{kind} killed after step {last_flushed}", flaw)
        if status == 0 and any(LOST in entry.attributes for entry in result.values()):
            sweep.fail(kind, "values are lost, but the status is 0")
        if kind == "netcdf":
            with netCDF4.Dataset(sweep.result) as f:
                assert f["plain"].dimensions == ("time", "x")


PARTS = {"fixtures": sweep_fixtures, "guarded": sweep_guarded, "killed": sweep_killed, "wild": sweep_wild}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--only", choices=PARTS, action="append")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sweep = Sweep(Path(folder))
        for name in arguments.only or PARTS:
            PARTS[name](sweep, arguments.all)
    for (part, outcome), count in sorted(sweep.counts.items()):
        print(f"{part}: {outcome}: {count}")
    print(f"{len(sweep.failures)} failed")
    return bool(sweep.failures)


if __name__ == "__main__":
    sys.exit(main())
