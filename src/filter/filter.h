/* What one filter's decoder is given. A new filter is a file with such a function and a row in pipeline.c. */
#ifndef H5Q_FILTER_FILTER_H
#define H5Q_FILTER_FILTER_H

#include "base/cursor.h"
#include "filter/pipeline.h"

typedef struct {
    const h5q_filter *filter;
    const char *name;
    h5q_span bytes;  /* the input; a decoder sets it to its output */
    uint64_t limit;  /* the most that a decoder may produce */
    uint64_t offset; /* in the file, for messages */
    h5q_decoder *decoder;
    h5q_error *err;
} h5q_stage;

typedef bool h5q_filter_fn(h5q_stage *stage);

/* Room for the output, apart from the input. Fails if `size` is past the limit. */
uint8_t *h5q_stage_output(h5q_stage *stage, uint64_t size);
/* Record that the input is damaged, and return false. */
bool h5q_stage_reject(h5q_stage *stage, const char *problem);
h5q_cursor h5q_stage_cursor(const h5q_stage *stage);
/* The filter's parameter, or 0 if it has fewer. */
uint32_t h5q_stage_value(const h5q_stage *stage, size_t index);

h5q_filter_fn h5q_decode_deflate, h5q_decode_shuffle, h5q_decode_fletcher32, h5q_decode_nbit,
    h5q_decode_scale_offset;

#endif
