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
