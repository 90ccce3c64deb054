"""Random files: format versions, file properties, groups and links. They go in the current folder."""
import os

from h5py import h5f, h5g, h5p

import datasets
import differences
import libhdf5
from datatypes import Types
from virtual import Virtual

MAIN, OTHER, VAST = "main.h5", "other.h5", "vast.h5"
V200 = 5
ALL_SHAREABLE_MESSAGES = 1 << 1 | 1 << 3 | 1 << 5 | 1 << 11 | 1 << 12


def tune_group(dice, plist):
    if dice.chance(0.3):
        plist.set_link_creation_order(h5p.CRT_ORDER_TRACKED | dice.choice([0, h5p.CRT_ORDER_INDEXED]))
    if dice.chance(0.2):
        libhdf5.call("H5Pset_link_phase_change", plist, *dice.choice([(0, 0), (3, 2)]))
    return datasets.tune_attributes(dice, plist)


def creation_list(dice, version):
    plist = tune_group(dice, h5p.create(h5p.FILE_CREATE))
    if dice.chance(0.25):
        # libhdf5 cannot reopen a newer chunk index whose unlimited dimension is stored in 4 bytes.
        plist.set_sizes(dice.choice([4, 8]), dice.choice([4, 8]) if version < h5f.LIBVER_V110 else 8)
    if dice.chance(0.3):
        libhdf5.call("H5Pset_sym_k", plist, dice.randint(1, 4), dice.randint(1, 4))
        libhdf5.call("H5Pset_istore_k", plist, dice.randint(2, 4))
    if dice.chance(0.2):
        libhdf5.call("H5Pset_shared_mesg_nindexes", plist, 1)
        libhdf5.call("H5Pset_shared_mesg_index", plist, 0, ALL_SHAREABLE_MESSAGES, dice.choice([1, 30]))
        libhdf5.call("H5Pset_shared_mesg_phase_change", plist, *dice.choice([(50, 40), (0, 0)]))
    if dice.chance(0.15):
        plist.set_userblock(dice.choice([512, 4096]))
    elif dice.chance(0.15):
        plist.set_file_space_strategy(dice.randint(0, 3), dice.chance(0.5), 1)
    return plist


class Writer:
    def __init__(self, dice, name):
        self.dice, self.name = dice, name.encode()
        version = dice.weighted((3, h5f.LIBVER_EARLIEST), (1, h5f.LIBVER_V18), (2, h5f.LIBVER_V110),
                                (1, h5f.LIBVER_V114), (2, V200))
        access = h5p.create(h5p.FILE_ACCESS)
        access.set_libver_bounds(version, h5f.LIBVER_LATEST)
        access.set_fclose_degree(h5f.CLOSE_STRONG)
        self.file = h5f.create(self.name, h5f.ACC_TRUNC, creation_list(dice, version), access)
        self.types = Types(dice, self.file, dice.chance(0.5))
        self.groups, self.paths, self.committed = [b""], [b"/"], []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.types.close()
        self.file.close()

    def new_path(self):
        return self.dice.choice(self.groups) + b"/" + self.dice.name()

    def some_type(self):
        use_committed = self.committed and self.dice.chance(0.3)
        return self.dice.choice(self.committed) if use_committed else self.types.any()

    def finish(self, path, item):
        dice = self.dice
        self.paths.append(path)
        for _ in range(dice.weighted((6, 0), (3, 1), (1, 3), (0.3, 12))):
            datasets.add_attribute(dice, item, self.some_type())
        if dice.chance(0.05):
            libhdf5.call("H5Oset_comment", item, dice.name())

    def add_group(self):
        path, plist = self.new_path(), tune_group(self.dice, h5p.create(h5p.GROUP_CREATE))
        self.finish(path, h5g.create(self.file, path, gcpl=plist))
        self.groups.append(path)

    def add_large_group(self):
        dice = self.dice
        self.add_group()
        group = h5g.open(self.file, self.groups[-1])
        names = [dice.name() for _ in range(dice.choice([10, 60, 400, 2500]))]
        for name in names:
            group.links.create_soft(name, b"/nowhere")
        for name in dice.sample(names, dice.randint(0, len(names) // 3)):
            group.unlink(name)

    def add_dataset(self):
        path, datatype = self.new_path(), self.some_type()
        dataset = datasets.add_dataset(self.dice, self.file, path, datatype)
        is_small = dataset.shape and 0 < dataset.get_space().get_select_npoints() < 100
        if is_small and not datatype.is_indirect and not differences.reorders_members(dataset.get_type()):
            self.types.targets.append(path)
        self.finish(path, dataset)

    def add_datatype(self):
        path, datatype = self.new_path(), self.types.any(depth=1)
        if self.dice.chance(0.2):
            libhdf5.call("H5Tcommit_anon", self.file, datatype.id, 0, 0)
            datasets.add_dataset(self.dice, self.file, path, datatype)
        else:
            libhdf5.call("H5Tcommit2", self.file, path, datatype.id, 0, 0, 0)
            self.finish(path, datatype.id)
        self.committed.append(datatype)

    def add_link(self, other):
        dice, root, path = self.dice, h5g.open(self.file, b"/"), self.new_path()
        links, kind = root.links, dice.choice(["hard", "soft", "external"])
        if kind == "hard":
            links.create_hard(path, self.file, dice.choice(self.paths))
        elif kind == "soft":
            links.create_soft(path, dice.choice(self.paths + [b"nowhere"]))
        else:
            links.create_external(path, dice.weighted((9, other.name), (1, b"absent.h5")),
                                  dice.choice(other.paths + [b"/nowhere"]))

    def add_virtual(self, other):
        path = self.new_path()
        self.finish(path, Virtual(self.dice, [self, other]).create(self.file, path))

    def populate(self, other, count):
        for _ in range(count):
            self.dice.weighted((10, self.add_dataset), (2, self.add_group), (0.15, self.add_large_group),
                               (1, self.add_datatype), (2, lambda: self.add_link(other)),
                               (2 * (other is not self), lambda: self.add_virtual(other)))()


def generated():
    """The file to compare."""
    return VAST if os.path.exists(VAST) else MAIN


def generate(dice, _programs):
    if dice.chance(0.06):
        with Writer(dice, VAST) as writer:
            datasets.add_vast(dice, writer.file, b"vast", writer.types.integer())
        return
    with Writer(dice, OTHER) as other, Writer(dice, MAIN) as main:
        other.populate(other, dice.randint(0, 2))
        main.finish(b"/", h5g.open(main.file, b"/"))
        main.populate(other, dice.randint(1, 8))
