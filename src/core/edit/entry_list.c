#include "core/edit/entry_list.h"

#include "core/edit/dense_list.h"

#include <assert.h>

enum { MOST_ATTRIBUTE_ORDER = UINT16_MAX };

bool h5q_set_entries_info(h5q_editor *editor, h5q_edited *object, h5q_message_type type,
                          const h5q_entries_info *info, h5q_error *err) {
    h5q_image *body = h5q_reuse_image(editor, &editor->scratch, err);
    h5q_encode_entries_info(body, type, info);
    if (!h5q_ok(err)) return false;
    if (type == H5Q_MESSAGE_LINK)
        return h5q_set_message(object, H5Q_MESSAGE_LINK_INFO, 0, h5q_image_bytes(body), err);
    return h5q_set_message(object, H5Q_MESSAGE_ATTRIBUTE_INFO, H5Q_NEVER_SHARE_FLAG, h5q_image_bytes(body),
                           err);
}

bool h5q_settle_entry_list(h5q_editor *editor, h5q_edited *object, h5q_message_type type, h5q_error *err) {
    h5q_entry_list *list = h5q_entry_list_of(object, type);
    if (!list->is_unsettled) return true;
    list->is_unsettled = false;
    bool was_mid_change = h5q_begin_change(editor);
    return h5q_end_change(editor, was_mid_change,
                          (!list->dense || h5q_settle_dense_list(editor, list->dense, &list->info, err)) &&
                              h5q_set_entries_info(editor, object, type, &list->info, err));
}

void h5q_unload_entry_trees(h5q_editor *editor, h5q_entry_list *list) {
    if (!list->dense) return;
    assert(!list->is_unsettled);
    h5q_unload_record_tree(editor, &list->dense->names);
    h5q_unload_record_tree(editor, &list->dense->orders);
}

void h5q_close_entry_list(h5q_editor *editor, h5q_entry_list *list) {
    h5q_close_dense_list(editor, list->dense);
    *list = (h5q_entry_list){0};
}

/* ---- Through the reader ---- */

bool h5q_collect_entries(h5q_editor *editor, h5q_edited *object, h5q_message_type type, h5q_entries *entries,
                         h5q_block_notes *notes, h5q_error *err) {
    h5q_header header;
    h5q_entries_info info;
    entries->arena.budget = UINT64_MAX;
    if (!h5q_settle_entry_list(editor, object, type, err) ||
        !h5q_header_of(editor, object, &entries->arena, &header, err))
        return false;
    if (notes) h5q_start_noting_blocks(notes, editor->space);
    if (type == H5Q_MESSAGE_LINK)
        h5q_collect_links(&header, entries, err);
    else
        h5q_collect_attributes(&header, entries, err);
    if (notes && h5q_ok(err) && h5q_read_entries_info(&header, type, &info, err) &&
        info.heap != H5Q_NO_ADDRESS) {
        h5q_verify_dense(&(h5q_dense){.space = editor->space,
                                      .type = type,
                                      .heap = info.heap,
                                      .name_index = info.name_index,
                                      .order_index = info.order_index,
                                      .damage = &entries->damage},
                         err);
    }
    if (notes) h5q_stop_noting_blocks(notes);
    if (h5q_ok(err) && entries->damage.total) *err = *h5q_damage_cause(&entries->damage, 0);
    return h5q_ok(err);
}

/* Put the body of an entry's message into `out`. */
static void encode_item(h5q_image *out, h5q_message_type type, const h5q_item *item, bool tracks_order) {
    if (type == H5Q_MESSAGE_ATTRIBUTE) {
        h5q_put_bytes(out, item->attribute->body.data, item->attribute->body.size);
        return;
    }
    h5q_link_message link = {.entry = item->entry,
                             .creation_order = item->creation_order,
                             .has_creation_order = tracks_order,
                             .name_is_utf8 = item->name_is_utf8};
    if (item->entry.link == H5Q_USER_LINK) link.user_bytes = (h5q_span){item->user_bytes, item->user_size};
    h5q_encode_link(out, &link);
}

