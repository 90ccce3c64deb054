"""The numbers of filters, and which of them are available, as in h5py.h5z."""
from . import _core
from ._lacking import lacking

FILTER_DEFLATE, FILTER_SHUFFLE, FILTER_FLETCHER32, FILTER_SZIP, FILTER_NBIT, FILTER_SCALEOFFSET = range(1, 7)
FILTER_NONE = 0
FILTER_RESERVED = 256
FILTER_LZF = 32000
FILTER_MAX = 65535

FLAG_MANDATORY, FLAG_OPTIONAL = range(2)
FILTER_CONFIG_ENCODE_ENABLED, FILTER_CONFIG_DECODE_ENABLED = 1, 2

SZIP_EC_OPTION_MASK = 4
SZIP_NN_OPTION_MASK = 32
SZIP_MAX_PIXELS_PER_BLOCK = 32

SO_FLOAT_DSCALE, SO_FLOAT_ESCALE, SO_INT = range(3)
SO_INT_MINBITS_DEFAULT = 0


def filter_avail(filter_code: int) -> bool:
    """Whether the filter is built in."""
    return filter_code in _core.list_decoders()


def get_filter_info(filter_code: int) -> int:
    """The FILTER_CONFIG flags of a filter that is built in."""
    if not filter_avail(filter_code):
        raise RuntimeError(f"Filter {filter_code} is not available")
    return FILTER_CONFIG_DECODE_ENABLED | (
        FILTER_CONFIG_ENCODE_ENABLED if _core.can_encode(filter_code) else 0
    )


__getattr__ = lacking(__name__)
