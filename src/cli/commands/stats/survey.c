#include "cli/commands/stats/survey.h"

#include "cli/commands/stats/ignored.h"
#include "cli/commands/stats/moments.h"
#include "cli/report/progress.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "core/model/vlen_walk.h"
#include "toolkit/decode/view_scan.h"
#include "toolkit/text/element.h"

#include <stdlib.h>

typedef struct {
    uint64_t nans, infinities, ignored;
    histogram finite;
    extreme least, most;
    moments moments;
} tally;

typedef struct surveyor surveyor;

/* What one slot has seen. Tallies are exact, so it does not matter which slabs came to which slot. */
typedef struct {
    const surveyor *surveyor;
    tally *tallies; /* by part, for those that are columns; NULL until the slot is used */
    const h5q_slab *slab;
    uint64_t repeats;      /* how many elements each one of the slab stands for */
    size_t element;        /* in the slab, the first of those at hand */
    const uint8_t *values; /* the slab's, or else `present` */
    h5q_textbuf present;   /* the elements that are not missing, side by side */
    h5q_textbuf indices;   /* of size_t: where in the slab each of those is */
    uint64_t missing;
    h5q_heap *heap;
    h5q_error fault; /* in the element at hand */
    held_losses losses;
} worker;

struct surveyor {
    const data_view *array;
    h5q_compiled_type *type;
    bool has_sequences;      /* of numbers; if so, elements are taken one at a time */
    ignored_values *ignored; /* by part */
    const slice *selected;
    worker *workers;
    size_t slots;
    loss_log log;
    survey result;
};

bool holds_numbers(const h5q_type *type) {
    h5q_compiled_type *compiled = must_compile(type);
    bool holds = compiled->root->holds & H5Q_QUANTITIES;
    free(compiled);
    return holds;
}

uint64_t count_values(const column *c) {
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
    const surveyor *s = w->surveyor;
    if (s->has_sequences) return view_ordinal(w->slab, w->element);
    size_t index = (size_t)(number - w->values) / s->type->root->type->size;
    if (w->values != w->slab->values[0]) index = ((const size_t *)(void *)w->indices.data)[index];
    return view_ordinal(w->slab, index);
}

/* `value` is the tally's extreme, now that it has the batch, which was loaded from `numbers`. */
static void place_extreme(const worker *w, extreme *known, binary value, const binary_batch *batch,
                          h5q_strided numbers) {
    bool is_new = !known->is_found || !is_same_binary(known->value, value);
    if (!is_new && known->ordinal <= ordinal_at(w, numbers.values)) return;
    size_t index = 0;
    while (index < batch->finite && !is_same_binary(batch->values[index], value)) index++;
    if (index == batch->finite) return;
    uint64_t ordinal = ordinal_at(w, numbers.values + loaded_index(batch, index) * numbers.stride);
    if (is_new || ordinal < known->ordinal) *known = (extreme){true, value, ordinal};
}

static void count_batch(const worker *w, const h5q_part *leaf, h5q_strided numbers) {
    tally *t = &w->tallies[leaf->index];
    binary_batch batch;
    load_binaries(leaf->type, numbers.values, numbers.stride, numbers.count, &batch);
    size_t infinities = numbers.count - batch.finite - batch.nans;
    size_t ignored = drop_ignored(&w->surveyor->ignored[leaf->index], &batch);
    t->nans = h5q_add(t->nans, h5q_mul(batch.nans, w->repeats));
    t->infinities = h5q_add(t->infinities, h5q_mul(infinities, w->repeats));
    t->ignored = h5q_add(t->ignored, h5q_mul(ignored, w->repeats));
    if (!batch.finite) return;
    add_to_histogram(&t->finite, batch.values, batch.finite, w->repeats);
    place_extreme(w, &t->least, t->finite.least, &batch, numbers);
    place_extreme(w, &t->most, t->finite.most, &batch, numbers);
    add_to_moments(&t->moments, batch.values, batch.finite, w->repeats);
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
        if (!h5q_walk_values(w->heap, w->surveyor->array->source, leaf, values.values + i * values.stride,
                             &items, &error))
            w->fault = error;
    }
    return true;
}

/* ---- Scanning ---- */

static worker *ready_worker(const surveyor *s, unsigned slot) {
    worker *w = &s->workers[slot];
    if (w->tallies) return w;
    w->surveyor = s;
    w->tallies = must_allocate(s->type->part_count, sizeof *w->tallies);
    for (size_t i = 0; i < s->type->leaf_count; i++) {
        const h5q_part *leaf = s->type->leaves[i];
        if (is_quantity(leaf->type)) w->tallies[leaf->index].moments = new_moments(scale_of(leaf->type));
    }
    if (s->has_sequences) w->heap = h5q_open_heap(h5q_describe(s->array->source)->file, NULL);
    if (s->has_sequences && !w->heap) out_of_memory();
    return w;
}

/* Without a branch, as gaps may be scattered at random. */
static inline size_t gather_present(const worker *w, const uint8_t *missing, size_t size) {
    const uint8_t *values = w->slab->values[0];
    char *present = w->present.data;
    size_t *indices = (void *)w->indices.data;
    size_t kept = 0;
    for (size_t i = 0, count = w->slab->count; i < count; i++) {
        memcpy(present + kept * size, values + i * size, size);
        indices[kept] = i;
        kept += !missing[i];
    }
    return kept;
}

/* What is lost is flagged as missing too. */
static void count_present(worker *w, const uint8_t *missing) {
    const h5q_part *root = w->surveyor->type->root;
    size_t size = root->type->size, count = w->slab->count, kept;
    w->values = (const uint8_t *)must_reserve(&w->present, count * size);
    must_reserve(&w->indices, count * sizeof(size_t));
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
}

