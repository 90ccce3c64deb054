"""libh5quill through ctypes: as much of h5quill.h as the comparison needs."""
import ctypes as c
from contextlib import contextmanager

import numpy as np

RAW, TEXT, RANGE = 0, 12, 9
NATIVES = [None, np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64,
           np.float32, np.float64, np.longdouble]
COMPOUND, REFERENCE, SEQUENCE, ARRAY = 6, 7, 9, 10
NO_ADDRESS = 2 ** 64 - 1
P, U64, SIZE = c.c_void_p, c.c_uint64, c.c_size_t


def fields(*groups):
    return [(name, kind) for kind, names in groups for name in names.split()]


def struct(*groups):
    return type("Struct", (c.Structure,), {"_fields_": fields(*groups)})


class Type(c.Structure):
    pass


Member = struct((c.c_char_p, "name"), (c.POINTER(Type), "type"), (SIZE, "offset"), (P, "value"))
Type._fields_ = fields(
    (c.c_int, "type_class"), (SIZE, "size"), (U64, "address"), (c.c_bool, "indirect"), (c.c_int, "native"),
    (c.c_bool, "is_native"), (c.c_int, "order"), (c.c_bool, "is_signed"), (c.c_uint * 9, "bits"),
    (c.c_bool, "is_variable is_utf8"), (c.c_int, "padding"), (P, "tag"), (c.c_int, "reference_form"),
    (c.POINTER(Type), "base"), (c.c_uint, "rank"), (P, "dims"), (SIZE, "member_count"),
    (c.POINTER(Member), "members"))
Error = struct((c.c_int, "code"), (U64, "offset"), (c.c_char * 496, "what"))
Options = struct((SIZE, "size"), (c.c_uint, "threads"), (U64, "memory"))
Shape = struct((c.c_bool, "is_null"), (c.c_uint, "rank"), (c.POINTER(U64), "dims max_dims"),
               (U64, "elements"))
Info = struct((c.c_int, "kind"), (P, "file"), (U64, "address"), (c.c_uint32, "link_count"), (P, "comment"),
              (c.POINTER(Type), "type"), (c.POINTER(Shape), "shape"))
Slab = struct((U64, "first"), (SIZE, "count"), (c.POINTER(P), "values lost"), (c.c_uint, "slot"),
              (c.POINTER(U64), "box_start box_dims unwritten"), (c.c_bool, "is_uniform"))
Axis = struct((U64 * 4, "range"), (c.c_bool, "reversed"), (c.POINTER(U64), "indices"), (SIZE, "index_count"))
Selection = struct((SIZE, "size"), (c.POINTER(Axis), "axes"), (c.POINTER(U64), "points"),
                   (SIZE, "point_count"))
Field = struct((c.c_char_p, "name"), (c.c_int, "native"), (SIZE, "offset"))
Destination = struct((SIZE, "size"), (P, "buffer"), (SIZE, "buffer_size"), (c.c_int, "native"),
                     (c.POINTER(Field), "fields"), (SIZE, "field_count record_size"), (P, "heap"))
Text = struct((P, "bytes"), (SIZE, "length"))
Chunk = struct((c.POINTER(U64), "start"), (U64, "offset size"))
SlabFunction = c.CFUNCTYPE(c.c_bool, P, c.POINTER(Slab))
ChunkFunction = c.CFUNCTYPE(c.c_bool, P, c.POINTER(Chunk))
Consumer = struct((SIZE, "size"), (P, "context"), (SlabFunction, "process finish"), (P, "lose"),
                  (c.c_bool, "any_order"))

# The result and the arguments, but for the error that comes last.
SIGNATURES = {
    "open": (P, P, P), "open_object": (P, P, P), "open_attribute": (P, P, P), "open_heap": (P, P),
    "read": (c.c_int, P, P, c.c_int, P, SIZE), "scan": (c.c_int, P, SIZE, P, P),
    "each_chunk": (c.c_int, P, ChunkFunction, P), "fetch": (c.c_int, P, P, P, P, P, P),
    "read_into": (c.c_int, P, P, P), "scan_selection": (c.c_int, P, SIZE, P, P),
    "read_chunk": (c.c_int, P, P, P, P, SIZE), "fetch_reference": (c.POINTER(U64), P, P, P, P)}


def numbers(values):
    return (U64 * len(values))(*values)


def sized(kind, /, **members):
    return kind(size=c.sizeof(kind), **members)


class Failure(Exception):
    pass


