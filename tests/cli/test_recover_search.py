"""What recover finds when the superblock or a group is destroyed, and what it leaves deleted."""
import io

import h5py
import numpy as np
from recovered import RecoverCase

FORMATS = ("earliest", "latest")
SUPERBLOCK_SIZE = {"earliest": 96, "latest": 48}


def values(number):
    return np.arange(50) + 100 * number


def address_of(item):
    return h5py.h5o.get_info(item.id).addr


def wipe(patient, start, size):
    patient.data[start:start + size] = bytes(size)
    return patient


class SearchCase(RecoverCase):
    def populate(self, libver, count, group="/", deleted="deleted_dataset", **options):
        """A group of datasets, from which one more has been deleted."""
        with self.create(libver, **options) as f:
            self.group = address_of(f.require_group(group))
            for number in range(count):
                f[f"{group}/item{number:03}"] = values(number)
            f[f"{group}/{deleted}"] = values(999)
            f["last/inner"] = values(500)
        with h5py.File(self.tmp / "original.h5", "r+") as f:
            del f[f"{group}/{deleted}"]
        patient = self.patient()
        # The judge would otherwise refuse it even among the unlinked; each test says where it may be.
        self.may_be_found = {f"/{deleted}": self.original["/last/inner"]._replace(values=values(999))}
        return patient

    def datasets(self):
        return sorted(path for path, entry in self.result.items() if entry.kind == "Dataset")

    def items_in(self, folder, count):
        return [f"{folder}/item{number:03}" for number in range(count)]


class Superblock(SearchCase):
    def test_all_keeps_its_place(self):
        for libver in FORMATS:
            for user_block in (0, 512, 4096):
                with self.subTest(libver=libver, user_block=user_block):
                    patient = self.populate(libver, 12, userblock_size=user_block)
                    wipe(patient, user_block, SUPERBLOCK_SIZE[libver])
                    self.assertEqual(self.recover(patient, status=0), [
                        "broken.h5: its superblock is destroyed, and has been worked out again",
                        "new.h5: written with 14 objects; no loss was found"])

    def test_narrow_offsets(self):
        plist = h5py.h5p.create(h5py.h5p.FILE_CREATE)
        plist.set_sizes(4, 4)
        with h5py.File(h5py.h5f.create(bytes(self.tmp / "original.h5"), fcpl=plist)) as f:
            f["a/b"] = values(1)
        self.recover(wipe(self.patient(), 0, 40), status=0)

    def test_wrong_address_of_the_root(self):
        self.recover(self.populate("earliest", 3).put(64, 0x2222), status=0)


