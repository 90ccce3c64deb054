#include "core/edit/dense_list.h"

#include "core/base/checksum.h"
#include "core/format/message/attribute.h"
#include "core/format/message/rules.h"

#include <stdlib.h>

int h5q_compare_entry_name(const h5q_editor *editor, h5q_message_type type, h5q_span body, const char *name,
                           h5q_error *err) {
    h5q_cursor c = h5q_cursor_at(editor->space, 0, body, h5q_message_name(type), err);
    if (type == H5Q_MESSAGE_ATTRIBUTE) {
        const char *stored = h5q_attribute_name(c);
        return stored ? strcmp(stored, name) : 0;
    }
    h5q_span stored = h5q_skip_link_message(&c).name;
    if (!h5q_ok(err)) return 0;
    size_t length = strnlen((const char *)stored.data, stored.size);
    int order = strncmp((const char *)stored.data, name, length);
    return order ? order : -(name[length] != '\0');
}

uint64_t h5q_order_of_link(const h5q_editor *editor, h5q_span body, h5q_error *err) {
    h5q_cursor c = h5q_cursor_at(editor->space, 0, body, "link", err);
    return h5q_skip_link_message(&c).creation_order;
}

/* ---- Keys ---- */

typedef struct {
    h5q_editor *editor;
    h5q_dense_list *list;
    h5q_btree2_kind kind;
    uint64_t number;  /* the hash of the name, or the creation order */
    const char *name; /* NULL in the index by creation order */
} dense_key;

static h5q_dense_record decode_record(const dense_key *key, const uint8_t *bytes, h5q_error *err) {
    h5q_span record = {bytes, h5q_dense_record_size(key->kind)};
    h5q_cursor c = h5q_cursor_at(key->editor->space, 0, record, "B-tree record", err);
    return h5q_decode_dense_record(key->kind, &c);
}

/* Where the hashes are equal the names decide, and the record's message is left in editor->found. */
static int compare_record(void *context, const uint8_t *record, h5q_error *err) {
    const dense_key *key = context;
    int order = h5q_compare(h5q_dense_key(key->kind, record), key->number);
    if (order || !key->name) return order;
    h5q_editor *editor = key->editor;
    h5q_image *message = h5q_reuse_image(editor, &editor->found, err);
    h5q_dense_record decoded = decode_record(key, record, err);
    if (!h5q_read_from_entry_heap(editor, &key->list->heap, decoded.id, message)) return 0;
    return h5q_compare_entry_name(editor, key->list->heap.type, h5q_image_bytes(message), key->name, err);
}

static dense_key name_key(h5q_editor *editor, h5q_dense_list *list, const char *name) {
    return (dense_key){editor, list, list->names.header.kind, h5q_lookup3(name, strlen(name)), name};
}

static dense_key order_key(h5q_editor *editor, h5q_dense_list *list, uint64_t order) {
    return (dense_key){editor, list, list->orders.header.kind, order, NULL};
}

/* ---- The list ---- */

static bool open_index(h5q_editor *editor, h5q_record_tree *tree, uint64_t address, h5q_btree2_kind kind,
                       h5q_error *err) {
    return h5q_open_record_tree(editor, tree, address, kind, h5q_dense_record_size(kind), err);
}

h5q_dense_list *h5q_open_dense_list(h5q_editor *editor, h5q_message_type type, const h5q_entries_info *info,
                                    h5q_error *err) {
    bool is_new = info->heap == H5Q_NO_ADDRESS;
    if (!is_new &&
        (info->name_index == H5Q_NO_ADDRESS || (info->indexes_order && info->order_index == H5Q_NO_ADDRESS)))
        return NULL;
    h5q_dense_list *list = h5q_alloc_zeroed(1, sizeof *list, err);
    if (!list) return NULL;
    list->indexes_order = info->indexes_order;
    bool is_open = is_new ? h5q_create_entry_heap(editor, &list->heap, type, err)
                          : h5q_open_entry_heap(editor, &list->heap, info->heap, type, err);
    if (is_open && open_index(editor, &list->names, info->name_index, h5q_name_index_kind(type), err) &&
        (!info->indexes_order ||
         open_index(editor, &list->orders, info->order_index, h5q_order_index_kind(type), err)))
        return list;
    h5q_close_dense_list(editor, list);
    return NULL;
}

