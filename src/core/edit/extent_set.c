#include "core/edit/extent_set.h"

#include "core/base/checked.h"

#include <stdlib.h>

/* Nodes are in the order of their addresses from left to right, and of falling priority from the root down.
 */
typedef struct h5q_extent_node {
    struct h5q_extent_node *left, *right;
    h5q_extent extent;
    uint64_t largest; /* size in this subtree */
    uint64_t priority;
} node;

static uint64_t largest_in(const node *n) {
    return n ? n->largest : 0;
}

static node *update(node *n) {
    n->largest = h5q_max(n->extent.size, h5q_max(largest_in(n->left), largest_in(n->right)));
    return n;
}

/* Every extent of `left` lies before those of `right`. */
static node *join(node *left, node *right) {
    if (!left || !right) return left ? left : right;
    if (left->priority > right->priority) {
        left->right = join(left->right, right);
        return update(left);
    }
    right->left = join(left, right->left);
    return update(right);
}

/* `before` receives the extents that start before `address`. */
static void split(node *n, uint64_t address, node **before, node **rest) {
    if (!n) {
        *before = *rest = NULL;
    } else if (n->extent.offset < address) {
        split(n->right, address, &n->right, rest);
        *before = update(n);
    } else {
        split(n->left, address, before, &n->left);
        *rest = update(n);
    }
}

static bool insert(h5q_extent_set *set, h5q_extent extent) {
    const uint64_t odd_mixer = UINT64_C(0x9e3779b97f4a7c15);
    node *added = malloc(sizeof *added), *before, *rest;
    if (!added) return false;
    uint64_t hash = extent.offset * odd_mixer;
    *added = (node){.extent = extent, .largest = extent.size, .priority = (hash ^ hash >> 32) * odd_mixer};
    split(set->root, extent.offset, &before, &rest);
    set->root = join(join(before, added), rest);
    set->bytes += extent.size;
    set->count++;
    return true;
}

/* The change must keep the order of the extents. A size of 0 removes the node. */
static node *change_below(node *n, uint64_t address, h5q_extent changed) {
    if (address < n->extent.offset) {
        n->left = change_below(n->left, address, changed);
    } else if (address > n->extent.offset) {
        n->right = change_below(n->right, address, changed);
    } else if (changed.size) {
        n->extent = changed;
    } else {
        node *joined = join(n->left, n->right);
        free(n);
        return joined;
    }
    return update(n);
}

static void change(h5q_extent_set *set, h5q_extent old, h5q_extent changed) {
    set->root = change_below(set->root, old.offset, changed);
    set->bytes += changed.size - old.size;
    set->count -= changed.size == 0;
}

static h5q_extent next_below(const node *n, uint64_t address, uint64_t size) {
    for (; n && n->largest >= size; n = n->right) {
        if (h5q_extent_end(n->extent) <= address) continue;
        h5q_extent earlier = next_below(n->left, address, size);
        if (earlier.size) return earlier;
        if (n->extent.size >= size) return n->extent;
    }
    return (h5q_extent){0};
}

h5q_extent h5q_next_in_set(const h5q_extent_set *set, uint64_t address, uint64_t size) {
    return next_below(set->root, address, size);
}

h5q_extent h5q_last_in_set(const h5q_extent_set *set) {
    const node *n = set->root;
    while (n && n->right) n = n->right;
    return n ? n->extent : (h5q_extent){0};
}

bool h5q_add_to_set(h5q_extent_set *set, h5q_extent extent) {
    if (extent.size == 0) return true;
    uint64_t end = h5q_extent_end(extent);
    h5q_extent first = h5q_next_in_set(set, extent.offset - (extent.offset > 0), 1);
    if (!first.size || first.offset > end) return insert(set, extent);

    /* The first extent that it touches grows to cover it, and all the others that it touches. */
    for (;;) {
        h5q_extent next = h5q_next_in_set(set, h5q_extent_end(first), 1);
        if (!next.size || next.offset > end) break;
        end = h5q_max(end, h5q_extent_end(next));
        change(set, next, (h5q_extent){0});
    }
    uint64_t start = h5q_min(first.offset, extent.offset);
    change(set, first, (h5q_extent){start, h5q_max(end, h5q_extent_end(first)) - start});
    return true;
}

bool h5q_remove_from_set(h5q_extent_set *set, h5q_extent extent) {
    uint64_t end = h5q_extent_end(extent);
    while (extent.size) {
        h5q_extent met = h5q_next_in_set(set, extent.offset, 1);
        if (!met.size || met.offset >= end) break;
        h5q_extent head = {met.offset, extent.offset - h5q_min(met.offset, extent.offset)};
        h5q_extent tail = {end, h5q_max(h5q_extent_end(met), end) - end};
        change(set, met, head.size ? head : tail);
        if (head.size && tail.size) return insert(set, tail);
    }
    return true;
}

static void move_nodes(h5q_extent_set *to, node *n) {
    while (n) {
        move_nodes(to, n->left);
        if (to) h5q_add_to_set(to, n->extent);
        node *right = n->right;
        free(n);
        n = right;
    }
}

void h5q_merge_sets(h5q_extent_set *to, h5q_extent_set *from) {
    move_nodes(to, from->root);
    *from = (h5q_extent_set){0};
}

void h5q_clear_set(h5q_extent_set *set) {
    h5q_merge_sets(NULL, set);
}
