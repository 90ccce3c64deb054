/* How the values of two types are compared, decided once for each pair of arrays. */
#ifndef H5Q_CLI_COMMANDS_DIFF_PAIRING_H
#define H5Q_CLI_COMMANDS_DIFF_PAIRING_H

#include "core/type/compiled.h"

typedef enum {
    NOT_COMPARABLE, /* also a member that only A has */
    AS_NUMBERS,
    AS_BITS, /* numbers that are no quantities, so tolerances do not apply */
    AS_NAMES,
    AS_STRINGS,
    AS_BYTES,
    AS_TARGETS,
    BY_MEMBER,
    BY_ITEM,
    BY_FETCHED_ITEM
} method;

/* A part of A's type, and its counterpart in B's. */
typedef struct pairing {
    method method;
    const h5q_part *parts[2];
    const h5q_type *types[2];
    bool trusts_bytes;        /* equal bytes mean equal values */
    bool compares_padding;    /* numbers of one encoding, with bits outside their precision */
    struct pairing *children; /* one for each child of A's part */
} pairing;

typedef struct {
    h5q_compiled_type *compiled[2];
    pairing *root; /* the first of an array, in the order of A's parts */
} paired_types;

/* Told of each way in which the types differ. `member` is such as "position.x", or empty, and a side's
 * summary is NULL if it lacks that member. */
typedef struct {
    void (*note)(void *context, const char *member, const char *const summaries[2]);
    void *context;
    bool ignores_number_types;
} type_observer;

paired_types pair_types(const h5q_type *a, const h5q_type *b, const type_observer *observer);
void free_paired_types(paired_types *p);

#endif
