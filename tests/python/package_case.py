"""The base of the package's tests, whose files h5py writes."""
import contextlib
import warnings

import h5py
import numpy as np
from harness import Case

import h5quill
from survey import describe_dtype


class PackageCase(Case):
    def setUp(self):
        super().setUp()
        self.path = self.tmp / "file.h5"
        self.enterContext(warnings.catch_warnings())
        warnings.simplefilter("error", h5quill.FileWarning)

    @contextlib.contextmanager
    def writing(self, **options):
        """Yields h5py's file. Afterwards `self.file` is h5quill's."""
        with h5py.File(self.path, "w", **options) as file:
            yield file
        self.file = self.open()

    def open(self, source=None, **options):
        return self.enterContext(h5quill.File(source or self.path, **options))

    def dataset(self, values, **options):
        with self.writing() as file:
            file.create_dataset("d", data=values, **options)
        return self.file["d"]

    def assert_same(self, found, expected):
        """In type, dtype, shape and values."""
        self.assertIs(type(found), type(expected))
        if isinstance(expected, (np.ndarray, np.generic)):
            self.assertEqual(describe_dtype(found.dtype), describe_dtype(expected.dtype))
            self.assertEqual(found.shape, expected.shape)
        np.testing.assert_array_equal(found, expected)
