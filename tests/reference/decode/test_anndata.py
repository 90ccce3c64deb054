"""AnnData held against anndata, and the matrices of 10x Genomics and MATLAB against SciPy's."""
import warnings

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import quill

WORDS = ["T cell", "B, naïve", 'say "hi"', "=1+1", "两", "line\nbreak", "NA"]


def random_column(random, length):
    is_missing = random.random(length) < 0.3
    numbers = random.integers(0, 100, length)
    makers = [
        lambda: pd.Categorical.from_codes(np.where(is_missing, -1, numbers % len(WORDS)), WORDS),
        lambda: pd.Categorical.from_codes(np.where(is_missing, -1, numbers), np.arange(200) * 3,
                                          ordered=True),
        lambda: pd.arrays.IntegerArray(numbers.astype(random.choice(["i1", "u2", "i4", "i8"])), is_missing),
        lambda: pd.arrays.BooleanArray(numbers < 50, is_missing),
        lambda: pd.array([None if m else f"{WORDS[n % 7]}{i}" for i,
                          (m, n) in enumerate(zip(is_missing, numbers))],
                         "string"),
        lambda: np.where(is_missing, np.nan,
                         random.standard_normal(length)).astype(random.choice(["f4", "f8"])),
        lambda: numbers,
        lambda: numbers < 50,
    ]
    return makers[random.integers(len(makers))]()


def random_frame(random, length, prefix):
    index = pd.Index([f"{prefix}{i}" for i in range(length)], name=random.choice([None, "id"]))
    return pd.DataFrame({f"c{9 - i}": random_column(random, length) for i in range(random.integers(7))},
                        index)


def random_matrix(random, shape):
    kind = random.choice(["f4", "f8", "i4", "u2", "i8"])
    dense = (random.random(shape) * 50 * (random.random(shape) < random.choice([0, 0.1, 0.9]))).astype(kind)
    form = random.choice([np.array, scipy.sparse.csr_matrix, scipy.sparse.csc_matrix])
    # Indexing with a list leaves a sparse matrix's indices out of order.
    return form(dense)[:, random.permutation(shape[1])][random.permutation(shape[0])]


def check_frame(file, path, frame):
    found = quill.table(file, path)
    assert list(found.columns) == [frame.index.name or "_index", *frame.columns]
    assert found.iloc[:, 0].tolist() == frame.index.tolist()
    for name, column in frame.items():
        if column.dtype.kind == "f":
            quill.check_cells(found[name], column)
            continue
        spell = (lambda v: str(v).upper()) if column.dtype.kind == "b" else str
        assert found[name].tolist() == ["" if pd.isna(v) else spell(v) for v in column.astype(object)], name


def check_matrix(random, file, path, matrix):
    dense = matrix.toarray() if scipy.sparse.issparse(matrix) else matrix
    for notation, index in ("...", ...), quill.random_slice(random, dense.shape):
        found = quill.npy(file, path, "--slice", notation)
        assert_array_equal(found, dense[index], strict=True)
        if dense.dtype.kind in "iuf":
            quill.check_stats(file, path, dense[index], "--slice", notation)


def check_file(random, file):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        data = anndata.read_h5ad(file)
    elements = {"obs": data.obs, "var": data.var, "X": data.X}
    for group in "layers", "obsm", "varm", "obsp", "varp":
        elements.update({f"{group}/{name}": e for name, e in getattr(data, group).items()
                         if name is not None})
    if data.raw:
        elements.update({"raw/X": data.raw.X, "raw/var": data.raw.var})
    for path, element in elements.items():
        if isinstance(element, pd.DataFrame):
            check_frame(file, path, element)
        elif element is not None:
            check_matrix(random, file, path, element)
    if data.X is not None:
        found, expected = quill.table(file, "X"), data.to_df()
        assert list(found.columns[1:]) == list(expected.columns)
        assert list(found["obs"]) == list(expected.index)
        quill.check_cells(found.values[:, 1:].ravel(), expected.values)
    assert set(quill.nested(file, "/")) >= {"obs", "var"}


@pytest.mark.parametrize("seed", quill.SEEDS)
def test_generated(seed, tmp_path):
    random = np.random.default_rng(seed)
    shape = tuple(random.integers(1, 30, 2))
    data = anndata.AnnData(random_matrix(random, shape), random_frame(random, shape[0], "cell"),
                           random_frame(random, shape[1], "gene"),
                           layers={"counts": random_matrix(random, shape)})
    with anndata.settings.override(allow_write_nullable_strings=True):
        data.write_h5ad(tmp_path / "in.h5ad", compression=random.choice([None, "gzip", "lzf"]))
    check_file(random, tmp_path / "in.h5ad")


@pytest.mark.parametrize("form", [scipy.sparse.csr_matrix, scipy.sparse.csc_matrix])
def test_a_matrix_of_several_blocks_and_windows(form, tmp_path):
    random = np.random.default_rng(0)
    matrix = form(scipy.sparse.random(70000, 130, 0.15, rng=random))
    with h5py.File(tmp_path / "in.h5ad", "w") as f:
        anndata.io.write_elem(f, "m", matrix)
    check_matrix(random, tmp_path / "in.h5ad", "m", matrix)


@quill.real_files("*.h5ad")
def test_real(file):
    check_file(np.random.default_rng(0), file)


@quill.real_files("tenx/*.h5")
def test_real_10x(file):
    with h5py.File(file) as f:
        for name, g in f.items():
            matrix = scipy.sparse.csc_matrix((g["data"], g["indices"], g["indptr"]), g["shape"][()])
            check_matrix(np.random.default_rng(0), file, name, matrix)
            assert list(quill.table(file, name, "--slice", ":1").columns[1:]) == list(g["barcodes"].asstr())


@quill.real_files("matlab/sparse.mat")
def test_real_matlab_matrices(file):
    found = quill.nested(file, "/")
    assert found["sparse_random"] == [[0, 6, 0], [8, 0, 1], [0, 0, 9]]
    assert found["sparse_empty"] == []
    assert_array_equal(found["sparse_eye"], np.eye(20))
    assert_array_equal(found["sparse_zeros"], np.zeros((20, 20)))
    assert_array_equal(quill.npy(file, "sparse_logical"), np.eye(5, dtype=bool), strict=True)
    assert_array_equal(quill.npy(file, "sparse_complex"), np.array(found["sparse_random"]) * (1 + 1j))


@quill.real_files("matlab/function_handles.mat")
def test_real_matlab_text(file):
    assert quill.nested(file, "sin/function_handle") == {"function": "sin", "type": "simple", "file": ""}
    assert quill.nested(file, "/")["sin"] == {"undecoded_class": "function_handle"}
