"""h5py's classes print as `h5py._hl.group.Group` and the like, so many programs name them that way."""
from . import _attributes as attrs
from . import _base as base
from . import _dataset as dataset
from . import _datatype as datatype
from . import _file as files
from . import _group as group

__all__ = ["attrs", "base", "dataset", "datatype", "files", "group"]
