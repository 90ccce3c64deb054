#include "core/read/scan_plan.h"

#include "core/read/chunk.h"
#include "core/read/chunked.h"
#include "core/read/derived.h"
#include "core/read/editing.h"

#include <assert.h>
#include <stdlib.h>

enum {
    SLAB_BYTES = 64 << 10,        /* of each array; the text that is made of them should stay in the cache */
    SLABS_IN_NARROW_BOX = 4,      /* a box up to this many slabs is taken as one */
    VARIABLE_SLABS_PER_BOX = 4,   /* for each thread, in a box that is wide only for its variable lengths */
    WIDE_BYTES = 8 << 20,         /* for each two threads that share a box */
    TILED_BYTES = 2 << 20,        /* of a wide box that one thread reads */
    COMMON_CELL_BYTES = 16 << 20, /* the largest cell that is made of whole chunks of every array */
    FEW_ELEMENTS = 1 << 16,       /* reading so few takes less time than a walk over a large index */
    NARROW_BOXES_IN_BUDGET = 16,
    MOST_BOXES_PER_BATCH = 256
};

/* What the arrays ask for together. */
typedef struct {
    uint64_t element_bytes;
    uint64_t budget; /* elements that the scan may hold */
    bool has_virtual, has_arranged, has_variable;
} scan_needs;

static uint64_t elements_in(const scan_needs *needs, uint64_t bytes) {
    return h5q_divide_up(bytes, h5q_max(needs->element_bytes, 1));
}

/* The boxes follow the array with the largest band. */
static void plan_in_row_order(h5q_scan_plan *plan, const scan_needs *needs, uint64_t slab) {
    const h5q_checked_selection *selection = plan->selection;
    const h5q_array *widest = plan->arrays[0];
    uint64_t band = 0, threads = plan->threads;
    for (size_t i = 0; i < plan->array_count; i++) {
        uint64_t elements = h5q_band_of(plan->arrays[i], selection);
        if (elements > band) widest = plan->arrays[i];
        band = h5q_max(band, elements);
    }
    slab = h5q_min(slab, h5q_divide_up(needs->budget, 2 * threads));
    bool is_wide = needs->has_virtual || band > slab * SLABS_IN_NARROW_BOX ||
                   band > h5q_max(slab, needs->budget / 2 / threads);
    uint64_t most = slab;
    if (needs->has_variable) most = slab * VARIABLE_SLABS_PER_BOX * threads;
    if (is_wide) most = elements_in(needs, WIDE_BYTES * h5q_divide_up(threads, 2));
    if (needs->has_arranged) most = elements_in(needs, H5Q_ARRANGED_BOX_BYTES);
    h5q_plan_partition(selection, h5q_whole_chunk_dims(widest), h5q_min(h5q_max(most, band), needs->budget),
                       &plan->partition);

    uint64_t row = selection->rank ? selection->shape[selection->rank - 1] : 1;
    plan->is_wide = is_wide || needs->has_variable;
    plan->box_elements = plan->partition.step * plan->partition.inner;
    plan->slab_elements = row && row <= slab ? slab - slab % row : slab;
    plan->boxes_at_once = plan->is_wide ? 1 : (unsigned)h5q_min(2 * threads, plan->partition.count);
    plan->threads_per_box = plan->is_wide ? plan->threads : 1;
}

static bool stores_nothing(const h5q_array *array) {
    h5q_layout layout = array->storage.layout;
    return (layout == H5Q_CHUNKED || layout == H5Q_CONTIGUOUS) && !array->storage.external_count &&
           array->layout.address == H5Q_NO_ADDRESS;
}

static bool stores_chunks(const h5q_array *array) {
    return array->storage.layout == H5Q_CHUNKED && !stores_nothing(array);
}

