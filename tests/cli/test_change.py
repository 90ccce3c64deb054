"""`cp`, `mv`, `rm` and `set`. h5py, and so libhdf5, makes the files and reads the results.
tests/reference/change has netCDF4 and anndata judge theirs."""
import os
import unittest

import h5py
import numpy as np

from harness import Case, run


class ChangeCase(Case):
    def setUp(self):
        super().setUp()
        self.a, self.b = self.tmp / "a.h5", self.tmp / "b.h5"

    def change(self, *args, changed=None):
        """The changed file, which `check` has found sound."""
        changed = changed or (self.b if args[0] == "cp" else self.a)
        self.output(*args, cwd=self.tmp)
        self.output("check", changed, cwd=self.tmp)
        return h5py.File(changed, "r")

    def refuses(self, *args):
        """The message of a run that must fail and change no file."""
        before = {path: path.read_bytes() for path in self.tmp.iterdir()}
        message = self.refusal(*args, cwd=self.tmp)
        self.assertEqual({path: path.read_bytes() for path in self.tmp.iterdir()}, before)
        return message


class Copy(ChangeCase):
    def test_a_group_keeps_its_values_filters_links_and_attributes(self):
        values = np.arange(10000.0).reshape(100, 100)
        with h5py.File(self.a, "w") as f:
            g = f.create_group("g", track_order=True)
            g.create_dataset("z", data=values, chunks=(30, 30), compression="gzip", maxshape=(None, 100))
            g["strings"] = ["one", "", "three"]
            g["again"] = g["z"]
            g["soft"] = h5py.SoftLink("z")
            g["type"] = np.dtype("i2,f8")
            g.create_dataset("typed", (2,), dtype=g["type"])
            g.create_dataset("ragged", (2,), dtype=h5py.vlen_dtype("i4"))[1] = [1, 2, 3]
            g.attrs["note"] = "hello"
            stored = g["z"].id.read_direct_chunk((30, 60))
        with self.change("cp", self.a, "g", self.b, "in/here") as f:
            g = f["in/here"]
            self.assertEqual(list(g), ["z", "strings", "again", "soft", "type", "typed", "ragged"])
            np.testing.assert_array_equal(g["soft"], values)
            self.assertEqual(g["z"].id.read_direct_chunk((30, 60)), stored)
            self.assertEqual((g["again"], g["z"].maxshape), (g["z"], (None, 100)))
            self.assertEqual(list(g["strings"].asstr()), ["one", "", "three"])
            self.assertEqual(list(g["ragged"][1]), [1, 2, 3])
            self.assertTrue(g["typed"].id.get_type().committed())
            self.assertEqual(g.attrs["note"], "hello")

    def test_references_lead_to_the_copies_and_bring_their_targets(self):
        with h5py.File(self.a, "w") as f:
            f["outside/x"], f["g/z"] = [1, 2], np.arange(9)
            f["g/refs"] = np.array([f["g/z"].ref, f["outside/x"].ref, f.ref], h5py.ref_dtype)
            f["g"].attrs["part"] = f["g/z"].regionref[2:4]
        with self.change("cp", self.a, "g", self.b, "h") as f:
            self.assertEqual([f[ref].name for ref in f["h/refs"]], ["/h/z", "/outside/x", "/"])
            self.assertEqual(list(f["h/z"][f["h"].attrs["part"]]), [2, 3])
        with self.change("cp", self.a, "g", self.a, "g/inner", changed=self.a) as f:
            self.assertEqual([f[ref].name for ref in f["g/inner/refs"]], ["/g/inner/z", "/outside/x", "/"])
            self.assertEqual(list(f["g/inner"]), ["refs", "z"])

    def test_many_chunks_are_copied_within_one_file(self):
        with h5py.File(self.a, "w") as f:
            f.create_dataset("x", data=np.arange(10000), chunks=(2,), fletcher32=True)
        with self.change("cp", self.a, "x", self.a, "y", changed=self.a) as f:
            np.testing.assert_array_equal(f["y"], np.arange(10000))

    def test_a_virtual_dataset_finds_the_sources_of_its_own_file(self):
        with h5py.File(self.a, "w") as f:
            f["g/near"], f["far"] = [1, 2], [3, 4]
            layout = h5py.VirtualLayout((4,), "i8")
            layout[:2], layout[2:] = h5py.VirtualSource(f["g/near"]), h5py.VirtualSource(f["far"])
            f.create_virtual_dataset("g/both", layout)
        with self.change("cp", self.a, "g", self.b, "h") as f:
            self.assertEqual(list(f["h/both"]), [1, 2, 3, 4])
            self.assertEqual([(s.file_name, s.dset_name) for s in f["h/both"].virtual_sources()],
                             [(".", "/h/near"), ("a.h5", "/far")])

    def test_a_taken_name_needs_force_and_a_slash_means_inside(self):
        with h5py.File(self.a, "w") as a, h5py.File(self.b, "w") as b:
            a["x"], b["x"], b["g/y"] = 1, 2, 3
        self.assertIn("/x: that name is taken; --force", self.refuses("cp", self.a, "x", self.b))
        self.assertIn("end the path with a slash", self.refuses("cp", self.a, "x", self.b, "g"))
        self.change("cp", self.a, "x", self.b, "g/").close()
        with self.change("cp", self.a, "x", self.b, "--force") as f:
            self.assertEqual([f[path][()] for path in ("x", "g/x", "g/y")], [1, 1, 3])

    def test_the_root_merges_two_files(self):
        with h5py.File(self.a, "w") as a, h5py.File(self.b, "w") as b:
            a["g/x"], b["g/y"], a["z"] = 1, 2, 3
            a["link"] = b["link"] = h5py.SoftLink("z")
            a.attrs.update(same=1, new=2, other=3)
            b.attrs.update(same=1, old=4, other=5)
        self.assertIn("/@other: the attribute has another value", self.refuses("cp", self.a, "/", self.b))
        with self.change("cp", self.a, "/", self.b, "--force") as f:
            self.assertEqual([f[path][()] for path in ("g/x", "g/y", "link")], [1, 2, 3])
            self.assertEqual(dict(f.attrs), {"same": 1, "new": 2, "other": 3, "old": 4})
        self.assertIn("that name is taken", self.refuses("cp", self.a, "/", self.b))

    def test_a_failure_leaves_no_new_file(self):
        with h5py.File(self.a, "w") as f:
            f["image"] = 1
        self.assertIn('did you mean', self.refuses("cp", self.a, "imag", self.b))

    def test_a_new_file_is_as_private_as_the_input(self):
        with h5py.File(self.a, "w") as f:
            f["x"] = 1
        os.chmod(self.a, 0o600)
        self.change("cp", self.a, "x", self.b).close()
        self.assertEqual(self.b.stat().st_mode & 0o777, 0o600)

    def test_a_scale_comes_along_once_and_lists_its_users(self):
        with h5py.File(self.a, "w") as f:
            f["t"], f["u"], f["v"] = [1, 2], [3, 4], [5, 6]
            for name in "uv":
                f[name].dims[0].attach_scale(f["t"])
        self.change("cp", self.a, "u", self.b).close()
        with self.change("cp", self.a, "v", self.b) as f:
            self.assertEqual(sorted(f), ["t", "u", "v"])
            self.assertTrue(all(h5py.h5ds.is_attached(f[name].id, f["t"].id, 0) for name in "uv"))


