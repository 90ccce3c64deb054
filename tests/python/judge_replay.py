"""Judge the output of replay_h5py_tests.py, on standard input.

That script compares a class, which `get(getclass=True)` returns, by its repr. The repr names the module, so
h5quill's Group differs from h5py's. Those answers are set aside, and the script's own bars apply to the rest.
"""
import re
import sys

MOST_DIFFERENCES, FEWEST_SAME = 10, 1900
MISS = re.compile(r"^differs: .*\n  h5py (.*)\n  ours (.*)$", re.MULTILINE)
CLASS = re.compile(r"""\('value', \('\w+', "<class '[\w.]+\.(\w+)'>"\)\)""")


def is_same_class(miss):
    theirs, ours = (CLASS.fullmatch(side) for side in miss.groups())
    return theirs and ours and theirs[1] == ours[1]


def main(output):
    same, differing = map(int, re.search(r"(\d+) same, \d+ accept more, (\d+) differ\n\Z", output).groups())
    misses = list(MISS.finditer(output))
    set_aside = sum(1 for miss in misses if is_same_class(miss))
    for miss in misses:
        if not is_same_class(miss):
            print(miss[0])
    print(f"{set_aside} of those are classes of the same name, which leaves {differing - set_aside}")
    return differing - set_aside > MOST_DIFFERENCES or same < FEWEST_SAME


if __name__ == "__main__":
    sys.exit(main(sys.stdin.read()))
