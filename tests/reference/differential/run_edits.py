"""Play seeded random programs of edits through h5quill_edit.h and through h5py, and compare the two files.

A program starts from no file, from a random one, or from a conformance file, and libhdf5 takes some of the
turns on our file too. With --kills, libhdf5 also opens what a kill would leave after each of our writes.
Run it with the Python that stands beside h5dump 2.2.0, as `make differential` does."""
import argparse
import contextlib
import multiprocessing
import shutil
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from pathlib import Path

import h5py

import files
import h5quill
import quill
from dice import Dice
from edit_c import CEditor, Recording
from edit_contents import contents_of, expect_same
from edit_crashes import complaint, expect_content, kill_at_each_write
from edit_programs import H5pyEditor, Programmer, play
from outside import CONFORMANCE_FILES, H5DUMP, H5DUMP_1_10

OURS, TWIN = "ours.h5", "twin.h5"
AGREE, DIFFER, SKIPPED = "seeds agree", "differ", "skipped as libhdf5 or the editor refuses the file"
LARGEST_START = 400_000
SECONDS = 600
# The words of the editor's refusals, which leave the file as it was.
REFUSAL = "cannot be changed in place"


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the folder with h5quill and libh5quill.so")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=2000, help="the number of seeds")
    parser.add_argument("--kills", action="store_true", help="judge the file after each write")
    parser.add_argument("--package", action="store_true", help="edit through the Python package")
    parser.add_argument("--keep", type=Path, help="copy the files of each seed that differs into this folder")
    return parser.parse_args()


class Trial:
    """One seed. `at_fault` is shared with the parent, so that it knows which library has crashed."""

    def __init__(self, seed, arguments, library, outside_files):
        self.seed, self.dice, self.arguments, self.library = seed, Dice(seed), arguments, library
        self.outside_files, self.origin = outside_files, "a new file"
        self.is_ours, self.steps, self.judged = (multiprocessing.RawValue("i", 0) for _ in range(3))

    def make_start(self):
        dice = self.dice
        kind = dice.weighted((2, "new"), (2, "random"), (3 * bool(self.outside_files), "outside"))
        if kind == "new":
            h5py.File(TWIN, "w", libver=("v108", "latest")).close()
            layout = dice.weighted(
                (4, {}), (1, {"user_block": 512}), (1, {"page_size": dice.choice([512, 4096])})
            )
            CEditor(self.library, OURS, no_sync=True, **layout).close()
            return
        if kind == "random":
            files.generate(dice, None)
        self.origin = files.generated() if kind == "random" else dice.choice(self.outside_files)
        for name in (OURS, TWIN):
            shutil.copyfile(self.origin, name)

    def judges(self):
        """Those that are content with the twin. Old h5dump cannot read all that is new, nor the reverse."""
        check = [self.arguments.build / "h5quill", "check", "--no-external"]
        return [
            command
            for command in (check, [H5DUMP, "-H"], [H5DUMP_1_10, "-H"])
            if not complaint(*command, TWIN)
        ]

    def take_turn(self, turn, judges):
        dice = self.dice
        if dice.chance(0.25):
            play(turn, H5pyEditor(h5py, OURS))
            return
        self.steps.value += len(turn)
        options = {"chunk_cache_bytes": dice.choice([0, 0, 1, 3000]), "erases": dice.chance(0.1)}
        if self.arguments.package:
            play(turn, H5pyEditor(h5quill, OURS))
            return
        if not self.arguments.kills:
            play(turn, CEditor(self.library, OURS, threads=dice.choice([1, 2]), no_sync=True, **options))
            return
        start = Path(OURS).read_bytes()
        recording = Recording(start)
        play(turn, CEditor(self.library, recording, **options))
        Path(OURS).write_bytes(recording.bytes)
        self.judged.value += kill_at_each_write(dice, start, recording.events, judges)

    def run(self):
        self.make_start()
        contents_of(TWIN)
        judges = self.judges()
        if not judges or "check" not in judges[0]:
            sys.exit(1)
        programmer = Programmer(self.dice, TWIN, most_steps=12 if self.arguments.kills else 40)
        for number, turn in enumerate(programmer.turns(3 if self.arguments.kills else 5)):
            expected = contents_of(TWIN)
            judges = [command for command in judges if not complaint(*command, TWIN)] \
                if self.arguments.kills else judges
            shutil.copyfile(OURS, "before.h5")
            self.is_ours.value = True
            try:
                self.take_turn(turn, judges)
                expect_same(expected, contents_of(OURS))
                expect_content([command for command in judges
                                if complaint(*command, OURS) and not complaint(*command, TWIN)], OURS)
            except Exception as fault:
                self.is_ours.value = REFUSAL not in str(fault)
                fault.add_note(f"in turn {number}")
                raise
            self.is_ours.value = False

    def run_and_report(self):
        try:
            self.run()
        except Exception as fault:
            if self.is_ours.value:
                print(
                    f"seed {self.seed}, from {self.origin}:",
                    *traceback.format_exception_only(fault),
                    flush=True,
                )
            sys.exit(1)

    def outcome(self):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            process = multiprocessing.get_context("fork").Process(target=self.run_and_report)
            process.start()
            process.join(SECONDS)
            process.kill()
            process.join()
            if process.exitcode == 0 or not self.is_ours.value:
                return SKIPPED if process.exitcode else AGREE
            if process.exitcode < 0:
                print(f"seed {self.seed}: signal {-process.exitcode}", flush=True)
            if self.arguments.keep:
                shutil.copytree(folder, self.arguments.keep / str(self.seed), dirs_exist_ok=True)
            return DIFFER


def main():
    warnings.simplefilter("ignore")
    arguments = parse_arguments()
    arguments.build, arguments.keep = arguments.build.resolve(), arguments.keep and arguments.keep.resolve()
    library = quill.Library(arguments.build / "libh5quill.so")
    outside_files = sorted(path for path in CONFORMANCE_FILES.rglob("*")
                           if path.is_file() and path.stat().st_size <= LARGEST_START and h5py.is_hdf5(path))
    outcomes, steps, judged = Counter(), 0, 0
    for seed in range(arguments.first, arguments.first + arguments.count):
        trial = Trial(seed, arguments, library, outside_files)
        outcomes[trial.outcome()] += 1
        steps, judged = steps + trial.steps.value, judged + trial.judged.value
    print(", ".join(f"{outcomes[outcome]} {outcome}" for outcome in (AGREE, DIFFER, SKIPPED))
          + f"; {steps} steps" + (f", {judged} killed files" if arguments.kills else ""))
    return outcomes[DIFFER] > 0 or steps == 0


if __name__ == "__main__":
    sys.exit(main())
