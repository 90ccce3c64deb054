"""A header or message that breaks the format's rules gives its true values with a warning, or a loss."""
import json
import struct

import h5py
import numpy as np
from harness import Case, run
from surgery import Patient

DATASPACE, DATATYPE, OLD_FILL, FILL, LINK, EXTERNAL, LAYOUT = 0x01, 0x03, 0x04, 0x05, 0x06, 0x07, 0x08
NIL, PIPELINE, ATTRIBUTE, COMMENT, CONTINUATION, TIME, LINK_COUNT = 0x00, 0x0b, 0x0c, 0x0d, 0x10, 0x12, 0x16
# The fields before the body of a version 1 message, as offsets from that body.
TYPE, SIZE, FLAGS = -8, -6, -4
VALUES = [1, 2, 3]


class Invalid(Case):
    def write(self, fill, name="d", libver=None):
        """Make a file with `fill`, and take the object `name` as the one to change."""
        with h5py.File(self.tmp / "good.h5", "w", libver=libver) as f:
            fill(f)
            self.header = h5py.h5o.get_info(f[name].id).addr
        self.output("dump", self.tmp / "good.h5")
        self.file = Patient(self.tmp / "good.h5")
        return self.file

    def dataset(self, data=VALUES, dtype=None, libver=None, **more):
        return self.write(lambda f: f.create_dataset("d", data=np.array(data, dtype), **more), libver=libver)

    def body(self, kind):
        """The place of the first message of a type, in a version 1 header."""
        blocks = [(self.header + 16, self.file.get(self.header + 8, 4))]
        for at, size in blocks:
            end = at + size
            while at < end:
                found, length = struct.unpack_from("<HH", self.file.data, at)
                if found == kind:
                    return at + 8
                if found == CONTINUATION:
                    blocks.append((self.file.get(at + 8), self.file.get(at + 16)))
                at += 8 + length
        raise LookupError(kind)

    def run_here(self, command, *args):
        self.file.save(self.tmp / "bad.h5")
        done = run(command, "bad.h5", *args, cwd=self.tmp)
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    def assert_warned(self, cause, values=VALUES):
        status, text, message = self.run_here("export", "d", "--format=json")
        self.assertEqual((status, json.loads(text)), (0, values), message)
        self.assertRegex(message, "warning: .*" + cause)
        self.assertRegex(self.run_here("check")[1], "warning: .*" + cause)

    def assert_dumped(self, cause, text):
        status, dumped, message = self.run_here("dump")
        self.assertEqual(status, 0, message)
        self.assertIn(text, dumped)
        self.assertRegex(message, "warning: .*" + cause)
        self.assertRegex(self.run_here("check")[1], "warning: .*" + cause)

    def assert_lost(self, cause):
        status, dumped, message = self.run_here("dump")
        self.assertEqual(status, 1, message)
        self.assertNotIn("(0", dumped)
        self.assertRegex(message, cause)
        status, report, _ = self.run_here("check")
        self.assertEqual(status, 1)
        self.assertRegex(report, "error: .*" + cause)


class Header(Invalid):
    def test_a_size_that_omits_its_padding(self):
        self.dataset(dtype="f8").put(self.body(DATATYPE) + SIZE, 20, 2)
        self.assert_warned("omits its padding")

    def test_messages_that_are_packed_without_padding(self):
        file = self.dataset(dtype="f8")
        end, block_end = self.body(DATATYPE) + 20, self.header + 16 + file.get(self.header + 8, 4)
        file.put(self.body(DATATYPE) + SIZE, 20, 2).put(self.header + 8, block_end - self.header - 20, 4)
        file.data[end:block_end] = file.data[end + 4:block_end] + bytes(4)
        self.assert_warned("omits its padding")

    def test_a_size_that_fits_neither_way(self):
        self.dataset().put(self.body(DATATYPE) + SIZE, 1001, 2)
        self.assert_lost("not a multiple of 8")

    def test_a_wrong_count(self):
        self.dataset().put(self.header + 2, 9, 2)
        self.assert_warned("messages, but counts 9")

    def test_flags_that_contradict(self):
        for kind, flags in [(LAYOUT, 0x02), (LAYOUT, 0x40), (DATASPACE, 0x20), (DATASPACE, 0x38)]:
            self.dataset().put(self.body(kind) + FLAGS, flags, 1)
            self.assert_warned("flags of a message contradict")

    def test_stray_messages(self):
        for kind, cause in [(DATASPACE, "has one already"), (LINK, "no use for it"), (0x11, "no use for it"),
                            (0x13, "no use for it"), (0x10c, "impossible type"), (LINK_COUNT, "second count"),
                            (TIME, "unknown version"), (0x0e, "not a date")]:
            with self.subTest(kind):
                self.dataset().put(self.body(NIL) + TYPE, kind, 2)
                self.assert_warned(cause)

    def test_an_unknown_message_is_valid(self):
        self.dataset().put(self.body(NIL) + TYPE, 0x7f, 2)
        self.assertEqual(self.run_here("export", "d"), (0, "1\n2\n3\n", ""))

    def test_a_comment_without_a_nul(self):
        self.dataset()
        at = self.body(NIL)
        size = self.file.get(at + SIZE, 2)
        self.file.put(at + TYPE, COMMENT, 2).data[at:at + size] = b"x" * size
        self.assert_warned("comment: has no NUL")

    def test_unknown_flags_of_version_2(self):
        file = self.dataset(libver="latest")
        file.put_sealed(self.header, self.header + 5, file.get(self.header + 5, 1) | 0x80, 1)
        self.assert_warned("unknown flags")


