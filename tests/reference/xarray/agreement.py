"""Holding the engine against xarray's netcdf4 engine."""
import numpy as np
import xarray as xr
from numpy.lib.recfunctions import repack_fields

# open_groups pays no heed to decode_cf=False.
UNDECODED = dict.fromkeys(["mask_and_scale", "decode_times", "decode_timedelta", "concat_characters",
                           "decode_coords"], False)


def packed(dtype):
    """netCDF4 lays out a compound as a C struct, and h5quill as the file does."""
    return repack_fields(dtype, recurse=True) if dtype.names else dtype


def assert_same(ours, theirs, where):
    """Of attributes and encodings, whose types and metadata count too."""
    assert type(ours) is type(theirs), where
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys(), where
        for key in ours:
            assert_same(ours[key], theirs[key], (*where, key))
    elif isinstance(ours, np.dtype):
        assert (packed(ours), ours.metadata) == (packed(theirs), theirs.metadata), where
    elif isinstance(ours, np.ndarray) and ours.dtype == object:
        assert_same(dict(np.ndenumerate(ours)), dict(np.ndenumerate(theirs)), where)
    elif isinstance(ours, (np.ndarray, np.generic)):
        assert (packed(ours.dtype), ours.shape) == (packed(theirs.dtype), theirs.shape), where
        np.testing.assert_array_equal(ours, theirs, err_msg=str(where))
    else:
        np.testing.assert_equal(ours, theirs, err_msg=str(where))


def assert_same_variable(ours, theirs, where):
    """The netcdf4 engine tells the true dtype of sequences only once they are read."""
    assert (ours.dims, ours.shape) == (theirs.dims, theirs.shape), where
    assert_same(ours.attrs, theirs.attrs, where)
    assert_same(ours.encoding, theirs.encoding, where)
    assert_same(ours.dtype, ours.values.dtype, where)
    assert_same(ours.values, theirs.values, where)


def assert_engines_agree(path, **keywords):
    """Returns the number of variables."""
    ours = xr.open_groups(path, engine="h5quill", **keywords)
    theirs = xr.open_groups(path, engine="netcdf4", **keywords)
    assert list(ours) == list(theirs)
    for group, expected in theirs.items():
        found = ours[group]
        assert list(found.variables) == list(expected.variables)
        assert list(found.coords) == list(expected.coords)
        assert_same(found.attrs, expected.attrs, (group,))
        assert_same(found.encoding, expected.encoding, (group,))
        for name, variable in expected.variables.items():
            assert_same_variable(found.variables[name], variable, (group, name))
    for dataset in (*ours.values(), *theirs.values()):
        dataset.close()
    return sum(len(dataset.variables) for dataset in ours.values())
