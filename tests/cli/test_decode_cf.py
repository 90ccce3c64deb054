"""--decode and --at on netCDF-4 and the CF conventions."""
import json

import h5py
import numpy as np
from numpy.testing import assert_array_equal

from conventions import DecodeCase, bare_dimension, coordinate, damage_chunk, variable
from harness import run


class Values(DecodeCase):
    def write(self, values, **attributes):
        with self.create() as f:
            f["v"] = values
            f["v"].attrs.update(attributes)

    def test_packed_and_missing(self):
        self.write(np.array([2, -99, 5, -98], ">i2"), scale_factor=0.5, add_offset=10.0,
                   _FillValue=np.int16(-99), missing_value=np.array([-98, 7], "i2"))
        self.assertEqual(self.csv("v"), ["11.0", '""', "12.5", '""'])
        self.assertEqual(self.json("v"), [11, None, 12.5, None])
        assert_array_equal(self.npy("v"), [11, np.nan, 12.5, np.nan])
        [s] = self.stats("v")
        self.assertEqual([s[k] for k in ("count", "missing", "nan", "mean", "max_at")], [4, 2, 0, 11.75, [2]])
        self.assertIn(b"of which 2 missing", self.output("stats", self.file, "--decode"))

    def test_unpacked_type(self):
        for stored, factor, expected in [("i2", "f4", "f4"), ("i4", "f4", "f8"), ("u1", "f8", "f8"),
                                         ("f8", "f4", "f8"), ("i2", "i2", "f8")]:
            self.write(np.array([3], stored), scale_factor=np.array(2, factor))
            self.assertEqual((self.npy("v").dtype, self.json("v")), (expected, [6]))

    def test_integers_keep_their_digits_beside_a_gap(self):
        self.write(np.array([[2**62 + 1, -1], [-1, 4]]), _FillValue=-1)
        self.assertEqual(self.csv("v"), [f"{2**62 + 1},", ",4"])

    def test_markers_of_another_type(self):
        self.write(np.array([1e20, 1], "f4"), missing_value=1e20)
        self.assertEqual(self.json("v"), [None, 1])
        self.write(np.array([127, 0, 1], "i1"), missing_value=[1e20, 0.5])
        self.assertEqual(self.json("v"), [127, 0, 1])

    def test_unsigned(self):
        for fill in np.int8(-1), np.int16(255):
            self.write(np.array([-2, -1, 1], "i1"), _Unsigned="true", _FillValue=fill)
            self.assertEqual(self.json("v"), [254, None, 1])
        self.write(np.array([254], "u1"), _Unsigned="false")
        self.assertEqual(self.json("v"), [-2])

    def test_an_enum_keeps_its_names(self):
        cloud = h5py.enum_dtype({"clear": 1, "unknown": 258}, ">i2")
        self.write(np.array([1, 258], cloud), _FillValue=np.array(258, cloud))
        self.assertEqual(self.json("v"), ["clear", None])

    def test_strings_may_be_missing(self):
        for dtype in "S4", h5py.string_dtype():
            self.write(np.array([b"NA", b"NAT", b"", b"?"], dtype), _FillValue="NA", missing_value="?")
            self.assertEqual(self.json("v"), [None, "NAT", "", None])

    def test_an_absent_duration(self):
        self.write([3, -2**63], units="hours", dtype="timedelta64[ns]")
        self.assertEqual(self.json("v"), [3, None])

    def test_lost_values_are_not_counted_as_missing(self):
        with self.create() as f:
            f.create_dataset("v", data=[1, -1, 2, 3, -1, 9], chunks=(2,),
                             fletcher32=True).attrs["_FillValue"] = -1
        damage_chunk(self.file, "v", 1)
        [s] = json.loads(run("stats", self.file, "--decode", "--json").stdout)
        self.assertEqual([s[k] for k in ("count", "missing", "lost", "max_at")], [4, 2, 2, [5]])

    def test_no_value_is_given_without_its_packing(self):
        for name, value in ("scale_factor", "half"), ("scale_factor", [1.0, 2.0]), ("add_offset", np.nan):
            self.write([1], **{name: value})
            self.assertIn(name, self.refused("v"))
            self.assertIn(name, self.refusal("stats", self.file, "--decode"))
            self.assertEqual(self.output("export", self.file, "v"), b"1\n")

    def test_another_bad_attribute_costs_a_warning(self):
        for name, value, expected in [("missing_value", "-999", [4, None]), ("_FillValue", "n/a", [4, -999]),
                                      ("scale_factor", "0.5", [2, -499.5]), ("_Unsigned", "maybe", [4, -999]),
                                      ("_Unsigned", 3, [4, -999]), ("valid_range", [1], [4, -999]),
                                      ("valid_min", "low", [4, -999])]:
            self.write([4, -999], **{name: value})
            lines, warning = self.noted("export", "v", "--decode", "--format", "json")
            self.assertEqual(json.loads(lines[0]), expected)
            self.assertIn("warning: /v: the attribute " + name, warning)

    def test_a_marker_beyond_the_type_masks_nothing(self):
        self.write(np.array([0, np.inf, 3.4028235e38], "f4"), missing_value=[1e-300, 1e300])
        self.assertEqual(self.stats("v")[0]["missing"], 0)

    def test_the_default_fill_of_netcdf_is_missing(self):
        fills = {"i2": -32767, ">i4": -2**31 + 1, "i8": -2**63 + 2, "u2": 2**16 - 1, "u4": 2**32 - 1,
                 "u8": 2**64 - 2, "f4": 9.969209968386869e36, ">f8": 9.969209968386869e36}
        with self.create() as f:
            f.attrs["_NCProperties"] = "version=2"
            for dtype, fill in fills.items():
                f[dtype] = f["time" + dtype] = np.array([7, fill], dtype)
                f["time" + dtype].attrs["units"] = "days since 2020-05-01"
            f.update(byte=np.array([-127], "i1"), own=np.array([-32767, 0], "i2"), nan=[np.nan])
            f["own"].attrs["_FillValue"] = np.int16(0)
        for dtype in fills:
            self.assertEqual((self.json(dtype), self.json("time" + dtype)),
                             ([7, None], ["2020-05-08T00:00:00", None]), dtype)
        self.assertEqual([self.json(name) for name in ("byte", "own", "nan")],
                         [[-127], [-32767, None], ["NaN"]])
        self.assertEqual(self.stats("f4")[0]["mean"], 7)

    def test_the_default_fill_is_data_outside_netcdf(self):
        with self.create() as f:
            f.create_dataset("pixels", (1,), "u2", fillvalue=65535).attrs["units"] = "counts"
            f.create_dataset("old_netcdf", (1,), "i2", fillvalue=-32767)
        self.assertEqual((self.json("pixels"), self.json("old_netcdf")), ([65535], [None]))

    def test_a_valid_range_of_the_stored_type(self):
        values = np.array([-5, 0, 10, 11], ">i2")
        for attributes, expected in [({"valid_range": np.array([0, 10], "i2")}, [None, 0, 10, None]),
                                     ({"valid_min": np.int16(0)}, [None, 0, 10, 11]),
                                     ({"valid_max": np.int16(10), "add_offset": 1.0}, [-4, 1, 11, None]),
                                     ({"valid_range": [0.0, 10.0], "add_offset": 1.0}, [-4, 1, 11, 12]),
                                     ({"valid_range": np.array([1, -6], "i2"), "_Unsigned": "true"},
                                      [None, None, 10, 11])]:
            self.write(values, **attributes)
            self.assertEqual(self.json("v"), expected, attributes)
        self.write(np.array([0.1, 0.2, -np.inf], "f4"), valid_max=np.float32(0.1))
        self.assertEqual(self.json("v"), [0.1, None, "-Infinity"])

    def test_npy_rounds_no_integer(self):
        self.write([2**62 + 1, 4], _FillValue=-1)
        self.assertEqual((self.npy("v").dtype, self.npy("v").tolist()), ("i8", [2**62 + 1, 4]))
        self.write([2**62 + 1, -1, 2**62], _FillValue=-1)
        self.assertIn("--format csv", self.refused("v", "--format", "npy"))
        assert_array_equal(self.npy("v", "--slice", "1:"), [np.nan, 2.0**62])

    def test_npy_keeps_the_integers_of_a_variable_without_a_marker(self):
        self.write(np.array([1, -32767], "i2"), _Netcdf4Dimid=0)
        self.assertEqual(self.npy("v", "--slice", ":1").dtype, "i2")
        assert_array_equal(self.npy("v"), np.array([1, np.nan], "f4"), strict=True)

    def test_one_line_says_that_there_is_no_convention(self):
        self.write([1])
        for args in ["export", "v"], ["export", "/"], ["stats"]:
            self.assertIn("found no convention", self.noted(*args, "--decode")[1])

    def test_one_line_says_that_decoding_would_change_values(self):
        with self.create() as f:
            for name in "ab":
                f[name] = [4]
                f[name].attrs["scale_factor"] = 0.5
            f["same"] = [1.0]
            f["same"].attrs.update(_FillValue=np.nan, units="K")
        lines, note = self.noted("export", "a", "b")
        self.assertEqual(lines, ["a,b", "4,4"])
        self.assertRegex(note, "/a is packed.*--decode")
        self.assertIn("--decode", self.noted("stats")[1])
        self.assertEqual(self.output("export", self.file, "same"), b"1.0\n")

    def test_a_huge_unwritten_variable_is_summed_up_at_once(self):
        with self.create() as f:
            d = f.create_dataset("v", (10**6, 10**6), "i2", chunks=(10, 10), fillvalue=-1)
            d.attrs.update(_FillValue=np.int16(-1), scale_factor=2.0)
            d[5, 7] = 3
        [s] = self.stats("v")
        self.assertEqual((s["missing"], s["mean"], s["min_at"]), (10**12 - 1, 6, [5, 7]))


