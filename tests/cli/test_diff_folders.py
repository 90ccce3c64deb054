"""`diff` of two folders."""
import json

import h5py
from harness import Case, run


class Folders(Case):
    def write(self, name, **datasets):
        (self.tmp / name).parent.mkdir(parents=True, exist_ok=True)
        with h5py.File(self.tmp / name, "w") as f:
            f.update(datasets)

    def setUp(self):
        super().setUp()
        for side in "ab":
            self.write(f"{side}/same.h5", x=1)

    def diff(self, *args):
        return run("diff", "a", "b/", *args, cwd=self.tmp)

    def test_equal_folders(self):
        self.assertEqual(self.output("diff", "a", "b", cwd=self.tmp), b"")

    def test_files_are_paired_by_name_at_any_depth(self):
        self.write("a/sub/run.dat", x=1, y=5)
        self.write("b/sub/run.dat", x=2)
        self.write("a/old.h5")
        self.write("b/z/new.h5")
        done = self.diff()
        self.assertEqual((done.returncode, done.stderr, done.stdout.decode().splitlines()), (1, b"", [
            "old.h5: file only in a", "sub/run.dat:/x: 1 -> 2",
            "sub/run.dat:/y: dataset only in a/sub/run.dat", "z/new.h5: file only in b/"]))
        found = json.loads(self.diff("--json").stdout)["differences"]
        self.assertEqual([(d["what"], d["file"], d["path"]) for d in found], [
            ("file", "old.h5", None), ("values", "sub/run.dat", "/x"), ("object", "sub/run.dat", "/y"),
            ("file", "z/new.h5", None)])

    def test_paths_and_options_apply_to_every_file(self):
        self.write("a/run.h5", x=1.0, y=5)
        self.write("b/run.h5", x=1.5)
        self.assertEqual([self.diff("x", *more).returncode for more in ([], ["--abs=1"])], [1, 0])

    def test_other_files_are_counted(self):
        (self.tmp / "a" / "notes.txt").write_text("hello")
        done = self.diff()
        self.assertEqual((done.returncode, done.stderr),
                         (0, b"h5quill: warning: 1 file is not HDF5, and not compared\n"))

    def test_linked_folders_are_followed(self):
        for value, side in enumerate("ab"):
            self.write(f"store_{side}/run.h5", x=value)
            for name in "once", "twice":
                (self.tmp / side / name).symlink_to(f"../store_{side}")
        done = self.diff()
        self.assertEqual((done.returncode, done.stdout, done.stderr),
                         (1, b"once/run.h5:/x: 0 -> 1\ntwice/run.h5:/x: 0 -> 1\n", b""))
        self.assertEqual(self.output("find", "a", "--name=x", cwd=self.tmp).count(b"\n"), 3)

    def test_links_that_lead_back_are_not_followed(self):
        self.write("store/run.h5", x=1)
        (self.tmp / "store/back").symlink_to("../a")
        for name, target in {"here": ".", "up": "..", "store": "../store"}.items():
            (self.tmp / "a" / name).symlink_to(target)
        done = self.diff()
        self.assertEqual((done.returncode, done.stdout, done.stderr),
                         (1, b"store/run.h5: file only in a\n", b""))

    def test_data_that_we_cannot_read_is_equal_only_if_its_bytes_are(self):
        starts = {"classic.nc": b"CDF\x01", "no_extension": b"CDF\x02", "old.hdf": b"\x0e\x03\x13\x01",
                  "v5.mat": b"MATLAB 5.0", "v4.mat": b"\0", "run.h5.gz": b"\x1f\x8b", "broken.h5": b"junk"}
        for name, start in starts.items():
            with self.subTest(name):
                data = start + bytes(600_000)
                (self.tmp / "a" / name).write_bytes(data)
                done = self.diff()
                self.assertEqual((done.returncode, done.stdout.decode()), (1, f"{name}: file only in a\n"))
                for other in data[:-1] + b"x", data + b"x":
                    (self.tmp / "b" / name).write_bytes(other)
                    done = self.diff("--json")
                    self.assertEqual((done.returncode, json.loads(done.stdout)),
                                     (2, {"differences": [], "complete": False, "equal": False}))
                    self.assertIn(f"{name}: the bytes of the two files differ", done.stderr.decode())
                self.assertEqual(self.output("diff", "a", "b", "--exclude", name, cwd=self.tmp), b"")
                (self.tmp / "b" / name).write_bytes(data)
                self.assertEqual(self.output("diff", "a", "b", cwd=self.tmp), b"")

    def test_excluding_objects_skips_no_hdf5_file(self):
        self.write("b/same.h5", x=2)
        self.assertEqual(self.diff("--exclude", "same*").returncode, 1)

    def test_a_bad_file_is_trouble_and_the_rest_is_compared(self):
        for side, value in ("a", 1), ("b", 2):
            (self.tmp / side / "empty.h5").touch()
            self.write(f"{side}/z.h5", x=value)
        self.write("a/data", x=1)
        (self.tmp / "b" / "data").write_text("not HDF5")
        done = self.diff("--json")
        result = json.loads(done.stdout)
        self.assertEqual((done.returncode, result["complete"], [d["file"] for d in result["differences"]]),
                         (2, False, ["z.h5"]))
        self.assertEqual([line.split(b": ")[1] for line in done.stderr.splitlines()[1:]],
                         [b"b/data", b"a/empty.h5", b"b/empty.h5"])

    def test_folders_with_nothing_to_compare_are_not_called_equal(self):
        for side in "ab":
            (self.tmp / side / "same.h5").unlink()
        self.assertIn("holds an HDF5 file", self.refusal("diff", "a", "b", status=2, cwd=self.tmp))
