"""Files, groups, links, attributes, scales and storage."""
import gzip
import io
import subprocess
import sys
import zlib

import h5py
import numpy as np

import h5quill
from package_case import PackageCase


class Groups(PackageCase):
    def setUp(self):
        super().setUp()
        with h5py.File(self.tmp / "other.h5", "w") as other:
            other["a"] = other.create_group("x/y")
            other["x/y/z"] = 1
        with self.writing() as file:
            file["g/d"], file["type"] = [1, 2], np.dtype("i2")
            file["g/loop"], file["same"] = file["g"], file["g/d"]
            file["soft"], file["dangling"] = h5py.SoftLink("/g"), h5py.SoftLink("/nowhere")
            file["external"] = h5py.ExternalLink("other.h5", "/x/y")
            file.attrs["target"] = file["g/d"].ref
            ordered = file.create_group(b"\xff", track_order=True)
            for name in "ba":
                ordered[name] = ordered.attrs[name] = 0

    def test_names(self):
        file = self.file
        names = {"./g//d/": "/g/d", "soft/d": "/soft/d", "/": "/", "external/z": "/x/y/z", b"\xff": b"/\xff"}
        for path, name in names.items():
            self.assertEqual(file[path].name, name)
        self.assertEqual(file["g"]["/same"].name, "/same")
        self.assertEqual(file["g/d"].parent, file["g"])
        self.assertEqual(file["external"].file.filename, str(self.tmp / "other.h5"))
        self.assertEqual(file[file.attrs["target"]].name, "/g/d")

    def test_the_names_that_programs_use_beside_the_public_ones(self):
        self.assertIsInstance(self.file["g"], h5quill._hl.group.Group)
        self.assertEqual(h5quill.h5t.check_string_dtype(np.dtype("S3")), ("ascii", 3))
        from h5quill._hl.group import SoftLink
        self.assertIsInstance(self.file.get("soft", getlink=True), SoftLink)
        reference = self.file.attrs["target"]
        self.assertEqual(h5quill.h5r.get_name(reference, self.file.id), b"/g/d")
        self.assertEqual(h5quill.h5r.dereference(reference, self.file.id), self.file["same"].id)

    def test_a_program_that_tests_versions_takes_the_modern_path(self):
        self.assertGreaterEqual(h5quill.version.version_tuple, (3,))
        self.assertGreaterEqual(h5quill.version.hdf5_version_tuple, (1, 10))
        self.assertIn(f"h5quill {h5quill.__version__}", h5quill.version.info)

    def test_order_is_by_name_unless_creation_is_tracked(self):
        self.assertEqual(list(self.file), ["dangling", "external", "g", "same", "soft", "type", b"\xff"])
        self.assertEqual(list(self.file[b"\xff"]), ["b", "a"])
        self.assertEqual(list(self.file[b"\xff"].attrs), ["b", "a"])

    def test_missing_objects(self):
        for path in ("", "no", "g/no", "g/d/no", "dangling", "external/no"):
            self.assertRaises(KeyError, self.file.__getitem__, path)
            self.assertEqual(self.file.get(path, 5), 5)
            self.assertEqual(path in self.file, path == "dangling")
        self.assertIsNone(dict(self.file.items())["dangling"])
        self.assertRaises(TypeError, self.file.__getitem__, 0)
        self.assertRaises(ValueError, self.file.__getitem__, h5quill.Reference())
        self.assertRaises(KeyError, self.file.attrs.__getitem__, "no")

    def test_a_soft_link_to_a_dead_end_is_one_too(self):
        with self.writing() as file:
            file["g/loop"] = h5py.ExternalLink("file.h5", "/g/loop")
            file["g/near"], file["far"] = h5py.SoftLink("loop"), h5py.SoftLink("/g/near")
            file["self"] = h5py.SoftLink("self")
        for name in ("g/loop", "g/near", "far"):
            self.assertIsNone(self.file.get(name))
        self.assertRaises(RuntimeError, self.file.get, "self")

    def test_links_and_classes(self):
        get = self.file.get
        self.assertEqual(get("soft", getlink=True).path, "/g")
        self.assertEqual(vars(get("external", getlink=True)), {"filename": "other.h5", "path": "/x/y"})
        self.assertIs(get("g/d", getlink=True, getclass=True), h5quill.HardLink)
        self.assertEqual([get(name, getclass=True) for name in ("soft", "same", "type")],
                         [h5quill.Group, h5quill.Dataset, h5quill.Datatype])

    def test_visits(self):
        objects, links = {}, []
        self.file.visititems(objects.__setitem__)
        self.file["g"].visititems_links(lambda name, link: links.append((name, type(link))))
        self.assertEqual(list(objects), ["g", "g/d", "type", b"\xff", b"\xff/a", b"\xff/b"])
        self.assertEqual((objects["g/d"].name, objects["g/d"][1]), ("/g/d", 2))
        self.assertEqual(links, [("d", h5quill.HardLink), ("loop", h5quill.HardLink)])
        self.assertEqual(self.file.visit_links(lambda name: name if "s" in name else None), "same")
        self.assertRaises(ZeroDivisionError, self.file.visit, lambda name: 1 / 0)

    def test_equality(self):
        self.assertEqual(len({self.file["g/d"], self.file["same"], self.open()["same"]}), 1)
        self.assertNotEqual(self.file["/"], self.file["external"].file)

    def test_closing_reaches_every_object(self):
        dataset, group = self.file["g/d"], self.file["g"]
        dataset.file.close()
        self.assertFalse(self.file or dataset or group)
        self.assertEqual((repr(dataset), dataset.name), ("<Closed HDF5 dataset>", None))
        self.assertRaises(OSError, dataset.__getitem__, 0)
        self.assertRaises(KeyError, group.__getitem__, "d")
        self.assertRaises(ValueError, list, group)

    def test_an_object_keeps_its_file_open(self):
        self.assertEqual(h5quill.File(self.path)["g/d"][1], 2)

    def test_a_file_that_is_open_for_reading_refuses_changes(self):
        before = self.path.read_bytes()
        attempts = [lambda: self.file.create_group("new"), lambda: self.file["g/d"].__setitem__(0, 1),
                    lambda: self.file.attrs.update(a=1), lambda: self.file.require_group("new")]
        for attempt in attempts:
            self.assertRaisesRegex(io.UnsupportedOperation, "open only for reading", attempt)
        self.assertEqual(self.path.read_bytes(), before)


