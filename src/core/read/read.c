#include "core/read/read.h"

#include "core/base/parallel.h"
#include "core/read/chunk.h"
#include "core/read/chunked.h"
#include "core/read/collections.h"
#include "core/read/contiguous.h"
#include "core/read/derived.h"
#include "core/read/editing.h"
#include "core/read/points.h"
#include "core/read/stored_values.h"
#include "core/read/virtual/virtual.h"
#include "core/select/partition.h"
#include "core/type/padding.h"

#include <stdlib.h>
#include <string.h>

/* The caller's buffer takes the values, so this bounds only the lists of chunks. */
enum { ELEMENTS_AT_ONCE = 1 << 26 };
enum { ASSEMBLED_BYTES = 16 << 20, CONTIGUOUS_BYTES_PER_TASK = 2 << 20 };

bool h5q_check_readable(const h5q_array *array, h5q_error *err) {
    return array->storage.layout != H5Q_CHUNKED || h5q_check_chunked(array, err);
}

uint64_t h5q_band_of(const h5q_array *array, const h5q_checked_selection *selection) {
    const uint64_t *chunk_dims = h5q_whole_chunk_dims(array);
    if (!chunk_dims) return 1;
    /* A band of more chunks than the file has bytes is nearly empty, and only delays the first values. */
    h5q_lock_facts(array->space);
    uint64_t most = h5q_mul(h5q_product(chunk_dims, array->shape.rank), array->space->info.size);
    h5q_unlock_facts(array->space);
    return h5q_min(h5q_band_elements(selection, chunk_dims), most);
}

bool h5q_is_worth_caching(const h5q_array *array, const h5q_checked_selection *selection) {
    bool has_chunks = h5q_reads_whole_chunks(array) || array->storage.layout == H5Q_VIRTUAL;
    h5q_lock_facts(array->space);
    bool is_part = selection->elements < array->shape.elements;
    h5q_unlock_facts(array->space);
    return has_chunks && is_part &&
           h5q_cache_could_hold(array->external_files->read_cache(array), 1,
                                h5q_mul(selection->elements, array->type->size));
}

static bool read_by_layout(const h5q_request *request) {
    const h5q_array *array = request->array;
    h5q_tile whole = h5q_whole_array(array);
    switch (array->storage.layout) {
    case H5Q_COMPACT: return h5q_deliver_tile(request, whole, array->layout.compact);
    case H5Q_CHUNKED: return h5q_read_chunked(request);
    case H5Q_VIRTUAL: return h5q_read_virtual(request);
    case H5Q_CONTIGUOUS: break;
    }
    if (array->storage.external_count) return h5q_read_external(request);
    if (array->layout.address == H5Q_NO_ADDRESS) return h5q_deliver_fill(request, whole);
    return h5q_read_stored_tile(request, whole, NULL, array->layout.address, request->scratch);
}

/* In a file under edit, a scan lets the file change between two of its reads. */
bool h5q_execute_read(const h5q_request *request) {
    const h5q_array *array = request->array;
    if (!array->space->editor) return read_by_layout(request);
    h5q_error err;
    h5q_reading reading;
    if (!h5q_begin_reading_array(array, false, &reading, h5q_clear(&err)))
        return h5q_fail_sink(request->sink, &err);
    bool delivered = read_by_layout(request);
    h5q_end_reading(&reading);
    return delivered;
}

bool h5q_is_stored_contiguously(const h5q_array *array) {
    return array->storage.layout == H5Q_CONTIGUOUS && !array->storage.external_count &&
           array->layout.address != H5Q_NO_ADDRESS;
}

void h5q_list_read(const h5q_request *request, h5q_prefetch_list *list) {
    const h5q_array *array = request->array;
    if (array->storage.layout == H5Q_CHUNKED) h5q_list_chunked(request, list);
    if (h5q_is_stored_contiguously(array))
        h5q_list_stored_tile(request, h5q_whole_array(array), array->layout.address, list);
}

static bool read_mapped_box(h5q_request *request, const h5q_checked_selection *selection, const h5q_box *box,
                            uint64_t to) {
    h5q_arena arena = {.budget = UINT64_MAX};
    h5q_error err;
    bool delivered = h5q_map_box(selection, box, to, &arena, &request->map, h5q_clear(&err))
                         ? h5q_execute_read(request)
                         : h5q_fail_sink(request->sink, &err);
    h5q_arena_free(&arena);
    return delivered;
}

