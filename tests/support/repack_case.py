"""What the tests of `repack` share. h5py, and so libhdf5, reads the copies."""
import h5py

from harness import Case


class RepackCase(Case):
    """`self.original` and `self.copy` lie in one folder."""

    def setUp(self):
        super().setUp()
        self.original, self.copy = self.tmp / "original.h5", self.tmp / "copy.h5"

    def create(self, **settings):
        return h5py.File(self.original, "w", **settings)

    def repack(self, *options, mode="r", is_checkable=True):
        """The open copy, which `check` has found sound."""
        self.copy.unlink(missing_ok=True)
        self.output("repack", self.original, self.copy, *options, cwd=self.tmp)
        if is_checkable:
            self.output("check", self.copy, cwd=self.tmp)
        return h5py.File(self.copy, mode)

    def refuses(self, *options):
        """The message of a run that must fail and leave nothing."""
        if "--force" not in options:
            self.copy.unlink(missing_ok=True)
        before = set(self.tmp.iterdir())
        message = self.refusal("repack", self.original, self.copy, *options, cwd=self.tmp)
        self.assertEqual(set(self.tmp.iterdir()), before)
        return message
