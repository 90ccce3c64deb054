"""Workloads for small reads, awkward layouts and remote files. They have one size, and ignore the scale."""
import zlib
from pathlib import Path

import h5py
import numpy as np
import numpy.typing

from workloads import Random


def random_walks(random: Random, *shape: int) -> numpy.typing.NDArray[np.float32]:
    """One along each row, to one decimal."""
    steps = random.standard_normal(shape)
    return np.asarray(np.round(steps.cumsum(axis=-1), 1), dtype=np.float32)


def tiles(f: h5py.File, random: Random, scale: int) -> None:
    """`a` and `b`, each 128 MiB in compressed chunks of 1 MiB."""
    for name in ("a", "b"):
        values = random_walks(random, 8192, 4096)
        f.create_dataset(name, data=values, chunks=(512, 512), shuffle=True, compression="gzip")


def rows(f: h5py.File, random: Random, scale: int) -> None:
    """500,000 samples of 256 bytes, as `plain` and as `gzip`."""
    samples = random_walks(random, 500_000, 64)
    f.create_dataset("plain", data=samples)
    f.create_dataset("gzip", data=samples, chunks=(64, 64), shuffle=True, compression="gzip")


def two_long_rows(f: h5py.File, random: Random, scale: int) -> None:
    f["d"] = random.integers(0, 256, (2, 40_000_000), dtype="u1")


def reordered_members(f: h5py.File, random: Random, scale: int) -> None:
    """The virtual dataset `d` has the 200 members of its source in the opposite order."""
    members = [(f"member{number}", "f4") for number in range(200)]
    source = f.create_dataset("source", data=random.random((50_000, 200), dtype="f4").view(members).ravel())
    layout = h5py.VirtualLayout(source.shape, np.dtype(members[::-1]))
    layout[:] = h5py.VirtualSource(".", "source", source.shape)
    f.create_virtual_dataset("d", layout)


NAMES = np.array([3 * f"s{row:09}" for row in range(2000)], dtype=object)
NAME_COLUMNS = 500


def names_by_row(f: h5py.File, random: Random, scale: int) -> None:
    f.create_dataset("d", data=np.tile(NAMES, (NAME_COLUMNS, 1)).T, dtype=h5py.string_dtype())


def names_by_column(f: h5py.File, random: Random, scale: int) -> None:
    """The same strings, written so that each of a row lies in another heap collection."""
    table = f.create_dataset("d", (len(NAMES), NAME_COLUMNS), h5py.string_dtype())
    for column in range(NAME_COLUMNS):
        table[:, column] = NAMES


def time_series(f: h5py.File, random: Random, scale: int) -> None:
    """2 GB in chunks that span all 2,000 steps, so that each step needs every chunk."""
    side = 20
    maps = f.create_dataset("d", (2000, 360, 720), "f4", chunks=(2000, side, side), compression="gzip")
    stored = zlib.compress(random.integers(0, 4, maps.chunks).astype("f4").tobytes())
    for top in range(0, maps.shape[1], side):
        for left in range(0, maps.shape[2], side):
            maps.id.write_direct_chunk((0, top, left), stored)


def two_chunks(f: h5py.File, random: Random, scale: int) -> None:
    """Two of a hundred million chunks are stored."""
    matrix = f.create_dataset("d", (100_000, 100_000), "f4", chunks=(10, 10))
    matrix[5, 5] = 1
    matrix[-1, -1] = 2


def frames(f: h5py.File, random: Random, scale: int) -> None:
    """Four variables that grew together, so that their chunks alternate in the file."""
    picture = random.integers(0, 999, (180, 360)).astype("f4")
    for name in "abcd":
        f.create_dataset(name, (0, *picture.shape), "f4", maxshape=(None, *picture.shape), chunks=(1, 90, 90),
                         compression="gzip", compression_opts=1)
    variables = list(f.values())
    for count in range(1, 201):
        for variable in variables:
            variable.resize(count, axis=0)
            variable[-1] = picture
        f.flush()


def spread(f: h5py.File, random: Random, scale: int) -> None:
    """600 KB of values lie between one group's headers and the next's."""
    for number in range(200):
        f.create_group(f"g{number}").create_dataset("d", data=np.zeros(150_000, "f4"))


def lines(f: h5py.File, random: Random, scale: int) -> None:
    """The index's nodes are scattered among 20,000 chunks."""
    image = f.create_dataset("d", (20_000, 2048), "f4", chunks=(1, 2048), compression="lzf")
    for band in np.split(np.arange(len(image)), 20):
        image[band[0]:band[-1] + 1] = random.random((len(band), image.shape[1]))


def parts(f: h5py.File, random: Random, scale: int) -> None:
    """A virtual dataset with each of its 300 rows in a file of its own."""
    layout = h5py.VirtualLayout((300, 100), "i8")
    for row in range(layout.shape[0]):
        name = f"part-{row}.h5"
        with h5py.File(Path(f.filename).with_name(name), "w") as part:
            part["d"] = row + np.arange(100)
        layout[row] = h5py.VirtualSource(name, "d", (100,))
    f.create_virtual_dataset("d", layout)
