"""`export`: each format is read back with Python and NumPy, and compared with what h5py was given."""
import csv
import io
import json
import os
import pty
import resource
import signal
import subprocess
import unittest

import h5py
import numpy as np
from conventions import coordinate, variable
from pictures import read_png
from harness import PROGRAM, Case, run
from terminal import on_terminal

NUMBER_TYPES = ["i1", "u1", "<i2", ">u2", ">i4", "<u4", "<i8", ">i8", "<u8", "<f2", ">f2", "<f4", ">f4",
                "<f8", ">f8", np.longdouble]
STRINGS = ["plain", "", "a,b", 'say "hi"', "two\nlines", "tab\there", " spaced ", "Ünï 温度 🌡", "back\\slash\r"]
RECORD = np.dtype([("id", ">i4"), ("at", [("x", "f8"), ("y", "f4")]), ("tag", "S4"), ("v", "i2", (2,)),
                   ("ok", "?")], align=True)
RECORDS = np.array([(1, (0.1, 2.5), b"ab", (3, -4), True), (-2, (1e300, 0.1), b"c,d", (5, 6), False)], RECORD)
COLOUR = h5py.enum_dtype({"RED": 1, "GREEN": -2}, basetype=">i2")


def numbers(dtype, shape):
    dtype = np.dtype(dtype)
    random = np.random.default_rng(1)
    if dtype.kind == "f" and dtype.itemsize > 8:
        return random.standard_normal(shape).astype(dtype) / 3
    values = np.frombuffer(random.bytes(int(np.prod(shape)) * dtype.itemsize), dtype).reshape(shape).copy()
    if dtype.kind == "f":
        values[np.isnan(values)] = np.nan
        values.flat[:4] = [np.nan, np.inf, -np.inf, -0.0]
    else:
        values.flat[:2] = [np.iinfo(dtype).min, np.iinfo(dtype).max]
    return values


def strict_json(data, **more):
    def reject(word):
        raise ValueError(word)
    return json.loads(data.decode(), parse_constant=reject, **more)


class ExportCase(Case):
    def setUp(self):
        super().setUp()
        self.file = self.tmp / "in.h5"

    def store(self, data=None, name="d", **more):
        with h5py.File(self.file, "a") as f:
            f.pop(name, None)
            f.create_dataset(name, data=data, **more)

    def export(self, *args):
        return self.output("export", self.file, *args)

    def rows(self, *args, delimiter=","):
        return list(csv.reader(io.StringIO(self.export(*args).decode(), newline=""), delimiter=delimiter))

    def json(self, *args, **more):
        return strict_json(self.export(*args, "--format", "json"), **more)

    def lines(self, *args):
        return [strict_json(line) for line in self.export(*args, "--format", "jsonl").splitlines()]

    def npy(self, *args):
        return np.load(io.BytesIO(self.export(*args, "--format", "npy")))

    def assert_same(self, found, expected):
        self.assertEqual(found.shape, expected.shape)
        np.testing.assert_array_equal(found, expected)
        if expected.dtype.kind == "f":
            np.testing.assert_array_equal(np.signbit(found), np.signbit(expected))


