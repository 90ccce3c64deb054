/* Comparing what two names stand for: files, or the data files of two folders. */
#include "core/base/url.h"
#include "toolkit/compare/engine.h"
#include "toolkit/job/folder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static void compare_files(h5q_compare_job *job, const char *const names[2]) {
    const h5q_compare_observer *observer = &job->observer;
    const char *paths[2] = {job->options.path, job->options.path_in_b};
    h5q_object *starts[2];
    char *shown[2];
    for (int side = 0; side < 2; side++) {
        starts[side] = observer->open(observer->context, side, names[side], paths[side]);
        job->files[side] = shown[side] = h5q_format(&job->error, "%s", names[side]);
        if (shown[side]) h5q_hide_secrets(shown[side]);
    }
    if (starts[0] && starts[1])
        h5q_compare_trees(job, starts);
    else
        job->is_incomplete = true;
    for (int side = 0; side < 2; side++) {
        observer->close(observer->context, side, starts[side]);
        free(shown[side]);
    }
}

/* A file that cannot be looked at counts as present, and gets its error on opening. */
static bool is_present(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

static bool opens_as_hdf5(const char *path) {
    h5q_file *file = h5q_open(path, NULL, NULL);
    h5q_close(file);
    return file;
}

typedef enum { BYTES_UNKNOWN, BYTES_EQUAL, BYTES_DIFFER } byte_verdict;

/* An empty file is what a writer leaves when it fails, so two of them show nothing to be equal. */
static byte_verdict compare_bytes(h5q_compare_job *job, const char *const paths[2]) {
    enum { BLOCK = 256 << 10 };
    struct stat status[2];
    for (int side = 0; side < 2; side++)
        if (stat(paths[side], &status[side]) != 0 || !S_ISREG(status[side].st_mode) || !status[side].st_size)
            return BYTES_UNKNOWN;
    if (status[0].st_size != status[1].st_size) return BYTES_DIFFER;

    FILE *a = fopen(paths[0], "rb"), *b = fopen(paths[1], "rb");
    char *blocks = h5q_alloc(2 * (uint64_t)BLOCK, &job->error);
    byte_verdict verdict = a && b && blocks ? BYTES_EQUAL : BYTES_UNKNOWN;
    for (size_t size = BLOCK; verdict == BYTES_EQUAL && size == BLOCK;) {
        size = fread(blocks, 1, BLOCK, a);
        if (fread(blocks + BLOCK, 1, BLOCK, b) != size || memcmp(blocks, blocks + BLOCK, size) != 0)
            verdict = BYTES_DIFFER;
        if (ferror(a) || ferror(b) || !h5q_advance(&job->progress, size, &job->error))
            verdict = BYTES_UNKNOWN;
    }
    if (a) fclose(a);
    if (b) fclose(b);
    free(blocks);
    return verdict;
}

/* Whether files that do not open as HDF5 need no more said: they are excluded, or have equal bytes. */
static bool settle_unreadable(h5q_compare_job *job, const char *name, const char *const paths[2]) {
    const char *slash = strrchr(name, '/'), *const *patterns = job->options.exclude;
    if (h5q_fits_any_glob(patterns, name) || (slash && h5q_fits_any_glob(patterns, slash + 1))) return true;
    byte_verdict verdict = compare_bytes(job, paths);
    if (verdict == BYTES_DIFFER) {
        h5q_error cause;
        h5q_set_error(h5q_clear(&cause), H5Q_NOT_HDF5, H5Q_NO_ADDRESS,
                      "%s: the bytes of the two files differ, and their contents cannot be compared", name);
        h5q_tell_fault(job, NULL, NEITHER_SIDE, &cause);
    }
    return verdict == BYTES_EQUAL;
}

/* Compare the files that have this name in each folder. */
static void compare_by_name(h5q_compare_job *job, const char *const folders[2], const char *name) {
    h5q_textbuf joined[2] = {{0}};
    const char *paths[2];
    h5q_difference difference = {.kind = H5Q_FILES_DIFFER};
    for (int side = 0; side < 2; side++) {
        paths[side] = h5q_join_path(&joined[side], folders[side], name);
        h5q_text_is_whole(&joined[side], &job->error);
        difference.sides[side] = is_present(paths[side]) ? "file" : NULL;
        job->files[side] = folders[side];
    }
    job->name_in_folder = name;
    bool is_settled =
        !opens_as_hdf5(paths[0]) && !opens_as_hdf5(paths[1]) && settle_unreadable(job, name, paths);
    if (!is_settled && h5q_is_comparing(job)) {
        if (!difference.sides[0] == !difference.sides[1])
            compare_files(job, paths);
        else
            h5q_tell_difference(job, NULL, &difference);
    }
    job->name_in_folder = NULL;
    for (int side = 0; side < 2; side++) h5q_text_free(&joined[side]);
}

static void compare_listed(h5q_compare_job *job, const char *const folders[2], const h5q_folder lists[2]) {
    for (int side = 0; side < 2; side++) {
        const h5q_error *faults = lists[side].faults.items;
        for (size_t i = 0; i < lists[side].faults.count; i++)
            h5q_tell_fault(job, NULL, NEITHER_SIDE, &faults[i]);
    }
    if (!lists[0].names.count && !lists[1].names.count) {
        h5q_error cause;
        h5q_set_error(h5q_clear(&cause), H5Q_NOT_FOUND, H5Q_NO_ADDRESS,
                      "neither %s nor %s holds an HDF5 file", folders[0], folders[1]);
        h5q_tell_fault(job, NULL, NEITHER_SIDE, &cause);
        return;
    }
    job->has_begun = true;
    uint64_t others = lists[0].others + lists[1].others;
    if (others) {
        char warning[sizeof job->error.what];
        snprintf(warning, sizeof warning, "%" PRIu64 " file%s not HDF5, and not compared", others,
                 others == 1 ? " is" : "s are");
        job->observer.warn(job->observer.context, warning);
    }

    size_t done[2] = {0, 0};
    while (h5q_is_comparing(job) && h5q_advance(&job->progress, 0, &job->error)) {
        const char *a = h5q_folder_name(&lists[0], done[0]), *b = h5q_folder_name(&lists[1], done[1]);
        if (!a && !b) break;
        int order = a ? -1 : 1; /* which side's name comes first */
        if (a && b) order = strcmp(a, b);
        done[0] += order <= 0;
        done[1] += order >= 0;
        compare_by_name(job, folders, order <= 0 ? a : b);
    }
}

/* "-" may mean standard input to the observer, so it is never taken for a folder. */
static bool names_folder(const char *name) {
    return strcmp(name, "-") != 0 && h5q_is_folder(name);
}

bool h5q_compare_names(h5q_compare_job *job, const char *const names[2]) {
    if (!h5q_start_comparing(job)) return false;
    if (!names_folder(names[0]) || !names_folder(names[1])) {
        compare_files(job, names);
        return h5q_ok(&job->error);
    }
    h5q_folder lists[2];
    for (int side = 0; side < 2; side++)
        h5q_list_folder(names[side], H5Q_DATA_FILES, &job->progress, &lists[side], &job->error);
    if (h5q_ok(&job->error)) compare_listed(job, names, lists);
    for (int side = 0; side < 2; side++) h5q_free_folder(&lists[side]);
    return h5q_ok(&job->error);
}
