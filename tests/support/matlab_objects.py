"""Writing MATLAB's objects with h5py, in the layout that src/toolkit/decode/matlab/metadata.c describes."""
import itertools

import h5py
import numpy as np

from conventions import matlab, matlab_empty, matlab_struct, matlab_text, references

MARK, MISSING = 0xdd000000, 2**64 - 1


class Instance:
    def __init__(self, class_name, **properties):
        self.class_name, self.properties = class_name, properties


def string_words(rows):
    """`rows` is a list of lists of str or None."""
    texts = np.array(rows, object)
    encoded = [None if t is None else t.encode("utf-16le", "surrogatepass") for t in texts.ravel("F")]
    text = b"".join(filter(None, encoded))
    head = np.uint64([1, 2, *texts.shape, *(MISSING if e is None else len(e) // 2 for e in encoded)])
    return np.concatenate([head, np.frombuffer(text + bytes(-len(text) % 8), "<u8")])


def string(*rows):
    return Instance("string", any=string_words(rows)[None])


def column(*values):
    return np.array(values, float)[:, None]


def datetime(*times, **more):
    milliseconds = (np.array(times, "M8[ms]") - np.datetime64("1970-01-01")) / np.timedelta64(1, "ms")
    return Instance("datetime", data=milliseconds[:, None], **more)


def duration(*seconds, **more):
    return Instance("duration", millis=column(*seconds) * 1000, **more)


def categorical(names, *codes):
    return Instance("categorical", categoryNames=[[n] for n in names], codes=np.uint8(codes)[:, None])


def table(rows, row_names=(), units=(), **variables):
    return Instance("table", data=[list(variables.values())], varnames=[list(variables)], nrows=column(rows),
                    rownames=[[n] for n in row_names],
                    props={"DimensionNames": [["Row", "Variables"]], "VariableUnits": [list(units)]})


def timetable(rows, times, **variables):
    return Instance(
        "timetable",
        any={
            "data": [list(variables.values())],
            "varNames": [list(variables)],
            "numRows": column(rows),
            "rowTimes": times,
            "dimNames": [["Time", "Variables"]],
        },
    )


class Workspace:
    """A value is an array, a str, a list of rows of cells, a dict for a struct, or an Instance."""

    def __init__(self, file):
        self.file = file
        self.hidden = file.require_group("#refs#")
        self.numbers = itertools.count()
        self.names, self.classes, self.cells = [""], [None], []
        self.instances, self.lists = [[0] * 6], {True: [[0, 0]], False: [[0, 0]]}

    def hide(self, value, is_property=False):
        return self.put(self.hidden, str(next(self.numbers)), value, is_property)

    def put(self, parent, name, value, is_property=False):
        if isinstance(value, Instance):
            handle = np.uint32([[MARK, 2, 1, 1, *self.add(value)]]).T
            return matlab(parent, name, "uint32" if is_property else value.class_name, handle)
        if isinstance(value, str):
            return matlab_text(parent, name, value) if value else matlab_empty(parent, name, "char", 0, 0)
        if isinstance(value, dict):
            group = matlab_struct(parent, name, *value)
            for field, member in value.items():
                self.put(group, field, member, is_property)
            return group
        if isinstance(value, list) and not any(value):
            return matlab_empty(parent, name, "cell", 0, 0)
        if isinstance(value, list):
            return matlab(
                parent, name, "cell", references([[self.hide(v, is_property) for v in row] for row in value])
            )
        if not value.size:
            return matlab_empty(parent, name, "double", *value.shape)
        if value.dtype == bool:
            return matlab(parent, name, "logical", value.astype("u1"))
        return matlab(parent, name, value.dtype.name if value.dtype.kind in "iu" else "double", value)

    def put_structs(self, name, fields):
        group = matlab_struct(self.file, name, *fields)
        for field, values in fields.items():
            group[field] = references([[self.hide(value)] for value in values])

    @staticmethod
    def number_in(known, name):
        if name not in known:
            known.append(name)
        return known.index(name)

    def add(self, instance):
        words = [len(instance.properties)]
        for name, value in instance.properties.items():
            self.cells.append(self.hide(value, True))
            words += [self.number_in(self.names, name), 1, len(self.cells) - 1]
        is_saved = "any" in instance.properties
        self.lists[is_saved].append(words + [0] * (len(words) % 2))
        class_id = self.number_in(self.classes, self.number_in(self.names, instance.class_name))
        number = len(self.lists[is_saved]) - 1
        self.instances.append([class_id, 0, 0, number * is_saved, number * (not is_saved), 0])
        return len(self.instances) - 1, class_id

    def directory(self):
        names = "".join(name + "\0" for name in self.names[1:]).encode()
        regions = [names + bytes(-len(names) % 8)] + [
            np.uint32(sum(rows, [])).tobytes()
            for rows in (
                [[0, name or 0, 0, 0] for name in self.classes],
                self.lists[True],
                self.instances,
                self.lists[False],
            )
        ]
        ends = 40 + np.cumsum([len(region) for region in regions])
        return np.array([4, len(self.names) - 1, *ends, *[ends[-1]] * 3], "<u4").tobytes() + b"".join(regions)

    def finish(self):
        usual = {"duration": {"millis": column(0), "fmt": "hh:mm:ss"}}
        defaults = [[usual.get(self.names[name or 0], [])] for name in self.classes]
        directory = self.hide(np.frombuffer(self.directory(), "u1")[:, None])
        cells = [directory, self.hide([]), *self.cells, self.hide([]), self.hide([]), self.hide(defaults)]
        matlab(
            self.file.require_group("#subsystem#"), "MCOS", "FileWrapper__", references([[c] for c in cells])
        )
        return directory


def save(path, structs=None, **variables):
    """Returns the path of the directory of objects."""
    with h5py.File(path, "w", userblock_size=512) as file:
        workspace = Workspace(file)
        for name, value in variables.items():
            workspace.put(file, name, value)
        for name, fields in (structs or {}).items():
            workspace.put_structs(name, fields)
        return workspace.finish().name


def save_trial(path):
    """The file of docs/matlab.md."""
    visits = table(
        3,
        subject=string(["S01"], ["S02"], [None]),
        group=categorical(["control", "drug"], 1, 2, 2),
        seen=datetime("2024-03-01T09:30", "2024-03-02", "NaT"),
        score=np.array([[1.5, 2], [3, 4], [5, 6]]),
    )
    trial = {"subject": "S01", "rate": column(250), "spikes": np.arange(1.0, 7).reshape(2, 3),
             "ok": np.array([[True, False]]), "notes": []}
    return save(
        path, {"people": {"name": ["Ada", "Bo"], "age": [column(36), column()]}}, trial=trial, visits=visits
    )
