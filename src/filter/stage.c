/* The services that filter.h offers to every decoder. */
#include "filter/filter.h"

bool h5q_stage_reject(h5q_stage *stage, const char *problem) {
    return h5q_fail(stage->err, H5Q_CORRUPT, stage->offset, "%s filter: %s", stage->name, problem);
}

uint8_t *h5q_stage_output(h5q_stage *stage, uint64_t size) {
    if (size > stage->limit) {
        h5q_stage_reject(stage, "the data is larger than its chunk");
        return NULL;
    }
    h5q_buffer *buffers = stage->decoder->buffers;
    bool input_in_first = (uintptr_t)stage->bytes.data - (uintptr_t)buffers[0].data <= buffers[0].capacity;
    return h5q_buffer_reserve(&buffers[input_in_first], size, stage->err);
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
