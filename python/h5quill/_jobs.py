"""Jobs on whole files, as the commands of the same names do them."""
from __future__ import annotations

import contextlib
import inspect
import json
import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import IO, Any, ParamSpec

from . import _core
from ._base import HLObject
from ._errors import FileWarning
from ._file import File
from ._notation import spell_key, spell_terms
from ._reports import CheckReport, Comparison, RecoveryReport, from_json
from ._sources import FileLikeReader, Source, describe_source, is_file_like, library_options

_Name = str | bytes | os.PathLike[Any]
_Input = _Name | IO[bytes] | File
_Patterns = str | Iterable[str]
_Shape = str | tuple[int | None, ...]
_Progress = Callable[[int, int], object]
_Parameters = ParamSpec("_Parameters")

_SECONDS_BETWEEN_REPORTS = 0.1


def _run(job: _core.Job, work: Callable[[], Any], progress: _Progress | None) -> Any:
    """Call `work` on another thread. Python handles signals only on this one, which therefore just waits."""
    outcome: dict[str, Any] = {}
    has_ended = threading.Event()

    def run_work() -> None:
        try:
            outcome["result"] = work()
        except BaseException as error:
            outcome["error"] = error
        has_ended.set()

    worker = threading.Thread(target=run_work, name="h5quill job")
    try:
        worker.start()
        while not has_ended.wait(_SECONDS_BETWEEN_REPORTS):
            if progress:
                progress(*job.progress())
    finally:
        job.stop()
        # A job that is stopped removes its unfinished target, which the caller must be able to count on.
        if worker.ident is not None:
            has_ended.wait()
    _warn(job.take_warnings(), stacklevel=4)
    if "error" in outcome:
        raise outcome.pop("error")
    if progress:
        total = max(job.progress())
        progress(total, total)
    return outcome["result"]


def _warn(messages: list[str], stacklevel: int) -> None:
    for message in messages:
        warnings.warn(message, FileWarning, stacklevel)


def _encode(name: str | bytes) -> bytes:
    return name if isinstance(name, bytes) else name.encode(errors="surrogateescape")


def _encode_all(names: _Patterns) -> tuple[bytes, ...]:
    return tuple(map(_encode, [names] if isinstance(names, (str, bytes)) else names))


def _source_of(file: _Input, options: dict[str, Any]) -> Source:
    if not isinstance(file, File):
        return describe_source(file, None, False, options)
    return file._source(options)


def _job_input(file: _Input, options: dict[str, Any]) -> _core._JobInput:
    content, size, options = _source_of(file, options)
    if isinstance(content, str):
        return os.fsencode(content), None, 0, options
    return b"<file object>", content, size, options


def _check_spares_source(content: object, target: _Name) -> None:
    """The library never lets a target replace its source, but cannot know the file behind a file object."""
    if isinstance(content, FileLikeReader) and content.reads(target):
        raise ValueError(f"{os.fsdecode(target)}: the target would replace the source")


@contextlib.contextmanager
def _opened(given: _Input | HLObject, options: dict[str, Any]) -> Iterator[Any]:
    if isinstance(given, HLObject):
        yield given
        return
    with File._open_with(given, options) as file:
        yield file


def check(file: _Input, *, exclude: _Patterns = (), progress: _Progress | None = None,
          threads: int | None = None, memory: int | None = None, no_external: bool | None = None,
          trust_external: bool | None = None) -> CheckReport:
    """Verify every structure, checksum and chunk of a file, as `h5quill check` does.

    The report's `verdict` is "sound", "damaged" or "unchecked", and its `findings` say why. A file that does
    not open gets a report too. `exclude` has globs for the paths of objects to pass over.

    `progress(done, total)` is called with a count of bytes ten times a second, and at the end. An exception
    from it stops the job, as Ctrl-C does.
    """
    given = _job_input(file, library_options(threads=threads, memory=memory, no_external=no_external,
                                             trust_external=trust_external))
    job = _core.Job()
    text = _run(job, lambda: job.check(given, _encode_all(exclude)), progress)
    report: CheckReport = from_json(CheckReport, json.loads(text))
    return report


