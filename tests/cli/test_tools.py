"""The program under the names of the HDF5 tools. tests/reference compares them with the real ones."""
import fcntl
import os
import struct
import subprocess
import sys
import unittest
from pathlib import Path

import h5py
import numpy as np
from numpy.testing import assert_array_equal

from harness import PROGRAM, Case, run

GRID = np.arange(2000, dtype=">i4").reshape(20, 100)
UNKNOWN_FILTER = 32999


class ToolCase(Case):
    def setUp(self):
        super().setUp()
        with h5py.File(self.tmp / "a.h5", "w") as f:
            f["grid"] = GRID
            f["grid"].attrs["scale"] = np.array(2.5, ">f8")
            f.create_dataset("group/ramp", data=np.linspace(0, 1, 500), chunks=(100,), compression="gzip")
            f["group/link"] = h5py.SoftLink("/grid")
            f["nowhere"] = h5py.SoftLink("/missing")

    def tool(self, line, status=0):
        done = run(*line.split(), cwd=self.tmp)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout.decode()

    def opened(self, name="b.h5", mode="r"):
        file = h5py.File(self.tmp / name, mode)
        self.addCleanup(file.close)
        return file


class Names(ToolCase):
    def test_each_link_runs_its_tool_and_gives_the_version_that_cmake_parses(self):
        for name in ("h5dump", "h5ls", "h5diff", "h5repack", "h5copy", "h5clear"):
            text = subprocess.check_output([Path(PROGRAM).parent / "libexec" / name, "--version"], text=True)
            self.assertRegex(text, rf"^{name}: Version 2\.2\.0\nh5quill \d")

    def test_a_flag_of_theirs_on_a_command_of_ours_gets_our_spelling(self):
        for line, ours in [
            ("ls -r a.h5", "--depth"),
            ("repack -f GZIP=4 a.h5 b.h5", "--compress"),
            ("repack --compress GZIP=4 a.h5 b.h5", "gzip:LEVEL"),
            ("cp -i a.h5", "cp IN PATH OUT"),
            ("diff --delta=1 a.h5 a.h5", "--abs"),
        ]:
            self.assertIn(ours, run(*line.split(), cwd=self.tmp).stderr.decode())


class List(ToolCase):
    def test_recursive(self):
        self.assertEqual(self.tool("h5ls -r a.h5").splitlines(), [
            "/                        Group", "/grid                    Dataset {20, 100}",
            "/group                   Group", "/group/link              Soft Link {/grid}",
            "/group/ramp              Dataset {500}", "/nowhere                 Soft Link {/missing}"])

    def test_an_object_after_the_name_of_the_file(self):
        self.assertIn("    Data:\n         0, 1, 2,", self.tool("h5ls -d a.h5/grid").replace("(0,0)", ""))
        self.assertIn("**NOT FOUND**", self.tool("h5ls a.h5/none", status=1))


class Compare(ToolCase):
    def pair(self, first, second):
        for name, values in (("a.h5", first), ("b.h5", second)):
            with h5py.File(self.tmp / name, "w") as f:
                f["x"] = values

    def test_tolerances(self):
        self.pair([1.0, 100.0], [1.0, 101.0])
        self.assertEqual(
            self.tool("h5diff a.h5 b.h5", status=1), "dataset: </x> and </x>\n1 differences found\n"
        )
        for option, status in [("-d 1.5", 0), ("-d 0.5", 1), ("-p 0.02", 0), ("-p 0.001", 1)]:
            self.tool(f"h5diff {option} a.h5 b.h5", status)
        self.tool("h5diff a.h5 none.h5", status=2)

    def test_objects_that_are_not_comparable_differ(self):
        self.pair([1, 2], [1, 2, 3])
        self.assertIn("not comparable", self.tool("h5diff a.h5 b.h5", status=1))

    def test_a_relative_difference_between_tiny_numbers_counts(self):
        self.pair([1e-20], [5e-20])
        self.tool("h5diff -p 0.01 a.h5 b.h5", status=1)


