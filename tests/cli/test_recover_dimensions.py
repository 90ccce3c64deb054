"""The recover command and netCDF's dimensions. `tests/run recover` has the netCDF library judge them."""
import h5py
import numpy as np
from conventions import coordinate, variable
from recovered import RecoverCase, is_stand_in

AXES = ("time", "y", "x")


class Dimensions(RecoverCase):
    def netcdf(self, has_numbers=True):
        """Its grid is square, so lengths do not tell its dimensions apart."""
        with self.create("latest") as f:
            f.attrs["_nc3_strict"] = 1
            for number, name in enumerate(AXES):
                scale = coordinate(f, name, np.arange(1.0, 4), unlimited=name == "time")
                scale.attrs["_Netcdf4Dimid"] = np.int32(number)
            for name, rows in (("u", 2), ("v", 3)):
                d = variable(f, name, AXES, np.ones((rows, 3, 3)), {"maxshape": (None, 3, 3)})
                if has_numbers:
                    d.attrs["_Netcdf4Coordinates"] = np.arange(3, dtype="i4")
            self.headers = {name: h5py.h5o.get_info(f[name].id).addr for name in ("/", *f)}
        return self.patient()

    def lose(self, patient, *names):
        for name in names:
            patient.flip(self.headers[name])
        return self.recover(patient)

    def scales(self, path):
        """The paths of a variable's scales, which its numbers must give too."""
        with h5py.File(self.tmp / "new.h5") as f:
            scales = [axis[0] for axis in f[path].dims]
            numbers = [scale.attrs["_Netcdf4Dimid"] for scale in scales]
            self.assertEqual(list(f[path].attrs.get("_Netcdf4Coordinates", numbers)), numbers)
            self.assertEqual(len(set(numbers)), len(numbers))
            return [scale.name for scale in scales]

    def test_lost_dimensions_get_stand_ins(self):
        for has_numbers in (True, False):
            with self.subTest(has_numbers=has_numbers):
                report = self.lose(self.netcdf(has_numbers), "time", "x")
                self.assertIn("/x: it is lost", report)
                self.assertIn("/x: it stands in for a dimension, and has no values", report)
                self.assertEqual([self.scales("u"), self.scales("v")], [["/time", "/y", "/x"]] * 2)
                self.assertTrue(is_stand_in(self.result["/time"]))
                self.assertNotIn("_nc3_strict", self.result["/"].attributes)
                with h5py.File(self.tmp / "new.h5") as f:
                    self.assertEqual((f["time"].maxshape, f["x"].maxshape), ((None,), (3,)))
                    np.testing.assert_array_equal(f["time"], [np.nan] * 3)

    def test_a_lost_variable_is_detached(self):
        self.assertEqual(self.lose(self.netcdf(), "u"), ["/u: it is lost", "new.h5: written with 4 objects"])
        with h5py.File(self.tmp / "new.h5") as f:
            self.assertEqual([f[user].name for user, _ in f["x"].attrs["REFERENCE_LIST"]], ["/v"])

    def test_lost_references_follow_from_the_numbers(self):
        patient = self.netcdf()
        self.recover(patient.flip(patient.data.index(b"GCOL")), status=0)
        self.assertEqual(self.scales("u"), ["/time", "/y", "/x"])

    def test_coordinates_know_their_names(self):
        patient = self.netcdf()
        patient.data[:self.headers["time"]] = bytes(self.headers["time"])
        self.lose(patient, "y")
        found = next(path for path, entry in self.result.items() if np.shape(entry.values) == (2, 3, 3))
        self.assertEqual(self.scales(found),
                         ["/lost+found/unlinked/time", "/dimension_3", "/lost+found/unlinked/x"])
