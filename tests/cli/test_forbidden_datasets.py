"""Datasets that a file can hold but libhdf5 forbids: `check` finds them, and no command writes one."""
import struct
import unittest

import h5py
import numpy as np
from numpy.testing import assert_array_equal

from harness import run
from repack_case import RepackCase
from surgery import Patient

UNLIMITED = 2**64 - 1
LENGTH = 1234


class Forbidden(RepackCase):
    def assert_found(self, words):
        done = run("check", self.original)
        self.assertEqual(done.returncode, 1)
        self.assertIn(words, done.stdout.decode())

    def change_shape(self, length, most, **storage):
        with self.create(libver="earliest") as f:
            f.create_dataset("d", data=np.ones(LENGTH, "i1"), **storage)
        file = Patient(self.original)
        at = file.find(struct.pack("<2Q", LENGTH, LENGTH))[0]
        file.put(at, length).put(at + 8, most).save(self.original)

    def test_a_contiguous_dataset_that_may_grow(self):
        self.change_shape(LENGTH, UNLIMITED)
        self.assert_found("only chunked, virtual or external storage can grow")
        with self.repack() as f:
            self.assertEqual(f["d"].maxshape, (LENGTH,))
            assert_array_equal(f["d"], np.ones(LENGTH))

    def test_a_dimension_past_63_bits(self):
        self.change_shape(2**63, UNLIMITED, chunks=(100,))
        self.assert_found("a dimension is 2^63 or more")
        self.assertIn("a dimension is 2^63 or more", self.refuses())

    def write_mapping(self, source, target):
        """Each is a start, stride, count and block. libhdf5 stores unlimited selections in that form."""
        placeholder = (3, 2, UNLIMITED, 1)
        with self.create() as f:
            space = h5py.h5s.create_simple((20,), (UNLIMITED,))
            plist = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
            space.select_hyperslab((3,), (UNLIMITED,), (2,))
            plist.set_virtual(space, b"absent.h5", b"d", space)
            h5py.h5d.create(f.id, b"view", h5py.h5t.NATIVE_INT8, space, dcpl=plist)
        file = Patient(self.original)
        mappings = file.find(b"absent.h5")[0] - 9
        for at, selection in zip(file.find(struct.pack("<4Q", *placeholder)), (source, target)):
            for i, number in enumerate(selection):
                file.put_sealed(mappings, at + 8 * i, number)
        file.save(self.original)

    def test_mappings(self):
        for source, target, words in (((7, 1, 1, 9), (15, 1, 1, 9), "lies outside the shape"),
                                      ((7, 1, 1, 8), (5, 1, 1, 9), "different numbers of elements"),
                                      ((7, 1, UNLIMITED, 1), (5, 1, 1, 9), "an unlimited source for")):
            self.write_mapping(source, target)
            self.assert_found(words)
            self.assertIn(words, self.refuses())


if __name__ == "__main__":
    unittest.main()
