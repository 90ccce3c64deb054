"""The examples of the manual, for tests to run."""
import re
import shlex

from harness import ROOT


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return [code for kind, code in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", text) if kind == language]


def commands(page):
    """The arguments of each h5quill command in the page's shell blocks."""
    lines = [line for code in blocks(page, "sh") for line in code.splitlines()]
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("h5quill ")]


def transcripts(page):
    """The arguments of each command after a prompt, and the standard error and output that follow it."""
    parts = [part for code in blocks(page, "") for part in re.split(r"(?m)^\$ ", code)[1:]]
    pairs = [part.split("\n", 1) for part in parts]
    return [(shlex.split(command)[1:], shown.rstrip("\n") + "\n") for command, shown in pairs]
