/* Undoing the filters that a chunk or a heap block passed through. */
#ifndef H5Q_CORE_FILTER_PIPELINE_H
#define H5Q_CORE_FILTER_PIPELINE_H

#include "core/base/memory.h"

typedef struct {
    const h5q_filter *filters;
    size_t count;
} h5q_pipeline;

/* Scratch for one thread, kept between chunks. Zero before first use. */
typedef struct {
    h5q_buffer buffers[2];
    h5q_buffer workspace;
    struct libdeflate_decompressor *inflater;
    struct ZSTD_DCtx_s *zstd;
    bool has_leftovers; /* the last input went on after the end of a stream, with more than zeros */
} h5q_decoder;

typedef struct {
    h5q_span bytes;
    uint32_t mask;   /* bit i: the writer skipped filter i */
    uint64_t size;   /* what the bytes should decode to; already checked against the limits */
    uint64_t offset; /* in the file, for messages */
} h5q_encoded;

/* The result lies in the input or in the decoder, until its next use. The caller checks its size. */
h5q_span h5q_decode(h5q_decoder *decoder, const h5q_pipeline *pipeline, const h5q_encoded *encoded,
                    h5q_error *err);
void h5q_free_decoder(h5q_decoder *decoder);

/* Fail with H5Q_NO_FILTER if a filter that `mask` does not skip has no decoder. */
bool h5q_can_decode(const h5q_pipeline *pipeline, uint32_t mask, h5q_error *err);

#endif
