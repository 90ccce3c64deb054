"""Write seeded random files with h5py, and compare h5quill's text with h5dump's and its values with h5py's.

Values are read both through the C library and through the Python package.
The other HDF5 tools are compared with ours. Each file is then repacked, and libhdf5 judges the copy.
Run it with the Python that stands beside h5dump 2.2.0, as `make differential` does."""
import argparse
import contextlib
import multiprocessing
import shutil
import sys
import tempfile
from collections import Counter, namedtuple
from pathlib import Path

import files
import large
import libhdf5
import package
import quill
import repacked
import text
import tools
import values
from dice import Dice

Programs = namedtuple("Programs", "h5dump h5quill library")
AGREE, DIFFER, SKIPPED = "seeds agree", "differ", "skipped as libhdf5 cannot write or read them"
LIBHDF5_FAILS = 2


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the folder with h5quill and libh5quill.so")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=2000, help="the number of seeds")
    parser.add_argument("--keep", type=Path, help="copy the files of each seed that differs into this folder")
    return parser.parse_args()


def run_step(step, seed, programs):
    try:
        step(Dice(seed), programs)
    except (values.Mismatch, quill.Failure) as fault:
        print(f"seed {seed}: {fault}", flush=True)
        sys.exit(1)
    except (libhdf5.Refusal, OSError, RuntimeError) as fault:
        print(f"seed {seed} is skipped, as libhdf5 fails: {fault}", flush=True)
        sys.exit(LIBHDF5_FAILS)


def exit_code(step, seed, programs):
    """Each step has a process of its own, so that a crash in either library costs one seed."""
    process = multiprocessing.get_context("fork").Process(target=run_step, args=(step, seed, programs))
    process.start()
    process.join()
    if process.exitcode < 0:
        print(f"seed {seed}: signal {-process.exitcode} in {step.__module__}.{step.__name__}", flush=True)
    return process.exitcode


def try_seed(seed, programs, keep):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        written = exit_code(files.generate, seed, programs)
        if written < 0:
            return SKIPPED
        code = written
        for step in (values.compare, text.compare, package.compare, tools.compare, repacked.compare,
                     large.compare):
            code = code or exit_code(step, seed, programs)
        if code and keep:
            shutil.copytree(folder, keep / str(seed), dirs_exist_ok=True)
        return {0: AGREE, LIBHDF5_FAILS: SKIPPED}.get(code, DIFFER)


def main():
    arguments = parse_arguments()
    build, keep = arguments.build.resolve(), arguments.keep and arguments.keep.resolve()
    programs = Programs(Path(sys.executable).with_name("h5dump"), build / "h5quill",
                        quill.Library(build / "libh5quill.so"))
    package.load(build)
    seeds = range(arguments.first, arguments.first + arguments.count)
    outcomes = Counter(try_seed(seed, programs, keep) for seed in seeds)
    print(", ".join(f"{outcomes[outcome]} {outcome}" for outcome in (AGREE, DIFFER, SKIPPED)))
    return outcomes[DIFFER] > 0 or outcomes[AGREE] == 0


if __name__ == "__main__":
    sys.exit(main())
