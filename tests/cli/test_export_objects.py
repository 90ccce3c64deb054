"""`export` of attributes, of groups, and of scalars beside datasets of one element."""
import io
import json

import h5py
import numpy as np

from conventions import DecodeCase, damage_chunk
from harness import run


class Objects(DecodeCase):
    def export(self, *args):
        return self.output("export", self.file, *args)

    def test_attributes(self):
        with self.create() as f:
            f.attrs["title"] = "run 7"
            f["a@b"] = [1]
            f["a@b"].attrs["c@d"] = [[1, 2], [3, 4]]
        self.assertEqual(self.export("@title"), b"run 7\n")
        self.assertEqual(self.export("/@title", "--format", "json"), b'"run 7"\n')
        self.assertEqual(self.export("a@b"), b"1\n")
        self.assertEqual(self.export("a@b@c@d", "--slice", "::-1,1"), b"4\n2\n")
        self.assertIn("nothing", self.refusal("export", self.file, "a@b@nothing"))

    def test_scalars_beside_one_element(self):
        with self.create() as f:
            f.update(a=1.5, b=[2], c=[["x"]], d=[1, 2])
            f["a"].attrs["units"] = "m"
        self.assertEqual(self.export("a", "b", "c", "a@units"), b"a,b,c,a@units\n1.5,2,x,m\n")
        self.assertEqual(self.export("c", "a", "--format", "jsonl"), b'{"c":"x","a":1.5}\n')
        self.assertEqual(np.load(io.BytesIO(self.export("b", "a", "--format", "npy"))).tolist(), [(2, 1.5)])
        self.assertIn("shape", self.refusal("export", self.file, "a", "d"))

    def test_groups(self):
        with self.create() as f:
            f.update({"g/x": [[1, 2]], 'g/h/"s"': "text", "g/link": h5py.SoftLink("/g/x"),
                      "g/type": np.dtype("i4")})
            f["g/h/up"] = f["g"]
            f.create_group("g/none")
        expected = {"x": [[1, 2]], "link": [[1, 2]], "none": {},
                    "h": {'"s"': "text", "up": {"same_as": "/g"}}}
        self.assertEqual(json.loads(self.export("g")), expected)
        self.assertEqual(json.loads(self.export("g", "g/x")), {"g": expected, "x": [[1, 2]]})
        self.assertIn("--format json", self.refusal("export", self.file, "g", "-o", self.tmp / "g.csv"))
        self.assertIn("--slice", self.refusal("export", self.file, "g", "--slice", "0"))

    def test_a_dangling_link_is_null(self):
        with self.create() as f:
            f["gone"] = h5py.SoftLink("/nowhere")
        lines, warning = self.noted("export", "/")
        self.assertEqual(json.loads("".join(lines)), {"gone": None})
        self.assertIn("gone", warning)

    def test_a_loss_in_a_group(self):
        with self.create() as f:
            f.create_dataset("d", data=[1, 2], chunks=(1,), fletcher32=True)
            f["e"] = 3
        damage_chunk(self.file, "d", 0)
        out = self.tmp / "out.json"
        self.assertEqual((run("export", self.file, "/", "-o", out).returncode, out.exists()), (1, False))
        self.assertEqual(run("export", self.file, "/", "-o", out, "--salvage").returncode, 1)
        self.assertEqual(json.loads(out.read_text()), {"d": [None, 2], "e": 3})

    def test_raw_data_below_a_group_is_not_overwritten(self):
        raw = self.tmp / "raw"
        raw.write_bytes(b"\1\2")
        with self.create() as f:
            f.create_dataset("g/d", (2,), "u1", external=[(str(raw), 0, 2)])
        self.assertIn("from that file", self.refusal("export", self.file, "g", "-o", raw))
        self.assertEqual(raw.read_bytes(), b"\1\2")
