#include "toolkit/compare/arrays.h"

#include "core/base/checked.h"
#include "core/model/object.h"
#include "core/read/slots.h"
#include "core/read/warning.h"
#include "core/select/ordinal.h"
#include "core/type/losses.h"
#include "toolkit/job/slab.h"
#include "toolkit/text/fault_text.h"

#include <stdlib.h>

enum { MISMATCHES_LISTED = 5 };

/* What was found in a slab, or in all slabs so far. */
typedef struct {
    uint64_t compared, differing; /* elements; a lost one is neither */
    distance distance;
    raw_mismatch largest; /* the first with the largest absolute distance, if that is measured */
    h5q_vector first;     /* of raw_mismatch, in row-major order */
} tally;

typedef struct h5q_slab_comparer {
    element_comparer elements;
    tally found;
    bool wants_mismatches; /* further ones of this slab may yet be listed */
    h5q_losses losses[2];
    h5q_error failure; /* want of memory */
} worker;

/* The scan of one pair of arrays. */
typedef struct {
    const h5q_array_comparer *comparer;
    h5q_compare_job *job;
    const h5q_object_pair *pair;
    const pairing *types;
    const h5q_shape *shape;
    h5q_loss_count losses[2];
    h5q_status last_loss[2];
    tally total;
    /* The ordinal of the last mismatch to be listed, once `total` has enough. Slabs locate none after it. */
    _Atomic uint64_t last_listed;
} pair_scan;

static raw_mismatch *mismatch_at(const tally *t, size_t index) {
    return (raw_mismatch *)t->first.items + index;
}

static void clear_tally(tally *t) {
    for (size_t i = 0; i < t->first.count; i++) h5q_free_raw_mismatch(mismatch_at(t, i));
    h5q_vector_free(&t->first);
    h5q_free_raw_mismatch(&t->largest);
    *t = (tally){0};
}

/* ---- Comparing a slab, on any thread ---- */

static element_run run_at(const pair_scan *s, const h5q_slab *slab, size_t start, size_t count) {
    element_run r = {.count = count};
    for (int side = 0; side < 2; side++) {
        r.stride[side] = s->types->types[side]->size;
        r.at[side] = (const uint8_t *)slab->values[side] + start * r.stride[side];
    }
    return r;
}

static uint64_t ordinal_of(const pair_scan *s, const h5q_slab *slab, uint64_t index) {
    return h5q_slab_ordinal(slab, s->shape->dims, s->shape->rank, index);
}

/* `index` counts the elements of the slab's box. */
static void note_mismatch(const pair_scan *s, worker *w, const h5q_slab *slab, size_t index) {
    uint64_t ordinal = ordinal_of(s, slab, index);
    w->wants_mismatches =
        s->job->observer.mismatch || (w->found.first.count < MISMATCHES_LISTED && ordinal < s->last_listed);
    if (!w->wants_mismatches) return;
    raw_mismatch *m =
        h5q_vector_add(&w->found.first, &(raw_mismatch){.ordinal = ordinal}, sizeof *m, &w->failure);
    if (m)
        h5q_locate_difference(&w->elements, s->types, run_at(s, slab, slab->is_uniform ? 0 : index, 1), 0, m);
}

static void compare_batch(const pair_scan *s, worker *w, const h5q_slab *slab, size_t start, size_t count) {
    bool differs[BATCH];
    memset(differs, 0, count);
    element_run r = run_at(s, slab, start, count);
    if (h5q_check_element_pair(&w->elements, s->types, &r))
        h5q_compare_elements(&w->elements, s->types, r, differs);
    bool any_differs = memchr(differs, true, count), is_lost = false;
    for (size_t i = 0; any_differs && i < count; i++) {
        w->found.differing += differs[i];
        if (w->wants_mismatches && differs[i]) note_mismatch(s, w, slab, start + i);
    }
    for (int side = 0; side < 2; side++) {
        h5q_error *fault = &w->elements.faults[side];
        if (h5q_ok(fault)) continue;
        h5q_add_lost_element(&w->losses[side], ordinal_of(s, slab, start), fault, &w->failure);
        h5q_clear(fault);
        is_lost = true;
    }
    if (!is_lost || any_differs) w->found.compared += count;
}

