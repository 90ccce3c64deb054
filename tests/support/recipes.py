"""The examples of the manual, for tests to run."""
import os
import re
import subprocess
from pathlib import Path

from harness import PROGRAM, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def fenced(page):
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", (ROOT / "docs" / page).read_text(encoding="utf-8"))


def blocks(page, language):
    return [code for kind, code in fenced(page) if kind == language]


def examples_in(kind, code):
    """Each command after a prompt, with the text that follows it. Of a shell block, each h5quill command that
    needs no server, with None."""
    if kind == "sh":
        return [
            (line, None) for line in code.splitlines() if re.match(r"h5quill (?!.* (https?|s3)://\S+$)", line)
        ]
    pairs = [part.split("\n", 1) for part in re.split(r"(?m)^\$ ", code)[1:] if not kind]
    return [(command, shown.strip() and shown.rstrip("\n") + "\n") for command, shown in pairs]


def shell_examples(page):
    return [example for kind, code in fenced(page) for example in examples_in(kind, code)]


def run_in_shell(command, folder):
    """The exit status, and standard error and output together."""
    path = f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(command, shell=True, cwd=folder, env={**os.environ, "PATH": path}, encoding="utf-8",
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=120)
    return done.returncode, done.stdout
