"""xarray with engine="h5quill", beside its netcdf4 engine; and `repack --at` beside its `sel`."""
import os
import subprocess
from pathlib import Path

from harness import PEER_PYTHON, Bench


def run(b: Bench) -> None:
    script = Path(__file__).parent.with_name("xarray_jobs.py")
    environment = {**os.environ, "PYTHONPATH": str(b.build / "python")}
    subprocess.run([str(PEER_PYTHON), "-B", str(script), str(b.data), b.match], env=environment, check=True)
