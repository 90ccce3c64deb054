"""`dump --compat`: the text that h5dump 1.10.8 and 1.14.6 print, where it is not today's."""
import h5py
import numpy as np
from harness import FIXTURES, Case

LIBRARY = FIXTURES / "library"


class Spellings(Case):
    def setUp(self):
        super().setUp()
        with h5py.File(self.tmp / "f.h5", "w") as f:
            f.create_dataset("unwritten", (2,), "i4")
            f.create_dataset("sequences", (1,), h5py.vlen_dtype("i2"))
            f["half"] = np.float16(1.5)
            f["x"] = [1, 2]
            f["objects"] = np.array([f["x"].ref, f.ref], h5py.ref_dtype)
            f["regions"] = np.array([f["x"].regionref[:1]], h5py.regionref_dtype)
            self.address = h5py.h5o.get_info(f["x"].id).addr

    def words(self, *args, **more):
        return " ".join(self.output("dump", *args, "f.h5", cwd=self.tmp, **more).decode().split())

    def test_1_10(self):
        text = self.words("--compat=1.10", "-p")
        self.assertIn("OFFSET 18446744073709551615", text)
        self.assertIn("H5T_VLEN { H5T_STD_I16LE}", text)
        self.assertIn("DATATYPE 16-bit little-endian floating-point 16-bit precision", text)
        self.assertIn(f'DATASET {self.address} "/x" DATA {{ (0): 1, 2 }} GROUP 96 "/" DATA {{ }}', text)
        self.assertIn('DATASET "/x" { REGION_TYPE BLOCK (0)-(0)', text)

    def test_1_14_differs_in_xml_alone_here(self):
        self.assertEqual(self.words("--compat=1.14", "-p"), self.words("-p"))
        xml = self.words("--compat=1.14", "-u", "-H")
        self.assertIn('"http://www.hdfgroup.org/HDF5/XML/DTD/HDF5-File.dtd"', xml)

    def test_1_14_has_no_name_for_bfloat16(self):
        bfloat16 = h5py.h5t.IEEE_F32LE.copy()
        bfloat16.set_fields(15, 7, 8, 0, 7)
        bfloat16.set_size(2)
        with h5py.File(self.tmp / "f.h5", "w") as f:
            bfloat16.commit(f.id, b"t")
        self.assertIn("H5T_FLOAT_BFLOAT16LE", self.words())
        self.assertIn("16-bit little-endian floating-point", self.words("--compat=1.14"))

    def test_the_variable_is_the_default_and_the_option_wins(self):
        old = {"H5QUILL_COMPAT": "1.10"}
        self.assertEqual(self.words(env=old), self.words("--compat=1.10"))
        self.assertEqual(self.words("--compat=2.2", env=old), self.words())
        self.assertEqual(self.words(env={"H5QUILL_COMPAT": ""}), self.words())

    def test_an_unknown_release_is_refused(self):
        self.assertIn("1.10, 1.14", self.refusal("dump", "--compat=1.6", "f.h5"))
        self.assertIn("H5QUILL_COMPAT", self.refusal("dump", "f.h5", env={"H5QUILL_COMPAT": "1.6"}))

    def test_classic(self):
        def classic(path, name):
            text = self.output("dump", "--compat=classic", "-p", "-d", path, LIBRARY / name)
            return b" ".join(text.split())
        self.assertIn(b"H5T_VLEN { H5T_STD_I16LE}", classic("sequences", "classes.h5"))
        self.assertIn(b"H5D_FILL_TIME_IFSET VALUE 0 }", classic("contiguous", "layouts.h5"))
        self.assertRegex(classic("reshaped", "virtual.h5"), rb"FILTERS \{ NONE \}.* ALLOCATION_TIME")
