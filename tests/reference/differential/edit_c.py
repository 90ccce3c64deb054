"""An editor that plays programs through h5quill_edit.h."""
import ctypes as c
import math
from contextlib import contextmanager

import h5py
import numpy as np

import quill
from edit_programs import WrongValues
from quill import NO_ADDRESS, P, SIZE, U64, numbers, sized, struct

INTEGER, FLOAT64 = c.c_int, 10
GROUP, DATASET, DATATYPE = range(3)
HARD, SOFT, EXTERNAL = range(3)
COMPACT, CONTIGUOUS, CHUNKED = range(3)
EDIT_OR_CREATE, FILL_IF_SET, ALLOCATE_EARLY, ALLOCATE_LATE, ALLOCATE_BY_CHUNK = 1, 2, 1, 2, 3
DEFLATE, SHUFFLE, FLETCHER32 = 1, 2, 3

Type = type("Type", (quill.Type,), {"_fields_": [("flags", c.c_bool * 4)]})
ListSettings = struct(
    (c.c_bool, "tracks_order indexes_order has_limits"), (c.c_uint, "most_compact fewest_dense")
)
ReadOptions = struct(
    (SIZE, "size"), (c.c_uint, "threads"), (c.c_char * 140, "others"), (U64, "chunk_cache_bytes")
)
Options = struct(
    (SIZE, "size"),
    (P, "reading"),
    (c.c_bool, "no_sync no_lock erases"),
    (U64, "user_block page_size"),
    (ListSettings, "root_links root_attributes"),
)
Filter = struct((c.c_uint, "id"), (c.c_char_p, "name"), (c.c_bool, "optional"), (SIZE, "value_count"),
                (c.POINTER(c.c_uint32), "values"))
Storage = struct((INTEGER, "layout"), (U64, "offset stored_size"), (c.POINTER(U64), "chunk_dims"),
                 (SIZE, "filter_count external_count mapping_count"), (c.POINTER(Filter), "filters"),
                 (P, "externals mappings"), (c.c_bool, "fill_defined"), (c.c_char_p, "fill"),
                 (INTEGER, "fill_time allocation"))
NewObject = struct((SIZE, "size"), (U64, "id"), (INTEGER, "kind"), (P, "type shape storage"),
                   (c.c_bool, "keeps_filter_values"), (P, "comment"), (ListSettings, "links attributes"),
                   (c.c_uint32 * 4, "times"))
Entry = struct((c.c_char_p, "name"), (INTEGER, "link user_class"), (U64, "address"),
               (c.c_char_p, "target target_file"))
NewLink = struct((SIZE, "size"), (c.POINTER(Entry), "entry"), (c.c_bool, "name_is_utf8"), (P, "user_bytes"),
                 (SIZE, "user_size"))
Source = struct((SIZE, "size"), (P, "type buffer"), (SIZE, "buffer_size"), (c.c_bool, "repeats"))
Transfer, Resize, Sync = (c.CFUNCTYPE(INTEGER, P, *more) for more in ((U64, P, SIZE), (U64,), ()))
Medium = struct((SIZE, "size"), (P, "context"), (Transfer, "read write"), (Resize, "resize"), (Sync, "sync"))

quill.SIGNATURES.update({
    "edit": (P, P, INTEGER, P), "edit_custom": (P, P, U64, P), "flush": (INTEGER, P), "abandon": (INTEGER, P),
    "commit_and_close": (INTEGER, P), "make_object": (P, P, P, P), "make_link": (INTEGER, P, P),
    "move": (INTEGER, P, P, P), "unlink": (INTEGER, P, P), "write_from": (INTEGER, P, P, P),
    "append": (INTEGER, P, P), "resize": (INTEGER, P, P), "set_attribute": (INTEGER, P, P, P, P, P),
    "rename_attribute": (INTEGER, P, P, P), "delete_attribute": (INTEGER, P, P)})


class Recording:
    """A medium in memory. Its `events` are ("write", offset, bytes), ("resize", size), ("sync",) and, where a
    commit has returned, ("commit",)."""

    def __init__(self, start):
        self.bytes, self.events = bytearray(start), []
        self.medium = sized(
            Medium,
            read=Transfer(self.read),
            sync=Sync(lambda _: self.note("sync")),
            write=Transfer(lambda _, at, data, size: self.note("write", at, c.string_at(data, size))),
            resize=Resize(lambda _, size: self.note("resize", size)),
        )

    def read(self, _, offset, buffer, count):
        c.memmove(buffer, bytes(self.bytes[offset:offset + count]), count)
        return 0

    def note(self, *event):
        self.events.append(event)
        apply_event(self.bytes, event)
        return 0


