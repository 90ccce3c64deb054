/* What one filter's decoder and encoder are given. A new filter is a file with such functions and a row in
 * registry.c. */
#ifndef H5Q_CORE_FILTER_FILTER_H
#define H5Q_CORE_FILTER_FILTER_H

#include "core/base/cursor.h"
#include "core/filter/encode.h"

typedef struct {
    const h5q_filter *filter;
    const char *name;
    h5q_span bytes;  /* the input; the filter sets it to its output */
    uint64_t limit;  /* the most that a decoder may produce */
    uint64_t offset; /* in the file, for messages */
    h5q_decoder *decoder;
    h5q_encoder *encoder; /* when encoding; its scratch is then the `decoder` */
    const h5q_type *type; /* when encoding: that of the chunk's elements */
    bool is_first;        /* when encoding: the input is still the chunk's elements */
    h5q_error *err;
} h5q_stage;

/* An encoder that returns false without an error declines, and the chunk skips the filter. */
typedef bool h5q_filter_fn(h5q_stage *stage);

/* Room for the output, apart from the input. Fails if `size` is past the limit. */
uint8_t *h5q_stage_output(h5q_stage *stage, uint64_t size);
/* Room for a step on the way, apart from both. The decoder bounds `size`. */
uint8_t *h5q_stage_workspace(h5q_stage *stage, uint64_t size);
/* Set the output of a decoder whose stream ended after `used` bytes of the input. Returns true. */
bool h5q_stage_finish(h5q_stage *stage, size_t used, h5q_span output);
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
void h5q_store_big(uint8_t *bytes, unsigned width, uint64_t value);

h5q_filter_fn h5q_decode_deflate, h5q_decode_shuffle, h5q_decode_fletcher32, h5q_decode_nbit,
    h5q_decode_scale_offset;
h5q_filter_fn h5q_encode_deflate, h5q_encode_shuffle, h5q_encode_fletcher32, h5q_encode_nbit,
    h5q_encode_scale_offset;

/* Completes the values that a user chose for a filter, as libhdf5's "set local" step does. */
enum { H5Q_MOST_FILTER_VALUES = 4096 };
typedef struct {
    const h5q_filtered_data *data;
    size_t count;
    uint32_t values[H5Q_MOST_FILTER_VALUES]; /* zero past `count` */
} h5q_fitting;

/* Returns what is wrong with the user's choice, or NULL. */
typedef const char *h5q_fit_fn(h5q_fitting *fitting);

h5q_fit_fn h5q_fit_deflate, h5q_fit_shuffle, h5q_fit_szip, h5q_fit_nbit, h5q_fit_scale_offset, h5q_fit_bzip2,
    h5q_fit_lzf, h5q_fit_blosc, h5q_fit_blosc2, h5q_fit_bitshuffle, h5q_fit_zfp, h5q_fit_zstd;

/* A filter that rests on an optional library. All zero in a build without that library. */
typedef struct {
    bool (*load)(const h5q_filter *filter, h5q_error *err); /* must succeed before the others are called */
    h5q_filter_fn *decode;
    h5q_filter_fn *encode;
} h5q_codec;

extern const h5q_codec h5q_szip, h5q_lzf, h5q_bzip2, h5q_blosc, h5q_blosc2, h5q_lz4, h5q_bitshuffle, h5q_zfp,
    h5q_zstd;

#endif
