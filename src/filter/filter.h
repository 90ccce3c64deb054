/* What one filter's decoder is given. A new filter is a file with such a function and a row in registry.c. */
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
/* Room for a step on the way, apart from both. The decoder bounds `size`. */
uint8_t *h5q_stage_workspace(h5q_stage *stage, uint64_t size);
/* Record that the input is damaged, and return false. */
bool h5q_stage_reject(h5q_stage *stage, const char *problem);
/* The same, for problems that many decoders meet. */
bool h5q_stage_damaged(h5q_stage *stage);
bool h5q_stage_overflow(h5q_stage *stage);
bool h5q_stage_out_of_memory(h5q_stage *stage);
h5q_cursor h5q_stage_cursor(const h5q_stage *stage);
/* The filter's parameter, or 0 if it has fewer. */
uint32_t h5q_stage_value(const h5q_stage *stage, size_t index);
/* A big-endian field, as most third-party filters frame their data with. */
uint64_t h5q_big_uint(h5q_cursor *c, unsigned width);

h5q_filter_fn h5q_decode_deflate, h5q_decode_shuffle, h5q_decode_fletcher32, h5q_decode_nbit,
    h5q_decode_scale_offset;

/* A filter that rests on an optional library. All zero in a build without that library. */
typedef struct {
    bool (*load)(const h5q_filter *filter, h5q_error *err); /* must succeed before `decode` is called */
    h5q_filter_fn *decode;
} h5q_codec;

extern const h5q_codec h5q_szip, h5q_lzf, h5q_bzip2, h5q_blosc, h5q_blosc2, h5q_lz4, h5q_bitshuffle, h5q_zfp,
    h5q_zstd;

#endif
