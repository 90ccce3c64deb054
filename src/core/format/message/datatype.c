#include "core/format/message/datatype.h"

#include "core/format/ieee.h"
#include "core/format/message/expect.h"
#include "core/format/message/members.h"
#include "core/format/message/shared.h"

#include <float.h>
#include <inttypes.h>

typedef struct {
    const h5q_address_space *space;
    h5q_cursor *c;
    h5q_arena *arena;
    unsigned depth;
    h5q_error *warning;         /* only the first, as the members of one type often share a fault */
    bool is_among_padded_names; /* inside a compound or an enum of an early version */
} type_reader;

/* The fields that every class has before its own properties. */
typedef struct {
    unsigned version;
    uint32_t bits;
} type_prefix;

static h5q_type *decode_type(type_reader *r);

static void expect(type_reader *r, bool holds, const char *problem) {
    if (!holds) h5q_set_error(r->warning, H5Q_CORRUPT, r->c->origin, "%s", problem);
}

static void decode_bit_range(h5q_cursor *c, type_prefix prefix, h5q_type *t) {
    t->order = prefix.bits & H5Q_TYPE_BIG_ENDIAN ? H5Q_BIG_ENDIAN : H5Q_LITTLE_ENDIAN;
    if (t->type_class != H5Q_TIME) {
        t->pads_low = prefix.bits & H5Q_TYPE_PADS_LOW;
        t->pads_high = prefix.bits & H5Q_TYPE_PADS_HIGH;
        t->bit_offset = h5q_u16(c);
    }
    t->precision = h5q_u16(c);
    h5q_need(c, t->precision > 0 && t->bit_offset + t->precision <= 8 * t->size,
             "its bits do not fit its size");
}

static void decode_integer(h5q_cursor *c, type_prefix prefix, h5q_type *t) {
    decode_bit_range(c, prefix, t);
    t->is_signed =
        t->type_class == H5Q_TIME || (t->type_class == H5Q_INTEGER && prefix.bits & H5Q_TYPE_SIGNED);
    unsigned step = 0; /* from the native type of one byte, each step doubles the size */
    while (H5Q_INT8 + step < H5Q_INT64 && t->precision > 8U << step) step++;
    t->native = (h5q_native)((t->is_signed ? H5Q_INT8 : H5Q_UINT8) + step);
    t->is_native =
        t->size == 1U << step && t->precision == 8 * t->size && (t->order == H5Q_HOST_ORDER || t->size == 1);
}

/* Whether this machine's long double is x87's extended format, and the type is that. */
static bool is_own_x87(const h5q_type *t) {
    enum { MANTISSA_BITS = 64, EXPONENT_BITS = 15, BITS = 80 };
    return LDBL_MANT_DIG == MANTISSA_BITS && t->size == sizeof(long double) && t->precision == BITS &&
           t->bit_offset == 0 && t->mantissa_position == 0 && t->mantissa_bits == MANTISSA_BITS &&
           t->exponent_position == MANTISSA_BITS && t->exponent_bits == EXPONENT_BITS &&
           t->exponent_bias == LDBL_MAX_EXP - 1 && t->sign_position == BITS - 1 &&
           t->leading_bit == H5Q_LEADING_STORED;
}

/* Whether an IEEE format with this bias and mantissa holds every value of the type. */
static bool fits_ieee(const h5q_type *t, int64_t bias, unsigned mantissa_bits) {
    int64_t largest = (int64_t)h5q_low_bits(t->exponent_bits) - 1 - t->exponent_bias;
    int64_t smallest = -(int64_t)t->exponent_bias - t->mantissa_bits;
    return t->mantissa_bits <= mantissa_bits && largest <= bias && smallest >= -bias - mantissa_bits;
}

static h5q_native native_float(const h5q_type *t) {
    if (fits_ieee(t, FLT_MAX_EXP - 1, FLT_MANT_DIG - 1)) return H5Q_FLOAT32;
    if (fits_ieee(t, DBL_MAX_EXP - 1, DBL_MANT_DIG - 1)) return H5Q_FLOAT64;
    return H5Q_LONG_DOUBLE;
}

typedef struct {
    unsigned start, end;
} bit_range;

