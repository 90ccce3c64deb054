/* None of these structures has a checksum. A damaged name, offset or count would rename or hide a link, so
 * the names are tested against each other and against the keys whenever they are read. */
#include "core/format/symbol_table.h"

#include "core/base/map.h"
#include "core/base/muting.h"
#include "core/format/btree1.h"
#include "core/format/local_heap.h"

/* For one lookup, a heap up to this size costs less to fetch whole than name by name. */
enum { LARGEST_HEAP_FOR_LOOKUP = 256 << 10 };
enum { USUAL_GROUP_HEADER = 256 };

static const char what[] = "symbol table node";
static const char disagreement[] =
    "its names disagree with the group's index, so links may be missing or misnamed";

typedef struct {
    uint64_t offset;
    const char *text;
} heap_name;

typedef struct {
    h5q_btree1 tree;
    h5q_local_heap names;
    h5q_entries *entries;
    h5q_damage *damage;
    bool is_verifying; /* test everything and keep nothing */
    heap_name last;    /* the name read last; its text is NULL before the first */
    h5q_map seen;      /* the addresses of nodes */
    h5q_btree1_leaves leaves;
    h5q_buffer node_bytes;
    h5q_error *err;
} symbol_reader;

static size_t entry_size(const h5q_file_info *info) {
    return info->length_size + info->offset_size + H5Q_SYMBOL_CACHE_TYPE_SIZE + H5Q_SYMBOL_RESERVED +
           H5Q_SCRATCH_PAD_SIZE;
}

static size_t most_entries(const h5q_file_info *info) {
    return 2 * (size_t)info->group_leaf_k;
}

static uint64_t node_size(const h5q_file_info *info) {
    return H5Q_SYMBOL_NODE_PREFIX_SIZE + most_entries(info) * entry_size(info);
}

static uint64_t key_at(const h5q_btree1_node *node, size_t index) {
    h5q_cursor key = h5q_btree1_entry(node, index);
    return h5q_length(&key);
}

/* In a sound table each key is the name before it, so comparing with keys takes no further read. */
static const char *name_at(symbol_reader *r, uint64_t offset) {
    if (r->last.text && r->last.offset == offset) return r->last.text;
    return h5q_local_string(&r->names, offset, &r->entries->arena, r->err);
}

/* libhdf5 leaves the copy behind when a group changes to the new style, so that is no fault. */
static void check_cached_group(const h5q_address_space *space, uint64_t address, h5q_cursor scratch_pad) {
    h5q_error ignored; /* opening the group tells of that */
    h5q_arena arena = {.budget = space->options->max_header_bytes};
    h5q_header header;
    h5q_cursor message;
    size_t size = 2 * (size_t)space->info.offset_size;
    if (size <= h5q_left(&scratch_pad) &&
        h5q_read_header(space, address, &arena, &header, h5q_clear(&ignored)) &&
        h5q_find_message(&header, H5Q_MESSAGE_SYMBOL_TABLE, &message, &ignored) &&
        h5q_has(&message, 1, size) &&
        memcmp(h5q_take(&message, size), h5q_take(&scratch_pad, size), size) != 0)
        h5q_warn_at(space, address, "group", "its symbol table is not the one that its parent remembers");
    h5q_arena_free(&arena);
}

/* The rest of an entry, after its name. */
static bool decode_target(symbol_reader *r, uint64_t node_address, h5q_cursor *c, h5q_entry *link) {
    const h5q_address_space *space = r->tree.space;
    link->address = h5q_address(c);
    uint64_t cache_type = h5q_uint(c, H5Q_SYMBOL_CACHE_TYPE_SIZE);
    h5q_skip(c, H5Q_SYMBOL_RESERVED);
    if (cache_type == H5Q_CACHES_SOFT_LINK) {
        if (link->address && link->address != H5Q_NO_ADDRESS)
            h5q_warn_at(space, node_address, what,
                        "a soft link has an address too, so it may be a hard link");
        link->link = H5Q_SOFT_LINK;
        link->address = H5Q_NO_ADDRESS;
        link->target = h5q_local_string(&r->names, h5q_u32(c), &r->entries->arena, c->err);
        return link->target && h5q_need(c, link->target[0], "a soft link's target is empty");
    }
    if (cache_type > H5Q_CACHES_SOFT_LINK)
        h5q_warn_at(space, node_address, what, "an entry has an unknown cache type");
    if (cache_type == H5Q_CACHES_GROUP && r->is_verifying && h5q_ok(c->err))
        check_cached_group(space, link->address, *c);
    return h5q_ok(c->err);
}

/* Clears `in_order` unless the name comes after the last one. */
static bool add_symbol(symbol_reader *r, uint64_t node_address, h5q_cursor *c, bool *in_order) {
    h5q_item item = {.stored_order = (uint32_t)r->entries->items.count};
    uint64_t offset = h5q_length(c);
    item.entry.name = h5q_local_string(&r->names, offset, &r->entries->arena, c->err);
    if (!item.entry.name || !h5q_need(c, item.entry.name[0], "a link's name is empty")) return false;
    if (r->last.text && strcmp(r->last.text, item.entry.name) >= 0) *in_order = false;
    r->last = (heap_name){offset, item.entry.name};
    return decode_target(r, node_address, c, &item.entry) &&
           (r->is_verifying || h5q_add_item(r->entries, &item, c->err));
}

