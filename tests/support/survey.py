"""Everything that can be read from a file through h5py's interface, in a form that can be compared."""
import hashlib
import math
import random

import numpy as np

PROPERTIES = ("shape dtype ndim size chunks compression compression_opts shuffle fletcher32 "
              "scaleoffset is_virtual is_scale external filter_ids").split()
MOST_BYTES_READ_WHOLE = 1 << 24
MOST_OBJECTS = 400
INDICES_PER_DATASET = 6
LONGEST_RANDOM_RANGE = 12


class Survey:
    """Iterating gives a label and an outcome for each question. The questions depend on the seed alone."""

    def __init__(self, module, path, seed=0):
        self.module, self.path, self.seed = module, path, seed

    def __iter__(self):
        try:
            self.file = self.module.File(self.path, "r")
        except OSError:
            yield "open", ("raises", "OSError")
            return
        with self.file:
            yield from self.ask_file()

    def ask(self, label, question):
        try:
            return label, ("value", self.describe(question()))
        except Exception as error:
            return label, ("raises", type(error).__name__)

    # ---- Questions ----

    def ask_file(self):
        file, objects, links = self.file, [], []
        yield self.ask("userblock_size", lambda: file.userblock_size)
        yield self.ask("visit", lambda: file.visit(objects.append) or objects)
        yield self.ask("visit_links", lambda: file.visit_links(links.append) or links)
        for name in ["/", *objects[:MOST_OBJECTS]]:
            yield from self.ask_object(name)
        for name in links[:MOST_OBJECTS]:
            yield self.ask(f"{name}: link", lambda: file.get(name, getlink=True))
            yield self.ask(f"{name}: get", lambda: file.get(name))
            yield self.ask(f"{name}: in", lambda: name in file)

    def ask_object(self, name):
        label, outcome = self.ask(f"{name}: open", lambda: self.file[name])
        yield label, outcome
        if outcome[0] != "value":
            return
        item, attributes = self.file[name], []
        yield self.ask(f"{name}: attrs", lambda: attributes.extend(item.attrs) or attributes)
        for attribute in attributes[:MOST_OBJECTS]:
            yield self.ask(f"{name}: attrs[{attribute!r}]", lambda: read_attribute(item, attribute))
        if isinstance(item, self.module.Group):
            yield self.ask(f"{name}: keys", lambda: (list(item), len(item)))
        elif isinstance(item, self.module.Datatype):
            yield self.ask(f"{name}: dtype", lambda: item.dtype)
        else:
            for label, question in self.dataset_questions(item, random.Random(f"{self.seed} {name}")):
                yield self.ask(f"{name}: {label}", question)

    def dataset_questions(self, dataset, dice):
        for name in PROPERTIES:
            yield name, lambda: getattr(dataset, name)
        # In a file with 4-byte lengths, libhdf5 takes the mark for "unlimited" as a number.
        yield "maxshape", lambda: [None if n == 2**32 - 1 else n for n in dataset.maxshape or ()]
        # With a user block, libhdf5 gives an offset to values that were never written.
        yield "offset", lambda: dataset.id.get_storage_size() and dataset.id.get_offset()
        yield "storage size", dataset.id.get_storage_size
        yield "dims", lambda: [(d.label, d.items()) for d in dataset.dims]
        yield "sources", lambda: [(m.vspace.get_select_npoints() if None not in dataset.maxshape else None,
                                   m.file_name, m.dset_name) for m in dataset.virtual_sources()]
        if dataset.chunks:
            yield "first chunk", lambda: first_chunk(dataset)
        try:
            dtype = dataset.dtype
            describe_dtype(dtype)
        except (KeyError, TypeError, ValueError):
            return
        yield "nbytes", lambda: dataset.nbytes
        # libhdf5 converts a virtual source straight to the type in memory, whatever the dataset's own is.
        if has_swapped_sequence(dtype) or (dataset.is_virtual and has_fixed_string(dtype)):
            return
        # h5py makes garbage of HDF5's own complex numbers of long doubles, where h5dump prints them well.
        if dtype.char == "G":
            return
        # Where an object of a compound has no fill value, h5py leaves now None and now 0.
        if dtype.kind == "O" or not dtype.hasobject:
            yield "fillvalue", lambda: dataset.fillvalue
        shape = dataset.shape or ()
        if math.prod(shape) * dtype.itemsize <= MOST_BYTES_READ_WHOLE:
            yield "[()]", lambda: dataset[()]
            yield "[...]", lambda: dataset[...]
            yield "array", lambda: np.asarray(dataset)
            if len(shape) > 1:
                mask = np.random.default_rng(dice.getrandbits(32)).random(shape) < 0.2
                yield "[mask]", lambda: dataset[mask]
        for _ in range(INDICES_PER_DATASET):
            key = self.random_key(dice, shape)
            yield f"[{key}]", lambda: dataset[key]
        if dtype.names:
            names = dice.sample(dtype.names, dice.randint(1, len(dtype.names)))
            yield f"[{names}, {key}]", lambda: dataset[(*names, *key)]
            yield f"fields({names})[{key}]", lambda: dataset.fields(names)[key]
        if self.module.check_string_dtype(dtype):
            yield f"asstr[{key}]", lambda: dataset.asstr(errors="replace")[key]
            yield f"astype(S3)[{key}]", lambda: dataset.astype("S3")[key]
        is_number = dtype.kind in "iu" or (dtype.kind == "f" and dtype.itemsize in (4, 8))
        if is_number and not dataset.is_virtual:
            # From one byte order to the other, libhdf5 lets an integer of the same size wrap around.
            integers = [name for name in ("i1", ">u2", ">i4", "u8") if int(name[-1]) != dtype.itemsize]
            wanted = dice.choice(["f8", ">f8"] + integers * (dtype.kind != "f"))
            yield f"astype({wanted})[{key}]", lambda: dataset.astype(wanted)[key]

    def random_key(self, dice, shape):
        """One that h5py takes, or now and then refuses."""
        list_axis = dice.randrange(2 * len(shape) + 1)
        key = [self.random_item(dice, length, axis == list_axis) for axis, length in enumerate(shape)]
        is_small = math.prod(shape) < 10_000
        if is_small and dice.random() < 0.3:
            first = dice.randint(0, len(key))
            key[first:dice.randint(first, len(key))] = [...]
        return tuple(key)

    def random_item(self, dice, length, is_list):
        start = dice.randrange(length or 1)
        stop = min(length, start + dice.randint(1, LONGEST_RANDOM_RANGE))
        if is_list:
            chosen = sorted(dice.sample(range(start, stop), dice.randint(0, stop - start)))
            if length < 1000 and dice.random() < 0.3:
                return np.isin(np.arange(length), chosen)
            return [position - dice.choice([0, length]) for position in chosen]
        choice = dice.random()
        if choice < 0.02:
            return length
        if choice < 0.25:
            return start - dice.choice([0, length])
        if choice < 0.35 and length < 1000:
            return self.module.MultiBlockSlice(start, 3, None, dice.randint(1, 3))
        return slice(start - dice.choice([0, length]), stop, dice.choice([None, 1, 2, 5]))

    # ---- Answers ----

    def describe(self, value):
        kind = type(value).__name__
        if isinstance(value, self.module.HLObject):
            return kind, value.name
        if isinstance(value, self.module.Reference):
            return kind, bool(value) and self.follow(value)
        if kind in ("SoftLink", "ExternalLink", "HardLink"):
            return kind, getattr(value, "path", None), getattr(value, "filename", None)
        if kind == "Empty":
            return kind, describe_dtype(value.dtype)
        if isinstance(value, np.dtype):
            return describe_dtype(value)
        if isinstance(value, (np.ndarray, np.generic)):
            return kind, value.shape, describe_dtype(value.dtype), self.describe_elements(np.asarray(value))
        if isinstance(value, (tuple, list)):
            return [self.describe(item) for item in value]
        return kind, repr(value)

    def follow(self, reference):
        """An object with several paths may be named by any of them, so it is known by what it holds."""
        target = self.file[reference]
        if isinstance(reference, self.module.RegionReference) and not target.dtype.hasobject:
            return self.describe(target[reference])
        return type(target).__name__, getattr(target, "shape", None), len(target.attrs)

    def describe_elements(self, array):
        if array.dtype.names:
            return [self.describe_elements(array[name]) for name in array.dtype.names]
        if array.dtype.kind == "O":
            return [self.describe(item) for item in array.flat]
        if array.dtype.kind in "fc":
            # The bits of a NaN, and the padding of a long double, are no part of the value.
            array = array.astype(array.dtype.newbyteorder("="))
            if array.dtype.char in "gG":
                return repr(array.tolist())
            array = np.where(np.isnan(array), np.nan, array)
        return array.tolist() if array.size < 9 and array.dtype.kind in "iuS" else digest(array)


