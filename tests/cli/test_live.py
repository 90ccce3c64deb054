"""A file that this process writes while the program reads it."""
import re
from subprocess import PIPE, Popen

import h5py
import numpy as np

from harness import PROGRAM, Case


class Growth(Case):
    def test_data_that_is_appended_after_the_file_is_opened(self):
        path = self.tmp / "live.h5"
        with h5py.File(path, "w", libver="latest") as f:
            f["a"] = np.zeros(8_000_000, "u1")
            growing = f.create_dataset("b", data=np.arange(10), maxshape=(None,), chunks=(4,))
            f.swmr_mode = True
            command = [PROGRAM, "dump", "-y", "-d", "a", "-d", "b", path]
            with Popen(command, stdout=PIPE, stderr=PIPE, bufsize=0) as reader:
                reader.stdout.read(1000)  # it is busy with `a` until we take more
                growing.resize((5000,))
                growing[:] = np.arange(5000)
                growing.flush()
                text, messages = reader.communicate(timeout=120)
        self.assertEqual(reader.returncode, 0, messages)
        self.assertIn(b"open for writing", messages)
        values = re.findall(rb"\d+", text.rsplit(b"DATA {", 1)[1])
        self.assertEqual([int(value) for value in values], list(range(5000)))


class Rewriting(Case):
    def test_a_command_does_not_mix_two_versions(self):
        def write(value):
            with h5py.File(self.tmp / "f.h5", "w") as f:
                f.create_dataset("d", data=np.full(8_000_000, value, "u1"), **layout)
        pipes = {"stdout": PIPE, "stderr": PIPE, "bufsize": 0}
        for layout in {}, {"chunks": (4096,)}, {"chunks": (4096,), "compression": 1}:
            for name in "f.h5", "-":
                write(7)
                command = [PROGRAM, "export", "--threads=2", name, "d"]
                with self.subTest(name, **layout), open(self.tmp / "f.h5", "rb") as source, \
                        Popen(command, stdin=source, **pipes, cwd=self.tmp) as reader:
                    reader.stdout.read(1000)  # it waits until we take more
                    write(8)
                    text, messages = reader.communicate(timeout=120)
                    self.assertEqual(reader.returncode, 1)
                    self.assertIn(b"the file changed while it was open", messages)
                    self.assertNotIn(b"h5quill recover", messages)
                    self.assertNotIn(b"8", text)