class Types(ExportCase):
    def test_every_number_reads_back_exactly(self):
        for dtype in NUMBER_TYPES:
            with self.subTest(dtype=dtype):
                values = numbers(dtype, (9, 31))
                self.store(values)
                scalar = values.dtype.type
                parse = np.vectorize(scalar if values.dtype.kind == "f" else int, [scalar])
                self.assert_same(parse(np.array(self.rows("d"), object)), values)
                self.assert_same(parse(np.array(self.json("d", parse_float=str), object)), values)
                self.assert_same(self.npy("d"), values)
                self.assertEqual(self.npy("d").dtype, values.dtype.newbyteorder("="))

    def test_doubles_are_spelled_as_python_does(self):
        values = np.concatenate([numbers("f8", 2000), np.arange(-5, 5) / 4, 10.0 ** np.arange(-8, 25),
                                 -np.pi * 10.0 ** np.arange(-8, 25), 2.0 ** np.arange(-1074, 1024)])
        self.store(values)
        self.assertEqual(self.export("d").decode().split(), [repr(float(v)) for v in values])

    def test_narrow_floats_are_short(self):
        for dtype in "f2", "f4":
            self.store(np.array([0.1, np.nan, -np.inf], dtype))
            self.assertEqual(self.export("d"), b"0.1\nnan\n-inf\n")
            self.assertEqual(self.json("d"), [0.1, "NaN", "-Infinity"])

    def test_other_floats_are_spelled_for_the_type_that_holds_them(self):
        brain = h5py.h5t.IEEE_F32LE.copy()
        brain.set_fields(15, 7, 8, 0, 7)
        brain.set_precision(16)
        brain.set_size(2)
        with h5py.File(self.file, "w") as f:
            h5py.h5d.create(f.id, b"d", brain, h5py.h5s.create_simple((1,)))
            f["d"][0] = 3.140625
        self.assertEqual((self.export("d"), self.npy("d").tolist()), (b"3.140625\n", [3.140625]))

    def test_integers_of_128_bits_are_whole(self):
        values = [0, -1, 10 ** 24, 2 ** 127 - 1, -2 ** 127]
        wide = h5py.h5t.STD_I64BE.copy()
        wide.set_size(16)
        wide.set_precision(128)
        with h5py.File(self.file, "w") as f:
            dataset = h5py.h5d.create(f.id, b"d", wide, h5py.h5s.create_simple((len(values),)))
            stored = b"".join(v.to_bytes(16, "big", signed=True) for v in values)
            dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, np.frombuffer(stored, "V16"), wide)
        self.assertEqual(self.json("d"), values)

    def test_strings(self):
        for dtype in h5py.string_dtype(), h5py.string_dtype(length=20):
            self.store(np.array([s.encode() for s in STRINGS], dtype))
            self.assertEqual(self.rows("d"), [[s] for s in STRINGS])
            self.assertEqual(self.rows("d", "--format", "tsv", delimiter="\t"), [[s] for s in STRINGS])
            self.assertEqual(self.json("d"), STRINGS)
            loaded = self.npy("d").tolist()
            self.assertEqual(loaded if dtype.kind == "O" else [s.decode() for s in loaded], STRINGS)

    def test_padding_is_dropped(self):
        for padding, stored in (h5py.h5t.STR_SPACEPAD, b"a b   "), (h5py.h5t.STR_NULLTERM, b"a b\0xy"):
            padded = h5py.h5t.C_S1.copy()
            padded.set_size(6)
            padded.set_strpad(padding)
            with h5py.File(self.file, "w") as f:
                dataset = h5py.h5d.create(f.id, b"d", padded, h5py.h5s.create_simple((1,)))
                dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, np.array([stored]), padded)
            self.assertEqual((self.export("d"), self.json("d")), (b"a b\n", ["a b"]))
            self.assertEqual(self.npy("d")[0], b"a b")

    def test_bytes_that_are_not_utf8_can_be_recovered(self):
        stored = [b"\xb0C", b"\xed\xa0\x80", b"\xc0\xaf", b"cut\xe2\x82", b"\xf4\x90\x80\x80",
                  b"\x1b\x7f\xc2\x9b"]
        self.store(np.array(stored, h5py.string_dtype("ascii")))
        for strings in self.json("d"), self.npy("d").tolist():
            self.assertEqual([s.encode("utf-8", "surrogateescape") for s in strings], stored)
        self.assertEqual(self.export("d").split(b"\n")[:-1], stored)

    def test_formulas_stay_text(self):
        risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", '=T("a,b")', "+/A1", "-.", "-1e", "-e1", "-1e+",
                 "-inf", "-0x1f", "-1.5.2", "-1 ", "+1\n=2", "=1", "\t1"]
        self.store(np.array([(s, -1) for s in risky], [("=head", h5py.string_dtype()), ("n", "i1")]))
        done = run("export", self.file, "d")
        self.assertEqual(list(csv.reader(io.StringIO(done.stdout.decode()))),
                         [["'=head", "n"]] + [["'" + s, "-1"] for s in risky])
        self.assertEqual(done.returncode, 0)
        self.assertRegex(done.stderr.decode(), f"^h5quill: warning: {len(risky) + 1} cells .*--raw-text.*\n$")
        self.assertEqual(self.rows("d", "--raw-text"), [["=head", "n"]] + [[s, "-1"] for s in risky])

    def test_signs_and_plain_numbers_are_left_alone(self):
        harmless = ["+", "-", "+/-", "-/-", "--", "-1.5", "+7", "-.5", "-5.", "-1e-05", "+2.5E10"]
        for dtype in "S8", h5py.string_dtype():
            self.store(np.array(harmless, dtype))
            self.assertEqual(self.export("d").decode().split(), harmless)
        self.store(np.array([0, 1], h5py.enum_dtype({"+": 0, "-": 1})))
        self.assertEqual(self.export("d", "--format=tsv"), b"+\n-\n")

    def test_changed_cells_are_counted_on_all_threads(self):
        self.store(np.array([b"=x", b"-", b"y"] * 200_000))
        done = run("export", self.file, "d", "--threads=4")
        self.assertRegex(done.stderr, b"^[^\n]* 200000 cells[^\n]*\n$")

    def test_enums(self):
        self.store(np.array([1, -2, -7], COLOUR))
        self.assertEqual(self.export("d"), b"RED\nGREEN\n-7\n")
        self.assertEqual(self.json("d"), ["RED", "GREEN", -7])
        self.assertEqual(self.npy("d").tolist(), [1, -2, -7])

    def test_compounds(self):
        self.store(RECORDS)
        self.assertEqual(self.export("d"), b"id,at.x,at.y,tag,v[0],v[1],ok\n"
                         b"1,0.1,2.5,ab,3,-4,TRUE\n-2,1e+300,0.1,\"c,d\",5,6,FALSE\n")
        first = {"id": 1, "at": {"x": 0.1, "y": 2.5}, "tag": "ab", "v": [3, -4], "ok": True}
        self.assertEqual(self.json("d")[0], first)
        self.assertEqual(self.lines("d"), self.json("d"))
        loaded = self.npy("d")
        self.assertEqual(loaded.dtype.names, RECORD.names)
        self.assert_same(loaded.astype(RECORD), RECORDS)

    def test_awkward_member_names(self):
        names = ("it's", 'a"b\\', "é,x", "a.b")
        self.store(np.ones(1, [(n, "i1") for n in names]))
        self.assertEqual(self.npy("d").dtype.names, names)
        self.assertEqual(self.rows("d")[0], list(names))
        self.assertEqual(self.json("d", "--fields", "é,x,a.b"), [{"é,x": 1, "a.b": 1}])

    def test_complex_numbers(self):
        values = np.array([1 + 2j, -0.5j], "c8")
        self.store(values)
        self.assertEqual(self.export("d"), b"r,i\n1.0,2.0\n-0.0,-0.5\n")
        self.assert_same(self.npy("d"), values)

    def test_array_types_are_further_dimensions(self):
        values = np.arange(6, dtype="i2").reshape(2, 3)
        with h5py.File(self.file, "w") as f:
            f.create_dataset("d", (2,), np.dtype((">i2", (3,))))[...] = values
        self.assertEqual(self.export("d"), b"0,1,2\n3,4,5\n")
        self.assertEqual(self.json("d"), values.tolist())
        self.assert_same(self.npy("d"), values)

    def test_sequences(self):
        self.store(np.array([np.arange(2), np.arange(0), np.arange(1)], h5py.vlen_dtype("i8")))
        self.assertEqual(self.rows("d"), [["[0,1]"], ["[]"], ["[0]"]])
        self.assertEqual(self.json("d"), [[0, 1], [], [0]])
        self.assertIn("expected --format json", self.refusal("export", self.file, "d", "--format", "npy"))

    def test_opaque_and_bit_fields(self):
        self.store(np.frombuffer(b"\x00\xff\x10\x01", "V2"))
        self.assertEqual(self.json("d"), ["0x00ff", "0x1001"])
        self.assertEqual(self.npy("d").tobytes(), b"\x00\xff\x10\x01")
        with h5py.File(self.file, "w") as f:
            dataset = h5py.h5d.create(f.id, b"d", h5py.h5t.STD_B16BE, h5py.h5s.create_simple((1,)))
            dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, np.array([0x8001], ">u2"), h5py.h5t.STD_B16BE)
        self.assertEqual((self.json("d"), self.npy("d").tolist()), ([0x8001], [0x8001]))

    def test_references(self):
        with h5py.File(self.file, "w") as f:
            grid = f.create_dataset("g/grid", (4, 9), "i1")
            f.create_dataset("d", data=[grid.ref, f.ref, h5py.Reference()], dtype=h5py.ref_dtype)
            f.create_dataset("r", data=[grid.regionref[1:3, 2:9]], dtype=h5py.regionref_dtype)
        self.assertEqual(self.json("d"), ["/g/grid", "/", None])
        self.assertEqual(self.npy("d").tolist(), ["/g/grid", "/", ""])
        self.assertEqual(self.rows("r"), [["/g/grid[1:3,2:9]"]])


