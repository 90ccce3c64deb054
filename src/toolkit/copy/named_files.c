#include "toolkit/copy/named_files.h"

#include "core/base/memory.h"
#include "toolkit/text/text.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    h5q_file_use use;
    h5q_found_file_fn *visit;
    void *context;
    bool has_ended;
    h5q_error *err;
} search;

int h5q_folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* ---- In one folder ---- */

static void append_literal(h5q_textbuf *pattern, char c) {
    if (strchr("*?[\\", c)) h5q_text_char(pattern, '\\');
    h5q_text_char(pattern, c);
}

/* A virtual source's %b stands for any number, as does a family's conversion if `is_family` is set. */
static void append_name(h5q_textbuf *pattern, const char *name, h5q_file_use use, bool is_family) {
    for (; *name; name++) {
        if (use == H5Q_SOURCE_FILE && name[0] == '%' && name[1] == 'b') {
            h5q_text_add(pattern, "[0-9]*");
            name++;
            continue;
        }
        if (use == H5Q_SOURCE_FILE && name[0] == '%' && name[1] == '%') name++;
        const char *conversion = name + 1 + strspn(name + 1, "0123456789");
        if (is_family && *name == '%' && *conversion && strchr("diu", *conversion)) {
            h5q_text_add(pattern, "[ 0-9]*");
            name = conversion;
            continue;
        }
        append_literal(pattern, *name);
    }
}

/* Returns whether any file matched. */
static bool visit_matches(search *s, const char *folder, bool is_family, const char *suffix) {
    h5q_textbuf pattern = {0};
    for (const char *at = folder; *at; at++) append_literal(&pattern, *at);
    append_name(&pattern, s->name, s->use, is_family);
    h5q_text_add(&pattern, suffix);
    glob_t matches = {0};
    if (glob(h5q_text_string(&pattern), GLOB_NOSORT, NULL, &matches) == GLOB_NOSPACE) h5q_text_fail(&pattern);
    s->has_ended |= !h5q_text_is_whole(&pattern, s->err);

    bool has_matched = false;
    for (size_t i = 0; i < matches.gl_pathc && !s->has_ended; i++) {
        h5q_found_file found = {.folder = folder, .name = s->name, .path = matches.gl_pathv[i]};
        if (stat(found.path, &found.status) != 0 || !S_ISREG(found.status.st_mode)) continue;
        has_matched = true;
        s->has_ended = !s->visit(s->context, &found);
    }
    globfree(&matches);
    h5q_text_free(&pattern);
    return has_matched;
}

static void visit_members(search *s, const char *folder) {
    static const char *const suffixes[] = {"-m.h5", "-r.h5", "-s.h5", "-b.h5", "-g.h5", "-l.h5", "-o.h5"};
    if (strchr(s->name, '%')) visit_matches(s, folder, true, "");
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++)
        visit_matches(s, folder, false, suffixes[i]);
}

static void search_folder(search *s, const char *folder) {
    if (!s->has_ended && !visit_matches(s, folder, false, "") && s->use != H5Q_RAW_DATA_FILE)
        visit_members(s, folder);
}

/* ---- In all folders ---- */

static void search_beside(search *s, const char *path) {
    char *folder = h5q_format(s->err, "%.*s", h5q_folder_length(path), path);
    if (folder) search_folder(s, folder);
    free(folder);
}

/* The variable lists folders, in which a leading ${ORIGIN} stands for the folder of the file `from`. */
static void search_prefixes(search *s, const char *from) {
    static const char origin[] = "${ORIGIN}";
    static const char *const variables[] = {[H5Q_LINKED_FILE] = "HDF5_EXT_PREFIX",
                                            [H5Q_SOURCE_FILE] = "HDF5_VDS_PREFIX",
                                            [H5Q_RAW_DATA_FILE] = "HDF5_EXTFILE_PREFIX"};
    const char *list = getenv(variables[s->use]);
    while (list && *list) {
        bool has_origin = strncmp(list, origin, strlen(origin)) == 0;
        if (has_origin) list += strlen(origin);
        int length = (int)strcspn(list, ":");
        char *folder = has_origin
                           ? h5q_format(s->err, "%.*s./%.*s/", h5q_folder_length(from), from, length, list)
                           : h5q_format(s->err, "%.*s/", length, list);
        if (folder && (length || has_origin)) search_folder(s, folder);
        free(folder);
        list += length + (list[length] == ':');
    }
}

void h5q_find_named_files(const char *from, const char *name, h5q_file_use use, h5q_found_file_fn *visit,
                          void *context, h5q_error *err) {
    search s = {.name = name, .use = use, .visit = visit, .context = context, .err = err};
    if (name[0] == '/') {
        search_folder(&s, "");
        if (use == H5Q_RAW_DATA_FILE) return;
        s.name += h5q_folder_length(name);
    }
    search_prefixes(&s, from);
    /* libhdf5 seeks raw data in the current folder only, but users go to the file's folder to read it. */
    if (use == H5Q_RAW_DATA_FILE) search_folder(&s, "");
    search_beside(&s, from);
    if (use != H5Q_RAW_DATA_FILE) search_folder(&s, "");
    char resolved[PATH_MAX];
    if (!s.has_ended && realpath(from, resolved)) search_beside(&s, resolved);
}

void h5q_find_parts(const char *name, h5q_found_file_fn *visit, void *context, h5q_error *err) {
    search s = {.name = name, .use = H5Q_LINKED_FILE, .visit = visit, .context = context, .err = err};
    visit_matches(&s, "", false, "");
    visit_matches(&s, "", false, ".onion");
    visit_members(&s, "");
}

/* The context points at the file that is sought, and then at NULL once that is found. */
static bool seek_file(void *context, const h5q_found_file *found) {
    const struct stat **sought = context;
    if (h5q_is_same_file(*sought, &found->status)) *sought = NULL;
    return *sought;
}

bool h5q_is_part_of(const struct stat *file, const char *name, h5q_error *err) {
    h5q_find_parts(name, seek_file, &file, err);
    return !file || !h5q_ok(err);
}
