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