/* ---- Entries in the header ---- */

/* Set `start` and `end` to the entry's place among the messages. */
static bool find_compact(const h5q_editor *editor, const h5q_edited *object, h5q_message_type type,
                         const char *name, h5q_message *message, size_t *start, size_t *end, h5q_error *err) {
    h5q_span messages = h5q_image_bytes(&object->messages);
    for (*start = *end = 0; h5q_next_message(messages, object->tracks_attribute_order, end, message);
         *start = *end)
        if (message->type == type && h5q_compare_entry_name(editor, type, message->body, name, err) == 0)
            return h5q_ok(err);
    return false;
}

bool h5q_find_entry(h5q_editor *editor, h5q_edited *object, h5q_message_type type, const char *name,
                    h5q_list_entry_message *found, h5q_error *err) {
    const h5q_entry_list *list = h5q_entry_list_of(object, type);
    if (list->dense) return h5q_find_dense_entry(editor, list->dense, name, found, err);
    h5q_image *body = h5q_reuse_image(editor, &editor->found, err);
    *found = (h5q_list_entry_message){.name = name};
    if (list->is_open) {
        h5q_message message;
        size_t start, end;
        if (!list->count || !find_compact(editor, object, type, name, &message, &start, &end, err))
            return false;
        h5q_put_bytes(body, message.body.data, message.body.size);
        found->creation_order = message.creation_order;
    } else {
        h5q_entries entries = {.only = name};
        if (h5q_collect_entries(editor, object, type, &entries, NULL, err) && entries.items.count) {
            const h5q_item *item = entries.items.items;
            encode_item(body, type, item, entries.tracks_order);
            found->creation_order = item->creation_order;
        }
        h5q_free_entries(&entries);
    }
    found->body = h5q_image_bytes(body);
    return h5q_ok(err) && body->size > 0;
}

/* ---- Rebuilding ---- */

/* Add an entry in the form that the list has. */
static bool store_entry(h5q_editor *editor, h5q_edited *object, h5q_message_type type,
                        const h5q_list_entry_message *entry, h5q_error *err) {
    h5q_entry_list *list = h5q_entry_list_of(object, type);
    list->count++;
    list->is_unsettled = true;
    if (list->dense) return h5q_add_dense_entry(editor, list->dense, entry, err);
    h5q_message message = {.body = entry->body};
    if (type == H5Q_MESSAGE_ATTRIBUTE) message.creation_order = (unsigned)entry->creation_order;
    object->messages.err = err;
    h5q_encode_message(&object->messages, object->tracks_attribute_order, type, &message);
    return h5q_ok(err);
}

static int by_creation(const void *first, const void *second) {
    const h5q_item *a = first, *b = second;
    int order = h5q_compare(a->creation_order, b->creation_order);
    return order ? order : h5q_compare(a->stored_order, b->stored_order);
}

/* Release the storage that `notes` lists, and leave the list empty. */
static bool empty_list(h5q_editor *editor, h5q_edited *object, h5q_message_type type, h5q_block_notes *notes,
                       h5q_error *err) {
    h5q_entry_list *list = h5q_entry_list_of(object, type);
    if (list->info.heap != H5Q_NO_ADDRESS)
        h5q_drop_held(&editor->pages, h5q_offset_of(editor->space, list->info.heap));
    h5q_close_dense_list(editor, list->dense);
    h5q_release_noted_blocks(editor, notes);
    list->dense = NULL;
    list->count = 0;
    list->is_open = list->is_unsettled = true;
    list->info.heap = list->info.name_index = list->info.order_index = H5Q_NO_ADDRESS;
    h5q_remove_messages(object, type);
    if (type == H5Q_MESSAGE_ATTRIBUTE) return true;

    h5q_remove_messages(object, H5Q_MESSAGE_SYMBOL_TABLE);
    h5q_remove_messages(object, H5Q_MESSAGE_PIPELINE); /* the heap that it filtered is gone */
    h5q_image *body = h5q_reuse_image(editor, &editor->scratch, err);
    h5q_encode_group_info(body, list->limits);
    return h5q_ok(err) &&
           h5q_set_message(object, H5Q_MESSAGE_GROUP_INFO, H5Q_CONSTANT_FLAG, h5q_image_bytes(body), err);
}

