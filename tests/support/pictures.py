"""Reading the PNG files that the program writes."""
import struct
import zlib

import numpy as np


def read_png(data):
    """The palette indices, the palette and the other chunks."""
    chunks, at = {}, 8
    while at < len(data):
        size, name = struct.unpack_from(">I4s", data, at)
        chunks[name] = chunks.get(name, b"") + data[at + 8:at + 8 + size]
        at += 12 + size
    width, height = struct.unpack_from(">II", chunks[b"IHDR"])
    rows = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), "u1").reshape(height, 1 + width)
    assert not rows[:, 0].any(), "libpng does not filter the rows of a palette picture"
    return rows[:, 1:], np.frombuffer(chunks[b"PLTE"], "u1").reshape(-1, 3), chunks
