/* A depth-first walk over groups, along hard links. It keeps its own stack, so depth costs no C stack. */
#ifndef H5Q_CORE_MODEL_WALK_H
#define H5Q_CORE_MODEL_WALK_H

#include "h5quill.h"

/* Unlike h5q_walk_group, which is built on it, this walk visits its start too: at depth 0, with the whole
 * path as its name and with no link. It leaves `is_repeat` false. */

/* Groups may form loops, so this must not go into one that it is already inside. */
typedef h5q_walk_choice h5q_enter_fn(void *context, const h5q_visit *visit);
/* Follows the links of a group that was gone into. */
typedef void h5q_leave_fn(void *context, const h5q_visit *visit);

/* How a walk may use all threads. The links of a large group are cut into parts, and each part is walked
 * ahead of its turn into a result of its own, as if nothing came before it. In its turn the result is
 * committed, or else the part is walked again with the walker's own callbacks. A part also fails if it meets
 * a fault or a warning, or if its `enter` stops. The outcome is therefore that of a walk on one thread. */
typedef struct {
    /* Room for one part's result at a time. NULL if there is no memory for it. */
    void *(*new_result)(void *context);
    void (*free_result)(void *result);

    /* These take the result as their context, on any thread. */
    void (*begin)(void *result);
    h5q_enter_fn *enter;
    h5q_leave_fn *leave;

    /* One at a time and in order. False, with nothing changed, if what came before makes a difference. */
    bool (*commit)(void *context, void *result);

    /* How much the walk has made so far, in any unit, and how much a part should make. */
    uint64_t (*amount_made)(void *context);
    uint64_t part_amount;
} h5q_speculation;

/* What `enter` will read of each object, beside its header and its links. */
typedef enum {
    H5Q_NEEDS_ATTRIBUTES = 1,
    H5Q_NEEDS_CHUNK_INDEX = 2,
    H5Q_NEEDS_VALUES = 4,
    H5Q_NEEDS_ATTRIBUTE_HEADERS = 8 /* without their variable-length values */
} h5q_walk_need;

/* The callbacks run one at a time; with a `speculation`, not always on the calling thread. */
typedef struct {
    h5q_enter_fn *enter;
    h5q_leave_fn *leave; /* may be NULL */
    /* An object or some links are lost, and the walk goes on without them. May be NULL. */
    void (*fault)(void *context, const char *path, const h5q_error *error);
    void *context;
    h5q_order order;
    bool descending;
    const h5q_speculation *speculation; /* may be NULL */
    /* Leave `object` NULL for a hard link to a dataset or datatype that uses no shared datatype. Only its
     * header is then read, which takes half the time. */
    bool skims_leaves;

    /* Hints for a remote file, which is read ahead of the walk. */
    unsigned needs;     /* a set of h5q_walk_need */
    size_t depth_limit; /* if not 0, no object at this depth or deeper will be visited */
} h5q_walker;

/* Visit `start`, which goes by `path`, and all under it. If the walk itself runs out of memory, that is its
 * last fault. False if it ended early, for that reason or because `enter` stopped it. */
bool h5q_walk(const h5q_walker *walker, const h5q_object *start, const char *path);

#endif
