"""A remote file that is open across fork(). The variable FORKING_READER names the program that does it."""
import os
import subprocess
import threading
import unittest

import h5py
import numpy as np

from harness import is_sanitized
from remote_case import RemoteCase


class Fork(RemoteCase):
    def setUp(self):
        super().setUp()
        with h5py.File(self.path, "w") as f:  # too large for the reader's cache
            f["values"] = np.arange(10_000_000, dtype="i4").reshape(100, -1)
        self.data = self.path.read_bytes()

    def read(self, scene, script, is_secure=True, **more):
        pem = self.make_certificate() if is_secure else None
        sanitizer = os.environ.get("TSAN_OPTIONS", "") + ":die_after_fork=0"
        done = subprocess.run([os.environ["FORKING_READER"], scene, self.start(script, pem).url + "/f"],
                              env={**os.environ, "CURL_CA_BUNDLE": str(pem), "TSAN_OPTIONS": sanitizer},
                              stderr=subprocess.PIPE, timeout=120, **more)
        self.assertEqual((done.returncode, done.stderr.decode()), (0, ""))

    def test_child_neither_uses_nor_closes_the_connection_of_its_parent(self):
        ports = []

        def note_port(r):
            ports.append(r.client_address[1])
            r.serve(self.data)
        self.read("turns", note_port)
        self.assertEqual([port == ports[0] for port in ports], [True, True, False, True])

    @unittest.skipIf(is_sanitized(), "a child can inherit a held lock of the sanitizer's allocator")
    def test_child_does_not_wait_for_a_transfer_of_its_parent(self):
        signal, signaller = os.pipe()
        self.addCleanup(os.close, signal)
        self.addCleanup(os.close, signaller)
        overtaken, waits = threading.Event(), []

        def hold_the_second(r):
            if r.number == 2:
                os.write(signaller, b"!")
                waits.append(overtaken.wait(20))
            elif r.number == 3:
                overtaken.set()
            r.serve(self.data)
        self.read("overtake", hold_the_second, stdin=signal)
        self.assertEqual(waits, [True])

    @unittest.skipIf(is_sanitized(), "a child can inherit a held lock of the sanitizer's allocator")
    def test_children_and_threads_read_at_once(self):
        for is_secure in False, True:
            self.read("crowd", lambda r: r.serve(self.data), is_secure)
