"""A release beside today's tree. `tests/run release` names the release's sources in RELEASE, and the
folder of today's shared library in TODAY."""
import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

from harness import FIXTURES, PROGRAM, ROOT

RELEASE, TODAY = Path(os.environ["RELEASE"]), Path(os.environ["TODAY"])
OLD, NEW = RELEASE / "build" / "h5quill", Path(PROGRAM)

# Results that were wrong, under the last release that gave them: a pattern for the command line, and
# the reason.
CORRECTED = {
    "aacda83": {
        r"diff --json tiny/virtual_(new|old)\.h5 tiny/virtual_(new|old)\.h5":
            "a comparison with a missing virtual source was called complete",
        r"diff --json (\S+ paths\.h5|paths\.h5 \S+)":
            "a slash inside a name was printed bare, in a path that named nothing or another object",
        r"check --json paths\.h5": "a name with a slash, which libhdf5 cannot open, got no warning",
    },
    "96ce37e": {
        r"(check --json|dump|dump --xml|stats --json|diff --json \S+) library/(old_)?layouts\.h5"
        r"|export .* library/(old_)?layouts\.h5 /external":
            "external raw data beside its file was not found from another folder",
        r"(stats --json|export \S+ \S+) tiny/virtual_(new|old)\.h5( /view)?":
            "the values of a missing virtual source were taken for the fill value, with status 0",
        r"check --json library/plain_chunk\.h5": "zeros at the end of a file got no warning",
        r"diff --json ((library/(old_)?groups|tiny/links_(new|old)|xml/sample)\.h5 ?){2}":
            "external links to a missing file were called equal",
    },
}

EXAMPLE_ARGUMENTS = {"list_group": ["/forecast"], "read_table": ["/network/stations", "name", "altitude"]}

# Some fixtures declare far more values than they store.
MOST_ELEMENTS = 100_000


def run(program, *args, cwd=FIXTURES, env=None):
    done = subprocess.run([program, *args], cwd=cwd, env={**os.environ, **(env or {})}, capture_output=True,
                          timeout=300)
    return done.returncode, done.stdout


def keeps(old, new):
    """Whether a JSON value is the old one, but for added keys."""
    if isinstance(old, dict):
        return isinstance(new, dict) and all(key in new and keeps(old[key], new[key]) for key in old)
    if isinstance(old, list):
        return isinstance(new, list) and len(old) == len(new) and all(map(keeps, old, new))
    return type(old) is type(new) and old == new


def parse(text):
    """Numbers stay text, so that a change of spelling counts."""
    return json.loads(text, parse_int=lambda n: ("number", n), parse_float=lambda n: ("number", n))


def difference(args):
    """How today's result breaks the release's, or None."""
    (old_status, old), (new_status, new) = run(OLD, *args), run(NEW, *args)
    if old_status != new_status:
        return f"status {old_status} became {new_status}"
    if old == new or ("--json" in args and old and new and keeps(parse(old), parse(new))):
        return None
    at = len(os.path.commonprefix([old, new]))
    shown = slice(max(at - 80, 0), at + 160)
    return f"{old[shown]!r} became {new[shown]!r}"


def command_lines(name, other):
    listing = run(OLD, "ls", "--json", "--all", name)[1]
    datasets = [o for o in (json.loads(listing)["objects"] if listing else []) if o["kind"] == "dataset"]
    small = [d for d in datasets if elements(d) <= MOST_ELEMENTS]
    yield "ls", "--json", "--all", "--attrs", name
    yield "check", "--json", name
    yield "dump", "-p", "-H", name
    if small == datasets:
        yield from [("dump", name), ("dump", "--xml", name), ("stats", "--json", name),
                    ("diff", "--json", name, name), ("diff", "--json", name, other)]
    for dataset in small:
        for form in ("csv", "json", "npy"):
            yield "export", "--format", form, name, dataset["path"]
        if dataset["shape"]:
            yield "export", "--slice", "::-2", name, dataset["path"]


def elements(dataset):
    count = 1
    for length in dataset["shape"] or []:
        count *= length
    return count


# Callers allocate these, and they have no `size` that would let them grow.
FROZEN = {"h5q_error", "h5q_type", "h5q_storage", "h5q_entry", "h5q_chunk", "h5q_reference"}
# Before the writer, only the library allocated an h5q_type, so the struct could grow.
TYPE_MAY_GROW = not (RELEASE / "include" / "h5quill_write.h").exists()


def fields_and_enumerators(library):
    """Each public struct's fields with their offsets, the size of each frozen one, and each enum's values."""
    tree = ElementTree.fromstring(subprocess.run(["abidw", library], capture_output=True, check=True).stdout)
    found = set()
    for declaration in tree.iter():
        if Path(declaration.get("filepath", "")).name not in ("h5quill.h", "h5quill_write.h"):
            continue
        if declaration.get("name") in FROZEN and declaration.findall("data-member"):
            found.add((declaration.get("name"), "sizeof", declaration.get("size-in-bits")))
        for member in declaration.findall("data-member"):
            found.add((declaration.get("name"), member[0].get("name"), member.get("layout-offset-in-bits")))
        for enumerator in declaration.findall("enumerator"):
            found.add((declaration.get("name"), enumerator.get("name"), enumerator.get("value")))
    return found


