"""`diff` on pairs of files whose differences NumPy or the test itself knows."""
import json
import unittest

import h5py
import numpy as np
from harness import Case, run


def make_pairs_complex(path):
    """h5py cannot write the complex class, so turn each array of two float32 into one."""
    content = path.read_bytes()
    at = content.index(bytes.fromhex("2a000000 08000000 01000000 02000000"))
    message = bytes.fromhex("5b010000 08000000") + content[at + 20:at + 40]
    path.write_bytes(content[:at] + message.ljust(40, b"\0") + content[at + 40:])


class DiffCase(Case):
    def make(self, build, **more):
        """Call build(file, side) for a.h5 and b.h5."""
        for side, name in enumerate(["a.h5", "b.h5"]):
            with h5py.File(self.tmp / name, "w", **more) as f:
                build(f, side)

    def write(self, *values, **storage):
        self.make(lambda f, side: f.create_dataset("x", data=values[side], **storage))

    def diff(self, *args):
        return run("diff", "a.h5", "b.h5", *args, cwd=self.tmp)

    def differences(self, *args):
        done = self.diff("--json", *args)
        self.assertEqual(done.stderr, b"")
        result = json.loads(done.stdout)
        self.assertEqual((done.returncode, result["equal"]),
                         (1, False) if result["differences"] else (0, True))
        return result["differences"]

    def places(self, *args):
        return [(p["index"], p["within"], p["a"], p["b"])
                for found in self.differences(*args) for p in found.get("first", [])]

    def lines(self, *args):
        done = self.diff(*args)
        self.assertEqual((done.returncode, done.stderr), (int(bool(done.stdout)), b""))
        return done.stdout.decode().splitlines()


