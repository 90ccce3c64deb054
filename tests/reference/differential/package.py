"""Compare the Python package with h5py: every object, attribute and property, and random indices."""
import importlib
import sys

import beside_h5py
import files
from values import Mismatch


def load(build):
    """Once, for all the processes that fork from this one."""
    if not (build / "python" / "h5quill").is_dir():
        sys.exit("The Python package was not built. It needs Python's headers, which `make test` installs.")
    sys.path.insert(0, str(build / "python"))
    importlib.import_module("h5quill")


def compare(dice, _programs):
    _, differences = beside_h5py.compare(files.generated(), dice.getrandbits(32))
    if differences:
        raise Mismatch(f"the Python package: {differences[0]}")
