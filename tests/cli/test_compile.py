"""`compile`: what a text means, with h5py as the judge, and what is refused."""
import json
import os
import re
import resource
import signal
import subprocess
import unittest

import h5py
import numpy as np

from compile_case import INT, OBJECT_REF, OPAQUE, REGION_REF, CompileCase, array, root, string
from harness import FIXTURES, PROGRAM, peak_megabytes, run


class RoundTrips(CompileCase):
    def trip(self, name, *options, edit=lambda text: text):
        text = edit(self.output("dump", "--exact", *options, name))
        done = run("compile", "--force", *{"-e"} & set(options), "-", self.out, input=text)
        self.assertEqual(done.returncode, 0, done.stderr)
        differences = run("diff", name, self.out)
        # With a linked file missing, diff finds no difference but is in doubt.
        faults = [line for line in differences.stderr.splitlines() if b"was not found" not in line]
        self.assertEqual((differences.stdout, faults), (b"", []))
        self.assertEqual(differences.returncode, 2 if differences.stderr else 0)

    def sample(self):
        name = self.tmp / "sample.h5"
        with h5py.File(name, "w") as f:
            f["z_type"] = np.dtype([("a", ">i2"), ("b", "<f4", (2, 2))])
            f["z_type"].attrs["of the type"] = 1
            f.create_dataset("early", data=np.ones(3, f["z_type"].dtype), dtype=f["z_type"])
            f.create_dataset("g/grid", data=np.arange(600.0).reshape(20, 30) / 7, chunks=(7, 8), shuffle=True,
                             compression="gzip", fletcher32=True, fillvalue=-1.5, maxshape=(None, 30))
            f["g/axis"] = np.arange(20, dtype="u1")
            f["g/axis"].make_scale("y")
            f["g/grid"].dims[0].attach_scale(f["g/axis"])
            f["g/again"], f["g/up"] = f["g/grid"], f["/"]
            f["soft"], f["far"] = h5py.SoftLink("/nowhere"), h5py.ExternalLink("absent.h5", "/x")
            targets = [f["g"].ref, f["g/grid"].ref, f["z_type"].ref, h5py.Reference()]
            f["references"] = np.array(targets, h5py.ref_dtype)
            f["regions"] = np.array([f["g/grid"].regionref[2:4, 1:5]], h5py.regionref_dtype)
            f["flags"], f["blob"], f["nothing"] = [True, False], np.void(b"\0\1\2"), h5py.Empty("f")
            f.create_dataset("ragged", (2,), h5py.vlen_dtype("i4"))[0] = [1, 2, 3]
            f.attrs["größe"] = ["é", "", 'a "b" \\ c\td']
            f.attrs["padded"] = np.array([b"ab", b"abcd"])
        return name

    def test_each_form_of_dump(self):
        name = self.sample()
        forms = [["-p", "-e"], [], ["-y", "-w", "0"], ["-e", "--utf8"], ["-B", "-i", "-R"],
                 ["-z", "descending"]]
        forms += [["-p", f"--compat={release}"] for release in ("1.10", "1.14", "classic")]
        for options in forms:
            with self.subTest(options):
                self.trip(name, *options)

    def test_text_as_editors_leave_it(self):
        name = self.sample()
        with h5py.File(name, "a") as f:
            f.attrs["lines"] = "one\r\n two\n"
        self.trip(name, "-p", edit=lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
        self.trip(name, "-p", "-e", edit=lambda text: re.sub(rb"(?m)^ +", b"", text))
        self.trip(name, "-p", "-e", edit=lambda text: text.replace(b"   ", b"\t").rstrip())

    def test_properties_dump_the_same(self):
        def properties(name):
            return re.sub(rb"(?m)^ *(HDF5|SIZE|OFFSET) .*\n", b"", self.output("dump", "-p", "-H", name))

        name = self.sample()
        self.trip(name, "-p", "-e")
        self.assertEqual(properties(self.out), properties(name))

    def test_fixtures(self):
        for name in ("library/groups.h5", "library/old_groups.h5", "tiny/dense.h5", "tiny/links_new.h5"):
            with self.subTest(name):
                self.trip(FIXTURES / name, "-p", "-e")

    def test_header_alone_gives_fill_values(self):
        text = self.output("dump", "-p", "-H", "-d", "/g/grid", self.sample())
        grid = self.compile(text)["g/grid"]
        self.assertEqual((grid.shape, grid.maxshape, grid.chunks), ((20, 30), (None, 30), (7, 8)))
        self.assertEqual((grid.compression, grid.shuffle, grid.fletcher32), ("gzip", True, True))
        self.assertEqual((grid[19, 29], grid.id.get_storage_size()), (-1.5, 0))

    def test_chosen_objects_get_their_groups(self):
        text = 'HDF5 "f" {\n' + array(INT, "", "1", "/a/b/x") + array(INT, "", "2", "y") + 'GROUP "/a" { } }'
        file = self.compile(text)
        self.assertEqual((file["a/b/x"][()], file["y"][()], list(file)), (1, 2, ["a", "y"]))


class Values(CompileCase):
    def test_integers_to_their_limits(self):
        self.assertEqual(self.values("H5T_STD_I64BE", 2, f"{-2**63}, {2**63 - 1}"), [-2**63, 2**63 - 1])
        self.assertEqual(self.values("H5T_STD_U64LE", 2, f"0, {2**64 - 1}"), [0, 2**64 - 1])
        narrow = "32-bit big-endian integer 3-bit precision"
        self.assertEqual(self.values(narrow, 3, "-4, -1, 3"), [-4, -1, 3])

    def test_floats_round_once(self):
        # Just above the midpoint of two float32s; as a double it would be the midpoint, and round down.
        self.assertEqual(self.values("H5T_IEEE_F32BE", 1, "1.0000000596046447753906250001"), [1 + 2**-23])
        found = self.values("H5T_IEEE_F64LE", 5, "5e-324, -0, -inf, nan, 0x1.8p1")
        self.assertEqual(list(map(repr, found)), ["5e-324", "-0.0", "-inf", "nan", "3.0"])
        self.assertEqual(self.values("H5T_IEEE_F16LE", 2, "65504, 6e-08"), [65504, 2**-24])

    def test_types_that_libhdf5_has_only_lately(self):
        for datatype, values in [("H5T_COMPLEX_IEEE_F32BE", "1.5-2i, nan+infi"),
                                 ("H5T_FLOAT_F8E4M3", "0.125, -8"),
                                 ("128-bit little-endian floating-point 80-bit precision", "1e+4000, -0.1"),
                                 ("128-bit big-endian integer 128-bit precision", "-5, 7"),
                                 ("H5T_STD_B16BE", "01:ff, 00:80")]:
            self.output("compile", "--force", "-", self.out, input=root(array(datatype, 2, values)).encode())
            text = self.output("dump", self.out).decode()
            self.assertIn(f"DATATYPE  {datatype}\n", text)
            self.assertIn(f"(0): {values}\n", text)

    def test_half_float_of_h5dump_1_10(self):
        text = root(array("16-bit little-endian floating-point 16-bit precision", 1, "0.5"))
        self.assertEqual(self.compile(text, warning="bfloat16")["d"].dtype, np.float16)

    def test_enum_names_may_hold_anything(self):
        enum = 'H5T_ENUM { H5T_STD_I16BE; "a b" 1; "x, y" 2; "(0)" 3; "q"t" -4; "a" 5; }'
        self.assertEqual(self.values(enum, 6, r'(0): a b, x, y, (0), q\"t, a, 07:01'), [1, 2, 3, -4, 5, 263])

    def test_strings_without_escapes(self):
        values = r'"say "hi" twice", "C:\new\000", "\37777777703\37777777651", "two'
        values += "\n" + " " * 12 + 'lines"'
        self.assertEqual(self.values(string(), 4, values),
                         [b'say "hi" twice', rb"C:\new\000", "é".encode(), b"two\n lines"])
        self.assertEqual(self.values(string(3, "NULLPAD"), 2, r'"a\001\000", "b"'), [b"a\1", b"b"])

    def test_text_in_another_encoding(self):
        text = root(array(string().replace("ASCII", "UTF8"), 2, '"é", "à"')).encode("cp1252")
        self.assertEqual(self.compile(text, warning="another encoding")["d"][0], b"\xe9")

    def test_json_without_escapes(self):
        for indent in (None, 1):
            value = json.dumps({"a": "b", "c": ["d", "e"], "g": "h"}, indent=indent)
            printed = value.replace("\n", "\n" + " " * 11)
            with self.compile(root(array(string(), 1, f'(0): "{printed}"\n'))) as file:
                self.assertEqual(file["d"][0].decode(), value)
        self.assertEqual(self.values(string(), 2, '"5" disk", "3" disk"'), [b'5" disk', b'3" disk'])

    def test_strings_with_escapes(self):
        self.assertEqual(self.values(string(), 2, r'"a\", \"b\\\n\001", "\303\251"', "-e"),
                         [b'a", "b\\\n\1', "é".encode()])

    def test_names_keep_quotes_and_backslashes(self):
        self.assertEqual(list(self.compile(root('GROUP "5" disk\\n"" { }\n'), "-e")), ['5" disk\\n"'])

    def test_opaque_size_comes_from_any_value(self):
        text = root(array('"/t"', 2, None, "empty"), array('"/t"', 1, "01:02:03"),
                    f'DATATYPE "t" {OPAQUE};\n')
        self.assertEqual(self.compile(text)["empty"].id.get_type().get_size(), 3)
        text = root(array('H5T_OPAQUE { OPAQUE_TAG "t"; OPAQUE_SIZE 5; }', 2, None))
        self.assertEqual(self.compile(text)["d"].id.get_type().get_size(), 5)

    def test_reference_through_a_hard_link(self):
        file = self.compile(root(array(OBJECT_REF, 1, 'DATASET "f.h5/b/x"'), 'GROUP "a" {',
                                 array(INT, "", "7", "x"), '} GROUP "b" { HARDLINK "/a" }'))
        self.assertEqual(file[file["d"][0]][()], 7)

    def test_attribute_after_a_committed_type(self):
        attribute = array(INT, "", "1", "n", "ATTRIBUTE")
        for indents, owner in [(("", ""), "t"), (("  ", "    "), "t"), (("  ", "  "), "/")]:
            with self.compile(root(indents[0], f'DATATYPE "t" {INT};\n', indents[1], attribute)) as file:
                self.assertEqual([name for name in ("/", "t") if "n" in file[name].attrs], [owner])


class Storage(CompileCase):
    def test_a_shape_that_may_grow_gets_chunks(self):
        self.compile(root(array(INT, "2 ) / ( H5S_UNLIMITED", "1, 2"))).close()
        with h5py.File(self.out, "a") as file:
            file["d"].resize((3,))
            self.assertEqual(file["d"][:].tolist(), [1, 2, 0])

    def test_variable_strings_are_filled_on_allocation_as_libhdf5_needs(self):
        more = "FILLVALUE { FILL_TIME H5D_FILL_TIME_IFSET VALUE H5D_FILL_VALUE_DEFAULT }"
        for datatype, time in (string(), h5py.h5d.FILL_TIME_ALLOC), (INT, h5py.h5d.FILL_TIME_IFSET):
            with self.compile(root(array(datatype, 2, None, more=more))) as file:
                self.assertEqual(file["d"].id.get_create_plist().get_fill_time(), time)

    def test_properties_in_any_order(self):
        more = "FILLVALUE { VALUE 7 } FILTERS { PREPROCESSING SHUFFLE } STORAGE_LAYOUT { CHUNKED ( 1 ) }"
        dataset = self.compile(root(array(INT, 2, None, more=more)))["d"]
        self.assertEqual((dataset[:].tolist(), dataset.shuffle, dataset.chunks), ([7, 7], True, (1,)))
        self.refuses(root(array(INT, 2, "1, 2 } FILLVALUE { VALUE 7")), "6:15", "before DATA")
        self.refuses(root(array(INT, 2, None, more=f"{more}\n{more}")), "6:1", "at most once")

    def test_a_scalar_has_no_filters(self):
        text = root(array(INT, None, "1", more="FILTERS { PREPROCESSING SHUFFLE }"))
        self.refuses(text, "3:1", "SIMPLE shape")

    def test_values_in_other_files_are_not_written(self):
        layout = f"STORAGE_LAYOUT {{ CONTIGUOUS EXTERNAL {{ FILENAME {self.tmp}/a b.raw SIZE 8 OFFSET 4 }} }}"
        file = self.compile(root(array(INT, 2, "1, 2", more=layout)), warning="is ignored")
        self.assertEqual(file["d"].external, [(f"{self.tmp}/a b.raw", 4, 8)])
        self.assertEqual(list(self.tmp.iterdir()), [self.out])

    def test_virtual_dataset(self):
        with h5py.File(self.tmp / "v.h5", "w") as f:
            f["source"] = np.arange(4)
            layout = h5py.VirtualLayout((8,), "i8")
            layout[::2] = h5py.VirtualSource(f["source"])
            f.create_virtual_dataset("v", layout, fillvalue=9)
        file = self.compile(self.output("dump", "-p", self.tmp / "v.h5"), warning="is ignored")
        self.assertTrue(file["v"].is_virtual)
        self.assertEqual(file["v"][:].tolist(), [0, 9, 1, 9, 2, 9, 3, 9])

    def test_filters_that_cannot_be_applied_keep_the_values(self):
        filters = "FILTERS { USER_DEFINED_FILTER { FILTER_ID 405 PARAMS { 5 -6 } } }"
        with self.compile(root(array(INT, 2, "1, 2", more=filters)), warning="filter 405") as file:
            self.assertEqual(file["d"][:].tolist(), [1, 2])
            self.assertEqual(file["d"].id.get_create_plist().get_filter(0)[2], (5, 2**32 - 6))
        filters = "FILTERS { COMPRESSION SCALEOFFSET { MIN BITS 0 } }"
        text = root(array("H5T_IEEE_F64LE", 1, "0.123", more=filters))
        dataset = self.compile(text, warning="its scale")["d"]
        self.assertEqual((dataset[0], dataset.scaleoffset), (0.123, None))


class Refusals(CompileCase):
    def test_syntax(self):
        self.refuses("", "1:1", "expected HDF5, found the end of the text")
        self.refuses(root("  DATSET"), "3:3", "expected GROUP, DATASET", "found 'DATSET'")
        self.refuses(root(array("H5T_STD_I33LE", 1, "1")), "4:10", "expected a datatype")
        self.refuses(root('GROUP "éé" { ?'), "3:14", "found '?'")
        self.refuses(root('GROUP "a {\nGROUP "b" { } }'), "3:7", "end with a quote")
        self.refuses(root("GROUP \N{LEFT DOUBLE QUOTATION MARK}"), "3:7", "found the character U+201C")
        self.refuses(root(array(INT, "2 ) / ( UNLIMITED", None)), "5:30", "or H5S_UNLIMITED")
        self.refuses(root() + root(), "5:1", "expected the end of the text")
        self.refuses(root().encode("utf-16"), "1:1", "UTF-16")
        self.refuses((FIXTURES / "paths.h5").read_bytes(), "1:1", "an HDF5 file")

    def test_every_prefix(self):
        text = root(array(OBJECT_REF, 1, 'GROUP "/"', "r"), array(string(), 1, '(0): "a"')).rstrip()
        for size in range(0, len(text), 3):
            self.refuses(text[:size], r"\d+:\d+", "expected")

    def test_count_of_values(self):
        self.refuses(root(array(INT, 3, "1, 2")), "6:13", "expected 3 values", "found 2")
        self.refuses(root(array(INT, 3, "")), "6:9", "expected 3 values", "found 0")
        self.refuses(root(array(INT, 2, "1, 2, 3")), "6:14", "after the 2 values")
        self.refuses(root(array(string(), 1, '"a", "b"')), "6:13", "after the 1 value", "-e")
        self.refuses(root(array(INT, "2, 2", "(0,0): 1,\n(1,0): 2, 3, 4")), "7:1", "expected the index (0,1)")
        self.refuses(root(array(f"H5T_ARRAY {{ [3] {INT} }}", 1, "[ 1, 2 ]")), "6:15", "2 of the 3 values")

    def test_values_out_of_range(self):
        for datatype, value, phrase in [
                ("H5T_STD_I8LE", "128", "-128 to 127"), ("H5T_STD_U8LE", "-1", "0 to 255"),
                ("H5T_STD_U64LE", 2**64, "range"), (INT, "1.5", "an integer"),
                ("32-bit little-endian integer 3-bit precision", "4", "-4 to 3"),
                ("H5T_IEEE_F32LE", "1e39", "range"), ("H5T_IEEE_F64LE", "1e-400", "range"),
                ("H5T_IEEE_F16LE", "65520", "range"), ("H5T_IEEE_F64LE", "1.2.3", "a number"),
                (string(2), '"abc"', "at most 2 bytes"), ("H5T_STD_B16LE", "0x01", "expected 2 bytes"),
                (f'H5T_ENUM {{ {INT}; "A" 0; }}', "B", "a member")]:
            with self.subTest(datatype):
                self.refuses(root(array(datatype, 1, value)), "6:8", phrase)

    def test_what_ddl_does_not_describe(self):
        for datatype in ("H5T_TIME: not yet implemented", "undefined bitfield",
                         "32-bit little-endian floating-point 20-bit precision",
                         "128-bit big-endian floating-point 128-bit precision"):
            self.refuses(root(array(datatype, 1, None)), "4:10", "describes fully")
        self.refuses(root(array(OPAQUE, 1, None)), "4:10", "OPAQUE_SIZE")
        self.refuses(root(array(REGION_REF, 1, 'DATASET "/d"')), "6:8", "REGION_TYPE")
        self.refuses(root(array(OBJECT_REF, 1, 'GROUP "other.h5/"')), "6:14", "another file")
        self.refuses(root(array(INT, 4, None, more="SUBSET {")), "5:28", "all the values")
        self.refuses('HDF5 "f" {\n' + array(INT, "", "1", keyword="ATTRIBUTE") + "}", "2:1", "owner")

    def test_ambiguous_text(self):
        self.refuses(root(array(string(), 1, r'"D:\2019"')), "6:8", "-e")
        self.refuses(root(array(string(), 1, '"a\nb"')), "6:8", "11 spaces")
        self.refuses(root(array(string(), 1, r'"C:\data"')), "6:11", "dumped with -e", options=["-e"])
        self.refuses(root(array(f'H5T_ENUM {{ {INT}; "a" 0; "a, a" 1; }}', 2, "a, a")), "6:8", "several")
        self.refuses(root(f'DATATYPE "#96" {INT};\n', array('"/#96"', "", "1", keyword="ATTRIBUTE")),
                     "4:1", "indent")

    def test_names(self):
        self.refuses(root('GROUP "a" { }\nGROUP "a" { }'), "4:1", "line 3")
        self.refuses(root('GROUP "a/b" { }'), "3:1", "slash")
        self.refuses(root('GROUP "a" { HARDLINK "/b" }'), "3:22", '"/b"')
        self.refuses(root(array('"/t"', 1, "1")), "4:10", '"/t"')
        self.refuses(root(array(OBJECT_REF, 1, 'GROUP "/gone"')), "6:14", '"/gone"')
        self.refuses(root(2 * array(INT, "", "1", keyword="ATTRIBUTE")), "8:11", "already")

    def test_place_in_values_that_waited(self):
        self.refuses(root(array('"/t"', 2, "1,\n  x"), f'DATATYPE "t" {INT};'), "7:3", "an integer")

    def test_nesting(self):
        self.refuses(root(array("H5T_VLEN { " * 1000, 1, None)), r"4:\d+", "nested")
        self.assertIn("g/g/g", self.compile(root('GROUP "g" {' * 20000, "}" * 20000)))


class Files(CompileCase):
    def setUp(self):
        super().setUp()
        self.text = self.tmp / "in.ddl"
        self.text.write_text(root(array(INT, "", "1")))

    def test_only_force_replaces_and_only_with_a_whole_file(self):
        self.out.write_text("old")
        self.assertIn("--force", self.refusal("compile", self.text, self.out))
        self.refusal("compile", "--force", "-", self.out, input=b"HDF5")
        self.assertEqual(self.out.read_text(), "old")
        self.output("compile", "--force", self.text, self.out)
        self.assertTrue(h5py.is_hdf5(self.out))

    def test_input_is_never_replaced(self):
        before = self.text.read_bytes()
        self.out.symlink_to(self.text)
        self.assertIn("input", self.refusal("compile", "--force", self.text, self.out))
        with self.text.open() as stream:
            self.assertIn("input", self.refusal("compile", "--force", "-", self.text, stdin=stream))
        self.assertEqual(self.text.read_bytes(), before)

    def test_bad_operands(self):
        self.assertIn("--help", self.refusal("compile", self.text))
        self.assertIn("absent.ddl: No such file", self.refusal("compile", self.tmp / "absent.ddl", self.out))
        self.assertIn("directory", self.refusal("compile", self.tmp, self.out))
        self.assertFalse(self.out.exists())

    def test_failed_write_leaves_nothing(self):
        def limit_file_size():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16, 1 << 16))

        self.text.write_text(root(array(INT, 10**6, "1," * (10**6 - 1) + "1")))
        self.assertIn("out.h5", self.refusal("compile", self.text, self.out, preexec_fn=limit_file_size))
        self.assertEqual(os.listdir(self.tmp), ["in.ddl"])

    def test_text_that_arrives_in_pieces(self):
        command = [PROGRAM, "compile", "-", self.out]
        with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as process:
            for byte in b"\xef\xbb\xbf" + self.text.read_bytes():
                process.stdin.write(bytes([byte]))
        self.assertEqual(process.returncode, 0)
        with h5py.File(self.out) as file:
            self.assertEqual(file["d"][()], 1)

    def test_memory_does_not_grow_with_the_values(self):
        small = peak_megabytes("compile", self.text, self.out)
        rows, row = 1000, ",".join(map(str, range(1000)))
        wide = "1024-bit little-endian integer 32-bit precision"
        for datatype in (wide, '"/t"'):  # the second waits for its type
            self.text.write_text(root(array(datatype, f"{rows}, 1000", ",\n".join([row] * rows)),
                                      f'DATATYPE "t" {wide};'))
            self.assertLess(peak_megabytes("compile", "--force", self.text, self.out), small + 40)
            self.assertGreater(self.out.stat().st_size, 128e6)
            end = self.output("dump", "-d", "d", "-s", "999,998", "-c", "1,2", self.out)
            self.assertIn(b"(999,998): 998, 999", end)


if __name__ == "__main__":
    unittest.main()