class Numbers(DiffCase):
    def test_every_type_against_numpy(self):
        random = np.random.default_rng(2)
        for dtype in map(np.dtype, ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "g"]):
            with self.subTest(dtype):
                a = random.integers(1, 99, (40, 30)).astype(dtype)
                b = np.where(random.random(a.shape) < 0.1, a[::-1], a)
                self.write(a, b.astype(dtype.newbyteorder()))
                found, = self.differences()
                gaps = abs(a.astype(float) - b.astype(float))
                self.assertEqual((found["count"], found["compared"], found["max_abs"]),
                                 ((a != b).sum(), a.size, gaps.max()))
                self.assertAlmostEqual(found["max_rel"], (gaps / np.maximum(a, b)).max(), places=15)
                self.assertEqual([(p["index"], p["a"], p["b"]) for p in found["first"]],
                                 [([i, j], a[i, j], b[i, j]) for i, j in np.argwhere(a != b)[:5]])
                i, j = np.argwhere(gaps == gaps.max())[0]
                self.assertEqual(found["largest"], dict(index=[i, j], within="", a=a[i, j], b=b[i, j]))

    def test_storage_and_threads_do_not_matter(self):
        values = np.arange(300_000.0).reshape(600, 500)
        storage = [dict(chunks=(64, 64), compression="gzip", shuffle=True), dict(dtype=">f8")]
        self.make(lambda f, side: f.create_dataset("x", data=values, **storage[side]))
        self.assertEqual(self.lines(), [])
        with h5py.File(self.tmp / "b.h5", "r+") as f:
            f["x"][::50, 7] = -1
        for threads in 1, 5:
            self.assertEqual(self.lines("--threads", threads), [
                "/x: 12 of 300000 values differ", f"  largest difference 275008, relative {8 / 7}",
                "    at [550,7]: 275007 -> -1",
                *(f"  [{row},7]: {row * 500 + 7} -> -1" for row in range(0, 250, 50)), "  ..."])

    def test_chunks_that_are_stored_alike_hide_nothing(self):
        values = np.arange(1, 400_001, dtype="<i4").reshape(400, 1000)
        storage = dict(chunks=(30, 300), shuffle=True, fletcher32=True)
        self.write(values, np.where(values == 399_999, 0, values), **storage)
        self.assertEqual(self.places(), [([399, 998], "", 399999, 0)])
        self.write(values, values.view("<f4"), **storage)
        self.assertEqual(self.differences("--ignore-types")[0]["count"], values.size)
        self.make(lambda f, side: f.create_dataset("x", (400, 1000), "i4", fillvalue=side, **storage)
                  .write_direct(values, np.s_[:390], np.s_[:390]))
        self.assertEqual(self.differences()[-1]["count"], 10_000)

    def test_places_are_in_row_order_whatever_the_chunks(self):
        random = np.random.default_rng(3)
        a = np.zeros((400, 60, 50), "f4")
        b = np.where(random.random(a.shape) < 0.001, random.integers(1, 4, a.shape), a).astype("f4")
        for chunks in [(400, 10, 10)] * 2, [(400, 7, 9), (3, 60, 50)], [None, (400, 60, 1)]:
            self.make(lambda f, side: f.create_dataset("x", data=[a, b][side], chunks=chunks[side]))
            for threads in 1, 4:
                found, = self.differences("--threads", threads)
                self.assertEqual([p["index"] for p in found["first"]], np.argwhere(b)[:5].tolist())
                self.assertEqual(found["largest"]["index"], np.argwhere(b == 3)[0].tolist())
                self.assertEqual((found["count"], found["compared"]), (np.count_nonzero(b), b.size))

    def test_sparse_datasets_take_only_their_stored_chunks(self):
        def build(f, side, fill=0):
            x = f.create_dataset("x", (10**7, 10**7), "i4", chunks=(10, 10), fillvalue=side * fill)
            x[0, 1], x[5000 * side, 77] = 8, 9
        self.make(build)
        self.assertEqual(self.places(), [([0, 77], "", 9, 0), ([5000, 77], "", 0, 9)])
        self.make(lambda f, side: build(f, side, fill=1))
        found, = self.differences()
        self.assertEqual((found["count"], found["compared"]), (10**14 - 1, 10**14))
        self.assertEqual([p["index"] for p in found["first"]], [[0, 0], [0, 2], [0, 3], [0, 4], [0, 5]])

    def test_huge_datasets_that_were_never_written(self):
        def build(f, side):
            for name, fill in ("same", 1), ("unlike", side):
                f.create_dataset(name, (2**25, 2**25), "i1", fillvalue=fill, chunks=[None, (99, 99)][side])
        self.make(build)
        found, = self.differences()
        self.assertEqual((found["path"], found["count"], found["max_abs"]), ("/unlike", 2**50, 1))

    def test_mixed_types_compare_exactly(self):
        for a, b, equal in [(np.int64(2**62), np.int64(2**62 + 1), False),
                            (np.int64(-1), np.uint64(2**64 - 1), False),
                            (np.int64(2**53 + 1), 2.0**53, False),
                            (np.uint64(2**64 - 1), 2.0**64, False),
                            (np.int64(-1), -1 + 2**-53, False),
                            (np.float32(0.1), 0.1, False),
                            (np.longdouble(1) + np.finfo(np.longdouble).eps, np.longdouble(1), False),
                            (np.int64(-2**63), -2.0**63, True),
                            (np.int8(-5), np.float16(-5), True)]:
            with self.subTest(a=a, b=b):
                self.write(a, b)
                self.assertEqual(not self.differences("--ignore-types"), equal)

    def test_integers_wider_than_any_c_type(self):
        def build(f, side):
            wide = h5py.h5t.STD_U64LE.copy()
            wide.set_size(16)
            wide.set_precision(128)
            values = np.array([0, 2**63, side, 2**63], "<u8")
            dataset = h5py.h5d.create(f.id, b"x", wide, h5py.h5s.create_simple((2,)))
            dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, values.view("V16"), wide)
        self.make(build)
        self.assertEqual([place[0] for place in self.places()], [[1]])

    def test_number_types_differ_unless_ignored(self):
        self.write(np.arange(3, dtype="i4"), np.arange(3, dtype="f8"))
        self.assertEqual(self.lines(), ["/x: type int32 -> float64"])
        self.assertEqual(self.lines("--ignore-types"), [])

    def test_nan_infinity_and_zero(self):
        self.write([np.nan, 0.0, np.inf, np.inf, np.nan, 1], [-np.nan, -0.0, np.inf, -np.inf, 1, np.inf])
        self.assertEqual(self.places("--abs=1e300", "--rel=9"),
                         [([3], "", "Infinity", "-Infinity"), ([4], "", "NaN", 1), ([5], "", 1, "Infinity")])
        found, = self.differences()
        self.assertEqual((found["not_finite"], found["max_abs"], found["largest"]), (3, None, None))

    def test_tolerances(self):
        self.write([1e-20, 1e9, 0, 1], [2e-20, 1e9 + 1, 0.25, 2])
        for args, indexes in [(["--rel=1e-6"], [0, 2, 3]), (["--abs=0.25"], [1, 3]), (["--abs=1"], []),
                              (["--abs=0.25", "--rel=1e-6"], [3]), (["--rel=0.5"], [2])]:
            self.assertEqual([place[0][0] for place in self.places(*args)], indexes)


