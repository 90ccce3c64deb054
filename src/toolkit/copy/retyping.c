#include "toolkit/copy/retyping.h"

#include "core/base/checked.h"
#include "h5quill_write.h"

static const h5q_type *native_twin(const h5q_type *type, h5q_arena *arena, size_t *alignment, h5q_error *err);

static const h5q_type *native_number(const h5q_type *type) {
    if (type->native == H5Q_RAW) return type;
    const h5q_type *native = h5q_type_of(type->native);
    bool is_wider = type->type_class == H5Q_FLOAT ? type->mantissa_bits > native->mantissa_bits ||
                                                        type->exponent_bits > native->exponent_bits
                                                  : type->precision > native->precision;
    return is_wider ? type : native;
}

static void lay_out_members(h5q_type *twin, h5q_member *members, h5q_arena *arena, size_t *alignment,
                            h5q_error *err) {
    twin->size = 0;
    for (size_t i = 0; i < twin->member_count; i++) {
        size_t member_alignment;
        members[i].type = native_twin(members[i].type, arena, &member_alignment, err);
        members[i].offset = h5q_round_up(twin->size, member_alignment);
        twin->size = members[i].offset + members[i].type->size;
        *alignment = h5q_max(*alignment, member_alignment);
    }
    twin->size = h5q_round_up(twin->size, *alignment);
}

static void convert_enum_values(const h5q_type *type, h5q_type *twin, h5q_member *members, h5q_arena *arena,
                                h5q_error *err) {
    const h5q_type *base = twin->base;
    *twin = *base;
    twin->type_class = H5Q_ENUM;
    twin->base = base;
    twin->members = members;
    twin->member_count = type->member_count;
    for (size_t i = 0; i < type->member_count && base != type->base; i++) {
        void *value = h5q_arena_alloc(arena, base->size, err);
        if (!value) return;
        h5q_convert(type->base, members[i].value, type->size, 1, base->native, value, NULL);
        members[i].value = value;
    }
}

/* On failure it is `type`. */
static const h5q_type *native_twin(const h5q_type *type, h5q_arena *arena, size_t *alignment,
                                   h5q_error *err) {
    *alignment = 1;
    if (type->type_class == H5Q_INTEGER || type->type_class == H5Q_FLOAT) {
        const h5q_type *number = native_number(type);
        if (h5q_is_power_of_two(number->size)) *alignment = number->size;
        return number;
    }
    if (!type->base && !type->member_count) return type;
    h5q_type *twin = (void *)h5q_arena_copy(arena, type, sizeof *type, err);
    h5q_member *members =
        (void *)h5q_arena_copy(arena, type->members, type->member_count * sizeof *members, err);
    if (!h5q_ok(err)) return type;
    twin->members = members;
    if (type->base) {
        twin->base = native_twin(type->base, arena, alignment, err);
        twin->size = type->size / type->base->size * twin->base->size;
    }
    if (type->type_class == H5Q_COMPOUND) lay_out_members(twin, members, arena, alignment, err);
    if (type->type_class == H5Q_ENUM) convert_enum_values(type, twin, members, arena, err);
    return h5q_ok(err) ? twin : type;
}

bool h5q_start_retyping(h5q_retyping *r, const h5q_type *type, h5q_error *err) {
    *r = (h5q_retyping){.arena.budget = UINT64_MAX};
    if (type->indirect || type->address != H5Q_NO_ADDRESS) return true;
    size_t alignment;
    r->type = native_twin(type, &r->arena, &alignment, err);
    /* Single bytes are the same in either order, but their type still names one. */
    if (h5q_ok(err) && (!h5q_same_type(type, r->type) || type->order != r->type->order))
        r->plan = h5q_plan_conversion(type, r->type, err);
    return h5q_ok(err);
}

const void *h5q_retype(h5q_retyping *r, const void *values, size_t count, h5q_error *err) {
    if (!r->plan || !values || count == 0) return values;
    uint64_t size = h5q_mul(count, r->type->size);
    uint8_t *converted = h5q_buffer_reserve(&r->values, size, err);
    if (!converted) return NULL;
    memset(converted, 0, size); /* for the gaps between members */
    h5q_run_conversion(r->plan, values, converted, count);
    return converted;
}

void h5q_end_retyping(h5q_retyping *r) {
    h5q_free_conversion_plan(r->plan);
    h5q_arena_free(&r->arena);
    h5q_buffer_free(&r->values);
    *r = (h5q_retyping){0};
}
