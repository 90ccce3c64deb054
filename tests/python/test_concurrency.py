"""Pickles, forks, threads and signals."""
import copy
import io
import multiprocessing
import os
import pickle
import signal
import threading
import time
import unittest
import zlib
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
from harness import is_sanitized
from scripted_server import ScriptedServer

import h5quill
from package_case import PackageCase

VALUES = np.arange(200_000).reshape(2000, 100)


def sum_of_row(dataset, row):
    return dataset[row].sum()


class Scaled(h5quill.Dataset):
    def __getitem__(self, key):
        return super().__getitem__(key) * self.factor


class Pickles(PackageCase):
    def serve(self, script):
        server = ScriptedServer(script)
        self.addCleanup(server.stop)
        return server

    def open_url(self, url, **options):
        try:
            return self.open(url, **options)
        except OSError as error:
            if "libcurl" not in str(error):
                raise
            self.skipTest("this build reads no URLs")

    def test_an_error_from_opening_a_url_names_it_without_secrets(self):
        for status, kind in (404, FileNotFoundError), (403, OSError):
            url = self.serve(lambda request: request.reply(status)).url + "/run.h5"
            with self.assertRaises(kind) as caught:
                self.open_url(url.replace("://", "://me:SECRET@") + "?sig=SECRET")
            self.assertIn(url + ": ", str(caught.exception))
            self.assertNotIn("SECRET", str(caught.exception))

    def test_each_kind_of_object(self):
        with h5py.File(self.tmp / "other.h5", "w") as other:
            other["far"] = 2
        with self.writing() as file:
            file["g/d"], file["t"], file.attrs["a"] = [1], np.dtype("i2"), 3
            file["link"] = h5py.ExternalLink("other.h5", "/far")
        for item in (self.file, *map(self.file.get, ["/", "g", "g/d", "t", "link"])):
            for copied in (pickle.loads(pickle.dumps(item)), copy.deepcopy(item)):
                self.assertEqual((type(copied), copied, copied.name), (type(item), item, item.name))
                copied.file.close()
        self.assertEqual(pickle.loads(pickle.dumps(self.file.attrs))["a"], 3)
        self.assertEqual(pickle.loads(pickle.dumps(self.file["g/d"].astype("f4")))[0], 1)
        self.assertEqual(self.file[pickle.loads(pickle.dumps(self.file["g"].ref))].name, "/g")

    def test_a_relative_name_survives_a_change_of_folder(self):
        self.dataset(VALUES)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.tmp)
        dataset = self.open("file.h5")["d"]
        os.chdir("/")
        self.assertEqual(pickle.loads(pickle.dumps(dataset))[1, 1], 101)

    def test_a_file_like_object_is_refused(self):
        self.dataset(1)
        file = self.open(io.BytesIO(self.path.read_bytes()))
        self.assertRaisesRegex(TypeError, "path or URL", pickle.dumps, file)

    def test_a_url_pickles_without_credentials(self):
        self.dataset(VALUES)
        image = self.path.read_bytes()
        server = self.serve(lambda request: request.serve(image))
        file = self.open_url(server.url + "/file.h5?key=SECRET", bearer_token="SECRET", threads=1)
        self.assertEqual(server.requests[0][1]["Authorization"], "Bearer SECRET")
        pickled = pickle.dumps(file["d"])
        self.assertNotIn(b"SECRET", pickled)
        self.assertNotIn("SECRET", file.filename + repr(file))
        self.assertEqual(pickle.loads(pickled)[1, 1], 101)

    def test_a_query_that_chose_the_file_is_not_dropped_in_silence(self):
        def image_of(values):
            with self.writing() as file:
                file["d"] = values
            self.file.close()
            return self.path.read_bytes()

        # One differs from the default in its first bytes, and the other only in its last and its ETag.
        changed = VALUES.copy()
        changed[-1] = 0
        versions = {"": (image_of(VALUES), "a"), "id=2": (image_of(-VALUES), "a"),
                    "v=2": (image_of(changed), "b")}

        def serve_version(request):
            image, tag = versions[request.path.partition("?")[2]]
            request.serve(image, ETag=tag)

        url = self.serve(serve_version).url + "/get"
        pickles = {query: pickle.dumps(self.open_url(f"{url}?{query}")["d"]) for query in ("id=2", "v=2")}
        self.assertNotEqual(*pickles.values())
        for pickled in pickles.values():
            self.assertRaisesRegex(OSError, "query.*another file", pickle.loads, pickled)

    def test_a_changed_file_has_another_pickle_and_a_replaced_one_none(self):
        dataset = self.dataset(VALUES)
        first = pickle.dumps(dataset)
        self.assertEqual(pickle.dumps(self.open()["d"]), first)
        os.utime(self.path, (0, 0))
        self.assertNotEqual(pickle.dumps(self.open()["d"]), first)
        self.path.rename(self.tmp / "old.h5")
        self.dataset(-VALUES)
        self.assertRaisesRegex(OSError, "taken its name", pickle.dumps, dataset)

    def test_a_pickle_changes_with_every_file_that_holds_values(self):
        def virtual(file, source):
            layout = h5py.VirtualLayout(VALUES.shape, VALUES.dtype)
            layout[:] = h5py.VirtualSource(self.tmp / source, "d", VALUES.shape)
            file.create_virtual_dataset("d", layout)

        for name, options in (("source.h5", {}), ("family%d.h5", {"driver": "family", "memb_size": 1 << 20}),
                              ("split", {"driver": "split"})):
            with h5py.File(self.tmp / name, "w", **options) as file:
                file["d"] = VALUES
        with h5py.File(self.tmp / "raw.h5", "w") as file:
            file.create_dataset("d", data=VALUES, external=str(self.tmp / "raw.bin"))
        for name, source in (("virtual.h5", "source.h5"), ("nested.h5", "virtual.h5"), ("both.h5", "raw.h5")):
            with h5py.File(self.tmp / name, "w") as file:
                virtual(file, source)

        cases = {"virtual.h5": "source.h5", "nested.h5": "source.h5", "raw.h5": "raw.bin",
                 "both.h5": "raw.bin", "family%d.h5": "family1.h5", "split": "split-r.h5"}
        for seconds, (name, holder) in enumerate(cases.items()):
            with self.subTest(name):
                first = pickle.dumps(self.open(self.tmp / name)["d"])
                self.assertEqual(pickle.dumps(pickle.loads(first)), first)
                os.utime(self.tmp / holder, (seconds, seconds))
                self.assertNotEqual(pickle.dumps(self.open(self.tmp / name)["d"]), first)

    def test_the_objects_of_one_pickle_share_their_file(self):
        with self.writing() as file:
            for number in range(50):
                file[str(number)] = number
        pickled = pickle.dumps([self.file[str(number)] for number in range(50)])
        before = len(os.listdir("/dev/fd"))
        first, second = pickle.loads(pickled), pickle.loads(pickled)
        self.assertLessEqual(len(os.listdir("/dev/fd")), before + 2)
        first[0].file.close()
        self.assertFalse(first[1])
        self.assertEqual([dataset[()] for dataset in second], list(range(50)))

    def test_only_a_deep_copy_outlives_the_file(self):
        dataset = self.dataset(VALUES)
        shallow, deep = copy.copy(dataset), copy.deepcopy(dataset)
        self.assertEqual(shallow[1, 1], 101)
        self.file.close()
        self.assertFalse(shallow)
        self.assertEqual(deep[1, 1], 101)

    def test_references_in_every_protocol(self):
        with self.writing() as file:
            file["d"] = VALUES
            file.attrs["region"] = file["d"].regionref[1:2, 1:2]
        for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
            pickled = pickle.dumps((self.file["d"], self.file.attrs["region"]), protocol)
            dataset, region = pickle.loads(pickled)
            self.assertEqual(dataset[region].tolist(), [[101]])

    def test_a_subclass_keeps_its_attributes(self):
        scaled = Scaled(self.dataset(VALUES).id)
        scaled.factor = 2
        self.assertEqual(pickle.loads(pickle.dumps(scaled))[1, 1], 202)

    def test_a_pool_of_new_processes(self):
        dataset = self.dataset(VALUES)
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            self.assertEqual(pool.apply(sum_of_row, (dataset, 7)), VALUES[7].sum())