class OtherTypes(DiffCase):
    def test_strings_whatever_their_padding(self):
        def build(f, side):
            padded = h5py.h5t.FORTRAN_S1.copy()
            padded.set_size(9)
            f.create_dataset("x", data=np.array([b"ab", b"", "µ".encode(), b"end"]),
                             dtype=h5py.Datatype(padded) if side else "S4")
            f["y"] = np.array([b"a", b"b"], "S3") if side else ["a", "b "]
        self.make(build)
        self.assertEqual(self.lines(), ["/y: 1 of 2 values differs", '  [1]: "b " -> "b"'])

    def test_long_strings_show_where_they_differ(self):
        self.write(*("é" * 100 + middle + "z" * 100 for middle in "\033\n"))
        self.assertEqual(self.lines(),
                         [f'/x: ..."{"é" * 8}\\u001b{"z" * 31}"... -> ..."{"é" * 8}\\n{"z" * 31}"...'])

    def test_enums_by_name(self):
        self.write(np.array([0, 1, 7], h5py.enum_dtype({"OFF": 0, "ON": 1}, "i1")),
                   np.array([1, 1, 7], h5py.enum_dtype({"OFF": 1, "ON": 0, "BOTH": 2}, "i1")))
        self.assertEqual(self.lines(), ['/x: type enum(2) -> enum(3) with "BOTH"',
                                        "/x: 1 of 3 values differs", '  [1]: "ON" -> "OFF"'])

    def test_compounds_by_member_name(self):
        a = np.zeros(4, [("old", "i1"), ("at", [("xy", "f4", (2, 3))]), ("name", "S2")])
        b = np.zeros(4, np.dtype([("name", "S5"), ("at", [("xy", ">f4", (2, 3))])], align=True))
        a["old"], b["at"]["xy"][1, 1, 2], b["name"][[1, 3]] = 9, 0.5, "n"
        self.write(a, b)
        self.assertEqual(self.lines(), ["/x: member old: int8 only in a.h5", "/x: 2 of 4 values differ",
                                        "  largest difference 0.5, relative 1",
                                        "    at [1].at.xy[1,2]: 0 -> 0.5",
                                        "  [1].at.xy[1,2]: 0 -> 0.5", '  [3].name: "" -> "n"'])

    def test_fields_choose_the_members(self):
        self.write(np.array([(1, 2.0, 3)], [("id", "i4"), ("x", "f8"), ("old", "i1")]),
                   np.array([(2.5, 1, 7)], [("x", "f8"), ("id", "i4"), ("new", "i1")]))
        self.assertEqual(self.lines("--fields", "id"), [])
        self.assertEqual(self.places("--fields", "x,id"), [([0], ".x", 2, 2.5)])
        self.assertEqual([found["member"] for found in self.differences("--fields", "new")], ["new"])
        done = self.diff("--fields", "id,y")
        self.assertEqual((done.returncode, done.stderr), (2, b'h5quill: a.h5: /x: it has no member "y"\n'))

    def test_fields_may_be_nested_or_hold_commas_and_dots(self):
        row = [("n", "i1"), ("n,m", "i1"), ("n.m", "i1"), ("at", [("x", "i1"), ("y", "i1", (1,))])]
        self.write(np.zeros(5, row), np.eye(5, dtype="i1").view(row)[:, 0])
        for fields, members in (("n", [".n"]), ("n,m", [".n,m"]), ("n.m", [".n.m"]), ("at.y", [".at.y[0]"]),
                                ("at.x,n,m,n", [".n", ".n,m", ".at.x"]), ("at", [".at.x", ".at.y[0]"])):
            self.assertEqual([place[1] for place in self.places("--fields", fields)], members)
        for fields, name in ("at.z", "at.z"), ("n,", ""), ("n.x,n", "n.x"):
            done = self.diff("--fields", fields)
            self.assertEqual(done.returncode, 2)
            self.assertIn(f'it has no member "{name}"', done.stderr.decode())

    def test_the_largest_difference_is_found_inside_its_element(self):
        dtype = [("name", "S1"), ("n", "i1"), ("list", h5py.vlen_dtype("i4")), ("xy", "f4", (3,))]
        self.write(*(np.array([(name, n, np.array(items, "i4"), xy) for name, n, items, xy in rows], dtype)
                     for rows in ([("a", 0, [], [0, 0, 0]), ("a", 0, [1], [0, 0, 0])],
                                  [("a", 1, [], [0, 0, 0]), ("b", 2, [1, 2], [np.nan, 3, 9])])))
        found, = self.differences()
        self.assertEqual(found["largest"], dict(index=[1], within=".xy[2]", a=0, b=9))

    def test_complex_numbers(self):
        def build(f, side):
            f.create_dataset("x", (2,), "(2,)<f4")[...] = [[1, 2], [3, 4 + side]]
        self.make(build)
        for name in "a.h5", "b.h5":
            make_pairs_complex(self.tmp / name)
        self.assertEqual(self.places(), [([1], ".imag", 4, 5)])

    def test_sequences(self):
        self.write(*(np.array([np.array(row, "i4") for row in rows], object)
                     for rows in ([[1], [], [1, 2], [3]], [[1], [], [1, 5], [3, 3]])),
                   dtype=h5py.vlen_dtype("i4"))
        self.assertEqual(self.places(), [([2], "[1]", 2, 5), ([3], "", "list of 1", "list of 2")])

    def test_opaque_values_and_bit_fields_take_no_tolerance(self):
        def build(f, side):
            f["opaque"] = np.void(bytes([1, side]))
            f.create_dataset("bits", data=np.uint8(side), dtype=h5py.Datatype(h5py.h5t.STD_B8LE))
        self.make(build)
        self.assertEqual(self.lines("--abs=9"), ["/bits: 0 -> 1", '/opaque: "0x0100" -> "0x0101"'])

    def test_unlike_types_always_differ(self):
        self.write([1], ["1"])
        self.assertEqual(self.lines("--ignore-types"), ["/x: type int64 -> string"])

    def test_references_by_target(self):
        for side, name in enumerate(["a.h5", "b.h5"]):
            with h5py.File(self.tmp / name, "w", libver=["earliest", "latest"][side]) as f:
                for target in "pq"[::1 - 2 * side]:
                    f[target] = np.zeros((9, 9))
                f["objects"] = np.array([f["p"].ref, h5py.Reference(), f["pq"[side]].ref], h5py.ref_dtype)
                part = f["p"].regionref
                f["regions"] = np.array([part[::2, 1:4], part[1, :5 + side]], h5py.regionref_dtype)
        self.assertEqual(self.places(), [([2], "", "/p", "/q"), ([1], "", "/p[1:2,0:5]", "/p[1:2,0:6]")])

    def test_floats_of_two_types_are_printed_so_that_they_differ(self):
        self.write(np.float32(0.1), np.float64(0.1))
        self.assertEqual(self.lines("--ignore-types"), ["/x: 0.10000000149011612 -> 0.1"])

    def test_a_second_hard_link_does_not_change_a_reference(self):
        def build(f, side):
            f["z"] = 1
            f.attrs["r"] = f["z"].ref
            if side:
                f["alias"] = f["z"]
        self.make(build)
        self.assertEqual(self.lines("--exclude", "/alias/"), [])


