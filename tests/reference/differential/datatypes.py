"""Random datatypes, each with a maker of random elements as libhdf5 holds them in memory."""
import math
from collections import namedtuple

import numpy as np
from h5py import h5o, h5s, h5t

import differences
import libhdf5
from dice import select

# make(count) returns bytes, an element to a row.
Type = namedtuple("Type", "id make is_indirect", defaults=[False])

SMALL_FLOATS = ["IEEE_F16LE", "IEEE_F16BE", "FLOAT_BFLOAT16LE", "FLOAT_BFLOAT16BE", "FLOAT_F8E4M3",
                "FLOAT_F8E5M2", "FLOAT_F6E2M3", "FLOAT_F6E3M2", "FLOAT_F4E2M1"]
LETTERS = np.frombuffer(b"abcdefghijklmnopqrstuvwxyz  0123456789", np.uint8)
AWKWARD_LETTERS = np.frombuffer("ab \"'\\\n\t\r\b\f\x01\x7f%<&,é\0".encode(), np.uint8)


def size_of(datatype):
    return libhdf5.call("H5Tget_size", datatype.id)


def rows(array):
    return np.ascontiguousarray(array).view(np.uint8).reshape(len(array), -1)


class Types:
    """Makes the types of one file. What their elements point to lives until close()."""

    def __init__(self, dice, file, newest):
        self.dice, self.file, self.newest = dice, file, newest
        self.targets = []  # paths of datasets that references may name
        self.buffers, self.references = [], []

    def close(self):
        for reference in self.references:
            libhdf5.call("H5Rdestroy", reference)

    def any(self, depth=0):
        nests = 1 if depth < 3 else 0
        return self.dice.weighted(
            (6, self.integer), (6, self.real), (2, self.string), (2, self.variable_string),
            (1, self.bitfield), (1, self.opaque), (1, self.enum), (self.newest, self.complex),
            (1 if self.targets and depth == 0 else 0, self.reference),
            (3 * nests, lambda: self.compound(depth)), (1.5 * nests, lambda: self.array(depth)),
            (1.5 * nests, lambda: self.sequence(depth)))()

    def noise(self, size):
        return lambda count: self.dice.numpy.integers(0, 256, (count, size), np.uint8)

    def converted(self, datatype, numbers):
        return libhdf5.convert(numbers, h5t.py_create(numbers.dtype), datatype)

    def standard(self, prefix, bits):
        return getattr(h5t, f"{prefix}{self.dice.choice(bits)}{self.dice.choice(['LE', 'LE', 'BE'])}").copy()

    def plain_integer(self):
        return self.standard(self.dice.choice(["STD_I", "STD_U"]), [8, 16, 32, 64])

    def integer(self):
        dice, datatype = self.dice, self.plain_integer()
        if dice.chance(0.25):
            size = dice.randint(1, 8)
            precision = dice.randint(4 * size + 1, 8 * size)
            datatype.set_size(size)
            datatype.set_precision(precision)
            datatype.set_offset(dice.randint(0, 8 * size - precision))
            if differences.is_only_swapped(datatype):
                datatype.set_order(h5t.ORDER_LE)
        if dice.chance(0.4):
            return Type(datatype, self.noise(datatype.get_size()))
        top = 10 ** dice.randint(0, 9)
        return Type(datatype, lambda count: self.converted(datatype, dice.numpy.integers(-top, top, count)))

    def odd_float(self):
        dice, datatype = self.dice, self.standard("IEEE_F", [64])
        size = dice.randint(2, 7)
        exponent = dice.randint(3, 8)
        widest = min(8 * size - exponent - 1, differences.widest_mantissa(size))
        mantissa = dice.randint(4 * size - exponent + 1, widest)
        datatype.set_fields(mantissa + exponent, mantissa, exponent, 0, mantissa)
        datatype.set_ebias(2 ** (exponent - 1) - 1)
        datatype.set_precision(mantissa + exponent + 1)
        datatype.set_size(size)
        return datatype

    def reals(self, count):
        dice = self.dice
        numbers = dice.numpy.normal(size=count) * 10.0 ** dice.numpy.integers(-1, dice.choice([2, 12]), count)
        if dice.chance(0.3):
            numbers = numbers.round(dice.randint(0, 2))
        if dice.chance(0.2):
            numbers[::3] = dice.numpy.choice([0, -0.0, np.inf, -np.inf, np.nan, 1e-40], len(numbers[::3]))
        return numbers

    def real(self):
        dice = self.dice
        datatype = dice.weighted((8, lambda: self.standard("IEEE_F", [32, 64])), (1, self.odd_float),
                                 (2, lambda: libhdf5.predefined(dice.choice(SMALL_FLOATS))),
                                 (0.5, h5t.NATIVE_LDOUBLE.copy))()
        if datatype.get_size() <= 8 and dice.chance(0.3):
            return Type(datatype, self.noise(datatype.get_size()))
        return Type(datatype, lambda count: self.converted(datatype, self.reals(count)))

    def complex(self):
        base = self.standard("IEEE_F", [32, 64])
        return Type(libhdf5.complex_of(base),
                    lambda count: self.converted(base, self.reals(2 * count)).reshape(count, -1))

    def bitfield(self):
        datatype = self.standard("STD_B", [8, 16, 32, 64])
        return Type(datatype, self.noise(datatype.get_size()))

    def opaque(self):
        datatype = h5t.create(h5t.OPAQUE, self.dice.randint(1, 12))
        datatype.set_tag(self.dice.name())
        return Type(datatype, self.noise(datatype.get_size()))

    def enum(self):
        dice, base = self.dice, self.plain_integer()
        datatype, numbers = h5t.enum_create(base), dice.sample(range(1, 120), dice.randint(2, 6))
        members = numbers + [0] if differences.loses_strays(base) else numbers[dice.chance(0.2):]
        for number in members:
            datatype.enum_insert(dice.name(), number)
        return Type(datatype, lambda count: self.converted(base, dice.numpy.choice(numbers, count)))

    def text_type(self, size, cset=None):
        datatype = h5t.C_S1.copy()
        datatype.set_size(size)
        datatype.set_strpad(self.dice.choice([h5t.STR_NULLTERM, h5t.STR_NULLPAD, h5t.STR_SPACEPAD]))
        datatype.set_cset(cset or self.dice.choice([h5t.CSET_ASCII, h5t.CSET_UTF8]))
        return datatype

    def text(self, count, size, padding=0):
        letters = self.dice.numpy.choice(AWKWARD_LETTERS if self.dice.chance(0.3) else LETTERS, (count, size))
        letters[np.arange(size) >= self.dice.numpy.integers(0, size + 1, (count, 1))] = padding
        return letters

    def string(self, cset=None):
        size = self.dice.choice([1, 2, 5, 8, 13, 90])
        datatype = self.text_type(size, cset)
        padding = ord(" ") if datatype.get_strpad() == h5t.STR_SPACEPAD else 0
        return Type(datatype, lambda count: self.text(count, size, padding))

    def variable_string(self):
        def make(count):
            text = self.text(count, self.dice.choice([4, 12, 100]))
            text[:, -1] = 0
            self.buffers.append(text)
            pointers = text.ctypes.data + np.arange(count) * text.shape[1]
            return rows(pointers * (self.dice.numpy.random(count) > 0.05))
        return Type(self.text_type(h5t.VARIABLE), make, True)

    def sequence(self, depth):
        base = self.any(depth + 1)

        def make(count):
            lengths = self.dice.numpy.integers(0, self.dice.choice([2, 4, 9]), count)
            items = np.ascontiguousarray(base.make(int(lengths.sum()) + 1))
            self.buffers.append(items)
            pointers = items.ctypes.data + (lengths.cumsum() - lengths) * items.shape[1]
            return rows(np.stack([lengths, pointers], axis=1))
        return Type(h5t.vlen_create(base.id), make, True)

    def array(self, depth):
        base, dims = self.any(depth + 1), self.dice.shape(self.dice.randint(1, 3), 12)
        return Type(h5t.array_create(base.id, dims),
                    lambda count: base.make(count * math.prod(dims)).reshape(count, -1), base.is_indirect)

    def compound(self, depth):
        members = [self.any(depth + 1) for _ in range(self.dice.randint(1, 4))]
        if self.targets and depth == 0 and self.dice.chance(0.2):
            members.append(self.reference())
        return self.compound_of([(self.dice.name(), member) for member in members])

    def compound_of(self, members):
        placed, size = [], 0
        for name, member in members:
            placed.append((name, size, member))
            size += size_of(member) + self.dice.choice([0, 0, 0, 1, 4])
        if self.dice.chance(0.2):
            self.dice.shuffle(placed)
        datatype = h5t.create(h5t.COMPOUND, size)
        for name, offset, member in placed:
            datatype.insert(name, offset, member.id)

        def make(count):
            elements = np.zeros((count, size), np.uint8)
            for _, offset, member in placed:
                elements[:, offset:offset + size_of(member)] = member.make(count)
            return elements
        return Type(datatype, make, any(member.is_indirect for _, member in members))

    def region_of(self, path):
        dice, space = self.dice, h5o.open(self.file, path).get_space()
        if dice.chance(0.3):
            points = [[dice.randrange(n) for n in space.shape] for _ in range(dice.randint(1, 5))]
            space.select_elements(points)
            return space
        select(space, dice.hyperslab(space.shape))
        return select(space, dice.hyperslab(space.shape), h5s.SELECT_OR) if dice.chance(0.3) else space

    def reference(self):
        dice = self.dice
        name = dice.choice(["STD_REF_OBJ", "STD_REF_DSETREG"] + ["STD_REF"] * self.newest)
        if self.file.get_create_plist().get_sizes()[0] != 8:
            name = "STD_REF"  # libhdf5 garbles the old kinds
        datatype = libhdf5.predefined(name)

        def point(element, path):
            if name == "STD_REF_OBJ":
                libhdf5.call("H5Rcreate", element, self.file, dice.choice([path, b"/"]), 0, -1)
            elif name == "STD_REF_DSETREG":
                libhdf5.call("H5Rcreate", element, self.file, path, 1, self.region_of(path))
            elif dice.chance(0.5):
                libhdf5.call("H5Rcreate_object", self.file, dice.choice([path, b"/"]), 0, element)
            else:
                libhdf5.call("H5Rcreate_region", self.file, path, self.region_of(path), 0, element)
            if name == "STD_REF":
                self.references.append(element)

        def make(count):
            elements = np.zeros((count, datatype.get_size()), np.uint8)
            for element in elements[:6]:
                point(element, dice.choice(self.targets))
            return elements
        return Type(datatype, make, True)
