/* The findings of one check, as they come. */
#ifndef H5Q_TOOLKIT_CHECK_FINDINGS_H
#define H5Q_TOOLKIT_CHECK_FINDINGS_H

#include "core/base/arena.h"
#include "core/base/map.h"
#include "toolkit/job/progress.h"
#include "toolkit/text/json/writer.h"

#include <pthread.h>

/* What a finding is about. */
typedef struct {
    const char *path, *attribute; /* either may be NULL */
    unsigned rank;
} h5q_subject;

typedef struct {
    const h5q_check_options *options;
    h5q_progress progress;
    h5q_subject present; /* what is being inspected, which the library's warnings do not say */
    h5q_map faulty;      /* the addresses of the objects that have a finding */

    /* Warnings come on any thread, so this guards the rest. It is not an h5q_lock, as it is held during the
     * caller's `found`. */
    pthread_mutex_t lock;
    h5q_vector list; /* of h5q_finding */
    h5q_arena strings;
    h5q_map warned; /* the offsets and hashes of the warnings so far */
    bool is_recoverable;
    h5q_error failure; /* memory ran out, or the caller stopped the check */
} h5q_findings;

/* Whether a failure is damage, or only keeps something from being checked. */
h5q_finding_severity h5q_severity_of(const h5q_error *cause);

/* A loss whose count is 0 is only its cause. */
void h5q_add_finding(h5q_findings *f, h5q_finding_severity level, h5q_subject at, const h5q_loss *loss);
void h5q_add_cause(h5q_findings *f, h5q_finding_severity level, h5q_subject at, const h5q_error *cause);
/* For h5q_options.warn, with the findings as its context. */
void h5q_add_warning(void *context, const h5q_error *warning);

/* Whether the options exclude the object at `path`, or a group on the way to it. */
bool h5q_is_excluded(h5q_findings *f, const char *path);

/* Write the member "findings". */
void h5q_write_findings(h5q_json *json, const h5q_findings *f);

#endif
