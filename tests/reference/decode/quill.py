"""Running `h5quill --decode`, and comparing what it gives with what a peer does."""
import io
import json
import os
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from outside import CONFORMANCE_FILES as CONFORMANCE

PROGRAM = os.environ["H5QUILL"]
SEEDS = range(int(os.environ.get("FIRST_SEED", 0)), int(os.environ.get("END_SEED", 60)))


def real_files(*patterns):
    """A parameter for each such file of the conformance suite, or one that is skipped."""
    files = sorted(file for pattern in patterns for file in CONFORMANCE.glob("**/" + pattern))
    skipped = pytest.param(None, marks=pytest.mark.skip(reason=f"there are no such files in {CONFORMANCE}"))
    return pytest.mark.parametrize("file", [pytest.param(f, id=f.name) for f in files] or [skipped])


def run(command, file, *args):
    done = subprocess.run([PROGRAM, command, str(file), "--decode", *args], capture_output=True, timeout=60)
    assert done.returncode == 0, (args, done.stderr)
    return done.stdout


def npy(file, *args):
    return np.load(io.BytesIO(run("export", file, "--format", "npy", *args)))


def nested(file, *args):
    return json.loads(run("export", file, "--format", "json", *args))


def table(file, *args):
    """CSV with every cell as text."""
    return pd.read_csv(io.BytesIO(run("export", file, "--raw-text", *args)), dtype=str, keep_default_na=False)


def random_slice(random, shape):
    """The notation, and the same as an index."""
    terms = []
    for length in shape:
        if length and random.random() < 0.25:
            terms.append(int(random.integers(length)))
        else:
            start = int(random.integers(length + 1)) if random.random() < 0.5 else None
            terms.append(slice(start, None, int(random.choice([1, 1, 2, 3, -1, -2]))))
    words = [str(t) if isinstance(t, int) else f"{'' if t.start is None else t.start}::{t.step}"
             for t in terms]
    return ",".join(words) or "...", tuple(terms)


def check_cells(cells, expected):
    """Numbers in CSV must read back exactly, and be empty where they are NaN."""
    expected = np.asarray(expected).ravel()
    assert_array_equal(np.array([cell or "nan" for cell in cells]).astype(expected.dtype), expected)


def check_stats(file, path, expected, *args, tolerance=1e-9):
    [found] = json.loads(run("stats", file, "--json", path, *args))
    values = np.asarray(expected, np.longdouble)  # whose squares do not overflow
    finite = values[np.isfinite(values)]
    assert (found["count"], found["missing"] + found["nan"]) == (values.size, np.isnan(values).sum())
    if finite.size:
        scale = np.abs(finite).max()
        assert_allclose([found["mean"], found["std"]], [finite.mean(), finite.std()], rtol=0,
                        atol=tolerance * scale)
        assert_allclose([found["min"], found["max"]], [finite.min(), finite.max()], rtol=0, atol=1e-6 * scale)