def recover(source: _Input, target: _Name, *, force: bool = False, progress: _Progress | None = None,
            threads: int | None = None, memory: int | None = None, no_external: bool | None = None,
            trust_external: bool | None = None) -> RecoveryReport:
    """Write all that is intact in a damaged file as a sound one, as `h5quill recover` does.

    The report's `verdict` is "all", "unsure" or "part", and its `summary` tells what is lost. A target that
    exists raises FileExistsError unless `force` is set. `progress` is as for `check`.
    """
    given = _job_input(source, library_options(threads=threads, memory=memory, no_external=no_external,
                                               trust_external=trust_external))
    _check_spares_source(given[1], target)
    job = _core.Job()
    text = _run(job, lambda: job.recover(given, os.fsencode(target), force), progress)
    report: RecoveryReport = from_json(RecoveryReport, json.loads(text))
    return report


def _spell_shape(shape: _Shape) -> str:
    if isinstance(shape, str):
        return shape
    return "x".join("all" if length is None else str(length) for length in shape)


def _chunk_rules(chunks: _Shape | Sequence[_Shape] | Mapping[str, _Shape]) -> list[str]:
    if isinstance(chunks, Mapping):
        return [f"{path}={_spell_shape(shape)}" for path, shape in chunks.items()]
    is_one_shape = isinstance(chunks, str) or not all(isinstance(item, (str, tuple)) for item in chunks)
    shapes: Any = [chunks] if is_one_shape else chunks
    return list(map(_spell_shape, shapes))


def repack(source: _Input, target: _Name, *, compress: str | None = None,
           chunks: _Shape | Sequence[_Shape] | Mapping[str, _Shape] = (), only: _Patterns = (),
           exclude: _Patterns = (), at: _Patterns | Mapping[str, object] = (),
           slices: _Patterns | Mapping[str, object] = (), inline: bool = False,
           page_size: int | None = None, swmr: bool = False, force: bool = False,
           progress: _Progress | None = None, threads: int | None = None, memory: int | None = None,
           no_external: bool | None = None, trust_external: bool | None = None) -> None:
    """Copy a file without its dead space, as `h5quill repack` does. The target appears only once it is whole.

    compress  the filters of every dataset, such as "gzip", "shuffle+zstd:9" or "none"
    chunks    a shape such as (100, None), where None is the whole dimension, or a dict of paths to shapes;
              or the command's spelling, such as "images=1xallxall"
    only      the paths of the objects to keep
    exclude   the paths or globs of the objects to leave out
    at        values of netCDF coordinates, such as {"lat": slice(35, 70), "time": "2020"}, where a slice
              includes both ends; or the command's spelling, such as "lat=35..70,time=2020"
    slices    parts of datasets, such as {"images": numpy.s_[:100, ::2]}; or "images=:100,::2"
    inline    take in the contents of virtual sources, external raw data and external links
    page_size the bytes of a page, for a paged file; by default the source's pages are kept
    swmr      write the newer format that SWMR writers need, even if the source has an older one
    force     replace a target that exists, where otherwise FileExistsError is raised

    Damage raises OSError, and a bad option ValueError. `progress` is as for `check`.
    """
    options = library_options(threads=threads, memory=memory, no_external=no_external,
                              trust_external=trust_external)
    if isinstance(at, Mapping):
        at = spell_terms(at)
    if isinstance(slices, Mapping):
        slices = [f"{path}={spell_key(key)}" for path, key in slices.items()]
    lists = (_encode_all(_chunk_rules(chunks)), _encode_all(only), _encode_all(exclude), _encode_all(at),
             _encode_all(slices))
    job = _core.Job()
    with _opened(source, options) as file:
        if not isinstance(file, File):
            raise TypeError("repack copies a file; to copy one object, give its file and only=its path")
        _check_spares_source(_source_of(file, {}).content, target)
        _warn(_run(job, lambda: job.repack(file, os.fsencode(target), compress, *lists, inline, force,
                                           page_size or 0, swmr), progress), stacklevel=3)


