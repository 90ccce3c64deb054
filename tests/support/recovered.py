"""Judging a recovered file against its original, with libhdf5 as the reader of both."""
from collections import namedtuple

import h5py
import numpy as np
from harness import Case, run
from surgery import Patient

LOST = "h5quill_lost"
FOUND = "/lost+found"
BARE_DIMENSION = b"This is a netCDF dimension but not a netCDF variable."
# These attributes change where a dimension or one of its variables is lost.
MENDED = ("REFERENCE_LIST", "_Netcdf4Coordinates")
# Some fixtures declare far more values than they store.
MOST_ELEMENTS = 20_000_000

# `values` is None for what has none, and UNREADABLE where h5py fails on them.
Entry = namedtuple("Entry", "kind values attributes is_virtual")
UNREADABLE = "unreadable"
H5PY_FAILURES = (OSError, TypeError, ValueError, KeyError, RuntimeError, NotImplementedError, OverflowError)


def _attempt(read):
    try:
        return read()
    except H5PY_FAILURES:
        return UNREADABLE


def _values(dataset):
    if dataset.shape is None or dataset.size > MOST_ELEMENTS:
        return None
    return _attempt(lambda: dataset[...])


def read_all(path):
    """From each path that hard links give to its Entry. A group is entered by its first path only."""
    entries, entered = {}, set()
    with h5py.File(path, "r") as f:
        pending = [("", f["/"])]
        while pending:
            name, item = pending.pop()
            is_dataset = isinstance(item, h5py.Dataset)
            attributes = {key: _attempt(lambda: item.attrs[key]) for key in item.attrs}
            values, is_virtual = (_values(item), item.is_virtual) if is_dataset else (None, False)
            entries[name or "/"] = Entry(type(item).__name__, values, attributes, is_virtual)
            if isinstance(item, h5py.Group) and item.id not in entered:
                entered.add(item.id)
                for key in sorted(item.id):
                    if b"/" not in key and item.id.links.get_info(key).type == h5py.h5l.TYPE_HARD:
                        pending.append((f"{name}/{key.decode(errors='replace')}", item[key]))
    return entries


def same(old, new):
    """References count as equal, since their targets move or become null."""
    if isinstance(old, (h5py.Reference, h5py.Empty)) or old is None:
        return type(old) is type(new) or isinstance(new, h5py.Reference)
    old, new = np.asarray(old), np.asarray(new)
    if old.shape != new.shape or old.dtype.names != new.dtype.names:
        return False
    if old.dtype.names:
        return all(same(old[name], new[name]) for name in old.dtype.names)
    if old.dtype.hasobject:
        return all(map(same, old.flat, new.flat))
    return old.dtype == new.dtype and np.array_equal(old, new, equal_nan=old.dtype.kind in "fc")


def lost_mask(entry):
    """Reads the attribute as docs/recover.md says."""
    shape = entry.values.shape or (1,)
    mask = np.zeros(shape, bool)
    for box in np.reshape(entry.attributes.get(LOST, []), (-1, len(shape), 2)):
        part = mask[tuple(slice(start, stop) for start, stop in box)]
        assert part.size and not part.any(), "its lost boxes overlap or are empty"
        part[...] = True
    return mask.reshape(entry.values.shape)


def difference(old, new):
    """What `new` holds that `old` did not, or None."""
    if old.kind != new.kind:
        return "it is of another kind"
    for key, value in new.attributes.items():
        known = old.attributes.get(key)
        if key in (LOST, *MENDED):
            continue
        if known is not UNREADABLE and (known is None or not same(known, value)):
            return f"its attribute {key} differs"
    if old.values is None or old.values is UNREADABLE or old.is_virtual:
        return None
    if not isinstance(new.values, np.ndarray) or old.values.shape != new.values.shape:
        return "it is unreadable, or has another shape"
    lost = lost_mask(new)
    if new.values.dtype.kind == "f" and not np.isnan(new.values[lost]).all():
        return "a lost value is not NaN"
    return None if same(old.values[~lost], new.values[~lost]) else "its values differ"


def is_stand_in(entry):
    return same(entry.attributes.get("NAME"), BARE_DIMENSION) and lost_mask(entry).all()


def inventions(original, result, status):
    """All that is wrong with a result, given the entries of both files and the exit status."""
    wrong = []
    for path, entry in result.items():
        if status and is_stand_in(entry):
            continue
        if path.startswith(FOUND) and path not in original:
            name = path.rsplit("/", 1)[1]
            is_named = not name.startswith(("dataset_", "datatype_"))
            peers = (old for other, old in original.items() if not is_named or other.endswith("/" + name))
            if entry.kind != "Group" and all(difference(old, entry) for old in peers):
                wrong.append(f"{path}: the original has nothing like it")
        elif path not in original:
            wrong.append(f"{path}: the original has no such path")
        elif how := difference(original[path], entry):
            wrong.append(f"{path}: {how}")
    for path, old in original.items() if status == 0 else ():
        if path not in result or set(old.attributes) != set(result[path].attributes):
            wrong.append(f"{path}: something is lost, but the status is 0")
    return wrong


class RecoverCase(Case):
    may_be_found = {}  # entries of deleted objects

    def create(self, libver="earliest", **options):
        return h5py.File(self.tmp / "original.h5", "w", libver=libver, **options)

    def patient(self):
        self.original = read_all(self.tmp / "original.h5")
        return Patient(self.tmp / "original.h5")

    def recover(self, patient, status=1):
        """The lines of the report. The new file, whose entries become `self.result`, is judged."""
        patient.save(self.tmp / "broken.h5")
        done = run("recover", "--force", "broken.h5", "new.h5", cwd=self.tmp)
        self.assertEqual((done.returncode, done.names_recover), (status, 0), done.stdout + done.stderr)
        self.assertEqual(run("check", "new.h5", cwd=self.tmp).returncode, 0)
        self.result = read_all(self.tmp / "new.h5")
        known = {**self.original, **self.may_be_found} if status else self.original
        self.assertEqual(inventions(known, self.result, status), [])
        return done.stdout.decode().splitlines()
