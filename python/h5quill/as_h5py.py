"""Standing in for h5py: `python -m h5quill.as_h5py SCRIPT [ARGUMENT...]`, or `-m MODULE`."""
from __future__ import annotations

import os
import runpy
import sys

from ._standing_in import install_as_h5py

_USAGE = "usage: python -m h5quill.as_h5py (SCRIPT | -m MODULE) [ARGUMENT...]"


def main(arguments: list[str]) -> None:
    if arguments[:1] in (["-h"], ["--help"]):
        print(f"{_USAGE}\n\nRun a Python program in which `import h5py` gives h5quill.")
        return
    is_module = arguments[:1] == ["-m"]
    sys.argv[:] = arguments[is_module:]
    if not sys.argv or sys.argv[0].startswith("-"):
        print(_USAGE, file=sys.stderr)
        sys.exit(2)
    if not is_module and not os.path.exists(sys.argv[0]):
        print(f"h5quill.as_h5py: {sys.argv[0]}: no such file", file=sys.stderr)
        sys.exit(2)
    if not is_module and not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(os.path.realpath(sys.argv[0]))  # as `python SCRIPT` has it
    install_as_h5py()
    if is_module:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main(sys.argv[1:])
