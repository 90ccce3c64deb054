#include "toolkit/recover/elements.h"

#include "core/type/variable_bytes.h"
#include "core/verify/verify.h"
#include "toolkit/text/text.h"

typedef struct {
    assessor *by;
    const h5q_object *dataset;
    const h5q_type *type;
    assessment *assessment;
    element_fn *visit;
    void *context;
    h5q_targets targets;
    h5q_buffer elements, lost;

    h5q_box chunk;
    uint64_t box_first; /* where the box that is being scanned starts in the chunk */
    h5q_error *err;
} element_reader;

bool h5q_is_carried_whole(const h5q_object *dataset, const stored_chunk *chunk) {
    const h5q_info *info = h5q_describe(dataset);
    return chunk->state == CHUNK_INTACT && info->storage->layout == H5Q_CHUNKED && !info->type->indirect;
}

/* Where a reference is part of a larger element, only it becomes null, and the rest is kept. */
static bool flag_lost_targets(element_reader *r, const element_batch *batch) {
    bool counts_dangling = r->by->has_lost_objects && r->type->type_class == H5Q_REFERENCE;
    for (size_t i = 0; i < batch->range.count; i++) {
        if (batch->lost[i]) continue;
        const uint8_t *element = batch->elements + i * r->type->size;
        h5q_error cause;
        if (h5q_verify_targets(&r->targets, element, h5q_clear(&cause))) {
            batch->lost[i] = counts_dangling && !h5q_ok(&r->targets.gone);
            uint64_t bytes = h5q_variable_bytes(r->type, element);
            if (!r->visit && !h5q_carry_bytes(r->by, bytes, r->err)) return false;
        } else if (h5q_is_loss(&cause)) {
            batch->lost[i] = true;
            h5q_note_fault(r->by, &cause);
        } else {
            *r->err = cause;
            return false;
        }
    }
    return true;
}

static void list_flagged(element_reader *r, const element_batch *batch) {
    for (size_t start = 0, end; start < batch->range.count; start = end) {
        for (end = start + 1; end < batch->range.count && batch->lost[end] == batch->lost[start];) end++;
        if (batch->lost[start])
            h5q_add_run_to_boxes(&r->assessment->lost_targets, &r->chunk,
                                 (h5q_stretch){batch->range.first + start, end - start}, r->err);
    }
}

static bool take_slab(void *context, const h5q_slab *slab) {
    element_reader *r = context;
    size_t size = slab->count * r->type->size;
    element_batch batch = {.chunk = &r->chunk,
                           .range = {r->box_first + slab->first, slab->count},
                           .elements = h5q_buffer_reserve(&r->elements, size, r->err),
                           .lost = h5q_buffer_reserve(&r->lost, slab->count, r->err)};
    if (!batch.elements || !batch.lost) return false;
    memcpy(batch.elements, slab->values[0], size);
    for (size_t i = 0; i < slab->count; i++) batch.lost[i] = slab->lost[0] && slab->lost[0][i];
    if (r->type->indirect && !flag_lost_targets(r, &batch)) return false;
    if (r->visit && !r->visit(r->context, &batch, r->err)) return false;
    list_flagged(r, &batch);
    return h5q_ok(r->err) && h5q_advance(r->by->progress, 0, r->err);
}

/* The slab's flags say which elements are lost, but a scan without this callback would fail. */
static bool ignore_loss(void *context, const h5q_loss *loss) {
    (void)context, (void)loss;
    return true;
}

static bool scan_run(element_reader *r, h5q_stretch rest) {
    h5q_consumer consumer = {.size = sizeof consumer, .context = r, .finish = take_slab, .lose = ignore_loss};
    h5q_box part;
    for (r->box_first = rest.first; h5q_take_box(&r->chunk, &rest, UINT64_MAX, &part);
         r->box_first = rest.first) {
        h5q_range ranges[H5Q_MAX_RANK];
        for (unsigned d = 0; d < part.rank; d++) ranges[d] = (h5q_range){part.first[d], 1, part.length[d], 1};
        h5q_error cause;
        bool is_scalar = h5q_describe(r->dataset)->shape->rank == 0;
        if (h5q_scan(&r->dataset, 1, is_scalar ? NULL : ranges, &consumer, &cause) == H5Q_OK) continue;
        if (h5q_ok(r->err)) *r->err = cause;
        return false;
    }
    return true;
}

static bool visit_chunk(element_reader *r, const stored_chunk *chunk) {
    r->chunk = h5q_box_of_chunk(r->dataset, chunk->ordinal);
    for (h5q_stretch intact = {0};;) {
        intact = h5q_next_intact_run(r->by, r->dataset, chunk, intact.first + intact.count);
        if (!intact.count) return true;
        if (!scan_run(r, intact)) return false;
    }
}

bool h5q_visit_elements(assessor *by, const h5q_object *dataset, assessment *a, element_fn *visit,
                        void *context, h5q_error *err) {
    element_reader r = {.by = by,
                        .dataset = dataset,
                        .type = h5q_describe(dataset)->type,
                        .assessment = a,
                        .visit = visit,
                        .context = context,
                        .targets = {.array = dataset},
                        .err = err};
    h5q_free_box_list(&a->lost_targets);
    const stored_chunk *chunks = a->chunks.items;
    for (size_t i = 0; i < a->chunks.count; i++)
        if (!h5q_is_carried_whole(dataset, &chunks[i]) && !visit_chunk(&r, &chunks[i])) break;
    h5q_free_targets(&r.targets);
    h5q_buffer_free(&r.elements);
    h5q_buffer_free(&r.lost);
    return h5q_ok(err);
}
