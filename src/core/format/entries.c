#include "core/format/entries.h"

#include "core/format/dense.h"
#include "core/format/message/attribute.h"
#include "core/format/message/link.h"
#include "core/format/message/shared.h"
#include "core/format/symbol_table.h"

#include <assert.h>

typedef struct {
    const h5q_address_space *space;
    h5q_entries *entries;
    h5q_vector suspects; /* of const char *: the names that may occur twice */
} collector;

bool h5q_add_item(h5q_entries *entries, const h5q_item *item, h5q_error *err) {
    if (entries->only && strcmp(item->entry.name, entries->only) != 0) return true;
    h5q_item *added = h5q_vector_push(&entries->items, sizeof *added, err);
    if (added) *added = *item;
    return added;
}

void h5q_free_entries(h5q_entries *entries) {
    h5q_arena_free(&entries->arena);
    h5q_vector_free(&entries->items);
    h5q_damage_free(&entries->damage);
}

static const char *keep(collector *into, const h5q_item *item, h5q_place place, h5q_error *err) {
    if (place.may_repeat && !into->entries->only) {
        const char **suspect = h5q_vector_push(&into->suspects, sizeof *suspect, err);
        if (!suspect) return NULL;
        *suspect = item->entry.name;
    }
    return h5q_add_item(into->entries, item, err) ? item->entry.name : NULL;
}

static const char *add_link(void *context, h5q_cursor *body, h5q_place place) {
    collector *into = context;
    h5q_link_message link;
    if (!h5q_decode_link_message(into->space, body, &into->entries->arena, &link)) return NULL;
    assert(link.user_bytes.size <= UINT16_MAX); /* the width of its size in the message */
    h5q_item item = {.entry = link.entry,
                     .creation_order = link.creation_order,
                     .stored_order = (uint32_t)place.stored_order,
                     .user_size = (uint16_t)link.user_bytes.size,
                     .name_is_utf8 = link.name_is_utf8,
                     .user_bytes = link.user_bytes.data};
    return keep(into, &item, place, body->err);
}

static const char *add_attribute(void *context, h5q_cursor *body, h5q_place place) {
    collector *into = context;
    h5q_arena *arena = &into->entries->arena;
    if (!h5q_ok(body->err)) return NULL;
    h5q_message *message = h5q_arena_alloc(arena, sizeof *message, body->err);
    body->bytes = (const uint8_t *)h5q_arena_copy(arena, body->bytes, body->size, body->err);
    const char *name = h5q_attribute_name(*body);
    if (!message || !name) return NULL;
    *message = (h5q_message){.body = {body->bytes, body->size},
                             .address = body->origin - into->space->info.user_block};
    h5q_item item = {.entry = {.name = name, .address = H5Q_NO_ADDRESS},
                     .creation_order = place.creation_order,
                     .stored_order = (uint32_t)place.stored_order,
                     .attribute = message};
    return keep(into, &item, place, body->err);
}

bool h5q_read_entries_info(const h5q_header *header, h5q_message_type type, h5q_entries_info *info,
                           h5q_error *err) {
    bool of_links = type == H5Q_MESSAGE_LINK;
    h5q_message_type info_type = of_links ? H5Q_MESSAGE_LINK_INFO : H5Q_MESSAGE_ATTRIBUTE_INFO;
    const h5q_message *message = header->first[info_type];
    *info = h5q_empty_entries_info(false, false);
    if (!message) return true;
    h5q_cursor c = h5q_message_cursor(header->space, info_type, message, err);
    h5q_version_byte(&c, H5Q_INFO_VERSION, H5Q_INFO_VERSION);
    unsigned flags = h5q_u8(&c);
    info->tracks_order = flags & H5Q_INFO_TRACKS_ORDER;
    info->indexes_order = flags & H5Q_INFO_INDEXES_ORDER;
    if (info->tracks_order)
        info->next_order = h5q_uint(&c, of_links ? H5Q_LINK_ORDER_SIZE : H5Q_ATTRIBUTE_ORDER_SIZE);
    info->heap = h5q_address(&c);
    info->name_index = h5q_address(&c);
    if (info->indexes_order && h5q_left(&c)) info->order_index = h5q_address(&c);
    if (!h5q_need(&c, info->heap != H5Q_NO_ADDRESS || info->name_index == H5Q_NO_ADDRESS,
                  "it has a name index but no heap"))
        return false;
    if (flags > (H5Q_INFO_TRACKS_ORDER | H5Q_INFO_INDEXES_ORDER) ||
        (info->indexes_order && !info->tracks_order))
        h5q_warn_at(header->space, message->address, c.what, "its flags are invalid");
    return true;
}

static h5q_dense dense_storage(const h5q_header *header, h5q_message_type type, const h5q_entries_info *info,
                               h5q_damage *damage) {
    return (h5q_dense){.space = header->space,
                       .type = type,
                       .heap = info->heap,
                       .name_index = info->name_index,
                       .order_index = info->order_index,
                       .damage = damage};
}

