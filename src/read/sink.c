#include "read/sink.h"

#include "base/checked.h"

#include <stdlib.h>
#include <string.h>

/* Further causes are counted under the last, so that a million lost chunks take no memory. */
enum { MOST_GAPS = 256 };

void h5q_init_sink(h5q_sink *sink, const h5q_type *type, bool salvages) {
    sink->type = type;
    sink->salvages = salvages;
    sink->source_file = sink->source_dataset = NULL;
    sink->clamped = false;
    sink->lost = NULL;
    sink->gaps = (h5q_vector){0};
    h5q_clear(&sink->failure);
    pthread_mutex_init(&sink->lock, NULL);
}

void h5q_aim_sink(h5q_sink *sink, uint8_t *data, uint64_t elements) {
    sink->data = data;
    sink->elements = elements;
    free(sink->lost);
    sink->lost = NULL;
    sink->gaps.count = 0;
}

void h5q_free_sink(h5q_sink *sink) {
    free(sink->lost);
    h5q_vector_free(&sink->gaps);
    pthread_mutex_destroy(&sink->lock);
}

bool h5q_fail_sink(h5q_sink *sink, const h5q_error *cause) {
    pthread_mutex_lock(&sink->lock);
    if (h5q_ok(&sink->failure)) sink->failure = *cause;
    pthread_mutex_unlock(&sink->lock);
    return false;
}

bool h5q_same_cause(const h5q_error *a, const h5q_error *b) {
    return a->offset == b->offset && a->code == b->code && strcmp(a->what, b->what) == 0;
}

static h5q_gap *gap_for(h5q_sink *sink, const h5q_error *cause) {
    h5q_gap *gaps = sink->gaps.items;
    for (size_t i = sink->gaps.count; i--;)
        if (sink->gaps.count == MOST_GAPS || h5q_same_cause(&gaps[i].cause, cause)) return &gaps[i];
    h5q_gap *gap = h5q_vector_push(&sink->gaps, sizeof *gap, &sink->failure);
    if (!gap) return NULL;
    *gap = (h5q_gap){.first = UINT64_MAX, .cause = *cause};
    if (sink->gaps.count == MOST_GAPS) h5q_explain(&gap->cause, "several faults, of which the first");
    return gap;
}

bool h5q_mark_lost(h5q_sink *sink, uint64_t first, uint64_t count, const h5q_error *cause) {
    h5q_error explained;
    if (sink->source_file) {
        explained = *cause;
        h5q_explain(&explained, "virtual source %s in %s", sink->source_dataset, sink->source_file);
        cause = &explained;
    }
    if (!sink->salvages || cause->code == H5Q_NOMEM) return h5q_fail_sink(sink, cause);
    pthread_mutex_lock(&sink->lock);
    if (!sink->lost) sink->lost = h5q_alloc_zeroed(sink->elements, 1, &sink->failure);
    h5q_gap *gap = sink->lost ? gap_for(sink, cause) : NULL;
    if (gap) {
        memset(sink->lost + first, 1, count);
        memset(sink->data + first * sink->type->size, 0, count * sink->type->size);
        gap->first = h5q_min(gap->first, first);
        gap->last = h5q_max(gap->last, first + count - 1);
        gap->count += count;
    }
    pthread_mutex_unlock(&sink->lock);
    return gap;
}

static int by_first(const void *a, const void *b) {
    return h5q_compare(((const h5q_gap *)a)->first, ((const h5q_gap *)b)->first);
}

void h5q_sort_gaps(h5q_sink *sink) {
    h5q_vector_sort(&sink->gaps, sizeof(h5q_gap), by_first);
}
