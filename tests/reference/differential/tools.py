"""Run h5ls, h5diff, h5repack, h5copy and h5clear beside ours, under random options."""
import difflib
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import h5py

import differences
import files
import judge
from values import Mismatch

LS_FLAGS = ["-r", "-v", "-d", "-f", "-l", "-S", "-s", "-w60", "--follow-symlinks"]
DIFF_FLAGS = [["-r"], ["-v"], ["-v1"], ["-v2"], ["-q"], ["-d", "2"], ["-p", "0.5"], ["-n", "3"], ["-N"],
              ["--use-system-epsilon"]]
REPACK_FLAGS = [
    ["-f", "GZIP=3"],
    ["-f", "SHUF", "-f", "GZIP=1"],
    ["-f", "NONE"],
    ["-l", "CONTI"],
    ["-l", "COMPA"],
    ["-l", "CHUNK=2x3"],
    ["-l", "CHUNK=2"],
    ["-m", "200"],
    ["-L"],
    ["-S", "PAGE", "-G", "1024"],
    ["-n"],
    ["-a", "512", "-t", "64"],
    ["--prune"],
]
COPY_FLAGS = ["shallow", "noattr", "soft"]


def run(programs, tool, arguments, is_ours):
    command = [programs.h5quill, tool] if is_ours else [programs.h5dump.with_name(tool)]
    try:
        return subprocess.run([*command, *arguments], capture_output=True, timeout=300 if is_ours else 20)
    except subprocess.TimeoutExpired:
        assert not is_ours
        return subprocess.CompletedProcess(command, -1, b"", b"")


def fail(tool, arguments, expected, found, done):
    lines = difflib.unified_diff(*(text.decode("latin-1").split("\n") for text in (expected, found)), n=2,
                                 lineterm="")
    raise Mismatch(
        "\n".join(
            [
                f"{tool} {shlex.join(arguments)}: exit {done.returncode}",
                *(line[:160] for line in list(lines)[2:14]),
                done.stderr.decode("latin-1")[:300],
            ]
        )
    )


def compare_text(programs, tool, arguments):
    theirs = run(programs, tool, arguments, False)
    if theirs.returncode < 0 or re.search(rb"Unable to print data|\*ERROR\*", theirs.stdout):
        return
    if tool == "h5diff" and (theirs.returncode == 2 or b"omparable" in theirs.stdout):
        return
    ours = run(programs, tool, arguments, True)
    if "-p" in arguments and ours.stdout.count(b"\n[") > theirs.stdout.count(b"\n["):
        return  # h5diff misses differences from tiny or infinite numbers
    if not differences.is_incomparable(ours) and (ours.stdout, ours.returncode) != (
        theirs.stdout,
        theirs.returncode,
    ):
        fail(tool, arguments, theirs.stdout, ours.stdout, ours)


def paths_of(name):
    paths = []
    with h5py.File(name) as file:
        h5py.h5o.visit(file.id, paths.append)
    return [os.fsdecode(path) for path in paths]


def change_some_values(dice, name):
    with h5py.File(name, "r+") as file:
        for path in paths_of(name):
            item = file[os.fsencode(path)]
            if (isinstance(item, h5py.Dataset) and item.id.get_type().get_class() in (0, 1) and item.size
                    and not item.is_virtual and not item.external and dice.chance(0.5)):
                item[tuple(dice.randrange(extent) for extent in item.shape)] = dice.randint(0, 9)


def contents(programs, name, *options):
    text = judge.printed(programs.h5dump, Path(name).resolve(), "--noindex", "--width=0", *options)
    return text and judge.without_places(text.replace(os.fsencode(name), b"FILE"))


def storage_of(name, paths):
    """The layout, chunks and filters of each dataset that has values."""
    found = []
    with h5py.File(name) as file:
        for path in paths:
            item = file.get(os.fsencode(path))
            if isinstance(item, h5py.Dataset) and item.size and not item.external:
                plist = item.id.get_create_plist()
                filters = [plist.get_filter(i)[0] for i in range(plist.get_nfilters())]
                found.append(f"{path} {plist.get_layout()} {item.chunks} {filters}")
    return os.fsencode("\n".join(found))


def expect_sound(programs, tool, arguments, done):
    if done.returncode or not judge.is_sound(programs.h5quill, Path("ours.h5").resolve()):
        fail(tool, arguments, b"a sound file", b"none", done)