def written_by(program, environment):
    """The status of the writer's example, and the release's dump of the file that it wrote."""
    with tempfile.TemporaryDirectory() as folder:
        status = run(program, "new.h5", cwd=folder, env=environment)[0]
        properties = run(OLD, "dump", "-p", "new.h5", cwd=folder)[1]
        return status, re.sub(rb"(?m)^ *(OFFSET|SIZE) .*\n", b"", properties)


def python_names(build):
    script = Path(__file__).with_name("python_names.py")
    status, names = run(sys.executable, script, env={"PYTHONPATH": str(build / "python")})
    assert status == 0
    return set(names.decode().splitlines())


class Promises(unittest.TestCase):
    maxDiff = None

    def test_the_abi_only_grows(self):
        lists = ["growth.abignore", *["before_the_writer.abignore"] * TYPE_MAY_GROW]
        status, report = run(
            "abidiff",
            "--no-added-syms",
            "--leaf-changes-only",
            *(word for name in lists for word in ("--suppr", Path(__file__).with_name(name))),
            "--headers-dir1",
            RELEASE / "include",
            "--headers-dir2",
            ROOT / "include",
            RELEASE / "build" / "libh5quill.so",
            TODAY / "libh5quill.so",
        )
        self.assertEqual(status, 0, report.decode())

    def test_python_keeps_its_names_and_parameters(self):
        old = python_names(RELEASE / "build") if (RELEASE / "python").is_dir() else set()
        new = python_names(NEW.parent)
        self.assertIn("h5quill.File.__init__(mode=)", new)
        self.assertEqual(old - new, set())

    def test_fields_and_enumerators_keep_their_places(self):
        old = fields_and_enumerators(RELEASE / "build" / "libh5quill.so")
        self.assertIn(("h5q_options", "threads", "64"), old)
        self.assertEqual({name for name, field, _ in old if field == "sizeof"}, FROZEN)
        old = {fact for fact in old if not (TYPE_MAY_GROW and fact[:2] == ("h5q_type", "sizeof"))}
        self.assertEqual(old - fields_and_enumerators(TODAY / "libh5quill.so"), set())

    def test_examples_run_on_todays_library_and_compile_with_todays_header(self):
        sources = sorted((RELEASE / "examples").glob("*.c"))
        self.assertTrue(sources)
        with tempfile.TemporaryDirectory() as folder:
            for source in sources:
                def result(header, library):
                    program = Path(folder, source.stem)
                    subprocess.run(["cc", source, "-I", header / "include", "-L", RELEASE / "build",
                                    "-lh5quill", "-o", program], check=True)
                    environment = {"LD_LIBRARY_PATH": str(library)}
                    if source.stem == "write_file":
                        return written_by(program, environment)
                    arguments = EXAMPLE_ARGUMENTS.get(source.stem, ["/forecast/temperature"])
                    return run(program, "weather.h5", *arguments, cwd=source.parent, env=environment)
                with self.subTest(source.name):
                    expected = result(RELEASE, RELEASE / "build")
                    self.assertTrue(expected[0] == 0 and expected[1])
                    self.assertEqual(result(RELEASE, TODAY), expected)
                    self.assertEqual(result(ROOT, TODAY), expected)

    def test_no_option_is_lost(self):
        commands = re.findall(r"(?m)^  ([a-z]+)  +\w", run(OLD, "--help")[1].decode().split("Commands:")[1])
        self.assertIn("dump", commands)
        for command in commands:
            old, new = (set(re.findall(rb"(?<![\w-])--?[A-Za-z][\w-]*", run(program, command, "--help")[1]))
                        for program in (OLD, NEW))
            self.assertIn(b"--help", old)
            self.assertEqual(old - new, set(), command)

    def test_output_is_kept_or_listed_as_corrected(self):
        names = sorted(str(path.relative_to(FIXTURES)) for path in FIXTURES.rglob("*.h5"))
        lines = [line for pair in zip(names, names[1:] + names[:1]) for line in command_lines(*pair)]
        self.assertGreater(len(lines), 1000)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            changed = {" ".join(line): how for line, how in zip(lines, pool.map(difference, lines)) if how}
        releases = list(CORRECTED)
        since = releases[releases.index(RELEASE.name):]
        excused = [pattern for release in since for pattern in CORRECTED[release]]
        broken = [f"{line}: {how}" for line, how in changed.items()
                  if not any(re.fullmatch(pattern, line) for pattern in excused)]
        self.assertFalse(broken, "\n" + "\n".join(broken))
        stale = [pattern for pattern in CORRECTED[RELEASE.name]
                 if not any(re.fullmatch(pattern, line) for line in changed)]
        self.assertEqual(stale, [], "these corrections change nothing")


if __name__ == "__main__":
    unittest.main()
