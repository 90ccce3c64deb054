"""Files that try to make a reader loop, wait or run out of stack."""
import os
import resource
import struct
import subprocess
import unittest
import zlib

import h5py
import numpy as np
from harness import FIXTURES, Case, is_sanitized, peak_megabytes, run
from surgery import Patient

TINY = FIXTURES / "tiny"


def add_virtual(f, name, sources, file="."):
    layout = h5py.VirtualLayout((4,), "i4")
    for source in sources:
        layout[:] = h5py.VirtualSource(file, source, (4,))
    f.create_virtual_dataset(name, layout)


class HostileCase(Case):
    def assert_refused(self, path, words, check_status=1):
        done = run("dump", path, cwd=self.tmp)
        self.assertEqual(done.returncode, 1)
        self.assertIn(words, done.stderr.decode())
        done = run("check", path, cwd=self.tmp)
        self.assertEqual(done.returncode, check_status, done.stdout)
        self.assertIn(words, done.stdout.decode())


class Cycles(HostileCase):
    def test_header_continuation(self):
        patient = Patient(TINY / "numbers_old.h5")
        message = patient.find(struct.pack("<HHI", 0x10, 16, 0))[0]
        patient.put(message + 8, message).put(message + 16, 24)
        self.assert_refused(patient.save(self.tmp / "x.h5"), "forms a cycle")

    def test_group_tree(self):
        patient = Patient(TINY / "links_old.h5")
        root = patient.find(b"TREE\0\1")[0]
        self.assert_refused(patient.put(root + 32, root).save(self.tmp / "x.h5"), "wrong level")

    def test_version_2_tree(self):
        patient = Patient(TINY / "dense.h5")
        node = patient.find(b"BTIN\0\5")[0]
        first_child = node + 6 + 11  # after one record
        patient.put_sealed(node, first_child, node)
        self.assert_refused(patient.save(self.tmp / "x.h5"), "BTLF is missing")

    def test_fractal_heap(self):
        patient = Patient(TINY / "dense.h5")
        block = patient.find(b"FHIB")[0]
        first_child = block + 17  # after the heap's address and a 4-byte offset
        patient.put_sealed(block, first_child, block)
        self.assert_refused(patient.save(self.tmp / "x.h5"), "FHDB is missing")

    def test_virtual_mappings(self):
        with h5py.File(self.tmp / "x.h5", "w") as f:
            add_virtual(f, "a", ["b"])
            add_virtual(f, "b", ["a"])
        self.assert_refused("x.h5", "form a cycle")

    def test_soft_links(self):
        with h5py.File(self.tmp / "x.h5", "w") as f:
            f["a"], f["b"] = h5py.SoftLink("b"), h5py.SoftLink("a")
        self.assertIn("links form a loop", self.refusal("export", "x.h5", "a", cwd=self.tmp))


