"""What the tests of remote files share. Importing it clears the proxies and credentials."""
import os
import subprocess
import sys
import unittest

import h5py
import numpy as np

from harness import ROOT, Case, run
from scripted_server import ScriptedServer

sys.path.append(str(ROOT / "bench"))
import nginx  # noqa: E402

for variable in os.environ.keys() - nginx.plain_environment().keys():
    del os.environ[variable]
os.environ.update(nginx.plain_environment())

KEYS = {"AWS_ACCESS_KEY_ID": "KEYID", "AWS_SECRET_ACCESS_KEY": "SECRET", "AWS_SESSION_TOKEN": "TOKEN"}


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

    def make_certificate(self):
        pem = self.tmp / "server.pem"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", pem,
                        "-out", pem, "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"],
                       check=True, capture_output=True)
        return pem

    def scatter(self, chunks):
        """Make the file one whose chunks lie so far apart that each takes a request."""
        with h5py.File(self.path, "w") as f:
            values = f.create_dataset("values", (chunks, 100), "i4", chunks=(1, 100))
            for n in range(chunks):
                values[n] = np.arange(100) + 100 * n
                f[f"between/{n}"] = np.zeros(200_000, "u1")
                f.flush()
        self.data = self.path.read_bytes()
        self.text = body(self.output("dump", "-d", "values", self.path))

    def assert_reads(self, *args, **more):
        self.assertEqual(body(self.output("dump", *args, **more)), self.text)
