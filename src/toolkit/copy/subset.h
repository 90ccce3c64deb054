/* What `repack --at` and `--slice` take of each dataset. A cut along a netCDF dimension, or along any other
 * dimension scale, is one of every dataset that has that dimension. */
#ifndef H5Q_TOOLKIT_COPY_SUBSET_H
#define H5Q_TOOLKIT_COPY_SUBSET_H

#include "toolkit/copy/cut.h"
#include "toolkit/copy/link_choice.h"

typedef struct h5q_subset h5q_subset;

/* NULL ends each list, or stands for an empty one. Only the variables that `choice` keeps are searched. */
h5q_subset *h5q_plan_subset(h5q_file *file, const h5q_link_choice *choice, bool inlines,
                            const char *const *at, const char *const *slices, h5q_error *err);
void h5q_free_subset(h5q_subset *subset);

/* NULL if all of the object is copied, as it is if `subset` is NULL. */
const h5q_cut *h5q_cut_of(const h5q_subset *subset, const h5q_file *file, uint64_t address);

#endif
