"""Hold `compile` to the founding dumps and the conformance files, with libhdf5's h5dump as the judge.

    tests/run compile -- [--all] [--large] [-v] [-k PATTERN]

Every file makes the round trip through `dump -p -e --exact`. As h5dump is slow, it is by default given only
the files of up to a megabyte of text. Every tenth of those also makes the trip through the text of older
releases, and through text that has no escapes, indices or properties.
"""
import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from outside import CONFORMANCE_FILES as FILES
from outside import H5DUMP, H5DUMP_1_10, H5DUMP_1_14, SHARED

LEAST_EQUAL = 0.95
QUICK_TEXT = 1 << 20
# Their text takes minutes. They count as not equal.
TOO_LARGE = {"tbigdims.h5", "tlayouto.h5", "isssue-523.hdf5"}

FOUNDING = {
    "links.ddl": ("tall.h5", []),
    "indices.ddl": ("taindices.h5", []),
    "filters.ddl": ("tfilters.h5", "-d deflate -d shuffle -d fletcher32 -d nbit -d scaleoffset".split()),
    "fill-values.ddl": ("tfvalues.h5", ["-p", "--compat=classic"]),
    "virtual.ddl": ("5_vds.h5", ["-p", "--compat=classic"]),
}


def run(folder, *command, text=None):
    return subprocess.run(command, cwd=folder, input=text, capture_output=True, timeout=120)


@contextmanager
def place_of(original):
    """A folder in which the result can have the original's name and neighbours, such as virtual sources."""
    with tempfile.TemporaryDirectory() as folder:
        for neighbour in original.parent.iterdir():
            if neighbour != original:
                Path(folder, neighbour.name).symlink_to(neighbour)
        yield Path(folder)


def contents(text, folder):
    """DDL without what depends on where things lie, in the file or in h5dump's memory."""
    text = text.replace(os.fsencode(folder), b"")
    text = re.sub(rb'(GROUP|DATASET|DATATYPE) \d+ "', rb'\1 "', text)
    text = re.sub(rb'#\d+"', b'#"', text)
    text = text.replace(b"-nan", b"nan")  # --exact prints both alike
    return re.sub(rb"(?m)^ *\([\d,]+\): |\s", b"", text)


def check_founding_dump(program, name):
    def lines(text):
        return [line.split() for line in text.splitlines() if line.split()[0] not in (b"SIZE", b"OFFSET")]

    file, options = FOUNDING[name]
    text = (SHARED / "ddl" / name).read_bytes()
    with place_of(FILES / "core" / file) as folder:
        if run(folder, program, "compile", SHARED / "ddl" / name, file).returncode != 0:
            return "FAILED", "it was refused"
        if lines(run(folder, program, "dump", *options, file).stdout) != lines(text):
            return "FAILED", "it dumps otherwise"
        plain = [option for option in options if option not in ("-p", "--compat=classic")]
        if run(folder, H5DUMP, *plain, file).stdout != run(folder, program, "dump", *plain, file).stdout:
            return "FAILED", "h5dump reads it otherwise"
    return "equal", ""


def refusal(done, result):
    message = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    is_clear = done.returncode == 1 and re.match(r"h5quill: standard input:\d+:\d+: \w", message)
    return "refused" if is_clear and not result.exists() else "FAILED", message


def compare_by(judge, original, folder):
    before = run(original.parent, judge, "-e", original.name)
    if before.returncode != 0:
        return None
    after = run(folder, judge, "-e", original.name)
    expected = contents(before.stdout, original.parent)
    return after.returncode == 0 and contents(after.stdout, folder) == expected


