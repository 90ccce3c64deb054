"""What `import h5py` finds in the child processes of one that has called h5quill.install_as_h5py()."""
import importlib
import importlib.util
import os
import sys

del sys.modules[__name__]
if importlib.util.find_spec("h5quill"):
    importlib.import_module("h5quill").install_as_h5py()
else:
    # The child is another installation of Python, which keeps its own h5py.
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    importlib.import_module("h5py")
