"""Pickles, forks, threads and signals."""
import copy
import io
import multiprocessing
import os
import pickle
import signal
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
from scripted_server import ScriptedServer

from package_case import PackageCase

VALUES = np.arange(200_000).reshape(2000, 100)


def sum_of_row(dataset, row):
    return dataset[row].sum()


class Pickles(PackageCase):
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
        server = ScriptedServer(lambda request: request.serve(image))
        self.addCleanup(server.stop)
        try:
            file = self.open(server.url + "/file.h5?key=SECRET", bearer_token="SECRET", threads=1)
        except OSError as error:
            if "libcurl" not in str(error):
                raise
            self.skipTest("this build reads no URLs")
        self.assertEqual(server.requests[0][1]["Authorization"], "Bearer SECRET")
        pickled = pickle.dumps(file["d"])
        self.assertNotIn(b"SECRET", pickled)
        self.assertNotIn("SECRET", file.filename + repr(file))
        self.assertEqual(pickle.loads(pickled)[1, 1], 101)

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
                    os._exit(0 if read_all() else 1)
                statuses.append(os.waitpid(child, 0)[1])
            is_done.set()
            for reader in readers:
                reader.result()
        self.assertEqual(statuses, [0] * 10)
