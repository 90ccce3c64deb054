/* The surviving links of old-style groups. Such a group is a header, a B-tree, the tree's symbol table
 * nodes, and a heap of names. Only the header ties the tree to the heap, and nothing points back. */
#include "core/format/btree1.h"
#include "core/format/name_heap.h"
#include "core/format/symbol_node.h"
#include "toolkit/recover/search_state.h"

/* A node is tried against the nearest heaps, and then against all. The latter takes quadratic time, so the
 * number of such tries in one search is limited. */
enum { NEAREST_HEAPS = 64, MOST_FAR_TRIES = 1 << 20 };

/* The heap of a group whose links are not all known. */
typedef struct {
    uint64_t address; /* of its header, or of its data if that is lost */
    bool has_header;
    h5q_name_heap names;
    size_t link_list; /* or NO_ITEM */
} loose_heap;

typedef struct {
    search *s;
    h5q_map cached_heaps; /* from the address of a tree to that of its heap */
    h5q_vector heaps;     /* of loose_heap, by address */
    h5q_map used_names;   /* pairs of a heap's address and a name's offset */
    h5q_vector symbols;   /* of the node in hand */
    size_t far_tries;
    bool has_nameless_node;
} old_search;

static const h5q_symbol *symbol_at(const old_search *o, size_t index) {
    return (const h5q_symbol *)o->symbols.items + index;
}

/* A parent's entry for a group repeats that group's header. */
static void note_cached_groups(old_search *o, uint64_t node) {
    h5q_read_symbol_node(o->s->space, node, &o->symbols, o->s->err);
    for (size_t i = 0; i < o->symbols.count; i++) {
        const h5q_symbol *entry = symbol_at(o, i);
        if (entry->cache_type == H5Q_CACHES_NOTHING) h5q_map_add(&o->s->leaves, 0, entry->address, o->s->err);
        if (entry->cache_type != H5Q_CACHES_GROUP || !entry->heap) continue;
        h5q_set_owner(o->s, entry->tree, entry->address);
        h5q_set_owner(o->s, entry->heap, entry->address);
        h5q_map_put(&o->cached_heaps, 0, entry->tree, entry->heap, o->s->err);
    }
}

static h5q_btree1 tree_at(const search *s, uint64_t address) {
    return (h5q_btree1){s->space, H5Q_BTREE1_GROUP, address, s->space->info.length_size};
}

/* libhdf5 makes a group's header, its tree and its heap one after the other. */
static uint64_t lost_group_before_tree(const search *s, uint64_t tree) {
    uint64_t address = tree - h5q_old_group_header_size(&s->space->info);
    size_t index = h5q_find_item(s->all, address);
    return index != NO_ITEM && item_at(s->all, index)->role == ITEM_LOST ? address : H5Q_NO_ADDRESS;
}

static bool is_root_node(const search *s, uint64_t address) {
    h5q_btree1 tree = tree_at(s, address);
    h5q_btree1_node node;
    h5q_buffer bytes = {0};
    h5q_error cause;
    bool is_loaded = h5q_load_btree1_node(&tree, address, 0, &bytes, &node, h5q_clear(&cause));
    if (!h5q_is_loss(&cause)) *s->err = cause;
    h5q_buffer_free(&bytes);
    return is_loaded && node.left == H5Q_NO_ADDRESS && node.right == H5Q_NO_ADDRESS;
}

/* A table that has lost only its header. */
static void adopt_tree(old_search *o, size_t mark_index) {
    search *s = o->s;
    uint64_t tree = address_of_mark(s, mark_index), group = h5q_owner_of(s, tree);
    if (h5q_is_whole_group(s, group) || !is_root_node(s, tree)) return;
    uint64_t heap = h5q_map_get(&o->cached_heaps, 0, tree);
    bool is_before_heap = mark_index + 1 < s->marks.count &&
                          h5q_mark_at(&s->marks, mark_index + 1)->kind == H5Q_MARK_LOCAL_HEAP;
    if (!heap && is_before_heap) heap = address_of_mark(s, mark_index + 1);
    if (!heap || h5q_owner_of(s, heap) != group) return;
    if (group == H5Q_NO_ADDRESS) group = lost_group_before_tree(s, tree);
    h5q_adopt_index(s, group, (h5q_link_storage){.is_old_style = true, .heap = heap, .tree = tree});
}

/* Data without a header ends at the next structure. Past that lie the names of other heaps.
 * `*next` keeps that structure's mark between calls. */
static uint64_t room_at_mark(const search *s, size_t index, size_t *next) {
    uint64_t address = address_of_mark(s, index);
    *next = h5q_max(*next, index);
    while (*next < s->marks.count && h5q_mark_at(&s->marks, *next)->kind == H5Q_MARK_NAMES) ++*next;
    return *next < s->marks.count ? address_of_mark(s, *next) - address : h5q_bytes_from(s->space, address);
}

