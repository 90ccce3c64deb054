"""The package as a whole: its stable ABI, its types, `python -m h5quill`, notebooks and the manual."""
import html.parser
import re
import shutil
import signal
import subprocess
import sys
import unittest

import h5py
import numpy as np
from harness import ROOT
from surgery import Patient

from package_case import PackageCase


class StableAbi(unittest.TestCase):
    def test_the_extension_uses_nothing_that_later_headers_bind_to_their_own_release(self):
        sources = sorted((ROOT / "python" / "extension").glob("*.[ch]"))
        self.assertTrue(sources)
        for source in sources:
            found = re.findall(r'Py_RETURN_\w+|"[\w!|(]*[syzuU]#[\w#|)]*"', source.read_text())
            self.assertEqual(found, [], source)


class Program(PackageCase):
    COMMAND = [sys.executable, "-m", "h5quill"]

    def test_it_has_the_output_and_status_of_the_command(self):
        self.dataset(np.arange(3))
        done = subprocess.run([*self.COMMAND, "ls", self.path], capture_output=True)
        self.assertEqual((done.returncode, done.stdout), (0, self.output("ls", self.path)))
        done = subprocess.run([*self.COMMAND, "check", self.tmp / "absent.h5"], capture_output=True)
        self.assertEqual(done.returncode, 2)

    def test_a_closed_pipe_ends_it_in_silence(self):
        self.dataset(np.arange(200_000))
        with subprocess.Popen([*self.COMMAND, "dump", self.path], stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE) as process:
            process.stdout.close()
            self.assertEqual((process.stderr.read(), process.wait()), (b"", -signal.SIGPIPE))


class Page(html.parser.HTMLParser):
    def __init__(self, group):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(group._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


class Notebooks(PackageCase):
    def test_the_tree_tells_of_objects_links_and_attributes(self):
        with self.writing() as file:
            file["scan/image"], file["kind"], file["scan/top"] = np.zeros((2, 3), "u2"), np.dtype("f4"), file
            file["latest"], file["away"] = h5py.SoftLink("/gone"), h5py.ExternalLink("other.h5", "/x")
            file["scan/image"].attrs.update(units="counts", table=np.zeros(1000))
        text = Page(self.file).text
        for part in ("file.h5 group of 4 members", "image uint16 (2, 3)", "@units = counts", "top group",
                     "@table float64 (1000,)", "kind datatype float32", "latest -> /gone", "other.h5:/x"):
            self.assertIn(part, text)
        self.assertTrue(Page(self.file["scan"]).text.startswith("/scan group of 2"))
        self.file.close()
        self.assertIsNone(self.file._repr_html_())

    def test_names_and_values_stay_text(self):
        markup = "<script>alert('&amp;')<\\script>"
        self.path = self.tmp / "<img src=x>.h5"
        with self.writing() as file:
            file.create_group(markup).attrs[markup] = markup
            file["link"], file[b"caf\xe9\x1b"] = h5py.SoftLink(markup), 1
        page = Page(self.file)
        self.assertEqual(page.tags, {"div", "details", "summary", "b", "span"})
        self.assertEqual(page.text.count(markup), 4)
        self.assertIn(r"caf\xe9\x1b", page.text)

    def test_its_size_is_bounded(self):
        with self.writing() as file:
            file.create_group("deep/" * 1000)
            file["a" * 50_000] = 1
            for number in range(2000):
                file[f"g{number % 100}/d{number}"] = number
        self.assertIn("and 52 more", Page(self.file).text)
        self.assertLess(len(self.file._repr_html_()), 100_000)
        self.assertLess(len(self.file["deep"]._repr_html_()), 100_000)

    def test_damage_is_shown_in_its_place(self):
        with self.writing(libver="latest") as file:
            file["a"], file["b"] = 1, 2
            address = h5py.h5o.get_info(file["a"].id).addr
        Patient(self.path).flip(address + 20).save(self.path)
        self.assertRegex(Page(self.open()).text, r"a unreadable: .*b int64 \(\)")


class Manual(PackageCase):
    def test_the_examples_run(self):
        shutil.copytree(ROOT / "examples", self.tmp, dirs_exist_ok=True)
        examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)
        self.assertTrue(examples)
        done = subprocess.run([sys.executable, "-c", "\n".join(examples)], cwd=self.tmp, capture_output=True,
                              text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
