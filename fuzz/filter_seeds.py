"""Write the chunks of the fixtures into a folder, in the form that filters.c takes."""
import hashlib
import math
import struct
import sys
from pathlib import Path

import h5py

FIXTURES = Path(__file__).resolve().parents[1] / "tests" / "fixtures"
LARGEST_CHUNK = 8192


def write_seed(dataset: h5py.HLObject, folder: Path) -> None:
    """The first chunk, for the filter that was applied last."""
    if not isinstance(dataset, h5py.Dataset):
        return
    creation = dataset.id.get_create_plist()
    size = math.prod(dataset.chunks or ()) * dataset.id.get_type().get_size()
    if not creation.get_nfilters() or size > LARGEST_CHUNK or not dataset.id.get_num_chunks():
        return
    number, _, values, _ = creation.get_filter(creation.get_nfilters() - 1)
    _, stored = dataset.id.read_direct_chunk(dataset.id.get_chunk_info(0).chunk_offset)
    seed = struct.pack(f"<HHB{len(values)}I", number, size, len(values), *values) + stored
    (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def main(folder: Path) -> None:
    for path in sorted(FIXTURES.rglob("*.h5")):
        try:
            with h5py.File(path) as f:
                f.visititems(lambda _, item: write_seed(item, folder))
        except (OSError, KeyError, RuntimeError, ValueError):
            pass  # Some fixtures are damaged on purpose.


if __name__ == "__main__":
    main(Path(sys.argv[1]))
