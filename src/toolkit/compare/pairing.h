/* How the values of two types are compared, decided once for each pair of arrays. */
#ifndef H5Q_TOOLKIT_COMPARE_PAIRING_H
#define H5Q_TOOLKIT_COMPARE_PAIRING_H

#include "core/base/memory.h"
#include "core/type/compiled.h"
#include "toolkit/text/text.h"

typedef enum {
    NOT_COMPARABLE, /* also a member that only A has, or that was not asked for */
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

/* Told of each way in which the types differ. `member` is such as "position.x", or NULL for the whole type. A
 * side's summary is empty if it lacks that member, and `note` frees both. */
typedef struct {
    void (*note)(void *context, const char *member, h5q_textbuf summaries[2]);
    void *context;
    bool ignores_number_types;
    const h5q_vector *fields; /* the dotted names of the only members to pair; NULL for all */
} type_observer;

/* It fails only if memory runs out. Free `paired` in any case. */
bool h5q_pair_types(const h5q_type *a, const h5q_type *b, const type_observer *observer, paired_types *paired,
                    h5q_error *err);
void h5q_free_paired_types(paired_types *p);

#endif
