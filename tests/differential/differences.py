"""Where h5quill differs from h5dump and libhdf5 on purpose; docs/compatibility.md gives the reasons."""
from h5py import h5t


def is_only_swapped(integer):
    """To convert such a type, libhdf5 reverses its bytes and takes its padding for part of the value."""
    return integer.get_order() == h5t.ORDER_BE and integer.get_offset() == 0 and \
        integer.get_size() in (1, 2, 4, 8) and integer.get_precision() < 8 * integer.get_size()


def loses_strays(base):
    """In converting an enum of this base, libhdf5 turns a value that is no member into all ones."""
    return base.get_order() == h5t.ORDER_BE


def stops_short(done):
    """With -m, h5dump ends after the first line of a superblock or a link."""
    return "-m" in done.args and done.stdout.rstrip().endswith(b"{")


def h5dump_gave_up(done):
    """We read what we can of a file that h5dump refuses, and do not copy its crashes."""
    complaints = (b"internal error", b"unable to print data", b"unable to get number of dim")
    return done.returncode < 0 or stops_short(done) or any(words in done.stderr for words in complaints)


def subsets_references(ours):
    """h5dump applies a subset of references to their targets."""
    return b"a subset of references" in ours.stderr


def without_deliberate(text):
    return text
