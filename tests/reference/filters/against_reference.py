"""Compare h5quill with the real filters: run it with the Python of $H5REF, which has hdf5plugin.

First real plugins, loaded by both h5quill and h5dump. Then random types, shapes and pipelines, whose bytes
as libh5quill reads them must be those that libhdf5 reads.
"""
import argparse
import ctypes
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
from h5py import h5t, h5z

sys.path.insert(0, str(Path(__file__).parents[2] / "fixtures"))
import make_filters as make  # noqa: E402

INTEGERS = [order + kind + size for order in "<>" for kind in "iu" for size in "1248"]
FLOATS = ["<f4", ">f4", "<f8", ">f8"]


def check_plugins(build, path):
    values = np.sin(np.arange(200 * 300) / 50).reshape(200, 300)
    with h5py.File(path, "w") as file:
        file.create_dataset("sz", data=values, chunks=(50, 100), **hdf5plugin.SZ(absolute=1e-3))
        file.create_dataset("sz3", data=values, chunks=(50, 100), **hdf5plugin.SZ3(absolute=1e-3))
    dump = [build / "h5quill", "dump", "-p", path]
    without = subprocess.run(dump, capture_output=True, env={**os.environ, "HDF5_PLUGIN_PATH": ""})
    assert without.returncode == 1 and b"no decoder for filter 32017 (SZ" in without.stderr, without.stderr
    env = {**os.environ, "HDF5_PLUGIN_PATH": hdf5plugin.PLUGIN_PATH}
    expected = subprocess.check_output([Path(sys.prefix) / "bin/h5dump", "-p", path], env=env)
    assert subprocess.check_output(dump, env=env) == expected, "the text differs from h5dump's"


class Library:
    """Just enough of libh5quill."""

    def __init__(self, build):
        self.c = ctypes.CDLL(str(build / "libh5quill.so"))
        self.c.h5q_open.restype = self.c.h5q_open_object.restype = ctypes.c_void_p
        self.c.h5q_builtin_filter.restype = ctypes.c_char_p
        self.filters, number = set(), ctypes.c_uint()
        while self.c.h5q_builtin_filter(ctypes.c_size_t(len(self.filters)), ctypes.byref(number)):
            self.filters.add(number.value)

    def read(self, path, size):
        """The raw bytes of /data, or None."""
        file = ctypes.c_void_p(self.c.h5q_open(bytes(path), None, None))
        dataset = ctypes.c_void_p(self.c.h5q_open_object(file, b"/data", None))
        buffer = ctypes.create_string_buffer(size)
        status = self.c.h5q_read(dataset, None, 0, buffer, ctypes.c_size_t(size), None)
        self.c.h5q_close_object(dataset)
        self.c.h5q_close(file)
        return None if status else buffer.raw


def pick(random, *choices):
    return choices[random.integers(len(choices))]


def random_values(random, dtype, shape):
    spread = pick(random, 0, 3, 100, 2.0 ** (8 * np.dtype(dtype).itemsize - 1))
    values = random.uniform(-spread, spread, shape) + pick(random, 0, 17, -1000)
    values[random.random(shape) < pick(random, 0, 0.5, 0.99)] = 0
    return values.astype(dtype) if dtype in FLOATS else values.astype("i8").astype(dtype)


