"""The recover command: values, the report and the new file. test_recover_search.py has lost groups."""
import json

import h5py
import numpy as np
from harness import FIXTURES, run
from recovered import LOST, RecoverCase, inventions, read_all
from surgery import Patient

FIELD = np.arange(1, 64 * 32 + 1, dtype="f4").reshape(64, 32)


class Values(RecoverCase):
    def field(self, libver="earliest", data=FIELD, **options):
        with self.create(libver) as f:
            d = f.create_dataset("u", data=data, **options)
            self.start = d.id.get_offset()
            self.chunks = [d.id.get_chunk_info(i) for i in range(d.id.get_num_chunks())] if d.chunks else []
        return self.patient()

    def lost_boxes(self, path="/u"):
        entry = self.result[path]
        return entry.attributes[LOST].reshape(-1, max(entry.values.ndim, 1), 2).tolist()

    def test_cut_between_rows(self):
        patient = self.field()
        size, cut = len(patient.data), self.start + 42 * 128
        self.assertEqual(self.recover(patient.cut(cut)), [
            f"broken.h5: it is cut short, to {cut} of its {size} bytes",
            "/u: rows 0 to 41 of 64 are intact",
            "new.h5: written with 1 object, 1 of them incomplete"])
        self.assertEqual(self.lost_boxes(), [[[42, 64], [0, 32]]])

    def test_cut_inside_a_value(self):
        self.assertIn("/u: rows 0 to 41 of 64 are intact, and 2 more values; lost: [42:43,2:32] [43:64,0:32]",
                      self.recover(self.field().cut(self.start + 42 * 128 + 11)))

    def test_bad_chunks_in_every_kind_of_index(self):
        for libver, maxshape in (("earliest", None), ("latest", None), ("latest", (None, 32)),
                                 ("latest", (None, None))):
            with self.subTest(libver=libver, maxshape=maxshape):
                patient = self.field(libver, chunks=(10, 32), maxshape=maxshape, compression="gzip")
                report = self.recover(patient.flip(self.chunks[1].byte_offset + 20)
                                      .flip(self.chunks[6].byte_offset + 20))
                self.assertEqual(report[0], "/u: rows 0 to 9 and 20 to 59 of 64 are intact")
                self.assertEqual(self.lost_boxes(), [[[10, 20], [0, 32]], [[60, 64], [0, 32]]])
                with h5py.File(self.tmp / "new.h5") as f:
                    self.assertEqual((f["u"].compression, f["u"].fillvalue), ("gzip", 0))

    def test_no_whole_row(self):
        patient = self.field(chunks=(64, 8), fletcher32=True)
        self.assertIn("/u: 1536 of 2048 values are intact; lost: [0:64,8:16]",
                      self.recover(patient.flip(self.chunks[1].byte_offset)))

    def test_integers_take_the_fill_value(self):
        for options in ({}, {"chunks": (8, 32)}):
            patient = self.field(data=FIELD.astype(">i2"), fillvalue=-9, **options)
            self.recover(patient.cut(-8 * 64))
            self.assertEqual(np.unique(self.result["/u"].values[56:]).tolist(), [-9])

    def test_every_float_of_an_element_becomes_nan(self):
        dtype = np.dtype([("n", "i4"), ("z", "c8"), ("half", ">f2", (2,))])
        self.recover(self.field(data=np.ones(200, dtype)).cut(-1))
        last = self.result["/u"].values[-1]
        self.assertEqual(last["n"], 0)
        self.assertTrue(np.isnan([last["z"].real, last["z"].imag, *last["half"]]).all())

    def test_scalar(self):
        self.assertIn("/u: its value is lost", self.recover(self.field(data=1.5).cut(-1)))
        self.assertEqual(self.lost_boxes(), [[[0, 1]]])

    def test_chunk_whose_place_another_has_taken(self):
        """As when a writer is killed after it has used the place again, but before it updates the index."""
        data = FIELD.copy()
        data[32:] = 5
        patient = self.field(data=data, chunks=(32, 32), compression="gzip")
        first, second = self.chunks
        patient.data[first.byte_offset:first.byte_offset + second.size] = (
            patient.data[second.byte_offset:second.byte_offset + second.size])
        patient.data += bytes(4096)
        self.assertEqual(self.recover(patient)[0], "/u: rows 32 to 63 of 64 are intact")
        self.assertIn(b"another chunk has taken its place", run("dump", self.tmp / "broken.h5").stderr)

    def test_unwritten_chunks_are_not_lost(self):
        with self.create() as f:
            d = f.create_dataset("u", (100,), "f8", chunks=(10,), fillvalue=7, compression="gzip")
            d[:10] = d[50:60] = 1
        self.recover(self.patient().cut(-1))
        self.assertEqual(self.lost_boxes(), [[[50, 60]]])

    def grown(self):
        """As a full disk leaves it: the shape is recorded, and the last chunks are not."""
        with self.create() as f:
            f.create_dataset("u", (64, 32), "f4", chunks=(1, 32), maxshape=(None, 32))[:42] = FIELD[:42]
        return self.patient()

    def test_unwritten_chunks_are_reported(self):
        self.assertEqual(self.recover(self.grown(), status=0), [
            "/u: 704 of 2048 values were never written, and read as the fill value: [42:64,0:32]",
            "new.h5: written with 1 object"])

    def test_unwritten_chunks_of_a_short_file_set_the_status(self):
        patient = self.grown()
        end_of_file_at = 40
        patient.put(end_of_file_at, len(patient.data) + 22 * 128)
        self.assertIn("704 of 2048 values were never written", self.recover(patient, status=1)[1])

    def test_bytes_that_were_never_recorded(self):
        patient = self.field()
        patient.data += FIELD.tobytes()
        self.assertEqual(self.recover(patient, status=1), [
            "broken.h5: its last 8192 bytes are left out, as its writer never recorded what they are",
            "new.h5: written with 1 object"])

    def test_padding_is_no_loss(self):
        patient = self.field(data=np.arange(1, 100))
        patient.data += bytes(10240)
        self.assertEqual(self.recover(patient, status=0),
                         ["new.h5: written with 1 object; no loss was found"])

    def test_zeros_at_the_end_are_reported(self):
        self.assertEqual(self.recover(self.field(data=np.where(FIELD > 512, 0, FIELD)), status=0), [
            "broken.h5: its last 6144 bytes are zeros, which are copied as values but may be a gap",
            "new.h5: written with 1 object"])

    def test_check_warns_of_zeros_at_the_end(self):
        patient = self.field()
        self.assertEqual(self.output("check", "original.h5", cwd=self.tmp), b"original.h5: sound\n")
        patient.put(len(patient.data) - 6144, 0, 6144).save(self.tmp / "download.h5")
        self.assertRegex(self.output("check", "download.h5", cwd=self.tmp),
                         rb"^download.h5: warning: its last 6144 bytes are zeros.*\n.*: sound, 1 warning\n$")

    def test_bytes_of_no_object_are_counted(self):
        for libver in ("earliest", "latest"):
            with self.create(libver) as f:
                f["kept"] = FIELD
                header = h5py.h5o.get_info(f.create_dataset("u", data=np.ones(50_000)).id).addr
            patient = self.patient()
            self.assertEqual(len(self.recover(patient, status=0)), 1)
            line = self.recover(patient.put(header, 0))[-2]
            self.assertRegex(line, rf"^broken.h5: 40\d{{4}} of its {len(patient.data)} bytes belong to no ")

    def test_many_small_objects_account_for_their_bytes(self):
        for libver in ("earliest", "latest"):
            with self.create(libver) as f:
                for number in range(300):
                    d = f.create_dataset(f"g{number}/u", data=FIELD[:4], chunks=(1, 32), maxshape=(None, 32))
                    d.attrs["note"] = "text" * 100
            report = json.loads(self.output("recover", "--json", "original.h5", libver, cwd=self.tmp))
            self.assertLess(report["unclaimed_bytes"], (self.tmp / "original.h5").stat().st_size / 10)
            self.assertEqual((report["summary"], report["verdict"]), ([], "all"))

    def test_json(self):
        patient = self.field()
        size, cut = len(patient.data), self.start + 42 * 128
        patient.cut(cut).save(self.tmp / 'cut".h5')
        done = run("recover", "--json", 'cut".h5', "new.h5", cwd=self.tmp)
        report = json.loads(done.stdout)
        self.assertLess(report.pop("unclaimed_bytes"), 2048)
        self.assertEqual((done.returncode, report), (1, {
            "source": 'cut".h5', "target": "new.h5", "objects": 1, "incomplete": 1, "verdict": "part",
            "summary": [
                {"path": None, "state": f"it is cut short, to {cut} of its {size} bytes", "loss": False},
                {"path": "/u", "state": "rows 0 to 41 of 64 are intact", "loss": True}]}))

    def test_values_in_a_missing_file_are_lost(self):
        with h5py.File(self.tmp / "source.h5", "w") as f:
            f["d"] = FIELD
        (self.tmp / "raw.bin").write_bytes(b"abcd")
        layout = h5py.VirtualLayout(FIELD.shape, FIELD.dtype)
        layout[:] = h5py.VirtualSource("source.h5", "d", FIELD.shape)
        with self.create("latest") as f:
            f.create_virtual_dataset("view", layout)
            f.create_dataset("raw", (4,), "u1", external=[("raw.bin", 0, 4)])
        self.assertIn(b"no loss was found", self.output("recover", "original.h5", "a.h5", cwd=self.tmp))
        (self.tmp / "source.h5").unlink()
        (self.tmp / "raw.bin").unlink()
        self.output("recover", "--no-external", "original.h5", "b.h5", cwd=self.tmp)
        done = run("recover", "original.h5", "c.h5", cwd=self.tmp)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, rb"(?m)^/raw: values that it keeps elsewhere are lost .*raw.bin")
        self.assertRegex(done.stdout, rb"(?m)^/view: values that it keeps elsewhere are lost .*source.h5")
        self.assertIn(b"2 of them incomplete", done.stdout)

    def test_lost_leaf_of_an_index(self):
        patient = self.field(chunks=(1, 8))
        leaves = patient.find(b"TREE\1\0")
        self.recover(patient.put(leaves[1], 0, 4))
        (box,) = {tuple(box[1]) for box in self.lost_boxes() if box[0][1] - box[0][0] > 1}
        self.assertEqual(box, (0, 32))
        self.assertLess(np.isnan(self.result["/u"].values).sum(), FIELD.size / 3)

    def test_strings_of_a_lost_heap(self):
        words = np.array([f"{n:0100}" for n in range(100)], h5py.string_dtype())
        with self.create() as f:
            d = f.create_dataset("u", words.shape, words.dtype)
            d[:50] = words[:50]
            f["between"] = FIELD
            d[50:] = words[50:]
        patient = self.patient()
        self.assertRegex(self.recover(patient.put(patient.find(b"GCOL")[-1], 0, 4))[0],
                         r"/u: rows 0 to 49 .*of 100 are intact")
        (start, stop), = self.lost_boxes()[0]
        self.assertEqual(set(self.result["/u"].values[start:stop]), {b""})

    def test_attribute_with_a_lost_string_is_left_out(self):
        with self.create() as f:
            f.attrs["title"], f.attrs["year"] = "tides", 1999
        patient = self.patient()
        self.assertEqual(self.recover(patient.put(patient.find(b"GCOL")[0], 0, 4))[0],
                         '/: its attribute "title" is lost')
        self.assertEqual(self.result["/"].attributes, {"year": 1999})

    def test_references_to_a_lost_object(self):
        with self.create("latest") as f:
            f["a"], f["b"] = 1, 2
            f["u"] = np.array([f["a"].ref, f["b"].ref], h5py.ref_dtype)
            lost = h5py.h5o.get_info(f["b"].id).addr
        self.assertEqual(self.recover(self.patient().flip(lost + 30))[:2],
                         ["/b: it is lost", "/u: row 0 of 2 is intact"])
        with h5py.File(self.tmp / "new.h5") as f:
            self.assertEqual((f[f["u"][0]].name, bool(f["u"][1])), ("/a", False))

    def test_zeros_that_took_a_structure_are_not_values(self):
        with self.create() as f:
            f["u"] = FIELD
            f.create_dataset("v", data=FIELD, chunks=(8, 32), compression="gzip")
            start = f["u"].id.get_offset()
        patient = self.patient()
        patient.data[start + 42 * 128:] = bytes(len(patient.data) - start - 42 * 128)
        self.assertIn("/u: rows 0 to 41 of 64 are intact", self.recover(patient))
        self.assertIn(b"/u: rows 0 to 41 of 64 are intact", run("check", self.tmp / "broken.h5").stdout)

    def test_a_vast_loss_takes_no_space(self):
        with self.create() as f:
            d = f.create_dataset("u", data=np.ones((4, 1 << 17)))
            start = d.id.get_offset()
        patient = self.patient()
        for at in patient.find((4).to_bytes(8, "little") + (1 << 17).to_bytes(8, "little")):
            patient.put(at, 1 << 20)
        layout = patient.find(start.to_bytes(8, "little") + (4 << 20).to_bytes(8, "little"))[0]
        patient.put(layout + 8, 1 << 40)
        done = run("recover", patient.save(self.tmp / "broken.h5"), self.tmp / "new.h5")
        self.assertIn(b"/u: rows 0 to 3 of 1048576 are intact", done.stdout)
        self.assertLess((self.tmp / "new.h5").stat().st_size, 5 << 20)
        with h5py.File(self.tmp / "new.h5") as f:
            np.testing.assert_equal(f["u"][3:5, -1], [1, np.nan])

    def test_a_second_recovery_keeps_the_first_list(self):
        self.recover(self.field().cut(-128))
        Patient(self.tmp / "new.h5").cut(-256).save(self.tmp / "again.h5")
        self.assertEqual(run("recover", "again.h5", "newer.h5", cwd=self.tmp).returncode, 1)
        attributes = read_all(self.tmp / "newer.h5")["/u"].attributes
        self.assertEqual({name: value[0] for name, value in attributes.items()}, {LOST: 63, LOST + "_2": 62})

    def test_unknown_filter_is_carried_over(self):
        with self.create() as f:
            d = f.create_dataset("u", (8,), "u1", chunks=(4,), compression=499, allow_unknown_filter=True)
            d.id.write_direct_chunk((0,), b"abc")
            d.id.write_direct_chunk((4,), b"def")
        done = run("recover", self.patient().cut(-1).save(self.tmp / "broken.h5"), self.tmp / "new.h5")
        self.assertRegex(done.stdout, rb"/u: its chunks are copied unverified .*499.*\n/u: rows 0 to 3 of 8")
        with h5py.File(self.tmp / "new.h5") as f:
            self.assertEqual(f["u"].id.read_direct_chunk((0,)), (0, b"abc"))

    def test_check_gives_the_same_summary(self):
        self.field().cut(self.start + 42 * 128).save(self.tmp / "cut.h5")
        self.assertEqual(run("check", "cut.h5", cwd=self.tmp).stdout.decode().splitlines()[-3:], [
            "cut.h5: /u: rows 0 to 41 of 64 are intact",
            "cut.h5: 'h5quill recover' writes all that is intact to a new file",
            "cut.h5: damaged, 2 errors"])
        self.assertEqual(json.loads(run("check", "--json", "cut.h5", cwd=self.tmp).stdout)["summary"],
                         [{"path": "/u", "state": "rows 0 to 41 of 64 are intact"}])

    def test_a_wiped_start_names_recover(self):
        self.field().put(0, 0, 96).save(self.tmp / "wiped.h5")
        done = run("ls", "wiped.h5", cwd=self.tmp)
        self.assertEqual((done.names_recover, done.stderr),
                         (1, b"h5quill: wiped.h5: is not an HDF5 file, or its start has been wiped\n"))
        self.assertIn(b"h5quill recover", run("check", "wiped.h5", cwd=self.tmp).stdout)
        (self.tmp / "zeros").write_bytes(bytes(4096))
        done = run("recover", "zeros", "new.h5", cwd=self.tmp)
        self.assertEqual((done.returncode, done.names_recover), (2, 0))

    def test_other_commands_name_recover_once(self):
        self.field().cut(-1).save(self.tmp / "cut.h5")
        for command in (["dump"], ["stats"], ["export", "--format", "csv"]):
            operands = ["cut.h5", "u"] if "export" in command else ["cut.h5"]
            self.assertEqual(run(*command, *operands, cwd=self.tmp).names_recover, 1, command)
        self.assertEqual(run("dump", "-d", "absent", "original.h5", cwd=self.tmp).names_recover, 0)