class Times(DecodeCase):
    def write(self, values, units, calendar=None):
        with self.create() as f:
            f["t"] = values
            f["t"].attrs["units"] = units
            if calendar:
                f["t"].attrs["calendar"] = calendar

    def test_calendars(self):
        for calendar, date in [("standard", "1900-03-01"), ("proleptic_gregorian", "1900-03-01"),
                               ("julian", "1900-02-29"), ("NoLeap", "1900-03-01"), ("366_day", "1900-02-29"),
                               ("360_day", "1900-02-30")]:
            self.write([59], "days since 1900-01-01", calendar)
            self.assertEqual(self.json("t"), [date + "T00:00:00"], calendar)

    def test_the_standard_calendar_is_julian_before_1582(self):
        self.write([0, 1], "days since 1582-10-04")
        self.assertEqual(self.json("t"), ["1582-10-04T00:00:00", "1582-10-15T00:00:00"])
        self.write([17067072.0], "hours since 1-1-1 00:00:0.0")
        self.assertEqual(self.json("t"), ["1948-01-01T00:00:00"])

    def test_spellings(self):
        for units, time in [("seconds since 1992-10-8 15:15:42.5 -6:00", "1992-10-08T21:15:43.500"),
                            ("Hours Since 2000-01-01T00:00:00Z", "2000-01-01T01:00:00"),
                            ("min since 2000-01-01 12:00 UTC", "2000-01-01T12:01:00"),
                            ("s since 2000-01-01 00:00:00 0:00", "2000-01-01T00:00:01"),
                            ("d since 2000-01-01T05:30:00+0530", "2000-01-02T00:00:00"),
                            ("days  since 20000301", "2000-03-02T00:00:00"),
                            ("days since 20000301T060000", "2000-03-02T06:00:00"),
                            ("day since 2000/03/01 6", "2000-03-02T06:00:00"),
                            ("days since 2000-03", "2000-03-02T00:00:00"),
                            ("s since 2000-01-01 00:00:00 (UTC)\n", "2000-01-01T00:00:01"),
                            ("days since 15-FEB-1901 06:00", "1901-02-16T06:00:00"),
                            ("ms since 2000", "2000-01-01T00:00:00.001"),
                            ("ds since 2000", "2000-01-01T00:00:00.100"),
                            ("hs since 2000", "2000-01-01T00:01:40"),
                            ("Ms since 2000", "2000-01-12T13:46:40"),
                            ("days since -4713-01-01 12:00", "-4713-01-02T12:00:00")]:
            self.write([1], units)
            self.assertEqual(self.json("t"), [time], units)

    def test_nanoseconds_are_exact(self):
        self.write([1600000000123456789, -1, -2**63], "nanoseconds since 1970-01-01")
        times = ["2020-09-13T12:26:40.123456789", "1969-12-31T23:59:59.999999999", None]
        self.assertEqual(self.json("t"), times)
        assert_array_equal(self.npy("t"), np.array(times, "M8[ns]"))

    def test_fractions_and_gaps(self):
        self.write([1 / 3, -0.25, np.nan, 9.969209968386869e36], "days since 2000-01-01")
        self.assertEqual(self.json("t"), ["2000-01-01T08:00:00", "1999-12-31T18:00:00", None, None])
        [s] = self.stats("t")
        self.assertEqual((s["min"], s["mean"], s["missing"]),
                         ("1999-12-31T18:00:00", "2000-01-01T01:00:00", 2))

    def test_a_model_calendar_is_text_in_npy(self):
        self.write([1.5], "months since 2000-01-15", "360_day")
        self.assertEqual(self.npy("t").tolist(), ["2000-02-30T00:00:00"])

    def test_nothing_is_guessed(self):
        for units, calendar, value, message in [
                ("months since 2000-01-01", None, 1, "no fixed length"),
                ("days since 2001-02-29", None, 1, "no 2001-02-29 in the standard calendar"),
                ("days since 1582-10-10", None, 1, "no 1582-10-10"),
                ("days since 0000-01-01", None, 1, "no 0000"),
                ("days since launch", None, 1, "'launch' is not a time"),
                ("days since 01-02-2003", None, 1, "not a time"),
                ("days since 01-Feb-03", None, 1, "not a time"),
                ("days since 2000-01-01 EST", None, 1, "not a time"),
                ("days since 2000-01-01", "lunar", 1, "'lunar'"),
                ("days since 2000-01-01", "tai", 1, "'tai'"),
                ("days since 2000-01-01", None, 1e30, "too far")]:
            self.write([value], units, calendar)
            self.assertIn(message, self.refused("t"))

    def test_a_calendar_of_its_own_is_refused(self):
        with self.create() as f:
            bare_dimension(f, "two", 2)
            coordinate(f, "t", [40], units="days since 1-1-1", month_lengths=[34] * 12, bounds="ends")
            variable(f, "ends", ["t", "two"], [[39, 41]])
        for name in "t", "ends":
            self.assertIn("month_lengths", self.refused(name))

    def test_bounds_have_the_calendar_of_any_coordinate(self):
        units = "days since 1850-01-01"
        with self.create() as f:
            bare_dimension(f, "step", 1)
            bare_dimension(f, "two", 2)
            variable(f, "centre", ["step"], [36015], units=units, calendar="360_day", bounds="of_centre")
            variable(f, "of_centre", ["step", "two"], [[36000, 36030]], units=units)
            variable(f, "season", ["step"], [36515], units=units, calendar="noleap", climatology="of_season")
            variable(f, "of_season", ["step", "two"], [[36500, 36531]])
            variable(f, "once", [], 36015, units=units, calendar="360_day", bounds="of_once")
            variable(f, "of_once", ["two"], [36000, 36030])
        january = ["1950-01-01T00:00:00", "1950-02-01T00:00:00"]
        self.assertEqual([self.json("of_centre")[0], self.json("of_season")[0], self.json("of_once")],
                         [january] * 3)


