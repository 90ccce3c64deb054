#include "cli/export/destination.h"

#include "cli/input/overwrite.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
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

static bool holds_raw_data(const struct stat *file, const h5q_info *dataset) {
    const char *owner = h5q_describe_file(dataset->file)->name;
    text beside = {0};
    bool holds = false;
    for (size_t i = 0; i < dataset->storage->external_count && !holds; i++, beside.size = 0) {
        const char *name = dataset->storage->externals[i].name;
        text_append(&beside, owner, folder_length(owner));
        text_add(&beside, name);
        holds = is_named(file, name) || is_named(file, text_string(&beside));
    }
    text_free(&beside);
    return holds;
}

static bool is_input(const struct stat *file, const char *name, const export_job *job) {
    for (size_t i = 0; i < job->input_count; i++)
        if (holds_raw_data(file, job->inputs[i].info)) return true;
    return is_named(file, job->reporter->file) || (name && would_overwrite_input(name, job->reporter->file));
}

/* ---- The temporary file ---- */

static text temporary;
static volatile sig_atomic_t has_temporary;

static void remove_temporary(void) {
    if (has_temporary) unlink(temporary.data);
    has_temporary = false;
}

static void on_signal(int number) {
    remove_temporary();
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_on_signals(void) {
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXFSZ};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
        if (signal(fatal[i], on_signal) == SIG_IGN) signal(fatal[i], SIG_IGN);
}

static mode_t default_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static bool fail(const destination *d, const char *cause) {
    complain("cannot write to %s: %s", d->name, cause);
    return false;
}

/* `existing` is NULL for a new file. A symbolic link keeps pointing at the result. */
static bool open_temporary(destination *d, const struct stat *existing) {
    if (existing && access(d->name, W_OK) != 0) return fail(d, strerror(errno));
    d->target = existing ? realpath(d->name, NULL) : strdup(d->name);
    if (!d->target) return fail(d, strerror(errno));
    text_append(&temporary, d->target, folder_length(d->target));
    text_add(&temporary, ".h5quill-XXXXXX");
    text_string(&temporary);
    remove_on_signals();
    d->out.descriptor = mkstemp(temporary.data);
    has_temporary = d->out.descriptor >= 0;
    if (has_temporary) {
        fchmod(d->out.descriptor, existing ? existing->st_mode & 0777 : default_mode());
        return true;
    }
    fail(d, strerror(errno));
    return close_destination(d, false);
}

bool open_destination(destination *d, const char *name, const export_job *job) {
    bool is_standard = !name || strcmp(name, "-") == 0;
    *d = (destination){.out.descriptor = STDOUT_FILENO, .name = is_standard ? "standard output" : name};
    struct stat file;
    if ((is_standard ? fstat(STDOUT_FILENO, &file) : stat(name, &file)) != 0)
        return errno == ENOENT && !is_standard ? open_temporary(d, NULL) : fail(d, strerror(errno));
    if (S_ISREG(file.st_mode) && is_input(&file, is_standard ? NULL : name, job))
        return fail(d, "it is the input");
    if (is_standard || is_open_as(&file, STDOUT_FILENO)) return true;
    if (S_ISREG(file.st_mode))
        return would_overwrite_hdf5(name) ? fail(d, "it is an HDF5 file, and may be part of the input")
                                          : open_temporary(d, &file);
    /* A pipe or a device cannot be replaced. */
    d->out.descriptor = open(name, O_WRONLY);
    return d->out.descriptor >= 0 || fail(d, strerror(errno));
}

bool close_destination(destination *d, bool is_complete) {
    if (!is_complete) d->out.buffer.size = 0;
    is_complete &= finish_output(&d->out, d->name);
    if (d->out.descriptor != STDOUT_FILENO && close(d->out.descriptor) != 0 && is_complete)
        is_complete = fail(d, strerror(errno));
    if (d->target && is_complete && rename(temporary.data, d->target) != 0)
        is_complete = fail(d, strerror(errno));
    if (is_complete) has_temporary = false;
    remove_temporary();
    text_free(&temporary);
    free(d->target);
    return is_complete;
}
