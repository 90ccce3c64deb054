"""Plain `dump`, as a test of the library: h5dump's recorded text, and files that h5py writes on the spot."""
import fcntl
import json
import os
import re
import resource
import shutil
import subprocess
import sys

import h5py
import numpy as np
from h5py import h5d, h5p, h5s, h5t
from harness import FIXTURES, PROGRAM, Case, run

LIBRARY = FIXTURES / "library"
PROPERTIES = re.compile(rb"\n( +)(STORAGE_LAYOUT|FILTERS|FILLVALUE|ALLOCATION_TIME) \{.*?\n\1\}", re.DOTALL)


def values_in(text):
    rows = re.findall(rb"\n +\([\d,]+\): (.*)", text)
    return [int(word) for row in rows for word in re.findall(rb"-?\d+", row)]


def add_virtual(f, name, shape, mappings, maxshape=None):
    """A dataset of integers that is filled with -1. Each mapping is the arguments of H5Pset_virtual."""
    plist = h5p.create(h5p.DATASET_CREATE)
    plist.set_fill_value(np.array(-1, "i4"))
    for target, file, dataset, source in mappings:
        plist.set_virtual(target, str(file).encode(), dataset.encode(), source)
    h5d.create(f.id, name.encode(), h5t.STD_I32LE, h5s.create_simple(shape, maxshape), plist)


def line(size, start=0, count=None, stride=1):
    """A selection in one dimension, by default of all of it."""
    space = h5s.create_simple((size,), (h5s.UNLIMITED,))
    space.select_hyperslab((start,), (count or size,), (stride,))
    return space


class Recorded(Case):
    def recordings(self):
        found = sorted(LIBRARY.glob("*.ddl"))
        self.assertEqual(len(found), 8)
        return [(path.with_suffix(".h5").name, path.read_bytes()) for path in found]

    def assert_dumps(self, expected, *args, **more):
        self.assertEqual(self.output("dump", *args, cwd=LIBRARY, **more).decode("latin-1"),
                         expected.decode("latin-1"))

    def test_with_and_without_properties(self):
        for name, expected in self.recordings():
            with self.subTest(name):
                self.assert_dumps(expected, "-p", name)
                self.assert_dumps(PROPERTIES.sub(b"", expected), name)

    def test_threads_and_memory_change_nothing(self):
        for name, expected in self.recordings():
            for threads, memory in ((1, 1), (3, 100), (8, "1G")):
                with self.subTest(name, threads=threads):
                    self.assert_dumps(expected, "-p", f"--threads={threads}", f"--memory={memory}", name)

    def test_a_locale_with_a_decimal_comma_changes_nothing(self):
        (self.tmp / "comma.def").write_text('LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\n'
                                            "END LC_NUMERIC\n")
        subprocess.run(["localedef", "-c", "-i", "comma.def", "./comma"], cwd=self.tmp, capture_output=True)
        env = {"LOCPATH": str(self.tmp), "LC_NUMERIC": "comma", "LC_ALL": ""}
        point = subprocess.run(["locale", "decimal_point"], env={**os.environ, **env}, capture_output=True)
        if point.stdout != b",\n":
            self.skipTest("localedef cannot build a locale here")
        self.assert_dumps((LIBRARY / "numbers.ddl").read_bytes(), "-p", "numbers.h5", env=env)

    def test_under_the_name_h5dump(self):
        (self.tmp / "h5dump").symlink_to(PROGRAM)
        self.assertEqual(subprocess.check_output([self.tmp / "h5dump", "-p", "groups.h5"], cwd=LIBRARY),
                         (LIBRARY / "groups.ddl").read_bytes())


class Indexes(Case):
    def test_every_index_with_pages_and_levels(self):
        values = np.random.default_rng(1).integers(1, 1 << 15, (70, 90), "<i2")
        values[20:50] = 0
        kinds = {"old": ("earliest", None), "fixed": ("latest", (75, 95)),
                 "extensible": ("latest", (70, None)), "btree": ("latest", (None, None))}
        for name, (version, maxshape) in kinds.items():
            with self.subTest(name), h5py.File(self.tmp / name, "w", libver=version) as f:
                dataset = f.create_dataset("d", values.shape, "<i2", chunks=(1, 1), maxshape=maxshape)
                dataset[:20], dataset[50:] = values[:20], values[50:]
                f.close()
                self.assertEqual(values_in(self.output("dump", self.tmp / name)), values.ravel().tolist())

    def test_paged_blocks_of_an_extensible_array(self):
        with h5py.File(self.tmp / "f.h5", "w", libver="latest") as f:
            f.create_dataset("d", (3000000,), "i1", chunks=(1,), maxshape=(None,))[2000000:2000002] = [5, 6]
        text = self.output("dump", "-d", "d[1999999;;4]", self.tmp / "f.h5")
        self.assertEqual(values_in(text), [0, 5, 6, 0])


