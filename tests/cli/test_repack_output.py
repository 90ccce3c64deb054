"""What `repack` makes: whole or absent, the same every time, its metadata first, in bounded memory."""
import os
import resource
import signal
import stat
import struct
import subprocess
import time
import unittest

import h5py
import numpy as np
from numpy.testing import assert_array_equal

from harness import PROGRAM, is_sanitized, peak_megabytes, run
from repack_case import RepackCase


def noise(*shape):
    return np.random.default_rng(1).integers(0, 1000, shape, dtype="i4")


class WholeOrAbsent(RepackCase):
    def setUp(self):
        super().setUp()
        with self.create() as f:
            f.create_dataset("d", data=noise(300, 1000), chunks=(50, 1000), compression=1)
            self.chunk = f["d"].id.get_chunk_info(3)

    def test_an_input_is_never_replaced_and_another_file_only_by_force(self):
        os.link(self.original, self.tmp / "alias.h5")
        for name in ("original.h5", "alias.h5"):
            message = self.refusal("repack", "--force", self.original, self.tmp / name)
            self.assertIn("it is the input", message)
        self.copy.write_bytes(b"precious")
        self.assertIn("--force replaces it, and all that it now holds is lost",
                      self.refusal("repack", self.original, self.copy))
        self.assertIn("no object", self.refuses("--force", "--only", "nothing"))
        self.assertEqual(self.copy.read_bytes(), b"precious")
        self.output("repack", "--force", self.original, self.copy)
        self.assertTrue(h5py.is_hdf5(self.copy))

    def test_damage_is_an_error_that_points_to_recover(self):
        whole, at = self.original.read_bytes(), self.chunk.byte_offset + self.chunk.size // 2
        for damaged in (whole[:at], whole[:at] + bytes(8) + whole[at + 8:]):
            self.original.write_bytes(damaged)
            for options in ([], ["--compress", "none"]):
                done = run("repack", self.original, self.copy, *options)
                self.assertEqual((done.returncode, done.names_recover, self.copy.exists()), (1, 1, False))
                self.assertIn(b": /d: ", done.stderr)

    def test_a_full_disk_leaves_nothing(self):
        def limit_size():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        self.repack().close()
        whole = self.copy.stat().st_size
        self.copy.unlink()
        for size in (100, whole // 2, whole - 1):
            message = self.refusal("repack", self.original, self.copy, preexec_fn=limit_size)
            self.assertIn(f"cannot write {self.copy}: File too large", message)
            self.assertEqual(list(self.tmp.iterdir()), [self.original])

    def test_a_kill_leaves_nothing_or_all(self):
        command = [PROGRAM, "repack", self.original, self.copy, "--compress", "gzip:9"]
        start = time.monotonic()
        subprocess.run(command, check=True)
        seconds, whole = time.monotonic() - start, self.copy.read_bytes()
        for share in np.linspace(0, 1, 12):
            self.copy.unlink(missing_ok=True)
            with subprocess.Popen(command) as process:
                time.sleep(share * seconds)
                process.kill()
            if os.environ.get("H5QUILL_POSIX_ONLY"):  # such a build needs a hidden name for its last step
                for hidden in self.tmp.glob(".h5quill-*"):
                    hidden.unlink()
            self.assertEqual(set(self.tmp.iterdir()) - {self.copy}, {self.original})
            self.assertTrue(not self.copy.exists() or self.copy.read_bytes() == whole)


class FilesThatHoldValues(RepackCase):
    """The original maps middle.h5, which maps part-0.h5, part-1.h5 and so on. It links to linked.h5,
    whose values are in values.raw."""

    def setUp(self):
        super().setUp()
        for number in range(2):
            with h5py.File(self.tmp / f"part-{number}.h5", "w") as f:
                f["d"] = [number]
        with h5py.File(self.tmp / "middle.h5", "w") as f:
            space = h5py.h5s.create_simple((2,), (h5py.h5s.UNLIMITED,))
            plist = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
            space.select_hyperslab((0,), (h5py.h5s.UNLIMITED,), (1,), (1,))
            plist.set_virtual(space, b"part-%b.h5", b"d", h5py.h5s.create_simple((1,)))
            h5py.h5d.create(f.id, b"d", h5py.h5t.NATIVE_INT64, space, dcpl=plist)
        (self.tmp / "values.raw").write_bytes(bytes(4))
        with h5py.File(self.tmp / "linked.h5", "w") as f:
            f.create_dataset("d", (4,), "u1", external=[("values.raw", 0, 4)])
        with self.create() as f:
            layout = h5py.VirtualLayout((2,), "i8")
            layout[:] = h5py.VirtualSource("middle.h5", "d", (2,))
            f.create_virtual_dataset("view", layout)
            f["link"], f["plain"] = h5py.ExternalLink("linked.h5", "d"), 1
        self.text = self.tmp / "original.ddl"
        self.text.write_bytes(run("dump", "-p", "-H", "--no-external", self.original).stdout)

    def assert_spared(self, name, *command):
        file = self.tmp / name
        before = file.read_bytes()
        done = run(*command, file, "--force")
        self.assertNotEqual(done.returncode, 0, command)
        self.assertIn(b"some of its contents from that file", done.stderr)
        self.assertEqual(file.read_bytes(), before)

    def test_none_is_replaced(self):
        commands = [("repack", self.original), ("repack", "--no-external", self.original),
                    ("repack", "--only", "plain", self.original),
                    ("repack", "--inline", "--only", "view", self.original),
                    ("recover", self.original), ("recover", "--no-external", self.original),
                    ("compile", self.text), ("export", self.original, "plain", "--format=csv", "-o")]
        for command in commands:
            for name in ("middle.h5", "part-1.h5", "linked.h5", "values.raw"):
                self.assert_spared(name, *command)

    def test_nor_one_that_is_damaged(self):
        for name in ("part-1.h5", "middle.h5", "linked.h5"):
            (self.tmp / name).write_bytes(bytes(8) + (self.tmp / name).read_bytes()[8:])
            for command in (("repack", self.original), ("recover", self.original), ("compile", self.text)):
                self.assert_spared(name, *command)

    def test_export_replaces_a_data_file_only_by_force(self):
        export, out = ("export", self.original, "plain", "--format=csv", "-o"), self.tmp / "out"
        whole = self.original.read_bytes()
        for contents in (whole, whole[:60], b"CDF\x01" + bytes(28), b"CDF\x05" + bytes(44)):
            out.write_bytes(contents)
            self.assertIn("--force replaces it, and all that it now holds", self.refusal(*export, out))
            self.assertEqual(out.read_bytes(), contents)
            self.output(*export, out, "--force")
            self.assertEqual(out.read_text().split()[-1], "1")
        self.output(*export, out, "--no-external")

    def test_any_other_file_is(self):
        for command in (("repack", self.original), ("compile", self.text)):
            self.copy.write_bytes(b"old")
            self.assertEqual(run(*command, self.copy, "--force").returncode, 0)
            self.assertTrue(h5py.is_hdf5(self.copy))


class Access(RepackCase):
    ACL = "system.posix_acl_access"

    def setUp(self):
        super().setUp()
        self.create().close()

    def mode_of_copy(self, command, *options, umask=0o022):
        self.assertEqual(run(command, self.original, self.copy, *options, umask=umask).returncode, 0)
        return stat.S_IMODE(self.copy.stat().st_mode)

    def test_a_copy_is_as_private_as_its_original(self):
        for command in ("repack", "recover"):
            for mode, umask, expected in ((0o600, 0o022, 0o600), (0o640, 0, 0o640), (0o444, 0o022, 0o644),
                                          (0o777, 0o027, 0o640)):
                self.original.chmod(mode)
                self.assertEqual(self.mode_of_copy(command, umask=umask), expected)
                self.copy.unlink()

    def test_so_is_an_export(self):
        self.original.chmod(0o600)
        self.output("export", self.original, "/", "-o", self.tmp / "out.json", umask=0o022)
        self.assertEqual(stat.S_IMODE((self.tmp / "out.json").stat().st_mode), 0o600)

    def test_force_keeps_the_permissions_and_the_acl(self):
        self.copy.write_bytes(b"old")
        self.copy.chmod(0o604)
        self.assertEqual(self.mode_of_copy("repack", "--force", umask=0o077), 0o604)
        nobody = 0xffffffff
        # The entries are for the owner, one more user, the group, the mask and others.
        entries = (1, 6, nobody), (2, 4, 4321), (4, 0, nobody), (16, 4, nobody), (32, 0, nobody)
        acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
        if os.environ.get("H5QUILL_POSIX_ONLY"):
            self.skipTest("POSIX has no ACLs")
        try:
            os.setxattr(self.copy, self.ACL, acl)
        except (AttributeError, OSError):
            self.skipTest("the file system has no ACLs")
        self.assertEqual(self.mode_of_copy("repack", "--force"), 0o640)
        self.assertEqual(os.getxattr(self.copy, self.ACL), acl)

    def test_force_keeps_the_owner_and_the_group(self):
        groups = [4322] if os.geteuid() == 0 else sorted(set(os.getgroups()) - {os.getegid()})
        if not groups:
            self.skipTest("the user has only one group")
        owners = (4321 if os.geteuid() == 0 else os.geteuid(), groups[0])
        self.copy.write_bytes(b"old")
        os.chown(self.copy, *owners)
        self.mode_of_copy("repack", "--force")
        self.assertEqual((self.copy.stat().st_uid, self.copy.stat().st_gid), owners)


class Layout(RepackCase):
    def test_the_same_bytes_at_any_thread_count(self):
        with self.create() as f:
            f.create_dataset("dense", data=noise(500, 2000), chunks=(30, 300), compression=1)
            f.create_dataset("sparse", (5000, 5000), "i4", chunks=(90, 90))[99:699, :600] = noise(600, 600)
            f.create_dataset("text", data=noise(30_000).astype(str).astype(object), chunks=(999,))
        for options in ([], ["--compress", "shuffle+gzip:1", "--chunks", "77x55"]):
            copies = set()
            for threads in (1, 2, 7):
                self.repack("--threads", threads, *options).close()
                copies.add(self.copy.read_bytes())
            self.assertEqual(len(copies), 1)

    def test_a_listing_needs_nothing_past_the_first_values(self):
        with self.create() as f:
            for i in range(30):
                d = f.create_dataset(f"g{i % 3}/d{i}", data=noise(100, 50), chunks=(1, 50), compression=1)
                d.attrs["units"] = f"unit {i}"
        with self.repack() as f:
            first = min(d.id.get_chunk_info(0).byte_offset for group in f.values() for d in group.values())
        listing, whole = self.output("ls", "--attrs", self.copy), self.copy.read_bytes()
        self.assertLess(first, len(whole) / 2)
        self.copy.write_bytes(whole[:first] + bytes(len(whole) - first))
        self.assertEqual(self.output("ls", "--attrs", self.copy), listing)

    def test_rechunking_across_the_grain_takes_bounded_memory(self):
        frame = noise(500, 500)
        with self.create() as f:
            d = f.create_dataset("d", (160, 500, 500), "i4", chunks=(1, 500, 500))
            for i in range(len(d)):
                d[i] = frame + i
        least = peak_megabytes("ls", self.original)
        peak = peak_megabytes("repack", self.original, self.copy, "--chunks", "allx25x25")
        if not is_sanitized():  # sanitizers take more
            self.assertLess(peak, least + 64)
        with h5py.File(self.copy) as f:
            self.assertEqual(f["d"].chunks, (160, 25, 25))
            assert_array_equal(f["d"][:, 480, :], frame[480] + np.arange(160)[:, None])


if __name__ == "__main__":
    unittest.main()
