"""Numbers whose bits mean more than their datatype says: the times of PyTables, and data in padding."""
import io
import json

import h5py
import numpy as np
from harness import Case, run


def write_raw(f, name, datatype, values):
    dataset = h5py.h5d.create(f.id, name.encode(), datatype, h5py.h5s.create_simple((len(values),)))
    dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, values, mtype=datatype)
    return f[name]


class Times(Case):
    # Seconds are in the high half and microseconds in the low half, both signed.
    SECONDS = [1600000000.25, -1.5, 0.000001]
    STORED = [1600000000 << 32 | 250000, -1 << 32 | -500000 & 0xffffffff, 1]

    def setUp(self):
        super().setUp()
        self.file = self.tmp / "times.h5"
        with h5py.File(self.file, "w") as f:
            row = h5py.h5t.create(h5py.h5t.COMPOUND, 12)
            row.insert(b"when", 0, h5py.h5t.UNIX_D64LE)
            row.insert(b"day", 8, h5py.h5t.UNIX_D32LE)
            rows = np.array([(stored, 7) for stored in self.STORED], "<i8,<i4")
            write_raw(f, "table", row, rows).attrs["CLASS"] = np.bytes_("TABLE")
            write_raw(f, "big", h5py.h5t.UNIX_D64BE, np.array(self.STORED, ">i8")).attrs["CLASS"] = "EARRAY"
            write_raw(f, "unmarked", h5py.h5t.UNIX_D64LE, np.array(self.STORED, "<i8"))
            f.copy("unmarked", "foreign")
            f["foreign"].attrs["CLASS"] = "IMAGE"

    def export(self, *args):
        return self.output("export", self.file, *args)

    def test_a_marked_dataset_gives_seconds_in_every_format(self):
        self.assertEqual(self.export("table"), b"when,day\n1600000000.25,7\n-1.5,7\n1e-06,7\n")
        self.assertEqual(json.loads(self.export("big", "--format=json")), self.SECONDS)
        table = np.load(io.BytesIO(self.export("table", "--format=npy")))
        self.assertEqual(table["when"].tolist(), self.SECONDS)

    def test_any_other_gives_the_stored_integer(self):
        for name in "unmarked", "foreign":
            self.assertEqual(json.loads(self.export(name, "--format=json")), self.STORED)

    def test_stats_counts_seconds(self):
        found = json.loads(self.output("stats", "--json", self.file))
        self.assertEqual([(item["path"], item["min"], item["max"]) for item in found],
                         [("/big", -1.5, 1600000000.25), ("/table", -1.5, 1600000000.25)])


class Padding(Case):
    def write(self, name, *words):
        datatype = h5py.h5t.STD_I8LE.copy()
        datatype.set_size(15)
        datatype.set_precision(8)
        with h5py.File(self.tmp / name, "w") as f:
            write_raw(f, "names", datatype, np.array(words, "S15"))
        return self.tmp / name

    def test_every_command_that_reads_the_values_warns(self):
        file = self.write("a.h5", b"c", b"chrA")
        for command, *more in ["export", "names"], ["stats"], ["dump"], ["check"]:
            done = run(command, file, *more)
            self.assertEqual(done.returncode, 0)
            self.assertEqual((done.stdout + done.stderr).count(b"outside their precision"), 1, command)

    def test_the_warning_says_how_to_get_the_bytes(self):
        file = self.write("a.h5", b"chrA")
        self.assertIn(b"dump -b FILE -o OUT", run("export", file, "names").stderr)
        run("dump", "-b", "FILE", "-o", self.tmp / "out", "-d", "names", file)
        self.assertEqual((self.tmp / "out").read_bytes(), b"chrA".ljust(15, b"\0"))

    def test_nbit_does_not_drop_those_bytes(self):
        file, copy, out = self.write("a.h5", b"chrA", b"c"), self.tmp / "copy.h5", self.tmp / "out"
        self.assertEqual(run("repack", "--compress=nbit", "--chunks=1", file, copy).returncode, 0)
        run("dump", "-b", "FILE", "-o", out, "-d", "names", copy)
        self.assertEqual(out.read_bytes(), b"chrA".ljust(15, b"\0") + b"c".ljust(15, b"\0"))
        with h5py.File(copy) as f:
            self.assertEqual([f["names"].id.get_chunk_info(i).size for i in range(2)], [15, 2])

    def test_diff_compares_those_bytes(self):
        a, b = self.write("a.h5", b"chrA", b"chrB"), self.write("b.h5", b"chrX", b"chrB")
        done = run("diff", "--json", a, b)
        found, = json.loads(done.stdout)["differences"]
        self.assertEqual((done.returncode, found["count"], found["first"][0]["index"]), (1, 1, [0]))

    def test_empty_padding_gets_no_warning(self):
        self.assertEqual(self.output("export", self.write("a.h5", b"c"), "names"), b"99\n")
