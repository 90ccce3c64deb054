#include "core/edit/allocator.h"

#include "core/format/superblock.h"

#include <assert.h>

enum { WIDEST_NUMBER = 16 };

h5q_allocator h5q_new_allocator(h5q_address_space *space, h5q_lock *size_lock, uint64_t end) {
    uint64_t page_size = space->info.space_strategy == H5Q_PAGED_STRATEGY ? space->info.space_page_size : 0;
    if (page_size) end = h5q_round_up(end, page_size);
    return (h5q_allocator){
        .space = space, .size_lock = size_lock, .page_size = page_size, .end = end, .committed_end = end};
}

void h5q_free_allocator(h5q_allocator *allocator) {
    for (unsigned pool = 0; pool < H5Q_POOLS; pool++) {
        h5q_clear_set(&allocator->holes[pool]);
        h5q_clear_set(&allocator->filled[pool]);
        h5q_clear_set(&allocator->released[pool]);
    }
}

/* In a paged file, a block of a page or more has its pages to itself. */
static uint64_t room_for(const h5q_allocator *allocator, uint64_t size) {
    uint64_t page = allocator->page_size;
    return page && size >= page ? h5q_round_up(size, page) : size;
}

/* The first address from `start` on where the block may lie. The rules of a paged file come last, as they are
 * libhdf5's and the placement is only our wish. */
static uint64_t first_place(const h5q_allocator *allocator, uint64_t start, uint64_t size,
                            h5q_placement placement) {
    uint64_t base = allocator->space->info.user_block, page = allocator->page_size;
    if (placement == H5Q_ALIGNED) start = h5q_round_up(start, WIDEST_NUMBER);
    if (placement == H5Q_IN_ONE_PAGE && !h5q_is_in_one_page(allocator->space, (h5q_extent){start, size}))
        start = h5q_round_up(base + start, H5Q_ATOMIC_PAGE) - base;
    if (page && start % page + size > page) start = h5q_round_up(start, page);
    return start;
}

static uint64_t find_hole(const h5q_allocator *allocator, unsigned pool, uint64_t size,
                          h5q_placement placement) {
    const h5q_extent_set *holes = &allocator->holes[pool];
    for (h5q_extent hole = h5q_next_in_set(holes, 0, size); hole.size;
         hole = h5q_next_in_set(holes, h5q_extent_end(hole), size)) {
        uint64_t address = first_place(allocator, hole.offset, size, placement);
        if (address + size <= h5q_extent_end(hole)) return address;
    }
    return H5Q_NO_ADDRESS;
}

/* Give up the holes that end the file, down to `least_end`. */
static void trim(h5q_allocator *allocator, uint64_t least_end) {
    for (uint64_t before = 0; before != allocator->end;) {
        before = allocator->end;
        for (unsigned pool = 0; pool < H5Q_POOLS; pool++) {
            h5q_extent last = h5q_last_in_set(&allocator->holes[pool]);
            if (!last.size || h5q_extent_end(last) != allocator->end) continue;
            uint64_t end = h5q_round_up(h5q_max(last.offset, least_end), h5q_max(allocator->page_size, 1));
            h5q_remove_from_set(&allocator->holes[pool], (h5q_extent){end, allocator->end - end});
            allocator->end = end;
        }
    }
}

uint64_t h5q_allocate(h5q_allocator *allocator, uint64_t size, h5q_content content, h5q_placement placement,
                      h5q_error *err) {
    assert(size > 0);
    size = room_for(allocator, size);
    unsigned pool = h5q_pool_of(allocator, content);
    h5q_extent_set *holes = &allocator->holes[pool];
    uint64_t address =
        placement == H5Q_AT_THE_END ? H5Q_NO_ADDRESS : find_hole(allocator, pool, size, placement);
    if (address != H5Q_NO_ADDRESS) {
        h5q_remove_from_set(holes, (h5q_extent){address, size});
        if (address >= allocator->committed_end ||
            h5q_add_to_set(&allocator->filled[pool], (h5q_extent){address, size}))
            return address;
    }

    h5q_address_space *space = allocator->space;
    address = first_place(allocator, allocator->end, size, placement);
    uint64_t end = h5q_add(address, size);
    /* Blocks that must lie in one page are those that can never move. The rest of the page is kept for more
     * of them, so that they do not end up after large blocks and stop the file from being cut. */
    if (placement == H5Q_IN_ONE_PAGE)
        end = h5q_round_up(h5q_offset_of(space, end), H5Q_ATOMIC_PAGE) - space->info.user_block;
    if (allocator->page_size) end = h5q_round_up(end, allocator->page_size);
    if (h5q_offset_of(space, end) >= h5q_min(h5q_low_bits(8 * space->info.offset_size), INT64_MAX)) {
        h5q_set_error(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "the file would outgrow its offsets of %u bytes",
                      space->info.offset_size);
        return H5Q_NO_ADDRESS;
    }
    h5q_add_to_set(holes, (h5q_extent){allocator->end, address - allocator->end});
    h5q_add_to_set(holes, (h5q_extent){address + size, end - address - size});
    allocator->end = end;
    space->store->size = h5q_max(space->store->size, h5q_offset_of(space, end));
    h5q_take_lock(allocator->size_lock);
    space->info.size = space->info.expected_size = space->store->size;
    h5q_drop_lock(allocator->size_lock);
    return address;
}

