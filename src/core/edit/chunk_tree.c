#include "core/edit/chunk_tree.h"

#include "core/format/encoders.h"

#include <assert.h>
#include <stdlib.h>

/* A node has room for one entry more than the file allows, which it holds until it is split. Each key is the
 * coordinates of a chunk and a byte offset in its first element, and one more key closes the node. */
typedef struct h5q_chunk_node {
    unsigned level;
    size_t count;
    size_t size; /* of this allocation */
    bool is_dirty;
    uint64_t left, right; /* the siblings, as they were last stored */
    uint64_t *keys;
    h5q_chunk_entry entries[];
} node;

typedef struct {
    h5q_editor *editor;
    h5q_chunk_tree *tree;
    size_t capacity, key_words;
    h5q_error *err;
} tree_edit;

enum { MOST_LEVELS = H5Q_CACHED_NODES }; /* as the reader allows */

static const h5q_chunk_entry no_entry = {.stored.address = H5Q_NO_ADDRESS};

static tree_edit edit_of(h5q_editor *editor, h5q_chunk_tree *tree, h5q_error *err) {
    return (tree_edit){editor, tree, 2 * (size_t)editor->space->info.chunk_node_k, tree->rank + 1, err};
}

h5q_chunk_tree h5q_chunk_tree_at(const h5q_editor *editor, uint64_t address, unsigned rank,
                                 size_t element_size) {
    return (h5q_chunk_tree){.format = {editor->space, H5Q_BTREE1_CHUNKS, address, h5q_chunk_key_size(rank)},
                            .rank = rank,
                            .element_size = element_size,
                            .root.stored.address = address};
}

static uint64_t *key_at(const tree_edit *e, const node *n, size_t index) {
    return n->keys + index * e->key_words;
}

static void copy_keys(const tree_edit *e, uint64_t *to, const uint64_t *from, size_t count) {
    memmove(to, from, count * e->key_words * sizeof *to);
}

static int compare_start(const tree_edit *e, const uint64_t *a, const uint64_t *b) {
    int order = 0;
    for (unsigned d = 0; d < e->tree->rank && !order; d++) order = h5q_compare(a[d], b[d]);
    return order;
}

