/* Filter 3: a checksum after the data. */
#include "base/checksum.h"
#include "filter/filter.h"

bool h5q_decode_fletcher32(h5q_stage *stage) {
    if (stage->bytes.size < 4) return h5q_stage_reject(stage, "the checksum is missing");
    stage->bytes.size -= 4;
    uint32_t stored = (uint32_t)h5q_load_le(stage->bytes.data + stage->bytes.size, 4);
    uint32_t computed = h5q_fletcher32(stage->bytes.data, stage->bytes.size);
    /* Before 1.6.3, little-endian writers swapped the bytes within each half. */
    uint32_t legacy = (computed & 0x00ff00ff) << 8 | (computed >> 8 & 0x00ff00ff);
    return h5q_checksums_match(stored, computed) || stored == legacy ||
           h5q_stage_reject(stage, "wrong checksum");
}
