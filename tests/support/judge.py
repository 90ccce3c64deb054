"""libhdf5's verdict on a repacked file. The original and the copy have one name, in two folders."""
import difflib
import multiprocessing
import os
import re
import subprocess
import sys
from pathlib import Path

import edits

NEW_H5DUMP = Path(sys.executable).with_name("h5dump")
OLD_H5DUMP = Path("/usr/bin/h5dump")
NCDUMP = Path("/usr/bin/ncdump")
SECONDS = 120
# Some files stand for terabytes of fill values. `h5quill diff` compares what lies past this much text.
MOST_TEXT = 1 << 20
# `diff` knows a target with no name only by its address, which moves. One that is gone becomes null.
UNNAMED_TARGETS = re.compile(r'((.* values? differs?\n)?.*: "#\d+" -> "(#\d+|null)"\n)+')
# Where lengths are narrow, libhdf5 reads an unlimited maximum back as this number. The copy's is unlimited.
ALL_ONES = re.compile(rb"\b(65535|4294967295)\b")
LIMITED = ["prlimit", "--cpu=10", f"--as={2 << 30}"]


class Verdict(Exception):
    """The copy is not as good as the original."""


def printed(program, file, *options):
    """The text or its first lines; None if the program fails."""
    environment = dict(os.environ)
    if program != NEW_H5DUMP:
        environment.pop("HDF5_PLUGIN_PATH", None)
    with subprocess.Popen([*LIMITED, program, *options, file.name], cwd=file.parent,
                          env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        text = process.stdout.read(MOST_TEXT)
        if len(text) == MOST_TEXT:
            process.terminate()
            return text
    return text if process.returncode == 0 else None


def without_places(text):
    """Offsets, stored sizes and the addresses of objects are not contents."""
    was_cut = len(text) == MOST_TEXT
    text = re.sub(rb"(?m)^ *(OFFSET (\d+|HADDR_UNDEF)|SIZE \d+( \(.*COMPRESSION\))?)\n", b"", text)
    text = re.sub(rb"(DATASET|GROUP|DATATYPE) \d+ ", rb"\1 ", text)
    text = re.sub(rb"/(original|copy)/", b"/", text)  # in a reference to another file
    text = re.sub(rb'("/?)#\d+(:\d+)?"', rb'\1#"', text)
    text = re.sub(rb'UNKNOWN "[^"]*"|<unknown>', b"NULL", text)  # a target that is gone
    text = re.sub(rb'(?s)DATASET ".{0,6}?"(?=[,)])', b"NULL", text)  # no name, or a stray pointer
    text = re.sub(rb"/ \( [^)]*\)", lambda maxima: ALL_ONES.sub(b"H5S_UNLIMITED", maxima[0]), text)
    return text[:MOST_TEXT // 2] if was_cut else text


def expect_same(what, before, after):
    if after is None:
        raise Verdict(f"{what} reads the original but not the copy")
    if before != after:
        old, new = (text.decode(errors="replace").splitlines() for text in (before, after))
        first = next((i for i, (a, b) in enumerate(zip(old, new)) if a != b), min(len(old), len(new)))
        near = slice(max(first - 3, 0), first + 5)
        lines = difflib.unified_diff(old[near], new[near], lineterm="")
        raise Verdict(f"{what} differs:\n" + "\n".join(line[:160] for line in lines))


def compare_dumps(program, original, copy, *options):
    """False if the program does not read the original."""
    options = ("--noindex", "--width=0", *options)
    before = printed(program, original, *options)
    # The older h5dump prints a region reference of a newer encoding without a target, and succeeds.
    if before is None or (program == OLD_H5DUMP and re.search(rb'(?m)DATASET ""$', before)):
        return False
    after = printed(program, copy, *options)
    expect_same(f"{program} {' '.join(options)}", without_places(before), after and without_places(after))
    return True


def compare_ncdumps(original, copy):
    before = printed(NCDUMP, original)
    if before is None:
        return False
    after = printed(NCDUMP, copy)
    if before != after and ALL_ONES.search(printed(NEW_H5DUMP, original, "--header") or b""):
        return False
    expect_same("ncdump", before, after)
    return True


def run(h5quill, command, file, *more):
    return subprocess.run([h5quill, command, file.name, *more], cwd=file.parent, capture_output=True,
                          text=True, errors="replace")


def repack(h5quill, original, copy, options):
    """The copy is made beside the original and then moved, so that it keeps the names of other files."""
    beside = original.with_name(f"{original.name}.repacked")
    done = run(h5quill, "repack", original, beside.name, *options)
    if done.returncode == 0:
        beside.replace(copy)
    return done


def is_sound(h5quill, file):
    return run(h5quill, "check", file).returncode == 0


def expect_no_difference(h5quill, original, copy):
    done = run(h5quill, "diff", original, copy)
    if done.returncode == 1 and not UNNAMED_TARGETS.fullmatch(done.stdout):
        raise Verdict(f"diff finds differences:\n{done.stdout[:600]}")


def expect_sound(h5quill, file, when):
    done = run(h5quill, "check", file)
    if done.returncode:
        raise Verdict(f"check complains {when}:\n{done.stdout[:600]}")


def edit_apart(file):
    """The steps that libhdf5 refused, or None if it crashed or could not open or close the file."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=lambda: sender.send(edits.try_edits(file)))
    process.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(SECONDS) else None
    except EOFError:
        return None
    finally:
        process.kill()
        process.join()


def compare_edits(h5quill, original, copy, keeps_storage):
    """Make the same changes to both files. False if libhdf5 cannot change the original."""
    refused = edit_apart(original)
    if refused is None or not is_sound(h5quill, original):
        return False
    refused_in_copy = edit_apart(copy)
    if refused_in_copy is None:
        raise Verdict("h5py changes the original but not the copy")
    for step in refused_in_copy.keys() - refused.keys():
        raise Verdict(f"only in the copy, h5py cannot {step}: {refused_in_copy[step]}")
    expect_sound(h5quill, copy, "after h5py's changes")
    if refused.keys() == refused_in_copy.keys():
        # What libhdf5 writes under a lossy filter depends on the storage, even on unfiltered edge chunks.
        is_exact = keeps_storage and "scaleoffset" not in run(h5quill, "ls", original).stdout
        compare_dumps(NEW_H5DUMP, original, copy, *([] if is_exact else ["--onlyattr"]))
    return True


def judge(h5quill, original, copy, keeps_storage=True, is_vast=False):
    """Raise a Verdict, or return the judges that could read the original. Both files change."""
    options = ["--properties"] if keeps_storage else []
    if is_vast:
        options.append("--header")
    was_sound = is_sound(h5quill, original)
    if was_sound:
        expect_sound(h5quill, copy, "of the copy")
        expect_no_difference(h5quill, original, copy)
    verdicts = {
        "h5dump 2.2.0": compare_dumps(NEW_H5DUMP, original, copy, *options),
        "h5dump in creation order": compare_dumps(NEW_H5DUMP, original, copy, "-H", "-q", "creation_order"),
        "h5dump 1.10.8": compare_dumps(OLD_H5DUMP, original, copy, *options),
        "ncdump": not is_vast and compare_ncdumps(original, copy),
        "h5py's changes": was_sound and not is_vast and compare_edits(h5quill, original, copy, keeps_storage),
    }
    return [name for name, could_read in verdicts.items() if could_read]
