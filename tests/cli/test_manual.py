"""The manual's commands run on the sample files, and print what it shows. Its links lead somewhere."""
import re
import shutil
import unittest

import recipes
from harness import ROOT, Case, has_filters, run


class Manual(Case):
    def test_the_commands(self):
        if not has_filters("zstd") or b"libpng" in run("export", ROOT / "examples" / "run.h5", "grid", "-o",
                                                       self.tmp / "grid.png").stderr:
            self.skipTest("the examples need the optional libraries")
        for page in recipes.PAGES:
            folder = shutil.copytree(ROOT / "examples", self.tmp / page.name)
            for command, shown in recipes.shell_examples(page):
                with self.subTest(page=page.name, command=command):
                    status, printed = recipes.run_in_shell(command, folder)
                    if shown is None:
                        self.assertEqual(status, 0, printed)
                    else:
                        self.assertEqual(printed, shown)

    def test_the_links(self):
        for page in [*recipes.PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"]:
            for name, anchor in re.findall(
                r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
            ):
                with self.subTest(page=page.name, link=f"{name}#{anchor}"):
                    target = page.parent / name if name else page
                    self.assertTrue(target.exists())
                    headings = (
                        re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8")) if anchor else [""]
                    )
                    self.assertIn(
                        anchor, [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
                    )


if __name__ == "__main__":
    unittest.main()