/* The number of entries whose keys are not after `start`. */
static size_t entries_up_to(const tree_edit *e, const node *n, const uint64_t *start) {
    size_t low = 0, high = n->count;
    if (high && compare_start(e, key_at(e, n, high - 1), start) <= 0) return high; /* as when appending */
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_start(e, key_at(e, n, middle), start) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_empty(const h5q_chunk_tree *tree) {
    return !tree->root.node && tree->root.stored.address == H5Q_NO_ADDRESS;
}

/* ---- Nodes in memory ---- */

static node *new_node(const tree_edit *e, unsigned level) {
    size_t entries_size = (e->capacity + 1) * sizeof(h5q_chunk_entry);
    size_t size = sizeof(node) + entries_size + (e->capacity + 2) * e->key_words * sizeof(uint64_t);
    node *n = h5q_alloc(size, e->err);
    if (!n) return NULL;
    *n = (node){
        .level = level, .size = size, .is_dirty = true, .keys = (uint64_t *)(n->entries + e->capacity + 1)};
    memset(n->keys, 0, e->key_words * sizeof *n->keys);
    e->editor->node_bytes += size;
    return n;
}

static void unload(h5q_editor *editor, h5q_chunk_entry *entry) {
    node *n = entry->node;
    if (!n) return;
    for (size_t i = 0; n->level && i < n->count; i++) unload(editor, &n->entries[i]);
    editor->node_bytes -= n->size;
    free(n);
    entry->node = NULL;
}

static void decode_entries(const tree_edit *e, const h5q_btree1_node *stored, node *n) {
    h5q_cursor c = stored->entries;
    *n = (node){n->level, stored->children, n->size, false, stored->left, stored->right, n->keys};
    for (size_t i = 0; i <= n->count; i++) {
        h5q_chunk_entry *entry = &n->entries[i];
        *entry = no_entry;
        h5q_decode_chunk_key(&c, e->tree->rank, &entry->stored.size, &entry->stored.mask, key_at(e, n, i));
        if (i == n->count) break;
        entry->stored.address = h5q_address(&c);
        h5q_need(&c, entry->stored.address != H5Q_NO_ADDRESS, "an entry has no address");
        h5q_need(&c, i == 0 || compare_start(e, key_at(e, n, i - 1), key_at(e, n, i)) < 0,
                 "its keys are out of order");
    }
}

/* `parent` is NULL for the root. */
static node *load(const tree_edit *e, const node *parent, h5q_chunk_entry *entry) {
    if (entry->node) return entry->node;
    h5q_buffer bytes = {0};
    h5q_btree1_node stored;
    if (h5q_load_btree1_node(&e->tree->format, entry->stored.address, parent ? parent->level : 0, &bytes,
                             &stored, e->err) &&
        h5q_need(&stored.entries, stored.children <= e->capacity && stored.level < MOST_LEVELS,
                 "is too large"))
        entry->node = new_node(e, stored.level);
    if (entry->node) decode_entries(e, &stored, entry->node);
    /* A wrong address would otherwise make one node a part of two trees, or of one tree twice. */
    if (entry->node && parent)
        h5q_need(&stored.entries,
                 compare_start(e, entry->node->keys, key_at(e, parent, (size_t)(entry - parent->entries))) ==
                     0,
                 "its keys disagree with its parent's");
    if (!h5q_ok(e->err)) unload(e->editor, entry);
    h5q_buffer_free(&bytes);
    return entry->node;
}

void h5q_unload_chunk_tree(h5q_editor *editor, h5q_chunk_tree *tree) {
    unload(editor, &tree->root);
}

bool h5q_find_in_chunk_tree(h5q_editor *editor, h5q_chunk_tree *tree, const uint64_t *start,
                            h5q_chunk_record *record, h5q_error *err) {
    tree_edit e = edit_of(editor, tree, err);
    *record = no_entry.stored;
    if (is_empty(tree)) return true;
    for (node *n = load(&e, NULL, &tree->root); n;) {
        size_t before = entries_up_to(&e, n, start), index = before - (before > 0);
        if (n->level) {
            n = load(&e, n, &n->entries[index]);
            continue;
        }
        if (before && compare_start(&e, key_at(&e, n, index), start) == 0) *record = n->entries[index].stored;
        return true;
    }
    return false;
}

/* ---- Inserting ---- */

static void insert_entry(const tree_edit *e, node *n, size_t index, const uint64_t *start,
                         h5q_chunk_entry entry) {
    memmove(n->entries + index + 1, n->entries + index, (n->count - index) * sizeof entry);
    copy_keys(e, key_at(e, n, index + 1), key_at(e, n, index), n->count + 1 - index);
    n->entries[index] = entry;
    memcpy(key_at(e, n, index), start, e->tree->rank * sizeof *start);
    key_at(e, n, index)[e->tree->rank] = 0;
    n->count++;
}

/* Split the overfull node of an entry, and give its parent the new one. A node that has grown at its end
 * stays full, since the next chunks will most likely come after it too. */
static bool split_child(const tree_edit *e, node *parent, size_t index, const uint64_t *added) {
    assert(parent->entries[index].node);
    node *left = parent->entries[index].node, *right = new_node(e, left->level);
    if (!right) return false;
    bool has_grown_at_end = compare_start(e, added, key_at(e, left, left->count - 1)) >= 0;
    size_t kept = has_grown_at_end ? left->count - 1 : left->count / 2;
    right->count = left->count - kept;
    memcpy(right->entries, left->entries + kept, right->count * sizeof *right->entries);
    copy_keys(e, right->keys, key_at(e, left, kept), right->count + 1);
    left->count = kept;
    insert_entry(e, parent, index + 1, right->keys, (h5q_chunk_entry){no_entry.stored, right});
    return true;
}

static bool put_below(const tree_edit *e, node *n, const uint64_t *start, h5q_chunk_record record) {
    unsigned rank = e->tree->rank;
    size_t before = entries_up_to(e, n, start), index = before - (before > 0);
    n->is_dirty = true;
    if (n->level) {
        node *child = load(e, n, &n->entries[index]);
        if (!child || !put_below(e, child, start, record)) return false;
        copy_keys(e, key_at(e, n, index), child->keys, 1);
        if (child->count > e->capacity && !split_child(e, n, index, start)) return false;
    } else if (before && compare_start(e, key_at(e, n, index), start) == 0) {
        n->entries[index].stored = record;
    } else {
        insert_entry(e, n, before, start, (h5q_chunk_entry){record, NULL});
    }
    /* The closing key must lie after every chunk, and one element into the last is the least that does. */
    uint64_t *closing = key_at(e, n, n->count);
    if (compare_start(e, closing, start) <= 0) {
        memcpy(closing, start, rank * sizeof *start);
        closing[rank] = e->tree->element_size;
    }
    return true;
}

bool h5q_put_in_chunk_tree(h5q_editor *editor, h5q_chunk_tree *tree, const uint64_t *start,
                           h5q_chunk_record record, h5q_error *err) {
    assert(editor->is_mid_change);
    tree_edit e = edit_of(editor, tree, err);
    tree->is_unsettled = true;
    if (is_empty(tree)) tree->root.node = new_node(&e, 0);
    node *root = h5q_ok(err) ? load(&e, NULL, &tree->root) : NULL;
    if (!root || !put_below(&e, root, start, record)) return false;
    if (root->count <= e.capacity) return true;

    if (root->level + 1 == MOST_LEVELS)
        return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                        "the chunk index would be too deep for its small nodes");
    node *top = new_node(&e, root->level + 1);
    if (!top) return false;
    copy_keys(&e, top->keys, key_at(&e, root, root->count), 1);
    insert_entry(&e, top, 0, root->keys, tree->root);
    tree->root = (h5q_chunk_entry){no_entry.stored, top};
    return split_child(&e, top, 0, start);
}