def random_packing(random, dtype):
    """The filters that must see the elements themselves, and the stored type if they need their own."""
    bits = 8 * np.dtype(dtype).itemsize
    kind = pick(random, "none", "none", "nbit", "scaleoffset", "szip", "zfp", "bitshuffle", "blosc2")
    if kind == "nbit" and dtype in FLOATS:
        return [make.NBIT], make.narrow_float(pick(random, h5t.IEEE_F32LE, h5t.IEEE_F32BE))
    if kind in ("nbit", "szip") and dtype in INTEGERS:
        precision = pick(random, bits, random.integers(bits // 2, bits))
        offset = random.integers(bits - precision + 1)
        datatype = make.narrow(h5t.py_create(np.dtype(dtype)), precision, offset)
    else:
        datatype = None
    if kind == "nbit":
        return [make.NBIT], datatype
    if kind == "szip":
        return [make.szip(pick(random, 4, 32), 2 * random.integers(1, 17))], datatype
    if kind == "scaleoffset" and dtype in FLOATS:
        return [make.scale_offset(h5z.SO_FLOAT_DSCALE, random.integers(8))], None
    if kind == "scaleoffset":
        return [make.scale_offset(h5z.SO_INT, pick(random, 0, 0, random.integers(bits + 1)))], None
    if kind == "zfp" and dtype in ("<f4", "<f8", "<i4", "<i8"):
        mode = pick(random, dict(rate=random.uniform(1, 40)), dict(precision=random.integers(1, 64)),
                    dict(accuracy=0.01), dict(reversible=True))
        return [make.plugin(hdf5plugin.Zfp(**mode))], None
    if kind == "bitshuffle":
        options = hdf5plugin.Bitshuffle(8 * random.integers(60), pick(random, "none", "lz4", "zstd"))
        return [make.plugin(options)], None
    if kind == "blosc2":
        block_size, level, shuffle = pick(random, 0, 256, 4096), random.integers(10), random.integers(3)
        return [(32026, (0, block_size, 0, 0, level, shuffle, 1))], None
    return [], None


def random_stream_filter(random):
    codec = pick(random, "blosclz", "lz4", "zlib", "zstd")
    blosc = hdf5plugin.Blosc(codec, random.integers(10), random.integers(3))
    plugins = [blosc, hdf5plugin.BZip2(), hdf5plugin.Zstd(), hdf5plugin.LZ4(pick(random, 0, 8, 1000))]
    return pick(random, make.DEFLATE, make.SHUFFLE, make.FLETCHER32, make.LZF, *map(make.plugin, plugins))


def write_and_read(path, *case):
    """What libhdf5 reads back, or None. It works in a child, as it may crash once a filter has failed."""
    raw = path.with_suffix(".raw")
    if os.fork() == 0:
        try:
            os.close(2)
            os.open(os.devnull, os.O_WRONLY)
            with h5py.File(path, "w", rdcc_nbytes=0) as file:
                raw.write_bytes(make.stored_bytes(make.create(file, "data", *case)))
            os._exit(0)
        finally:
            os._exit(1)
    return raw.read_bytes() if os.wait()[1] == 0 else None


def check_seed(library, path, seed):
    """Whether the two agree; None if libhdf5 refuses the case or the build lacks a filter."""
    random = np.random.default_rng(seed)
    dtype, rank = pick(random, *INTEGERS, *FLOATS * 3), random.integers(1, 5)
    shape = tuple(int(n) for n in random.integers(2, 20000 ** (1 / rank), rank))
    chunks = tuple(int(random.integers(max(2, n // 3), n + 1)) for n in shape)
    filters, datatype = random_packing(random, dtype)
    filters += dict(random_stream_filter(random) for _ in range(random.integers(4))).items()
    if not library.filters >= {number for number, _ in filters}:
        return None
    values, fill = random_values(random, dtype, shape), pick(random, None, 17)
    expected = write_and_read(path, values, chunks, filters, datatype, fill)
    if expected is None:
        return None
    agrees = library.read(path, len(expected)) == expected
    if not agrees:
        print(f"seed {seed} differs: {dtype} {shape} in chunks of {chunks} through {filters}")
    return agrees


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--seeds", type=int, default=1000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "case.h5"
        check_plugins(args.build, path)
        library = Library(args.build.resolve())
        results = [check_seed(library, path, seed) for seed in range(args.seeds)]
    print(f"SZ and SZ3 plugins agree; {results.count(True)} pipelines agree, {results.count(False)} differ, "
          f"{results.count(None)} could not be tried")
    sys.exit(False in results or True not in results)


if __name__ == "__main__":
    main()
