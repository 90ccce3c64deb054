"""`show -o`, scatter plots and colour images."""
import base64
import re
import unittest
import zlib
from xml.etree import ElementTree

import h5py
import numpy as np
from harness import ROOT, Case, run
from pictures import read_png
from terminal import on_terminal

EXAMPLES = ROOT / "examples"
SVG = "{http://www.w3.org/2000/svg}"
HAS_PNG = b"without libpng" not in run("export", EXAMPLES / "run.h5", "grid", "--format=png").stderr


class Pictures(Case):
    def save(self, name, *args):
        done = run("show", *args, "-o", self.tmp / name)
        self.assertEqual(done.returncode, 0, done.stderr)
        return (self.tmp / name).read_bytes()

    def figure(self, *args):
        root = ElementTree.fromstring(self.save("plot.svg", *args))
        return root, [text.text for text in root.iter(SVG + "text")]

    def store(self, values, name="d", **attributes):
        with h5py.File(self.tmp / "in.h5", "w") as f:
            f.create_dataset(name, data=values).attrs.update(attributes)
        return self.tmp / "in.h5"

    @unittest.skipUnless(HAS_PNG, "needs libpng")
    def test_a_png_has_a_pixel_for_each_value_of_the_first_frame(self):
        values = np.arange(2 * 600 * 700.0).reshape(2, 600, 700)
        values[0, 5, 7] = np.nan
        shades = read_png(self.save("map.png", self.store(values)))[0]
        self.assertEqual((shades.shape, shades[0, 0], shades[-1, -1], shades[5, 7]), ((600, 700), 1, 255, 0))
        np.testing.assert_array_equal(
            read_png(self.save("map.png", self.store(values), "--flip"))[0], shades[::-1]
        )

    @unittest.skipUnless(HAS_PNG, "needs libpng")
    def test_a_map_has_north_up_and_its_axes_units_and_colour_bar(self):
        arguments = EXAMPLES / "sea.nc", "sst", "--at=time=2020-07-15"
        root, texts = self.figure(*arguments)
        self.assertLessEqual(
            {"lat [degrees_north]", "lon [degrees_east]", "K", "290", "at time=2020-07-15"}, set(texts)
        )
        picture = base64.b64decode(
            next(root.iter(SVG + "image")).get("{http://www.w3.org/1999/xlink}href").split(",")[1]
        )
        self.assertEqual(picture, self.save("map.png", *arguments))
        land_rows = np.nonzero(read_png(picture)[0] == 0)[0]
        self.assertLess(land_rows.max(), 18)

    @unittest.skipUnless(HAS_PNG, "needs libpng")
    def test_a_colour_image_keeps_its_colours(self):
        name = self.store(np.tile(np.uint8([200, 0, 50]), (6, 5, 1)))
        picture = self.save("photo.png", name)
        rows = zlib.decompress(picture[picture.index(b"IDAT") + 4:])
        self.assertEqual((picture[25], len(rows), rows[1:4]), (2, 6 * 16, bytes([200, 0, 50])))
        self.assertIn("38;2;200;0;50m", str(on_terminal("show", name, colour=True, depth="truecolor")))

    def test_a_line_has_a_gap_and_its_names_stay_text(self):
        root, texts = self.figure(self.store([1, 2, np.nan, 4, 5], "a<b>", units="m&m\x1b"))
        self.assertEqual(texts[0], "/a<b>  [m&m\\x1b]")
        self.assertEqual(next(root.iter(SVG + "path")).get("d").count("M"), 2)

    def test_two_columns_of_cells_are_points(self):
        root, texts = self.figure(EXAMPLES / "cells.h5ad", "obsm/X_umap")
        points = np.array(re.findall(r"M([\d.]+) ([\d.]+)", next(root.iter(SVG + "path")).get("d")), float)
        self.assertEqual(
            [points[:, 0].argsort().tolist(), (-points[:, 1]).argsort().tolist()],
            [[0, 3, 1, 2], [1, 0, 3, 2]],
        )
        self.assertLessEqual({"X_umap1", "X_umap2", "4 points"}, set(texts))
        shown = run("show", EXAMPLES / "cells.h5ad", "X", "--at=symbol=CD4,symbol=MS4A1").stdout.decode()
        self.assertEqual(len(re.findall("[\u2801-\u28ff]", shown)), 4)
        self.assertRegex(shown, r"(?s)\nMS4A1\n.* CD4\n")

    def test_what_cannot_be_saved_leaves_no_file(self):
        self.assertIn(
            "save it as .svg", self.refusal("show", EXAMPLES / "scan.nxs", "-o", self.tmp / "a.png")
        )
        self.assertIn(
            "only .png and .svg", self.refusal("show", EXAMPLES / "scan.nxs", "-o", self.tmp / "a.jpg")
        )
        self.assertEqual(list(self.tmp.iterdir()), [])