class Structure(DiffCase):
    def test_shapes(self):
        for a, b, line in [(np.zeros(4), np.zeros(5), "4 -> 5"), (0.0, [0.0], "scalar -> 1"),
                           (np.zeros((0, 2)), np.zeros((2, 0)), "0x2 -> 2x0"),
                           (h5py.Empty("f8"), 0.0, "null -> scalar")]:
            self.write(a, b)
            self.assertEqual(self.lines(), ["/x: shape " + line])
        self.assertEqual(self.differences(),
                         [dict(what="shape", path="/x", path_in_b="/x", attribute=None, a=None, b=[])])

    def make_unlike(self):
        def build(f, side):
            f.attrs["date"] = ["mon", "tue"][side]
            f[["g/old/deep", "g/new"][side]] = 1
            f["g"].attrs["ab"[side]] = 1
            f["kind"] = np.dtype("i4") if side else 1
            f["link"] = h5py.ExternalLink("other.h5", "/x") if side else h5py.SoftLink("/gone")
            f["same"] = h5py.SoftLink("/gone")
            f["type"] = np.dtype("iu"[side] + "2")
        self.make(build)

    def test_objects_links_and_attributes(self):
        self.make_unlike()
        self.assertEqual(self.lines(), [
            '/@date: "mon" -> "tue"', "/g@a: attribute only in a.h5", "/g@b: attribute only in b.h5",
            "/g/new: dataset only in b.h5", "/g/old: group only in a.h5", "/kind: dataset -> datatype",
            "/link: soft link to /gone -> external link to other.h5:/x", "/type: type int16 -> uint16"])
        self.assertEqual(len(self.differences()), 8)
        done = self.diff("--quiet")
        self.assertEqual((done.returncode, done.stdout), (1, b""))

    def test_exclusions(self):
        self.make_unlike()
        self.assertEqual(self.lines("--exclude=/g/n*", "--exclude=old", "--exclude=?in?",
                                    "--ignore-attr=date", "--ignore-attr=[ab]"),
                         ["/type: type int16 -> uint16"])
        self.assertEqual(self.lines("g", "--exclude=g/*", "--ignore-attr=*"), [])

    def test_a_slash_in_a_name(self):
        self.make(lambda f, side: f.update({"g/speed m|s": side, "g/t": 5}))
        for path in self.tmp / "a.h5", self.tmp / "b.h5":
            path.write_bytes(path.read_bytes().replace(b"speed m|s", b"speed m/s"))
        name = r"/g/speed m\/s"
        self.assertEqual(self.lines(), [name + ": 0 -> 1"])
        self.assertEqual(self.lines(name), [name + ": 0 -> 1"])
        for pattern in name, "/g/speed m/s", r"*m\/?":
            self.assertEqual(self.lines("--exclude", pattern), [])
        self.assertEqual(self.output("export", self.tmp / "b.h5", name, "g/t"), b"speed m/s,t\n1,5\n")

    def test_two_paths(self):
        self.make(lambda f, side: f.update({"one/x": 1, "two/x": 1 + side, "two/y": 0}))
        self.assertEqual(self.lines("one"), [])
        self.assertEqual(self.lines("one", "/two/"), ["/one/x: 1 -> 2", "/two/y: dataset only in b.h5"])

    def test_loops_end_and_a_hard_link_equals_a_copy(self):
        def build(f, side):
            f["g/x"], f["g/up"], f["z"] = 1, f["/"], side
            f["g/y"] = f["g/x"] if side else 1
        self.make(build)
        self.assertEqual(self.lines(), ["/z: 0 -> 1"])

    def test_deep_nesting(self):
        def build(f, side):
            group = f.id
            for _ in range(10_000):
                group, parent = h5py.h5g.create(group, None), group
                h5py.h5o.link(group, parent, b"g")
            h5py.Group(group)["x"] = side
        self.make(build)
        self.assertEqual(self.lines(), ["/g" * 10_000 + "/x: 0 -> 1"])


