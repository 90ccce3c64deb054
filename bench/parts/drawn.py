"""Datasets, selections and options that are drawn from a seed. It prints the ten worst ratios."""
import importlib
import math
import shutil
import subprocess
import sys
from pathlib import Path
from random import Random
from typing import Any, Iterator

import h5py
import numpy as np

from harness import REFERENCE, Bench
from measure import Action, times_of
from parts.shapes import Row, print_worst_first

DATASETS = 12
TURN_SECONDS = 0.05
TYPES: list[Any] = [
    "u1",
    "i2",
    ">i2",
    "i4",
    "u8",
    "f2",
    "f4",
    ">f4",
    "f8",
    ">f8",
    "g",
    "c8",
    "?",
    "S12",
    "V8",
    h5py.enum_dtype({f"K{i}": i for i in range(100)}, "i2"),
    h5py.string_dtype(),
    [("a", "i4"), ("b", "f8")],
    [("t", ">f8"), ("v", "f4", (3,)), ("s", "S5")],
]
FILTERS: list[dict[str, Any]] = [
    {},
    {},
    {"compression": "gzip"},
    {"compression": "gzip", "shuffle": True},
    {"compression": "gzip", "compression_opts": 1},
    {"shuffle": True},
    {"fletcher32": True},
]
OPTIONS: dict[str, list[list[str]]] = {
    "h5dump": [[], ["-y", "-w", "0"], ["-m", "%.4e"], ["-x"], ["-p", "-H"], ["-e", "-r"]],
    "h5ls": [["-d"], ["-r", "-v"], ["-d", "-S"]],
    "h5diff": [[], ["-d", "0.5"], ["-r"], ["-p", "0.01"]],
    "h5repack": [[], ["-f", "GZIP=1"], ["-f", "NONE"], ["-l", "CONTI"], ["-f", "SHUF", "-f", "GZIP=6"]],
    "h5copy": [["-s", "d", "-d", "copy", "-i"]]}


def draw_values(random: Random) -> Any:
    dtype, rank = np.dtype(random.choice(TYPES)), random.choice([1, 1, 2, 2, 3, 4])
    count = 10 ** random.uniform(2, 5.3 if dtype.hasobject else 6)
    weights = [random.random() for _ in range(rank)]
    shape = [math.ceil(count ** (weight / sum(weights))) for weight in weights]
    noise = np.random.default_rng(random.getrandbits(32)).normal(size=shape)
    walk, sparse, constant = noise.cumsum(-1), 9 * noise * (noise > 2), 0 * noise
    numbers = np.abs(random.choice([walk, walk, noise, sparse, constant])) % 100
    if dtype.hasobject:
        return numbers.round(3).astype("S").astype(dtype)
    return numbers.view(dtype) if dtype == "V8" else numbers.astype(dtype)


def draw_storage(random: Random, values: Any) -> dict[str, Any]:
    if random.random() < 0.3:
        return {}
    # Up to a few thousand chunks, of any proportions.
    chunks = tuple(math.ceil(length / random.choice([1, 2, 3000 ** (random.random() / values.ndim)]))
                   for length in values.shape)
    return {"chunks": chunks, **({} if values.dtype.hasobject else random.choice(FILTERS))}


def draw_key(random: Random, shape: tuple[int, ...]) -> tuple[Any, ...]:
    key: list[Any] = [random.choice([slice(None), slice(None), slice(length // 4, length // 2 + 1),
                                     slice(None, None, random.randint(2, 5)), random.randrange(length)])
                      for length in shape]
    if random.random() < 0.2:
        key[0] = sorted(random.sample(range(shape[0]), min(shape[0], 200)))
    return tuple(key)


def writing(module: Any, path: Path, values: Any, storage: dict[str, Any]) -> Action:
    def write() -> None:
        path.unlink(missing_ok=True)
        with module.File(path, "w") as file:
            file.create_dataset("d", data=values, **storage)
    return write


def reading(module: Any, path: Path, key: tuple[Any, ...]) -> Action:
    def read() -> None:
        with module.File(path) as file:
            file["d"][key]
    return read


def using(program: Path, options: list[str], path: Path) -> Action:
    twin, output = path.with_suffix(".twin"), path.with_suffix(".out")
    more: dict[str, list[Any]] = {"h5diff": [twin], "h5repack": [output], "h5copy": ["-o", output]}

    def use() -> None:
        output.unlink(missing_ok=True)
        subprocess.run([program, *options, path, *more.get(program.name, [])], stdout=subprocess.DEVNULL,
                       stderr=subprocess.DEVNULL, check=True)
    return use


def draw_jobs(b: Bench, random: Random, h5quill: Any) -> Iterator[tuple[str, list[Action]]]:
    """The title of each job, and the peer's action and ours."""
    values, path = draw_values(random), b.data / "drawn.h5"
    storage = draw_storage(random, values)
    title = f"{values.dtype} {values.shape} {storage or ''}"
    yield f"write {title}", [writing(module, b.scratch, values, storage) for module in (h5py, h5quill)]
    writing(h5py, path, values, storage)()
    shutil.copy(path, path.with_suffix(".twin"))
    for key in (), draw_key(random, values.shape), draw_key(random, values.shape):
        shown = ", ".join("a list" if isinstance(item, list) else str(item) for item in key)
        yield f"read [{shown}] of {title}", [reading(module, path, key) for module in (h5py, h5quill)]
    for tool, choices in OPTIONS.items():
        options = random.choice(choices)
        yield (f"{' '.join([tool, *options])} {title}",
               [using(folder / tool, options, path) for folder in (REFERENCE, b.build / "libexec")])


def run(b: Bench) -> None:
    sys.path.insert(0, str(b.build / "python"))
    h5quill, random = importlib.import_module("h5quill"), Random(b.seed)
    rows: list[Row] = []
    for _ in range(DATASETS):
        for title, actions in draw_jobs(b, random, h5quill):
            peer, ours = (min(times_of(action, TURN_SECONDS)) for action in actions)
            rows.append((title, peer, ours))
    print_worst_first(f"The worst of {len(rows)} jobs of seed {b.seed}", "Peer", rows, shown=10)
