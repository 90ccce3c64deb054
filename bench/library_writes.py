"""Time some writes with their usual library, or with h5quill: library_writes.py FOLDER SIDE arrays|libraries

SIDE is peer or h5quill. It prints JSON that gives the seconds and the bytes of each job."""
import importlib
import json
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Job = Callable[[Path], object]

IS_OURS = sys.argv[2] == "h5quill"
FOLDER = Path(sys.argv[1], "library_writes")
CHUNKS = (512, 512)


def measure(write: Job) -> tuple[float, int]:
    times = []
    for _ in range(4):
        shutil.rmtree(FOLDER, ignore_errors=True)
        FOLDER.mkdir()
        start = time.perf_counter()
        write(FOLDER / "written")
        times.append(time.perf_counter() - start)
    size = sum(path.stat().st_size for path in FOLDER.rglob("*") if path.is_file())
    shutil.rmtree(FOLDER)
    return statistics.median(times[1:]), size


def write_array(values: Any, codec: str, level: int, path: Path) -> None:
    """Zarr 3 has no shuffle of its own, so neither side uses one."""
    if IS_OURS:
        with importlib.import_module("h5quill").File(path, "w") as file:
            file.create_dataset("d", data=values, chunks=CHUNKS, compression=codec, compression_opts=level)
        return
    tensorstore = importlib.import_module("tensorstore")
    metadata = {"chunk_grid": {"name": "regular", "configuration": {"chunk_shape": CHUNKS}},
                "codecs": [{"name": codec, "configuration": {"level": level}}]}
    spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": str(path)}, "metadata": metadata,
            "context": {"file_io_sync": False}}
    tensorstore.open(spec, create=True, dtype=values.dtype, shape=values.shape).result().write(
        values
    ).result()


def array_jobs(field: Any) -> dict[str, Job]:
    return {"128 MiB with gzip 4, beside tensorstore": lambda path: write_array(field, "gzip", 4, path),
            "128 MiB with Zstandard 3, beside tensorstore": lambda path: write_array(field, "zstd", 3, path)}


def library_jobs(field: Any) -> dict[str, Job]:
    if IS_OURS:
        importlib.import_module("h5quill").install_as_h5py()
    import anndata
    import scipy.sparse
    import xarray

    random = np.random.default_rng(1)
    counts = scipy.sparse.random_array((20_000, 10_000), density=0.05, format="csr", dtype="f4", rng=random,
                                       data_sampler=lambda size: random.geometric(0.4, size))
    cells = anndata.AnnData(scipy.sparse.csr_matrix(counts))
    grid = xarray.Dataset({"t": (("time", "y", "x"), field.reshape(128, 512, 512))})
    return {
        "anndata's `write_h5ad` with gzip, on h5py": lambda path: cells.write_h5ad(path, compression="gzip"),
        "xarray's `to_netcdf` through h5netcdf with gzip, on h5py": lambda path: grid.to_netcdf(
            path, engine="h5netcdf", encoding={"t": {"zlib": True}}
        ),
    }


def main() -> None:
    field = np.random.default_rng(1).normal(size=(8192, 4096)).cumsum(axis=1).round(1).astype("f4")
    jobs = array_jobs(field) if sys.argv[3] == "arrays" else library_jobs(field)
    print(json.dumps({title: measure(job) for title, job in jobs.items()}))


if __name__ == "__main__":
    main()
