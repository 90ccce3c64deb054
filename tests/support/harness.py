"""Running the program under test, which the environment variable H5QUILL names."""
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
PROGRAM = os.environ.get("H5QUILL", str(ROOT / "build" / "h5quill"))
RECOVER_HINT = re.compile(rb"h5quill: .*: 'h5quill recover' writes all that is intact to a new file\n")


def run(*args, cwd=FIXTURES, env=None, **more):
    """Return the finished process. `env` adds to the environment. The line of standard error that suggests
    `recover` is taken out, and sets `names_recover`."""
    more.setdefault("stdout", subprocess.PIPE)
    done = subprocess.run([PROGRAM, *map(str, args)], cwd=cwd, env={**os.environ, **(env or {})},
                          stderr=subprocess.PIPE, timeout=120, **more)
    # A sanitizer exits with 1 too, which must not pass for a refusal.
    assert done.returncode >= 0 and b"Sanitizer" not in done.stderr, done.stderr.decode(errors="replace")
    assert b"runtime error:" not in done.stderr, done.stderr.decode(errors="replace")
    done.stderr, done.names_recover = RECOVER_HINT.subn(b"", done.stderr)
    return done


def has_address_sanitizer():
    return b"__asan_init" in Path(PROGRAM).read_bytes()


def is_sanitized():
    return has_address_sanitizer() or b"__tsan_init" in Path(PROGRAM).read_bytes()


def has_filters(*names):
    """Whether the build has these optional filters."""
    return set(names) <= set(run("--version").stdout.decode().split())


def peak_megabytes(*args, status=0):
    """The most memory that a run held, which must end with `status`. Linux counts at least this process's."""
    pid = os.posix_spawn(PROGRAM, [PROGRAM, *map(str, args)], os.environ,
                         file_actions=[(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)])
    _, ending, usage = os.wait4(pid, 0)
    assert os.waitstatus_to_exitcode(ending) == status
    return usage.ru_maxrss // 1024


class Case(unittest.TestCase):
    """Gives each test an empty folder, `self.tmp`."""

    maxDiff = 4000

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.tmp = Path(folder.name)

    def output(self, *args, **more):
        """The standard output of a run that must succeed in silence."""
        done = run(*args, **more)
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        return done.stdout

    def refusal(self, *args, status=1, **more):
        """The one line of standard error of a run that must fail."""
        done = run(*args, **more)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertEqual(done.stderr.count(b"\n"), 1, done.stderr)
        return done.stderr.decode()
