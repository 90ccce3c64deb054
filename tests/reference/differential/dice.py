"""Seeded random choices."""
import random

import numpy as np

ODD_NAMES = ["with space", "été", "a,b", "quo\"te", "<&>", "x" * 70, "back\\slash", "Z", "10", "9"]


class Dice(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.numpy = np.random.default_rng(self.getrandbits(64))
        self.names = 0

    def chance(self, probability):
        return self.random() < probability

    def weighted(self, *pairs):
        """One of the second items, with the first as its weight."""
        weights, items = zip(*pairs)
        return self.choices(items, weights)[0]

    def name(self):
        """Never the same twice, and in no relation to the order of creation."""
        self.names += 1
        stem = self.choice(ODD_NAMES) if self.chance(0.1) else self.choice("abcdxyzABC_")
        return f"{stem}{self.names}".encode()

    def shape(self, rank, most_elements):
        longest = max(int(most_elements ** (1 / rank)), 1)
        return tuple(self.randint(1, longest) for _ in range(rank))

    def range_within(self, extent):
        """(start, stride, count, block) of at least one element."""
        start = self.randrange(extent) if self.chance(0.7) else 0
        block = self.randint(1, min(extent - start, self.choice([1, 3, extent])))
        stride = block + self.choice([0, 0, 1, 2, 7])
        return start, stride, self.randint(1, (extent - start - block) // stride + 1), block

    def hyperslab(self, shape):
        return [self.range_within(extent) for extent in shape]


def select(space, ranges, *operator):
    start, stride, count, block = zip(*ranges)
    space.select_hyperslab(start, count, stride, block, *operator)
    return space