/* Whether the room after a node's `count` entries holds one with this name, which a damaged count cut off. */
static bool hides_entry(const h5q_address_space *space, uint64_t address, size_t count,
                        uint64_t name_offset) {
    h5q_error ignored;
    h5q_clear(&ignored);
    for (size_t i = count; i < most_entries(&space->info) && h5q_ok(&ignored); i++) {
        uint8_t bytes[H5Q_WIDEST_FIELD];
        uint64_t entry = address + H5Q_SYMBOL_NODE_PREFIX_SIZE + i * entry_size(&space->info);
        h5q_cursor c = h5q_peek(space, entry, bytes, sizeof bytes, what, &ignored);
        if (h5q_length(&c) == name_offset) return true;
    }
    return false;
}

/* Add the entries of child `index` of a leaf. Their names must rise from the key before to the key after. */
static bool add_node(symbol_reader *r, const h5q_btree1_node *leaf, size_t index) {
    const h5q_address_space *space = r->tree.space;
    uint64_t address = h5q_btree1_child(leaf, index), faults = r->damage->total;
    uint8_t prefix[H5Q_SYMBOL_NODE_PREFIX_SIZE];
    h5q_cursor c = h5q_peek(space, address, prefix, sizeof prefix, what, r->err);
    h5q_signature(&c, H5Q_SYMBOL_NODE_SIGNATURE);
    h5q_version_byte(&c, H5Q_SYMBOL_NODE_VERSION, H5Q_SYMBOL_NODE_VERSION);
    h5q_skip(&c, H5Q_SYMBOL_NODE_RESERVED);
    size_t count = h5q_u16(&c), size = entry_size(&space->info);
    if (!h5q_ok(r->err) || !h5q_buffer_reserve(&r->node_bytes, count * size, r->err)) return false;
    h5q_claim(space, address, H5Q_SYMBOL_NODE_PREFIX_SIZE + most_entries(&space->info) * size);
    if (count > most_entries(&space->info))
        h5q_warn_at(space, r->tree.root, "group", "a node has more entries than the superblock allows");

    if (r->is_verifying) {
        h5q_arena_free(&r->entries->arena);
        r->last.text = NULL;
    }
    /* A key that cannot be read loses no entry, so it only counts as disorder. */
    uint64_t low_offset = key_at(leaf, index), high_offset = key_at(leaf, index + 1);
    const char *low = name_at(r, low_offset);
    if (!low && r->err->code != H5Q_CORRUPT && r->err->code != H5Q_TRUNCATED) return false;
    h5q_clear(r->err);
    if (low && low[0] && low_offset == 0)
        h5q_warn_at(space, r->names.data_address, "local heap",
                    "it does not start with the empty name, so its names may be wrong");
    r->last = (heap_name){low_offset, low};
    bool in_order = low;

    c = h5q_peek(space, address + sizeof prefix, r->node_bytes.data, count * size, what, r->err);
    for (size_t i = 0; i < count && h5q_has(&c, 1, size); i++) {
        h5q_cursor entry = h5q_subcursor(&c, size, what);
        if (!add_symbol(r, address, &entry, &in_order) && !h5q_step_over(r->damage, r->err)) return false;
    }
    if (!h5q_ok(r->err) || r->damage->total != faults) return h5q_ok(r->err);

    const char *high = name_at(r, high_offset);
    if (!high) return false;
    int past_key = in_order ? strcmp(r->last.text, high) : 1;
    if (past_key > 0 || (past_key < 0 && hides_entry(space, address, count, high_offset)))
        return h5q_fail(r->err, H5Q_CORRUPT, h5q_offset_of(space, address), "%s: %s", what, disagreement);
    if (past_key < 0) h5q_warn_at(space, address, what, disagreement);
    return true;
}

/* A damaged count of children shows in the node's last key, or in a sibling that its parent lacks. */
static bool check_against_parent(symbol_reader *r, const h5q_btree1_node *node, const h5q_btree1_node *parent,
                                 size_t index, bool is_last) {
    h5q_cursor c = node->entries;
    bool keys_agree = !parent || (key_at(node, node->children) == key_at(parent, index + 1) &&
                                  (!r->is_verifying || key_at(node, 0) == key_at(parent, index)));
    return h5q_need(&c, keys_agree, "its keys disagree with its parent's") &&
           h5q_need(&c, !is_last || node->right == H5Q_NO_ADDRESS,
                    "it has a sibling that the tree lacks, so links may be missing");
}

/* Walk child `index` of `parent`, or the root if that is NULL. `is_last` if it ends its level. The level is a
 * byte and falls at each step, which bounds the recursion. */
