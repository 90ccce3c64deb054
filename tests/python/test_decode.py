"""h5quill.decode and h5quill.loadmat. tests/reference/decode has them beside anndata, mat73 and DuckDB."""
import contextlib
import gc
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
from conventions import (bare_dimension, compressed, coordinate, damage_chunk, encoded, frame, matlab,
                         matlab_empty, matlab_struct, matlab_text, references, sparse, strings, variable)
from package_case import PackageCase

import h5quill

try:
    import scipy.sparse
except ImportError:
    scipy = None

RANDOM = np.random.default_rng(7)
KEYS = [(), ..., 2, -1, (1, 3), np.s_[1:, ::2], np.s_[::-1, 4:0:-2], np.s_[:, 2], np.s_[2:2], [3, 0, 3],
        np.s_[:, [1, 2, 4]], np.s_[::-1, [4, 0, 0]], np.ix_([2, 0], [3, 1]), np.s_[np.arange(4) != 1, 1:3]]


def counts(shape, density):
    return (RANDOM.integers(1, 99, shape) * (RANDOM.random(shape) < density)).astype("f4")


class DecodeCase(PackageCase):
    def decoded(self, path):
        return h5quill.decode(self.file[path])

    def assert_indexes_as(self, array, expected):
        self.assertEqual((array.shape, array.dtype, len(array)),
                         (expected.shape, expected.dtype, len(expected)))
        scattered = RANDOM.random(expected.shape) < 0.5
        for key in [*KEYS, scattered]:
            with self.subTest(key=key):
                found, wanted = array[key], expected[key]
                self.assertIs(type(found), type(wanted))
                np.testing.assert_array_equal(np.ma.getmaskarray(found), np.ma.getmaskarray(wanted))
                np.testing.assert_array_equal(np.ma.filled(found, 0), np.ma.filled(wanted, 0), strict=True)
        blocks = h5quill.MultiBlockSlice(0, 3, 2, 2)
        np.testing.assert_array_equal(array[:, blocks], expected[:, [0, 1, 3, 4]])


class Variables(DecodeCase):
    def test_packed_values_are_unpacked_and_masked(self):
        stored = np.arange(20, dtype="i2").reshape(4, 5)
        with self.writing() as f:
            coordinate(f, "time", [0, 1, 2, 31], units="days since 2020-01-01")
            coordinate(f, "x", np.arange(5.0))
            variable(f, "t", ["time", "x"], stored, scale_factor=0.5, _FillValue=np.int16(8), units="K")
        t = self.decoded("t")
        self.assert_indexes_as(t, np.ma.MaskedArray(stored * 0.5, stored == 8))
        self.assertEqual((t.dims, t.units, t.convention, list(t.labels)),
                         (("time", "x"), "K", "CF", ["time", "x"]))
        self.assertEqual(t.labels["time"][-1], np.datetime64("2020-02-01"))
        self.assertEqual(np.isnan(np.asarray(t)).nonzero(), ([1], [3]))

    def test_a_short_variable_is_padded(self):
        with self.writing() as f:
            coordinate(f, "row", np.arange(4), unlimited=True)
            bare_dimension(f, "x", 5)
            variable(f, "v", ["row", "x"], np.arange(10, dtype="i4").reshape(2, 5),
                     {"maxshape": (None, 5), "fillvalue": -1}, _FillValue=np.int32(-1))
        whole = np.arange(20, dtype="i4").reshape(4, 5)
        v = self.decoded("v")
        self.assert_indexes_as(v, np.ma.MaskedArray(whole, whole >= 10))
        with self.assertRaisesRegex(ValueError, "missing values, which int32 cannot hold"):
            np.asarray(v)
        self.assertEqual(np.isnan(np.asarray(v, float)).sum(), 10)
        self.assertEqual(list(h5quill.decode(self.file)), ["row", "v"])

    def test_without_a_convention_the_values_are_the_stored_ones(self):
        records = np.array([(1, 2.5), (3, 4.5)], "i2,f8")
        with self.writing() as f:
            f["g/records"] = records
            f["g/word"] = "é"
            f["none"] = h5py.Empty("f4")
        root = h5quill.decode(self.file)
        self.assert_same(root["g/records"][:], records)
        self.assertEqual((root["g"]["word"][()], root["g/word"].convention), ("é", None))
        self.assertEqual(root["none"][()], h5quill.Empty("f4"))
        with self.assertRaisesRegex(KeyError, "no member 'absent'"):
            root["g/absent"]
        with self.assertRaisesRegex(TypeError, "not str"):
            h5quill.decode("g")

    def test_parts_outlive_their_parent_but_not_the_file(self):
        with self.writing() as f:
            frame(f, "obs", ["a", "b"])
        index = self.decoded("obs")["_index"]
        gc.collect()
        self.assertEqual(index[:].tolist(), ["a", "b"])
        self.file.close()
        with self.assertRaisesRegex(OSError, "closed"):
            index[:]

    def test_damage_is_an_error_and_never_a_missing_value(self):
        with self.writing() as f:
            f.create_dataset("v", data=np.arange(8.0), chunks=(4,), fletcher32=True)
            f["v"].attrs["_FillValue"] = -1.0
        self.file.close()
        damage_chunk(self.path, "v", 1)
        v = h5quill.decode(self.open()["v"])
        self.assertEqual(v[:4].tolist(), [0, 1, 2, 3])
        with self.assertRaisesRegex(OSError, "checksum"):
            v[:]


