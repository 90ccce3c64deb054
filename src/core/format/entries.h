/* The named things of an object, links or attributes. Both are stored alike: a few as header messages, many
 * in dense storage. The link info and attribute info messages (specification IV.A.2.c and v) say which:
 *
 *     version (1), flags (1), if order is tracked the next creation order (8 for links, 2 for attributes),
 *     fractal heap (O), name index (O), if order is indexed that index (O) */
#ifndef H5Q_CORE_FORMAT_ENTRIES_H
#define H5Q_CORE_FORMAT_ENTRIES_H

#include "core/base/damage.h"
#include "core/format/object_header.h"

enum { H5Q_INFO_VERSION = 0, H5Q_LINK_ORDER_SIZE = 8, H5Q_ATTRIBUTE_ORDER_SIZE = 2 };
enum { H5Q_INFO_TRACKS_ORDER = 0x01, H5Q_INFO_INDEXES_ORDER = 0x02 };

typedef struct {
    bool tracks_order, indexes_order;
    uint64_t next_order;
    uint64_t heap, name_index, order_index; /* undefined unless storage is dense */
} h5q_entries_info;

static inline h5q_entries_info h5q_empty_entries_info(bool tracks_order, bool indexes_order) {
    return (h5q_entries_info){tracks_order, indexes_order, 0, H5Q_NO_ADDRESS, H5Q_NO_ADDRESS, H5Q_NO_ADDRESS};
}

/* `type` is that of links or of attributes. Without a message, `info` says compact and untracked. */
bool h5q_read_entries_info(const h5q_header *header, h5q_message_type type, h5q_entries_info *info,
                           h5q_error *err);

/* It is kept small, as a group may have millions. */
typedef struct {
    h5q_entry entry;
    uint64_t creation_order;
    uint32_t stored_order;
    uint16_t user_size;
    bool name_is_utf8; /* of a link */
    union {
        const uint8_t *user_bytes;    /* of a user-defined link */
        const h5q_message *attribute; /* otherwise; NULL for a link */
    };
} h5q_item;

typedef struct {
    const char *only;  /* if set, collect only the entry of this name */
    bool counts_dense; /* if set, the entries in dense storage are only counted */
    uint64_t dense_count;
    h5q_arena arena;
    h5q_vector items; /* of h5q_item, in no particular order */
    bool tracks_order;
    h5q_damage damage;
} h5q_entries;

bool h5q_header_is_group(const h5q_header *header);

/* These step over faults in the file, into entries->damage. */
bool h5q_collect_links(const h5q_header *group, h5q_entries *entries, h5q_error *err);
bool h5q_collect_attributes(const h5q_header *owner, h5q_entries *entries, h5q_error *err);

/* Verify what collecting passes by: indexes of creation order, unused heap blocks and free lists. */
bool h5q_verify_entries(const h5q_header *header, h5q_damage *damage, h5q_error *err);

bool h5q_add_item(h5q_entries *entries, const h5q_item *item, h5q_error *err);
void h5q_free_entries(h5q_entries *entries);

#endif
