"""`repack --at`, `--slice`, and what `--only` brings along."""
import re
import unittest

import h5py
import numpy as np

from harness import ROOT
from repack_case import RepackCase
from terminal import on_terminal

SST = np.arange(24 * 6 * 12, dtype="i2").reshape(24, 6, 12)


def options_of_recipe(name):
    """What follows the two files in the manual's command for this input."""
    manual = (ROOT / "docs" / "subsets.md").read_text(encoding="utf-8")
    return re.search(rf"(?m)^h5quill repack {name} \S+ (.*)", manual)[1].split()


def scale(f, name, values, **attributes):
    dataset = f.create_dataset(name, data=values, maxshape=(None,) if name == "time" else None)
    dataset.make_scale(name)
    dataset.attrs.update(attributes)
    return dataset


def attach(f, dataset, *names):
    for axis, name in zip(dataset.dims, names):
        axis.attach_scale(f[name])
    return dataset


class Grids(RepackCase):
    def make(self, longitudes=np.arange(0, 360, 30, dtype=">f4"), **attributes):
        with self.create() as f:
            scale(f, "time", np.arange(24) * 30.0, units="days since 2019-01-01", calendar="360_day")
            scale(f, "y", np.arange(75.0, -90, -30), units="degrees_north")
            scale(
                f,
                "x",
                longitudes,
                units="degrees_east",
                bounds="x_bounds",
                valid_range=[0, 3600],
                **attributes,
            )
            f.create_dataset("nv", (2,), "f4").make_scale(
                "This is a netCDF dimension but not a netCDF variable."
            )
            attach(
                f, f.create_dataset("x_bounds", data=np.arange(0, 360, 30)[:, None] + [-15, 15]), "x", "nv"
            )
            sst = f.create_dataset("sst", data=SST, chunks=(4, 3, 6), maxshape=(None, 6, 12), compression=9)
            attach(f, sst, "time", "y", "x").attrs.update(
                scale_factor=0.5, coordinates="depth", grid_mapping="crs: x y"
            )
            attach(f, f.create_dataset("late", data=np.arange(15), maxshape=(None,)), "time")
            attach(f, f.create_dataset("label", data=[f"row {i}" for i in range(6)]), "y")
            f["depth"], f["crs"], f["other"] = 5.0, 0, np.arange(12)

    def test_the_recipe_of_the_manual(self):
        self.make()
        with self.repack(*options_of_recipe("sea.nc")) as f:
            self.assertEqual(sorted(f), ["crs", "depth", "nv", "sst", "time", "x", "x_bounds", "y"])
            np.testing.assert_array_equal(f["sst"], SST[12:, 1:2, :2])
            self.assertEqual((f["sst"].dtype, f["sst"].attrs["scale_factor"], f["sst"].maxshape),
                             ("i2", 0.5, (None, 1, 2)))
            self.assertEqual([axis[0].name for axis in f["sst"].dims], ["/time", "/y", "/x"])

    def test_every_variable_of_a_dimension_is_cut(self):
        self.make()
        with self.repack("--at", "time=2020-02..", "--at", "y=14,nv=1") as f:
            np.testing.assert_array_equal(f["sst"], SST[13:, 2:3])
            self.assertEqual(
                [f[name][...].tolist() for name in ("late", "label", "y")], [[13, 14], [b"row 2"], [15]]
            )
            self.assertEqual([f[name].shape for name in ("nv", "x_bounds", "other")], [(1,), (12, 1), (12,)])

    def test_longitudes_across_the_edge_increase(self):
        self.make()
        with self.repack("--at", "lon=-70..40") as f:
            np.testing.assert_array_equal(f["sst"], SST[..., [10, 11, 0, 1]])
            self.assertEqual((f["x"].dtype, f["x"][...].tolist()), (">f4", [-60, -30, 0, 30]))
            self.assertEqual(f["x_bounds"][:, 0].tolist(), [-75, -45, -15, 15])
            self.assertNotIn("valid_range", f["x"].attrs)
        self.make(np.arange(0, 3600, 300, dtype="i2"), scale_factor=np.float32(0.1))
        with self.repack("--at", "lon=-70..40") as f:
            self.assertEqual(f["x"][...].tolist(), [-600, -300, 0, 300])
        self.make(np.arange(0, 360, 30, dtype="u2"))
        self.assertIn("cannot hold the longitudes", self.refuses("--at", "lon=-70..40"))

    def test_whole_chunks_are_copied_as_stored_and_others_are_not_read(self):
        self.make()
        with h5py.File(self.original, "r+") as f:
            plain = SST[4:8, :3, :6].tobytes()
            f["sst"].id.write_direct_chunk((4, 0, 0), plain, filter_mask=1)
            f["sst"].id.write_direct_chunk((0, 0, 0), b"damaged")
            f["sst"].id.write_direct_chunk((12, 0, 6), b"damaged")
        with self.repack("--slice", "sst=4:10,:5", mode="r+") as f:
            self.assertEqual(f["sst"].id.read_direct_chunk((0, 0, 0)), (1, plain))
            np.testing.assert_array_equal(f["sst"], SST[4:10, :5])
            self.assertEqual((f["time"].shape, f["y"].shape), ((6,), (5,)))
            f["sst"].resize(8, axis=0)
            self.assertFalse(f["sst"][6:].any())

    def test_what_is_excluded_is_not_brought_along(self):
        self.make()
        with self.repack("--only", "sst", "--exclude", "x_bounds") as f:
            self.assertEqual(sorted(f), ["crs", "depth", "sst", "time", "x", "y"])
        with self.repack("--only", "time", "--at", "time=2019-03") as f:
            self.assertEqual((list(f), f["time"][...].tolist()), (["time"], [60]))
        self.assertIn("/y, which is left out", self.refuses("--only", "sst", "--exclude", "y"))

    def test_mistakes(self):
        self.make()
        for options, cause in [(["--at", "level=3"], "the dimensions are"), (["--at", "lat"], "NAME=VALUE"),
                               (["--at", "time=2035"], "no value is in that period"),
                               (["--at", "lat=0..50", "--slice", "y=:2"], "already"),
                               (["--only", "late", "--at", "lat=15"], "no netCDF variable that is copied"),
                               (["--slice", "3:4"], "PATH=SLICE"), (["--slice", "ssst=3"], "sst"),
                               (["--slice", "other=12"], "outside dimension 0"),
                               (["--only", "sst", "--slice", "other=1"], "left out")]:
            self.assertIn(cause, self.refuses(*options))