static bool overlap(bit_range a, bit_range b) {
    return a.start < b.end && b.start < a.end;
}

static bool check_float_fields(type_reader *r, const h5q_type *t) {
    enum { WIDEST_EXPONENT = 32 };
    h5q_cursor *c = r->c;
    bit_range sign = {t->sign_position, t->sign_position + 1};
    bit_range exponent = {t->exponent_position, t->exponent_position + t->exponent_bits};
    bit_range mantissa = {t->mantissa_position, t->mantissa_position + t->mantissa_bits};
    uint64_t start = h5q_min(sign.start, h5q_min(exponent.start, mantissa.start));
    uint64_t end = h5q_max(sign.end, h5q_max(exponent.end, mantissa.end));
    h5q_need(c,
             t->leading_bit <= H5Q_LEADING_IMPLIED && t->exponent_bits > 0 &&
                 t->exponent_bits <= WIDEST_EXPONENT && t->mantissa_bits > 0 && end <= 8 * t->size &&
                 (t->order != H5Q_VAX_ORDER || t->size % 2 == 0),
             "bad fields in a float");
    h5q_need(c, !overlap(sign, mantissa), "a float's sign bit overlaps its mantissa");
    h5q_need(c, !overlap(sign, exponent), "a float's sign bit overlaps its exponent");
    h5q_need(c, !overlap(exponent, mantissa), "a float's exponent overlaps its mantissa");
    expect(r, start >= t->bit_offset && end <= t->bit_offset + t->precision,
           "a float's fields reach outside its precision");

    /* The format allows these two, but libhdf5 reads neither, so they are far more likely damage. */
    expect(r, 8 * t->size <= 2 * (size_t)(t->bit_offset + t->precision),
           "a float uses less than half of its size");
    expect(r, t->leading_bit != H5Q_LEADING_SET, "a float's leading bit is said to be stored and always set");
    return h5q_ok(c->err);
}

static void decode_float(type_reader *r, type_prefix prefix, h5q_type *t) {
    h5q_cursor *c = r->c;
    decode_bit_range(c, prefix, t);
    if (prefix.bits & H5Q_TYPE_VAX_ORDER && prefix.version >= H5Q_PACKED_DATATYPE) {
        h5q_need(c, t->order == H5Q_BIG_ENDIAN, "unknown byte order");
        t->order = H5Q_VAX_ORDER;
    }
    t->is_signed = true;
    t->pads_inside = prefix.bits & H5Q_TYPE_PADS_INSIDE;
    t->leading_bit = (h5q_leading_bit)(prefix.bits >> H5Q_TYPE_LEADING_SHIFT & H5Q_TYPE_LEADING_MASK);
    t->sign_position = prefix.bits >> H5Q_TYPE_SIGN_SHIFT & UINT8_MAX;
    t->exponent_position = h5q_u8(c);
    t->exponent_bits = h5q_u8(c);
    t->mantissa_position = h5q_u8(c);
    t->mantissa_bits = h5q_u8(c);
    t->exponent_bias = h5q_u32(c);
    if (!check_float_fields(r, t)) return;
    t->native = native_float(t);
    t->is_native =
        t->order == H5Q_HOST_ORDER && t->size >= sizeof(float) && (h5q_is_ieee(t) || is_own_x87(t));
}

static void decode_text_bits(h5q_cursor *c, uint32_t bits, h5q_type *t) {
    unsigned padding = bits & H5Q_NIBBLE_MASK, character_set = bits >> H5Q_NIBBLE & H5Q_NIBBLE_MASK;
    h5q_need(c, padding <= H5Q_SPACE_PADDED, "unknown string padding");
    h5q_need(c, character_set <= H5Q_UTF8, "unknown character set");
    t->padding = (h5q_padding)padding;
    t->is_utf8 = character_set == H5Q_UTF8;
}

static void decode_opaque(type_reader *r, type_prefix prefix, h5q_type *t) {
    size_t size = prefix.bits & H5Q_TYPE_TAG_SIZE;
    expect(r, size % H5Q_TYPE_NAME_ALIGNMENT == 0, "the size of an opaque tag is not a multiple of 8");
    const uint8_t *tag = h5q_take(r->c, size);
    if (tag) t->tag = h5q_arena_copy(r->arena, tag, size, r->c->err);
}

