#include "core/format/message/datatype.h"
#include "core/format/message/encoders.h"

enum { OLDEST = 1, DEEPEST = 1024 };

/* The fields before the properties. A type's version is at least that of each type in it. */
typedef struct {
    unsigned version;
    uint64_t bits;
} type_prefix;

static unsigned encode_type(h5q_image *out, const h5q_type *t, unsigned depth);

static type_prefix encode_number(h5q_image *out, const h5q_type *t) {
    h5q_require(out->err, t->order <= (t->type_class == H5Q_FLOAT ? H5Q_VAX_ORDER : H5Q_BIG_ENDIAN),
                "unknown byte order");
    type_prefix prefix = {OLDEST, t->order == H5Q_LITTLE_ENDIAN ? 0 : H5Q_TYPE_BIG_ENDIAN};
    if (t->type_class != H5Q_TIME) {
        if (t->pads_low) prefix.bits |= H5Q_TYPE_PADS_LOW;
        if (t->pads_high) prefix.bits |= H5Q_TYPE_PADS_HIGH;
        h5q_put_u16(out, t->bit_offset);
    }
    if (t->type_class == H5Q_INTEGER && t->is_signed) prefix.bits |= H5Q_TYPE_SIGNED;
    h5q_put_u16(out, t->precision);
    return prefix;
}

static type_prefix encode_float(h5q_image *out, const h5q_type *t) {
    h5q_require(out->err, t->leading_bit <= H5Q_LEADING_IMPLIED && t->sign_position <= UINT8_MAX,
                "bad fields in a float");
    type_prefix prefix = encode_number(out, t);
    if (t->order == H5Q_VAX_ORDER) {
        prefix.version = H5Q_PACKED_DATATYPE;
        prefix.bits |= H5Q_TYPE_VAX_ORDER;
    }
    if (t->pads_inside) prefix.bits |= H5Q_TYPE_PADS_INSIDE;
    prefix.bits |= (unsigned)t->leading_bit << H5Q_TYPE_LEADING_SHIFT | t->sign_position
                                                                            << H5Q_TYPE_SIGN_SHIFT;
    h5q_put_u8(out, t->exponent_position);
    h5q_put_u8(out, t->exponent_bits);
    h5q_put_u8(out, t->mantissa_position);
    h5q_put_u8(out, t->mantissa_bits);
    h5q_put_u32(out, t->exponent_bias);
    return prefix;
}

static unsigned text_bits(h5q_image *out, const h5q_type *t) {
    h5q_require(out->err, t->padding <= H5Q_SPACE_PADDED, "unknown string padding");
    return (unsigned)t->padding | (unsigned)(t->is_utf8 ? H5Q_UTF8 : H5Q_ASCII) << H5Q_NIBBLE;
}

static type_prefix encode_string(h5q_image *out, const h5q_type *t, unsigned depth) {
    static const h5q_type character = {.type_class = H5Q_INTEGER, .size = 1, .precision = 8};
    if (!t->is_variable) return (type_prefix){OLDEST, text_bits(out, t)};
    unsigned version = encode_type(out, t->base ? t->base : &character, depth);
    return (type_prefix){version, H5Q_VARIABLE_STRING | text_bits(out, t) << H5Q_NIBBLE};
}

static type_prefix encode_opaque(h5q_image *out, const h5q_type *t) {
    size_t start = out->size;
    if (t->tag) h5q_put_text(out, t->tag);
    h5q_pad(out, start, H5Q_TYPE_NAME_ALIGNMENT);
    h5q_require(out->err, out->size - start <= H5Q_TYPE_TAG_SIZE, "an opaque tag is longer than 248 bytes");
    return (type_prefix){OLDEST, out->size - start};
}

static type_prefix encode_reference(h5q_image *out, const h5q_type *t) {
    h5q_require(out->err, t->reference_form <= H5Q_ANY_REF, "unknown form of reference");
    if (t->reference_form != H5Q_ANY_REF) return (type_prefix){OLDEST, t->reference_form};
    /* HDF5 1.10 can open a file with the early version, though not read these values. */
    unsigned version = t->has_early_version ? OLDEST : H5Q_ANY_REFERENCE_DATATYPE;
    return (type_prefix){version, H5Q_ANY_REF | H5Q_REFERENCE_ENCODING << H5Q_NIBBLE};
}

