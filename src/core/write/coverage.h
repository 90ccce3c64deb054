/* Which elements of a chunk or of a contiguous dataset have been given, so that none is taken twice. Elements
 * that come in order cost nothing. Others cost a bit each, until all those near them have come. */
#ifndef H5Q_CORE_WRITE_COVERAGE_H
#define H5Q_CORE_WRITE_COVERAGE_H

#include "core/base/error.h"

/* Set `size` to the number of elements, and zero the rest. */
typedef struct {
    uint64_t size;
    struct h5q_covered_stretch *stretches;
} h5q_coverage;

/* Record `count` consecutive elements. Fails with H5Q_INVALID if any was recorded before. */
bool h5q_cover(h5q_coverage *coverage, uint64_t first, uint64_t count, h5q_error *err);
void h5q_free_coverage(h5q_coverage *coverage);

/* Fail with that error. */
bool h5q_refuse_repeat(h5q_error *err);

#endif
