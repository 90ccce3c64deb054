"""The package has only those of h5py's low-level names that libraries use."""
from __future__ import annotations

from collections.abc import Callable
from typing import Any


def lacking(module: str) -> Callable[[str], Any]:
    """A `__getattr__` for a module, whose error says what is not there."""
    def __getattr__(name: str) -> Any:
        raise AttributeError(f"h5quill does not provide h5py.{module.rpartition('.')[2]}.{name}, "
                             "which is part of h5py's low-level interface")
    return __getattr__
