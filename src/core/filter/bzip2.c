/* Filter 307: one bzip2 stream. */
#include "core/filter/filter.h"

enum { LARGEST_BLOCK = 9 }; /* in units of 100 kB */

#ifdef H5Q_LIBBZ2
#include "core/base/shared_library.h"

#include <bzlib.h>
#include <limits.h>

#define FUNCTIONS(F)                                                                                         \
    F(BZ2_bzDecompressInit) F(BZ2_bzDecompress) F(BZ2_bzDecompressEnd) F(BZ2_bzBuffToBuffCompress)
H5Q_SHARED_LIBRARY(bz2, H5Q_LIBBZ2, FUNCTIONS);

static bool load(const h5q_filter *filter, h5q_error *err) {
    (void)filter;
    return h5q_load_library(&bz2_library, err);
}

static bool decode(h5q_stage *stage) {
    h5q_span in = stage->bytes;
    unsigned room = (unsigned)h5q_min(stage->limit, UINT_MAX);
    uint8_t *out = h5q_stage_output(stage, room);
    if (!out) return false;
    bz_stream stream = {.next_in = (char *)in.data,
                        .avail_in = (unsigned)h5q_min(in.size, UINT_MAX),
                        .next_out = (char *)out,
                        .avail_out = room};
    if (bz2.BZ2_bzDecompressInit(&stream, 0, 0) != BZ_OK) return h5q_stage_out_of_memory(stage);
    int result = bz2.BZ2_bzDecompress(&stream);
    bz2.BZ2_bzDecompressEnd(&stream);
    if (result == BZ_MEM_ERROR) return h5q_stage_out_of_memory(stage);
    if (result == BZ_OK && stream.avail_out == 0) return h5q_stage_overflow(stage);
    if (result != BZ_STREAM_END) return h5q_stage_damaged(stage);
    return h5q_stage_finish(stage, stream.total_in_lo32, (h5q_span){out, room - stream.avail_out});
}

static bool encode(h5q_stage *stage) {
    h5q_span in = stage->bytes;
    uint64_t room = in.size + in.size / 100 + 600; /* as the library's manual asks */
    uint8_t *out = room <= UINT_MAX ? h5q_stage_output(stage, room) : NULL;
    if (!out) return false;
    unsigned size = (unsigned)room, block = h5q_stage_value(stage, 0);
    int result = bz2.BZ2_bzBuffToBuffCompress((char *)out, &size, (char *)in.data, (unsigned)in.size,
                                              block ? (int)block : LARGEST_BLOCK, 0, 0);
    if (result == BZ_MEM_ERROR) return h5q_stage_out_of_memory(stage);
    if (result == BZ_OK) stage->bytes = (h5q_span){out, size};
    return result == BZ_OK;
}

const h5q_codec h5q_bzip2 = {load, decode, encode};
#else
const h5q_codec h5q_bzip2 = {0};
#endif

const char *h5q_fit_bzip2(h5q_fitting *fitting) {
    bool is_sound = fitting->count == 0 || (fitting->values[0] >= 1 && fitting->values[0] <= LARGEST_BLOCK);
    return is_sound ? NULL : "the block size is not 1 to 9";
}
