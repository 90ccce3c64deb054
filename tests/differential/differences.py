"""Where h5quill differs from h5dump on purpose; docs/compatibility.md gives the reasons."""


def h5dump_gave_up(done):
    return done.returncode < 0


def without_deliberate(text):
    return text