typedef struct {
    bool stays_dense; /* even if the entries would fit in the header */
    bool renumbers;   /* the creation order of attributes starts from 0 again */
    h5q_revise_fn *revise;
} rebuilding;

static bool refill(h5q_editor *editor, h5q_edited *object, h5q_message_type type, h5q_entries *entries,
                   rebuilding how, h5q_error *err) {
    h5q_entry_list *list = h5q_entry_list_of(object, type);
    h5q_vector_sort(&entries->items, sizeof(h5q_item), by_creation);
    const h5q_item *items = entries->items.items;
    size_t count = entries->items.count;
    h5q_image body = {0};

    bool is_dense = how.stays_dense || count > list->limits.most_compact;
    for (size_t i = 0; !is_dense && i < count; i++) {
        encode_item(h5q_reuse_image(editor, &body, err), type, &items[i], list->info.tracks_order);
        is_dense = body.size > H5Q_LARGEST_MESSAGE;
    }
    if (is_dense && h5q_ok(err)) list->dense = h5q_open_dense_list(editor, type, &list->info, err);
    if (how.renumbers) list->info.next_order = count;
    for (size_t i = 0; i < count && h5q_ok(err); i++) {
        encode_item(h5q_reuse_image(editor, &body, err), type, &items[i], list->info.tracks_order);
        if (!h5q_ok(err) || (how.revise && !how.revise(editor, body.bytes, body.size, err))) break;
        bool keeps_order = list->info.tracks_order && !how.renumbers;
        h5q_list_entry_message entry = {items[i].entry.name, h5q_image_bytes(&body),
                                        keeps_order ? items[i].creation_order
                                                    : h5q_min(i, MOST_ATTRIBUTE_ORDER)};
        store_entry(editor, object, type, &entry, err);
    }
    h5q_free_image(&body);
    return h5q_ok(err);
}

static bool rebuild(h5q_editor *editor, h5q_edited *object, h5q_message_type type, rebuilding how,
                    h5q_error *err) {
    h5q_entries entries = {0};
    h5q_block_notes notes = {0};
    if (h5q_mark_changed(editor, object, err) &&
        h5q_collect_entries(editor, object, type, &entries, &notes, err)) {
        bool was_mid_change = h5q_begin_change(editor);
        h5q_end_change(editor, was_mid_change,
                       empty_list(editor, object, type, &notes, err) &&
                           refill(editor, object, type, &entries, how, err));
    }
    h5q_vector_free(&notes.blocks);
    h5q_free_entries(&entries);
    return h5q_ok(err);
}

bool h5q_rebuild_entry_list(h5q_editor *editor, h5q_edited *object, h5q_message_type type,
                            h5q_revise_fn *revise, h5q_error *err) {
    return rebuild(editor, object, type, (rebuilding){.revise = revise}, err);
}

bool h5q_purge_entry_list(h5q_editor *editor, h5q_edited *object, h5q_message_type type, h5q_error *err) {
    const h5q_dense_list *dense = h5q_entry_list_of(object, type)->dense;
    bool must_purge =
        dense && (dense->heap.huge_garbage || (editor->options.erases && dense->heap.has_garbage));
    return !must_purge || rebuild(editor, object, type, (rebuilding){0}, err);
}

/* ---- Changes ---- */