class Shapes(ExportCase):
    def test_slices_match_numpy(self):
        values = np.arange(6 * 7 * 8).reshape(6, 7, 8)
        self.store(values, chunks=(2, 3, 5), compression="gzip")
        for notation in ["3:20:2,-5:", "0,...", "...,-1", "1,...,2", "1,2,3", "::4,:-99", "4:2", "-99:99",
                         "...", "[1, :2]", "-6,", ":,:,1::99999999999999999999",
                         "::-1", "4:1:-2,2,::-3", "...,99:-99:-1", "-2:-5:-1,:0:-1", "1:4:-1", "-7::-1"]:
            with self.subTest(notation):
                expected = np.asarray(eval(f"values[{notation.strip('[]')}]"))
                self.assert_same(self.npy("d", "--slice", notation), expected)
                self.assertEqual(self.json("d", "--slice", notation), expected.tolist())
                self.assertEqual(self.lines("d", "--slice", notation), np.atleast_1d(expected).tolist())

    def test_a_reversed_slice_may_exceed_what_is_held_at_once(self):
        values = np.arange(2 * 2100 * 2001).reshape(2, 2100, 2001)
        self.store(values)
        for notation in "::-1,::-1", "...,::-1":
            np.testing.assert_array_equal(self.npy("d", "--slice", notation), eval(f"values[{notation}]"))

    def test_higher_ranks_get_the_datasets_indices(self):
        self.store(np.arange(48).reshape(2, 2, 4, 3))
        self.assertEqual(self.export("d", "--slice", ":,1,1::2,2:"),
                         b"dim0,dim2,dim3,value\n0,1,2,17\n0,3,2,23\n1,1,2,41\n1,3,2,47\n")
        self.assertEqual(self.export("d", "--slice", "::-1,1,::-2,2:"),
                         b"dim0,dim2,dim3,value\n1,3,2,47\n1,1,2,41\n0,3,2,23\n0,1,2,17\n")

    def test_scalar_and_null(self):
        self.store(2.5)
        self.assertEqual((self.export("d"), self.json("d"), self.npy("d").shape), (b"2.5\n", 2.5, ()))
        self.store(h5py.Empty("f4"))
        self.assertEqual((self.export("d"), self.json("d"), self.lines("d")), (b"", None, []))
        self.assertEqual(self.npy("d").shape, (0,))

    def test_many_slabs_keep_their_order(self):
        for shape in (3, 40001), (301, 400):
            values = np.arange(np.prod(shape), dtype="i4").reshape(shape)
            self.store(values, chunks=(2, 333), compression="gzip")
            for limits in ["--threads", "4"], ["--memory", "64K"]:
                self.assert_same(np.array(self.rows("d", *limits), "i4"), values)
                self.assert_same(np.array(self.json("d", *limits)), values)
                self.assert_same(self.npy("d", *limits), values)

    def test_long_strings_are_written_in_pieces(self):
        strings = [chr(97 + i % 26) * 60000 for i in range(100)]
        self.store(np.array(strings, h5py.string_dtype()))
        self.assertTrue(self.json("d") == strings)
        self.assertTrue(self.npy("d").tolist() == strings)

    def test_datasets_side_by_side(self):
        self.store([1, 2], "g/n")
        self.store(np.array(["a", "b"], h5py.string_dtype()), "g/s")
        self.store([0.5, 1.5], "h/n")
        self.assertEqual(self.export("g/n", "g/s"), b"n,s\n1,a\n2,b\n")
        self.assertEqual(self.export("g/n", "h/n", "--slice", "1:"), b"g/n,h/n\n2,1.5\n")
        self.assertEqual(self.json("g/n", "g/s"), {"n": [1, 2], "s": ["a", "b"]})
        self.assertEqual(self.lines("g/n", "g/s"), [{"n": 1, "s": "a"}, {"n": 2, "s": "b"}])
        self.assertEqual(self.npy("g/n", "g/s").tolist(), [(1, "a"), (2, "b")])

    def test_fields(self):
        self.store(RECORDS)
        self.assertEqual(self.export("d", "--fields", "at.y,id"), b"at.y,id\n2.5,1\n0.1,-2\n")
        self.assertEqual(self.npy("d", "--fields", "ok,id").tolist(), [(True, 1), (False, -2)])

    def test_mistakes_say_what_was_expected(self):
        self.store(np.zeros((3, 4)), "g/grid")
        self.store(RECORDS)
        for args, message in [
            (["g/grid", "--slice", "1;2"], "expected ',' at ';2'"),
            (["g/grid", "--slice", "1,,2"], "expected an index, START:STOP:STEP or '...'"),
            (["g/grid", "--slice", "::0"], "expected a step other than 0"),
            (["g/grid", "--slice", "...,..."], "no second '...'"),
            (["g/grid", "--slice", "0,4"], "expected -4 to 3"),
            (["g/grid", "--slice", "-4"], "expected -3 to 2"),
            (["g/grid", "--slice", "0,0,0"], "expected at most 2"),
            (["g/grid", "--format", "xls"], "expects csv, tsv, json, jsonl, npy, png or kerchunk"),
            (["g/grid", "--fields", "x"], "expects a compound"),
            (["d", "--fields", "id,nope"], "has no field 'nope'; expected one of id, at, tag, v, ok"),
            (["d", "--fields", "id,id"], "twice"),
            (["d", "g/grid"], "has the shape 3x4; expected 2"),
            (["g", "--format", "csv"], "is a group; expected a dataset"),
            (["g/grit"], "did you mean '/g/grid'"),
            ([], "expects a FILE and the PATH"),
        ]:
            with self.subTest(args):
                self.assertIn(message, self.refusal("export", self.file, *args))


