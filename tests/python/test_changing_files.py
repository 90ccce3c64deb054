"""Files that are written while they are open."""
import os
import struct
import subprocess
import sys

import h5py
import numpy as np
from package_case import PackageCase

SHAPE = (300, 500)
ROUNDS = 500
LAYOUTS = {"contiguous": {}, "chunked": {"chunks": (10, 50)}, "large chunks": {"chunks": SHAPE},
           "gzip": {"chunks": (10, 500), "compression": "gzip"}}


def write_pair(path, names, libver=None, **options):
    """Two datasets of one size, so that each takes the other's place when the names are swapped."""
    with h5py.File(path, "w", libver=libver) as file:
        for name in names:
            file.create_dataset(name, data=np.full(SHAPE, ord(name), "i4"), **options)


class Rewritten(PackageCase):
    def assert_old_or_changed(self, dataset):
        """Returns whether a read failed."""
        failures = 0
        for index in 299, (slice(None), 7), np.eye(*SHAPE, dtype=bool), ...:
            try:
                self.assertEqual(np.unique(dataset[index]).tolist(), [ord("a")])
            except OSError as error:
                self.assertIn("changed", str(error))
                failures += 1
        return failures > 0

    def test_no_read_gives_another_datasets_values(self):
        for name, options in LAYOUTS.items():
            for libver, swmr in (None, False), ("latest", False), (None, True):
                with self.subTest(name, libver=libver, swmr=swmr):
                    write_pair(self.path, "ab", libver, **options)
                    dataset = self.open(swmr=swmr)["a"]
                    self.assertEqual(dataset[0, 0], ord("a"))
                    write_pair(self.path, "ba", libver, **options)
                    os.utime(self.path, (0, 0))  # so that a follower does not wait for the writer
                    self.assert_old_or_changed(dataset)
                    self.assertRaisesRegex(OSError, "changed", dataset.refresh)

    def test_a_file_that_is_renamed_replaced_or_deleted_keeps_its_values(self):
        write_pair(self.path, "ab")
        dataset = self.open()["a"]
        os.chmod(self.path, 0o600)
        os.rename(self.path, self.tmp / "moved.h5")
        write_pair(self.path, "ba")
        os.replace(self.path, self.tmp / "moved.h5")
        self.assertFalse(self.assert_old_or_changed(dataset))

    def test_a_file_that_is_cut_short_is_not_called_damaged(self):
        write_pair(self.path, "ab")
        dataset = self.open()["a"]
        os.truncate(self.path, 100)
        self.assertTrue(self.assert_old_or_changed(dataset))

    def test_the_members_of_a_family(self):
        def write(names):
            with h5py.File(self.tmp / "part-%d.h5", "w", driver="family", memb_size=100_000) as file:
                for name in names:
                    file[name] = np.full(SHAPE, ord(name), "i4")
        write("ab")
        dataset = self.open(self.tmp / "part-%d.h5")["a"]
        write("ba")
        self.assertTrue(self.assert_old_or_changed(dataset))

    def test_the_sources_of_a_virtual_dataset(self):
        """There are so many that most are closed between two reads."""
        def write_source(number, value, name=None):
            with h5py.File(self.tmp / (name or f"{number}.h5"), "w") as file:
                file["d"] = np.full(5000, value, "i4")
        layout = h5py.VirtualLayout((80, 5000), "i4")
        for number in range(80):
            write_source(number, 1)
            layout[number] = h5py.VirtualSource(f"{number}.h5", "d", (5000,))
        with self.writing() as file:
            file.create_virtual_dataset("v", layout)
        dataset = self.file["v"]
        self.assertEqual(dataset[...].max(), 1)
        for number in range(0, 80, 2):
            write_source(number, 2)
            write_source(number + 1, 2, "new.h5")
            os.replace(self.tmp / "new.h5", self.tmp / f"{number + 1}.h5")
        for number in range(80):
            try:
                self.assertEqual(dataset[number].max(), 1)
            except OSError as error:
                self.assertIn("changed", str(error))

    def test_external_raw_data(self):
        raw = self.tmp / "raw"
        raw.write_bytes(b"old")
        with self.writing() as file:
            file.create_dataset("d", (3,), "u1", external=[(str(raw), 0, 3)])
        followed = self.open(swmr=True)["d"]
        self.assertEqual([bytes(self.file["d"][...]), bytes(followed[...])], [b"old"] * 2)
        raw.write_bytes(b"new")
        self.assertRaisesRegex(OSError, "changed", lambda: self.file["d"][...])
        self.assertEqual(bytes(followed[...]), b"new")


class RawData(PackageCase):
    def test_it_is_confined_unless_the_file_is_trusted(self):
        (self.tmp / ".key").write_bytes(b"key")
        with self.writing() as file:
            file.create_dataset("d", (3,), "u1", external=[(str(self.tmp / ".key"), 0, 3)])
        self.assertRaisesRegex(OSError, r"\.key: .*trust_external", lambda: self.file["d"][...])
        self.assertEqual(bytes(self.open(trust_external=True)["d"][...]), b"key")


