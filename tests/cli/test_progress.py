"""The line of progress, as `dump` shows it."""
import os
import pty
import re
import select
import subprocess

import h5py

from harness import PROGRAM, Case

WITH_TIME_LEFT = rb"\r +0% \[\.+\] /?endless, \d+ days left\033\[K"


class Progress(Case):
    def setUp(self):
        super().setUp()
        self.file = self.tmp / "in.h5"
        with h5py.File(self.file, "w") as f:  # slow to decode, and little to print
            string = h5py.h5t.C_S1.copy()
            string.set_size(1 << 16)
            f.create_dataset("endless", (10**13,), h5py.Datatype(string), chunks=(16,))[0] = b"x"
        self.ours, self.theirs = pty.openpty()
        self.addCleanup(os.close, self.ours)
        self.addCleanup(os.close, self.theirs)

    def start(self, *options, stdout):
        process = self.enterContext(subprocess.Popen([PROGRAM, "dump", *options, self.file], stdout=stdout,
                                                     stderr=self.theirs, env={**os.environ, "TERM": "xterm"}))
        self.addCleanup(process.kill)
        return process

    def check_time_left(self, *options, stdout):
        process, shown = self.start(*options, stdout=stdout), b""
        while not re.search(rb"left.*K", shown):
            self.assertLess(len(shown), 10_000, shown)
            self.assertTrue(select.select([self.ours], [], [], 30)[0], "no progress is shown")
            shown += os.read(self.ours, 1000)
        process.kill()
        self.assertRegex(shown, WITH_TIME_LEFT)

    def test_standard_output_into_a_file(self):
        for options in [], ["--xml"]:
            with open(self.tmp / "out", "wb") as out:
                self.check_time_left(*options, stdout=out)

    def test_values_into_a_file(self):
        for options in [], ["-b", "LE"]:
            self.check_time_left(*options, "-o", self.tmp / "values", stdout=self.theirs)
