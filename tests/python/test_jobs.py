"""check, diff, repack and recover, beside the commands of the same names."""
import dataclasses
import io
import json
import os
import shutil
import signal
import threading
import zlib

import h5py
import numpy as np
from harness import run
from surgery import Patient

import h5quill
from package_case import PackageCase

GRID = np.arange(600.0).reshape(20, 30)


class JobCase(PackageCase):
    def write(self, name, change=lambda file: None):
        with h5py.File(self.tmp / name, "w") as file:
            file.create_dataset("run/grid", data=GRID, chunks=(5, 30), fletcher32=True).attrs["units"] = "m"
            file["count"] = np.int32(3)
            change(file)
        return self.tmp / name

    def damaged(self):
        path = self.write("damaged.h5")
        Patient(path).flip(self.open(path)["run/grid"].id.get_chunk_info(1).byte_offset).save(path)
        return path

    def assert_has_keys(self, found, expected):
        """Each key of the JSON is an attribute with its value."""
        if isinstance(expected, dict):
            for key, value in expected.items():
                self.assert_has_keys(getattr(found, key), value)
        elif isinstance(expected, list):
            for pair in zip(found, expected, strict=True):
                self.assert_has_keys(*pair)
        else:
            self.assertEqual(found, expected)

    def assert_as_command(self, report, *command):
        self.assert_has_keys(report, json.loads(run(*command, "--json").stdout))
        self.assertRaisesRegex(TypeError, "neither true nor false", bool, report)


class Check(JobCase):
    def test_reports_are_those_of_the_command(self):
        dangling = self.write("dangling.h5", lambda file: file.update(gone=h5py.SoftLink("/nowhere")))
        cases = {self.write("sound.h5"): "sound", dangling: "sound", self.damaged(): "damaged",
                 self.tmp / "absent.h5": "unchecked"}
        for path, verdict in cases.items():
            report = h5quill.check(path)
            self.assertEqual(report.verdict, verdict)
            self.assert_as_command(report, "check", path)

    def test_every_kind_of_source(self):
        path = self.damaged()
        image = io.BytesIO(path.read_bytes())
        for source in (str(path), bytes(path), image, self.enterContext(open(path, "rb")), self.open(path),
                       self.open(image)):
            finding, = h5quill.check(source, threads=2, memory=1 << 20).findings
            self.assertEqual((finding.path, finding.values, finding.first), ("/run/grid", 150, [5, 0]))
        self.assertEqual(h5quill.check(path, exclude="/run/*").verdict, "sound")

    def test_the_exception_of_a_file_object_comes_through(self):
        class Failing(io.BytesIO):
            def read(self, count):
                raise ConnectionResetError

        self.assertRaises(ConnectionResetError, h5quill.check, Failing(self.damaged().read_bytes()))


class Diff(JobCase):
    def setUp(self):
        def change(file):
            file["run/grid"][2, 3] += 0.5
            file["run/grid"].attrs["units"] = ["m", "s"]
            file[b"caf\xe9"] = 1
            del file["count"]
            file["count"] = np.int64(3)

        super().setUp()
        self.a, self.b = self.write("a.h5"), self.write("b.h5", change)

    def test_results_are_those_of_the_command(self):
        cases = [({}, []), ({"abs": 0.5}, ["--abs", 0.5]), ({"rel": 0.1}, ["--rel", 0.1]),
                 ({"exclude": ["caf*", "run"], "ignore_types": True},
                  ["--exclude", "caf*", "--exclude", "run", "--ignore-types"]),
                 ({"path": "run", "ignore_attr": "units"}, ["run", "--ignore-attr", "units"]),
                 ({"path": "count", "path_in_b": "run/grid"}, ["count", "run/grid"])]
        for keywords, options in cases:
            with self.subTest(options):
                result = h5quill.diff(self.a, self.b, **keywords)
                self.assert_as_command(result, "diff", self.a, self.b, *options)
                text = run("diff", self.a, self.b, *options).stdout.decode(errors="backslashreplace")
                self.assertEqual(str(result), text)
        self.assertEqual(len(h5quill.diff(self.a, self.b, quiet=True).differences), 1)

    def test_open_objects_and_file_objects(self):
        a, b = self.open(self.a), self.open(self.b)
        for sides in ((a["run"], b["run"]), (a["run/grid"], b["run/grid"]), (a, self.b, "run"),
                      (io.BytesIO(self.a.read_bytes()), self.b, "/run")):
            difference, = h5quill.diff(*sides, ignore_attr="*").differences
            self.assertEqual((difference.path, difference.largest),
                             ("/run/grid", h5quill.Mismatch([2, 3], "", 63, 63.5)))
        self.assertTrue(a and b)

    def test_fields(self):
        with h5quill.File.in_memory() as file:
            for name, stamp in ("a", 1), ("b", 2):
                file[name] = np.array([(5, stamp)], [("count", "i4"), ("stamp", "i8")])
            self.assertEqual([h5quill.diff(file["a"], file["b"], fields=fields).equal
                              for fields in ("count", ["count", "stamp"], ())], [True, False, False])

    def test_folders(self):
        for name, path in (("one", self.a), ("two", self.b)):
            (self.tmp / name).mkdir()
            shutil.copy(path, self.tmp / name / "run.h5")
        shutil.copy(self.a, self.tmp / "one")
        folders = self.tmp / "one", self.tmp / "two"
        self.assert_as_command(h5quill.diff(*folders), "diff", *folders)

    def test_assert_equal(self):
        h5quill.assert_equal(self.a, self.b, "run", abs=0.5, ignore_attr="units")
        with self.assertRaisesRegex(AssertionError, r"/run/grid: 1 of 600 values differ"):
            h5quill.assert_equal(self.a, self.b)
        with self.assertRaisesRegex(AssertionError, "checksum"):
            h5quill.assert_equal(self.a, self.damaged())

    def test_what_cannot_be_compared_raises(self):
        self.assertRaisesRegex(FileNotFoundError, "absent.h5", h5quill.diff, self.a, self.tmp / "absent.h5")
        self.assertRaisesRegex(ValueError, "nowhere", h5quill.diff, self.a, self.b, "nowhere")
        self.assertRaises(ValueError, h5quill.diff, self.a, self.b, abs=-1)
        self.assertRaises(ValueError, h5quill.diff, self.a, self.b, exclude="a\0b")


