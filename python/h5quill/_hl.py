"""h5py's classes print as `h5py._hl.group.Group` and the like, so many programs name them that way."""
import sys

from . import _attributes as attrs
from . import _base as base
from . import _dataset as dataset
from . import _datatype as datatype
from . import _dimensions as dims
from . import _file as files
from . import _group as group
from . import _virtual as vds
from . import filters

__all__ = ["attrs", "base", "dataset", "datatype", "dims", "files", "filters", "group", "vds"]

# For `from h5quill._hl.dataset import Dataset`.
sys.modules.update({f"{__name__}.{name}": globals()[name] for name in __all__})
