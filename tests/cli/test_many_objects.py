"""Groups of many objects and arrays of many references, which `dump` prints on several threads."""
import re

import h5py
import numpy as np
from harness import Case, peak_megabytes, run


def write_crowd(path):
    """Small datasets, and here and there each thing that depends on what was printed before."""
    with h5py.File(path.with_name("other.h5"), "w") as f:
        f["inner/x"] = [1, 2, 3]
    with h5py.File(path, "w") as f:
        f["type"] = np.dtype("i2")
        for g in range(60):
            group = f.create_group(f"g{g:02}")
            for d in range(1000 if g == 30 else 60):
                group.create_dataset(f"d{d:03}", data=np.arange(d % 20) + g).attrs["name"] = f"{g}/{d}"
        f["g07/again"] = f["g03/d001"]
        f["g08/before"] = f["g50/d001"]
        f["g11/up"] = f["/"]
        f["g13/cousin"] = f["g14"]
        f["g17/large"] = np.arange(50_000)
        f["g19/pointers"] = np.array([f["g17/large"].ref, f["g01"].ref], h5py.ref_dtype)
        f["g21/outside"] = f["g41/outside"] = h5py.ExternalLink("other.h5", "/inner")
        f["g30/d500x"] = f["g30/d100"]
        f.create_dataset("g33/typed", data=[5], dtype=f["type"])
        chunked = f.create_dataset("g45/summed", data=np.arange(8), chunks=(4,), fletcher32=True)
        return chunked.id.get_chunk_info(1).byte_offset


class ManyObjects(Case):
    def setUp(self):
        super().setUp()
        self.file = self.tmp / "crowd.h5"
        self.chunk_offset = write_crowd(self.file)

    def test_each_object_is_printed_once_and_in_order(self):
        text = self.output("dump", "--threads=4", self.file).decode()
        expected = [f"{g}/{d}" for g in range(60) for d in range(1000 if g == 30 else 60)]
        expected.remove("50/1")
        expected.insert(expected.index("8/0"), "50/1")
        early = [f"14/{d}" for d in range(60)]
        expected = [name for name in expected if name not in early]
        expected[expected.index("13/0"):expected.index("13/0")] = early
        self.assertEqual(re.findall(r'\(0\): "(.*)"', text), expected)
        self.assertEqual(re.findall(r'HARDLINK "(.*)"', text),
                         ["/g03/d001", "/", "/g13/cousin", "/g30/d100", "/inner", "/g08/before"])

    def test_text_and_messages_do_not_depend_on_the_threads(self):
        with open(self.file, "r+b") as file:
            file.seek(self.chunk_offset)
            file.write(b"\xff")
        for options in ([], ["-H"], ["-p", "-z", "descending"], ["-g", "g30", "-g", "/"], ["-y", "-w", "30"],
                        ["-n"], ["--contents=1"], ["-x", "-H"], ["-x"]):
            one, many = (run("dump", f"--threads={n}", *options, self.file) for n in (1, 4))
            self.assertEqual((many.returncode, many.stderr), (one.returncode, one.stderr))
            self.assertEqual(many.stdout, one.stdout)
        self.assertIn(b"/g45/summed: lost 4 values", many.stderr)


