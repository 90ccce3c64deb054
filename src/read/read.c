#include "read/read.h"

#include "read/chunked.h"
#include "read/contiguous.h"
#include "read/scratch.h"
#include "read/virtual/virtual.h"
#include "select/partition.h"

#include <stdlib.h>

/* The caller's buffer takes the values, so this bounds only the lists of runs and chunks. */
enum { ELEMENTS_AT_ONCE = 1 << 26 };
enum { ASSEMBLED_BYTES = 32 << 20 };

bool h5q_check_readable(const h5q_array *array, h5q_error *err) {
    return array->storage.layout != H5Q_CHUNKED || h5q_check_chunked(array, err);
}

bool h5q_execute_read(const h5q_request *request) {
    const h5q_array *array = request->array;
    h5q_tile whole = h5q_whole_array(array);
    switch (array->storage.layout) {
    case H5Q_COMPACT: return h5q_deliver_tile(request, whole, array->layout.compact);
    case H5Q_CHUNKED: return h5q_read_chunked(request);
    case H5Q_VIRTUAL: return h5q_read_virtual(request);
    case H5Q_CONTIGUOUS: break;
    }
    if (array->storage.external_count) return h5q_read_external(request, &request->scratch->stored);
    if (array->layout.address == H5Q_NO_ADDRESS) return h5q_deliver_fill(request, whole);
    return h5q_read_stored_tile(request, whole, array->layout.address, &request->scratch->stored);
}

bool h5q_read_box(h5q_request *request, const h5q_checked_selection *selection, const h5q_box *box) {
    h5q_arena runs = {.budget = UINT64_MAX};
    h5q_error err;
    bool delivered = h5q_aim_at_box(request, selection, box, &runs, h5q_clear(&err))
                         ? h5q_execute_read(request)
                         : h5q_fail_sink(request->sink, &err);
    h5q_arena_free(&runs);
    return delivered;
}

/* A virtual dataset's values cover its fill value and each other, and only those on top may count as out of
 * range. So a box is assembled raw, and then converted. */
static bool read_virtual_box(const h5q_request *request, const h5q_checked_selection *selection,
                             const h5q_box *box) {
    h5q_sink sink;
    h5q_init_sink(&sink, request->array->type, false);
    h5q_aim_sink(&sink, h5q_alloc(h5q_mul(box->elements, sink.type->size), &sink.failure), box->elements);
    h5q_request raw = {
        .array = request->array, .sink = &sink, .threads = request->threads, .scratch = request->scratch};
    bool delivered = sink.data && h5q_read_box(&raw, selection, box)
                         ? h5q_deliver(request, sink.data, request->base, box->elements)
                         : h5q_fail_sink(request->sink, &sink.failure);
    free(sink.data);
    h5q_free_sink(&sink);
    return delivered;
}

static bool read_boxes(h5q_request *request, const h5q_checked_selection *selection) {
    const h5q_array *array = request->array;
    bool is_assembled = array->storage.layout == H5Q_VIRTUAL && request->conversion;
    uint64_t most = is_assembled ? h5q_divide_up(ASSEMBLED_BYTES, array->type->size) : ELEMENTS_AT_ONCE;
    h5q_partition cuts;
    h5q_box box;
    h5q_plan_partition(array, selection, h5q_max(most, h5q_band_elements(array, selection)), &cuts);
    for (uint64_t i = 0; i < cuts.count; i++) {
        h5q_partition_box(&cuts, i, &box);
        request->base = box.ordinal;
        if (!(is_assembled ? read_virtual_box(request, selection, &box)
                           : h5q_read_box(request, selection, &box)))
            return false;
    }
    return true;
}

bool h5q_read_checked(const h5q_array *array, const h5q_checked_selection *selection, const h5q_type *type,
                      void *out, h5q_error *err) {
    if (selection->elements == 0) return true;
    h5q_sink sink;
    h5q_conversion conversion = {array->type, type, NULL, true};
    h5q_request request = {.array = array, .sink = &sink, .threads = array->space->options->threads};
    if (!h5q_same_type(array->type, type)) request.conversion = &conversion;
    request.scratch = h5q_alloc_zeroed(request.threads, sizeof *request.scratch, err);
    if (!request.scratch) return false;
    h5q_init_sink(&sink, type, false);
    h5q_aim_sink(&sink, out, selection->elements);
    if (!read_boxes(&request, selection))
        *err = sink.failure;
    else if (sink.clamped)
        h5q_set_range_error(err);
    h5q_free_sink(&sink);
    h5q_free_scratch(request.scratch, request.threads);
    free(request.scratch);
    return h5q_ok(err);
}
