"""Repack the file, plain or under random options, and have libhdf5 judge the copy."""
import shlex
import shutil
from pathlib import Path

import files
import judge
from values import Mismatch

COMPRESSIONS = ["none", "shuffle+gzip:1", "gzip+fletcher32", "shuffle+fletcher32", "szip", "nbit"]
# What `repack` rightly refuses in a sound file.
EXCUSES = ["no dataset whose values are copied has rank"]


def choose_options(dice, is_vast):
    if dice.chance(0.4):
        return []
    options = ["--compress", dice.choice(COMPRESSIONS)]
    if dice.chance(0.5) and not is_vast:
        options += ["--chunks", "x".join(str(dice.randint(1, 9)) for _ in range(dice.randint(1, 3)))]
    return options


def compare(dice, programs):
    name = files.generated()
    original, copy = (Path(folder, name).resolve() for folder in ("original", "copy"))
    siblings = [path for path in Path().iterdir() if path.is_file()]
    for file in (original, copy):
        file.parent.mkdir()
        for sibling in siblings:
            shutil.copy(sibling, file.parent)

    options = choose_options(dice, name == files.VAST)
    done = judge.repack(programs.h5quill, original, copy, options)
    if done.returncode == 1 and any(excuse in done.stderr for excuse in EXCUSES):
        return
    try:
        if done.returncode:
            raise judge.Verdict(f"exit {done.returncode}: {done.stderr}")
        judge.judge(programs.h5quill, original, copy, keeps_storage=not options, is_vast=name == files.VAST)
    except judge.Verdict as verdict:
        raise Mismatch(f"repack {shlex.join(options)}: {verdict}") from None