class UnnamedTypes(Case):
    """They come first, but are sought only once a dataset has a committed type or much text is waiting."""

    def dumps(self, write_before):
        file = self.tmp / "late.h5"
        with h5py.File(file, "w") as f:
            write_before(f)
            f["type"] = np.dtype("i2")
            f["type"].attrs["note"] = 5
            f.create_dataset("z/typed", data=[5], dtype=f["type"])
            f["z/dangling"] = h5py.SoftLink("/nowhere")
            address = h5py.h5o.get_info(f["type"].id).addr
            del f["type"]
        whole = self.output("dump", "--threads=3", file)
        self.assertEqual(whole.split(b"\n")[2], b'   DATATYPE "#%d" H5T_STD_I16LE;' % address)
        self.assertEqual(whole, self.output("dump", "-g", "/", file))  # which looks for them at once
        self.assertEqual(self.output("dump", "--threads=3", "-n", file).split(b"\n")[2],
                         b" datatype   /#%d" % address)
        xml = self.output("dump", "--threads=3", "-x", file)
        self.assertIn(
            b'<hdf5:NamedDataType Name="#%d" OBJ-XID="xid_%d"' % (address, 2**64 - 2), xml.split(b"\n")[3]
        )
        self.assertIn(b'LinkName="dangling" OBJ-XID="xid_%d"' % (2**64 - 3), xml)
        return whole

    def test_after_many_objects(self):
        self.dumps(lambda f: [f.create_dataset(f"a/{i}", data=[i]) for i in range(2000)])

    def test_after_a_large_dataset(self):
        self.dumps(lambda f: f.create_dataset("a", data=np.arange(100_000)))

    def test_after_more_text_than_is_held_back(self):
        text = self.dumps(lambda f: [f.create_dataset(f"a/{i}", (2000,), "S100") for i in range(25)])
        self.assertGreater(len(text), 16 << 20)


class PathIndex(Case):
    """The walk that finds each object's first path, which also runs on several threads."""

    def first_paths(self, write, *options):
        file = self.tmp / "maze.h5"
        with h5py.File(file, "w") as f:
            write(f)
        text = self.output("dump", "--threads=4", *options, file)
        self.assertEqual(text, self.output("dump", "--threads=1", *options, file))
        return re.findall(r'HARDLINK "(.*)"', text.decode())

    def test_a_group_that_was_seen_before_is_passed_over(self):
        def write(f):
            for g in range(1500):
                f.create_group(f"g{g:04}/inner/deepest")
            f["g0700/early"] = f["g1400/inner"]
            f["g0900/late"] = f["g0100"]
            f["g1450/leaf"] = f["g1400/inner/deepest"]
            f["g1499/last"] = f["g0901/inner"]
        self.assertEqual(self.first_paths(write),
                         ["/g0100", "/g0700/early", "/g0700/early/deepest", "/g0901/inner"])
        self.assertEqual(self.first_paths(write, "-z", "descending"),
                         ["/g1450/leaf", "/g1499/last", "/g1400/inner", "/g0900/late"])

    def test_every_group_may_lead_back_to_the_root(self):
        def write(f):
            for g in range(3000):
                f.create_group(f"g{g:04}")["up"] = f["/"]
            f["z"] = f["g2999"]
        self.assertEqual(self.first_paths(write), ["/"] * 3000 + ["/g2999"])
        # A thread that lists the root at each turn of the loop needs gigabytes.
        self.assertLess(peak_megabytes("dump", "--threads=4", self.tmp / "maze.h5"),
                        peak_megabytes("dump", "--threads=1", self.tmp / "maze.h5") + 400)


class Warnings(Case):
    def test_each_comes_once_and_in_order(self):
        file = self.tmp / "miscounted.h5"
        with h5py.File(file, "w") as f:
            datasets = [f.create_dataset(f"d{i:04}", data=[i]) for i in range(2000)]
            f["pointers"] = np.array([datasets[700].ref] * 2, h5py.ref_dtype)
            headers = [h5py.h5o.get_info(d.id).addr for d in datasets[100::150]]
        data = bytearray(file.read_bytes())
        for header in headers:
            data[header + 2] += 1  # the number of its messages
        file.write_bytes(data)
        for threads in (1, 4):
            done = run("dump", f"--threads={threads}", file)
            self.assertEqual([int(at) for at in re.findall(rb"at offset (\d+)", done.stderr)], headers)


