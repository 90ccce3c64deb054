"""The example that appends, as a real process beside libhdf5: locks, kills, and writers that have died."""
import random
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import h5py
import numpy as np

PROGRAM = sys.argv.pop(1)


def rows_in(name):
    with h5py.File(name, "r") as file:
        return file["readings"][()]


def lines(first, end):
    return "".join(f"{i} {i} {i}\n" for i in range(first, end)).encode()


class AppendRows(unittest.TestCase):
    def setUp(self):
        self.name = Path(self.enterContext(tempfile.TemporaryDirectory()), "log.h5")
        self.assertEqual(self.append(0, 1).returncode, 0)

    def append(self, first, end):
        return subprocess.run([PROGRAM, self.name], input=lines(first, end), capture_output=True)

    def start(self, text):
        """A writer that has committed at least one more row."""
        before = self.name.read_bytes()
        writer = self.enterContext(subprocess.Popen([PROGRAM, self.name], stdin=subprocess.PIPE, bufsize=0))
        writer.stdin.write(text)
        while self.name.read_bytes() == before:
            time.sleep(0.001)
        return writer

    def test_libhdf5_reads_and_extends_what_each_kill_leaves(self):
        count = 1
        for _ in range(25):
            writer = self.start(lines(count, count + 2000))
            time.sleep(random.uniform(0, 0.02))
            writer.kill()
            writer.wait()
            rows = rows_in(self.name)
            self.assertGreaterEqual(len(rows), count)
            np.testing.assert_array_equal(rows.T, [np.arange(len(rows))] * 3)
            count = len(rows) + 1
            with h5py.File(self.name, "r+") as file:
                file["readings"].resize(count, axis=0)
                file["readings"][-1] = count - 1

    def test_each_library_keeps_the_other_out(self):
        with h5py.File(self.name, "r+"):
            self.assertIn(b"the file is locked", self.append(1, 2).stderr)
        self.start(lines(1, 2))
        self.assertRaises(BlockingIOError, h5py.File, self.name, "r+")

    def test_a_file_whose_writer_died_loses_its_open_flag(self):
        dying = (
            "import h5py, os, sys; f = h5py.File(sys.argv[1], 'w', libver='latest');"
            "f.create_dataset('readings', data=[[0., 0, 0]], maxshape=(None, 3)); f.flush(); os._exit(0)"
        )
        subprocess.run([sys.executable, "-c", dying, self.name], check=True)
        self.assertRaises(OSError, rows_in, self.name)
        self.assertEqual(self.append(1, 3).returncode, 0)
        self.assertEqual(rows_in(self.name)[:, 0].tolist(), [0, 1, 2])


if __name__ == "__main__":
    unittest.main()
