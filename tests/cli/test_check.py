"""The check command."""
import json
import os

import h5py
import numpy as np
from harness import FIXTURES, Case, run
from surgery import Patient

TINY = FIXTURES / "tiny"


class CheckCase(Case):
    def findings(self, path, status, *options):
        done = run("check", "--json", *options, path, cwd=self.tmp)
        self.assertEqual((done.returncode, done.stderr), (status, b""), done.stdout)
        report = json.loads(done.stdout)
        self.assertEqual(report["verdict"], ("sound", "damaged", "unchecked")[status])
        return report["findings"]

    def only_finding(self, path, status, *options):
        findings = self.findings(path, status, *options)
        self.assertEqual(len(findings), 1, findings)
        return findings[0]

    def saved(self, patient):
        return patient.save(self.tmp / "damaged.h5")


class Verdicts(CheckCase):
    def test_fixtures_are_sound(self):
        # Which codecs there are depends on the build.
        for path in sorted(set(TINY.glob("*.h5")) - {TINY / "codecs.h5", TINY / "filters.h5"}):
            with self.subTest(path.name):
                self.assertEqual([f for f in self.findings(path, 0) if f["severity"] != "warning"], [])

    def test_text_and_the_worst_status(self):
        Patient(TINY / "numbers_old.h5").cut(-1).save(self.tmp / "cut\n.h5")
        Patient(TINY / "numbers_old.h5").save(self.tmp / "whole.h5")
        self.assertEqual(self.output("check", "whole.h5", cwd=self.tmp), b"whole.h5: sound\n")
        done = run("check", "cut\n.h5", "whole.h5", cwd=self.tmp)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout.decode(),
                         r"^cut\\n.h5: error: /: truncated: the file should have \d+ bytes "
                         r"(.*\n)+cut\\n.h5: damaged, \d errors?\nwhole.h5: sound\n$")
        self.assertEqual(run("check", "gone.h5", "cut\n.h5", "whole.h5", cwd=self.tmp).returncode, 2)

    def test_folder(self):
        (self.tmp / "runs" / "old").mkdir(parents=True)
        self.assertIn("no HDF5 file", self.refusal("check", "runs", status=2, cwd=self.tmp))
        Patient(TINY / "numbers_old.h5").save(self.tmp / "runs" / "a.dat")
        (self.tmp / "runs" / "notes.txt").write_text("words")
        self.assertEqual(self.output("check", "runs/", cwd=self.tmp), b"runs/a.dat: sound\n")
        Patient(TINY / "numbers_old.h5").cut(-1).save(self.tmp / "runs" / "old" / "b.h5")
        done = run("check", "--json", "runs", cwd=self.tmp)
        self.assertEqual([(r["file"], r["verdict"]) for r in map(json.loads, done.stdout.splitlines())],
                         [("runs/a.dat", "sound"), ("runs/old/b.h5", "damaged")])
        self.assertEqual(done.returncode, 1)

    def test_exclude(self):
        with h5py.File(self.tmp / "x.h5", "w") as f:
            for path in ("raw/a", "raw/b", "result"):
                d = f.create_dataset(path, (2,), "i8", chunks=(2,), fletcher32=True)
                d.id.write_direct_chunk((0,), b"x" * 20)
        for glob, left in (("raw", ["/result"]), ("/raw/[a]", ["/raw/b", "/result"]),
                           ("b", ["/raw/a", "/result"])):
            report = json.loads(run("check", "--json", "--exclude", glob, "x.h5", cwd=self.tmp).stdout)
            for key in ("findings", "summary"):
                self.assertEqual([item["path"] for item in report[key]], left)
        self.assertEqual(self.findings("x.h5", 0, "--exclude", "raw", "--exclude", "res*"), [])

    def test_could_not_run(self):
        self.assertIn("No such file", self.only_finding("gone.h5", 2)["cause"])
        self.assertIn("not an HDF5 file", self.only_finding(__file__, 2)["cause"])
        self.refusal("check", status=2)
        self.assertEqual(run("check", "--nonsense", "x.h5").returncode, 2)

    def test_missing_decoder_is_not_damage(self):
        with h5py.File(self.tmp / "x.h5", "w") as f:
            d = f.create_dataset("d", (4,), "u1", chunks=(4,), compression=499, allow_unknown_filter=True)
            d.id.write_direct_chunk((0,), b"abcd")
        finding = self.only_finding("x.h5", 2)
        self.assertEqual((finding["severity"], finding["path"]), ("unchecked", "/d"))
        self.assertIn("filter 499", finding["cause"])

    def test_damaged_superblock(self):
        finding = self.only_finding(self.saved(Patient(TINY / "types_new.h5").flip(30)), 1)
        self.assertEqual(finding, {"severity": "error", "offset": 0, "cause": "superblock: wrong checksum"})


class Warnings(CheckCase):
    def test_dangling_links(self):
        self.assertEqual([f["path"] for f in self.findings(TINY / "links_new.h5", 0)],
                         ["/dangling", "/outside"])

    def test_missing_virtual_source(self):
        self.assertEqual(self.only_finding(TINY / "virtual_old.h5", 0),
                         {"severity": "warning", "path": "/view",
                          "cause": "virtual source missing in . is missing"})

    def test_left_open(self):
        patient = Patient(TINY / "types_new.h5").put_sealed(0, 11, 1, width=1)
        self.assertIn("never closed", self.only_finding(self.saved(patient), 0)["cause"])

    def test_reference_to_a_deleted_object(self):
        with h5py.File(self.tmp / "x.h5", "w") as f:
            kept, deleted = f.create_group("kept"), f.create_group("deleted")
            f.attrs["to"] = np.array([kept.ref, deleted.ref], h5py.ref_dtype)
            address = h5py.h5o.get_info(deleted.id).addr
            f["last"] = np.arange(10000)
            del f["deleted"], deleted
        finding = self.only_finding(self.saved(Patient(self.tmp / "x.h5").put(address, 0)), 0)
        self.assertEqual((finding["attribute"], finding["first"], finding["values"]), ("to", [1], 1))


