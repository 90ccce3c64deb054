#include "cli/text/memory.h"
#include "core/base/withholding.h"
#include "toolkit/recover/remains.h"

remnant *add_remnant(search *s, uint64_t group, uint64_t address) {
    remnant *added = must_push(&s->remnants, sizeof *added);
    *added = (remnant){.group = group, .address = address};
    return added;
}

void add_remnant_link(search *s, remnant *to, h5q_entry link) {
    /* Only the library that made a user-defined link knows what it means. */
    if (link.link == H5Q_USER_LINK) return;
    *(h5q_entry *)must_push(&to->links, sizeof link) = copy_link(&s->names, link);
    orphan *target = link.link == H5Q_HARD_LINK ? find_orphan(s, link.address) : NULL;
    if (target) target->is_listed = true;
}

static void put_address(const search *s, h5q_textbuf *body, uint64_t address) {
    unsigned width = s->space->info.offset_size;
    h5q_store_le((uint8_t *)must_reserve(body, width), width, address);
    body->size += width;
}

/* A group that changed its form leaves its old index behind, and then both list the same objects. */
static bool is_left_over(const search *s, const h5q_entries *entries) {
    size_t claimed = 0;
    for (size_t i = 0; i < entries->items.count; i++) {
        uint64_t address = ((const h5q_item *)entries->items.items)[i].entry.address;
        const orphan *target = find_orphan(s, address);
        claimed += address != H5Q_NO_ADDRESS &&
                   (target ? target->parent != NO_ITEM : find_item(s->all, address) != NO_ITEM);
    }
    return 2 * claimed > entries->items.count;
}

bool adopt_index(search *s, h5q_message_type type, uint64_t group, uint64_t heap, uint64_t index) {
    bool is_old = type == H5Q_MESSAGE_SYMBOL_TABLE;
    h5q_textbuf body = {0};
    if (!is_old) h5q_text_append(&body, (uint8_t[]){H5Q_INFO_VERSION, 0}, 2);
    put_address(s, &body, is_old ? index : heap);
    put_address(s, &body, is_old ? heap : index);
    h5q_message message = {.body = {(const uint8_t *)body.data, body.size}, .address = index};
    h5q_entries entries = {.arena = {.budget = s->space->options->max_header_bytes}};
    h5q_header header = {.space = s->space, .arena = &entries.arena, .address = index};
    header.first[type] = &message;

    bool has_warned = false;
    bool *earlier = h5q_withhold_warnings(&has_warned);
    h5q_error ignored;
    bool is_sound =
        h5q_collect_links(&header, &entries, h5q_clear(&ignored)) && !entries.damage.total && !has_warned;
    h5q_withhold_warnings(earlier);
    if (is_sound) {
        /* Where the group is unknown, the heap stands in for it. */
        uint64_t owner = group == H5Q_NO_ADDRESS ? heap : group;
        set_owner(s, heap, owner);
        set_owner(s, index, owner);
        add_to_set(&s->whole_groups, 0, owner);
    }
    if (is_sound && (group != H5Q_NO_ADDRESS || !is_left_over(s, &entries))) {
        remnant *found = add_remnant(s, group, heap);
        for (size_t i = 0; i < entries.items.count; i++)
            add_remnant_link(s, found, ((const h5q_item *)entries.items.items)[i].entry);
    }
    h5q_free_entries(&entries);
    h5q_text_free(&body);
    return is_sound;
}
