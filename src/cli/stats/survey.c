#include "cli/stats/survey.h"

#include "base/checked.h"
#include "cli/report/progress.h"
#include "cli/stats/moments.h"
#include "cli/unwritten.h"

#include <stdlib.h>

/* The dataset's type without the members that hold no numbers. */
typedef struct part {
    const h5q_type *type;
    size_t offset;
    struct part *parts;
    size_t part_count;
    size_t column; /* of a number, which has no parts */
} part;

typedef struct {
    uint64_t nans, infinities;
    histogram finite;
    moments moments;
} tally;

/* What one slot has seen. Tallies are exact, so it does not matter which slabs came to which slot. */
typedef struct {
    const h5q_object *dataset;
    tally *tallies; /* for each column; NULL until the slot is used */
    h5q_heap *heap;
    h5q_error fault; /* in the element at hand */
    held_losses losses;
} worker;

typedef struct {
    const h5q_object *dataset;
    slice selected;
    uint64_t weight; /* how many elements each selected one stands for */
    part root;
    bool has_sequences;
    h5q_vector columns;
    worker *workers;
    loss_log log;
    uint64_t lost;
} surveyor;

bool holds_numbers(const h5q_type *type) {
    if (type->type_class == H5Q_STRING || type->type_class == H5Q_ENUM) return false;
    for (size_t i = 0; i < type->member_count; i++)
        if (holds_numbers(type->members[i].type)) return true;
    return type->base ? holds_numbers(type->base) : is_quantity(type);
}

/* ---- Planning ---- */

static part plan_part(surveyor *s, const h5q_type *type, size_t offset, text *member);

static void plan_member(surveyor *s, part *whole, const h5q_member *m, text *member) {
    if (!holds_numbers(m->type)) return;
    size_t outer = member->size;
    if (outer) text_char(member, '.');
    text_add(member, m->name);
    whole->parts[whole->part_count++] = plan_part(s, m->type, m->offset, member);
    member->size = outer;
}

static part plan_part(surveyor *s, const h5q_type *type, size_t offset, text *member) {
    part p = {.type = type, .offset = offset, .column = s->columns.count};
    if (is_quantity(type)) {
        column *c = must_push(&s->columns, sizeof *c);
        *c = (column){.type = type};
        text_append(&c->member, member->data, member->size);
        return p;
    }
    p.parts = must_allocate(h5q_max(type->member_count, 2), sizeof *p.parts);
    s->has_sequences |= type->type_class == H5Q_SEQUENCE;
    if (type->type_class == H5Q_COMPLEX) {
        plan_member(s, &p, &(h5q_member){.name = "real", .type = type->base}, member);
        plan_member(s, &p, &(h5q_member){.name = "imag", .type = type->base, .offset = type->base->size},
                    member);
    } else if (type->base) {
        p.parts[p.part_count++] = plan_part(s, type->base, 0, member);
    }
    for (size_t i = 0; i < type->member_count; i++) plan_member(s, &p, &type->members[i], member);
    return p;
}

static void free_part(part *p) {
    for (size_t i = 0; i < p->part_count; i++) free_part(&p->parts[i]);
    free(p->parts);
}

/* ---- Counting ---- */

static void count_part(worker *w, const part *p, const uint8_t *values, size_t stride, size_t count);

static void count_numbers(tally *t, const h5q_type *type, const uint8_t *values, size_t stride,
                          size_t count) {
    binary_batch batch;
    for (size_t done = 0, size; done < count; done += size) {
        size = h5q_min(count - done, BATCH);
        load_binaries(type, values + done * stride, stride, size, &batch);
        t->nans += batch.nans;
        t->infinities += size - batch.finite - batch.nans;
        add_to_histogram(&t->finite, batch.values, batch.finite);
        add_to_moments(&t->moments, batch.values, batch.finite);
    }
}

/* Along whichever is longer, the arrays or the run of them. */
static void count_arrays(worker *w, const part *p, const uint8_t *values, size_t stride, size_t count) {
    size_t item_size = p->type->base->size, items = p->type->size / item_size;
    if (items < count)
        for (size_t i = 0; i < items; i++) count_part(w, p->parts, values + i * item_size, stride, count);
    else
        for (size_t i = 0; i < count; i++) count_part(w, p->parts, values + i * stride, item_size, items);
}

static void count_sequence(worker *w, const part *p, const uint8_t *element) {
    const h5q_type *base = p->type->base;
    const void *items;
    size_t count;
    h5q_error error;
    if (h5q_fetch(w->heap, w->dataset, p->type, element, &items, &count, &error) != H5Q_OK) w->fault = error;
    if (!count) return;
    text copy = {0}; /* a nested fetch would invalidate the items */
    if (base->indirect) text_append(&copy, items, count * base->size);
    count_part(w, p->parts, base->indirect ? (const void *)copy.data : items, base->size, count);
    text_free(&copy);
}

