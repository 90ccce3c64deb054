/* Assessing the values of every dataset in an inventory. */
#ifndef H5Q_TOOLKIT_RECOVER_ASSESS_FILE_H
#define H5Q_TOOLKIT_RECOVER_ASSESS_FILE_H

#include "toolkit/recover/inventory.h"

typedef struct {
    /* If set, the addresses of the only datasets that have faults of their own; the others are not read. */
    const h5q_map *suspects;
    /* Told once of each dataset, whether it is damaged or not. May be NULL. */
    void (*assessed)(void *context, size_t index, const h5q_info *dataset, const assessment *result);
    void *context;
    bool limits_copy; /* fail if a copy would be far larger than the file */
} assess_settings;

/* Give each dataset that has lost values its `damage`. */
bool h5q_assess_file(inventory *all, const assess_settings *settings);

typedef enum {
    TRUST_NOTHING,
    TRUST_WHAT_READS,
    TRUST_DECODING /* the dataset is known to read without fault, so only zeroed extents can cost it values */
} trust;

/* The whole assessment of one dataset. Free the result in any case. */
bool h5q_assess_dataset(assessor *by, const h5q_object *dataset, trust level, assessment *result);

#endif
