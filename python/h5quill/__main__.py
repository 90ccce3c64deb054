"""`python -m h5quill` is the h5quill program, for an environment whose scripts are not on the PATH."""
import os
import signal
import sys

if __name__ == "__main__":
    # Python ignores these signals, and the program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "_program"), ["h5quill", *sys.argv[1:]])
