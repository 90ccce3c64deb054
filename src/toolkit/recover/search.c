#include "toolkit/recover/search.h"

#include "cli/text/memory.h"
#include "core/base/withholding.h"
#include "core/model/file.h"
#include "toolkit/recover/remains.h"

/* Nothing but values is inside the values of a live dataset, and they are most of a large file. */
static void skip_live_values(search *s) {
    for (size_t i = 0; i < s->all->items.count; i++) {
        const inventory_item *it = item_at(s->all, i);
        if (it->role == ITEM_OBJECT && it->kind == H5Q_DATASET)
            add_extents_of(&s->skipped, s->all->file, it->link.address);
    }
    merge_extents(&s->skipped);
}

static void free_search(search *s) {
    for (size_t i = 0; i < s->remnants.count; i++) h5q_vector_free(&((remnant *)s->remnants.items)[i].links);
    h5q_vector_free(&s->remnants);
    h5q_vector_free(&s->skipped);
    h5q_vector_free(&s->marks);
    h5q_vector_free(&s->orphans);
    h5q_arena_free(&s->names);
    h5q_map_free(&s->owners);
    h5q_map_free(&s->whole_groups);
    h5q_map_free(&s->leaves);
}

static void gather_marks(search *s, const h5q_vector *known) {
    if (!known) find_marks(s->space->store, &s->skipped, &s->marks, s->err);
    for (size_t i = 0; known && i < known->count; i++) {
        const mark *m = mark_at(known, i);
        if (!overlaps_any(&s->skipped, (h5q_extent){m->offset, 1}))
            *(mark *)must_push(&s->marks, sizeof *m) = *m;
    }
    drop_embedded_marks(s->space->store, s->space->info.user_block, &s->marks, &s->skipped);
}

bool search_file(inventory *all, const h5q_vector *marks, h5q_error *err) {
    search s = {.all = all, .space = &all->file->space, .names = {.budget = UINT64_MAX}, .err = err};
    const h5q_file_info *info = &s.space->info;
    bool has_gap = false;
    for (size_t i = 0; i < all->items.count && !has_gap; i++) has_gap = may_hide_objects(&s, i);
    /* A writer that was killed may have written objects past the recorded end, but not yet the links to them.
     */
    if (!has_gap && info->size <= info->expected_size) return true;
    if (!has_gap) add_extent(&s.skipped, (h5q_extent){0, info->expected_size});

    bool has_warned; /* of the many things that are tried, and are not what they seemed */
    bool *earlier = h5q_withhold_warnings(&has_warned);
    skip_live_values(&s);
    gather_marks(&s, marks);
    find_orphans(&s);
    find_old_links(&s);
    find_new_links(&s);
    place_orphans(&s);
    h5q_withhold_warnings(earlier);
    free_search(&s);
    return h5q_ok(err);
}
