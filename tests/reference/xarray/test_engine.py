"""engine="h5quill", on files that the tests write."""
import io
import os
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fsspec
import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr

import h5quill
from agreement import UNDECODED, assert_engines_agree

NUMBERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]


def open_dataset(source, **keywords):
    return xr.open_dataset(source, engine="h5quill", **keywords)


@pytest.fixture
def grid(tmp_path):
    """A small ordinary file, and its contents."""
    values = np.arange(60.0).reshape(5, 4, 3)
    dataset = xr.Dataset({"v": (("t", "y", "x"), values)}, {"t": np.arange(5)})
    dataset.to_netcdf(tmp_path / "grid.nc", engine="netcdf4",
                      encoding={"v": {"zlib": True, "chunksizes": (2, 4, 3)}})
    return tmp_path / "grid.nc", dataset


# ---- Beside the netcdf4 engine ----

@pytest.mark.parametrize("decoders", [UNDECODED, {}], ids=["undecoded", "decoded"])
def test_types_attributes_and_filters(tmp_path, decoders):
    with netCDF4.Dataset(tmp_path / "f.nc", "w") as f:
        f.createDimension("x", 3000)
        f.createDimension("n", 2)
        for name in ("zlib", "szip", "zstd", "bzip2", "blosc_lz4", "blosc_zstd"):
            f.createVariable(name, "f4", ("x",), compression=name, complevel=3)[:] = np.arange(3000) // 100
        f.createVariable("rounded", "f4", ("x",), least_significant_digit=2, fletcher32=True)[:] = 1 / 3
        f.createVariable("big", ">i2", ("n",), endian="big", fill_value=3)[0] = 258
        f.createVariable("scalar", "f8")[...] = 2.5
        f.createVariable("strings", str, ("n",), fill_value="none")[0] = "é"
        f.createVariable("string", str)[0] = "one"
        f.createVariable("letters", "S1", ("n",), fill_value=b"q")[0] = b"a"
        f.createVariable("cloud", f.createEnumType("u1", "kind", {"a": 0, "b": 1}), ("n",), fill_value=1)
        f.createVariable("ragged", f.createVLType("i4", "list"), ("n",))[0] = np.array([1, 2], "i4")
        pair = f.createCompoundType(np.dtype([("r", "f8"), ("i", "f8")]), "pair")
        f.createVariable("pairs", pair, ("n",))[:] = np.array([(1, 2), (3, 4)], pair.dtype)
        f.setncatts({"empty": "", "none": np.array([], "f4"), "words": ["a", "b"], "text": "é", "one": [1],
                     "two": np.array([1, 2], "i2"), "nul": b"a\0b", "latin": b"\xb0C", "spaces": "a  "})
        f.setncattr_string("word", "x")
    assert assert_engines_agree(tmp_path / "f.nc", **decoders) == 15
    np.testing.assert_array_equal(open_dataset(tmp_path / "f.nc", auto_complex=True).pairs, [1 + 2j, 3 + 4j])


def fill_randomly(group, random, visible, depth):
    """`visible` has the length of each dimension above, or None for an unlimited one."""
    visible = dict(visible)
    for number in range(random.integers(1, 4)):
        name = f"d{depth}{number}"
        visible[name] = None if number == 0 and depth == 0 else int(random.integers(1, 5))
        group.createDimension(name, visible[name])
    names = [f"v{number}" for number in range(4)] + list(group.dimensions)
    for name in random.permutation(names)[:5]:
        dimensions = tuple(random.permutation(list(visible))[:random.integers(0, 4)])
        # xarray refuses a scalar that has the name of a dimension.
        if name in visible and (not dimensions or random.random() < 0.7):
            dimensions = (name,)
        # The netCDF library misplaces the values of a short variable unless it grows along its first axis.
        dimensions = tuple(sorted(dimensions, key=lambda dimension: visible[dimension] is not None))
        fill = [None, 7][random.integers(2)]
        variable = group.createVariable(name, random.choice(NUMBERS), dimensions, fill_value=fill)
        shape = [visible[dimension] or int(random.integers(1, 6)) for dimension in dimensions]
        variable[tuple(slice(length) for length in shape)] = random.integers(0, 100, shape)
    for number in range(random.integers(0, 3) if depth < 2 else 0):
        fill_randomly(group.createGroup(f"g{number}"), random, visible, depth + 1)


