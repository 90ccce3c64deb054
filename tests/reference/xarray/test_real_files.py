"""The netCDF files of the conformance suite, if that lies beside the checkout."""

import pytest
import xarray as xr

from agreement import UNDECODED, assert_engines_agree
from outside import CONFORMANCE_FILES as FOLDER

FILES = sorted(path for path in FOLDER.rglob("*")
               if path.suffix in (".nc", ".nc4", ".sofa", ".exo") or path.match("*netcdf*.hdf5"))


@pytest.mark.parametrize("decoders", [UNDECODED, {}], ids=["undecoded", "decoded"])
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_equals_the_netcdf4_engine(path, decoders):
    try:
        xr.open_groups(path, engine="netcdf4", **decoders)
    except (OSError, KeyError, ValueError) as error:
        pytest.skip(f"the netcdf4 engine refuses it: {error}")
    assert_engines_agree(path, **decoders)
