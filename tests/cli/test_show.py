"""The show command. Plots are read back from their text: dots from Braille, and shades from characters."""
import re

import h5py
import numpy as np
from numpy.testing import assert_array_equal

from conventions import DecodeCase, coordinate, damage_chunk, matlab, nexus, sparse, strings, variable
from harness import peak_megabytes, run
from terminal import on_terminal

RAMP = " .:-=+*#%@"
BRAILLE_BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])


class Plot:
    def __init__(self, text):
        self.text, self.lines = text, text.splitlines()
        rule = next(i for i, line in enumerate(self.lines) if "└" in line)
        left = self.lines[rule].index("└") + 1
        width = len(self.lines[rule]) - left
        rows = [line for line in self.lines[:rule] if line[left - 1:left] in ("┤", "│")]
        self.area = [row[left:left + width].ljust(width) for row in rows]
        self.left = [row[:left - 1].strip() for row in rows if row[left - 1] == "┤"]
        self.bar = [label for row in rows if (label := row[left + width + 5:])]
        self.below = self.lines[rule + 1].split()
        self.notes = "\n".join(self.lines[rule + 3:])

    @property
    def shades(self):
        """From 1 to 9, and 0 for no value."""
        return np.array([[RAMP.index(c) for c in row] for row in self.area])

    @property
    def corners(self):
        return self.shades[[0, -1]][:, [0, -1]].tolist()

    @property
    def dots(self):
        return np.block([[BRAILLE_BITS & (0 if c == " " else ord(c) - 0x2800) for c in row]
                         for row in self.area]) > 0


class ShowCase(DecodeCase):
    def store(self, values, **more):
        with self.create() as f:
            f.create_dataset("d", data=values, **more)

    def show(self, *args):
        return Plot(self.output("show", self.file, *args).decode())

    def refused(self, *args):
        return self.refusal("show", self.file, *args)


