/* The space of a deleted dataset is given to others, whose bytes it would then show as its values. */
#include "cli/text/memory.h"
#include "toolkit/recover/remains.h"

typedef struct {
    h5q_extent extent;
    size_t owner; /* an item, or NO_ITEM for a global heap */
    standing standing;
    bool is_values;
} claim;

static void add_claim(h5q_vector *claims, claim added) {
    *(claim *)must_push(claims, sizeof added) = added;
}

static void add_claims_of_item(const search *s, size_t index, h5q_vector *claims) {
    const inventory_item *it = item_at(s->all, index);
    if (it->role != ITEM_OBJECT) return;
    add_claim(claims, (claim){{h5q_offset_of(s->space, it->link.address), 1}, index, it->standing, false});
    h5q_vector extents = {0};
    if (it->kind == H5Q_DATASET) add_extents_of(&extents, s->all->file, it->link.address);
    merge_extents(&extents);
    for (size_t i = 0; i < extents.count; i++)
        add_claim(claims, (claim){extent_at(&extents, i), index, it->standing, true});
    h5q_vector_free(&extents);
}

/* The weaker evidence yields. Among unlinked objects, a structure that is still whole was written after the
 * values around it, and of two sets of values there is no telling which came last. */
static void settle(search *s, const claim *c, const claim *rival) {
    bool yields = c->standing > rival->standing || (c->standing == UNLINKED && rival->standing == UNLINKED);
    if (yields && c->is_values && c->owner != rival->owner) item_at(s->all, c->owner)->is_overwritten = true;
}

static int by_offset(const void *a, const void *b) {
    return h5q_compare(((const claim *)a)->extent.offset, ((const claim *)b)->extent.offset);
}

void flag_overwritten(search *s) {
    inventory *all = s->all;
    if (item_at(all, all->items.count - 1)->standing == LIVE) return;
    h5q_vector claims = {0};
    for (size_t i = 0; i < all->items.count; i++) add_claims_of_item(s, i, &claims);
    for (size_t i = 0; i < s->marks.count; i++)
        if (mark_at(&s->marks, i)->kind == MARK_GLOBAL_HEAP)
            add_claim(&claims, (claim){{mark_at(&s->marks, i)->offset, 1}, NO_ITEM, UNLINKED, false});
    h5q_vector_sort(&claims, sizeof(claim), by_offset);

    const claim *farthest[UNLINKED + 1] = {0}; /* of the claims so far, for each standing */
    for (size_t i = 0; i < claims.count; i++) {
        const claim *c = (const claim *)claims.items + i;
        for (standing rank = LIVE; rank <= UNLINKED; rank++) {
            const claim *earlier = farthest[rank];
            if (!earlier || end_of(earlier->extent) <= c->extent.offset) continue;
            settle(s, c, earlier);
            settle(s, earlier, c);
        }
        const claim **own = &farthest[c->standing];
        if (!*own || end_of(c->extent) > end_of((*own)->extent)) *own = c;
    }
    h5q_vector_free(&claims);
}
