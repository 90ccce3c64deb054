"""Selections that libhdf5 lacks: reversed ranges, index lists and points in any order.

Each takes its coordinates from a hyperslab whose elements are known to be right, so NumPy tells the rest."""
import numpy as np

import quill


def coordinates_of(start, stride, count, block):
    return [start + i * stride + k for i in range(count) for k in range(block)]


def random_axis(dice, known):
    """The axis, and its positions in the known range."""
    coordinates = coordinates_of(*known)
    positions = range(len(coordinates))
    if dice.chance(0.5):
        is_reversed = dice.chance(0.7)
        return quill.Axis(known, is_reversed), positions[::-1 if is_reversed else 1]
    chosen = dice.choices(positions, k=dice.randint(1, min(2 * len(positions), 20)))
    if dice.chance(0.3):
        chosen.sort()
    indices = quill.numbers([coordinates[i] for i in chosen])
    return quill.Axis(indices=indices, index_count=len(chosen)), chosen


def random_selection(dice, ranges):
    """An h5q_selection within the ranges, and for each of its elements the ordinal among theirs."""
    axes = [coordinates_of(*known) for known in ranges]
    ordinals = np.arange(np.prod(list(map(len, axes)))).reshape(list(map(len, axes)))
    if dice.chance(0.3):
        chosen = [[dice.randrange(len(axis)) for axis in axes] for _ in range(dice.randint(1, 50))]
        points = [axis[i] for point in chosen for axis, i in zip(axes, point)]
        selection = quill.sized(quill.Selection, points=quill.numbers(points), point_count=len(chosen))
        return selection, ordinals[tuple(zip(*chosen))]
    described, positions = zip(*(random_axis(dice, known) for known in ranges))
    selection = quill.sized(quill.Selection, axes=(quill.Axis * len(ranges))(*described))
    return selection, ordinals[np.ix_(*positions)]