/* ---- Revising ---- */

typedef struct {
    h5q_revise_chunk_fn *visit;
    void *context;
    uint64_t first_moved;
    bool has_removed;
} revision;

static bool revise_below(const tree_edit *e, const node *parent, h5q_chunk_entry *entry, revision *r) {
    node *n = load(e, parent, entry);
    if (!n) return false;
    n->is_dirty |= entry->stored.address >= r->first_moved;
    for (size_t i = 0; i < n->count; i++) {
        h5q_chunk_entry *child = &n->entries[i];
        uint64_t old_address = child->stored.address;
        if (n->level ? !revise_below(e, n, child, r)
                     : !r->visit(r->context, key_at(e, n, i), &child->stored, e->err))
            return false;
        n->is_dirty |= n->level ? child->node->is_dirty : child->stored.address != old_address;
        r->has_removed |= n->level == 0 && child->stored.address == H5Q_NO_ADDRESS;
    }
    return true;
}

/* Put the chunks that remain below a node of the old tree into the new one, and release the old nodes. */
static bool replant(const tree_edit *e, const h5q_chunk_entry *entry) {
    const node *n = entry->node;
    h5q_release_if_trusted(
        e->editor, (h5q_extent){entry->stored.address, h5q_btree1_node_size(&e->tree->format)}, H5Q_METADATA);
    for (size_t i = 0; i < n->count && h5q_ok(e->err); i++) {
        if (n->level)
            replant(e, &n->entries[i]);
        else if (n->entries[i].stored.address != H5Q_NO_ADDRESS)
            h5q_put_in_chunk_tree(e->editor, e->tree, key_at(e, n, i), n->entries[i].stored, e->err);
    }
    return h5q_ok(e->err);
}

/* Neighbouring nodes share keys, so a tree that has lost chunks is built anew rather than mended. */
bool h5q_revise_chunk_tree(h5q_editor *editor, h5q_chunk_tree *tree, h5q_revise_chunk_fn *visit,
                           void *context, uint64_t first_moved, h5q_error *err) {
    assert(editor->is_mid_change);
    if (is_empty(tree)) return true;
    tree_edit e = edit_of(editor, tree, err);
    revision r = {visit, context, first_moved, false};
    if (!revise_below(&e, NULL, &tree->root, &r)) return false;
    tree->is_unsettled |= tree->root.node->is_dirty;
    if (!r.has_removed) return true;
    h5q_chunk_entry old = tree->root;
    tree->root = no_entry;
    replant(&e, &old);
    unload(editor, &old);
    return h5q_ok(err);
}

/* ---- Settling ---- */

static bool is_dirty(const h5q_chunk_entry *entry) {
    return entry && entry->node && entry->node->is_dirty;
}