static size_t reference_size(const h5q_cursor *c, h5q_reference_form form) {
    enum { KIND_AND_FLAGS = 2, HEAP_INDEX = 4 };
    if (form == H5Q_ANY_REF) return KIND_AND_FLAGS + sizeof(uint32_t) + c->offset_size + HEAP_INDEX;
    /* Some versions of libhdf5 leave only 8 bytes for a wider address. */
    size_t address = h5q_min(c->offset_size, sizeof(uint64_t));
    return form == H5Q_OLD_REGION_REF ? address + HEAP_INDEX : address;
}

static void decode_reference(h5q_cursor *c, type_prefix prefix, h5q_type *t) {
    unsigned kind = prefix.bits & H5Q_NIBBLE_MASK;
    h5q_need(c, kind <= H5Q_LAST_REFERENCE_KIND, "unknown kind of reference");
    t->reference_form = (h5q_reference_form)h5q_min(kind, H5Q_ANY_REF);
    if (t->reference_form == H5Q_ANY_REF)
        h5q_need(c, (prefix.bits >> H5Q_NIBBLE & H5Q_NIBBLE_MASK) == H5Q_REFERENCE_ENCODING,
                 "unknown encoding of references");
    t->has_early_version = t->reference_form == H5Q_ANY_REF && prefix.version < H5Q_ANY_REFERENCE_DATATYPE;
    t->indirect = true;
    h5q_need(c, t->size >= reference_size(c, t->reference_form), "a reference is too small");
}

static const uint64_t *decode_dims(type_reader *r, unsigned rank) {
    if (!h5q_need(r->c, rank >= 1 && rank <= H5Q_MAX_RANK, "an array's rank is not 1 to 32")) return NULL;
    uint64_t *dims = h5q_arena_array(r->arena, rank, sizeof *dims, r->c->err);
    for (unsigned d = 0; dims && d < rank; d++) dims[d] = h5q_u32(r->c);
    return dims;
}

static void decode_array_base(type_reader *r, h5q_type *t) {
    t->base = decode_type(r);
    if (!t->base || !t->dims) return;
    uint64_t size = h5q_mul(h5q_product(t->dims, t->rank), t->base->size);
    h5q_need(r->c, size > 0 && size <= UINT32_MAX && (!t->size || t->size == size),
             "an array's size is wrong");
    t->size = size;
    t->indirect = t->base->indirect;
}

static void decode_array(type_reader *r, type_prefix prefix, h5q_type *t) {
    t->rank = h5q_u8(r->c);
    bool is_packed = prefix.version >= H5Q_PACKED_DATATYPE;
    if (!is_packed) h5q_skip(r->c, H5Q_OLD_ARRAY_RESERVED);
    t->dims = decode_dims(r, t->rank);
    if (!is_packed) h5q_skip(r->c, sizeof(uint32_t) * t->rank); /* the permutation */
    decode_array_base(r, t);
}

/* Before the array class existed, a member could have up to four dimensions of its own. */
static const h5q_type *decode_version_1_member(type_reader *r) {
    unsigned rank = h5q_u8(r->c);
    h5q_skip(r->c, H5Q_MEMBER_1_UNUSED);
    if (rank == 0) return h5q_take(r->c, H5Q_MEMBER_1_DIMS * sizeof(uint32_t)) ? decode_type(r) : NULL;
    h5q_type *array = h5q_arena_alloc(r->arena, sizeof *array, r->c->err);
    if (!array || !h5q_need(r->c, rank <= H5Q_MEMBER_1_DIMS, "a member has more than four dimensions"))
        return NULL;
    *array = (h5q_type){.type_class = H5Q_ARRAY,
                        .address = H5Q_NO_ADDRESS,
                        .rank = rank,
                        .dims = decode_dims(r, H5Q_MEMBER_1_DIMS)};
    decode_array_base(r, array);
    return array;
}

static h5q_member *allocate_members(type_reader *r, type_prefix prefix, h5q_type *t) {
    enum { SMALLEST_MEMBER = 2 }; /* a NUL and a byte of value */
    t->member_count = prefix.bits & H5Q_TYPE_MEMBER_COUNT;
    if (!h5q_has(r->c, t->member_count, SMALLEST_MEMBER)) return NULL;
    h5q_member *members = h5q_arena_array(r->arena, t->member_count, sizeof *members, r->c->err);
    t->members = members;
    return members;
}

