#include "cli/report/destination.h"

#include "cli/input/overwrite.h"
#include "toolkit/copy/guard.h"
#include "toolkit/copy/named_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail(const destination *d, const char *cause) {
    complain("cannot write to %s: %s", d->name, cause);
    return false;
}

static bool is_open_as(const struct stat *file, int descriptor) {
    struct stat other;
    return fstat(descriptor, &other) == 0 && h5q_is_same_file(file, &other);
}

static bool spares_input(const destination *d, const struct stat *file, bool is_hdf5,
                         destination_rules input) {
    if (strcmp(input.name, "-") == 0 && is_open_as(file, STDIN_FILENO)) return fail(d, "it is the input");
    h5q_error error;
    return h5q_check_output(input.file, file, is_hdf5, h5q_clear(&error)) || fail(d, error.what);
}

static bool start_new_file(destination *d, destination_rules input) {
    h5q_error error;
    if (!h5q_start_new_file(&d->file, d->name, true, h5q_clear(&error))) {
        h5q_close_new_file(&d->file);
        return fail(d, error.what);
    }
    h5q_restrict_new_file(&d->file, input.name);
    d->file.skips_sync = true; /* an export can be made again, so it is not worth the wait for the disk */
    d->is_new_file = true;
    d->out.descriptor = d->file.descriptor;
    return true;
}

bool open_destination(destination *d, const char *name, destination_rules input) {
    bool is_standard = !name || strcmp(name, "-") == 0;
    *d = (destination){.out.descriptor = STDOUT_FILENO, .name = is_standard ? "standard output" : name};
    struct stat file;
    if ((is_standard ? fstat(STDOUT_FILENO, &file) : stat(name, &file)) != 0)
        return errno == ENOENT && !is_standard ? start_new_file(d, input) : fail(d, strerror(errno));
    bool is_regular = S_ISREG(file.st_mode), is_hdf5 = !is_standard && would_overwrite_hdf5(name);
    if (is_regular && file.st_size > 0 && !spares_input(d, &file, is_hdf5, input)) return false;
    if (is_standard || is_open_as(&file, STDOUT_FILENO)) return true;
    if (is_hdf5 && !input.force)
        return fail(d,
                    "it is an HDF5 or netCDF file; --force replaces it, and all that it now holds is lost");
    if (is_regular) return start_new_file(d, input);
    /* A pipe or a device cannot be replaced. */
    d->out.descriptor = open(name, O_WRONLY);
    return d->out.descriptor >= 0 || fail(d, strerror(errno));
}

bool close_destination(destination *d, bool is_complete) {
    if (!is_complete) d->out.buffer.size = 0;
    is_complete &= finish_output(&d->out, d->name);
    if (d->is_new_file) {
        h5q_error error;
        if (is_complete && !h5q_publish_new_file(&d->file, h5q_clear(&error)))
            is_complete = fail(d, error.what);
        h5q_close_new_file(&d->file);
    } else if (d->out.descriptor != STDOUT_FILENO && close(d->out.descriptor) != 0 && is_complete) {
        is_complete = fail(d, strerror(errno));
    }
    return is_complete;
}
