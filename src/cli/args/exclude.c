#include "cli/args/exclude.h"

#include "cli/text/memory.h"
#include "core/base/error.h"
#include "toolkit/text/glob.h"

bool is_excluded(const h5q_vector *globs, const char *name, const char *escaped_path) {
    for (size_t i = 0; i < globs->count; i++) {
        const char *glob = ((const char *const *)globs->items)[i];
        h5q_error error;
        if (h5q_fits_glob(glob, name) || h5q_path_fits_glob(glob, escaped_path, h5q_clear(&error)))
            return true;
        if (!h5q_ok(&error)) out_of_memory();
    }
    return false;
}
