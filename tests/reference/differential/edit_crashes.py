"""Open the file that a kill would leave after each write of a recorded turn, with every judge."""
import math
import subprocess
from pathlib import Path

from edit_c import apply_event
from edit_contents import Contents, Difference, first_difference

PAGE = 4096
KILLED = "killed.h5"


def complaint(*command):
    """What a program says if it fails, or None."""
    done = subprocess.run(
        command,
        stdout=subprocess.DEVNULL if "dump" in Path(command[0]).name else subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        timeout=120,
    )
    return f"{command[0]}: {(done.stdout or '')[:400]}{done.stderr[:400]}" if done.returncode else None


def expect_content(commands, name):
    for command in commands:
        if said := complaint(*command, name):
            raise Difference(said)


def cuts_of(dice, event):
    """The event itself, after the same write torn at some edge of a page."""
    if event[0] == "write":
        _, offset, data = event
        edges = range(PAGE - offset % PAGE, len(data), PAGE)
        if edges:
            yield "write", offset, data[:dice.choice(edges)]
    yield event


def contents_of_image(image):
    Path(KILLED).write_bytes(image)
    return Contents(KILLED)


def may_be_mixed(facts):
    """Unfiltered values that the caller overwrote are each old or new. Only large ones are."""
    return facts.get("filters") == () and facts["shape"][0] and not facts["type"].hasobject


def expect_old_or_new(found, before, after):
    for address, facts in found.facts.items():
        path, choices = found.paths[address], [state.facts[address] for state in (before, after)
                                               if address in state.facts]
        if not choices:
            raise Difference(f"{path[-100:]} leads to an object of neither commit")
        if found.links_found[address] > found.link_counts[address]:
            raise Difference(f"{path[-100:]} has more links than it counts")
        if facts not in choices and not (is_large(facts) and any(
                {**facts, "values": choice.get("values")} == choice for choice in choices)):
            raise Difference(f"{path[-100:]} is of neither commit: "
                             + "; ".join(first_difference(choice, facts) for choice in choices))


def is_large(facts):
    return may_be_mixed(facts) and facts["type"].itemsize * math.prod(
        facts["shape"][2] or facts["shape"][0]) > 1 << 20


def kill_at_each_write(dice, start, events, commands):
    """Return the number of files that were judged. `commands` must succeed on each."""
    image, judged = bytearray(start), 0
    before = contents_of_image(image)
    while events:
        count = events.index(("commit",)) + 1
        commit, events = events[:count], events[count:]
        committed = bytearray(image)
        for event in commit:
            apply_event(committed, event)
        after = contents_of_image(committed)
        for number, event in enumerate(commit):
            for cut in cuts_of(dice, event) if event[0] in ("write", "resize") else ():
                apply_event(image, cut)
                try:
                    expect_old_or_new(contents_of_image(image), before, after)
                    expect_content(commands, KILLED)
                except Exception as fault:
                    fault.add_note(
                        f"after event {number} of {len(commit)}, {cut[:2]}, torn: {cut is not event}"
                    )
                    raise
                judged += 1
        before = after
    return judged
