#include "toolkit/statistics/statistics.h"

#include "core/base/checked.h"
#include "core/base/memory.h"
#include "core/model/vlen_walk.h"
#include "core/read/slots.h"
#include "core/type/losses.h"
#include "toolkit/decode/view_scan.h"
#include "toolkit/job/slab.h"
#include "toolkit/statistics/ignored.h"
#include "toolkit/statistics/moments.h"
#include "toolkit/text/element.h"

#include <stdlib.h>

typedef struct {
    uint64_t nans, infinities, ignored;
    histogram finite;
    extreme least, most;
    moments moments;
} tally;

typedef struct array_scan array_scan;

/* What one slot has seen. Tallies are exact, so it does not matter which slabs came to which slot. */
typedef struct {
    const array_scan *scan;
    tally *tallies; /* by part, for those that are columns; NULL until the slot is used */
    const h5q_slab *slab;
    uint64_t repeats;      /* how many elements each one of the slab stands for */
    size_t element;        /* in the slab, the first of those at hand */
    const uint8_t *values; /* the slab's, or else `present` */
    h5q_buffer present;    /* the elements that are not missing, side by side */
    h5q_buffer indices;    /* of size_t: where in the slab each of those is */
    uint64_t missing;
    h5q_heap *heap;
    h5q_error fault; /* in the element at hand */
    h5q_losses losses;
    h5q_error failure; /* want of memory */
} worker;

struct array_scan {
    const data_view *array;
    h5q_compiled_type *type;
    bool has_sequences;      /* of numbers; if so, elements are taken one at a time */
    ignored_values *ignored; /* by part */
    const h5q_statistics_request *request;
    worker *workers;
    size_t slots;
    h5q_statistics result;
};

uint64_t h5q_count_values(const column *c) {
    uint64_t left_out = h5q_add(c->ignored, c->missing);
    return h5q_add(h5q_add(c->finite.count, left_out), h5q_add(c->nans, c->infinities));
}

/* ---- Counting ---- */

typedef enum { LEAST, MOST } direction;

static bool surpasses(const extreme *a, const extreme *b, direction towards) {
    if (!a->is_found || !b->is_found) return a->is_found;
    return towards == LEAST ? is_below(a->value, b->value) : is_below(b->value, a->value);
}

/* Of equal values the first in row-major order is kept, in whatever order they come. */
static void merge_extremes(extreme *known, const extreme *other, direction towards) {
    if (!other->is_found || surpasses(known, other, towards)) return;
    if (surpasses(other, known, towards) || other->ordinal < known->ordinal) *known = *other;
}

/* The ordinal of the element that holds a number. */
static uint64_t ordinal_at(const worker *w, const uint8_t *number) {
    const array_scan *s = w->scan;
    if (s->has_sequences) return h5q_view_ordinal(w->slab, w->element);
    size_t index = (size_t)(number - w->values) / s->type->root->type->size;
    if (w->values != w->slab->values[0]) index = ((const size_t *)(void *)w->indices.data)[index];
    return h5q_view_ordinal(w->slab, index);
}

/* `value` is the tally's extreme, now that it has the batch, which was loaded from `numbers`. */
static void place_extreme(const worker *w, extreme *known, exact_number value, const exact_batch *batch,
                          h5q_strided numbers) {
    bool is_new = !known->is_found || !is_same_number(known->value, value);
    if (!is_new && known->ordinal <= ordinal_at(w, numbers.values)) return;
    size_t index = 0;
    while (index < batch->finite && !is_same_number(batch->values[index], value)) index++;
    if (index == batch->finite) return;
    uint64_t ordinal = ordinal_at(w, numbers.values + h5q_loaded_index(batch, index) * numbers.stride);
    if (is_new || ordinal < known->ordinal) *known = (extreme){true, value, ordinal};
}