class Structures(CheckCase):
    def test_every_checksummed_block_is_verified(self):
        for name, signatures in dict(
                dense="OHDR FRHP FHIB FHDB FSHD FSSE BTHD BTIN BTLF", huge="FRHP BTHD BTLF",
                shared="SMTB SMLI FRHP FHDB BTHD BTLF", free_space="FSHD FSSE",
                arrays="FAHD FADB EAHD EAIB EASB EADB", chunks_new="BTHD BTLF").items():
            for signature in signatures.split():
                for at in Patient(TINY / f"{name}.h5").find(signature.encode()):
                    with self.subTest(name=name, signature=signature, at=at):
                        findings = self.findings(self.saved(Patient(TINY / f"{name}.h5").flip(at + 7)), 1)
                        self.assertTrue(any(0 <= f.get("offset", 0) - at < 64 for f in findings), findings)

    def test_a_fault_is_told_once(self):
        patient = Patient(TINY / "dense.h5")
        self.only_finding(self.saved(patient.flip(patient.find(b"FHDB")[0] + 40)), 1)

    def test_counts_in_an_old_group(self):
        with h5py.File(self.tmp / "x.h5", "w") as f:
            for i in range(300):
                f[f"link{i}"] = h5py.SoftLink("/")
        whole = Patient(self.tmp / "x.h5")
        for at in whole.find(b"SNOD")[:3] + whole.find(b"TREE"):
            with self.subTest(at=at):
                patient = Patient(self.tmp / "x.h5").put(at + 6, whole.get(at + 6, 2) - 1, 2)
                self.findings(self.saved(patient), 1)

    def test_free_list_of_a_local_heap_that_loops(self):
        patient = Patient(TINY / "types_old.h5")
        heap = patient.find(b"HEAP")[0]
        first_free = patient.get(heap + 16)
        patient.put(patient.get(heap + 24) + first_free, first_free)
        self.assertIn("bad free list", self.only_finding(self.saved(patient), 1)["cause"])


class Values(CheckCase):
    def test_only_stored_chunks_are_visited(self):
        for libver in ("earliest", "latest"):
            with h5py.File(self.tmp / "x.h5", "w", libver=libver) as f:
                d = f.create_dataset("d", (1 << 30, 1 << 30), "f8", chunks=(4, 4), maxshape=(None, None),
                                     fletcher32=True)
                d[5, 1 << 29] = d[1 << 29, 9] = 1
                chunk = d.id.get_chunk_info(1)
            self.assertEqual(self.findings("x.h5", 0), [])
            finding = self.only_finding(self.saved(Patient(self.tmp / "x.h5").flip(chunk.byte_offset)), 1)
            self.assertEqual([finding[key] for key in ("offset", "values", "first", "last")],
                             [chunk.byte_offset, 16, [1 << 29, 8], [(1 << 29) + 3, 11]])

    def test_many_faults_are_summed_alike_on_any_number_of_threads(self):
        with h5py.File(self.tmp / "x.h5", "w") as f:
            d = f.create_dataset("d", data=np.arange(40000), chunks=(2,), fletcher32=True)
            for start in range(0, 40000, 50):
                d.id.write_direct_chunk((start,), b"x" * 20)
        findings = self.findings("x.h5", 1, "--threads", 1)
        self.assertEqual((len(findings), sum(f["values"] for f in findings)), (11, 1600))
        self.assertEqual(self.findings("x.h5", 1, "--threads", 5), findings)

    def test_variable_length_values_are_fetched(self):
        patient = Patient(TINY / "heap_values_old.h5")
        findings = self.findings(self.saved(patient.flip(patient.find(b"GCOL")[0])), 1)
        self.assertEqual([(f["path"], f.get("attribute"), f["values"]) for f in findings],
                         [("/grid", "tagged", 1), ("/ragged", None, 2), ("/regions", None, 2),
                          ("/words", None, 2)])

    def test_end_of_contiguous_values(self):
        for dtype in ("i8", h5py.ref_dtype):
            with h5py.File(self.tmp / "x.h5", "w") as f:
                d = f.create_dataset("d", (100, 1000), dtype)
                d[99, 999] = 1 if dtype == "i8" else f.ref
                offset = d.id.get_offset()
            patient = Patient(self.tmp / "x.h5").cut(offset + 8 * 40002 + 3)
            findings = self.findings(self.saved(patient), 1)[1:]
            self.assertEqual((sum(f["values"] for f in findings), findings[0]["first"], findings[-1]["last"]),
                             (59998, [40, 2], [99, 999]))

    def test_raw_files(self):
        with h5py.File(self.tmp / "x.h5", "w") as f:
            f.create_dataset("d", (4,), "u1", external=[("raw.bin", 0, 4)])
        self.assertIn("raw.bin", self.only_finding("x.h5", 1)["cause"])
        self.assertEqual(self.only_finding("x.h5", 0, "--no-external")["severity"], "warning")
        os.mkfifo(self.tmp / "raw.bin")
        self.assertIn("raw.bin", self.only_finding("x.h5", 2)["cause"])
        (self.tmp / "raw.bin").unlink()
        (self.tmp / "raw.bin").write_bytes(b"abcd")
        self.assertEqual(self.findings("x.h5", 0), [])