class Threads(PackageCase):
    def slow_dataset(self):
        """Reading its first column decodes 8 GB, which takes seconds."""
        with self.writing() as file:
            dataset = file.create_dataset("d", (2000, 1 << 22), "u1", chunks=(1, 1 << 22), compression="gzip")
            stored = zlib.compress(bytes(1 << 22))
            for row in range(len(dataset)):
                dataset.id.write_direct_chunk((row, 0), stored)
        return self.file["d"]

    def test_many_threads_share_a_file(self):
        with self.writing() as file:
            file.create_dataset("d", data=VALUES, chunks=(50, 50), compression="gzip")
            file["s"] = np.array([str(row) for row in range(2000)], h5py.string_dtype())

        class Wrapped(io.BytesIO):
            pass

        for file in (self.file, self.open(Wrapped(self.path.read_bytes()))):
            strings = file["s"]
            with ThreadPoolExecutor(6) as pool:
                found = list(pool.map(lambda row: (file["d"][row].sum(), int(strings[row])), range(2000)))
            self.assertEqual(found, list(zip(VALUES.sum(axis=1), range(2000))))

    def test_closing_ends_a_read_that_has_released_the_gil(self):
        self.slow_dataset()
        for dtype in ("u1", ">i2"):
            file = self.open()
            view = file["d"].astype(dtype)
            closer = threading.Timer(0.05, file.close)
            closer.start()
            self.assertRaisesRegex(OSError, "closed", view.__getitem__, np.s_[:, :1000])
            closer.join()

    def test_a_signal_ends_a_read(self):
        dataset = self.slow_dataset()
        former_handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGALRM, former_handler)
        for dtype in ("u1", ">i2"):
            out = np.ones((2000, 1000), dtype)
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            self.assertRaises(KeyboardInterrupt, dataset.read_direct, out, np.s_[:, :1000])
            self.assertTrue(out.any(), "the read ran to its end")
        self.assertEqual(dataset[0, 0], 0)

    @unittest.skipIf(is_sanitized(), "AddressSanitizer's own allocator can be locked in such a child")
    def test_forks_while_other_threads_read(self):
        self.dataset(VALUES, chunks=(50, 50), compression="gzip")
        datasets = [self.file["d"], self.open(self.enterContext(open(self.path, "rb")))["d"]]
        deadline = time.monotonic() + 60
        is_done = threading.Event()

        def read_all():
            return all(np.array_equal(dataset[::3], VALUES[::3]) for dataset in datasets)

        def keep_reading():
            while not is_done.is_set() and time.monotonic() < deadline:
                self.assertTrue(read_all())

        with ThreadPoolExecutor(2) as pool:
            readers = [pool.submit(keep_reading) for _ in range(2)]
            statuses = []
            for _ in range(10):
                child = os.fork()
                if child == 0:
                    signal.alarm(30)
                    for dataset in datasets:
                        dataset.refresh()
                    os._exit(0 if read_all() else 1)
                statuses.append(os.waitpid(child, 0)[1])
            is_done.set()
            for reader in readers:
                reader.result()
        self.assertEqual(statuses, [0] * 10)
