"""A superblock, tree, heap or array that contradicts itself is never read in silence."""
import json
import subprocess
import sys

import h5py
import numpy as np
from harness import Case, run
from surgery import Patient

UNDEFINED = 2**64 - 1
# A version 1 B-tree node, a symbol table node and its entries.
COUNT, LEFT, RIGHT, KEYS = 6, 8, 16, 24
SYMBOLS, SYMBOL_SIZE, CACHE_TYPE, SCRATCH_PAD = 8, 40, 16, 24
# An entry of a version 1 B-tree of chunks in one dimension.
CHUNK_ENTRY_SIZE, LAST_COORDINATE, CHUNK_ADDRESS = 32, 16, 24
# A version 2 B-tree's header and leaf.
TOTAL_RECORDS, RECORDS = 26, 6


class InvalidCase(Case):
    def create(self, fill, libver="earliest", **options):
        with h5py.File(self.tmp / "x.h5", "w", libver=libver, **options) as f:
            fill(f)
        self.assertEqual(self.output("check", "x.h5", cwd=self.tmp), b"x.h5: sound\n")
        self.intact = self.output("dump", "x.h5", cwd=self.tmp)
        return Patient(self.tmp / "x.h5")

    def links(self, count, *args, **options):
        def fill(f):
            for i in range(count):
                f[f"link{i:03}"] = h5py.SoftLink("/")
        return self.create(fill, *args, **options)

    def chunks(self, libver="earliest", shape=(400,), chunks=(2,), **options):
        values = np.arange(np.prod(shape)).reshape(shape)
        return self.create(lambda f: f.create_dataset("d", data=values, chunks=chunks, **options), libver)

    def judge(self, patient, status, severity, words):
        """Have `check` find the flaw, and return the run of `dump`."""
        patient.save(self.tmp / "x.h5")
        done = run("check", "--json", "x.h5", cwd=self.tmp)
        findings = json.loads(done.stdout)["findings"]
        self.assertEqual(done.returncode, status, findings)
        self.assertTrue(any(f["severity"] == severity and words in f["cause"] for f in findings), findings)
        return run("dump", "x.h5", cwd=self.tmp)

    def assert_warns(self, patient, words):
        """The contents are certain, so they are read whole."""
        done = self.judge(patient, 0, "warning", words)
        self.assertEqual((done.returncode, done.stdout), (0, self.intact))
        self.assertIn(words, done.stderr.decode())

    def assert_only_check_warns(self, patient, words):
        done = self.judge(patient, 0, "warning", words)
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, self.intact, b""))

    def assert_loss(self, patient, words):
        done = self.judge(patient, 1, "error", words)
        self.assertEqual(done.returncode, 1)
        self.assertIn(words, done.stderr.decode())
        return done.stdout


class Superblock(InvalidCase):
    def test_fields_that_reading_does_not_need(self):
        for at, value, words in ((9, 1, "unknown version"), (12, 1, "unknown version"),
                                 (21, 1, "unknown flags"), (16, 0, "K is zero"),
                                 (16, 1, "more entries than"), (18, 1, "more children than")):
            with self.subTest(at=at, value=value):
                self.assert_warns(self.links(40).put(at, value, 1), words)

    def test_contents_past_the_recorded_end(self):
        patient = self.create(lambda f: f.create_dataset("d", data=np.arange(100)))
        self.assert_warns(patient.put(40, len(patient.data) - 8), "past its recorded end")

    def test_padding_after_the_recorded_end_is_no_flaw(self):
        patient = self.links(3)
        patient.data += bytes(100)
        self.assertEqual(self.output("dump", patient.save(self.tmp / "x.h5").name, cwd=self.tmp), self.intact)

    def test_writer_died_before_its_first_flush(self):
        for libver in ("earliest", "v108", "latest"):
            for work in ("pass", "f['d'] = range(100000)"):
                with self.subTest(libver=libver, work=work):
                    script = f"import h5py, os; f = h5py.File('x.h5', 'w', libver={(libver, 'latest')})"
                    subprocess.run([sys.executable, "-c", f"{script}; {work}; os._exit(0)"],
                                   cwd=self.tmp, check=True)
                    self.assertIn("died before its first flush", self.refusal("ls", "x.h5", cwd=self.tmp))
                    self.assertEqual(run("check", "x.h5", cwd=self.tmp).returncode, 1)