def references(source: _Input | HLObject, *, url: str | None = None, exclude: _Patterns = (),
               progress: _Progress | None = None, no_external: bool | None = None,
               trust_external: bool | None = None) -> dict[str, Any]:
    """kerchunk's references of a file or a group, with which Zarr and xarray read it in place.

    `url` says where readers will find the file; by default it is the file's own name. `exclude` has globs for
    the names or paths to leave out. `progress` is as for `check`.
    """
    job = _core.Job()
    with _opened(source, library_options(no_external=no_external, trust_external=trust_external)) as group:
        if group._open_file.origin.editing:
            raise ValueError("The file is open for writing, and closing it may move its chunks")
        text, chunks = _run(job, lambda: job.references(group, url, _encode_all(exclude)), progress)
    found: dict[str, Any] = json.loads(text)
    found["refs"].update(chunks)
    return found


def diff(a: _Input | HLObject, b: _Input | HLObject, path: str | None = None, path_in_b: str | None = None, *,
         abs: float = 0.0, rel: float = 0.0, exclude: _Patterns = (), fields: _Patterns = (),
         ignore_attr: _Patterns = (), ignore_types: bool = False, follow_links: bool = False,
         quiet: bool = False, progress: _Progress | None = None, threads: int | None = None,
         memory: int | None = None, no_external: bool | None = None,
         trust_external: bool | None = None) -> Comparison:
    """Compare two files, folders, groups or datasets, as `h5quill diff` does.

    The result's `equal` is true if all could be read and nothing differs; see also its `differences`.

    path, path_in_b  where to start in each file; `path_in_b` is by default `path`
    abs, rel         numbers are equal if |a-b| <= abs, or if |a-b| <= rel * max(|a|, |b|)
    exclude          globs for the names or paths of objects to skip
    fields           the only members of compound datasets to compare
    ignore_attr      globs for the names of attributes to skip
    ignore_types     let number types differ, such as float32 and float64
    follow_links     compare what soft and external links lead to, and not their text
    quiet            stop at the first difference

    `progress` is as for `check`.
    """
    options = library_options(threads=threads, memory=memory, no_external=no_external,
                              trust_external=trust_external)
    places = [path, path if path_in_b is None else path_in_b]
    job = _core.Job()
    with contextlib.ExitStack() as files:
        sides: list[Any] = [a, b]
        if any(isinstance(side, HLObject) or is_file_like(side) for side in sides):
            sides = [files.enter_context(_opened(side, options)) for side in sides]
            sides = [side if place is None else side[place] for side, place in zip(sides, places)]
            places = [side.name for side in sides]
        else:
            sides = list(map(os.fsencode, sides))
        start_a, start_b = (None if place is None else _encode(place) for place in places)
        report, text, messages = _run(job, lambda: job.compare(
            sides[0], sides[1], options, start_a, start_b, abs, rel, _encode_all(exclude),
            _encode_all(fields), _encode_all(ignore_attr), ignore_types, follow_links, quiet), progress)
    comparison: Comparison = from_json(Comparison, {**json.loads(report), "text": text + messages})
    return comparison


def _asserting(compare: Callable[_Parameters, Comparison]) -> Callable[_Parameters, None]:
    """Gives assert_equal the parameters of diff, for type checkers too."""
    def assert_equal(*arguments: _Parameters.args, **options: _Parameters.kwargs) -> None:
        """Raise AssertionError with the text of `diff`, whose arguments this takes, unless all is equal."""
        __tracebackhide__ = True  # pytest then shows the caller's line.
        comparison = compare(*arguments, **options)
        if not comparison.equal:
            raise AssertionError(comparison.text.rstrip("\n"))

    assert_equal.__qualname__ = assert_equal.__name__
    setattr(assert_equal, "__signature__", inspect.signature(compare).replace(return_annotation="None"))
    return assert_equal


assert_equal = _asserting(diff)
