"""--decode on AnnData, 10x Genomics and pandas."""
import json
import unittest

import h5py
import numpy as np
from numpy.testing import assert_array_equal

from conventions import DecodeCase, compressed, encoded, frame, sparse, strings
from harness import is_sanitized, peak_megabytes, run


class Frames(DecodeCase):
    def setUp(self):
        super().setUp()
        with self.create() as f:
            obs = frame(f, "obs", ["a", "b", "c"], ["kind", "age", "ok", "score", "dose", "old"])
            encoded(obs, "kind", "categorical", codes=np.array([1, -1, 0], "i1"),
                    categories=strings("T", "B,x"))
            encoded(obs, "age", "nullable-integer", values=[30, 0, 50], mask=[False, True, False])
            encoded(obs, "ok", "nullable-boolean", values=[True, False, False], mask=[False, False, True])
            encoded(obs, "dose", "categorical", codes=[0, 1, 1], categories=[5, 20])
            obs["score"] = [0.5, np.nan, 2]
            obs["__categories/old"] = strings("x", "y")
            obs["old"] = [1, 0, -1]
            obs["old"].attrs["categories"] = obs["__categories/old"].ref
            frame(f, "var", ["g", "h"])

    def test_one_table(self):
        self.assertEqual(self.csv("obs"), ["_index,kind,age,ok,score,dose,old", 'a,"B,x",30,TRUE,0.5,5,y',
                                           "b,,,FALSE,,20,x", "c,T,50,,2.0,20,"])
        self.assertEqual(self.csv("obs", "--fields", "age,kind", "--slice", ":0:-1"),
                         ["_index,age,kind", "c,50,T", "b,,"])
        self.assertEqual(self.csv("var"), ["_index", "g", "h"])
        self.assertEqual(self.csv("obs", "--format", "jsonl", "--fields", "age")[1],
                         '{"_index":"b","age":null}')
        self.assertEqual(self.json("obs")["ok"], [True, False, None])
        self.assertEqual(self.json("/")["obs"], self.json("obs"))
        table = self.npy("obs")
        assert_array_equal(table["age"], [30, np.nan, 50])
        self.assertEqual(table["kind"].tolist(), ["B,x", "", "T"])

    def test_stats_and_ls(self):
        found = {s["path"]: (s["missing"], s["mean"]) for s in self.stats("obs")}
        self.assertEqual(found, {"/obs/age": (1, 40), "/obs/dose": (0, 15), "/obs/score": (1, 1.25)})
        self.assertEqual(list(self.listing("obs")), ["/obs"] + [
            "/obs/" + name for name in ("_index", "age", "dose", "kind", "ok", "old", "score")])

    def test_the_tree_ends_at_the_last_link_that_is_listed(self):
        with h5py.File(self.file, "r+") as f:
            f["var/__categories/x"] = [1]
            f["var/Z"] = [1, 2]
            del f["var/_index"]
            f["var"].attrs["_index"] = "Z"
        lines = self.output("ls", self.file, "--decode").decode().splitlines()
        self.assertRegex(lines[4], r"│  ├─ age +int64 +3  \(nullable-integer\)")
        self.assertRegex(lines[-1], "   └─ Z ")
        self.assertIn("(7 items)", self.output("ls", self.file, "--decode", "--depth", 1).decode())

    def test_a_part_points_to_the_whole(self):
        self.assertIn("part of /obs/age", self.noted("export", "obs/age/values")[1])

    def test_faults_are_named(self):
        self.assertIn("no column 'size'", self.refused("obs", "--fields", "size"))
        with h5py.File(self.file, "r+") as f:
            f["obs/kind/codes"][0] = 2
            del f["obs/age/mask"], f["obs/score"]
            f["obs/score"] = [1.0]
        self.assertIn("code 2", self.refused("obs/kind"))
        self.assertIn("'mask'", self.refused("obs", "--fields", "age"))
        self.assertIn("3 rows", self.refused("obs", "--fields", "score"))

        done = run("export", self.file, "obs", "--decode")
        self.assertEqual((done.returncode, done.stdout.splitlines()[:2]),
                         (0, [b"_index,kind,ok,dose,old", b"a,2,TRUE,5,y"]))
        self.assertRegex(done.stderr.decode(),
                         "kind: its codes.*\n.*column age.*left out\n.*column score.*left out\n")
        self.assertIsNone(json.loads(run("export", self.file, "/", "--decode").stdout)["obs"]["age"])