class Size(HostileCase):
    def test_ten_thousand_nested_groups_need_little_stack(self):
        with h5py.File(self.tmp / "x.h5", "w", libver="latest") as f:
            group = f.id
            for _ in range(10000):
                group = h5py.h5g.create(group, b"g")
        small_stack = dict(cwd=self.tmp,
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, (1 << 19,) * 2))
        self.assertEqual(self.output("check", "x.h5", **small_stack), b"x.h5: sound\n")
        self.output("dump", "x.h5", stdout=subprocess.DEVNULL, **small_stack)

    def test_virtual_datasets_that_multiply_work(self):
        with h5py.File(self.tmp / "x.h5", "w") as f:
            f["level8"] = np.arange(4)
            for level in range(8):
                add_virtual(f, f"level{level}", [f"level{level + 1}"] * 50)
        self.assertIn("expand to more than", self.refusal("dump", "-d", "level0", "x.h5", cwd=self.tmp))

    def test_chunk_that_inflates_past_its_size(self):
        with h5py.File(self.tmp / "x.h5", "w") as f:
            d = f.create_dataset("d", (4,), "u1", chunks=(4,), compression="gzip")
            d.id.write_direct_chunk((0,), zlib.compress(bytes(1 << 20)))
        self.assert_refused("x.h5", "larger than its chunk")

    def test_sizes_are_checked_before_they_are_allocated(self):
        patient = Patient(TINY / "numbers_old.h5")
        root = patient.get(68)
        patient.put(root + 8, 0xfffffff0, 4)
        self.assert_refused(patient.save(self.tmp / "x.h5"), "past the end of the file")

    @unittest.skipIf(is_sanitized(), "a sanitizer touches all that is allocated")
    def test_lost_elements_of_a_vast_size_take_no_memory(self):
        with h5py.File(self.tmp / "x.h5", "w") as f:
            f.create_dataset("d", data=np.full(200, b"x" * 77), chunks=(1,))
        patient = Patient(self.tmp / "x.h5")
        patient.put(patient.find(b"\x13\1\0\0\x4d\0\0\0")[0] + 4, 1 << 30, 4).save(self.tmp / "x.h5")
        for command in ("dump", "check"):
            self.assertLess(peak_megabytes(command, self.tmp / "x.h5", status=1), 700)

    def test_implicit_chunks_end_with_the_file(self):
        patient = Patient(TINY / "arrays.h5")
        shape = patient.find(struct.pack("<4Q", 6, 8, 6, 8))[0]
        header = max(at for at in patient.find(b"OHDR") if at < shape)
        patient.put_sealed(header, shape + 16, 1 << 50).put_sealed(0, 28, 1 << 60)
        self.assertIn(b"/implicit: chunk: truncated", run("check", patient.save(self.tmp / "x.h5")).stdout)

    def test_endless_losses_are_given_up(self):
        with h5py.File(self.tmp / "x.h5", "w") as f:
            f.create_dataset("d", (1 << 60,), "u1", chunks=(1,))[:200] = 1
        patient = Patient(self.tmp / "x.h5")
        for leaf in patient.find(b"TREE\1\0"):
            patient.flip(leaf)
        self.assertIn(b"gave up", run("dump", patient.save(self.tmp / "y.h5")).stderr)

    def test_compound_without_members(self):
        with h5py.File(self.tmp / "x.h5", "w") as f:
            f["d"] = np.zeros(2, [("member", "u1")])
        patient = Patient(self.tmp / "x.h5")
        patient.put(patient.find(b"member")[0] - 7, 0, 2).save(self.tmp / "y.h5")
        done = run("dump", "y.h5", cwd=self.tmp)
        self.assertEqual(done.returncode, 0)
        self.assertRegex(done.stdout, rb"\(0\): \{\s*\}, \{\s*\}")
        self.assertIn(b"a compound has no members", done.stderr)


class OtherFiles(Case):
    def setUp(self):
        super().setUp()
        with h5py.File(self.tmp / "x.h5", "w") as f:
            f["link"] = h5py.ExternalLink("other", "/d")
            f.create_dataset("raw", (4,), "u1", external=[("other", 0, 4)])
            add_virtual(f, "virtual", ["d"], "other")

    def assert_all_refuse(self, words, *options):
        for path in ("link", "raw", "virtual"):
            done = run("export", *options, "x.h5", path, cwd=self.tmp)
            self.assertEqual(done.returncode, 1, path)
            self.assertIn(words, done.stderr.decode())
            self.assertNotIn(b"0", done.stdout)

    def test_fifo(self):
        os.mkfifo(self.tmp / "other")
        self.assert_all_refuse("not a regular file")

    def test_device(self):
        (self.tmp / "other").symlink_to("/dev/zero")
        self.assert_all_refuse("not a regular file", "--trust-external")

    def test_no_external(self):
        with h5py.File(self.tmp / "other", "w") as f:
            f["d"] = np.arange(4)
        self.output("dump", "x.h5", cwd=self.tmp)
        self.assert_all_refuse("switched off", "--no-external")