bool h5q_read_box(h5q_request *request, const h5q_checked_selection *selection, const h5q_box *box,
                  uint64_t to) {
    const h5q_array *array = request->array;
    if (h5q_is_arranged(array)) return h5q_arrange_box(request, selection, box, to);
    request->has_padding = h5q_has_padding(array->type);
    request->checks_later = array->storage.layout == H5Q_CHUNKED || array->storage.layout == H5Q_CONTIGUOUS;
    bool delivered = selection->points
                         ? h5q_read_points(request, selection->points + box->ordinal * selection->array_rank,
                                           box->elements, to)
                         : read_mapped_box(request, selection, box, to);
    h5q_error change;
    if (request->checks_later && !h5q_settle_checks(request, h5q_clear(&change)))
        delivered = delivered && h5q_mark_rest_lost(request->sink, to, box->elements, &change);
    bool is_as_stored = array->storage.layout != H5Q_VIRTUAL && !request->conversion && !request->tag;
    if (delivered && array->type->indirect && is_as_stored && h5q_wants_prefetch(array->space))
        h5q_prefetch_collections(array, request->sink->data + to * array->type->size, box->elements);
    return delivered;
}

void h5q_list_box(h5q_request *request, const h5q_checked_selection *selection, const h5q_box *box,
                  h5q_prefetch_list *list) {
    h5q_arena arena = {.budget = UINT64_MAX};
    h5q_error err;
    if (!selection->points && h5q_map_box(selection, box, 0, &arena, &request->map, h5q_clear(&err)))
        h5q_list_read(request, list);
    h5q_arena_free(&arena);
}

typedef struct {
    const h5q_request *request;
    const h5q_unpacker *unpacker; /* or NULL */
    h5q_partition partition;
    bool is_assembled; /* each box is read raw into `assembled`, and goes on from there */
    h5q_buffer assembled;
    bool is_shared; /* threads take a box each, rather than sharing the work within one */
} read_job;

static bool assemble_box(read_job *job, const h5q_request *request, const h5q_box *box) {
    h5q_sink sink;
    h5q_init_sink(&sink, request->array->type, false);
    uint64_t size = h5q_mul(box->elements, sink.type->size);
    h5q_aim_sink(&sink, h5q_buffer_reserve(&job->assembled, size, &sink.failure), box->elements);
    sink.interrupt = request->sink->interrupt;
    h5q_request raw = *request;
    raw.sink = &sink;
    raw.conversion = NULL;

    const h5q_unpacker *unpacker = job->unpacker;
    bool delivered = sink.data && h5q_read_box(&raw, job->partition.selection, box, 0);
    if (delivered && unpacker)
        delivered =
            unpacker->unpack(unpacker->context, sink.data, box->ordinal, box->elements, &sink.failure);
    else if (delivered)
        delivered = h5q_deliver(request, sink.data, box->ordinal, box->elements);
    if (!delivered) h5q_fail_sink(request->sink, &sink.failure);
    h5q_free_sink(&sink);
    return delivered;
}

static bool read_one_box(void *context, uint64_t task, unsigned slot) {
    read_job *job = context;
    h5q_request request = *job->request;
    request.scratch += slot;
    if (job->is_shared) request.threads = 1;
    h5q_box box;
    h5q_partition_box(&job->partition, task, &box);
    bool delivered = job->is_assembled ? assemble_box(job, &request, &box)
                                       : h5q_read_box(&request, job->partition.selection, &box, box.ordinal);
    return delivered && h5q_may_proceed(request.sink, box.elements * request.array->type->size);
}

static bool read_boxes(const h5q_request *request, const h5q_checked_selection *selection,
                       const h5q_unpacker *unpacker) {
    const h5q_array *array = request->array;
    read_job job = {.request = request, .unpacker = unpacker};
    /* A virtual dataset's values cover its fill value and each other, and only those on top may count as out
     * of range. So they are converted once a box is whole. */
    job.is_assembled = unpacker || (array->storage.layout == H5Q_VIRTUAL && request->conversion);
    job.is_shared =
        !job.is_assembled && h5q_is_stored_contiguously(array) && !h5q_wants_prefetch(array->space);
    uint64_t most = ELEMENTS_AT_ONCE;
    if (job.is_assembled)
        most = h5q_divide_up(h5q_is_arranged(array) ? H5Q_ARRANGED_BOX_BYTES : ASSEMBLED_BYTES,
                             array->type->size);
    if (job.is_shared) most = h5q_divide_up(CONTIGUOUS_BYTES_PER_TASK, array->type->size);
    h5q_plan_partition(selection, h5q_whole_chunk_dims(array), h5q_max(most, h5q_band_of(array, selection)),
                       &job.partition);
    bool delivered =
        h5q_run_tasks(job.is_shared ? request->threads : 1, job.partition.count, read_one_box, &job);
    h5q_buffer_free(&job.assembled);
    return delivered;
}

