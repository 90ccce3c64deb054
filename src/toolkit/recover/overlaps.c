/* The space of a deleted dataset is given to others, whose bytes it would then show as its values. */
#include "toolkit/recover/search_state.h"

typedef struct {
    h5q_extent extent;
    size_t owner; /* an item, or NO_ITEM for a global heap */
    evidence evidence;
    bool is_values;
} claim;

static void add_claims_of_item(const search *s, size_t index, h5q_vector *claims) {
    const inventory_item *it = item_at(s->all, index);
    if (it->role != ITEM_OBJECT) return;
    claim header = {{h5q_offset_of(s->space, it->link.address), 1}, index, it->evidence, false};
    h5q_vector_add(claims, &header, sizeof header, s->err);
    h5q_vector extents = {0};
    if (it->kind == H5Q_DATASET) h5q_include_values_at(&extents, s->all, it->link.address);
    h5q_merge_extents(&extents);
    for (size_t i = 0; i < extents.count; i++)
        h5q_vector_add(claims, &(claim){h5q_extent_at(&extents, i), index, it->evidence, true}, sizeof(claim),
                       s->err);
    h5q_vector_free(&extents);
}

/* The weaker evidence yields. Among unlinked objects, a structure that is still whole was written after the
 * values around it; where two sets of values overlap, we cannot tell which came last, so both yield. */
static void settle(search *s, const claim *c, const claim *rival) {
    bool yields = c->evidence > rival->evidence || (c->evidence == UNLINKED && rival->evidence == UNLINKED);
    if (yields && c->is_values && c->owner != rival->owner) item_at(s->all, c->owner)->is_overwritten = true;
}

static int by_offset(const void *a, const void *b) {
    return h5q_compare(((const claim *)a)->extent.offset, ((const claim *)b)->extent.offset);
}

void h5q_flag_overwritten(search *s) {
    inventory *all = s->all;
    if (item_at(all, all->items.count - 1)->evidence == REACHABLE) return;
    h5q_vector claims = {0};
    for (size_t i = 0; i < all->items.count; i++) add_claims_of_item(s, i, &claims);
    for (size_t i = 0; i < s->marks.count; i++) {
        const h5q_mark *m = h5q_mark_at(&s->marks, i);
        claim heap = {{m->offset, 1}, NO_ITEM, UNLINKED, false};
        if (m->kind == H5Q_MARK_GLOBAL_HEAP) h5q_vector_add(&claims, &heap, sizeof heap, s->err);
    }
    h5q_vector_sort(&claims, sizeof(claim), by_offset);

    const claim *farthest[UNLINKED + 1] = {0}; /* for each kind of evidence, the claim that ends last */
    for (size_t i = 0; i < claims.count; i++) {
        const claim *c = (const claim *)claims.items + i;
        for (evidence rank = REACHABLE; rank <= UNLINKED; rank++) {
            const claim *earlier = farthest[rank];
            if (!earlier || h5q_extent_end(earlier->extent) <= c->extent.offset) continue;
            settle(s, c, earlier);
            settle(s, earlier, c);
        }
        const claim **own = &farthest[c->evidence];
        if (!*own || h5q_extent_end(c->extent) > h5q_extent_end((*own)->extent)) *own = c;
    }
    h5q_vector_free(&claims);
}
