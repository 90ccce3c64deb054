/* The comparison of files, folders and objects, which tells an observer what it finds as it goes.
 * h5q_compare_files collects that as values, and the `diff` command prints it. */
#ifndef H5Q_TOOLKIT_COMPARE_ENGINE_H
#define H5Q_TOOLKIT_COMPARE_ENGINE_H

#include "toolkit/compare/elements.h"
#include "toolkit/job/progress.h"

/* Two objects or attributes of one kind. */
typedef struct {
    const h5q_object *objects[2];
    const char *paths[2];
    const char *attribute; /* or NULL */
} h5q_object_pair;

enum { NEITHER_SIDE = -1 };

/* Callbacks come one at a time, and what they are given lasts only for the call. */
typedef struct {
    void *context;

    /* Open the object at `path` in one side's file, or return NULL after telling the user why not. `close`
     * follows in either case. Only h5q_compare_names needs these. */
    h5q_object *(*open)(void *context, int side, const char *name, const char *path);
    void (*close)(void *context, int side, h5q_object *object);

    /* Returning false ends the comparison. */
    bool (*differ)(void *context, const h5q_difference *difference);
    /* Something is unreadable in a side's open file. With NEITHER_SIDE, `path` is NULL and the cause names
     * what is meant. */
    void (*fault)(void *context, int side, const char *path, const h5q_error *cause);
    /* Something was passed over, which does not make the comparison incomplete. */
    void (*warn)(void *context, const char *warning);

    /* The rest may be NULL. These two come before and after the types, shapes and values of each pair are
     * compared; its attributes and links follow as pairs of their own. */
    void (*begin_pair)(void *context, const h5q_object_pair *pair);
    void (*end_pair)(void *context, const h5q_object_pair *pair);
    /* Told of every differing element of the pair, in row-major order, which makes the scan slower. */
    void (*mismatch)(void *context, const raw_mismatch *mismatch);
    /* Has the last word on numbers that differ by more than the options' tolerances. */
    number_rule *numbers_differ;
} h5q_compare_observer;

/* Set the first two fields, and zero the rest. */
typedef struct {
    h5q_compare_options options;
    h5q_compare_observer observer;

    bool has_begun; /* there was something to compare */
    bool is_incomplete, is_over;
    uint64_t difference_count;
    h5q_error error; /* what ended it early: a wrong option, want of memory or the progress callback */

    h5q_progress progress;
    const char *files[2], *name_in_folder; /* at hand, as in h5q_difference */
} h5q_compare_job;

/* Compare two files or two folders. False if job->error is set. */
bool h5q_compare_names(h5q_compare_job *job, const char *const names[2]);
/* Compare two objects and all below them, once job->files is set. False if job->error is set. */
bool h5q_compare_trees(h5q_compare_job *job, h5q_object *const starts[2]);

/* ---- For the parts of the engine ---- */

static inline bool h5q_is_comparing(const h5q_compare_job *job) {
    return !job->is_over && h5q_ok(&job->error);
}

/* Check the options and make ready for h5q_advance. It may be called again. */
bool h5q_start_comparing(h5q_compare_job *job);
/* `pair` is NULL for a difference of folders. This fills in where the difference is. */
void h5q_tell_difference(h5q_compare_job *job, const h5q_object_pair *pair, h5q_difference *difference);
void h5q_tell_fault(h5q_compare_job *job, const h5q_object_pair *pair, int side, const h5q_error *cause);
/* Whether the name fits one of a list of the options. */
bool h5q_fits_any_glob(const char *const *patterns, const char *name);

#endif
