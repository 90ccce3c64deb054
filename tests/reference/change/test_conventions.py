"""netCDF4 and anndata read, and go on writing, what `cp`, `mv`, `rm` and `set` have changed."""
import os
import subprocess

import anndata
import netCDF4
import numpy as np
import pandas as pd
import pytest
import scipy.sparse


def quill(*args, status=0):
    done = subprocess.run(
        [os.environ["H5QUILL"], *map(str, args)], capture_output=True, text=True, timeout=60
    )
    assert done.returncode == status, done.stderr
    return done.stderr


def write_netcdf(path, variables, file_format="NETCDF4", lat=(10, 20, 30)):
    with netCDF4.Dataset(path, "w", format=file_format) as f:
        for name, length in {"spare": 5, "time": None, "lat": len(lat), "side": 2}.items():
            f.createDimension(name, length)
        f.createVariable("lat", "f4", ["lat"])[:] = lat
        f.createVariable("time", "f8", ["time"])[:] = [0, 1]
        for name, dimensions in variables.items():
            variable = f.createVariable(name, "f4", dimensions, zlib=True, fill_value=-1)
            variable[:] = np.arange(np.prod(variable.shape)).reshape(variable.shape)
            variable.units = "kelvin"
    return path


def appended(path):
    """The dimensions of each variable, after netCDF4 has added a record and a variable to the file."""
    quill("check", path)
    with netCDF4.Dataset(path, "a") as f:
        if "time" in f.variables:
            f["time"][2] = 2
        f.createDimension("added", 1)
        f.createVariable("more", "i4", [*f.dimensions][-2:])
    quill("check", path)
    with netCDF4.Dataset(path) as f:
        groups = [f, *f.groups.values()]
        return {
            f"{g.path}/{name}".lstrip("/"): v.dimensions
            for g in groups
            for name, v in g.variables.items()
            if name != "more"
        }


@pytest.mark.parametrize("file_format", ["NETCDF4", "NETCDF4_CLASSIC"])
def test_a_variable_brings_its_dimensions(tmp_path, file_format):
    a = write_netcdf(tmp_path / "a.nc", {"t": ["time", "lat"], "edge": ["lat", "side"]}, file_format)
    b = tmp_path / "b.nc"
    quill("cp", a, "edge", b)
    quill("cp", a, "t", b)
    assert appended(b) == {"edge": ("lat", "side"), "lat": ("lat",), "t": ("time", "lat"), "time": ("time",)}
    with netCDF4.Dataset(b) as f:
        assert f["t"][:2].tolist() == [[0, 1, 2], [3, 4, 5]] and f["t"].shape == (3, 3)


@pytest.mark.parametrize("file_format", ["NETCDF4", "NETCDF4_CLASSIC"])
def test_merged_files_share_their_dimensions(tmp_path, file_format):
    a = write_netcdf(tmp_path / "a.nc", {"u": ["time", "lat"]}, file_format)
    b = write_netcdf(tmp_path / "b.nc", {"v": ["lat", "side"]}, file_format)
    assert quill("cp", a, "/", b) == ""
    assert appended(b) == {"u": ("time", "lat"), "v": ("lat", "side"), "lat": ("lat",), "time": ("time",)}
    with netCDF4.Dataset(b) as f:
        assert f.data_model == file_format


def test_another_grid_is_refused_but_fits_in_a_group(tmp_path):
    a = write_netcdf(tmp_path / "a.nc", {"u": ["time", "lat"]}, lat=(1, 2, 3))
    b = write_netcdf(tmp_path / "b.nc", {"v": ["lat"]}, "NETCDF4_CLASSIC")
    assert "/lat: it differs" in quill("cp", a, "u", b, status=1)
    assert "/lat: it is a dimension of /v" in quill("cp", a, "/", b, "--force", status=1)
    assert "without the classic model" in quill("cp", a, "u", b, "fine/")
    assert appended(b)["fine/u"] == ("time", "lat")
    with netCDF4.Dataset(b) as f:
        assert (f["fine/lat"][:].tolist(), f["lat"][:].tolist()) == ([1, 2, 3], [10, 20, 30])


def test_a_coordinate_of_two_dimensions_and_a_type_of_the_user(tmp_path):
    a, b = tmp_path / "a.nc", write_netcdf(tmp_path / "b.nc", {})
    with netCDF4.Dataset(a, "w") as f:
        f.createDimension("letters", 4)
        f.createDimension("station", 2)
        f.createVariable("station", "S1", ["station", "letters"])
        f.createVariable("sky", f.createEnumType("u1", "cloud", {"clear": 0, "grey": 1}), ["station"],
                         fill_value=0)[:] = [1, 1]
    quill("cp", a, "sky", b)
    found = appended(b)
    assert (found["sky"], found["station"]) == (("station",), ("station", "letters"))


@pytest.mark.parametrize("file_format", ["NETCDF4", "NETCDF4_CLASSIC"])
def test_removing_renaming_and_setting(tmp_path, file_format):
    a = write_netcdf(tmp_path / "a.nc", {"u": ["time", "lat"], "v": ["lat", "side"]}, file_format)
    assert "it is a dimension of" in quill("rm", a, "lat", status=1)
    assert "netCDF finds only" in quill("mv", a, "lat", "g/", status=1)
    assert "must fit" in quill("set", a, "u@_FillValue", "none", status=1)
    quill("rm", a, "spare", "v", "side")
    quill("mv", a, "lat", "latitude")
    quill("cp", a, "u", a, "w")
    for name, value in {"units": "K", "title": "Wärme", "level": "2", "range": "[0.5, 2]"}.items():
        quill("set", a, f"u@{name}", value)
    assert appended(a) == {"u": ("time", "latitude"), "w": ("time", "latitude"), "latitude": ("latitude",),
                           "time": ("time",)}
    with netCDF4.Dataset(a) as f:
        u = f["u"]
        assert (u.units, u.title, u.level, u.range.tolist(), f.data_model) == ("K", "Wärme", 2, [0.5, 2],
                                                                               file_format)


def test_anndata_columns(tmp_path):
    obs = pd.DataFrame({"kind": pd.Categorical(["b", "t", "b"]), "age": [1, 2, 3], "name": [4, 5, 6]},
                       index=["c1", "c2", "c3"])
    a, b = tmp_path / "a.h5ad", tmp_path / "b.h5ad"
    for path in a, b:
        anndata.AnnData(scipy.sparse.csr_matrix(np.eye(3, 2)), obs=obs).write_h5ad(path)
    assert "index" in quill("rm", a, "obs/_index", status=1)
    assert "csr_matrix" in quill("rm", a, "X/indptr", status=1)
    assert "categorical" in quill("mv", a, "obs/kind/codes", "obs/kind/numbers", status=1)
    assert "2 rows" in quill("mv", a, "obs/age", "var/", status=1)
    quill("rm", a, "obs/name")
    quill("mv", a, "obs/kind", "obs/cell_type")
    quill("cp", b, "obs/kind", a, "obs/again")
    quill("mv", a, "obs/age", "obsm/")
    found = anndata.read_h5ad(a)
    assert list(found.obs) == ["cell_type", "again"] and list(found.obs["again"]) == ["b", "t", "b"]
    assert found.obsm["age"].ravel().tolist() == [1, 2, 3]
