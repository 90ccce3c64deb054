"""Making tables and their capsules. tests/reference/xarray reads them, with pyarrow and DuckDB."""
import ctypes
import os
import threading
import unittest
from pathlib import Path

import h5quill

TABLES = Path(__file__).resolve().parents[1] / "fixtures" / "tables.h5"


def is_open(path):
    return str(path) in {os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()}


class Tables(unittest.TestCase):
    def test_a_bad_choice_of_columns_fails_at_once(self):
        with h5quill.File(TABLES) as f:
            for arguments, kind, words in [
                ((f, ["rows", "count"]), ValueError, '"count": it has 1000 rows, but "rows" has 3'),
                ((f, ["absent"]), KeyError, "absent"),
                ((f, ["/"]), TypeError, "not a dataset"),
                ((f, []), ValueError, "at least one column"),
                ((f["rows"], ["id", "absent"]), KeyError, "no such member"),
                ((f["regions"],), TypeError, "region reference"),
                (([f["rows"], f["rows"]],), ValueError, "Two datasets are named 'rows'"),
                ((["rows"],), TypeError, "not of str"),
            ]:
                with self.subTest(words), self.assertRaisesRegex(kind, words):
                    h5quill.Table(*arguments)
        self.assertFalse(is_open(TABLES))

    def test_a_capsule_keeps_the_file_until_it_goes(self):
        with h5quill.File(TABLES) as f:
            rows = f["rows"]
            capsule = rows.__arrow_c_stream__()
        self.assertIn("arrow_array_stream", repr(capsule))
        self.assertTrue(is_open(TABLES))
        del capsule
        self.assertFalse(is_open(TABLES))
        with self.assertRaisesRegex(ValueError, "closed"):
            rows.__arrow_c_stream__()


class Stream(ctypes.Structure):
    """Arrow's ArrowArrayStream, of which the consumer below calls two functions."""

    _fields_ = [("get_schema", ctypes.c_void_p),
                ("get_next", ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)),
                ("get_last_error", ctypes.c_void_p), ("release", ctypes.c_void_p), ("state", ctypes.c_void_p)]


class Batch(ctypes.Structure):
    _fields_ = [("length", ctypes.c_int64), ("others", ctypes.c_int64 * 7),
                ("release", ctypes.CFUNCTYPE(None, ctypes.c_void_p)), ("state", ctypes.c_void_p)]


def stream_in(capsule):
    get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = get_pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"arrow_array_stream")
    return Stream.from_address(address)


def rows_in_next_batch(capsule):
    stream, batch = stream_in(capsule), Batch()
    assert stream.get_next(ctypes.byref(stream), ctypes.byref(batch)) == 0
    batch.release(ctypes.byref(batch))
    return batch.length


class Streams(unittest.TestCase):
    def test_refresh_neither_waits_for_a_stream_nor_disturbs_it(self):
        with h5quill.File(TABLES, swmr=True) as f:
            count = f["count"]
            capsule = count.__arrow_c_stream__()
            refresher = threading.Thread(target=count.refresh, daemon=True)
            refresher.start()
            refresher.join(30)
            self.assertFalse(refresher.is_alive())
            self.assertEqual(rows_in_next_batch(capsule), 1000)

    def test_a_forked_child_may_refresh_under_a_stream(self):
        with h5quill.File(TABLES, swmr=True) as f:
            count = f["count"]
            capsule = count.__arrow_c_stream__()
            child = os.fork()
            if child == 0:
                try:
                    count.refresh()
                    os._exit(rows_in_next_batch(capsule) != 1000)
                finally:
                    os._exit(2)
            self.assertEqual(os.waitpid(child, 0)[1], 0)

    def test_a_consumer_may_release_on_its_own_thread_while_python_holds_the_gil(self):
        with h5quill.File(TABLES) as f:
            capsule = f["count"].__arrow_c_stream__()
        stream, thread = stream_in(capsule), ctypes.c_void_p()
        libc = ctypes.PyDLL(None)  # whose calls keep the GIL
        start = ctypes.c_void_p(stream.release)
        self.assertEqual(libc.pthread_create(ctypes.byref(thread), None, start, ctypes.byref(stream)), 0)
        self.assertEqual(libc.pthread_join(thread, None), 0)
        self.assertIsNone(stream.release)
        self.assertFalse(is_open(TABLES))
