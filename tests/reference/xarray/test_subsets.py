"""`repack --at` beside xarray's own `sel`, and netCDF4 appending to the result."""
import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import h5quill


@pytest.fixture(params=["NETCDF4", "NETCDF4_CLASSIC"])
def sea(request, tmp_path):
    time = pd.date_range("2019-01-01", periods=36, freq="MS")
    latitude, longitude = np.arange(85, -90, -5, "f4"), np.arange(0, 360, 5, "f4")
    values = np.random.default_rng(0).uniform(0, 30, (len(time), len(latitude), len(longitude)))
    values[values < 3] = np.nan
    dimensions = "time", "latitude", "longitude"
    dataset = xr.Dataset(
        {"sst": (dimensions, values, {"grid_mapping": "crs"}), "ice": (dimensions, values > 20), "crs": 0,
         "edges": (("longitude", "nv"), longitude[:, None] + np.float32([-2.5, 2.5]))},
        {"time": time, "latitude": ("latitude", latitude, {"units": "degrees_north"}), "depth": 0.5,
         "longitude": ("longitude", longitude, {"units": "degrees_east", "bounds": "edges"})})
    packing = dict(dtype="i2", scale_factor=0.01, _FillValue=-999, zlib=True, chunksizes=(5, 10, 20))
    dataset.to_netcdf(tmp_path / "sea.nc", format=request.param, engine="netcdf4", encoding={"sst": packing},
                      unlimited_dims=["time"])
    return tmp_path / "sea.nc"


def load(path):
    return xr.load_dataset(path, engine="netcdf4")


def test_a_region_and_a_year(sea):
    part = sea.with_name("part.nc")
    h5quill.repack(sea, part, at={"lat": slice(35, 70), "longitude": slice(100, 140), "time": 2020})
    xr.testing.assert_identical(
        load(part), load(sea).sel(latitude=slice(70, 35), longitude=slice(100, 140), time="2020"))


def test_europe_from_a_url_and_a_month_appended(sea, serve):
    part = sea.with_name("europe.nc")
    h5quill.repack(f"{serve().url}/{sea.name}", part, only="sst",
                   at={"lat": slice(35, 70), "lon": slice(-10, 40), "time": 2020})
    whole = load(sea).drop_vars("ice")
    is_western = whole.longitude >= 180
    whole["edges"] = whole.edges.where(~is_western, whole.edges - 360)
    whole = whole.assign_coords(longitude=whole.longitude.where(~is_western, whole.longitude - 360))
    expected = whole.sortby("longitude").sel(latitude=slice(70, 35), longitude=slice(-10, 40), time="2020")
    xr.testing.assert_identical(load(part), expected)

    with netCDF4.Dataset(part, "a") as f:
        assert f["sst"].dtype == "i2"
        f["time"][12], f["sst"][12] = 731, 7.5
        f.createVariable("mask", "i1", ("latitude", "longitude"))[:] = 1
    grown = load(part)
    xr.testing.assert_identical(grown.drop_vars("mask").isel(time=slice(12)), expected)
    assert (grown.sst.sel(time="2021-01") == 7.5).all()


def test_slices_beside_isel(sea):
    part = sea.with_name("part.nc")
    h5quill.repack(sea, part, slices={"sst": np.s_[5:17, ::-2], "edges": np.s_[..., 1:]})
    xr.testing.assert_identical(
        load(part), load(sea).isel(time=slice(5, 17), latitude=slice(None, None, -2), nv=[1]))
