#include "core/write/types.h"

#include "core/base/checksum.h"
#include "core/base/muting.h"
#include "core/format/encoders.h"
#include "core/format/message/datatype.h"
#include "core/format/message/encoders.h"
#include "core/model/options.h"

#include <assert.h>
#include <float.h>
#include <limits.h>

/* ---- The types of C ---- */

#define NUMBER(name, type)                                                                                   \
    .size = sizeof(type), .address = H5Q_NO_ADDRESS, .native = (name), .is_native = true,                    \
    .order = H5Q_HOST_ORDER
#define INTEGER(name, type, has_sign)                                                                        \
    [name] = {.type_class = H5Q_INTEGER,                                                                     \
              NUMBER(name, type),                                                                            \
              .is_signed = (has_sign),                                                                       \
              .precision = CHAR_BIT * sizeof(type)}

/* Of these formats, only the x87's, with its 64 digits, stores its leading bit. */
#define MANTISSA_BITS(digits) ((digits) == 64 ? 64 : (digits)-1)
#define EXPONENT_BITS(most) ((most) == FLT_MAX_EXP ? 8 : (most) == DBL_MAX_EXP ? 11 : 15)
#define FLOAT(name, type, digits, most)                                                                      \
    [name] = {.type_class = H5Q_FLOAT,                                                                       \
              NUMBER(name, type),                                                                            \
              .is_signed = true,                                                                             \
              .precision = MANTISSA_BITS(digits) + EXPONENT_BITS(most) + 1,                                  \
              .sign_position = MANTISSA_BITS(digits) + EXPONENT_BITS(most),                                  \
              .exponent_position = MANTISSA_BITS(digits),                                                    \
              .exponent_bits = EXPONENT_BITS(most),                                                          \
              .mantissa_bits = MANTISSA_BITS(digits),                                                        \
              .exponent_bias = (most)-1,                                                                     \
              .leading_bit = (digits) == 64 ? H5Q_LEADING_STORED : H5Q_LEADING_IMPLIED}

static const h5q_type c_types[H5Q_TEXT + 1] = {
    INTEGER(H5Q_INT8, int8_t, true),
    INTEGER(H5Q_INT16, int16_t, true),
    INTEGER(H5Q_INT32, int32_t, true),
    INTEGER(H5Q_INT64, int64_t, true),
    INTEGER(H5Q_UINT8, uint8_t, false),
    INTEGER(H5Q_UINT16, uint16_t, false),
    INTEGER(H5Q_UINT32, uint32_t, false),
    INTEGER(H5Q_UINT64, uint64_t, false),
    FLOAT(H5Q_FLOAT32, float, FLT_MANT_DIG, FLT_MAX_EXP),
    FLOAT(H5Q_FLOAT64, double, DBL_MANT_DIG, DBL_MAX_EXP),
    FLOAT(H5Q_LONG_DOUBLE, long double, LDBL_MANT_DIG, LDBL_MAX_EXP),
    [H5Q_TEXT] = {.type_class = H5Q_STRING,
                  .size = H5Q_VARIABLE_SIZE,
                  .address = H5Q_NO_ADDRESS,
                  .indirect = true,
                  .is_variable = true,
                  .is_utf8 = true,
                  .base = &c_types[H5Q_UINT8]},
};

const h5q_type *h5q_type_of(h5q_native native) {
    return native > H5Q_RAW && native <= H5Q_TEXT ? &c_types[native] : NULL;
}

/* ---- The caller's types ---- */

/* The bytes of a variable or reference type, which holds one address; 0 for any other type. */
static size_t indirect_size(const h5q_type *type, unsigned offset_size) {
    static const size_t reference_sizes[] = {[H5Q_OLD_OBJECT_REF] = H5Q_OLD_OBJECT_REF_SIZE,
                                             [H5Q_OLD_REGION_REF] = H5Q_OLD_REGION_REF_SIZE,
                                             [H5Q_ANY_REF] = H5Q_ANY_REF_SIZE};
    if (h5q_type_is_variable(type)) return H5Q_VARIABLE_SIZE - H5Q_NEW_OFFSET_SIZE + offset_size;
    if (type->type_class != H5Q_REFERENCE || type->reference_form > H5Q_ANY_REF) return 0;
    return reference_sizes[type->reference_form] - H5Q_NEW_OFFSET_SIZE + offset_size;
}

bool h5q_check_handle_room(const h5q_type *type, h5q_error *err) {
    enum { NARROWEST_OFFSET = 2 };
    return h5q_require(err, type->size >= indirect_size(type, NARROWEST_OFFSET),
                       "a variable-length type or a reference is too small");
}