class Matrices(DecodeCase):
    def test_a_sparse_matrix_indexes_as_the_dense_one(self):
        dense = counts((4, 5), 0.5)
        with self.writing() as f:
            sparse(f, "csr", dense, "csr")
            sparse(f, "csc", dense, "csc")
        for form in "csr", "csc":
            self.assert_indexes_as(self.decoded(form), dense)

    def test_a_few_places_of_many_entries(self):
        dense = counts((300, 1000), 0.3)
        with self.writing() as f:
            for name, form, index_type in ("a", "csr", "i4"), ("b", "csr", ">u2"), ("c", "csc", "i8"):
                matrix = sparse(f, name, dense, form)
                matrix["indices"] = matrix.pop("indices")[:].astype(index_type)
        for name in "abc":
            for key in np.s_[:, 0], np.s_[:, 999], np.s_[::-1, 5:900:100], np.s_[3:, [700, 2, 2]], 17, [9, 8]:
                with self.subTest(name=name, key=key):
                    self.assert_same(self.decoded(name)[key], dense[key])

    def test_a_bad_index_is_found_far_from_the_wanted_place(self):
        dense = np.ones((100, 1000), "f4")
        for index, words in (1000, "index 1000 in a dimension of 1000"), (-1, "negative index"):
            with self.writing() as f:
                matrix = sparse(f, "X", dense, "csr")
                matrix["indices"] = matrix.pop("indices")[:].astype("i4")
                matrix["indices"][50_500] = index
            with self.assertRaisesRegex(OSError, words):
                self.decoded("X")[:, 3]
            self.file.close()

    def test_labels_choose_cells_and_genes(self):
        dense = np.arange(6, dtype="f4").reshape(2, 3)
        with self.writing() as f:
            frame(f, "obs", ["twin", "twin"])
            frame(f, "var", ["CD4", "CD8", "MS4A1"])
            sparse(f, "X", dense, "csr")
        x = self.decoded("X")
        self.assertEqual((x.dims, x.is_sparse, x.class_name), (("obs", "var"), True, "csr_matrix"))
        self.assert_same(x[:, "CD8"], dense[:, 1])
        self.assert_same(x[..., ["MS4A1", "CD4"]], dense[:, [2, 0]])
        with self.assertRaisesRegex(KeyError, "Dimension 1 of /X has no label 'CD5'"):
            x[:, "CD5"]
        with self.assertRaisesRegex(KeyError, "several times"):
            x["twin"]


class Tables(DecodeCase):
    def setUp(self):
        super().setUp()
        with self.writing() as f:
            obs = frame(f, "obs", ["a", "b", "c"], ["kind", "age", "bad"])
            encoded(obs, "kind", "categorical", codes=np.int8([1, -1, 0]), categories=strings("B", "T"))
            encoded(obs, "age", "nullable-integer", values=[30, 40, 0], mask=[False, False, True])
            encoded(obs, "bad", "nullable-integer", values=[1, 2, 3])

    def test_columns_are_masked_where_values_are_missing(self):
        obs = self.decoded("obs")
        self.assertEqual((obs.columns, obs.shape), (("_index", "kind", "age", "bad"), (3, 4)))
        self.assertEqual(obs["kind"][:].tolist(), ["T", None, "B"])
        self.assertEqual(np.asarray(obs["kind"]).tolist(), ["T", None, "B"])
        self.assertIs(obs["age"][2], np.ma.masked)
        self.assertEqual(obs["age"][obs["kind"][:] == "T"].tolist(), [30])

    def test_a_bad_column_costs_only_itself(self):
        obs = self.decoded("obs")
        with self.assertWarnsRegex(h5quill.FileWarning, "bad: .*'mask'.*left out"):
            self.assertEqual(obs[0], {"_index": "a", "kind": "T", "age": 30})
        with self.assertRaisesRegex(ValueError, "needs a dataset 'mask'"):
            obs["bad"]

    def test_threads_share_a_table(self):
        obs = self.decoded("obs")
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(set(pool.map(lambda _: obs["kind"][0], range(200))), {"T"})