/* Sequences are taken an element at a time, to know which one a fault belongs to. */
static bool count_slab(void *context, const h5q_slab *slab) {
    const surveyor *s = context;
    const h5q_part *root = s->type->root;
    worker *w = ready_worker(s, slab->slot);
    w->slab = slab;
    w->values = slab->values[0];
    w->repeats = as_view_slab(slab)->repeats;
    const uint8_t *missing = slab->missing[0];
    if (missing && !s->has_sequences) {
        count_present(w, missing);
        return true;
    }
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
        if (w->fault.code != H5Q_OK) hold_loss(&w->losses, view_ordinal(slab, at), &w->fault);
    }
    return true;
}

static bool finish_slab(void *context, const h5q_slab *slab) {
    surveyor *s = context;
    worker *w = &s->workers[slab->slot];
    s->result.lost += w->repeats * log_held_losses(&w->losses, s->selected, &s->log);
    if (slab->unwritten) s->result.unwritten += slab->unwritten[0];
    advance_progress(w->repeats * slab->count);
    return true;
}

static bool note_loss(void *context, const h5q_loss *loss) {
    surveyor *s = context;
    s->result.lost += loss->count;
    log_loss(&s->log, loss);
    return true;
}

static bool scan(surveyor *s) {
    h5q_consumer consumer = {.size = sizeof consumer,
                             .context = s,
                             .process = count_slab,
                             .finish = finish_slab,
                             .lose = note_loss,
                             .any_order = true};
    h5q_error error;
    begin_progress(s->log.path, s->selected->elements);
    h5q_axis axes[H5Q_MAX_RANK];
    slice_axes(s->selected, s->array->shape.rank, axes);
    bool is_read = scan_views(&s->array, 1, axes, &consumer, &error);
    end_progress();
    close_loss_log(&s->log);
    if (!is_read) report_error(s->log.reporter, s->log.path, &error);
    return is_read;
}

static uint64_t values_in_element(const h5q_part *leaf) {
    uint64_t count = 1;
    for (const h5q_part *part = leaf->parent; part; part = part->parent)
        count = h5q_mul(count, part->repeats);
    return count;
}

/* Merge the workers' tallies of a leaf, and free them. False if the count passes 64 bits, as it can with
 * arrays in a huge dataset that was never written. */
static bool add_column(surveyor *s, const h5q_part *leaf) {
    column *c = &s->result.columns[s->result.column_count++];
    c->type = leaf->type;
    h5q_append_part_path(&c->member, leaf);
    moments total = new_moments(scale_of(c->type));
    for (worker *w = s->workers; w < s->workers + s->slots; w++) {
        if (!w->tallies) continue;
        tally *t = &w->tallies[leaf->index];
        c->nans = h5q_add(c->nans, t->nans);
        c->infinities = h5q_add(c->infinities, t->infinities);
        c->ignored = h5q_add(c->ignored, t->ignored);
        c->missing = h5q_add(c->missing, h5q_mul(w->missing, values_in_element(leaf)));
        merge_extremes(&c->least, &t->least, LEAST);
        merge_extremes(&c->most, &t->most, MOST);
        merge_histograms(&c->finite, &t->finite);
        merge_moments(&total, &t->moments);
        free_moments(&t->moments);
    }
    bool is_counted = count_values(c) < UINT64_MAX;
    if (is_counted && c->finite.count)
        resolve_moments(&total, c->finite.count, scale_of(c->type), &c->mean, &c->deviation);
    free_moments(&total);
    return is_counted;
}

survey survey_array(const data_view *array, const char *path, const slice *selected,
                    const h5q_vector *ignored, reporter *r) {
    surveyor s = {.array = array,
                  .type = must_compile(array->type),
                  .selected = selected,
                  .slots = h5q_slot_count(h5q_describe(array->object)->file),
                  .log = {.reporter = r, .path = path, .rank = array->shape.rank}};
    s.workers = must_allocate(s.slots, sizeof *s.workers);
    s.ignored = must_allocate(s.type->part_count, sizeof *s.ignored);
    for (size_t i = 0; i < s.type->leaf_count; i++) {
        const h5q_part *leaf = s.type->leaves[i];
        if (is_quantity(leaf->type)) s.ignored[leaf->index] = ignored_in_type(ignored, leaf->type);
    }
    for (const h5q_part *part = s.type->root; part < s.type->root + s.type->part_count; part++)
        s.has_sequences |= part->type->type_class == H5Q_SEQUENCE && (part->holds & H5Q_QUANTITIES);

    bool is_read = scan(&s), is_counted = true;
    s.result.columns = must_allocate(s.type->leaf_count, sizeof(column));
    for (size_t i = 0; i < s.type->leaf_count; i++)
        if (is_quantity(s.type->leaves[i]->type)) is_counted &= add_column(&s, s.type->leaves[i]);
    if (!is_counted)
        report_error(r, path,
                     &(h5q_error){.code = H5Q_LIMIT,
                                  .offset = H5Q_NO_ADDRESS,
                                  .what = "has more values than 64 bits can count"});
    if (!is_read || !is_counted) free_survey(&s.result);

    for (worker *w = s.workers; w < s.workers + s.slots; w++) {
        free(w->tallies);
        h5q_text_free(&w->present);
        h5q_text_free(&w->indices);
        h5q_close_heap(w->heap);
        h5q_vector_free(&w->losses);
    }
    for (size_t i = 0; i < s.type->part_count; i++) free(s.ignored[i].values);
    free(s.ignored);
    free(s.workers);
    free(s.type);
    return s.result;
}

void free_survey(survey *s) {
    for (size_t i = 0; i < s->column_count; i++) h5q_text_free(&s->columns[i].member);
    free(s->columns);
    *s = (survey){0};
}
