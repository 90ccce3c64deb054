"""A global heap that contradicts itself, or the values that point into it, is never read in silence."""
import h5py
import numpy as np
from harness import Case, run
from surgery import Patient

# A collection starts with 8 bytes and its size. An element is a count, a collection's address and an index.
COLLECTION_SIZE, ELEMENT_SIZE = 8, 16


class Heaps(Case):
    def create(self, fill):
        self.path = self.tmp / "x.h5"
        with h5py.File(self.path, "w") as f:
            fill(f)
        return Patient(self.path)

    def test_length_that_disagrees_with_the_heap_object(self):
        for change in -1, 1:
            patient = self.create(lambda f: f.create_dataset("d", data=["intact", "changed"]))
            collection, = patient.find(b"GCOL")
            element, = patient.find(b"\7\0\0\0" + collection.to_bytes(8, "little"))
            patient.put(element, 7 + change, 4).save(self.path)
            done = run("dump", self.path)
            self.assertEqual(done.returncode, 1)
            self.assertEqual((b"intact" in done.stdout, b"change" in done.stdout), (True, False))
            self.assertIn(b"another size than its value", done.stderr)
            self.assertEqual(run("check", self.path).returncode, 1)

    def test_flawed_collection_is_read_with_a_warning(self):
        for fill in lambda f: f.create_dataset("d", data=["word"]), lambda f: f.attrs.create("a", "word"):
            patient = self.create(fill)
            intact = self.output("dump", self.path)
            patient.put(patient.find(b"GCOL")[0] + COLLECTION_SIZE, 2048).save(self.path)
            done = run("dump", self.path)
            self.assertEqual((done.returncode, done.stdout), (0, intact))
            self.assertIn(b"warning: the global heap", done.stderr)

    def write_shared_sequences(self):
        """`nested` has one element of a billion bytes: a thousand times a thousand times the same values."""
        def element_of(f, dataset):
            f.flush()
            return bytes(Patient(self.path).data[dataset.id.get_offset():][:ELEMENT_SIZE])

        def fill(f):
            content, datatype = bytes(1000), h5py.vlen_dtype("u1")
            for level in range(3):
                dataset = f.create_dataset(f"level{level}", (1,), datatype)
                dataset[0] = np.frombuffer(content, "u1")
                self.top = (1000).to_bytes(4, "little") + element_of(f, dataset)[4:]
                content = self.top * 1000
            settings = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
            settings.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
            nested = h5py.vlen_dtype(h5py.vlen_dtype(datatype))
            self.offset = f.create_dataset("nested", (1,), nested, dcpl=settings).id.get_offset()
        patient = self.create(fill)
        patient.data[self.offset:self.offset + ELEMENT_SIZE] = self.top
        patient.save(self.path)

    def test_every_command_refuses_an_element_that_shares_its_way_to_a_gigabyte(self):
        self.write_shared_sequences()
        for command, *more in (["dump"], ["dump", "-x"], ["check"], ["stats"], ["diff", self.path],
                               ["export", "nested", "--format=json"], ["export", "nested"]):
            done = run(command, self.path, *more)
            self.assertNotEqual(done.returncode, 0, command)
            self.assertIn(b"pass the limit", done.stdout + done.stderr, command)
            self.assertLess(len(done.stdout), 1 << 20, command)
