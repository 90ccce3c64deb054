"""`--traffic` in every command that reads HDF5, held against what the server saw."""
import re

from harness import run
from remote_case import RemoteCase


class Traffic(RemoteCase):
    def test_every_command_reports_what_it_fetched(self):
        for command, *more in (["ls"], ["find"], ["export", "values"], ["dump"], ["check"], ["stats"],
                               ["diff", self.path], ["repack", self.tmp / "new.h5"],
                               ["recover", self.tmp / "whole.h5"]):
            with self.subTest(command):
                sizes = []

                def script(request):
                    sizes.append(len(self.data[request.first:request.last + 1]))
                    request.serve(self.data)
                done = run(command, "--traffic", self.start(script).url, *more)
                self.assertEqual(done.returncode, 0, done.stderr)
                told = re.search(rb": (\d+) requests?, (\d+) bytes fetched\n", done.stderr)
                self.assertEqual([int(number) for number in told.groups()], [len(sizes), sum(sizes)])