def compare_repacks(dice, programs, name):
    arguments = [*(word for flag in dice.sample(REPACK_FLAGS, dice.randint(0, 2)) for word in flag), name]
    theirs = run(programs, "h5repack", [*arguments, "theirs.h5"], False)
    original = contents(programs, name)
    # h5repack loses or alters some things, and is a judge only where its own copy is right.
    if theirs.returncode or not original or not judge.is_sound(programs.h5quill, Path(name).resolve()):
        return
    ours = run(programs, "h5repack", [*arguments, "ours.h5"], True)
    if b"cannot be inlined" in ours.stderr:
        return
    expect_sound(programs, "h5repack", arguments, ours)
    expected, found = contents(programs, "theirs.h5"), contents(programs, "ours.h5")
    changes_contents = {"-n", "--prune", "CONTI", "COMPA"} & set(arguments)
    if not found or (found != expected and found != original and not changes_contents):
        fail("h5repack", arguments, original, found or b"", ours)
    if expected == found:
        expected, found = (storage_of(copy, paths_of(name)) for copy in ("theirs.h5", "ours.h5"))
        if found != expected:
            fail("h5repack", arguments, expected, found, ours)


def compare_copies(dice, programs, name):
    flags = [word for flag in dice.sample(COPY_FLAGS, dice.randint(0, 1)) for word in ("-f", flag)]
    arguments = [*flags, "-i", name, "-s", dice.choice(["/", *paths_of(name)]), "-p", "-d", "/new/copy", "-o"]
    theirs = run(programs, "h5copy", [*arguments, "theirs.h5"], False)
    if theirs.returncode or not judge.is_sound(programs.h5quill, Path(name).resolve()):
        return
    ours = run(programs, "h5copy", [*arguments, "ours.h5"], True)
    expect_sound(programs, "h5copy", arguments, ours)
    expected, found = contents(programs, "theirs.h5"), contents(programs, "ours.h5")
    # h5copy leaves old addresses in nested references, and a virtual dataset without its sources.
    is_lossy = re.search(rb"H5T_REFERENCE|VIRTUAL", contents(programs, name, "-p", "-H") or b"VIRTUAL")
    if expected and found != expected and not is_lossy:
        fail("h5copy", arguments, expected, found or b"", ours)


def compare_clearing(dice, programs, name):
    arguments = dice.choice([["-s"], ["-m"], ["--increment"], ["-s", "--increment=0"], ["--increment=700"]])
    for copy in ("theirs.h5", "ours.h5"):
        shutil.copy(name, copy)
    if run(programs, "h5clear", [*arguments, "theirs.h5"], False).returncode:
        return
    ours = run(programs, "h5clear", [*arguments, "ours.h5"], True)
    expected, found = (
        run(programs, "h5clear", ["--filesize", copy], False).stdout for copy in ("theirs.h5", "ours.h5")
    )
    with h5py.File(name) as file:
        strategy, persists, _ = file.id.get_create_plist().get_file_space_strategy()
    # libhdf5 may move the end again as it closes a file whose free space it manages.
    if ours.returncode or (found != expected and not persists and strategy != h5py.h5f.FSPACE_STRATEGY_PAGE):
        fail("h5clear", arguments, expected, found, ours)
    if contents(programs, "ours.h5", "-H") != contents(programs, name, "-H"):
        fail("h5clear", arguments, b"the same contents", b"others", ours)
    compare_text(programs, "h5clear", ["--filesize", "ours.h5"])


def compare(dice, programs):
    name = files.generated()
    if name == files.VAST:
        return compare_text(programs, "h5ls", ["-r", "-v", name])
    compare_text(programs, "h5ls", [*dice.sample(LS_FLAGS, dice.randint(0, 4)), name])
    shutil.copy(name, "ours.h5")
    try:
        change_some_values(dice, "ours.h5")
        compare_text(
            programs, "h5diff", [*dice.choice(DIFF_FLAGS), *dice.choice(DIFF_FLAGS[:5]), name, "ours.h5"]
        )
    except (TypeError, ValueError):
        pass  # NumPy has no type for some numbers
    for step in (compare_repacks, compare_copies, compare_clearing, None):
        for copy in ("theirs.h5", "ours.h5"):
            Path(copy).unlink(missing_ok=True)
        if step:
            step(dice, programs, name)
