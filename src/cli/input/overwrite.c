#include "cli/input/overwrite.h"

#include "h5quill.h"
#include "toolkit/text/text.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* A glob for the name, in which a family's conversion stands for any number. */
static void append_pattern(h5q_textbuf *pattern, const char *name, bool is_family) {
    for (; *name; name++) {
        const char *conversion = name + 1 + strspn(name + 1, "0123456789");
        if (is_family && *name == '%' && *conversion && strchr("diu", *conversion)) {
            h5q_text_add(pattern, "[ 0-9]*");
            name = conversion;
            continue;
        }
        if (strchr("*?[\\", *name)) h5q_text_char(pattern, '\\');
        h5q_text_char(pattern, *name);
    }
}

static bool is_among(const struct stat *file, const char *name, bool is_family, const char *suffix) {
    h5q_textbuf pattern = {0};
    append_pattern(&pattern, name, is_family);
    h5q_text_add(&pattern, suffix);
    glob_t matches = {0};
    glob(h5q_text_string(&pattern), GLOB_NOSORT, NULL, &matches);
    bool is_found = false;
    struct stat match;
    for (size_t i = 0; i < matches.gl_pathc; i++)
        is_found |= stat(matches.gl_pathv[i], &match) == 0 && is_same_file(file, &match);
    globfree(&matches);
    h5q_text_free(&pattern);
    return is_found;
}

static bool is_regular_file(const char *path, struct stat *status) {
    return stat(path, status) == 0 && S_ISREG(status->st_mode);
}

bool would_overwrite_input(const char *output, const char *input) {
    struct stat file, named;
    if (!is_regular_file(output, &file)) return false;
    if ((strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &named) : stat(input, &named)) == 0 &&
        is_same_file(&file, &named))
        return true;
    return is_among(&file, input, true, "") || is_among(&file, input, false, "-[mrsbglo].h5") ||
           is_among(&file, input, false, ".onion");
}

bool would_overwrite_hdf5(const char *output) {
    struct stat status;
    if (!is_regular_file(output, &status)) return false;
    h5q_file *file = h5q_open(output, NULL, NULL);
    h5q_close(file);
    return file;
}
