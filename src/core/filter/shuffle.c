/* Filter 2: byte j of every element is stored together, as plane j. */
#include "core/filter/filter.h"
#include "core/filter/unshuffle.h"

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

const char *h5q_fit_shuffle(h5q_fitting *fitting) {
    fitting->values[0] = (uint32_t)fitting->data->type->size;
    fitting->count = 1;
    return NULL;
}

bool h5q_encode_shuffle(h5q_stage *stage) {
    size_t size = h5q_stage_value(stage, 0);
    if (size == 0) return false; /* libhdf5 leaves it out for variable-length types */
    if (size == 1) return true;
    uint8_t *out = h5q_stage_output(stage, stage->bytes.size);
    if (!out) return false;
    h5q_shuffle(out, stage->bytes, size);
    stage->bytes.data = out;
    return true;
}