class Move(ChangeCase):
    def test_objects_and_attributes(self):
        with h5py.File(self.a, "w") as f:
            f["g/x"], f["y"] = 1, 2
            f["y"].attrs["unit"] = "m"
        self.assertIn("that name is taken", self.refuses("mv", self.a, "g/x", "y"))
        self.assertIn("into itself", self.refuses("mv", self.a, "g", "g/h"))
        self.assertIn(
            "cannot replace a group that holds it", self.refuses("mv", self.a, "g/x", "g", "--force")
        )
        self.change("mv", self.a, "y", "./y", "--force").close()
        self.change("mv", self.a, "y@unit", "y@units").close()
        self.change("mv", self.a, "y", "new/").close()
        with self.change("mv", self.a, "new/y", "g/x", "--force") as f:
            self.assertEqual((f["g/x"][()], dict(f["g/x"].attrs), list(f["new"])), (2, {"units": "m"}, []))

    def test_lost_and_found_goes_with_its_last_object(self):
        with h5py.File(self.a, "w") as f:
            f["lost+found/run/x"] = 1
        with self.change("mv", self.a, "/lost+found/run/x", "/run/") as f:
            self.assertEqual((list(f), f["run/x"][()]), (["run"], 1))


class Remove(ChangeCase):
    def test_no_removed_byte_stays(self):
        for libver in "earliest", "latest":
            with h5py.File(self.a, "w", libver=libver) as f:
                g = f.create_group("SECRET-group")
                g["plain"] = np.frombuffer(b"SECRET" * 1000, "u1")
                g.create_dataset("chunks", data=g["plain"][()], chunks=(600,))
                g["strings"] = ["SECRET"] * 50
                for i in range(20):
                    f[f"kept{i}"] = ["public"]
                    f.attrs[f"public{i}"] = "public"
                f["kept0"].attrs["SECRET-name"] = "SECRET"
                f.attrs["fixed"] = np.bytes_("SECRET")
            self.change("set", self.a, "kept0@more", "1").close()
            with self.change("rm", self.a, "SECRET-group", "kept0@SECRET-name", "@fixed") as f:
                self.assertEqual([f[name][0] for name in f], [b"public"] * 20)
                self.assertEqual(list(f.attrs.values()), ["public"] * 20)
            self.assertNotIn(b"SECRET", self.a.read_bytes())

    def test_all_or_nothing(self):
        with h5py.File(self.a, "w") as f:
            f["x"], f["g/y"] = 1, 2
        self.assertIn("/z: ", self.refuses("rm", self.a, "x", "z"))
        self.assertIn("no attribute named", self.refuses("rm", self.a, "x", "g@z"))
        self.assertIn("root group", self.refuses("rm", self.a, "/"))
        with self.change("rm", self.a, "g", "g/y", "z", "--force") as f:
            self.assertEqual(list(f), ["x"])

    def test_a_scale_goes_only_with_its_users(self):
        with h5py.File(self.a, "w") as f:
            f["t"], f["u"], f["v"] = [1, 2], [3, 4], [5, 6]
            for name in "uv":
                f[name].dims[0].attach_scale(f["t"])
        self.assertIn("/t: it is a dimension of /u", self.refuses("rm", self.a, "t"))
        self.assertIn("dimensions depend on this attribute", self.refuses("rm", self.a, "u@DIMENSION_LIST"))
        with self.change("rm", self.a, "u") as f:
            self.assertEqual([f[ref].name for ref, _ in f["t"].attrs["REFERENCE_LIST"]], ["/v"])
        with self.change("rm", self.a, "t", "v") as f:
            self.assertEqual(list(f), [])

    def test_a_file_that_libhdf5_is_writing_is_refused(self):
        with h5py.File(self.a, "w") as f:
            f["x"] = 1
            f.flush()
            self.assertIn("lock", self.refuses("rm", self.a, "x"))