class OtherFiles(Case):
    """home/main.h5 names other.h5, whose copies each hold a number of their own."""

    PLACES = ["absolute", "first", "second", "home", "current", "real"]

    def prepare(self, name):
        for number, place in enumerate(self.PLACES):
            (self.tmp / place).mkdir()
            with h5py.File(self.tmp / place / "other.h5", "w") as f:
                f["d"] = [number]
        with h5py.File(self.tmp / "real" / "main.h5", "w") as f:
            f["link"] = h5py.ExternalLink(str(name), "d")
            add_virtual(f, "virtual", (1,), [(line(1), name, "d", line(1))])
        (self.tmp / "home" / "main.h5").symlink_to("../real/main.h5")

    def place_of(self, path, env):
        text = self.output("dump", "-d", path, "../home/main.h5", cwd=self.tmp / "current", env=env)
        return self.PLACES[values_in(text)[0]]

    def test_the_search_order(self):
        self.prepare(self.tmp / "absolute" / "other.h5")
        for place in self.PLACES:
            for path, variable in (("link", "HDF5_EXT_PREFIX"), ("virtual", "HDF5_VDS_PREFIX")):
                self.assertEqual(self.place_of(path, {variable: "../first:../second"}), place)
            (self.tmp / place / "other.h5").unlink()

    def test_each_variable_serves_its_own_kind(self):
        self.prepare("other.h5")
        self.assertEqual(self.place_of("link", {"HDF5_VDS_PREFIX": "../first"}), "home")
        self.assertEqual(self.place_of("virtual", {"HDF5_EXT_PREFIX": "../first"}), "home")
        self.assertEqual(self.place_of("virtual", {"HDF5_VDS_PREFIX": "${ORIGIN}/../second"}), "second")

    def test_raw_data_is_sought_under_the_prefix_or_else_beside_the_file(self):
        arguments = ["dump", "-d", "external", LIBRARY / "layouts.h5"]
        done = run(*arguments, cwd=self.tmp, env={"HDF5_EXTFILE_PREFIX": "."})
        self.assertEqual((done.returncode, values_in(done.stdout)), (1, []))
        self.assertIn(b"grid.raw", done.stderr)
        for prefix in ("", "${ORIGIN}", str(LIBRARY)):
            text = self.output(*arguments, cwd=self.tmp, env={"HDF5_EXTFILE_PREFIX": prefix})
            self.assertEqual(values_in(text)[-2:], [1108, 1109])