def apply_event(image, event):
    match event:
        case "write", offset, data:
            image.extend(bytes(max(offset - len(image), 0)))
            image[offset:offset + len(data)] = data
        case "resize", size:
            image[size:] = bytes(max(size - len(image), 0))


class CEditor:
    """It has the methods of H5pyEditor. `target` is a file's name or a Recording."""

    def __init__(self, library, target, threads=1, chunk_cache_bytes=0, **options):
        self.library, self.call, self.kept, self.alive = library, library.call, [], []
        library.c.h5q_type_of.restype = c.POINTER(Type)
        for name in ("string", "compound", "enum", "sequence"):
            getattr(library.c, f"h5q_{name}_type").restype = Type
        reading = sized(ReadOptions, threads=threads, chunk_cache_bytes=chunk_cache_bytes)
        options = c.byref(sized(Options, reading=c.addressof(reading), **options))
        self.recording = target if isinstance(target, Recording) else None
        self.file = self.call("edit_custom", c.byref(target.medium), len(target.bytes), options) \
            if self.recording else self.call("edit", target.encode(), EDIT_OR_CREATE, options)
        self.root = self.call("open_object", self.file, b"/")

    # ---- From NumPy to C ----

    def address(self, value):
        self.alive.append(value)
        return c.addressof(value)

    def type_of(self, dtype):
        """The address of a type that serves both in the file and in memory."""
        library = self.library.c
        if dtype.names:
            members = (quill.Member * len(dtype.names))()
            for member, name, offset in zip(members, dtype.names, offsets_in(dtype)):
                member.name, member.offset = name.encode(), offset
                member.type = c.cast(self.type_of(dtype[name]), c.POINTER(quill.Type))
            made = library.h5q_compound_type(
                SIZE(size_of(dtype)), P(self.address(members)), SIZE(len(members))
            )
        elif string := h5py.check_string_dtype(dtype):
            made = library.h5q_string_type(SIZE(string.length or 0))
            made.is_utf8 = string.encoding == "utf-8"
        elif dtype.kind == "O":
            made = library.h5q_sequence_type(P(self.type_of(h5py.check_vlen_dtype(dtype))))
        elif names := h5py.check_enum_dtype(dtype):
            members = (quill.Member * len(names))()
            for member, (name, value) in zip(members, names.items()):
                member.name = name.encode()
                member.value = self.address(c.create_string_buffer(np.array(value, dtype).tobytes()))
            made = library.h5q_enum_type(P(self.type_of(np.dtype(dtype.str))), P(self.address(members)),
                                         SIZE(len(members)))
        else:
            native = quill.NATIVES.index(
                np.dtype(dtype.str[1:]).type if dtype.str[1:] != "f2" else np.float32
            )
            made = Type.from_buffer_copy(library.h5q_type_of(native)[0])
            if dtype.byteorder == ">":
                made.order, made.is_native = 1, False
        return self.address(made)

    def use_of(self, committed):
        info = self.info(committed)
        use = Type.from_buffer_copy(c.cast(info.type, c.POINTER(Type))[0])
        use.address = info.address
        return self.address(use)

    def lay_out(self, values):
        """The bytes of each element, in a row."""
        flat, dtype = np.ascontiguousarray(values).reshape(-1), values.dtype
        if not dtype.hasobject:
            return flat.view(np.uint8).reshape(len(flat), dtype.itemsize)
        if dtype.names:
            return np.hstack([self.lay_out(flat[name]) for name in dtype.names])
        items = [(self.address(c.create_string_buffer(bytes(item))), len(item)) for item in flat]
        return np.array(items, np.uint64).view(np.uint8).reshape(len(flat), 16)

    def source(self, values):
        if values.dtype.str[1:] == "f2":
            values = values.astype(np.float32)
        data = self.lay_out(values).tobytes()
        return c.byref(sized(Source, type=self.type_of(values.dtype), buffer_size=len(data),
                             buffer=self.address(c.create_string_buffer(data))))

    def shape(self, dims, max_dims=None):
        limits = max_dims and numbers([NO_ADDRESS if n is None else n for n in max_dims])
        return self.address(quill.Shape(False, len(dims), numbers(dims), limits))

    @contextmanager
    def open(self, path):
        with self.library.handle("open_object", "close_object", self.file, path) as handle:
            yield handle
        self.alive.clear()

    def info(self, handle):
        return self.library.c.h5q_describe(P(handle))[0]

    # ---- Steps ----

    def close_kept(self):
        while self.kept:
            self.library.c.h5q_close_object(P(self.kept.pop()))

    def commit(self, call):
        self.call(call, self.file)
        if self.recording:
            self.recording.note("commit")

    def close(self):
        self.kept.append(self.root)
        self.close_kept()
        self.commit("commit_and_close")

    def flush(self):
        self.commit("flush")

    def abandon(self):
        self.commit("abandon")
        self.close_kept()

    def keep_open(self, path):
        self.kept.append(self.call("open_object", self.file, path))

    def make(self, path, kind, tracks_order=False, **fields):
        order = ListSettings(tracks_order, tracks_order)
        new = sized(NewObject, kind=kind, attributes=order, **fields)
        if kind == GROUP:
            new.links = order
        self.library.c.h5q_close_object(P(self.call("make_object", self.root, path, c.byref(new))))

    def make_group(self, path, tracks_order):
        self.make(path, GROUP, tracks_order)

    def make_datatype(self, path, dtype):
        self.make(path, DATATYPE, type=self.type_of(dtype))

    def make_dataset(self, path, dtype, shape, settings):
        storage = Storage(
            layout=CONTIGUOUS, fill_defined=True, fill_time=FILL_IF_SET, allocation=ALLOCATE_LATE
        )
        if "is_compact" in settings:
            storage.layout, storage.allocation = COMPACT, ALLOCATE_EARLY
        if "chunks" in settings:
            storage.layout, storage.allocation = CHUNKED, ALLOCATE_BY_CHUNK
            storage.chunk_dims = numbers(settings["chunks"])
        if "fillvalue" in settings:
            storage.fill = settings["fillvalue"].tobytes()
        filters = [
            Filter(number, b"", number != FLETCHER32, number == DEFLATE, (c.c_uint32 * 1)(1))
            for number, key in ((SHUFFLE, "shuffle"), (DEFLATE, "compression"), (FLETCHER32, "fletcher32"))
            if settings.get(key)
        ]
        storage.filters, storage.filter_count = (Filter * len(filters))(*filters), len(filters)
        is_committed = isinstance(dtype, bytes)
        with self.open(dtype if is_committed else b"/") as handle:
            self.make(path, DATASET, settings["track_order"], storage=c.addressof(storage),
                      type=self.use_of(handle) if is_committed else self.type_of(dtype),
                      shape=self.shape(shape, settings.get("maxshape")))

    def make_link(self, entry):
        self.call("make_link", self.root, c.byref(sized(NewLink, entry=c.pointer(entry))))

    def make_hard_link(self, path, target):
        with self.open(target) as handle:
            self.make_link(Entry(path, HARD, address=self.info(handle).address))

    def make_soft_link(self, path, target):
        self.make_link(Entry(path, SOFT, target=target.encode()))

    def make_external_link(self, path, file, target):
        self.make_link(Entry(path, EXTERNAL, target=target.encode(), target_file=file.encode()))

    def move(self, path, new_path):
        self.call("move", self.root, path, new_path)

    def unlink(self, path):
        self.call("unlink", self.root, path)

    def write(self, path, index, values):
        axes = (quill.Axis * len(index))(*(quill.Axis((part.start, part.step, count, 1))
                                           for part, count in zip(index, values.shape)))
        with self.open(path) as dataset:
            self.call("write_from", dataset, c.byref(sized(quill.Selection, axes=axes)) if index else None,
                      self.source(values))

    def resize(self, path, shape):
        with self.open(path) as dataset:
            self.call("resize", dataset, numbers(shape))

    def append(self, path, rows):
        with self.open(path) as dataset:
            self.call("append", dataset, self.source(rows))

    def expect_numbers(self, path, values):
        with self.open(path) as dataset:
            found, _ = quill.Array(self.library, dataset, None).read(None, math.prod(values.shape), FLOAT64)
        if not np.array_equal(np.frombuffer(found), values.ravel().astype(np.float64), equal_nan=True):
            raise WrongValues("the editor reads other values")

    def set_attribute(self, path, name, values):
        with self.open(path) as owner:
            self.call("set_attribute", owner, name, self.type_of(values.dtype), self.shape(values.shape),
                      self.source(values))

    def modify_attribute(self, path, name, values):
        with self.open(path) as owner:
            self.call("set_attribute", owner, name, None, None, self.source(values))

    def rename_attribute(self, path, name, new_name):
        with self.open(path) as owner:
            self.call("rename_attribute", owner, name, new_name)

    def delete_attribute(self, path, name):
        with self.open(path) as owner:
            self.call("delete_attribute", owner, name)


def size_of(dtype):
    if not dtype.hasobject:
        return dtype.itemsize
    return sum(size_of(dtype[name]) for name in dtype.names) if dtype.names else 16


def offsets_in(dtype):
    if not dtype.hasobject:
        return [dtype.fields[name][1] for name in dtype.names]
    sizes = [size_of(dtype[name]) for name in dtype.names]
    return [sum(sizes[:i]) for i in range(len(sizes))]
