"""Input that is not an HDF5 file, and output that cannot be written."""
import gzip
import os
import signal
import subprocess
import unittest

import h5py
import numpy as np
from harness import PROGRAM, Case


class BadInput(Case):
    def test_other_formats_are_named(self):
        for content, cause in [
            (b"", "is empty"),
            (b"time,value\n1,2\n" * 200, "not an HDF5 file"),
            (b"\x0e\x03\x13\x01" + bytes(60), "HDF4"),
            (b"CDF\x01" + bytes(28), "classic netCDF"),
            (b"CDF\x02" + bytes(28), "classic netCDF"),
            (b"CDF\x05" + bytes(44), "classic netCDF"),
            (b"MATLAB 5.0 MAT-file, Platform: GLNXA64".ljust(128), "before version 7.3"),
            (gzip.compress(b"\x89HDF\r\n\x1a\n"), "gzip"),
            (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "Git LFS"),
            (b"\x89HDF\n\x1a\n" + bytes(99), "damaged HDF5 signature"),
        ]:
            with self.subTest(cause):
                (self.tmp / "x.h5").write_bytes(content)
                self.assertRegex(self.refusal("dump", "x.h5", cwd=self.tmp), f"x.h5: .*{cause}")

    def test_missing_file(self):
        self.assertIn("gone.h5: No such file", self.refusal("dump", "gone.h5"))

    def test_folder(self):
        self.assertIn(f"{self.tmp}: is a folder", self.refusal("dump", self.tmp))

    def test_no_permission(self):
        self.tmp.chmod(0o755)
        (self.tmp / "x.h5").touch(mode=0)
        # Root may read anything, so it takes another user's identity, with a copy that this user can run.
        program = self.tmp / "h5quill"
        program.write_bytes(open(PROGRAM, "rb").read())
        program.chmod(0o755)
        line = self.refusal("dump", "x.h5", cwd=self.tmp, executable=program,
                            user=65534 if os.getuid() == 0 else None)
        self.assertIn("x.h5: Permission denied", line)

    def test_control_bytes_in_a_name_are_escaped(self):
        self.assertIn(r"a\n\x1b[2Jb.h5", self.refusal("dump", "a\n\x1b[2Jb.h5"))


class BadOutput(Case):
    def setUp(self):
        super().setUp()
        self.file = self.tmp / "long.h5"
        with h5py.File(self.file, "w") as f:
            f["x"] = np.arange(500_000)

    @unittest.skipUnless(os.path.exists("/dev/full"), "needs /dev/full")
    def test_full_disk_is_an_error(self):
        for options in ([], ["-H"]):
            with open("/dev/full", "wb") as full:
                self.assertIn("No space left", self.refusal("dump", *options, self.file, stdout=full))

    def test_closed_pipe_is_quiet(self):
        for disposition in (signal.SIG_DFL, signal.SIG_IGN):
            with subprocess.Popen([PROGRAM, "dump", self.file], stdout=subprocess.PIPE,
                                  stderr=subprocess.PIPE,
                                  preexec_fn=lambda: signal.signal(signal.SIGPIPE, disposition)) as process:
                self.assertEqual(process.stdout.read(4), b"HDF5")
                process.stdout.close()
                self.assertEqual(process.stderr.read(), b"")
