/* Passing a new chunk through its filters. No value changes: a filter that would alter one is skipped. */
#ifndef H5Q_CORE_FILTER_ENCODE_H
#define H5Q_CORE_FILTER_ENCODE_H

#include "core/base/arena.h"
#include "core/filter/pipeline.h"

/* The last chunk of one repeated number that was deflated. An array that starts as zeros has many of them. */
typedef struct {
    uint64_t pattern;
    size_t size; /* 0 if there has been none */
    uint32_t level;
    h5q_buffer deflated;
    size_t deflated_size;
} h5q_constant_chunk;

/* Scratch for one thread, kept between chunks. Zero before first use. */
typedef struct {
    h5q_decoder scratch;
    struct libdeflate_compressor *deflater;
    uint32_t deflate_level;
    h5q_constant_chunk constant;
    struct ZSTD_CCtx_s *zstd;
    bool may_round; /* values as scale-offset or ZFP is set to; a copy must keep them as they are */
} h5q_encoder;

/* The result lies in the input or in the encoder, until its next use. `mask` receives the filters that were
 * skipped, as one without an encoder is. */
h5q_span h5q_encode(h5q_encoder *encoder, const h5q_pipeline *pipeline, const h5q_type *type,
                    h5q_span elements, uint32_t *mask, h5q_error *err);
void h5q_free_encoder(h5q_encoder *encoder);

/* What some of a filter's values follow from. */
typedef struct {
    const h5q_type *type;
    unsigned rank;
    const uint64_t *chunk_dims;
    uint64_t chunk_elements;
    bool fill_defined;
    const uint8_t *fill; /* or NULL for zeros */
} h5q_filtered_data;

/* Copy a filter into `arena`, with its usual name if it has none. Unless `data` is NULL, set the values that
 * follow from that. */
bool h5q_fit_filter(const h5q_filter *given, const h5q_filtered_data *data, h5q_arena *arena,
                    h5q_filter *filter, h5q_error *err);

#endif
