#include "toolkit/recover/search.h"

#include "core/base/muting.h"
#include "core/model/file.h"
#include "toolkit/recover/search_state.h"

static void gather_marks(search *s, const h5q_vector *known) {
    /* The values of reachable datasets hold no structures, and they are most of a large file. */
    for (size_t i = 0; i < s->all->items.count; i++) {
        const inventory_item *it = item_at(s->all, i);
        if (it->role == ITEM_OBJECT && it->kind == H5Q_DATASET)
            h5q_include_values_at(&s->sweep.skipped, s->all, it->link.address);
    }
    h5q_merge_extents(&s->sweep.skipped);
    if (!known) h5q_find_marks(&s->sweep, &s->marks);
    for (size_t i = 0; known && i < known->count; i++) {
        const h5q_mark *m = h5q_mark_at(known, i);
        if (!h5q_overlaps_any(&s->sweep.skipped, (h5q_extent){m->offset, 1}))
            h5q_vector_add(&s->marks, m, sizeof *m, s->err);
    }
    h5q_drop_embedded_marks(&s->sweep, s->space->info.user_block, &s->marks);
}

bool h5q_search_file(inventory *all, const h5q_vector *marks) {
    search s = {.all = all, .space = &all->file->space, .names.budget = UINT64_MAX, .err = all->err};
    s.sweep = (h5q_sweep){.store = s.space->store, .progress = all->assessor.progress, .err = s.err};
    const h5q_file_info *info = &s.space->info;
    if (!h5q_may_lack_objects(&s)) {
        /* A killed writer may have written objects past the recorded end, but not yet the links to them. */
        if (info->size <= info->expected_size) return true;
        h5q_include_extent(&s.sweep.skipped, (h5q_extent){0, info->expected_size}, s.err);
    }
    /* Much that is tried is not what it seemed, so its warnings would mean nothing. */
    bool has_warned, *earlier = h5q_mute_warnings(&has_warned);
    gather_marks(&s, marks);
    if (h5q_ok(s.err)) h5q_find_orphans(&s);
    if (h5q_ok(s.err)) h5q_find_old_links(&s);
    if (h5q_ok(s.err)) h5q_find_new_links(&s);
    if (h5q_ok(s.err)) h5q_attach_orphans(&s);
    h5q_mute_warnings(earlier);

    for (size_t i = 0; i < s.link_lists.count; i++) h5q_vector_free(&link_list_at(&s, i)->links);
    h5q_vector_free(&s.link_lists);
    h5q_vector_free(&s.sweep.skipped);
    h5q_vector_free(&s.marks);
    h5q_vector_free(&s.orphans);
    h5q_arena_free(&s.names);
    h5q_map_free(&s.owners);
    h5q_map_free(&s.whole_groups);
    h5q_map_free(&s.leaves);
    return h5q_ok(s.err);
}
