"""Ask h5py and h5quill the same about each file, and print where they differ: beside_h5py.py FILE..."""
import importlib
import multiprocessing
import os
import sys
import warnings
from collections import Counter

from survey import Survey

SAME, MORE, DIFFER = "answers are the same", "are given where h5py fails", "differ"
SECONDS_PER_ANSWER = 60


def send_survey(module_name, path, seed, pipe):
    warnings.simplefilter("ignore")
    sys.stdout = open(os.devnull, "w")  # h5py prints about the types that it cannot convert
    for answer in Survey(importlib.import_module(module_name), path, seed):
        pipe.send(answer)
    pipe.send(None)


def answers_of(module_name, path, seed):
    """The answers, and whether they came to an end. Each has a process of its own, as libhdf5 may crash."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=send_survey, args=(module_name, path, seed, theirs))
    process.start()
    theirs.close()
    answers = {}
    try:
        while ours.poll(SECONDS_PER_ANSWER):
            answer = ours.recv()
            if answer is None:
                return answers, True
            answers[answer[0]] = answer[1]
    except EOFError:
        pass
    finally:
        process.kill()
        process.join()
    return answers, False


def first_difference(ours, theirs):
    if type(ours) is type(theirs) and isinstance(ours, (list, tuple)) and len(ours) == len(theirs):
        return first_difference(*next(pair for pair in zip(ours, theirs) if pair[0] != pair[1]))
    return f"{ours!r:.200} instead of {theirs!r:.200}"


def has_failed(label, outcome):
    return outcome[0] == "raises" or (label.endswith(": get") and outcome == ("value", ("NoneType", "None")))


def compare(path, seed=0):
    """A tally, and a line for each difference."""
    theirs, _ = answers_of("h5py", path, seed)
    ours, has_ended = answers_of("h5quill", path, seed)
    tally, lines = Counter(), [] if has_ended else ["h5quill crashed or hung"]
    for label, expected in theirs.items():
        found = ours.get(label, ("was not asked",))
        if found == expected:
            tally[SAME] += 1
        elif has_failed(label, expected) and not has_failed(label, found):
            tally[MORE] += 1
        else:
            lines.append(f"{label}: {first_difference(found, expected)}")
    tally[DIFFER] = len(lines)
    return tally, lines


def main(paths):
    for name in ("h5py", "hdf5plugin", "h5quill"):
        importlib.import_module(name)
    total = Counter()
    for path in paths:
        tally, lines = compare(path)
        total += tally
        for line in lines:
            print(f"{path}: {line}", flush=True)
    print(f"{len(paths)} files:", ", ".join(f"{total[kind]} {kind}" for kind in (SAME, MORE, DIFFER)))
    return total[DIFFER] > 0 or total[SAME] == 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