class SymbolTables(InvalidCase):
    def test_names_out_of_order(self):
        for old, new in ((b"link001", b"link00z"), (b"link001", b"link000"), (b"link004", b"link002")):
            with self.subTest(new):
                patient = self.links(40)
                at, = patient.find(old)
                patient.data[at:at + len(new)] = new
                self.assertEqual(self.assert_loss(patient, "names disagree").count(b"SOFTLINK"), 40)

    def test_entry_cut_off_is_not_taken_for_absent(self):
        patient = self.links(3)
        self.assert_loss(patient.put(patient.find(b"SNOD")[0] + COUNT, 2, 2), "names disagree")
        self.assertIn("names disagree", self.refusal("export", "x.h5", "link002", cwd=self.tmp))

    def test_key_beyond_the_last_name(self):
        patient = self.links(3)
        node = patient.find(b"SNOD")[0]
        patient.put(node + COUNT, 2, 2).put(node + SYMBOLS + 2 * SYMBOL_SIZE, 0)
        self.assertIn(b"names disagree", self.judge(patient, 0, "warning", "names disagree").stderr)

    def test_children_cut_off(self):
        for number in range(3):
            with self.subTest(number):
                patient = self.links(300)
                node = patient.find(b"TREE")[number]
                patient.put(node + COUNT, patient.get(node + COUNT, 2) - 1, 2)
                self.assert_loss(patient, "B-tree node")

    def test_no_siblings(self):
        for create in lambda: self.links(300), self.chunks:
            patient = create()
            for node in patient.find(b"TREE"):
                patient.put(node + LEFT, UNDEFINED).put(node + RIGHT, UNDEFINED)
            self.assert_only_check_warns(patient, "sibling")

    def test_heap_data_at_the_wrong_address(self):
        patient = self.create(lambda f: f.create_group("a long name of a group"))
        at = patient.find(b"HEAP")[0] + 24
        self.assert_loss(patient.put(at, patient.get(at) + 8), "bad free list")

    def test_heap_data_that_is_another_structure(self):
        # A node's undefined siblings pass for a name and for the end of the free list.
        patient = self.create(lambda f: f.create_group("g"))
        self.assert_loss(patient.put(patient.find(b"HEAP")[0] + 24, patient.find(b"TREE")[1]), "free list")

    def test_free_block_too_small_for_its_fields(self):
        for size in 0, 8:
            patient = self.create(lambda f: f.create_group("g"))
            heap = patient.find(b"HEAP")[0]
            block = patient.get(heap + 24) + patient.get(heap + 16)
            self.assert_loss(patient.put(block + 8, size), "bad free list")

    def test_heap_that_lacks_the_empty_name(self):
        patient = self.links(3)
        data = patient.get(patient.find(b"HEAP")[0] + 24)
        self.assert_warns(patient.put(data, ord("a"), 1), "does not start with the empty name")

    def test_name_outside_the_heap(self):
        patient = self.links(3)
        self.assert_loss(patient.put(patient.find(b"SNOD")[0] + SYMBOLS, 5000), "outside")

    def test_scratch_pads(self):
        def entry():
            patient = self.create(lambda f: (f.create_dataset("d", data=1), f.create_group("g")))
            return patient, patient.find(b"SNOD")[0] + SYMBOLS
        patient, at = entry()
        self.assert_warns(patient.put(at + CACHE_TYPE, 7, 4), "unknown cache type")
        patient, at = entry()
        self.assert_loss(patient.put(at + CACHE_TYPE, 2, 4), "target is empty")
        patient, at = entry()
        self.assert_only_check_warns(patient.flip(at + SYMBOL_SIZE + SCRATCH_PAD), "its parent remembers")

    def test_slash_in_a_name(self):
        patient = self.create(lambda f: f.create_dataset("speed m_s", data=1))
        patient.put(patient.find(b"m_s")[0] + 1, ord("/"), 1)
        done = self.judge(patient, 0, "warning", '"speed m/s" has a slash')
        self.assertEqual((done.returncode, done.stdout), (0, self.intact.replace(b"m_s", b"m/s")))
        self.assertIn(b'warning: the name "speed m/s" has a slash', done.stderr)


