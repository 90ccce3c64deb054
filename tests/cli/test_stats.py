"""`stats` against NumPy, and against exact fractions where NumPy itself loses digits."""
import json
import math
import unittest
from fractions import Fraction

import h5py
import numpy as np
from harness import Case, run
from test_diff import make_pairs_complex

INTEGERS = ["i1", "u1", "<i2", ">u2", ">i4", "<u4", "<i8", ">i8", "<u8"]
FLOATS = ["<f2", "<f4", ">f4", "<f8", ">f8", np.longdouble]


def exact(value):
    return Fraction(int(value)) if isinstance(value, np.integer) else Fraction(*value.as_integer_ratio())


def first(values):
    """The index of the first of the greatest values."""
    return [int(i) for i in np.unravel_index(np.nanargmax(values), values.shape)]


class Stats(Case):
    def setUp(self):
        super().setUp()
        self.name = self.tmp / "x.h5"
        self.random = np.random.default_rng(1)

    def write(self, values, **storage):
        with h5py.File(self.name, "w") as f:
            f.create_dataset("x", data=values, **storage)

    def stats(self, *args):
        return json.loads(self.output("stats", "--json", self.name, *args))

    def check(self, found, values):
        values = values.ravel()
        self.assertEqual([found[key] for key in ("count", "nan", "inf")],
                         [values.size, np.isnan(values).sum(), np.isinf(values).sum()])
        finite = values[np.isfinite(values)]
        for key, expected in ("min", finite.min()), ("max", finite.max()):
            self.assertEqual(values.dtype.type(found[key]), expected)
        numbers = [exact(value) for value in finite]
        mean = sum(numbers) / len(numbers)
        scale = max(numbers) - min(numbers) or 1
        variance = sum(((n - mean) / scale) ** 2 for n in numbers) / len(numbers)
        deviation = scale * Fraction(math.sqrt(variance))
        for key, expected in ("mean", mean), ("std", deviation):
            self.assertTrue(math.isclose(found[key], expected, rel_tol=5e-16), (key, found, float(expected)))
        start, width = Fraction(found["histogram"]["start"]), Fraction(found["histogram"]["width"])
        self.assertEqual(found["histogram"]["counts"],
                         np.bincount([(n - start) // width for n in numbers]).tolist())
        self.assertLessEqual(len(found["histogram"]["counts"]), 64)

    def test_integers_over_their_whole_range(self):
        for dtype in map(np.dtype, INTEGERS):
            with self.subTest(dtype):
                values = np.frombuffer(self.random.bytes(600 * dtype.itemsize), dtype).copy()
                values[300:302] = np.iinfo(dtype).min, np.iinfo(dtype).max
                self.write(values)
                self.check(*self.stats(), values)

    def test_floats_with_nan_and_infinity(self):
        for dtype in FLOATS:
            with self.subTest(dtype):
                values = self.random.normal(3, 20, (30, 20)).astype(dtype)
                values[0, :5] = np.nan, np.inf, -np.inf, -0.0, np.nan
                self.write(values)
                self.check(*self.stats(), values)

    def test_magnitudes_that_break_floating_point_sums(self):
        noise = self.random.normal(size=300)
        for values in [1e15 + noise, noise * 1e307, noise * 1e-300, np.array([1e300, 1.0, -1e300, -1e-300]),
                       np.array([5e-324, 1.5e-323]), np.full(300, 0.1), -np.logspace(-300, 300, 300),
                       np.array([2**63 + 1, 2**63 + 3], "u8"), np.array([-1, 1], np.longdouble)]:
            with self.subTest(values[0]):
                self.write(values)
                self.check(*self.stats(), values)

    def test_long_runs_of_the_largest_narrow_mantissas(self):
        for dtype, value in ("f4", 2**24 - 1), ("i2", -2**15):
            self.write(np.repeat(np.array([value, 0], dtype), 400_000))
            found, = self.stats("--threads=1")
            self.assertEqual((found["mean"], found["std"]), (value / 2, abs(value) / 2))

    def test_result_depends_on_no_order_chunking_or_threads(self):
        values = self.random.lognormal(size=300_000) * np.arange(300_000)
        self.write(values)
        expected = self.stats("--threads=1")
        self.assertAlmostEqual(expected[0]["std"] / values.std(), 1, places=13)
        self.assertEqual(self.stats("--threads=5"), expected)
        self.write(values[::-1].reshape(500, 600), chunks=(200, 70))
        places = dict(min_at=[499, 599], max_at=first(values[::-1].reshape(500, 600)))
        self.assertEqual(self.stats("--threads=3"), [{**expected[0], **places}])

    def test_extremes_are_placed_at_their_first_element(self):
        values = self.random.integers(0, 5000, (300, 40, 30)).astype("f4")
        values[self.random.random(values.shape) < 0.2] = np.nan
        for storage in {}, dict(chunks=(300, 7, 9), compression=1), dict(chunks=(11, 40, 4)):
            self.write(values, **storage)
            for threads in 1, 4:
                found, = self.stats("--threads", threads)
                self.assertEqual([found["min_at"], found["max_at"]], [first(-values), first(values)])
            outside = np.full_like(values, np.nan)
            outside[100::3, 5] = values[100::3, 5]
            found, = self.stats("x", "--slice", "100::3,5,::-1")
            self.assertEqual([found["min_at"], found["max_at"]], [first(-outside), first(outside)])

    def test_extremes_inside_arrays_and_sequences_are_placed_at_their_element(self):
        values = np.zeros(700, [("few", "i2", 3), ("many", "f8", 900)])
        for name in values.dtype.names:
            values[name][[400, 600], [2, 0]] = 9
            values[name][[5, 333], [1, 0]] = -9
        self.write(values)
        self.assertEqual([(item["min_at"], item["max_at"]) for item in self.stats()], [([5], [400])] * 2)
        rows = [np.arange(2), np.arange(500), np.arange(-1, 2)]
        self.write(np.array(rows, object), dtype=h5py.vlen_dtype("i4"))
        self.assertEqual([(item["min_at"], item["max_at"]) for item in self.stats()], [([2], [1])])

    def test_ignored_values(self):
        for dtype, mark in [("i2", "-999"), ("u8", str(2**64 - 1)), ("f2", "0.1"), (">f4", "9.96921e36"),
                            ("f8", "-1e-3"), (np.longdouble, "0.25")]:
            with self.subTest(dtype):
                values = self.random.uniform(3, 90, 1000).astype(dtype)
                values[::7], values[3] = np.dtype(dtype).type(mark), 0
                kept = np.delete(values, [3, *range(0, 1000, 7)])
                self.write(values)
                found, = self.stats("--ignore", mark, "--ignore=-0")
                self.assertEqual((found["count"], found["ignored"]), (1000, 144))
                self.check({**found, "count": kept.size}, kept)
                self.assertEqual([values[found[key][0]] for key in ("min_at", "max_at")],
                                 [kept.min(), kept.max()])
        self.assertIn(b"count 1000, of which 143 ignored\n", self.output("stats", self.name, "--ignore=.25"))

    def test_ignoring_in_a_float_that_c_lacks_means_its_nearest_value(self):
        bfloat16 = h5py.h5t.IEEE_F32LE.copy()
        bfloat16.set_fields(15, 7, 8, 0, 7)
        bfloat16.set_precision(16)
        bfloat16.set_size(2)
        with h5py.File(self.name, "w") as f:
            dataset = h5py.h5d.create(f.id, b"x", bfloat16, h5py.h5s.create_simple((2,)))
            dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, np.array([-1000, 3], "f4"))
        found, = self.stats("--ignore=-999")
        self.assertEqual((found["ignored"], found["min"]), (1, 3))

    def test_a_value_that_the_type_cannot_hold_is_told_once_for_each_type(self):
        for dtype, held, lacked in [("uint8", ["255"], ["0.5", "-1", "256", "1e30"]),
                                    ("int16", ["-32768", "32767"], ["-32769", "32768"]),
                                    ("float16", ["65504", "6e-8"], ["65520", "1e-8"]),
                                    ("float32", ["1e-45"], ["1e-60", "1e60"])]:
            with self.subTest(dtype):
                with h5py.File(self.name, "w") as f:
                    f["x"], f["y"] = np.array([0, 1], dtype), np.array([0], dtype)
                done = run("stats", "--json", self.name, *(f"--ignore={mark}" for mark in held + lacked))
                self.assertEqual(done.returncode, 0)
                self.assertEqual([s["ignored"] for s in json.loads(done.stdout)], [0, 0])
                self.assertEqual(done.stderr.decode().splitlines(), [
                    f"h5quill: {self.name}: /x: warning: --ignore {mark} matches nothing, "
                    f"as {dtype} has no such value" for mark in lacked])
        self.assertIn("a finite number", self.refusal("stats", self.name, "--ignore=nan"))

    def test_unwritten_elements_are_reported(self):
        with h5py.File(self.name, "w") as f:
            f.create_dataset("x", (10,), "f8", chunks=(4,))[:4] = 1.5
        found, = self.stats()
        self.assertEqual([found[key] for key in ("count", "unwritten", "mean", "min_at")], [10, 6, 0.6, [4]])
        self.assertEqual(self.stats("x", "--slice=2:7")[0]["unwritten"], 3)
        self.assertEqual(self.stats("--ignore=0")[0]["mean"], 1.5)
        self.assertIn(b"6 elements are unwritten", self.output("stats", self.name))

    def test_a_sparse_dataset_takes_only_its_stored_chunks(self):
        with h5py.File(self.name, "w") as f:
            x = f.create_dataset("x", (10**7, 10**7), "f4", chunks=(10, 10))
            x[5, 5], x[-1, -1] = -1, 2
        found, = self.stats()
        self.assertEqual([found[key] for key in ("count", "unwritten", "min_at", "max_at", "mean")],
                         [10**14, 10**14 - 200, [5, 5], [10**7 - 1] * 2, 1e-14])

    def test_members_arrays_and_complex_numbers(self):
        values = np.zeros(50, [("name", "S3"), ("at", [("x", ">f4"), ("y", "i2", (2, 3))]), ("ok", "?"),
                               ("z", "c16"), ("long", "u1", 70)])
        members = {"at.x": values["at"]["x"], "at.y": values["at"]["y"], "z.r": values["z"].real,
                   "z.i": values["z"].imag, "long": values["long"]}
        for view in members.values():
            view[...] = self.random.uniform(0, 99, view.shape)
        self.write(values)
        found = self.stats()
        self.assertEqual([item["member"] for item in found], list(members))
        for item in found:
            self.check(item, members[item["member"]])

    def test_the_complex_class(self):
        values = self.random.normal(size=(9, 2)).astype("<f4")
        with h5py.File(self.name, "w") as f:
            f.create_dataset("x", (9,), "(2,)<f4")[...] = values
        make_pairs_complex(self.name)
        found = {item["member"]: item for item in self.stats()}
        self.check(found["real"], values[:, 0])
        self.check(found["imag"], values[:, 1])

    def test_sequences_are_pooled(self):
        rows = [np.arange(n, dtype="i4") for n in (3, 0, 400)]
        self.write(np.array(rows, object), dtype=h5py.vlen_dtype("i4"))
        self.check(*self.stats(), np.concatenate(rows))

    def test_slices(self):
        values = self.random.normal(size=(25, 9))
        self.write(values, chunks=(4, 4))
        for notation, part in [("3:20:2,-5:", values[3:20:2, -5:]), ("0,...", values[0]),
                               ("2,3", values[2:3, 3])]:
            self.check(*self.stats("x", "--slice", notation), part)

    def test_datasets_without_a_finite_value(self):
        for values, count in (np.zeros((0, 3)), 0), (h5py.Empty("f4"), 0), (np.full(4, np.nan), 4):
            self.write(values)
            found, = self.stats()
            self.assertEqual([found[key] for key in ("count", "min", "mean", "histogram")],
                             [count, None, None, None])

    def test_huge_dataset_that_was_never_written(self):
        self.write(None, shape=(2**25, 2**25), dtype="i1", fillvalue=7)
        found, = self.stats("x", "--slice=::2")
        self.assertEqual([found[key] for key in ("count", "mean", "std")], [2**49, 7, 0])
        self.assertEqual(found["histogram"]["counts"], [2**49])

    def test_more_values_than_can_be_counted(self):
        self.write(None, shape=(2**30, 2**30), dtype="(32,)i1", chunks=(9, 9))
        self.assertIn("64 bits", self.refusal("stats", self.name))

    def test_a_lost_sequence_spares_the_other_members(self):
        self.write(np.array([(np.arange(2), 7)], [("list", h5py.vlen_dtype("i8")), ("n", "i1")]))
        self.name.write_bytes(self.name.read_bytes().replace(b"GCOL", b"gone"))
        found = json.loads(run("stats", "--json", self.name).stdout)
        self.assertEqual([(item["count"], item["lost"]) for item in found], [(0, 1), (1, 1)])

    def test_text_shows_each_numeric_dataset_once(self):
        with h5py.File(self.name, "w") as f:
            f["g/a"] = np.array([2, 4, 4, 4, 5, 5, 7, 9], "i4")
            f["g/again"], f["g/loop"], f["soft"] = f["g/a"], f["/"], h5py.SoftLink("/g")
            f["words"] = "no numbers"
            f["odd\033"] = np.array([(0.1,), (np.nan,)], [("t", "f4")])
        self.assertEqual(self.output("stats", self.name).decode(), """\
/g/a  int32  8
  count 8
  min   2                         max   9
  at    [0]                       at    [7]
  mean  5                         std   2
        ▃ █▆ ▃ ▃

/odd\\x1b .t  float32  2
  count 2, of which 1 NaN and 0 infinite
  value 0.1
""")

    def test_lost_chunks_are_left_out(self):
        values = np.arange(1000.0) + 1
        self.write(values, chunks=(100,), fletcher32=True)
        self.name.write_bytes(self.name.read_bytes().replace(values[250].tobytes(), bytes(8)))
        done = run("stats", "--json", self.name)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"/x: lost 100 values from (200) to (299)", done.stderr)
        found, = json.loads(done.stdout)
        self.assertEqual(found["lost"], 100)
        self.check(found, np.delete(values, np.s_[200:300]))

    def test_lost_sequences_are_reported(self):
        self.write(np.array([np.arange(2), np.arange(3)], object), dtype=h5py.vlen_dtype("i4"))
        self.name.write_bytes(self.name.read_bytes().replace(b"GCOL", b"gone"))
        done = run("stats", self.name)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"/x: lost 2 values from (0) to (1)", done.stderr)
        self.assertIn(b"count 0 (2 elements lost)", done.stdout)

    def test_refusals_say_what_was_expected(self):
        with h5py.File(self.name, "w") as f:
            f["x"], f["words"] = [1, 2], "text"
        for args, message in [(["words"], "expected a dataset of integers or floats, not string"),
                              (["--slice=0"], "not a group"), (["x", "--slice=0,0"], "expected at most 1"),
                              (["nothing"], "nothing"), (["x", "y"], "at most one path")]:
            self.assertIn(message, self.refusal("stats", self.name, *args))


if __name__ == "__main__":
    unittest.main()
