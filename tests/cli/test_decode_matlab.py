"""--decode on MATLAB's version 7.3."""
import json

import numpy as np
from numpy.testing import assert_array_equal

from conventions import (DecodeCase, compressed, damage_chunk, matlab, matlab_empty, matlab_struct,
                         matlab_text, references)
from harness import run


def number(parent, name, value):
    return matlab(parent, name, "double", np.array([[float(value)]]))


class Arrays(DecodeCase):
    def test_order_of_dimensions(self):
        cube = np.arange(24.0).reshape(2, 3, 4)
        with self.create() as f:
            matlab(f, "m", "int16", np.array([[1, 2, 9], [4, 5, 6]], "i2"))
            matlab(f, "cube", "double", cube)
        self.assertEqual(self.csv("m"), ["1,2,9", "4,5,6"])
        self.assertEqual(self.stats("m")[0]["max_at"], [0, 2])
        self.assertEqual(self.listing()["/cube"]["decoded"]["shape"], [2, 3, 4])
        for part in ":", "1", "::-1,1:,::3", ":,2,::-1":
            assert_array_equal(self.json("cube", "--slice", part), eval(f"cube[{part}]"))
            assert_array_equal(self.npy("cube", "--slice", part), eval(f"cube[{part}]"))
        self.assertIn("--decode", self.noted("export", "m")[1])

    def test_a_lost_chunk_is_lost_in_its_own_place(self):
        with self.create() as f:
            d = f.create_dataset("m", data=np.arange(6.0).reshape(3, 2), chunks=(1, 2), fletcher32=True)
            d.attrs["MATLAB_class"] = np.bytes_("double")
        damage_chunk(self.file, "m", 1)
        done = run("export", self.file, "m", "--decode", "--salvage")
        self.assertEqual((done.returncode, done.stdout), (1, b"0.0,,4.0\n1.0,,5.0\n"))
        self.assertIn(b"from (0,1) to (1,1)", done.stderr)

    def test_text(self):
        with self.create() as f:
            matlab_text(f, "line", "naïve € 😀")
            matlab_text(f, "rows", "ab ", "cde")
            matlab(f, "half", "char", np.array([[0xd83d]], "u2"))
        self.assertEqual(self.csv("line"), ["naïve € 😀"])
        self.assertEqual(self.npy("line"), "naïve € 😀")
        self.assertEqual(self.json("rows"), ["ab ", "cde"])
        self.assertIn("UTF-16", self.refused("half"))

    def test_logical_and_complex(self):
        with self.create() as f:
            matlab(f, "b", "logical", np.array([[1, 0]], "u1"))
            matlab(f, "z", "double", np.array([[(1, 2), (3, -4)]], [("real", "f8"), ("imag", "f8")]))
        self.assertEqual(self.json("b"), [True, False])
        self.assertEqual(self.npy("b").dtype, bool)
        assert_array_equal(self.npy("z"), [[1 + 2j, 3 - 4j]])
        self.assertEqual(self.json("z")[1], {"r": 3, "i": -4})

    def test_empty(self):
        with self.create() as f:
            for name in "single", "char", "cell", "logical":
                matlab_empty(f, name, name, 0, 3)
            matlab_empty(f, "struct", "struct", 1, 1)
        self.assertEqual(self.json("/"), {"single": [], "char": "", "cell": [], "logical": [], "struct": {}})
        self.assertEqual((self.npy("single").shape, self.npy("single").dtype), ((0, 3), "f4"))
        self.assertEqual(self.csv("single"), [])

    def test_sparse(self):
        dense = np.array([[0, 6.0, 0], [8, 0, 1]])
        with self.create() as f:
            s = matlab(f, "s", "double", sparse=np.uint64(2))
            s["data"], s["ir"], s["jc"] = compressed(dense.T)
            matlab(f, "zeros", "logical", sparse=np.uint64(2))["jc"] = [0, 0, 0]
        assert_array_equal(self.npy("s"), dense)
        self.assertEqual(self.json("zeros"), [[False, False], [False, False]])
        self.assertEqual(list(self.listing()), ["/", "/s", "/zeros"])


class Containers(DecodeCase):
    def test_cells_and_structs(self):
        with self.create() as f:
            refs = f.create_group("#refs#")
            one, two = number(refs, "b", 1), number(refs, "c", 2)
            word, none = matlab_text(refs, "d", "hi"), matlab_empty(refs, "a", "canonical empty", 0, 0)
            inner = matlab(refs, "e", "cell", references([[two, word]]))
            matlab(f, "c", "cell", references([[one, word], [none, inner]]))
            s = matlab_struct(f, "s", "zeta", "alpha")
            number(s, "zeta", 7)
            matlab(s, "alpha", "double", np.array([[1.0], [2.0]]))
            people = matlab_struct(f, "people", "name", "age")
            people["name"], people["age"] = references([[word, none]]).T, references([[one, two]]).T
        self.assertEqual(self.json("/"),
                         {"c": [[1, "hi"], [[], [2, "hi"]]], "s": {"zeta": 7, "alpha": [1, 2]},
                          "people": [{"name": "hi", "age": 1}, {"name": [], "age": 2}]})
        self.assertEqual(list(self.json("s")), ["zeta", "alpha"])
        self.assertEqual(self.json("c", "--slice", "1,1"), [2, "hi"])
        self.assertIn("--format json", self.refused("c", "--format", "csv"))
        self.assertEqual([s["path"] for s in self.stats("c")], ["/c{1}", "/c{2}", "/c{4}{1}"])
        self.assertEqual(list(self.listing()), ["/", "/c", "/people", "/s", "/s/alpha", "/s/zeta"])

    def test_a_cell_inside_itself(self):
        with self.create() as f:
            c = matlab(f, "c", "cell", references([[f]]))
            c[0, 0] = c.ref
        self.assertEqual(self.json("c"), {"same_as": "/c"})
        self.assertEqual(self.stats("c"), [])

    def test_an_unknown_class_is_named_and_the_rest_is_given(self):
        with self.create() as f:
            matlab(f, "when", "datetime", np.array([[0xdd000000, 2, 1, 1, 1, 1]], "u4"), object_decode=3)
            number(f, "x", 1)
        lines, note = self.noted("export", "/", "--decode")
        self.assertEqual(json.loads("".join(lines)), {"when": {"undecoded_class": "datetime"}, "x": 1})
        self.assertIn("class datetime", note)
        self.assertIn("class datetime", self.refused("when"))
