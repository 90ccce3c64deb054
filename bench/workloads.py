"""The benchmark's files. Each is generated from a fixed seed, and `scale` multiplies its size."""
from pathlib import Path
from typing import Callable

import h5py
import numpy as np
import numpy.typing

Random = np.random.Generator
Writer = Callable[[h5py.File, Random, int], None]


def signs(random: Random, shape: tuple[int, ...]) -> numpy.typing.NDArray[np.int64]:
    return np.where(random.random(shape) < 0.5, -1, 1)


def wide_floats(random: Random, shape: tuple[int, ...]) -> numpy.typing.NDArray[np.float64]:
    return np.asarray(signs(random, shape) * 10 ** random.uniform(-8, 8, shape), dtype=np.float64)


def write_field(f: h5py.File, random: Random, rows: int, columns: int, side: int) -> None:
    """A smooth field with noise, rounded as an instrument would; it compresses about 2:1."""
    data = f.create_dataset("x", (rows, columns), "f4", chunks=(side, side), shuffle=True, compression="gzip")
    for top in range(0, rows, side):
        y, x = np.ogrid[top:top + side, :columns]
        field = 280 + 20 * np.sin(x / 300) * np.cos(y / 200) + random.normal(0, 0.5, (side, columns))
        data[top:top + side] = np.round(field, 3)


def int32(f: h5py.File, random: Random, scale: int) -> None:
    shape = (2000 * scale, 2000)
    f["x"] = (signs(random, shape) * 10 ** random.uniform(0, 9, shape)).astype("i4")


def float64(f: h5py.File, random: Random, scale: int) -> None:
    f["x"] = wide_floats(random, (2000 * scale, 2000))


def long_row(f: h5py.File, random: Random, scale: int) -> None:
    f["x"] = wide_floats(random, (4_000_000 * scale,))


def gzip(f: h5py.File, random: Random, scale: int) -> None:
    write_field(f, random, 2000 * scale, 2000, 250)


def compound(f: h5py.File, random: Random, scale: int) -> None:
    rows = np.zeros(500_000 * scale, [("id", "i8"), ("energy", "f8"), ("weight", "f4"), ("tag", "S8")])
    rows["id"] = random.integers(0, 10**12, len(rows))
    rows["energy"] = wide_floats(random, rows.shape)
    rows["weight"] = random.random(len(rows))
    rows["tag"] = np.char.add(b"ev", random.integers(0, 10**6, len(rows)).astype("S6"))
    f["x"] = rows


def strings(f: h5py.File, random: Random, scale: int) -> None:
    letters = "".join(map(chr, random.integers(97, 123, 4096)))
    starts, lengths = random.integers(0, 4000, 500_000 * scale), random.integers(1, 40, 500_000 * scale)
    f.create_dataset("x", data=[letters[a:a + n] for a, n in zip(starts, lengths)], dtype=h5py.string_dtype())


def small_datasets(f: h5py.File, random: Random, scale: int) -> None:
    for g in range(200 * scale):
        group = f.create_group(f"group{g:04}")
        for d in range(100):
            data = group.create_dataset(f"data{d:03}", data=random.integers(0, 1000, 10, dtype="i4"))
            data.attrs["units"] = "counts"


def large_gzip(f: h5py.File, random: Random, scale: int) -> None:
    write_field(f, random, 8000 * scale, 8000, 500)


def tiny(f: h5py.File, random: Random, scale: int) -> None:
    f["x"] = random.integers(0, 100, 10 * scale, dtype="i4")


def many_links(f: h5py.File, random: Random, scale: int) -> None:
    f["target"] = 1
    for i in random.permutation(100_000 * scale):
        f.id.links.create_hard(b"link%d" % i, f.id, b"target")


def tiny_chunks(f: h5py.File, random: Random, scale: int) -> None:
    data = f.create_dataset("x", (100 * scale, 4000), "i4", chunks=(1, 4))
    for row in range(len(data)):
        data[row] = random.integers(0, 1000, 4000)


def references(f: h5py.File, random: Random, scale: int) -> None:
    targets = [f.create_dataset(f"targets/{i}", data=i).ref for i in range(10_000 * scale)]
    f.create_dataset("x", data=[targets[i] for i in random.permutation(len(targets))], dtype=h5py.ref_dtype)


def mappings(f: h5py.File, random: Random, scale: int) -> None:
    layout = h5py.VirtualLayout((1000 * scale, 100), "i4")
    for i in range(1000 * scale):
        f[f"sources/{i}"] = random.integers(0, 1000, 100, dtype="i4")
        layout[i] = h5py.VirtualSource(".", f"sources/{i}", (100,))
    f.create_virtual_dataset("x", layout)


def tall_chunks(f: h5py.File, random: Random, scale: int) -> None:
    values = random.integers(0, 1000, (4000 * scale, 1000), dtype="i4")
    f.create_dataset("x", data=values, chunks=(len(values), 1), compression="gzip", compression_opts=1)


def sparse(f: h5py.File, random: Random, scale: int) -> None:
    data = f.create_dataset("x", (50_000 * scale, 500_000), "f4", chunks=(100, 100), compression="gzip")
    for y, x in [(20_000, 20_000), *random.integers(0, 49_000, (100 * scale, 2))]:
        data[y:y + 10, x:x + 10] = random.random((10, 10))


def file_of(writer: Writer, folder: Path, scale: int = 1) -> Path:
    """The workload's file, generated on first use."""
    path = folder / f"{writer.__name__}-{scale}.h5"
    if not path.exists():
        unfinished = path.with_suffix(".part")
        # One old-style group cannot take a million links in reasonable time.
        with h5py.File(unfinished, "w", libver="latest" if writer is many_links else None) as f:
            writer(f, np.random.default_rng(2026), scale)
        unfinished.rename(path)
    return path
