"""Where the reference tools and the outside test files lie. `make test` needs none of them."""
import os
from pathlib import Path

SHARED = Path(os.environ.get("H5QUILL_SHARED", Path(__file__).resolve().parents[3] / "shared")).resolve()
CONFORMANCE_FILES = SHARED / "conformance" / "files"

H5REF = Path(os.environ.get("H5REF", Path.home() / "h5ref"))
H5REF_PYTHON = Path(os.environ.get("H5REF_PYTHON", Path.home() / "h5ref-python"))
H5DUMP = H5REF / "bin" / "h5dump"
H5DUMP_1_14 = H5REF_PYTHON / "bin" / "h5dump"
H5DUMP_1_10 = Path("/usr/bin/h5dump")
