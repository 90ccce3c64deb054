"""libhdf5 uses the paged files and the SWMR format that we write, and a file whose cache image we remove."""
import ctypes
import os
import subprocess

import h5py
import numpy as np
import pytest


def quill(*args):
    subprocess.run(
        [os.environ["H5QUILL"], *map(str, args)], check=True, timeout=60, stdout=subprocess.DEVNULL
    )


def write(path, **options):
    with h5py.File(path, "w", **options) as f:
        f.create_dataset("rows", data=np.arange(5000), chunks=(100,), maxshape=(None,), compression="gzip")
        for i in range(40):
            f[f"group/{i}"] = np.arange(i * 50)
            f.attrs[f"text{i}"] = "x" * i
    return path


def append(f):
    f["rows"].resize((6000,))
    f["rows"][5000:] = np.arange(5000, 6000)


def expect_appended(path):
    quill("check", path)
    with h5py.File(path) as f:
        np.testing.assert_array_equal(f["rows"], np.arange(6000))


@pytest.mark.parametrize("command, is_input_paged", [
    (["repack", "--page-size", "8K"], False), (["h5repack", "-S", "PAGE", "-G", "8192"], False),
    (["repack"], True), (["h5repack"], True), (["recover"], True)])
def test_paged(tmp_path, command, is_input_paged):
    options = {"fs_strategy": "page", "fs_page_size": 8192} if is_input_paged else {}
    copy = tmp_path / "copy.h5"
    quill(*command, write(tmp_path / "in.h5", **options), copy)
    with h5py.File(copy, "r+", page_buf_size=8192 * 16) as f:
        assert f.id.get_create_plist().get_file_space_page_size() == 8192
        assert f.id.get_create_plist().get_file_space_strategy()[0] == h5py.h5f.FSPACE_STRATEGY_PAGE
        append(f)
    expect_appended(copy)


@pytest.mark.parametrize("command, libver", [
    (["repack", "--swmr"], None), (["h5repack", "-L"], None), (["h5repack", "--low=2"], None),
    (["repack"], "latest"), (["recover"], "latest")])
def test_swmr(tmp_path, command, libver):
    copy = tmp_path / "copy.h5"
    quill(*command, write(tmp_path / "in.h5", libver=libver), copy)
    with h5py.File(copy, "r+", libver="latest") as f:
        f.swmr_mode = True
        append(f)
    expect_appended(copy)


def test_cache_image(tmp_path):
    class ImageConfig(ctypes.Structure):
        _fields_ = [("version", ctypes.c_int), ("generates", ctypes.c_bool), ("saves_size", ctypes.c_bool),
                    ("age_out", ctypes.c_int)]

    path, access = tmp_path / "image.h5", h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    access.set_libver_bounds(h5py.h5f.LIBVER_LATEST, h5py.h5f.LIBVER_LATEST)
    library = ctypes.CDLL(h5py.h5p.__file__)
    assert (
        library.H5Pset_mdc_image_config(ctypes.c_int64(access.id), ctypes.byref(ImageConfig(1, 1, 0, -1)))
        == 0
    )
    write(h5py.h5f.create(bytes(path), fapl=access))
    content = path.read_bytes()
    start = content.index(b"MDCI")
    quill("h5clear", "-m", path)
    with open(path, "r+b") as file:
        file.seek(start)
        file.write(bytes(64))
    with h5py.File(path, "r+") as f:
        append(f)
    expect_appended(path)
