"""`compile` on text as people copy and type it, and in older spellings."""
import h5py
import numpy as np

from compile_case import INT, OBJECT_REF, REGION_REF, CompileCase, array, root, string
from harness import run

NO_BREAK = "\N{NO-BREAK SPACE}"
PAIR = array(INT, 2, "1, 2")


def enum(*names):
    return f"H5T_ENUM {{ {INT}; " + " ".join(f'"{name}" {i};' for i, name in enumerate(names)) + " }"


class Surroundings(CompileCase):
    def test_text_before_and_after_is_skipped_with_a_note(self):
        text = "HDF5 by example\n\n$ h5dump f.h5\n```\n  " + root(PAIR) + "```\nSets look like {1, 2} here.\n"
        done = run("compile", "-", self.out, input=text.encode())
        self.assertEqual(done.returncode, 0)
        self.assertRegex(done.stderr.decode(), r"^.*:1:1: warning: skipped 3 lines of text before .*\n"
                                               r".*:14:1: warning: skipped 2 lines of text after .*\n$")
        with h5py.File(self.out) as f:
            self.assertEqual(f["d"][()].tolist(), [1, 2])

    def test_objects_after_a_brace_too_many_are_not_skipped(self):
        self.refuses(root("}\n}\n", PAIR), "5:1", "line 5 has more braces")
        self.refuses(root(PAIR) + "and then\n" + root(), "10:1", "line 11 starts another dump")

    def test_text_with_no_dump(self):
        self.refuses('GROUP "/" {\n}\n', "1:1", "a line that starts with HDF5")

    def test_no_break_spaces(self):
        text = root(array(string(), 2, '"a\n' + " " * 11 + 'b" , "c"'),
                    array(enum("A", "B"), 2, "B , A", "e"),
                    'SOFTLINK "s" { LINKTARGET "/d" }')
        with self.compile(text.replace(" ", NO_BREAK)) as f:
            self.assertEqual((f["s"][()].tolist(), f["e"][()].tolist()), ([b"a\nb", b"c"], [1, 0]))

    def test_a_no_break_space_in_a_string_or_a_name_is_kept(self):
        with self.compile(root(array(string(), 1, f'"5{NO_BREAK}m"', f"a{NO_BREAK}b"))) as f:
            self.assertEqual(f[f"a{NO_BREAK}b"][0].decode(), f"5{NO_BREAK}m")


class ByHand(CompileCase):
    def test_a_comment_may_end_any_line(self):
        text = root(array(f'H5T_COMPOUND {{\n{OBJECT_REF} "r";\n{string()} "s";\n{enum("A", "B")} "e";\n}}',
                          "", '{\nGROUP "/",\n"x",\nB\n}'),
                    array(string(), 2, '"a",\n"b"\n', "t"), 'SOFTLINK "s" {\nLINKTARGET "/t"\n}\n')
        with self.compile("# A title\n" + text.replace("\n", " # it's {here}, or [there\n")) as f:
            self.assertEqual(f["s"][()].tolist(), [b"a", b"b"])
            reference, *rest = f["d"][()]
            self.assertEqual([f[reference].name, *rest], ["/", b"x", 1])

    def test_a_hash_in_a_value_or_a_name_starts_no_comment(self):
        strings = ["# 1", '5" #2 screw', 'say "hi" # twice']
        self.assertEqual(self.values(string(), 3, ",\n".join(f'"{s}"' for s in strings) + "\n"),
                         [s.encode() for s in strings])
        self.assertEqual(self.values(enum("#f00", "# 2", "x"), 3, "# 2, #f00, x"), [1, 0, 2])
        self.assertEqual(self.values(enum("C", "C#"), 3, "C#, C, C#\n"), [1, 0, 1])
        with self.compile(root(array('"/t"', 2, "C#, C"), f'DATATYPE "t" {enum("C", "C#")}\n',
                               'GROUP "no "a" #1" { }')) as f:
            self.assertEqual((f["d"][()].tolist(), list(f)), ([1, 0], ["d", 'no "a" #1', "t"]))

    def test_a_comment_that_may_be_part_of_a_string_is_refused(self):
        self.refuses(root(array(string(), 1, '"a" # or "b"\n')), "6:10", "no quotes in a comment")
        self.refuses(root('SOFTLINK "s" { LINKTARGET "/a" # or "b"\n}'), "3:30", "no quotes in a comment")
        self.assertEqual(self.values(string(), 2, '"a", # or "b"\n"c"'), [b"a", b"c"])

    def test_trailing_commas(self):
        self.assertEqual(self.values(INT, "2,", "1, 2,"), [1, 2])
        self.assertEqual(self.values(string(), 2, '"a", "b",'), [b"a", b"b"])
        self.assertEqual(self.values(f"H5T_ARRAY {{ [2] {INT} }}", 1, "[ 1, 2, ],"), [[1, 2]])
        self.assertEqual(self.values(f'H5T_COMPOUND {{ {INT} "a"; }}', 1, "{ 1, }"), [(1,)])
        self.assertEqual(self.values(f"H5T_VLEN {{ {INT} }}", 1, "(1, 2,)")[0].tolist(), [1, 2])
        self.refuses(root(array(INT, 3, "1, 2,")), "6:14", "expected 3 values", "found 2")
        self.refuses(root(array(f"H5T_ARRAY {{ [3] {INT} }}", 1, "[ 1, 2, ]")), "6:16", "2 of the 3 values")

    def test_native_types(self):
        types = {"SCHAR": "b", "UCHAR": "B", "SHORT": "h", "USHORT": "H", "INT": "i", "UINT": "I",
                 "LONG": "l", "ULONG": "L", "LLONG": "q", "ULLONG": "Q", "INT16": "i2", "UINT32": "u4",
                 "HSIZE": "u8", "FLOAT16": "e", "FLOAT": "f", "DOUBLE": "d", "LDOUBLE": "g"}
        datasets = [array(f"H5T_NATIVE_{name}", "", "100", name) for name in [*types, "CHAR"]]
        with self.compile(root(*datasets)) as f:
            self.assertEqual({name: (f[name].dtype, f[name][()]) for name in types},
                             {name: (np.dtype(code), 100) for name, code in types.items()})
            self.assertEqual(f["CHAR"].dtype.itemsize, 1)

    def test_the_parts_of_a_dataset_in_any_order(self):
        note = array(INT, "", "7", "note", "ATTRIBUTE")
        text = root(f'DATASET "d" {{ {note} DATASPACE SIMPLE {{ (2) }} DATATYPE {INT};',
                    note.replace("note", "n"),
                    'FILTERS { CHECKSUM FLETCHER32 } COMMENT "c"; DATA { 1, 2 } OBJECTID { 0:800 } }')
        with self.compile(text) as f:
            d = f["d"]
            self.assertEqual((d[()].tolist(), dict(d.attrs), d.fletcher32, f.id.get_comment(b"d")),
                             ([1, 2], {"n": 7, "note": 7}, True, b"c"))


