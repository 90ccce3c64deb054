"""What the tests of remote files share. Importing it clears the proxy and AWS variables."""
import os
import sys
import unittest

import h5py
import numpy as np

from harness import ROOT, Case, run
from scripted_server import ScriptedServer

sys.path.append(str(ROOT / "bench"))
import remote as nginx  # noqa: E402

for variable in os.environ.keys() - nginx.plain_environment().keys():
    del os.environ[variable]


def body(dump):
    """All but the line with the file's name."""
    return dump.split(b"\n", 1)[1]


class RemoteCase(Case):
    """`self.path` is a file that takes several requests; `self.data` its bytes, `self.text` its dump."""

    @classmethod
    def setUpClass(cls):
        # With a bad name and a build that has libcurl, the complaint is about the name.
        if b"libcurl" in run("dump", "--endpoint-url=http://127.0.0.1", "s3://").stderr:
            raise unittest.SkipTest("built without libcurl")

    def setUp(self):
        super().setUp()
        self.path = self.tmp / "data.h5"
        with h5py.File(self.path, "w") as f:
            f.create_dataset("values", data=np.arange(100_000, dtype="i4"), chunks=(5000,))
        self.data = self.path.read_bytes()
        self.text = body(self.output("dump", self.path))

    def start(self, script, key_and_certificate=None):
        server = ScriptedServer(script, key_and_certificate)
        self.addCleanup(server.stop)
        return server

    def assert_reads(self, *args, **more):
        self.assertEqual(body(self.output("dump", *args, **more)), self.text)
