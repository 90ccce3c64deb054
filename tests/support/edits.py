"""Changes through h5py that make libhdf5 work on each structure of a file: its headers, heaps and indexes."""
import contextlib
import os
import warnings

import h5py
import numpy as np

MOST_OBJECTS = 12
MOST_BYTES = 1 << 20
ADDED = 12  # enough to move links or attributes to dense storage


def add_attributes(item):
    for i in range(ADDED):
        item.attrs[f"added {i}"] = np.bytes_("x" * 40 * i * i) if i % 2 else f"text {i}"


def delete_attributes(item):
    for name in sorted(item.attrs, key=os.fsencode)[:3 * ADDED:3]:
        del item.attrs[name]


def add_links(group):
    for i in range(ADDED):
        group[f"added {i} " + "x" * 40 * i] = np.arange(i) if i % 2 else h5py.SoftLink("/nowhere")


def rename_links(group):
    for i, name in enumerate(sorted(group.id)[:2 * ADDED:3]):
        group.id.links.move(name, group.id, b"renamed %d" % i)


def holds_its_values(dataset):
    return not dataset.is_virtual and not dataset.external and dataset.shape is not None and \
        dataset.size * dataset.id.get_type().get_size() <= MOST_BYTES


def extend(dataset):
    """Nothing here depends on the chunks, which a copy may have changed or gained. The new part is written
    too, since some originals have stale chunks there."""
    if dataset.shape and holds_its_values(dataset):
        values = dataset[...]
        if dataset.maxshape != dataset.shape:
            limits = zip(dataset.shape, dataset.maxshape)
            dataset.resize([min(2 * length + 1, np.inf if most is None else most) for length, most in limits])
        if values.size and holds_its_values(dataset):
            dataset[...] = np.resize(values, dataset.shape + values.shape[dataset.ndim:])


def rewrite(dataset):
    if holds_its_values(dataset) and dataset.size:
        values = dataset[...]
        dataset[...] = values[::-1].copy() if dataset.shape else values


def steps_for(item):
    steps = [add_attributes, delete_attributes]
    if isinstance(item, h5py.Dataset):
        steps += [extend, rewrite]
    return steps + [add_links] if isinstance(item, h5py.Group) else steps


def try_edits(path):
    """The reason for each step that failed, or None if the file does not open for writing."""
    warnings.simplefilter("ignore")
    os.chdir(path.parent)
    refused = {}

    def attempt(step, name):
        try:
            step(file[name])
        except Exception as reason:
            refused[f"{step.__name__} {name!r}"] = str(reason)

    with contextlib.suppress(Exception):
        with h5py.File(path.name, "r+") as file:
            names = [b"/"]
            h5py.h5o.visit(file.id, names.append)
            for name in sorted(names)[::len(names) // MOST_OBJECTS + 1]:
                attempt(lambda item: [attempt(step, name) for step in steps_for(item)], name)
            attempt(rename_links, b"/")
        return refused
    return None