class Datatype(Invalid):
    PAIR = [("a", "<i4"), ("b", "<i4")]
    MEMBER = 52  # the bytes of such a member in version 1

    def test_the_fields_of_a_float_overlap(self):
        for at, value, cause in [(2, 5, "sign bit overlaps its mantissa"),
                                 (2, 25, "sign bit overlaps its exponent"),
                                 (12, 20, "exponent overlaps its mantissa")]:
            self.dataset(dtype="<f4").put(self.body(DATATYPE) + at, value, 1)
            self.assert_lost(cause)

    def test_the_fields_of_a_float_pass_its_precision(self):
        self.dataset(dtype="<f4").put(self.body(DATATYPE) + 10, 24, 2)
        self.assertRegex(self.run_here("ls")[2], "outside its precision")

    def test_a_float_whose_leading_bit_is_always_set(self):
        self.dataset(dtype="<f4").put(self.body(DATATYPE) + 1, 0x10, 1)
        self.assert_dumped("stored and always set", "32-bit little-endian floating-point")

    def test_a_float_that_is_mostly_padding(self):
        self.write(lambda f: f.create_dataset("d", dtype="<f4"))
        self.file.put(self.body(DATATYPE) + 4, 12, 4)
        self.assert_dumped("less than half", "96-bit")

    def test_members_overlap_though_their_sizes_fit(self):
        self.dataset([(1, 2)], self.PAIR).put(self.body(DATATYPE) + 8 + self.MEMBER + 8, 3, 4)
        self.assert_lost('"a" and "b" overlap')

    def test_members_out_of_order_are_valid(self):
        self.dataset([(1, 2)], {"names": ["a", "b"], "formats": ["<i4", "<i4"], "offsets": [4, 0]})
        self.assertEqual(self.run_here("export", "d"), (0, "a,b\n1,2\n", ""))

    def test_a_repeated_or_empty_name(self):
        for byte, cause in [(ord("a"), 'two members are named "a"'), (0, "a member has no name")]:
            self.dataset([(1, 2)], self.PAIR).put(self.body(DATATYPE) + 8 + self.MEMBER, byte, 1)
            self.assert_dumped(cause, "1,\n            2\n")

    def test_a_member_that_is_not_counted(self):
        self.dataset([(1, 2)], self.PAIR).put(self.body(DATATYPE) + 1, 1, 1)
        self.assert_warned("bytes of its message are unaccounted for", [{"a": 1}])

    def test_a_part_of_a_later_version_than_its_type(self):
        self.dataset([7], h5py.enum_dtype({"A": 7}, "u1")).put(self.body(DATATYPE) + 8, 0x50, 1)
        self.assert_dumped("a part has a later version", "(0): A")

    def test_a_repeated_enum_value(self):
        file = self.dataset([7], h5py.enum_dtype({"A": 5, "B": 6, "C": 7}, "u1"))
        file.put(file.find(b"\5\6\7")[0], 6, 1)
        self.assert_dumped('"[AB]" and "[AB]" have the same value', "(0): C")

    def test_the_size_of_a_variable_string(self):
        self.dataset(["x"], h5py.string_dtype()).put(self.body(DATATYPE) + 4, 17, 4)
        self.assert_warned("stated size of a variable-length element", ["x"])

    def test_references_narrower_than_addresses_are_valid(self):
        settings = h5py.h5p.create(h5py.h5p.FILE_CREATE)
        settings.set_sizes(16, 8)
        access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
        access.set_libver_bounds(h5py.h5f.LIBVER_LATEST, h5py.h5f.LIBVER_LATEST)
        with h5py.File(h5py.h5f.create(bytes(self.tmp / "wide.h5"), fcpl=settings, fapl=access)) as f:
            f["target"] = [4, 5]
            f.create_dataset("d", (2,), h5py.ref_dtype)[0] = f["target"].ref
            f.create_dataset("regions", (2,), h5py.regionref_dtype)  # libhdf5 1.10 crashes if one is written
        self.assertEqual(self.output("check", "wide.h5", cwd=self.tmp), b"wide.h5: sound\n")
        for name, targets in (("d", ["/target", None]), ("regions", [None, None])):
            exported = self.output("export", "--format=json", "wide.h5", name, cwd=self.tmp)
            self.assertEqual(json.loads(exported), targets)


