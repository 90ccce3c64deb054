#include "format/message/pipeline.h"

enum { MOST_FILTERS = 32, FIRST_NAMED_ID = 256 };

static bool decode_filter(h5q_cursor *c, h5q_arena *arena, unsigned version, h5q_filter *filter) {
    filter->id = h5q_u16(c);
    size_t name_size = version == 1 || filter->id >= FIRST_NAMED_ID ? h5q_u16(c) : 0;
    filter->optional = h5q_u16(c) & 1;
    filter->value_count = h5q_u16(c);
    const uint8_t *name = h5q_take(c, name_size);
    if (!name || !h5q_has(c, filter->value_count, 4)) return false;
    filter->name = h5q_arena_copy(arena, name, name_size, c->err);
    uint32_t *values = h5q_arena_array(arena, filter->value_count, sizeof *values, c->err);
    for (size_t i = 0; values && i < filter->value_count; i++) values[i] = h5q_u32(c);
    filter->values = values;
    if (version == 1 && filter->value_count % 2) h5q_skip(c, 4);
    return h5q_ok(c->err);
}

const h5q_filter *h5q_decode_pipeline(h5q_cursor *c, h5q_arena *arena, size_t *count) {
    unsigned version = h5q_version_byte(c, 1, 2);
    *count = h5q_u8(c);
    if (version == 1) h5q_skip(c, 6);
    if (!h5q_need(c, *count <= MOST_FILTERS, "more than 32 filters")) return NULL;
    h5q_filter *filters = h5q_arena_array(arena, *count, sizeof *filters, c->err);
    for (size_t i = 0; filters && i < *count; i++)
        if (!decode_filter(c, arena, version, &filters[i])) return NULL;
    return filters;
}
