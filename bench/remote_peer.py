"""remote_peer.py JOB URL: do a job with h5py over fsspec, both with their defaults, and print its seconds."""
import sys
import time
from typing import Any, Callable
from urllib.parse import urljoin

import fsspec
import h5py

HTTP = fsspec.filesystem("http")


def objects_of(file: Any) -> list[Any]:
    found: list[Any] = []
    file.visititems(lambda _, item: found.append(item))
    return found


def datasets_of(file: Any) -> list[Any]:
    return [item for item in objects_of(file) if isinstance(item, h5py.Dataset)]


def read_sources(file: Any, url: str) -> None:
    """libhdf5 cannot open a virtual dataset's sources through a file object, so they are opened by hand."""
    for source in file["d"].virtual_sources():
        with HTTP.open(urljoin(url, source.file_name)) as stream, h5py.File(stream) as part:
            part[source.dset_name][()]


def main(job: str, url: str) -> None:
    jobs: dict[str, Callable[[Any], object]] = {
        "headers": lambda file: [list(item.attrs) for item in objects_of(file)],
        "sizes": lambda file: [item.id.get_storage_size() for item in datasets_of(file)],
        "series": lambda file: file["a"][:, 5, 5],
        "everything": lambda file: [item[()].size for item in datasets_of(file)],
        "sources": lambda file: read_sources(file, url),
        "square": lambda file: file["x"][4100:4109, 4100:4109],
    }
    start = time.perf_counter()
    with HTTP.open(url) as stream, h5py.File(stream) as file:
        jobs[job](file)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
