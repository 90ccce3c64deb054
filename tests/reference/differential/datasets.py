"""Random datasets and attributes: shapes, layouts, chunk indexes, filters, fill values, partial writes."""
import math

from h5py import h5a, h5d, h5p, h5s, h5t, h5z

import libhdf5
from datatypes import size_of
from dice import select

DONT_FILTER_PARTIAL_CHUNKS = 2


def random_shape(dice, datatype):
    most = 24 if datatype.is_indirect or size_of(datatype) > 32 else dice.choice([12, 60, 300, 1500])
    if most == 1500 and dice.chance(0.02):
        most = 120000  # several slabs
    return dice.shape(dice.weighted((4, 1), (4, 2), (2, 3), (1, 4), (0.3, 6)), most)


def random_space(dice, datatype):
    if dice.chance(0.15):
        return h5s.create(h5s.NULL if dice.chance(0.2) else h5s.SCALAR)
    shape = list(random_shape(dice, datatype))
    if dice.chance(0.03):
        shape[dice.randrange(len(shape))] = 0
    return h5s.create_simple(tuple(shape))


def write_whole(array, datatype):
    count = array.get_space().get_select_npoints()
    if count:
        libhdf5.write(array, datatype.id, datatype.make(count))


def write_part(dataset, datatype, ranges):
    space = select(dataset.get_space(), ranges)
    libhdf5.write(dataset, datatype.id, datatype.make(space.get_select_npoints()), space)


def write_some(dice, dataset, datatype):
    if dice.chance(0.6) or not dataset.shape or 0 in dataset.shape:
        write_whole(dataset, datatype)
        return
    for _ in range(dice.randint(0, 3)):
        write_part(dataset, datatype, dice.hyperslab(dataset.shape))


def add_attribute(dice, owner, datatype):
    space = random_space(dice, datatype)
    if space.get_select_npoints() * size_of(datatype) > 20000:
        space = h5s.create(h5s.SCALAR)
    attribute = h5a.create(owner, dice.name(), datatype.id, space)
    if dice.chance(0.95):
        write_whole(attribute, datatype)


def tune_attributes(dice, plist):
    if dice.chance(0.3):
        plist.set_attr_creation_order(h5p.CRT_ORDER_TRACKED | dice.choice([0, h5p.CRT_ORDER_INDEXED]))
    if dice.chance(0.2):
        plist.set_attr_phase_change(*dice.choice([(0, 0), (2, 1)]))
    plist.set_obj_track_times(dice.chance(0.3))
    return plist


def set_fill(dice, plist, datatype):
    if dice.chance(0.4) and not datatype.is_indirect:
        libhdf5.call("H5Pset_fill_value", plist, datatype.id, datatype.make(1).copy())


def creation_list(dice, datatype):
    plist = tune_attributes(dice, h5p.create(h5p.DATASET_CREATE))
    set_fill(dice, plist, datatype)
    if dice.chance(0.2):
        plist.set_fill_time(h5d.FILL_TIME_ALLOC)
    return plist


def add_filters(dice, plist, datatype, chunk):
    kind = libhdf5.call("H5Tget_class", datatype.id)
    is_plain = isinstance(datatype.id, (h5t.TypeIntegerID, h5t.TypeFloatID)) and \
        datatype.id.get_precision() == 8 * size_of(datatype) and size_of(datatype) in (1, 2, 4, 8)
    if is_plain and kind == h5t.INTEGER and dice.chance(0.2):
        plist.set_scaleoffset(h5z.SO_INT, 0)
    elif is_plain and kind == h5t.FLOAT and size_of(datatype) >= 4 and dice.chance(0.15):
        plist.set_scaleoffset(h5z.SO_FLOAT_DSCALE, dice.randint(0, 4))
    elif kind in (h5t.INTEGER, h5t.FLOAT) and dice.chance(0.2):
        plist.set_filter(h5z.FILTER_NBIT, h5z.FLAG_OPTIONAL)
    elif is_plain and math.prod(chunk) >= 8 and dice.chance(0.15):
        plist.set_szip(dice.choice([h5z.SZIP_NN_OPTION_MASK, h5z.SZIP_EC_OPTION_MASK]), 8)
    steps = [plist.set_shuffle, lambda: plist.set_deflate(dice.randint(1, 9))]
    if not datatype.is_indirect:
        steps.append(plist.set_fletcher32)
    for step in dice.sample(steps, dice.randint(0, len(steps))):
        step()
    if dice.chance(0.15):
        libhdf5.call("H5Pset_chunk_opts", plist, DONT_FILTER_PARTIAL_CHUNKS)


