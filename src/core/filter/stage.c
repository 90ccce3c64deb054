/* The services that filter.h offers to every filter. */
#include "core/filter/filter.h"

bool h5q_stage_reject(h5q_stage *stage, const char *problem) {
    return h5q_fail(stage->err, H5Q_CORRUPT, stage->offset, "%s filter: %s", stage->name, problem);
}

bool h5q_stage_damaged(h5q_stage *stage) {
    return h5q_stage_reject(stage, "the stream is damaged");
}

bool h5q_stage_overflow(h5q_stage *stage) {
    return h5q_stage_reject(stage, "the data is larger than its chunk");
}

bool h5q_stage_out_of_memory(h5q_stage *stage) {
    return h5q_fail(stage->err, H5Q_NOMEM, H5Q_NO_ADDRESS, "%s filter: out of memory", stage->name);
}

uint8_t *h5q_stage_output(h5q_stage *stage, uint64_t size) {
    if (size > stage->limit) {
        h5q_stage_overflow(stage);
        return NULL;
    }
    h5q_buffer *buffers = stage->decoder->buffers;
    bool input_in_first = (uintptr_t)stage->bytes.data - (uintptr_t)buffers[0].data <= buffers[0].capacity;
    return h5q_buffer_reserve(&buffers[input_in_first], size, stage->err);
}

uint8_t *h5q_stage_workspace(h5q_stage *stage, uint64_t size) {
    return h5q_buffer_reserve(&stage->decoder->workspace, size, stage->err);
}

bool h5q_stage_finish(h5q_stage *stage, size_t used, h5q_span output) {
    for (size_t i = used; i < stage->bytes.size; i++)
        stage->decoder->has_leftovers |= stage->bytes.data[i] != 0;
    stage->bytes = output;
    return true;
}

h5q_cursor h5q_stage_cursor(const h5q_stage *stage) {
    return (h5q_cursor){.bytes = stage->bytes.data,
                        .size = stage->bytes.size,
                        .origin = stage->offset,
                        .what = stage->name,
                        .err = stage->err};
}

uint32_t h5q_stage_value(const h5q_stage *stage, size_t index) {
    return index < stage->filter->value_count ? stage->filter->values[index] : 0;
}

uint64_t h5q_big_uint(h5q_cursor *c, unsigned width) {
    return __builtin_bswap64(h5q_uint(c, width)) >> (64 - 8 * width);
}

void h5q_store_big(uint8_t *bytes, unsigned width, uint64_t value) {
    h5q_store_le(bytes, width, __builtin_bswap64(value) >> (64 - 8 * width));
}