static void count_part(worker *w, const part *p, const uint8_t *values, size_t stride, size_t count) {
    values += p->offset;
    if (is_quantity(p->type))
        count_numbers(&w->tallies[p->column], p->type, values, stride, count);
    else if (p->type->type_class == H5Q_ARRAY)
        count_arrays(w, p, values, stride, count);
    else if (p->type->type_class == H5Q_SEQUENCE)
        for (size_t i = 0; i < count; i++) count_sequence(w, p, values + i * stride);
    else
        for (size_t i = 0; i < p->part_count; i++) count_part(w, &p->parts[i], values, stride, count);
}

/* ---- Scanning ---- */

static worker *ready_worker(const surveyor *s, unsigned slot) {
    worker *w = &s->workers[slot];
    if (w->tallies) return w;
    const column *columns = s->columns.items;
    w->dataset = s->dataset;
    w->tallies = must_allocate(s->columns.count, sizeof *w->tallies);
    for (size_t i = 0; i < s->columns.count; i++)
        w->tallies[i].moments = new_moments(scale_of(columns[i].type));
    if (s->has_sequences && !(w->heap = h5q_open_heap(h5q_describe(s->dataset)->file, NULL))) out_of_memory();
    return w;
}

/* Sequences are taken an element at a time, to know which one a fault belongs to. */
static bool count_slab(void *context, const h5q_slab *slab) {
    const surveyor *s = context;
    worker *w = ready_worker(s, slab->slot);
    size_t size = s->root.type->size;
    for (size_t at = 0, count; (count = next_intact(slab, 1, &at, s->has_sequences ? 1 : SIZE_MAX));
         at += count) {
        w->fault.code = H5Q_OK;
        count_part(w, &s->root, (const uint8_t *)slab->values[0] + at * size, size, count);
        if (w->fault.code != H5Q_OK) hold_loss(&w->losses, slab->first + at, &w->fault);
    }
    return true;
}

static bool finish_slab(void *context, const h5q_slab *slab) {
    surveyor *s = context;
    s->lost += log_held_losses(&s->workers[slab->slot].losses, &s->selected, &s->log);
    advance_progress(slab->count);
    return true;
}

static bool note_loss(void *context, const h5q_loss *loss) {
    surveyor *s = context;
    s->lost += loss->count;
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

static void sum_up_column(surveyor *s, size_t index, size_t slots) {
    column *c = (column *)s->columns.items + index;
    moments total = new_moments(scale_of(c->type));
    for (worker *w = s->workers; w < s->workers + slots; w++) {
        if (!w->tallies) continue;
        tally *t = &w->tallies[index];
        c->nans += t->nans;
        c->infinities += t->infinities;
        merge_histograms(&c->finite, &t->finite);
        merge_moments(&total, &t->moments);
        free_moments(&t->moments);
    }
    if (c->finite.count) resolve_moments(&total, c->finite.count, scale_of(c->type), &c->mean, &c->deviation);
    free_moments(&total);
    c->nans = h5q_mul(c->nans, s->weight);
    c->infinities = h5q_mul(c->infinities, s->weight);
    multiply_histogram(&c->finite, s->weight);
}

survey survey_dataset(const h5q_object *dataset, const char *path, const slice *selected, reporter *r) {
    const h5q_info *info = h5q_describe(dataset);
    size_t slots = 2 * (size_t)h5q_describe_file(info->file)->threads;
    surveyor s = {.dataset = dataset,
                  .selected = *selected,
                  .workers = must_allocate(slots, sizeof(worker)),
                  .log = {.reporter = r, .path = path, .rank = info->shape->rank}};
    s.weight = is_large_and_unwritten(dataset) ? keep_first_element(&s.selected, info->shape->rank) : 1;
    text member = {0};
    s.root = plan_part(&s, info->type, 0, &member);
    text_free(&member);
    bool is_read = scan(&s);
    for (size_t i = 0; i < s.columns.count; i++) sum_up_column(&s, i, slots);
    for (worker *w = s.workers; w < s.workers + slots; w++) {
        free(w->tallies);
        h5q_close_heap(w->heap);
        h5q_vector_free(&w->losses);
    }
    free(s.workers);
    free_part(&s.root);
    survey result = {s.columns.items, s.columns.count, s.lost * s.weight};
    if (!is_read) free_survey(&result);
    return result;
}

void free_survey(survey *s) {
    for (size_t i = 0; i < s->column_count; i++) text_free(&s->columns[i].member);
    free(s->columns);
    *s = (survey){0};
}