/* The one pair of a uniform slab has been compared, and the rest of its box is alike. */
static void repeat_findings(const pair_scan *s, worker *w, const h5q_slab *slab) {
    uint64_t repeats = h5q_slab_repeats(slab, s->shape->rank);
    for (size_t i = 1; w->found.differing && w->wants_mismatches && i < repeats; i++)
        note_mismatch(s, w, slab, i);
    w->found.compared *= repeats;
    w->found.differing *= repeats;
    w->found.distance.not_finite = h5q_mul(w->found.distance.not_finite, repeats);
}

static bool compare_slab(void *context, const h5q_slab *slab) {
    const pair_scan *s = context;
    worker *w = &s->comparer->workers[slab->slot];
    element_comparer *c = &w->elements;
    for (int side = 0; side < 2; side++) {
        c->arrays[side] = s->pair->objects[side];
        if (!c->heaps[side]) c->heaps[side] = h5q_open_heap(s->comparer->files[side], &w->failure);
        if (!c->heaps[side]) return false;
    }
    c->distance = (distance){0};
    w->wants_mismatches = true;

    /* Indirect elements are taken one at a time, to know which one a fault belongs to. */
    size_t most = s->types->types[0]->indirect || s->types->types[1]->indirect ? 1 : BATCH;
    size_t widest = 0; /* the start of the first batch with the largest distance */
    for (size_t at = 0, count; (count = h5q_next_intact(slab, 2, &at, most)); at += count) {
        long double before = c->distance.absolute;
        compare_batch(s, w, slab, at, count);
        if (c->distance.absolute > before) widest = at;
    }
    w->found.distance = c->distance;
    long double gap = c->distance.absolute;
    for (size_t i = widest; gap > 0 && i < slab->count; i++) {
        if (!h5q_locate_difference(c, s->types, run_at(s, slab, i, 1), gap, &w->found.largest)) continue;
        w->found.largest.ordinal = ordinal_of(s, slab, i);
        break;
    }
    if (slab->is_uniform) repeat_findings(s, w, slab);
    /* Locating may meet a fault again that is already among the losses. */
    c->faults[0].code = c->faults[1].code = H5Q_OK;
    return h5q_ok(&w->failure);
}

/* ---- Merging the slabs, in turn ---- */

/* Tell a fault whose cause follows these words, and free them. */
static void tell_fault_with(const pair_scan *s, int side, h5q_textbuf *words, const h5q_error *cause) {
    h5q_error explained = *cause;
    h5q_explain(&explained, "%s", h5q_text_string(words));
    if (h5q_text_is_whole(words, &s->job->error)) h5q_tell_fault(s->job, s->pair, side, &explained);
    h5q_text_free(words);
}

static bool note_loss(void *context, const h5q_loss *loss) {
    pair_scan *s = context;
    s->last_loss[loss->array] = loss->cause.code;
    if (!h5q_count_loss(&s->losses[loss->array], loss)) return true;
    h5q_textbuf words = {0};
    h5q_text_add(&words, "lost ");
    h5q_append_extent_of_loss(&words, loss, s->shape->rank);
    tell_fault_with(s, (int)loss->array, &words, &loss->cause);
    return true;
}

