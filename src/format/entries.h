/* The named things of an object, links or attributes, as the format layer collects them. */
#ifndef H5Q_FORMAT_ENTRIES_H
#define H5Q_FORMAT_ENTRIES_H

#include "base/damage.h"
#include "format/object_header.h"

typedef struct {
    h5q_entry entry;
    uint64_t creation_order;
    uint64_t stored_order;
    const h5q_message *attribute;
} h5q_item;

typedef struct {
    const char *only; /* if set, collect only the entry of this name */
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
