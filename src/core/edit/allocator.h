/* The space of a file under edit. A block is "fresh" if it was allocated since the last commit. No commit
 * needs a fresh block, so it may be overwritten, and it becomes a hole as soon as it is released. Any other
 * block becomes a hole only at the next commit. Where memory is short, space is wasted and nothing fails. */
#ifndef H5Q_CORE_EDIT_ALLOCATOR_H
#define H5Q_CORE_EDIT_ALLOCATOR_H

#include "core/base/lock.h"
#include "core/edit/extent_set.h"
#include "core/format/address_space.h"

/* A kill may cut a write short at a multiple of this offset, and nowhere else. */
enum { H5Q_ATOMIC_PAGE = 4096 };

typedef enum {
    H5Q_ANYWHERE,
    H5Q_IN_ONE_PAGE, /* so that one write changes the block whole */
    H5Q_ALIGNED,     /* so that no number in the block lies in two pages */
    H5Q_AT_THE_END
} h5q_placement;

/* A paged file keeps metadata and raw data on different pages, so each has its sets. Others use the first. */
enum { H5Q_POOLS = 2 };

typedef struct {
    h5q_address_space *space;    /* its size follows `end` */
    h5q_lock *size_lock;         /* guards that size, which h5q_take_snapshot reads without a turn */
    uint64_t page_size;          /* 0 unless the file is paged */
    uint64_t end, committed_end; /* of the last block */
    bool defers_all;             /* fresh blocks wait for the commit too, which then erases them */
    h5q_extent_set holes[H5Q_POOLS];
    h5q_extent_set filled[H5Q_POOLS];   /* the holes of the last commit that have been allocated since */
    h5q_extent_set released[H5Q_POOLS]; /* what the next commit makes into holes */
} h5q_allocator;

h5q_allocator h5q_new_allocator(h5q_address_space *space, h5q_lock *size_lock, uint64_t end);
void h5q_free_allocator(h5q_allocator *allocator);

static inline unsigned h5q_pool_of(const h5q_allocator *allocator, h5q_content content) {
    return allocator->page_size && content == H5Q_RAW_DATA;
}

/* The address of the lowest place that will do. Fails, with H5Q_NO_ADDRESS, only if the file's offsets are
 * too narrow for it. */
uint64_t h5q_allocate(h5q_allocator *allocator, uint64_t size, h5q_content content, h5q_placement placement,
                      h5q_error *err);
/* A block that cannot be one, such as one that overlaps a hole, is ignored. */
void h5q_release(h5q_allocator *allocator, h5q_extent block, h5q_content content);

bool h5q_is_fresh(const h5q_allocator *allocator, uint64_t address);
/* Whether no block of metadata is there, or only one that has been released. */
bool h5q_is_unused(const h5q_allocator *allocator, uint64_t address);

static inline bool h5q_is_in_one_page(const h5q_address_space *space, h5q_extent block) {
    return h5q_offset_of(space, block.offset) % H5Q_ATOMIC_PAGE + block.size <= H5Q_ATOMIC_PAGE;
}

/* Where a block could go to let the file end sooner. False if moving it would not help. */
bool h5q_plan_move(const h5q_allocator *allocator, h5q_extent block, h5q_content content, bool may_rise,
                   h5q_placement *placement);

static inline uint64_t h5q_bytes_in_holes(const h5q_allocator *allocator) {
    return allocator->holes[0].bytes + allocator->holes[1].bytes;
}

/* Give up the fresh holes that end the file. */
void h5q_trim_space(h5q_allocator *allocator);
void h5q_commit_space(h5q_allocator *allocator);
void h5q_abandon_space(h5q_allocator *allocator);

#endif