void h5q_close_dense_list(h5q_editor *editor, h5q_dense_list *list) {
    if (!list) return;
    h5q_close_entry_heap(editor, &list->heap);
    h5q_unload_record_tree(editor, &list->names);
    h5q_unload_record_tree(editor, &list->orders);
    free(list);
}

static bool find(dense_key *key, h5q_dense_record *record, h5q_error *err) {
    const uint8_t *bytes =
        h5q_find_record(key->editor, &key->list->names, (h5q_record_key){compare_record, key}, err);
    if (bytes) *record = decode_record(key, bytes, err);
    return bytes && h5q_ok(err);
}

bool h5q_find_dense_entry(h5q_editor *editor, h5q_dense_list *list, const char *name,
                          h5q_list_entry_message *found, h5q_error *err) {
    dense_key key = name_key(editor, list, name);
    h5q_dense_record record;
    if (!find(&key, &record, err)) return false;
    *found = (h5q_list_entry_message){name, h5q_image_bytes(&editor->found), record.creation_order};
    return true;
}

static bool insert(dense_key key, h5q_record_tree *tree, const h5q_dense_record *record, h5q_error *err) {
    uint8_t bytes[H5Q_LARGEST_DENSE_RECORD];
    h5q_image *encoded = h5q_reuse_image(key.editor, &key.editor->scratch, err);
    h5q_encode_dense_record(encoded, key.kind, record);
    if (!h5q_ok(err)) return false;
    memcpy(bytes, encoded->bytes, encoded->size); /* comparing names may use the scratch image */
    return h5q_insert_record(key.editor, tree, (h5q_record_key){compare_record, &key}, bytes, err);
}

bool h5q_add_dense_entry(h5q_editor *editor, h5q_dense_list *list, const h5q_list_entry_message *entry,
                         h5q_error *err) {
    dense_key key = name_key(editor, list, entry->name);
    h5q_dense_record record = {.creation_order = entry->creation_order, .hash = (uint32_t)key.number};
    if (list->heap.type == H5Q_MESSAGE_LINK && list->indexes_order)
        record.creation_order = h5q_order_of_link(editor, entry->body, err);
    return h5q_add_to_entry_heap(editor, &list->heap, entry->body, record.id, err) &&
           insert(key, &list->names, &record, err) &&
           (!list->indexes_order ||
            insert(order_key(editor, list, record.creation_order), &list->orders, &record, err));
}

bool h5q_remove_dense_entry(h5q_editor *editor, h5q_dense_list *list, const char *name, h5q_error *err) {
    dense_key key = name_key(editor, list, name);
    h5q_dense_record record;
    if (!find(&key, &record, err))
        return h5q_fail(err, H5Q_CORRUPT, H5Q_NO_ADDRESS, "the index of names lacks \"%.200s\"", name);
    size_t size = editor->found.size;
    if (list->heap.type == H5Q_MESSAGE_LINK)
        record.creation_order = h5q_order_of_link(editor, h5q_image_bytes(&editor->found), err);
    dense_key order = order_key(editor, list, record.creation_order);
    if (!h5q_remove_record(editor, &list->names, (h5q_record_key){compare_record, &key}, err) ||
        (list->indexes_order &&
         !h5q_remove_record(editor, &list->orders, (h5q_record_key){compare_record, &order}, err)))
        return false;
    h5q_discard_from_entry_heap(&list->heap, record.id, size);
    return true;
}

bool h5q_settle_dense_list(h5q_editor *editor, h5q_dense_list *list, h5q_entries_info *info, h5q_error *err) {
    if (!h5q_settle_entry_heap(editor, &list->heap, err) ||
        !h5q_settle_record_tree(editor, &list->names, err) ||
        (list->indexes_order && !h5q_settle_record_tree(editor, &list->orders, err)))
        return false;
    info->heap = list->heap.header.address;
    info->name_index = list->names.header.address;
    if (list->indexes_order) info->order_index = list->orders.header.address;
    return true;
}