static bool walk_tree(symbol_reader *r, const h5q_btree1_node *parent, size_t index, bool is_last) {
    h5q_buffer bytes = {0};
    h5q_btree1_node node;
    bool going = h5q_load_btree1_node(&r->tree, parent ? h5q_btree1_child(parent, index) : r->tree.root,
                                      parent ? parent->level : 0, &bytes, &node, r->err);
    if (going) h5q_prefetch_btree1(&r->tree, &node, node_size(&r->tree.space->info));
    going =
        going && (check_against_parent(r, &node, parent, index, is_last) || h5q_step_over(r->damage, r->err));
    if (going && r->is_verifying && !node.level && !r->damage->total)
        h5q_check_btree1_siblings(&r->tree, &r->leaves, &node);
    for (size_t i = 0; going && i < node.children; i++) {
        h5q_cursor key = h5q_btree1_entry(&node, i);
        uint64_t child = h5q_btree1_child(&node, i);
        bool walked =
            h5q_need(&key, !h5q_map_get(&r->seen, 0, child), "a child appears twice in the tree") &&
            h5q_map_put(&r->seen, 0, child, 1, r->err) &&
            (node.level ? walk_tree(r, &node, i, is_last && i + 1 == node.children) : add_node(r, &node, i));
        going = walked || h5q_step_over(r->damage, r->err);
    }
    h5q_buffer_free(&bytes);
    return going;
}

/* The first child whose greatest name is not before `name`, or else the last child. */
static size_t child_for(symbol_reader *r, const h5q_btree1_node *node, const char *name) {
    size_t low = 0, high = node->children - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const char *greatest = name_at(r, key_at(node, middle + 1));
        if (!greatest) break;
        if (strcmp(name, greatest) > 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The node where the name belongs is always read, so that damage there is not taken for its absence. */
static bool search_tree(symbol_reader *r, const char *name) {
    h5q_buffer bytes = {0};
    h5q_btree1_node node = {0};
    uint64_t address = r->tree.root;
    while (h5q_load_btree1_node(&r->tree, address, node.level, &bytes, &node, r->err) && node.children) {
        size_t index = child_for(r, &node, name);
        if (!node.level) {
            add_node(r, &node, index);
            break;
        }
        address = h5q_btree1_child(&node, index);
    }
    h5q_buffer_free(&bytes);
    return h5q_ok(r->err);
}

static bool read_table(symbol_reader *r, const h5q_address_space *space, h5q_cursor *message) {
    const char *only = r->entries->only;
    r->tree = (h5q_btree1){space, H5Q_BTREE1_GROUP, h5q_address(message), message->length_size};
    uint64_t heap_address = h5q_address(message);
    h5q_extent heads[] = {{r->tree.root, h5q_btree1_node_size(&r->tree)},
                          {heap_address, H5Q_LOCAL_HEAP_LARGEST_HEADER}};
    h5q_prefetch(space, heads, 2, H5Q_METADATA);
    if (!h5q_open_local_heap(space, heap_address, &r->names, r->err)) return false;
    if (!only || r->names.size <= LARGEST_HEAP_FOR_LOOKUP)
        h5q_prefetch(space,
                     &(h5q_extent){r->names.data_address, h5q_min(r->names.size, H5Q_MOST_PLANNED_BYTES)}, 1,
                     H5Q_METADATA);
    bool read = only ? search_tree(r, only)
                     : (walk_tree(r, NULL, 0, true) || h5q_step_over(r->damage, r->err)) &&
                           (r->damage->total || h5q_verify_local_heap(&r->names, r->err));
    h5q_buffer_free(&r->node_bytes);
    h5q_map_free(&r->seen);
    return read;
}

bool h5q_collect_symbols(const h5q_address_space *space, h5q_cursor *message, h5q_entries *entries) {
    symbol_reader r = {.entries = entries, .damage = &entries->damage, .err = message->err};
    return read_table(&r, space, message);
}

/* Verifying reads the header of each subgroup. Faults are left for that to report. */
static void prefetch_headers(const h5q_address_space *space, h5q_cursor message) {
    h5q_error ignored;
    message.err = h5q_clear(&ignored);
    h5q_entries entries = {.arena = {.budget = space->options->max_header_bytes}};
    bool has_warned, *earlier = h5q_mute_warnings(&has_warned);
    h5q_collect_symbols(space, &message, &entries);
    h5q_mute_warnings(earlier);

    const h5q_item *items = entries.items.items;
    h5q_vector headers = {0};
    for (size_t i = 0; i < entries.items.count; i++)
        h5q_add_extent(&headers, items[i].entry.address, USUAL_GROUP_HEADER);
    h5q_prefetch(space, headers.items, headers.count, H5Q_METADATA);
    h5q_vector_free(&headers);
    h5q_free_entries(&entries);
}

bool h5q_verify_symbols(const h5q_address_space *space, h5q_cursor *message, h5q_damage *damage) {
    if (h5q_wants_prefetch(space)) prefetch_headers(space, *message);
    h5q_entries entries = {.arena = {.budget = space->options->max_header_bytes}};
    symbol_reader r = {.entries = &entries, .damage = damage, .is_verifying = true, .err = message->err};
    bool finished = read_table(&r, space, message);
    h5q_free_entries(&entries);
    return finished;
}
