"""What --decode costs, beside the same command without it."""
import subprocess

import h5py
import numpy as np

from harness import Bench
from measure import Action, Command, duration, median_seconds, print_head, print_row, running


def packed_grid(f: h5py.File, random: np.random.Generator, scale: int) -> None:
    """Sea temperatures as a reanalysis has them: int16, compressed, and missing over land."""
    shape = (24 * scale, 360, 720)
    y, x = np.ogrid[:shape[1], :shape[2]]
    values = (20000 * np.cos(y / 120) + random.normal(0, 300, shape)).astype("i2")
    values[:, np.sin(y / 23) + np.cos(x / 31) > 0.6] = -32767
    sst = f.create_dataset("x", data=values, chunks=(1, 360, 720), compression="gzip", shuffle=True)
    sst.attrs.update(scale_factor=0.000581234, add_offset=288.15, _FillValue=np.int16(-32767))
    for axis, name in enumerate(["time", "lat", "lon"]):
        f[name] = np.arange(shape[axis]) / 2
        f[name].make_scale(name)
        sst.dims[axis].attach_scale(f[name])
    f["time"].attrs["units"] = "hours since 2020-01-01"


def cell_table(f: h5py.File, random: np.random.Generator, scale: int) -> None:
    rows = 1_000_000 * scale
    obs = f.create_group("x")
    obs.attrs.update({"encoding-type": "dataframe", "_index": "_index", "column-order": ["kind", "age"]})
    obs["_index"] = np.array([f"cell{i}" for i in range(rows)], h5py.string_dtype())
    obs["kind/codes"] = random.integers(-1, 20, rows, "i1")
    obs["kind/categories"] = np.array([f"type {i}" for i in range(20)], h5py.string_dtype())
    obs["kind"].attrs["encoding-type"] = "categorical"
    obs["age/values"] = random.integers(0, 90, rows)
    obs["age/mask"] = random.random(rows) < 0.1
    obs["age"].attrs["encoding-type"] = "nullable-integer"


def sparse_counts(f: h5py.File, random: np.random.Generator, scale: int) -> None:
    rows, per_row = 10_000 * scale, 1000
    matrix = f.create_group("x")
    matrix.attrs.update({"encoding-type": "csr_matrix", "shape": [rows, 30 * per_row]})
    matrix["data"] = random.geometric(0.4, rows * per_row).astype("f4")
    columns = 30 * np.arange(per_row) + random.integers(0, 30, (rows, per_row))
    matrix["indices"] = columns.astype("i4").ravel()
    matrix["indptr"] = np.arange(rows + 1) * per_row


def matlab_matrix(f: h5py.File, random: np.random.Generator, scale: int) -> None:
    values = random.standard_normal((2000 * scale, 3000))
    f.create_dataset("x", data=values, chunks=(2, 3000), compression="gzip", compression_opts=3)
    f["x"].attrs["MATLAB_class"] = np.bytes_("double")


def without_notes(command: Command) -> Action:
    """A plain command says on every run that --decode would change its values."""
    return lambda: subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)


def run(b: Bench) -> None:
    print_head("Job", "Plain", "With `--decode`", "Cost")
    for writer, title, plain, options in [
            (packed_grid, "Packed grid", ["x"], ["stats"]),
            (packed_grid, "Packed grid", ["x"], ["export"]),
            (packed_grid, "Packed grid", ["x"], ["export", "--format", "json"]),
            (packed_grid, "Packed grid", ["x"], ["export", "--format", "npy"]),
            (cell_table, "AnnData table", ["x/_index", "x/kind/codes", "x/age/values", "x/age/mask"],
             ["export"]),
            (sparse_counts, "Sparse matrix", ["x"], ["stats"]),
            (matlab_matrix, "MATLAB matrix", ["x"], ["stats"]),
            (matlab_matrix, "MATLAB matrix", ["x"], ["export"]),
            (matlab_matrix, "MATLAB matrix", ["x"], ["export", "--format", "npy"])]:
        if not b.wants(writer):
            continue
        command: Command = [b.program, *options, b.file(writer)]
        stored, decoded = median_seconds(without_notes([*command, *plain]),
                                         running([*command, "x", "--decode"]))
        print_row(f"{title}, `{' '.join(options)}`", duration(stored), duration(decoded),
                  f"{decoded / stored:.1f}x")