static const char *decode_member_name(type_reader *r, type_prefix prefix) {
    const char *name = h5q_string(r->c, prefix.version < H5Q_PACKED_DATATYPE ? H5Q_TYPE_NAME_ALIGNMENT : 1);
    expect(r, name[0], "a member has no name");
    return name;
}

static void decode_compound(type_reader *r, type_prefix prefix, h5q_type *t) {
    h5q_member *members = allocate_members(r, prefix, t);
    if (!members) return;
    expect(r, t->member_count > 0, "a compound has no members");
    for (size_t i = 0; i < t->member_count; i++) {
        h5q_member *m = &members[i];
        m->name = decode_member_name(r, prefix);
        m->offset =
            h5q_uint(r->c, prefix.version < H5Q_PACKED_DATATYPE ? sizeof(uint32_t) : h5q_width_of(t->size));
        m->type = prefix.version == 1 ? decode_version_1_member(r) : decode_type(r);
        if (!m->type ||
            !h5q_need(r->c, m->offset + m->type->size <= t->size, "a member lies outside its compound"))
            return;
        t->indirect |= m->type->indirect;
    }
    h5q_check_members(t, r->c, r->arena, r->warning);
}

static void decode_enum(type_reader *r, type_prefix prefix, h5q_type *t) {
    const h5q_type *base = decode_type(r);
    if (!base || !h5q_need(r->c,
                           base->size == t->size &&
                               (base->type_class == H5Q_INTEGER || base->type_class == H5Q_BITFIELD),
                           "an enum's base is not an integer of its size"))
        return;
    *t = *base;
    t->type_class = H5Q_ENUM;
    t->base = base;
    h5q_member *members = allocate_members(r, prefix, t);
    if (!members) return;
    for (size_t i = 0; i < t->member_count; i++) members[i].name = decode_member_name(r, prefix);
    for (size_t i = 0; i < t->member_count; i++) members[i].value = h5q_take(r->c, t->size);
    h5q_check_members(t, r->c, r->arena, r->warning);
}

static void decode_variable(type_reader *r, type_prefix prefix, h5q_type *t) {
    unsigned kind = prefix.bits & H5Q_NIBBLE_MASK;
    h5q_need(r->c, kind <= H5Q_VARIABLE_STRING, "unknown kind of variable-length type");
    h5q_type *base = decode_type(r);
    /* libhdf5 gives these their size in memory, but packs them as it does anywhere else. */
    if (base && base->reference_form == H5Q_ANY_REF) base->size = reference_size(r->c, H5Q_ANY_REF);
    t->base = base;
    t->indirect = true;
    /* An element is a length, an address and an index. Some writers state its size in memory instead: that of
     * a pointer, or of a pointer and a length. */
    size_t size = 2 * sizeof(uint32_t) + r->c->offset_size;
    expect(r, t->size == size || t->size == 4 || t->size == 8 || t->size == 16,
           "the stated size of a variable-length element is ignored");
    t->size = size;
    if (!t->base || kind == H5Q_VARIABLE_SEQUENCE) return;
    t->type_class = H5Q_STRING;
    t->is_variable = true;
    decode_text_bits(r->c, prefix.bits >> H5Q_NIBBLE, t);
    h5q_need(r->c, t->base->size == 1, "a string's characters are not bytes");
}

static void decode_complex(type_reader *r, type_prefix prefix, h5q_type *t) {
    if ((prefix.bits & H5Q_TYPE_COMPLEX_FORM) != H5Q_TYPE_COMPLEX_RECTANGULAR)
        h5q_set_error(r->c->err, H5Q_UNSUPPORTED, r->c->origin,
                      "datatype: complex numbers that are not rectangular");
    t->base = decode_type(r);
    expect(r, prefix.version >= H5Q_COMPLEX_DATATYPE, "its version is too old for a complex number");
    if (t->base)
        h5q_need(r->c, t->base->type_class == H5Q_FLOAT && t->size == 2 * t->base->size,
                 "a complex number is not two floats");
}