# It keeps the file valid after every write, and reuses space as soon as it may: the one chunk of each of two
# datasets gets a new first value in a free place, and one write to its B-tree's child then commits that.
MOVER = """if True:
    import array, itertools, os, random, sys, zlib
    file = os.open(sys.argv[1], os.O_RDWR)
    is_filtered, free, *words = map(int, sys.argv[2:])
    chunks = [[child, address, array.array("i", [ord(name)] * 500)]
              for child, address, name in zip(words[::2], words[1::2], "ab")]
    parent = os.getppid()
    print(flush=True)
    for number in itertools.takewhile(lambda _: os.getppid() == parent, itertools.count()):
        chunk = random.choice(chunks)
        chunk[2][0] = number
        os.pwrite(file, zlib.compress(chunk[2], 0) if is_filtered else chunk[2], free)
        os.pwrite(file, free.to_bytes(8, "little"), chunk[0])
        chunk[1], free = free, chunk[1]
    """


class Followed(PackageCase):
    def test_a_flushing_writer_of_any_format(self):
        numbers, gzip = np.arange(900, dtype="i4"), {"compression": "gzip"}
        strings = np.array([b"%d" % number for number in numbers], h5py.string_dtype())
        cases = (None, numbers, {}), (None, numbers, gzip), ("latest", numbers, gzip), (None, strings, {})
        for libver, values, options in cases:
            with self.subTest(libver=libver, dtype=values.dtype, **options), \
                    h5py.File(self.path, "w", libver=libver) as file:
                self.follow_appends(file, values, {"maxshape": (None,), "chunks": (4,), **options})

    def follow_appends(self, file, values, options):
        """A second dataset takes the places that the first one's chunks leave."""
        first, second = (file.create_dataset(name, (0,), values.dtype, **options) for name in "ab")
        file.flush()
        reader = self.open(swmr=True)
        dataset = reader["a"]
        for length in range(18, len(values), 18):
            first.resize((length,))
            first[-18:] = values[length - 18:length]
            second.resize((length,))
            second[-18:] = values[:18]
            file.attrs["length"] = length
            file.create_group(str(length))
            file.flush()
            self.assertEqual(dataset[...].tolist(), values[:length - 18].tolist())
            dataset.refresh()
            self.assertEqual(dataset[...].tolist(), values[:length].tolist())
            self.assertEqual((reader.attrs["length"], len(reader)), (length, 2 + length // 18))

    def test_a_virtual_dataset_grows_with_its_source(self):
        with h5py.File(self.tmp / "source.h5", "w") as source:
            written = source.create_dataset("d", data=[0], dtype="i4", maxshape=(None,), chunks=(4,),
                                            compression=1)
            source.flush()
            layout = h5py.VirtualLayout((1,), "i4", maxshape=(None,))
            unlimited = slice(0, h5py.h5s.UNLIMITED)
            layout[unlimited] = h5py.VirtualSource("source.h5", "d", (1,), maxshape=(None,))[unlimited]
            with h5py.File(self.path, "w") as file:
                file.create_virtual_dataset("v", layout)
            dataset = self.open(swmr=True)["v"]
            for length in range(2, 20):
                written.resize((length,))
                written[-1] = length - 1
                source.flush()
                dataset.refresh()
                self.assertEqual(dataset[...].tolist(), list(range(length)))

    def test_chunks_that_move_under_a_read(self):
        for options in {}, {"compression": "gzip", "compression_opts": 0}:
            with self.subTest(**options):
                self.follow_moving_chunks(options)

    def follow_moving_chunks(self, options):
        words = []
        with h5py.File(self.path, "w") as file:
            chunks = [file.create_dataset(name, data=np.full(500, ord(name), "i4"), chunks=(500,), **options)
                      for name in "ab"]
            file["spare"] = np.zeros(600, "i4")
            file.flush()
            free, chunks = file["spare"].id.get_offset(), [dataset.id.get_chunk_info(0) for dataset in chunks]
        self.assertEqual(chunks[0].size, chunks[1].size)
        for chunk in chunks:
            key_and_child = struct.pack("<IIQQQ", chunk.size, 0, 0, 0, chunk.byte_offset)
            words += self.path.read_bytes().index(key_and_child) + 24, chunk.byte_offset
        dataset = self.open(swmr=True)["a"]
        arguments = map(str, [self.path, int(bool(options)), free, *words])
        with subprocess.Popen([sys.executable, "-c", MOVER, *arguments], stdout=subprocess.PIPE) as mover:
            try:
                mover.stdout.readline()
                for _ in range(ROUNDS):
                    dataset.refresh()
                    self.assertEqual(np.unique(dataset[...][1:]).tolist(), [ord("a")])
            finally:
                mover.kill()
