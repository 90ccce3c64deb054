"""Datasets of more than the 32 MiB that h5dump reads at a time, which changes where its lines break.

Most have few and huge elements, as h5dump takes seconds over millions of numbers."""
import ctypes
import math

import h5py
import numpy as np
from h5py import h5d, h5p, h5s, h5t

import libhdf5
import options
import text
from datatypes import Type, Types, size_of

NAME = "large.h5"
BUFFER = 32 << 20


def size_in_memory(datatype):
    native = libhdf5.call("H5Tget_native_type", datatype.id, h5t.DIR_DEFAULT, returns=ctypes.c_int64)
    return libhdf5.call("H5Tget_size", native)


def padding(dice, size):
    """A string of that size, of which a few letters are printed."""
    def make(count):
        letters = np.zeros((count, size), np.uint8)
        letters[:, :20] = ord("x") * (np.arange(20) < dice.numpy.choice([0, 0, 1, 3, 20], (count, 1)))
        return letters

    datatype = h5t.C_S1.copy()
    datatype.set_size(size)
    return Type(datatype, make)


def huge_type(dice, types, fitting):
    """A type of which `fitting` just fit in the buffer, or just fail to."""
    size = BUFFER // fitting + dice.choice([0, 1])
    if dice.chance(0.3):
        return padding(dice, size)
    members = [(dice.name(), types.any(depth=2)) for _ in range(dice.randint(1, 2))]
    rest = size - size_in_memory(types.compound_of(members))
    members.insert(dice.randint(0, len(members)), (b"padding", padding(dice, rest)))
    return types.compound_of(members)


def add_huge_elements(dice, file):
    types, fitting = Types(dice, file.id, True), dice.choice([8, 16])
    shape = dice.choice([(2, fitting), (2, fitting + 3), (fitting // 2 + 1, 4), (fitting // 2, 5),
                         (2, 3, fitting // 2), (fitting // 2, 2, 2)])
    datatype = huge_type(dice, types, fitting)
    plist = h5p.create(h5p.DATASET_CREATE)
    plist.set_chunk((1,) * len(shape))
    plist.set_deflate(1)
    dataset = h5d.create(file.id, b"x", datatype.id, h5s.create_simple(shape), plist)
    assert size_of(datatype) * math.prod(shape) > BUFFER
    libhdf5.write(dataset, datatype.id, datatype.make(math.prod(shape)))
    types.close()


def add_numbers(dice, file):
    row = dice.choice([3, 50, 4100])
    rows = BUFFER // 8 // row + 20
    dataset = file.create_dataset("x", (rows, row), dice.choice(["f8", ">i8"]), chunks=(1000, row))
    dataset[-40:] = 10 ** dice.numpy.integers(0, 7, (40, row))


def compare(dice, programs):
    dice.seed(dice.random())  # the other steps have drawn their chances from the same seed
    if not dice.chance(0.1):
        return
    has_numbers = dice.chance(0.05)
    with h5py.File(NAME, "w", libver="latest") as file:
        (add_numbers if has_numbers else add_huge_elements)(dice, file)
        ranges = [(0, 1, length, 1) for length in file["x"].shape]
    words = dice.choice([[], ["-y"]])
    if not has_numbers:
        words += ["-w", str(dice.choice([30, 80, 150, 300, 600]))]
        ranges = dice.choice([ranges, dice.hyperslab([count for _, _, count, _ in ranges])])
        text.compare_once(programs, [*words, *options.subset(dice, "x", ranges), "--", NAME])
    text.compare_once(programs, [*words, "--", NAME])
