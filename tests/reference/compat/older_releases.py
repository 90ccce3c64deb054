"""Hold `dump --compat` against Debian's h5dump 1.10 and conda-forge's 1.14, on the conformance cases."""
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from outside import H5DUMP_1_10, H5DUMP_1_14, SHARED

SUITE = SHARED / "conformance"
REFERENCES = {"1.10": H5DUMP_1_10, "1.14": H5DUMP_1_14}
# Where the older tool prints a wrong value or none, we print the true one. docs/compatibility.md lists these.
KNOWN = {
    "1.10": {
        r"format/hdfgroup/trefer_": "it prints no references of the 1.12 kind",
        r"wild/(icesat/ATL03_indexbegin|netcdf/ref_tst_interops4)": "stray numbers for a target that is gone",
    },
    "1.14": {r"format/made/small-floats": "it rounds bfloat16 to a half float"},
}


def written_by(command, case):
    """Return the exit status and all that a case writes."""
    with tempfile.TemporaryDirectory() as out:
        arguments = [a.replace("{out}", out) for a in case["args"]]
        folder = SUITE / "files" / case["dir"]
        done = subprocess.run(command + arguments, cwd=folder, capture_output=True, timeout=120)
        return done.returncode, [done.stdout] + [path.read_bytes() for path in sorted(Path(out).iterdir())]


def without_memory_addresses(text):
    """1.14 prints a memory address in a nested reference, whose length also moves the line breaks."""
    text = re.sub(rb'(GROUP|DATASET|DATATYPE) \d+ "', rb'\1 "', text)
    return re.sub(rb"(?m)^ *\([\d,]+\): |\s", b"", text)


def verdict(program, release, case):
    status, expected = written_by([str(REFERENCES[release])], case)
    if status != 0:
        return "not read by it"
    status, actual = written_by([program, "dump", f"--compat={release}"], case)
    if release == "1.14" and case.get("loose"):
        expected, actual = (list(map(without_memory_addresses, texts)) for texts in (expected, actual))
    if status == 0 and actual == expected:
        return "equal"
    return "known" if any(re.match(pattern, case["id"]) for pattern in KNOWN[release]) else "DIFFERENT"


def main():
    program = str(Path(sys.argv[1], "h5quill").resolve())
    cases = [json.loads(line) for line in (SUITE / "cases.jsonl").read_text().splitlines()]
    failed = False
    for release, reference in REFERENCES.items():
        version = subprocess.run([reference, "--version"], capture_output=True, text=True, check=True).stdout
        if f" {release}." not in version:
            sys.exit(f"{reference} is not of release {release}: {version}")
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            verdicts = list(pool.map(lambda case: verdict(program, release, case), cases))
        for case, result in zip(cases, verdicts):
            if result == "DIFFERENT":
                print(f"FAIL --compat={release}: {case['id']}")
                failed = True
        print(f"{version.strip()}:", ", ".join(f"{verdicts.count(v)} {v}" for v in sorted(set(verdicts))))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