class Repack(ToolCase):
    def test_filters_for_all_and_a_layout_for_one(self):
        self.tool("h5repack -f SHUF -f GZIP=2 -l grid:CHUNK=5x10 a.h5 b.h5")
        f = self.opened()
        self.assertEqual([(d.chunks, d.shuffle, d.compression_opts) for d in (f["grid"], f["group/ramp"])],
                         [((5, 10), True, 2), ((100,), True, 2)])
        assert_array_equal(f["grid"], GRID)

    def test_without_rules_a_damaged_chunk_is_copied_as_stored(self):
        with h5py.File(self.tmp / "a.h5", "a") as f:
            f["group/ramp"].id.write_direct_chunk((100,), b"no deflate")
        self.tool("h5repack a.h5 b.h5")
        self.assertEqual(self.opened()["group/ramp"].id.read_direct_chunk((100,)), (0, b"no deflate"))
        self.tool("h5repack -f NONE a.h5 c.h5", status=1)

    def test_rules_from_a_file_and_the_minimum(self):
        (self.tmp / "rules").write_text("-f FLET\r\n")
        self.tool("h5repack -e rules -m 5000 -i a.h5 -o b.h5")
        f = self.opened()
        self.assertEqual((f["grid"].fletcher32, f["group/ramp"].fletcher32), (True, False))

    def test_mistakes_leave_no_output(self):
        for options in [
            "-f GZIP=10",
            "-f none:SHUF",
            "-f SHUF -f grid:FLET",
            "-l CONTI -f SHUF",
            "-l CHUNK=0",
            "-b 700",
            "--low=3 --high=2",
            "-S PAGE -G 100",
            "-e none",
            "-u none",
        ]:
            self.tool(f"h5repack {options} a.h5 b.h5", status=1)
        self.assertEqual(os.listdir(self.tmp), ["a.h5"])
        self.tool("h5repack a.h5 a.h5", status=1)

    def test_native_types(self):
        records = np.array([(1, 2.5), (3, -4)], [("n", ">i2"), ("x", ">f8")])
        with h5py.File(self.tmp / "a.h5", "r+") as f:
            f.create_dataset("records", data=records, chunks=(1,))
            f.create_dataset("unwritten", (4,), ">i4", fillvalue=7)
        self.tool("h5repack -n -f SHUF a.h5 b.h5")
        f = self.opened()
        self.assertEqual(dict(f["records"].dtype.fields), {"n": (np.int16, 0), "x": (np.float64, 8)})
        self.assertEqual(f["records"][:].tolist(), records.tolist())
        self.assertEqual((f["unwritten"].dtype, f["unwritten"][0]), (np.int32, 7))
        self.assertEqual((f["grid"].attrs.get_id("scale").dtype, f["grid"].attrs["scale"]), (np.float64, 2.5))

    def test_scale_offset_for_integers_leaves_floats_exact(self):
        self.tool("h5repack -f SOFF=0,IN a.h5 b.h5")
        assert_array_equal(self.opened()["group/ramp"], np.linspace(0, 1, 500))

    def test_a_dataset_whose_filter_is_missing_is_copied_as_stored(self):
        with h5py.File(self.tmp / "a.h5", "r+") as f:
            odd = f.create_dataset("odd", (4,), "u1", compression=UNKNOWN_FILTER, allow_unknown_filter=True)
            odd.id.write_direct_chunk((0,), b"secret")
        self.tool("h5repack -f GZIP=1 a.h5 b.h5")
        self.assertEqual(self.opened()["odd"].id.read_direct_chunk((0,))[1], b"secret")

    def test_merge_and_prune(self):
        self.assertEqual(self.tool("h5repack --merge --prune a.h5 b.h5"), "Pruned /nowhere.\n")
        self.assertIsInstance(self.opened().get("group/link", getlink=True), h5py.HardLink)
        self.assertEqual(self.tool("h5repack --prune a.h5 c.h5"), "Pruned /group/link.\nPruned /nowhere.\n")

    def test_in_another_folder_links_keep_their_text_and_virtual_datasets_their_values(self):
        with h5py.File(self.tmp / "master.h5", "w") as f:
            f["link"] = h5py.ExternalLink("a.h5", "/grid")
            layout = h5py.VirtualLayout(GRID.shape, GRID.dtype)
            layout[:] = h5py.VirtualSource("a.h5", "grid", GRID.shape)
            f.create_virtual_dataset("view", layout)
        (self.tmp / "far").mkdir()
        self.tool("h5repack master.h5 far/b.h5")
        self.tool("h5copy -i master.h5 -o far/b.h5 -s / -d copy")
        for group in self.opened("far/b.h5"), self.opened("far/b.h5")["copy"]:
            self.assertEqual(group.get("link", getlink=True).filename, "a.h5")
            assert_array_equal(group["view"], GRID)

    def test_user_block_and_alignment(self):
        (self.tmp / "text").write_text("hello")
        self.tool("h5repack -u text -b 4096 -a 4096 -t 1000 a.h5 b.h5")
        self.assertEqual((self.tmp / "b.h5").read_bytes()[:4096], b"hello".ljust(4096, b"\0"))
        self.assertEqual(self.opened()["grid"].id.get_offset() % 4096, 0)


