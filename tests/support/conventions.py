"""Writing netCDF-4, AnnData, MATLAB and NeXus with h5py alone, and a test case that decodes them."""
import io
import json

import h5py
import numpy as np

from harness import Case, run

BARE = "This is a netCDF dimension but not a netCDF variable."


class DecodeCase(Case):
    def setUp(self):
        super().setUp()
        self.file = self.tmp / "in.h5"

    def create(self):
        return h5py.File(self.file, "w")

    def csv(self, *args):
        return self.output("export", self.file, "--decode", *args).decode().splitlines()

    def json(self, *args):
        return json.loads(self.output("export", self.file, "--decode", "--format", "json", *args))

    def npy(self, *args):
        return np.load(io.BytesIO(self.output("export", self.file, "--decode", "--format", "npy", *args)))

    def stats(self, *args):
        return json.loads(self.output("stats", self.file, "--decode", "--json", *args))

    def listing(self, *args):
        objects = json.loads(self.output("ls", self.file, "--decode", "--json", *args))["objects"]
        return {o["path"]: o for o in objects}

    def noted(self, command, *args):
        """The lines of output and the one line of standard error of a run that succeeds."""
        done = run(command, self.file, *args)
        self.assertEqual((done.returncode, done.stderr.count(b"\n")), (0, 1), done.stderr)
        return done.stdout.decode().splitlines(), done.stderr.decode()

    def refused(self, *args):
        return self.refusal("export", self.file, "--decode", *args)


# ---- netCDF-4 ----

def coordinate(group, name, values, unlimited=False, **attributes):
    scale = group.create_dataset(name, data=values, maxshape=(None,) if unlimited else None)
    scale.make_scale(name)
    scale.attrs.update(attributes)
    return scale


def bare_dimension(group, name, length):
    scale = group.create_dataset(name, (length,), ">f4")
    scale.make_scale(f"{BARE}{length:10}")
    return scale


def variable(group, name, dimensions, values, options=None, **attributes):
    dataset = group.create_dataset(name, data=values, **(options or {}))
    for axis, dimension in enumerate(dimensions):
        dataset.dims[axis].attach_scale(group[dimension])
    dataset.attrs.update(attributes)
    return dataset


# ---- AnnData ----

def encoded(parent, name, encoding, attributes=None, **parts):
    group = parent.create_group(name)
    group.attrs.update({"encoding-type": encoding, **(attributes or {})})
    for part, values in parts.items():
        group[part] = values
    return group


def strings(*values):
    return np.array(values, h5py.string_dtype())


def frame(parent, name, index, columns=()):
    order = strings(*columns) if columns else np.zeros(0)
    return encoded(parent, name, "dataframe", {"_index": "_index", "column-order": order},
                   _index=strings(*index))


def compressed(lines):
    """The data, indices and pointers of a matrix, line by line."""
    which, indices = np.nonzero(lines)
    return lines[which, indices], indices, np.searchsorted(which, np.arange(len(lines) + 1))


def sparse(parent, name, dense, form):
    data, indices, indptr = compressed(dense if form == "csr" else dense.T)
    return encoded(parent, name, form + "_matrix", {"shape": dense.shape}, data=data, indices=indices,
                   indptr=indptr)


def write_cells(file, form="csr"):
    """The file of docs/cells.md. Returns its matrix."""
    dense = np.array([[7, 2, 0], [0, 0, 9], [0, 3, 4], [5, 0, 1]], "f4")
    with h5py.File(file, "w") as f:
        obs = frame(f, "obs", ["cell0", "cell1", "cell2", "cell3"], ["cell_type", "age", "total", "kept"])
        encoded(
            obs, "cell_type", "categorical", codes=np.int8([0, 1, 2, 0]), categories=strings("B", "T", "NK")
        )
        obs.update(age=[30, 20, 50, 40], total=dense.sum(1), kept=[True, False, True, True])
        var = frame(f, "var", ["ENSG1", "ENSG2", "ENSG3"], ["symbol", "total"])
        var.update(symbol=strings("MS4A1", "CD8A", "CD4"), total=dense.sum(0))
        for column in "obs/age", "obs/total", "var/total":
            f[column].attrs["encoding-type"] = "array"
        if form == "dense":
            f["X"] = dense
        else:
            sparse(f, "X", dense, form)
        f["obsm/X_umap"] = [[0.5, 1], [2, -3], [4, 5], [1, 1.5]]
        f["varm/PCs"] = [[1, 2], [3, 4], [5, 6]]
        sparse(f, "obsp/near", np.eye(4, k=1, dtype="i4"), "csr")
    return dense


# ---- MATLAB ----

def matlab(parent, name, class_name, values=None, **attributes):
    """`values` are in MATLAB's order of dimensions; without them the variable is a group."""
    made = parent.create_group(name) if values is None else parent.create_dataset(name, data=values.T)
    made.attrs["MATLAB_class"] = np.bytes_(class_name)
    made.attrs.update({"MATLAB_" + key: value for key, value in attributes.items()})
    return made


def matlab_text(parent, name, *rows):
    return matlab(parent, name, "char", np.array([np.frombuffer(r.encode("utf-16le"), "<u2") for r in rows]))


def matlab_empty(parent, name, class_name, *dims):
    return matlab(parent, name, class_name, np.array(dims, "u8"), empty=np.uint8(1))


def references(rows):
    return np.array([[o.ref for o in row] for row in rows], h5py.ref_dtype)


def matlab_struct(parent, name, *fields):
    group = matlab(parent, name, "struct")
    names = np.empty(len(fields), h5py.vlen_dtype(np.dtype("S1")))
    for i, field in enumerate(fields):
        names[i] = np.frombuffer(field.encode(), "S1")
    group.attrs["MATLAB_fields"] = names
    return group


# ---- NeXus ----

def nexus(parent, name, nx_class, attributes=None, **fields):
    group = parent.create_group(name)
    group.attrs.update({"NX_class": nx_class, **(attributes or {})})
    group.update(fields)
    return group


# ---- Damage ----

def damage_chunk(file, path, index):
    with h5py.File(file) as f:
        offset = f[path].id.get_chunk_info(index).byte_offset
    with open(file, "r+b") as raw:
        raw.seek(offset)
        raw.write(b"\x12\x34")  # not 0xffff, which Fletcher's sum cannot tell from 0
