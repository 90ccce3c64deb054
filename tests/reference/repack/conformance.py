"""Repack the conformance files, or copy them with `cp`, and have libhdf5 judge each copy."""
import argparse
import os
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import h5py
import hdf5plugin

import judge


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("files", type=Path, help="the folder of conformance files")
    parser.add_argument("-k", default="", help="only the files with this in their path")
    parser.add_argument("--every", type=int, default=4, help="only every n-th file, unless -k chooses them")
    parser.add_argument("--compress", help="repack with this compression")
    parser.add_argument("--cp", action="store_true", help="copy through the editor, with `cp IN / OUT`")
    return parser.parse_args()


def try_cp(program, original, copy):
    beside = original.with_name(f"{original.name}.copied")
    done = judge.run(program, "cp", original, "/", beside.name)
    if done.returncode == 0:
        beside.replace(copy)
        if b"~obj_pointed_by_" in copy.read_bytes():
            return ["copied, with names for the objects that had none"]
        if judge.is_sound(program, original):
            judge.expect_sound(program, copy, "of the copy")
            judge.expect_no_difference(program, original, copy)
        readers = [
            dump for dump in (judge.NEW_H5DUMP, judge.OLD_H5DUMP) if judge.compare_dumps(dump, original, copy)
        ]
        return ["copied", *(f"read by {dump}" for dump in readers)] + ["ncdump"] * judge.compare_ncdumps(
            original, copy
        )
    if done.returncode != 1 or (
        judge.is_sound(program, original) and judge.printed(judge.NEW_H5DUMP, original)
    ):
        raise judge.Verdict(f"a sound file is refused, with {done.returncode}: {done.stderr}")
    return ["refused, as h5dump or check refuses the original"]


def try_file(program, original, copy, options):
    """The outcomes to count."""
    done = judge.repack(program, original, copy, options)
    if done.returncode == 0:
        return ["copied", *judge.judge(program, original, copy, keeps_storage=not options)]
    if done.returncode != 1:
        raise judge.Verdict(f"repack ends with {done.returncode}: {done.stderr}")
    if judge.is_sound(program, original) and judge.printed(judge.NEW_H5DUMP, original):
        raise judge.Verdict(f"a sound file is refused: {done.stderr}")
    return ["refused, as h5dump or check refuses the original"]


def main():
    arguments = parse_arguments()
    os.environ["HDF5_PLUGIN_PATH"] = hdf5plugin.PLUGIN_PATH
    options = ["--compress", arguments.compress] if arguments.compress else []
    files = sorted(path for path in arguments.files.rglob("*") if path.is_file() and h5py.is_hdf5(path))
    outcomes = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, name) for name in ("original", "copy")]
        for folder in folders:
            shutil.copytree(arguments.files, folder, copy_function=shutil.copyfile)
        step = 1 if arguments.k else arguments.every
        for file in [file for file in files if arguments.k in str(file)][::step]:
            name = file.relative_to(arguments.files)
            try:
                paths = arguments.program.resolve(), *(folder / name for folder in folders)
                outcomes.update(try_cp(*paths) if arguments.cp else try_file(*paths, options))
            except judge.Verdict as verdict:
                print(f"{name}: {verdict}", flush=True)
                outcomes["failed"] += 1
            for folder in folders:
                shutil.copyfile(file, folder / name)
    print("; ".join(f"{outcome}: {count}" for outcome, count in outcomes.items()))
    return outcomes["failed"] > 0 or outcomes["copied"] == 0


if __name__ == "__main__":
    sys.exit(main())