static bool has_members(h5q_image *out, const h5q_type *t) {
    h5q_require(out->err, t->member_count <= H5Q_TYPE_MEMBER_COUNT, "it has more than 65535 members");
    if (!h5q_require(out->err, t->members || !t->member_count, "its members are missing")) return false;
    for (size_t i = 0; i < t->member_count; i++)
        h5q_require(out->err, t->members[i].name && (t->type_class == H5Q_COMPOUND || t->members[i].value),
                    "a member lacks its name or its value");
    return h5q_ok(out->err);
}

static type_prefix encode_compound(h5q_image *out, const h5q_type *t, unsigned depth) {
    type_prefix prefix = {H5Q_PACKED_DATATYPE, t->member_count};
    if (!has_members(out, t)) return prefix;
    for (size_t i = 0; i < t->member_count; i++) {
        const h5q_member *m = &t->members[i];
        if (!h5q_require(out->err, m->type && h5q_add(m->offset, m->type->size) <= t->size,
                         "a member lies outside its compound"))
            break;
        h5q_put_string(out, m->name);
        h5q_put_uint(out, h5q_width_of(t->size), m->offset);
        prefix.version = (unsigned)h5q_max(prefix.version, encode_type(out, m->type, depth));
    }
    return prefix;
}

static type_prefix encode_enum(h5q_image *out, const h5q_type *t, unsigned depth) {
    encode_type(out, t->base, depth);
    if (has_members(out, t)) {
        for (size_t i = 0; i < t->member_count; i++) h5q_put_string(out, t->members[i].name);
        for (size_t i = 0; i < t->member_count; i++) h5q_put_bytes(out, t->members[i].value, t->size);
    }
    return (type_prefix){H5Q_PACKED_DATATYPE, t->member_count};
}

static type_prefix encode_array(h5q_image *out, const h5q_type *t, unsigned depth) {
    type_prefix prefix = {H5Q_PACKED_DATATYPE, 0};
    if (!h5q_require(out->err, t->rank >= 1 && t->rank <= H5Q_MAX_RANK && t->dims,
                     "an array's rank is not 1 to 32"))
        return prefix;
    h5q_require(out->err, !t->base || t->size == h5q_mul(h5q_product(t->dims, t->rank), t->base->size),
                "an array's size is wrong");
    h5q_put_u8(out, t->rank);
    for (unsigned d = 0; d < t->rank; d++) h5q_put_u32(out, t->dims[d]);
    prefix.version = (unsigned)h5q_max(prefix.version, encode_type(out, t->base, depth));
    return prefix;
}

static type_prefix encode_properties(h5q_image *out, const h5q_type *t, unsigned depth) {
    switch (t->type_class) {
    case H5Q_INTEGER:
    case H5Q_TIME:
    case H5Q_BITFIELD: return encode_number(out, t);
    case H5Q_FLOAT: return encode_float(out, t);
    case H5Q_STRING: return encode_string(out, t, depth);
    case H5Q_OPAQUE: return encode_opaque(out, t);
    case H5Q_COMPOUND: return encode_compound(out, t, depth);
    case H5Q_REFERENCE: return encode_reference(out, t);
    case H5Q_ENUM: return encode_enum(out, t, depth);
    case H5Q_SEQUENCE: return (type_prefix){encode_type(out, t->base, depth), H5Q_VARIABLE_SEQUENCE};
    case H5Q_ARRAY: return encode_array(out, t, depth);
    case H5Q_COMPLEX:
        encode_type(out, t->base, depth);
        return (type_prefix){H5Q_COMPLEX_DATATYPE, H5Q_TYPE_COMPLEX_RECTANGULAR};
    }
    h5q_require(out->err, false, "unknown class");
    return (type_prefix){OLDEST, 0};
}

/* Returns the version. */
static unsigned encode_type(h5q_image *out, const h5q_type *t, unsigned depth) {
    if (!h5q_require(out->err, t, "a type is missing") ||
        !h5q_require(out->err, depth < DEEPEST, "it is nested too deeply") ||
        !h5q_require(out->err, t->size > 0, "its size is 0"))
        return OLDEST;
    size_t start = out->size;
    h5q_extend(out, 1 + H5Q_TYPE_BITS_SIZE);
    h5q_put_u32(out, t->size);
    type_prefix prefix = encode_properties(out, t, depth + 1);
    h5q_class stored_class = t->type_class == H5Q_STRING && t->is_variable ? H5Q_SEQUENCE : t->type_class;
    h5q_patch_uint(out, start, 1, prefix.version << H5Q_NIBBLE | stored_class);
    h5q_patch_uint(out, start + 1, H5Q_TYPE_BITS_SIZE, prefix.bits);
    return prefix.version;
}

void h5q_encode_datatype(h5q_image *out, const h5q_type *type) {
    encode_type(out, type, 0);
}
