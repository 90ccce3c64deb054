/* The filter pipeline message (specification IV.A.2.l). */
#ifndef H5Q_FORMAT_MESSAGE_PIPELINE_H
#define H5Q_FORMAT_MESSAGE_PIPELINE_H

#include "base/arena.h"
#include "base/cursor.h"

/* At most 32 filters, in the order that the writer applied them. */
const h5q_filter *h5q_decode_pipeline(h5q_cursor *c, h5q_arena *arena, size_t *count);

#endif
