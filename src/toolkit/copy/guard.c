#include "toolkit/copy/guard.h"

#include "core/base/muting.h"
#include "core/base/url.h"
#include "core/model/file.h"
#include "toolkit/copy/named_files.h"

#include <stdlib.h>
#include <string.h>

static bool is_searching(const h5q_guard *guard) {
    return guard->is_active && h5q_ok(&guard->refusal);
}

static bool meet(h5q_guard *guard, const struct stat *file) {
    return h5q_map_add(&guard->met, (uint64_t)file->st_dev, file->st_ino, &guard->refusal);
}

void h5q_start_guard(h5q_guard *guard, const struct stat *output, const char *input, bool no_external) {
    *guard = (h5q_guard){.is_active = output != NULL, .no_external = no_external};
    h5q_clear(&guard->refusal);
    if (!output) return;
    guard->output = *output;
    if (h5q_is_url(input) || !input[0]) return;
    if (h5q_is_part_of(&guard->output, input, &guard->refusal))
        h5q_set_error(&guard->refusal, H5Q_INVALID, H5Q_NO_ADDRESS, "it is the input");
    struct stat status;
    if (stat(input, &status) == 0) meet(guard, &status);
}

void h5q_free_guard(h5q_guard *guard) {
    for (size_t i = 0; i < guard->queue.count; i++) free(((char **)guard->queue.items)[i]);
    h5q_vector_free(&guard->queue);
    h5q_map_free(&guard->met);
}

/* ---- Names ---- */

static bool refuse_unseen(h5q_guard *guard, const char *name) {
    return h5q_fail(&guard->refusal, H5Q_INVALID, H5Q_NO_ADDRESS,
                    "%s may take some of its contents from that file, and --no-external forbids looking; "
                    "remove the file first if you mean to replace it",
                    name);
}

static bool check_found_file(void *context, const h5q_found_file *found) {
    h5q_guard *guard = context;
    return !h5q_is_same_file(&guard->output, &found->status) ||
           h5q_fail(&guard->refusal, H5Q_INVALID, H5Q_NO_ADDRESS,
                    "the input takes some of its contents from that file");
}

static bool queue_found_file(void *context, const h5q_found_file *found) {
    h5q_guard *guard = context;
    if (!check_found_file(guard, found)) return false;
    if (!meet(guard, &found->status)) return h5q_ok(&guard->refusal);
    char *path = h5q_format(&guard->refusal, "%s", found->path);
    if (path && h5q_vector_add(&guard->queue, &path, sizeof path, &guard->refusal)) return true;
    free(path);
    return false;
}

/* A remote file can name only other remote files. */
static void guard_name(h5q_guard *guard, const char *from, const char *name, h5q_file_use use) {
    if (!is_searching(guard) || h5q_is_url(from)) return;
    h5q_find_named_files(from, name, use, use == H5Q_RAW_DATA_FILE ? check_found_file : queue_found_file,
                         guard, &guard->refusal);
}

void h5q_guard_storage(h5q_guard *guard, const char *from, const h5q_storage *storage) {
    for (size_t i = 0; i < storage->external_count; i++)
        guard_name(guard, from, storage->externals[i].name, H5Q_RAW_DATA_FILE);
    const char *previous = ".";
    for (size_t i = 0; i < storage->mapping_count; i++) {
        const char *name = storage->mappings[i].file;
        if (strcmp(name, ".") != 0 && strcmp(name, previous) != 0)
            guard_name(guard, from, name, H5Q_SOURCE_FILE);
        previous = name;
    }
}

void h5q_guard_link(h5q_guard *guard, const char *from, const h5q_entry *link) {
    if (link->link == H5Q_EXTERNAL_LINK) guard_name(guard, from, link->target_file, H5Q_LINKED_FILE);
}

/* ---- Whole files ---- */

typedef struct {
    h5q_guard *guard;
    const h5q_file *file;
} file_search;

static h5q_walk_choice guard_visit(void *context, const h5q_visit *visit) {
    const file_search *search = context;
    h5q_guard_link(search->guard, search->file->name, visit->link);
    const h5q_storage *storage = visit->object ? h5q_describe(visit->object)->storage : NULL;
    if (storage) h5q_guard_storage(search->guard, search->file->name, storage);
    return is_searching(search->guard) ? H5Q_WALK_INTO : H5Q_WALK_STOP;
}

/* A virtual dataset with unlimited mappings does not open unless its sources may be opened. */
static void take_fault(void *context, const char *path, const h5q_error *cause) {
    h5q_guard *guard = ((const file_search *)context)->guard;
    if (cause->code == H5Q_NOMEM) guard->refusal = *cause;
    if (cause->code == H5Q_LIMIT && guard->no_external) refuse_unseen(guard, path);
}

static void search_file(h5q_guard *guard, h5q_file *file) {
    file_search search = {guard, file};
    h5q_visitor visitor = {.size = sizeof visitor,
                           .context = &search,
                           .enter = guard_visit,
                           .fault = take_fault,
                           .order = H5Q_AS_STORED};
    h5q_error cause;
    h5q_object *root = h5q_open_object(file, "/", &cause);
    if (root) h5q_walk_group(root, &visitor, &cause);
    if (cause.code == H5Q_NOMEM) guard->refusal = cause;
    h5q_close_object(root);
}

void h5q_guard_file(h5q_guard *guard, h5q_file *file) {
    if (!is_searching(guard) || h5q_is_url(file->name)) return;
    bool has_warned, *earlier = h5q_mute_warnings(&has_warned); /* they come when it is copied */
    search_file(guard, file);
    h5q_mute_warnings(earlier);
}

bool h5q_check_guard(h5q_guard *guard, h5q_error *err) {
    while (is_searching(guard) && guard->queue.count) {
        char *path = ((char **)guard->queue.items)[--guard->queue.count];
        h5q_error cause;
        h5q_clear(&cause);
        h5q_file *file = guard->no_external ? NULL : h5q_open(path, NULL, &cause);
        if (guard->no_external) refuse_unseen(guard, path);
        if (cause.code == H5Q_NOMEM) guard->refusal = cause;
        if (file) search_file(guard, file);
        h5q_close(file);
        free(path);
    }
    if (!h5q_ok(&guard->refusal)) *err = guard->refusal;
    return h5q_ok(&guard->refusal);
}

bool h5q_check_output(h5q_file *input, const struct stat *output, bool is_hdf5, h5q_error *err) {
    bool no_external = input->set->options.no_external;
    h5q_guard guard;
    h5q_start_guard(&guard, output, input->name, no_external && is_hdf5);
    h5q_guard_file(&guard, input);
    if (is_hdf5 || !no_external)
        h5q_check_guard(&guard, err);
    else if (!h5q_ok(&guard.refusal))
        *err = guard.refusal;
    h5q_free_guard(&guard);
    return h5q_ok(err);
}