class Pictures(ExportCase):
    def setUp(self):
        super().setUp()
        self.store([[0]])
        if b"without libpng" in run("export", self.file, "d", "--format", "png").stderr:
            raise unittest.SkipTest("built without libpng")

    def test_values_become_ever_lighter_colours(self):
        values = np.random.default_rng(2).uniform(-5, 20, (2, 150, 301))
        values[1, 0, :5] = [np.nan, -np.inf, np.inf, -10, 40]
        self.store(values)
        pixels, palette, chunks = read_png(self.export("d", "--slice", "1", "--format", "png"))
        shades = 1 + np.round((np.clip(values[1], -10, 40) + 10) / 50 * 254)
        np.testing.assert_array_equal(pixels, np.nan_to_num(shades))
        self.assertEqual((chunks[b"tRNS"], chunks[b"tEXt"]), (b"\0", b"Comment\0viridis from -10 to 40"))
        self.assertTrue((np.diff(palette[1::8] @ [0.2126, 0.7152, 0.0722]) > 0).all())

    def test_extreme_ranges(self):
        for values, shades in ([7, 7], [128, 128]), ([-1e308, 0, 1e308], [1, 128, 255]), ([np.nan], [0]):
            self.store([values])
            self.assertEqual(read_png(self.export("d", "--format", "png"))[0].tolist(), [shades])

    def test_netcdf_gaps_are_transparent(self):
        self.store(np.float32([[1, 9.96921e36, 2]]))
        with h5py.File(self.file, "a") as f:
            f["d"].attrs["_FillValue"] = np.float32([9.96921e36])
        self.assertEqual(read_png(self.export("d", "--format", "png"))[0].tolist(), [[1, 0, 255]])

    def picture(self, *args):
        pixels, _, chunks = read_png(self.export("d", "--format", "png", *args))
        return pixels.tolist(), chunks[b"tEXt"].decode().split("viridis from ")[-1]

    def test_a_decoded_map_has_north_up_and_east_at_the_right(self):
        with h5py.File(self.file, "w") as f:
            coordinate(f, "time", [0, 1], units="days since 2020-07-01")
            coordinate(f, "lat", [-10, 10])
            coordinate(f, "lon", [30, 20, 10])
            values = np.array([[0, 1, 2], [3, 4, 254]])
            variable(f, "d", ["lat", "lon"], values)
            variable(f, "turned", ["time", "lon", "lat"], [values.T, values.T * 0])
        upright = [[255, 5, 4], [3, 2, 1]]
        self.assertEqual(self.picture("--decode")[0], upright)
        self.assertEqual(self.picture("--decode", "--flip")[0], upright[::-1])
        self.assertEqual(self.picture()[0], (values + 1).tolist())
        done = run("export", self.file, "turned", "--at", "time=2020-07", "--format", "png")
        self.assertEqual(read_png(done.stdout)[0].tolist(), upright)

    def test_large_integers_are_told_apart(self):
        self.store([[2**62 + 1, 2**62 + 2, 2**62 + 3]])
        self.assertEqual(self.picture(), ([[1, 128, 255]], f"{2**62 + 1} to {2**62 + 3}"))

    def test_a_range_of_values_or_percentiles(self):
        self.store([[0, 10, 20, 30, 1000]])
        for given, shades, ends in [("10,30", [1, 1, 128, 255, 255], "10 to 30"),
                                    ("25%,75%", [1, 1, 128, 255, 255], "10 to 30"),
                                    (",20", [1, 128, 255, 255, 255], "0 to 20"),
                                    ("-20,62.5%", [114, 170, 227, 255, 255], "-20 to 25"),
                                    ("50%,", [1, 1, 1, 4, 255], "20 to 1000")]:
            self.assertEqual(self.picture("--range", given), ([shades], ends))

    def test_percentiles_of_more_values_than_are_held(self):
        values = np.arange(3e6).reshape(1500, 2000)
        self.store(values)
        pixels, ends = self.picture("--range", "10%,100%")
        low, high = map(float, ends.split(" to "))
        self.assertAlmostEqual(low / values.size, 0.1, delta=0.002)
        self.assertEqual(high, values.max())
        self.assertEqual(self.picture("--range", "10%,100%", "--threads", 1), (pixels, ends))

    def test_log_ignore_and_flip(self):
        self.store(np.float32([[0, 1, 10], [100, -0.1, 1e20]]))
        self.assertEqual(self.picture("--log", "--ignore", "1e20", "--ignore", "-0.1", "--flip"),
                         ([[255, 0, 0], [1, 1, 128]], "1 to 100, logarithmic"))
        self.assertEqual(self.picture("--flip", "--slice", "::-1"), self.picture())

    def test_mistakes_with_the_scale(self):
        self.store([[-1, 0]])
        for args, message in [(["--range", "5"], "LOW,HIGH"), (["--range", "1,x"], "LOW,HIGH"),
                              (["--range", "0%,101%"], "100%"), (["--range", "2,1"], "less than"),
                              (["--range", "5,"], "from 5 down to 0"), (["--log"], "no positive value"),
                              (["--log", "--range", "0,1"], "positive"),
                              (["--flip", "--format", "csv"], "png")]:
            self.assertIn(message, self.refusal("export", self.file, "d", "--format", "png", *args))

    def test_only_a_plane_of_numbers(self):
        for data, message in [(np.zeros((2, 2, 2)), "png expects 2"), ([[b"a"]], "png expects numbers"),
                              (np.zeros((0, 2)), "has no values")]:
            self.store(data)
            self.assertIn(message, self.refusal("export", self.file, "d", "--format", "png"))


