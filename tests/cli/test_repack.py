"""`repack` carries everything over, in a form that libhdf5 reads and goes on writing."""
import shutil
import unittest

import h5py
import numpy as np
from numpy.testing import assert_array_equal

from harness import FIXTURES, has_filters, run
from repack_case import RepackCase
from surgery import Patient

UNKNOWN_FILTER = 40_001


class Contents(RepackCase):
    def test_fixtures_equal_their_copies(self):
        for folder in ("tiny", "library", "dump"):
            shutil.copytree(FIXTURES / folder, self.tmp / folder)
            for file in sorted((self.tmp / folder).glob("*.h5")):
                if file.name in ("doubtful.h5", "large.h5"):
                    continue
                if b"left out of this build" in run("check", file).stdout:
                    continue
                for options in ([], ["--compress", "shuffle+gzip:1"]):
                    with self.subTest(file.name, options=options):
                        done = run("repack", "--force", *options, file.name, "copy", cwd=file.parent)
                        self.assertEqual(done.returncode, 0, done.stderr)
                        self.assertEqual(run("check", "copy", cwd=file.parent).returncode, 0)
                        # With a source or a linked file missing, diff finds no difference but is in doubt.
                        done = run("diff", file.name, "copy", cwd=file.parent)
                        is_in_doubt = b"was not found" in done.stderr
                        self.assertEqual((done.returncode, done.stdout), (2 if is_in_doubt else 0, b""))

    def test_dead_space_goes(self):
        with self.create() as f:
            f["dead"], f["live"] = np.arange(100_000), np.arange(10)
            del f["dead"]
        with self.repack() as f:
            assert_array_equal(f["live"], np.arange(10))
        self.assertLess(self.copy.stat().st_size, 1000)

    def test_user_block_links_order_and_committed_types(self):
        with self.create(userblock_size=1024, track_order=True) as f:
            f["type"] = np.dtype([("a", "i2"), ("b", "f8")])
            f.create_dataset("z", (3,), f["type"])
            f["same"], f["soft"], f["loop"] = f["z"], h5py.SoftLink("/z"), f["/"]
            f["é"] = h5py.ExternalLink("other.h5", "/x")
            f.attrs["y"], f.attrs["x"] = 1, 2
            f.id.set_comment(b"z", b"a comment")
        with open(self.original, "r+b") as raw:
            raw.write(b"MATLAB 7.3")
        with self.repack() as f:
            self.assertEqual(list(f["/"]), ["type", "z", "same", "soft", "loop", "é"])
            self.assertEqual(list(f["/"].attrs), ["y", "x"])
            self.assertEqual((f["same"], f["loop"]), (f["z"], f["/"]))
            self.assertEqual(f.get("é", getlink=True).filename, "other.h5")
            self.assertTrue(f["z"].id.get_type().committed())
            self.assertEqual(f.id.get_comment(b"z"), b"a comment")
        self.assertEqual(self.copy.read_bytes()[:1024], self.original.read_bytes()[:1024])

    def test_a_link_keeps_its_character_set_and_user_defined_value(self):
        user_class, value = 200, b"\0there.h5\0/the/value\0"
        with self.create() as f:
            f["far"] = h5py.ExternalLink("there.h5", "/the/value")
            f["é"], f["plain"] = 1, 2
            expected = [f.id.links.get_info(name.encode()).cset for name in ("é", "plain")]
        self.assertEqual(expected, [h5py.h5t.CSET_UTF8, h5py.h5t.CSET_ASCII])
        patient = Patient(self.original)
        patient.put(patient.find(b"\x40\x03far")[-1], user_class, 1).save(self.original)
        with self.repack(is_checkable=False) as f:
            self.assertEqual([f.id.links.get_info(name.encode()).cset for name in ("é", "plain")], expected)
        self.assertIn(bytes([user_class]) + b"\x03far" + len(value).to_bytes(2, "little") + value,
                      self.copy.read_bytes())

    def test_references_lead_to_the_copies(self):
        with self.create() as f:
            f["dead"], f["x"], f["v"] = np.arange(999), np.arange(5.0), np.arange(5)
            f["x"].make_scale("x")
            f["v"].dims[0].attach_scale(f["x"])
            f["region"] = np.array([f["v"].regionref[1:4]], h5py.regionref_dtype)
            f.create_dataset("rows", data=np.array([(1, f["x"].ref)], [("n", "i1"), ("r", h5py.ref_dtype)]),
                             compression="gzip")
            del f["dead"]
        with self.repack() as f:
            self.assertEqual(f["v"].dims[0][0].name, "/x")
            self.assertEqual(f[f["x"].attrs["REFERENCE_LIST"][0][0]].name, "/v")
            self.assertEqual(f[f["rows"][0]["r"]].name, "/x")
            assert_array_equal(f[f["region"][0]][f["region"][0]], [1, 2, 3])

    def test_a_reference_that_leads_nowhere_becomes_null_with_a_warning(self):
        with self.create() as f:
            f["r"] = np.array([f.ref], h5py.ref_dtype)
            offset = f["r"].id.get_offset()
        with open(self.original, "r+b") as raw:
            raw.seek(offset)
            raw.write((9).to_bytes(8, "little"))
        done = run("repack", self.original, self.copy)
        self.assertEqual((done.returncode, done.names_recover), (0, 0))
        self.assertIn(b"warning: /r: the target of a reference is gone", done.stderr)
        with h5py.File(self.copy) as f:
            self.assertFalse(f["r"][0])

    def test_a_name_with_a_slash_is_an_error_unless_it_is_excluded(self):
        with self.create() as f:
            f["speed m_s"], f["other"] = 1, 2
        self.original.write_bytes(self.original.read_bytes().replace(b"m_s", b"m/s"))
        self.assertIn('a link cannot be named "speed m/s"', self.refuses())
        with self.repack("--exclude", r"speed m\/s") as f:
            self.assertEqual(list(f), ["other"])

    def test_libhdf5_goes_on_with_large_groups_attributes_and_indexes(self):
        with self.create(libver="latest") as f:
            for i in range(3000):
                f[f"g/link {i}"] = h5py.SoftLink(f"/{i}")
            f["g"].attrs.update({f"a{i}": np.arange(i * 40) for i in range(300)})
            f.create_dataset("d", data=np.arange(10_000), chunks=(2,), maxshape=(None,))
        with self.repack(mode="r+") as f:
            for i in range(0, 3000, 2):
                del f[f"g/link {i}"]
                f[f"g/new {i}"] = f["d"]
            for i in range(0, 300, 2):
                f["g"].attrs[f"a{i}"] = i
            f["d"].resize((11_000,))
            f["d"][9000:] = np.arange(9000, 11_000)
        self.output("check", self.copy)
        with h5py.File(self.copy) as f:
            self.assertEqual((len(f["g"]), len(f["g"].attrs)), (3000, 300))
            assert_array_equal(f["g"].attrs["a299"], np.arange(299 * 40))
            assert_array_equal(f["g/new 2998"], np.arange(11_000))

    def test_many_small_chunked_datasets_stay_small_and_can_grow(self):
        with self.create() as f:
            for i in range(100):
                f.create_dataset(str(i), data=np.arange(20), chunks=(2,), maxshape=(None,))
        with self.repack(mode="r+") as f:
            self.assertLess(self.copy.stat().st_size, self.original.stat().st_size / 2)
            f["7"].resize((2000,))
            f["7"][20:] = np.arange(20, 2000)
        self.output("check", self.copy)
        with h5py.File(self.copy) as f:
            assert_array_equal(f["7"], np.arange(2000))


