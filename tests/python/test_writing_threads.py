"""Threads that write to one file. ThreadSanitizer runs this too, so it does without h5py."""
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from harness import Case

import h5quill


class Threads(Case):
    def test_each_has_its_own_objects_and_a_part_of_a_shared_one(self):
        path = self.tmp / "file.h5"
        with h5quill.File(path, "w", sync=False, threads=3) as file, ThreadPoolExecutor(4) as pool:
            shared = file.create_dataset("shared", (40, 500), "i4", chunks=(3, 200), compression="gzip")

            def work(row):
                shared[row] = row
                own = file.require_group("rows").create_dataset(str(row), data=[f"row {row}"] * 9)
                own.attrs["row"] = row
                if row % 9 == 0:
                    file.flush()
                return shared[row, -1], own[8], own.attrs["row"]

            self.assertEqual(list(pool.map(work, range(40))), [(i, b"row %d" % i, i) for i in range(40)])
        with h5quill.File(path) as file:
            np.testing.assert_array_equal(file["shared"][()].T, [np.arange(40)] * 500)
            self.assertEqual(len(file["rows"]), 40)

    def test_each_opens_the_file_for_itself(self):
        def work(number):
            with h5quill.File(self.tmp / "file.h5", "a", sync=False) as file:
                file[str(number)] = number

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(60)))
        self.assertEqual(len(h5quill.File(self.tmp / "file.h5")), 60)
