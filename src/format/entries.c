/* Links and attributes are stored alike: a few as header messages, many in a heap with a name index. */
#include "format/entries.h"

#include "format/btree2.h"
#include "format/dense.h"
#include "format/fractal_heap.h"
#include "format/message/attribute.h"
#include "format/message/link.h"
#include "format/message/shared.h"
#include "format/symbol_table.h"

enum { TRACKS_ORDER = 0x01, INDEXES_ORDER = 0x02 };

typedef struct {
    const h5q_address_space *space;
    h5q_entries *entries;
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

static bool add_link(void *context, h5q_cursor *body, h5q_place place) {
    h5q_entries *entries = ((collector *)context)->entries;
    h5q_item item = {.stored_order = place.stored_order};
    return h5q_decode_link(body, &entries->arena, &item.entry, &item.creation_order) &&
           h5q_add_item(entries, &item, body->err);
}

static bool add_attribute(void *context, h5q_cursor *body, h5q_place place) {
    const collector *into = context;
    h5q_arena *arena = &into->entries->arena;
    if (!h5q_ok(body->err)) return false;
    h5q_message *message = h5q_arena_alloc(arena, sizeof *message, body->err);
    body->bytes = (const uint8_t *)h5q_arena_copy(arena, body->bytes, body->size, body->err);
    const char *name = h5q_attribute_name(*body);
    if (!message || !name) return false;
    *message = (h5q_message){.body = {body->bytes, body->size},
                             .address = body->origin - into->space->info.user_block};
    h5q_item item = {.entry = {.name = name, .address = H5Q_NO_ADDRESS},
                     .creation_order = place.creation_order,
                     .stored_order = place.stored_order,
                     .attribute = message};
    return h5q_add_item(into->entries, &item, body->err);
}

static bool collect_compact(const h5q_header *header, h5q_message_type type, h5q_entry_fn *add,
                            h5q_entries *entries, h5q_error *err) {
    collector into = {header->space, entries};
    uint64_t stored_order = 0;
    for (const h5q_message *m = header->first[type]; m; m = m->next) {
        h5q_cursor c = h5q_message_cursor(header->space, type, m, err);
        if (m->flags & H5Q_SHARED_FLAG) h5q_follow_shared(header->space, &entries->arena, type, &c, NULL);
        if (!add(&into, &c, (h5q_place){stored_order++, m->creation_order}) &&
            !h5q_step_over(&entries->damage, err))
            return false;
    }
    return true;
}

/* The link information or attribute information message. */
typedef struct {
    bool tracks_order;
    uint64_t heap, name_index, order_index;
} dense_info;

static bool read_dense_info(const h5q_header *header, h5q_message_type type, dense_info *info,
                            h5q_error *err) {
    bool of_links = type == H5Q_MESSAGE_LINK;
    h5q_message_type info_type = of_links ? H5Q_MESSAGE_LINK_INFO : H5Q_MESSAGE_ATTRIBUTE_INFO;
    *info = (dense_info){false, H5Q_NO_ADDRESS, H5Q_NO_ADDRESS, H5Q_NO_ADDRESS};
    if (!header->first[info_type]) return true;
    h5q_cursor c = h5q_message_cursor(header->space, info_type, header->first[info_type], err);
    h5q_version_byte(&c, 0, 0);
    unsigned flags = h5q_u8(&c);
    info->tracks_order = flags & TRACKS_ORDER;
    if (info->tracks_order) h5q_skip(&c, of_links ? 8 : 2); /* the highest order so far */
    info->heap = h5q_address(&c);
    info->name_index = h5q_address(&c);
    if (flags & INDEXES_ORDER && h5q_left(&c)) info->order_index = h5q_address(&c);
    return h5q_ok(err);
}

static bool collect_dense(const h5q_header *header, h5q_message_type type, h5q_entry_fn *add,
                          h5q_entries *entries, h5q_error *err) {
    dense_info info;
    if (!read_dense_info(header, type, &info, err)) return h5q_step_over(&entries->damage, err);
    if (type == H5Q_MESSAGE_LINK) entries->tracks_order = info.tracks_order;
    h5q_dense dense = {.space = header->space,
                       .type = type,
                       .heap = info.heap,
                       .name_index = info.name_index,
                       .only = entries->only,
                       .add = add,
                       .context = &(collector){header->space, entries},
                       .damage = &entries->damage};
    return info.heap == H5Q_NO_ADDRESS || h5q_walk_dense(&dense, err) || h5q_step_over(&entries->damage, err);
}

static bool collect(const h5q_header *header, h5q_message_type type, h5q_entry_fn *add, h5q_entries *entries,
                    h5q_error *err) {
    if (header->loss) {
        *err = *header->loss;
        if (!h5q_step_over(&entries->damage, err)) return false;
    }
    return collect_compact(header, type, add, entries, err) && collect_dense(header, type, add, entries, err);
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

static bool verify_dense(const h5q_header *header, h5q_message_type type, h5q_btree2_kind order_kind,
                         h5q_damage *damage, h5q_error *err) {
    dense_info info;
    if (!read_dense_info(header, type, &info, err)) return h5q_step_over(damage, err);
    return info.heap == H5Q_NO_ADDRESS ||
           (h5q_verify_fractal_heap(header->space, info.heap, damage, err) &&
            h5q_verify_btree2(header->space, info.order_index, order_kind, damage, err));
}

bool h5q_verify_entries(const h5q_header *header, h5q_damage *damage, h5q_error *err) {
    h5q_cursor c;
    if (h5q_find_message(header, H5Q_MESSAGE_SYMBOL_TABLE, &c, err))
        h5q_verify_symbols(header->space, &c, damage);
    return (h5q_ok(err) || h5q_step_over(damage, err)) &&
           verify_dense(header, H5Q_MESSAGE_LINK, H5Q_BTREE2_LINK_ORDER, damage, err) &&
           verify_dense(header, H5Q_MESSAGE_ATTRIBUTE, H5Q_BTREE2_ATTRIBUTE_ORDER, damage, err);
}