/* Each member moves by as much as those that lie before it have grown. */
static void move_members(const h5q_type *given, h5q_type *copy, h5q_member *members) {
    for (size_t i = 0; i < given->member_count; i++) {
        size_t growth = members[i].type->size - given->members[i].type->size; /* wraps if it shrank */
        copy->size += growth;
        for (size_t later = 0; growth && later < given->member_count; later++)
            if (given->members[later].offset > given->members[i].offset) members[later].offset += growth;
    }
}

/* A copy of a type that could be encoded, with the file's sizes if `resizes` is set. Only its sizes and
 * offsets outlive the call, as its names and dimensions are still the caller's. */
static const h5q_type *copy_layout(h5q_workspace work, const h5q_type *given, bool resizes, h5q_error *err) {
    h5q_type *copy =
        h5q_check_handle_room(given, err) ? h5q_keep(work.arena, given, sizeof *given, err) : NULL;
    if (!copy) return NULL;
    size_t size_in_file = indirect_size(given, h5q_offset_size(work.scratch));
    if (resizes && size_in_file) copy->size = size_in_file;
    if (given->type_class == H5Q_SEQUENCE || given->type_class == H5Q_ARRAY) {
        copy->base = copy_layout(work, given->base, resizes, err);
        if (!copy->base) return NULL;
        if (given->type_class == H5Q_ARRAY) copy->size = given->size / given->base->size * copy->base->size;
    }
    if (given->type_class == H5Q_COMPOUND) {
        h5q_member *members =
            h5q_keep(work.arena, given->members, given->member_count * sizeof *members, err);
        for (size_t i = 0; i < given->member_count && h5q_ok(err); i++)
            members[i].type = copy_layout(work, given->members[i].type, resizes, err);
        if (!h5q_ok(err)) return NULL;
        copy->members = members;
        move_members(given, copy, members);
    }
    return copy;
}

static void note_warning(void *err, const h5q_error *warning) {
    h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "%s", warning->what);
}

/* The reader knows the format's rules, so a type is sound if it reads back without a warning. */
static const h5q_type *read_back(h5q_workspace work, h5q_span message, h5q_error *err) {
    h5q_error fault;
    h5q_options options = {.size = sizeof options,
                           .threads = 1,
                           .warn = note_warning,
                           .warn_context = h5q_clear(&fault)},
                full;
    h5q_complete_options(&options, &full, err);
    h5q_address_space space = {
        .options = &full,
        .info = {.offset_size = h5q_offset_size(work.scratch), .length_size = h5q_length_size(work.scratch)}};
    h5q_cursor c = h5q_cursor_at(&space, 0, message, "datatype", &fault);
    bool *muted = h5q_mute_warnings(NULL);
    const h5q_type *type = h5q_decode_datatype(&space, &c, false, work.arena);
    h5q_mute_warnings(muted);
    if (h5q_ok(&fault)) return type;
    h5q_set_error(err, fault.code == H5Q_NOMEM ? H5Q_NOMEM : H5Q_INVALID, H5Q_NO_ADDRESS, "%s", fault.what);
    return NULL;
}

/* The result lies in the workspace's scratch. */
static h5q_span encode(h5q_workspace work, const h5q_type *type, h5q_error *err) {
    work.scratch->size = 0;
    h5q_encode_datatype(work.scratch, type);
    if (work.scratch->size > H5Q_LARGEST_MESSAGE)
        h5q_set_error(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                      "it takes more than the 65535 bytes of a message");
    if (!h5q_ok(err)) h5q_explain(err, "datatype");
    return h5q_image_bytes(work.scratch);
}

static h5q_span keep_span(h5q_workspace work, h5q_span span, h5q_error *err) {
    return (h5q_span){h5q_keep(work.arena, span.data, span.size, err), span.size};
}

static const h5q_declared_type *add_type(h5q_workspace work, const h5q_type *given, h5q_span key,
                                         h5q_error *err) {
    h5q_declared_type type = {.key = keep_span(work, key, err)};
    type.given = copy_layout(work, given, false, err);
    const h5q_type *resized = copy_layout(work, given, true, err);
    if (h5q_ok(err)) type.message = keep_span(work, encode(work, resized, err), err);
    if (h5q_ok(err)) type.stored = read_back(work, type.message, err);
    return h5q_ok(err) ? h5q_keep(work.arena, &type, sizeof type, err) : NULL;
}

const h5q_declared_type *h5q_declare_type(h5q_workspace work, h5q_map *known, const h5q_type *given,
                                          h5q_error *err) {
    assert(work.scratch->err == err);
    h5q_span key = encode(work, given, err);
    if (!h5q_ok(err)) return NULL;
    for (uint64_t hash = h5q_lookup3(key.data, key.size);; hash++) {
        const h5q_declared_type *type = h5q_map_pointer(known, key.size, hash);
        if (type && memcmp(type->key.data, key.data, key.size) != 0) continue;
        if (type) return type;
        type = add_type(work, given, key, err);
        return type && h5q_map_put(known, key.size, hash, (uintptr_t)type, err) ? type : NULL;
    }
}
