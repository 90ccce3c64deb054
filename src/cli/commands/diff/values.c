#include "cli/commands/diff/values.h"

#include "cli/report/progress.h"
#include "cli/report/slab_losses.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "toolkit/job/slab.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    comparer comparer;
    value_differences found; /* in the slab at hand */
    bool wants_places;       /* its further differences may yet be among the first of the array */
    held_losses losses[2];
} worker;

struct value_scanner {
    h5q_file *files[2];
    reporter *reporters;
    tolerance tolerance;
    bool stops_at_first;
    worker *workers;
    size_t slots;
};

/* One pair of arrays. */
typedef struct {
    const value_scanner *scanner;
    const h5q_object *const *arrays;
    const pairing *pairing;
    unsigned rank;
    slice scanned;
    loss_log logs[2];
    value_differences total;
    /* The ordinal of the last place, once `total` has them all. It spares slabs the work of locating theirs.
     */
    atomic_uint_fast64_t last_place;
} job;

value_scanner *new_value_scanner(h5q_file *const files[2], reporter reporters[2], tolerance allowed,
                                 bool stops_at_first) {
    size_t slots = h5q_slot_count(files[0]);
    value_scanner *s = must_allocate(1, sizeof *s);
    *s = (value_scanner){.files = {files[0], files[1]},
                         .reporters = reporters,
                         .tolerance = allowed,
                         .stops_at_first = stops_at_first,
                         .workers = must_allocate(slots, sizeof(worker)),
                         .slots = slots};
    return s;
}

void free_value_scanner(value_scanner *s) {
    for (int side = 0; side < 2; side++) {
        for (worker *w = s->workers; w < s->workers + s->slots; w++) {
            h5q_close_heap(w->comparer.heaps[side]);
            h5q_text_free(&w->comparer.targets[side]);
            h5q_vector_free(&w->losses[side]);
        }
    }
    free(s->workers);
    free(s);
}

void free_value_differences(value_differences *d) {
    for (size_t i = 0; i < d->place_count; i++) free_place(&d->places[i]);
    free_place(&d->largest);
    *d = (value_differences){0};
}

static worker *ready_worker(const job *j, unsigned slot) {
    worker *w = &j->scanner->workers[slot];
    comparer *c = &w->comparer;
    for (int side = 0; side < 2; side++) {
        c->arrays[side] = j->arrays[side];
        if (!c->heaps[side]) c->heaps[side] = h5q_open_heap(j->scanner->files[side], NULL);
        if (!c->heaps[side]) out_of_memory();
    }
    c->tolerance = j->scanner->tolerance;
    c->distance = (distance){0};
    w->wants_places = true;
    return w;
}

static run run_at(const job *j, const h5q_slab *slab, size_t start, size_t count) {
    run r = {.count = count};
    for (int side = 0; side < 2; side++) {
        r.stride[side] = j->pairing->types[side]->size;
        r.at[side] = (const uint8_t *)slab->values[side] + start * r.stride[side];
    }
    return r;
}

static uint64_t ordinal_of(const job *j, const h5q_slab *slab, uint64_t index) {
    return h5q_slab_ordinal(slab, j->scanned.dims, j->rank, index);
}

/* `index` counts the elements of the slab's box. */
static void note_place(const job *j, worker *w, const h5q_slab *slab, size_t index) {
    uint64_t ordinal = ordinal_of(j, slab, index);
    w->wants_places = w->found.place_count < PLACES_SHOWN && ordinal < j->last_place;
    if (!w->wants_places) return;
    place *p = &w->found.places[w->found.place_count++];
    p->ordinal = ordinal;
    locate_difference(&w->comparer, j->pairing, run_at(j, slab, slab->is_uniform ? 0 : index, 1), 0, p);
}

/* True if there were any. */
static bool hold_faults(const job *j, worker *w, const h5q_slab *slab, size_t index) {
    bool any = false;
    for (int side = 0; side < 2; side++) {
        h5q_error *fault = &w->comparer.faults[side];
        if (fault->code == H5Q_OK) continue;
        hold_loss(&w->losses[side], ordinal_of(j, slab, index), fault);
        fault->code = H5Q_OK;
        any = true;
    }
    return any;
}

static void compare_batch(const job *j, worker *w, const h5q_slab *slab, size_t start, size_t count) {
    bool differs[BATCH];
    memset(differs, 0, count);
    run r = run_at(j, slab, start, count);
    if (check_element_sizes(&w->comparer, j->pairing, &r))
        compare_elements(&w->comparer, j->pairing, r, differs);
    bool any = memchr(differs, true, count);
    for (size_t i = 0; any && i < count; i++) {
        w->found.differing += differs[i];
        if (w->wants_places && differs[i]) note_place(j, w, slab, start + i);
    }
    if (!hold_faults(j, w, slab, start) || any) w->found.compared += count;
}

/* The one pair of a uniform slab has been compared, and the rest of its box is alike. */
static void repeat_findings(const job *j, worker *w, const h5q_slab *slab) {
    uint64_t repeats = h5q_slab_repeats(slab, j->rank);
    for (size_t i = 1; w->found.differing && w->wants_places && i < repeats; i++) note_place(j, w, slab, i);
    w->found.compared *= repeats;
    w->found.differing *= repeats;
    w->comparer.distance.not_finite = h5q_mul(w->comparer.distance.not_finite, repeats);
}

