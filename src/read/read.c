#include "read/read.h"

#include "read/chunked.h"
#include "read/contiguous.h"
#include "read/cuts.h"
#include "read/scratch.h"
#include "read/virtual.h"

#include <stdlib.h>

/* The caller's buffer takes the values, so this bounds only the lists of runs and chunks. */
enum { ELEMENTS_AT_ONCE = 1 << 26 };

bool h5q_check_readable(const h5q_array *array, h5q_error *err) {
    return array->storage.layout != H5Q_CHUNKED || h5q_check_chunked(array, err);
}

bool h5q_fulfil(const h5q_request *request) {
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

bool h5q_read_box(h5q_request *request, const h5q_selection *selection, const h5q_box *box) {
    h5q_arena runs = {.budget = UINT64_MAX};
    h5q_error err;
    bool delivered = h5q_aim_at_box(request, selection, box, &runs, h5q_clear(&err))
                         ? h5q_fulfil(request)
                         : h5q_fail_sink(request->sink, &err);
    h5q_arena_free(&runs);
    return delivered;
}

static bool read_boxes(h5q_request *request, const h5q_selection *selection) {
    h5q_cuts cuts;
    h5q_box box;
    h5q_plan_cuts(request->array, selection,
                  h5q_max(ELEMENTS_AT_ONCE, h5q_band_elements(request->array, selection)), &cuts);
    for (uint64_t i = 0; i < cuts.count; i++) {
        h5q_cut(&cuts, i, &box);
        request->base = box.ordinal;
        if (!h5q_read_box(request, selection, &box)) return false;
    }
    return true;
}

bool h5q_read_selection(const h5q_array *array, const h5q_selection *selection, const h5q_type *type,
                        void *out, h5q_error *err) {
    if (selection->elements == 0) return true;
    h5q_sink sink;
    h5q_conversion conversion = {array->type, type, NULL, true};
    h5q_request request = {.array = array, .sink = &sink, .threads = array->volume->options->threads};
    if (!h5q_same_type(array->type, type)) request.conversion = &conversion;
    request.scratch = h5q_alloc_zeroed(request.threads, sizeof *request.scratch, err);
    if (!request.scratch) return false;
    h5q_init_sink(&sink, type, false);
    h5q_aim_sink(&sink, out, selection->elements);
    if (!read_boxes(&request, selection))
        *err = sink.failure;
    else if (sink.clamped)
        h5q_record_out_of_range(err);
    h5q_free_sink(&sink);
    h5q_free_scratch(request.scratch, request.threads);
    free(request.scratch);
    return h5q_ok(err);
}
