"""check, diff, repack and recover from Python, beside their commands. The target is at most 1.1 times."""
import importlib
import shutil
import sys
from functools import partial

import workloads as w
from harness import Bench
from measure import duration, median_seconds, print_head, print_row, running

FILES = [("an 8000x8000 gzip dataset", w.large_gzip), ("many small datasets", w.small_datasets)]


def run(b: Bench) -> None:
    sys.path.insert(0, str(b.build / "python"))
    h5quill = importlib.import_module("h5quill")
    print_head("Job", "Command", "Python", "Python's time over the command's")
    for title, writer in FILES:
        if not b.wants(writer):
            continue
        file = b.file(writer)
        # The copy is compared first, and then serves as the target.
        copy = shutil.copyfile(file, b.scratch)
        for name, files, forces in (("check", [file], False), ("diff", [file, copy], False),
                                    ("repack", [file, copy], True), ("recover", [file, copy], True)):
            command = running([b.program, name, *files, *(["--force"] if forces else [])])
            call = partial(getattr(h5quill, name), *files, **({"force": True} if forces else {}))
            theirs, ours = median_seconds(command, call)
            print_row(f"`{name}` of {title}", duration(theirs), duration(ours), f"{ours / theirs:.2f}")