def check_exact_trip(program, original, longest, short_files):
    if original.name in TOO_LARGE:
        return "too large to dump", ""
    dumped = run(original.parent, program, "dump", "-p", "-e", "--exact", original.name)
    if len(dumped.stdout) <= longest:
        short_files.add(original)
    with place_of(original) as folder:
        result = folder / original.name
        done = run(folder, program, "compile", "-e", "-", result, text=dumped.stdout)
        if done.returncode != 0:
            return refusal(done, result)
        difference = run(folder, program, "diff", "--trust-external", original, result)
        # Where a virtual source or raw data is missing, diff does not call even the original equal.
        is_incomplete = (
            difference.returncode == 2
            and run(folder, program, "diff", "--trust-external", original, original).returncode == 2
        )
        if difference.stdout or (difference.returncode != 0 and not is_incomplete):
            return "FAILED", (difference.stdout + difference.stderr).decode(errors="replace")[:300]
        is_same = compare_by(H5DUMP, original, folder) if original in short_files else None
        if is_same is False:
            return "FAILED", "h5dump reads it otherwise"
    if is_incomplete:
        return "equal but for missing sources", ""
    return "equal" if is_same else "equal by diff alone", ""


def check_trip_through(program, original, h5dump, options):
    dumped = run(original.parent, h5dump, *options, original.name)
    if dumped.returncode != 0:
        return "not dumped", ""
    with place_of(original) as folder:
        result = folder / original.name
        escapes = ["-e"] if "-e" in options else []
        done = run(folder, program, "compile", *escapes, "-", result, text=dumped.stdout)
        if done.returncode != 0:
            return refusal(done, result)
        is_same = compare_by(h5dump, original, folder)
        return ("equal", "") if is_same else ("FAILED", "h5dump reads it otherwise")


def conformance_files():
    cases = [json.loads(line) for line in (SHARED / "conformance" / "cases.jsonl").read_text().splitlines()]
    suites = ("core", "format", "wild", "filters", "lenient")
    return sorted({FILES / case["dir"] / case["args"][-1] for case in cases if case["id"].startswith(suites)})


def tally(title, check, items, is_verbose):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(check, items))
    for item, (verdict, detail) in zip(items, results):
        if verdict == "FAILED" or (is_verbose and detail):
            print(f"{verdict} {str(item).removeprefix(f'{FILES}/')}: {detail}")
    counts = Counter(verdict for verdict, _ in results)
    summary = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
    print(f"{title}: {summary}", flush=True)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path)
    parser.add_argument("--all", action="store_true", help="take every file through the other texts")
    parser.add_argument("--large", action="store_true", help="give h5dump the large files too")
    parser.add_argument("-k", default="", metavar="PATTERN", help="only the files with this in their path")
    parser.add_argument("-v", action="store_true", help="list the refusals")
    arguments = parser.parse_args()
    program = (arguments.build / "h5quill").resolve()
    files = [file for file in conformance_files() if re.search(arguments.k, str(file))]

    total = tally("founding dumps", lambda name: check_founding_dump(program, name), list(FOUNDING),
                  arguments.v)
    longest = math.inf if arguments.large else QUICK_TEXT
    short_files = set()
    exact = tally("dump -p -e --exact", lambda file: check_exact_trip(program, file, longest, short_files),
                  files, arguments.v)
    total += exact
    for title, h5dump, options in [("h5dump 1.10 -p -e", H5DUMP_1_10, ["-p", "-e"]),
                                   ("h5dump 1.14 -p -e", H5DUMP_1_14, ["-p", "-e"]),
                                   ("h5dump 2.2 -y", H5DUMP, ["-y"])]:
        total += tally(title, lambda file: check_trip_through(program, file, h5dump, options),
                       sorted(short_files)[::1 if arguments.all else 10], arguments.v)
    equal = sum(count for verdict, count in exact.items() if verdict.startswith("equal"))
    has_enough = arguments.k or equal >= LEAST_EQUAL * len(files)
    if not has_enough:
        print(f"FAILED: fewer than {LEAST_EQUAL:.0%} of the files are equal")
    return int(total["FAILED"] > 0 or not has_enough)


if __name__ == "__main__":
    sys.exit(main())
