"""The example follow_writer, whose path is the argument, beside a writer of h5py's default format."""
import sys
import tempfile
from pathlib import Path
from subprocess import PIPE, Popen

import h5py

with tempfile.TemporaryDirectory() as folder, h5py.File(Path(folder, "f.h5"), "w") as f:
    dataset = f.create_dataset("d", data=[0], maxshape=(None,), chunks=(4,), compression="gzip")
    f.flush()
    with Popen([sys.argv[1], f.filename, "d"], stdin=PIPE, stdout=PIPE, stderr=PIPE, bufsize=0) as reader:
        assert reader.stdout.readline() == b"0 \n"
        for length in range(3, 600, 2):
            dataset.resize((length,))
            dataset[-2:] = length - 2, length - 1
            f.flush()
            reader.stdin.write(b"\n")
            assert reader.stdout.readline().split() == [b"%d" % (length - 2), b"%d" % (length - 1)]
        del dataset, f["d"]
        f.flush()
        assert reader.communicate(b"\n") == (b"", b"d is gone\n")
