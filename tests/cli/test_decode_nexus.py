"""--decode and --at on NeXus."""
import h5py
import numpy as np

from conventions import DecodeCase, nexus, strings

COUNTS = np.arange(6).reshape(2, 3)


class Plots(DecodeCase):
    def write(self, attributes, **fields):
        with self.create() as f:
            nexus(f, "plot", "NXdata", {"signal": "counts", **attributes}, **{"counts": COUNTS, **fields})

    def test_axes_label_the_signal_and_its_errors(self):
        self.write({"axes": strings(".", "angle"), "q_indices": 1}, angle=[10, 20, 30], q=[0.5, 1.0, 1.5],
                   counts_errors=COUNTS / 2)
        self.assertEqual(self.csv("plot/counts", "plot/counts_errors", "--slice", "1,1:"),
                         ["dim0,angle,q,counts,counts_errors", "1,20,1.0,4,2.0", "1,30,1.5,5,2.5"])
        self.assertEqual(self.noted("export", "plot/counts", "--at", "q=1.4", "--format", "json")[0],
                         ["[2,5]"])
        self.assertEqual(self.listing()["/plot/counts"]["decoded"]["dimensions"], [None, "angle"])

    def test_indices_place_an_axis(self):
        self.write({"axes": "angle", "angle_indices": [1], "r_indices": [0, 1]}, angle=[10, 20, 30],
                   r=COUNTS * 7)
        self.assertEqual(self.csv("plot/counts", "--slice", "1,2"), ["dim0,angle,r,counts", "1,30,35,5"])

    def test_the_edges_of_bins_become_their_centres(self):
        self.write({"axes": strings("y", "tof")}, y=[1, 2], tof=[0, 1, 3, 7])
        self.assertEqual(self.csv("plot/counts", "--slice", "0,::-2"), ["y,tof,counts", "1,5.0,2", "1,0.5,0"])
        self.assertIn("tof=2.0 (index 1)", self.noted("export", "plot/counts", "--at", "tof=2.9")[1])
        self.assertEqual(self.json("plot/tof"), [0, 1, 3, 7])

    def test_the_attributes_of_older_files(self):
        with self.create() as f:
            plot = nexus(f, "plot", "NXdata", counts=COUNTS, y=[1, 2], x=[7, 8, 9])
            plot["counts"].attrs.update(signal="1", axes="y:x")
        self.assertEqual(self.csv("plot/counts", "--slice", "1,2"), ["y,x,counts", "2,9,5"])

    def test_axes_that_mark_themselves_are_placed_by_their_length(self):
        with self.create() as f:
            plot = nexus(f, "plot", "NXdata", counts=np.arange(10).reshape(2, 5), y=[1, 2],
                         angle=np.arange(5), tof=np.arange(6) * 10)
            plot["counts"].attrs["signal"] = 1
            plot["y"].attrs["axis"] = 2
            plot["angle"].attrs["axis"] = 1
            plot["tof"].attrs.update(axis="1", primary="1")
        self.assertEqual(self.csv("plot/counts", "--slice", "1,2"), ["y,tof,angle,counts", "2,25.0,2,7"])

    def test_an_axis_that_fits_two_dimensions_is_not_guessed(self):
        self.write({"axes": "x"}, counts=np.eye(2), x=[1, 2])
        lines, note = self.noted("export", "plot/counts", "--decode")
        self.assertEqual(lines, ["1.0,0.0", "0.0,1.0"])
        self.assertIn("axis x", note)

    def test_other_spellings_of_axes(self):
        for attributes in [{"axes": strings("", "x")}, {"axes": ".:x", "x_indices": "1"}, {"axes": "x"},
                           {"counts_axes": ".,x"}]:
            self.write(attributes, counts=np.arange(10).reshape(2, 5), x=np.arange(5) * 10)
            self.assertEqual(self.csv("plot/counts", "--slice", "1,2"), ["dim0,x,counts", "1,20,7"])

    def test_a_signal_in_another_file_has_the_axes_beside_its_link(self):
        with h5py.File(self.tmp / "frames.h5", "w") as f:
            f["d"] = [5, 6]
            f["plot/x"] = [-1, -2]
        self.write({"axes": "x"}, counts=h5py.ExternalLink("frames.h5", "d"), x=[1, 2])
        self.assertEqual(self.csv("plot/counts"), ["x,counts", "1,5", "2,6"])

    def test_scaling(self):
        self.write({"axes": strings("y", ".")}, counts_offset=1, counts_scaling_factor=0.5, y=[1, 2],
                   y_scaling_factor=10)
        self.assertEqual(self.csv("plot/counts", "--slice", "1,2"), ["y,dim1,counts", "20.0,2,3.0"])
        self.assertIn("is scaled", self.noted("stats", "plot/counts")[1])
        self.write({}, scaling_factor=2, offset=[1, 2, 3])
        self.assertEqual(self.json("plot/counts")[1], [6, 8, 10])
        self.write({}, counts_scaling_factor="2")
        self.assertIn("counts_scaling_factor", self.refused("plot/counts"))

    def test_a_gain_map(self):
        gain = COUNTS / 2 + 1
        self.write({}, counts_scaling_factor=gain, counts_offset=[10, 20, 30])
        expected = (COUNTS + [10, 20, 30]) * gain
        self.assertEqual(self.json("plot/counts"), expected.tolist())
        self.assertEqual(self.json("plot/counts", "--slice", "::-1,::-2"), expected[::-1, ::-2].tolist())
        self.assertEqual(self.stats("plot/counts")[0]["mean"], expected.mean())
        self.write({}, counts_scaling_factor=gain)
        with h5py.File(self.file, "r+") as f:
            f["plot/counts"].attrs["_FillValue"] = 4
        self.assertEqual(self.json("plot/counts")[1], [7.5, None, 17.5])
        self.write({}, counts_scaling_factor=[1, 2])
        self.assertIn("last dimensions", self.refused("plot/counts"))

    def test_a_bad_axis_does_not_cost_the_values(self):
        for attributes, message in [({"axes": "x"}, "axis x"), ({"axes": "x", "x_indices": 2}, "x_indices"),
                                    ({"axes": 3}, "not text"), ({"axes": strings("x", ".")}, None),
                                    ({"axes": strings(".", "absent")}, "absent")]:
            self.write(attributes, x=[1, 2, 3, 4, 5])
            lines, note = self.noted("export", "plot/counts", "--decode")
            self.assertIn(message or "does not fit", note)
            self.assertEqual(lines[-1][-1], "5")