class Library:
    def __init__(self, path):
        self.c = c.CDLL(str(path))
        self.c.h5q_describe.restype = c.POINTER(Info)
        for name, (result, *arguments) in SIGNATURES.items():
            function = getattr(self.c, "h5q_" + name)
            function.restype, function.argtypes = result, arguments + [P]

    def call(self, name, *arguments):
        error = Error()
        result = getattr(self.c, "h5q_" + name)(*arguments, c.byref(error))
        if error.code not in (0, RANGE):
            raise Failure(f"h5q_{name}: {error.what.decode(errors='replace')}")
        return result

    @contextmanager
    def handle(self, opener, closer, *arguments):
        handle = self.call(opener, *arguments)
        try:
            yield handle
        finally:
            getattr(self.c, "h5q_" + closer)(P(handle))

    def file(self, name, threads, memory):
        options = Options(c.sizeof(Options), threads, memory)
        return self.handle("open", "close", name.encode(), c.byref(options))

    @contextmanager
    def array(self, file, path, attribute):
        with self.handle("open_object", "close_object", file, path) as owner, \
                self.handle("open_heap", "close_heap", file) as heap:
            if attribute is None:
                yield Array(self, owner, heap)
                return
            with self.handle("open_attribute", "close_object", owner, attribute) as handle:
                yield Array(self, handle, heap)


class Array:
    """An open dataset or attribute. A selection is None or a list of (start, stride, count, block)."""

    def __init__(self, library, handle, heap):
        self.call, self.handle, self.heap = library.call, handle, heap
        info = library.c.h5q_describe(P(handle))[0]
        self.type, shape = info.type[0], info.shape[0]
        self.shape = None if shape.is_null else tuple(shape.dims[:shape.rank])

    @staticmethod
    def ranges(selection):
        return selection and (U64 * 4 * len(selection))(*selection)

    def read(self, selection, count, native=RAW):
        """The bytes, and whether some value was out of range."""
        size = np.dtype(NATIVES[native]).itemsize if native else self.type.size
        out = np.full(count * size, 0xa5, np.uint8)
        status = self.call("read", self.handle, self.ranges(selection), native, out.ctypes.data, out.size)
        return out.tobytes(), status == RANGE

    def scan(self, selection):
        processed, finished = {}, bytearray()

        def process(_, slab):
            processed[slab[0].first] = c.string_at(slab[0].values[0], slab[0].count * self.type.size)
            return True

        def finish(_, slab):
            finished.extend(processed.pop(len(finished) // self.type.size))
            return True
        consumer = Consumer(c.sizeof(Consumer), None, SlabFunction(process), SlabFunction(finish))
        self.call("scan", c.byref(P(self.handle)), 1, self.ranges(selection), c.byref(consumer))
        return bytes(finished)

    def read_into(self, selection, count, size, **form):
        """`count` results of `size` bytes. These three methods take an h5q_selection."""
        out = np.full(count * size, 0xa5, np.uint8)
        to = sized(Destination, buffer=out.ctypes.data, buffer_size=out.size, heap=self.heap, **form)
        self.call("read_into", self.handle, c.byref(selection), c.byref(to))
        return out.tobytes()

    def read_texts(self, selection, count):
        texts = (Text * count).from_buffer_copy(self.read_into(selection, count, c.sizeof(Text), native=TEXT))
        return [c.string_at(text.bytes, text.length) for text in texts]

    def scan_selection(self, selection, shape, any_order):
        out = np.full((*shape, self.type.size), 0xa5, np.uint8)
        rows = out.reshape(-1, self.type.size)

        def finish(_, pointer):
            slab = pointer[0]
            values = np.frombuffer(c.string_at(slab.values[0], slab.count * self.type.size), np.uint8)
            if not any_order:
                rows[slab.first:slab.first + slab.count] = values.reshape(slab.count, -1)
                return True
            start, dims = slab.box_start[:len(shape)], slab.box_dims[:len(shape)]
            box = tuple(slice(at, at + length) for at, length in zip(start, dims))
            out[box] = values if slab.is_uniform else values.reshape(*dims, -1)
            return True
        consumer = sized(Consumer, finish=SlabFunction(finish), any_order=any_order)
        self.call("scan_selection", c.byref(P(self.handle)), 1, c.byref(selection), c.byref(consumer))
        return out.tobytes()

    def stored_chunk(self, start, size):
        out = c.create_string_buffer(size)
        self.call("read_chunk", self.handle, numbers(start), None, out, size)
        return out.raw

    def chunks(self):
        found = []

        def visit(_, chunk):
            found.append((tuple(chunk[0].start[:len(self.shape)]), chunk[0].offset, chunk[0].size))
            return True
        self.call("each_chunk", self.handle, ChunkFunction(visit), None)
        return found

    def fetch(self, datatype, element):
        """The bytes of a string or sequence, or None for a null one."""
        values, count = P(), SIZE()
        self.call("fetch", self.heap, self.handle, c.byref(datatype), element, c.byref(values),
                  c.byref(count))
        return c.string_at(values, count.value * datatype.base[0].size) if values else None

    def target(self, datatype, element):
        """The address that a reference names, or None for a null one."""
        address = self.call("fetch_reference", self.heap, self.handle, c.byref(datatype), element)[0]
        return None if address == NO_ADDRESS else address
