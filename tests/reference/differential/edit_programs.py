"""Random programs of edits, for any editor to play beside h5py.

A program is a series of turns, and a turn is one opening of the file. Each step of a turn names a method of
an editor and gives its arguments. `H5pyEditor` defines those methods for any module with h5py's interface.

    for turn in Programmer(dice, "twin.h5").turns(5):  # h5py has by now played the turn on twin.h5
        play(turn, H5pyEditor(module, "ours.h5"))
        expect_same(contents_of("twin.h5"), contents_of("ours.h5"))
"""
import math
import shutil
import subprocess

import h5py
import numpy as np
from h5py import h5a, h5d, h5l, h5o, h5p, h5z

from outside import H5REF

TEXT = h5py.string_dtype()
NUMBERS = [np.dtype(code) for code in "i1 u1 <i2 >u2 <i4 >i4 <i8 <u8 <f4 >f4 <f8".split()]
OTHER_TYPES = [
    np.dtype("S7"),
    h5py.vlen_dtype(np.dtype("<i4")),
    h5py.enum_dtype({"off": 0, "on": 1}, "i1"),
    np.dtype([("x", "<f8"), ("n", ">i2"), ("tag", "S3")]),
    np.dtype([("id", "<i4"), ("note", TEXT)]),
]
EXACT_FILTERS = {h5z.FILTER_DEFLATE, h5z.FILTER_SHUFFLE, h5z.FILTER_FLETCHER32, h5z.FILTER_LZF}
MOST_ELEMENTS = 1 << 20
LIBHDF5_ERRORS = (OSError, RuntimeError, KeyError, ValueError, TypeError)


class WrongValues(Exception):
    pass


def play(turn, editor):
    for number, (method, *arguments) in enumerate(turn):
        try:
            getattr(editor, method)(*arguments)
        except Exception as fault:
            fault.add_note(f"in step {number}: {method} {str(arguments)[:300]}")
            raise
    editor.close()


class H5pyEditor:
    """Paths and names are bytes. An index has a slice for each dimension, or a list for one of them."""

    def __init__(self, module, name):
        self.module, self.name, self.kept = module, name, []
        self.file = module.File(name, "a")
        self.flush()

    def close(self):
        self.kept.clear()
        self.file.close()

    def flush(self):
        self.file.flush()
        shutil.copyfile(self.name, f"{self.name}.flushed")

    def abandon(self):
        self.close()
        shutil.copyfile(f"{self.name}.flushed", self.name)
        subprocess.run([H5REF / "bin" / "h5clear", "-s", self.name], check=True)
        self.file = self.module.File(self.name, "a")

    def keep_open(self, path):
        self.kept.append(self.file[path])

    def make_group(self, path, tracks_order):
        self.file.create_group(path, track_order=tracks_order)

    def make_datatype(self, path, dtype):
        self.file[path] = dtype

    def make_dataset(self, path, dtype, shape, settings):
        """`dtype` may be the path of a committed type. `settings` are create_dataset's, and `is_compact`."""
        settings = dict(settings)
        if settings.pop("is_compact", False):
            settings["dcpl"] = self.module.h5p.create(self.module.h5p.DATASET_CREATE)
            settings["dcpl"].set_layout(self.module.h5d.COMPACT)
        self.file.create_dataset(
            path, shape, self.file[dtype] if isinstance(dtype, bytes) else dtype, **settings
        )

    def make_hard_link(self, path, target):
        self.file[path] = self.file[target]

    def make_soft_link(self, path, target):
        self.file[path] = self.module.SoftLink(target)

    def make_external_link(self, path, file, target):
        self.file[path] = self.module.ExternalLink(file, target)

    def move(self, path, new_path):
        self.file.move(path, new_path)

    def unlink(self, path):
        del self.file[path]

    def write(self, path, index, values):
        dataset = self.file[path]
        # In new contiguous storage, libhdf5 leaves whatever bytes were there unless a fill value is set.
        is_new = not dataset.chunks and not dataset.id.get_storage_size()
        if self.module is h5py and is_new and not dataset.dtype.hasobject:
            dataset[...] = dataset[...]
        if values.dtype.hasobject:  # h5py's assignment would take sequences of one length for a matrix
            dataset.write_direct(values, None, index)
        else:
            dataset[index] = values

    def resize(self, path, shape):
        self.file[path].resize(shape)

    def append(self, path, rows):
        dataset = self.file[path]
        dataset.resize(len(dataset) + len(rows), axis=0)
        self.write(path, (slice(len(dataset) - len(rows), len(dataset)),), rows)

    def expect_numbers(self, path, values):
        if not np.array_equal(self.file[path][()], values, equal_nan=True):
            raise WrongValues("the editor reads other values")

    def set_attribute(self, path, name, values):
        self.file[path].attrs.create(name, values, dtype=values.dtype)

    def modify_attribute(self, path, name, values):
        self.module.h5a.open(self.file[path].id, name).write(values)

    def rename_attribute(self, path, name, new_name):
        self.module.h5a.rename(self.file[path].id, name, new_name)

    def delete_attribute(self, path, name):
        del self.file[path].attrs[name]


