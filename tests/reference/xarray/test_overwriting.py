"""Saving over the file that a dataset of the engine still reads from."""
import copy
import os
import pickle

import h5py
import numpy as np
import pytest
import xarray as xr

WRITERS = ["netcdf4", "h5netcdf", "scipy"]
VALUES = np.arange(2000.0).reshape(20, 100)

with_and_without_dask = pytest.mark.parametrize("chunks", [None, {"t": 5}], ids=["lazy", "dask"])
each_writer = pytest.mark.parametrize("writer", WRITERS)


def open_dataset(source, **keywords):
    return xr.open_dataset(source, engine="h5quill", **keywords)


@pytest.fixture
def path(tmp_path):
    xr.Dataset({"v": (("t", "x"), VALUES)}).to_netcdf(tmp_path / "f.nc", engine="netcdf4")
    return tmp_path / "f.nc"


def assert_refused(path, save):
    before = path.read_bytes()
    with pytest.raises(PermissionError, match="still reads from this file"):
        save()
    assert path.read_bytes() == before


@each_writer
@with_and_without_dask
def test_every_spelling_of_the_path_is_refused(path, writer, chunks, monkeypatch):
    monkeypatch.chdir(path.parent)
    monkeypatch.setenv("HOME", str(path.parent))
    os.symlink(path, "symbolic.nc")
    os.link(path, "hard.nc")
    dataset = open_dataset(path, chunks=chunks)
    for target in (path, str(path), "f.nc", "absent/../f.nc", "~/f.nc", "symbolic.nc", "hard.nc"):
        for mode in "wa":
            assert_refused(path, lambda: dataset.to_netcdf(target, mode, engine=writer))
    np.testing.assert_array_equal(dataset.v, VALUES)


@with_and_without_dask
@pytest.mark.parametrize("is_closed", [False, True])
def test_every_way_to_save_is_refused(path, chunks, is_closed):
    dataset = open_dataset(path, chunks=chunks)
    tree = xr.open_datatree(path, engine="h5quill", chunks=chunks)
    unpickled = pickle.loads(pickle.dumps(dataset))
    if is_closed:
        dataset.close()
        tree.close()
    for saved in (dataset, dataset.v[3:], copy.deepcopy(dataset), unpickled, tree):
        assert_refused(path, lambda: saved.to_netcdf(path))
    assert_refused(path, lambda: dataset.to_netcdf(path=path, compute=False))
    assert_refused(path, lambda: xr.save_mfdataset([xr.Dataset(), dataset], [path, path.with_name("g.nc")]))
    if chunks:
        assert_refused(path, lambda: (dataset + 1).mean("t").to_netcdf(path))
    with open(path, "r+b") as file:
        assert_refused(path, lambda: dataset.to_netcdf(file, engine="scipy"))


def test_other_values_may_not_replace_those_of_an_open_dataset(path):
    with open(path, "rb") as file:
        for source in (path, file):
            with open_dataset(source):
                assert_refused(path, lambda: xr.Dataset({"w": 1}).to_netcdf(path))


def test_the_files_behind_virtual_datasets_and_links_are_kept_too(path):
    master = path.with_name("master.h5")
    with h5py.File(master, "w") as f:
        layout = h5py.VirtualLayout(VALUES.shape, "f8")
        layout[:] = h5py.VirtualSource(path, "v", VALUES.shape)
        f.create_group("virtual").create_virtual_dataset("v", layout)
        f["linked/v"] = h5py.ExternalLink(path, "v")
    for group in ("virtual", "linked"):
        with open_dataset(master, group=group) as dataset:
            assert_refused(path, lambda: dataset.to_netcdf(path))


@each_writer
@with_and_without_dask
def test_what_was_loaded_can_be_saved(path, writer, chunks):
    with open_dataset(path, chunks=chunks) as dataset:
        part = dataset.isel(t=slice(3)).load()
        dataset.to_netcdf(path.with_name("other.nc"), engine=writer)
    xr.save_mfdataset([part], [path], engine="netcdf4")
    (-open_dataset(path, chunks=chunks).load()).to_netcdf(path, engine=writer)
    np.testing.assert_array_equal(xr.load_dataset(path).v, -VALUES[:3])


@with_and_without_dask
def test_a_dataset_never_reads_the_file_that_took_the_place_of_its_own(path, chunks):
    with open_dataset(path, chunks=chunks) as dataset:
        pass
    xr.Dataset({"v": (("t", "x"), -VALUES)}).to_netcdf(path)
    with pytest.raises(OSError, match="changed"):
        dataset.load()
