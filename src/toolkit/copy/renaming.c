/* The names of other files in a copy that lies in another folder than its original. Readers seek a relative
 * name beside the file that holds it, so each name is changed to lead to the same file as before. */
#include "core/base/url.h"
#include "toolkit/copy/copier.h"
#include "toolkit/text/text.h"

#include <limits.h>
#include <stdlib.h>

typedef struct {
    bool is_found;
    char folder[PATH_MAX]; /* absolute, with no symbolic link in it */
    const char *name;
} location;

bool h5q_resolve_folder_of(const char *path, char *resolved, h5q_error *err) {
    char *folder = h5q_format(err, "%.*s.", h5q_folder_length(path), path);
    bool is_resolved = folder && realpath(folder, resolved);
    free(folder);
    return is_resolved;
}

static bool take_first(void *context, const h5q_found_file *found) {
    location *where = context;
    where->name = found->name;
    where->is_found = realpath(found->folder[0] ? found->folder : ".", where->folder);
    return false;
}

/* If the original is a symbolic link, readers also search beside the file that it leads to. */
static bool is_beside_original(const h5q_copier *copier, h5q_error *err) {
    const char *own = copier->output.folder;
    char folder[PATH_MAX], file[PATH_MAX];
    if (!h5q_resolve_folder_of(copier->file->name, folder, err) || strcmp(folder, own) != 0) return false;
    return !realpath(copier->file->name, file) ||
           (h5q_resolve_folder_of(file, folder, err) && strcmp(folder, own) == 0);
}

/* The way from one absolute folder to another, with a slash at its end unless it is empty. Two folders that
 * share only the root will hardly be moved together, so the way between them is absolute. */
static void append_route(h5q_textbuf *route, const char *from, const char *to) {
    size_t shared = 0;
    for (size_t i = 0;; i++) {
        if ((from[i] == '/' || !from[i]) && (to[i] == '/' || !to[i])) shared = i;
        if (from[i] != to[i] || !from[i]) break;
    }
    if (shared > 0) {
        for (from += shared; *from; from++)
            if (*from == '/') h5q_text_add(route, "../");
        to += shared + (to[shared] == '/');
    }
    h5q_text_add(route, to);
    if (*to && to[strlen(to) - 1] != '/') h5q_text_char(route, '/');
}

static void warn_once(h5q_copier *copier, const char *name, const char *problem) {
    if (copier->has_warned_of_names) return;
    copier->has_warned_of_names = true;
    h5q_error warning;
    h5q_set_error(h5q_clear(&warning), H5Q_INVALID, H5Q_NO_ADDRESS,
                  "it names other files, such as %s, %s; repack --inline takes their contents in", name,
                  problem);
    h5q_give_warning(&copier->file->space, &warning);
}

const char *h5q_name_for_copy(h5q_copier *copier, const char *name, h5q_file_use use, h5q_error *err) {
    const char *original = copier->file->name;
    if (!original[0] || h5q_is_url(original)) {
        if (name[0] != '/') warn_once(copier, name, "which the copy will seek beside itself");
        return name;
    }
    if (!copier->output.folder) return name;
    if (!copier->knows_folder) copier->is_beside_original = is_beside_original(copier, err);
    copier->knows_folder = true;
    if (copier->is_beside_original) return name;

    location where = {.name = name};
    h5q_find_named_files(original, name, use, take_first, &where, err);
    if (where.name[0] == '/') return name;
    /* A file that is missing now is expected to appear beside the original. */
    if (!where.is_found && (use == H5Q_RAW_DATA_FILE || !h5q_resolve_folder_of(original, where.folder, err)))
        return name;

    /* A link that leads nowhere gives an error, but a source that is not found would read as the fill value.
     */
    if (copier->settings->keeps_file_names && (use != H5Q_SOURCE_FILE || !where.is_found)) {
        if (where.is_found && use == H5Q_LINKED_FILE)
            warn_once(copier, name, "which the copy will seek beside itself");
        return name;
    }

    const char *own = copier->output.folder;
    size_t length = strlen(own);
    bool is_below =
        strncmp(where.folder, own, length) == 0 && (!where.folder[length] || where.folder[length] == '/');
    if (use == H5Q_RAW_DATA_FILE && !is_below)
        warn_once(copier, name,
                  "whose raw data will lie outside the copy's folder and need --trust-external");

    /* libhdf5 takes the name of a raw data file from the current folder, so only an absolute one is safe. */
    h5q_textbuf route = {0}, renamed = {0};
    append_route(&route, use == H5Q_RAW_DATA_FILE ? "/" : own, where.folder);
    for (const char *at = h5q_text_string(&route); *at; at++) {
        if (*at == '%' && use == H5Q_SOURCE_FILE) h5q_text_char(&renamed, '%');
        h5q_text_char(&renamed, *at);
    }
    h5q_text_add(&renamed, where.name);
    const char *kept = h5q_text_is_whole(&route, err) && h5q_text_is_whole(&renamed, err)
                           ? h5q_arena_copy(&copier->names, renamed.data, renamed.size, err)
                           : NULL;
    h5q_text_free(&route);
    h5q_text_free(&renamed);
    return kept ? kept : name;
}

bool h5q_rename_files_of(h5q_copier *copier, h5q_storage *storage, h5q_error *err) {
    if (storage->external_count) {
        size_t size = storage->external_count * sizeof *storage->externals;
        h5q_external *externals = (void *)h5q_arena_copy(&copier->names, storage->externals, size, err);
        if (!externals) return false;
        for (size_t i = 0; i < storage->external_count; i++)
            externals[i].name = h5q_name_for_copy(copier, externals[i].name, H5Q_RAW_DATA_FILE, err);
        storage->externals = externals;
    }
    if (storage->mapping_count) {
        const h5q_mapping *own = storage->mappings;
        size_t size = storage->mapping_count * sizeof *own;
        h5q_mapping *mappings = (void *)h5q_arena_copy(&copier->names, own, size, err);
        if (!mappings) return false;
        for (size_t i = 0; i < storage->mapping_count; i++) {
            if (i && strcmp(own[i].file, own[i - 1].file) == 0)
                mappings[i].file = mappings[i - 1].file;
            else if (!h5q_is_own_file(&own[i]))
                mappings[i].file = h5q_name_for_copy(copier, own[i].file, H5Q_SOURCE_FILE, err);
        }
        storage->mappings = mappings;
    }
    return h5q_ok(err);
}
