#include "cli/input/standard_input.h"

#include "cli/text/memory.h"
#include "cli/text/output.h"
#include "core/base/error.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns 0 or an errno value. */
static int copy_input(int descriptor) {
    enum { STEP = 1 << 20 };
    output copy = {.descriptor = descriptor};
    for (ssize_t got = 1; got > 0 && !copy.failure; output_flush(&copy)) {
        got = read(STDIN_FILENO, must_reserve(&copy.buffer, STEP), STEP);
        if (got < 0)
            copy.failure = errno;
        else
            copy.buffer.size = (size_t)got;
    }
    h5q_text_free(&copy.buffer);
    return copy.failure;
}

/* HDF5 needs random access, and a stream may not fit in memory: a nameless file takes the stream's place. */
static bool spool_input(h5q_error *error) {
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder) folder = "/tmp";
    h5q_textbuf name = {0};
    h5q_text_printf(&name, "%s/h5quill-XXXXXX", folder);
    h5q_text_char(&name, '\0');
    int descriptor = mkstemp(name.data);
    int failure = descriptor < 0 || unlink(name.data) != 0 ? errno : copy_input(descriptor);
    if (!failure && (lseek(descriptor, 0, SEEK_SET) != 0 || dup2(descriptor, STDIN_FILENO) < 0))
        failure = errno;
    if (descriptor >= 0) close(descriptor);
    h5q_text_free(&name);
    if (!failure) return true;
    h5q_set_system_error(error, failure, H5Q_NO_ADDRESS);
    h5q_explain(error, "cannot copy standard input to a temporary file in %s", folder);
    return false;
}

bool make_input_seekable(h5q_error *error) {
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0 || isatty(STDIN_FILENO))
        return h5q_fail(error, H5Q_IO, H5Q_NO_ADDRESS, "standard input is neither a file nor a pipe");
    if (S_ISREG(status.st_mode) && lseek(STDIN_FILENO, 0, SEEK_CUR) == 0) return true;
    return spool_input(error);
}
