#include "core/format/message/pipeline.h"

#include "core/format/message/expect.h"

static bool decode_filter(const h5q_address_space *space, h5q_cursor *c, h5q_arena *arena, unsigned version,
                          h5q_filter *filter) {
    filter->id = h5q_u16(c);
    size_t name_size = version == 1 || filter->id >= H5Q_FIRST_THIRD_PARTY_FILTER ? h5q_u16(c) : 0;
    filter->optional = h5q_u16(c) & H5Q_FILTER_IS_OPTIONAL;
    filter->value_count = h5q_u16(c);
    /* With another size it is unknown whether the values follow at once or after padding. */
    h5q_need(c, version > 1 || name_size % H5Q_PIPELINE_1_ALIGNMENT == 0,
             "the size of a filter's name is not a multiple of 8");
    const uint8_t *name = h5q_take(c, name_size);
    if (!name || !h5q_has(c, filter->value_count, sizeof(uint32_t))) return false;
    filter->name = h5q_arena_copy(arena, name, name_size, c->err);
    if (name_size && !memchr(name, 0, name_size))
        h5q_warn_of(space, c, "the name of filter %u has no NUL", filter->id);

    uint32_t *values = h5q_arena_array(arena, filter->value_count, sizeof *values, c->err);
    for (size_t i = 0; values && i < filter->value_count; i++) values[i] = h5q_u32(c);
    filter->values = values;
    if (version == 1 && filter->value_count % 2) h5q_skip(c, sizeof *values);
    return h5q_ok(c->err);
}

const h5q_filter *h5q_decode_filters(const h5q_address_space *space, h5q_cursor *c, h5q_arena *arena,
                                     size_t *count) {
    unsigned version = h5q_version_byte(c, 1, H5Q_NEWEST_PIPELINE);
    *count = h5q_u8(c);
    if (version == 1) h5q_skip(c, H5Q_PIPELINE_1_RESERVED);
    if (!h5q_need(c, *count <= H5Q_LONGEST_PIPELINE, "more than 32 filters")) return NULL;
    h5q_filter *filters = h5q_arena_array(arena, *count, sizeof *filters, c->err);
    for (size_t i = 0; filters && i < *count; i++)
        if (!decode_filter(space, c, arena, version, &filters[i])) return NULL;
    return filters;
}
