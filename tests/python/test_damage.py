"""Damage raises OSError with its cause and place, and the rest stays readable."""
import contextlib
import random
import warnings

import h5py
import numpy as np
from harness import FIXTURES
from surgery import Patient

import h5quill
from package_case import PackageCase
from survey import Survey


class Damage(PackageCase):
    def test_each_look_up_in_a_damaged_heap_block_fails(self):
        with self.writing(libver="latest") as file:
            for i in range(100):
                file[f"number {i}"] = i
        self.file.close()
        self.path.write_bytes(self.path.read_bytes().replace(b"number 98", b"number 9x"))
        file = self.open()
        for _ in range(3):
            self.assertEqual(file["number 1"][()], 1)
            self.assertRaisesRegex(OSError, "checksum", file.__getitem__, "number 99")

    def test_a_chunk(self):
        chunk = self.dataset(np.arange(100), chunks=(10,), fletcher32=True).id.get_chunk_info(3)
        Patient(self.path).flip(chunk.byte_offset).save(self.path)
        dataset = self.open()["d"]
        with self.assertRaisesRegex(OSError, f"file.h5: /d: .*checksum.*byte {chunk.byte_offset}"):
            dataset[:]
        self.assert_same(dataset[40:], np.arange(40, 100))

    def test_a_heap_of_strings_small_and_streamed(self):
        self.dataset(np.array(["text"] * 100_000, h5py.string_dtype()))
        patient = Patient(self.path)
        first_collection = patient.get(self.file["d"].id.get_offset() + 4)
        patient.flip(first_collection).save(self.path)
        dataset = self.open()["d"]
        for key in (0, ...):
            self.assertRaisesRegex(OSError, "/d: .*heap", dataset.__getitem__, key)
        self.assertEqual(dataset[-1], b"text")

    def test_read_intact_masks_a_lost_chunk_under_any_index(self):
        values = np.arange(200, dtype=">i4").reshape(20, 10)
        chunk = self.dataset(values, chunks=(5, 5), fletcher32=True).id.get_chunk_info_by_coord((5, 5))
        self.assertFalse(self.file["d"].read_intact().mask.any())
        Patient(self.path).flip(chunk.byte_offset).save(self.path)
        dataset, expected = self.open()["d"], np.ma.array(values)
        expected[5:10, 5:] = np.ma.masked
        for key in (..., 7, np.s_[::-3, 4:], [9, 0, 9], np.ix_([6, 1], [9, 2]), values % 7 == 0):
            lost = f"/d: .*checksum.*; {expected[key].mask.sum()} of {expected[key].size} elements are lost"
            with self.subTest(key=key), self.assertWarnsRegex(h5quill.FileWarning, lost) as caught:
                found = dataset.read_intact(key)
                self.assertEqual((found.dtype, found.tolist()), (values.dtype, expected[key].tolist()))
            self.assertEqual(caught.filename, __file__)
        self.assertEqual(dataset.read_intact((0, 3)), 3)

    def test_read_intact_masks_lost_strings_and_their_records(self):
        records = np.array([(number, f"text {number}", (1, 2)) for number in range(5000)],
                           [("n", "i4"), ("s", h5py.string_dtype()), ("pair", "f4", 2)])
        self.dataset(records)
        patient = Patient(self.path)
        patient.flip(patient.get(self.file["d"].id.get_offset() + 8)).save(self.path)
        dataset = self.open()["d"]
        with self.assertWarnsRegex(h5quill.FileWarning, "heap"):
            found = dataset.read_intact()
        is_lost = found.mask["s"]
        self.assertTrue(is_lost[0] and not is_lost[-1] and found.mask["pair"][0].all())
        for number in np.flatnonzero(is_lost):
            self.assertRaises(OSError, dataset.__getitem__, number)
        self.assertEqual(found["s"].compressed().tolist(), [s.encode() for s in records["s"][~is_lost]])
        self.assertEqual(dataset.read_intact("n").tolist(), list(range(5000)))

    def test_read_intact_masks_what_is_cut_off(self):
        start = self.dataset(np.arange(10_000)).id.get_offset()
        Patient(self.path).cut(start + 8 * 2500 + 3).save(self.path)
        with self.assertWarns(h5quill.FileWarning):
            found = self.open()["d"].read_intact()
        self.assertEqual(found.tolist(), list(range(2500)) + [None] * 7500)

    def test_read_intact_masks_a_missing_virtual_source_but_not_the_fill_value(self):
        layout = h5py.VirtualLayout((6,), "i4")
        layout[:2] = h5py.VirtualSource(".", "source", (2,))
        layout[2:4] = h5py.VirtualSource("absent.h5", "source", (2,))
        with self.writing() as file:
            file["source"] = np.array([1, 2], "i4")
            file.create_virtual_dataset("d", layout, fillvalue=-1)
        with self.assertWarnsRegex(h5quill.FileWarning, "absent.h5.*2 of 6"):
            self.assertEqual(self.file["d"].read_intact().tolist(), [1, 2, None, None, -1, -1])

    def test_read_intact_does_not_take_a_missing_decoder_for_damage(self):
        with self.writing() as file:
            dataset = file.create_dataset("d", (4,), "u1", compression=444, allow_unknown_filter=True)
            dataset.id.write_direct_chunk((0,), b"abcd")
        self.assertRaisesRegex(OSError, "444", self.file["d"].read_intact)

    def test_a_file_object_whose_file_is_rewritten(self):
        self.dataset(np.arange(100_000))
        dataset = self.open(self.enterContext(open(self.path, "rb")))["d"]
        self.dataset(-np.arange(100_001))
        self.assertRaisesRegex(OSError, "changed", dataset.__getitem__, ...)

    def test_an_object_header(self):
        with self.writing(libver="latest") as file:
            file["a"], file["b"], file["c"] = 1, 2, 3
            address = h5py.h5o.get_info(file["b"].id).addr
        Patient(self.path).flip(address + 20).save(self.path)
        file, names = self.open(), []
        self.assertRaisesRegex(OSError, "/b: .*checksum", file.get, "b")
        self.assertRaisesRegex(OSError, "/b: .*checksum", file.visititems, lambda name, _: names.append(name))
        self.assertEqual(names, ["a", "c"])

    def test_a_group_gives_its_intact_names_first(self):
        with self.writing() as file:
            for number in range(40):
                file[f"d{number:02}"] = number
        patient = Patient(self.path)
        patient.flip(patient.find(b"SNOD")[0]).save(self.path)
        file, names = self.open(), []
        self.assertRaises(OSError, names.extend, (name for name in file))
        self.assertEqual(file[names[-1]][()], 39)
        self.assertRaises(OSError, file.__contains__, "d00")

    def test_a_file_that_is_cut_short_warns(self):
        self.dataset(np.arange(10_000))
        Patient(self.path).cut(20_000).save(self.path)
        with self.assertWarnsRegex(h5quill.FileWarning, "cut short"):
            dataset = self.open()["d"]
        self.assertEqual(dataset[5], 5)
        self.assertRaises(OSError, dataset.__getitem__, -1)

    def test_the_library_s_warnings_name_the_object(self):
        narrow = h5py.h5t.STD_U8LE.copy()
        narrow.set_precision(6)
        with self.writing() as file:
            dataset = h5py.h5d.create(file.id, b"d", narrow, h5py.h5s.create_simple((1,)))
            dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, np.array([0x81], "u1"), narrow)
        self.assertRaises(h5quill.FileWarning, self.file["d"].__getitem__, 0)
        with self.assertWarnsRegex(h5quill.FileWarning, "/d: .*precision") as caught:
            self.assertEqual(self.file["d"][0], 1)
        self.assertEqual(caught.filename, __file__)

    def test_random_damage_raises_no_error_of_our_own_making(self):
        warnings.simplefilter("ignore")
        dice, errors = random.Random(1), set()
        for source in sorted((FIXTURES / "tiny").glob("*_old.h5")):
            for _ in range(10):
                patient = Patient(source)
                for _ in range(6):
                    patient.put(dice.randrange(len(patient.data)), dice.choice([0, 1, 2, 9, 255]), 1)
                with contextlib.suppress(OSError):
                    survey = Survey(h5quill, patient.save(self.path))
                    errors |= {outcome[1] for _, outcome in survey if outcome[0] == "raises"}
        self.assertIn("OSError", errors)
        self.assertLessEqual(errors, {"OSError", "KeyError", "IndexError", "TypeError", "ValueError",
                                      "RuntimeError", "MemoryError", "UnicodeDecodeError"})