bool h5q_is_fresh(const h5q_allocator *allocator, uint64_t address) {
    h5q_extent first_byte = {address, 1};
    return address >= allocator->committed_end || h5q_set_meets(&allocator->filled[0], first_byte) ||
           h5q_set_meets(&allocator->filled[1], first_byte);
}

bool h5q_is_unused(const h5q_allocator *allocator, uint64_t address) {
    h5q_extent first_byte = {address, 1};
    return address >= allocator->end || h5q_set_meets(&allocator->holes[0], first_byte) ||
           h5q_set_meets(&allocator->released[0], first_byte);
}

void h5q_release(h5q_allocator *allocator, h5q_extent block, h5q_content content) {
    uint64_t page = allocator->page_size;
    if (page && block.offset % page == 0) block.size = room_for(allocator, block.size);
    if (block.offset < allocator->space->superblock_size ||
        h5q_add(block.offset, block.size) > allocator->end || h5q_set_meets(&allocator->holes[0], block) ||
        h5q_set_meets(&allocator->holes[1], block))
        return;
    unsigned pool = h5q_pool_of(allocator, content);
    if (allocator->defers_all || !h5q_is_fresh(allocator, block.offset)) {
        h5q_add_to_set(&allocator->released[pool], block);
        return;
    }
    h5q_add_to_set(&allocator->holes[pool], block);
    if (h5q_extent_end(block) == allocator->end) trim(allocator, allocator->committed_end);
}

/* A block that is too large for the hole just below it cannot slide down, since its two places would overlap.
 * If it first rises to the end of the file, it can come down after the next commit. */
bool h5q_plan_move(const h5q_allocator *allocator, h5q_extent block, h5q_content content, bool may_rise,
                   h5q_placement *placement) {
    enum { WORTH_RISING = 4 }; /* for a hole of this fraction of the block */
    unsigned pool = h5q_pool_of(allocator, content);
    *placement = H5Q_ANYWHERE;
    if (find_hole(allocator, pool, room_for(allocator, block.size), H5Q_ANYWHERE) < block.offset) return true;
    *placement = H5Q_AT_THE_END;
    uint64_t reach = h5q_min(block.size / WORTH_RISING + 1, block.offset);
    h5q_extent below = h5q_next_in_set(&allocator->holes[pool], block.offset - 1, 1);
    return may_rise && below.size >= reach && h5q_extent_end(below) == block.offset;
}

void h5q_trim_space(h5q_allocator *allocator) {
    trim(allocator, allocator->committed_end);
}

void h5q_commit_space(h5q_allocator *allocator) {
    for (unsigned pool = 0; pool < H5Q_POOLS; pool++) {
        h5q_merge_sets(&allocator->holes[pool], &allocator->released[pool]);
        h5q_clear_set(&allocator->filled[pool]);
    }
    trim(allocator, 0);
    allocator->committed_end = allocator->end;
}

void h5q_abandon_space(h5q_allocator *allocator) {
    h5q_extent added = {allocator->committed_end, allocator->end - allocator->committed_end};
    for (unsigned pool = 0; pool < H5Q_POOLS; pool++) {
        h5q_merge_sets(&allocator->holes[pool], &allocator->filled[pool]);
        h5q_remove_from_set(&allocator->holes[pool], added);
        h5q_clear_set(&allocator->released[pool]);
    }
    allocator->end = allocator->committed_end;
}