class Sources(PackageCase):
    def test_file_like_objects(self):
        values = np.arange(100_000)
        self.dataset(values, chunks=(1000,), compression="gzip")
        image = self.path.read_bytes()
        with open(self.path, "rb") as buffered, open(self.path, "rb", buffering=0) as raw:
            for source in (buffered, raw, io.BytesIO(image), gzip.open(io.BytesIO(gzip.compress(image)))):
                with h5quill.File(source) as file:
                    self.assert_same(file["d"][:], values)
                self.assertFalse(source.closed)
        self.assert_same(h5quill.File.in_memory(image)["d"][:], values)

    def test_a_subclass_of_a_system_file_is_read_through_its_own_methods(self):
        class Deciphered(io.BufferedReader):
            def read(self, count):
                return bytes(byte ^ 1 for byte in super().read(count))

        self.dataset([1, 2])
        ciphered = self.tmp / "ciphered"
        ciphered.write_bytes(bytes(byte ^ 1 for byte in self.path.read_bytes()))
        file = self.open(self.enterContext(Deciphered(io.FileIO(ciphered))))
        self.assertEqual(file["d"][:].tolist(), [1, 2])

    def test_the_exception_of_a_file_like_object_comes_through(self):
        class Failing(io.BytesIO):
            is_broken = False

            def read(self, count):
                if self.is_broken:
                    raise TimeoutError
                return super().read(min(count, 1000))

        self.dataset(np.array(["text"] * 200_000, h5py.string_dtype()))
        source = Failing(self.path.read_bytes())
        dataset = self.open(source)["d"]
        source.is_broken = True
        self.assertRaises(TimeoutError, dataset.__getitem__, ...)
        self.assertRaises(TimeoutError, h5quill.File, source)
        source.is_broken = False
        self.assertEqual(dataset[-1], b"text")

    def test_what_cannot_be_opened(self):
        self.path.write_text("no HDF5")
        self.assertRaisesRegex(OSError, "file.h5.*HDF5", h5quill.File, self.path)
        self.assertRaisesRegex(FileNotFoundError, "absent", h5quill.File, self.tmp / "absent")
        self.assertRaises(IsADirectoryError, h5quill.File, self.tmp)
        self.assertRaises(TypeError, h5quill.File, self.path, thread=1)
        self.assertFalse(h5quill.is_hdf5(self.path))

    def test_user_block(self):
        with self.writing(userblock_size=2048):
            pass
        self.assertEqual(self.file.userblock_size, 2048)
        self.assertTrue(h5quill.is_hdf5(self.path))

    def test_refresh_follows_a_writer(self):
        script = """if True:
            import sys, h5py
            with h5py.File(sys.argv[1], "w", libver="latest") as file:
                dataset = file.create_dataset("d", (0,), "i4", maxshape=(None,), chunks=(4,), compression=1)
                file.swmr_mode = True
                while print(flush=True) or sys.stdin.readline():
                    dataset.resize((len(dataset) + 3,))
                    dataset[-3:] = range(len(dataset) - 3, len(dataset))
                    dataset.flush()
            """
        with subprocess.Popen([sys.executable, "-c", script, self.path], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, bufsize=0) as writer:
            writer.stdout.readline()
            dataset = self.open(swmr=True)["d"]
            for length in range(3, 40, 3):
                writer.stdin.write(b"\n")
                writer.stdout.readline()
                dataset.refresh()
                self.assertEqual(dataset[1:].tolist(), list(range(1, length)))