/* Indirect elements are taken one at a time, to know which one a fault belongs to. */
static bool compare_slab(void *context, const h5q_slab *slab) {
    const job *j = context;
    worker *w = ready_worker(j, slab->slot);
    size_t most = j->pairing->types[0]->indirect || j->pairing->types[1]->indirect ? 1 : BATCH;
    size_t widest = 0; /* the start of the first batch with the largest distance */
    for (size_t at = 0, count; (count = h5q_next_intact(slab, 2, &at, most)); at += count) {
        long double before = w->comparer.distance.absolute;
        compare_batch(j, w, slab, at, count);
        if (w->comparer.distance.absolute > before) widest = at;
    }
    long double gap = w->comparer.distance.absolute;
    for (size_t i = widest; gap > 0 && i < slab->count; i++) {
        if (!locate_difference(&w->comparer, j->pairing, run_at(j, slab, i, 1), gap, &w->found.largest))
            continue;
        w->found.largest.ordinal = ordinal_of(j, slab, i);
        break;
    }
    if (slab->is_uniform) repeat_findings(j, w, slab);
    /* Locating may meet a fault again that is already held. */
    w->comparer.faults[0].code = w->comparer.faults[1].code = H5Q_OK;
    return true;
}

/* Keep the places that come first in row-major order. This takes over `p`. */
static void insert_place(value_differences *total, place *p) {
    place moving = *p;
    *p = (place){0};
    for (size_t i = 0; i < total->place_count; i++) {
        if (total->places[i].ordinal < moving.ordinal) continue;
        place later = total->places[i];
        total->places[i] = moving;
        moving = later;
    }
    if (total->place_count < PLACES_SHOWN)
        total->places[total->place_count++] = moving;
    else
        free_place(&moving);
}

static bool merge_slab(void *context, const h5q_slab *slab) {
    job *j = context;
    worker *w = &j->scanner->workers[slab->slot];
    j->total.compared += w->found.compared;
    j->total.differing += w->found.differing;
    long double gap = w->comparer.distance.absolute, widest = j->total.distance.absolute;
    if (gap > widest || (gap == widest && gap > 0 && w->found.largest.ordinal < j->total.largest.ordinal)) {
        free_place(&j->total.largest);
        j->total.largest = w->found.largest;
        w->found.largest = (place){0};
    }
    merge_distances(&j->total.distance, &w->comparer.distance);
    for (size_t i = 0; i < w->found.place_count; i++) insert_place(&j->total, &w->found.places[i]);
    if (j->total.place_count == PLACES_SHOWN) j->last_place = j->total.places[PLACES_SHOWN - 1].ordinal;
    free_value_differences(&w->found);
    for (int side = 0; side < 2; side++) log_held_losses(&w->losses[side], &j->scanned, &j->logs[side]);
    advance_progress(h5q_slab_repeats(slab, j->rank) * slab->count);
    return !(j->scanner->stops_at_first && j->total.differing);
}

static bool note_loss(void *context, const h5q_loss *loss) {
    log_loss(&((job *)context)->logs[loss->array], loss);
    return true;
}

static bool stop(void *context, const h5q_slab *slab) {
    (void)context, (void)slab;
    return false;
}

static bool overlook(void *context, const h5q_loss *loss) {
    (void)context, (void)loss;
    return true;
}

/* A failed scan does not say which array failed it, so each is tried alone. Both are blamed if neither fails.
 */
static void report_failure(const job *j, const h5q_error *failure) {
    h5q_consumer probe = {.size = sizeof probe, .finish = stop, .lose = overlook, .any_order = true};
    h5q_error own[2];
    bool fails[2];
    for (int side = 0; side < 2; side++)
        fails[side] = h5q_scan(&j->arrays[side], 1, NULL, &probe, &own[side]) != H5Q_STOPPED;
    for (int side = 0; side < 2; side++)
        if (fails[side] || !fails[!side])
            report_error(j->logs[side].reporter, j->logs[side].path, fails[side] ? &own[side] : failure);
}

/* A scan that ends early leaves slabs that were compared but never merged. */
static void drop_unmerged(value_scanner *s) {
    for (worker *w = s->workers; w < s->workers + s->slots; w++) {
        free_value_differences(&w->found);
        w->losses[0].count = w->losses[1].count = 0;
    }
}

value_differences compare_values(value_scanner *s, const h5q_object *const arrays[2],
                                 const char *const names[2], const pairing *p) {
    const h5q_shape *shape = h5q_describe(arrays[0])->shape;
    job j = {.scanner = s, .arrays = arrays, .pairing = p, .rank = shape->rank, .last_place = UINT64_MAX};
    for (int side = 0; side < 2; side++)
        j.logs[side] = (loss_log){.reporter = &s->reporters[side], .path = names[side], .rank = shape->rank};
    h5q_error error;
    resolve_slice(NULL, shape, &j.scanned, &error);
    h5q_consumer consumer = {.size = sizeof consumer,
                             .context = &j,
                             .process = compare_slab,
                             .finish = merge_slab,
                             .lose = note_loss,
                             .any_order = true};
    begin_progress(names[0], shape->elements);
    h5q_status status = h5q_scan(arrays, 2, NULL, &consumer, &error);
    end_progress();
    for (int side = 0; side < 2; side++) close_loss_log(&j.logs[side]);
    if (status != H5Q_OK) drop_unmerged(s);
    if (status != H5Q_OK && status != H5Q_STOPPED) report_failure(&j, &error);
    return j.total;
}
