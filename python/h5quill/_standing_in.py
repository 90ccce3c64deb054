"""Making `import h5py` give this package."""
from __future__ import annotations

import importlib.machinery
import os
import sys
import threading
import types
from typing import Any

# It holds an h5py.py that calls install_as_h5py, and the metadata of a release of h5py.
_FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_stand_in")

# Libraries such as h5netcdf and Dask tell h5py's objects from others by the module of their class.
_MODULES_OF_CLASSES = {"File": "files", "Group": "group", "Dataset": "dataset", "Datatype": "datatype",
                       "AttributeManager": "attrs"}


def _add_module(name: str, **contents: Any) -> types.ModuleType:
    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update(contents)
    module.__spec__ = importlib.machinery.ModuleSpec(name, None)
    return module


def _lack(name: str) -> Any:
    raise AttributeError(f"h5quill, which stands in for h5py here, does not provide h5py.{name}")


def install_as_h5py() -> None:
    """Make `import h5py` give this package, in this process and in those that it starts.

    Call it before anything imports h5py, or else it raises ImportError. It changes nothing on disk.
    """
    package: Any = sys.modules[__package__]
    if present := sys.modules.get("h5py"):
        if getattr(present, "File", None) is package.File:
            return
        raise ImportError(
            "h5py has been imported already; call h5quill.install_as_h5py() before that, or run the "
            "program with `python -m h5quill.as_h5py`"
        )

    contents = {name: getattr(package, name) for name in package.__all__}
    stand_in = _add_module("h5py", **contents, __all__=package.__all__, __doc__=package.__doc__, __path__=[],
                           __file__=package.__file__, __version__=package.version.version, __getattr__=_lack)
    stand_in.__spec__.submodule_search_locations = []  # type: ignore[union-attr]
    public = {name: getattr(package, name) for name in package.__all__}
    sys.modules.update(
        {f"h5py.{name}": value for name, value in public.items() if isinstance(value, types.ModuleType)}
    )
    sys.modules.update({f"h5py._hl.{name}": getattr(package._hl, name) for name in package._hl.__all__})
    for name, module in _MODULES_OF_CLASSES.items():
        getattr(package, name).__module__ = f"h5py._hl.{module}"
    # Programs take this lock around h5py's calls, to keep other threads out of libhdf5.
    vars(stand_in)["_objects"] = _add_module("h5py._objects", phil=threading.RLock())

    if _FOLDER not in sys.path:
        sys.path.insert(0, _FOLDER)
    inherited = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    os.environ["PYTHONPATH"] = os.pathsep.join(
        [_FOLDER, *(entry for entry in inherited if entry not in ("", _FOLDER))]
    )
