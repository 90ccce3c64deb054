/* The encoders of a file's structures. Each is in a file beside its decoder, whose header has the layout.
 * They append to an image, and those that return an address return that of what others point at. */
#ifndef H5Q_CORE_FORMAT_ENCODERS_H
#define H5Q_CORE_FORMAT_ENCODERS_H

#include "core/format/btree2.h"
#include "core/format/dense.h"
#include "core/format/encoding.h"
#include "core/format/entries.h"
#include "core/format/indirect.h"

/* `end` is the address that follows the file's last byte. The extension may be H5Q_NO_ADDRESS. */
void h5q_encode_superblock(h5q_image *out, bool allows_swmr, uint64_t user_block, uint64_t extension,
                           uint64_t root, uint64_t end);
/* Change the `size` bytes of a superblock of any version, so that they give another end and no writer. */
void h5q_revise_superblock(uint8_t *bytes, size_t size, const h5q_file_info *info, uint64_t end);

/* How libhdf5 is to manage the file's space; as in h5q_file_info. */
typedef struct {
    unsigned strategy;
    uint64_t threshold, page_size;
} h5q_space_settings;

/* Those of a paged file, or the default ones if `page_size` is 0. */
h5q_space_settings h5q_space_with_pages(uint64_t page_size);

/* A superblock extension with those of the settings that are not the default ones. If there are none, nothing
 * is added, and the result is H5Q_NO_ADDRESS. */
uint64_t h5q_encode_extension(h5q_image *out, unsigned chunk_node_k, const h5q_space_settings *space);

/* ---- Object headers ---- */

enum { H5Q_LARGEST_MESSAGE = UINT16_MAX };

/* `tracks_order` says whether the header tracks the creation order of attributes. */
void h5q_store_message(uint8_t *out, bool tracks_order, h5q_message_type type, const h5q_message *message);
void h5q_encode_message(h5q_image *messages, bool tracks_order, h5q_message_type type,
                        const h5q_message *message);
/* Of `header`, this takes the link count, the times and the settings for attributes. */
uint64_t h5q_encode_header(h5q_image *out, const h5q_header *header, h5q_span messages);

/* The parts of a header that must fit a given place. Its first block is the prefix, `size` bytes of messages
 * and a checksum. The prefix has room for a size up to `largest_size`. */
size_t h5q_header_prefix_size(const h5q_header *header, size_t largest_size);
void h5q_encode_header_prefix(h5q_image *out, const h5q_header *header, size_t size, size_t largest_size);
/* The message of the link count, if it needs one. */
void h5q_encode_link_count(h5q_image *messages, bool tracks_order, uint32_t link_count);
void h5q_encode_continuation(h5q_image *messages, bool tracks_order, h5q_extent block);
/* A null message of `size` bytes in all. With too few for one, they are a gap, which only ends a block. */
void h5q_encode_unused_room(h5q_image *messages, bool tracks_order, size_t size);
void h5q_encode_continuation_block(h5q_image *out, h5q_span messages);

/* ---- Links and attributes: `type` says which ---- */

typedef struct {
    const char *name;
    h5q_span body;
} h5q_named_message;

/* The `messages` are in creation order. `info` says which indexes to make, and receives the addresses. */
void h5q_encode_dense(h5q_image *out, h5q_message_type type, const h5q_named_message *messages, size_t count,
                      h5q_entries_info *info);
void h5q_encode_entries_info(h5q_image *out, h5q_message_type type, const h5q_entries_info *info);

/* Appends the id of each message to `ids`. */
uint64_t h5q_encode_fractal_heap(h5q_image *out, h5q_message_type type, const h5q_named_message *messages,
                                 size_t count, h5q_image *ids);

void h5q_encode_dense_record(h5q_image *out, h5q_btree2_kind kind, const h5q_dense_record *record);

/* An empty tree with libhdf5's settings, and the parts of any tree. A leaf has no `children`. */
h5q_btree2 h5q_new_btree2(h5q_btree2_kind kind, size_t record_size, unsigned offset_size);
void h5q_encode_btree2_header(h5q_image *out, const h5q_btree2 *tree);
void h5q_encode_btree2_node(h5q_image *out, const h5q_btree2 *tree, unsigned depth, const uint8_t *records,
                            size_t count, const h5q_btree2_pointer *children);
