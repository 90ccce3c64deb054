/* The address space of one HDF5 file: all that a decoder needs in order to fetch a structure. */
#ifndef H5Q_CORE_FORMAT_ADDRESS_SPACE_H
#define H5Q_CORE_FORMAT_ADDRESS_SPACE_H

#include "core/base/cursor.h"
#include "core/io/store.h"

enum {
    H5Q_SHARED_INDEXES = 8,
    H5Q_WIDEST_FIELD = 32, /* the most bytes that an offset or a length may take */
    H5Q_SIGNATURE_SIZE = 4,
    H5Q_CHECKSUM_SIZE = 4,
    H5Q_MOST_PLANNED_BYTES = 8 << 20 /* of one structure at a time, so that the store can keep them all */
};

typedef struct {
    unsigned message_types; /* bit n stands for message type n */
    uint64_t heap_address;
    uint64_t index_address; /* of a B-tree, or of a list of `count` records */
    bool is_btree;
    unsigned count;
} h5q_shared_index;

typedef enum {
    H5Q_CLAIMED_STRUCTURE,
    H5Q_CLAIMED_GLOBAL_HEAP, /* which many objects may share */
    H5Q_CLAIMED_HUGE_OBJECT  /* of a fractal heap; a paged file keeps it among the raw data */
} h5q_claim_kind;

/* Told where each structure that is decoded lies, perhaps many times and from many threads. The extent is
 * all the room that the file sets aside for it. */
typedef struct h5q_claims {
    void (*take)(struct h5q_claims *claims, h5q_extent extent, h5q_claim_kind kind);
} h5q_claims;

/* The addresses of some blocks of fractal heaps whose checksums have been found right; 0 in a free slot. */
enum { H5Q_SOUND_BLOCK_SLOTS = 251 };
typedef struct {
    _Atomic uint64_t addresses[H5Q_SOUND_BLOCK_SLOTS];
} h5q_sound_blocks;

typedef struct {
    h5q_store *store;
    const h5q_options *options; /* with every default filled in */
    h5q_file_info info;         /* addresses count from info.user_block */
    char truncation[112];       /* says how short the file is; empty if it is whole */
    uint64_t padding;           /* the few bytes that follow the recorded end of a closed file */
    uint64_t extension;         /* the superblock extension's address, or 0 */
    h5q_shared_index shared[H5Q_SHARED_INDEXES];
    uint64_t superblock_size;
    bool has_driver;               /* the superblock has the information of a driver other than the default */
    bool is_open_for_swmr;         /* as its flags say */
    struct h5q_edit_hooks *editor; /* NULL unless the file is under edit; see read/editing.h */
    h5q_claims *claims;            /* mostly NULL; set it only while nothing else uses the file */
    h5q_sound_blocks *sound_blocks; /* may be NULL */
} h5q_address_space;

static inline uint64_t h5q_offset_of(const h5q_address_space *space, uint64_t address) {
    return h5q_add(space->info.user_block, address);
}

/* The number of bytes from `address` to the end of the file. */
static inline uint64_t h5q_bytes_from(const h5q_address_space *space, uint64_t address) {
    return h5q_store_bytes_from(space->store, h5q_offset_of(space, address));
}

/* Whether the file follows a writer and has changed since it was opened; see io/live.h. */
static inline bool h5q_is_live(const h5q_address_space *space) {
    return space->store->is_live && *space->store->is_live;
}

/* Whether a writer may be at work, so that nothing is kept between reads and counts need not add up. */
static inline bool h5q_may_be_changing(const h5q_address_space *space) {
    return space->info.left_open || h5q_is_live(space);
}

static inline void h5q_claim_as(const h5q_address_space *space, uint64_t address, uint64_t size,
                                h5q_claim_kind kind) {
    if (space->claims && address != H5Q_NO_ADDRESS)
        space->claims->take(space->claims, (h5q_extent){h5q_offset_of(space, address), size}, kind);
}

/* h5q_load does this by itself. A decoder calls it for a structure that it reads otherwise, or in part. */
static inline void h5q_claim(const h5q_address_space *space, uint64_t address, uint64_t size) {
    h5q_claim_as(space, address, size, H5Q_CLAIMED_STRUCTURE);
}

/* In these, `what` names the structure for messages. */

/* Fail unless the file holds the whole range. */
bool h5q_space_holds(const h5q_address_space *space, uint64_t address, uint64_t size, const char *what,
                     h5q_error *err);
bool h5q_read_at(const h5q_address_space *space, uint64_t address, void *buffer, size_t size,
                 const char *what, h5q_error *err);

/* A cursor over bytes that came from `address`. */
h5q_cursor h5q_cursor_at(const h5q_address_space *space, uint64_t address, h5q_span bytes, const char *what,
                         h5q_error *err);
/* Read up to `size` bytes of a structure whose length is not yet known. */
h5q_cursor h5q_peek(const h5q_address_space *space, uint64_t address, uint8_t *buffer, size_t size,
                    const char *what, h5q_error *err);
/* Read a structure into `buffer`, once its size is checked against the file and the heap limit. */
h5q_cursor h5q_load(const h5q_address_space *space, uint64_t address, uint64_t size, h5q_buffer *buffer,
                    const char *what, h5q_error *err);

bool h5q_within_heap_limit(const h5q_address_space *space, uint64_t address, uint64_t size, const char *what,
                           h5q_error *err);

/* Whether reads have a latency worth hiding. If not, there is no use in listing extents to prefetch. */
static inline bool h5q_wants_prefetch(const h5q_address_space *space) {
    return space->store->prefetch != NULL;
}

/* Say that these extents will be read soon, in about this order. Their offsets are addresses, and may come
 * unchecked from the file: what lies outside it is left out. It is only a hint, so it cannot fail. */
void h5q_prefetch(const h5q_address_space *space, const h5q_extent *extents, size_t count,
                  h5q_content content);

/* Append to a vector of h5q_extent that is meant for h5q_prefetch. Without memory, the hint is dropped. */
void h5q_add_extent(h5q_vector *extents, uint64_t address, uint64_t size);

/* Whether a list of extents of `size` bytes each has room for another. */
static inline bool h5q_may_plan_more(const h5q_vector *extents, uint64_t size) {
    return h5q_mul(extents->count, size) < H5Q_MOST_PLANNED_BYTES;
}

/* Tell the caller of a flaw that leaves the data readable. */
void h5q_warn(const h5q_address_space *space, uint64_t offset, const char *what);
/* The same, with a code other than H5Q_CORRUPT. */
void h5q_warn_as(const h5q_address_space *space, h5q_status code, uint64_t offset, const char *what);
/* The same, for a warning that is filled in already. The name of an external file is put in front of it. */
void h5q_give_warning(const h5q_address_space *space, h5q_error *warning);
/* The same for a structure at `address` that breaks a rule of the format, in the words of an error. */
void h5q_warn_at(const h5q_address_space *space, uint64_t address, const char *what, const char *problem);
/* Warn if the range reaches into the padding. Every read does this. */
void h5q_warn_if_past_end(const h5q_address_space *space, uint64_t address, uint64_t size);

#endif