class OldGroups(SearchCase):
    def test_lost_root_header(self):
        for start in (0, 96):
            report = self.recover(wipe(self.populate("earliest", 30), start, 136 - start))
            self.assertEqual(self.datasets(), self.items_in("/lost+found", 30) + ["/lost+found/last/inner"])
            self.assertEqual(report[-4:], ["/: the root group is lost",
                                           "/lost+found: 32 objects found by name",
                                           "broken.h5: 1 object taken for deleted, and left out",
                                           "new.h5: written with 32 objects"])

    def test_lost_first_sector(self):
        for count in (3, 30):
            for deleted in ("x", "deleted_dataset"):
                self.recover(wipe(self.populate("earliest", count, deleted=deleted), 0, 512))
                self.assertEqual(self.datasets(),
                                 self.items_in("/lost+found", count) + ["/lost+found/last/inner"])

    def test_names_survive_the_header_of_their_heap(self):
        self.recover(wipe(self.populate("earliest", 30), 0, 800))
        self.assertLessEqual(set(self.items_in("/lost+found", 30)), set(self.datasets()))

    def test_lost_header_of_an_inner_group(self):
        patient = self.populate("earliest", 20, "/a/b")
        self.assertIn("/a/b: it is lost", self.recover(wipe(patient, self.group, 40)))
        self.assertEqual(self.datasets(), ["/last/inner"] + self.items_in("/lost+found/a/b", 20))

    def test_lost_tree(self):
        patient = self.populate("earliest", 20, "/a")
        self.assertIn("/a: the list of its members is damaged",
                      self.recover(wipe(patient, self.group + 40, 8)))
        self.assertEqual(self.datasets(), ["/last/inner"] + self.items_in("/lost+found/a", 20))

    def test_nodes_far_from_their_heap(self):
        """Each subgroup puts a heap between the root's heap and the root's later nodes."""
        with self.create() as f:
            for number in range(100):
                f[f"run{number:03}/x"] = values(number)
        for lost_trees in (slice(1), slice(None)):
            patient = self.patient()
            for tree in patient.find(b"TREE")[lost_trees]:
                patient.flip(tree)
            self.recover(patient)
            found = {path.split("/")[2] for path in self.result if path.startswith("/lost+found/")}
            self.assertLessEqual({f"run{number:03}" for number in range(100)}, found)

    def test_objects_whose_names_are_gone_are_not_called_deleted(self):
        with self.create() as f:
            for number in range(30):
                f.create_group(f"a_long_name_{number:03}")
        names = self.patient().find(b"a_long_name_000")[-1] - 8
        for patient in (self.patient().cut(names), wipe(self.patient(), names, 8 + 30 * 16)):
            (line,) = [line for line in self.recover(patient) if "/unlinked" in line]
            self.assertRegex(line, r"\d+ objects found, for which the damage has left no path$")

    def test_lost_node_leaves_objects_without_names(self):
        patient = self.populate("earliest", 20)
        self.recover(wipe(patient, patient.find(b"SNOD")[1], 328))
        unlinked = [path for path in self.datasets() if path.startswith("/lost+found/unlinked/dataset_")]
        self.assertEqual(len(self.datasets()), 22)
        self.assertEqual(len(unlinked), 5)

    def test_garbled_names_are_not_believed(self):
        patient = self.populate("earliest", 6)
        name = patient.find(b"item002")[-1]
        self.recover(patient.put(name, 0xff, 1))
        self.assertEqual(sum("/unlinked/dataset_" in path for path in self.datasets()), 2)
        self.assertIn("/item003", self.result)

    def test_names_that_were_never_written_are_not_believed(self):
        """The heap's header reached the disk and its data did not, so a free block's size reads as "X"."""
        patient = self.populate("earliest", 6, "/g")
        stale = patient.find(b"item004")[-1]
        self.recover(wipe(patient, stale, 48).put(stale, 1).put(stale + 8, ord("X")))
        self.assertEqual(sorted(path for path in self.result if path.startswith("/g/")),
                         [f"/g/item{number:03}" for number in range(4)])

    def test_structures_in_the_place_of_names_are_not_believed(self):
        patient = self.populate("earliest", 6, "/g")
        start, size = patient.find(b"item000")[-1] - 8, 88
        stranger = b"\x07" * 24 + b"HEAP\0\0\0\0X\0\0\0\0\0\0\0"
        patient.data[start:start + size] = stranger.ljust(size, b"\x07")
        self.recover(patient)
        self.assertEqual(sorted(path for path in self.result if path.startswith("/g/")), [])

    def test_names_are_not_taken_from_the_middle_of_a_heap(self):
        """The zeros after a name of 8 bytes look like a heap's start, which would shift every name."""
        with self.create() as f:
            for number, name in enumerate(["aaa", "baaaaaaa"] + [f"item{n:03}" for n in range(20)]):
                f[f"g/{name}"] = values(number)
        patient = self.patient()
        start = patient.find(b"aaa\0\0\0\0\0baaaaaaa")[-1] - 8
        (header,) = [at for at in patient.find(b"HEAP") if patient.get(at + 24) == start]
        self.recover(wipe(patient, header, 32).put(start, 2**64 - 1))
        self.assertEqual(len(self.datasets()), 22)

    def test_neither_of_two_links_with_one_name_is_believed(self):
        patient = self.populate("earliest", 6, "/g")
        self.recover(patient.put(patient.find(b"item004")[-1] + 6, ord("1"), 1))
        self.assertEqual(sorted(path for path in self.result if path.startswith("/g/")),
                         [f"/g/item{number:03}" for number in (0, 2, 3, 5)])

    def test_damaged_address_in_a_link(self):
        patient = self.populate("earliest", 3)
        self.recover(patient.flip(patient.find(b"SNOD")[0] + 8 + 8 + 3))
        self.assertEqual(len(self.datasets()), 4)


