"""A file that this process writes in SWMR mode while the program reads it."""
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