def can_make_values(dtype):
    if dtype.names:
        return all(can_make_values(dtype[name]) for name in dtype.names) and \
            not any(h5py.check_vlen_dtype(dtype[name]) == np.dtype("<i4") for name in dtype.names)
    if dtype.kind == "O":
        return h5py.check_vlen_dtype(dtype) in (str, bytes, np.dtype("<i4"))
    if h5py.check_enum_dtype(dtype):
        return h5py.check_enum_dtype(dtype) == {"off": 0, "on": 1}
    return dtype.kind in "iufS" and dtype.itemsize <= (64 if dtype.kind == "S" else 8)


def is_usual_type(stored):
    """Whether NumPy's type is exactly the stored one, so that no conversion has a choice."""
    try:
        dtype = stored.dtype
        if stored.get_class() == h5py.h5t.OPAQUE:  # h5py may have stored any dtype so
            return False
        return can_make_values(dtype) and (dtype.hasobject and (not dtype.names or dtype in OTHER_TYPES)
                                           or stored == h5py.h5t.py_create(dtype, logical=True))
    except LIBHDF5_ERRORS:
        return False


def is_usual(array):
    return (
        array.shape is not None
        and math.prod(array.shape) <= MOST_ELEMENTS
        and is_usual_type(array.get_type())
    )


def is_writable(dataset):
    settings = dataset.get_create_plist()
    filters = {settings.get_filter(i)[0] for i in range(settings.get_nfilters())}
    return is_usual(dataset) and filters <= EXACT_FILTERS and settings.get_layout() != h5d.VIRTUAL and \
        not settings.get_external_count() and settings.get_fill_time() != h5d.FILL_TIME_NEVER and \
        settings.fill_value_defined() != h5d.FILL_VALUE_UNDEFINED


