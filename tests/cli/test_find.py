"""`find`: its tests of names and attributes, its output, and files that are bad."""
import json

import h5py
import numpy as np
from harness import FIXTURES, Case, run


class Find(Case):
    def setUp(self):
        super().setUp()
        with h5py.File(self.tmp / "a.h5", "w") as f:
            f["run/temp"], f["run/time [s]"] = np.zeros((2, 3), "f4"), np.arange(4)
            f["temp/inside"], f["kind"] = 1.5, np.dtype("i2")
            f["run/loop"], f["soft"] = f, h5py.SoftLink("/run/temp")
            f["away"] = h5py.ExternalLink("other.h5", "/x")
            f["run/temp"].attrs.update(units="K", gain=np.float32(0.1), version=2.0, ok=True, span=[1, 20])
            f["run/time [s]"].attrs.update(units=np.array([b"s"], "S8"), version=[[20]], note="a=b")
            f["run/temp"].attrs["gap"] = np.nan
            f.attrs["units"] = h5py.Empty("f4")

    def lines(self, *args):
        return self.output("find", *args, cwd=self.tmp).decode().splitlines()

    def paths(self, *args):
        found = json.loads(self.output("find", "--json", self.tmp / "a.h5", *args))
        return [item["path"] for item in found]

    def test_everything_is_listed_without_a_test(self):
        self.assertEqual(self.lines("a.h5"), [
            "/\tgroup", "/away\texternal_link\tother.h5:/x", "/kind\tdatatype", "/run\tgroup",
            "/run/loop\tgroup", "/run/temp\tfloat32\t2x3", "/run/time [s]\tint64\t4",
            "/soft\tsoft_link\t/run/temp", "/temp\tgroup", "/temp/inside\tfloat64\tscalar"])

    def test_names(self):
        for patterns, expected in [(["*temp*"], ["/run/temp", "/temp"]), (["time [s]"], ["/run/time [s]"]),
                                   (["run/t*"], ["/run/temp", "/run/time [s]"]), (["/temp"], ["/temp"]),
                                   (["kind", "s?ft"], ["/kind", "/soft"]), (["nothing"], [])]:
            self.assertEqual(self.paths(*(f"--name={p}" for p in patterns)), expected, patterns)

    def test_attributes(self):
        temp, time = "/run/temp", "/run/time [s]"
        for tests, expected in [(["units"], ["/", "/run/loop", temp, time]), (["units=K"], [temp]),
                                (["units=s"], [time]), (["units=?"], [temp, time]), (["units="], []),
                                (["gain=0.1"], [temp]), (["gain=1e-1"], [temp]), (["version=2"], [temp]),
                                (["version=20"], [time]), (["ok=true"], [temp]), (["span=1"], []),
                                (["span=[1,20]"], [temp]), (["span=*20*"], [temp]), (["note=a=b"], [time]),
                                (["*=K"], [temp]), (["version", "note"], [time]), (["gap=NaN"], [temp]),
                                (["gap=0"], []), (["gain=NaN"], [])]:
            self.assertEqual(self.paths(*(f"--attr={t}" for t in tests)), expected, tests)

    def test_a_wildcard_takes_a_whole_character(self):
        with h5py.File(self.tmp / "a.h5", "w") as f:
            f["\u03b8"], f[b"2\xb0 in Latin-1"] = 1, 2
            f["\u03b8"].attrs["units"] = "\u00b5m"
        for test in ["--name=[\u03b8\u03c6]", "--attr=units=?m", "--attr=units=[\u00b5u]m"]:
            self.assertEqual(self.paths(test), ["/\u03b8"], test)
        self.assertEqual(len(self.paths("--name=2*Latin-1")), 1)

    def test_the_attributes_that_matched_are_shown_once(self):
        args = "a.h5", "--name=te*", "--attr=units", "--attr=*s*"
        self.assertEqual(self.lines(*args),
                         ['/run/temp\tfloat32\t2x3\t@units="K"\t@span=[1,20]\t@version=2.0'])
        self.assertEqual(json.loads("".join(self.lines("--json", *args))), [dict(
            file="a.h5", path="/run/temp", kind="dataset", type="float32", shape=[2, 3],
            attributes=dict(units="K", span=[1, 20], version=2.0))])

    def test_it_goes_on_past_bad_files(self):
        (self.tmp / "text").write_text("not HDF5")
        done = run("find", "gone.h5", "text", "a.h5", "--name=inside", cwd=self.tmp)
        self.assertEqual((done.returncode, done.stdout), (1, b"a.h5:/temp/inside\tfloat64\tscalar\n"))
        self.assertEqual([line.split(b": ")[1] for line in done.stderr.splitlines()], [b"gone.h5", b"text"])

    def test_a_lost_value_is_reported_and_matches_nothing(self):
        path = self.tmp / "a.h5"
        path.write_bytes(path.read_bytes().replace(b"GCOL", b"gone"))
        done = run("find", path, "--attr=units=?")
        self.assertEqual((done.returncode, done.stdout), (1, b'/run/time [s]\tint64\t4\t@units=["s"]\n'))
        self.assertIn(b"/run/temp@units: ", done.stderr)

    def test_a_folder_is_searched_at_any_depth(self):
        (self.tmp / "sub").mkdir()
        (self.tmp / "sub" / "no extension").write_bytes((self.tmp / "a.h5").read_bytes())
        (self.tmp / "sub" / "up").symlink_to("..")
        for other in "notes.txt", "._a.h5":
            (self.tmp / other).write_text("not HDF5")
        self.assertEqual(self.lines(".", "--name=kind"),
                         ["./a.h5:/kind\tdatatype", "./sub/no extension:/kind\tdatatype"])

    def test_names_stay_text(self):
        with h5py.File(self.tmp / "a.h5", "w") as f:
            f.create_group("a\tb\n\033").attrs["x\t"] = "\033\n"
        line, = self.lines("a.h5", "--attr=x*")
        self.assertEqual((line.count("\t"), "\033" in line), (2, False))
        self.assertEqual(self.paths("--attr=x*"), ["/a\tb\n\033"])

    def test_a_path_can_be_given_to_another_command(self):
        path = self.lines(FIXTURES / "paths.h5", "--name=speed m/s")[0].split("\t")[0]
        self.assertEqual(self.output("export", "paths.h5", path).split()[-3:], [b"1", b"2", b"3"])
