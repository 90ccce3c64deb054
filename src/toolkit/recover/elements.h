/* Reading a damaged dataset element by element, where its chunks cannot be judged or copied whole. */
#ifndef H5Q_TOOLKIT_RECOVER_ELEMENTS_H
#define H5Q_TOOLKIT_RECOVER_ELEMENTS_H

#include "toolkit/recover/assess.h"

typedef struct {
    const h5q_box *chunk;
    h5q_stretch range; /* of the chunk's elements */
    uint8_t *elements; /* raw, and the visitor's to change */
    uint8_t *lost;     /* a flag for each element; the visitor may set more */
} element_batch;

typedef bool element_fn(void *context, const element_batch *batch, h5q_error *err);

/* Whether the chunk's stored bytes are all that a copy of it needs. */
bool h5q_is_carried_whole(const h5q_object *dataset, const stored_chunk *chunk);

/* Visit the intact stored elements of every chunk that is not carried whole. An element that points at
 * something lost comes flagged, and the flagged elements become a->lost_targets. `visit` may be NULL. */
bool h5q_visit_elements(assessor *by, const h5q_object *dataset, assessment *a, element_fn *visit,
                        void *context, h5q_error *err);

#endif