class Links(DiffCase):
    def make_masters(self, frames):
        """Each side is a folder of a master file and the data that it links to, which links back."""
        for side, folder in enumerate([self.tmp / "a", self.tmp / "b"]):
            folder.mkdir()
            with h5py.File(folder / "master.h5", "w") as master:
                for i, frame in enumerate(frames[side]):
                    master[f"frame{i}"] = h5py.ExternalLink(f"data{i}.h5", "/")
                    with h5py.File(folder / f"data{i}.h5", "w") as f:
                        f["x"], f["back"] = frame, h5py.ExternalLink("master.h5", "/")

    def diff_masters(self, *args):
        done = run("diff", "a/master.h5", "b/master.h5", *args, cwd=self.tmp)
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    def test_external_links_are_followed(self):
        self.make_masters([[1, 2, 3], [1, 2, 4]])  # the objects of all data files have the same addresses
        for options in [], ["--follow-links"]:
            self.assertEqual(self.diff_masters(*options), (1, "/frame2/x: 3 -> 4\n", ""))
        for option in "--exclude=frame*", "--no-external":
            self.assertEqual(self.diff_masters(option), (0, "", ""))

    def test_the_text_of_external_links_counts_unless_only_targets_do(self):
        self.make_masters([[1], [1]])
        (self.tmp / "b/data0.h5").rename(self.tmp / "b/moved.h5")
        with h5py.File(self.tmp / "b/master.h5", "w") as master:
            master["frame0"] = h5py.ExternalLink("moved.h5", "/")
        self.assertEqual(self.diff_masters(),
                         (1, "/frame0: external link to data0.h5:/ -> external link to moved.h5:/\n", ""))
        self.assertEqual(self.diff_masters("--follow-links"), (0, "", ""))

    def test_two_names_of_one_linked_file_are_the_same(self):
        self.make_masters([[1], []])
        with h5py.File(self.tmp / "b/master.h5", "w") as master:
            master["frame0"] = h5py.ExternalLink("../a/data0.h5", "/")
        self.assertEqual(self.diff_masters(), (0, "", ""))

    def test_soft_links_that_leave_the_linked_part_of_a_file_are_followed(self):
        self.make_masters([[], []])
        for side, folder in enumerate("ab"):
            with h5py.File(self.tmp / folder / "master.h5", "w") as master:
                master["entry"] = h5py.ExternalLink("data.h5", "/entry")
            with h5py.File(self.tmp / folder / "data.h5", "w") as f:
                f["raw"], f["entry/gone"] = side, h5py.SoftLink("/nowhere")
                f["entry/plot/data"] = h5py.SoftLink("/raw")
        self.assertEqual(self.diff_masters(), (1, "/entry/plot/data: 0 -> 1\n", ""))

    def test_cycles_through_many_files_end(self):
        self.make_masters([range(80), range(80)])
        self.assertEqual(self.diff_masters(), (0, "", ""))

    def test_a_missing_linked_file_is_trouble(self):
        self.make_masters([[1, 2], [1, 3]])
        for folder in "ab":
            (self.tmp / folder / "data0.h5").unlink()
        status, lines, message = self.diff_masters()
        self.assertEqual((status, lines), (2, "/frame1/x: 2 -> 3\n"))
        self.assertIn("b/master.h5: /frame0", message)

    def test_soft_links(self):
        def build(f, side):
            f["raw/x"], f["raw/y"] = side, 5
            f["g/x"], f["g/here"] = h5py.SoftLink("/raw/x"), h5py.SoftLink(".")
            f["g/y"] = 5 if side else h5py.SoftLink("/raw/y")
            f["knot"] = h5py.SoftLink("/knot")
        self.make(build)
        self.assertEqual(self.lines("g"), ["/g/y: soft link to /raw/y -> dataset"])
        self.assertEqual(self.lines("g", "--follow-links"), ["/g/x: 0 -> 1"])
        done = self.diff("--follow-links")
        self.assertEqual((done.returncode, done.stdout), (2, b"/g/x: 0 -> 1\n"))
        self.assertIn(b"/knot: links form a loop", done.stderr)


