"""Each Python example of the manual runs, and the real h5py then reads what the libraries wrote."""
import shutil
import subprocess
import sys

import anndata
import h5py
import hdf5plugin
import numpy as np
import pynwb
import pytest
import recipes
import xarray
from harness import ROOT

import h5quill


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)
    for code in recipes.blocks("python-writing.md", "python"):
        (folder / "recipe.py").write_text(code)
        subprocess.run([sys.executable, "recipe.py"], cwd=folder, check=True, timeout=300)
    return folder


def test_the_simulation_resumes(folder):
    code = next(code for code in recipes.blocks("python-writing.md", "python") if "resume" in code)
    with h5py.File(folder / "simulation.h5", "r+") as file:
        assert file.attrs["step"] == len(file["energy"]) == 100
        file.attrs["step"] = 50
        file["energy"].resize((50,))
    subprocess.run([sys.executable, "-c", code], cwd=folder, check=True)
    with h5py.File(folder / "simulation.h5") as file:
        assert file.attrs["step"] == len(file["energy"]) == 100


def test_anndata(folder):
    cells = anndata.read_h5ad(folder / "copy.h5ad")
    assert cells.X[0, 0] == 5 and cells.obs["reviewed"].all()
    assert (
        cells.obs["cell_type"].tolist() == anndata.read_h5ad(folder / "cells.h5ad").obs["cell_type"].tolist()
    )


def test_pynwb(folder):
    with pynwb.NWBHDF5IO(folder / "session.nwb") as reader:
        found = {name: series.data[:].tolist() for name, series in reader.read().acquisition.items()}
    assert found == {"voltage": [1, 2, 3], "current": [4, 5, 6]}
    assert pynwb.validate(path=str(folder / "session.nwb")) == []


def test_xarray_through_netcdf4(folder):
    with xarray.open_dataset(folder / "copy.nc") as copy, xarray.open_dataset(folder / "sea.nc") as original:
        xarray.testing.assert_identical(copy, original)


def test_dask(folder):
    with h5py.File(folder / "stored.h5") as file:
        np.testing.assert_array_equal(file["x"], np.arange(1_000_000).reshape(1000, 1000))


@pytest.mark.parametrize(
    "plugin",
    [
        hdf5plugin.Zstd(5),
        hdf5plugin.LZ4(),
        hdf5plugin.Blosc("lz4"),
        hdf5plugin.BZip2(),
        hdf5plugin.Bitshuffle(),
        hdf5plugin.Bitshuffle(cname="zstd"),
    ],
)
def test_the_filters_of_hdf5plugin(tmp_path, plugin):
    values = np.arange(50_000) % 9
    with h5quill.File(tmp_path / "f.h5", "w") as file:
        file.create_dataset("a", data=values, compression=plugin)
        file.create_dataset("b", data=values, **plugin)
    with h5py.File(tmp_path / "f.h5") as file:
        for dataset in file.values():
            np.testing.assert_array_equal(dataset, values)
            assert dataset.id.get_storage_size() < values.nbytes / 2


def test_the_workers_of_dask_have_the_stand_in(tmp_path):
    (tmp_path / "job.py").write_text("""
import distributed
def is_ours():
    import h5py, h5quill
    return h5py.File is h5quill.File
if __name__ == "__main__":
    with distributed.Client(n_workers=1, host="127.0.0.1", dashboard_address=None) as client:
        print(client.submit(is_ours).result())""")
    assert (
        subprocess.check_output([sys.executable, "-m", "h5quill.as_h5py", "job.py"], cwd=tmp_path)
        == b"True\n"
    )


@pytest.mark.parametrize("page", [page for page in recipes.PAGES if recipes.blocks(page, "python")
                                  and page.name != "python-writing.md"], ids=lambda page: page.name)
def test_the_other_pages(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    for command, _ in recipes.shell_examples(page) if page.name == "recover.md" else []:
        recipes.run_in_shell(command, tmp_path)
    subprocess.run(
        [sys.executable, "-c", "\n".join(recipes.blocks(page, "python"))],
        cwd=tmp_path,
        check=True,
        timeout=300,
    )


def test_a_script_that_is_not_changed(tmp_path):
    (tmp_path / "script.py").write_text("import h5py; print(h5py.File.__init__.__module__)")
    command = next(code for code in recipes.blocks("python-writing.md", "sh") if "as_h5py" in code)
    printed = subprocess.check_output([sys.executable, *command.partition("#")[0].split()[1:]], cwd=tmp_path)
    assert printed.startswith(b"h5quill")
