"""`export` and `diff` beside their peers."""
import os
import shutil

import numpy as np

import workloads as w
from harness import REFERENCE, Bench
from measure import duration, median_seconds, print_head, print_row, ratio, running
from parts.binary import read_with_h5py


def run(b: Bench) -> None:
    print_head("Job", "Peer", "h5quill", "Ratio")
    file = b.file(w.float64)
    peer, time = median_seconds(lambda: np.savetxt(os.devnull, read_with_h5py(file), delimiter=","),
                                running([b.program, "export", file, "x"]))
    print_row("2000x2000 float64 to CSV, beside h5py with `numpy.savetxt`", duration(peer), duration(time),
              ratio(peer, time))
    file = b.file(w.large_gzip)
    copy = shutil.copyfile(file, b.scratch)
    peer, time = median_seconds(running([REFERENCE / "h5diff", file, copy]),
                                running([b.program, "diff", file, copy]))
    print_row("Two equal 8000x8000 gzip files, beside `h5diff`", duration(peer), duration(time),
              ratio(peer, time))
