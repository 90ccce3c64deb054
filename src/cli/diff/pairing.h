/* How the values of two types are compared, decided once for each pair of arrays. */
#ifndef H5Q_DIFF_PAIRING_H
#define H5Q_DIFF_PAIRING_H

#include "h5quill.h"

typedef enum {
    NOT_COMPARABLE,
    AS_NUMBERS,
    AS_BITS, /* numbers that are no quantities, so tolerances do not apply */
    AS_NAMES,
    AS_STRINGS,
    AS_BYTES,
    AS_TARGETS,
    BY_MEMBER, /* `parts` are the members that both have */
    BY_ITEM,   /* of arrays; `parts` is the one pairing of their items */
    BY_FETCHED_ITEM
} method;

typedef struct pairing {
    method method;
    const h5q_type *types[2];
    bool trusts_bytes; /* equal bytes mean equal values */
    const char *name;  /* of a member */
    size_t offsets[2];
    struct pairing *parts;
    size_t part_count;
} pairing;

/* Told of each way in which the types differ. `member` is such as "position.x", or empty, and a side's
 * summary is NULL if it lacks that member. */
typedef struct {
    void (*note)(void *context, const char *member, const char *const summaries[2]);
    void *context;
    bool ignores_number_types;
} type_observer;

pairing pair_types(const h5q_type *a, const h5q_type *b, const type_observer *observer);
void free_pairing(pairing *p);

#endif
