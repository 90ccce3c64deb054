/* Assessing the values of every dataset in an inventory. */
#ifndef H5Q_TOOLKIT_RECOVER_SURVEY_H
#define H5Q_TOOLKIT_RECOVER_SURVEY_H

#include "toolkit/recover/inventory.h"

typedef struct {
    /* If set, the addresses of the only datasets that have faults of their own; the others are not read. */
    const h5q_map *suspects;
    /* Told of a dataset whose chunks could not be verified. May be NULL. */
    void (*lacks_decoder)(void *context, size_t index, const h5q_error *cause);
    /* Told of a dataset that lacks chunks which were never written. May be NULL. */
    void (*lacks_chunks)(void *context, size_t index, const h5q_shape *shape, const box_list *unwritten);
    void *context;
    bool limits_copy; /* fail if a copy would be far larger than the file */
} survey_settings;

/* Give each dataset that has lost values its `damage`. */
bool survey_values(inventory *all, const survey_settings *settings, h5q_error *err);

typedef enum {
    TRUST_NOTHING,
    TRUST_WHAT_READS,
    TRUST_DECODING /* it is known to read without fault, so only blanks can cost it values */
} trust;

/* The whole assessment of one dataset. Free the result in any case. */
bool assess_dataset(assessor *by, const h5q_object *dataset, trust level, assessment *result, h5q_error *err);

#endif
