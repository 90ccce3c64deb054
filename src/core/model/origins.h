/* Where the variable-length values and references of a virtual dataset come from.
 *
 * Their raw elements hold addresses, which only make sense in the source's file, and a sequence's values stay
 * there in the source's type. So each such element carries a tag, which stands for an origin. */
#ifndef H5Q_CORE_MODEL_ORIGINS_H
#define H5Q_CORE_MODEL_ORIGINS_H

#include "core/model/file.h"

typedef struct {
    unsigned file_number;
    uint64_t dataset; /* the address of the source if its sequences need converting, else H5Q_NO_ADDRESS */
} h5q_origin;

/* The origin's tag, which is the same for as long as the set is open. 0 on failure. */
unsigned h5q_tag_for(h5q_file_set *set, h5q_origin origin, h5q_error *err);

/* Look up a tag. The caller releases the origin's file, which is returned. */
h5q_file *h5q_open_origin(h5q_file_set *set, unsigned tag, h5q_origin *origin, h5q_error *err);

#endif
