#include "core/edit/record_tree.h"

#include "core/format/encoders.h"

#include <assert.h>
#include <stdlib.h>

/* A node has room for one record more than the file allows, which it holds until it is split. The number of
 * its records is in the link that leads to it. */
typedef struct h5q_record_node {
    bool is_dirty;
    uint32_t size; /* of this allocation */
    uint8_t *records;
    h5q_record_link children[]; /* none in a leaf */
} node;

typedef struct {
    h5q_editor *editor;
    h5q_record_tree *tree;
    size_t record_size;
    h5q_error *err;
} tree_edit;

enum { LARGEST_RECORD = 32, LARGEST_NODE = 64 << 10 };

static uint8_t *record_at(const tree_edit *e, const h5q_record_link *link, size_t index) {
    return link->node->records + index * e->record_size;
}

static size_t capacity_at(const tree_edit *e, unsigned depth) {
    return e->tree->header.levels[depth].capacity;
}

/* libhdf5 removes records on the assumption that no node but the root has fewer. */
static size_t fewest_at(const tree_edit *e, unsigned depth) {
    size_t capacity = capacity_at(e, depth);
    return h5q_max(h5q_min(capacity * e->tree->header.merge_percent / 100, capacity / 2), 1);
}

/* ---- Nodes in memory ---- */

static node *new_node(const tree_edit *e, unsigned depth) {
    size_t records = capacity_at(e, depth) + 1,
           links_size = depth ? (records + 1) * sizeof(h5q_record_link) : 0;
    size_t size = sizeof(node) + links_size + records * e->record_size;
    node *made = h5q_alloc(size, e->err);
    if (!made) return NULL;
    made->is_dirty = false;
    made->records = (uint8_t *)made->children + links_size;
    made->size = (uint32_t)size;
    e->editor->node_bytes += size;
    return made;
}

static bool make_empty(const tree_edit *e, unsigned depth, h5q_record_link *link) {
    *link = (h5q_record_link){{.address = H5Q_NO_ADDRESS, .depth = depth}, new_node(e, depth)};
    return link->node;
}

static bool load(const tree_edit *e, h5q_record_link *link) {
    if (link->node) return true;
    const h5q_btree2 *header = &e->tree->header;
    h5q_buffer bytes = {0};
    h5q_cursor c;
    if (h5q_load_btree2_node(header, link->stored, &bytes, &c, e->err) &&
        h5q_need(&c, link->stored.records > 0, "is empty"))
        link->node = new_node(e, link->stored.depth);
    if (link->node) {
        for (size_t i = 0; link->stored.depth && i <= link->stored.records; i++)
            link->node->children[i] = (h5q_record_link){h5q_btree2_child(header, c, link->stored, i), NULL};
        memcpy(link->node->records, c.bytes + c.position, link->stored.records * e->record_size);
    }
    h5q_buffer_free(&bytes);
    return link->node;
}

static void unload(h5q_editor *editor, h5q_record_link *link) {
    if (!link->node) return;
    for (size_t i = 0; link->stored.depth && i <= link->stored.records; i++)
        unload(editor, &link->node->children[i]);
    editor->node_bytes -= link->node->size;
    free(link->node);
    link->node = NULL;
}

/* For a node whose records and children have gone elsewhere. */
static void discard(const tree_edit *e, const h5q_record_link *link) {
    h5q_release(&e->editor->allocator, (h5q_extent){link->stored.address, e->tree->header.node_size},
                H5Q_METADATA);
    e->editor->node_bytes -= link->node->size;
    free(link->node);
}

static void recount(h5q_record_link *link) {
    link->node->is_dirty = true;
    link->stored.total_records = link->stored.records;
    for (size_t i = 0; link->stored.depth && i <= link->stored.records; i++)
        link->stored.total_records += link->node->children[i].stored.total_records;
}

