"""References for Zarr, read through xarray's kerchunk engine."""
import json
import subprocess

import h5py
import hdf5plugin
import kerchunk.hdf
import kerchunk.utils
import numpy as np
import pytest
import xarray as xr
import zarr
from harness import PROGRAM, ROOT
from test_real_files import FILES

import h5quill


def group_of(references):
    return zarr.open_group(kerchunk.utils.refs_as_store(references), mode="r", zarr_format=2)


def comparable(attributes):
    """JSON has no types of numbers. netCDF4 replaces the bytes that are no UTF-8, and we keep them."""
    return {name: value.encode(errors="surrogateescape").decode(errors="replace") if isinstance(value, str)
            else np.asarray(value).squeeze().tolist() for name, value in attributes.items()}


@pytest.mark.parametrize("path", [ROOT / "examples" / "sea.nc", *FILES], ids=lambda path: path.name)
def test_equals_the_netcdf4_engine(path):
    try:
        theirs = xr.load_dataset(path, engine="netcdf4", decode_times=False, decode_timedelta=False)
        references = h5quill.references(path)
    except (OSError, KeyError, ValueError) as error:
        if "--exclude" not in str(error) and "references" not in locals() and "theirs" in locals():
            raise
        pytest.skip(str(error))
    ours = xr.load_dataset(references, engine="kerchunk", decode_times=False, decode_timedelta=False)
    assert set(ours.variables) == set(theirs.variables)
    for name, variable in theirs.variables.items():
        found = ours[name].values
        # Where no _FillValue is given, xarray masks Zarr's fill value but not netCDF's.
        is_masked = (found != found) & ("_FillValue" not in variable.encoding)
        expected = variable.values[~is_masked]
        if expected.dtype.kind == "f":
            np.testing.assert_allclose(
                found[~is_masked], expected, rtol=1e-6, atol=1e-6 * np.nanmax(abs(expected), initial=0)
            )
        else:
            np.testing.assert_array_equal(found[~is_masked].astype(expected.dtype), expected)
        assert [d for d in ours[name].dims if "phony" not in d] == [
            d for d in variable.dims if "phony" not in d
        ]
        np.testing.assert_equal(comparable(ours[name].attrs), comparable(variable.attrs))


@pytest.fixture
def varied(tmp_path):
    values = np.arange(600.0).reshape(20, 30)
    with h5py.File(tmp_path / "varied.h5", "w", userblock_size=512) as f:
        f.attrs.update(
            text="é", one=[1], reals=[1.0, np.nan], none=h5py.Empty("f4"), truth=True, words=["a", "b"]
        )
        f["big"] = values.astype(">i2")
        f.create_dataset("zstd", data=values, chunks=(7, 30), fillvalue=3, **hdf5plugin.Zstd())
        f.create_dataset("blosc", data=values, chunks=(20, 30), **hdf5plugin.Blosc())
    return tmp_path / "varied.h5"


def test_it_says_what_kerchunk_says(varied):
    theirs = kerchunk.hdf.SingleHdf5ToZarr(str(varied), inline_threshold=0).translate()["refs"]
    ours = h5quill.references(varied)["refs"]
    assert ours.keys() == theirs.keys()
    for key, reference in theirs.items():
        if key.endswith(".zattrs"):
            np.testing.assert_equal(json.loads(ours[key]), json.loads(reference))
        elif key.endswith(".zarray"):
            found, expected = json.loads(ours[key]), json.loads(reference)
            assert found["fill_value"] == (expected["fill_value"] or None)
            assert all(found[name] == expected[name] for name in ("shape", "chunks", "dtype"))
        elif not key.endswith(".zgroup"):
            assert ours[key][2] == reference[2]


def test_what_zarr_cannot_read_in_place_is_inlined(varied):
    with h5py.File(varied, "a") as f:
        f["g/strings"], f["g/scalar"], f["records"] = [["a", "é"], ["", "d"]], "alone", np.ones(2, "i2,f8")
        settings = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        settings.set_layout(h5py.h5d.COMPACT)
        f.create_dataset("compact", data=[1, 2, 3], dcpl=settings)
        skipping = f.create_dataset(
            "skipping", data=np.arange(8), chunks=(4,), compression="gzip", shuffle=True, fletcher32=True
        )
        skipping.id.write_direct_chunk((4,), np.arange(4).tobytes(), filter_mask=7)
        f.create_dataset("unwritten", (5,), "f4", chunks=(2,), fillvalue=9.969209968386869e36)[0] = 1
        expected = {name: f[name][()] for name in ("big", "zstd", "blosc", "records", "compact", "unwritten")}
    group = group_of(h5quill.references(varied))
    for name, values in expected.items():
        np.testing.assert_array_equal(group[name][...], values)
    assert group["skipping"][...].tolist() == [0, 1, 2, 3] * 2
    assert (group["g/strings"][...].tolist(), str(group["g/scalar"][...])) == (
        [["a", "é"], ["", "d"]],
        "alone",
    )


def test_a_filter_that_zarr_lacks_is_named(varied):
    with h5py.File(varied, "a") as f:
        f.create_dataset("odd", data=np.arange(99), compression="lzf")
    done = subprocess.run(
        [PROGRAM, "export", varied, "/", "--format=kerchunk"], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (1, "") and "/odd" in done.stderr and "--exclude" in done.stderr
    printed = subprocess.check_output([*done.args, "--exclude=odd"])
    np.testing.assert_equal(json.loads(printed), h5quill.references(varied, exclude="o*"))


def test_the_url_holds_no_credential(varied, serve):
    address = f"{serve().url}/varied.h5"
    assert h5quill.references(address + "?signature=secret")["refs"]["big/0.0"][0] == address
    assert (
        h5quill.references(varied, url="https://me:secret@host/f.h5?key=x")["refs"]["big/0.0"][0]
        == "https://host/f.h5"
    )
