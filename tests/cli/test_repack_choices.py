"""`repack` with --only, --exclude and --inline."""
import unittest

import h5py
import numpy as np
from numpy.testing import assert_array_equal

from harness import run
from repack_case import RepackCase


def names_in(file):
    names = []
    file.visit(names.append)
    return names


class Choosing(RepackCase):
    def setUp(self):
        super().setUp()
        with self.create() as f:
            f["a/b/c"], f["a/b/d"], f["a/e"], f["f"] = 1, 2, 3, 4
            f["a"].attrs["kept"] = 5

    def test_only_keeps_the_groups_on_the_way(self):
        with self.repack("--only", "a/b/c", "--only", "/f") as f:
            self.assertEqual((names_in(f), f["a"].attrs["kept"]), (["a", "a/b", "a/b/c", "f"], 5))

    def test_exclude_wins_over_only(self):
        with self.repack("--only", "/a/", "--only", "a/b/c", "--exclude", "a/b/c") as f:
            self.assertEqual(names_in(f), ["a", "a/b", "a/b/d", "a/e"])

    def test_a_group_is_the_same_by_any_name(self):
        with h5py.File(self.original, "r+") as f:
            f["z"] = f["a/b"]
        with self.repack("--exclude", "z/c") as f:
            self.assertEqual(list(f["a/b"]), ["d"])

    def test_what_is_excluded_may_not_stay_under_another_name(self):
        with h5py.File(self.original, "r+") as f:
            f["z"], f["a/b/up"] = f["a/b/c"], f["a"]
        for excluded in ("a/b/c", "a/b", "/a", "*/c"):
            self.assertIn("a/b/c is excluded, but would stay in the copy under its other name /z",
                          self.refuses("--exclude", excluded))
        with self.repack("--exclude", "a/b", "--exclude", "z") as f:
            self.assertEqual(names_in(f), ["a", "a/e", "f"])
        with self.repack("--only", "a", "--exclude", "a/b/c", "--exclude", "a/b/up") as f:
            self.assertEqual(names_in(f), ["a", "a/b", "a/b/d", "a/e"])

    def test_exclude_takes_globs_of_paths_and_of_names(self):
        with h5py.File(self.original, "r+") as f:
            f["[f]"] = 6
        for pattern, gone in (("/a/b/*", {"a/b/c", "a/b/d"}), ("[de]", {"a/b/d", "a/e"}), ("[f]", {"[f]"})):
            with self.repack("--exclude", pattern) as f, h5py.File(self.original) as original:
                self.assertEqual(set(names_in(original)) - set(names_in(f)), gone)
        self.assertIn("x*: no object fits this pattern", self.refuses("--exclude", "x*"))

    def test_anndata_column_lists_follow(self):
        with self.create() as f:
            obs = f.create_group("obs")
            obs.attrs.update({"encoding-type": "dataframe", "_index": "cell",
                              "column-order": ["sex", "age", "kind"]})
            obs["cell"], obs["sex"], obs["age"] = ["p", "q"], [0, 1], [30, 40]
            obs["__categories/sex"], obs["kind/codes"], obs["kind/categories"] = ["f", "m"], [0, 0], ["t"]
            obs["kind"].attrs["encoding-type"] = "categorical"
        with self.repack("--exclude", "obs/sex") as f:
            self.assertEqual(list(f["obs"].attrs["column-order"]), ["age", "kind"])
            self.assertEqual(list(f["obs/__categories"]), [])
        with self.repack("--only", "obs/age") as f:
            self.assertEqual(list(f["obs"]), ["age", "cell"])
            self.assertEqual(list(f["obs"].attrs["column-order"]), ["age"])
        with self.repack("--only", "obs/cell") as f:
            self.assertEqual(list(f["obs"].attrs["column-order"]), [])
        self.assertIn("it is the index of an AnnData data frame", self.refuses("--exclude", "obs/cell"))
        self.assertIn("a part of an AnnData categorical", self.refuses("--exclude", "obs/kind/codes"))

    def test_soft_links(self):
        with h5py.File(self.original, "r+") as f:
            f["soft"] = h5py.SoftLink("a/b")
        with self.repack("--only", "soft/d") as f:
            self.assertEqual((names_in(f), f["soft/d"][()]), (["a", "a/b", "a/b/d"], 2))
        done = run("repack", "--force", self.original, self.copy, "--exclude", "a")
        self.assertEqual(done.returncode, 0)
        self.assertIn(b"warning: /soft: the soft link now leads nowhere", done.stderr)

    def test_a_wrong_path_is_an_error(self):
        self.assertIn('no object named "x"', self.refuses("--only", "a/x"))
        self.assertIn('no object named "x"', self.refuses("--exclude", "f/x"))
        self.assertIn("the root group cannot be left out", self.refuses("--exclude", "/"))

    def test_what_is_kept_may_not_depend_on_what_is_not(self):
        with h5py.File(self.original, "r+") as f:
            f["f"].attrs["see"] = f["a/e"].ref
            f["row"] = np.arange(3)
            layout = h5py.VirtualLayout((3,), "i8")
            layout[:] = h5py.VirtualSource(".", "row", (3,))
            f.create_virtual_dataset("view", layout)
        self.assertIn('/f: attribute "see": it refers to /a/e, which is left', self.refuses("--only", "f"))
        self.assertIn("/view: its virtual source row is left out", self.refuses("--exclude", "row"))
        with self.repack("--exclude", "row", "--inline") as f:
            assert_array_equal(f["view"], np.arange(3))

    def test_a_committed_type_loses_only_its_name(self):
        with h5py.File(self.original, "r+") as f:
            f["type"] = np.dtype("f2")
            f.create_dataset("d", data=[1.5], dtype=f["type"])
        with self.repack("--only", "d") as f:
            self.assertEqual((list(f), f["d"][0], f["d"].id.get_type().committed()), (["d"], 1.5, True))

    def test_a_dataset_that_is_left_out_is_detached_from_its_scales(self):
        with self.create() as f:
            f["x"], f["u"], f["v"] = np.arange(3), np.ones(3), np.ones(3)
            f["x"].make_scale("x")
            f["u"].dims[0].attach_scale(f["x"])
            f["v"].dims[0].attach_scale(f["x"])
        with self.repack("--exclude", "u") as f:
            self.assertEqual([f[entry[0]].name for entry in f["x"].attrs["REFERENCE_LIST"]], ["/v"])
        with self.repack("--only", "x") as f:
            self.assertNotIn("REFERENCE_LIST", f["x"].attrs)
        with self.repack("--only", "u") as f:
            self.assertEqual((list(f), f["u"].dims[0][0].name), (["u", "x"], "/x"))
        self.assertIn("it refers to /x, which is left out", self.refuses("--exclude", "x"))

    def test_a_classic_netcdf_file_is_none_without_a_dimension(self):
        with self.create() as f:
            f["x"], f["y"], f["u"] = np.arange(3), np.arange(3), 1
            f["x"].make_scale("x")
            f["y"].make_scale("y")
            f.attrs["_nc3_strict"] = 1
        with self.repack("--exclude", "u") as f:
            self.assertIn("_nc3_strict", f.attrs)
        done = run("repack", "--force", self.original, self.copy, "--exclude", "x")
        self.assertIn(b"without the classic model", done.stderr)
        with h5py.File(self.copy) as f:
            self.assertEqual((list(f), list(f.attrs)), (["u", "y"], []))