static bool collect_compact(const h5q_header *header, h5q_message_type type, h5q_entry_fn *add,
                            collector *into, h5q_error *err) {
    const h5q_message *first = header->first[type];
    uint64_t stored_order = 0;
    for (const h5q_message *m = first; m; m = m->next) {
        h5q_cursor c = h5q_message_cursor(header->space, type, m, err);
        if (m->flags & H5Q_SHARED_FLAG)
            h5q_follow_shared(header->space, &into->entries->arena, type, &c, NULL);
        h5q_place place = {stored_order++, m->creation_order, .may_repeat = first->next != NULL};
        if (!add(into, &c, place) && !h5q_step_over(&into->entries->damage, err)) return false;
    }
    return true;
}

static bool collect_dense(const h5q_header *header, h5q_message_type type, h5q_entry_fn *add, collector *into,
                          h5q_error *err) {
    h5q_entries *entries = into->entries;
    h5q_entries_info info;
    if (!h5q_read_entries_info(header, type, &info, err)) return h5q_step_over(&entries->damage, err);
    if (type == H5Q_MESSAGE_LINK) entries->tracks_order = info.tracks_order;
    if (info.heap == H5Q_NO_ADDRESS) return true;
    if (header->first[type])
        h5q_warn_at(header->space, header->address, "object header",
                    "it has entries both in messages and in dense storage");
    h5q_dense dense = dense_storage(header, type, &info, &entries->damage);
    if (entries->counts_dense)
        return h5q_count_dense(&dense, &entries->dense_count, err) || h5q_step_over(&entries->damage, err);
    dense.only = entries->only;
    dense.add = add;
    dense.context = into;
    return h5q_walk_dense(&dense, err) || h5q_step_over(&entries->damage, err);
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void warn_of_repeated_name(const h5q_header *header, h5q_message_type type, h5q_vector *suspects) {
    h5q_vector_sort(suspects, sizeof(const char *), by_text);
    const char **names = suspects->items;
    for (size_t i = 1; i < suspects->count; i++) {
        if (strcmp(names[i - 1], names[i]) != 0) continue;
        h5q_error warning;
        h5q_set_error(h5q_clear(&warning), H5Q_CORRUPT, h5q_offset_of(header->space, header->address),
                      "two %s are named \"%s\", and that name finds only one",
                      type == H5Q_MESSAGE_LINK ? "links" : "attributes", names[i]);
        h5q_warn(header->space, warning.offset, warning.what);
        return;
    }
}

static bool collect(const h5q_header *header, h5q_message_type type, h5q_entry_fn *add, h5q_entries *entries,
                    h5q_error *err) {
    if (header->loss) {
        *err = *header->loss;
        if (!h5q_step_over(&entries->damage, err)) return false;
    }
    collector into = {.space = header->space, .entries = entries};
    bool collected =
        collect_compact(header, type, add, &into, err) && collect_dense(header, type, add, &into, err);
    warn_of_repeated_name(header, type, &into.suspects);
    h5q_vector_free(&into.suspects);
    return collected;
}

bool h5q_header_is_group(const h5q_header *header) {
    return header->first[H5Q_MESSAGE_SYMBOL_TABLE] || header->first[H5Q_MESSAGE_LINK_INFO];
}

bool h5q_collect_links(const h5q_header *group, h5q_entries *entries, h5q_error *err) {
    if (group->first[H5Q_MESSAGE_LINK_INFO]) return collect(group, H5Q_MESSAGE_LINK, add_link, entries, err);
    h5q_cursor c = h5q_message_cursor(group->space, H5Q_MESSAGE_SYMBOL_TABLE,
                                      group->first[H5Q_MESSAGE_SYMBOL_TABLE], err);
    return h5q_collect_symbols(group->space, &c, entries) || h5q_step_over(&entries->damage, err);
}

bool h5q_collect_attributes(const h5q_header *owner, h5q_entries *entries, h5q_error *err) {
    entries->tracks_order = owner->tracks_attribute_order;
    return collect(owner, H5Q_MESSAGE_ATTRIBUTE, add_attribute, entries, err);
}

static bool verify_dense(const h5q_header *header, h5q_message_type type, h5q_damage *damage,
                         h5q_error *err) {
    h5q_entries_info info;
    if (!h5q_read_entries_info(header, type, &info, err)) return h5q_step_over(damage, err);
    h5q_dense dense = dense_storage(header, type, &info, damage);
    return info.heap == H5Q_NO_ADDRESS || h5q_verify_dense(&dense, err);
}

bool h5q_verify_entries(const h5q_header *header, h5q_damage *damage, h5q_error *err) {
    h5q_cursor c;
    if (h5q_find_message(header, H5Q_MESSAGE_SYMBOL_TABLE, &c, err))
        h5q_verify_symbols(header->space, &c, damage);
    return (h5q_ok(err) || h5q_step_over(damage, err)) &&
           verify_dense(header, H5Q_MESSAGE_LINK, damage, err) &&
           verify_dense(header, H5Q_MESSAGE_ATTRIBUTE, damage, err);
}
