/* The faults that a walk stepped over on its way to what is still intact. */
#ifndef H5Q_CORE_BASE_DAMAGE_H
#define H5Q_CORE_BASE_DAMAGE_H

#include "core/base/memory.h"

typedef struct {
    h5q_vector causes; /* of h5q_error */
    uint64_t total;
} h5q_damage;

/* Move a fault from `err` to `damage` and return true, so that the walk goes on. False if the walk must
 * end instead: `damage` is NULL, or the failure is not the file's. */
bool h5q_step_over(h5q_damage *damage, h5q_error *err);
/* NULL past the last. A long list ends with a cause that counts the rest. */
const h5q_error *h5q_damage_cause(const h5q_damage *damage, size_t index);
void h5q_damage_free(h5q_damage *damage);

#endif
