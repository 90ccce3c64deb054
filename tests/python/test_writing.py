"""Writing, with h5py as the judge."""
import io
import os
import random
import resource
import signal
import subprocess
import sys
import time

import h5py
import numpy as np
from every_write import write_everything
from package_case import PackageCase

import h5quill


class WritingCase(PackageCase):
    def stored(self, path="d"):
        with h5py.File(self.path, "r") as file:
            return file[path][()].tolist()

    def run_script(self, code, *options):
        """`path` names the file."""
        prelude = f"import os, sys, numpy, h5quill; path = {str(self.path)!r}\n"
        return subprocess.run(
            [sys.executable, *options, "-c", prelude + code], capture_output=True, text=True
        )


class Contents(WritingCase):
    def test_the_same_calls_give_the_same_file(self):
        for module, path in (h5py, self.tmp / "theirs.h5"), (h5quill, self.path):
            with module.File(path, "w") as file:
                write_everything(module, file)
        h5quill.assert_equal(self.tmp / "theirs.h5", self.path, exclude="far", ignore_types=True)
        with h5py.File(self.tmp / "theirs.h5") as theirs, h5py.File(self.path) as ours:
            for name in "cut", "like", "virtual", "types/g":
                for facet in "chunks", "maxshape", "fillvalue", "_filters", "dtype":
                    self.assertEqual(getattr(ours[name], facet), getattr(theirs[name], facet))
                self.assert_same(ours[name][()], theirs[name][()])
            self.assertEqual(list(ours["ordered"]), list(theirs["ordered"]))
            self.assertEqual(ours["typed"].dims[0].keys(), ["metres"])

    def test_chunks_are_chosen_as_h5py_chooses_them(self):
        shapes = [
            tuple(random.choice([0, 1, 3, 70, 1000, 30000]) for _ in range(rank))
            for rank in [1, 2, 3, 4] * 40
        ]
        for shape in shapes:
            self.assertEqual(
                h5quill.filters.guess_chunk(shape, None, 4), h5py.filters.guess_chunk(shape, None, 4)
            )

    def test_chunks_of_one_number_keep_their_own_number_size_and_level(self):
        rows = np.repeat([0, 0, 7, 7, 0, 0, 0, 0], 999).reshape(8, 999)
        rows[5, 998] = rows[6, 500] = 1
        kinds = [(level, dtype) for dtype in ("u1", "i4", "f8") for level in (0, 1, 9)]
        with h5quill.File(self.path, "w", threads=1) as file:
            for level, dtype in kinds:
                file.create_dataset(f"{level}{dtype}", None, dtype, rows, chunks=(1, 999), compression=level)
        with h5py.File(self.path) as file:
            for level, dtype in kinds:
                dataset = file[f"{level}{dtype}"]
                self.assertEqual(dataset[()].tolist(), rows.tolist())
                self.assertEqual(dataset.id.get_storage_size() < dataset.nbytes, level > 0)

    def test_columns_close_together_and_far_apart(self):
        """Each shape takes another way to the file: by stretches, through the cache, or past it."""
        for shape in (150_000, 3), (1000, 300), (30_000, 150), (4200, 1030):
            expected = np.full(shape, 7, "i4")
            with self.subTest(shape), h5quill.File(self.path, "w", sync=False) as file:
                dataset = file.create_dataset("d", shape, "i4", fillvalue=7)
                for number, index in enumerate([np.s_[:, 1], np.s_[3::2, :2], np.s_[:, 2], np.s_[9:, 0]]):
                    values = np.arange(expected[index].size).reshape(expected[index].shape) + number
                    dataset[index] = expected[index] = values
                    if number == 1:
                        file.flush()
                file.flush()
                dataset[:, 1] = -1
                self.assertEqual(dataset[-1, :3].tolist(), [expected[-1, 0], -1, expected[-1, 2]])
                file.abort()
                with h5py.File(self.path) as judge:
                    np.testing.assert_array_equal(judge["d"], expected)

    def test_a_region_takes_its_elements_in_any_shape(self):
        with h5quill.File(self.path, "w") as file:
            dataset = file.create_dataset("d", (4, 3), "i4")
            dataset[dataset.regionref[:2, 1:]] = [1, 2, 3, 4]
            dataset[dataset.regionref[2:, [0, 2]]] = [[5, 6, 7, 8]]
        self.assertEqual(self.stored(), [[0, 1, 2], [0, 3, 4], [5, 0, 6], [7, 0, 8]])

    def test_a_move_between_groups_leaves_the_object_as_it_was(self):
        """One write may switch them all. The header that counts two links on the way must then be left out.
        With some of these attributes it would need a continuation block, which the commit frees."""
        for size in range(1, 130, 4):
            with h5quill.File(self.path, "w", sync=False) as file:
                file.create_group("b")
                file.create_group("a/x").attrs["note"] = np.ones(size, "u1")
                file.flush()
                file.move("a/x", "b/x")
                file.flush()
                file["filler"] = np.ones(40)
            with h5py.File(self.path) as judge:
                self.assertEqual(h5py.h5o.get_info(judge["b/x"].id).rc, 1)
                self.assertEqual(judge["b/x"].attrs["note"].sum(), size)

    def test_lengths_follow_each_change(self):
        with h5py.File(self.path, "w") as file:
            file["old"] = file.attrs["old"] = 0
        with h5quill.File(self.path, "a") as file:
            for count in range(1, 30):
                self.assertEqual((len(file), len(file.attrs)), (count, count))
                file[str(count)] = file.attrs[str(count)] = 0
            del file["3"], file.attrs["4"]
            self.assertEqual((len(file), len(file.attrs)), (29, 29))
        self.assertEqual((len(self.open()), len(self.open().attrs)), (29, 29))

    def test_rows_are_appended_and_the_array_may_change_at_once(self):
        with h5quill.File(self.path, "w") as file:
            dataset = file.create_dataset(
                "d", (0, 2), "i4", maxshape=(None, 2), chunks=(1, 2), compression="gzip"
            )
            row = np.zeros(2, "i4")
            for row[:] in range(3):
                dataset.append(row)
            dataset.append([[3, 3], [4, 4]])
            self.assertRaisesRegex(ValueError, "no rows", dataset.append, [1, 2, 3])
        self.assertEqual(self.stored(), [[i, i] for i in range(5)])

    def test_indices_that_h5py_refuses(self):
        expected = np.zeros((4, 5), int)
        with h5quill.File(self.path, "w") as file:
            dataset = file.create_dataset("d", data=expected)
            for index in np.s_[::-1, 1], np.s_[[3, 0], ::-2], np.ix_([2, 1], [4, 0, 1]):
                dataset[index] = expected[index] = np.random.randint(99, size=expected[index].shape)
        self.assertEqual(self.stored(), expected.tolist())

    def test_each_compression_by_name(self):
        values = np.arange(20_000) % 7
        with h5quill.File(self.path, "w") as file:
            for name in set(h5quill.filters.encode) - {"shuffle", "fletcher32", "scaleoffset"}:
                dataset = file.create_dataset(name, data=values, compression=name)
                self.assertLess(dataset.id.get_storage_size(), values.nbytes / 2, name)
        for dataset in self.open().values():
            self.assert_same(dataset[()], values)

    def test_a_chunk_that_szip_takes_is_smaller_than_its_values(self):
        if "szip" not in h5quill.filters.encode:
            self.skipTest("built without szip")
        values = np.random.default_rng(1).integers(0, np.arange(1, 257)[:, None], (256, 48), "u1")
        with h5quill.File(self.path, "w") as file:
            stored = file.create_dataset("d", data=values, chunks=(1, 48), compression="szip").id
            chunks = [stored.get_chunk_info(i) for i in range(256)]
            kinds = {(chunk.size < 48, chunk.filter_mask) for chunk in chunks}
            self.assertEqual(kinds, {(True, 0), (False, 1)})
            np.testing.assert_array_equal(file["d"], values)

    def test_scaleoffset_rounds_floats_as_asked(self):
        with h5quill.File(self.path, "w") as file:
            file.create_dataset("d", data=[1.0, 1.234, 2.5], scaleoffset=1)
        np.testing.assert_allclose(self.stored(), [1, 1.2, 2.5])

    def test_new_strings_are_read_at_once_and_deleted_objects_are_not(self):
        with h5quill.File(self.path, "w") as file:
            for text in b"one", b"two":
                dataset = file.create_dataset(text, (1,), h5quill.string_dtype(), fillvalue=text)
                self.assertEqual(dataset.fillvalue, text)
            reference = file.create_group("gone").ref
            del file["gone"]
            self.assertRaises((KeyError, ValueError), file.__getitem__, reference)

    def test_the_objects_of_h5py_are_copied(self):
        with h5py.File(self.tmp / "theirs.h5", "w") as theirs, h5quill.File(self.path, "w") as file:
            original = theirs.create_dataset("d", data=[1, 2], compression="gzip")
            file.copy(original, file)
            self.assertEqual(file.create_dataset_like("like", original).compression, "gzip")
        self.assertEqual(self.stored(), [1, 2])


