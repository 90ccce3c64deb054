"""Where h5quill differs from h5dump and libhdf5 on purpose; docs/compatibility.md gives the reasons."""
import re

from h5py import h5t

import libhdf5


def is_only_swapped(integer):
    """To convert such a type, libhdf5 reverses its bytes and takes its padding for part of the value."""
    return integer.get_order() == h5t.ORDER_BE and integer.get_offset() == 0 and \
        integer.get_size() in (1, 2, 4, 8) and integer.get_precision() < 8 * integer.get_size()


def loses_strays(base):
    """In converting an enum of this base, libhdf5 turns a value that is no member into all ones."""
    return base.get_order() == h5t.ORDER_BE


def widest_mantissa(size):
    """h5dump rounds a float of up to 32 bits to a C float before it prints it."""
    return 23 if size <= 4 else 52


def reorders_members(datatype):
    """Behind a reference, h5dump prints a compound's members by offset rather than as the type lists them."""
    kind = libhdf5.call("H5Tget_class", datatype)
    if kind != h5t.COMPOUND:
        return kind == h5t.ARRAY and reorders_members(datatype.get_super())
    members = range(datatype.get_nmembers())
    offsets = [datatype.get_member_offset(i) for i in members]
    return offsets != sorted(offsets) or any(reorders_members(datatype.get_member_type(i)) for i in members)


def interleaves_planes(ranges):
    """h5dump writes such a subset out of order with -b."""
    return any(block > 1 for *_, block in ranges[:-2])


def h5dump_gave_up(done):
    """We read what we can of a file that h5dump refuses, and do not copy its crashes."""
    complaints = (b"internal error", b"unable to print data", b"unable to get number of dim",
                  b"indentation exceeds")  # the last comes of -m with -B, -l or a repeated -d
    return done.returncode < 0 or any(words in done.stderr for words in complaints)


def is_incomparable(ours):
    """Whether the options meet one of these oddities of h5dump."""
    words = ours.args
    subsets_oddly = b"a subset of references" in ours.stderr or b"the subset reaches" in ours.stderr
    reads_unequal_blocks = "-R" in words and re.search(rb"REGION_TYPE BLOCK +\S+,\s", ours.stdout)
    shows_no_values = "-H" in words or any(a == "-A" and b != "0" for a, b in zip(words, words[1:]))
    ignores_view = shows_no_values and any(str(word).startswith("--vds-") for word in words)
    return subsets_oddly or reads_unequal_blocks or ignores_view


def without_deliberate(text):
    """For a nested object reference, h5dump prints an address in its own memory."""
    return re.sub(rb'(DATASET|GROUP) \d+ "', rb'\1 "', text)