/* Put a record at `index`, and in an inner node a child at `child_index`. */
static void put(const tree_edit *e, h5q_record_link *link, size_t index, const uint8_t *record,
                size_t child_index, const h5q_record_link *child) {
    size_t count = link->stored.records++;
    memmove(record_at(e, link, index + 1), record_at(e, link, index), (count - index) * e->record_size);
    memcpy(record_at(e, link, index), record, e->record_size);
    if (link->stored.depth == 0) return;
    assert(child);
    h5q_record_link *children = link->node->children;
    memmove(children + child_index + 1, children + child_index, (count + 1 - child_index) * sizeof *children);
    children[child_index] = *child;
}

/* The reverse. */
static void take(const tree_edit *e, h5q_record_link *link, size_t index, size_t child_index) {
    size_t count = --link->stored.records;
    memmove(record_at(e, link, index), record_at(e, link, index + 1), (count - index) * e->record_size);
    if (link->stored.depth == 0) return;
    h5q_record_link *children = link->node->children;
    memmove(children + child_index, children + child_index + 1, (count + 1 - child_index) * sizeof *children);
}

/* Set `index` to the number of records before the key. True if the next one equals it. */
static bool locate(const tree_edit *e, const h5q_record_link *link, h5q_record_key key, size_t *index) {
    size_t low = 0, high = link->stored.records;
    while (low < high && h5q_ok(e->err)) {
        size_t middle = low + (high - low) / 2;
        int order = key.compare(key.context, record_at(e, link, middle), e->err);
        if (order == 0) {
            *index = middle;
            return h5q_ok(e->err);
        }
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *index = low;
    return false;
}

static bool is_empty(const h5q_record_tree *tree) {
    return !tree->root.node && tree->root.stored.address == H5Q_NO_ADDRESS;
}

bool h5q_open_record_tree(h5q_editor *editor, h5q_record_tree *tree, uint64_t address, h5q_btree2_kind kind,
                          size_t record_size, h5q_error *err) {
    assert(record_size <= LARGEST_RECORD);
    h5q_btree2 *header = &tree->header;
    tree->is_unsettled = address == H5Q_NO_ADDRESS;
    tree->root = (h5q_record_link){.stored.address = H5Q_NO_ADDRESS};
    if (address == H5Q_NO_ADDRESS)
        *header = h5q_new_btree2(kind, record_size, editor->space->info.offset_size);
    else if (!h5q_open_btree2(editor->space, address, kind, header, err))
        return false;
    header->space = editor->space;
    tree->root.stored = h5q_btree2_root(header);
    /* Each level must be able to split a node in two. */
    enum { FEWEST_IN_A_NODE = 8 };
    return (header->record_size == record_size && header->node_size <= LARGEST_NODE &&
            header->node_size >= FEWEST_IN_A_NODE * (record_size + 2 * sizeof(uint64_t))) ||
           h5q_fail(err, H5Q_UNSUPPORTED, h5q_offset_of(editor->space, address),
                    "B-tree header: its records or nodes have an unusual size");
}

const uint8_t *h5q_find_record(h5q_editor *editor, h5q_record_tree *tree, h5q_record_key key,
                               h5q_error *err) {
    tree_edit e = {editor, tree, tree->header.record_size, err};
    if (is_empty(tree)) return NULL;
    size_t index;
    for (h5q_record_link *link = &tree->root; load(&e, link); link = &link->node->children[index]) {
        if (locate(&e, link, key, &index)) return record_at(&e, link, index);
        if (link->stored.depth == 0 || !h5q_ok(err)) break;
    }
    return NULL;
}

/* ---- Inserting ---- */

/* The middle record of the overfull child goes up, and those after it go to a new node. */
static bool split_child(const tree_edit *e, h5q_record_link *parent, size_t index) {
    h5q_record_link *left = &parent->node->children[index], right;
    if (!make_empty(e, left->stored.depth, &right)) return false;
    size_t middle = left->stored.records / 2;
    right.stored.records = left->stored.records - middle - 1;
    memcpy(right.node->records, record_at(e, left, middle + 1), right.stored.records * e->record_size);
    if (left->stored.depth)
        memcpy(right.node->children, left->node->children + middle + 1,
               (right.stored.records + 1) * sizeof(h5q_record_link));
    left->stored.records = middle;
    recount(left);
    recount(&right);
    put(e, parent, index, record_at(e, left, middle), index + 1, &right);
    return true;
}

static bool insert_below(const tree_edit *e, h5q_record_link *link, h5q_record_key key,
                         const uint8_t *record) {
    size_t index;
    if (!load(e, link)) return false;
    locate(e, link, key, &index);
    if (!h5q_ok(e->err)) return false;
    link->node->is_dirty = true;
    link->stored.total_records++;
    if (link->stored.depth == 0) {
        put(e, link, index, record, 0, NULL);
        return true;
    }
    h5q_record_link *child = &link->node->children[index];
    return insert_below(e, child, key, record) &&
           (child->stored.records <= capacity_at(e, child->stored.depth) || split_child(e, link, index));
}

bool h5q_insert_record(h5q_editor *editor, h5q_record_tree *tree, h5q_record_key key, const uint8_t *record,
                       h5q_error *err) {
    tree_edit e = {editor, tree, tree->header.record_size, err};
    h5q_btree2 *header = &tree->header;
    tree->is_unsettled = true;
    if (is_empty(tree)) {
        header->depth = 0;
        if (!make_empty(&e, 0, &tree->root)) return false;
    }
    if (!insert_below(&e, &tree->root, key, record)) return false;
    if (tree->root.stored.records <= capacity_at(&e, header->depth)) return true;

    if (header->depth == H5Q_BTREE2_MAX_DEPTH)
        return h5q_fail(err, H5Q_CORRUPT, H5Q_NO_ADDRESS, "B-tree: the tree is too deep");
    header->depth++;
    h5q_size_btree2_levels(header);
    h5q_record_link root;
    if (!make_empty(&e, header->depth, &root)) return false;
    root.node->children[0] = tree->root;
    tree->root = root;
    if (!split_child(&e, &tree->root, 0)) return false;
    recount(&tree->root);
    return true;
}

/* ---- Removing ---- */

/* A child that has too few records takes one from a sibling, by way of the parent, or else merges with it. */
static bool refill_child(const tree_edit *e, h5q_record_link *parent, size_t index) {
    h5q_record_link *children = parent->node->children;
    unsigned depth = children[index].stored.depth;
    if (children[index].stored.records >= fewest_at(e, depth)) return true;
    size_t between = index ? index - 1 : 0;
    h5q_record_link *left = &children[between], *right = left + 1, *sibling = index ? left : right;
    if (!load(e, sibling)) return false;
    uint8_t *separator = record_at(e, parent, between);
    size_t in_left = left->stored.records, in_right = right->stored.records;

    if (sibling->stored.records <= fewest_at(e, depth)) {
        memcpy(record_at(e, left, in_left), separator, e->record_size);
        memcpy(record_at(e, left, in_left + 1), right->node->records, in_right * e->record_size);
        if (depth)
            memcpy(left->node->children + in_left + 1, right->node->children,
                   (in_right + 1) * sizeof *children);
        left->stored.records += in_right + 1;
        recount(left);
        discard(e, right);
        take(e, parent, between, between + 1);
        return true;
    }
    if (sibling == left) {
        put(e, right, 0, separator, 0, depth ? &left->node->children[in_left] : NULL);
        memcpy(separator, record_at(e, left, in_left - 1), e->record_size);
        take(e, left, in_left - 1, in_left);
    } else {
        put(e, left, in_left, separator, in_left + 1, depth ? &right->node->children[0] : NULL);
        memcpy(separator, right->node->records, e->record_size);
        take(e, right, 0, 0);
    }
    recount(left);
    recount(right);
    return true;
}

/* Move the last record of a subtree to `out`. */
static bool remove_last(const tree_edit *e, h5q_record_link *link, uint8_t *out) {
    if (!load(e, link)) return false;
    size_t count = link->stored.records;
    if (link->stored.depth == 0)
        memcpy(out, record_at(e, link, --link->stored.records), e->record_size);
    else if (!remove_last(e, &link->node->children[count], out) || !refill_child(e, link, count))
        return false;
    recount(link);
    return true;
}

static bool report_missing(h5q_error *err) {
    return h5q_fail(err, H5Q_CORRUPT, H5Q_NO_ADDRESS, "an index of links or attributes lacks an entry");
}

static bool remove_below(const tree_edit *e, h5q_record_link *link, h5q_record_key key) {
    size_t index;
    if (!load(e, link)) return false;
    bool is_here = locate(e, link, key, &index);
    if (!h5q_ok(e->err)) return false;
    if (link->stored.depth == 0) {
        if (!is_here) return report_missing(e->err);
        take(e, link, index, 0);
    } else {
        h5q_record_link *child = &link->node->children[index];
        bool is_removed =
            is_here ? remove_last(e, child, record_at(e, link, index)) : remove_below(e, child, key);
        if (!is_removed || !refill_child(e, link, index)) return false;
    }
    recount(link);
    return true;
}

bool h5q_remove_record(h5q_editor *editor, h5q_record_tree *tree, h5q_record_key key, h5q_error *err) {
    tree_edit e = {editor, tree, tree->header.record_size, err};
    if (is_empty(tree)) return report_missing(err);
    tree->is_unsettled = true;
    if (!remove_below(&e, &tree->root, key)) return false;
    if (tree->root.stored.records > 0) return true;
    h5q_record_link old = tree->root;
    tree->root =
        old.stored.depth ? old.node->children[0] : (h5q_record_link){.stored.address = H5Q_NO_ADDRESS};
    tree->header.depth = tree->root.stored.depth;
    discard(&e, &old);
    return true;
}

/* ---- Settling ---- */

static bool settle_node(const tree_edit *e, h5q_record_link *link) {
    if (!link->node || !link->node->is_dirty) return true;
    const h5q_btree2 *header = &e->tree->header;
    size_t child_count = link->stored.depth ? link->stored.records + 1 : 0;
    h5q_btree2_pointer *children = child_count ? h5q_alloc(child_count * sizeof *children, e->err) : NULL;
    for (size_t i = 0; children && i < child_count && settle_node(e, &link->node->children[i]); i++)
        children[i] = link->node->children[i].stored;
    if (h5q_ok(e->err) && h5q_make_fresh(e->editor, &link->stored.address, header->node_size, e->err)) {
        h5q_image *out = h5q_reuse_image(e->editor, &e->editor->scratch, e->err);
        h5q_encode_btree2_node(out, header, link->stored.depth, link->node->records, link->stored.records,
                               children);
        h5q_write_block(e->editor, link->stored.address, h5q_image_bytes(out), e->err);
    }
    free(children);
    link->node->is_dirty = false;
    return h5q_ok(e->err);
}

bool h5q_settle_record_tree(h5q_editor *editor, h5q_record_tree *tree, h5q_error *err) {
    if (!tree->is_unsettled) return true;
    h5q_btree2 *header = &tree->header;
    if (!settle_node(&(tree_edit){editor, tree, header->record_size, err}, &tree->root)) return false;
    header->root = tree->root.stored.address;
    header->root_records = tree->root.stored.records;
    header->total_records = tree->root.stored.total_records;
    h5q_image *out = h5q_reuse_image(editor, &editor->scratch, err);
    h5q_encode_btree2_header(out, header);
    tree->is_unsettled = false;
    return h5q_ok(err) && h5q_make_fresh(editor, &header->address, out->size, err) &&
           h5q_write_block(editor, header->address, h5q_image_bytes(out), err);
}

void h5q_unload_record_tree(h5q_editor *editor, h5q_record_tree *tree) {
    unload(editor, &tree->root);
}