class Storage(Invalid):
    def test_more_storage_than_values(self):
        self.dataset().put(self.body(DATASPACE) + 8, 2)
        self.assert_warned("holds 24 bytes, but the dataspace and datatype call for only 16", [1, 2])

    def test_a_dataspace_with_a_dimension_to_spare(self):
        self.dataset([[1], [2], [3]]).put(self.body(DATASPACE) + 1, 1, 1).put(self.body(DATASPACE) + 2, 0, 1)
        self.assert_warned("dataspace: the last 24 bytes")

    def test_unknown_flags_of_a_dataspace(self):
        self.dataset().put(self.body(DATASPACE) + 2, 0x81, 1)
        self.assert_warned("dataspace: unknown flags")

    def test_two_fill_values_disagree(self):
        self.write(lambda f: f.create_dataset("d", (2,), "i4", fillvalue=7))
        self.file.put(self.body(OLD_FILL) + 4, 8, 4)
        self.assert_warned("two messages disagree", [7, 7])

    def test_filters_without_chunks(self):
        self.dataset()
        at = self.body(NIL)
        self.file.put(at + TYPE, PIPELINE, 2).data[at:at + 8] = struct.pack("<BBHHH", 2, 1, 3, 0, 0)
        self.assert_warned("dataset is not chunked")

    def test_the_name_of_a_filter(self):
        self.dataset(compression="gzip").put(self.body(PIPELINE) + 23, ord("x"), 1)
        self.assert_warned("name of filter 1 has no NUL")
        self.file.put(self.body(PIPELINE) + 10, 7, 2)
        self.assert_lost("not a multiple of 8")

    def test_the_slots_of_external_files(self):
        self.dataset(external=[(str(self.tmp / "raw"), 0, 24)]).put(self.body(EXTERNAL) + 4, 0, 2)
        self.assert_warned("uses 1 slots, but has only 0")
        self.file.put(self.body(EXTERNAL) + 6, 0, 2)
        self.assert_lost("names no file")


class Attribute(Invalid):
    NAME_SIZE, TYPE_SIZE, SPACE_SIZE, NAME, SPACE = 2, 4, 6, 8, 32

    def change(self, field, value, width=2):
        self.write(lambda f: f.attrs.create("units", [1, 2, 3], dtype="<i8"), "/")
        self.file.put(self.body(ATTRIBUTE) + field, value, width)

    def test_a_name_whose_size_is_wrong(self):
        for size in (5, 8):
            self.change(self.NAME_SIZE, size)
            self.assert_dumped(f'"units" has 6 bytes with its NUL, but its stated size is {size}', "1, 2, 3")
        self.change(self.NAME_SIZE, 3)
        self.assert_lost("longer than its stated size")

    def test_a_nul_inside_a_name(self):
        self.change(self.NAME + 2, 0, 1)
        self.assert_lost("has a NUL before its stated end")

    def test_sizes_that_stray_within_the_padding(self):
        self.change(self.TYPE_SIZE, 10)
        self.assert_dumped("datatype: has 12 bytes, but its attribute says 10", "1, 2, 3")
        self.change(self.SPACE_SIZE, 21)
        self.assert_dumped("dataspace: has 24 bytes, but its attribute says 21", "1, 2, 3")

    def test_a_rank_that_leaves_dimensions_over(self):
        self.change(self.SPACE + 1, 0, 1)
        self.assert_lost("dataspace: is smaller than its attribute says")

    def test_more_values_than_the_dataspace_has(self):
        self.change(self.SPACE + 8, 2, 8)
        self.assert_dumped('"units" holds more bytes', "(0): 1, 2\n")


class Link(Invalid):
    def links(self):
        """An external link makes even the oldest format keep links in messages."""
        def fill(f):
            f["far"] = h5py.ExternalLink("good.h5", "/group")
            f["soft"] = h5py.SoftLink("/the/target")
            f.create_group("group")
        return self.write(fill, "/")

    def test_a_nul_inside_a_name_or_target(self):
        for text, cause in [(b"soft", "name: holds a NUL"), (b"/the/target", "target: holds a NUL")]:
            file = self.links()
            file.put(file.find(text)[-1] + 2, 0, 1)
            self.assert_lost(cause)

    def test_a_name_that_ends_early_and_unknown_flags(self):
        file = self.links()
        file.put(file.find(b"soft")[-1] + 3, 0, 1)
        self.assert_dumped("ends before its stated size", 'SOFTLINK "sof"')
        file = self.links()
        flags = file.find(b"\x01\x08\x01\x04soft")[-1] + 1
        file.put(flags, 0x88, 1)
        self.assert_dumped("unknown flags", 'SOFTLINK "soft"')


class Selection(Invalid):
    def test_fewer_blocks_than_its_length_covers(self):
        def fill(f):
            f["d"] = np.array([f.create_dataset("x", (9,), "i1").regionref[[1, 5, 6]]], h5py.regionref_dtype)
        file = self.write(fill)
        file.put(file.find(struct.pack("<6I", 1, 2, 1, 1, 5, 6))[0] + 4, 1, 4)
        status, _, message = self.run_here("dump", "-d", "d")
        self.assertEqual(status, 1)
        self.assertIn("shorter than its stated length", message)