def digest(array):
    return hashlib.sha256(array.tobytes()).hexdigest()[:12]


def describe_dtype(dtype):
    metadata = {key: describe_dtype(item) if isinstance(item, np.dtype) else getattr(item, "__name__", item)
                for key, item in (dtype.metadata or {}).items()}
    fields = [(name, describe_dtype(dtype[name]), dtype.fields[name][1]) for name in dtype.names or ()]
    places = sorted((dtype.fields[name][1], dtype[name].itemsize) for name in dtype.names or ())
    if any(offset + size > following for (offset, size), (following, _) in zip(places, places[1:])):
        raise ValueError("h5py widened a float over its neighbour, and so spoils that one's value")
    subarray = dtype.subdtype and (describe_dtype(dtype.subdtype[0]), dtype.shape)
    return tuple(part for part in (dtype.str, metadata, fields, subarray) if part)


def has_swapped_sequence(dtype, is_item=False):
    """h5py labels the numbers of a sequence with this machine's byte order, but leaves them as stored."""
    dtype = dtype.base
    base = (dtype.metadata or {}).get("vlen")
    if isinstance(base, np.dtype):
        return has_swapped_sequence(base, True)
    if dtype.names:
        return any(has_swapped_sequence(dtype[name]) for name in dtype.names)
    return is_item and not dtype.isnative


def has_fixed_string(dtype):
    dtype = dtype.base
    return dtype.kind == "S" or any(has_fixed_string(dtype[name]) for name in dtype.names or ())


def read_attribute(owner, name):
    dtype = owner.attrs.get_id(name).dtype
    return dtype if has_swapped_sequence(dtype) else owner.attrs[name]


def first_chunk(dataset):
    chunks = []
    dataset.id.chunk_iter(chunks.append)
    if not chunks:
        return None
    first = min(chunks, key=lambda chunk: chunk.byte_offset)
    return len(chunks), first.byte_offset, first.size
