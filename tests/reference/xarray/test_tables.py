"""Datasets as Arrow streams, in pyarrow and DuckDB."""
import datetime
import gc
import io
import os
import pickle
import subprocess
import sys
import warnings
from pathlib import Path

import duckdb
import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

import h5quill

TABLES = Path(__file__).parents[2] / "fixtures" / "tables.h5"
ROWS = [
    {"id": 1, "name": "é", "code": "abc", "good": True, "colour": "red", "at": {"x": 0.5, "y": 2},
     "grid": [[1, 2], [3, 4]], "hits": [7, 8]},
    {"id": 2, "name": "", "code": "d", "good": False, "colour": "9", "at": {"x": 1.5, "y": 3},
     "grid": [[5, 6], [7, 8]], "hits": []},
    {"id": 3, "name": "z", "code": "", "good": True, "colour": "green", "at": {"x": 2.5, "y": 4},
     "grid": [[0, 0], [0, 1]], "hits": [9]},
]


@pytest.fixture
def f():
    with h5quill.File(TABLES) as file:
        yield file


def read(source):
    table = pa.RecordBatchReader.from_stream(source).read_all()
    table.validate(full=True)
    return table


def test_pyarrow_gets_true_types(f):
    table = read(f["rows"])
    assert table.schema == pa.schema({
        "id": pa.uint16(), "name": pa.string(), "code": pa.string(), "good": pa.bool_(),
        "colour": pa.dictionary(pa.int32(), pa.string()),
        "at": pa.struct({"x": pa.float32(), "y": pa.float64()}),
        "grid": pa.list_(pa.list_(pa.int8(), 2), 2), "hits": pa.list_(pa.int32())})
    assert table.to_pylist() == ROWS
    assert read(f["times"])["times"].to_pylist() == [datetime.datetime(1970, 1, 1, microsecond=5000), None]
    assert read(f["targets"])["targets"].to_pylist() == ["/matrix", None]
    assert read(f["null"]).shape == (0, 1)


def test_duckdb_queries_a_dataset_again_and_again(f):
    rows = f["rows"]  # noqa: F841 (DuckDB finds it by name)
    assert duckdb.sql("select * from rows").to_arrow_table().to_pylist() == ROWS
    query = 'select a.colour, b."at".y from rows a join rows b on a.id = b.id + 1 where len(a.hits) > 0'
    assert duckdb.sql(query).fetchall() == [("green", 3)]


def test_parquet_from_both(f, tmp_path):
    duckdb.from_arrow(f["rows"]).to_parquet(str(tmp_path / "duckdb.parquet"))
    pyarrow.parquet.write_table(pa.table(f["rows"]), tmp_path / "pyarrow.parquet")
    for name in ("duckdb", "pyarrow"):
        assert pyarrow.parquet.read_table(tmp_path / f"{name}.parquet").to_pylist() == ROWS


def test_every_way_to_choose_columns(f):
    expected = {"words": ["w" * (i % 7) for i in range(1000)], "count": list(range(1000))}
    for table in (h5quill.Table(f, ["words", "count"]), h5quill.Table([f["words"], f["count"]]),
                  h5quill.Table({"words": f["words"], "count": f["count"]})):
        assert list(read(table).to_pydict().items()) == list(expected.items())
        assert read(pickle.loads(pickle.dumps(table))).to_pydict() == expected
    fields = h5quill.Table(f["rows"], ["code", "id"])
    assert read(fields).to_pydict() == {"code": ["abc", "d", ""], "id": [1, 2, 3]}


def test_failures_reach_the_consumer(f):
    with pytest.raises(OSError, match='"broken": .*deflate'):
        read(f["broken"])
    with pytest.raises(duckdb.Error, match="deflate"):
        duckdb.from_arrow(f["broken"]).fetchall()
    with pytest.raises(ValueError, match="not UTF-8"):
        read(f["latin"])
    assert read(h5quill.Table(f["latin"], binary_strings=True))["latin"].to_pylist() == [b"ok", b"\xb0C"]


def test_the_exception_of_a_file_object_reaches_the_consumer(tmp_path):
    class Failing(io.BytesIO):
        fails = False

        def read(self, count):
            if self.fails:
                raise ConnectionError("the line is down")
            return super().read(count)

    with h5py.File(tmp_path / "f.h5", "w") as out:
        out["x"] = np.arange(1_000_000)
    source = Failing((tmp_path / "f.h5").read_bytes())
    x = h5quill.File(source)["x"]
    assert duckdb.sql("select max(x) from x").fetchone() == (len(x) - 1,)
    source.fails = True
    with pytest.raises(OSError, match="the line is down"):
        read(x)
    with pytest.raises(duckdb.Error, match="the line is down"):
        duckdb.sql("select max(x) from x").fetchone()


