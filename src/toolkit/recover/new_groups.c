/* The links that remain of new-style groups. These are messages, which lie in the blocks of the group's
 * header or else in a fractal heap. A deleted link stays in its heap and in a block that was given up, so
 * only an index, a count or a header's first block shows that a link was alive. */
#include "cli/text/memory.h"
#include "core/base/checksum.h"
#include "core/format/fractal_heap.h"
#include "core/format/message/link.h"
#include "toolkit/recover/remains.h"

enum { SMALLEST_DIRECT_BLOCK = 512, LARGEST_DIRECT_BLOCK = 64 << 10, MARKS_TO_INDEX = 8 };

/* A dense group that has lost only its header. libhdf5 makes the index right after the heap. */
static void adopt_heap(search *s, size_t mark_index) {
    uint64_t heap = address_of_mark(s, mark_index);
    size_t end = h5q_min(s->marks.count, mark_index + MARKS_TO_INDEX);
    for (size_t i = mark_index - h5q_min(mark_index, MARKS_TO_INDEX); i < end; i++) {
        uint64_t index = address_of_mark(s, i);
        if (mark_at(&s->marks, i)->kind == MARK_NAME_INDEX && owner_of(s, heap) == H5Q_NO_ADDRESS &&
            owner_of(s, index) == H5Q_NO_ADDRESS)
            adopt_index(s, H5Q_MESSAGE_LINK_INFO, H5Q_NO_ADDRESS, heap, index);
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
    uint64_t block_heap, block_end;
} link_search;

/* A direct block does not state its size, but only the right one suits its checksum. */
static void measure_block(link_search *l, size_t mark_index) {
    enum { HEAP_OFFSET_WIDTH = 4 }; /* in the heaps of groups */
    const h5q_address_space *space = l->s->space;
    uint64_t address = address_of_mark(l->s, mark_index);
    h5q_error ignored;
    uint64_t most = h5q_min(LARGEST_DIRECT_BLOCK, h5q_bytes_from(space, address));
    h5q_cursor c = h5q_load(space, address, most, &l->bytes, "fractal heap block", h5q_clear(&ignored));
    h5q_signature(&c, H5Q_FRACTAL_DIRECT_SIGNATURE);
    h5q_version_byte(&c, H5Q_FRACTAL_VERSION, H5Q_FRACTAL_VERSION);
    l->block_mark = mark_index;
    l->block_heap = h5q_address(&c);
    l->block_end = 0;
    h5q_skip(&c, HEAP_OFFSET_WIDTH);
    uint32_t checksum = h5q_u32(&c);
    if (!h5q_ok(&ignored)) return;
    memset(l->bytes.data + c.position - H5Q_CHECKSUM_SIZE, 0, H5Q_CHECKSUM_SIZE);
    for (size_t size = SMALLEST_DIRECT_BLOCK; size <= most && !l->block_end; size *= 2)
        if (h5q_lookup3(l->bytes.data, size) == checksum) l->block_end = address + size;
}

/* The mark of the structure that `offset` may lie in, or NO_ITEM. */
static size_t container_of(const search *s, uint64_t offset) {
    size_t after = first_mark_from(&s->marks, offset);
    for (size_t i = after; i > 0 && after - i < MARKS_TO_INDEX; i--)
        if (mark_at(&s->marks, i - 1)->kind != MARK_NAMES) return i - 1;
    return NO_ITEM;
}

/* A deleted message is wiped from a header that stays, so those of a damaged header were alive. */
static bool is_in_lost_header(const search *s, uint64_t header, uint64_t address) {
    size_t index = find_item(s->all, header);
    if (index == NO_ITEM || item_at(s->all, index)->role != ITEM_LOST) return false;
    uint8_t prefix[H5Q_LONGEST_HEADER_PREFIX];
    h5q_error ignored;
    h5q_cursor c = h5q_peek(s->space, header, prefix, sizeof prefix, "object header", h5q_clear(&ignored));
    return address - header < h5q_first_block_size(&c);
}

static void take_link(link_search *l, uint64_t offset, h5q_entry link) {
    search *s = l->s;
    size_t container = container_of(s, offset);
    mark_kind kind = container == NO_ITEM ? MARK_NONE : mark_at(&s->marks, container)->kind;
    uint64_t address = offset - s->space->info.user_block;
    if (kind == MARK_DIRECT_BLOCK && container != l->block_mark) measure_block(l, container);
    if (kind == MARK_DIRECT_BLOCK && address < l->block_end) {
        *(loose_link *)must_push(&l->in_heaps, sizeof(loose_link)) =
            (loose_link){l->block_heap, copy_link(&s->names, link)};
    } else if (kind == MARK_HEADER && is_in_lost_header(s, address_of_mark(s, container), address)) {
        uint64_t group = address_of_mark(s, container);
        add_remnant_link(s, add_remnant(s, group, group), link);
    } else {
        orphan *target = find_orphan(s, link.address);
        bool may_be_own = target->parent != NO_ITEM; /* it is a group that links to itself */
        if (!may_be_own) target->name = copy_link(&s->names, link).name;
    }
}

static void look_for_links(void *context, uint64_t offset, const uint8_t *bytes, size_t count) {
    link_search *l = context;
    const h5q_address_space *space = l->s->space;
    enum { USUAL_FLAGS = H5Q_LINK_HAS_ORDER | H5Q_LINK_HAS_CHARACTER_SET };
    for (size_t i = 0; i < count; i++) {
        /* Nearly all other bytes fail this, which spares them the decoder. */
        unsigned flags = bytes[i + 1];
        if (bytes[i] != H5Q_LINK_VERSION || (flags & ~(unsigned)USUAL_FLAGS) ||
            offset + i < space->info.user_block)
            continue;
        size_t size_at = 2; /* past the version and the flags */
        if (flags & H5Q_LINK_HAS_ORDER) size_at += H5Q_LINK_ORDER_SIZE;
        if (flags & H5Q_LINK_HAS_CHARACTER_SET) size_at++;
        size_t name_size = bytes[i + size_at], address_at = size_at + 1 + name_size;
        unsigned width = (unsigned)h5q_min(space->info.offset_size, sizeof(uint64_t));
        if (!name_size || !is_unlisted(l->s, h5q_load_le(bytes + i + address_at, width))) continue;

        h5q_error ignored;
        h5q_arena arena = {.budget = UINT64_MAX};
        h5q_span body = {bytes + i, address_at + space->info.offset_size};
        h5q_cursor c =
            h5q_cursor_at(space, offset + i - space->info.user_block, body, "link", h5q_clear(&ignored));
        h5q_link_message message;
        if (h5q_decode_link_message(space, &c, &arena, &message) && strlen(message.entry.name) == name_size &&
            is_plausible_name(message.entry.name))
            take_link(l, offset + i, message.entry);
        h5q_arena_free(&arena);
    }
}

/* Whether `count` links, with those that the group still lists, are just as many as the heap says it holds.
 */
static bool completes_heap(const search *s, uint64_t address, size_t count) {
    h5q_error ignored;
    h5q_fractal_heap *heap = h5q_open_fractal_heap(s->space, address, h5q_clear(&ignored));
    h5q_list *known = list_known_links(s, owner_of(s, address));
    bool completes = heap && h5q_fractal_object_count(heap) == count + (known ? h5q_list_count(known) : 0);
    h5q_close_list(known);
    h5q_close_fractal_heap(heap);
    return completes;
}

static void judge_links_of_heap(search *s, const loose_link *links, size_t count) {
    uint64_t heap = links->heap, group = owner_of(s, heap);
    bool is_whole = is_whole_group(s, group);
    remnant *found = !is_whole && completes_heap(s, heap, count) ? add_remnant(s, group, heap) : NULL;
    if (found && group != H5Q_NO_ADDRESS) add_to_set(&s->whole_groups, 0, group);
    for (size_t i = 0; i < count; i++) {
        orphan *target = find_orphan(s, links[i].link.address);
        if (found)
            add_remnant_link(s, found, links[i].link);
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

void find_new_links(search *s) {
    for (size_t i = 0; i < s->marks.count; i++) {
        mark_kind kind = mark_at(&s->marks, i)->kind;
        if (kind == MARK_FRACTAL_HEAP) adopt_heap(s, i);
        s->has_new_groups |= kind == MARK_NAME_INDEX;
    }
    bool has_unlisted = false;
    for (size_t i = 0; i < s->orphans.count; i++) has_unlisted |= is_unlisted(s, orphan_at(s, i)->address);
    link_search l = {.s = s, .block_mark = NO_ITEM};
    if (has_unlisted) sweep_file(s->space->store, &s->skipped, look_for_links, &l, s->err);

    h5q_vector_sort(&l.in_heaps, sizeof(loose_link), by_heap);
    const loose_link *links = l.in_heaps.items;
    for (size_t start = 0, end; start < l.in_heaps.count; start = end) {
        for (end = start + 1; end < l.in_heaps.count && links[end].heap == links[start].heap;) end++;
        judge_links_of_heap(s, links + start, end - start);
    }
    h5q_vector_free(&l.in_heaps);
    h5q_buffer_free(&l.bytes);
}
