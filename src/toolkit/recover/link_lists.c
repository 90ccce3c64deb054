#include "core/base/muting.h"
#include "toolkit/recover/search_state.h"

size_t h5q_add_link_list(search *s, uint64_t group, uint64_t address) {
    link_list list = {.group = group, .address = address};
    return h5q_vector_add(&s->link_lists, &list, sizeof list, s->err) ? s->link_lists.count - 1 : NO_ITEM;
}

void h5q_add_to_link_list(search *s, size_t list, h5q_entry link) {
    /* Only the library that made a user-defined link knows what it means. */
    if (list == NO_ITEM || link.link == H5Q_USER_LINK) return;
    link = h5q_keep_link(&s->names, link, s->err);
    h5q_vector_add(&link_list_at(s, list)->links, &link, sizeof link, s->err);
    orphan *target = link.link == H5Q_HARD_LINK ? h5q_find_orphan(s, link.address) : NULL;
    if (target) target->is_listed = true;
}

/* A group that changed its form leaves its old index behind, and then both list the same objects. */
static bool is_left_over(const search *s, const h5q_entries *entries) {
    size_t claimed = 0;
    for (size_t i = 0; i < entries->items.count; i++) {
        uint64_t address = ((const h5q_item *)entries->items.items)[i].entry.address;
        const orphan *target = h5q_find_orphan(s, address);
        claimed += address != H5Q_NO_ADDRESS &&
                   (target ? target->parent != NO_ITEM : h5q_find_item(s->all, address) != NO_ITEM);
    }
    return 2 * claimed > entries->items.count;
}

void h5q_adopt_index(search *s, uint64_t group, h5q_link_storage storage) {
    h5q_entries entries = {.arena = {.budget = s->space->options->max_header_bytes}};
    bool has_warned = false, *earlier = h5q_mute_warnings(&has_warned);
    h5q_error cause;
    bool is_sound = h5q_collect_stored_links(s->space, storage, &entries, h5q_clear(&cause)) &&
                    !entries.damage.total && !has_warned;
    h5q_mute_warnings(earlier);
    if (!h5q_is_loss(&cause)) *s->err = cause;
    if (is_sound) {
        /* Where the group is unknown, the heap stands in for it. */
        uint64_t owner = group == H5Q_NO_ADDRESS ? storage.heap : group;
        h5q_set_owner(s, storage.heap, owner);
        h5q_set_owner(s, storage.tree, owner);
        h5q_map_add(&s->whole_groups, 0, owner, s->err);
    }
    if (is_sound && (group != H5Q_NO_ADDRESS || !is_left_over(s, &entries))) {
        size_t list = h5q_add_link_list(s, group, storage.heap);
        for (size_t i = 0; i < entries.items.count; i++)
            h5q_add_to_link_list(s, list, ((const h5q_item *)entries.items.items)[i].entry);
    }
    h5q_free_entries(&entries);
}
