"""What libhdf5 finds in a file, in a form that can be compared."""
import hashlib
import math
from collections import Counter

import h5py
import numpy as np
from h5py import h5, h5a, h5l, h5o, h5p

from edit_programs import LIBHDF5_ERRORS

MOST_ELEMENTS = 1 << 21


class Difference(Exception):
    pass


def plain(values):
    """A reference is known only as null or not, since its target may be gone."""
    if isinstance(values, h5py.Reference):
        return bool(values)
    if not isinstance(values, (np.ndarray, np.generic)):
        return values
    if values.dtype.names:
        return [plain(values[name]) for name in values.dtype.names]
    if values.dtype.hasobject:
        return [plain(value) for value in values.flat]
    if values.dtype.kind in "fc":  # a long double has unused bytes
        with np.errstate(all="ignore"):
            values = values.astype(np.complex128 if values.dtype.kind == "c" else np.float64)
    return hashlib.md5(values.tobytes()).hexdigest()


def or_unreadable(read):
    try:
        return read()
    except LIBHDF5_ERRORS:
        return "unreadable"


def attribute_of(item, name):
    attribute = h5a.open(item, name)
    if attribute.shape is None:
        return None
    values = np.zeros(attribute.shape, attribute.dtype)
    attribute.read(values, h5py.h5t.py_create(attribute.dtype))
    return attribute.dtype, attribute.shape, plain(values)


def facts_of_dataset(item):
    dataset = h5py.Dataset(item)
    is_read = item.shape and math.prod(item.shape) <= MOST_ELEMENTS or item.shape == ()
    return {"shape": (item.shape, dataset.maxshape, dataset.chunks), "filters": dataset.filter_ids,
            "type": or_unreadable(lambda: item.dtype),
            "values": is_read and not dataset.is_virtual and or_unreadable(lambda: plain(dataset[()]))}


def facts_of_group(item):
    facts, names = {}, []
    item.links.iterate(names.append)
    for name in names:
        info = or_unreadable(lambda: item.links.get_info(name))  # by the index of names
        facts["link", name] = info if isinstance(info, str) else info.u if info.type == h5l.TYPE_HARD else \
            or_unreadable(lambda: item.links.get_val(name))
    if item.get_create_plist().get_link_creation_order() & h5p.CRT_ORDER_TRACKED:
        facts["order of links"] = []
        item.links.iterate(facts["order of links"].append, idx_type=h5.INDEX_CRT_ORDER, order=h5.ITER_INC)
    return facts


def facts_of(item):
    names = []
    h5a.iterate(item, names.append)
    facts = {("attribute", name): or_unreadable(lambda: attribute_of(item, name)) for name in names}
    if isinstance(item, h5py.h5t.TypeID):
        return {**facts, "type": or_unreadable(lambda: item.dtype)}
    if item.get_create_plist().get_attr_creation_order():
        facts["order of attributes"] = []
        h5a.iterate(
            item, facts["order of attributes"].append, index_type=h5.INDEX_CRT_ORDER, order=h5.ITER_INC
        )
    return {
        **facts,
        **(facts_of_group(item) if isinstance(item, h5py.h5g.GroupID) else facts_of_dataset(item)),
    }


class Contents:
    """`facts`, `paths` and `link_counts` are by address. The fact of a hard link is its target's address."""

    def __init__(self, name):
        self.facts, self.paths, self.link_counts, self.links_found = {}, {}, {}, Counter()
        with h5py.File(name, "r") as file:
            self.visit(h5o.open(file.id, b"/"), b"")

    def visit(self, item, path):
        info = h5o.get_info(item)
        facts = self.facts[info.addr] = facts_of(item)
        self.paths[info.addr], self.link_counts[info.addr] = path, info.rc
        for key, target in facts.items():
            if key[0] == "link" and isinstance(target, int):
                self.links_found[target] += 1
                if target not in self.facts:
                    self.visit(h5o.open(item, key[1]), path + b"/" + key[1])

    def by_path(self):
        return {self.paths[address]: {"link count": self.link_counts[address], **{
            key: self.paths[value] if key[0] == "link" and isinstance(value, int) else value
            for key, value in facts.items()}} for address, facts in self.facts.items()}


def first_difference(expected, found):
    key = next(key for key in [*expected, *found] if expected.get(key, "absent") != found.get(key, "absent"))
    is_now, was = (str(facts.get(key, "absent"))[:200] for facts in (found, expected))
    return f"{str(key)[:100]} is {is_now}, not {was}"


def contents_of(name):
    return Contents(name).by_path()


def expect_same(expected, found):
    for path in expected:
        if expected[path] != found.get(path, {}):
            raise Difference(f"{path[-100:]}: {first_difference(expected[path], found.get(path, {}))}")