class Trouble(DiffCase):
    def damage(self, old, new, name="b.h5"):
        content = (self.tmp / name).read_bytes()
        self.assertIn(old, content)
        (self.tmp / name).write_bytes(content.replace(old, new))

    def trouble(self, message):
        done = self.diff("--json")
        result = json.loads(done.stdout)
        self.assertEqual((done.returncode, result["complete"], result["equal"]), (2, False, False))
        self.assertRegex(done.stderr.decode(), f"^h5quill: b.h5: {message}.*\n$")
        return result["differences"]

    def test_lost_values_are_neither_equal_nor_different(self):
        values = np.arange(1000.0)
        self.write(values, np.where(values == 900, 0, values), chunks=(100,), fletcher32=True)
        self.damage(values[250].tobytes(), bytes(8))
        found, = self.trouble(r"/x: lost 100 values from \(200\) to \(299\)")
        self.assertEqual((found["count"], found["compared"]), (1, 900))
        self.assertEqual(run("diff", "b.h5", "b.h5", cwd=self.tmp).returncode, 2)

    def test_missing_virtual_sources_leave_the_comparison_incomplete(self):
        layout = h5py.VirtualLayout((3,), "i4")
        layout[:] = h5py.VirtualSource("gone.h5", "x", (3,))
        self.make(lambda f, side: f.create_virtual_dataset("x", layout))
        done = self.diff("--json")
        self.assertEqual((done.returncode, json.loads(done.stdout)),
                         (2, dict(differences=[], complete=False, equal=False)))
        self.assertIn(b"gone.h5", done.stderr)

    def test_lost_strings(self):
        self.write(["a", "b"], ["a", "b"])
        self.damage(b"GCOL", b"gone")
        self.assertEqual(self.trouble(r"/x: lost 2 values from \(0\) to \(1\)"), [])

    def test_lost_links_are_not_called_absent(self):
        self.write(1, 1)
        self.damage(b"SNOD", b"gone")
        self.assertEqual(self.trouble("/: "), [])

    def test_a_missing_filter_is_blamed_on_its_file(self):
        def build(f, side):
            dataset = f.create_dataset("x", (4,), "u1", chunks=(4,), compression=[None, 65000][side],
                                       allow_unknown_filter=True)
            dataset.id.write_direct_chunk((0,), bytes(4))
        self.make(build)
        self.assertEqual(self.trouble("/x: .*65000"), [])

    def test_refusals(self):
        self.write(1, 1)
        for args, message in [([], "expected two files"), (["none.h5"], "none.h5"),
                              (["b.h5", "x", "y"], "b.h5: y"), (["b.h5", "--abs=-1"], "not negative"),
                              (["b.h5", "--rel=nan"], "not negative")]:
            self.assertIn(message, self.refusal("diff", "a.h5", *args, status=2, cwd=self.tmp))


if __name__ == "__main__":
    unittest.main()
