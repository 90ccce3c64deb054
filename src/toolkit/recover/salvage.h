/* Writing a dataset that has lost values. */
#ifndef H5Q_TOOLKIT_RECOVER_SALVAGE_H
#define H5Q_TOOLKIT_RECOVER_SALVAGE_H

#include "toolkit/copy/copy.h"
#include "toolkit/recover/assess.h"

#define LOST_ATTRIBUTE "h5quill_lost"

/* Set the first four fields once, and zero the rest. It serves one dataset at a time. */
typedef struct {
    h5q_writer *writer;
    h5q_copier *copier;
    assessor *assessor;
    uint64_t spare_bytes; /* that lost values may still take in the new file */

    h5q_buffer substitute;   /* the element that stands for a lost one */
    bool writes_substitutes; /* else the substitute becomes the fill value */
    uint64_t chunk_dims[H5Q_MAX_RANK];
} salvager;

/* Change the storage so that lost values will read as they should, and take little space. */
bool h5q_plan_salvage(salvager *s, const h5q_object *dataset, assessment *damage, h5q_storage *storage,
                      h5q_error *err);

/* Write the values, and the attribute that lists the lost ones. `damage` is brought up to date. */
bool h5q_salvage_values(salvager *s, const h5q_copy_place *place, assessment *damage, h5q_error *err);

/* Add the attribute that lists the lost values of the dataset in hand. */
bool h5q_add_lost_attribute(h5q_writer *writer, const h5q_copy_place *dataset, const h5q_box_list *lost,
                            h5q_error *err);

#endif
