#include "cli/ddl/data/refills.h"

#include "core/base/checked.h"
#include "toolkit/text/element.h"

enum { BUFFER_BYTES = 32 << 20 };

/* The room that an element takes in h5dump's buffer, where it has the layout of a C type. */
typedef struct {
    uint64_t size, alignment;
} memory_layout;

static uint64_t round_up(uint64_t size, uint64_t multiple) {
    return size % multiple ? h5q_add(size, multiple - size % multiple) : size;
}

static memory_layout layout_of_scalar(uint64_t size) {
    return (memory_layout){size, size};
}

/* A float goes by its stored size, whatever its fields need, and the small ones become C's float. */
static memory_layout layout_of_float(const h5q_type *type) {
    uint64_t size = sizeof(float);
    while (size < type->size && size < sizeof(long double)) size *= 2;
    return layout_of_scalar(size);
}

static memory_layout layout_of_reference(const h5q_type *type) {
    enum { REGION_BYTES = 12, ANY_BYTES = 64 }; /* libhdf5's hdset_reg_ref_t and H5R_ref_t */
    switch (type->reference_form) {
    case H5Q_OLD_OBJECT_REF: return layout_of_scalar(sizeof(uint64_t));
    case H5Q_OLD_REGION_REF: return (memory_layout){REGION_BYTES, 1};
    default: return (memory_layout){ANY_BYTES, sizeof(uint64_t)};
    }
}

static memory_layout layout_of(const h5q_type *type);

static memory_layout layout_of_compound(const h5q_type *type) {
    memory_layout whole = {0, 1};
    for (size_t i = 0; i < type->member_count; i++) {
        memory_layout member = layout_of(type->members[i].type);
        whole.size = h5q_add(round_up(whole.size, member.alignment), member.size);
        whole.alignment = h5q_max(whole.alignment, member.alignment);
    }
    whole.size = round_up(whole.size, whole.alignment);
    return whole;
}

static memory_layout layout_of_several(const h5q_type *type, uint64_t count) {
    memory_layout one = layout_of(type);
    return (memory_layout){h5q_mul(count, one.size), one.alignment};
}

static memory_layout layout_of(const h5q_type *type) {
    switch (type->type_class) {
    case H5Q_FLOAT: return layout_of_float(type);
    case H5Q_COMPOUND: return layout_of_compound(type);
    case H5Q_REFERENCE: return layout_of_reference(type);
    case H5Q_ARRAY: return layout_of_several(type->base, h5q_product(type->dims, type->rank));
    case H5Q_COMPLEX: return layout_of_several(type->base, 2);
    case H5Q_SEQUENCE: return (memory_layout){sizeof(size_t) + sizeof(void *), sizeof(void *)};
    case H5Q_OPAQUE: return (memory_layout){type->size, 1};
    case H5Q_STRING:
        return type->is_variable ? layout_of_scalar(sizeof(char *)) : (memory_layout){type->size, 1};
    default: return layout_of_scalar(h5q_max(h5q_size_of_native(type->native), 1));
    }
}

/* The buffer takes as many whole dimensions as fit, from the last, and then a part of one more. */
refill_pattern refills_of(const h5q_type *type, const h5q_shape *shape) {
    if (shape->rank < 2 || shape->elements == 0) return NO_REFILLS;
    uint64_t room = h5q_max(BUFFER_BYTES / h5q_max(layout_of(type).size, 1), 1), inner = 1;
    for (unsigned d = shape->rank; d--; inner *= shape->dims[d]) {
        uint64_t fitting = room / inner;
        if (fitting < shape->dims[d]) return (refill_pattern){inner * shape->dims[d], inner * fitting};
    }
    return NO_REFILLS;
}

uint64_t next_refill(refill_pattern pattern, uint64_t ordinal) {
    uint64_t within = ordinal % pattern.period;
    return ordinal - within + h5q_min(round_up(within, pattern.step), pattern.period);
}
