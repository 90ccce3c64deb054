"""`ls`: the tree, its fit on a terminal, and its JSON."""
import json

import h5py
import numpy as np
from harness import Case, run
from terminal import on_terminal

TREE = """\
NAME         TYPE         SHAPE        SIZE  CHUNKS  FILTERS     RATIO
/
├─ away -> other.h5:/x
├─ broken -> /nowhere (dangling)
├─ kind      int16be      datatype
├─ run/
│  ├─ grid   float32      20x30     2.3 KiB  10x30   fletcher32   1.0x
│  ├─ loop/
│  │    same as /
│  └─ table  compound(2)  3           >51 B
│       {ok: bool, s: string}
├─ soft -> /run/grid
└─ 温度      float64      scalar        8 B
"""


class Ls(Case):
    def setUp(self):
        super().setUp()
        self.file = self.tmp / "in.h5"
        with h5py.File(self.file, "w") as f:
            grid = f.create_dataset("run/grid", data=np.ones((20, 30), "f4"), chunks=(10, 30),
                                    fletcher32=True, maxshape=(None, 30))
            grid.attrs.update(units="°C", range=np.float32([0.1, np.inf]), owner=f["run"].ref)
            f.create_dataset("run/table", (3,), [("ok", "?"), ("s", h5py.string_dtype())])
            f["run/loop"] = f
            f["kind"] = np.dtype(">i2")
            f["温度"] = 1.5
            f["soft"] = h5py.SoftLink("/run/grid")
            f["broken"] = h5py.SoftLink("/nowhere")
            f["away"] = h5py.ExternalLink("other.h5", "/x")

    def ls(self, *args):
        return self.output("ls", self.file, *args).decode()

    def objects(self, *args):
        return {o.pop("path"): o for o in json.loads(self.ls("--json", *args))["objects"]}

    def test_tree(self):
        self.assertEqual(self.ls(), TREE)
        self.assertEqual(self.output(self.file).decode(), TREE)
        self.assertEqual(on_terminal(self.file), TREE)

    def test_path_and_depth(self):
        self.assertEqual(list(self.objects("run", "--depth", "1")),
                         ["/run", "/run/grid", "/run/loop", "/run/table"])
        self.assertIn("├─ run/ (3 items)\n", self.ls("--depth", "1"))
        self.assertIn("did you mean '/run'", self.refusal("ls", self.file, "rum"))

    def test_attributes(self):
        self.assertEqual(self.ls("/soft", "--attrs").splitlines()[2:],
                         ['  @owner = "/run"', '  @range = [0.1,"Infinity"]', '  @units = "°C"'])
        self.assertEqual(self.objects("--attrs")["/run/grid"]["attributes"]["range"],
                         {"type": "float32", "shape": [2], "value": [0.1, "Infinity"]})

    def test_json(self):
        objects = self.objects()
        self.assertEqual(objects["/run/grid"], {
            "kind": "dataset", "type": "float32", "shape": [20, 30], "max_shape": [None, 30], "size": 2400,
            "stored_size": 2408, "omits_variable_length": False,
            "layout": "chunked", "chunks": [10, 30], "ratio": 2400 / 2408,
            "filters": [{"id": 3, "name": "fletcher32", "values": []}]})
        self.assertEqual(objects["/run/loop"], {"kind": "group", "same_as": "/", "items": 6})
        self.assertEqual(objects["/away"], {"kind": "external_link", "file": "other.h5", "target": "/x"})
        self.assertEqual(objects["/broken"], {"kind": "soft_link", "target": "/nowhere", "dangling": True})
        self.assertEqual(objects["/run/table"]["fields"], ["ok", "s"])

    def test_unwritten_chunks_do_not_flatter_the_ratio(self):
        with h5py.File(self.file, "w") as f:
            d = f.create_dataset("d", (10 ** 6,), "i4", chunks=(1000,), compression="gzip")
            d[:1000] = np.arange(1000)
            stored = d.id.get_storage_size()
        self.assertEqual(self.objects()["/d"]["ratio"], 4000 / stored)

    def test_a_terminal_gets_colour_unless_it_is_refused(self):
        self.assertIn("\033[1;34mrun/\033[0m", on_terminal(self.file, colour=True))

    def test_lines_fit_a_terminal(self):
        with h5py.File(self.file, "a") as f:
            d = f.create_dataset("run/" + "long" * 15, (100, 200, 300), "f8", compression="gzip",
                                 shuffle=True)
            d.attrs["history"] = "word " * 50
        for columns in 72, 80, 120:
            shown = on_terminal("ls", self.file, "--attrs", columns=columns)
            self.assertLessEqual(max(map(len, shown.splitlines())), columns)
            for fact in "long" * 15, "100x200x300", "shuffle+gzip", "46 MiB":
                self.assertIn(fact, shown)
        self.assertIn("word " * 50, on_terminal("ls", self.file, "--attrs", "--all"))

    def test_large_groups_are_abridged_only_on_a_terminal(self):
        with h5py.File(self.file, "w") as f:
            for i in range(5000):
                f[f"{i:04}"] = h5py.SoftLink("/")
        self.assertEqual(on_terminal(self.file).splitlines()[-2:],
                         ["├─ 0019 -> /", "└─ ... 4980 more (--all shows them)"])
        self.assertEqual(len(self.ls().splitlines()), 5001)
        self.assertEqual(on_terminal("ls", "--all", self.file), self.ls())

    def test_names_stay_text(self):
        name = 'a\033[2J\n"b'
        with h5py.File(self.file, "w") as f:
            f.create_group(name).attrs[name] = name
            f["link"] = h5py.SoftLink(name)
        self.assertNotIn("\033", self.ls("--attrs"))
        self.assertEqual(len(self.ls("--attrs").splitlines()), 4)
        self.assertEqual(self.objects("--attrs")["/" + name]["attributes"][name]["value"], name)

    def test_damage_is_reported_and_the_rest_is_listed(self):
        with h5py.File(self.file) as f:
            address = h5py.h5o.get_info(f["run/table"].id).addr
        data = bytearray(self.file.read_bytes())
        data[address] = 0x77
        self.file.write_bytes(data)
        done = run("ls", self.file, "--json")
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr.decode(), r"^h5quill: .*: /run/table: .*offset \d+\)\n$")
        self.assertEqual(len(json.loads(done.stdout)["objects"]), 9)

    def test_truncation_is_reported(self):
        with h5py.File(self.file, "w") as f:
            f["d"] = np.arange(1000)
        size = self.file.stat().st_size
        self.file.write_bytes(self.file.read_bytes()[:-8])
        self.assertIn(f"truncated: the file should have {size} bytes but has {size - 8}",
                      self.refusal("ls", self.file))
        self.assertIn(b"int64  1000", run("ls", self.file).stdout)

    def test_a_mistyped_command_is_not_taken_for_a_file(self):
        self.assertIn("unknown command 'exprot'", self.refusal("exprot", self.file))


class Sizes(Case):
    def test_json_says_when_the_sizes_leave_values_out(self):
        with h5py.File(self.tmp / "a.h5", "w") as f:
            f["fixed"] = [1]
            f.create_dataset("none", (0,), h5py.string_dtype())
            f["strings"] = ["x" * 1000]
        objects = json.loads(self.output("ls", "--json", self.tmp / "a.h5"))["objects"]
        self.assertEqual([o["omits_variable_length"] for o in objects[1:]], [False, False, True])