class Matrices(DecodeCase):
    def test_slices_and_sums(self):
        random = np.random.default_rng(1)
        dense = (random.integers(1, 1000, (13, 9)) * (random.random((13, 9)) < 0.6)).astype("f4")
        with self.create() as f:
            for form in "csr", "csc":
                sparse(f, form, dense, form)
        for form in "csr", "csc":
            for part in ":", "3", ":,4", "2:11:3,::-2", "::-1,1:", "5,5":
                expected = eval(f"dense[{part}]")
                assert_array_equal(self.npy(form, "--slice", part), expected)
                [s] = self.stats(form, "--slice", part)
                self.assertEqual((s["count"], s["min"], s["max"]),
                                 (expected.size, expected.min(), expected.max()))
                self.assertAlmostEqual(s["std"], expected.astype("f8").std())
                self.assertEqual((dense[tuple(s["min_at"])], dense[tuple(s["max_at"])]), (s["min"], s["max"]))
            self.assertEqual(self.stats(form)[0]["min_at"], np.argwhere(dense == 0)[0].tolist())

    def test_entries_in_one_place_are_summed(self):
        with self.create() as f:
            encoded(f, "m", "csr_matrix", {"shape": [2, 3]}, data=[1, 2, 4, 8], indices=[2, 0, 2, 1],
                    indptr=[0, 3, 4])
        self.assertEqual(self.json("m"), [[2, 0, 5], [0, 8, 0]])
        self.assertEqual(self.stats("m")[0]["mean"], 2.5)

    def test_rows_and_columns_have_names(self):
        with self.create() as f:
            frame(f, "obs", ["a", "b"])
            frame(f, "var", ["CD4", "CD8"])
            sparse(f, "X", np.array([[0, 1], [2, 0]]), "csr")
            f["layers/dense"] = [[5, 6], [7, 8]]
        self.assertEqual(self.csv("X"), ["obs,CD4,CD8", "a,0,1", "b,2,0"])
        self.assertEqual(self.csv("layers/dense", "--slice", "::-1,1:"), ["obs,CD8", "b,8", "a,6"])
        self.assertEqual(self.noted("export", "X", "--at", "var=CD8")[0], ["obs,var,X", "a,CD8,1", "b,CD8,0"])

    def test_matrices_side_by_side_need_the_same_genes(self):
        with self.create() as f:
            frame(f, "obs", ["a"])
            frame(f, "var", ["CD4", "CD8"])
            frame(f, "raw/var", ["CD4", "MT"])
            f["X"], f["raw/X"] = [[1, 2]], [[3, 4]]
        for form in "csv", "jsonl", "npy":
            self.assertIn("/raw/var/_index, which differs", self.refused("X", "raw/X", "--format", form))
        self.assertEqual(self.csv("X", "raw/X", "--slice", ":,0"), ["obs,var,X,raw/X", "a,CD4,1,3"])

    def test_broken_matrices(self):
        for change, message in [({"indices": [0, 3]}, "index 3"), ({"indices": [0, -1]}, "negative"),
                                ({"indptr": [0, 2, 1]}, "pointers"), ({"indptr": [0, 1, 3]}, "pointers"),
                                ({"indptr": [0, 2]}, "2 pointers for 2 rows"),
                                ({"indptr": [1, 1, 2]}, "start at 1"),
                                ({"data": [1, 2, 3]}, "3 values but 2"),
                                ({"indices": [0.0, 1]}, "integers")]:
            with self.create() as f:
                parts = {"data": [1, 2], "indices": [0, 1], "indptr": [0, 1, 2], **change}
                encoded(f, "m", "csr_matrix", {"shape": [2, 3]}, **parts)
            self.assertIn(message, self.refused("m"))
            self.assertIn(message, self.refusal("stats", self.file, "m", "--decode"))

    @unittest.skipIf(is_sanitized(), "a sanitizer multiplies the memory")
    def test_memory_is_bounded(self):
        with self.create() as f:
            for name, columns in ("vast", 10**12), ("large", 10**5), ("small", 1000):
                encoded(f, name, "csr_matrix", {"shape": [1000, columns]}, data=np.ones(1000),
                        indices=np.arange(1000), indptr=np.arange(1001))
        [s] = self.stats("vast")
        self.assertEqual((s["count"], s["mean"]), (10**15, 1e-12))
        large, small = (peak_megabytes("export", self.file, name, "--decode", "--format", "npy")
                        for name in ("large", "small"))
        self.assertLess(large, small + 150)

    def test_10x(self):
        with self.create() as f:
            m = f.create_group("matrix")
            m["data"], m["indices"], m["indptr"] = compressed(np.array([[0, 3], [4, 0], [0, 0]]))
            m.update({"shape": [2, 3], "barcodes": [b"AA", b"AC", b"AG"], "features/id": [b"E1", b"E2"],
                      "features/name": [b"CD4", b"CD8"], "features/_all_tag_keys": [b"x", b"y"]})
        self.assertEqual(self.csv("matrix"), ["feature,AA,AC,AG", "E1,0,4,0", "E2,3,0,0"])
        self.assertEqual(self.csv("matrix/features"), ["id,name", "E1,CD4", "E2,CD8"])
        self.assertEqual(self.noted("export", "matrix", "--at", "name=CD8", "--format", "json")[0],
                         ["[3,0,0]"])
        self.assertEqual([s["path"] for s in self.stats()], ["/matrix"])


