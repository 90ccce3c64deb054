#include "core/type/variable_bytes.h"

#include "core/format/indirect.h"

static bool is_variable(const h5q_type *type) {
    return type->is_variable || type->type_class == H5Q_SEQUENCE;
}

static inline uint64_t bytes_of_value(const h5q_type *type, const uint8_t *element) {
    return (uint64_t)h5q_decode_variable(type, element).count * type->base->size;
}

uint64_t h5q_variable_bytes(const h5q_type *type, const uint8_t *element) {
    if (!type->indirect) return 0;
    if (is_variable(type)) return bytes_of_value(type, element);
    uint64_t bytes = 0;
    for (size_t at = 0; type->type_class == H5Q_ARRAY && at < type->size; at += type->base->size)
        bytes = h5q_add(bytes, h5q_variable_bytes(type->base, element + at));
    for (size_t i = 0; i < type->member_count; i++)
        bytes = h5q_add(bytes, h5q_variable_bytes(type->members[i].type, element + type->members[i].offset));
    return bytes;
}

size_t h5q_count_within(const h5q_type *type, const uint8_t *elements, size_t count, uint64_t most) {
    if (!type->indirect) return count;
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++, elements += type->size) {
        total = h5q_add(total, is_variable(type) ? bytes_of_value(type, elements)
                                                 : h5q_variable_bytes(type, elements));
        if (total > most) return h5q_max(i, 1);
    }
    return count;
}
