/* The public calls that describe types. They only fill in a struct; whatever takes the type checks it. */
#include "core/base/checked.h"
#include "h5quill_write.h"

h5q_type h5q_string_type(size_t size) {
    if (size == 0) return *h5q_type_of(H5Q_TEXT);
    return (h5q_type){.type_class = H5Q_STRING,
                      .size = size,
                      .address = H5Q_NO_ADDRESS,
                      .is_utf8 = true,
                      .padding = H5Q_NULL_PADDED};
}

h5q_type h5q_compound_type(size_t size, const h5q_member *members, size_t count) {
    h5q_type type = {.type_class = H5Q_COMPOUND,
                     .size = size,
                     .address = H5Q_NO_ADDRESS,
                     .member_count = count,
                     .members = members};
    for (size_t i = 0; i < count; i++) type.indirect |= members[i].type && members[i].type->indirect;
    return type;
}

h5q_type h5q_enum_type(const h5q_type *base, const h5q_member *members, size_t count) {
    h5q_type type = *base;
    type.type_class = H5Q_ENUM;
    type.address = H5Q_NO_ADDRESS;
    type.base = base;
    type.member_count = count;
    type.members = members;
    return type;
}

h5q_type h5q_array_type(const h5q_type *base, unsigned rank, const uint64_t *dims) {
    return (h5q_type){.type_class = H5Q_ARRAY,
                      .size = h5q_mul(h5q_product(dims, rank), base->size),
                      .address = H5Q_NO_ADDRESS,
                      .indirect = base->indirect,
                      .base = base,
                      .rank = rank,
                      .dims = dims};
}

h5q_type h5q_sequence_type(const h5q_type *base) {
    return (h5q_type){.type_class = H5Q_SEQUENCE,
                      .size = H5Q_VARIABLE_SIZE,
                      .address = H5Q_NO_ADDRESS,
                      .indirect = true,
                      .base = base};
}

h5q_type h5q_reference_type(h5q_reference_form form) {
    size_t size = H5Q_ANY_REF_SIZE;
    if (form == H5Q_OLD_OBJECT_REF) size = H5Q_OLD_OBJECT_REF_SIZE;
    if (form == H5Q_OLD_REGION_REF) size = H5Q_OLD_REGION_REF_SIZE;
    return (h5q_type){.type_class = H5Q_REFERENCE,
                      .size = size,
                      .address = H5Q_NO_ADDRESS,
                      .indirect = true,
                      .reference_form = form};
}
