"""Random options of h5dump for a file."""
import h5py
from h5py import h5a, h5d, h5l, h5o, h5t

import differences
import values

FLAGS = [["-H"], ["-A"], ["-A", "0"], ["-p"], ["-B"], ["-R"], ["-e"], ["-r"], ["-y"],
         ["-q", "creation_order"], ["-z", "descending"], ["--vds-view-first-missing"], ["--vds-gap-size=2"]]
OUTPUT = "values.out"
FORMATS = ["%.3f", "%e", "%12.5g", "%+.17g"]


def is_plain_number(datatype):
    return isinstance(datatype, (h5t.TypeIntegerID, h5t.TypeFloatID)) and datatype.get_size() in (4, 8) and \
        datatype == h5t.py_create(datatype.dtype)


def choose_ranges(dice, dataset):
    chunks = values.stored_chunks(dataset)
    is_vast = dataset.get_space().get_select_npoints() > values.MOST_READ_WHOLE
    corner = dice.choice(chunks)[0] if chunks else [0] * dataset.rank
    return values.near(dice, corner, dataset.shape) if is_vast else dice.hyperslab(dataset.shape)


def subset(dice, path, ranges):
    lists = [",".join(map(str, numbers)) for numbers in zip(*ranges)]
    if dice.chance(0.5):
        return ["-d", f"{path}[{';'.join(lists)}]"]
    return ["-d", path] + [word for pair in zip(["-s", "-S", "-c", "-k"], lists) for word in pair]


def choose_object(dice, file, path):
    name = path.decode()
    if path != b"/" and file.links.get_info(path).type != h5l.TYPE_HARD:
        return ["-l", name]
    item = h5o.open(file, path)
    if h5a.get_num_attrs(item) and dice.chance(0.3):
        return ["-a", f"{name.rstrip('/')}/{h5a.open(item, index=0).name.decode()}"]
    if isinstance(item, h5d.DatasetID):
        count = item.get_space().get_select_npoints()
        if item.shape and count and (dice.chance(0.7) or count > values.MOST_READ_WHOLE):
            return subset(dice, name, choose_ranges(dice, item))
        return ["-d", name]
    return ["-N", name] if dice.chance(0.2) else ["-t" if isinstance(item, h5t.TypeID) else "-g", name]


def choose_objects(dice, name):
    with h5py.File(name) as file:
        root, paths = file["/"].id, []
        root.links.visit(lambda path: paths.append(b"/" + path))
        return [word for path in dice.sample(paths, min(len(paths), dice.randint(1, 3)))
                for word in choose_object(dice, root, path)]


def choose_binary(dice, name):
    """Options that write a subset of some plain numbers to OUTPUT, or None."""
    with h5py.File(name) as file:
        found = [(path, array) for path, attribute, array in values.each_array(file.id)
                 if not attribute and array.shape and all(array.shape) and is_plain_number(array.get_type())]
        if not found:
            return None
        path, dataset = dice.choice(found)
        ranges = choose_ranges(dice, dataset)
    if differences.interleaves_planes(ranges):
        return None
    form = dice.choice(["NATIVE", "FILE", "LE", "BE"])
    return [*subset(dice, path.decode(), ranges), "-b", form, "-o", OUTPUT]


def choose(dice, name, must_choose_objects):
    if dice.chance(0.05):
        return dice.choice([["-n"], ["-n", "1"]]) + dice.choice([[], ["-z", "descending"]]) + ["--"]
    words = [word for flag in dice.sample(FLAGS, dice.randint(0, 3)) for word in flag]
    if dice.chance(0.3):
        words += ["-w", str(dice.choice([0, 40, 60, 100, 200]))]
    if dice.chance(0.2):
        words += ["-m", dice.choice(FORMATS)]
    if must_choose_objects or dice.chance(0.6):
        words += choose_objects(dice, name)
    return words + ["--"]