class Storage(PackageCase):
    def test_properties_and_chunks(self):
        with self.writing() as file:
            file.create_dataset("d", (10,), "i4", chunks=(4,), maxshape=(None,), compression=3,
                                fillvalue=7)[4:8] = 1
        dataset = self.file["d"]
        self.assertEqual((dataset.chunks, dataset.maxshape, dataset.compression, dataset.compression_opts,
                          dataset.shuffle, dataset.fillvalue), ((4,), (None,), "gzip", 3, False, 7))
        with h5py.File(self.path) as file:
            expected = tuple(file["d"].id.get_chunk_info(0))
        self.assertEqual(dataset.id.get_num_chunks(), 1)
        self.assertEqual(dataset.id.get_chunk_info(0), expected)
        self.assertEqual(dataset.id.chunk_iter(lambda chunk: chunk), expected)
        self.assertEqual(dataset.id.get_chunk_info_by_coord((4,)), expected)
        self.assertIsNone(dataset.id.get_chunk_info_by_coord((0,)).byte_offset)
        self.assertEqual(zlib.decompress(dataset.id.read_direct_chunk((4,))[1]), np.ones(4, "i4").tobytes())

    def test_scales(self):
        with self.writing() as file:
            file["d"], file["x"] = np.zeros((2, 3)), [1, 2, 3]
            file["x"].make_scale("metres")
            file["d"].dims[1].attach_scale(file["x"])
            file["d"].dims[1].label = "across"
        dims = self.file["d"].dims
        self.assertEqual([dimension.label for dimension in dims], ["", "across"])
        self.assertEqual([dimension.items() for dimension in dims], [[], [("metres", self.file["x"])]])
        self.assertEqual(dims[1]["metres"], dims[1][0])
        self.assertEqual((self.file["x"].is_scale, self.file["d"].is_scale), (True, False))

    def test_virtual_sources(self):
        with self.writing() as file:
            layout = h5py.VirtualLayout((2, 3), "i8")
            layout[1] = h5py.VirtualSource(file.create_dataset("source", data=[1, 2, 3]))
            file.create_virtual_dataset("d", layout, fillvalue=-1)
        (mapping,) = self.file["d"].virtual_sources()
        self.assertEqual((mapping.file_name, mapping.dset_name), (".", "/source"))
        self.assertEqual(mapping.vspace.get_select_bounds(), ((1, 0), (1, 2)))
        self.assertEqual(self.file["d"][:].tolist(), [[-1, -1, -1], [1, 2, 3]])
