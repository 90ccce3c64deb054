"""Read the filters' fixture with an installed h5quill, and with its command."""
import argparse
import importlib.metadata
import re
import subprocess
import sys
from pathlib import Path

import h5quill

ZSTANDARD, BLOSC2 = 32015, 32026
CODECS = ["aec", "blosc", "blosc2", "bz2", "deflate", "lz4", "lzf", "zfp", "zstd"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file")
parser.add_argument("--command", default=Path(sys.executable).with_name("h5quill"))
parser.add_argument("--carries-codecs", action="store_true", help="require that they come from the package")
options = parser.parse_args()

package = Path(h5quill.__file__).parent
assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
assert importlib.metadata.version("h5quill") == h5quill.__version__

with h5quill.File(options.file) as file:
    # Debian 12 has no Blosc2 to build with.
    datasets = [dataset for dataset in file["filtered"].values()
                if options.carries_codecs or BLOSC2 not in dataset.filter_ids]
    zstandard = next(dataset.name for dataset in datasets if ZSTANDARD in dataset.filter_ids)
    for dataset in datasets:
        # The expected bytes are the stored ones, which for N-bit have padding that NumPy's do not.
        values = dataset[()]
        if "nbit" not in dataset.filter_names:
            assert values.tobytes() == file[dataset.attrs["plain"]][()].tobytes(), dataset.name

    assert not datasets[0].read_intact().mask.any()
    assert h5quill.diff(datasets[0], datasets[0]).equal

if options.carries_codecs:
    loaded = Path("/proc/self/maps").read_text()
    for codec in CODECS:
        assert re.search(rf"/h5quill\.libs/lib{codec}-", loaded), f"lib{codec} is not the wheel's"
    licensed = list(package.parent.glob("h5quill-*.dist-info/licenses/*/"))
    assert len(licensed) >= len(list(package.with_suffix(".libs").iterdir())), licensed

subprocess.run([options.command, "stats", options.file, zstandard], check=True, stdout=subprocess.DEVNULL)
subprocess.run([sys.executable, "-m", "h5quill", "stats", options.file, zstandard], check=True,
               stdout=subprocess.DEVNULL)
print(f"h5quill {h5quill.__version__} read {len(datasets)} filtered datasets from {package}")
