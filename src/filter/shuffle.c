/* Filter 2: byte j of every element is stored together, as plane j. */
#include "filter/filter.h"

/* Inlined with a constant size, this loop is one that compilers vectorise. */
static inline void interleave(uint8_t *restrict out, const uint8_t *restrict planes, size_t count,
                              size_t size) {
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < size; j++) out[i * size + j] = planes[j * count + i];
}

bool h5q_decode_shuffle(h5q_stage *stage) {
    size_t size = h5q_stage_value(stage, 0);
    if (size == 0) return h5q_stage_reject(stage, "the element size is missing");
    h5q_span in = stage->bytes;
    size_t count = in.size / size;
    if (size == 1 || count <= 1) return true;
    uint8_t *out = h5q_stage_output(stage, in.size);
    if (!out) return false;
    switch (size) {
    case 2: interleave(out, in.data, count, 2); break;
    case 4: interleave(out, in.data, count, 4); break;
    case 8: interleave(out, in.data, count, 8); break;
    default: interleave(out, in.data, count, size);
    }
    memcpy(out + count * size, in.data + count * size, in.size % size);
    stage->bytes.data = out;
    return true;
}