class Inlining(RepackCase):
    def setUp(self):
        super().setUp()
        self.other, self.raw = self.tmp / "other.h5", self.tmp / "values.raw"
        self.raw.write_bytes(bytes(range(10)))
        with h5py.File(self.other, "w") as f:
            f["row"], f["g/text"] = np.arange(4), ["one", "two"]
            f["g/soft"], f["g/back"] = h5py.SoftLink("/row"), h5py.ExternalLink("original.h5", "/")
            f["g"].attrs["see"] = f["g/text"].ref
        with self.create() as f:
            f["linked"] = h5py.ExternalLink("other.h5", "/g")
            f.create_dataset("raw", (10,), "u1", external=[(str(self.raw), 0, 10)])
            layout = h5py.VirtualLayout((2, 4), "i8")
            layout[1] = h5py.VirtualSource("other.h5", "row", (4,))
            f.create_virtual_dataset("view", layout, fillvalue=-1)

    def test_the_copy_needs_no_other_file(self):
        self.repack("--inline").close()
        for file in (self.original, self.other, self.raw):
            file.unlink()
        with h5py.File(self.copy) as f:
            assert_array_equal(f["view"], [[-1] * 4, range(4)])
            assert_array_equal(f["raw"], range(10))
            assert_array_equal(f["linked/soft"], range(4))
            self.assertEqual(list(f[f["linked"].attrs["see"]]), [b"one", b"two"])
            self.assertEqual(f["linked/back"], f["/"])

    def test_without_it_they_stay_as_they_are(self):
        with self.repack("--compress", "gzip") as f:
            self.assertTrue(f["view"].is_virtual and f["raw"].external)
            self.assertIsInstance(f.get("linked", getlink=True), h5py.ExternalLink)

    def test_a_copy_in_another_folder_finds_the_same_files(self):
        home, away = self.tmp / "tree" / "100%b", self.tmp / "tree" / "x" / "y"
        home.mkdir(parents=True)
        away.mkdir(parents=True)
        with h5py.File(self.original, "r+") as f:
            f["moved"] = h5py.ExternalLink("/no/such/folder/other.h5", "/row")
        for file in (self.original, self.other):
            file.rename(home / file.name)
        with h5py.File(away / "other.h5", "w") as f:
            f["row"] = np.zeros(4, "i8")
        for command in ("repack", "recover"):
            self.output(command, home / "original.h5", away / f"{command}.h5")
        (self.tmp / "tree").rename(self.tmp / "renamed")
        for command in ("repack", "recover"):
            with h5py.File(self.tmp / "renamed" / "x" / "y" / f"{command}.h5") as f:
                self.assertEqual(f.get("linked", getlink=True).filename, "../../100%b/other.h5")
                assert_array_equal(f["view"][1], range(4))
                assert_array_equal(f["moved"], range(4))

    def test_a_copy_in_another_folder_finds_its_raw_data(self):
        with self.create() as f:
            f.create_dataset("raw", (10,), "u1", external=[("values.raw", 0, 10)])
        (self.tmp / "elsewhere").mkdir()
        done = run("repack", self.original, self.tmp / "elsewhere" / "copy.h5")
        self.assertIn(b"need --trust-external", done.stderr)
        with h5py.File(self.tmp / "elsewhere" / "copy.h5") as f:
            assert_array_equal(f["raw"], range(10))

    def test_the_unwritten_parts_of_a_source_keep_its_fill_value(self):
        shape = (4, 100_000)
        with h5py.File(self.other, "w") as f:
            f.create_dataset("rows", shape, "i4", chunks=(1, shape[1]), fillvalue=7)[0] = 1
        with self.create() as f:
            layout = h5py.VirtualLayout((40, shape[1]), "i4")
            layout[:4] = h5py.VirtualSource("other.h5", "rows", shape)
            f.create_virtual_dataset("view", layout, fillvalue=-1)
        with self.repack("--inline") as f:
            assert_array_equal(f["view"], np.repeat([1, 7, 7, 7] + [-1] * 36, shape[1]).reshape(40, -1))
            self.assertLess(f["view"].id.get_storage_size(), 4 << 20)

    def test_a_missing_source_is_found_before_any_value_is_read(self):
        with self.create() as f:
            layout = h5py.VirtualLayout((1 << 50, 4), "i8")
            layout[(1 << 50) - 1] = h5py.VirtualSource("gone.h5", "row", (4,))
            f.create_virtual_dataset("view", layout)
        self.assertIn("its virtual source row in gone.h5 is missing", self.refuses("--inline"))

    def test_an_inlined_link_may_not_bring_back_what_is_excluded(self):
        with h5py.File(self.other, "r+") as f:
            f["g/key"], f["g/alias"] = 1, h5py.SoftLink("key")
        self.assertIn("linked/key is excluded, but would stay in the copy under its other name /linked/alias",
                      self.refuses("--inline", "--exclude", "linked/key"))

    def test_a_glob_reaches_into_what_is_inlined(self):
        with self.repack("--inline", "--exclude", "*/soft") as f:
            self.assertEqual(list(f["linked"]), ["back", "text"])

    def test_a_path_may_pass_through_an_inlined_link(self):
        self.assertIn("it lies in another file", self.refuses("--only", "linked/text"))
        with self.repack("--only", "linked/text", "--inline") as f:
            self.assertEqual(names_in(f), ["linked", "linked/text"])

    def test_what_is_missing_is_an_error(self):
        self.other.unlink()
        self.raw.write_bytes(b"short")
        for name, words in (("linked", b"other.h5"), ("view", b"cannot be inlined"),
                            ("raw", b"cannot be inlined")):
            done = run("repack", self.original, self.copy, "--inline", "--only", name)
            self.assertEqual((done.returncode, self.copy.exists()), (1, False))
            self.assertIn(words, done.stderr)


if __name__ == "__main__":
    unittest.main()
