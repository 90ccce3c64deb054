#include "core/type/packed_time.h"

#include "core/type/bit_field.h"

double h5q_load_packed_time(const h5q_type *type, const uint8_t *element) {
    int64_t seconds = (int32_t)h5q_get_field(type, element, 32, 32);
    int64_t microseconds = (int32_t)h5q_get_field(type, element, 0, 32);
    /* The sum is exact in a double, so the result is rounded only once. */
    return (double)(seconds * 1000000 + microseconds) / 1e6;
}

bool h5q_holds_long_time(const h5q_type *type) {
    if (type->type_class == H5Q_TIME) return type->size == 8 && type->precision == 64;
    for (size_t i = 0; type->type_class == H5Q_COMPOUND && i < type->member_count; i++)
        if (h5q_holds_long_time(type->members[i].type)) return true;
    return type->base && h5q_holds_long_time(type->base);
}

/* It has the range of a double. Its leading bit keeps it from being taken for one as it is stored. */
static const h5q_type packed_time = {.type_class = H5Q_FLOAT,
                                     .size = 8,
                                     .address = H5Q_NO_ADDRESS,
                                     .native = H5Q_FLOAT64,
                                     .is_signed = true,
                                     .precision = 64,
                                     .sign_position = 63,
                                     .exponent_position = 52,
                                     .exponent_bits = 11,
                                     .mantissa_bits = 52,
                                     .exponent_bias = 1023,
                                     .leading_bit = H5Q_LEADING_SET,
                                     .tag = "PyTables time"};

const h5q_type *h5q_with_packed_times(const h5q_type *type, h5q_arena *arena, h5q_error *err) {
    if (!h5q_holds_long_time(type)) return type;
    h5q_type *copy = h5q_arena_alloc(arena, sizeof *copy, err);
    if (!copy) return NULL;
    *copy = type->type_class == H5Q_TIME ? packed_time : *type;
    copy->order = type->order;
    if (type->base) copy->base = h5q_with_packed_times(type->base, arena, err);
    if (type->type_class == H5Q_COMPOUND) {
        h5q_member *members = h5q_arena_array(arena, type->member_count, sizeof *members, err);
        for (size_t i = 0; members && i < type->member_count; i++) {
            members[i] = type->members[i];
            members[i].type = h5q_with_packed_times(members[i].type, arena, err);
        }
        copy->members = members;
    }
    return h5q_ok(err) ? copy : NULL;
}