class Entries(InvalidCase):
    def test_repeated_attribute_name(self):
        patient = self.create(lambda f: f.attrs.update(name1=1, name2=2))
        patient.put(patient.find(b"name2")[0] + 4, ord("1"), 1)
        done = self.judge(patient, 0, "warning", "two attributes")
        self.assertIn(b'two attributes are named "name1"', done.stderr)

    def test_hash_that_is_not_the_names(self):
        patient = self.links(20, "latest")
        leaf, = patient.find(b"BTLF")
        self.assert_warns(patient.put_sealed(leaf, leaf + RECORDS, 0, 4), "hashes disagree")

    def test_count_of_records(self):
        for count in (20, 200):
            for wrong, judge, words in ((1, self.assert_loss, "fewer records"),
                                        (-1, self.assert_warns, "more records")):
                with self.subTest(count=count, wrong=wrong):
                    patient = self.links(count, "latest")
                    header, = patient.find(b"BTHD")
                    judge(patient.put_sealed(header, header + TOTAL_RECORDS, count + wrong), words)

    def test_count_of_heap_objects(self):
        patient = self.links(20, "latest")
        heap, = patient.find(b"FRHP")
        self.assert_only_check_warns(patient.put_sealed(heap, heap + 70, 21), "differ in their counts")

    def test_object_in_the_prefix_of_its_block(self):
        patient = self.links(20, "latest")
        leaf, = patient.find(b"BTLF")
        self.assert_loss(patient.put_sealed(leaf, leaf + RECORDS + 5, 2, 4), "lies in its prefix")

    def test_name_index_without_a_heap(self):
        patient = self.links(20, "latest")
        header, = patient.find(b"OHDR")
        at = patient.data.index(patient.find(b"FRHP")[0].to_bytes(8, "little"), header)
        self.assert_loss(patient.put_sealed(header, at, UNDEFINED), "no heap")


class ChunkIndexes(InvalidCase):
    def second_entry(self):
        patient = self.chunks(shape=(40,))
        return patient, patient.find(b"TREE\1")[0] + KEYS + CHUNK_ENTRY_SIZE

    def test_chunks_that_overlap(self):
        patient, at = self.second_entry()
        patient.put(at + CHUNK_ADDRESS, patient.get(at + CHUNK_ADDRESS) + 3)
        text = self.assert_loss(patient, "overlap")
        self.assertRegex(text, rb"\(0\): 0, 1,\s+\(6\): 6, 7")

    def test_bytes_after_the_stream_of_a_chunk(self):
        with h5py.File(self.tmp / "plain.h5", "w") as f:
            f["d"] = np.arange(1000) % 7
        for codec in ("gzip", "lz4", "bitshuffle", "blosc", "bzip2"):
            for tail in (b"\0\0\0", b"\0ab"):
                done = run("repack", "--force", "--compress", codec, "plain.h5", "a.h5", cwd=self.tmp)
                if done.returncode and codec != "gzip":
                    continue  # the build lacks it
                patient = Patient(self.tmp / "a.h5")
                size_at = patient.find(b"TREE\1")[0] + 24
                patient.data += tail
                patient.put(size_at, patient.get(size_at, 4) + len(tail), 4).save(self.tmp / "a.h5")
                done = run("export", "a.h5", "d", cwd=self.tmp)
                with self.subTest(codec=codec, tail=tail):
                    self.assertEqual((done.returncode, done.stdout.split()[-2:]), (0, [b"4", b"5"]))
                    self.assertEqual(b"shorter than its index says" in done.stderr, any(tail))

    def test_key_that_does_not_end_in_zero(self):
        patient, at = self.second_entry()
        self.assert_warns(patient.put(at + LAST_COORDINATE, 3), "does not end in zero")

    def test_client_of_an_array(self):
        for signature, options in ((b"FADB", {}), (b"EAIB", {"maxshape": (None,)})):
            patient = self.chunks("latest", **options)
            block, = patient.find(signature)
            self.assert_warns(patient.put_sealed(block, block + 5, 1, 1), "whether chunks are filtered")

    def test_extensible_array_with_two_unlimited_dimensions(self):
        patient = self.chunks("latest", (4, 6), (2, 2), maxshape=(None, 77))
        at, = patient.find(b"\xff" * 8 + (77).to_bytes(8, "little"))
        self.assert_loss(patient.put_sealed(patient.find(b"OHDR")[1], at + 8, UNDEFINED), "2 unlimited")

    def test_records_of_a_version_2_tree(self):
        for field, value, words in ((8, 5, "out of order"), (0, UNDEFINED, "no address")):
            patient = self.chunks("latest", (4, 6), (2, 2), maxshape=(None, None))
            leaf, = patient.find(b"BTLF")
            self.judge(patient.put_sealed(leaf, leaf + RECORDS + field, value), 1, "error", words)
