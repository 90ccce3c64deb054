"""A damaged file gives all that is intact, names each loss, and invents nothing."""
import re

import h5py
import numpy as np
from harness import Case, run
from surgery import Patient

VALUES = np.arange(1, 401)
# A node of a version 1 B-tree over one dimension: signature, kind, level, count and two siblings, then
# entries of size, mask, coordinate, byte and address.
LEVEL, COUNT, ENTRIES, ENTRY_SIZE, COORDINATE = 5, 6, 24, 32, 8


def printed_values(text):
    """From index to value, for the dataset of one dimension in the text."""
    return {int(start) + i: int(value) for start, line in re.findall(r"\((\d+)\): (.*)", text)
            for i, value in enumerate(re.findall(r"-?\d+", line))}


class SalvageCase(Case):
    def create(self, libver="earliest", **options):
        with h5py.File(self.tmp / "x.h5", "w", libver=libver) as f:
            d = f.create_dataset("d", data=VALUES, **options)
            self.chunks = [d.id.get_chunk_info(i) for i in range(d.id.get_num_chunks())] if d.chunks else []
        return Patient(self.tmp / "x.h5")

    def salvage(self, patient, *options):
        """The indices that dump leaves out, and its messages. The other values must be right."""
        patient.save(self.tmp / "y.h5")
        done = run("dump", *options, "y.h5", cwd=self.tmp)
        values = printed_values(done.stdout.decode())
        self.assertEqual(values, {i: VALUES[i] for i in values})
        lost = [i for i in range(len(VALUES)) if i not in values]
        self.assertEqual(done.returncode, 1 if lost else 0, done.stderr)
        self.assertEqual(run("check", "y.h5", cwd=self.tmp).returncode, 1)
        return lost, [line for line in done.stderr.decode().splitlines() if "warning" not in line]


class Values(SalvageCase):
    def test_last_bytes_missing(self):
        patient = self.create()
        size = len(patient.data)
        self.assertEqual(self.salvage(patient.cut(size - 20)), ([397, 398, 399], [
            "h5quill: y.h5: /d: lost 3 values from (397) to (399): values: truncated: the file should have "
            f"{size} bytes but has {size - 20} (at offset {size - 24})"]))

    def test_one_bad_chunk(self):
        for libver in ("earliest", "latest"):
            for options in ({"compression": "gzip"}, {"fletcher32": True}):
                patient = self.create(libver, chunks=(10,), **options)
                offset = self.chunks[7].byte_offset
                lost, messages = self.salvage(patient.flip(offset + 9))
                self.assertEqual(lost, list(range(70, 80)))
                self.assertRegex("\n".join(messages),
                                 rf"^h5quill: y.h5: /d: lost 10 values from \(70\) to \(79\): "
                                 rf".*offset {offset}\)$")

    def test_many_losses_are_summed(self):
        patient = self.create(chunks=(4,), fletcher32=True)
        for chunk in self.chunks[::2]:
            patient.flip(chunk.byte_offset)
        lost, messages = self.salvage(patient)
        self.assertEqual((len(lost), len(messages)), (200, 11))
        self.assertIn("lost 160 more values in 40 more places", messages[-1])

    def test_lost_block_of_an_index(self):
        patient = self.create("latest", chunks=(1,), maxshape=(None,))
        lost, messages = self.salvage(patient.flip(patient.find(b"EADB")[0] + 30))
        self.assertEqual((lost, len(messages)), (list(range(4, 20)), 1))

    def test_missing_decoder_leaves_the_data_empty(self):
        with h5py.File(self.tmp / "x.h5", "w") as f:
            d = f.create_dataset("d", (8,), "u1", chunks=(4,), compression=499, allow_unknown_filter=True)
            d.id.write_direct_chunk((0,), b"abcd", filter_mask=1)
            d.id.write_direct_chunk((4,), b"abcd")
        done = run("dump", "x.h5", cwd=self.tmp)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, rb"DATA \{\s*\}")


