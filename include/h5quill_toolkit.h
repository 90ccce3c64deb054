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

/* ---- Comparing ---- */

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