class NewGroups(SearchCase):
    def test_lost_header_of_a_dense_group(self):
        patient = self.populate("latest", 40, "/a")
        self.recover(wipe(patient, self.group, 147))
        self.assertEqual([path.rsplit("/", 1)[1] for path in self.datasets() if "item" in path],
                         [path[1:] for path in self.items_in("", 40)])
        self.assertEqual(len(self.datasets()), 41)

    def test_lost_dense_root(self):
        self.recover(wipe(self.populate("latest", 40), 0, 195))
        self.assertEqual(self.datasets(), self.items_in("/lost+found", 40) + ["/lost+found/last/inner"])

    def test_lost_name_index(self):
        with self.create("latest") as f:
            for number in range(40):
                f[f"a/item{number:03}"] = values(number)
        patient = self.patient()
        self.recover(patient.flip(patient.find(b"BTHD")[0] + 9))
        self.assertEqual(self.datasets(), self.items_in("/lost+found/a", 40))

    def test_lost_name_index_cannot_vouch_for_names(self):
        patient = self.populate("latest", 40, "/a")
        self.recover(patient.flip(patient.find(b"BTHD")[0] + 9))
        self.assertLessEqual(set(self.items_in("/lost+found/unlinked", 40)), set(self.datasets()))
        self.assertEqual([path for path in self.datasets() if "/unlinked/" not in path], ["/last/inner"])

    def test_wrong_checksum_of_a_compact_group(self):
        patient = self.populate("latest", 2, "/a")
        self.recover(patient.flip(self.group + 146))
        self.assertEqual(self.datasets()[:3], ["/last/inner"] + self.items_in("/lost+found/a", 2))

    def test_wiped_compact_root_leaves_no_names(self):
        with self.create("latest") as f:
            f.create_group("a")["b"], f["c"] = values(1), values(2)
            f["a/loop"] = f["a"]
            group, dataset = address_of(f["a"]), address_of(f["c"])
        self.assertIn("/lost+found/unlinked: 3 objects found in no group's list, so perhaps deleted earlier",
                      self.recover(wipe(self.patient(), 0, group)))
        self.assertEqual(self.datasets(), [f"/lost+found/unlinked/dataset_{dataset}",
                                           f"/lost+found/unlinked/group_{group}/b"])


class Deleted(SearchCase):
    def test_other_damage_brings_nothing_back(self):
        for libver in FORMATS:
            with self.subTest(libver):
                self.populate(libver, 3)
                with h5py.File(self.tmp / "original.h5", "r+") as f:
                    header = address_of(f["item001"])
                    f["big"] = np.ones(1000)
                patient = self.patient()
                for damaged in (self.patient().cut(-500), patient.put(header + 24, 0xff, 1)):
                    self.recover(damaged)
                    self.assertNotIn("/lost+found", self.result)

    def test_dataset_whose_space_was_taken(self):
        for libver in FORMATS:
            with self.subTest(libver):
                with self.create(libver) as f:
                    f["gone"] = np.full(5000, 1)
                    later = f.create_dataset("later", (5000,), "i8")
                    f["end"] = np.full(5000, 3)
                    f.flush()
                    offset = f["gone"].id.get_offset()
                    del f["gone"]
                    later[:] = 2
                    self.assertEqual(later.id.get_offset(), offset)
                    f["a/b"] = 1
                    group = address_of(f["a"])
                self.recover(wipe(self.patient(), group, 1400 if libver == "earliest" else 147))
                self.assertEqual([path for path in self.datasets() if self.result[path].values.shape],
                                 ["/end", "/later"])

    def test_file_stored_in_a_dataset(self):
        image = io.BytesIO()
        with h5py.File(image, "w", libver="latest") as inner:
            inner["secret"] = values(7)
        with self.create("latest") as f:
            f["pad"] = np.ones(33)
            f["image"] = np.frombuffer(image.getvalue(), "u1")
        self.recover(wipe(self.patient(), 0, 195))
        self.assertEqual(len(self.datasets()), 2)

    def test_a_folder_of_the_file_keeps_its_name(self):
        with self.create() as f:
            f["lost+found/mine"], f["a/b"] = 1, 2
            group = address_of(f["a"])
        self.recover(wipe(self.patient(), group, 40))
        self.assertEqual(self.datasets(), ["/lost+found.2/a/b", "/lost+found/mine"])