class Commits(WritingCase):
    def test_abort_gives_up_all_since_the_last_flush(self):
        file = h5quill.File(self.path, "w")
        file["d"] = [1]
        file.flush()
        file["d"][0] = file["lost"] = 2
        file.abort()
        self.assertFalse(file)
        self.assertEqual((self.stored(), list(self.open())), ([1], ["d"]))

    def test_a_file_that_is_dropped_or_left_open_is_committed(self):
        h5quill.File(self.path, "w")["d"] = 1
        self.assertEqual(self.stored(), 1)
        self.run_script("file = h5quill.File(path, 'w'); file['d'] = 2; file.itself = file")
        self.assertEqual(self.stored(), 2)

    def test_a_failed_commit_raises_and_keeps_the_last_one(self):
        self.addCleanup(
            resource.setrlimit, resource.RLIMIT_FSIZE, limits := resource.getrlimit(resource.RLIMIT_FSIZE)
        )
        file = h5quill.File(self.path, "w")
        file["d"] = 1
        file.flush()
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, limits[1]))
        file.attrs["large"] = np.ones(2000)
        self.assertRaises(OSError, file.flush)
        self.assertRaisesRegex(OSError, "lost", file.close)
        self.assertEqual((self.stored(), dict(self.open().attrs)), (1, {}))

    def test_a_child_can_neither_write_nor_commit(self):
        done = self.run_script("""
file = h5quill.File(path, 'w'); file['d'] = [1]; file.flush(); file['d'][0] = 2
if os.fork() == 0:
    for attempt in lambda: file.create_group('g'), file.flush:
        try: attempt()
        except (OSError, ValueError): print('refused')
    sys.exit()
os.wait(); file.abort()""")
        self.assertEqual((done.stdout.split(), done.stderr, self.stored()), (["refused"] * 2, "", [1]))

    def test_a_file_that_this_process_has_open(self):
        with h5quill.File(self.path, "w") as first:
            first["d"] = [1]
            with h5quill.File(self.path, "r+") as second, h5quill.File(self.path) as reader:
                second["d"][0] = 2
                self.assertEqual((first["d"][0], reader["d"][0], reader.mode), (2, 2, "r"))
            self.assertRaises(OSError, h5quill.File, self.path, "w")
            self.assertRaises(FileExistsError, h5quill.File, self.path, "x")
            first["d"][0] = 3
        self.assertEqual(self.stored(), [3])

    def test_files_in_memory(self):
        buffer = io.BytesIO()
        with h5quill.File(buffer, "w") as file, h5quill.File.in_memory() as other:
            file["d"], other["d"] = 1, 2
            image = other.id.get_file_image()
        self.assertEqual([h5py.File(source)["d"][()] for source in (buffer, io.BytesIO(image))], [1, 2])

    def test_a_kill_costs_nothing_that_was_flushed(self):
        program = """
import itertools, sys, numpy, h5quill
with h5quill.File(sys.argv[1], 'a', sync=False) as file:
    frames = file.require_dataset('d', (0, 99), 'i4', maxshape=(None, 99), chunks=(3, 99), compression='gzip')
    for step in itertools.count(len(frames)):
        frames.append(numpy.full(99, step))
        file.require_group(f'steps/{step}').attrs['note'] = f'step {step}'
        file.flush()
        print(step, flush=True)"""
        for _ in range(8):
            with subprocess.Popen(
                [sys.executable, "-c", program, self.path], stdout=subprocess.PIPE
            ) as writer:
                first = writer.stdout.readline()
                time.sleep(random.uniform(0, 0.03))
                os.kill(writer.pid, signal.SIGKILL)
                flushed = int((first + writer.stdout.read()).split()[-1])
            with h5py.File(self.path, "r") as file:
                self.assertEqual(file[f"steps/{flushed}"].attrs["note"], f"step {flushed}")
                self.assertEqual(file["d"][:flushed + 1, -1].tolist(), list(range(flushed + 1)))