def test_the_warnings_of_the_library_are_issued(tmp_path):
    with h5py.File(tmp_path / "f.h5", "w") as out:
        layout = h5py.VirtualLayout((2,), "i4")
        layout[:] = h5py.VirtualSource("absent.h5", "x", (2,))
        out.create_virtual_dataset("x", layout, fillvalue=-1)
    with pytest.warns(h5quill.FileWarning, match="absent.h5"):
        assert read(h5quill.File(tmp_path / "f.h5")["x"])["x"].to_pylist() == [-1, -1]
    with warnings.catch_warnings(action="error"), pytest.raises(OSError, match="absent.h5"):
        read(h5quill.File(tmp_path / "f.h5")["x"])


def test_a_stream_outlasts_the_closing_of_its_file():
    with h5quill.File(TABLES) as file:
        reader = pa.RecordBatchReader.from_stream(file["rows"])
    del file
    gc.collect()
    assert reader.read_all().to_pylist() == ROWS


def test_many_batches_equal_h5py(tmp_path):
    random, count = np.random.default_rng(3), 700_000
    with h5py.File(tmp_path / "f.h5", "w") as out:
        out.create_dataset("a", data=random.random((count, 5)), chunks=(9999, 2))
        out.create_dataset("b", data=random.integers(0, 5, count), chunks=(77_777,),
                           dtype=h5py.enum_dtype({"zero": 0, "one": 1}, ">i4"))
        out["c"] = random.random(count) < 0.5
        out["d"] = np.arange(count).astype("S6")
        out["subgroup/other"] = 1
    table = read(h5quill.Table(h5quill.File(tmp_path / "f.h5")))
    with h5py.File(tmp_path / "f.h5") as out:
        assert table["a"].num_chunks > 1
        np.testing.assert_array_equal(table["a"].combine_chunks().flatten(), out["a"][()].ravel())
        words = np.array(["zero", "one", "2", "3", "4"])
        np.testing.assert_array_equal(table["b"].cast(pa.string()), words[out["b"][()]])
        np.testing.assert_array_equal(table["c"], out["c"])
        np.testing.assert_array_equal(table["d"], out["d"].asstr()[()])


STREAM_AND_MEASURE = """
import pathlib, re, sys, h5quill, pyarrow
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]) * 1024
before = peak()
reader = pyarrow.RecordBatchReader.from_stream(h5quill.File(sys.argv[1])[sys.argv[2]])
print(sum(batch.nbytes for batch in reader), peak() - before)
"""


@pytest.mark.parametrize("name", ["numbers", "strings"])
def test_memory_is_bounded(tmp_path, name):
    with h5py.File(tmp_path / "f.h5", "w") as out:
        out.create_dataset("numbers", (125_000_000,), "f8", chunks=(100_000,))
        out.create_dataset("strings", (1000,), h5py.string_dtype(), chunks=(100,), fillvalue="x" * 1_000_000)
    output = subprocess.check_output([sys.executable, "-c", STREAM_AND_MEASURE, tmp_path / "f.h5", name])
    streamed, growth = map(int, output.split())
    assert streamed >= 1e9 and growth < 2e8


def test_python_exits_cleanly_with_a_stream_half_read():
    script = ("import sys, duckdb, h5quill, pyarrow; rows = h5quill.File(sys.argv[1])['rows'];"
              "reader = pyarrow.RecordBatchReader.from_stream(rows); duckdb.execute('select * from rows')")
    subprocess.run([sys.executable, "-c", script, os.fspath(TABLES)], check=True, timeout=60)


@pytest.mark.parametrize("source", ["path", "open(path, 'rb')"])
def test_python_exits_while_a_consumer_reads_ahead(tmp_path, source):
    with h5py.File(tmp_path / "f.h5", "w") as out:
        out.create_dataset("events", (10_000_000,), [("a", "f8"), ("b", "f8"), ("c", "i8")])
    program = f"""if True:
        import sys, duckdb, h5quill
        path = sys.argv[1]
        events = h5quill.File({source})["events"]
        print(duckdb.sql("select * from events limit 2").fetchall())"""
    done = subprocess.run([sys.executable, "-c", program, tmp_path / "f.h5"], capture_output=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"[(0.0, 0.0, 0), (0.0, 0.0, 0)]\n", b"")


def test_polars_takes_a_plain_column_as_a_series_and_as_a_frame(tmp_path):
    import polars
    with h5quill.File(tmp_path / "f.h5", "w") as file:
        file.update(x=np.arange(3_000_000), words=["a", "b"], rows=np.ones(2, "i2,f8"))
        assert polars.Series(file["x"]).to_list() == list(range(3_000_000))
        assert polars.Series(h5quill.decode(file["words"])).to_list() == ["a", "b"]
        assert polars.DataFrame(file["words"]).to_dict(as_series=False) == {"words": ["a", "b"]}
        assert polars.DataFrame(file["rows"]).columns == ["f0", "f1"]