class Stations(DecodeCase):
    def setUp(self):
        super().setUp()
        with self.create() as f:
            bare_dimension(f, "station", 4)
            bare_dimension(f, "letters", 8)
            names = np.array([b"Z\xfcrich", b"Oslo    ", b"Alert", b"lost"]).view("S1").reshape(4, 8)
            variable(f, "name", ["station", "letters"], names, _Encoding="ISO-8859-1")
            variable(f, "lat", ["station"], [47.0, 60, 82, -999])
            variable(f, "lon", ["station"], [8.0, 11, 298, -999])
            variable(f, "rain", ["station"], [1, 2, 3, 4], coordinates="name lat lon")

    def taken(self, at):
        lines, note = self.noted("export", "rain", "--at", at, "--format", "json")
        return json.loads(lines[0]), note

    def test_names_in_latin_1_and_with_padding(self):
        self.assertEqual(self.json("name")[:2], ["Zürich", "Oslo    "])
        self.assertEqual([self.taken(at)[0] for at in ("name=Zürich", "name=Oslo")], [1, 2])

    def test_another_encoding_is_named(self):
        with h5py.File(self.file, "r+") as f:
            f["name"].attrs["_Encoding"] = "koi8-r"
        self.assertIn("'koi8-r'", self.noted("export", "name", "--decode", "--slice", "1:")[1])

    def test_the_nearest_station(self):
        self.assertIn("at lat=60.0, lon=11.0 (index 1, 111.2 km away)", self.taken("lon=11,lat=59")[1])
        # Near the pole a longitude counts for little, and -999 is 81 on a circle.
        self.assertEqual([self.taken(at)[0] for at in ("lat=82,lon=-62", "lat=85,lon=11", "lat=81,lon=81")],
                         [3, 3, 3])
        self.assertIn("no range", self.refused("rain", "--at", "lat=40..50,lon=8"))
        self.assertIn("beyond a pole", self.refused("rain", "--at", "lat=298,lon=82"))


