"""Writing DDL in a test, and compiling it."""
import h5py

from harness import Case, run

INT = "H5T_STD_I32LE"
OPAQUE = 'H5T_OPAQUE { OPAQUE_TAG "t"; }'
OBJECT_REF = "H5T_REFERENCE { H5T_STD_REF_OBJECT }"
REGION_REF = "H5T_REFERENCE { H5T_STD_REF_DSETREG }"


def string(size="H5T_VARIABLE", pad="NULLTERM"):
    return f"H5T_STRING {{ STRSIZE {size}; STRPAD H5T_STR_{pad}; CSET H5T_CSET_ASCII; CTYPE H5T_C_S1; }}"


def array(datatype, dims, values, name="d", keyword="DATASET", more=""):
    """Five lines, of which the fourth has the values."""
    space = f"SIMPLE {{ ( {dims} ) }}" if dims else "SCALAR"
    data = "" if values is None else f"DATA {{ {values} }}"
    return f'{keyword} "{name}" {{\nDATATYPE {datatype}\nDATASPACE {space} {more}\n{data}\n}}\n'


def root(*members):
    """The members start on line 3."""
    return 'HDF5 "f.h5" {\nGROUP "/" {\n' + "".join(members) + "}\n}\n"


class CompileCase(Case):
    def setUp(self):
        super().setUp()
        self.out = self.tmp / "out.h5"

    def compile(self, text, *options, warning=None):
        """The result, open in h5py."""
        self.out.unlink(missing_ok=True)
        done = run("compile", *options, "-", self.out, input=text.encode() if isinstance(text, str) else text)
        self.assertEqual(done.returncode, 0, done.stderr)
        messages = rf"^h5quill: .*:\d+:\d+: warning: .*{warning}.*\n$" if warning else "^$"
        self.assertRegex(done.stderr.decode(), messages)
        file = h5py.File(self.out, "r")
        self.addCleanup(file.close)
        return file

    def values(self, datatype, dims, values, *options):
        with self.compile(root(array(datatype, dims, values)), *options) as file:
            return file["d"][()].tolist()

    def refuses(self, text, place, *phrases, options=()):
        self.out.unlink(missing_ok=True)
        message = self.refusal("compile", *options, "-", self.out,
                               input=text.encode() if isinstance(text, str) else text)
        self.assertRegex(message, f"^h5quill: standard input:{place}: ")
        for phrase in phrases:
            self.assertIn(phrase, message)
        self.assertEqual(list(self.tmp.iterdir()), [])
