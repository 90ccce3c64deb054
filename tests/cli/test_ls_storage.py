"""`ls --storage` on files whose use of space the test, or libhdf5, knows."""
import json
import os
import shlex

import h5py
import numpy as np
from harness import Case, run


class Storage(Case):
    def create(self, name="in.h5", **options):
        self.name = name
        return h5py.File(self.tmp / name, "w", **options)

    def listing(self, *args):
        return json.loads(self.output("ls", "--storage", "--json", self.name, *args, cwd=self.tmp))

    def usage(self):
        usage = self.listing()["storage"]
        parts = [usage[key] for key in ("user_block", "values", "global_heap", "metadata", "dead")]
        self.assertEqual([sum(parts), usage["size"]], [os.path.getsize(self.tmp / self.name)] * 2)
        return usage

    def assert_advice_cures(self, topic):
        advice, = self.usage()["advice"]
        self.assertEqual(advice["topic"], topic)
        self.output(*shlex.split(advice["command"])[1:], cwd=self.tmp)
        self.name = "new.h5"
        self.assertEqual(self.usage()["advice"], [])

    def test_groups_have_totals_and_the_largest_datasets_are_named(self):
        with self.create() as f:
            f["a/b/noise"], f["a/small"], f["other"] = np.random.rand(200_000), [1, 2], np.random.rand(50_000)
        totals = {
            item["path"]: item["stored_size"] for item in self.listing()["objects"] if item["kind"] == "group"
        }
        self.assertEqual(totals, {"/": 2_000_016, "/a": 1_600_016, "/a/b": 1_600_000})
        self.assertEqual([item["path"] for item in self.usage()["largest"]], ["/a/b/noise", "/other"])
        self.assertEqual(self.usage()["advice"], [])

    def test_compression_is_advised_where_it_gains_much(self):
        with self.create() as f:
            f["counts"] = np.random.poisson(3, (1000, 500))
        self.assert_advice_cures("compression")

    def test_a_deleted_dataset_is_dead_space(self):
        with self.create(userblock_size=512) as f:
            f["gone"], f["kept"] = np.ones(500_000), np.ones(10)
            f["again"] = f["kept"]
            del f["gone"]
        usage = self.usage()
        self.assertEqual((usage["values"], usage["user_block"]), (80, 512))
        self.assertAlmostEqual(usage["dead"], 4_000_000, delta=2048)
        self.assertEqual([(a["topic"], a["command"]) for a in usage["advice"]],
                         [("dead_space", "h5quill repack in.h5 new.h5")])
        text = self.output("ls", "--storage", self.name, cwd=self.tmp).decode()
        self.assertRegex(text, r"\n  values +80 B +0.0%\n  metadata .*\n  dead space +3.8 MiB +100.0%\n")
        self.assertEqual(self.listing("kept")["storage"], usage)
        self.assert_advice_cures("dead_space")

    def test_every_kind_of_structure_is_accounted_for(self):
        # A file that keeps its free space knows how much it has.
        for libver in "earliest", "latest":
            with self.subTest(libver):
                with self.create(libver=libver, fs_strategy="fsm", fs_persist=True) as f:
                    many = f.create_group("many", track_order=libver == "latest")
                    for i in range(300):
                        many[f"item {i}"], many.attrs[f"note {i}"] = i, f"text {i}"
                    for limit in (3000, 8), (None, 8), (None, None):
                        f.create_dataset(str(limit), data=np.ones((3000, 8)), chunks=(1, 4), maxshape=limit)
                    f["words"] = [f"word {i:99}" for i in range(2000)]
                with h5py.File(self.tmp / self.name) as f:
                    free = f.id.get_freespace()
                usage = self.usage()
                self.assertAlmostEqual(usage["dead"], free, delta=300)
                self.assertEqual(usage["values"], 300 * 8 + 3 * 3000 * 8 * 8 + 2000 * 16)
                self.assertGreater(usage["global_heap"], 2000 * 104)

    def test_chunks_written_of_those_possible(self):
        with self.create() as f:
            f.create_dataset("x", (95, 100), "i1", chunks=(10, 10))[5, 5:15] = 1
        found = self.listing()["objects"][1]
        self.assertEqual((found["chunks_written"], found["chunks_possible"]), (2, 100))
        self.assertIn(b"200 B stored, 2 of 100 chunks written\n",
                      self.output("ls", "--storage", self.tmp / self.name))
        self.assertEqual(self.usage()["advice"], [])

    def test_tiny_chunks_get_a_command_that_a_shell_can_take(self):
        with self.create("it's $HOME.h5") as f:
            f.create_dataset("a b", data=np.ones((2000, 3)), chunks=(1, 3))
        advice, = self.usage()["advice"]
        self.assertEqual(shlex.split(advice["command"]),
                         ["h5quill", "repack", self.name, "new.h5", "--chunks", "/a b=2000x3"])
        self.assertIn("2000 chunks of only 24 B", advice["reason"])
        self.assert_advice_cures("tiny_chunks")

    def test_scattered_metadata(self):
        with self.create() as f:
            for i in range(20):
                f.create_dataset(str(i), data=np.ones(40_000), chunks=(40_000,))
        self.assert_advice_cures("scattered_metadata")

    def test_what_damage_hides_is_not_called_dead(self):
        with self.create() as f:
            f.create_dataset("x", data=np.ones(99_000), chunks=(1000,))
        path = self.tmp / self.name
        path.write_bytes(path.read_bytes().replace(b"TREE\1", b"gone\1"))
        done = run("ls", "--storage", "--json", path)
        usage = json.loads(done.stdout)["storage"]
        self.assertEqual((done.returncode, usage["dead"], usage["advice"]), (1, None, []))

    def test_the_gap_between_the_members_of_a_split_file_is_not_dead(self):
        with self.create("parts", driver="split") as f:
            f["x"] = np.ones(1000)
        usage = self.listing()["storage"]
        self.assertEqual(usage["values"], 8000)
        self.assertLess(usage["dead"], 4096)
