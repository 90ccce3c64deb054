#include "format/symbol_table.h"

#include "format/btree1.h"
#include "format/local_heap.h"

enum { CACHES_SOFT_LINK = 2, SCRATCH_PAD_SIZE = 16 };

static const char what[] = "symbol table node";

typedef struct {
    h5q_btree1 tree;
    h5q_local_heap names;
    h5q_entries *entries;
    h5q_buffer node_bytes;
} symbol_reader;

static bool add_symbol(symbol_reader *r, h5q_cursor *c) {
    h5q_arena *arena = &r->entries->arena;
    h5q_item item = {.stored_order = r->entries->items.count};
    item.entry.name = h5q_local_string(&r->names, h5q_length(c), arena, c->err);
    if (!item.entry.name || !h5q_need(c, item.entry.name[0], "a link's name is empty")) return false;
    item.entry.address = h5q_address(c);
    if (h5q_u32(c) == CACHES_SOFT_LINK) {
        h5q_skip(c, 4);
        item.entry.link = H5Q_SOFT_LINK;
        item.entry.address = H5Q_NO_ADDRESS;
        item.entry.target = h5q_local_string(&r->names, h5q_u32(c), arena, c->err);
    }
    return h5q_ok(c->err) && h5q_add_item(r->entries, &item, c->err);
}

static bool add_node(symbol_reader *r, uint64_t address, h5q_error *err) {
    const h5q_address_space *v = r->tree.space;
    uint8_t start[8];
    h5q_cursor c = h5q_peek(v, address, start, sizeof start, what, err);
    h5q_signature(&c, "SNOD");
    h5q_version_byte(&c, 1, 1);
    h5q_skip(&c, 1);
    size_t count = h5q_u16(&c), entry_size = c.length_size + c.offset_size + 8 + SCRATCH_PAD_SIZE;
    if (!h5q_ok(err) || !h5q_buffer_reserve(&r->node_bytes, count * entry_size, err)) return false;
    c = h5q_peek(v, address + sizeof start, r->node_bytes.data, count * entry_size, what, err);
    for (size_t i = 0; i < count && h5q_has(&c, 1, entry_size); i++) {
        h5q_cursor entry = h5q_subcursor(&c, entry_size, what);
        if (!add_symbol(r, &entry) && !h5q_step_over(&r->entries->damage, err)) return false;
    }
    return h5q_ok(err);
}

static bool visit_node(void *context, h5q_cursor *key, uint64_t child) {
    return add_node(context, child, key->err);
}

/* The key after a child is the greatest name in it. */
static size_t child_holding(symbol_reader *r, const h5q_btree1_node *node, const char *name) {
    size_t low = 0, high = node->children;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        h5q_cursor key = h5q_btree1_entry(node, middle + 1);
        const char *greatest = h5q_local_string(&r->names, h5q_length(&key), &r->entries->arena, key.err);
        if (!greatest) return node->children;
        if (strcmp(name, greatest) > 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool search(symbol_reader *r, const char *name, h5q_error *err) {
    uint64_t address = r->tree.root;
    h5q_btree1_node node = {0};
    do {
        if (!h5q_load_btree1_node(&r->tree, address, node.level, &r->node_bytes, &node, err)) return false;
        size_t index = child_holding(r, &node, name);
        if (index == node.children) return h5q_ok(err);
        address = h5q_btree1_child(&node, index);
    } while (node.level);
    return add_node(r, address, err);
}

static bool open_table(symbol_reader *r, const h5q_address_space *v, h5q_cursor *message) {
    r->tree = (h5q_btree1){v, H5Q_BTREE1_GROUP, h5q_address(message), message->length_size};
    return h5q_open_local_heap(v, h5q_address(message), &r->names, message->err);
}

bool h5q_collect_symbols(const h5q_address_space *v, h5q_cursor *message, h5q_entries *entries) {
    h5q_error *err = message->err;
    symbol_reader r = {.entries = entries};
    if (!open_table(&r, v, message)) return false;
    bool collected =
        entries->only
            ? search(&r, entries->only, err)
            : h5q_walk_btree1(&r.tree, &(h5q_btree1_visitor){visit_node, &r, &entries->damage, false}, err);
    h5q_buffer_free(&r.node_bytes);
    return collected;
}

/* Names must rise from the key before a node to the key after it. */
static bool verify_names(void *context, h5q_cursor *key, uint64_t child) {
    symbol_reader *r = context;
    h5q_entries *entries = r->entries;
    h5q_free_entries(entries);
    const char *previous = h5q_local_string(&r->names, h5q_length(key), &entries->arena, key->err);
    h5q_skip(key, key->offset_size);
    const char *greatest = h5q_local_string(&r->names, h5q_length(key), &entries->arena, key->err);
    if (!previous || !greatest || !add_node(r, child, key->err)) return false;
    if (entries->damage.total) return true; /* listing the group tells of that */
    const h5q_item *items = entries->items.items;
    bool rises = true;
    for (size_t i = 0; i < entries->items.count; previous = items[i++].entry.name)
        rises &= strcmp(previous, items[i].entry.name) < 0;
    return (rises && strcmp(previous, greatest) == 0) ||
           h5q_fail(key->err, H5Q_CORRUPT, h5q_offset_of(r->tree.space, child),
                    "%s: its names disagree with the group's index, so links may be missing or misnamed",
                    what);
}

bool h5q_verify_symbols(const h5q_address_space *v, h5q_cursor *message, h5q_damage *damage) {
    h5q_error *err = message->err;
    h5q_entries entries = {.arena = {.budget = v->options->max_header_bytes}};
    symbol_reader r = {.entries = &entries};
    bool finished = open_table(&r, v, message) &&
                    (h5q_verify_local_heap(&r.names, err) || h5q_step_over(damage, err)) &&
                    h5q_walk_btree1(&r.tree, &(h5q_btree1_visitor){verify_names, &r, damage, true}, err);
    h5q_buffer_free(&r.node_bytes);
    h5q_free_entries(&entries);
    return finished;
}