class Virtual(Case):
    def dump(self, *options, **more):
        done = run("dump", *options, "-d", "v", "main.h5", cwd=self.tmp, **more)
        return done.returncode, values_in(done.stdout), done.stderr.decode()

    def write(self, name, values):
        with h5py.File(self.tmp / name, "w") as f:
            f["d"] = values

    def write_main(self, size, mappings):
        with h5py.File(self.tmp / "main.h5", "w") as f:
            add_virtual(f, "v", (size,), mappings, (h5s.UNLIMITED,))

    def test_missing_sources_are_the_fill_value_with_one_warning(self):
        self.write("1.h5", [7])
        self.write_main(3, [(line(3, n, 1), f"{n}.h5", "d", line(1)) for n in range(3)])
        status, values, messages = self.dump()
        self.assertEqual((status, values), (0, [-1, 7, -1]))
        self.assertRegex(messages, r"^[^\n]*warning: virtual source d in 0.h5 was not found[^\n]*\n$")

    def test_a_short_source_is_the_fill_value_with_a_warning(self):
        self.write("a.h5", [7, 8])
        self.write_main(3, [(line(3), "a.h5", "d", line(3))])
        status, values, messages = self.dump()
        self.assertEqual((status, values), (0, [7, 8, -1]))
        self.assertIn("smaller than its mapping", messages)

    def test_numbered_sources_end_at_a_gap_unless_told_otherwise(self):
        for number in (0, 1, 3):
            self.write(f"{number}.h5", [number])
        self.write_main(1, [(line(1, 0, h5s.UNLIMITED, 2), "%b.h5", "d", line(1))])
        self.assertEqual(self.dump(), (0, [0, -1, 1], ""))
        self.assertEqual(self.dump("--vds-gap-size=1")[1], [0, -1, 1, -1, -1, -1, 3])
        self.assertEqual(self.dump("--vds-view-first-missing")[1], [0, -1, 1, -1])

    def test_a_damaged_source_of_an_unlimited_mapping_loses_only_its_part(self):
        self.write("0.h5", [5, 6])
        (self.tmp / "1.h5").write_bytes((self.tmp / "0.h5").read_bytes()[:200])

        def endless(start, stride):
            return line(1, start, h5s.UNLIMITED, stride)
        for mappings, spared in (([(endless(n, 2), f"{n}.h5", "d", endless(0, 1)) for n in (0, 1)], [5, 6]),
                                 ([(endless(0, 1), "%b.h5", "d", line(2, 0, 1))], [5]),
                                 ([(endless(0, 1), "1.h5", "d%b", line(1))], [])):
            self.write_main(1, mappings)
            status, values, messages = self.dump()
            self.assertEqual((status, values), (1, spared))
            self.assertRegex(messages, "lost .* in 1.h5")

    def map_whole(self, name, datatype, source_name, source_path, count):
        """Write a file whose dataset `v` is all of one source."""
        settings = h5p.create(h5p.DATASET_CREATE)
        settings.set_virtual(line(count), source_name.encode(), source_path.encode(), line(count))
        with h5py.File(self.tmp / name, "a") as f:
            h5d.create(f.id, b"v", h5t.py_create(np.dtype(datatype), logical=True), line(count), settings)

    def exported(self, name):
        return json.loads(self.output("export", "--format=json", self.tmp / name, "v"))

    def test_references_name_objects_of_their_source_file(self):
        source = shutil.copy(LIBRARY / "references.h5", self.tmp)
        self.map_whole("main.h5", h5py.ref_dtype, "references.h5", "objects", 3)
        self.map_whole("regions.h5", h5py.regionref_dtype, "references.h5", "regions", 2)
        self.assertEqual(self.exported("main.h5"), [f"{source}:/grid", f"{source}:/", None])
        self.assertEqual(self.exported("regions.h5")[0], f"{source}:/grid[1:3,1:3]")
        self.assertEqual(self.dump(), (0, [0, 1, 2, 3, 100, 101, 102, 103, 200, 201, 202, 203], ""))

    def test_sequences_are_converted_from_the_base_type_of_each_source(self):
        with h5py.File(self.tmp / "a.h5", "w") as f:
            sequences = f.create_dataset("d", (3,), h5py.vlen_dtype("<i4"))
            sequences[0], sequences[1] = [1, -2, 70000], [-4]
        self.map_whole("a.h5", h5py.vlen_dtype("<i2"), ".", "d", 3)
        self.map_whole("reals.h5", h5py.vlen_dtype("<f8"), "a.h5", "d", 3)
        self.map_whole("outer.h5", h5py.vlen_dtype("<f8"), "reals.h5", "v", 3)
        self.assertEqual(self.exported("a.h5"), [[1, -2, 32767], [-4], []])
        for name in "reals.h5", "outer.h5":
            self.assertEqual(self.exported(name), [[1, -2, 70000], [-4], []])

    def test_sequences_inside_members_are_paired_by_name(self):
        def table(*members):
            return np.dtype([(name, h5py.vlen_dtype(base)) for name, base in members])
        with h5py.File(self.tmp / "a.h5", "w") as f:
            row = np.array([1, 2], "u1"), np.array([3.5], "<f8")
            f["d"] = np.array([row], table(("a", "u1"), ("b", "<f8")))
        self.map_whole("main.h5", table(("b", "<f4"), ("a", "<i8")), "a.h5", "d", 1)
        self.assertEqual(self.exported("main.h5"), [{"b": [3.5], "a": [1, 2]}])

        self.map_whole("wrong.h5", table(("a", "S1")), "a.h5", "d", 1)
        done = run("export", "--format=json", self.tmp / "wrong.h5", "v")
        self.assertIn(b"cannot be converted", done.stderr)

    def test_many_source_files_need_few_descriptors(self):
        for number in range(150):
            self.write(f"{number}.h5", [number])
        self.write_main(150, [(line(150, n, 1), f"{n}.h5", "d", line(1)) for n in range(150)])
        self.assertEqual(self.dump(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))),
                         (0, list(range(150)), ""))

    def test_a_cycle_is_refused(self):
        self.write_main(1, [(line(1), ".", "v", line(1))])
        status, values, messages = self.dump()
        self.assertEqual((status, values), (1, []))
        self.assertIn("cycle", messages)

    def test_nesting_that_multiplies_the_work_is_refused(self):
        with h5py.File(self.tmp / "main.h5", "w") as f:
            f["0"] = [1]
            for level, name in enumerate("12345v"):
                add_virtual(f, name, (1,), [(line(1), ".", str(level), line(1))] * 40)
        status, _, messages = self.dump()
        self.assertEqual(status, 1)
        self.assertIn("nested virtual datasets expand", messages)


class Lenient(Case):
    def test_a_doubt_is_one_warning_and_no_failure(self):
        for path, words in (("short gzip", "edge chunk"), ("element size", "its layout says 8")):
            done = run("dump", "--memory=4", "-d", path, LIBRARY / "doubtful.h5")
            self.assertEqual((done.returncode, values_in(done.stdout)), (0, list(range(10))))
            self.assertRegex(done.stderr.decode(), f"^[^\n]*warning: [^\n]*{words}[^\n]*\n$")

    def test_a_locked_file(self):
        shutil.copy(LIBRARY / "groups.h5", self.tmp)
        with open(self.tmp / "groups.h5", "r+b") as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            self.assertEqual(values_in(self.output("dump", "-d", "a/twin", held.name)), [1, 2])

    def test_a_file_whose_writer_was_killed(self):
        script = ("import h5py, os; f = h5py.File('f.h5', 'w', libver='latest'); "
                  "f['d'] = [4]; f.flush(); os._exit(0)")
        subprocess.run([sys.executable, "-c", script], cwd=self.tmp, check=True)
        done = run("dump", "f.h5", cwd=self.tmp)
        self.assertEqual((done.returncode, values_in(done.stdout)), (0, [4]))
        self.assertRegex(done.stderr.decode(), "^[^\n]*warning: [^\n]*never closed[^\n]*\n$")