@pytest.mark.parametrize("seed", range(30))
def test_random_groups_and_dimensions(tmp_path, seed):
    with netCDF4.Dataset(tmp_path / "f.nc", "w") as f:
        fill_randomly(f, np.random.default_rng(seed), {}, 0)
    assert assert_engines_agree(tmp_path / "f.nc", **UNDECODED) >= 5


@pytest.mark.parametrize("group", [None, "/", "a", "/a/", "a/b"])
def test_plain_hdf5_has_the_same_made_up_dimensions(tmp_path, group):
    with h5py.File(tmp_path / "f.h5", "w") as f:
        f["square"], f["empty"], f["void"] = np.eye(3), np.zeros(0), np.zeros(0)
        f["a/row"], f["a/b/cube"], f["c/names"] = np.arange(3), np.ones((2, 3, 2)), np.array([b"abc", b"d"])
        f.create_dataset("growing", data=np.arange(3), maxshape=(None,))
        f["link"] = h5py.SoftLink("/a/b")
        f.attrs.update(words=np.array([b"ab", b"c"]), word=np.array([b"ab"]), big=np.array([1, 2], ">i2"))
    assert assert_engines_agree(tmp_path / "f.h5", group=group) > 0
    ours, theirs = (xr.open_datatree(tmp_path / "f.h5", engine=engine, group=group)
                    for engine in ("h5quill", "netcdf4"))
    xr.testing.assert_identical(ours, theirs)


# ---- Reading ----

def test_any_index_of_a_variable_that_is_short_on_two_axes(tmp_path):
    with netCDF4.Dataset(tmp_path / "f.nc", "w") as f:
        for name, length in (("a", None), ("b", 3), ("c", None)):
            f.createDimension(name, length)
        f.createVariable("full", "i4", ("a", "c"))[:6, :5] = 1
        f.createVariable("short", "i4", ("a", "b", "c"))[:4, :, :2] = np.arange(24).reshape(4, 3, 2)
        f.createVariable("names", str, ("a",))[1] = "second"
    expected = xr.Variable(("a", "b", "c"), np.full((6, 3, 5), netCDF4.default_fillvals["i4"], "i4"))
    expected[:4, :, :2] = np.arange(24).reshape(4, 3, 2)
    dataset = open_dataset(tmp_path / "f.nc", cache=False)
    assert list(dataset.names.values) == ["", "second", "", "", "", ""]
    keys = [0, -1, slice(None), slice(1, None, 2), slice(None, None, -2), slice(4, 2), slice(4, None),
            [4, 0, 0], []]
    for first in keys:
        for last in keys:
            key = first, [2, 0], last
            xr.testing.assert_identical(dataset.variables["short"][key], expected[key])


@pytest.mark.parametrize("decoders", [UNDECODED, {}], ids=["undecoded", "decoded"])
@pytest.mark.parametrize("base", ["i1", "u1", "i4"])
def test_a_netcdf_enum_of_false_and_true_keeps_its_fill_value_apart(tmp_path, base, decoders):
    with netCDF4.Dataset(tmp_path / "f.nc", "w") as f:
        f.createDimension("t", None)
        f.createVariable("t", "i4", ("t",))[:4] = range(4)
        flag = f.createEnumType(base, "flag", {"FALSE": 0, "TRUE": 1})
        f.createVariable("filled", flag, ("t",), fill_value=99)[1:3] = [1, 0]
        f.createVariable("plain", flag, ("t",))[:] = [1, 0, 0, 1]
    assert assert_engines_agree(tmp_path / "f.nc", **decoders) == 3
    np.testing.assert_array_equal(open_dataset(tmp_path / "f.nc").filled, [np.nan, 1, 0, np.nan])


def test_booleans_and_empty_text_outside_netcdf(tmp_path):
    with h5py.File(tmp_path / "f.h5", "w") as f:
        f["flags"] = [True, False]
        f.attrs.update(done=True, TITLE=h5py.Empty("S1"))  # as PyTables stores an empty string
    found = open_dataset(tmp_path / "f.h5")
    assert found.flags.values.dtype == bool and found.flags.values.tolist() == [True, False]
    assert found.done is np.True_ and found.TITLE == ""


@pytest.mark.parametrize("name", ["short", "whole"])
@pytest.mark.parametrize("index", [5, -99, [0, 5], [-99]])
def test_an_index_beyond_the_dimension_is_refused(tmp_path, name, index):
    with netCDF4.Dataset(tmp_path / "f.nc", "w") as f:
        f.createDimension("t", None)
        f.createVariable("short", "i4", ("t",))[:2] = 1
        f.createVariable("whole", "i4", ("t",))[:5] = 1
    with pytest.raises(IndexError):
        open_dataset(tmp_path / "f.nc")[name][index].load()


