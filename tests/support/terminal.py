"""Running the program under test on a terminal."""
import fcntl
import os
import pty
import struct
import subprocess
import termios

from harness import PROGRAM


def on_terminal(*args, columns=80, colour=False, lines=24, depth=""):
    """All that the program writes to a terminal, without the progress that a slow machine may show."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", lines, columns, 0, 0))
    env = {**os.environ, "TERM": "xterm", "COLORTERM": depth, "NO_COLOR": "" if colour else "1"}
    shown = b""
    with subprocess.Popen([PROGRAM, *map(str, args)], stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        try:
            while data := os.read(ours, 65536):
                shown += data
        except OSError:  # how Linux says that the other side has closed
            pass
    os.close(ours)
    return "\n".join(line.split("\r\033[K")[-1] for line in shown.decode().split("\r\n"))
