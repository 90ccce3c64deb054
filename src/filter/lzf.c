/* Filter 32000: a bare LZF stream. */
#include "filter/filter.h"

#ifdef H5Q_LIBLZF
#include "base/shared_library.h"

#include <errno.h>
#include <limits.h>
#include <lzf.h>

#define FUNCTIONS(F) F(lzf_decompress)
H5Q_SHARED_LIBRARY(lzf, H5Q_LIBLZF, FUNCTIONS);

static bool load(const h5q_filter *filter, h5q_error *err) {
    (void)filter;
    return h5q_load_library(&lzf_library, err);
}

static bool decode(h5q_stage *stage) {
    h5q_span in = stage->bytes;
    /* liblzf reads the first byte before it looks at the size. */
    if (in.size == 0 || in.size > UINT_MAX) return h5q_stage_damaged(stage);
    unsigned room = (unsigned)h5q_min(stage->limit, UINT_MAX);
    uint8_t *out = h5q_stage_output(stage, room);
    if (!out) return false;
    unsigned size = lzf.lzf_decompress(in.data, (unsigned)in.size, out, room);
    if (size == 0) return errno == E2BIG ? h5q_stage_overflow(stage) : h5q_stage_damaged(stage);
    stage->bytes = (h5q_span){out, size};
    return true;
}

const h5q_codec h5q_lzf = {load, decode};
#else
const h5q_codec h5q_lzf = {0};
#endif