/* Keep the mismatches that come first in row-major order. This takes over `m`. */
static void list_mismatch(pair_scan *s, raw_mismatch *m) {
    raw_mismatch moving = *m;
    *m = (raw_mismatch){0};
    for (size_t i = 0; i < s->total.first.count; i++) {
        raw_mismatch listed = *mismatch_at(&s->total, i);
        if (listed.ordinal < moving.ordinal) continue;
        *mismatch_at(&s->total, i) = moving;
        moving = listed;
    }
    h5q_vector *first = &s->total.first;
    if (first->count == MISMATCHES_LISTED || !h5q_vector_add(first, &moving, sizeof moving, &s->job->error))
        h5q_free_raw_mismatch(&moving);
    if (first->count == MISMATCHES_LISTED) s->last_listed = mismatch_at(&s->total, first->count - 1)->ordinal;
}

static bool merge_slab(void *context, const h5q_slab *slab) {
    pair_scan *s = context;
    h5q_compare_job *job = s->job;
    worker *w = &s->comparer->workers[slab->slot];
    tally *found = &w->found, *total = &s->total;
    total->compared += found->compared;
    total->differing += found->differing;
    long double gap = found->distance.absolute, widest = total->distance.absolute;
    if (gap > widest || (gap == widest && gap > 0 && found->largest.ordinal < total->largest.ordinal)) {
        h5q_free_raw_mismatch(&total->largest);
        total->largest = found->largest;
        found->largest = (raw_mismatch){0};
    }
    h5q_merge_distances(&total->distance, &found->distance);
    for (size_t i = 0; i < found->first.count; i++) {
        if (job->observer.mismatch) job->observer.mismatch(job->observer.context, mismatch_at(found, i));
        list_mismatch(s, mismatch_at(found, i));
    }
    clear_tally(found);

    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < w->losses[side].count; i++) {
            const h5q_lost_range *range = h5q_loss_at(&w->losses[side], i);
            h5q_loss loss = {.array = side, .count = range->count, .cause = range->cause};
            h5q_coordinates_in(s->shape->dims, s->shape->rank, range->first, loss.first);
            h5q_coordinates_in(s->shape->dims, s->shape->rank, range->last, loss.last);
            note_loss(s, &loss);
        }
        w->losses[side].count = 0;
    }
    uint64_t elements = h5q_slab_repeats(slab, s->shape->rank) * slab->count;
    return h5q_advance(&job->progress, h5q_mul(elements, s->types->types[0]->size), &job->error) &&
           h5q_ok(&job->error) && !(job->options.stop_at_first && total->differing);
}

/* ---- Telling the result ---- */

static bool stop(void *context, const h5q_slab *slab) {
    (void)context, (void)slab;
    return false;
}

static bool overlook(void *context, const h5q_loss *loss) {
    (void)context, (void)loss;
    return true;
}

/* A failed scan does not say which array failed it, so each is tried alone. If neither fails alone, both are
 * blamed. */
static void tell_failure(const pair_scan *s, const h5q_error *failure) {
    h5q_consumer probe = {.size = sizeof probe, .finish = stop, .lose = overlook, .any_order = true};
    h5q_error own[2];
    bool fails[2];
    for (int side = 0; side < 2; side++)
        fails[side] = h5q_scan(&s->pair->objects[side], 1, NULL, &probe, &own[side]) != H5Q_STOPPED;
    for (int side = 0; side < 2; side++)
        if (fails[side] || !fails[!side])
            h5q_tell_fault(s->job, s->pair, side, fails[side] ? &own[side] : failure);
}

static void tell_other_losses(const pair_scan *s, int side) {
    h5q_error cause;
    if (s->losses[side].more_losses) {
        h5q_textbuf words = {0};
        h5q_append_unlisted_losses(&words, &s->losses[side]);
        h5q_set_error(h5q_clear(&cause), s->last_loss[side], H5Q_NO_ADDRESS, "%s", h5q_text_string(&words));
        if (h5q_text_is_whole(&words, &s->job->error)) h5q_tell_fault(s->job, s->pair, side, &cause);
        h5q_text_free(&words);
    }
    if (h5q_has_stand_ins(&s->pair->objects[side]->array)) {
        h5q_set_error(h5q_clear(&cause), H5Q_NOT_FOUND, H5Q_NO_ADDRESS,
                      "some values are missing from the files that should hold them, so they may differ");
        h5q_tell_fault(s->job, s->pair, side, &cause);
    }
}

