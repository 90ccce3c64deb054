#include "options.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* The library's callback, on any thread and without the GIL. The queue has the latest warning first. */
static void keep_warning(void *context, const h5q_error *cause) {
    warning_queue *queue = context;
    warning *kept = malloc(sizeof *kept);
    if (!kept) return;
    *kept = (warning){.next = *queue, .thread = pthread_self(), .cause = *cause};
    while (!atomic_compare_exchange_weak(queue, &kept->next, kept)) continue;
}

warning *take_warnings(warning_queue *queue) {
    warning *ordered = NULL;
    warning *latest = *queue ? atomic_exchange(queue, NULL) : NULL;
    while (latest) {
        warning *earlier = latest->next;
        latest->next = ordered;
        ordered = latest;
        latest = earlier;
    }
    return ordered;
}

void free_warnings(warning *first) {
    while (first) {
        warning *next = first->next;
        free(first);
        first = next;
    }
}

bool parse_options(PyObject *given, warning_queue *warnings, h5q_options *options) {
    static const char *const names[] = {"driver",
                                        "threads",
                                        "memory",
                                        "chunk_cache_bytes",
                                        "no_external",
                                        "trust_external",
                                        "follow_writer",
                                        "require_sources",
                                        "s3_requester_pays",
                                        "s3_endpoint",
                                        "s3_region",
                                        "s3_key_id",
                                        "s3_secret",
                                        "s3_session_token",
                                        "bearer_token",
                                        NULL};
    *options = (h5q_options){.size = sizeof *options, .warn = keep_warning, .warn_context = (void *)warnings};
    unsigned long long memory = 0, cache_bytes = 0;
    int driver = H5Q_DRIVER_GUESS, no_external = 0, trust_external = 0, follow_writer = 0,
        require_sources = 0, requester_pays = 0;
    PyObject *no_arguments = PyTuple_New(0);
    bool is_parsed =
        no_arguments &&
        PyArg_ParseTupleAndKeywords(no_arguments, given, "|iIKKpppppzzzzzz:File", (char **)names, &driver,
                                    &options->threads, &memory, &cache_bytes, &no_external, &trust_external,
                                    &follow_writer, &require_sources, &requester_pays, &options->s3_endpoint,
                                    &options->s3_region, &options->s3_key_id, &options->s3_secret,
                                    &options->s3_session_token, &options->bearer_token);
    Py_XDECREF(no_arguments);
    options->driver = (h5q_driver)driver;
    options->memory = memory;
    options->chunk_cache_bytes = cache_bytes;
    options->no_external = no_external;
    options->trust_external = trust_external;
    options->follow_writer = follow_writer;
    options->require_sources = require_sources;
    options->s3_requester_pays = requester_pays;
    return is_parsed;
}

int read_through_python(void *function, uint64_t offset, void *buffer, size_t count) {
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *bytes = NULL;
    if (!PyErr_Occurred())
        bytes = PyObject_CallFunction(function, "Kn", (unsigned long long)offset, (Py_ssize_t)count);
    bool is_whole = bytes && PyBytes_Size(bytes) == (Py_ssize_t)count;
    if (is_whole) memcpy(buffer, PyBytes_AsString(bytes), count);
    Py_XDECREF(bytes);
    PyGILState_Release(gil);
    return is_whole ? 0 : EIO;
}