class BeforeVersion07(DecodeCase):
    def setUp(self):
        super().setUp()
        with self.create() as f:
            f["obs"] = np.array([(b"c0", 1, 1.5, 7), (b"c1", -1, np.nan, 8)],
                                [("index", "S2"), ("louvain", "i1"), ("share", "f4"), ("genes", "i8")])
            f["var"] = np.array([(b"CD4",)], [("index", "S3")])
            f["raw.var"] = np.array([(b"CD4",), (b"CD8",), (b"MT",)], [("index", "S3")])
            f["uns/louvain_categories"] = np.array([b"B", b"T"])
            f["X"] = [[0.5], [2.0]]
            raw = f.create_group("raw.X")
            raw.attrs.update(h5sparse_format="csr", h5sparse_shape=(2, 3))
            raw["data"], raw["indices"], raw["indptr"] = compressed(np.array([[0, 4, 0], [5, 0, 6]]))

    def test_a_frame_has_its_categories(self):
        self.assertEqual(self.csv("obs"), ["index,louvain,share,genes", "c0,T,1.5,7", "c1,,,8"])
        self.assertEqual(self.csv("obs", "--fields", "genes", "--slice", "1:"), ["index,genes", "c1,8"])
        self.assertEqual([(s["path"], s["missing"]) for s in self.stats("obs")],
                         [("/obs/share", 1), ("/obs/genes", 0)])
        self.assertIn("--decode", self.noted("export", "obs")[1])

    def test_the_categories_of_another_column_label_nothing(self):
        with h5py.File(self.file, "r+") as f:
            f["uns/genes_categories"] = np.array([b"x"] * 8)
        lines, warning = self.noted("export", "obs", "--decode")
        self.assertEqual(lines[1:], ["c0,T,1.5,7", "c1,,,8"])
        self.assertIn("warning: /obs/genes: its codes do not fit", warning)

    def test_matrices_have_names(self):
        self.assertEqual(self.csv("X"), ["obs,CD4", "c0,0.5", "c1,2.0"])
        self.assertEqual(self.csv("raw.X"), ["obs,CD4,CD8,MT", "c0,0,4,0", "c1,5,0,6"])
        self.assertEqual(self.noted("export", "raw.X", "--at", "var=MT", "--format", "json")[0], ["[0,6]"])


class Pandas(DecodeCase):
    def test_one_line_points_to_pandas(self):
        with self.create() as f:
            f.create_group("df").attrs["pandas_type"] = np.bytes_("frame_table")
            f["df/table"] = np.array([(1, 2.0)], [("index", "i8"), ("values_block_0", "f8")])
            f["df/table"].attrs.update(CLASS=np.bytes_("TABLE"), VERSION=np.bytes_("2.7"))
        for args in ["export", "df/table"], ["export", "df", "--decode"], ["stats"], ["ls", "--decode"]:
            self.assertRegex(self.noted(*args)[1], "pickles.*pandas.read_hdf")
