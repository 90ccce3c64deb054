"""dump: h5dump's options, the two of our own, and what we refuse."""
import os
import re
import shlex
import unittest

import h5py
import numpy as np
from harness import FIXTURES, Case, run
from terminal import on_terminal

FOLDER = FIXTURES / "dump"
SAMPLE = FOLDER / "sample.h5"


def values_in(text):
    return b" ".join(re.findall(rb"^ *\([\d,]+\): (.*)", text, re.M)).decode().replace(",", " ").split()


class Recorded(Case):
    def test_each_set_of_options_gives_h5dumps_output(self):
        recorded = (FOLDER / "recorded.ddl").read_bytes()
        records = re.findall(rb"^\$ (.*?)\n(.*?)\$ exit (\d)\n", recorded, re.M | re.S)
        self.assertEqual(len(records), recorded.count(b"$ exit"))
        for options, text, status in records:
            with self.subTest(options):
                done = run("dump", *shlex.split(options.decode()), cwd=FOLDER)
                self.assertEqual(done.stdout.decode("latin-1"), text.decode("latin-1"))
                self.assertEqual(done.returncode, int(status))


class Refusals(Case):
    def test_a_usage_error_names_its_cause_and_prints_nothing(self):
        causes = {"--nonsense": "unknown option", "--header=1": "takes no value", "-s 0": "must follow",
                  "-g / -M 0,1": "must follow", "-d grid -s -1,0": "whole number", "-d grid[0:2]": "START",
                  "-d grid -M 0": "pairs", "-d grid -M 60,5": "64 bits", "-d grid -M 0,0": "one bit",
                  "-w wide": "columns", "-q size": "creation_order", "-z up": "descending",
                  "-b LE": "-o FILE", "-b PDP -o x": "NATIVE", "-d grid -M 0,1 -b -o x": "-M",
                  "--exact -m %f": "together", "-x -d grid": "XML", "--vds-gap-size=-1": "whole number"}
        for options, cause in causes.items():
            with self.subTest(options):
                self.assertIn(cause, self.refusal("dump", *options.split(), SAMPLE, cwd=self.tmp))
                self.assertEqual(run("dump", *options.split(), SAMPLE, cwd=self.tmp).stdout, b"")
        self.assertEqual(os.listdir(self.tmp), [])

    def test_a_format_has_one_float_conversion(self):
        for text in ("%s", "%n", "%d", "%f %f", "%f%s", "%*f", "%.*f", "%1$f", "%Lf", "%", "%%f", "%99999f"):
            with self.subTest(text):
                self.assertIn("one conversion", self.refusal("dump", "-m", text, SAMPLE))
        self.assertIn("long double", self.refusal("dump", "-L", "%f", SAMPLE))
        self.assertEqual(values_in(self.output("dump", "-m", "%+.1lf%%", "-d", "real", SAMPLE)),
                         ["+1700000000.1%", "-0.5%", "+inf%"])

    def test_a_part_that_does_not_fit_gives_no_values(self):
        causes = {"grid[3,0]": "index 3 of dimension 0", "grid[0,0;;1,13]": "index 12 of dimension 1",
                  f"grid[0,2;1,{2**63};1,3]": "dimension 1", "grid[0,0;;2]": "rank of 2",
                  "grid[0,0;0,1;2,1]": "overlap", "scalar[0]": "rank of 0",
                  "grid -M 8,9": "integers of 16 bits"}
        for choice, cause in causes.items():
            with self.subTest(choice):
                command = ["dump", "-A", "0", "-d", *choice.split(), SAMPLE]
                self.assertIn(cause, self.refusal(*command))
                self.assertEqual(values_in(run(*command).stdout), [])

    def test_a_slip_gets_the_nearest_name(self):
        slips = {"-d gird": "/grid", "-d /Group/twim": "/group/twin", "-g groop": "/group",
                 "-t typ": "/type", "-l sotf": "/soft", "-a grid/unit": "units", "-a grids/units": "/grid"}
        for options, nearest in slips.items():
            with self.subTest(options):
                self.assertIn(f"did you mean '{nearest}'?", self.refusal("dump", *options.split(), SAMPLE))
        self.assertNotIn("did you mean", self.refusal("dump", "-d", "temperature", SAMPLE))
        self.assertIn("-g prints", self.refusal("dump", "-d", "group", SAMPLE))

    def test_a_search_without_a_match_warns(self):
        done = run("dump", "-N", "twin", SAMPLE)
        self.assertEqual(done.returncode, 0)
        self.assertIn(b"did you mean '/group/twin'?", done.stderr)

    def test_a_mistyped_option_does_not_echo_its_value(self):
        self.assertNotIn("secret", self.refusal("dump", "--s3-creds=(a,b,secret)", SAMPLE))


