"""Random virtual datasets, with their sources."""
from h5py import h5d, h5p, h5s, h5t

import datasets
from datatypes import Type
from dice import select


def factors(dice, number, count):
    result = []
    for _ in range(count - 1):
        result.append(dice.choice([n for n in range(1, number + 1) if number % n == 0]))
        number //= result[-1]
    return result + [number]


def range_of(dice, length):
    """A range of `length` positions."""
    count, block = factors(dice, length, 2)
    return dice.choice([0, 0, 2]), block + dice.choice([0, 0, 1, 3]), count, block


def end_of(start, stride, count, block):
    return start + (count - 1) * stride + block


def space_around(dice, ranges):
    return select(h5s.create_simple(tuple(end_of(*r) + dice.randint(0, 2) for r in ranges)), ranges)


def source_selection(dice, count, lengths):
    """`count` elements: in the target's shape if that is `lengths`, in another shape, or irregular."""
    if dice.chance(0.15) and count > 3:
        first = dice.randint(1, count // 2 - 1)
        space = select(h5s.create_simple((3, count + 2)), [(0, 1, 2, 1), (1, 1, first, 1)])
        return select(space, [(2, 1, 1, 1), (0, 1, count - 2 * first, 1)], h5s.SELECT_OR)
    if not lengths or dice.chance(0.3):
        lengths = factors(dice, count, dice.randint(1, 3))
    elif dice.chance(0.3):
        lengths = [n for n in lengths if n > 1] or [1]
    if dice.chance(0.3):
        return h5s.create_simple(tuple(lengths))
    return space_around(dice, [range_of(dice, n) for n in lengths])


class Virtual:
    """Builds one virtual dataset in the first of `writers`, with sources in any of them."""

    def __init__(self, dice, writers):
        self.dice, self.writers = dice, writers
        self.plist = h5p.create(h5p.DATASET_CREATE)
        self.plist.set_layout(h5d.VIRTUAL)
        self.datatype, self.source_type = self.choose_types(writers[0].types)

    def choose_types(self, types):
        """The virtual dataset's type, and a maker of types that convert to it."""
        dice = self.dice
        if dice.chance(0.5):
            datatype = types.any(depth=1)
            return datatype, lambda: datatype

        def number(datatype):
            return Type(datatype, lambda count: types.converted(datatype, dice.numpy.normal(0, 3e4, count)))

        def integer():
            return number(getattr(h5t, f"STD_{dice.choice('IU')}{dice.choice([8, 16, 32, 64])}LE"))
        families = [integer, lambda: dice.choice([integer(), number(types.standard("IEEE_F", [64]))]),
                    lambda: number(types.standard("IEEE_F", [32, 64])), lambda: types.string(h5t.CSET_UTF8)]
        members = [(dice.name(), dice.choice(families)) for _ in range(3)]

        def compound():
            return types.compound_of([(name, make()) for name, make in dice.sample(members, 3)])
        related = dice.choice(families + [compound])
        return related(), related

    def add_source(self, writer, name, shape):
        if self.dice.chance(0.92):
            datasets.add_dataset(self.dice, writer.file, name, self.source_type(), shape)

    def add_virtual_source(self, writer, name, shape):
        space, plist, inner = h5s.create_simple(shape), h5p.create(h5p.DATASET_CREATE), self.dice.name()
        datatype = self.source_type()
        datasets.add_dataset(self.dice, writer.file, inner, datatype, shape)
        plist.set_virtual(space, b".", inner, space)
        h5d.create(writer.file, name, datatype.id, space, plist)

    def map(self, target, writer, name, source):
        file = b"." if writer is self.writers[0] else writer.name
        self.plist.set_virtual(target, file if self.dice.chance(0.97) else b"absent.h5", name, source)

    def map_limited(self, target, lengths):
        writer, name = self.dice.choice(self.writers), self.dice.name()
        source = source_selection(self.dice, target.get_select_npoints(), lengths)
        if self.dice.chance(0.15):
            self.add_virtual_source(writer, name, source.shape)
        else:
            self.add_source(writer, name, source.shape)
        self.map(target, writer, name, source)

    def limited(self):
        """Each mapping has its stripe, but for one under all: libhdf5 misses gaps that overlaps outweigh."""
        dice, stripes = self.dice, self.dice.randint(1, 4)
        stripe = dice.shape(dice.randint(1, 3), 80)
        axis = dice.randrange(len(stripe))
        space = h5s.create_simple(tuple(n * stripes if d == axis else n for d, n in enumerate(stripe)))

        def ranges_in(index):
            return [(start + index * stripe[d] * (d == axis), *rest)
                    for d, (start, *rest) in enumerate(dice.hyperslab(stripe))]
        if dice.chance(0.15):
            self.map_limited(space, space.shape)
        for index in dice.sample(range(stripes), stripes):
            ranges = ranges_in(index)
            target, lengths = select(space.copy(), ranges), [count * block for _, _, count, block in ranges]
            if dice.chance(0.25):
                target, lengths = select(target, ranges_in(index), h5s.SELECT_OR), None
            elif stripes == 1 and dice.chance(0.5):
                target, lengths = space, stripe
            self.map_limited(target, lengths)
        return space

    def unlimited(self):
        """Sources take turns along the unlimited dimension. Each either grows or is a numbered series."""
        dice, turns, block = self.dice, self.dice.randint(1, 3), self.dice.randint(1, 3)
        shape = dice.shape(dice.randint(1, 3), 27)
        axis = dice.randrange(len(shape))

        def along(value, others=shape):
            return tuple(value if d == axis else other for d, other in enumerate(others))

        def endless(start, stride, size):
            space = h5s.create_simple(along(1), along(h5s.UNLIMITED))
            return select(space, along((start, stride, h5s.UNLIMITED, size), [(0, 1, 1, n) for n in shape]))
        stride = turns * block + dice.choice([0, 0, 1])
        for turn in range(turns):
            writer, name = dice.choice(self.writers), dice.name()
            if dice.chance(0.5):
                size = dice.randint(1, 3)
                self.add_source(writer, name, along(size + dice.randint(1, 7)))
                source = endless(dice.randint(0, 1), size + dice.randint(0, 1), size)
            else:
                for number in range(dice.randint(0, 4)):
                    self.add_source(writer, name + b"%%-%d" % number, along(block))
                name, source = name + b"%%-%b", h5s.create_simple(along(block))
            self.map(endless(turn * block, stride, block), writer, name, source)
        return h5s.create_simple(along(1), along(h5s.UNLIMITED))

    def create(self, group, name):
        datasets.set_fill(self.dice, self.plist, self.datatype)
        space = self.limited() if self.dice.chance(0.65) else self.unlimited()
        space.select_all()
        return h5d.create(group, name, self.datatype.id, space, self.plist)