class Copy(ToolCase):
    def test_into_a_new_and_an_existing_file(self):
        self.tool("h5copy -i a.h5 -o b.h5 -s group -d first -f soft")
        self.tool("h5copy -i a.h5 -o b.h5 -s grid -d deep/second -p -f noattr")
        self.tool("h5copy -i a.h5 -o b.h5 -s nowhere -d third")
        f = self.opened()
        assert_array_equal(f["first/link"], GRID)
        self.assertEqual((len(f["deep/second"].attrs), f.get("third", getlink=True).path), (0, "/missing"))

    def test_a_failure_changes_nothing(self):
        before = (self.tmp / "a.h5").read_bytes()
        for paths in ["-s grid -d group", "-s none -d new", "-s grid -d no/parent"]:
            self.assertEqual(
                self.tool(f"h5copy -i a.h5 -o a.h5 {paths}", status=1), "Error in copy...Exiting\n"
            )
        self.assertEqual((self.tmp / "a.h5").read_bytes(), before)


class Clear(ToolCase):
    def leave_open(self):
        program = ("import h5py, os; f = h5py.File('b.h5', 'w', libver='latest'); f['x'] = [1, 2]; f.flush();"
                   "os._exit(0)")
        subprocess.run([sys.executable, "-c", program], cwd=self.tmp, check=True)

    def test_status(self):
        self.leave_open()
        self.assertRaises(OSError, self.opened)
        self.tool("h5clear --increment b.h5", status=1)
        self.tool("h5clear -s b.h5")
        assert_array_equal(self.opened()["x"], [1, 2])

    def test_increment(self):
        with open(self.tmp / "a.h5", "ab") as file:
            file.write(struct.pack("100x"))
        size = (self.tmp / "a.h5").stat().st_size
        self.assertEqual(self.tool("h5clear --filesize a.h5"), f"EOA is {size - 100}; EOF is {size} \n")
        self.tool("h5clear --increment=5 a.h5")
        self.assertEqual(self.tool("h5clear --filesize a.h5"), f"EOA is {size + 5}; EOF is {size + 5} \n")

    def test_a_writer_s_lock_is_respected(self):
        self.leave_open()
        before = (self.tmp / "b.h5").read_bytes()
        with open(self.tmp / "b.h5", "rb") as holder:
            fcntl.flock(holder, fcntl.LOCK_EX)
            self.assertIn("lock", self.refusal("h5clear", "-s", self.tmp / "b.h5"))
        self.assertEqual((self.tmp / "b.h5").read_bytes(), before)


if __name__ == "__main__":
    unittest.main()