class OlderSpellings(CompileCase):
    def test_braces_around_types_and_shapes(self):
        text = root('DATASET "a" { DATATYPE { H5T_STD_I16BE }',
                    'DATASPACE { SIMPLE ( 2 ) / ( 2 ) } DATA { 5, 6 } }',
                    'DATASET "b" { DATATYPE { "/t" } DATASPACE { SCALAR } DATA { { 1, [ 2, 3 ], "xy" } } }',
                    f'DATATYPE "t" {{ {INT} "n"; {INT} "pair"[2];',
                    '{ STRSIZE 3; STRPAD H5T_STR_NULLTERM; CSET H5T_CSET_ASCII; CTYPE H5T_C_S1; } "s"; }',
                    'DATATYPE "u" { HARDLINK "/t" }', f'DATATYPE "v" {{ {enum("A")}; }}')
        with self.compile(text) as f:
            self.assertEqual((f["a"].dtype, f["a"][()].tolist()), (">i2", [5, 6]))
            record = f["b"][()]
            self.assertEqual((record["n"], record["pair"].tolist(), record["s"]), (1, [2, 3], b"xy"))
            self.assertEqual((f["u"], h5py.check_enum_dtype(f["v"].dtype)), (f["t"], {"A": 0}))

    def test_a_comment_with_a_semicolon(self):
        with self.compile(root('GROUP "g" { COMMENT "for later"; }')) as f:
            self.assertEqual(f.id.get_comment(b"g"), b"for later")

    def test_numbers_without_a_precision(self):
        self.assertEqual(self.values("32-bit big-endian integer", 2, f"-3, {2**31 - 1}"), [-3, 2**31 - 1])
        self.assertEqual(self.values("8-bit unsigned integer", 1, "255"), [255])
        with self.compile(root(array("16-bit little-endian floating-point", 1, "1.5")), warning="IEEE") as f:
            self.assertEqual((f["d"].dtype, f["d"][0]), ("f2", 1.5))

    def test_references_without_quotes(self):
        names = ["/a", "/a b", "/a, b", "/#1"]
        values = "(0): " + " , ".join(f"DATASET {800 + i} {name}" for i, name in enumerate(names))
        text = root(array("H5T_REFERENCE", 5, values + " ,\n(4): GROUP 0:96 /\n", "r"),
                    *(array(INT, 1, "1", name[1:]) for name in names))
        with self.compile(text) as f:
            self.assertEqual([f[reference].name for reference in f["r"]], [*names, "/"])
        self.refuses(root(array(OBJECT_REF, 1, "DATASET 800 /gone ")), "6:20", '"/gone"')
        self.refuses(root(array(OBJECT_REF, 1, "DATASET 0:800")), "6:22", "the path of the target")

    def test_regions_without_a_kind(self):
        text = root(array(REGION_REF, 2, "DATASET /d {(0)-(1), (3)-(3)}, DATASET /d {(2), (0)}", "r"),
                    array(INT, 4, "10, 11, 12, 13"))
        with self.compile(text) as f:
            self.assertEqual([f["d"][region].tolist() for region in f["r"]], [[10, 11, 13], [12, 10]])

    def test_strings_in_pieces(self):
        for options in [], ["-e"]:
            self.assertEqual(self.values(string(), 2, '"ab" //\n      "cd", "e"', *options), [b"abcd", b"e"])
        self.assertEqual(self.values(string(), 1, '"f("a" //\n' + " " * 11 + '"b" + c"\n'),
                         [b'f("a" //\n"b" + c'])

    def test_enum_values_in_quotes(self):
        self.assertEqual(self.values(enum("A", "B").replace(";", "", 1), 2, '"B", A'), [1, 0])