static uint64_t least_common_multiple(uint64_t a, uint64_t b) {
    uint64_t divisor = a;
    for (uint64_t rest = b; rest;) {
        uint64_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return h5q_mul(a / divisor, b);
}

/* A cell is whole chunks of every array if that is small enough, and else at least as large as each. */
static void lay_cells(h5q_scan_plan *plan, const scan_needs *needs) {
    uint64_t common[H5Q_MAX_RANK], largest[H5Q_MAX_RANK];
    for (unsigned d = 0; d < plan->selection->array_rank; d++) {
        common[d] = largest[d] = 1;
        for (size_t i = 0; i < plan->array_count; i++) {
            if (!stores_chunks(plan->arrays[i])) continue;
            common[d] = least_common_multiple(common[d], plan->arrays[i]->layout.chunk_dims[d]);
            largest[d] = h5q_max(largest[d], plan->arrays[i]->layout.chunk_dims[d]);
        }
    }
    h5q_start_tiling(plan->tiling, plan->selection, common);
    if (plan->tiling->cell_elements > h5q_min(elements_in(needs, COMMON_CELL_BYTES), needs->budget))
        h5q_start_tiling(plan->tiling, plan->selection, largest);
}

typedef struct {
    h5q_tiling *tiling;
    const h5q_array *array;
} chunk_marker;

static bool mark_chunk(void *context, const uint64_t *cell, const h5q_chunk_record *record, h5q_error *err) {
    (void)record;
    const chunk_marker *marker = context;
    const uint64_t *chunk_dims = marker->array->layout.chunk_dims;
    uint64_t start[H5Q_MAX_RANK];
    for (unsigned d = 0; d < marker->array->shape.rank; d++) start[d] = h5q_mul(cell[d], chunk_dims[d]);
    return h5q_mark_chunk_stored(marker->tiling, start, chunk_dims, err);
}

static bool mark_stored_cells(h5q_scan_plan *plan, h5q_error *err) {
    bool walks = plan->selection->elements > FEW_ELEMENTS || plan->selection->is_everything;
    for (size_t i = 0; i < plan->array_count; i++) {
        const h5q_array *array = plan->arrays[i];
        h5q_reading reading;
        if (!h5q_begin_reading_array(array, false, &reading, err)) return false;
        bool is_indexed = !reading.hooks || !reading.hooks->has_waiting_chunks(array);
        bool is_empty = is_indexed && stores_nothing(array),
             can_walk = is_indexed && walks && stores_chunks(array);
        if (is_empty || !can_walk) h5q_end_reading(&reading);
        if (is_empty) continue;
        if (!can_walk) return h5q_mark_all_stored(plan->tiling, err);
        h5q_error cause;
        h5q_scratch scratch = {0};
        h5q_index *index = h5q_scratch_index(&scratch, array, h5q_clear(&cause));
        h5q_chunk_visitor visitor = {.visit = mark_chunk, .context = &(chunk_marker){plan->tiling, array}};
        scratch.index_failed = !index || !h5q_walk_chunks(index, &visitor, &cause);
        h5q_reset_scratch(&scratch, 1);
        h5q_end_reading(&reading);
        if (cause.code == H5Q_NOMEM) {
            *err = cause;
            return false;
        }
        /* Only a look at each chunk can tell one that is lost from one that was never written. */
        if (!h5q_ok(&cause) || h5q_is_live(array->space)) return h5q_mark_all_stored(plan->tiling, err);
    }
    h5q_finish_marking(plan->tiling);
    return true;
}

/* The sizes of boxes and slabs do not depend on the number of threads, so neither does the result. */
static bool plan_in_any_order(h5q_scan_plan *plan, const scan_needs *needs, uint64_t slab, h5q_error *err) {
    plan->tiling = h5q_alloc(sizeof *plan->tiling, err);
    if (!plan->tiling) return false;
    lay_cells(plan, needs);
    bool decodes = false, has_rows = false;
    for (size_t i = 0; i < plan->array_count; i++) {
        if (stores_nothing(plan->arrays[i])) continue;
        decodes |= h5q_reads_whole_chunks(plan->arrays[i]);
        has_rows |= !h5q_reads_whole_chunks(plan->arrays[i]);
    }
    uint64_t cell = decodes ? plan->tiling->cell_elements : 1;
    slab = h5q_min(slab, h5q_divide_up(needs->budget, NARROW_BOXES_IN_BUDGET));
    plan->is_wide = needs->has_virtual || needs->has_variable || cell > slab * SLABS_IN_NARROW_BOX ||
                    (decodes && has_rows);
    uint64_t most = plan->is_wide ? elements_in(needs, TILED_BYTES) : slab;
    /* Beside chunks, an array that is stored by rows needs boxes that span many cells. */
    if (needs->has_virtual || (decodes && has_rows)) most = elements_in(needs, 2 * (uint64_t)WIDE_BYTES);
    if (needs->has_arranged) most = elements_in(needs, H5Q_ARRANGED_BOX_BYTES);
    plan->box_elements = h5q_min(h5q_max(most, cell), needs->budget);
    plan->slab_elements = slab;

    assert(plan->box_elements > 0);
    uint64_t fitting = needs->budget / plan->box_elements;
    if (plan->is_wide) {
        /* Threads share one box if its chunks are more than a box's worth, or may be. */
        bool is_shared = needs->has_virtual || plan->box_elements < cell ||
                         (decodes && plan->array_count > 1 && cell > elements_in(needs, COMMON_CELL_BYTES));
        uint64_t boxes = h5q_divide_up(plan->selection->elements, plan->box_elements);
        plan->boxes_at_once = is_shared ? 1 : (unsigned)h5q_min(h5q_min(plan->threads, fitting), boxes);
        plan->threads_per_box = plan->threads / plan->boxes_at_once;
    } else {
        uint64_t boxes = h5q_divide_up(plan->selection->elements, plan->box_elements);
        plan->threads = (unsigned)h5q_min(h5q_min(plan->threads, h5q_max(fitting / 2, 1)), boxes);
        plan->boxes_at_once = plan->threads > 1 ? 2 * plan->threads : 1;
        plan->threads_per_box = 1;
    }
    return mark_stored_cells(plan, err);
}

bool h5q_plan_scan(h5q_scan_plan *plan, h5q_error *err) {
    const h5q_options *options = plan->arrays[0]->space->options;
    scan_needs needs = {0};
    for (size_t i = 0; i < plan->array_count; i++) {
        const h5q_array *array = plan->arrays[i];
        needs.element_bytes += array->type->size;
        needs.has_virtual |= array->storage.layout == H5Q_VIRTUAL;
        needs.has_arranged |= h5q_is_arranged(array);
        needs.has_variable |= array->type->indirect;
        plan->prefetches |= h5q_wants_prefetch(array->space);
    }
    needs.budget = elements_in(&needs, options->memory);
    plan->threads = options->threads;
    uint64_t slab = h5q_min(H5Q_SLAB_ELEMENTS, elements_in(&needs, SLAB_BYTES * plan->array_count));
    if (!plan->any_order)
        plan_in_row_order(plan, &needs, slab);
    else if (!plan_in_any_order(plan, &needs, slab, err))
        return false;

    uint64_t boxes = MOST_BOXES_PER_BATCH;
    if (plan->prefetches)
        boxes = h5q_min(boxes, elements_in(&needs, H5Q_PREFETCH_BYTES) / plan->box_elements);
    plan->boxes_per_batch = h5q_round_up(h5q_max(boxes, 1), plan->boxes_at_once);
    if (!plan->prefetches && !plan->any_order) plan->boxes_per_batch = plan->partition.count;
    return true;
}

void h5q_free_scan_plan(h5q_scan_plan *plan) {
    if (plan->tiling) h5q_free_tiling(plan->tiling);
    free(plan->tiling);
}

void h5q_batch_box(const h5q_scan_plan *plan, const h5q_batch *batch, uint64_t index, h5q_planned_box *box) {
    if (plan->any_order) {
        *box = ((const h5q_planned_box *)batch->boxes.items)[index];
        return;
    }
    h5q_partition_box(&plan->partition, batch->first + index, &box->box);
    box->is_stored = true;
}

static void list_batch(const h5q_scan_plan *plan, const h5q_batch *batch, h5q_request *request,
                       h5q_prefetch_list *list) {
    for (uint64_t i = 0; i < batch->count && h5q_prefetch_has_room(list) && !request->scratch->index_failed;
         i++) {
        h5q_planned_box planned;
        h5q_batch_box(plan, batch, i, &planned);
        if (planned.is_stored) h5q_list_box(request, plan->selection, &planned.box, list);
    }
}

static void prefetch_batch(const h5q_scan_plan *plan, const h5q_batch *batch, const h5q_array *array) {
    h5q_scratch scratch = {0};
    h5q_request request = {.array = array, .threads = 1, .scratch = &scratch};
    if (stores_chunks(array)) {
        h5q_vector cells = {0};
        list_batch(plan, batch, &request, &(h5q_prefetch_list){.budget = 1, .cells = &cells});
        h5q_prefetch_cells(&request, &cells);
    }
    h5q_prefetch_list list = {.budget = 2 * (uint64_t)H5Q_PREFETCH_BYTES / plan->array_count};
    list_batch(plan, batch, &request, &list);
    h5q_send_prefetch(array->space, &list);
    h5q_free_scratch(&scratch, 1);
}

bool h5q_next_batch(h5q_scan_plan *plan, h5q_batch *batch, h5q_error *err) {
    batch->first = plan->next_box;
    if (plan->any_order) {
        h5q_planned_box next;
        batch->boxes.count = 0;
        while (batch->boxes.count < plan->boxes_per_batch &&
               h5q_next_tiled_box(plan->tiling, plan->box_elements, &next.box, &next.is_stored)) {
            h5q_planned_box *added = h5q_vector_push(&batch->boxes, sizeof next, err);
            if (!added) return false;
            *added = next;
        }
        batch->count = batch->boxes.count;
    } else {
        batch->count = h5q_min(plan->boxes_per_batch, plan->partition.count - batch->first);
    }
    plan->next_box += batch->count;
    /* A read prefetches for itself, and knows what the cache holds, so a scan of one box adds nothing. */
    for (size_t i = 0; plan->next_box > 1 && i < plan->array_count; i++)
        if (h5q_wants_prefetch(plan->arrays[i]->space)) prefetch_batch(plan, batch, plan->arrays[i]);
    return true;
}
