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

    def together(self, *jobs, rounds=150):
        """Run each job for every round, all jobs at once."""
        with ThreadPoolExecutor(len(jobs)) as pool:
            running = [pool.submit(lambda job=job: [job(i) for i in range(rounds)]) for job in jobs]
            return [job.result() for job in running]

    def test_a_reader_sees_each_shape_whole(self):
        with h5quill.File(self.tmp / "file.h5", "w", sync=False) as file:
            square = file.create_dataset("square", (1, 1), "i1", maxshape=(None, None), chunks=(16, 16))
            late = [file.create_dataset(f"late {i}", (4,), "i4") for i in range(150)]

            def look(i):
                late[i].id.get_offset(), late[i].id.get_storage_size(), file.id.get_filesize(), file.filename
                return square.shape, file["square"][...].shape, square[-1:].shape[::-1][:1] * 2

            _, _, seen = self.together(
                lambda i: square.resize((i + 2, i + 2)), lambda i: late[i].__setitem__(0, i), look
            )
            self.assertEqual([shape for shapes in seen for shape in shapes if shape[0] != shape[1]], [])

    def test_resizing_one_axis_leaves_another_thread_its_own(self):
        with h5quill.File(self.tmp / "file.h5", "w", sync=False) as file:
            grid = file.create_dataset("grid", (0, 0), "i1", maxshape=(None, None), chunks=(16, 16))

            def grow(axis, i):
                before = grid.shape[axis]
                grid.resize(i + 1, axis)
                return before

            seen = self.together(lambda i: grow(0, i), lambda i: grow(1, i), rounds=2000)
            self.assertEqual(seen, [list(range(2000))] * 2)

    def test_a_stored_chunk_is_read_whole_while_it_changes_size(self):
        with h5quill.File(self.tmp / "file.h5", "w", sync=False) as file:
            data = file.create_dataset("data", (8,), "u1", chunks=(8,), compression="gzip")
            data.id.write_direct_chunk((0,), bytes([1]))
            _, seen = self.together(
                lambda i: data.id.write_direct_chunk((0,), bytes([i % 9 + 1]) * (i % 9 + 1)),
                lambda i: data.id.read_direct_chunk((0,))[1],
                rounds=500,
            )
            self.assertEqual([stored for stored in seen if stored != stored[:1] * stored[0]], [])

    def test_every_kind_of_call_at_once(self):
        with h5quill.File(self.tmp / "file.h5", "w", sync=False, threads=2) as file:
            log = file.create_dataset(
                "log", (0, 3), "f8", maxshape=(None, 3), chunks=(7, 3), compression="gzip"
            )
            notes = file.create_dataset("notes", (0,), h5quill.string_dtype(), maxshape=(None,))
            small = file.create_dataset("small", data=np.arange(5))
            changing = file.create_dataset("changing", (5,), "i2")
            file.create_group("links")

            def append(i):
                log.append([i] * 3)
                notes.append([f"note {i}"])
                changing[i % 5] = i
                log.attrs[f"a{i % 20}"] = f"value {i}"

            def relink(i):
                group = file.create_group(f"links/new {i}")
                group["log"] = log
                group["type"] = np.dtype("i2")
                group.attrs["small"] = small.ref
                file.copy(small, group, "copy")
                file.move(group.name, f"links/kept {i}")
                if i % 3:
                    del file[f"links/kept {i}"]
                if i % 10 == 0:
                    file.flush()

            def read(i):
                rows = file["log"][...]
                np.testing.assert_array_equal(rows.T, [np.arange(len(rows))] * 3)
                self.assertTrue(all(note.startswith("note") for note in notes.asstr()[...]))
                dict(log.attrs), list(file["links"]), len(file["links"]), file[small.ref].name, changing[::2]

            def inspect(i):
                log.id.get_num_chunks(), log.id.get_storage_size(), log.nbytes, log.maxshape, log.fillvalue
                repr(log), repr(file), file.get("log", getlink=True), list(log.dims), log.astype("f4")[:2]
                h5quill.decode(log)[...], log.regionref[:]
                self.assertTrue(h5quill.diff(log, log).equal)

            self.together(append, relink, read, inspect, rounds=60)
            self.assertEqual((len(log), len(file["links"])), (60, 20))
        self.assertEqual(h5quill.check(self.tmp / "file.h5").verdict, "sound")

    def test_a_decoded_array_keeps_its_shape_when_the_dataset_grows(self):
        with h5quill.File(self.tmp / "file.h5", "w", sync=False) as file:
            packed = file.create_dataset("packed", data=[[1, 2], [3, 4]], dtype="i2", maxshape=(None, None))
            packed.attrs["scale_factor"] = 0.5
            decoded = h5quill.decode(packed)
            packed.resize((3, 5))
            self.assertEqual((decoded.shape, decoded[...].tolist()), ((2, 2), [[0.5, 1], [1.5, 2]]))
            self.assertEqual(h5quill.decode(packed).shape, (3, 5))