static void count_batch(const worker *w, const h5q_part *leaf, h5q_strided numbers) {
    tally *t = &w->tallies[leaf->index];
    exact_batch batch;
    h5q_load_exact(leaf->type, numbers.values, numbers.stride, numbers.count, &batch);
    size_t infinities = numbers.count - batch.finite - batch.nans;
    size_t ignored = h5q_drop_ignored(&w->scan->ignored[leaf->index], &batch);
    t->nans = h5q_add(t->nans, h5q_mul(batch.nans, w->repeats));
    t->infinities = h5q_add(t->infinities, h5q_mul(infinities, w->repeats));
    t->ignored = h5q_add(t->ignored, h5q_mul(ignored, w->repeats));
    if (!batch.finite) return;
    h5q_add_to_histogram(&t->finite, batch.values, batch.finite, w->repeats);
    place_extreme(w, &t->least, t->finite.least, &batch, numbers);
    place_extreme(w, &t->most, t->finite.most, &batch, numbers);
    h5q_add_to_moments(&t->moments, batch.values, batch.finite, w->repeats);
}

static bool count_numbers(void *context, const h5q_part *leaf, h5q_strided numbers) {
    for (size_t done = 0; done < numbers.count; done += BATCH)
        count_batch(context, leaf,
                    (h5q_strided){numbers.values + done * numbers.stride, numbers.stride,
                                  h5q_min(numbers.count - done, BATCH)});
    return true;
}

/* Each sequence has a walk of its own, so that a lost one does not cost the members after it. */
static bool count_leaf(void *context, const h5q_part *leaf, h5q_strided values) {
    if (leaf->type->type_class != H5Q_SEQUENCE) return count_numbers(context, leaf, values);
    worker *w = context;
    h5q_leaf_visitor items = {H5Q_QUANTITIES, count_numbers, w};
    for (size_t i = 0; i < values.count; i++) {
        h5q_error error;
        if (!h5q_walk_values(w->heap, w->scan->array->source, leaf, values.values + i * values.stride, &items,
                             &error))
            w->fault = error;
    }
    return true;
}

/* ---- Scanning ---- */

static bool prepare_worker(const array_scan *s, worker *w) {
    w->scan = s;
    w->tallies = h5q_alloc_zeroed(s->type->part_count, sizeof *w->tallies, &w->failure);
    for (size_t i = 0; w->tallies && i < s->type->leaf_count; i++) {
        const h5q_part *leaf = s->type->leaves[i];
        if (is_quantity(leaf->type))
            h5q_new_moments(&w->tallies[leaf->index].moments, h5q_scale_of(leaf->type), &w->failure);
    }
    if (s->has_sequences && h5q_ok(&w->failure))
        w->heap = h5q_open_heap(h5q_describe(s->array->source)->file, &w->failure);
    return h5q_ok(&w->failure);
}

/* Without a branch, as gaps may be scattered at random. */
static inline size_t gather_present(const worker *w, const uint8_t *missing, size_t size) {
    const uint8_t *values = w->slab->values[0];
    uint8_t *present = w->present.data;
    size_t *indices = (void *)w->indices.data;
    size_t kept = 0;
    for (size_t i = 0, count = w->slab->count; i < count; i++) {
        memcpy(present + kept * size, values + i * size, size);
        indices[kept] = i;
        kept += !missing[i];
    }
    return kept;
}

/* Count the elements that are not flagged as missing, which the lost ones also are. */
static bool count_present(worker *w, const uint8_t *missing) {
    const h5q_part *root = w->scan->type->root;
    size_t size = root->type->size, count = w->slab->count, kept;
    w->values = h5q_buffer_reserve(&w->present, count * size, &w->failure);
    if (!w->values || !h5q_buffer_reserve(&w->indices, count * sizeof(size_t), &w->failure)) return false;
    /* A constant size lets the compiler turn each copy into one move. */
    if (size == sizeof(double))
        kept = gather_present(w, missing, sizeof(double));
    else if (size == sizeof(float))
        kept = gather_present(w, missing, sizeof(float));
    else
        kept = gather_present(w, missing, size);
    size_t lost = 0;
    for (size_t i = 0; w->slab->lost[0] && i < count; i++) lost += w->slab->lost[0][i] != 0;
    w->missing += (count - kept - lost) * w->repeats;
    h5q_walk_leaves(root, (h5q_strided){w->values, size, kept},
                    &(h5q_leaf_visitor){H5Q_QUANTITIES, count_leaf, w});
    return true;
}