class Plain(RepackCase):
    def test_two_datasets(self):
        images = np.arange(150 * 4 * 3).reshape(150, 4, 3)
        with self.create() as f:
            f["images"], f["time"] = images, np.arange(150)
        with self.repack("--slice", "images=0:100,::2", "--slice", "time=0:100") as f:
            np.testing.assert_array_equal(f["images"], images[:100, ::2])
            np.testing.assert_array_equal(f["time"], np.arange(100))

    def test_a_terminal_is_told_both_sizes(self):
        with self.create() as f:
            f["x"] = np.zeros(3 << 20, "u1")
        shown = on_terminal("repack", self.original, self.copy, "--slice", "x=:1048576")
        self.assertRegex(shown, r"original.h5 has 3.0 MiB, and .*copy.h5 has 1.0 MiB\n$")

    def test_slices_of_each_layout(self):
        values = np.arange(20 * 30).reshape(20, 30)
        with self.create() as f:
            f["contiguous"], f["same shape"], f["text"] = values, values, values.astype("S3").astype(object)
            f.create_dataset("chunked", data=values, chunks=(4, 7), compression="gzip")
            layout = h5py.VirtualLayout(values.shape, values.dtype)
            layout[...] = h5py.VirtualSource(f["same shape"])
            f.create_virtual_dataset("virtual", layout)
        names = "contiguous", "chunked", "virtual", "text"
        for notation, key in [("4:,7:23", np.s_[4:, 7:23]), ("3,::-4", np.s_[3:4, ::-4]), ("5:5", np.s_[5:5]),
                              ("...,1::2", np.s_[:, 1::2])]:
            with self.repack(*(f"--slice={name}={notation}" for name in names)) as f:
                for name in names:
                    np.testing.assert_array_equal(f[name][...].astype(int), values[key])
                self.assertEqual(f["same shape"].shape, values.shape)
        self.assertIn("--inline", self.refuses("--slice", "same shape=2:"))
        with self.repack("--slice", "same shape=2:", "--inline", "--compress", "gzip") as f:
            np.testing.assert_array_equal(f["virtual"], values)
            self.assertEqual(f["same shape"].chunks, (18, 30))

    def test_unwritten_chunks_stay_so(self):
        with self.create() as f:
            f.create_dataset("x", (10 ** 9,), "i4", chunks=(1000,), fillvalue=7)[5000] = 1
        with self.repack("--slice", "x=4999:") as f:
            self.assertEqual(f["x"][:3].tolist(), [7, 1, 7])
            self.assertLessEqual(f["x"].id.get_num_chunks(), 300)

    def test_a_region_of_a_cut_dataset_is_refused(self):
        with self.create() as f:
            f["x"] = np.arange(9)
            f.attrs["peak"] = f["x"].regionref[2:4]
        self.assertIn("region of a dataset that is cut", self.refuses("--slice", "x=1:"))


if __name__ == "__main__":
    unittest.main()