/* Whether the selected elements follow one another in the array. `first` is then the ordinal of the first. */
static bool is_one_run(const h5q_shape *shape, const h5q_checked_selection *selection, uint64_t *first) {
    uint64_t pitch = 1, length = 1;
    *first = 0;
    for (unsigned d = shape->rank; d--; pitch *= shape->dims[d]) {
        const h5q_selected_dim *dim = &selection->dims[d];
        if (dim->list || dim->is_reversed || !h5q_dim_is_dense(&dim->hyperslab) ||
            (selection->shape[d] > 1 && length != pitch))
            return false;
        *first += dim->hyperslab.start * pitch;
        length *= selection->shape[d];
    }
    return true;
}

/* A row of a plain local dataset needs only one read, and planning it would take as long again. False leaves
 * the read to the usual way, which also tells the cause of a failure. */
static bool read_short_run(const h5q_array *array, const h5q_checked_selection *selection, void *buffer) {
    const h5q_address_space *space = array->space;
    size_t element_size = array->type->size;
    uint64_t first, size = h5q_mul(selection->elements, element_size);
    if (size > H5Q_SMALL_READ || selection->points || !h5q_is_stored_contiguously(array) ||
        h5q_is_arranged(array) || space->editor || h5q_wants_prefetch(space) || h5q_is_live(space) ||
        h5q_has_padding(array->type) || !is_one_run(&array->shape, selection, &first))
        return false;
    uint64_t offset = h5q_mul(first, element_size);
    h5q_error ignored;
    return h5q_add(offset, size) <= array->storage.size &&
           h5q_read_at(space, h5q_add(array->layout.address, offset), buffer, size, "values",
                       h5q_clear(&ignored)) &&
           !h5q_is_live(space);
}

static bool read_selection(const h5q_array *array, const h5q_checked_selection *selection,
                           const h5q_type *type, const h5q_unpacker *unpacker,
                           const h5q_destination *destination, h5q_error *err) {
    if (selection->elements == 0) return true;
    if (destination->missing) memset(destination->missing, 0, selection->elements);
    if (h5q_is_decoded(array)) {
        bool is_raw = type == array->type;
        array = h5q_skip_aliases(array);
        if (is_raw) type = array->type;
        if (h5q_is_decoded(array))
            return h5q_read_decoded(array, selection, type, unpacker, destination, err);
    }
    h5q_conversion_step conversion = {.to_size = type->size, .reports_range = true};
    if (!h5q_same_type(array->type, type)) {
        conversion.plan = h5q_plan_conversion(array->type, type, err);
        if (!conversion.plan) return false;
    } else if (!unpacker && read_short_run(array, selection, destination->buffer)) {
        return true;
    }
    h5q_sink sink;
    h5q_interrupt interrupt = {destination->proceed, destination->context, pthread_self(), 0, 0};
    h5q_init_sink(&sink, type, false);
    h5q_aim_sink(&sink, unpacker ? NULL : destination->buffer, selection->elements);
    if (interrupt.proceed) sink.interrupt = &interrupt;

    /* Compact values need no scratch, and an attribute has no way to the cache. */
    h5q_scratch unused;
    h5q_read_cache *cache =
        array->storage.layout == H5Q_COMPACT ? NULL : array->external_files->read_cache(array);
    h5q_request request = {.array = array,
                           .sink = &sink,
                           .conversion = conversion.plan ? &conversion : NULL,
                           .threads = cache ? array->space->options->threads : 1,
                           .scratch = cache ? h5q_borrow_scratch(cache, &sink.failure) : &unused,
                           .uses_cache = h5q_is_worth_caching(array, selection)};
    if (!request.scratch || !read_boxes(&request, selection, unpacker))
        *err = sink.failure;
    else if (sink.clamped)
        h5q_set_range_error(err);
    if (cache && request.scratch) h5q_return_scratch(cache, request.scratch);
    h5q_free_sink(&sink);
    h5q_free_conversion_plan(conversion.plan);
    return h5q_ok(err);
}

bool h5q_read_checked(const h5q_array *array, const h5q_checked_selection *selection, const h5q_type *type,
                      const h5q_destination *destination, h5q_error *err) {
    return read_selection(array, selection, type, NULL, destination, err);
}

bool h5q_read_unpacked(const h5q_array *array, const h5q_checked_selection *selection,
                       const h5q_unpacker *unpacker, const h5q_destination *destination, h5q_error *err) {
    return read_selection(array, selection, array->type, unpacker, destination, err);
}
