"""Reading and writing again and again holds no more objects, memory or descriptors than doing it once."""
import contextlib
import ctypes
import gc
import io
import os
import pickle
import sys
import tempfile
import unittest
import warnings
import weakref

from harness import FIXTURES

import h5quill
from every_write import write_everything
from survey import Survey

FILES = [FIXTURES / "library" / f"{name}.h5" for name in ("classes", "references", "doubtful")]
FILES += [FIXTURES / "tiny" / f"{name}.h5" for name in ("links_new", "chunks_new", "virtual_new")]
ROUNDS = 4


class MallocInfo(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in
                "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost".split()]


def malloc_bytes():
    """What the library and the extension hold, which Python's own count leaves out."""
    process = ctypes.CDLL(None)
    if hasattr(process, "__sanitizer_get_current_allocated_bytes"):
        count = getattr(process, "__sanitizer_get_current_allocated_bytes")
        count.restype = ctypes.c_size_t
        return count()
    process.mallinfo2.restype = MallocInfo
    info = process.mallinfo2()
    return info.uordblks + info.hblkhd


def do_jobs():
    with tempfile.TemporaryDirectory() as folder:
        for path in FILES:
            with h5quill.File(path) as file:
                h5quill.check(io.BytesIO(path.read_bytes()), exclude="x")
                h5quill.diff(path, FILES[0], exclude="x")
                h5quill.diff(file, FILES[0])
                h5quill.recover(path, f"{folder}/new.h5", force=True)
                with contextlib.suppress(OSError):
                    h5quill.repack(file, f"{folder}/new.h5", force=True)
                file._repr_html_()
                file.visititems(read_intact)


def read_intact(name, item):
    pickle.dumps(item)
    if isinstance(item, h5quill.Dataset):
        with contextlib.suppress(OSError, TypeError, ValueError):
            item.read_intact()


def read_everything():
    """Returns how many questions were asked, many of which end in an exception."""
    do_jobs()
    with tempfile.TemporaryDirectory() as folder:
        for target in f"{folder}/new.h5", io.BytesIO():
            with h5quill.File(target, "w", sync=False) as file:
                write_everything(h5quill, file)
    return sum(1 for path in FILES for _ in Survey(h5quill, path))


def holdings():
    h5quill._spelling._known_types.clear()  # it keeps up to a thousand dtypes
    gc.collect()
    sys._clear_type_cache()  # it holds the names of recent look-ups
    shared = [h5quill.Dataset, h5quill.Group, h5quill.Reference, h5quill.ref_dtype]
    # From 3.12 on these are immortal, and their counts mean nothing.
    if sys.version_info < (3, 12):
        shared += [None, True, False]
    return {"blocks": sys.getallocatedblocks(), "bytes": malloc_bytes(),
            "references": sum(map(sys.getrefcount, shared)), "descriptors": len(os.listdir("/dev/fd"))}


class Leaks(unittest.TestCase):
    def test_nothing_grows(self):
        warnings.simplefilter("ignore")
        for _ in range(2):
            questions = read_everything()
        self.assertGreater(questions, 1000)
        growth = []
        for _ in range(ROUNDS):
            before = holdings()
            read_everything()
            after = holdings()
            growth.append({kind: after[kind] - before[kind] for kind in before})
        # A cache may still grow in one round, but a leak grows in each. Measuring takes a little itself.
        least = {kind: min(abs(each[kind]) for each in growth) for kind in before}
        for kind, allowed in {"blocks": 20, "bytes": 2000, "references": 5, "descriptors": 0}.items():
            self.assertLessEqual(least[kind], allowed, growth)

    def test_a_cycle_through_the_file_object_is_collected(self):
        class Source(io.BytesIO):
            pass

        source = Source(FILES[0].read_bytes())
        source.attributes = h5quill.File(source).attrs
        watcher = weakref.ref(source)
        del source
        gc.collect()
        self.assertIsNone(watcher())