class StandingIn(WritingCase):
    REPORT = "import h5py; print(h5py.File is __import__('h5quill').File)"

    def test_it_holds_in_this_process_and_its_children(self):
        done = self.run_script(f"""
h5quill.install_as_h5py()
exec({self.REPORT!r}); sys.stdout.flush()
import subprocess; subprocess.run([sys.executable, '-c', {self.REPORT!r}])""")
        self.assertEqual(done.stdout.split(), ["True", "True"], done.stderr)

    def test_nothing_happens_unasked_or_too_late(self):
        done = self.run_script(f"{self.REPORT}; h5quill.install_as_h5py()")
        self.assertEqual(done.stdout, "False\n")
        self.assertIn("h5py has been imported already", done.stderr)

    def test_a_script_or_a_module_runs_unchanged(self):
        (self.tmp / "job.py").write_text(f"{self.REPORT}; import sys; print(__name__, sys.argv[1:])")
        for program in ["job.py"], ["-m", "job"]:
            printed = subprocess.check_output(
                [sys.executable, "-m", "h5quill.as_h5py", *program, "-x"], cwd=self.tmp
            )
            self.assertEqual(printed, b"True\n__main__ ['-x']\n")

    def test_a_name_that_is_missing_is_named(self):
        with self.assertRaisesRegex(AttributeError, "h5py.h5d.open"):
            h5quill.h5d.open
