"""One idea has one spelling in every command: --force, --json, --exclude, --fields and PATH@NAME."""
import json
import re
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
            row = [("n", "i4"), ("at", [("x", "f4"), ("y", "f4")]), ("s", "S1"), ("n,m", "u1")]
            f["rows"] = np.array([(1, (2, 3), b"x", 4), (5, (6, 7), b"y", 8)], row)

    def json(self, *args):
        return json.loads(self.output(*args, "--json"))

    def commands_with(self, option):
        commands = "ls find show export dump check stats diff repack recover compile cp mv rm set".split()
        return {command for command in commands if f" {option}".encode() in self.output(command, "--help")}


class Force(VocabularyCase):
    def test_every_command_that_writes_a_file_has_it(self):
        self.assertEqual(self.commands_with("--force"),
                         {"export", "show", "dump", "repack", "recover", "compile", "cp", "mv", "rm", "set"})

    def test_dump_replaces_another_hdf5_file_only_with_it(self):
        other = shutil.copy(self.file, self.tmp / "other.h5")
        self.assertIn("that it now holds is lost", self.refusal("dump", "-d", "z", "-o", other, self.file))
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
        def found(*options):
            lines = self.output("find", self.file, *options).decode().splitlines()
            return {line.split("\t")[0] for line in lines if "\tgroup" not in line}
        self.check(found)

    def test_ls(self):
        self.check(lambda *options: {item["path"] for item in self.json("ls", self.file, *options)["objects"]
                                     if item["kind"] == "dataset"})

    def test_the_tree_ends_with_the_last_link_that_is_left(self):
        lines = self.output("ls", self.file, "--exclude=z", "--exclude=mask").decode().splitlines()
        self.assertEqual([re.match(r"\W*\w+", line)[0] for line in lines[2:-1]],
                         ["├─ a", "│  └─ data", "├─ b", "└─ rows"])

    def test_stats(self):
        self.check(lambda *options: {item["path"] for item in self.json("stats", self.file, *options)})


class Fields(VocabularyCase):
    def test_stats_of_some_members(self):
        for fields, members in ("n", ["n"]), ("at,n", ["n", "at.x", "at.y"]), ("n,m,at.y", ["at.y", "n,m"]):
            items = self.json("stats", self.file, "rows", "--fields", fields)
            self.assertEqual([item["member"] for item in items], members)

    def test_stats_of_some_columns(self):
        with h5py.File(self.file, "a") as f:
            f["a/index"], f["a/more"] = [7, 8], [5, 6]
            f["a"].attrs.update({"encoding-type": "dataframe", "encoding-version": "0.2.0", "_index": "index",
                                 "column-order": ["data", "more"]})
        for options in ["--fields=more"], ["--exclude=index", "--exclude=/a/data"]:
            items = self.json("stats", self.file, "a", "--decode", *options)
            self.assertEqual([(item["path"], item["max"]) for item in items], [("/a/more", 6)])

    def test_stats_of_no_such_field(self):
        for fields in "n,s", "a", "n,":
            self.assertIn("expected one of n, at.x, at.y, n,m",
                          self.refusal("stats", self.file, "rows", "--fields", fields))
        for path in "/", "z":
            self.assertIn("a compound or a table", self.refusal("stats", self.file, path, "--fields", "n"))

    def test_show(self):
        self.assertEqual(self.output("show", self.file, "rows", "--fields", "at.x"),
                         self.output("show", self.file, "rows", "--field", "at.x"))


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

    def test_stats(self):
        [item] = self.json("stats", self.file, "a/data@gains")
        self.assertEqual([item[key] for key in ("path", "min", "max", "mean")], ["/a/data@gains", 10, 30, 20])

    def test_show(self):
        with h5py.File(self.file, "a") as f:
            f["gains"] = [10, 30, 20]
        attribute, dataset = (self.output("show", self.file, path) for path in ("a/data@gains", "gains"))
        self.assertEqual(attribute.splitlines()[1:], dataset.splitlines()[1:])

    def test_ls(self):
        [item] = self.json("ls", self.file, "a/data@units")["objects"]
        self.assertEqual((item["path"], len(item["attributes"])), ("/a/data", 1))
        self.assertIn(b'@units = "K"', self.output("ls", self.file, "a/data@units"))

    def test_a_misspelt_name_gets_a_suggestion(self):
        self.assertIn("did you mean 'gains'?", self.refusal("export", self.file, "a/data@gain"))