/* Sequences are taken an element at a time, to know which one a fault belongs to. */
static bool count_slab(void *context, const h5q_slab *slab) {
    const array_scan *s = context;
    const h5q_part *root = s->type->root;
    worker *w = &s->workers[slab->slot];
    if (!w->tallies && !prepare_worker(s, w)) return false;
    w->slab = slab;
    w->values = slab->values[0];
    w->repeats = as_view_slab(slab)->repeats;
    const uint8_t *missing = slab->missing[0];
    if (missing && !s->has_sequences) return count_present(w, missing);
    size_t size = root->type->size, most = s->has_sequences ? 1 : SIZE_MAX;
    for (size_t at = 0, count; (count = h5q_next_intact(slab, 1, &at, most)); at += count) {
        w->element = at;
        if (missing && missing[at]) {
            w->missing += w->repeats;
            continue;
        }
        h5q_strided elements = {w->values + at * size, size, count};
        if (!s->has_sequences ||
            h5q_check_element_size(w->heap, s->array->source, root, elements.values, &w->fault))
            h5q_walk_leaves(root, elements, &(h5q_leaf_visitor){H5Q_QUANTITIES, count_leaf, w});
        if (!h5q_ok(&w->fault))
            h5q_add_lost_element(&w->losses, h5q_view_ordinal(slab, at), &w->fault, &w->failure);
    }
    return h5q_ok(&w->failure);
}

static bool finish_slab(void *context, const h5q_slab *slab) {
    array_scan *s = context;
    const h5q_statistics_request *request = s->request;
    worker *w = &s->workers[slab->slot];
    for (size_t i = 0; i < w->losses.count; i++) {
        h5q_loss loss = h5q_locate_loss(h5q_loss_at(&w->losses, i), request->axes, s->array->shape.rank);
        s->result.lost += w->repeats * loss.count;
        request->lose(request->context, &loss);
    }
    w->losses.count = 0;
    if (slab->unwritten) s->result.unwritten += slab->unwritten[0];
    return request->advance(request->context, w->repeats * slab->count);
}

static bool note_loss(void *context, const h5q_loss *loss) {
    array_scan *s = context;
    s->result.lost += loss->count;
    s->request->lose(s->request->context, loss);
    return true;
}

/* Merge the workers' tallies of a leaf into the next column. */
static bool add_column(array_scan *s, const h5q_part *leaf, h5q_error *err) {
    column *c = &s->result.columns[s->result.column_count++];
    c->type = leaf->type;
    h5q_append_part_path(&c->member, leaf);
    h5q_text_string(&c->member);
    uint64_t values_in_element = 1;
    for (const h5q_part *part = leaf->parent; part; part = part->parent)
        values_in_element = h5q_mul(values_in_element, part->repeats);

    moments *total = NULL;
    for (worker *w = s->workers; w < s->workers + s->slots; w++) {
        if (!w->tallies) continue;
        tally *t = &w->tallies[leaf->index];
        c->nans = h5q_add(c->nans, t->nans);
        c->infinities = h5q_add(c->infinities, t->infinities);
        c->ignored = h5q_add(c->ignored, t->ignored);
        c->missing = h5q_add(c->missing, h5q_mul(w->missing, values_in_element));
        merge_extremes(&c->least, &t->least, LEAST);
        merge_extremes(&c->most, &t->most, MOST);
        h5q_merge_histograms(&c->finite, &t->finite);
        if (total)
            h5q_merge_moments(total, &t->moments);
        else
            total = &t->moments;
    }
    /* A huge dataset of arrays that was never written can have this many. */
    if (h5q_count_values(c) == UINT64_MAX)
        return h5q_fail(err, H5Q_LIMIT, H5Q_NO_ADDRESS, "has more values than 64 bits can count");
    if (!h5q_text_is_whole(&c->member, err)) return false;
    return !c->finite.count ||
           h5q_resolve_moments(total, c->finite.count, h5q_scale_of(c->type), &c->mean, &c->deviation, err);
}

