#include "cli/commands/export/destination.h"

#include "cli/input/overwrite.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- What must not be overwritten ---- */

static bool is_same(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_named(const struct stat *file, const char *name) {
    struct stat other;
    return stat(name, &other) == 0 && is_same(file, &other);
}

static bool is_open_as(const struct stat *file, int descriptor) {
    struct stat other;
    return fstat(descriptor, &other) == 0 && is_same(file, &other);
}

static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

static bool holds_raw_data(const struct stat *file, const data_view *view) {
    if (view->kind != VIEW_ARRAY) return false;
    const h5q_info *dataset = h5q_describe(view->source);
    const char *owner = h5q_describe_file(dataset->file)->name;
    h5q_textbuf beside = {0};
    bool holds = false;
    for (size_t i = 0; i < dataset->storage->external_count && !holds; i++, beside.size = 0) {
        const char *name = dataset->storage->externals[i].name;
        h5q_text_append(&beside, owner, folder_length(owner));
        h5q_text_add(&beside, name);
        holds = is_named(file, name) || is_named(file, h5q_text_string(&beside));
    }
    h5q_text_free(&beside);
    return holds;
}

static bool is_input(const struct stat *file, const char *name, const export_job *job) {
    for (size_t i = 0; i < job->input_count; i++)
        if (holds_raw_data(file, job->inputs[i].view)) return true;
    return is_named(file, job->reporter->file) || (name && would_overwrite_input(name, job->reporter->file));
}

bool would_replace_values(const char *name, const data_view *view) {
    struct stat file;
    return name && stat(name, &file) == 0 && holds_raw_data(&file, view);
}

/* ---- Opening and closing ---- */

static bool fail(const destination *d, const char *cause) {
    complain("cannot write to %s: %s", d->name, cause);
    return false;
}

static bool start_new_file(destination *d) {
    h5q_error error;
    if (!h5q_start_new_file(&d->file, d->name, true, h5q_clear(&error))) {
        h5q_close_new_file(&d->file);
        return fail(d, error.what);
    }
    d->file.skips_sync = true; /* an export can be made again, so it is not worth the wait for the disk */
    d->is_new_file = true;
    d->out.descriptor = d->file.descriptor;
    return true;
}

bool open_destination(destination *d, const char *name, const export_job *job) {
    bool is_standard = !name || strcmp(name, "-") == 0;
    *d = (destination){.out.descriptor = STDOUT_FILENO, .name = is_standard ? "standard output" : name};
    struct stat file;
    if ((is_standard ? fstat(STDOUT_FILENO, &file) : stat(name, &file)) != 0)
        return errno == ENOENT && !is_standard ? start_new_file(d) : fail(d, strerror(errno));
    if (S_ISREG(file.st_mode) && is_input(&file, is_standard ? NULL : name, job))
        return fail(d, "it is the input");
    if (is_standard || is_open_as(&file, STDOUT_FILENO)) return true;
    if (S_ISREG(file.st_mode))
        return would_overwrite_hdf5(name) ? fail(d, "it is an HDF5 file, and may be part of the input")
                                          : start_new_file(d);
    /* A pipe or a device cannot be replaced. */
    d->out.descriptor = open(name, O_WRONLY);
    return d->out.descriptor >= 0 || fail(d, strerror(errno));
}

bool close_destination(destination *d, bool is_complete) {
    if (!is_complete) d->out.buffer.size = 0;
    is_complete &= finish_output(&d->out, d->name);
    if (d->is_new_file) {
        h5q_error error;
        if (is_complete && !h5q_publish_new_file(&d->file, h5q_clear(&error)))
            is_complete = fail(d, error.what);
        h5q_close_new_file(&d->file);
    } else if (d->out.descriptor != STDOUT_FILENO && close(d->out.descriptor) != 0 && is_complete) {
        is_complete = fail(d, strerror(errno));
    }
    return is_complete;
}
