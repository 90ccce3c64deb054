"""h5quill.decode and h5quill.loadmat beside anndata, netCDF4 and mat73, and under DuckDB and pyarrow."""
import anndata
import duckdb
import h5py
import mat73
import matlab_objects as m
import netCDF4
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import recipes
import scipy.sparse
from conventions import matlab, matlab_struct, matlab_text, references, write_cells
from outside import SHARED

import h5quill

CELLS, GENES = 300, 800


@pytest.fixture(params=["csr", "csc"])
def cells(request, tmp_path):
    """What anndata holds, and the file that it wrote of it."""
    obs = pd.DataFrame({"kind": pd.Categorical(["B", None, "T"] * (CELLS // 3)),
                        "age": pd.array([30, 40, None] * (CELLS // 3), "Int64"),
                        "ok": pd.array([None, True, False] * (CELLS // 3), "boolean"),
                        "size": [0.5, np.nan, 2] * (CELLS // 3)},
                       pd.Index([f"cell{i}" for i in range(CELLS)], object))
    var = pd.DataFrame(index=pd.Index([f"gene{i}" for i in range(GENES)], object))
    data = anndata.AnnData(scipy.sparse.random(CELLS, GENES, 0.3, request.param, "f4", 1), obs, var)
    with anndata.settings.override(allow_write_nullable_strings=True):
        data.write_h5ad(tmp_path / "cells.h5ad", compression="gzip")
    with h5quill.File(tmp_path / "cells.h5ad") as file:
        yield data, h5quill.decode(file)


def test_genes_and_the_whole_matrix_equal_those_of_anndata(cells):
    data, decoded = cells
    np.testing.assert_array_equal(decoded["X"][:, "gene7"], data[:, "gene7"].X.toarray().ravel())
    np.testing.assert_array_equal(decoded["X"]["cell9", 100:], data["cell9", 100:].X.toarray().ravel())
    whole = decoded["X"].to_scipy()
    assert whole.format == data.X.format and (whole != data.X).nnz == 0


def test_columns_choose_as_masks_do_in_anndata(cells):
    data, decoded = cells
    genes = ["gene700", "gene3"]
    np.testing.assert_array_equal(
        decoded["X"].at(kind="T", var=genes), data[data.obs.kind == "T", genes].X.toarray()
    )
    assert decoded["obs"].at(age=slice(35, None))["_index"].tolist() == list(data.obs_names[1::3])
    with pytest.raises(KeyError, match="did you mean 'gene7'"):
        decoded["X"].at(var="Gene7")


def test_the_recipe_for_cells(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_cells("cells.h5ad")
    exec("".join(recipes.blocks("cells.md", "python")), {})
    assert capsys.readouterr().out.startswith("['cell0' 'cell3'] [0.5 6. ]")


def test_duckdb_queries_obs(cells):
    obs = cells[1]["obs"]
    query = "select kind, count(*), sum(age), count(ok), max(size) from obs group by kind order by kind"
    assert duckdb.sql(query).fetchall() == [("B", 100, 3000, 0, 0.5), ("T", 100, None, 100, 2),
                                            (None, 100, 4000, 100, None)]
    table = pa.table(h5quill.Table(obs, ["age", "_index"]))
    table.validate(full=True)
    assert table.slice(1, 2).to_pylist() == [{"age": 40, "_index": "cell1"}, {"age": None, "_index": "cell2"}]


def test_a_variable_equals_that_of_netcdf4(tmp_path):
    with netCDF4.Dataset(tmp_path / "sea.nc", "w") as out:
        out.createDimension("time", None)
        out.createDimension("x", 3)
        time = out.createVariable("time", "f8", ["time"])
        time.units = "hours since 2020-01-01"
        time[:] = np.arange(5000)
        sst = out.createVariable("sst", "i2", ["time", "x"], fill_value=-1)
        sst.scale_factor = 0.25
        sst[:4000] = np.ma.masked_greater(np.random.default_rng(1).random((4000, 3)) * 30, 25)
        expected = sst[:]
    with h5quill.File(tmp_path / "sea.nc") as file:
        sea = h5quill.decode(file)
        assert sea["sst"][:].tolist() == expected.tolist()
        table = pa.table(h5quill.Table(sea))
    table.validate(full=True)
    assert table["sst"].to_pylist() == expected.tolist()
    assert table["time"][25].as_py().isoformat() == "2020-01-02T01:00:00"


def test_a_workspace_equals_that_of_mat73(tmp_path):
    path = tmp_path / "trial.mat"
    with h5py.File(path, "w", userblock_size=512) as f:
        trial = matlab_struct(f, "trial", "name", "spikes", "notes")
        matlab_text(trial, "name", "S01")
        matlab(trial, "spikes", "double", np.arange(6.0).reshape(2, 3))
        notes = [matlab(f.require_group("#refs#"), str(n), "int32", np.int32([[n, 7]])) for n in range(3)]
        matlab(trial, "notes", "cell", references([notes]))
    ours, theirs = h5quill.loadmat(path)["trial"], mat73.loadmat(path)["trial"]
    np.testing.assert_equal({**ours, "notes": list(ours["notes"])}, theirs)


def test_the_recipe_for_matlab(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    m.save_trial("trial.mat")
    names = {}
    exec("".join(recipes.blocks("matlab.md", "python")), names)
    assert capsys.readouterr().out.startswith("S01 2024-03-01T09:30:00")
    arrow = pa.table(names["visits"])
    arrow.validate(full=True)
    assert arrow["subject"].to_pylist() == ["S01", "S02", None]
    pd.testing.assert_frame_equal(arrow.to_pandas(), pd.DataFrame(names["workspace"]["visits"]))


def test_one_long_string_among_many(tmp_path):
    texts = [["x" * 20_000], [None], *([str(i)] for i in range(5000))]
    m.save(tmp_path / "s.mat", s=m.string(*texts))
    assert h5quill.loadmat(tmp_path / "s.mat", squeeze=False)["s"].tolist() == texts


@pytest.mark.skipif(not (SHARED / "matlab").exists(), reason="there are no files that MATLAB saved")
def test_objects_that_matlab_saved():
    with pytest.warns(h5quill.FileWarning) as notes:
        found = {
            name: value
            for file in (SHARED / "matlab").glob("*.mat")
            for name, value in h5quill.loadmat(file).items()
        }
    assert {name for name, value in found.items() if value is None} == {
        n for n in found if n.startswith("cdur")
    }
    assert not any("decode:" in str(note.message) for note in notes)
    assert found["string_array"].tolist() == [["Apple", "Banana", "Cherry"], ["Date", "Fig", "Grapes"]]
    assert found["dt_tz"] == np.datetime64("2025-04-01T16:00")
    assert (found["dur_array"] / np.timedelta64(1, "s")).tolist() == [[10, 20, 30], [40, 50, 60]]
    assert found["dur_years"][0] == np.timedelta64(31556952, "s")
    assert found["cat_missing"].tolist() == ["cat", None, "dog", "mouse"]
    assert list(found["table_row_names"]["Row"]) == ["R1", "R2", "R3"]
    assert list(found["table_multi_col_data"]["multicoldata_2"]) == [4, 5, 6]
    assert found["timetable_from_sample_rate"]["Time"][2] == np.timedelta64(200, "us")
    assert found["timetable_from_starttime_calendarDuration"]["Time"][2] == np.datetime64("2020-07-01")
