"""Compare the values that libh5quill returns with those that h5py's libhdf5 reads."""
import ctypes
import struct

import h5py
import numpy as np
from h5py import h5a, h5d, h5o, h5t

import files
import libhdf5
import quill
from dice import select
from selections import random_selection

MOST_READ_WHOLE = 2900


class Mismatch(Exception):
    pass


def expect(what, ours, theirs):
    if ours != theirs:
        if isinstance(ours, list) and len(ours) == len(theirs):
            index = next(i for i in range(len(ours)) if ours[i] != theirs[i])
            what, ours, theirs = f"{what}, element {index}", ours[index], theirs[index]
        raise Mismatch(f"{what}: {ours!r:.300} instead of {theirs!r:.300}")


def split(data, size):
    return [data[at:at + size] for at in range(0, len(data), size)]


def our_value(array, datatype, element):
    """Nested lists of bytes, with the strings, sequences and references resolved."""
    if datatype.type_class == quill.COMPOUND:
        return {m.name: our_value(array, m.type[0], element[m.offset:m.offset + m.type[0].size])
                for m in datatype.members[:datatype.member_count]}
    if datatype.type_class == quill.REFERENCE:
        return array.target(datatype, element)
    if datatype.is_variable:
        return array.fetch(datatype, element)
    if datatype.type_class == quill.SEQUENCE:
        return our_values(array, datatype.base[0], array.fetch(datatype, element) or b"")
    return our_values(array, datatype.base[0], element) if datatype.type_class == quill.ARRAY else element


def our_values(array, datatype, data):
    return [our_value(array, datatype, element) for element in split(data, datatype.size)]


def their_target(array, datatype, element):
    if not any(element):
        return None
    if len(element) == 64:
        opened = libhdf5.call("H5Ropen_object", element, 0, 0, returns=ctypes.c_int64)
    else:
        opened = libhdf5.call("H5Rdereference2", array, 0, len(element) > 8, element, returns=ctypes.c_int64)
    return h5o.get_info(h5py.h5i.wrap_identifier(opened)).addr


def their_decoder(array, datatype):
    """A function from the bytes of elements in memory to the form that our_values gives."""
    kind, size = libhdf5.call("H5Tget_class", datatype), libhdf5.call("H5Tget_size", datatype)

    def each(decode):
        return lambda data: [decode(element) for element in split(data, size)]
    if kind == h5t.COMPOUND:
        members = [(datatype.get_member_name(i), datatype.get_member_offset(i), member.get_size(),
                    their_decoder(array, member))
                   for i in range(datatype.get_nmembers()) for member in [datatype.get_member_type(i)]]
        return each(lambda element: {name: decode(element[at:at + n])[0] for name, at, n, decode in members})
    if kind == h5t.REFERENCE:
        return each(lambda element: their_target(array, datatype, element))
    if kind == h5t.STRING and datatype.is_variable_str():
        return each(lambda element: ctypes.c_char_p.from_buffer_copy(element).value)
    if kind == h5t.ARRAY:
        return each(their_decoder(array, datatype.get_super()))
    if kind == h5t.VLEN:
        decode, item = their_decoder(array, datatype.get_super()), datatype.get_super().get_size()
        return each(lambda element: decode(ctypes.string_at(struct.unpack("NP", element)[1],
                                                            struct.unpack("NP", element)[0] * item)))
    return each(bytes)


def convert(exact, target):
    """What h5q_convert promises for long doubles, and whether one of them is out of range."""
    with np.errstate(all="ignore"):
        if np.issubdtype(target, np.floating):
            result = exact.astype(target)
            return result, bool(np.any(np.isinf(result) & np.isfinite(exact)))
        whole, limits = np.trunc(exact), np.iinfo(target)
        least, largest = np.array([limits.min, limits.max], exact.dtype)
        clamped = np.where(np.isnan(whole), 0, np.clip(whole, least, largest))
        return clamped.astype(target), bool(np.any(clamped != whole))


def compare_converted(dice, ours, selection, exact):
    for native in dice.sample(range(1, len(quill.NATIVES)), 3):
        target = quill.NATIVES[native]
        expected, out_of_range = convert(exact, target)
        data, reported = ours.read(selection, len(exact), native)
        if not np.array_equal(np.frombuffer(data, target), expected, equal_nan=True):
            expect(f"{selection} as {target}", list(map(str, np.frombuffer(data, target))),
                   list(map(str, expected)))
        expect(f"H5Q_RANGE of {selection} as {target}", reported, out_of_range)


def unpadded(datatype, value):
    if datatype.is_variable or datatype.padding == h5t.STR_NULLTERM:
        return (value or b"").split(b"\0")[0]
    return value.rstrip(b"\0 " if datatype.padding == h5t.STR_SPACEPAD else b"\0")


