/* libh5quill: jobs on whole files. docs/toolkit.md has an example of each.
 *
 * The rules of h5quill.h hold here too. A job's options may be NULL, and every field's default is zero. A job
 * fails only if it cannot be done; damage, differences and losses are findings, which it returns as values.
 */
#ifndef H5QUILL_TOOLKIT_H
#define H5QUILL_TOOLKIT_H

#include "h5quill.h"

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* Told now and then, by one thread at a time, that `done` of about `total` bytes are behind a job; `total` is
 * 0 while it is unknown. Returning false ends the job with H5Q_STOPPED. */
typedef bool h5q_progress_fn(void *context, uint64_t done, uint64_t total);

/* ---- Checking a file ---- */

/* ---- Comparing ----
 * The two sides are called A and B, and each array of two has A's first. docs/commands.md says what counts as
 * a difference. */

typedef struct h5q_compare_options {
    size_t size;
    double absolute;            /* numbers are equal if |a-b| <= absolute */
    double relative;            /* or if |a-b| <= relative * max(|a|,|b|) */
    const char *const *exclude; /* globs for the names or paths of objects to skip; NULL ends the list */
    const char *const *ignore_attributes; /* the same for the names of attributes */
    bool ignore_types;                    /* let number types differ, such as float32 and float64 */
    bool follow_links;  /* compare only what soft and external links lead to, and not their text */
    bool stop_at_first; /* of the differences; its counts may then be too low */
    h5q_progress_fn *progress;
    void *context;

    /* Where h5q_compare_files starts in each file, or what the result of h5q_compare_objects calls the
     * objects. By default `path` is "/", and `path_in_b` is `path`. */
    const char *path, *path_in_b;
    const h5q_options *open; /* how h5q_compare_files opens the files */
} h5q_compare_options;

/* Two elements that differ. */
typedef struct h5q_mismatch {
    const uint64_t *index; /* a coordinate for each dimension */
    const char *within;    /* the part that differs, such as ".position[2]"; empty for a plain element */
    h5q_text values[2];    /* a number's digits, or else a string, an enum's name or a reference's target */
    bool is_number[2];
    long double numbers[2];
} h5q_mismatch;

typedef enum h5q_difference_kind {
    H5Q_FILES_DIFFER,   /* one folder lacks a file */
    H5Q_OBJECTS_DIFFER, /* one side lacks an object or has another kind, or the text of a link differs */
    H5Q_TYPES_DIFFER,
    H5Q_SHAPES_DIFFER,
    H5Q_VALUES_DIFFER
} h5q_difference_kind;

/* Fields that do not apply to the kind are zero. */
typedef struct h5q_difference {
    h5q_difference_kind kind;
    const char *files[2];       /* or the folders, for H5Q_FILES_DIFFER */
    const char *name_in_folder; /* the name that the files share, if folders are compared */
    const char *paths[2];
    const char *attribute; /* NULL unless the difference is in this attribute of the objects */
    const char *member;    /* whose type differs, such as "position.x"; NULL for the whole type */
    const char *sides[2];  /* such as "dataset", "int32" or "20x30"; NULL where the thing is absent */

    const h5q_shape *shapes[2]; /* if shapes or values differ */

    uint64_t count, compared;  /* elements; one that is unreadable counts as neither */
    uint64_t not_finite;       /* differing pairs of numbers with a NaN or an infinity */
    const h5q_mismatch *first; /* in row-major order */
    size_t first_count;
    const h5q_mismatch *largest; /* the first with `max_abs`; NULL unless finite numbers differ */
    long double max_abs, max_rel;
} h5q_difference;

/* Something that could not be read, and so is neither equal nor different. */
typedef struct h5q_unreadable {
    const char *file; /* NULL if the cause names a folder */
    const char *path; /* such as "/grid" or "/grid@units"; NULL for a whole file */
    h5q_error cause;
} h5q_unreadable;

typedef struct h5q_comparison {
    bool equal;    /* it is complete, and nothing differs */
    bool complete; /* everything could be read */
    const h5q_difference *const *differences;
    size_t difference_count;
    const h5q_unreadable *const *unreadable;
    size_t unreadable_count;
    const char *text, *json; /* what `h5quill diff` prints, without and with --json */
    const char *messages;    /* a line for each thing that is unreadable or was passed over */
} h5q_comparison;

/* Compare two files, or the data files of two folders. It fails if there is nothing to compare, as when one
 * of two files cannot be opened or lacks the path. */
h5q_comparison *h5q_compare_files(const char *a, const char *b, const h5q_compare_options *options,
                                  h5q_error *error);
/* Compare two open objects or attributes, and all below them. The result needs neither to stay open. */
h5q_comparison *h5q_compare_objects(const h5q_object *a, const h5q_object *b,
                                    const h5q_compare_options *options, h5q_error *error);
void h5q_free_comparison(h5q_comparison *comparison);

/* ---- Copying ---- */

/* The options of `h5quill repack`, spelled as on its command line. docs/repack.md describes each. */
typedef struct h5q_repack_options {
    size_t size;
    const char *compress;      /* such as "gzip", "shuffle+zstd:9" or "none"; NULL keeps the filters */
    const char *const *chunks; /* each a shape such as "100x100", or "/images=1xallxall" for one dataset */
    size_t chunk_count;
    const char *const *only; /* paths; if there are any, only what they lead to is copied */
    size_t only_count;
    const char *const *exclude; /* paths or globs of what is left out */
    size_t exclude_count;
    bool inlines; /* take in the contents of virtual sources, external raw data and external links */
    bool force;   /* replace a file named `target`, unless it holds some of the source */
    h5q_progress_fn *progress;
    void *context;
} h5q_repack_options;

/* Copy `source` to a new file named `target`, without its dead space and with its metadata first. The copy
 * appears only once it is whole, so damage, and anything else that cannot be carried over, fails the call;
 * the error then starts with the object's path. A bad option is H5Q_INVALID or H5Q_NOT_FOUND, and a target
 * that exists is H5Q_CAUSE_NAME_TAKEN. The source's h5q_options give the threads, and their `warn` is told of
 * harmless changes, such as a reference that led nowhere and has become null. */
h5q_status h5q_repack(h5q_file *source, const char *target, const h5q_repack_options *options,
                      h5q_error *error);

/* ---- Recovering ---- */

/* ---- Decoded values ---- */

/* ---- Arrow streams ---- */

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif
#endif