static void tell_differences(pair_scan *s) {
    tally *t = &s->total;
    h5q_mismatch spelled[MISMATCHES_LISTED + 1]; /* the first ones, and then the largest */
    uint64_t indexes[MISMATCHES_LISTED + 1][H5Q_MAX_RANK];
    size_t listed = t->first.count;
    for (size_t i = 0; i < listed + t->distance.is_measured; i++) {
        raw_mismatch *raw = i < listed ? mismatch_at(t, i) : &t->largest;
        h5q_coordinates_in(s->shape->dims, s->shape->rank, raw->ordinal, indexes[i]);
        spelled[i] = h5q_spell_mismatch(raw, &s->job->error);
        spelled[i].index = indexes[i];
    }
    h5q_tell_difference(s->job, s->pair,
                        &(h5q_difference){.kind = H5Q_VALUES_DIFFER,
                                          .shapes = {s->shape, s->shape},
                                          .count = t->differing,
                                          .compared = t->compared,
                                          .not_finite = t->distance.not_finite,
                                          .first = spelled,
                                          .first_count = listed,
                                          .largest = t->distance.is_measured ? &spelled[listed] : NULL,
                                          .max_abs = t->distance.absolute,
                                          .max_rel = t->distance.relative});
}

static bool make_workers(h5q_array_comparer *c) {
    size_t count = h5q_max(h5q_slot_count(c->files[0]), h5q_slot_count(c->files[1]));
    c->workers = h5q_alloc_zeroed(count, sizeof *c->workers, &c->job->error);
    if (!c->workers) return false;
    c->worker_count = count;
    const h5q_compare_options *o = &c->job->options;
    for (size_t i = 0; i < count; i++)
        c->workers[i].elements.tolerance =
            (tolerance){o->absolute, o->relative, c->job->observer.numbers_differ, c->job->observer.context};
    return true;
}

void h5q_compare_arrays(h5q_array_comparer *comparer, const h5q_object_pair *pair, const pairing *types) {
    if (!comparer->workers && !make_workers(comparer)) return;
    h5q_compare_job *job = comparer->job;
    pair_scan s = {.comparer = comparer,
                   .job = job,
                   .pair = pair,
                   .types = types,
                   .shape = h5q_describe(pair->objects[0])->shape,
                   .last_listed = UINT64_MAX};
    h5q_consumer consumer = {.size = sizeof consumer,
                             .context = &s,
                             .process = compare_slab,
                             .finish = merge_slab,
                             .lose = note_loss,
                             .any_order = !job->observer.mismatch};
    h5q_error error;
    h5q_status status = h5q_scan(pair->objects, 2, NULL, &consumer, &error);
    /* A scan that ends early leaves slabs that were compared but never merged. */
    for (size_t i = 0; status != H5Q_OK && i < comparer->worker_count; i++) {
        worker *w = &comparer->workers[i];
        clear_tally(&w->found);
        w->losses[0].count = w->losses[1].count = 0;
        if (!h5q_ok(&w->failure)) job->error = w->failure;
    }
    for (int side = 0; side < 2; side++) tell_other_losses(&s, side);
    if (status != H5Q_OK && status != H5Q_STOPPED) tell_failure(&s, &error);
    if (s.total.differing) tell_differences(&s);
    clear_tally(&s.total);
}

void h5q_free_array_comparer(h5q_array_comparer *comparer) {
    for (size_t i = 0; i < comparer->worker_count; i++) {
        worker *w = &comparer->workers[i];
        for (int side = 0; side < 2; side++) {
            h5q_close_heap(w->elements.heaps[side]);
            h5q_text_free(&w->elements.targets[side]);
            h5q_vector_free(&w->losses[side]);
        }
    }
    free(comparer->workers);
}
