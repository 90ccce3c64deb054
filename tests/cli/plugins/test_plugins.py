"""Filters that are not built in: with the plugin of negating_plugin.c, and without."""
import os

import h5py
import numpy as np
from harness import Case, run

FOLDER = os.environ["PLUGIN_FOLDER"]
FILTER, KEY = 300, 42


def encode(values, key=KEY):
    return bytes([key]) + (~values).tobytes()


class Plugins(Case):
    def write(self, rows=2, columns=3, encoder=encode):
        """Write f.h5, and the same values without the filter to plain/f.h5."""
        values = np.arange(rows * columns, dtype="<i4").reshape(rows, columns)
        (self.tmp / "plain").mkdir()
        with h5py.File(self.tmp / "f.h5", "w") as file, h5py.File(self.tmp / "plain/f.h5", "w") as plain:
            dataset = file.create_dataset("a", values.shape, values.dtype, chunks=(1, columns),
                                          compression=FILTER, compression_opts=(KEY,),
                                          allow_unknown_filter=True)
            for row in range(rows):
                dataset.id.write_direct_chunk((row, 0), encoder(values[row]))
            plain["a"] = values
            file["b"] = plain["b"] = [7, 8, 9]

    def check_values(self, path):
        self.assertEqual(self.output("dump", "f.h5", cwd=self.tmp, env={"HDF5_PLUGIN_PATH": path}),
                         self.output("dump", "f.h5", cwd=self.tmp / "plain"))

    def complaint(self, path, **env):
        return self.refusal("dump", "f.h5", cwd=self.tmp, env={"HDF5_PLUGIN_PATH": path, **env})

    def test_every_folder_is_searched_and_other_files_are_passed_over(self):
        self.write()
        (self.tmp / "libbroken.so").write_text("not a library")
        os.mkfifo(self.tmp / "libpipe.so")
        self.check_values(f"{self.tmp}/absent::{self.tmp}:{FOLDER}")

    def test_threads_call_a_plugin_one_at_a_time(self):
        self.write(rows=64, columns=20000)
        self.check_values(FOLDER)

    def test_without_a_decoder_the_rest_is_dumped(self):
        self.write()
        done = run("dump", "f.h5", cwd=self.tmp, env={"HDF5_PLUGIN_PATH": ""})
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"DATA {\n      }", done.stdout)
        self.assertIn(b"(0): 7, 8, 9", done.stdout)
        self.assertRegex(done.stderr, rb"/a: .*filter 300 \(unnamed\): it is not built in.*HDF5_PLUGIN_PATH")

    def test_a_plugin_that_does_not_load_is_named(self):
        self.write()
        (self.tmp / "libbroken.so").write_text("not a library")
        self.assertRegex(self.complaint(str(self.tmp)), "did not load: .*libbroken.so")

    def test_a_plugin_with_an_unresolved_symbol_is_an_error(self):
        self.write()
        self.assertRegex(self.complaint(os.environ["UNRESOLVED_FOLDER"]), "did not load: .*missing_function")

    def test_plugins_can_be_turned_off(self):
        self.write()
        self.assertIn("no decoder for filter 300", self.complaint(FOLDER, HDF5_PLUGIN_PRELOAD="::"))

    def test_a_refusal_by_the_plugin_is_an_error(self):
        self.write(rows=1, encoder=lambda values: encode(values, KEY + 1))
        self.assertIn("could not decode", self.complaint(FOLDER))

    def test_a_plugin_cannot_outgrow_the_chunk(self):
        self.write(rows=1, encoder=lambda values: encode(values) + b"more")
        self.assertIn("larger than its chunk", self.complaint(FOLDER))
