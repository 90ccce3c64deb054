"""Time h5quill beside the reference tools. Run it with the Python that is installed beside h5dump."""
import argparse
import importlib
import os
import pkgutil
import random
import subprocess
from pathlib import Path

import h5py

import parts
from harness import REFERENCE, Bench

PARTS = [module.name for module in pkgutil.iter_modules(parts.__path__)]
ONLY_BY_NAME = {"growth"}  # its files take long to write


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("-k", default="", help="only the workloads whose function name contains this")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="of the part `drawn`")
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; by default all but growth")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    bench = Bench(options.build.resolve(), options.k, options.seed)
    bench.data.mkdir(exist_ok=True)
    version = subprocess.run([REFERENCE / "h5dump", "-V"], capture_output=True, text=True, check=True).stdout
    print(f"{version.strip()}, h5py {h5py.__version__}, {len(os.sched_getaffinity(0))} cores")
    for name in options.parts or [name for name in PARTS if name not in ONLY_BY_NAME]:
        importlib.import_module(f"parts.{name}").run(bench)
    bench.scratch.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
