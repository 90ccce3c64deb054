"""Give a wheel the libraries that it links, and their licences: repair_wheel.py PREFIX WHEEL FOLDER

PREFIX is the conda environment that they come from."""
import json
import os
import platform
import re
import shutil
import sys
from pathlib import Path
from typing import Any

import auditwheel.main
import auditwheel.wheel_abi
from auditwheel.wheeltools import InWheel


def overlook_zlib_ng() -> None:
    """auditwheel takes zlib-ng, which it bundles, for a system's zlib that is too new."""
    find = auditwheel.wheel_abi.elf_find_versioned_symbols

    def find_others(elf: Any) -> list[tuple[str, str]]:
        return [(library, version) for library, version in find(elf) if not version.startswith("ZLIB_NG_")]
    auditwheel.wheel_abi.elf_find_versioned_symbols = find_others


def add_licences(prefix: Path, unpacked: Path) -> None:
    packages = [json.loads(record.read_text()) for record in prefix.glob("conda-meta/*.json")]
    for library in unpacked.glob("h5quill.libs/*"):
        name = "lib/" + re.sub(r"-[0-9a-f]{8}\.", ".", library.name)
        package = next(package for package in packages if name in package["files"])
        folder = next(unpacked.glob("*.dist-info")) / "licenses" / package["name"]
        if package["name"] == "libgomp":
            # gcc's packages have only the exception to its licence.
            folder.mkdir(parents=True)
            for text in (
                Path("/usr/share/common-licenses/GPL-3"),
                *prefix.glob("share/licenses/gcc-libs/*gomp*"),
            ):
                shutil.copy(text, folder)
        else:
            shutil.copytree(Path(package["extracted_package_dir"], "info", "licenses"), folder)


def main(prefix: Path, wheel: Path, folder: Path) -> None:
    overlook_zlib_ng()
    os.environ["AUDITWHEEL_LD_LIBRARY_PATH"] = str(prefix / "lib")
    sys.argv[1:] = [
        "repair",
        "--plat",
        f"manylinux_2_28_{platform.machine()}",
        "--wheel-dir",
        str(folder),
        str(wheel),
    ]
    if auditwheel.main.main():
        sys.exit(1)
    repaired = next(folder.glob("*.whl"))
    with InWheel(repaired, repaired) as unpacked:
        add_licences(prefix, Path(unpacked))


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