class Storage(RepackCase):
    values = np.arange(60 * 70, dtype="f4").reshape(60, 70)

    def test_an_unknown_filter_is_copied_as_stored_but_cannot_be_changed(self):
        with self.create() as f:
            d = f.create_dataset("d", (8,), "i4", chunks=(4,), compression=UNKNOWN_FILTER,
                                 allow_unknown_filter=True)
            d.id.write_direct_chunk((4,), b"opaque")
        with self.repack(is_checkable=False) as f:
            self.assertEqual(f["d"].id.get_num_chunks(), 1)
            self.assertEqual(f["d"].id.read_direct_chunk((4,)), (0, b"opaque"))
        self.assertIn(f"/d: no decoder for filter {UNKNOWN_FILTER}", self.refuses("--compress", "gzip"))

    @unittest.skipUnless(has_filters("lzf"), "the build lacks LZF")
    def test_compress_sets_the_filters_and_chooses_chunks(self):
        with self.create() as f:
            f["plain"], f["scalar"], f["empty"] = self.values, 1, np.zeros((0, 3))
            f.create_dataset("lzf", data=self.values, chunks=(7, 9), compression="lzf")
        with self.repack("--compress", "shuffle+gzip:7+fletcher32") as f:
            for d in (f["plain"], f["lzf"]):
                self.assertEqual((d.shuffle, d.compression, d.compression_opts, d.fletcher32),
                                 (True, "gzip", 7, True))
                assert_array_equal(d, self.values)
            self.assertEqual([d.chunks for d in f.values()], [None, (7, 9), (60, 70), None])
        with self.repack("--compress", "none") as f:
            self.assertEqual((f["lzf"].compression, f["lzf"].chunks, f["plain"].chunks), (None, (7, 9), None))

    def test_chosen_chunks_are_equal_runs_of_rows_of_at_most_4_mib(self):
        with self.create() as f:
            for name, shape in {"a": (1024, 1024), "b": (1025, 1024), "c": (3, 3_000_000)}.items():
                f.create_dataset(name, shape, "f4")
        with self.repack("--compress", "gzip") as f:
            self.assertEqual([d.chunks for d in f.values()], [(1024, 1024), (513, 1024), (1, 1_000_000)])

    def test_each_filter_is_spelled_as_ls_shows_it(self):
        with self.create() as f:
            f["d"] = self.values // 16
        for spec in ("zstd", "shuffle+lz4", "lzf", "bzip2", "szip", "blosc", "bitshuffle", "gzip+fletcher32"):
            with self.subTest(spec):
                done = run("repack", "--force", "--compress", spec, self.original, self.copy)
                if b"no encoder" in done.stderr:
                    self.skipTest(f"built without {spec}")
                self.assertIn(f" {spec} ".encode(), self.output("ls", self.copy))
                self.assertLess(self.copy.stat().st_size, self.values.nbytes * 0.7)
                self.output("diff", self.original, self.copy)

    def test_chunks_that_have_the_filters_already_are_not_encoded_again(self):
        with self.create() as f:
            f.create_dataset("d", data=self.values, chunks=(60, 70), compression=4)
            stored = f["d"].id.read_direct_chunk((0, 0))
        for spec, is_same in (("gzip", True), ("gzip:4", True), ("gzip:9", False)):
            with self.repack("--compress", spec) as f:
                self.assertEqual(f["d"].id.read_direct_chunk((0, 0)) == stored, is_same)

    def test_chunks_by_path_and_by_rank(self):
        with self.create() as f:
            f["a"], f["line"] = self.values, np.arange(9)
            f.create_dataset("b=c", data=self.values, chunks=(1, 70), maxshape=(None, 70), compression=1)
        with self.repack("--chunks", "b=c=100xall", "--chunks", "8,100") as f:
            self.assertEqual([d.chunks for d in f.values()], [(8, 70), (100, 70), None])
            self.assertEqual((f["b=c"].compression, f["b=c"].maxshape), ("gzip", (None, 70)))
            assert_array_equal(f["a"], self.values)
            assert_array_equal(f["b=c"], self.values)
        self.assertIn("its rank is 2, but that of the chunks is 1", self.refuses("--chunks", "a=5"))
        self.assertIn("no dataset whose values are copied has rank 3", self.refuses("--chunks", "5x5x5"))
        self.assertIn('no object named "nope"', self.refuses("--chunks", "nope=5"))

    def test_compress_keeps_a_checksum_as_the_last_filter(self):
        with self.create() as f:
            f.create_dataset("d", data=self.values, fletcher32=True)
        for spec, ids in (("shuffle+gzip", [2, 1, 3]), ("gzip+fletcher32", [1, 3]), ("none", [])):
            with self.repack("--compress", spec) as f:
                plist = f["d"].id.get_create_plist()
                self.assertEqual([plist.get_filter(i)[0] for i in range(plist.get_nfilters())], ids)
                assert_array_equal(f["d"], self.values)

    def test_compress_leaves_variable_length_values_unfiltered(self):
        with self.create() as f:
            f["plain"], f["fixed"] = ["a", "bc"], np.array([b"a", b"bc"])
            f.create_dataset("filtered", data=["a", "bc"], compression=1)
            f.create_dataset("ragged", (2,), h5py.vlen_dtype("i4"))[1] = [1, 2, 3]
        with self.repack("--compress", "gzip") as f:
            self.assertEqual({name: d.compression for name, d in f.items()},
                             {"plain": None, "filtered": None, "ragged": None, "fixed": "gzip"})
            self.assertEqual((list(f["filtered"]), list(f["ragged"][1])), ([b"a", b"bc"], [1, 2, 3]))
        with self.repack() as f:
            self.assertEqual(f["filtered"].compression, "gzip")

    def test_unwritten_chunks_stay_unwritten(self):
        with self.create() as f:
            f.create_dataset("d", (10**6, 10**6), "i2", chunks=(10, 10), fillvalue=-1)[500:510, 20:30] = 3
            f.create_dataset("never", (1000,), "i2")
        for options, chunks in (([], 1), (["--compress", "gzip"], 1), (["--chunks", "5x100"], 2)):
            with self.repack(*options) as f:
                self.assertEqual((f["d"].id.get_num_chunks(), f["never"].id.get_storage_size()), (chunks, 0))
                assert_array_equal(f["d"][509, 28:32], [3, 3, -1, -1])

    def test_a_dense_attribute_info_message_has_room_after_it(self):
        """pyfive reads ten bytes too many there."""
        with self.create() as f:
            f.attrs.update({f"a{i}": i for i in range(9)})
        with self.repack() as f:
            self.assertEqual(len(f.attrs), 9)
        data = self.copy.read_bytes()
        header = data.index(b"OHDR")
        at, end, kinds = header + 7, header + 7 + data[header + 6], []
        self.assertEqual(data[header + 5] & 0x37, 0)  # no optional field, and a size of one byte
        while at < end:
            kinds.append((data[at], int.from_bytes(data[at + 1:at + 3], "little")))
            at += 4 + kinds[-1][1]
        self.assertEqual(kinds[-2:], [(0x15, 18), (0, 10)])

    def test_bad_options(self):
        self.create().close()
        for option, value, words in [("--compress", "gzip:10", "from 0 to 9"), ("--compress", "zip", "zstd"),
                                     ("--compress", "gzip+", "joined by"), ("--compress", "lzf:1", "level"),
                                     ("--compress", "fletcher32+szip", "fletcher32 must be the last"),
                                     ("--compress", "fletcher32+gzip", "fletcher32 must be the last"),
                                     ("--compress", "shuffle+nbit+gzip", "nbit must be the first"),
                                     ("--chunks", "0x5", "a shape"), ("--chunks", "5x", "a shape")]:
            self.assertIn(words, self.refuses(option, value))


if __name__ == "__main__":
    unittest.main()
