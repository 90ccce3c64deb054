#include "core/model/external_file.h"

#include "core/base/url.h"
#include "core/io/block_cache.h"
#include "core/io/new_file.h"
#include "core/io/remote/location.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>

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

/* Whether `resolved` lies in `folder` or below it, with no hidden component on the way. */
static bool lies_within(const char *resolved, const char *folder) {
    char base[PATH_MAX];
    if (!folder || !realpath(folder, base)) return false;
    size_t length = strcmp(base, "/") == 0 ? 0 : strlen(base);
    return strncmp(resolved, base, length) == 0 && (resolved[length] == '/' || !resolved[length]) &&
           !strstr(resolved + length, "/.");
}

/* The folders from which raw data may come. Either may be NULL; a file in memory has no folder of its own. */
typedef struct {
    char *own, *prefix;
    bool allows_any;
} raw_folders;

/* Resolve symbolic links into `resolved`, which has PATH_MAX bytes, and fail unless the result may be read.
 */
static bool resolve_raw_path(const raw_folders *folders, const char *path, char *resolved, h5q_error *err) {
    if (!realpath(path, resolved)) {
        h5q_set_system_error(err, errno, H5Q_NO_ADDRESS);
        return false;
    }
    return folders->allows_any || lies_within(resolved, folders->own) ||
           lies_within(resolved, folders->prefix) ||
           h5q_fail_because(
               err, H5Q_LIMIT, H5Q_CAUSE_OUTSIDE_FOLDER,
               "it is hidden or lies outside the HDF5 file's folder; if you trust that file, allow "
               "this with --trust-external (trust_external in C and Python)");
}

/* libhdf5 seeks raw data in one place: under the prefix, or else in the current folder. With no prefix, a
 * file beside the one that names it is taken if that place has none that may be read. */
static bool find_raw_file(const h5q_file *from, const char *name, char *resolved, h5q_raw_choice *choice,
                          h5q_error *err) {
    const char *prefix = getenv("HDF5_EXTFILE_PREFIX");
    raw_folders folders = {.own = from->name[0] ? under_prefix(from, origin_variable, "", err) : NULL,
                           .prefix = prefix && *prefix ? under_prefix(from, prefix, "", err) : NULL,
                           .allows_any = from->set->options.trust_external};
    bool is_relative = name[0] != '/';
    char *usual = h5q_format(err, "%s%s", is_relative && folders.prefix ? folders.prefix : "", name);
    char *beside =
        is_relative && folders.own && !folders.prefix ? h5q_format(err, "%s%s", folders.own, name) : NULL;
    if (h5q_ok(err)) {
        bool has_usual = resolve_raw_path(&folders, usual, resolved, err);
        char other[PATH_MAX];
        h5q_error other_failure;
        bool has_other = beside && resolve_raw_path(&folders, beside, other, h5q_clear(&other_failure));
        if (has_usual && has_other && strcmp(resolved, other) != 0) *choice = H5Q_RAW_IN_CURRENT_FOLDER;
        if (!has_usual && has_other) {
            if (err->cause == H5Q_CAUSE_OUTSIDE_FOLDER) *choice = H5Q_RAW_BESIDE_FILE;
            memcpy(resolved, other, strlen(other) + 1);
            h5q_clear(err);
        }
        if (beside && err->code == H5Q_NOT_FOUND) *err = other_failure;
        if (!h5q_ok(err)) h5q_explain(err, "external raw data file %s", usual);
    }
    free(folders.own);
    free(folders.prefix);
    free(usual);
    free(beside);
    return h5q_ok(err);
}

h5q_store *h5q_open_raw_file(const h5q_file *from, const char *name, h5q_raw_choice *choice, h5q_error *err) {
    *choice = H5Q_RAW_ONLY_ONE;
    if (!is_allowed(from, name, err)) return NULL;
    if (from->set->remote) return open_remote_raw_file(from, name, err);
    char path[PATH_MAX];
    if (!find_raw_file(from, name, path, choice, err)) return NULL;
    /* Raw data never moves, so a writer is followed just by reading what is there. */
    bool follows = from->space.store->is_live || from->space.editor;
    h5q_store *store = h5q_file_store(path, err);
    if (store && (follows || h5q_check_same_as_before(from->set, path, h5q_pin_file_store(store), true, err)))
        return h5q_cached_store(store, err);
    h5q_close_store(store);
    h5q_explain(err, "external raw data file %s", name);
    return NULL;
}

/* A file that does not exist yet may be made wherever one could be read. */
int h5q_open_raw_file_to_write(const h5q_file *from, const char *name, h5q_error *err) {
    h5q_raw_choice choice;
    char path[PATH_MAX];
    if (!is_allowed(from, name, err)) return -1;
    const char *slash = strrchr(name, '/'), *last = slash ? slash + 1 : name;
    char *missing = NULL;
    bool may_be_made = last[0] != '.' || from->set->options.trust_external;
    if (!find_raw_file(from, name, path, &choice, err) && err->code == H5Q_NOT_FOUND && may_be_made) {
        char *folder = h5q_format(h5q_clear(err), "%.*s.", (int)(last - name), name);
        if (folder && find_raw_file(from, folder, path, &choice, err))
            missing = h5q_format(err, "%s/%s", path, last);
        free(folder);
    }
    if (!h5q_ok(err)) return -1;
    int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;
    int descriptor =
        missing ? open(missing, flags | O_CREAT, H5Q_ANYONE_READS_AND_WRITES) : open(path, flags);
    if (descriptor < 0) {
        h5q_set_system_error(err, errno, H5Q_NO_ADDRESS);
        h5q_explain(err, "external raw data file %s", name);
    }
    free(missing);
    return descriptor;
}
