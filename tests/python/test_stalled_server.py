"""Ctrl-C and close() end a request that the server never answers, and the file stays usable."""
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
from scripted_server import ScriptedServer

import h5quill
from package_case import PackageCase

VALUES = np.arange(2_000_000)


class Stalled(PackageCase):
    def setUp(self):
        super().setUp()
        # A shell starts its background jobs with this signal ignored.
        self.addCleanup(
            signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler)
        )
        with h5py.File(self.tmp / "a.h5", "w") as file:
            file["a"] = VALUES
        data = (self.tmp / "a.h5").read_bytes()
        self.stalls, self.has_stalled = False, threading.Event()

        def script(request):
            if not self.stalls:
                return request.serve(data)
            self.has_stalled.set()
            request.stall()
        self.server = ScriptedServer(script)
        self.addCleanup(self.server.stop)
        self.url = self.server.url + "/a.h5"
        try:
            h5quill.File(self.url).close()
        except OSError as error:
            if "libcurl" not in str(error):
                raise
            self.skipTest("this build reads no URLs")

    def interrupt_the_stall(self):
        self.stalls = True
        threading.Thread(
            target=lambda: self.has_stalled.wait() and os.kill(os.getpid(), signal.SIGINT)
        ).start()

    def test_ctrl_c_in_a_read(self):
        with h5quill.File(self.url) as file:
            dataset = file["a"]
            with self.assertRaises(KeyboardInterrupt):
                self.interrupt_the_stall()
                dataset[()]
            self.stalls = False
            np.testing.assert_array_equal(dataset[()], VALUES)

    def test_ctrl_c_in_opening_and_in_a_job(self):
        for call in (h5quill.File, h5quill.check, lambda url: h5quill.diff(url, url)):
            self.has_stalled.clear()
            self.server.requests.clear()
            with self.assertRaises(KeyboardInterrupt):
                self.interrupt_the_stall()
                call(self.url)
            self.assertEqual(len(self.server.requests), 1, "a request that times out is sent again")

    def test_close(self):
        file = h5quill.File(self.url)
        dataset = file["a"]
        self.stalls = True
        with ThreadPoolExecutor(1) as pool:
            read = pool.submit(dataset.__getitem__, slice(-5, None))
            self.has_stalled.wait()
            sent = len(self.server.requests)
            file.close()
            self.assertRaisesRegex(OSError, "closed during the read", read.result)
        self.assertEqual(len(self.server.requests), sent)
