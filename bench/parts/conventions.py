"""h5quill.decode beside anndata's backed mode, and h5quill.loadmat beside mat73."""
import os
import subprocess
from pathlib import Path

from harness import PEER_PYTHON, Bench


def run(b: Bench) -> None:
    script = Path(__file__).parent.with_name("convention_jobs.py")
    environment = {**os.environ, "PYTHONPATH": str(b.build / "python")}
    subprocess.run([str(PEER_PYTHON), "-B", str(script), str(b.data), b.match], env=environment, check=True)
