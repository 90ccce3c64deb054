"""The jobs of parts/conventions.py, for the Python that has the peers: convention_jobs.py FOLDER MATCH"""
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anndata
import h5py
import mat73
import numpy as np
import pandas as pd
import scipy.sparse

import h5quill
from measure import duration, median_seconds, print_head, print_row, ratio

CELLS, GENES, GENES_IN_CELL = 50_000, 20_000, 1000
GENE = "gene12345"


def write_counts(path: Path, form: str, compression: str | None) -> None:
    random = np.random.default_rng(2026)
    spacing = GENES // GENES_IN_CELL
    genes = random.integers(0, spacing, (CELLS, GENES_IN_CELL), "i4")
    genes += spacing * np.arange(GENES_IN_CELL, dtype="i4")
    counts = random.geometric(0.4, genes.size).astype("f4")
    pointers = np.arange(CELLS + 1, dtype="i4") * GENES_IN_CELL
    matrix = scipy.sparse.csr_matrix((counts, genes.ravel(), pointers), (CELLS, GENES)).asformat(form)
    obs, var = (pd.DataFrame(index=pd.Index([f"{word}{i}" for i in range(count)], object))
                for word, count in (("cell", CELLS), ("gene", GENES)))
    anndata.AnnData(matrix, obs, var).write_h5ad(path, compression=compression)


def add_variable(parent: h5py.Group, name: str, class_name: str, values: Any = None, **options: Any) -> Any:
    is_group = values is None
    made = parent.create_group(name) if is_group else parent.create_dataset(name, data=values, **options)
    made.attrs["MATLAB_class"] = np.bytes_(class_name)
    return made


def write_large_arrays(path: Path) -> None:
    """Readings of a 16-bit converter as doubles, chunked and compressed as MATLAB's `save` does it."""
    random = np.random.default_rng(2026)
    with h5py.File(path, "w", userblock_size=512) as f:
        for name in "abcd":
            values = np.round(random.normal(0, 2000, (2000, 2000))) / 8
            add_variable(f, name, "double", values, chunks=(4, 2000), compression="gzip", compression_opts=3)


def write_small_structs(path: Path) -> None:
    random = np.random.default_rng(2026)
    with h5py.File(path, "w", userblock_size=512) as f:
        hidden, trials = f.create_group("#refs#"), []
        for number in range(2000):
            trial = add_variable(hidden, f"t{number}", "struct")
            add_variable(trial, "rate", "double", [[250.0]])
            add_variable(trial, "samples", "double", random.random((20, 1)))
            name = np.frombuffer(f"trial {number}".encode("utf-16le"), "u2")
            add_variable(trial, "name", "char", name[:, None]).attrs["MATLAB_int_decode"] = 2
            events = [add_variable(hidden, f"e{number}-{i}", "double", random.random((3, 1)))
                      for i in range(3)]
            add_variable(trial, "events", "cell", np.array([[e.ref] for e in events], h5py.ref_dtype))
            trials.append([trial.ref])
        add_variable(f, "trials", "cell", np.array(trials, h5py.ref_dtype))


def generated(path: Path, write: Callable[..., None], *arguments: Any) -> Path:
    if not path.exists():
        unfinished = path.with_stem("unfinished")
        write(unfinished, *arguments)
        unfinished.rename(path)
    return path


def as_lists(value: Any) -> Any:
    """mat73 gives a list where we give an array of objects."""
    if isinstance(value, dict):
        return {name: as_lists(member) for name, member in value.items()}
    return list(map(as_lists, value)) if isinstance(value, np.ndarray) and value.dtype == object else value


def compare(title: str, peer: Callable[[], Any], ours: Callable[[], Any]) -> None:
    np.testing.assert_equal(as_lists(ours()), peer())
    peer_seconds, our_seconds = median_seconds(peer, ours)
    print_row(title, duration(peer_seconds), duration(our_seconds), ratio(peer_seconds, our_seconds))


def compare_genes(title: str, path: Path) -> None:
    def peer() -> Any:
        data = anndata.read_h5ad(path, backed="r")
        gene = data[:, GENE].X.toarray().ravel()
        data.file.close()
        return gene

    def ours() -> Any:
        with h5quill.File(path) as file:
            return h5quill.decode(file["X"])[:, GENE]

    compare(f"{title}, by name and with opening", peer, ours)
    backed = anndata.read_h5ad(path, backed="r").X
    with h5quill.File(path) as file:
        matrix = h5quill.decode(file["X"])
        compare(f"{title}, by number from the open file", lambda: backed[:, 77:78].toarray().ravel(),
                lambda: matrix[:, 77])


def main(folder: Path, match: str) -> None:
    print_head(f"One gene of {CELLS:,} x {GENES:,}", "anndata, backed", "h5quill", "Ratio")
    for form, compression in ("csr", None), ("csr", "gzip"), ("csc", None), ("csc", "gzip"):
        name = f"counts_{form}_{compression or 'plain'}"
        if match in name:
            path = generated(folder / f"{name}.h5ad", write_counts, form, compression)
            compare_genes(f"{form.upper()}, {compression or 'uncompressed'}", path)

    print_head("`loadmat`", "mat73", "h5quill", "Ratio")
    for title, write in [("Four arrays of 32 MB", write_large_arrays),
                         ("2,000 small structs", write_small_structs)]:
        name = write.__name__.removeprefix("write_")
        if match in name:
            workspace = generated(folder / f"{name}.mat", write)
            compare(title, lambda: mat73.loadmat(workspace), lambda: h5quill.loadmat(workspace))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
