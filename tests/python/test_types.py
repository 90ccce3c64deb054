"""The dtype and the values of each datatype, and conversions."""
import h5py
import numpy as np
from h5py import h5d, h5s, h5t

import h5quill
from package_case import PackageCase

TEXT = h5py.string_dtype()
RECORD = np.dtype([("id", ">i4"), ("name", TEXT), ("place", "f4,f8"), ("pair", "u2", (2,))])


def records(count):
    return np.array([(i, b"n%d" % i, (i / 2, -i), (i % 7, 1)) for i in range(count)], RECORD)


class Types(PackageCase):
    def stored_as(self, datatype, values):
        """A dataset whose bytes are those of `values`."""
        with self.writing() as file:
            dataset = h5d.create(file.id, b"d", datatype, h5s.create_simple((len(values),)))
            dataset.write(h5s.ALL, h5s.ALL, values, datatype)
        return self.file["d"]

    def test_numbers_spell_their_byte_order_as_in_h5py(self):
        for name in ("<i4", ">u2", "<f2", "<f8", ">f4", "<c8", ">c16", "?"):
            self.dataset(np.zeros(1, name))
            with h5py.File(self.path) as file:
                self.assertEqual(self.file["d"].dtype.byteorder, file["d"].dtype.byteorder, name)

    def test_values_come_back_as_written(self):
        dtypes = ["i1", ">u2", "i8", "f2", ">f4", "f8", "g", "c8", ">c16", "G", "?",
                  h5py.string_dtype("utf-8", 3), h5py.enum_dtype({"off": 0, "on": 1}, ">i2"),
                  h5py.opaque_dtype(np.dtype("M8[s]"))]
        for dtype in dtypes:
            with self.subTest(dtype=dtype):
                values = np.array([0, 1, 1], dtype)
                self.assert_same(self.dataset(values)[:], values)

    def test_strings_are_bytes_in_datasets_and_str_in_attributes(self):
        with self.writing() as file:
            file["d"] = file.attrs["many"] = np.array(["é", ""], TEXT)
            file.attrs["one"], file.attrs["fixed"] = "é", np.bytes_("ab")
            file.attrs.create("invalid", b"\xff", dtype=h5py.string_dtype("ascii"))
        dataset, attributes = self.file["d"], self.file.attrs
        self.assert_same(dataset[:], np.array(["é".encode(), b""], TEXT))
        self.assert_same(dataset.asstr()[:], np.array(["é", ""], object))
        self.assertEqual(dataset.astype("S1")[:].tolist(), [b"\xc3", b""])
        self.assertRaisesRegex(ValueError, "needs a length", dataset.astype("S").__getitem__, 0)
        self.assertEqual(h5quill.check_string_dtype(dataset.dtype), ("utf-8", None))
        self.assert_same(attributes["many"], np.array(["é", ""], TEXT))
        self.assert_same(attributes["one"], "é")
        self.assert_same(attributes["fixed"], np.bytes_("ab"))
        self.assertEqual(attributes["invalid"], "\udcff")

    def test_padding_of_fixed_strings(self):
        stored = np.array([b"a\0b ", b"abcd", b"a   "])
        for padding, expected in [(h5t.STR_NULLTERM, [b"a", b"abcd", b"a   "]),
                                  (h5t.STR_SPACEPAD, [b"a\0b", b"abcd", b"a"]),
                                  (h5t.STR_NULLPAD, list(stored))]:
            datatype = h5t.C_S1.copy()
            datatype.set_size(4)
            datatype.set_strpad(padding)
            self.assertEqual(self.stored_as(datatype, stored)[:].tolist(), expected)

    def test_compounds_small_and_streamed(self):
        for count in (3, 60_000):
            values = records(count)
            dataset = self.dataset(values, chunks=True)
            self.assert_same(dataset[:], values)
            self.assert_same(dataset[::-2], values[::-2])
            self.assert_same(dataset["name"], values["name"])
            self.assert_same(dataset["pair", 2], values["pair"][2])
            self.assertEqual(dataset.fields(["place", "id"])[1].tolist(), ((0.5, -1), 1))

    def test_renaming_the_fields_of_a_dtype_loses_nothing(self):
        dataset = self.dataset(records(2)[["id", "name"]])
        dataset.dtype.names = "a", "b"
        self.assertEqual(dataset[1].tolist(), (1, b"n1"))
        self.assertEqual(self.file["d"].dtype.names, ("id", "name"))

    def test_sequences_in_either_byte_order(self):
        for base in ("<i4", ">i4"):
            with self.writing() as file:
                file.create_dataset("d", (3000,), h5py.vlen_dtype(base))[2999] = np.array([1, 2], base)
            values = self.file["d"][:]
            self.assertEqual(h5quill.check_vlen_dtype(values.dtype), base)
            self.assert_same(values[2999], np.array([1, 2], "i4"))
            self.assert_same(values[0], np.array([], "i4"))

    def test_sequences_as_plain_objects(self):
        with self.writing() as file:
            file.create_dataset("d", (2,), h5py.vlen_dtype("i2"))[0] = [1, 2]
            file["none"] = np.zeros((0, 3))
        first, second = np.array(self.file["d"], dtype=object)
        self.assert_same(first, np.array([1, 2], "i2"))
        self.assert_same(second, np.array([], "i2"))
        self.assert_same(np.array(self.file["none"], dtype=object), np.empty((0, 3), object))

    def test_astype_takes_the_nearest_value(self):
        dataset = self.dataset([1.7, -3e10, np.nan, 300])
        self.assert_same(dataset.astype("i1")[:], np.array([1, -128, 0, 127], "i1"))
        self.assert_same(dataset.astype(">u2")[:], np.array([1, 0, 0, 300], ">u2"))
        self.assert_same(dataset.astype("f2")[:], np.array([1.7, -np.inf, np.nan, 300], "f2"))
        self.assert_same(np.asarray(dataset, ">g"), dataset[:].astype(">g"))
        self.assertRaises(OSError, dataset.astype("S4").__getitem__, 0)
        self.assertRaises(TypeError, dataset.astype("U4").__getitem__, 0)

    def test_an_integer_of_three_bytes_is_widened_and_moves_its_neighbour(self):
        narrow = h5t.STD_I32LE.copy()
        narrow.set_precision(24)
        narrow.set_size(3)
        datatype = h5t.create(h5t.COMPOUND, 4)
        datatype.insert(b"a", 0, narrow)
        datatype.insert(b"b", 3, h5t.STD_U8LE)
        dataset = self.stored_as(datatype, np.frombuffer(b"\xfe\xff\xff\x07", "V4"))
        self.assert_same(dataset[:], np.array([(-2, 7)], [("a", "<i4"), ("b", "u1")]))

    def test_a_tag_cannot_make_bytes_into_objects(self):
        datatype = h5t.create(h5t.OPAQUE, 8)
        datatype.set_tag(b"NUMPY:|O")
        stored = np.frombuffer(b"AAAAAAAA", "V8")
        dataset = self.stored_as(datatype, stored)
        self.assert_same(dataset[:], stored)
        self.assertRaises(OSError, dataset.astype(object).__getitem__, 0)

    def test_opaque_bytes_are_not_taken_for_another_type(self):
        times = np.array(["2020-01-01"], h5py.opaque_dtype(np.dtype("M8[s]")))
        dataset = self.dataset(times)
        self.assertEqual(np.asarray(dataset, "M8[s]"), times)
        self.assertEqual(dataset.astype("V8")[:].tobytes(), times.tobytes())
        for dtype, error in [("M8[D]", TypeError), ("i8", OSError), ("f8", OSError), ("f4,f4", OSError),
                             (("f4", 2), OSError), ("V4", OSError)]:
            self.assertRaisesRegex(error, "no conversion", dataset.astype(dtype).__getitem__, 0)
