"""A subset beside xarray, and references for Zarr beside kerchunk."""
import subprocess
from pathlib import Path

from delayed_server import plain_environment
from harness import PEER_PYTHON, Bench


def run(b: Bench) -> None:
    if not b.match:
        environment = {**plain_environment(), "PYTHONPATH": str(b.build / "python")}
        subprocess.run([PEER_PYTHON, "-B", Path(__file__).parents[1] / "cloud_jobs.py", b.data, b.program],
                       env=environment, check=True)