static void decode_properties(type_reader *r, type_prefix prefix, h5q_type *t) {
    switch (t->type_class) {
    case H5Q_INTEGER:
    case H5Q_TIME:
    case H5Q_BITFIELD: decode_integer(r->c, prefix, t); break;
    case H5Q_FLOAT: decode_float(r, prefix, t); break;
    case H5Q_STRING: decode_text_bits(r->c, prefix.bits, t); break;
    case H5Q_OPAQUE: decode_opaque(r, prefix, t); break;
    case H5Q_COMPOUND: decode_compound(r, prefix, t); break;
    case H5Q_REFERENCE: decode_reference(r->c, prefix, t); break;
    case H5Q_ENUM: decode_enum(r, prefix, t); break;
    case H5Q_SEQUENCE: decode_variable(r, prefix, t); break;
    case H5Q_ARRAY: decode_array(r, prefix, t); break;
    case H5Q_COMPLEX: decode_complex(r, prefix, t); break;
    }
}

static bool within_limits(const type_reader *r, uint64_t size) {
    const h5q_options *options = r->space->options;
    if (r->depth >= options->max_type_depth)
        return h5q_fail(r->c->err, H5Q_LIMIT, r->c->origin, "datatype: nested past the limit of %u levels",
                        options->max_type_depth);
    return size <= options->max_chunk_bytes ||
           h5q_fail(r->c->err, H5Q_LIMIT, r->c->origin,
                    "datatype: an element of %" PRIu64 " bytes exceeds the chunk limit of %" PRIu64, size,
                    options->max_chunk_bytes);
}

static h5q_type *decode_type(type_reader *r) {
    unsigned first = h5q_u8(r->c), type_class = first & H5Q_NIBBLE_MASK;
    type_prefix prefix = {.version = first >> H5Q_NIBBLE,
                          .bits = (uint32_t)h5q_uint(r->c, H5Q_TYPE_BITS_SIZE)};
    uint32_t size = h5q_u32(r->c);
    h5q_need(r->c, prefix.version >= 1 && prefix.version <= H5Q_NEWEST_DATATYPE, "unknown version");
    h5q_need(r->c, type_class <= H5Q_COMPLEX, "unknown class");
    if (!h5q_need(r->c, size > 0, "its size is 0") || !within_limits(r, size)) return NULL;
    h5q_type *t = h5q_arena_alloc(r->arena, sizeof *t, r->c->err);
    if (!t) return NULL;
    *t = (h5q_type){.type_class = (h5q_class)type_class, .size = size, .address = H5Q_NO_ADDRESS};
    /* libhdf5 would give the outer type this version too, and then misread its names. */
    expect(r, !r->is_among_padded_names || prefix.version < H5Q_PACKED_DATATYPE,
           "a part has a later version than the type around it");
    bool was_among_padded_names = r->is_among_padded_names;
    r->is_among_padded_names |=
        (type_class == H5Q_COMPOUND || type_class == H5Q_ENUM) && prefix.version < H5Q_PACKED_DATATYPE;
    r->depth++;
    decode_properties(r, prefix, t);
    r->is_among_padded_names = was_among_padded_names;
    r->depth--;
    return h5q_ok(r->c->err) ? t : NULL;
}

const h5q_type *h5q_decode_datatype(const h5q_address_space *space, h5q_cursor *c, bool shared,
                                    h5q_arena *arena) {
    uint64_t committed = H5Q_NO_ADDRESS;
    if (shared && !h5q_follow_shared(space, arena, H5Q_MESSAGE_DATATYPE, c, &committed)) return NULL;
    h5q_error warning; /* apart from the reader, as it is too large to zero each time */
    type_reader r = {.space = space, .c = c, .arena = arena, .warning = h5q_clear(&warning)};
    h5q_type *t = decode_type(&r);
    if (!t) return NULL;
    if (!h5q_ok(&warning)) h5q_warn_of(space, c, "%s", warning.what);
    /* libhdf5 may rewrite a type in place in a later and shorter version, and leave the old tail behind. */
    if (c->bytes[0] >> H5Q_NIBBLE == 1) h5q_expect_end(space, c);
    t->address = committed;
    return t;
}
