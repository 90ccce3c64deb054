/* What one kind of chunk index provides, and the helpers that the kinds share. */
#ifndef H5Q_CORE_FORMAT_INDEX_KINDS_H
#define H5Q_CORE_FORMAT_INDEX_KINDS_H

#include "core/base/map.h"
#include "core/format/index/index.h"
#include "core/format/node_cache.h"

enum { H5Q_FILTER_MASK_SIZE = 4, H5Q_COORDINATE_SIZE = 8 };

/* The blocks of both arrays start with a signature, a version, a client and their header's address. */
enum { H5Q_ARRAY_VERSION = 0, H5Q_ARRAY_PREFIX_SIZE = 6 /* without the address */, H5Q_MOST_PAGE_BITS = 31 };
enum { H5Q_ARRAY_OF_CHUNKS, H5Q_ARRAY_OF_FILTERED_CHUNKS };

/* The blocks that one batch of prefetching asks for. */
typedef struct {
    unsigned step; /* lookups have read this many blocks below the index's top one */
    h5q_vector extents;
    h5q_map listed; /* their addresses */
    uint64_t bytes;
} h5q_index_plan;

void h5q_plan_block(h5q_index_plan *plan, uint64_t address, uint64_t size);
/* Prefetch what is listed, and go on to the next step. False if nothing was listed, or not everything. */
bool h5q_carry_out_plan(const h5q_index *index, h5q_index_plan *plan);

typedef struct {
    size_t size; /* of its struct, which starts with an h5q_index */
    bool (*open)(h5q_index *index, h5q_error *err);
    /* `record` arrives set to "never written". */
    bool (*find)(h5q_index *index, const uint64_t *cell, h5q_chunk_record *record, h5q_error *err);
    bool (*walk)(h5q_index *index, const h5q_chunk_visitor *visitor, h5q_error *err);
    /* List the block that finding this chunk reads at the plan's step. NULL if there never is one. */
    void (*plan)(h5q_index *index, const uint64_t *cell, h5q_index_plan *plan, h5q_error *err);
    /* Arrays only: the same for an element. Returns how many from there on have the same answer. */
    uint64_t (*plan_element)(h5q_index *index, uint64_t number, h5q_index_plan *plan, h5q_error *err);
    /* Arrays only: element `number`. If it is absent or lost, `span` counts the elements from there on
     * that are so for the same reason. */
    bool (*element)(h5q_index *index, uint64_t number, h5q_chunk_record *record, uint64_t *span,
                    h5q_error *err);
} h5q_index_ops;

struct h5q_index {
    const h5q_index_ops *ops;
    const h5q_chunk_grid *grid;
    uint64_t generation; /* the grid's, when this was opened */
    h5q_node_cache nodes;
    bool is_verifying;   /* a walk also tests what only writers use */
    bool has_warned;     /* one warning stands for the whole index */
    uint64_t lost_bytes; /* the least that the chunks of failed lookups would take in the file */
    /* Arrays only: they number chunks over the grid of the maximum shape. */
    uint64_t elements;
    unsigned axes[H5Q_MAX_RANK];    /* dimensions from slowest to fastest */
    uint64_t extents[H5Q_MAX_RANK]; /* chunks along each of those */
};

extern const h5q_index_ops h5q_btree1_index, h5q_single_index, h5q_implicit_index, h5q_fixed_array_index,
    h5q_extensible_array_index, h5q_btree2_index;

void h5q_warn_of_index(h5q_index *index, const char *problem);

/* Decode `size` bytes: an address, and for filtered chunks a stored size and a mask. */
void h5q_decode_chunk_record(const h5q_index *index, h5q_cursor *c, size_t size, h5q_chunk_record *record);

/* Decode the version and client that follow a signature in an array. */
void h5q_decode_array_prefix(h5q_index *index, h5q_cursor *c);

/* `find`, `plan` and `walk` for an index that has `element`. */
void h5q_plan_in_array(h5q_index *index, const uint64_t *cell, h5q_index_plan *plan, h5q_error *err);
bool h5q_find_in_array(h5q_index *index, const uint64_t *cell, h5q_chunk_record *record, h5q_error *err);
bool h5q_walk_array(h5q_index *index, const h5q_chunk_visitor *visitor, h5q_error *err);

/* Bit `page` of a bitmap at the cursor, counted from the top of each byte. */
bool h5q_page_is_written(h5q_cursor bitmap, uint64_t page);

#endif
