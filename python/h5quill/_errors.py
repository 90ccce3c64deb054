"""The exceptions and warnings that the package defines."""
from __future__ import annotations

import functools
import io


class FileWarning(UserWarning):
    """The file can be read, but something in it is in doubt."""


class ConversionError(OSError, TypeError):
    """The values cannot be converted to the stored type. For that, h5py raises either of these classes."""


@functools.cache
def read_only_error(refusal: type[Exception]) -> type[Exception]:
    """The class for a change to a file that is open only for reading, where h5py raises `refusal`."""
    if issubclass(io.UnsupportedOperation, refusal):
        return io.UnsupportedOperation
    return type("UnsupportedOperation", (io.UnsupportedOperation, refusal), {
        "__module__": "io", "__reduce__": lambda self: (io.UnsupportedOperation, self.args)})
