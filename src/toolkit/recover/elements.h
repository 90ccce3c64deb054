/* Reading a damaged dataset element by element, where its chunks cannot be judged or copied whole. */
#ifndef H5Q_TOOLKIT_RECOVER_ELEMENTS_H
#define H5Q_TOOLKIT_RECOVER_ELEMENTS_H

#include "toolkit/recover/assess.h"

typedef struct {
    const box *chunk;
    run place;
    uint8_t *elements; /* raw, and the visitor's to change */
    uint8_t *lost;     /* a flag for each element; the visitor may set more */
} element_batch;

typedef bool element_fn(void *context, const element_batch *batch, h5q_error *err);

/* Whether the chunk's stored bytes are all that a copy of it needs. */
bool is_carried_whole(const h5q_object *dataset, const stored_chunk *chunk);

/* Visit the stored elements that remain in all other chunks. Those that point at what is gone come flagged.
 * The flagged ones become a->lost_targets. `visit` may be NULL. */
bool visit_elements(assessor *by, const h5q_object *dataset, assessment *a, element_fn *visit, void *context,
                    h5q_error *err);

#endif