/* Nodes name their siblings, so all get their addresses before any is written. */
static bool place_nodes(const tree_edit *e, h5q_chunk_entry *entry) {
    if (!is_dirty(entry)) return true;
    h5q_extent block = {entry->stored.address, h5q_btree1_node_size(&e->tree->format)};
    if (block.offset == H5Q_NO_ADDRESS || !h5q_is_fresh(&e->editor->allocator, block.offset)) {
        entry->stored.address =
            h5q_allocate(&e->editor->allocator, block.size, H5Q_METADATA, H5Q_ANYWHERE, e->err);
        h5q_release_if_trusted(e->editor, block, H5Q_METADATA);
    }
    for (size_t i = 0; entry->node->level && i < entry->node->count && h5q_ok(e->err); i++)
        place_nodes(e, &entry->node->entries[i]);
    return h5q_ok(e->err);
}

/* Make a node that is not being written name another sibling. */
static bool change_sibling(const tree_edit *e, h5q_chunk_entry *entry, bool is_right, uint64_t sibling) {
    if (!entry || is_dirty(entry)) return true;
    uint64_t *stored = is_right ? &entry->node->right : &entry->node->left;
    if (*stored == sibling) return true;
    *stored = sibling;
    h5q_editor *editor = e->editor;
    uint64_t field =
        h5q_btree1_sibling_field(entry->stored.address, editor->space->info.offset_size, is_right);
    if (h5q_is_fresh(&editor->allocator, entry->stored.address)) {
        h5q_image *out = h5q_reuse_image(editor, &editor->scratch, e->err);
        h5q_put_address(out, sibling);
        return h5q_write_block(editor, field, h5q_image_bytes(out), e->err);
    }
    h5q_sibling_change *change = h5q_vector_push(&editor->siblings, sizeof *change, e->err);
    if (change) *change = (h5q_sibling_change){field, sibling};
    return change;
}

/* Write the dirty nodes from `entry` down. `left` and `right` are its siblings, loaded, or NULL. */
static bool write_nodes(const tree_edit *e, h5q_chunk_entry *entry, h5q_chunk_entry *left,
                        h5q_chunk_entry *right) {
    node *n = entry->node;
    for (size_t i = 0; n->level && i < n->count; i++) {
        if (!is_dirty(&n->entries[i])) continue;
        node *left_parent = i > 0 ? n : left ? left->node : NULL;
        node *right_parent = i + 1 < n->count ? n : right ? right->node : NULL;
        h5q_chunk_entry *before =
            left_parent ? &left_parent->entries[(i > 0 ? i : left_parent->count) - 1] : NULL;
        h5q_chunk_entry *after = right_parent ? &right_parent->entries[right_parent == n ? i + 1 : 0] : NULL;
        if ((before && !load(e, left_parent, before)) || (after && !load(e, right_parent, after)) ||
            !write_nodes(e, &n->entries[i], before, after))
            return false;
    }
    n->left = left ? left->stored.address : H5Q_NO_ADDRESS;
    n->right = right ? right->stored.address : H5Q_NO_ADDRESS;
    if (!change_sibling(e, left, true, entry->stored.address) ||
        !change_sibling(e, right, false, entry->stored.address))
        return false;

    unsigned rank = e->tree->rank;
    h5q_image *out = h5q_reuse_image(e->editor, &e->editor->scratch, e->err);
    h5q_begin_chunk_node(out, n->level, n->count, n->left, n->right);
    for (size_t i = 0; i < n->count; i++) {
        const h5q_chunk_record *stored = &n->entries[i].stored;
        h5q_encode_chunk_key(out, stored->size, stored->mask, key_at(e, n, i), rank, 0);
        h5q_put_address(out, stored->address);
    }
    h5q_encode_chunk_key(out, 0, 0, key_at(e, n, n->count), rank, key_at(e, n, n->count)[rank]);
    h5q_pad(out, 0, h5q_btree1_node_size(&e->tree->format));
    n->is_dirty = false;
    return h5q_write_block(e->editor, entry->stored.address, h5q_image_bytes(out), e->err);
}

bool h5q_settle_chunk_tree(h5q_editor *editor, h5q_chunk_tree *tree, h5q_error *err) {
    tree_edit e = edit_of(editor, tree, err);
    tree->is_unsettled = false;
    return !is_dirty(&tree->root) ||
           (place_nodes(&e, &tree->root) && write_nodes(&e, &tree->root, NULL, NULL));
}