class Set(ChangeCase):
    def set(self, value, old=None):
        """The new value, and whether the command said that the type changed."""
        with h5py.File(self.a, "w") as f:
            if old is not None:
                f.attrs["a"] = old
        done = run("set", self.a, "@a", value)
        self.assertEqual(done.returncode, 0, done.stderr)
        with h5py.File(self.a, "r") as f:
            return f.attrs["a"], b"does not fit" in done.stderr

    def assert_sets(self, value, expected, old=None, changes_type=False):
        with self.subTest(value=value, old=old):
            found, warned = self.set(value, old)
            self.assertEqual(
                (type(found), np.shape(found), warned), (type(expected), np.shape(expected), changes_type)
            )
            self.assertEqual(getattr(found, "dtype", None), getattr(expected, "dtype", None))
            np.testing.assert_array_equal(found, expected)

    def test_a_new_attribute_has_the_type_that_h5py_would_give(self):
        for value, expected in [("-5", np.int64(-5)), ("1e3", np.float64(1000)), ("true", np.True_),
                                ("18446744073709551615", np.uint64(2**64 - 1)), ("NaN", np.float64("nan")),
                                ("[[1, 2.5], [3, 4]]", np.array([[1, 2.5], [3, 4]])), ("[]", np.zeros(0)),
                                ('["a", "\\u00e9\\ud83d\\ude00"]', np.array(["a", "é😀"], object))]:
            self.assert_sets(value, expected)
        for text in "007", "[m/s]", "2020-01-01", "", "-z", "Ångström", '5" disk', "1.2.3":
            self.assert_sets(text, text)
        self.assert_sets('"42"', "42")

    def test_an_attribute_keeps_its_type_if_the_value_fits(self):
        self.assert_sets("7", np.int16(7), np.int16(1))
        self.assert_sets("0.1", np.float32(0.1), np.float32(1))
        self.assert_sets("nan", np.float32("nan"), np.float32(1))
        self.assert_sets("3", np.array([3], ">u2"), np.array([1], ">u2"))
        self.assert_sets("[1, 2, 3]", np.array([1, 2, 3], "f4"), np.zeros(2, "f4"))
        self.assert_sets("1.10", "1.10", "1.9")
        self.assert_sets("kelvin", np.bytes_("kelvin"), np.bytes_("K"))
        self.assert_sets("False", np.False_, np.True_)

    def test_a_value_that_does_not_fit_gets_another_type(self):
        self.assert_sets("70000", np.int64(70000), np.int16(1), True)
        self.assert_sets("-1", np.int64(-1), np.uint8(1), True)
        self.assert_sets("0.5", np.float64(0.5), np.int16(1), True)
        self.assert_sets("16777217", np.int64(16777217), np.float32(1), True)
        self.assert_sets("3.14159265358979", np.float64(3.14159265358979), np.float32(1), True)
        self.assert_sets("none", "none", np.float32(1), True)

    def test_bad_values(self):
        with h5py.File(self.a, "w") as f:
            f.attrs["a"] = [1, 2]
        for value, cause in [
            ("[1, 2", "not JSON"),
            ("[[1], [2, 3]]", "differ in length"),
            ("[1, [2]]", "depth"),
            ('[1, "a"]', "only numbers"),
            ("1" + "0" * 30, "no type can hold"),
        ]:
            self.assertIn(cause, self.refuses("set", self.a, "@a", value))
        self.assertIn("PATH@NAME", self.refuses("set", self.a, "a", "1"))


if __name__ == "__main__":
    unittest.main()