def test_opening_reads_no_values_and_damage_stays_with_its_chunk(grid):
    path, expected = grid
    with h5py.File(path, "r+") as f:
        f["v"].id.write_direct_chunk((4, 0, 0), b"not deflate")
    dataset = open_dataset(path)
    xr.testing.assert_identical(dataset.isel(t=[3, 0]), expected.isel(t=[3, 0]))
    with pytest.raises(OSError, match=r"grid\.nc: /v: "):
        dataset.load()


def test_a_damaged_variable_is_named_and_can_be_dropped(grid):
    path, expected = grid
    with h5py.File(path) as f:
        address = h5py.h5o.get_info(f["v"].id).addr
    with open(path, "r+b") as file:
        file.seek(address + 20)
        file.write(b"\xff" * 8)
    with pytest.raises(OSError, match=r"grid\.nc: /v: .*drop_variables=\['v'\]"):
        open_dataset(path)
    xr.testing.assert_identical(open_dataset(path, drop_variables="v"), expected.drop_vars("v"))


def test_what_netcdf_has_no_place_for_is_left_out_with_a_warning(tmp_path):
    with h5py.File(tmp_path / "f.h5", "w") as f:
        f["flags"], f["z"], f["half"] = [True, False], [1j, 2], np.array([1, 2], "f2")
        f["dangling"], f["null"], f["loop"] = h5py.SoftLink("/gone"), h5py.Empty("i4"), f["/"]
        f.create_dataset("triples", (2,), "3f4")
    with pytest.warns(h5quill.FileWarning) as caught:
        dataset = open_dataset(tmp_path / "f.h5")
    paths = [str(warning.message).split()[1] for warning in caught]
    assert sorted(paths) == ["/dangling", "/loop", "/null", "/triples"]
    assert {name: variable.values.tolist() for name, variable in dataset.items()} == {
        "flags": [True, False], "half": [1, 2], "z": [1j, 2]}


def test_big_endian_fields(tmp_path):
    rows = np.array([(1, [2, 3], "a")], [("n", ">i4"), ("pair", ">f8", 2), ("s", h5py.string_dtype())])
    with h5py.File(tmp_path / "f.h5", "w") as f:
        f["rows"], f["z"] = rows, np.array([1 + 2j], ">c8")
    dataset = open_dataset(tmp_path / "f.h5", auto_complex=False)
    (n, pair, text), = dataset.rows.values
    assert (n, list(pair), text, dataset.z.item()) == (1, [2, 3], b"a", (1, 2))


def test_errors_name_their_cause(grid, tmp_path):
    with pytest.raises(OSError, match="group not found: absent"):
        open_dataset(grid[0], group="absent")
    with pytest.raises(FileNotFoundError):
        open_dataset(tmp_path / "absent.nc")
    with pytest.raises(TypeError, match="tread"):
        open_dataset(grid[0], tread=1)
    grid[1].to_netcdf(tmp_path / "classic.nc", format="NETCDF3_CLASSIC")
    with pytest.raises(OSError, match="netCDF"):
        open_dataset(tmp_path / "classic.nc")


def test_dask_chunks_follow_the_stored_ones(grid):
    assert open_dataset(grid[0], chunks={}).v.chunks == ((2, 2, 1), (4,), (3,))


# ---- Files ----

def test_every_kind_of_source(grid, serve):
    path, expected = grid
    engine = xr.backends.list_engines()["h5quill"]
    with open(path, "rb") as file:
        for source in (path, str(path), file, path.read_bytes(), io.BytesIO(path.read_bytes()),
                       f"{serve().url}/grid.nc"):
            assert engine.guess_can_open(source)
            xr.testing.assert_identical(open_dataset(source), expected)
    for other in (__file__, b"CDF\x01", io.BytesIO(b"CDF\x01"), "http://127.0.0.1/store.zarr", 5):
        assert not engine.guess_can_open(other)


def test_the_source_of_an_fsspec_file_is_its_path(grid):
    with fsspec.open(grid[0]) as file:
        assert open_dataset(file).encoding["source"] == str(grid[0])


