"""A virtual source that is missing is a loss to the commands that give values, but not to dump."""
import json

import h5py
import numpy as np

from harness import Case, run


class MissingSources(Case):
    def write(self, unlimited):
        """Row 0 comes from a file that is there, and row 1 from one that is not."""
        self.file = self.tmp / "virtual.h5"
        with h5py.File(self.tmp / "0.h5", "w") as f:
            f.create_dataset("d", data=[4, 6], maxshape=(None,))
        most = None if unlimited else 2
        layout = h5py.VirtualLayout((2, 2), "i8", maxshape=(2, most))
        part = np.s_[:h5py.h5s.UNLIMITED if unlimited else 2]
        for row in 0, 1:
            layout[row, part] = h5py.VirtualSource(f"{row}.h5", "d", (2,), maxshape=(most,))[part]
        with h5py.File(self.file, "w", libver="v110") as f:
            f.create_virtual_dataset("v", layout)

    def test_its_values_are_lost(self):
        for unlimited in False, True:
            self.write(unlimited)
            for args in ["export", "v"], ["export", "v", "--salvage"], ["show", "v"], ["stats", "--json"]:
                done = run(args[0], self.file, *args[1:])
                self.assertEqual(done.returncode, 1, args)
                self.assertIn(b"virtual source d in 1.h5 is missing", done.stderr)
            [s] = json.loads(done.stdout)
            self.assertEqual((s["lost"], s["mean"]), (2, 5))
            self.assertEqual(run("export", self.file, "v", "--salvage").stdout, b"4,6\n,\n")
            self.assertEqual(self.output("export", self.file, "v", "--slice", "0"), b"4\n6\n")

    def test_dump_gives_the_fill_value_as_h5dump_does(self):
        self.write(False)
        done = run("dump", self.file)
        self.assertEqual(done.returncode, 0)
        self.assertIn(b"(1,0): 0, 0", done.stdout)