class Lines(ShowCase):
    def test_points_are_joined_but_not_across_a_gap(self):
        self.store([0, 10, np.nan, 5, 5])
        plot = self.show()
        self.assertEqual((plot.left, plot.below), (["10", "5", "0"], ["0", "1", "2", "3", "4"]))
        dots = plot.dots
        height, width = dots.shape
        quarter = round((width - 1) / 4)
        self.assertTrue(dots[-1, 0] and dots[0, quarter] and dots[:, :quarter + 1].any(axis=1).all())
        self.assertFalse(dots[:, quarter + 1:3 * quarter - 1].any())
        self.assertTrue(dots[height // 2, 3 * quarter + 1:].all())
        assert_array_equal(self.show("--flip").dots[:, quarter], dots[::-1, quarter])
        self.assertEqual(self.show("--slice", "::-1").below, ["4", "3", "2", "1", "0"])

    def test_one_value_in_a_million_still_shows(self):
        values = np.zeros(10**6)
        values[[250_000, 750_001]] = 8, -8
        self.store(values, chunks=(999,))
        dots = self.show().dots
        self.assertEqual([round(np.flatnonzero(row).item() / len(row), 1) for row in dots[[0, -1]]],
                         [0.2, 0.7])

    def test_a_mark_does_not_flatten_the_line(self):
        values = np.linspace(0, 2, 101)
        values[40:60] = -999
        self.store(values)
        plot = self.show()
        self.assertEqual(plot.left, ["2", "1", "0"])
        self.assertIn("from -999 to 2", plot.notes)
        self.assertEqual(self.show("--range", "0%,100%").left, ["2", "-498.5", "-999"])
        ignoring = self.show("--ignore", "-999")
        self.assertEqual(ignoring.notes, "values run from 0 to 2")
        self.assertFalse(ignoring.dots[:, ignoring.dots.shape[1] // 2].any())

    def test_log(self):
        self.store([1, 100, 10000])
        plot = self.show("--log")
        self.assertEqual(plot.left, ["10000", "100", "1"])
        rows, columns = np.nonzero(plot.dots)
        self.assertLess(np.corrcoef(rows, columns)[0, 1], -0.999)

    def test_close_values_get_the_digits_that_tell_them_apart(self):
        self.store([1000.001, 1000.003])
        self.assertEqual(self.show().left, ["1000.003", "1000.002", "1000.001"])

    def test_large_integers_keep_their_digits(self):
        stamps = [1_700_000_000_000_000_001 + i for i in (0, 10, 20)]
        with self.create() as f:
            nexus(f, "plot", "NXdata", {"signal": "n", "axes": "t"}, n=np.arange(3) + 2**62, t=stamps)
        plot = self.show()
        self.assertEqual(plot.left, [str(2**62 + i) for i in (2, 1, 0)])
        self.assertEqual((plot.below[0], plot.below[-1]), (str(stamps[0]), str(stamps[2])))
        self.assertEqual(plot.notes, f"values run from {2**62} to {2**62 + 2}")

    def test_extreme_and_constant_values(self):
        for values, labels in [([-1e308, 1e308], ["1e+308", "0", "-1e+308"]), ([7, 7], ["7"]),
                               ([np.inf, 1, 3, -np.inf], ["3", "2", "1"])]:
            self.store(values)
            self.assertEqual(self.show().left, labels)

    def test_a_field_of_a_compound(self):
        self.store(np.array([(1, (5, b"a")), (3, (9, b"b"))],
                            [("id", "u1"), ("at", [("x", ">f4"), ("tag", "S1")])]))
        self.assertEqual(self.show("--field", "at.x").left, ["9", "7", "5"])
        self.assertIn("--field and one of id, at.x", self.refused("d"))


class Maps(ShowCase):
    def test_without_coordinates_row_0_is_at_the_top(self):
        self.store([[0, 4], [np.nan, 8]])
        plot = self.show()
        self.assertEqual((plot.corners, plot.left, plot.below), ([[1, 5], [0, 9]], ["0", "1"], ["0", "1"]))
        self.assertEqual(plot.bar, ["8", "4", "0"])
        self.assertEqual(self.show("--flip").corners, [[0, 9], [1, 5]])
        self.assertEqual(self.show("--slice", ":,::-1").corners, [[5, 1], [9, 0]])
        self.assertEqual(self.show("--range", "4,", "--ignore", 0).corners, [[0, 1], [0, 9]])

    def test_each_point_is_the_peak_of_its_counts_however_they_are_stored(self):
        random = np.random.default_rng(0)
        values = (random.integers(1, 9, (300, 470)) * (random.random((300, 470)) < 0.005)).astype("i4")
        self.check_blocks(values, "int32", lambda block: block.max() + 1)

    def test_each_point_is_the_mean_of_other_values_however_they_are_stored(self):
        random = np.random.default_rng(0)
        values = (np.arange(470) / 30 * random.integers(0, 2, (300, 470))).astype("f4")
        self.check_blocks(values, "single",
                          lambda block: 1 + min(round(block.mean() / 8 * 254), 254) * 9 // 255)

    def check_blocks(self, values, matlab_class, shade_of):
        values[100:200] = 0
        with self.create() as f:
            f["plain"] = values
            f.create_dataset("chunked", values.shape, values.dtype, chunks=(7, 33), compression="gzip")
            f["chunked"][:100], f["chunked"][200:] = values[:100], values[200:]
            f["cube"] = np.stack([values * 0, values], axis=2)
            f.create_dataset("tall", data=values, chunks=(300, 1))
            matlab(f, "transposed", matlab_class, values)
            sparse(f, "csr", values, "csr")
            sparse(f, "csc", values, "csc")
        rows, columns = self.show("plain").shades.shape
        shades = [[shade_of(block) for block in np.split(band, np.arange(1, columns) * 470 // columns, 1)]
                  for band in np.split(values, np.arange(1, rows) * 300 // rows)]
        for args in (["plain"], ["chunked"], ["chunked", "--threads", 1], ["cube", "--slice", "...,1"],
                     ["tall"],
                     ["transposed"], ["csr"], ["csc"]):
            assert_array_equal(self.show(*args, "--range", "0,8").shades, shades, str(args))

    def test_half_of_a_field_is_no_outlier(self):
        noise = np.random.default_rng(0).normal(0, 0.1, (400, 600)).clip(-0.4, 0.4)
        for half in np.s_[:190], np.s_[:, :290]:
            field = noise.copy()
            field[half] = -5
            self.store(field)
            plot = self.show()
            self.assertEqual((plot.bar[-1], plot.corners[0][0], plot.corners[1][1]), ("-5", 1, 9))
            self.assertRegex(plot.notes, "is the mean of .*\nvalues run from -5 to 0.4$")

    def test_a_gap_mark_does_not_flatten_means(self):
        field = np.tile(np.linspace(0, 1, 600), (400, 1))
        field[103:217] = -9999
        self.store(field)
        plot = self.show()
        self.assertEqual(plot.corners, [[1, 9], [1, 9]])
        self.assertIn("from -9999 to 1, beyond the scale", plot.notes)

    def test_a_colour_image_is_one_picture(self):
        image = np.zeros((5, 6, 3))
        image[0, -1], image[-1, 0, 2] = 240, 240
        with_alpha = np.dstack([image, np.full((5, 6), 255)])
        for values, attributes in [(image, {"interpretation": "rgb-image"}), (image.astype("u1"), {}),
                                   (with_alpha, {"interpretation": "rgba-image"}),
                                   (image.transpose(2, 0, 1), {"IMAGE_SUBCLASS": "IMAGE_TRUECOLOR",
                                                               "INTERLACE_MODE": "INTERLACE_PLANE"})]:
            with self.create() as f:
                f.create_dataset("d", data=values).attrs.update(attributes)
            plot = self.show()
            self.assertEqual((plot.corners, plot.notes),
                             ([[1, 9], [4, 1]], "the brightness of a colour image\nvalues run from 0 to 240"))
        self.store(np.stack([image, image]).astype("u1"))
        self.assertIn("first of 2 frames; for another, use --slice 1,:,:,:", self.show().notes)

    def test_large_integers_are_told_apart(self):
        self.store(np.array([[0, 4], [2, 8]], "u8") + np.uint64(2**63 + 1))
        plot = self.show()
        self.assertEqual((plot.corners, plot.bar[0]), ([[1, 5], [3, 9]], str(2**63 + 9)))
        self.assertEqual(self.show("--ignore", 2**63 + 1, "--range", f",{2**63 + 5}").corners,
                         [[0, 9], [1, 9]])

    def test_a_value_to_ignore_that_the_type_lacks_is_named(self):
        for dtype, value in ("u2", "-1"), ("i4", "0.5"), ("f4", "1e-300"), ("f4", "1e300"):
            self.store(np.array([[0, 4], [1, 8]], dtype))
            lines, warning = self.noted("show", "--ignore", value)
            self.assertEqual(Plot("\n".join(lines)).corners, [[1, 5], [2, 9]])
            self.assertIn(f"cannot hold {value}", warning)

    def test_a_detector_frame_keeps_its_contrast_and_its_peaks(self):
        frame = np.tile(np.arange(9000, 10000, dtype="u4"), (1000, 1))
        frame[400:500] = 2**32 - 1
        frame[10, 10], frame[990, 990] = 10**6, 0
        self.store(frame)
        plot = self.show()
        self.assertEqual(plot.corners, [[9, 9], [1, 1]])
        self.assertEqual(set(plot.shades[3]), set(range(1, 10)))
        self.assertIn("from 0 to 4294967295", plot.notes)

    def test_what_was_never_written_takes_no_time_or_memory(self):
        with self.create() as f:
            f.create_dataset("d", (10**7, 10**7), "i2", chunks=(100, 100))[-1, 0] = 5
            f["small"] = [[1, 2], [3, 4]]
        self.assertEqual(self.show("d").corners, [[1, 1], [9, 1]])
        self.assertLess(peak_megabytes("show", self.file, "d"),
                        peak_megabytes("show", self.file, "small") + 50)

    def test_lost_values_are_blank_and_reported(self):
        self.store([[1, 2], [3, 4]], chunks=(1, 2), fletcher32=True)
        damage_chunk(self.file, "d", 1)
        done = run("show", self.file, "d")
        self.assertEqual((done.returncode, Plot(done.stdout.decode()).corners), (1, [[1, 9], [0, 0]]))
        self.assertIn(b"from (1,0) to (1,1)", done.stderr)


class Grids(ShowCase):
    def setUp(self):
        super().setUp()
        with self.create() as f:
            coordinate(f, "time", [0, 1, 2], units="days since 2020-02-28", bounds="edges")
            coordinate(f, "lat", [-10.0, 10.0], units="degrees_north")
            coordinate(f, "lon", [170.0, -170.0], units="degrees_east")
            variable(f, "edges", ["time", "lat"], np.zeros((3, 2)))
            packed = np.array([[[0, 8], [-1, 16]], [[16, 0], [2, 0]], [[0, 0], [4, 0]]], "i2")
            variable(f, "sst", ["time", "lat", "lon"], packed, units="K", long_name="Sea temperature",
                     scale_factor=0.5, add_offset=280.0, _FillValue=np.int16(-1))

    def test_the_only_data_variable_is_decoded_with_north_up(self):
        plot = self.show()
        self.assertEqual(plot.lines[:3],
                         ["/sst  Sea temperature  [K]", "at time=2020-02-28", "lat [degrees_north]"])
        self.assertEqual((plot.corners, plot.left, plot.below),
                         ([[0, 9], [1, 5]], ["10", "-10"], ["170", "-170"]))
        self.assertEqual(plot.bar, ["288", "284", "280"])
        self.assertEqual(plot.notes, "values run from 280 to 288\n"
                                     "first of 3 frames; for another, use --slice 1,:,: or --at time=VALUE")
        self.assertEqual(self.show("--slice", "1,:,:").corners, [[2, 1], [9, 1]])
        self.assertEqual(self.show("sst", "--no-decode").bar, ["16", "7.5", "-1"])

    def test_a_series_at_one_place(self):
        lines, note = self.noted("show", "--at", "lat=9,lon=171")
        plot = Plot("\n".join(lines))
        self.assertEqual((plot.lines[1], plot.below),
                         ("at lat=10, lon=170", ["2020-02-28", "2020-02-29", "2020-03-01"]))
        self.assertIn("lat=10.0 (index 1)", note)

    def test_other_layouts(self):
        with h5py.File(self.file, "r+") as f:
            values = [[0, 4], [np.nan, 8]]
            variable(f, "turned", ["lon", "lat"], values)
            coordinate(f, "depth", [5, 50], positive="down")
            coordinate(f, "south", [10, -10])
            variable(f, "section", ["depth", "south"], values)
            variable(f, "nav_lat", ["depth", "south"], [[50, 51], [60, 61]], units="degrees_north")
            variable(f, "swath", ["depth", "south"], values, coordinates="nav_lat")
        self.assertEqual(self.show("turned").corners, [[5, 9], [1, 0]])
        self.assertEqual(self.show("section").corners, [[5, 1], [9, 0]])
        self.assertEqual(self.show("swath").corners, [[9, 0], [5, 1]])

    def test_uneven_coordinates_are_named(self):
        with h5py.File(self.file, "r+") as f:
            f["time"][2] = 100
        self.assertIn("time is not evenly spaced", self.show("--slice", ":,0,0").notes)

    def test_several_variables_are_listed(self):
        with h5py.File(self.file, "r+") as f:
            variable(f, "wind", ["time"], [1, 2, 3], units="m/s")
            f.update(note="text", height=2.0)
        done = run("show", self.file)
        self.assertEqual((done.returncode, done.stdout),
                         (1, b"/sst   3x2x2  float64  [K]\n/wind  3  int64  [m/s]\n"))
        self.assertIn(b"give the PATH", done.stderr)


class NeXus(ShowCase):
    def setUp(self):
        super().setUp()
        with self.create() as f:
            for name in "first", "second":
                entry = nexus(f, name, "NXentry")
                nexus(entry, "a", "NXdata", {"signal": "y", "axes": "x"}, y=[1, 3], x=[0, 10, 20],
                      errors=[1, 1])
                nexus(entry, "b", "NXdata", monitor=[4, 5])["monitor"].attrs["signal"] = 1
                entry["a/x"].attrs["units"] = "mm"

    def set_defaults(self, root, entry):
        with h5py.File(self.file, "r+") as f:
            f.attrs["default"], f["second"].attrs["default"] = root, entry

    def test_the_default_plot(self):
        plot = self.show()
        self.assertEqual((plot.lines[0], plot.below, plot.lines[-2].strip()),
                         ("/first/a/y", ["5", "15"], "x [mm]"))
        self.set_defaults("second", "b")
        self.assertEqual([self.show(*path).lines[0] for path in ([], ["first"], ["second/a"])],
                         ["/second/b/monitor", "/first/a/y", "/second/a/y"])

    def test_cansas_needs_no_nexus_classes(self):
        with self.create() as f:
            f.update({"run/curve/I": [9, 4], "run/curve/Q": [0.5, 1]})
            f["run"].attrs["canSAS_class"] = "SASentry"
            f["run/curve"].attrs.update(canSAS_class="SASdata", signal="I", I_axes="Q")
        plot = self.show()
        self.assertEqual((plot.lines[0], plot.below), ("/run/curve/I", ["0.5", "1"]))

    def test_a_default_that_leads_nowhere_is_named(self):
        for target, message in ("gone", b"to be at /second/gone"), ("/second", b"circle"):
            self.set_defaults("second", target)
            done = run("show", self.file)
            self.assertEqual(done.returncode, 1)
            self.assertIn(message, done.stderr)
            self.assertIn(b"/first/a/y", done.stdout)


class Terminals(ShowCase):
    def test_plots_fit(self):
        for values in np.arange(1e4) * 1e-9, np.arange(1e4).reshape(20, 5, 100) * -1e-9:
            self.store(values)
            for columns, lines in (70, 20), (200, 60):
                plot = Plot(on_terminal("show", self.file, columns=columns, lines=lines))
                self.assertLess(len(plot.lines), lines)
                self.assertIn(max(map(len, plot.lines)), range(columns * 3 // 4, columns + 1))

    def test_colours(self):
        self.store([[0, 8], [np.nan, 8]])
        for depth, least, most in ("", "5;53", "5;226"), ("truecolor", "2;68;1;84", "2;253;231;37"):
            rows = re.findall("[┤│]\033.0m(.*?)\033.0m",
                              on_terminal("show", self.file, colour=True, depth=depth))
            self.assertRegex(rows[0], f"^\033.38;{least}m\033.48;{least}m▀+\033.38;{most}m\033.48;{most}m▀+$")
            self.assertRegex(rows[-1], f"^ +\033.38;{most}m\033.48;{most}m▀+$")

    def test_text_from_the_file_cannot_steer_the_terminal(self):
        evil = "\033[2J"
        with self.create() as f:
            coordinate(f, "x" + evil, strings(evil, "b"))
            coordinate(f, "y" + evil, [1, 2], units=evil)
            for name in "v" + evil, "w":
                variable(f, name, ["x" + evil, "y" + evil, "x" + evil], np.zeros((2, 2, 2)), units=evil,
                         long_name=evil)
        for args in ["show"], ["show", "v" + evil], ["ls", "--decode"], ["stats", "--decode"]:
            shown = on_terminal(args[0], self.file, *args[1:])
            self.assertIn("[2J", shown)
            self.assertNotIn("\033", shown)


class Mistakes(ShowCase):
    def test_each_has_its_cause(self):
        with self.create() as f:
            f.update(words=strings("a", "b"), one=1, gaps=[np.nan, np.nan], down=[-1, -2],
                     type=np.dtype("i4"))
            f.create_group("empty")
        for args, message in [(["words"], "type string; expected numbers"), (["one"], "one value"),
                              (["down", "--slice", "5:"], "no values in that part"),
                              (["gaps"], "no finite value"),
                              (["down", "--log"], "no positive value"),
                              (["down", "--range", "0,"], "from 0 down to -1"),
                              (["down", "--field", "x"], "compound"), (["type"], "is a datatype"),
                              (["empty"], "no dataset"), (["dawn"], "did you mean '/down'"),
                              (["a", "b"], "one FILE"),
                              (["down", "--no-decode", "--at", "x=1"], "--slice")]:
            self.assertIn(message, self.refused(*args))
