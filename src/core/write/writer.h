/* A file that is being written.
 *
 * No address is known until the end, since all metadata must come first. Objects therefore wait in memory as
 * "pending" ones. Plain values go into the file at once, and are moved up later. Values that hold addresses
 * wait in scratch files, with a handle in place of each address. finish.c then lays everything out. */
#ifndef H5Q_CORE_WRITE_WRITER_H
#define H5Q_CORE_WRITE_WRITER_H

#include "core/base/arena.h"
#include "core/base/map.h"
#include "core/format/encoders.h"
#include "core/format/message/encoders.h"
#include "core/write/queue.h"
#include "core/write/spool.h"
#include "core/write/types.h"

typedef struct h5q_pending_object h5q_pending_object;
typedef struct h5q_pending_dataset h5q_pending_dataset;

typedef struct {
    const h5q_declared_type *type;
    h5q_pending_object *committed; /* or NULL */
} h5q_type_use;

/* The start of a link and of an attribute. */
typedef struct h5q_pending_entry {
    struct h5q_pending_entry *next;
    const char *name;
} h5q_pending_entry;

typedef struct {
    h5q_pending_entry entry;
    const h5q_pending_object *target; /* of a hard link */
    h5q_link_message message;
} h5q_pending_link;

typedef struct {
    h5q_pending_entry entry;
    bool name_is_utf8;
    h5q_type_use use;
    h5q_shape shape;
    uint64_t values; /* in the writer's `held` */
} h5q_pending_attribute;

typedef struct {
    h5q_list_settings settings; /* with the limits filled in */
    h5q_pending_entry *first, *last;
    size_t count;
} h5q_pending_list;

struct h5q_pending_object {
    uint64_t id;
    uint32_t number; /* in the writer's `objects` */
    bool is_added;   /* else it has only been named so far */
    bool is_referenced;
    uint32_t link_count; /* its hard links, and the uses of a committed type */
    uint64_t address;    /* once the file is laid out */

    h5q_kind kind;
    const char *comment;
    h5q_times times;
    h5q_pending_list links, attributes;
    h5q_type_use use;
    h5q_pending_dataset *dataset;
};

/* How the file is laid out, beyond what its contents demand. */
typedef struct {
    h5q_space_settings space;
    bool allows_swmr;
    /* Unless the file is paged, values of at least `alignment_threshold` bytes start at a multiple of this.
     */
    uint64_t alignment, alignment_threshold;
} h5q_file_layout;

struct h5q_writer {
    h5q_new_file file;
    h5q_file_layout layout;
    bool may_round;    /* as h5q_encoder has it */
    h5q_error failure; /* that every later call repeats */

    h5q_arena arena;
    h5q_image scratch;  /* for one call */
    h5q_vector objects; /* of pointers, in the order in which they were first named */
    h5q_map ids;        /* to their number + 1 */
    h5q_pending_object *root;
    h5q_map names; /* from a list and the hash of a name, to the entry */
    h5q_map types; /* from the hash of a key, to the declared type */

    h5q_spool values;    /* the part of the file that follows the metadata */
    h5q_spool held;      /* the user block, and elements that cannot go there yet */
    h5q_spool variables; /* what handles stand for */
    uint64_t user_block_size, user_block_at, user_block_given;

    h5q_vector open_chunks; /* the chunks that have some of their elements, but not all */
    uint64_t open_bytes;    /* the size of the open chunks that are in memory */
    h5q_spool pieces;       /* the elements of the open chunks that are not */
    size_t chunks_in_pieces;
    h5q_queue queue; /* the chunks that have all their elements */
};

/* The layout that keeps what a file's own allows. */
h5q_file_layout h5q_layout_like(const h5q_file_info *info);
/* Call it before any values are given. */
bool h5q_set_file_layout(h5q_writer *writer, const h5q_file_layout *layout, h5q_error *err);

/* 0 unless the file is paged. */
uint64_t h5q_page_size_of(const h5q_writer *writer);
/* Set room aside in `values` for a chunk or a contiguous dataset, and return where it starts. */
uint64_t h5q_reserve_values(h5q_writer *writer, uint64_t size);

/* Every public call starts with h5q_begin_call, and returns what h5q_end_call gives. */
bool h5q_begin_call(h5q_writer *writer, h5q_error *err);
h5q_status h5q_end_call(h5q_writer *writer, const h5q_error *err);
/* In place of h5q_end_call, once a call has begun to change things and any failure is therefore final. */
h5q_status h5q_end_change(h5q_writer *writer, const h5q_error *err);

static inline h5q_workspace h5q_workspace_of(h5q_writer *writer) {
    return (h5q_workspace){&writer->arena, &writer->scratch};
}

/* The object with this id, which is new if the id is. */
h5q_pending_object *h5q_name_object(h5q_writer *writer, uint64_t id, h5q_error *err);

static inline h5q_pending_object *h5q_object_number(const h5q_writer *writer, size_t number) {
    return ((h5q_pending_object **)writer->objects.items)[number];
}

#endif