class WholeFiles(RecoverCase):
    def test_a_sound_file_loses_nothing(self):
        for name in ("links_old", "links_new", "dense", "heap_values_old", "chunks_old", "types_old"):
            with self.subTest(name):
                self.original = read_all(FIXTURES / "tiny" / f"{name}.h5")
                report = self.recover(Patient(FIXTURES / "tiny" / f"{name}.h5"), status=0)
                self.assertRegex(report[0], "no loss was found$|never written")

    def test_many_losses_alike_are_counted(self):
        with self.create() as f:
            for number in range(10, 35):
                f.create_group(f"g{number}").attrs["note"] = "text"
        patient = self.patient()
        report = self.recover(patient.flip(patient.data.index(b"GCOL")))
        self.assertEqual(report[8:], ['/g18: its attribute "note" is lost',
                                      '/g19: its attribute "note" is lost (and the same for 15 more)',
                                      "new.h5: written with 25 objects, 25 of them incomplete"])

    def test_an_unclosed_file(self):
        with self.create("latest") as f:
            f["u"] = FIELD
            f.flush()
            unclosed = Patient(self.tmp / "original.h5")
        self.patient()
        self.assertEqual(self.recover(unclosed, status=0),
                         ["new.h5: written with 1 object; no loss was found"])
        self.assertEqual(run("ls", self.tmp / "broken.h5").names_recover, 1)

    def test_prefixes(self):
        for name in ("chunks_old", "numbers_old", "heap_values_old", "links_old"):
            path = FIXTURES / "tiny" / f"{name}.h5"
            original, data = read_all(path), path.read_bytes()
            for size in range(len(data) - 1, 0, -211):
                (self.tmp / "cut.h5").write_bytes(data[:size])
                done = run("recover", "cut.h5", f"{name}{size}.h5", cwd=self.tmp)
                if done.returncode == 2:
                    self.assertIn(b"no object is left", done.stderr)
                    self.assertEqual(run("ls", "cut.h5", cwd=self.tmp).stdout, b"")
                    continue
                result = read_all(self.tmp / f"{name}{size}.h5")
                self.assertEqual(inventions(original, result, done.returncode), [], (name, size))

    def test_refusals_write_nothing(self):
        (self.tmp / "text").write_text("words\n" * 1000)
        (self.tmp / "empty").touch()
        Patient(FIXTURES / "tiny" / "numbers_old.h5").cut(100).save(self.tmp / "stub")
        mangled = (FIXTURES / "tiny" / "links_old.h5").read_bytes().replace(b"\r\n", b"\n")
        (self.tmp / "mangled").write_bytes(mangled)
        for name, words in (("text", "not an HDF5 file"), ("empty", "is empty"), ("absent", "No such file"),
                            ("stub", "no object is left"), ("mangled", "transferred as text")):
            self.assertIn(words, self.refusal("recover", name, "new.h5", status=2, cwd=self.tmp))
            self.assertFalse((self.tmp / "new.h5").exists())
        self.refusal("recover", "text", status=2, cwd=self.tmp)

    def test_nothing_is_replaced_unasked(self):
        before = Patient(FIXTURES / "tiny" / "numbers_old.h5").save(self.tmp / "in.h5").read_bytes()
        (self.tmp / "out.h5").write_text("mine")
        self.assertIn("--force", self.refusal("recover", "in.h5", "out.h5", status=2, cwd=self.tmp))
        self.assertIn("input", self.refusal("recover", "--force", "in.h5", "in.h5", status=2, cwd=self.tmp))
        self.assertEqual(((self.tmp / "in.h5").read_bytes(), (self.tmp / "out.h5").read_text()),
                         (before, "mine"))
        self.output("recover", "--force", "in.h5", "out.h5", cwd=self.tmp)
        self.assertTrue(h5py.is_hdf5(self.tmp / "out.h5"))

    def test_standard_input_without_a_superblock(self):
        data = (FIXTURES / "tiny" / "numbers_old.h5").read_bytes()
        self.output("recover", "-", "new.h5", cwd=self.tmp, input=bytes(96) + data[96:])
        self.assertEqual(inventions(read_all(FIXTURES / "tiny" / "numbers_old.h5"),
                                    read_all(self.tmp / "new.h5"), 0), [])