/* A whole tree. `records` holds `count` of one size, at least one, in order. */
uint64_t h5q_encode_btree2(h5q_image *out, h5q_btree2_kind kind, const h5q_image *records, size_t count);
uint64_t h5q_encode_sized_btree2(h5q_image *out, h5q_btree2_kind kind, size_t node_size,
                                 const h5q_image *records, size_t count);

/* ---- Chunk indexes ---- */

typedef struct {
    uint64_t ordinal; /* in the row-major order of the grid */
    uint64_t offset;  /* from the list's `base` address */
    uint64_t size;
    uint32_t mask;
} h5q_indexed_chunk;

typedef struct {
    const h5q_shape *shape;
    const uint64_t *chunk_dims;      /* followed by the size of an element */
    const h5q_indexed_chunk *chunks; /* at least one, by ordinal */
    size_t count;
    uint64_t base;
    unsigned node_k; /* a node has room for twice this many children */
} h5q_chunk_list;

/* The coordinates of the chunk's first element. */
static inline void h5q_chunk_start(const h5q_shape *shape, const uint64_t *chunk_dims, uint64_t ordinal,
                                   uint64_t *start) {
    for (unsigned d = shape->rank; d--;) {
        uint64_t across = h5q_max(h5q_divide_up(shape->dims[d], chunk_dims[d]), 1);
        start[d] = ordinal % across * chunk_dims[d];
        ordinal /= across;
    }
}

/* A node is these fields, then a key and an address for each child, and a closing key. */
void h5q_begin_chunk_node(h5q_image *out, unsigned level, size_t children, uint64_t left, uint64_t right);
void h5q_encode_chunk_key(h5q_image *out, uint64_t size, uint32_t mask, const uint64_t *start, unsigned rank,
                          uint64_t within);

uint64_t h5q_encode_btree1_index(h5q_image *out, const h5q_chunk_list *list);
/* The index of layout version 4 that suits every shape, and that a SWMR writer can add to. */
uint64_t h5q_encode_btree2_index(h5q_image *out, const h5q_chunk_list *list, bool is_filtered);
uint64_t h5q_btree1_index_size(unsigned rank, uint64_t chunks, unsigned node_k);

/* ---- Heaps ---- */

/* The names of external files. The first string of the heap is an empty one, as libhdf5 insists. */
uint64_t h5q_encode_local_heap(h5q_image *out, const h5q_external *externals, size_t count, uint64_t *places);

/* The global heap collection that is open at the end of an image. Zero it first. */
typedef struct {
    size_t start;
    uint32_t objects; /* 0 if none is open */
} h5q_open_collection;

/* Add an object, to a new collection if none is open, and return the room for its bytes. */
uint8_t *h5q_encode_heap_object(h5q_image *out, h5q_open_collection *collection, uint64_t size,
                                h5q_heap_id *id);
/* It is padded to `least_size`, which is at least the 4096 bytes that the format requires. */
void h5q_close_collection(h5q_image *out, h5q_open_collection *collection, size_t least_size);

/* ---- What heap objects hold ---- */

void h5q_encode_region(h5q_image *out, const h5q_region *region);
void h5q_encode_mappings(h5q_image *out, const h5q_mapping *mappings, size_t count);

/* The part of a reference that goes into the heap, if any does. It sets the kind and the flag in `head`. */
void h5q_encode_reference_rest(h5q_image *out, h5q_reference_form form, const h5q_reference *reference,
                               h5q_reference_head *head);
/* Make that part name an object of this file, which has `rank` dimensions. */
void h5q_aim_reference_rest(uint8_t *rest, unsigned offset_size, h5q_reference_kind kind, uint64_t address,
                            unsigned rank);
/* `element` is zeroed. */
void h5q_encode_reference_head(uint8_t *element, unsigned offset_size, h5q_reference_form form,
                               const h5q_reference_head *head);

#endif
