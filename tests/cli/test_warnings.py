"""Values that can be read but may be wrong get a warning, and damage elsewhere is not taken for a value."""
import json
import subprocess
import sys

import h5py
import numpy as np
from harness import Case, run

KILLED_WRITER = """
import h5py, os
f = h5py.File("killed.h5", "w")
d = f.create_dataset("d", (40, 100_000), "f4", chunks=(1, 100_000))
d[0] = 1
f.flush()
d[1:] = 2
os._exit(0)
"""


class Warnings(Case):
    def run_here(self, *args, **more):
        done = run(*args, cwd=self.tmp, **more)
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    def write_raw_pair(self, folder, values):
        folder.mkdir(exist_ok=True)
        with h5py.File(folder / "e.h5", "w") as f:
            f.create_dataset("e", (4,), "<i4", external=[("raw.bin", 0, 16)])
        np.array(values, "<i4").tofile(folder / "raw.bin")

    def test_a_short_raw_file(self):
        self.write_raw_pair(self.tmp, [1, 2])
        status, values, message = self.run_here("export", "e.h5", "e", "--format=json")
        self.assertEqual((status, json.loads(values)), (0, [1, 2, 0, 0]))
        self.assertIn("raw.bin ends at byte 8", message)
        self.assertIn("raw.bin ends at byte 8", self.run_here("check", "e.h5")[1])

    def test_a_raw_file_that_is_passed_over(self):
        self.write_raw_pair(self.tmp, [1, 2, 3, 4])
        self.write_raw_pair(self.tmp / "other", [5, 6, 7, 8])
        status, _, message = self.run_here("diff", "e.h5", "other/e.h5")
        self.assertEqual(status, 1)
        self.assertRegex(message, "^[^\n]*other/e.h5.*read from beside this file[^\n]*\n$")
        status, _, message = self.run_here("diff", "--trust-external", "e.h5", "other/e.h5")
        self.assertEqual(status, 0)
        self.assertRegex(message, "^[^\n]*other/e.h5.*ORIGIN[^\n]*\n$")
        done = self.run_here("diff", "e.h5", "other/e.h5", env={"HDF5_EXTFILE_PREFIX": "${ORIGIN}"})
        self.assertEqual((done[0], done[2]), (1, ""))

    def test_a_killed_writer_of_the_oldest_format(self):
        subprocess.run([sys.executable, "-c", KILLED_WRITER], cwd=self.tmp, check=True)
        self.assertIn("never closed", self.run_here("stats", "killed.h5")[2])

    def test_padding_after_the_end_gives_no_warning(self):
        with h5py.File(self.tmp / "a.h5", "w") as f:
            f["x"] = 1
        with open(self.tmp / "a.h5", "ab") as file:
            file.write(bytes(500))
        self.assertEqual(self.output("export", self.tmp / "a.h5", "x"), b"1\n")

    def test_a_reference_to_a_damaged_object_is_lost(self):
        with h5py.File(self.tmp / "good.h5", "w", libver="latest") as f:
            f["x"] = 1
            f["r"] = np.array([f["x"].ref], h5py.ref_dtype)
            address = h5py.h5o.get_info(f["x"].id).addr
        content = bytearray((self.tmp / "good.h5").read_bytes())
        content[address + 20] ^= 1
        (self.tmp / "bad.h5").write_bytes(content)
        for args, expected in [(["export", "bad.h5", "r"], 1), (["dump", "-d", "r", "bad.h5"], 1),
                               (["diff", "bad.h5", "good.h5", "r"], 2)]:
            status, _, message = self.run_here(*args)
            self.assertEqual(status, expected)
            self.assertRegex(message, r"lost the value at \(0\).*wrong checksum")

    def test_a_loss_in_a_virtual_source_names_the_source(self):
        with h5py.File(self.tmp / "source.h5", "w") as f:
            f.create_dataset("d", data=np.arange(4), chunks=(2,))
        with h5py.File(self.tmp / "v.h5", "w") as f:
            layout = h5py.VirtualLayout((4,), "i8")
            layout[:] = h5py.VirtualSource("source.h5", "d", (4,))
            f.create_virtual_dataset("v", layout)
        (self.tmp / "source.h5").write_bytes((self.tmp / "source.h5").read_bytes()[:-8])
        self.assertRegex(self.run_here("dump", "v.h5")[2], "lost 2 values.*d in source.h5: chunk: truncated")

    def test_an_output_that_other_programs_would_refuse(self):
        with h5py.File(self.tmp / "a.h5", "w") as f:
            f["wide"] = np.ones(1, [(f"a_rather_long_name_{i}", "i1") for i in range(500)])
        self.assertIn("max_header_size=", self.run_here("export", "a.h5", "wide", "-o", "a.npy")[2])
