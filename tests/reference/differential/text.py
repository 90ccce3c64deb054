"""Compare the text of `h5quill dump` with h5dump's, plain and under random options."""
import difflib
import shlex
import subprocess
from pathlib import Path

import differences
import files
import options
from values import Mismatch


def run(command):
    """An output file counts as more of the standard output."""
    done, written = subprocess.run(command, capture_output=True, timeout=300), Path(options.OUTPUT)
    if written.exists():
        done.stdout += written.read_bytes().hex("\n", 16).encode()
        written.unlink()
    return done


def compare_once(programs, arguments):
    theirs = run([programs.h5dump, *arguments])
    if differences.h5dump_gave_up(theirs):
        return
    ours = run([programs.h5quill, "dump", *arguments])
    if differences.is_incomparable(ours):
        return
    expected, found = (differences.without_deliberate(done.stdout) for done in (theirs, ours))
    if (found, ours.returncode) != (expected, theirs.returncode):
        lines = difflib.unified_diff(*(text.decode("latin-1").split("\n") for text in (expected, found)),
                                     "h5dump", "h5quill", n=2, lineterm="")
        raise Mismatch("\n".join([f"dump {shlex.join(arguments)}: exit {ours.returncode}", *list(lines)[2:14],
                                  ours.stderr.decode("latin-1")[:300]]))


def compare(dice, programs):
    name = files.generated()
    is_vast = name == files.VAST
    compare_once(programs, ["-p", "-H", name] if is_vast else ["-p", name] if dice.chance(0.5) else [name])
    compare_once(programs, [*options.choose(dice, name, is_vast), name])
    binary = dice.chance(0.3) and options.choose_binary(dice, name)
    if binary:
        compare_once(programs, [*binary, "--", name])
