"""The machinery of tests/run: builds that suites share, several suites at a time, and the summary."""
import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Callable, NamedTuple

from outside import CONFORMANCE_FILES, H5REF, H5REF_PYTHON, SHARED

ROOT = Path(__file__).resolve().parents[2]
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
REPEATED_LINES = 40
# How unittest, cmocka and pytest count the tests that they skip.
SKIP_COUNT = re.compile(r"^OK \(.*skipped=(\d+)"
                        r"|^\[  SKIPPED \] .*?(\d+) test\(s\)"
                        r"|^(?:\d+ \w+, )*(\d+) skipped.* in \d", re.MULTILINE)


class Suite(NamedTuple):
    about: str
    steps: Callable
    packages: str = ""  # groups of tools/install-packages
    references: str = ""  # sets of tools/install-reference
    is_alone: bool = False  # for a suite that changes the machine while it runs


class Job:
    """One run of one suite. Its methods are the steps that suites are written in."""

    build_lock = threading.Lock()
    is_built = False

    def __init__(self, name, build, options, log):
        self.name, self.build_folder, self.options, self.log = name, build, options, log
        self.skipped_tests, self.skipped_parts = 0, []
        self.failure, self.seconds = None, 0

    def run(self, *command, cwd=ROOT, **environment):
        """Run a command that must succeed. Keywords add to its environment."""
        environment = {**os.environ, **{name: str(value) for name, value in environment.items()}}
        with subprocess.Popen(list(map(str, command)), cwd=cwd, env=environment, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace") as process:
            for line in process.stdout:
                print(line, end="", file=self.log, flush=True)
                self.count_skips(line)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, " ".join(process.args)[:200])

    def count_skips(self, text):
        self.skipped_tests += sum(int("".join(counts)) for counts in SKIP_COUNT.findall(text))
        self.skipped_parts += re.findall(r"^SKIPPED: (.*)", text, re.MULTILINE)

    def count_skips_of_ctest(self, folder):
        """CTest shows nothing of a program that passed, but keeps its output."""
        self.count_skips((folder / "Testing" / "Temporary" / "LastTest.log").read_text(errors="replace"))

    def has_shared(self, part):
        if not CONFORMANCE_FILES.is_dir():
            print(f"SKIPPED: {part}, for want of {SHARED}", file=self.log, flush=True)
            self.skipped_parts.append(part)
        return CONFORMANCE_FILES.is_dir()

    def cmake(self, folder, *options, source=ROOT, targets=("all",), **environment):
        self.run("cmake", "-S", source, "-B", folder, "--log-level=WARNING", *options, **environment)
        self.run("cmake", "--build", folder, "--parallel", CORES, "--target", *targets,
                 "--", *(["--quiet"] if (folder / "build.ninja").exists() else ["-s"]), **environment)
        return folder

    def build(self):
        """The main build folder, which the first suite to ask brings up to date."""
        with Job.build_lock:
            if not Job.is_built:
                self.cmake(self.build_folder, "-DH5QUILL_TESTS=ON")
                Job.is_built = True
        return self.build_folder

    def variant(self, *options, flags="", **environment):
        """A build of this suite's own, with warnings as errors. Compiling costs more than the tests do, so it
        is optimised little."""
        return self.cmake(ROOT / f"build-{self.name}", "-DH5QUILL_WERROR=ON", "-DH5QUILL_TESTS=ON",
                          "-DCMAKE_BUILD_TYPE=None", f"-DCMAKE_C_FLAGS=-O1 {flags}", *options, **environment)

    def ctest(self, folder, *options, wrapper=(), **environment):
        self.run(*wrapper, "ctest", "--parallel", CORES + 1, "--output-on-failure", "--no-tests=error",
                 *options, *self.options, cwd=folder, **environment)
        self.count_skips_of_ctest(folder)

    def python(self, prefix, *arguments, build=None, **more):
        """Run the Python under `prefix`, with our program, our package and tests/support at hand."""
        build = build or self.build()
        path = os.pathsep.join(map(str, [build / "python", ROOT / "tests" / "support", ROOT / "bench"]))
        self.run(Path(prefix, "bin", "python3"), *arguments, H5QUILL=build / "h5quill", PYTHONPATH=path,
                 **more)

    def pytest(self, *arguments, **more):
        self.python(H5REF_PYTHON, "-m", "pytest", "-q", "-rsfE", "-p", "no:cacheprovider",
                    "--disable-warnings", *arguments, **more)


def clock(seconds):
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"


def run_suite(job, suite):
    start = time.monotonic()
    try:
        suite.steps(job)
    except (subprocess.CalledProcessError, OSError) as failure:
        job.failure = failure
    job.seconds = time.monotonic() - start
    return job


