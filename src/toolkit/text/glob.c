#include "toolkit/text/glob.h"

#include "core/base/memory.h"
#include "core/model/path_names.h"
#include "toolkit/text/utf8_locale.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

bool h5q_fits_glob(const char *pattern, const char *name) {
    if (strcmp(pattern, name) == 0) return true;
    locale_t before = uselocale(h5q_utf8_locale());
    bool is_fit = fnmatch(pattern, name, 0) == 0;
    uselocale(before);
    return is_fit;
}

/* A glob has its own escapes, among them the one for a slash, so it is held against the names as stored. */
bool h5q_path_fits_glob(const char *pattern, const char *escaped_path, h5q_error *err) {
    /* The second terminator leaves room for a slash at the end. */
    char *path = h5q_format(err, "%s%c", escaped_path, '\0');
    if (!path) return false;
    h5q_unescape_name(path);
    bool is_fit = h5q_fits_glob(pattern, path) || h5q_fits_glob(pattern, path + 1);
    if (!is_fit && *pattern && pattern[strlen(pattern) - 1] == '/') {
        memcpy(path + strlen(path), "/", 2);
        is_fit = h5q_fits_glob(pattern, path) || h5q_fits_glob(pattern, path + 1);
    }
    free(path);
    return is_fit;
}
