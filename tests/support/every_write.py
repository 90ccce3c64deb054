"""One use of each part of h5py's writing interface, for any module that has it."""
import contextlib

import numpy as np


def write_values(h5, file):
    grid = np.arange(60).reshape(3, 4, 5)
    for code in "i1 >u2 <i8 f2 >f4 f8 g c8 ? S3".split():
        file[f"types/{code}"] = grid.astype(code)
    cut = file.create_dataset(
        "cut",
        data=grid,
        dtype="i2",
        chunks=(2, 3, 2),
        maxshape=(None, 4, 9),
        fillvalue=-1,
        compression="gzip",
        shuffle=True,
        fletcher32=True,
    )
    cut[0, ::2] = 7
    cut[:, [0, 3], 1] = np.full((3, 2), 100)
    cut[grid % 7 == 0] = 1e9 * np.ones(9)
    cut[h5.MultiBlockSlice(0, 2, 2, 1), 1:3, 4] = np.full((2, 2), 9)
    cut.resize((2, 4, 3))
    cut.resize(4, axis=0)
    cut.write_direct(grid, np.s_[2, :, :3], np.s_[3])
    file.create_dataset_like("like", cut).id.write_direct_chunk(
        (0, 0, 0), cut.id.read_direct_chunk((0, 0, 0))[1]
    )

    record = np.dtype([("n", "<i4"), ("at", "f4", (2,)), ("note", h5.string_dtype())])
    table = file.create_dataset("table", data=np.array([(1, (2, 3), "é"), (4, (5, 6), "")], record))
    table["n"] = [8, 9]
    file["text"], file["words"], file["nothing"] = "grüße", [b"a", b"bc"], h5.Empty("f4")
    file.create_dataset("ragged", (3,), h5.vlen_dtype("i2"))[1] = [1, 2, 3]
    file.create_dataset("colour", data=[0, 2], dtype=h5.enum_dtype({"red": 0, "blue": 2}, "u1"))
    file["times"] = np.array(["2020-01-02"], "M8[s]").astype(h5.opaque_dtype(np.dtype("M8[s]")))
    file.create_dataset("references", data=[cut.ref, table.ref], dtype=h5.ref_dtype)
    file.attrs["region"] = cut.regionref[1:3, :, 0]
    with file.build_virtual_dataset("virtual", (2, 3), "i2", fillvalue=5) as layout:
        layout[0] = h5.VirtualSource(cut)[0, 1]


def write_structure(h5, file):
    group = file.create_group("ordered", track_order=True)
    for name in "zyxwvutsrq":
        group[name] = ord(name)
        group.attrs[name] = [1.5, 2]
    del group["x"], group.attrs["y"]
    group.attrs.update(
        text="é", number=3, truth=True, words=["a", "b"], raw=np.bytes_("ab"), big=np.ones(9000)
    )
    group.attrs.modify("number", 4.0)
    group.attrs.create("pair", [1, 2], shape=(2, 1), dtype="u1")
    file["kind"] = np.dtype("<u2")
    file.require_dataset("typed", (2,), file["kind"])
    file["again"], file["soft"], file["far"] = group, h5.SoftLink("/ordered/z"), h5.ExternalLink("no.h5", "/")
    file.move("ordered/w", "moved/w")
    file.copy("types", "copied")
    file["x"] = [10, 20]
    file["x"].make_scale("metres")
    file["typed"].dims[0].attach_scale(file["x"])
    file["typed"].dims[0].label = "along"


def write_everything(h5, file):
    write_values(h5, file)
    file.flush()
    write_structure(h5, file)
    refused = [lambda: file.create_group("x"), lambda: file.__setitem__("bad", [object()]),
               lambda: file["x"].__setitem__(..., [1, 2, 3]), lambda: file["x"].resize((3,)),
               lambda: file.__delitem__("absent")]
    for attempt in refused:
        with contextlib.suppress(ValueError, TypeError, KeyError):
            attempt()
            raise AssertionError("the change was not refused")
