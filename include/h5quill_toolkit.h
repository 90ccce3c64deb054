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