class Workspaces(DecodeCase):
    def test_an_array_indexes_in_the_order_of_matlab(self):
        values = RANDOM.random((4, 5))
        with self.writing() as f:
            matlab(f, "x", "double", values)
            matlab(f, "flags", "logical", (values < 0.5).astype("u1"))
        self.assert_indexes_as(self.decoded("x"), values)
        self.assert_indexes_as(self.decoded("flags"), values < 0.5)

    def test_every_class_loads(self):
        cube = np.arange(24, dtype="i2").reshape(2, 3, 4)
        with self.writing() as f:
            hidden = f.create_group("#refs#")
            matlab(f, "cube", "int16", cube)
            matlab(f, "z", "double", np.array([[(1, 2), (3, -4)]], [("real", "f8"), ("imag", "f8")]))
            matlab_text(f, "rows", "ab", "cé")
            matlab_empty(f, "nothing", "single", 0, 0)
            matlab_empty(f, "blank", "char", 0, 0)
            trial = matlab_struct(f, "trial", "rate", "name")
            matlab(trial, "rate", "double", np.array([[250.0]]))
            matlab_text(trial, "name", "S01")
            items = [matlab(hidden, str(n), "uint8", np.uint8([[n]])) for n in range(4)]
            matlab(f, "cells", "cell", references([items[:2], items[2:]]))
            matlab_struct(f, "people", "age")["age"] = references([items[:2]]).T
        loaded = h5quill.loadmat(self.path)
        self.assertEqual(set(loaded), {"cube", "z", "rows", "nothing", "blank", "trial", "cells", "people"})
        self.assert_same(loaded["cube"], cube)
        self.assert_same(loaded["z"], np.array([1 + 2j, 3 - 4j]))
        self.assert_same(loaded["nothing"], np.zeros(0, "f4"))
        self.assertEqual((loaded["rows"].tolist(), loaded["blank"]), (["ab", "cé"], ""))
        self.assertEqual(list(loaded["trial"].items()), [("rate", 250), ("name", "S01")])
        self.assertEqual(loaded["cells"].tolist(), [[0, 1], [2, 3]])
        self.assertEqual(loaded["people"].tolist(), [{"age": 0}, {"age": 1}])

        kept = h5quill.loadmat(self.file, ["trial", "z"], squeeze=False)
        self.assertEqual((list(kept), kept["trial"]["rate"].shape, kept["z"].shape),
                         (["trial", "z"], (1, 1), (1, 2)))
        with self.assertRaisesRegex(KeyError, "no variable 'absent'"):
            h5quill.loadmat(self.file, "absent")
        cells = self.decoded("cells")
        self.assertEqual((cells[1, 0].name, [cell[0, 0] for cell in cells]), ("/cells{2}", [0, 2, 1, 3]))

    def test_an_object_of_another_class_is_named_in_a_warning(self):
        with self.writing() as f:
            matlab(f, "t", "function_handle")
        with self.assertWarnsRegex(h5quill.FileWarning, "/t is a MATLAB object of the class function_handle"):
            self.assertEqual(h5quill.loadmat(self.path), {"t": None})

    def test_a_cell_that_holds_itself_is_refused(self):
        with self.writing() as f:
            loop = matlab(f, "loop", "cell", references([[f]]))
            loop[0, 0] = loop.ref
        with self.assertRaisesRegex(OSError, "contains itself"):
            h5quill.loadmat(self.path)

    def test_a_sparse_matrix_stays_sparse(self):
        dense = counts((4, 5), 0.5).astype("f8")
        with self.writing() as f:
            matrix = matlab(f, "s", "double", sparse=np.uint64(4))
            matrix["data"], matrix["ir"], matrix["jc"] = compressed(dense.T)
            matlab(f, "zeros", "double", sparse=np.uint64(2))["jc"] = np.zeros(4, "u8")
        with contextlib.nullcontext() if scipy else self.assertRaisesRegex(ImportError, "/s .* needs SciPy"):
            loaded = h5quill.loadmat(self.path)
            self.assertIsInstance(loaded["s"], scipy.sparse.csc_matrix)
            self.assert_same(loaded["s"].toarray(), dense)
            self.assert_same(loaded["zeros"].toarray(), np.zeros((2, 3)))
