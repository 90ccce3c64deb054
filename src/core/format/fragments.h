/* Decoding a structure that is damaged, or whose parent is lost, so that the usual decoder cannot be used.
 * These calls answer a search's questions, and take bytes that do not decode for a "no". */
#ifndef H5Q_CORE_FORMAT_FRAGMENTS_H
#define H5Q_CORE_FORMAT_FRAGMENTS_H

#include "core/format/entries.h"

/* ---- Superblocks ---- */

/* The size of a superblock of version 0 or 2 with the widths in `info`. */
uint64_t h5q_superblock_size(const h5q_file_info *info, unsigned version);
/* What such a superblock would give as the root group's address. */
uint64_t h5q_stated_root(const h5q_address_space *space, unsigned version);

/* ---- Object headers ---- */

typedef struct {
    uint64_t first_block_size; /* 0 if the prefix does not decode */
    unsigned first_message_type;
} h5q_header_start;

h5q_header_start h5q_peek_header(const h5q_address_space *space, uint64_t address);

/* The size of the header that libhdf5 gives a new old-style group. */
uint64_t h5q_old_group_header_size(const h5q_file_info *info);

/* ---- Links ---- */

/* The two structures that hold the links of an old-style group, or of a dense new-style one. */
typedef struct {
    bool is_old_style;
    uint64_t heap, tree;
} h5q_link_storage;

/* False unless the header has a symbol table message. */
bool h5q_find_symbol_table(const h5q_header *header, h5q_link_storage *storage);

/* Collect the links as if a group's header led to `storage`. */
bool h5q_collect_stored_links(const h5q_address_space *space, h5q_link_storage storage, h5q_entries *entries,
                              h5q_error *err);

/* A direct block of a group's fractal heap. */
typedef struct {
    uint64_t heap;
    uint64_t size; /* 0 unless the block is sound */
} h5q_direct_block;

h5q_direct_block h5q_measure_direct_block(const h5q_address_space *space, uint64_t address,
                                          h5q_buffer *scratch);

/* Told of a hard link with a plausible name, whose message is at `offset`. The name lasts for the call. */
typedef struct {
    bool (*wants)(void *context, uint64_t target); /* asked first, which spares most bytes the decoder */
    void (*take)(void *context, uint64_t offset, h5q_entry link);
    void *context;
} h5q_link_finder;

/* Find the link messages that start among `count` bytes from `offset`, which H5Q_LOOKAHEAD more follow. */
void h5q_find_link_messages(const h5q_address_space *space, uint64_t offset, const uint8_t *bytes,
                            size_t count, const h5q_link_finder *finder);

#endif
