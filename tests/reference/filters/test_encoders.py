"""hdf5plugin's ZFP and Blosc2, written by h5quill and read by the real plugins."""
import subprocess

import h5py
import hdf5plugin
import numpy as np
import pytest
from harness import PROGRAM

import h5quill

ZFP_MODES = [{}, {"rate": 7.5}, {"precision": 12}, {"accuracy": 0.01}, {"reversible": True},
             {"minbits": 1, "maxbits": 1600, "maxprec": 30, "minexp": -20}]
SHAPES = [((999,), (250,)), ((40, 50), (16, 50)), ((3, 9, 50), (1, 9, 33)), ((5, 6, 7, 8), (5, 3, 7, 8)),
          ((2, 300, 401), (2, 300, 401))]


def needs(filter_id):
    return pytest.mark.skipif(not h5quill.h5z.filter_avail(filter_id), reason="built without its library")


needs_zfp, needs_blosc2 = needs(hdf5plugin.ZFP_ID), needs(hdf5plugin.BLOSC2_ID)


def waves(shape, dtype):
    return (1000 + 900 * np.sin(np.arange(np.prod(shape)) / 50)).reshape(shape).astype(dtype)


def written(module, path, values, **options):
    """What the plugin reads, which we must read too; the filter's values; and the chunks that skipped it."""
    with module.File(path, "w") as file:
        file.create_dataset("d", data=values, **options)
    with h5py.File(path) as theirs, h5quill.File(path) as ours:
        dataset = theirs["d"]
        np.testing.assert_array_equal(ours["d"][()], dataset[()])
        masks = [dataset.id.get_chunk_info(i).filter_mask for i in range(dataset.id.get_num_chunks())]
        return dataset[()], dataset.id.get_create_plist().get_filter(0)[2], masks


def assert_as_the_plugin_writes(folder, values, **options):
    theirs, ours = (written(module, folder / "f.h5", values, **options) for module in (h5py, h5quill))
    np.testing.assert_array_equal(ours[0], theirs[0])
    assert ours[1][1:] == theirs[1][1:]  # the first value holds versions
    assert not any(ours[2])


@needs_zfp
@pytest.mark.parametrize("mode", ZFP_MODES)
@pytest.mark.parametrize("dtype", ["f4", "f8", "i4", "u8"])
def test_zfp_gives_the_values_that_the_plugin_gives(tmp_path, mode, dtype):
    for shape, chunks in SHAPES:
        assert_as_the_plugin_writes(tmp_path, waves(shape, dtype), chunks=chunks, **hdf5plugin.Zfp(**mode))


@needs_zfp
@pytest.mark.parametrize("dtype, odd", [("f4", np.nan), ("f8", -np.inf), ("i4", 2**30), ("i8", -2**62 - 1)])
def test_a_chunk_that_zfp_would_spoil_is_stored_exactly(tmp_path, dtype, odd):
    values = waves((200,), dtype)
    values[150] = odd
    read, _, masks = written(h5quill, tmp_path / "f.h5", values, chunks=(100,), **hdf5plugin.Zfp(rate=16))
    assert masks == [0, 1]
    np.testing.assert_array_equal(read[100:], values[100:])


@needs_zfp
@pytest.mark.parametrize("values, chunks", [(waves((9,), ">f4"), (9,)), (waves((9,), "S4"), (9,)),
                                            (waves((2,), "f4"), (1,)), (waves((2,) * 5, "f4"), (2,) * 5)])
def test_what_zfp_cannot_take_is_stored_exactly(tmp_path, values, chunks):
    read, _, masks = written(h5quill, tmp_path / "f.h5", values, chunks=chunks, **hdf5plugin.Zfp(rate=8))
    assert all(masks)
    np.testing.assert_array_equal(read, values)


@needs_zfp
def test_bad_choices_of_zfp(tmp_path):
    with h5quill.File(tmp_path / "f.h5", "w") as file:
        with pytest.raises(ValueError, match="4 or 8 bytes"):
            file.create_dataset("d", (9,), "i2", **hdf5plugin.Zfp())
        for mode in {"rate": -1}, {"accuracy": np.nan}, {**ZFP_MODES[-1], "maxprec": 0}:
            with pytest.raises(ValueError, match="bad mode"):
                file.create_dataset("d", (9,), "f4", **hdf5plugin.Zfp(**mode))


@needs_zfp
@pytest.mark.parametrize("mode", [{"rate": 8}, {"reversible": True}])
def test_a_copy_in_other_chunks_loses_nothing_more(tmp_path, mode):
    source, copy = tmp_path / "f.h5", tmp_path / "copy.h5"
    values = written(h5py, source, waves((40, 50), "f8"), chunks=(16, 50), **hdf5plugin.Zfp(**mode))[0]
    subprocess.run([PROGRAM, "repack", "--chunks", "d=9,9", source, copy], check=True)
    with h5py.File(copy) as file:
        assert file["d"].chunks == (9, 9)
        np.testing.assert_array_equal(file["d"], values)
        assert file["d"].id.get_chunk_info(0).filter_mask == ("rate" in mode)


@needs_blosc2
@pytest.mark.parametrize("codec, level, shuffle", [("blosclz", 5, 1), ("lz4", 0, 0), ("lz4hc", 9, 2),
                                                   ("zlib", 1, 3), ("zstd", 3, 1)])
@pytest.mark.parametrize("dtype", ["u1", "f8", "S300"])
def test_the_plugin_reads_our_blosc2(tmp_path, codec, level, shuffle, dtype):
    for shape, chunks in [*SHAPES[:4 if dtype == "S300" else None], ((2, 2), (1, 2))]:
        for values in waves(shape, dtype), np.zeros(shape, dtype):
            read, _, masks = written(h5quill, tmp_path / "f.h5", values, chunks=chunks,
                                     **hdf5plugin.Blosc2(codec, level, shuffle))
            np.testing.assert_array_equal(read, values)
            assert not any(masks)


@pytest.mark.parametrize("plugin", [pytest.param(hdf5plugin.Zfp(reversible=True), marks=needs_zfp),
                                    pytest.param(hdf5plugin.Blosc2(), marks=needs_blosc2)])
def test_a_dataset_of_the_plugin_grows(tmp_path, plugin):
    path, values = tmp_path / "f.h5", waves((60, 50), "i4")
    settings = written(h5py, path, values[:25], chunks=(10, 50), maxshape=(None, 50), **plugin)[1]
    with h5quill.File(path, "a") as file:
        file["d"].append(values[25:])
        file.create_dataset("same", data=values, chunks=(10, 50), **plugin)
    with h5py.File(path) as file:
        for dataset in file.values():
            np.testing.assert_array_equal(dataset, values)
            assert dataset.id.get_create_plist().get_filter(0)[2][1:] == settings[1:]
            assert dataset.id.get_storage_size() < values.nbytes * 0.8