static void list_heaps(old_search *o) {
    search *s = o->s;
    h5q_map known_data = {0};
    h5q_btree1 tree = tree_at(s, 0);
    /* Strings among a dataset's values can look just like a heap's names. */
    h5q_vector values = {0};
    for (size_t i = 0; i < s->orphans.count; i++)
        if (orphan_at(s, i)->kind == H5Q_DATASET)
            h5q_include_values_at(&values, s->all, orphan_at(s, i)->address);
    h5q_merge_extents(&values);

    for (size_t i = 0, next_structure = 0; i < s->marks.count; i++) {
        loose_heap h = {.address = address_of_mark(s, i), .has_header = true, .link_list = NO_ITEM};
        h5q_mark_kind kind = h5q_mark_at(&s->marks, i)->kind;
        if (kind == H5Q_MARK_LOCAL_HEAP && h5q_open_name_heap(s->space, h.address, &h.names, s->err)) {
            h5q_map_add(&known_data, 0, h.names.heap.data_address, s->err);
            h5q_set_owner(s, h.address, lost_group_before_tree(s, h.address - h5q_btree1_node_size(&tree)));
            if (h5q_is_whole_group(s, h5q_owner_of(s, h.address))) {
                h5q_vector_free(&h.names.free_blocks);
                continue;
            }
        } else if (kind == H5Q_MARK_NAMES && !h5q_map_get(&known_data, 0, h.address) &&
                   !h5q_follows_name(s->space, h.address) &&
                   !h5q_overlaps_any(&values, (h5q_extent){h5q_mark_at(&s->marks, i)->offset, 1})) {
            h.has_header = false;
            h.names.heap = (h5q_local_heap){s->space, h.address, room_at_mark(s, i, &next_structure), 0};
            /* After zeros, a structure's signature and first field can pass for two names. */
            if (h.names.heap.size <= H5Q_LOCAL_HEAP_ALIGNMENT) continue;
        } else {
            continue;
        }
        if (!h5q_vector_add(&o->heaps, &h, sizeof h, s->err)) h5q_vector_free(&h.names.free_blocks);
    }
    h5q_map_free(&known_data);
    h5q_vector_free(&values);
}

static loose_heap *heap_at(const old_search *o, size_t index) {
    return (loose_heap *)o->heaps.items + index;
}

/* The names of the node's entries in a heap, joined by slashes. False unless they rise, as they must. */
static bool fits_heap(const old_search *o, const loose_heap *h, h5q_textbuf *names) {
    enum { LONGEST_NAMES = 1 << 20 };
    h5q_arena arena = {.budget = LONGEST_NAMES};
    const char *last = "";
    names->size = 0;
    for (size_t i = 0; i < o->symbols.count && last; i++) {
        const char *name = h5q_name_in_heap(&h->names, symbol_at(o, i)->name_offset, &arena, o->s->err);
        bool fits = name && strcmp(last, name) < 0 && h5q_is_plausible_name(name);
        if (fits) h5q_text_printf(names, "%s/", name);
        last = fits ? name : NULL;
    }
    h5q_arena_free(&arena);
    return last;
}

