/* Reading into a caller's structs: chosen members of a compound, and strings as h5q_text. */
#ifndef H5Q_CORE_MODEL_RECORDS_H
#define H5Q_CORE_MODEL_RECORDS_H

#include "core/select/selection.h"

/* Whether a destination needs h5q_read_records, rather than a plain conversion of whole elements. */
static inline bool h5q_wants_records(const h5q_destination *destination) {
    return destination->fields || destination->as == H5Q_TEXT;
}

static inline size_t h5q_record_size(const h5q_destination *destination) {
    return destination->fields ? destination->record_size : sizeof(h5q_text);
}

/* The destination's buffer must have room for the selection. */
bool h5q_read_records(const h5q_object *array, const h5q_checked_selection *selection,
                      const h5q_destination *destination, h5q_error *err);

#endif
