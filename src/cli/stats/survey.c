#include "cli/stats/survey.h"

#include "base/checked.h"
#include "cli/report/progress.h"
#include "cli/stats/moments.h"
#include "cli/unwritten.h"
#include "model/vlen_walk.h"
#include "text/element.h"

#include <stdlib.h>

typedef struct {
    uint64_t nans, infinities;
    histogram finite;
    moments moments;
} tally;

/* What one slot has seen. Tallies are exact, so it does not matter which slabs came to which slot. */
typedef struct {
    const h5q_object *dataset;
    tally *tallies;   /* by part, for those that are columns; NULL until the slot is used */
    uint64_t repeats; /* how many elements each one of the slab at hand stands for */
    h5q_heap *heap;
    h5q_error fault; /* in the element at hand */
    held_losses losses;
} worker;

typedef struct {
    const h5q_object *dataset;
    h5q_compiled_type *type;
    bool has_sequences; /* of numbers */
    slice selected;
    uint64_t repeats;
    worker *workers;
    size_t slots;
    loss_log log;
    survey result;
} surveyor;

bool holds_numbers(const h5q_type *type) {
    h5q_compiled_type *compiled = must_compile(type);
    bool holds = compiled->root->holds & H5Q_QUANTITIES;
    free(compiled);
    return holds;
}

/* ---- Counting ---- */

static bool count_numbers(void *context, const h5q_part *leaf, h5q_strided numbers) {
    worker *w = context;
    tally *t = &w->tallies[leaf->index];
    binary_batch batch;
    for (size_t done = 0, size; done < numbers.count; done += size) {
        size = h5q_min(numbers.count - done, BATCH);
        load_binaries(leaf->type, numbers.values + done * numbers.stride, numbers.stride, size, &batch);
        t->nans = h5q_add(t->nans, h5q_mul(batch.nans, w->repeats));
        t->infinities = h5q_add(t->infinities, h5q_mul(size - batch.finite - batch.nans, w->repeats));
        add_to_histogram(&t->finite, batch.values, batch.finite, w->repeats);
        add_to_moments(&t->moments, batch.values, batch.finite, w->repeats);
    }
    return true;
}

/* Each sequence has a walk of its own, so that a lost one does not cost the members after it. */
static bool count_leaf(void *context, const h5q_part *leaf, h5q_strided values) {
    if (leaf->type->type_class != H5Q_SEQUENCE) return count_numbers(context, leaf, values);
    worker *w = context;
    h5q_leaf_visitor items = {H5Q_QUANTITIES, count_numbers, w};
    for (size_t i = 0; i < values.count; i++) {
        h5q_error error;
        if (!h5q_walk_values(w->heap, w->dataset, leaf, values.values + i * values.stride, &items, &error))
            w->fault = error;
    }
    return true;
}

/* ---- Scanning ---- */

static worker *ready_worker(const surveyor *s, unsigned slot) {
    worker *w = &s->workers[slot];
    if (w->tallies) return w;
    w->dataset = s->dataset;
    w->tallies = must_allocate(s->type->part_count, sizeof *w->tallies);
    for (size_t i = 0; i < s->type->leaf_count; i++) {
        const h5q_part *leaf = s->type->leaves[i];
        if (is_quantity(leaf->type)) w->tallies[leaf->index].moments = new_moments(scale_of(leaf->type));
    }
    if (s->has_sequences) w->heap = h5q_open_heap(h5q_describe(s->dataset)->file, NULL);
    if (s->has_sequences && !w->heap) out_of_memory();
    return w;
}

/* Sequences are taken an element at a time, to know which one a fault belongs to. */
static bool count_slab(void *context, const h5q_slab *slab) {
    const surveyor *s = context;
    const h5q_part *root = s->type->root;
    worker *w = ready_worker(s, slab->slot);
    w->repeats = s->repeats;
    size_t size = root->type->size, most = s->has_sequences ? 1 : SIZE_MAX;
    for (size_t at = 0, count; (count = next_intact(slab, 1, &at, most)); at += count) {
        h5q_strided elements = {(const uint8_t *)slab->values[0] + at * size, size, count};
        if (!s->has_sequences ||
            h5q_check_element_size(w->heap, s->dataset, root, elements.values, &w->fault))
            h5q_walk_leaves(root, elements, &(h5q_leaf_visitor){H5Q_QUANTITIES, count_leaf, w});
        if (w->fault.code != H5Q_OK) hold_loss(&w->losses, slab->first + at, &w->fault);
    }
    return true;
}