def report(job):
    print(f"\n== {job.name}: {'FAILED' if job.failure else 'passed'} in {clock(job.seconds)}")
    if job.log is not sys.stdout:
        job.log.seek(0)
        shutil.copyfileobj(job.log, sys.stdout)
    print(job.failure or "", end="\n" if job.failure else "", flush=True)


def repeat_failure(job):
    """A long log is often read or kept only at its end, so what failed is shown again there."""
    job.log.seek(0)
    print(f"\n== the end of {job.name}, which FAILED")
    print(*deque(job.log, REPEATED_LINES), job.failure, sep="")


def run_together(jobs, suites, at_once):
    """Most suites keep one core busy and spend time waiting, so each core gets a suite."""
    pool = ThreadPoolExecutor(at_once)
    try:
        for done in as_completed([pool.submit(run_suite, job, suites[job.name]) for job in jobs]):
            report(done.result())
    finally:
        pool.shutdown(cancel_futures=True)


def prepare(chosen):
    """Install what the suites need before any starts, as apt serves one caller at a time."""
    packages = {"build", "test"}.union(*(suite.packages.split() for suite in chosen))
    references = set().union(*(suite.references.split() for suite in chosen))
    subprocess.run([ROOT / "tools" / "install-packages", *sorted(packages)], check=True)
    if references:
        subprocess.run([ROOT / "tools" / "install-reference", *sorted(references)], check=True)

    os.environ.update(H5QUILL_SHARED=str(SHARED), H5REF=str(H5REF), H5REF_PYTHON=str(H5REF_PYTHON),
                      PYTHONDONTWRITEBYTECODE="1")
    # CMake heeds these in a new build folder only. The package and the wheel compile much the same objects.
    for variable, value in ("CMAKE_GENERATOR", "Ninja"), ("CMAKE_C_COMPILER_LAUNCHER", "ccache"):
        if shutil.which(value.lower()):
            os.environ.setdefault(variable, value)


def summary(jobs, seconds):
    failed = [job.name for job in jobs if job.failure]
    parts = [part for job in jobs for part in job.skipped_parts]
    return (f"{len(jobs) - len(failed)} of {len(jobs)} suites passed in {clock(seconds)}"
            + (f"; FAILED: {', '.join(failed)}" if failed else "")
            + f"; skipped: {sum(job.skipped_tests for job in jobs)} tests and {len(parts)} parts of suites"
            + (f" ({'; '.join(parts)})" if parts else ""))


def parse_arguments(about, suites, groups):
    listing = [f"  {name:14}{suite.about}" for name, suite in sorted(suites.items())]
    listing += [f"  {name:14}{' '.join(names)}" for name, names in groups.items()]
    parser = argparse.ArgumentParser(
        usage="tests/run [--build FOLDER] [-j N] [SUITE...] [-- OPTION...]", description=about,
        epilog="suites:\n" + "\n".join(listing), formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=["basic"], metavar="SUITE", help="default: basic")
    parser.add_argument("--build", type=Path, default=ROOT / "build", metavar="FOLDER", help="default: build")
    parser.add_argument("-j", type=int, default=min(CORES, 4), metavar="N", help="suites to run at a time")
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    arguments = parser.parse_args(words[:end])
    arguments.options = words[end + 1:]
    named = [suite for name in arguments.names for suite in groups.get(name, [name])]
    arguments.names = list(dict.fromkeys(named))
    for name in arguments.names:
        if name not in suites:
            parser.error(f"there is no suite '{name}'; --help lists them")
    if arguments.options and len(arguments.names) > 1:
        parser.error("the options after -- are for one suite")
    return arguments


def main(about, suites, groups):
    start = time.monotonic()
    arguments = parse_arguments(about, suites, groups)
    prepare([suites[name] for name in arguments.names])
    # The output of suites that run together is kept apart, and shown when each ends.
    jobs = [Job(name, arguments.build.resolve(), arguments.options,
                tempfile.TemporaryFile("w+") if len(arguments.names) > 1 else sys.stdout)
            for name in arguments.names]
    run_together([job for job in jobs if not suites[job.name].is_alone], suites, arguments.j)
    run_together([job for job in jobs if suites[job.name].is_alone], suites, 1)
    if len(jobs) > 1:
        for job in jobs:
            if job.failure:
                repeat_failure(job)
        print("\n" + ", ".join(f"{job.name} {clock(job.seconds)}" for job in jobs))
    print(summary(jobs, time.monotonic() - start))
    return int(any(job.failure for job in jobs))