h5q_entry_list *h5q_open_entry_list(h5q_editor *editor, h5q_edited *object, h5q_message_type type,
                                    h5q_error *err) {
    h5q_entry_list *list = h5q_entry_list_of(object, type);
    if (list->is_open) return list;
    h5q_arena arena = {.budget = UINT64_MAX};
    h5q_header header;
    bool is_usable = false;
    if (h5q_header_of(editor, object, &arena, &header, err) &&
        h5q_read_entries_info(&header, type, &list->info, err)) {
        bool is_symbol_table = type == H5Q_MESSAGE_LINK && !header.first[H5Q_MESSAGE_LINK_INFO];
        list->limits =
            type == H5Q_MESSAGE_LINK ? h5q_read_group_info(&header).link_limits : header.attribute_limits;
        if (type == H5Q_MESSAGE_ATTRIBUTE && !header.first[H5Q_MESSAGE_ATTRIBUTE_INFO])
            list->info =
                h5q_empty_entries_info(header.tracks_attribute_order, header.indexes_attribute_order);
        list->count = 0;
        for (const h5q_message *m = header.first[type]; m; m = m->next) list->count++;

        if (list->info.heap == H5Q_NO_ADDRESS)
            is_usable = !is_symbol_table && list->count <= list->limits.most_compact;
        else if (list->count == 0 && (list->dense = h5q_open_dense_list(editor, type, &list->info, err)))
            list->count = list->dense->names.header.total_records;
    }
    h5q_arena_free(&arena);
    list->is_open = is_usable || list->dense;
    if (!list->is_open && h5q_ok(err)) rebuild(editor, object, type, (rebuilding){0}, err);
    return h5q_ok(err) ? list : NULL;
}

uint64_t h5q_next_creation_order(h5q_editor *editor, h5q_edited *object, h5q_message_type type,
                                 h5q_error *err) {
    h5q_entry_list *list = h5q_entry_list_of(object, type);
    assert(list->is_open);
    if (!list->info.tracks_order) return h5q_min(list->count, MOST_ATTRIBUTE_ORDER);
    /* The order of attributes has 16 bits, which a program that replaces one in a loop soon uses up. */
    if (type == H5Q_MESSAGE_ATTRIBUTE && list->info.next_order >= MOST_ATTRIBUTE_ORDER)
        rebuild(editor, object, type, (rebuilding){.renumbers = true}, err);
    return list->info.next_order++;
}

bool h5q_add_entry(h5q_editor *editor, h5q_edited *object, h5q_message_type type,
                   const h5q_list_entry_message *entry, h5q_error *err) {
    h5q_entry_list *list = h5q_entry_list_of(object, type);
    assert(list->is_open && editor->is_mid_change);
    bool outgrows_header =
        !list->dense && (list->count >= list->limits.most_compact || entry->body.size > H5Q_LARGEST_MESSAGE);
    return h5q_mark_changed(editor, object, err) &&
           (!outgrows_header || rebuild(editor, object, type, (rebuilding){.stays_dense = true}, err)) &&
           store_entry(editor, object, type, entry, err);
}

bool h5q_remove_entry(h5q_editor *editor, h5q_edited *object, h5q_message_type type, const char *name,
                      h5q_error *err) {
    h5q_entry_list *list = h5q_entry_list_of(object, type);
    assert(list->is_open && editor->is_mid_change);
    if (!h5q_mark_changed(editor, object, err)) return false;
    list->count--;
    list->is_unsettled = true;
    if (!list->dense) {
        h5q_message message;
        size_t start, end;
        if (!find_compact(editor, object, type, name, &message, &start, &end, err))
            return h5q_fail(err, H5Q_CORRUPT, H5Q_NO_ADDRESS, "the header lacks \"%.200s\"", name);
        h5q_cut_messages(object, start, end);
        return true;
    }
    if (!h5q_remove_dense_entry(editor, list->dense, name, err)) return false;
    bool is_few = list->count < h5q_max(list->limits.fewest_dense, 1);
    return !(is_few || h5q_is_mostly_garbage(&list->dense->heap)) ||
           rebuild(editor, object, type, (rebuilding){0}, err);
}