static bool finish_slab(void *context, const h5q_slab *slab) {
    surveyor *s = context;
    s->result.lost += s->repeats * log_held_losses(&s->workers[slab->slot].losses, &s->selected, &s->log);
    advance_progress(slab->count);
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
                             .lose = note_loss};
    h5q_error error;
    begin_progress(s->log.path, s->selected.elements);
    h5q_status status = h5q_scan(&s->dataset, 1, s->log.rank ? s->selected.ranges : NULL, &consumer, &error);
    end_progress();
    close_loss_log(&s->log);
    if (status != H5Q_OK) report_error(s->log.reporter, s->log.path, &error);
    return status == H5Q_OK;
}

/* Merge the workers' tallies of a leaf, and free them. False if the count passes 64 bits, as it can with
 * arrays in a huge dataset that was never written. */
static bool add_column(surveyor *s, const h5q_part *leaf) {
    column *c = &s->result.columns[s->result.column_count++];
    c->type = leaf->type;
    append_part_path(&c->member, leaf);
    moments total = new_moments(scale_of(c->type));
    for (worker *w = s->workers; w < s->workers + s->slots; w++) {
        if (!w->tallies) continue;
        tally *t = &w->tallies[leaf->index];
        c->nans = h5q_add(c->nans, t->nans);
        c->infinities = h5q_add(c->infinities, t->infinities);
        merge_histograms(&c->finite, &t->finite);
        merge_moments(&total, &t->moments);
        free_moments(&t->moments);
    }
    bool is_counted = h5q_add(c->finite.count, h5q_add(c->nans, c->infinities)) < UINT64_MAX;
    if (is_counted && c->finite.count)
        resolve_moments(&total, c->finite.count, scale_of(c->type), &c->mean, &c->deviation);
    free_moments(&total);
    return is_counted;
}

survey survey_dataset(const h5q_object *dataset, const char *path, const slice *selected, reporter *r) {
    const h5q_info *info = h5q_describe(dataset);
    surveyor s = {.dataset = dataset,
                  .type = must_compile(info->type),
                  .selected = *selected,
                  .slots = h5q_slot_count(info->file),
                  .log = {.reporter = r, .path = path, .rank = info->shape->rank}};
    s.workers = must_allocate(s.slots, sizeof *s.workers);
    s.repeats = is_large_and_unwritten(dataset) ? keep_first_element(&s.selected, info->shape->rank) : 1;
    for (const h5q_part *part = s.type->root; part < s.type->root + s.type->part_count; part++)
        s.has_sequences |= part->type->type_class == H5Q_SEQUENCE && (part->holds & H5Q_QUANTITIES);

    bool is_read = scan(&s), is_counted = true;
    s.result.columns = must_allocate(s.type->leaf_count, sizeof(column));
    for (size_t i = 0; i < s.type->leaf_count; i++)
        if (is_quantity(s.type->leaves[i]->type)) is_counted &= add_column(&s, s.type->leaves[i]);
    if (!is_counted)
        report_error(r, path,
                     &(h5q_error){H5Q_LIMIT, H5Q_NO_ADDRESS, "has more values than 64 bits can count"});
    if (!is_read || !is_counted) free_survey(&s.result);

    for (worker *w = s.workers; w < s.workers + s.slots; w++) {
        free(w->tallies);
        h5q_close_heap(w->heap);
        h5q_vector_free(&w->losses);
    }
    free(s.workers);
    free(s.type);
    return s.result;
}

void free_survey(survey *s) {
    for (size_t i = 0; i < s->column_count; i++) text_free(&s->columns[i].member);
    free(s->columns);
    *s = (survey){0};
}
