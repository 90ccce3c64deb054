/* Copying between boxes of one dataset's elements, each in row-major order. Every tile here has an origin. */
#ifndef H5Q_CORE_WRITE_BOX_H
#define H5Q_CORE_WRITE_BOX_H

#include "core/select/ordinal.h"
#include "core/select/runs.h"
#include "core/write/coverage.h"
#include "core/write/spool.h"

/* Elements that the caller gave. */
typedef struct {
    h5q_tile bounds;
    const uint8_t *elements;
    size_t element_size;
} h5q_given_box;

/* A chunk, or a whole dataset. */
typedef struct {
    h5q_tile bounds;
    uint8_t *elements; /* or else they are in the spool */
    h5q_spool *spool;
    uint64_t offset;
    h5q_coverage *given; /* records what is copied, and refuses a repeat; may be NULL */
} h5q_target_box;

/* The number of elements that lie in both boxes. */
uint64_t h5q_overlap_of(h5q_tile a, h5q_tile b);

/* The box in which two others overlap. */
void h5q_find_overlap(h5q_tile a, h5q_tile b, uint64_t *start, uint64_t *dims);

/* Copy the elements that lie in both boxes. There must be some. */
bool h5q_copy_overlap(const h5q_given_box *from, const h5q_target_box *to, h5q_error *err);

#endif
