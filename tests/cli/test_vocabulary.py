"""One idea has one spelling in every command: --force, --json, --exclude, --fields and PATH@NAME."""
import json
import shutil

import h5py
import numpy as np

from harness import Case, run


class VocabularyCase(Case):
    def setUp(self):
        super().setUp()
        self.file = self.tmp / "in.h5"
        with h5py.File(self.file, "w") as f:
            f["a/data"], f["a/mask"], f["b/mask/deep"], f["z"] = [1, 2], [3], [4], [5]
            f["a/data"].attrs["gains"] = [10, 30, 20]
            f["a/data"].attrs["units"] = "K"
            f["rows"] = np.array([(1, (2, 3), b"x")], [("n", "i4"), ("at", [("x", "f4"), ("y", "f4")]), ("s", "S1")])

    def json(self, *args):
        return json.loads(self.output(*args, "--json"))

    def commands_with(self, option):
        commands = "ls find show export dump check stats diff repack recover compile".split()
        return {command for command in commands if f" {option}".encode() in self.output(command, "--help")}


class Force(VocabularyCase):
    def test_every_command_that_writes_a_file_has_it(self):
        self.assertEqual(self.commands_with("--force"), {"export", "dump", "repack", "recover", "compile"})

    def test_dump_replaces_another_hdf5_file_only_with_it(self):
        other = shutil.copy(self.file, self.tmp / "other.h5")
        self.assertIn("all that it now holds is lost", self.refusal("dump", "-d", "z", "-o", other, self.file))
        self.output("dump", "--force", "-y", "-d", "z", "-o", other, self.file)
        self.assertEqual(other.read_text().split(), ["5"])

    def test_dump_never_replaces_what_holds_its_input(self):
        raw, master = self.tmp / "raw.bin", self.tmp / "master.h5"
        raw.write_bytes(bytes(range(4)))
        with h5py.File(master, "w") as f:
            f.create_dataset("raw", (4,), "u1", external=[("raw.bin", 0, 4)])
            f["far"] = h5py.ExternalLink("in.h5", "/z")
        for output in raw, self.file, master:
            before = output.read_bytes()
            self.assertIn("cannot write", self.refusal("dump", "--force", "-o", output, master, cwd=self.tmp))
            self.assertEqual(output.read_bytes(), before)


class Exclude(VocabularyCase):
    CASES = [(["mask"], {"/a/data", "/rows", "/z"}),
             (["/a/*", "z"], {"/b/mask/deep", "/rows"}),
             (["b/", "[r-z]*"], {"/a/data", "/a/mask"})]

    def check(self, datasets_of):
        for globs, left in self.CASES:
            self.assertEqual(datasets_of(*(f"--exclude={glob}" for glob in globs)), left)

    def test_find(self):
        self.check(lambda *options: {line.split("\t")[0] for line in self.output("find", self.file, *options)
                                     .decode().splitlines() if "\tgroup" not in line})


class Attributes(VocabularyCase):
    def test_dump(self):
        self.assertEqual(self.output("dump", "-a", "a/data@gains", self.file),
                         self.output("dump", "-a", "/a/data/gains", self.file))
        with h5py.File(self.file, "a") as f:
            f["a"].attrs["data@gains"] = 7
        self.assertIn(b"(0): 7\n", self.output("dump", "-a", "a/data@gains", self.file))

    def test_diff(self):
        other = shutil.copy(self.file, self.tmp / "other.h5")
        with h5py.File(other, "a") as f:
            f["a/data"].attrs["units"] = "C"
        self.assertEqual(self.output("diff", self.file, other, "a/data@gains"), b"")
        done = run("diff", self.file, other, "a/data@units")
        self.assertEqual((done.returncode, done.stdout), (1, b'/a/data@units: "K" -> "C"\n'))

    def test_a_misspelt_name_gets_a_suggestion(self):
        self.assertIn("did you mean 'gains'?", self.refusal("export", self.file, "a/data@gain"))