class OtherGrids(DecodeCase):
    def test_the_nearest_point_of_a_curvilinear_grid(self):
        with self.create() as f:
            for name, length in ("time", 2), ("y", 2), ("x", 3):
                bare_dimension(f, name, length)
            variable(f, "nav_lat", ["y", "x"], [[10, 11, 12], [20, 21, 0]], units="degrees_north",
                     _FillValue=0)
            variable(f, "nav_lon", ["y", "x"], [[170, 179, -170]] * 2, units="degrees_east")
            variable(f, "tos", ["time", "y", "x"], np.arange(12).reshape(2, 2, 3),
                     coordinates="nav_lat nav_lon")
        lines, note = self.noted("export", "tos", "--at", "nav_lat=20,nav_lon=-179")
        self.assertEqual(lines, ["time,y,x,nav_lat,nav_lon,tos", "0,1,1,21,179,4", "1,1,1,21,179,10"])
        self.assertIn("(indices 1,1, ", note)
        self.assertIn("(indices 0,2, ", self.noted("stats", "tos", "--at", "nav_lat=9,nav_lon=190")[1])
        self.assertIn("more than one step", self.refused("tos", "--at", "nav_lat=-40,nav_lon=190"))
        self.assertIn("together", self.refused("tos", "--at", "nav_lat=20"))
        self.assertIn("already", self.refused("tos", "--slice", ":,0", "--at", "nav_lat=20,nav_lon=170"))

    def test_a_group_has_its_own_coordinate_for_a_dimension_above(self):
        with self.create() as f:
            bare_dimension(f, "y", 3)
            variable(f, "band/y", ["y"], [2, 1, 0])
            variable(f, "band/inner/v", ["y"], [7, 8, 9])
        self.assertEqual(self.noted("export", "band/inner/v", "--at", "y=2")[0], ["y,v", "2,7"])
        self.assertEqual(self.csv("band/y"), ["y", "2", "1", "0"])

    def test_times_are_chosen_as_they_are_printed(self):
        with self.create() as f:
            coordinate(f, "time", [0.5, 1 - 1e-13, 1.5 + 1e-13, 2 - 1e-13], units="days since 2020-01-01")
            variable(f, "v", ["time"], [1, 2, 3, 4])
        for at in "time=2020-01-02..2020-01-02", "time=2020-01-02T00:00:00..2020-01-02T12:00:00":
            self.assertEqual(self.noted("export", "v", "--at", at)[0],
                             ["time,v", "2020-01-02T00:00:00,2", "2020-01-02T12:00:00,3"])

    def test_a_step_is_the_one_at_that_end(self):
        with self.create() as f:
            coordinate(f, "level", [1000, 900, 100, 2, 1])
            coordinate(f, "lon", [170, 180, -170], units="degrees_east")
            variable(f, "v", ["level", "lon"], np.zeros((5, 3)))
        for at, index in ("level=1090", 0), ("level=400", 2), ("level=0", 4), ("lon=195", 2):
            self.assertIn(f"(index {index})", self.noted("export", "v", "--at", at)[1])
        for at in "level=-5", "level=1101":
            self.assertIn("more than one step", self.refused("v", "--at", at))

    def test_a_longitude_without_units_wraps_around(self):
        with self.create() as f:
            coordinate(f, "lon", [0, 90, 180, 270])
            variable(f, "v", ["lon"], [1, 2, 3, 4])
        self.assertEqual(self.noted("export", "v", "--at", "lon=-80")[0], ["lon,v", "270,4"])

    def test_a_range_of_longitudes_crosses_the_edge_of_the_grid(self):
        for grid, at, longitudes, values in [
                ([0, 90, 180, 270], "-90..90", [-90, 0, 90], [3, 0, 1]),
                ([0, 90, 180, 270], "270..90", [-90, 0, 90], [3, 0, 1]),
                ([0, 90, 180, 270], "-180..180", [-180, -90, 0, 90], [2, 3, 0, 1]),
                ([0, 90, 180, 270, 360], "-90..90", [-90, 0, 90], [3, 0, 1]),
                ([-180, -90, 0, 90], "90..-90", [90, 180, 270], [3, 0, 1]),
                ([170, 180, -170], "175..-165", [180, 190], [1, 2]),
                ([270, 180, 90, 0], "-90..90", [90, 0, -90], [2, 3, 0])]:
            with self.create() as f:
                coordinate(f, "x", grid, units="degrees_east")
                variable(f, "v", ["x"], np.arange(len(grid)))
            self.assertEqual(self.noted("export", "v", "--at", f"lon={at}")[0][1:],
                             [f"{x},{v}" for x, v in zip(longitudes, values)], (grid, at))
        lines, note = self.noted("stats", "v", "--at", "lon=-90..90")
        self.assertIn("lon=90..-90 (indices 2 to 0)", note)
        self.assertRegex("\n".join(lines), r"max +3\n.*at +\[3\]")