def compare_members(dice, ours, selection, elements):
    """Some members, raw, in another order and with no gaps."""
    members = dice.sample(ours.type.members[:ours.type.member_count], dice.randint(1, ours.type.member_count))
    sizes = [member.type[0].size for member in members]
    fields = [quill.Field(member.name, quill.RAW, sum(sizes[:i])) for i, member in enumerate(members)]
    records = ours.read_into(selection, len(elements), sum(sizes), field_count=len(fields),
                             fields=(quill.Field * len(fields))(*fields), record_size=sum(sizes))
    expected = [b"".join(element[member.offset:][:size] for member, size in zip(members, sizes))
                for element in elements]
    expect("chosen members", split(records, sum(sizes)), expected)


def compare_general_selection(dice, ours, ranges, data):
    """`data` holds the raw elements of the ranges."""
    selection, ordinals = random_selection(dice, ranges)
    known, size = split(data, ours.type.size), ours.type.size
    elements = [known[i] for i in ordinals.ravel()]
    expect("h5q_read_into", split(ours.read_into(selection, len(elements), size), size), elements)
    for any_order in False, True:
        scanned = ours.scan_selection(selection, ordinals.shape, any_order)
        expect(f"h5q_scan_selection, {any_order=}", split(scanned, size), elements)
    if ours.type.type_class == quill.COMPOUND:
        compare_members(dice, ours, selection, elements)
    if ours.type.type_class == h5t.STRING:
        expected = [unpadded(ours.type, our_value(ours, ours.type, element)) for element in elements]
        expect("H5Q_TEXT", ours.read_texts(selection, len(elements)), expected)


def compare_selection(dice, ours, theirs, selection):
    space = select(theirs.get_space(), selection) if selection else theirs.get_space()
    datatype = theirs.get_type()
    elements = libhdf5.read(theirs, datatype, space)
    expected = their_decoder(theirs, datatype)(elements.tobytes())
    data, _ = ours.read(selection, len(expected))
    expect(f"h5q_read of {selection}", our_values(ours, ours.type, data), expected)
    expect(f"h5q_scan of {selection}", ours.scan(selection), data)
    if data and ours.shape:
        compare_general_selection(dice, ours, selection or [(0, 1, n, 1) for n in ours.shape], data)
    if libhdf5.call("H5Tget_class", datatype) in (h5t.INTEGER, h5t.FLOAT):
        exact = libhdf5.convert(elements, datatype, h5t.NATIVE_LDOUBLE).view(np.longdouble).ravel()
        compare_converted(dice, ours, selection, exact)


def stored_chunks(dataset):
    found = []
    if isinstance(dataset, h5d.DatasetID) and dataset.get_create_plist().get_layout() == h5d.CHUNKED:
        dataset.chunk_iter(lambda chunk: found.append((chunk.chunk_offset, chunk.byte_offset, chunk.size)))
    return found


def near(dice, corner, shape):
    """A small hyperslab around a point."""
    starts = [max(min(at, n) - 5, 0) for at, n in zip(corner, shape)]
    ranges = dice.hyperslab([min(n - start, 30) for n, start in zip(shape, starts)])
    return [(start + first, *rest) for start, (first, *rest) in zip(starts, ranges)]


def compare_array(dice, ours, theirs):
    expect("shape", ours.shape, theirs.shape)
    count, chunks = theirs.get_space().get_select_npoints(), stored_chunks(theirs)
    if chunks:
        expect("chunks", sorted(chunk[1:] for chunk in ours.chunks()), sorted(chunk[1:] for chunk in chunks))
        start, _, size = dice.choice(ours.chunks())
        if all(at < length for at, length in zip(start, ours.shape)):
            expect("h5q_read_chunk", ours.stored_chunk(start, size), theirs.read_direct_chunk(start)[1])
    if count > MOST_READ_WHOLE and chunks:
        selections = [near(dice, dice.choice(ours.chunks())[0], ours.shape) for _ in range(4)]
    elif count and ours.shape and isinstance(theirs, h5d.DatasetID):
        selections = [None, dice.hyperslab(ours.shape), dice.hyperslab(ours.shape)]
    else:
        selections = [None]
    for selection in selections:
        compare_selection(dice, ours, theirs, selection)


def each_array(file):
    """The path, the attribute's name or None, and h5py's handle."""
    paths = [b"/"]
    h5o.visit(file, paths.append)
    for path in paths:
        item = h5o.open(file, path)
        if isinstance(item, h5d.DatasetID):
            yield path, None, item
        for index in range(h5a.get_num_attrs(item)):
            attribute = h5a.open(item, index=index)
            yield path, attribute.name, attribute


def compare(dice, programs):
    library, name = programs.library, files.generated()
    threads, memory = dice.choice([1, 2, 5]), dice.choice([0, 1, 100, 3000])
    with h5py.File(name) as reference, library.file(name, threads, memory) as file:
        for path, attribute, theirs in each_array(reference.id):
            try:
                with library.array(file, path, attribute) as ours:
                    compare_array(dice, ours, theirs)
            except (Mismatch, quill.Failure) as fault:
                raise Mismatch(f"{path} {attribute or ''} ({threads=}, {memory=}): {fault}") from None
