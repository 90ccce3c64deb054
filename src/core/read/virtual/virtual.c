#include "core/read/virtual/virtual.h"

#include "core/base/parallel.h"
#include "core/read/scratch.h"
#include "core/read/virtual/transfer.h"

#include <stdlib.h>

/* Opening a remote source is mostly waiting, so this does not depend on the number of cores. */
enum { REMOTE_SOURCES_AT_ONCE = 64, WORK_PER_SOURCE = 64 << 10 };

/* Mappings in a row that share a source. It stays open for them, with its last chunk decoded. */
typedef struct {
    const h5q_resolved_mapping *const *mappings;
    size_t count;
    h5q_virtual_source source;
} mapping_group;

typedef struct {
    const h5q_request *request;
    mapping_group *groups;
    size_t count;
} group_batch;

static int by_order(const void *a, const void *b) {
    return h5q_compare((*(const h5q_resolved_mapping *const *)a)->order,
                       (*(const h5q_resolved_mapping *const *)b)->order);
}

/* The mappings that the request may touch, going by the first dimension, in the order to read them. */
static bool find_candidates(const h5q_request *request, h5q_vector *found, h5q_error *err) {
    const h5q_array *array = request->array;
    const h5q_axis_map *axis = request->map.axes;
    uint64_t low = array->shape.rank ? axis->series[0].from : 0;
    uint64_t high = array->shape.rank ? h5q_series_end(&axis->series[axis->count - 1]) : 1;
    size_t first = 0;
    for (size_t end = array->resolved_count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (array->resolved[middle].highest > low)
            end = middle;
        else
            first = middle + 1;
    }
    for (size_t i = first; i < array->resolved_count && array->resolved[i].low < high; i++) {
        if (array->resolved[i].high <= low) continue;
        const h5q_resolved_mapping **slot = h5q_vector_push(found, sizeof(void *), err);
        if (!slot) return false;
        *slot = &array->resolved[i];
    }
    h5q_vector_sort(found, sizeof(void *), by_order);
    return true;
}

/* Open a group's source, and prefetch the first of its values. */
static bool prefetch_group(void *context, uint64_t task, unsigned slot) {
    (void)slot;
    const group_batch *batch = context;
    mapping_group *group = &batch->groups[task];
    h5q_scratch scratch = {0};
    h5q_request request = *batch->request;
    request.threads = 1;
    request.scratch = &scratch;
    h5q_prefetch_list list = {.budget = H5Q_PREFETCH_BYTES / batch->count};
    for (size_t i = 0; i < group->count && h5q_prefetch_has_room(&list); i++)
        h5q_list_mapping(&request, group->mappings[i], &group->source, &list);
    if (group->source.array) {
        /* A store fetches what it was told of when the first of it is read, so read one byte on this thread.
         */
        const h5q_address_space *space = group->source.array->space;
        uint64_t first =
            list.extents.count ? ((const h5q_extent *)list.extents.items)->offset : H5Q_NO_ADDRESS;
        h5q_send_prefetch(space, &list);
        h5q_error ignored;
        if (first != H5Q_NO_ADDRESS)
            h5q_read_at(space, first, &(uint8_t){0}, 1, "values", h5q_clear(&ignored));
    }
    h5q_free_scratch(&scratch, 1);
    return true;
}

/* Later mappings cover earlier ones, so they are read one after another even if they are fetched together. */
static bool read_batch(group_batch *batch) {
    const h5q_request *request = batch->request;
    if (batch->count > 1) h5q_run_tasks((unsigned)batch->count, batch->count, prefetch_group, batch);
    bool delivered = true;
    for (mapping_group *group = batch->groups; group < batch->groups + batch->count; group++) {
        for (size_t i = 0; delivered && i < group->count; i++)
            delivered = h5q_read_mapping(request, group->mappings[i], &group->source);
        h5q_leave_source(request, group->mappings[0], &group->source);
        delivered = delivered && h5q_may_proceed(request->sink, WORK_PER_SOURCE);
    }
    return delivered;
}

static bool read_candidates(const h5q_request *request, const h5q_resolved_mapping *const *mappings,
                            size_t count) {
    /* Nested sources count against a limit that one thread keeps. */
    bool fetches_together = h5q_wants_prefetch(request->array->space) && !request->source_file;
    size_t room = fetches_together ? REMOTE_SOURCES_AT_ONCE : 1;
    h5q_error err;
    group_batch batch = {request, h5q_alloc(room * sizeof *batch.groups, h5q_clear(&err)), 0};
    bool delivered = batch.groups || h5q_fail_sink(request->sink, &err);
    for (size_t next = 0; batch.groups && delivered && next < count;) {
        for (batch.count = 0; batch.count < room && next < count; batch.count++) {
            size_t first = next;
            while (next < count && mappings[next]->source_number == mappings[first]->source_number) next++;
            batch.groups[batch.count] = (mapping_group){.mappings = mappings + first, .count = next - first};
        }
        delivered = read_batch(&batch);
    }
    free(batch.groups);
    return delivered;
}

bool h5q_read_virtual(const h5q_request *request) {
    h5q_vector candidates = {0};
    h5q_error err;
    bool delivered = find_candidates(request, &candidates, h5q_clear(&err))
                         ? h5q_deliver_fill(request, h5q_whole_array(request->array)) &&
                               read_candidates(request, candidates.items, candidates.count)
                         : h5q_fail_sink(request->sink, &err);
    h5q_vector_free(&candidates);
    return delivered;
}