class Grids(DecodeCase):
    def setUp(self):
        super().setUp()
        with self.create() as f:
            coordinate(f, "time", [0.5, 1.5, 2.5], unlimited=True, units="days since 2019-12-31",
                       bounds="edges")
            coordinate(f, "lat", np.array([52.1, 52.0], "f4"), units="degrees_north")
            coordinate(f, "lon", [0.0, 90, 180, 270], units="degrees_east")
            for name, length in ("two", 2), ("station", 3), ("letters", 4):
                bare_dimension(f, name, length)
            variable(f, "sst", ["time", "lat", "lon"], np.arange(24, dtype="i2").reshape(3, 2, 4), units="K",
                     add_offset=100.0)
            variable(f, "edges", ["time", "two"], [[0, 1], [1, 2], [2, 3]])
            variable(f, "short", ["time", "lat"], [[1, 2]], {"maxshape": (None, 2), "fillvalue": -1},
                     _FillValue=-1)
            variable(f, "name", ["station", "letters"],
                     np.array([b"a,b", b"=x", b"last"]).view("S1").reshape(3, 4))
            variable(f, "flag", ["station"], np.array([b"g", b"b", b"g"]))
            f["height"] = 2.0
            variable(f, "rain", ["time", "station"], np.arange(9).reshape(3, 3),
                     coordinates="name height absent")

    def test_csv_has_coordinates(self):
        self.assertEqual(self.csv("sst", "--slice", "1,::-1,2:"),
                         ["time,lat,lon,sst", "2020-01-01T12:00:00,52.0,180.0,114.0",
                          "2020-01-01T12:00:00,52.0,270.0,115.0", "2020-01-01T12:00:00,52.1,180.0,110.0",
                          "2020-01-01T12:00:00,52.1,270.0,111.0"])
        self.assertEqual(self.csv("lat"), ["lat", "52.1", "52.0"])
        self.assertEqual(self.csv("rain", "--slice", "0", "--raw-text"),
                         ["time,station,name,height,rain", '2019-12-31T12:00:00,0,"a,b",2.0,0',
                          "2019-12-31T12:00:00,1,=x,2.0,1", "2019-12-31T12:00:00,2,last,2.0,2"])
        self.assertIn(",'=x,", self.noted("export", "rain", "--decode")[0][2])

    def test_characters_are_strings_unless_their_dimension_is_shared(self):
        self.assertEqual(self.json("name"), ["a,b", "=x", "last"])
        self.assertEqual(self.npy("name", "--slice", "::-2").tolist(), ["last", "a,b"])
        self.assertEqual(self.json("flag"), ["g", "b", "g"])

    def test_short_records_are_padded(self):
        self.assertEqual(self.json("short"), [[1, 2], [None, None], [None, None]])
        self.assertEqual(self.json("short", "--slice", "::-2,1"), [None, 2])
        self.assertEqual(self.stats("short")[0]["missing"], 4)

    def test_padding_takes_no_time(self):
        with h5py.File(self.file, "r+") as f:
            f["time"].resize((10**12,))
            variable(f, "late", ["lat", "time"], [[5, 6], [7, 8]], {"maxshape": (2, None), "fillvalue": -1})
        [s] = self.stats("late", "--slice", ":,1:")
        self.assertEqual([s[k] for k in ("count", "min_at", "max_at")], [2 * 10**12 - 2, [0, 2], [1, 1]])
        self.assertEqual(self.stats("short", "--slice", "5:")[0]["missing"], 2 * 10**12 - 10)

    def test_a_variable_with_the_name_of_a_dimension(self):
        with h5py.File(self.file, "r+") as f:
            variable(f, "_nc4_non_coord_two", ["lat", "two"], [[1, 2], [3, 4]], add_offset=0.5)
        self.assertEqual(self.json("two"), [[1.5, 2.5], [3.5, 4.5]])

    def test_bounds_have_the_units_of_their_coordinate(self):
        self.assertEqual(self.json("edges")[1], ["2020-01-01T00:00:00", "2020-01-02T00:00:00"])

    def test_at_says_what_it_took(self):
        lines, note = self.noted("export", "sst", "--at", "lat=51.99,lon=-80", "--at",
                                 "time=2020-01-01..2020-01-02")
        self.assertEqual(lines[1:],
                         ["2020-01-01T12:00:00,52.0,270.0,115.0", "2020-01-02T12:00:00,52.0,270.0,123.0"])
        self.assertIn("lat=52.0 (index 1), lon=270.0 (index 3), "
                      "time=2020-01-01T12:00:00..2020-01-02T12:00:00 (indices 1 to 2)", note)
        self.assertIn("  mean  115 ", "\n".join(self.noted("stats", "sst", "--at", "lat=52,lon=270")[0]))

    def test_what_at_takes(self):
        for at, taken in [("lat=52.1..52.1", "(indices 0 to 0)"), ("lat=53..50", "(indices 0 to 1)"),
                          ("time=2020..", "(indices 1 to 2)"), ("time=..2019-12", "(indices 0 to 0)"),
                          ("time=2020-01-02", "(index 2)"), ("time=2020-01-01T23:00", "(index 1)"),
                          ("lon=-180..-90", "(indices 2 to 3)"), ("lon=350", "(index 0)"),
                          ("lon=45", "(index 1)"), ("lat=51.92", "(index 1)"),
                          ("time=2020-01", "(indices 1 to 2)"), ("time=2019", "(index 0)")]:
            self.assertIn(taken, self.noted("export", "sst", "--at", at)[1], at)
        for at in "name=a,b", "station=0":
            self.assertEqual(self.noted("export", "rain", "--at", at, "--format", "json")[0], ["[0,3,6]"])

    def test_a_period_is_whole_unless_one_frame_is_needed(self):
        self.assertIn("(index 1)", self.noted("show", "sst", "--at", "time=2020-01")[1])
        self.assertIn("(indices 1 to 2)", self.noted("show", "sst", "--at", "time=2020-01,lat=52")[1])
        self.assertIn("(indices 1 to 2)", self.noted("stats", "sst", "--at", "time=2020-01")[1])

    def test_mistakes_with_at(self):
        for path, at, message in [("sst", "depth=1", "expected one of time, lat, lon"),
                                  ("sst", "lat", "NAME=VALUE"),
                                  ("sst", "lat=north", "not a number"),
                                  ("sst", "time=2021..2022", "run from 2019"),
                                  ("sst", "lat=520", "52.1, is more than one step away"),
                                  ("sst", "lat=51.8", "more than one step"),
                                  ("sst", "time=2020-01-03", "no value is in that period"),
                                  ("sst", "time=2035-07", "no value is in that period"),
                                  ("sst", "time=2020-01-04T00:00:00", "more than one step"),
                                  ("sst", "lat=52,lon=1,lat=99", "more than one step"),
                                  ("sst", "time=2020-02-30", "no 2020-02-30"),
                                  ("rain", "name=x", "no label 'x'"),
                                  ("rain", "station=3", "0 to 2"),
                                  ("height", "x=1", "no dimension has a name")]:
            self.assertIn(message, self.refused(path, "--at", at))

    def test_variables_side_by_side_need_the_same_dimensions(self):
        self.assertIn("dimension two", self.refused("short", "edges"))
        self.assertEqual(self.csv("name", "flag", "--slice", "2:"), ["station,name,flag", "2,last,g"])

    def test_a_bad_coordinate_does_not_cost_the_values(self):
        with h5py.File(self.file, "r+") as f:
            f["time"].attrs["units"] = "months since 2000-01-01"
        lines, warning = self.noted("export", "sst", "--decode")
        self.assertEqual(lines[1], "0.5,52.1,0.0,100.0")
        self.assertIn("stored numbers", warning)
        self.assertIn("time=1.5", self.noted("export", "sst", "--at", "time=1.4", "--format", "json")[1])
        listed = run("ls", self.file, "--decode")
        self.assertEqual(listed.returncode, 1)
        self.assertIn(b"sst(time, lat, lon)", listed.stdout)

    def test_ls(self):
        listing = self.listing("--attrs")
        self.assertNotIn("/station", listing)
        self.assertEqual(list(listing["/sst"]["attributes"]), ["add_offset", "units"])
        self.assertEqual(listing["/sst"]["decoded"],
                         {"convention": "CF", "class": None, "type": "float64", "shape": [3, 2, 4],
                          "dimensions": ["time", "lat", "lon"], "units": "K", "calendar": None})
        self.assertEqual(listing["/short"]["decoded"]["shape"], [3, 2])
        lines = self.output("ls", self.file, "--decode").decode().splitlines()
        self.assertRegex(lines[-2], r"├─ sst\(time, lat, lon\) +float64 +3x2x4 +K ")
        self.assertRegex(lines[-1], r"└─ time\(time\) +time +3 ")
