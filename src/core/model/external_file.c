#include "core/model/external_file.h"

#include "core/base/url.h"
#include "core/io/block_cache.h"
#include "core/io/remote/location.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char origin_variable[] = "${ORIGIN}";

typedef struct {
    const h5q_file *from;
    const char *name;
    h5q_file *found;
    h5q_error *err; /* the first failure other than absence */
} search;

/* The length of the folder part of a path, with its slash. */
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

static bool is_allowed(const h5q_file *from, const char *name, h5q_error *err) {
    return !from->set->options.no_external ||
           h5q_fail(err, H5Q_LIMIT, H5Q_NO_ADDRESS, "%s is not opened, as external files are switched off",
                    name);
}

/* Takes `path`, which is NULL after a failed allocation. */
static void try_path(search *s, char *path, size_t anchor_length) {
    h5q_error err;
    if (path && !s->found) {
        s->found = h5q_file_named(s->from->set, (h5q_file_name){path, anchor_length}, h5q_clear(&err));
        if (!s->found && err.code != H5Q_NOT_FOUND && h5q_ok(s->err)) {
            *s->err = err;
            h5q_hide_secrets(path);
            h5q_explain(s->err, "%s", path + anchor_length);
        }
    }
    free(path);
}

static void try_beside(search *s, const char *path, size_t anchor_length) {
    try_path(s, h5q_format(s->err, "%.*s%s", folder_length(path), path, s->name), anchor_length);
}

static void try_each_folder(search *s, const char *list) {
    for (size_t length; *list; list += length + (list[length] == ':')) {
        length = strcspn(list, ":");
        if (length) try_path(s, h5q_format(s->err, "%.*s/%s", (int)length, list, s->name), 0);
    }
}

static bool starts_at_origin(const char *prefix) {
    return strncmp(prefix, origin_variable, strlen(origin_variable)) == 0;
}

/* A leading ${ORIGIN} stands for the folder of the file that names the other. */
static char *under_prefix(const h5q_file *from, const char *prefix, const char *name, h5q_error *err) {
    if (!starts_at_origin(prefix)) return h5q_format(err, "%s/%s", prefix, name);
    int length = folder_length(from->name);
    bool was_bare_name = (size_t)length == from->anchor_length;
    return h5q_format(err, "%.*s%s%s/%s", length, from->name, was_bare_name ? "./" : "",
                      prefix + strlen(origin_variable), name);
}

static void try_usual_places(search *s, h5q_purpose purpose) {
    const h5q_file *from = s->from;
    const char *prefix = getenv(purpose == H5Q_FOR_VIRTUAL ? "HDF5_VDS_PREFIX" : "HDF5_EXT_PREFIX");
    if (prefix) try_each_folder(s, prefix);
    if (prefix && *prefix && purpose == H5Q_FOR_VIRTUAL)
        try_path(s, under_prefix(from, prefix, s->name, s->err),
                 starts_at_origin(prefix) ? from->anchor_length : 0);
    try_beside(s, from->name, from->anchor_length);
    try_beside(s, "", 0);
    char resolved[PATH_MAX];
    if (!s->found && realpath(from->name, resolved)) try_beside(s, resolved, 0);
}

static void search_disk(search *s, h5q_purpose purpose) {
    if (s->name[0] == '/' || purpose == H5Q_FOR_REFERENCE) try_beside(s, "", 0);
    if (s->name[0] == '/') s->name += folder_length(s->name);
    try_usual_places(s, purpose);
}

h5q_file *h5q_open_external_file(const h5q_file *from, const char *name, h5q_purpose purpose,
                                 h5q_error *err) {
    if (!is_allowed(from, name, err)) return NULL;
    search s = {.from = from, .name = name, .err = err};
    if (from->set->remote)
        try_path(&s, h5q_name_beside(from->name, name, err), 0);
    else
        search_disk(&s, purpose);
    if (s.found && err->code != H5Q_NOMEM) {
        h5q_clear(err);
        return s.found;
    }
    h5q_release_file(s.found);
    h5q_set_error(err, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "the file %s was not found", name);
    return NULL;
}

static h5q_store *open_remote_raw_file(const h5q_file *from, const char *name, h5q_error *err) {
    char *url = h5q_name_beside(from->name, name, err);
    h5q_store *store = url ? h5q_remote_store(from->set->remote, url, err) : NULL;
    if (!store) h5q_explain(err, "external raw data file %s", name);
    free(url);
    return store;
}

/* Unlike other files, these are sought in one place: by default the current folder. */
h5q_store *h5q_open_raw_file(const h5q_file *from, const char *name, h5q_error *err) {
    if (!is_allowed(from, name, err)) return NULL;
    if (from->set->remote) return open_remote_raw_file(from, name, err);
    const char *prefix = getenv("HDF5_EXTFILE_PREFIX");
    char *path = prefix && *prefix && name[0] != '/' ? under_prefix(from, prefix, name, err)
                                                     : h5q_format(err, "%s", name);
    h5q_store *store = path ? h5q_file_store(path, err) : NULL;
    if (path && !store) h5q_explain(err, "external raw data file %s", path);
    free(path);
    return store ? h5q_cached_store(store, err) : NULL;
}

bool h5q_passes_over_raw_file(const h5q_file *from, const char *name) {
    const char *prefix = getenv("HDF5_EXTFILE_PREFIX");
    if (from->set->remote || from->set->options.no_external || name[0] == '/' || (prefix && *prefix))
        return false;
    h5q_error err;
    char *path = under_prefix(from, origin_variable, name, h5q_clear(&err));
    struct stat beside, here;
    bool is_beside = path && stat(path, &beside) == 0;
    free(path);
    return is_beside &&
           (stat(name, &here) != 0 || here.st_dev != beside.st_dev || here.st_ino != beside.st_ino);
}
