"""dump --xml: h5dump's text where that is right, and elsewhere well-formed text with the true values."""
import os
import pty
import resource
import subprocess
import unittest
from xml.etree import ElementTree

import h5py
import numpy as np
from harness import FIXTURES, Case, run

MARKUP = "<a b=\"c\">&amp;'--> ]]> é"


def values_of(element):
    return element.find("Data/DataFromFile").text.split()


class Recorded(Case):
    def test_each_form_is_h5dumps(self):
        forms = {"schema": "-x", "dtd": "-u -A -z descending", "wide": "-x -X : -D my.xsd -m %.2f -w 40",
                 "header": "-x -X h: -H -q creation_order"}
        for name, options in forms.items():
            with self.subTest(options):
                self.assertEqual(self.output("dump", *options.split(), "xml/sample.h5").decode(),
                                 (FIXTURES / "xml" / f"{name}.xml").read_text("utf-8"))

    def test_names_that_would_break_the_document_are_refused(self):
        for options, cause in ((["-x", "-X", "a b:"], "--xml-ns"), (["-x", "-X", "a><b:"], "--xml-ns"),
                               (["-u", "-D", 'a"b'], "URI"), (["-x", "-D", "my.xsd"], "namespace")):
            with self.subTest(options):
                self.assertIn(cause, self.refusal("dump", *options, "xml/sample.h5"))

    def test_the_schema_location_stays_text(self):
        root = ElementTree.fromstring(self.output("dump", "-x", "-X", ":", "-D", "a?b&c<", "xml/sample.h5"))
        self.assertEqual(list(root.attrib.values()), ["a?b&c<"])


class Parsed(Case):
    """Each test fills `self.file`, and reads the XML back with Python's parser."""

    def setUp(self):
        super().setUp()
        self.path = self.tmp / "made.h5"
        self.file = h5py.File(self.path, "w")
        self.addCleanup(self.file.close)

    def parse(self, *options, status=0):
        self.file.close()
        done = run("dump", "-u", *options, self.path)
        self.assertEqual(done.returncode, status, done.stderr)
        self.messages = done.stderr.decode()
        return ElementTree.fromstring(done.stdout).find("RootGroup")


class Text(Parsed):
    def test_names_read_back(self):
        name = MARKUP + "\t\r\n\\"
        group = self.file.create_group(name)
        group[name] = np.zeros(1, [(name, "i1")])
        group.attrs[name] = 1
        group["soft"] = h5py.SoftLink(name)
        group["external"] = h5py.ExternalLink(name, name)
        self.file["again"] = group[name]
        group = self.parse().find("Group")
        dataset, link = group.find("Dataset"), group.find("ExternalLink")
        found = [group.get("Name"), dataset.get("Name"), dataset.find(".//Field").get("FieldName"),
                 group.find("Attribute").get("Name"), group.find("SoftLink").get("TargetPath"),
                 link.get("TargetFilename"), link.get("TargetPath"), dataset.get("H5ParentPaths")[1:]]
        self.assertEqual(found, [name] * len(found))
        self.assertEqual(dataset.get("H5Path"), f"/{name}/{name}")

    def test_an_opaque_tag_reads_back(self):
        opaque = h5py.h5t.create(h5py.h5t.OPAQUE, 1)
        opaque.set_tag(MARKUP.encode())
        opaque.commit(self.file.id, b"type")
        self.assertEqual(self.parse().find(".//OpaqueType").get("Tag"), MARKUP)

    def test_an_enum_member_reads_back(self):
        self.file["d"] = np.array([1], h5py.enum_dtype({"<a>&]]>": 1}, "i1"))
        dataset = self.parse().find("Dataset")
        self.assertEqual(dataset.find(".//EnumElement").text.strip(), "<a>&]]>")
        self.assertEqual(values_of(dataset), ["<a>&]]>"])

    def test_strings_read_back(self):
        self.file["alone"] = MARKUP + "\r\\"
        self.file["inside"] = np.array([(MARKUP,)], [("s", h5py.string_dtype())])
        found = [d.find("Data/DataFromFile").text.strip() for d in self.parse("--utf8").findall("Dataset")]
        self.assertEqual(found, ['"' + MARKUP.replace('"', '\\"') + '\r\\\\"', f'"{MARKUP}"'])

    def test_the_path_in_a_reference_reads_back(self):
        target = self.file.create_group("<&>").ref
        self.file["inside"] = np.array([(target,)], [("r", h5py.ref_dtype)])
        self.file.create_dataset("whole", data=[target], dtype=h5py.ref_dtype)
        self.assertEqual([values_of(d)[-1] for d in self.parse().findall("Dataset")], ['"/<&>"'] * 2)

    def test_a_float_format_stays_text(self):
        self.file["d"] = [0.5]
        self.assertEqual(values_of(self.parse("-m", "<%.1f&").find("Dataset")), ["<0.5&"])

    def test_bytes_that_xml_cannot_hold_become_octal(self):
        raw = b"\x01\x1b\xff\xc3(\xef\xbf\xbf\xed\xa0\x80"
        spelled = r"\001\033\377\303(\357\277\277\355\240\200"
        self.file[raw] = np.array([raw])
        dataset = self.parse().find("Dataset")
        self.assertEqual((dataset.get("Name"), values_of(dataset)), (spelled, [f'"{spelled}"']))

    def test_every_byte_leaves_the_document_well_formed(self):
        strings = np.array([bytes([byte, 65]) for byte in range(256)])
        self.file["alone"] = strings
        self.file["inside"] = strings.view([("s", "S2")])
        for options in ([], ["--utf8"]):
            self.assertEqual([d.get("Name") for d in self.parse(*options)], ["alone", "inside"])

    def test_a_terminal_gets_no_control_character(self):
        self.file.create_group("a\x9b\x7f\x1b")
        self.file.close()
        reader, writer = pty.openpty()
        self.addCleanup(os.close, reader)
        run("dump", "-u", self.path, stdout=writer)
        os.close(writer)
        shown = b""
        while b"</HDF5-File>" not in shown:
            shown += os.read(reader, 4096)
        self.assertIn(rb'Name="a\302\233\177\033"', shown)


