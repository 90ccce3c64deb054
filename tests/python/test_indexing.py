"""What may stand between the square brackets, and the other ways to read a dataset."""
import h5py
import numpy as np

import h5quill
from package_case import PackageCase

CUBE = np.arange(6 * 7 * 8, dtype="i4").reshape(6, 7, 8)
S = np.s_


class Tensor:
    """Like PyTorch's, it has a length and __index__, but is no sequence."""

    def __init__(self, values):
        self.values = np.array(values)

    def __len__(self):
        return len(self.values)

    def __index__(self):
        if self.values.size != 1:
            raise TypeError("Only one element makes an index")
        return self.values.item()

    def __array__(self, dtype=None, copy=None):
        return self.values


class Indices(PackageCase):
    def each_layout(self):
        for options in ({}, {"chunks": (4, 3, 5), "compression": "gzip"}):
            with self.subTest(**options):
                yield self.dataset(CUBE, **options)

    def test_what_numpy_takes_alike(self):
        keys = [(), ..., 2, -1, np.int8(3), np.array(3), S[1:5:2], S[..., 3], S[1, ..., 2:], S[1, 2, 3],
                S[5:1], S[:99], S[::-1], S[4:1:-2, :, ::-3], [0, 2], [5, 0, 0, -1], [], range(2, 4),
                S[:, [3, 1]], np.array([4, 1], "u8"), CUBE[:, 0, 0] > 100, CUBE % 5 == 0, CUBE < 0]
        for dataset in self.each_layout():
            for key in keys:
                self.assert_same(dataset[key], CUBE[key])

    def test_numpy_ix_selects_every_combination(self):
        rows, columns = np.ix_([5, 0, 5], [6, 2])
        keys = [(rows, columns), S[rows, 3, columns], S[:, rows, columns], S[..., rows, columns],
                S[rows, :, columns], S[rows, ..., columns], S[1, rows, columns], S[rows, columns[0]],
                np.ix_([1], [2], [3]), np.ix_([1, 0], [], [3]), np.ix_(CUBE[:, 0, 0] > 100, [-1, 0]),
                S[[[1], [0]], [[2, 3]]]]
        for dataset in self.each_layout():
            for key in keys:
                self.assert_same(dataset[key], CUBE[key])
            self.assert_same(dataset[1, :, [7, 2]], CUBE[1][:, [7, 2]])
        hypercube = CUBE.reshape(6, 7, 2, 4)
        dataset = self.dataset(hypercube)
        rows, columns = np.ix_([1, 0, 1], [0, 1])
        for key in (S[0, :, rows, columns], S[:, rows, :, columns], S[rows, ..., columns],
                    S[:, rows, 1, columns]):
            self.assert_same(dataset[key], hypercube[key])

    def test_lists_that_numpy_would_pair_up_are_refused(self):
        dataset = self.dataset(CUBE)
        rows, columns = np.ix_([5, 0], [6, 2])
        keys = [np.where(CUBE > 300), np.where(CUBE == 3), np.where(CUBE < 0), S[[0, 1], :, [2, 3]],
                S[[1], [2, 3]], S[range(2), (0, 1)], S[CUBE[:, 0, 0] > 100, [1, 2]], S[rows, rows],
                S[columns, rows], S[Tensor([0, 1]), Tensor([2, 3])], S[rows > 0, columns]]
        readers = [dataset.__getitem__, dataset.astype("f8").__getitem__, dataset.read_intact,
                   lambda key: dataset.read_direct(np.zeros((2, 2, 8)), key),
                   lambda key: dataset.read_direct(np.zeros(CUBE.shape), S[0, 0, 0], key)]
        for key in keys:
            for read in readers:
                with self.subTest(key=key), self.assertRaisesRegex(TypeError, "numpy.ix_"):
                    read(key)
        self.assert_same(dataset[np.where(CUBE[:, 0, 0] > 100)], CUBE[2:])

    def test_multi_block_slice(self):
        dataset = self.dataset(CUBE)
        self.assert_same(dataset[0, 0, h5quill.MultiBlockSlice(1, 3, block=2)], CUBE[0, 0, [1, 2, 4, 5]])
        with self.assertRaises(ValueError):
            dataset[h5quill.MultiBlockSlice(0, 3, 3, 1)]

    def test_errors_have_the_classes_of_h5py(self):
        dataset = self.dataset(CUBE)
        errors = {IndexError: [6, -7, 2**70, [0, 9], [-7], S[0, 7]],
                  ValueError: [S[0, 0, 0, 0], S[..., ...], S[::0], "x"],
                  TypeError: [None, 1.0, [0.5], [[0]], b"x", {}, np.ones(5, bool), np.ones((6, 7), bool)]}
        for error, keys in errors.items():
            for key in keys:
                with self.subTest(key=key), self.assertRaises(error):
                    dataset[key]

    def test_scalar(self):
        dataset = self.dataset(1.5)
        self.assert_same(dataset[()], np.float64(1.5))
        self.assert_same(dataset[...], np.array(1.5))
        self.assertRaises(ValueError, dataset.__getitem__, 0)
        self.assertRaises(TypeError, len, dataset)

    def test_empty(self):
        dataset = self.dataset(h5py.Empty("f4"))
        self.assertEqual((dataset.shape, dataset.size, dataset[()]), (None, None, h5quill.Empty("f4")))
        self.assertRaises(ValueError, dataset.__getitem__, slice(None))

    def test_batches(self):
        class Doubled(h5quill.Dataset):
            def __getitem__(self, key):
                return 2 * super().__getitem__(key)

        dataset = self.dataset(CUBE)
        self.assert_same(dataset.__getitems__([4, 0, 4]), list(CUBE[[4, 0, 4]]))
        self.assert_same(Doubled(dataset.id).__getitems__([1]), [2 * CUBE[1]])
        for keys in ([[0, 1], [2, 3]], [(0, 1), (2, 3)], [S[:2]]):
            self.assert_same(dataset.__getitems__(keys), [CUBE[key] for key in keys])

    def test_tensors(self):
        dataset = self.dataset(CUBE)
        for values in (1, [1, 3], np.arange(len(CUBE)) > 2):
            self.assert_same(dataset[Tensor(values)], CUBE[values])
        self.assert_same(dataset[Tensor([1])], CUBE[1])

    def test_read_direct(self):
        dataset = self.dataset(CUBE)
        cases = [(None, None, CUBE.shape), (S[1], S[2], CUBE.shape), (S[1, :, 2], S[:, 1], (7, 2)),
                 (S[0, 0], None, (3, 8)), (S[[0, 3], 0, 0], [4, 1], (5,)), (S[1, 2, 3], S[1], (2,))]
        for source, target, shape in cases:
            found, expected = np.zeros(shape), np.zeros(shape)
            dataset.read_direct(found, source, target)
            expected[... if target is None else target] = CUBE[... if source is None else source]
            self.assert_same(found, expected)
        self.assertRaises(TypeError, dataset.read_direct, np.zeros(CUBE.size))
        self.assertRaises(TypeError, dataset.read_direct, np.zeros(CUBE.shape, order="F"))

    def test_read_direct_indexes_its_destination_as_a_dataset(self):
        dataset = self.dataset(CUBE)
        blocks = h5quill.MultiBlockSlice(0, 3, 2, 2)
        for target, rows, columns in [(S[1, :2, [0, 4]], [0, 1], [0, 4]),
                                      ((1, *np.ix_([2, 0], [3, 1])), [2, 0], [3, 1]),
                                      (S[1, ..., blocks], [0, 1, 2], [0, 1, 3, 4])]:
            found, expected = np.zeros((2, 3, 5)), np.zeros((2, 3, 5))
            source = S[0, :len(rows), :len(columns)]
            dataset.read_direct(found, source, target)
            expected[1][np.ix_(rows, columns)] = CUBE[source]
            self.assert_same(found, expected)

    def test_read_direct_keeps_the_fields_that_the_file_lacks(self):
        stored = [("a", "i4", 2), ("b", [("x", "i4")])]
        dataset = self.dataset(np.array([([1, 2], (3,)), ([4, 5], (6,))], stored))
        for target in (S[:2], S[..., ::2], [0, 3]):
            found = np.ones(4, [("own", "i2"), ("a", "f8", 2), ("b", [("own", "i2"), ("x", "i8")])])
            expected = found.copy()
            dataset.read_direct(found, None, target)
            rows = np.arange(4)[target]
            expected["a"][rows], expected["b"]["x"][rows] = [[1, 2], [4, 5]], [3, 6]
            self.assert_same(found, expected)

    def test_iter_chunks(self):
        dataset = self.dataset(CUBE[0], chunks=(4, 5))
        self.assertEqual(list(dataset.iter_chunks(S[3:5, 6])), [S[3:4:1, 6:7:1], S[4:5:1, 6:7:1]])
        self.assertEqual(sum(dataset[box].sum() for box in dataset.iter_chunks()), CUBE[0].sum())

    def test_regions(self):
        with self.writing() as file:
            file["d"], file["other"] = CUBE, CUBE
            keys = [S[1:3, 2:3, ::3], S[:, [0, 1, 5]], CUBE % 50 == 0, ..., S[0:0, 0:0, 0:0]]
            file["r"] = np.array([file["d"].regionref[key] for key in keys], h5py.regionref_dtype)
        for key, region in zip(keys, self.file["r"]):
            self.assert_same(self.file[region][region], CUBE[key])
            self.assertEqual(self.file["d"].regionref.selection(region), CUBE[key].shape)
        self.assertRaises(ValueError, self.file["other"].__getitem__, region)

    def test_regions_of_blocks_beside_h5py(self):
        crossed, steps = [(0, 0, 0), (0, 4, 0), (3, 0, 0), (3, 4, 0)], [(0, 0, 0), (1, 1, 1), (4, 5, 6)]
        with self.writing() as file:
            file["d"], regions = CUBE, []
            for starts in crossed, steps:
                space = file["d"].id.get_space()
                space.select_none()
                for start in starts:
                    space.select_hyperslab(start, (1, 1, 1), block=(2, 2, 2), op=h5py.h5s.SELECT_OR)
                regions.append(h5py.h5r.create(file.id, b"d", h5py.h5r.DATASET_REGION, space))
            file["r"] = np.array(regions, h5py.regionref_dtype)
            expected = [file["d"][region] for region in regions]
        for region, values in zip(self.file["r"], expected):
            self.assert_same(self.file["d"][region], values)
