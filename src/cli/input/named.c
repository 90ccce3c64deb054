#include "cli/input/named.h"

#include "base/error.h"
#include "text/suggestion.h"

#include <sys/stat.h>

static bool is_file_on_disk(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

h5q_object *open_named(h5q_file *file, const char *path, reporter *r) {
    h5q_error error;
    h5q_object *object = h5q_open_object(file, path, &error);
    if (object) return object;
    /* The command may have put a slash in front of what the user wrote. */
    if (error.code == H5Q_NOT_FOUND && (is_file_on_disk(path) || is_file_on_disk(path + (path[0] == '/')))) {
        h5q_error missing = error;
        h5q_set_error(
            h5q_clear(&error), H5Q_NOT_FOUND, H5Q_NO_ADDRESS,
            "%s; that is a file on disk, but one file is expected (two for diff), then a path in it",
            missing.what);
    }
    if (error.code == H5Q_NOT_FOUND) suggest_path(file, path, &error);
    report_error(r, path, &error);
    return NULL;
}