class ManyReferences(Case):
    def setUp(self):
        super().setUp()
        self.file = self.tmp / "cells.h5"

    def assert_same_on_any_threads(self, *options):
        one, many = (run("dump", f"--threads={n}", "-d", "cells", *options, self.file) for n in (1, 4))
        self.assertEqual((many.returncode, many.stderr), (one.returncode, one.stderr))
        self.assertEqual(many.stdout, one.stdout)
        return many

    def test_scattered_and_repeated_targets_come_in_the_order_of_the_array(self):
        order = np.random.default_rng(1).integers(0, 1000, 20_000)  # more than one slab
        with h5py.File(self.file, "w") as f:
            targets = [f.create_dataset(f"t/{i}", data=[7 * i]).ref for i in range(1000)]
            f["cells"] = np.array([targets[i] for i in order], h5py.ref_dtype)
        text = self.output("dump", "--threads=4", "-d", "cells", self.file).decode()
        self.assertEqual(re.findall(r'/t/(\d+)"\s+DATA {\s+\(0\): (\d+)', text),
                         [(str(i), str(7 * i)) for i in order])

    def test_targets_with_more_text_than_is_held(self):
        with h5py.File(self.file, "w") as f:
            targets = [f.create_dataset(f"t/{i}", data=np.arange(500) + i).ref for i in range(2800)]
            f["cells"] = np.array(targets[::-1], h5py.ref_dtype)
        self.assertEqual(self.assert_same_on_any_threads().stdout.count(b"DATA {"), 2801)

    def test_a_warning_from_the_threads_of_a_target_comes_in_its_turn(self):
        with h5py.File(self.file, "w") as f:
            targets = [f.create_dataset(f"t/{i}", data=[i]).ref for i in range(260)]
            for i in range(10):
                odd = f.create_dataset(f"odd/{i}", data=["x"] * 4000, chunks=(2,), compression="gzip")
                odd.id.write_direct_chunk((3000,), odd.id.read_direct_chunk((3000,))[1] + b"junk")
                targets = [odd.ref, *targets, odd.ref]
            f["cells"] = np.array(targets, h5py.ref_dtype)
        for _ in range(5):
            self.assertEqual(self.assert_same_on_any_threads().stderr.count(b"warning"), 20)

    def test_a_loss_in_one_target_does_not_silence_the_warning_of_another(self):
        with h5py.File(self.file, "w") as f:
            lost, empty = f.create_dataset("a", data="text").ref, f.create_dataset("b", data="").ref
            others = [f.create_dataset(f"t/{i}", data=[i]).ref for i in range(300)]
            f["cells"] = np.array([empty, lost, empty, *others], h5py.ref_dtype)
        self.file.write_bytes(self.file.read_bytes().replace(b"GCOL", b"XCOL"))
        self.assertEqual(self.assert_same_on_any_threads().stderr.count(b"empty value has no heap object"), 2)

    def test_text_and_messages_do_not_depend_on_the_threads(self):
        with h5py.File(self.file, "w") as f:
            cells = f.create_dataset("cells", (700,), h5py.ref_dtype)
            targets = [f.create_dataset(f"t/{i}", data=f"text {i}" if i % 2 else [i]).ref for i in range(690)]
            summed = f.create_dataset("summed", data=np.arange(8), chunks=(4,), fletcher32=True)
            offset = summed.id.get_chunk_info(1).byte_offset
            f["inner"] = np.array([cells.ref] + targets[:300], h5py.ref_dtype)
            f["large"] = np.arange(50_000)
            f["type"] = np.dtype("i2")
            f["gone"] = 1
            unusual = [f[name].ref for name in "summed summed inner large type gone t cells".split()]
            cells[:698] = np.array(targets[400:] + unusual + targets[:400], h5py.ref_dtype)
            del f["gone"]
        with open(self.file, "r+b") as file:
            file.seek(offset)
            file.write(b"\xff")
        for options in (["--compat=1.10"], ["-y", "-w", "30"], ["-M", "0,2"], []):
            done = self.assert_same_on_any_threads(*options)
        self.assertEqual(done.stderr.count(b"/summed: lost 4 values"), 2)
        self.assertEqual(done.stdout.count(b"NULL\n"), 2)