class ChunkTreeWithoutChecksums(SalvageCase):
    """No damage may make a chunk look unwritten, as it would then read as the fill value."""

    def each_node(self, chunk=2):
        original = self.create(chunks=(chunk,), maxshape=(None,))
        for node in original.find(b"TREE\1"):
            with self.subTest(node=node):
                yield node, original.get(node + COUNT, 2), lambda: Patient(self.tmp / "x.h5")

    def test_count_too_low(self):
        for chunk in (2, 100):
            for node, count, fresh in self.each_node(chunk):
                for wrong in (0, 1, count - 1):
                    self.assertTrue(self.salvage(fresh().put(node + COUNT, wrong, 2))[0])

    def test_moved_key(self):
        for node, count, fresh in self.each_node():
            for entry in (1, count - 1):
                at = node + ENTRIES + entry * ENTRY_SIZE + COORDINATE
                for shift in (-2, 2, 1 << 20):
                    self.assertTrue(self.salvage(fresh().put(at, fresh().get(at) + shift))[0])

    def test_cycle(self):
        patient = self.create(chunks=(2,))
        root, = (node for node in patient.find(b"TREE\1") if patient.get(node + LEVEL, 1))
        lost, messages = self.salvage(patient.put(root + ENTRIES + 2 * ENTRY_SIZE - 8, root))
        self.assertLess(len(lost), 200)
        self.assertIn("wrong level", messages[0])

    def test_sparse_and_shrunk_trees_are_sound(self):
        rng = np.random.default_rng(1)
        expected = np.zeros((60, 60), int)
        with h5py.File(self.tmp / "x.h5", "w", rdcc_nbytes=0) as f:
            d = f.create_dataset("d", expected.shape, int, chunks=(1, 1), maxshape=(None, None))
            for rows, columns in ((60, 30), (20, 60), (60, 5), (55, 45)):
                for row, column in rng.integers(60, size=(700, 2)):
                    d[row, column] = expected[row, column] = 1 + row + column
                d.resize((rows, columns))
                d.resize(expected.shape)
                expected[rows:] = expected[:, columns:] = 0
        self.output("check", "x.h5", cwd=self.tmp)
        lines = re.findall(r"\): (.*)", self.output("dump", "x.h5", cwd=self.tmp).decode())
        self.assertEqual(list(map(int, re.findall(r"\d+", " ".join(lines)))), expected.ravel().tolist())


class Objects(Case):
    def test_other_objects_survive_a_lost_header(self):
        for libver in ("earliest", "latest"):
            with h5py.File(self.tmp / "x.h5", "w", libver=libver) as f:
                f["a"], f["b"], f["c"] = 1, 2, 3
                address = h5py.h5o.get_info(f["b"].id).addr
            done = run("dump", Patient(self.tmp / "x.h5").flip(address).save(self.tmp / "y.h5"))
            self.assertEqual((done.returncode, re.findall(rb"\(0\): (\d)", done.stdout)), (1, [b"1", b"3"]))
            self.assertRegex(done.stderr.decode(), rf"^.*: /b: object header: .*offset {address}\)\n$")

    def test_other_links_survive_a_lost_block(self):
        for libver, signature in (("earliest", b"SNOD"), ("latest", b"FHDB"), ("latest", b"BTLF")):
            with h5py.File(self.tmp / "x.h5", "w", libver=libver) as f:
                for i in range(200):
                    f[f"link{i}"] = h5py.SoftLink("/")
            patient = Patient(self.tmp / "x.h5")
            done = run("dump", patient.flip(patient.find(signature)[1]).save(self.tmp / "y.h5"))
            self.assertEqual(done.returncode, 1)
            self.assertIn(done.stdout.count(b"SOFTLINK"), range(150, 200))
            self.assertEqual(done.stderr.count(b"\n"), 1, done.stderr)
