"""Small, varied files as h5py writes them, for damage.py to change. A seed gives the same file each time."""
import io
import random
from collections.abc import Callable

import h5py
import numpy as np

NUMBERS = ("i1", "u1", "<i2", "<u2", "<i4", ">i4", "<i8", "<u8", "<f2", "<f4", "<f8", ">f8", "?", "<c8")
WORDS = ("time", "energy", "label", "x", "detector_gain", "run", "température", "mask", "counts", "units")


def add_attributes(owner: h5py.HLObject, rng: random.Random) -> None:
    values = (7, 2.5, "metres", np.bytes_("fixed text"), np.arange(5, dtype="i2"), np.eye(2), True,
              ["a", "bc"], np.array([(1, 2.0)], "i4,f4"), h5py.Empty("f4"))
    for name in rng.sample(WORDS, rng.choice((0, 1, 2, 3, 9))):
        owner.attrs[name] = rng.choice(values)


def add_plain(group: h5py.Group, name: str, rng: random.Random) -> None:
    shape = rng.choice(((), (6,), (3, 4), (2, 2, 3)))
    group[name] = (np.arange(np.prod(shape)).reshape(shape) * 9 + 1).astype(rng.choice(NUMBERS))


def add_chunked(group: h5py.Group, name: str, rng: random.Random) -> None:
    dataset = group.create_dataset(
        name, (6, 5), rng.choice(NUMBERS[:12]), chunks=rng.choice(((2, 5), (4, 3), (6, 5))),
        maxshape=rng.choice((None, (None, 5), (None, None))), compression=rng.choice((None, "gzip")),
        shuffle=rng.random() < 0.3, fletcher32=rng.random() < 0.2, fillvalue=rng.choice((None, 3)))
    rows = rng.choice((2, 6))
    dataset[:rows] = np.arange(5 * rows).reshape(rows, 5)


def add_table(group: h5py.Group, name: str, rng: random.Random) -> None:
    members = ("<i4", "<f8", "u1", "S5", "(2,)<f4", "<i2,<f4")
    dtype = np.dtype([(word, rng.choice(members)) for word in rng.sample(WORDS, 3)], align=rng.random() < 0.5)
    if rng.random() < 0.3:
        group[name + "_type"] = dtype
        group.create_dataset(name, data=np.ones(3, dtype), dtype=group[name + "_type"])
    else:
        group[name] = np.ones(3, dtype)


def add_strings(group: h5py.Group, name: str, rng: random.Random) -> None:
    dtype = rng.choice(("S14", h5py.string_dtype()))
    group[name] = np.array([word.encode() for word in rng.sample(WORDS, 4)], dtype)


def add_sequences(group: h5py.Group, name: str, rng: random.Random) -> None:
    dataset = group.create_dataset(name, (3,), h5py.vlen_dtype(rng.choice(("<i4", "<f8"))))
    for i in range(3):
        dataset[i] = np.arange(i + 2)


def add_enum(group: h5py.Group, name: str, rng: random.Random) -> None:
    dtype = h5py.enum_dtype({"RED": 0, "GREEN": 1, "BLUE": 2}, rng.choice(("u1", "<i4")))
    group[name] = np.array([2, 0, 1, 1], dtype)


def add_soft_link(group: h5py.Group, name: str, rng: random.Random) -> None:
    add_plain(group, name, rng)
    group[name + "_soft"] = h5py.SoftLink(group[name].name)
    group[name + "_hard"] = group[name]


def add_references(group: h5py.Group, name: str, rng: random.Random) -> None:
    target = group.create_dataset(name + "_target", data=np.arange(6))
    group[name] = (np.array([target.ref], h5py.ref_dtype) if rng.random() < 0.5 else
                   np.array([target.regionref[1:4]], h5py.regionref_dtype))


MAKERS: tuple[Callable[[h5py.Group, str, random.Random], None], ...] = (
    add_plain, add_plain, add_chunked, add_chunked, add_table, add_strings, add_sequences, add_enum,
    add_soft_link, add_references)


def sample_file(seed: int, newest_format: bool) -> bytes:
    rng = random.Random(seed)
    content = io.BytesIO()
    with h5py.File(content, "w", libver="latest" if newest_format else None) as file:
        groups = [file["/"], file.create_group("entry")]
        for name in rng.sample(WORDS, rng.choice((2, 4, 10))):
            group = rng.choice(groups)
            rng.choice(MAKERS)(group, name, rng)
            if rng.random() < 0.4:
                add_attributes(group[name], rng)
        add_attributes(rng.choice(groups), rng)
    return content.getvalue()