def test_remote_headers_are_fetched_together(tmp_path, serve):
    with netCDF4.Dataset(tmp_path / "f.nc", "w") as f:
        f.createDimension("x", 100_000)
        for number in range(40):
            f.createVariable(f"v{number}", "f4", "x")[:] = number
    held = []
    server = serve(lambda request: held.append(request.linger(0.05)))
    assert len(open_dataset(f"{server.url}/f.nc")) == 40
    assert max(held) >= 8


def open_files():
    return {os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()}


def test_a_closed_or_pickled_dataset_opens_its_file_again(grid, monkeypatch):
    path, expected = grid
    monkeypatch.chdir(path.parent)
    with open_dataset(path.name, cache=False) as dataset:
        assert str(path) in open_files()
    assert str(path) not in open_files()
    monkeypatch.chdir("/")
    xr.testing.assert_identical(pickle.loads(pickle.dumps(dataset)), expected)
    xr.testing.assert_identical(dataset, expected)


def test_a_tree_closes_its_file(grid):
    path, expected = grid
    with xr.open_datatree(path, engine="h5quill") as tree:
        xr.testing.assert_identical(tree.to_dataset(), expected)
    assert str(path) not in open_files()


def test_credentials_are_copied_but_never_pickled(grid, serve):
    server = serve()
    dataset = open_dataset(f"{server.url}/grid.nc?key=SECRET", bearer_token="SECRET", threads=1)
    assert b"SECRET" not in pickle.dumps(dataset)
    dataset.close()
    server.requests.clear()
    xr.testing.assert_identical(dataset.copy(deep=True), grid[1])
    assert {headers["Authorization"] for _, headers in server.requests} == {"Bearer SECRET"}


def test_a_pickle_never_reads_another_file_for_want_of_its_query(grid, serve, tmp_path):
    xr.Dataset({"v": -grid[1].v}).to_netcdf(tmp_path / "default.nc")

    def choose_by_query(request):
        request.path = request.path.partition("?name=")[2] or "default.nc"

    url = f"{serve(choose_by_query).url}/get?name="
    same, other = (pickle.loads(pickle.dumps(open_dataset(url + name))) for name in ("default.nc", "grid.nc"))
    assert same.v.sum() == -1770
    with pytest.raises(OSError, match="query"):
        other.load()


def test_threads_read_more_files_than_xarray_keeps_open(grid, tmp_path):
    paths = [shutil.copy(grid[0], tmp_path / f"{number}.nc") for number in range(8)]
    with xr.set_options(file_cache_maxsize=1), ThreadPoolExecutor(8) as pool:
        datasets = [open_dataset(path, cache=False) for path in paths]
        assert set(pool.map(lambda dataset: dataset.v.values.sum(), datasets * 50)) == {1770}
        assert len(open_files() & set(map(str, paths))) == 1


def test_opendap_addresses_are_left_to_other_engines(serve):
    engine = xr.backends.list_engines()["h5quill"]
    for address in ("thredds/dodsC/a.nc", "opendap/hyrax/a.h5", "erddap/griddap/a.nc?v", "a.nc#mode=dap4"):
        assert not engine.guess_can_open(f"http://127.0.0.1/{address}")
    for url in ("http://127.0.0.1/thredds/fileServer/a.nc", "http://127.0.0.1/dap.nc", "s3://b/opendap/a.nc"):
        assert engine.guess_can_open(url)


def test_an_opendap_address_is_named_as_such(serve, tmp_path):
    (tmp_path / "dodsC").mkdir()
    (tmp_path / "dodsC" / "a.nc").write_text("Error { code = 400; };")
    with pytest.raises(OSError, match="(?s)dodsC/a.nc: .*OPeNDAP"):
        open_dataset(f"{serve().url}/dodsC/a.nc")


def test_storage_options(grid, serve, tmp_path, monkeypatch):
    path, expected = grid
    for nothing in (None, {}):
        xr.testing.assert_identical(open_dataset(path, storage_options=nothing), expected)
    server = serve()
    (tmp_path / "bucket").mkdir()
    shutil.copy(path, tmp_path / "bucket")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "INHERITED")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made up")
    for options, signer in (({"anon": True}, ""), ({"key": "GIVEN", "secret": "made up"}, "GIVEN")):
        server.requests.clear()
        options["client_kwargs"] = {"endpoint_url": server.url}
        xr.testing.assert_identical(open_dataset("s3://bucket/grid.nc", storage_options=options), expected)
        proof = server.requests[0][1].get("Authorization", "")
        assert proof.partition("Credential=")[2].partition("/")[0] == signer
    with pytest.raises(TypeError, match="'profile'"):
        open_dataset(path, storage_options={"profile": "work"})