static size_t first_heap_after(const old_search *o, uint64_t address) {
    size_t low = 0, high = o->heaps.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (heap_at(o, middle)->address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Try `reach` heaps on each side of the node. Returns the number that fit, counting those that give the same
 * names as one, up to 2. A heap's header is older than its nodes. Its data moves as it grows, and the last
 * copy is the one that fits all the nodes. */
static unsigned try_heaps(const old_search *o, uint64_t node, bool has_header, size_t reach,
                          loose_heap **found) {
    size_t after = first_heap_after(o, node);
    size_t end = has_header ? after : h5q_min(o->heaps.count, after + reach);
    unsigned fits = 0;
    h5q_textbuf first_names = {0}, names = {0};
    for (size_t i = after - h5q_min(after, reach); i < end && fits < 2; i++) {
        if (heap_at(o, i)->has_header != has_header || !fits_heap(o, heap_at(o, i), &names)) continue;
        if (!fits) h5q_text_join(&first_names, &names);
        fits = strcmp(h5q_text_string(&first_names), h5q_text_string(&names)) == 0 ? 1 : 2;
        *found = heap_at(o, i);
    }
    h5q_text_is_whole(&first_names, o->s->err);
    h5q_text_is_whole(&names, o->s->err);
    h5q_text_free(&first_names);
    h5q_text_free(&names);
    return fits;
}

/* NULL if no heap fits the node, or if two fit that would give it different names. */
static loose_heap *heap_for_node(old_search *o, uint64_t node, bool has_header) {
    loose_heap *found = NULL;
    unsigned fits = try_heaps(o, node, has_header, NEAREST_HEAPS, &found);
    if (!fits && o->heaps.count > NEAREST_HEAPS && o->far_tries < MOST_FAR_TRIES) {
        o->far_tries += o->heaps.count;
        fits = try_heaps(o, node, has_header, o->heaps.count, &found);
    }
    return fits == 1 ? found : NULL;
}

/* A name is in one node only, so one that another has taken shows that the heap is not this node's. */
static bool takes_new_names(old_search *o, const loose_heap *h) {
    for (size_t i = 0; i < o->symbols.count; i++)
        if (h5q_map_get(&o->used_names, h->address, symbol_at(o, i)->name_offset)) return false;
    for (size_t i = 0; i < o->symbols.count; i++)
        h5q_map_add(&o->used_names, h->address, symbol_at(o, i)->name_offset, o->s->err);
    return true;
}

/* A node that its tree no longer leads to. */
static void adopt_node(old_search *o, uint64_t node) {
    search *s = o->s;
    if (!h5q_advance(s->sweep.progress, 0, s->err)) return;
    bool is_sound = h5q_read_symbol_node(s->space, node, &o->symbols, s->err), is_loose = false;
    for (size_t i = 0; i < o->symbols.count; i++) is_loose |= h5q_is_unlisted(s, symbol_at(o, i)->address);
    loose_heap *h = is_loose ? heap_for_node(o, node, true) : NULL;
    if (is_loose && !h) h = heap_for_node(o, node, false);
    if (h && !takes_new_names(o, h)) h = NULL;
    o->has_nameless_node |= !is_sound || (is_loose && !h);
    for (size_t i = 0; !h && i < o->symbols.count; i++) {
        orphan *nameless = h5q_find_orphan(s, symbol_at(o, i)->address);
        if (nameless) nameless->has_lost_name = true;
    }
    if (!h) return;
    if (h->link_list == NO_ITEM) h->link_list = h5q_add_link_list(s, h5q_owner_of(s, h->address), h->address);
    for (size_t i = 0; i < o->symbols.count; i++) {
        const h5q_symbol *entry = symbol_at(o, i);
        h5q_entry link = {.name = h5q_name_in_heap(&h->names, entry->name_offset, &s->names, s->err),
                          .address = entry->address};
        if (entry->cache_type == H5Q_CACHES_SOFT_LINK) {
            link.link = H5Q_SOFT_LINK;
            link.target = h5q_name_in_heap(&h->names, entry->target_offset, &s->names, s->err);
        }
        if (link.name && (link.link == H5Q_HARD_LINK || link.target))
            h5q_add_to_link_list(s, h->link_list, link);
    }
}

static uint64_t heap_bytes_of(const h5q_entry *link) {
    uint64_t bytes = h5q_round_up(strlen(link->name) + 1, H5Q_LOCAL_HEAP_ALIGNMENT);
    return bytes + (link->target ? h5q_round_up(strlen(link->target) + 1, H5Q_LOCAL_HEAP_ALIGNMENT) : 0);
}

/* A group's links are all known when they account for its heap. libhdf5 does not free the shortest names when
 * it deletes them, so a few may be over; a node that was lost would have had at least K. */
static void account_for_heap(old_search *o, const loose_heap *h) {
    search *s = o->s;
    uint64_t group = h5q_owner_of(s, h->address), bytes = H5Q_LOCAL_HEAP_ALIGNMENT;
    if (!h->has_header || group == H5Q_NO_ADDRESS) return;
    for (size_t i = 0; i < h->names.free_blocks.count; i++)
        bytes += h5q_extent_at(&h->names.free_blocks, i).size;
    h5q_list *known = h5q_list_known_links(s, group);
    size_t known_count = known ? h5q_list_count(known) : 0;
    for (size_t i = 0; i < known_count; i++) {
        const h5q_entry *link = h5q_list_entry(known, i);
        if (!h5q_is_garbled(s->all, group, link->name)) bytes += heap_bytes_of(link);
    }
    h5q_close_list(known);
    const link_list *found = h->link_list == NO_ITEM ? NULL : link_list_at(s, h->link_list);
    for (size_t i = 0; found && i < found->links.count; i++)
        bytes += heap_bytes_of((h5q_entry *)found->links.items + i);
    bool allows_deleted = found && !known_count && !o->has_nameless_node;
    uint64_t most_over =
        allows_deleted ? (s->space->info.group_leaf_k - 1) * (uint64_t)H5Q_LOCAL_HEAP_ALIGNMENT : 0;
    if (bytes <= h->names.heap.size && h->names.heap.size - bytes <= most_over)
        h5q_map_add(&s->whole_groups, 0, group, s->err);
}

void h5q_find_old_links(search *s) {
    old_search o = {.s = s};
    for (size_t i = 0; i < s->marks.count; i++)
        if (h5q_mark_at(&s->marks, i)->kind == H5Q_MARK_SYMBOL_NODE)
            note_cached_groups(&o, address_of_mark(s, i));
    for (size_t i = 0; i < s->marks.count; i++)
        if (h5q_mark_at(&s->marks, i)->kind == H5Q_MARK_GROUP_TREE) adopt_tree(&o, i);
    list_heaps(&o);
    for (size_t i = 0; i < s->marks.count; i++)
        if (h5q_mark_at(&s->marks, i)->kind == H5Q_MARK_SYMBOL_NODE) adopt_node(&o, address_of_mark(s, i));
    for (size_t i = 0; i < o.heaps.count; i++) {
        account_for_heap(&o, heap_at(&o, i));
        h5q_vector_free(&heap_at(&o, i)->names.free_blocks);
    }
    h5q_vector_free(&o.heaps);
    h5q_vector_free(&o.symbols);
    h5q_map_free(&o.cached_heaps);
    h5q_map_free(&o.used_names);
}
