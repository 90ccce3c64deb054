"""Naming objects on the command line: slashes inside names, and paths that are files on disk."""
import json

from harness import FIXTURES, Case, run


class SlashInName(Case):
    def test_every_command_takes_the_escaped_name(self):
        self.assertEqual(self.output("export", "paths.h5", r"speed m\/s").split()[-3:], [b"1", b"2", b"3"])
        self.assertIn(b"(0): 1, 2, 3", self.output("dump", "-d", r"speed m\/s", "paths.h5"))
        self.assertIn(b"(0): 1, 2, 3", self.output("dump", "-N", r"/speed m\/s", "paths.h5"))
        self.assertIn(b"(0): 4", run("dump", "-g", r"in\/out", "paths.h5").stdout)
        self.assertIn(b'(0): "m/s"', self.output("dump", "-a", r"speed m\/s/units", "paths.h5"))
        self.assertIn(b'(0): "m/s"', self.output("dump", "-N", "units", "paths.h5"))
        self.assertIn(b'LINKTARGET "/z"', self.output("dump", "-l", r"link a\/b", "paths.h5"))
        self.assertIn(b"x/y/z", self.output("ls", "paths.h5", r"in\/out"))
        self.assertRegex(self.output("stats", "--json", "paths.h5", r"speed m\/s"), rb'"mean":2,')
        self.assertEqual(run("diff", "paths.h5", "paths.h5", r"in\/out/x\/y\/z", "z/data").returncode, 1)
        self.output("diff", "paths.h5", "paths.h5", r"speed m\/s")

    def test_a_group_may_end_in_a_backslash(self):
        self.assertEqual(self.output("export", "paths.h5", r"folder\/plain").split()[-1], b"5")

    def test_ls_shows_a_path_that_works(self):
        objects = json.loads(self.output("ls", "--json", "paths.h5"))["objects"]
        self.assertEqual({o["path"]: o["escaped_path"] for o in objects if "escaped_path" in o}, {
            "/both/ways": r"/both\/ways", r"/folder\/p/q": r"/folder\/p\/q", "/in/out": r"/in\/out",
            "/in/out/x/y/z": r"/in\/out/x\/y\/z", "/link a/b": r"/link a\/b", "/speed m/s": r"/speed m\/s"})
        self.assertIn(rb"open as /in\/out/x\/y\/z", self.output("ls", "paths.h5"))

    def test_the_escaped_name_is_suggested(self):
        for given, meant in (("speed m/s", r"/speed m\/s"), (r"sped m\/s", r"/speed m\/s"),
                             ("/in/out/x/y/z", r"/in\/out/x\/y\/z"), (r"folder\/plan", r"/folder\/plain")):
            self.assertIn(f"did you mean '{meant}'?", self.refusal("export", "paths.h5", given))


class FileForPath(Case):
    def test_one_file_is_expected(self):
        for other in (FIXTURES / "filters.h5", "filters.h5"):
            for command in ("ls", "stats", "export"):
                message = self.refusal(command, "paths.h5", other)
                self.assertIn("is a file on disk, but one file is expected", message)
        self.assertNotIn("on disk", self.refusal("ls", "paths.h5", "missing.h5"))

    def test_an_object_comes_before_a_file_of_its_name(self):
        (self.tmp / "typed").touch()
        self.assertIn(b"int16", self.output("ls", FIXTURES / "paths.h5", "typed", cwd=self.tmp))
