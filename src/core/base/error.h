/* Filling in an h5q_error. Inside the library a function returns false or NULL once it has done so. */
#ifndef H5Q_CORE_BASE_ERROR_H
#define H5Q_CORE_BASE_ERROR_H

#include "h5quill.h"

/* Record a failure unless one is recorded already: the first cause is the real one. */
void h5q_set_error(h5q_error *err, h5q_status code, uint64_t offset, const char *format, ...)
    __attribute__((format(printf, 4, 5), cold));

/* Record a failure and yield false. A macro, so that compilers and linters see the false. */
#define h5q_fail(...) (h5q_set_error(__VA_ARGS__), h5q_false())
static inline bool h5q_false(void) {
    return false;
}

/* The same for a failure that has a particular cause. Returns false. */
bool h5q_fail_because(h5q_error *err, h5q_status code, h5q_cause cause, const char *format, ...)
    __attribute__((format(printf, 4, 5), cold));

/* Put words in front of the recorded cause. */
void h5q_explain(h5q_error *err, const char *format, ...) __attribute__((format(printf, 2, 3), cold));

/* Record a failed system call, given its errno, from which the status and the cause follow. */
void h5q_set_system_error(h5q_error *err, int number, uint64_t offset);

static inline bool h5q_ok(const h5q_error *err) {
    return err->code == H5Q_OK;
}

static inline h5q_error *h5q_clear(h5q_error *err) {
    err->code = H5Q_OK;
    err->offset = H5Q_NO_ADDRESS;
    err->what[0] = '\0';
    err->cause = H5Q_CAUSE_OTHER;
    err->system_error = 0;
    return err;
}

/* Start a public call, whose caller may pass no error. */
static inline h5q_error *h5q_begin(h5q_error *given, h5q_error *spare) {
    return h5q_clear(given ? given : spare);
}

#endif