class SeveralFiles(Case):
    def test_no_file_is_taken_for_an_optional_number(self):
        for option in ("-n", "-A", "-E"):
            with self.subTest(option):
                self.assertEqual(self.output("dump", option, SAMPLE, FOLDER / "other.h5").count(b'HDF5 "'), 2)

    def test_a_missing_file_does_not_stop_the_rest(self):
        done = run("dump", "-d", "scalar", "absent.h5", SAMPLE)
        self.assertEqual((done.returncode, values_in(done.stdout)), (1, ["65"]))


class Made(Case):
    def make(self, data, name="d", **more):
        path = self.tmp / "made.h5"
        with h5py.File(path, "w") as f:
            f.create_dataset(name, data=data, **more)
        return path


class Spelling(Made):
    def test_exact_floats_read_back(self):
        for dtype in ("<f2", ">f4", "<f4", "<f8", ">f8"):
            with self.subTest(dtype):
                data = np.frombuffer(np.random.default_rng(1).bytes(80000), dtype)
                data = data[np.isfinite(data)]
                printed = values_in(self.output("dump", "--exact", self.make(data)))
                np.testing.assert_array_equal(np.array(printed, "f8").astype(dtype), data)

    def test_exact_floats_are_short_inside_compounds_too(self):
        path = self.make(np.array([(0.1, 1700000000.123)], [("a", "f4"), ("b", "f8")]))
        self.assertRegex(self.output("dump", "--exact", path), rb"\{\s+0\.1,\s+1700000000\.123\s+\}")

    def test_a_long_double_has_its_own_format(self):
        path = self.make(np.array([1.5], np.longdouble))
        self.assertEqual(values_in(self.output("dump", "-m", "%.1f", "-L", "%.3Lf", path)), ["1.500"])

    def test_utf8_is_kept_where_it_is_valid(self):
        path = self.make(np.array(["é€😀".encode() + b"\xff\xc3"]))
        self.assertIn('"é€😀\\37777777777\\37777777703"'.encode(), self.output("dump", "--utf8", path))

    def test_a_bit_field_leaves_attributes_whole(self):
        path = self.make([7])
        with h5py.File(path, "a") as f:
            f["d"].attrs["a"] = 7
        self.assertEqual(values_in(self.output("dump", "-d", "d", "-M", "0,1", path)), ["1", "7"])

    def test_an_object_id_is_its_address(self):
        with h5py.File(SAMPLE) as f:
            address = h5py.h5o.get_info(f["scalar"].id).addr
        self.assertIn(b"SCALAR\n   OBJECTID { %d }\n" % address, self.output("dump", "-id", "scalar", SAMPLE))

    def test_long_text_keeps_every_character(self):
        data = np.random.default_rng(2).integers(97, 123, (3, 100001), "u1")
        lines = re.findall(rb'^ +"(.*)"$', self.output("dump", "-r", self.make(data)), re.M)
        self.assertEqual(b"".join(lines), data.tobytes())
        self.assertEqual(len(lines), 3 * -(-100001 // 66))

    def test_text_of_a_subset_without_indices_starts_on_a_later_line(self):
        data = bytes(97 + i % 26 for i in range(100))
        text = self.output("dump", "-ry", "-d", "d[3;;70]", self.make(np.frombuffer(data, "i1")))
        lines = [b'"' + b" " * 12, b" " * 12 + data[3:70], b" " * 12 + data[70:73]]  # as h5dump prints them
        self.assertIn(b"DATA {\n" + b"".join(line + b'"\n' for line in lines), text)

    def test_a_terminal_gets_no_control_bytes(self):
        evil = "\x1b[2J\b\r\x9b"
        kind = h5py.enum_dtype({"\t" + evil: 0}, "i1")
        path = self.make(np.array([(evil.encode(), 0)], [(evil, "S9"), ("e", kind)]), name=evil)
        self.assertIn(evil.encode(), self.output("dump", path))
        for options in ([], ["--utf8"], ["-n"], ["--no-compact-subset", "-d", evil]):
            with self.subTest(options):
                shown = on_terminal("dump", *options, path)
                self.assertIn(r"\x1b[2J\b\r\u009b", shown)
                self.assertNotRegex(shown, r"[\x00-\x09\x0b-\x1f\x9b]")

    def test_a_file_is_not_escaped_for_the_terminal_beside_it(self):
        on_terminal("dump", "-o", self.tmp / "out", self.make(np.array([b"a\tb"])))
        self.assertIn(b'"a\tb"', (self.tmp / "out").read_bytes())


class Files(Made):
    def test_ddl_and_values_go_to_their_files(self):
        ddl, values = self.tmp / "ddl", self.tmp / "values"
        self.assertEqual(self.output("dump", "-O", ddl, f"-o{values}", "-y", self.make([1, 2])), b"")
        self.assertEqual(values.read_bytes(), b"\n         1, 2")
        self.assertIn(b"      DATA {\n      }\n", ddl.read_bytes())

    def test_an_input_is_never_overwritten(self):
        path = self.make([1])
        os.link(path, self.tmp / "hard")
        os.symlink(path, self.tmp / "soft")
        for name in ("run-1.h5", "split-r.h5", "made.h5.onion"):
            (self.tmp / name).write_bytes(b"member")
        before = {file: file.read_bytes() for file in self.tmp.iterdir()}
        pairs = {"made.h5": "./made.h5", "hard": "made.h5", "soft": "made.h5", "run-1.h5": "run-%d.h5",
                 "split-r.h5": "split", "made.h5.onion": "made.h5"}
        for option in ("-o", "-O"):
            for output, source in pairs.items():
                with self.subTest(option=option, output=output):
                    self.assertIn("input", self.refusal("dump", option, output, SAMPLE, source, cwd=self.tmp))
        with path.open() as source:
            self.assertIn("input", self.refusal("dump", "-o", path, "-", stdin=source))
        self.assertIn("--force replaces it", self.refusal("dump", "-o", path, SAMPLE))
        self.assertEqual({file: file.read_bytes() for file in self.tmp.iterdir()}, before)

    def test_a_failed_output_is_an_error(self):
        self.assertIn("No space", self.refusal("dump", "-d", "real", "-o", "/dev/full", SAMPLE))
        self.assertIn("No such file", self.refusal("dump", "-O", self.tmp / "no" / "x", SAMPLE))
        self.assertIn("same file", self.refusal("dump", "-O", "x", "-o", "./x", SAMPLE, cwd=self.tmp))


class Binary(Made):
    def binary(self, form, path, choice="d"):
        self.output("dump", "-d", choice, "-b", form, "-o", self.tmp / "out", path)
        return (self.tmp / "out").read_bytes()

    def test_numbers_in_each_form(self):
        for dtype in ("i1", ">u2", "<i4", ">i8", "<f2", ">f4", "<f8", ">c16"):
            data = (np.arange(300000) % 101).astype(dtype).reshape(300, 1000)
            path = self.make(data, chunks=(64, 300))
            native = "f4" if dtype == "<f2" else data.dtype.newbyteorder("=")
            for form, wanted in (("NATIVE", native), ("FILE", dtype), ("LE", data.dtype.newbyteorder("<")),
                                 ("BE", data.dtype.newbyteorder(">"))):
                with self.subTest(dtype=dtype, form=form):
                    self.assertTrue(self.binary(form, path) == data.astype(wanted).tobytes())

    def test_a_subset_is_in_row_major_order(self):
        data = np.arange(120, dtype="<i4").reshape(4, 5, 6)
        self.assertEqual(self.binary("LE", self.make(data), "d[1,0,1;1,2,1;1,3,1;2,1,4]"),
                         data[1:3, ::2, 1:5].tobytes())

    def test_members_lose_their_padding(self):
        def members(order):
            return [("a", "i1"), ("b", order + "f8", (2,)), ("c", "S3"), ("d", order + "u2")]
        data = np.array([(1, [2, 3], b"ab", 4), (5, [6, 7], b"cde", 8)], np.dtype(members(">"), align=True))
        for form, order in (("LE", "<"), ("BE", ">"), ("FILE", ">")):
            with self.subTest(form):
                self.assertEqual(self.binary(form, self.make(data)), data.astype(members(order)).tobytes())

    def test_variable_values_are_their_items(self):
        self.assertEqual(self.binary("LE", self.make(["ab", "", "é"])), "abé".encode())
        ragged = np.array([np.array([1, 2], "<i2"), np.array([3], "<i2")], h5py.vlen_dtype("<i2"))
        self.assertEqual(self.binary("BE", self.make(ragged)), b"\0\1\0\2\0\3")

    def test_a_nested_reference_is_refused(self):
        path = self.make(None, shape=(1,), dtype=[("n", "i4"), ("r", h5py.ref_dtype)])
        self.assertIn("no binary form", self.refusal("dump", "-b", "-o", self.tmp / "out", path))
        self.assertEqual((self.tmp / "out").read_bytes(), b"")


class Losses(Made):
    def setUp(self):
        super().setUp()
        self.data = np.arange(97, 109, dtype="i1")
        self.path = self.make(self.data, chunks=(4,), compression="gzip")
        with h5py.File(self.path, "a") as f:
            f["d"].id.write_direct_chunk((4,), b"not deflate")

    def test_a_subset_reads_only_its_chunks(self):
        self.assertEqual(values_in(self.output("dump", "-d", "d[2;8;2]", self.path)), ["99", "107"])

    def test_text_resumes_after_a_loss(self):
        expected = {"-w 80": b"(0): 97, 98, 99, 100,\n   (8): 105, 106, 107, 108\n",
                    "-M 0,2": b"(0): 1, 2, 3, 0,\n   (8): 1, 2, 3, 0\n", "-r": b'"abcd"\n      "ijkl"\n'}
        for options, text in expected.items():
            with self.subTest(options):
                done = run("dump", "-d", "d", *options.split(), self.path)
                self.assertIn(text, done.stdout)
                self.assertIn(b"d: lost 4 values from (4) to (7)", done.stderr)
                self.assertEqual(done.returncode, 1)

    def test_binary_output_ends_at_a_loss(self):
        done = run("dump", "-b", "-o", self.tmp / "out", self.path)
        self.assertEqual((done.returncode, (self.tmp / "out").read_bytes()), (1, b"abcd"))
        self.assertIn(b"ends after 4 values", done.stderr)

    def test_a_missing_filter_leaves_the_block_empty(self):
        path = self.make(None, shape=(8,), dtype="i1", chunks=(4,), compression=300,
                         allow_unknown_filter=True)
        with h5py.File(path, "a") as f:
            f["d"].id.write_direct_chunk((4,), b"abcd")
        self.assertIn("300", self.refusal("dump", path))
        self.assertIn(b"DATA {\n      }\n", run("dump", path).stdout)

    def test_a_dataset_that_does_not_open_is_reported_and_the_rest_printed(self):
        with h5py.File(self.path, "a") as f:
            f["e"] = 5
            address = h5py.h5o.get_info(f["d"].id).addr
        with self.path.open("r+b") as f:
            f.seek(address)
            f.write(b"\xff")
        for options in ([], ["-d", "/d", "-d", "e"]):
            with self.subTest(options):
                self.assertRegex(self.refusal("dump", *options, self.path), r"/d: .*\(at offset \d+\)")
                self.assertEqual(values_in(run("dump", *options, self.path).stdout), ["5"])


if __name__ == "__main__":
    unittest.main()
