/* Filter 32001: one Blosc buffer, whose header says all that decoding needs. */
#include "filter/filter.h"

#ifdef H5Q_LIBBLOSC
#include "base/shared_library.h"

#include <blosc.h>

#define FUNCTIONS(F) F(blosc_cbuffer_validate) F(blosc_decompress_ctx)
H5Q_SHARED_LIBRARY(blosc, H5Q_LIBBLOSC, FUNCTIONS);

static bool load(const h5q_filter *filter, h5q_error *err) {
    (void)filter;
    return h5q_load_library(&blosc_library, err);
}

enum { STORED_SIZE_AT = 12, THREADS = 1 };

static bool decode(h5q_stage *stage) {
    /* The library takes no input size: it believes the header. */
    h5q_cursor header = h5q_stage_cursor(stage), whole = header;
    h5q_skip(&header, STORED_SIZE_AT);
    size_t stored_size = h5q_u32(&header), size;
    const uint8_t *in = h5q_take(&whole, stored_size);
    if (!in) return false;
    if (blosc.blosc_cbuffer_validate(in, stored_size, &size) != 0) return h5q_stage_damaged(stage);
    uint8_t *out = h5q_stage_output(stage, size);
    if (!out) return false;
    if (blosc.blosc_decompress_ctx(in, out, size, THREADS) != (int)size) return h5q_stage_damaged(stage);
    stage->bytes = (h5q_span){out, size};
    return true;
}

const h5q_codec h5q_blosc = {load, decode};
#else
const h5q_codec h5q_blosc = {0};
#endif
