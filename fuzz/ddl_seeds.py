"""Cut the dumps among the fixtures into small inputs for the fuzzer of the DDL parser: ddl_seeds.py FOLDER"""
import re
import sys
from pathlib import Path

FIXTURES = Path(__file__).resolve().parents[1] / "tests" / "fixtures"
MEMBER_OF_ROOT = re.compile(rb"(?ms)^   [A-Z_]+ \"[^\n]*\{$.*?^   \}$")
DOCUMENT = b'HDF5 "seed" {\nGROUP "/" {\n%s\n}\n}\n'
LARGEST = 4096


def main() -> None:
    folder = Path(sys.argv[1])
    for dump in sorted(FIXTURES.glob("*/*.ddl")):
        text = dump.read_bytes()
        members = [DOCUMENT % member for member in MEMBER_OF_ROOT.findall(text)]
        for number, seed in enumerate([text, *members]):
            if len(seed) <= LARGEST or number == 0:
                (folder / f"{dump.stem}-{number}").write_bytes(seed)


if __name__ == "__main__":
    main()