class Values(Parsed):
    def test_fill_values_are_the_true_ones(self):
        fills = [("i1", -7, "-7"), (">u4", 4000000000, "4000000000"), ("i8", 2**40 + 3, "1099511627779"),
                 ("f8", 1.1, "1.100000"), (h5py.enum_dtype({"A": 0, "B": 1}, "i1"), 1, "B")]
        for i, (dtype, fill, _) in enumerate(fills):
            self.file.create_dataset(str(i), (1,), dtype, fillvalue=fill)
        self.assertEqual([values_of(fill) for fill in self.parse().iter("FillValue")],
                         [[f'"{spelled}"'] for _, _, spelled in fills])

    def test_exact_floats(self):
        self.file.create_dataset("d", data=[1700000000.123], fillvalue=1e-10)
        dataset = self.parse("--exact").find("Dataset")
        self.assertEqual(values_of(dataset), ["1700000000.123"])
        self.assertEqual(values_of(dataset.find(".//FillValue")), ['"1e-10"'])

    def test_a_virtual_dataset_has_its_values(self):
        layout = h5py.VirtualLayout((2,), "i4")
        layout[:] = h5py.VirtualSource(self.file.create_dataset("source", data=[5, 6], dtype="i4"))
        self.file.create_virtual_dataset("view", layout)
        self.assertEqual(values_of(self.parse().find("Dataset[@Name='view']")), ["5", "6"])

    def test_a_time_dataset_closes_its_tags(self):
        made = h5py.h5d.create(self.file.id, b"t", h5py.h5t.UNIX_D32LE, h5py.h5s.create_simple((1,)))
        made.write(h5py.h5s.ALL, h5py.h5s.ALL, np.zeros(1, "V4"), h5py.h5t.UNIX_D32LE)
        self.assertIsNotNone(self.parse().find("Dataset/Data/NoData"))

    def test_a_reference_to_a_deleted_object_is_a_warning(self):
        self.file.create_dataset("d", data=[self.file.create_group("gone").ref], dtype=h5py.ref_dtype)
        del self.file["gone"]
        self.assertEqual(values_of(self.parse().find("Dataset")), ['"NULL"'])
        self.assertIn("warning: /d", self.messages)

    def test_many_slabs_keep_their_order_and_their_lines(self):
        count = 600_000
        self.file.create_dataset("d", data=np.arange(count, dtype="i4").reshape(-1, 1000), chunks=(7, 1000))
        self.assertEqual(values_of(self.parse().find("Dataset")), [str(i) for i in range(count)])
        lines = self.parse("-w", "70").find("Dataset/Data/DataFromFile").text.strip("\n").splitlines()[:-1]
        self.assertEqual(" ".join(lines).split(), [str(i) for i in range(count)])
        self.assertTrue(all(70 - len(" 599999") < len(line) <= 70 for line in lines[:-1]))


class Faults(Parsed):
    def test_lost_values_leave_a_mark_in_their_place(self):
        made = self.file.create_dataset("d", data=np.arange(6, dtype="i4"), chunks=(2,), compression="gzip")
        made.id.write_direct_chunk((2,), b"not deflate")
        data = self.parse(status=1).find("Dataset/Data/DataFromFile")
        (mark,) = data
        self.assertEqual((data.text.split(), mark.tag, mark.attrib, mark.tail.split()),
                         (["0", "1"], "LostValues", {"First": "2", "Count": "2"}, ["4", "5"]))
        self.assertIn("/d: lost 2 values from (2) to (3)", self.messages)

    def test_a_missing_filter_is_named(self):
        made = self.file.create_dataset("d", (2,), "i1", compression=40000, allow_unknown_filter=True)
        made.id.write_direct_chunk((0,), b"xy")
        self.assertEqual(values_of(self.parse(status=1).find("Dataset")), "Unable to print data.".split())
        self.assertIn("40000", self.messages)

    def test_a_file_cut_short_gives_a_whole_document(self):
        whole = (FIXTURES / "xml" / "sample.h5").read_bytes()
        self.file.close()
        for size in range(len(whole) // 3, len(whole), len(whole) // 40):
            self.path.write_bytes(whole[:size])
            done = run("dump", "-u", self.path)
            self.assertEqual((done.returncode, ElementTree.fromstring(done.stdout).tag), (1, "HDF5-File"))

    def test_deep_groups_need_no_stack(self):
        group = self.file
        for _ in range(3000):
            group = group.create_group("g")
        self.file.close()
        small = (128 << 10, 128 << 10)
        self.output("dump", "-x", self.path, stdout=subprocess.DEVNULL,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, small))


if __name__ == "__main__":
    unittest.main()
