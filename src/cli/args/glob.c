#include "cli/args/glob.h"

#include "cli/text/text.h"
#include "cli/text/utf8_locale.h"
#include "core/model/path_names.h"

#include <fnmatch.h>

bool fits_glob(const char *pattern, const char *name) {
    if (strcmp(pattern, name) == 0) return true;
    locale_t before = uselocale(utf8_locale());
    bool is_fit = fnmatch(pattern, name, 0) == 0;
    uselocale(before);
    return is_fit;
}

/* A glob has its own escapes, among them the one for a slash, so it is held against the names as stored. */
bool path_fits_glob(const char *pattern, const char *escaped_path) {
    text path = {0};
    text_add(&path, escaped_path);
    text_string(&path);
    h5q_unescape_name(path.data);
    path.size = strlen(path.data);
    bool is_fit = fits_glob(pattern, path.data) || fits_glob(pattern, path.data + 1);
    if (!is_fit && *pattern && pattern[strlen(pattern) - 1] == '/') {
        text_char(&path, '/');
        is_fit = fits_glob(pattern, text_string(&path)) || fits_glob(pattern, path.data + 1);
    }
    text_free(&path);
    return is_fit;
}
