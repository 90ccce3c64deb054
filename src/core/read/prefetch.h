/* Telling a remote store which bytes a read is about to want, so that it can fetch them together. */
#ifndef H5Q_CORE_READ_PREFETCH_H
#define H5Q_CORE_READ_PREFETCH_H

#include "core/format/address_space.h"

/* A reader names this much at a time, and stays at most twice as far ahead. */
enum { H5Q_PREFETCH_BYTES = 8 << 20, H5Q_PREFETCH_EXTENTS = 1 << 14 };

/* Set `budget`, and zero the rest. */
typedef struct {
    h5q_vector extents;
    uint64_t budget;   /* bytes that may still be added */
    h5q_vector *cells; /* if set, chunks are not looked up, and only their cells are listed here */
} h5q_prefetch_list;

static inline bool h5q_prefetch_has_room(const h5q_prefetch_list *list) {
    return list->budget && list->extents.count < H5Q_PREFETCH_EXTENTS;
}

/* Returns whether there is room for more. */
static inline bool h5q_list_for_prefetch(h5q_prefetch_list *list, uint64_t address, uint64_t size) {
    h5q_add_extent(&list->extents, address, h5q_min(size, H5Q_PREFETCH_BYTES));
    list->budget -= h5q_min(size, list->budget);
    return h5q_prefetch_has_room(list);
}

/* Also frees the list. */
static inline void h5q_send_prefetch(const h5q_address_space *space, h5q_prefetch_list *list) {
    if (list->extents.count) h5q_prefetch(space, list->extents.items, list->extents.count, H5Q_RAW_DATA);
    h5q_vector_free(&list->extents);
}

#endif