static bool prepare_scan(array_scan *s, h5q_error *err) {
    const h5q_compiled_type *type = s->type;
    s->workers = h5q_alloc_zeroed(s->slots, sizeof *s->workers, err);
    s->ignored = h5q_alloc_zeroed(type->part_count, sizeof *s->ignored, err);
    s->result.columns = h5q_alloc_zeroed(type->leaf_count, sizeof(column), err);
    if (!s->workers || !s->ignored || !s->result.columns) return false;
    for (const h5q_part *part = type->root; part < type->root + type->part_count; part++) {
        s->has_sequences |= part->type->type_class == H5Q_SEQUENCE && (part->holds & H5Q_QUANTITIES);
        if (!is_quantity(part->type) || !s->request->ignored_count) continue;
        ignored_values *ignored = &s->ignored[part->index];
        ignored->values = h5q_alloc_zeroed(s->request->ignored_count, sizeof *ignored->values, err);
        if (!ignored->values) return false;
        for (size_t i = 0; i < s->request->ignored_count; i++)
            if (h5q_number_in_type(s->request->ignored[i], part->type, &ignored->values[ignored->count]))
                ignored->count++;
    }
    return true;
}

static void free_scan(array_scan *s) {
    for (size_t slot = 0; s->workers && slot < s->slots; slot++) {
        worker *w = &s->workers[slot];
        for (size_t i = 0; w->tallies && i < s->type->part_count; i++)
            h5q_free_moments(&w->tallies[i].moments);
        free(w->tallies);
        h5q_buffer_free(&w->present);
        h5q_buffer_free(&w->indices);
        h5q_close_heap(w->heap);
        h5q_vector_free(&w->losses);
    }
    for (size_t i = 0; s->ignored && i < s->type->part_count; i++) free(s->ignored[i].values);
    free(s->ignored);
    free(s->workers);
    free(s->type);
}

bool h5q_take_statistics(const data_view *array, const h5q_statistics_request *request,
                         h5q_statistics *result, h5q_error *err) {
    array_scan s = {.array = array,
                    .type = h5q_compile_type(array->type, err),
                    .request = request,
                    .slots = h5q_slot_count(h5q_describe(array->object)->file)};
    h5q_consumer consumer = {.size = sizeof consumer,
                             .context = &s,
                             .process = count_slab,
                             .finish = finish_slab,
                             .lose = note_loss,
                             .any_order = true};
    bool ok = s.type && prepare_scan(&s, err) && h5q_scan_views(&array, 1, request->axes, &consumer, err);
    for (size_t slot = 0; s.workers && slot < s.slots; slot++)
        if (!h5q_ok(&s.workers[slot].failure)) *err = s.workers[slot].failure;
    for (size_t i = 0; ok && i < s.type->leaf_count; i++)
        if (is_quantity(s.type->leaves[i]->type)) ok = add_column(&s, s.type->leaves[i], err);
    if (!ok) h5q_free_statistics(&s.result);
    *result = s.result;
    free_scan(&s);
    return ok;
}

void h5q_free_statistics(h5q_statistics *s) {
    for (size_t i = 0; i < s->column_count; i++) h5q_text_free(&s->columns[i].member);
    free(s->columns);
    *s = (h5q_statistics){0};
}
