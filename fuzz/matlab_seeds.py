"""Write the seeds of fuzz_matlab, and MAT-files for fuzz_commands: matlab_seeds.py CORPUS"""
import sys
from pathlib import Path

import h5py

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "support"))
import matlab_objects as m  # noqa: E402


def main(corpus: Path) -> None:
    objects = {"string": m.string(["a", None], ["bcdef", ""]), "datetime": m.datetime("2020"),
               "categorical": m.categorical(["a"], 1), "table": m.table(1, x=m.duration(1))}
    for name, value in objects.items():
        path = corpus / "commands" / f"{name}.mat"
        directory = m.save(path, v=value)
        with h5py.File(path) as file:
            (corpus / "matlab" / name).write_bytes(file[directory][...].tobytes())
    (corpus / "matlab" / "words").write_bytes(objects["string"].properties["any"].tobytes())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
