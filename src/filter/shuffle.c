/* Filter 2: byte j of every element is stored together, as plane j. */
#include "filter/filter.h"
#include "filter/unshuffle.h"

bool h5q_decode_shuffle(h5q_stage *stage) {
    size_t size = h5q_stage_value(stage, 0);
    if (size == 0) return h5q_stage_reject(stage, "the element size is missing");
    if (size == 1 || stage->bytes.size / size <= 1) return true;
    uint8_t *out = h5q_stage_output(stage, stage->bytes.size);
    if (!out) return false;
    h5q_unshuffle(out, stage->bytes, size);
    stage->bytes.data = out;
    return true;
}