class Programmer:
    """Chooses each step by looking at the twin, a file on which h5py has played all the steps before it."""

    def __init__(self, dice, twin, most_steps=40, abandons=True):
        self.dice, self.twin, self.most_steps, self.abandons = dice, twin, most_steps, abandons
        self.editor, self.steps, self.names = None, [], 0

    def turns(self, count):
        """A turn in which libhdf5 refuses a step is taken back, and left out."""
        for _ in range(count):
            self.editor, self.steps = H5pyEditor(h5py, self.twin), []
            shutil.copyfile(self.twin, f"{self.twin}.before")
            try:
                for _ in range(self.dice.randint(1, self.most_steps)):
                    self.add_steps()
                self.editor.close()
            except LIBHDF5_ERRORS:
                self.editor.close()
                shutil.copyfile(f"{self.twin}.before", self.twin)
            else:
                yield self.steps

    def do(self, method, *arguments):
        getattr(self.editor, method)(*arguments)
        self.steps.append((method, *arguments))

    def add_steps(self):
        self.dice.weighted(
            (2, self.make_group), (4, self.make_dataset), (0.5, self.make_datatype), (2, self.make_link),
            (0.4, self.make_many_links), (0.4, self.unlink_many), (2, self.move), (2, self.unlink),
            (6, self.write), (2, self.resize), (2, self.append), (2, self.read), (4, self.set_attribute),
            (0.5, self.set_many_attributes), (3, self.change_attribute), (0.4, self.delete_many_attributes),
            (0.4, self.keep_open), (3, lambda: self.do("flush")),
            (0.4 * self.abandons, lambda: self.do("abandon")))()

    # ---- Choices ----

    def name(self):
        self.names += 1
        stem = self.dice.weighted(
            (30, self.dice.choice("abcxyzABC_")), (2, "été "), (2, "n" * 90), (0.3, "L" * 2500)
        )
        return f"{stem}~{self.names}".encode()

    def open(self, path):
        return h5o.open(self.editor.file.id, path)

    def links_of(self, path):
        names, group = [], self.open(path)
        group.links.iterate(names.append)
        return [name for name in names if b"/" not in name and name != b"."]

    def attributes_of(self, path):
        names = []
        h5a.iterate(self.open(path), names.append)
        return sorted(names)

    def some_path(self, kind=object):
        """Of an object of that kind, which a walk down the hard links has found; or None."""
        for _ in range(8):
            path, item = b"/", self.open(b"/")
            while isinstance(item, h5py.h5g.GroupID) and not (
                isinstance(item, kind) and self.dice.chance(0.35)
            ):
                names = self.links_of(path)
                hard = [name for name in self.dice.sample(names, min(len(names), 12))
                        if item.links.get_info(name).type == h5l.TYPE_HARD]
                if not hard or path.count(b"/") > 6:
                    break
                path = path.rstrip(b"/") + b"/" + hard[0]
                item = self.open(path)
            if isinstance(item, kind):
                return path
        return None

    def some_group(self):
        return self.some_path(h5py.h5g.GroupID) or b"/"

    def some_link(self):
        group = self.some_group()
        names = self.links_of(group)
        return group.rstrip(b"/") + b"/" + self.dice.choice(names) if names else None

    def some_dataset(self, is_chunked=False):
        for _ in range(4):
            path = self.some_path(h5d.DatasetID)
            dataset = path and self.editor.file[path]
            if path and is_writable(dataset.id) and (dataset.chunks or not is_chunked):
                return path, dataset
        return None, None

    def new_path(self, group=None):
        return (group or self.some_group()).rstrip(b"/") + b"/" + self.name()

    def dtype(self):
        return self.dice.weighted(
            (4, self.dice.choice(NUMBERS)), (2, TEXT), (3, self.dice.choice(OTHER_TYPES))
        )

    def values(self, dtype, shape):
        dice, values = self.dice, np.zeros(shape, dtype)
        if dtype.names:
            for name in dtype.names:
                values[name] = self.values(dtype[name], shape)
        elif dtype.kind == "O":
            flat, is_text = values.reshape(-1), h5py.check_string_dtype(dtype)
            longest = dice.weighted((8, 9), (2, 200), (len(flat) < 20, 9000))
            for i in range(len(flat)):
                length = dice.randint(0, longest)
                flat[i] = (
                    dice.randbytes(length // 2).hex().encode() if is_text else np.arange(length, dtype="<i4")
                )
        else:
            numbers = dice.numpy.integers(2 if h5py.check_enum_dtype(dtype) else 100, size=shape)
            values[...] = np.asarray(numbers).astype(dtype)
        return values

    def index(self, shape):
        dice, index = self.dice, []
        for extent in shape:
            start = dice.randrange(extent)
            index.append(slice(0, extent, 1) if dice.chance(0.4) else
                         slice(start, dice.randint(start + 1, extent), dice.choice([1, 1, 2, 5])))
        return tuple(index)

    # ---- Objects and links ----

    def make_group(self):
        path, tracks_order = self.new_path(), self.dice.chance(0.3)
        self.do(
            "make_group",
            self.new_path(path) if not tracks_order and self.dice.chance(0.2) else path,
            tracks_order,
        )

    def make_datatype(self):
        self.do("make_datatype", self.new_path(), self.dtype())

    def make_dataset(self):
        dice, dtype, path = self.dice, self.dtype(), self.new_path()
        committed = self.some_path(h5py.h5t.TypeID) if dice.chance(0.2) else None
        if committed:
            stored = self.open(committed)
            if not is_usual_type(stored):
                return
            dtype = stored.dtype
        rank = dice.weighted((1, 0), (4, 1), (3, 2), (1, 3))
        most = dice.weighted((6, 40), (3, 900), (0 if dtype.hasobject else 0.6, 600_000))
        shape = dice.shape(rank, most) if rank else ()
        settings = {"track_order": dice.chance(0.2)}
        if rank and dice.chance(0.65):
            least = 1 if most < 1000 else 8
            settings["chunks"] = tuple(
                dice.randint(max(n // least * (least > 1), 1), dice.choice([n // least or 1, n]))
                if dice.chance(0.7)
                else max(n // 20, 1)
                for n in shape
            )
            settings["maxshape"] = tuple(dice.weighted((3, None), (1, n), (1, 2 * n)) for n in shape)
            if dice.chance(0.5) and not dtype.hasobject:
                settings.update(compression="gzip", compression_opts=1, shuffle=dice.chance(0.5),
                                fletcher32=dice.chance(0.2))
        elif most < 100 and dice.chance(0.3):
            settings["is_compact"] = True
        if dtype in NUMBERS and not dtype.metadata and dice.chance(0.3):
            settings["fillvalue"] = self.values(dtype, ())
        self.do("make_dataset", path, committed or dtype, shape, settings)
        if dice.chance(0.6):
            self.do("write", path, tuple(slice(0, n, 1) for n in shape), self.values(dtype, shape))

    def make_link(self, group=None):
        path, target = self.new_path(group), self.some_path() or b"/"
        self.do(
            *self.dice.weighted(
                (3, ("make_hard_link", path, target)),
                (2, ("make_soft_link", path, "/nowhere")),
                (1, ("make_external_link", path, "absent.h5", "/data")),
            )
        )

    def make_many_links(self):
        group = self.some_group()
        for _ in range(self.dice.choice([9, 30, 200, 700])):
            self.do("make_soft_link", self.new_path(group), "/nowhere")

    def unlink_many(self):
        group = self.some_group()
        names = self.links_of(group)
        # Paths are followed anew for each step, so none of the group's own may go.
        names = [name for name in names if name not in group.split(b"/")]
        for name in self.dice.sample(names, self.dice.randint(0, min(len(names), 600))):
            self.do("unlink", group.rstrip(b"/") + b"/" + name)

    def unlink(self):
        if path := self.some_link():
            self.do("unlink", path)

    def move(self):
        path, group = self.some_link(), self.some_group()
        if not path:
            return
        inside = set()
        if self.editor.file.id.links.get_info(path).type == h5l.TYPE_HARD:
            inside.add(h5o.get_info(self.open(path)).addr)
            h5o.visit(self.open(path), lambda _, info: inside.add(info.addr), info=True)
        if h5o.get_info(self.open(group)).addr not in inside:
            self.do("move", path, self.new_path(group))

    def keep_open(self):
        if path := self.some_path(h5d.DatasetID):
            self.do("keep_open", path)

    # ---- Values ----

    def write(self):
        path, dataset = self.some_dataset()
        if path and dataset.size and (dataset.size < 5000 or not dataset.dtype.hasobject):
            index = self.index(dataset.shape)
            shape = tuple(len(range(*part.indices(n))) for part, n in zip(index, dataset.shape))
            self.do("write", path, index, self.values(dataset.dtype, shape))

    def resize(self):
        path, dataset = self.some_dataset(is_chunked=True)
        # Where a file states no maximum, libhdf5 lowers it along with the shape, and we keep it.
        if path and dataset.maxshape != dataset.shape:
            shape = tuple(
                self.dice.choice([n, self.dice.randint(0, min(n + n // 2 + 3, most or MOST_ELEMENTS))])
                if most != 0
                else 0
                for n, most in zip(dataset.shape, dataset.maxshape)
            )
            if math.prod(shape) <= MOST_ELEMENTS:
                self.do("resize", path, shape)

    def append(self):
        path, dataset = self.some_dataset(is_chunked=True)
        if path and dataset.maxshape[0] is None and 0 < math.prod(dataset.shape[1:]) < 1000:
            for _ in range(self.dice.choice([1, 3, 20])):
                self.do(
                    "append", path, self.values(dataset.dtype, (self.dice.randint(1, 5), *dataset.shape[1:]))
                )
                if self.dice.chance(0.15):
                    self.do("flush")

    def read(self):
        path, dataset = self.some_dataset()
        if path and dataset.dtype.kind in "iuf" and not dataset.dtype.metadata:
            self.do("expect_numbers", path, np.asarray(dataset[()]))

    # ---- Attributes ----

    def set_attribute(self, path=None, name=None):
        dice, dtype = self.dice, self.dtype()
        shape = dice.weighted((5, ()), (4, (3,)), (1, (2, 150)), (0 if dtype.hasobject else 0.5, (9000,)))
        path = path or self.some_path() or b"/"
        # libhdf5 cannot give a header of version 1 a large attribute.
        if shape == (9000,) and h5o.get_info(self.open(path)).hdr.version == 1:
            shape = (3000,)
        if h5py.check_vlen_dtype(dtype) == np.dtype("<i4"):
            dtype = TEXT
        self.do("set_attribute", path, name or self.name(), self.values(dtype, shape))

    def set_many_attributes(self):
        path = self.some_path()
        for _ in range(self.dice.choice([9, 14, 60])):
            self.set_attribute(path or b"/")

    def change_attribute(self):
        path = self.some_path() or b"/"
        names = self.attributes_of(path)
        if not names:
            return
        name, change = self.dice.choice(names), self.dice.choice(["replace", "modify", "rename", "delete"])
        attribute = h5a.open(self.open(path), name)
        values = self.values(attribute.dtype, attribute.shape) \
            if is_usual(attribute) and math.prod(attribute.shape) < 10000 else None
        attribute.close()
        if change == "replace":
            self.set_attribute(path, name)
        elif change == "modify" and values is not None:
            self.do("modify_attribute", path, name, values)
        elif change == "rename" and not self.open_settings(path).get_attr_creation_order():
            # Where their order is tracked, libhdf5 spoils the index of the attributes by renaming one.
            self.do("rename_attribute", path, name, self.name())
        else:
            self.do("delete_attribute", path, name)

    def open_settings(self, path):
        item = self.open(path)
        return item.get_create_plist() if hasattr(item, "get_create_plist") else h5p.create(h5p.GROUP_CREATE)

    def delete_many_attributes(self):
        path = self.some_path() or b"/"
        names = self.attributes_of(path)
        for name in self.dice.sample(names, self.dice.randint(0, len(names))):
            self.do("delete_attribute", path, name)
