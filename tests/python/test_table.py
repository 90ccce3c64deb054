"""Making tables and their capsules. tests/reference/xarray reads them, with pyarrow and DuckDB."""
import os
import unittest
from pathlib import Path

import h5quill

TABLES = Path(__file__).resolve().parents[1] / "fixtures" / "tables.h5"


def is_open(path):
    return str(path) in {os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()}


class Tables(unittest.TestCase):
    def test_a_bad_choice_of_columns_fails_at_once(self):
        with h5quill.File(TABLES) as f:
            for arguments, kind, words in [
                ((f, ["rows", "count"]), ValueError, '"count": it has 1000 rows, but "rows" has 3'),
                ((f, ["absent"]), KeyError, "absent"),
                ((f, ["/"]), TypeError, "not a dataset"),
                ((f, []), ValueError, "at least one column"),
                ((f["rows"], ["id", "absent"]), KeyError, "no such member"),
                ((f["regions"],), TypeError, "region reference"),
                (([f["rows"], f["rows"]],), ValueError, "Two datasets are named 'rows'"),
                ((["rows"],), TypeError, "not of str"),
            ]:
                with self.subTest(words), self.assertRaisesRegex(kind, words):
                    h5quill.Table(*arguments)
        self.assertFalse(is_open(TABLES))

    def test_a_capsule_keeps_the_file_until_it_goes(self):
        with h5quill.File(TABLES) as f:
            rows = f["rows"]
            capsule = rows.__arrow_c_stream__()
        self.assertIn("arrow_array_stream", repr(capsule))
        self.assertTrue(is_open(TABLES))
        del capsule
        self.assertFalse(is_open(TABLES))
        with self.assertRaisesRegex(ValueError, "closed"):
            rows.__arrow_c_stream__()
