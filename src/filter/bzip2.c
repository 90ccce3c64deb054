/* Filter 307: one bzip2 stream. */
#include "filter/filter.h"

#ifdef H5Q_LIBBZ2
#include "base/shared_library.h"

#include <bzlib.h>
#include <limits.h>

#define FUNCTIONS(F) F(BZ2_bzBuffToBuffDecompress)
H5Q_SHARED_LIBRARY(bz2, H5Q_LIBBZ2, FUNCTIONS);

static bool load(const h5q_filter *filter, h5q_error *err) {
    (void)filter;
    return h5q_load_library(&bz2_library, err);
}

static bool decode(h5q_stage *stage) {
    h5q_span in = stage->bytes;
    unsigned size = (unsigned)h5q_min(stage->limit, UINT_MAX);
    uint8_t *out = h5q_stage_output(stage, size);
    if (!out) return false;
    switch (bz2.BZ2_bzBuffToBuffDecompress((char *)out, &size, (char *)in.data,
                                           (unsigned)h5q_min(in.size, UINT_MAX), 0, 0)) {
    case BZ_OK: stage->bytes = (h5q_span){out, size}; return true;
    case BZ_OUTBUFF_FULL: return h5q_stage_overflow(stage);
    case BZ_MEM_ERROR: return h5q_stage_out_of_memory(stage);
    default: return h5q_stage_damaged(stage);
    }
}

const h5q_codec h5q_bzip2 = {load, decode};
#else
const h5q_codec h5q_bzip2 = {0};
#endif
