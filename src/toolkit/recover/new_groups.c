/* The surviving links of new-style groups. These are messages, which lie in the blocks of the group's
 * header or else in a fractal heap. A deleted link stays in its heap and in a block that was given up, so
 * only an index, a count or a header's first block shows that a link was alive. */
#include "core/format/fractal_heap.h"
#include "toolkit/recover/search_state.h"

enum { MARKS_TO_INDEX = 8 };

/* A dense group that has lost only its header. libhdf5 makes the index right after the heap. */
static void adopt_heap(search *s, size_t mark_index) {
    uint64_t heap = address_of_mark(s, mark_index);
    size_t end = h5q_min(s->marks.count, mark_index + MARKS_TO_INDEX);
    for (size_t i = mark_index - h5q_min(mark_index, MARKS_TO_INDEX); i < end; i++) {
        uint64_t index = address_of_mark(s, i);
        if (h5q_mark_at(&s->marks, i)->kind == H5Q_MARK_NAME_INDEX &&
            h5q_owner_of(s, heap) == H5Q_NO_ADDRESS && h5q_owner_of(s, index) == H5Q_NO_ADDRESS)
            h5q_adopt_index(s, H5Q_NO_ADDRESS, (h5q_link_storage){.heap = heap, .tree = index});
    }
}

/* A link message that leads to an orphan. */
typedef struct {
    uint64_t heap; /* H5Q_NO_ADDRESS unless it lies in a sound block of one */
    h5q_entry link;
} loose_link;

typedef struct {
    search *s;
    h5q_vector in_heaps; /* of loose_link */
    h5q_buffer bytes;
    size_t block_mark; /* of the direct block that was looked at last */
    h5q_direct_block block;
} link_search;

/* The mark of the structure that `offset` may lie in, or NO_ITEM. */
static size_t container_of(const search *s, uint64_t offset) {
    size_t after = h5q_first_mark_from(&s->marks, offset);
    for (size_t i = after; i > 0 && after - i < MARKS_TO_INDEX; i--)
        if (h5q_mark_at(&s->marks, i - 1)->kind != H5Q_MARK_NAMES) return i - 1;
    return NO_ITEM;
}

/* A deleted message is wiped from a header that stays in use, so the links in a damaged header were alive. */
static bool is_in_lost_header(const search *s, uint64_t header, uint64_t address) {
    size_t index = h5q_find_item(s->all, header);
    return index != NO_ITEM && item_at(s->all, index)->role == ITEM_LOST &&
           address - header < h5q_peek_header(s->space, header).first_block_size;
}

static void take_link(void *context, uint64_t offset, h5q_entry link) {
    link_search *l = context;
    search *s = l->s;
    size_t container = container_of(s, offset);
    h5q_mark_kind kind = container == NO_ITEM ? H5Q_MARK_NONE : h5q_mark_at(&s->marks, container)->kind;
    uint64_t address = offset - s->space->info.user_block;
    uint64_t start = container == NO_ITEM ? 0 : address_of_mark(s, container);
    if (kind == H5Q_MARK_DIRECT_BLOCK && container != l->block_mark) {
        l->block_mark = container;
        l->block = h5q_measure_direct_block(s->space, start, &l->bytes);
    }
    if (kind == H5Q_MARK_DIRECT_BLOCK && address - start < l->block.size) {
        loose_link loose = {l->block.heap, h5q_keep_link(&s->names, link, s->err)};
        h5q_vector_add(&l->in_heaps, &loose, sizeof loose, s->err);
    } else if (kind == H5Q_MARK_HEADER && is_in_lost_header(s, start, address)) {
        h5q_add_to_link_list(s, h5q_add_link_list(s, start, start), link);
    } else {
        orphan *target = h5q_find_orphan(s, link.address);
        assert(target);
        bool may_be_own = target->parent != NO_ITEM; /* it is a group that links to itself */
        if (!may_be_own) target->name = h5q_keep_link(&s->names, link, s->err).name;
    }
}

static bool wants_link(void *context, uint64_t target) {
    return h5q_is_unlisted(((link_search *)context)->s, target);
}

static void look_for_links(void *context, uint64_t offset, const uint8_t *bytes, size_t count) {
    link_search *l = context;
    h5q_find_link_messages(l->s->space, offset, bytes, count, &(h5q_link_finder){wants_link, take_link, l});
}

/* Whether `count` links, with those that the group still lists, are just as many as the heap says it holds.
 */
static bool completes_heap(const search *s, uint64_t address, size_t count) {
    h5q_error ignored;
    h5q_fractal_heap *heap = h5q_open_fractal_heap(s->space, address, h5q_clear(&ignored));
    h5q_list *known = h5q_list_known_links(s, h5q_owner_of(s, address));
    bool completes = heap && h5q_fractal_object_count(heap) == count + (known ? h5q_list_count(known) : 0);
    h5q_close_list(known);
    h5q_close_fractal_heap(heap);
    return completes;
}

static void judge_links_of_heap(search *s, const loose_link *links, size_t count) {
    uint64_t heap = links->heap, group = h5q_owner_of(s, heap);
    bool is_whole = h5q_is_whole_group(s, group);
    size_t list = !is_whole && completes_heap(s, heap, count) ? h5q_add_link_list(s, group, heap) : NO_ITEM;
    if (list != NO_ITEM && group != H5Q_NO_ADDRESS) h5q_map_add(&s->whole_groups, 0, group, s->err);
    for (size_t i = 0; i < count; i++) {
        orphan *target = h5q_find_orphan(s, links[i].link.address);
        assert(target);
        if (list != NO_ITEM)
            h5q_add_to_link_list(s, list, links[i].link);
        else if (is_whole)
            target->is_deleted = true;
        else
            target->name = links[i].link.name;
    }
}

static int by_heap(const void *a, const void *b) {
    const loose_link *first = a, *second = b;
    int order = h5q_compare(first->heap, second->heap);
    return order ? order : strcmp(first->link.name, second->link.name);
}

void h5q_find_new_links(search *s) {
    for (size_t i = 0; i < s->marks.count; i++) {
        h5q_mark_kind kind = h5q_mark_at(&s->marks, i)->kind;
        if (kind == H5Q_MARK_FRACTAL_HEAP) adopt_heap(s, i);
        s->has_new_groups |= kind == H5Q_MARK_NAME_INDEX;
    }
    bool has_unlisted = false;
    for (size_t i = 0; i < s->orphans.count; i++)
        has_unlisted |= h5q_is_unlisted(s, orphan_at(s, i)->address);
    link_search l = {.s = s, .block_mark = NO_ITEM};
    if (has_unlisted) h5q_sweep_file(&s->sweep, look_for_links, &l);

    h5q_vector_sort(&l.in_heaps, sizeof(loose_link), by_heap);
    const loose_link *links = l.in_heaps.items;
    for (size_t start = 0, end; start < l.in_heaps.count; start = end) {
        for (end = start + 1; end < l.in_heaps.count && links[end].heap == links[start].heap;) end++;
        judge_links_of_heap(s, links + start, end - start);
    }
    h5q_vector_free(&l.in_heaps);
    h5q_buffer_free(&l.bytes);
}