class Destinations(ExportCase):
    def test_the_extension_of_another_format_is_refused(self):
        self.store([1, 2])
        for name, advice in [
            ("t.parquet", ".Table"),
            ("fixed.h5", "repack"),
            ("t.csv.gz", "| gzip"),
            ("t.NC", "repack --only"),
            ("t.xlsx", ".csv"),
            ("t.tiff", ".png"),
            ("t.npz", ".npy"),
        ]:
            self.assertIn(advice, self.refusal("export", self.file, "d", "-o", self.tmp / name))
        self.assertEqual(os.listdir(self.tmp), ["in.h5"])

    def test_other_names_and_an_explicit_format_are_allowed(self):
        self.store([1, 2])
        (self.tmp / "run.h5").mkdir()
        for name in "t.txt", "t.g", "gz", "t.", "run.h5/out":
            self.export("d", "-o", self.tmp / name)
            self.assertEqual((self.tmp / name).read_bytes(), b"1\n2\n")
        done = run("export", self.file, "d", "--format=csv", "-o", self.tmp / "t.xls")
        self.assertEqual((done.returncode, (self.tmp / "t.xls").read_bytes()), (0, b"1\n2\n"))
        self.assertIn(b"warning", done.stderr)

    def setUp(self):
        super().setUp()
        self.store([[1, 2]])

    def test_the_extension_chooses_the_format(self):
        for name, more, expected in [("a.TSV", [], b"1\t2\n"), ("a.json", [], b"[[1,2]]\n"),
                                     ("a.txt", [], b"1,2\n"), ("a.json", ["--format", "csv"], b"1,2\n")]:
            self.assertEqual(self.export("d", "-o", self.tmp / name, *more), b"")
            self.assertEqual((self.tmp / name).read_bytes(), expected)

    def test_a_link_and_a_mode_survive(self):
        real, link = self.tmp / "real", self.tmp / "link"
        real.touch(0o600)
        link.symlink_to(real)
        self.export("d", "-o", link)
        self.assertTrue(link.is_symlink())
        self.assertEqual((real.read_bytes(), real.stat().st_mode & 0o777), (b"1,2\n", 0o600))

    def test_a_link_that_leads_nowhere_is_replaced(self):
        link = self.tmp / "link"
        link.symlink_to("gone")
        self.export("d", "-o", link)
        self.assertEqual((link.is_symlink(), link.read_bytes()), (False, b"1,2\n"))

    def test_the_input_is_never_overwritten(self):
        raw, source = self.tmp / "raw", self.tmp / "source.h5"
        with h5py.File(source, "w") as f:
            f["d"] = [1]
        with h5py.File(self.file, "a") as f:
            f["linked"] = h5py.ExternalLink(str(source), "d")
            f.create_dataset("outside", data=[1], external=str(raw))
        os.link(self.file, self.tmp / "hard")
        (self.tmp / "soft").symlink_to(self.file)
        for path, out in ("d", self.file), ("d", "hard"), ("d", "soft"), ("linked", source), ("outside", raw):
            before = (self.tmp / out).read_bytes()
            self.assertIn("input", self.refusal("export", self.file, path, "-o", self.tmp / out))
            self.assertEqual((self.tmp / out).read_bytes(), before)
        with open(self.file, "ab") as appended:
            self.assertIn("input", self.refusal("export", self.file, "d", stdout=appended))

    def test_a_failed_write_leaves_nothing(self):
        def limit_file_size():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        self.store(np.arange(50000))
        self.assertIn("cannot write", self.refusal("export", self.file, "d", "-o", self.tmp / "out",
                                                   preexec_fn=limit_file_size))
        self.assertIn("cannot write", self.refusal("export", self.file, "d", "-o", self.tmp / "no" / "out"))
        self.assertEqual(os.listdir(self.tmp), ["in.h5"])

    def test_progress_shows_and_a_kill_leaves_nothing(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        # The first pass of this export never ends, and writes nothing.
        with h5py.File(self.file, "a") as f:
            f.create_dataset("endless", (10 ** 15,), h5py.string_dtype(), chunks=(1000,))
        command = [PROGRAM, "export", self.file, "endless", "-o", self.tmp / "out.npy"]
        with subprocess.Popen(command, stderr=theirs, env={**os.environ, "TERM": "xterm"}) as process:
            os.close(theirs)
            shown = os.read(ours, 1000)
            process.kill()
        self.assertRegex(shown, rb"0% \[\.+\] endless")
        self.assertEqual(os.listdir(self.tmp), ["in.h5"])

    def test_a_terminal_gets_only_text(self):
        self.store([b"\x1b[2J"])
        self.assertEqual(on_terminal("export", self.file, "d"), "\\x1b[2J\n")
        self.assertIn("expected -o OUT", on_terminal("export", self.file, "d", "--format", "npy"))


class Damage(ExportCase):
    def store_with_bad_chunk(self, values, **more):
        self.store(values, chunks=(2,), fletcher32=True, **more)
        with h5py.File(self.file) as f:
            offset = f["d"].id.get_chunk_info(1).byte_offset
        with open(self.file, "r+b") as f:
            f.seek(offset)
            f.write(b"\xa5\x5a")

    def salvage(self, form, message="/d: lost 2 values from (2) to (3)"):
        done = run("export", self.file, "/d", "--salvage", "--format", form)
        self.assertEqual((done.returncode, done.stderr.count(b"\n")), (1, 1), done.stderr)
        self.assertIn(message, done.stderr.decode())
        return np.load(io.BytesIO(done.stdout)) if form == "npy" else done.stdout

    def test_a_lost_chunk_fails_and_keeps_the_old_output(self):
        self.store_with_bad_chunk(np.arange(5))
        out = self.tmp / "out.csv"
        out.write_text("old")
        done = run("export", self.file, "d", "-o", out)
        self.assertEqual((done.returncode, out.read_text(), len(os.listdir(self.tmp))), (1, "old", 2))
        self.assertRegex(done.stderr.decode(), r"(?s)lost 2 values from \(2\) to \(3\).*offset.*--salvage")
        self.assertEqual(self.export("d", "--slice", "::4"), b"0\n4\n")
        backwards = run("export", self.file, "d", "--slice", "::-1", "--salvage")
        self.assertEqual(backwards.stdout, b'4\n""\n""\n1\n0\n')
        self.assertEqual(run("export", self.file, "d", "-o", out, "--salvage").returncode, 1)
        self.assertEqual(out.read_text(), '0\n1\n""\n""\n4\n')

    def test_salvage(self):
        self.store_with_bad_chunk(np.arange(5), fillvalue=-9)
        self.assertEqual(strict_json(self.salvage("json")), [0, 1, None, None, 4])
        self.assertEqual(self.salvage("npy").tolist(), [0, 1, -9, -9, 4])
        for dtype in "f2", "f4", "f8":
            self.store_with_bad_chunk(np.arange(5, dtype=dtype), fillvalue=7)
            self.assert_same(self.salvage("npy"), np.array([0, 1, np.nan, np.nan, 4]))

    def test_a_lost_heap(self):
        self.store(np.array([(1, "a"), (2, "b")], [("n", "i1"), ("s", h5py.string_dtype())]))
        self.file.write_bytes(self.file.read_bytes().replace(b"GCOL", b"XXXX"))
        self.assertEqual(run("export", self.file, "d").returncode, 1)
        self.assertEqual(self.salvage("csv", "lost 2 values"), b"n,s\n1,\n2,\n")
        self.assertEqual(self.salvage("npy", "lost 2 values").tolist(), [(1, ""), (2, "")])
        self.assertEqual(self.export("d", "--fields", "n"), b"n\n1\n2\n")

    def test_a_truncated_file(self):
        self.store(np.arange(5000), chunks=(1000,))
        self.file.write_bytes(self.file.read_bytes()[:-8])
        values = strict_json(self.salvage("json", "truncated"))
        self.assertEqual((values[:4000], values[-1]), (list(range(4000)), None))

    def test_a_missing_filter_is_not_salvaged(self):
        self.store([1, 2], "good")
        with h5py.File(self.file, "a") as f:
            d = f.create_dataset("d", (2,), "i1", chunks=(2,), compression=40000, allow_unknown_filter=True)
            d.id.write_direct_chunk((0,), b"xx")
        message = self.refusal("export", self.file, "good", "/d", "--salvage", "-o", self.tmp / "out")
        self.assertRegex(message, "/d: .*filter 40000")
        self.assertEqual(os.listdir(self.tmp), ["in.h5"])
