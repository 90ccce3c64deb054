"""The manual's recipe that makes `git diff` show HDF5 changes."""
import os
import re
import shutil
import subprocess
import unittest

import h5py
from harness import PROGRAM, ROOT, Case


@unittest.skipUnless(shutil.which("git"), "needs git")
class GitDiff(Case):
    def shell(self, script):
        env = {"PATH": os.path.dirname(PROGRAM) + os.pathsep + os.environ["PATH"], "HOME": str(self.tmp)}
        return subprocess.check_output(["sh", "-ec", script], cwd=self.tmp, env=env, text=True)

    def save(self, value):
        with h5py.File(self.tmp / "a.h5", "w") as f:
            f["x"] = value

    def test_changed_and_added_files(self):
        manual = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
        recipe = re.search(r"echo [^\n]*diff=hdf5.*?show'\n", manual, re.S)[0]
        self.save(1)
        self.shell(f"git -c init.defaultBranch=main init -q\n{recipe}git add a.h5")
        self.save(2)
        self.assertEqual(self.shell("git diff"), "a.h5\n/x: 1 -> 2\n")
        self.assertEqual(self.shell("git diff --cached"), "a.h5\nadded or removed\n")


if __name__ == "__main__":
    unittest.main()