def create_chunked(dice, group, name, datatype, shape, chunk, allocates_early):
    """The maximum shape, the filters and the time of allocation choose among the six indexes."""
    limit = [n + dice.choice([0, 0, 0, 1, 9]) for n in shape]
    for axis in dice.sample(range(len(shape)), min(len(shape), dice.choice([0, 0, 1, 1, 2]))):
        limit[axis] = h5s.UNLIMITED
    plist = creation_list(dice, datatype)
    plist.set_chunk(chunk)
    if dice.chance(0.55):
        add_filters(dice, plist, datatype, chunk)
    if allocates_early:
        plist.set_alloc_time(h5d.ALLOC_TIME_EARLY)
    return h5d.create(group, name, datatype.id, h5s.create_simple(shape, tuple(limit)), plist)


def add_chunked(dice, group, name, datatype, shape=None):
    may_resize = not shape and dice.chance(0.2)
    shape = shape or random_shape(dice, datatype)
    chunk = tuple(max(dice.randint(1, dice.choice([min(n, 3), n])), n // 50) for n in shape)
    if dice.chance(0.15):
        chunk = shape
    dataset = create_chunked(dice, group, name, datatype, shape, chunk, dice.chance(0.2))
    write_some(dice, dataset, datatype)
    if may_resize:
        limit = dataset.get_space().get_simple_extent_dims(True)
        dataset.set_extent(tuple(dice.randint(1, min(most, n + 3)) for n, most in zip(shape, limit)))
    return dataset


def add_vast(dice, group, name, datatype):
    """So many chunks that the index has pages and levels; only a few stretches are written."""
    shape = dice.choice([(dice.randint(3000, 900000),), (dice.randint(300, 900), dice.randint(300, 900))])
    chunk = tuple(dice.randint(1, 2) for _ in shape)
    dataset = create_chunked(dice, group, name, datatype, shape, chunk, False)
    for _ in range(dice.randint(1, 4)):
        block = dice.shape(len(shape), dice.weighted((6, 100), (1, 3000)) * len(shape) ** 2)
        write_part(dataset, datatype, [(dice.randint(0, n - b), 1, b, 1) for n, b in zip(shape, block)])


def spread_over_files(dice, plist, size):
    for part in sorted(dice.randint(1, size) for _ in range(dice.randint(0, 2))):
        plist.set_external(b"raw-%d" % dice.getrandbits(40), dice.choice([0, 5]), part)
    plist.set_external(b"raw-%d" % dice.getrandbits(40), dice.choice([0, 64]), size)


def add_unchunked(dice, group, name, datatype, shape=None):
    space = h5s.create_simple(shape) if shape else random_space(dice, datatype)
    plist, size = creation_list(dice, datatype), space.get_select_npoints() * size_of(datatype)
    is_external = size and not datatype.is_indirect and dice.chance(0.12)
    if is_external:
        spread_over_files(dice, plist, size)
    elif size < 20000 and dice.chance(0.25):
        plist.set_layout(h5d.COMPACT)
    dataset = h5d.create(group, name, datatype.id, space, plist)
    if is_external:
        write_whole(dataset, datatype)
    else:
        write_some(dice, dataset, datatype)
    return dataset


def add_dataset(dice, group, name, datatype, shape=None):
    return (add_chunked if dice.chance(0.6) else add_unchunked)(dice, group, name, datatype, shape)
