#include "core/read/kept.h"

#include "core/read/read_cache.h"

#include <stdlib.h>

enum { INDEX_PLACES = 4, SOURCE_PLACES = 24 };

typedef struct {
    size_t number;
    const h5q_array *array;
    h5q_conversion_plan *plan;
} kept_source;

struct h5q_kept {
    _Atomic(h5q_index *) indexes[INDEX_PLACES];
    _Atomic(kept_source *) sources[]; /* of a virtual dataset, by their numbers' remainders */
};

static size_t source_places(const h5q_array *array) {
    return array->storage.layout == H5Q_VIRTUAL ? SOURCE_PLACES : 0;
}

/* It is made at first need, as most objects never have any. NULL if memory is short. */
static struct h5q_kept *kept_by(const h5q_array *array) {
    struct h5q_kept *kept = array->kept;
    if (kept) return kept;
    struct h5q_kept *made = calloc(1, sizeof *made + source_places(array) * sizeof *made->sources);
    if (atomic_compare_exchange_strong(&((h5q_array *)array)->kept, &kept, made)) return made;
    free(made);
    return kept;
}

h5q_index *h5q_take_index(const h5q_array *array, h5q_error *err) {
    struct h5q_kept *kept = array->kept;
    for (unsigned i = 0; kept && i < INDEX_PLACES; i++) {
        h5q_index *index = atomic_exchange(&kept->indexes[i], NULL);
        if (index) return index;
    }
    return h5q_open_index(&array->grid, err);
}

void h5q_put_back_index(const h5q_array *array, h5q_index *index) {
    struct h5q_kept *kept = index && !h5q_may_be_changing(array->space) ? kept_by(array) : NULL;
    for (unsigned i = 0; kept && index && i < INDEX_PLACES; i++)
        index = atomic_exchange(&kept->indexes[i], index);
    h5q_close_index(index);
}

/* Free the entry and its place, and return its source. */
static const h5q_array *unwrap(const h5q_array *owner, kept_source *entry) {
    const h5q_array *source = entry->array;
    free(entry);
    h5q_yield_source_place(owner->external_files->read_cache(owner));
    return source;
}

static void close_entry(const h5q_array *owner, kept_source *entry) {
    if (!entry) return;
    h5q_free_conversion_plan(entry->plan);
    owner->external_files->close_source(unwrap(owner, entry));
}

const h5q_array *h5q_take_source(const h5q_array *owner, size_t number, h5q_conversion_plan **plan) {
    struct h5q_kept *kept = owner->kept;
    kept_source *entry = kept ? atomic_exchange(&kept->sources[number % SOURCE_PLACES], NULL) : NULL;
    if (entry && entry->number == number && !h5q_is_live(entry->array->space)) {
        *plan = entry->plan;
        return unwrap(owner, entry);
    }
    close_entry(owner, entry);
    return NULL;
}

/* A source that is virtual is opened anew each time, as that is what counts against the limit on nesting. */
void h5q_put_back_source(const h5q_array *owner, size_t number, const h5q_array *source,
                         h5q_conversion_plan *plan) {
    bool is_under_edit =
        owner->space->editor || source->space->editor; /* so its path may come to lead elsewhere */
    bool may_keep =
        !is_under_edit && source->storage.layout != H5Q_VIRTUAL && !h5q_may_be_changing(source->space);
    struct h5q_kept *kept = may_keep ? kept_by(owner) : NULL;
    kept_source *entry = kept ? malloc(sizeof *entry) : NULL;
    if (!entry || !h5q_claim_source_place(owner->external_files->read_cache(owner))) {
        free(entry);
        h5q_free_conversion_plan(plan);
        owner->external_files->close_source(source);
        return;
    }
    *entry = (kept_source){number, source, plan};
    close_entry(owner, atomic_exchange(&kept->sources[number % SOURCE_PLACES], entry));
}

void h5q_release_kept(h5q_array *array) {
    struct h5q_kept *kept = array->kept;
    if (!kept) return;
    for (unsigned i = 0; i < INDEX_PLACES; i++) h5q_close_index(kept->indexes[i]);
    for (size_t i = 0; i < source_places(array); i++) close_entry(array, kept->sources[i]);
    free(kept);
    array->kept = NULL;
}
