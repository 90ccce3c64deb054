"""Files in several pieces, standard input, and the options that choose how a file is opened."""
import shutil

import h5py
import numpy as np

from harness import FIXTURES, Case, run

DRIVERS = FIXTURES / "drivers"


class Written(Case):
    """`self.text` is the dump of the same content in one file, after the line with its name."""

    def setUp(self):
        super().setUp()
        self.write("plain.h5")
        self.text = self.dump("plain.h5")

    def write(self, name, **options):
        with h5py.File(self.tmp / name, "w", **options) as f:
            f.create_dataset("group/values", data=np.arange(1, 5001, dtype="i4"), chunks=(500,))
            f.attrs["note"] = "text"

    def dump(self, *args, **more):
        return self.output("dump", *args, cwd=self.tmp, **more).split(b"\n", 1)[1]


class Family(Written):
    def test_patterns_with_both_kinds_of_superblock(self):
        for pattern, libver in ("a%d", "earliest"), ("b%05d.h5", "latest"), ("c%%%02x", "earliest"):
            self.write(pattern, driver="family", memb_size=1024, libver=libver)
            self.assertEqual(self.dump("-f", "family", pattern), self.text)
            self.assertEqual(self.dump(pattern), self.text)

    def test_pattern_is_no_format_string(self):
        for pattern in "a", "a%s", "a%n", "a%d%d", "a%999999999d", "a%*d", "a%1$d", "a%":
            self.assertIn("one integer conversion", self.refusal("dump", "-f", "family", pattern))
            self.assertIn("No such file", self.refusal("dump", pattern))

    def test_short_member_shifts_nothing_and_yields_no_zeros(self):
        self.write("f%d", driver="family", memb_size=8192)
        first = self.tmp / "f0"
        first.write_bytes(first.read_bytes()[:-100])
        self.assertIn(b"(4999): 5000", run("dump", "-d", "group/values[4999]", "f%d", cwd=self.tmp).stdout)
        done = run("dump", "f%d", cwd=self.tmp)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"f0 should have 8192 bytes but has 8092", done.stderr)
        self.assertNotIn(b" 0,", done.stdout)

    def test_one_member_alone_gets_advice(self):
        self.write("f%d", driver="family", memb_size=8192)
        self.assertIn(b"first member of a family", run("dump", "f0", cwd=self.tmp).stderr)


class SplitAndMulti(Written):
    def test_split(self):
        for libver in "earliest", "latest":
            self.write(libver, driver="split", libver=libver)
            self.assertEqual(self.dump("-f", "split", libver), self.text)
            self.assertEqual(self.dump(libver), self.text)

    def test_multi(self):
        for options in ["-f", "multi"], ["--vfd-value=4"], []:
            self.assertEqual(self.output("dump", *options, "multi", cwd=DRIVERS),
                             (DRIVERS / "multi.ddl").read_bytes())

    def test_missing_raw_member_costs_only_values(self):
        self.write("s", driver="split")
        (self.tmp / "s-r.h5").unlink()
        done = run("dump", "s", cwd=self.tmp)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b'DATASET "values"', done.stdout)
        self.assertIn(b"the member s-r.h5 should have", done.stderr)

    def test_member_cannot_be_any_file(self):
        self.write("s", driver="split")
        meta = self.tmp / "s-m.h5"
        meta.write_bytes(meta.read_bytes().replace(b"%s-r.h5", b"../r.h5"))
        self.assertIn("'../r.h5' is not opened", self.refusal("dump", "s", cwd=self.tmp))


class Onion(Case):
    def dump(self, *options):
        return self.output("dump", *options, "onion.h5", cwd=DRIVERS)

    def test_revisions(self):
        self.assertEqual(self.dump("-f", "onion", "--vfd-info=0"),
                         b"Using revision 0\n" + (DRIVERS / "onion0.ddl").read_bytes())
        for n in 1, 2:
            expected = (DRIVERS / f"onion{n}.ddl").read_bytes()
            self.assertEqual(self.dump("--vfd-info", n, "--vfd-name", "onion"), expected)
        self.assertEqual(b"Using revision 2\n" + self.dump("-f", "onion"), expected)
        self.assertEqual(self.dump("-f", "onion", "--vfd-info=revision_count"),
                         b"The number of revisions for the onion file is 2\n")
        self.assertIn("the latest is 2", self.refusal("dump", "-fonion", "--vfd-info=3", "drivers/onion.h5"))

    def test_damaged_history(self):
        shutil.copy(DRIVERS / "onion.h5", self.tmp)
        history = (DRIVERS / "onion.h5.onion").read_bytes()
        for damaged in history[:-1], history[:-9] + b"\xff" + history[-8:], b"":
            (self.tmp / "onion.h5.onion").write_bytes(damaged)
            self.assertIn("onion h", self.refusal("dump", "-f", "onion", "onion.h5", cwd=self.tmp))


class Options(Written):
    def test_accepted(self):
        for option in "-fsec2 -fstdio -fcore --vol-name=native --vol-value=0 --memory=2GiB".split():
            self.assertEqual(self.dump(option, "plain.h5"), self.text)

    def test_refused(self):
        for option in "-fhdfs -fsubfiling --hdfs-attrs=(,,,,) --vol-name=daos --vol-value=1".split():
            self.assertIn("is not supported", self.refusal("dump", option, "plain.h5", cwd=self.tmp))
        for option in "-fnone --vfd-info=x --memory=0 --memory=-1 --memory=1X --memory=99999999999T".split():
            self.assertIn("expects", self.refusal("dump", option, "plain.h5", cwd=self.tmp))

    def test_no_external(self):
        with h5py.File(self.tmp / "top.h5", "w") as f:
            f["link"] = h5py.ExternalLink("plain.h5", "group/values")
        self.assertIn(b"5000", self.dump("-d", "link", "top.h5"))
        self.assertNotIn(b"5000", run("dump", "--no-external", "top.h5", cwd=self.tmp).stdout)

    def test_standard_input(self):
        path = self.tmp / "plain.h5"
        with path.open("rb") as file:
            self.assertEqual(self.dump("-", stdin=file), self.text)
        self.assertEqual(self.dump("-", input=path.read_bytes(), env={"TMPDIR": str(self.tmp)}), self.text)
        self.assertEqual(list(self.tmp.iterdir()), [path])
        self.assertIn("is empty", self.refusal("dump", "-", input=b""))
        self.assertIn("temporary file", self.refusal("dump", "-", input=b"", env={"TMPDIR": str(path)}))


class Extension(Written):
    def test_damage_costs_nothing_that_does_not_depend_on_it(self):
        self.write("paged.h5", fs_strategy="page", libver="latest")
        path = self.tmp / "paged.h5"
        data = bytearray(path.read_bytes())
        data[int.from_bytes(data[20:28], "little")] ^= 0xff
        path.write_bytes(data)
        done = run("dump", path)
        self.assertEqual((done.returncode, done.stdout.split(b"\n", 1)[1]), (0, self.text))
        self.assertIn(b"superblock extension is ignored", done.stderr)

    def test_file_space_settings_lapse_once_an_older_library_has_written(self):
        self.write("paged.h5", fs_strategy="page")
        self.assertIn(b"STRATEGY_PAGE", self.dump("-BH", "paged.h5"))
        path = self.tmp / "paged.h5"
        path.write_bytes(path.read_bytes().replace(b"\x17\0\x20\0\x14", b"\x17\0\x20\0\x34", 1))
        self.assertIn(b"STRATEGY_FSM_AGGR", self.dump("-BH", "paged.h5"))
