"""What every part of the benchmark is given."""
import os
import runpy
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import workloads
from measure import Command, digest, run_into

# h5dump 2.2.0 and its tools, beside the Python that runs the benchmark.
REFERENCE = Path(sys.executable).parent
# The Python that has netCDF4, xarray, fsspec and the other peers.
PEER_PYTHON = Path(os.environ.get("H5REF_PYTHON", Path.home() / "h5ref-python"), "bin", "python")


def outside_path(name: str) -> Path | None:
    """The workloads that some targets are stated on, which lie beside the checkout."""
    shared = Path(os.environ.get("H5QUILL_SHARED", Path(__file__).resolve().parents[2] / "shared"))
    path = shared / "workloads" / f"{name}.py"
    if not path.exists():
        print(f"\nSKIPPED: the workloads of {path}, which is missing")
        return None
    return path


def outside_workloads(name: str) -> ModuleType | None:
    path = outside_path(name)
    if not path:
        return None
    module = ModuleType(name)
    vars(module).update(runpy.run_path(str(path)))
    return module


@dataclass
class Bench:
    build: Path
    match: str
    seed: int = 0

    @property
    def data(self) -> Path:
        return self.build / "bench-data"

    @property
    def program(self) -> Path:
        return self.build / "h5quill"

    @property
    def reader(self) -> Path:
        """The program of read.c."""
        return self.build / "bench_read"

    @property
    def scratch(self) -> Path:
        return self.data / "output"

    def wants(self, writer: workloads.Writer) -> bool:
        """Whether -k lets the workload run."""
        return self.match in writer.__name__

    def file(self, writer: workloads.Writer, scale: int = 1) -> Path:
        return workloads.file_of(writer, self.data, scale)

    def require_same_output(self, ours: Command, theirs: Command, stdout: bool = True) -> None:
        """Of standard output, or else of the scratch file."""
        digests = set()
        for command in (ours, theirs):
            run_into(command, self.scratch if stdout else os.devnull)
            digests.add(digest(self.scratch))
        if len(digests) != 1:
            sys.exit(f"the outputs differ: {ours}")

    def require_output(self, ours: Command, expected: bytes) -> None:
        run_into(ours, self.scratch)
        if self.scratch.read_bytes() != expected:
            sys.exit(f"the values differ from the peer's: {ours}")
