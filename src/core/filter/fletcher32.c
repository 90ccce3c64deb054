/* Filter 3: a checksum after the data. */
#include "core/base/checksum.h"
#include "core/filter/filter.h"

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

bool h5q_encode_fletcher32(h5q_stage *stage) {
    h5q_span in = stage->bytes;
    uint8_t *out = h5q_stage_output(stage, in.size + 4);
    if (!out) return false;
    memcpy(out, in.data, in.size);
    h5q_store_le(out + in.size, 4, h5q_fletcher32(in.data, in.size));
    stage->bytes = (h5q_span){out, in.size + 4};
    return true;
}