class Copies(JobCase):
    def test_repack_writes_what_the_command_does(self):
        source, ours, theirs = self.write("a.h5"), self.tmp / "ours.h5", self.tmp / "theirs.h5"
        cases = [({}, []), ({"only": "run"}, ["--only", "run"]), ({"exclude": ["run"]}, ["--exclude", "run"]),
                 ({"compress": "gzip:4", "chunks": (7, None)}, ["--compress", "gzip:4", "--chunks", "7xall"]),
                 ({"chunks": {"run/grid": (2, 2)}}, ["--chunks", "run/grid=2x2"]),
                 ({"chunks": ["3x3"], "inline": True}, ["--chunks", "3x3", "--inline"])]
        for keywords, options in cases:
            self.output("repack", "--force", source, theirs, *options)
            for given in (source, self.open(source), io.BytesIO(source.read_bytes())):
                h5quill.repack(given, ours, force=True, **keywords)
                self.assertEqual(ours.read_bytes(), theirs.read_bytes(), options)

    def test_a_repack_that_fails_leaves_nothing(self):
        source, target = self.write("a.h5"), self.tmp / "new.h5"
        self.assertRaisesRegex(ValueError, "gzipp", h5quill.repack, source, target, compress="gzipp")
        self.assertRaisesRegex(ValueError, "absent", h5quill.repack, source, target, only="absent")
        self.assertRaisesRegex(OSError, "/run/grid.*checksum", h5quill.repack, self.damaged(), target)
        self.assertRaises(TypeError, h5quill.repack, self.open(source)["run"], target)
        self.assertRaises(FileNotFoundError, h5quill.repack, self.tmp / "absent.h5", target)
        self.assertFalse(target.exists())

    def test_no_file_is_replaced_unasked_and_never_the_source(self):
        source, other = self.write("a.h5"), self.damaged()
        before = source.read_bytes(), other.read_bytes()
        for job in (h5quill.repack, h5quill.recover):
            self.assertRaises(FileExistsError, job, source, other)
            file = self.enterContext(open(source, "rb"))
            for given in (source, self.open(source), file, self.open(file)):
                with self.subTest(job=job, given=given), self.assertRaises((OSError, ValueError)):
                    job(given, source, force=True)
        self.assertEqual((source.read_bytes(), other.read_bytes()), before)

    def test_recover_reports_as_the_command_does(self):
        source, target = self.damaged(), self.tmp / "new.h5"
        report = h5quill.recover(source, target)
        self.assertEqual((report.verdict, report.incomplete), ("part", 1))
        self.assert_same(self.open(target)["run/grid"][10:], GRID[10:])
        self.assert_as_command(report, "recover", "--force", source, target)
        from_memory = h5quill.recover(io.BytesIO(source.read_bytes()), target, force=True)
        self.assertEqual(dataclasses.replace(from_memory, source=report.source), report)


class Running(JobCase):
    def long_jobs(self):
        """Each takes a second or more, as its 500 chunks expand to 16 MiB apiece."""
        for name, level in (("a.h5", 6), ("b.h5", 2)):
            with h5py.File(self.tmp / name, "w") as file:
                dataset = file.create_dataset("d", (500, 16 << 20), "u1", chunks=(1, 16 << 20),
                                              compression="gzip")
                stored = zlib.compress(bytes(16 << 20), level)
                for row in range(500):
                    dataset.id.write_direct_chunk((row, 0), stored)
        a, b, target = self.tmp / "a.h5", self.tmp / "b.h5", self.tmp / "new.h5"
        return [(h5quill.check, a), (h5quill.diff, a, b), (h5quill.repack, a, target),
                (h5quill.recover, a, target)]

    def test_a_signal_or_the_progress_function_stops_each_job(self):
        former_handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGALRM, former_handler)
        for job, *arguments in self.long_jobs():
            told = []

            def give_up(done, total):
                told.append((done, total, threading.current_thread()))
                if done:
                    raise TimeoutError

            with self.subTest(job):
                self.assertRaises(TimeoutError, job, *arguments, progress=give_up, threads=1)
                done, total, thread = told[-1]
                self.assertTrue(done != total and thread is threading.current_thread())
                signal.setitimer(signal.ITIMER_REAL, 0.05)
                self.assertRaises(KeyboardInterrupt, job, *arguments, threads=1)
                self.assertEqual(sorted(os.listdir(self.tmp)), ["a.h5", "b.h5"])

    def test_progress_ends_at_its_total(self):
        told = []
        h5quill.check(self.write("a.h5"), progress=lambda *figures: told.append(figures))
        self.assertTrue(told[-1][0] == told[-1][1] > 0)
