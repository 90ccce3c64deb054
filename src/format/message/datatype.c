#include "format/message/datatype.h"

#include "format/message/shared.h"

#include <inttypes.h>

enum { PADS_LOW = 0x02, PADS_HIGH = 0x04, PADS_INSIDE = 0x08 };

typedef struct {
    const h5q_address_space *space;
    h5q_cursor *c;
    h5q_arena *arena;
    unsigned depth;
} type_reader;

/* The fields that every class has before its own properties. */
typedef struct {
    unsigned version;
    uint32_t bits;
} type_prefix;

static h5q_type *decode_type(type_reader *r);

static void decode_bit_range(h5q_cursor *c, type_prefix prefix, h5q_type *t) {
    t->order = prefix.bits & 1 ? H5Q_BIG_ENDIAN : H5Q_LITTLE_ENDIAN;
    if (t->type_class != H5Q_TIME) {
        t->pads_low = prefix.bits & PADS_LOW;
        t->pads_high = prefix.bits & PADS_HIGH;
        t->bit_offset = h5q_u16(c);
    }
    t->precision = h5q_u16(c);
    h5q_need(c, t->precision > 0 && t->bit_offset + t->precision <= 8 * t->size,
             "its bits do not fit its size");
}

static void decode_integer(h5q_cursor *c, type_prefix prefix, h5q_type *t) {
    decode_bit_range(c, prefix, t);
    t->is_signed = t->type_class == H5Q_TIME || (t->type_class == H5Q_INTEGER && prefix.bits & 0x08);
    unsigned step = t->precision <= 8 ? 0 : t->precision <= 16 ? 1 : t->precision <= 32 ? 2 : 3;
    t->native = (h5q_native)((t->is_signed ? H5Q_INT8 : H5Q_UINT8) + step);
    t->is_native =
        t->size == 1U << step && t->precision == 8 * t->size && (t->order == H5Q_HOST_ORDER || t->size == 1);
}

static bool is_ieee(const h5q_type *t, size_t size, unsigned exponent_bits) {
    return t->size == size && t->sign_position == 8 * size - 1 && t->exponent_bits == exponent_bits &&
           t->mantissa_position == 0 && t->mantissa_bits == t->sign_position - exponent_bits &&
           t->exponent_position == t->mantissa_bits && t->exponent_bias == h5q_low_bits(exponent_bits - 1) &&
           t->leading_bit == H5Q_LEADING_IMPLIED;
}

/* Whether an IEEE format with this bias and mantissa holds every value of the type. */
static bool fits_ieee(const h5q_type *t, int64_t bias, unsigned mantissa_bits) {
    int64_t largest = (int64_t)h5q_low_bits(t->exponent_bits) - 1 - t->exponent_bias;
    int64_t smallest = -(int64_t)t->exponent_bias - t->mantissa_bits;
    return t->mantissa_bits <= mantissa_bits && largest <= bias && smallest >= -bias - mantissa_bits;
}

static void decode_float(h5q_cursor *c, type_prefix prefix, h5q_type *t) {
    decode_bit_range(c, prefix, t);
    if (prefix.bits & 0x40 && prefix.version >= 3) t->order = H5Q_VAX_ORDER;
    t->is_signed = true;
    t->pads_inside = prefix.bits & PADS_INSIDE;
    t->leading_bit = (h5q_leading_bit)(prefix.bits >> 4 & 3);
    t->sign_position = prefix.bits >> 8 & 0xff;
    t->exponent_position = h5q_u8(c);
    t->exponent_bits = h5q_u8(c);
    t->mantissa_position = h5q_u8(c);
    t->mantissa_bits = h5q_u8(c);
    t->exponent_bias = h5q_u32(c);
    size_t bits = 8 * t->size;
    bool sound =
        t->leading_bit <= H5Q_LEADING_IMPLIED && t->exponent_bits > 0 && t->exponent_bits <= 32 &&
        t->mantissa_bits > 0 && t->sign_position < bits && t->exponent_position + t->exponent_bits <= bits &&
        t->mantissa_position + t->mantissa_bits <= bits && (t->order != H5Q_VAX_ORDER || t->size % 2 == 0);
    if (!h5q_need(c, sound, "bad fields in a float")) return;
    t->native = fits_ieee(t, 127, 23) ? H5Q_FLOAT32 : fits_ieee(t, 1023, 52) ? H5Q_FLOAT64 : H5Q_LONG_DOUBLE;
    t->is_native = t->order == H5Q_HOST_ORDER && (is_ieee(t, 4, 8) || is_ieee(t, 8, 11));
}

static void decode_text_bits(h5q_cursor *c, uint32_t bits, h5q_type *t) {
    h5q_need(c, (bits & 0xf) <= H5Q_SPACE_PADDED, "unknown string padding");
    h5q_need(c, (bits >> 4 & 0xf) <= 1, "unknown character set");
    t->padding = (h5q_padding)(bits & 0xf);
    t->is_utf8 = bits >> 4 & 1;
}

static void decode_opaque(type_reader *r, type_prefix prefix, h5q_type *t) {
    const uint8_t *tag = h5q_take(r->c, prefix.bits & 0xff);
    if (tag) t->tag = h5q_arena_copy(r->arena, tag, prefix.bits & 0xff, r->c->err);
}

static size_t reference_size(const h5q_cursor *c, h5q_reference_form form) {
    static const size_t beyond_address[] = {
        [H5Q_OLD_OBJECT_REF] = 0, [H5Q_OLD_REGION_REF] = 4, [H5Q_ANY_REF] = 10};
    return c->offset_size + beyond_address[form];
}

static void decode_reference(h5q_cursor *c, type_prefix prefix, h5q_type *t) {
    h5q_need(c, (prefix.bits & 0xf) <= 4, "unknown kind of reference");
    t->reference_form = (h5q_reference_form)h5q_min(prefix.bits & 0xf, H5Q_ANY_REF);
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
    if (prefix.version < 3) h5q_skip(r->c, 3);
    t->dims = decode_dims(r, t->rank);
    if (prefix.version < 3) h5q_skip(r->c, 4 * (uint64_t)t->rank); /* a permutation, never implemented */
    decode_array_base(r, t);
}

/* Before the array class existed, a member could have up to four dimensions of its own. */
static const h5q_type *decode_version_1_member(type_reader *r) {
    unsigned rank = h5q_u8(r->c);
    h5q_skip(r->c, 11);
    if (rank == 0) return h5q_take(r->c, 16) ? decode_type(r) : NULL;
    h5q_type *array = h5q_arena_alloc(r->arena, sizeof *array, r->c->err);
    if (!array || !h5q_need(r->c, rank <= 4, "a member has more than four dimensions")) return NULL;
    *array = (h5q_type){
        .type_class = H5Q_ARRAY, .address = H5Q_NO_ADDRESS, .rank = rank, .dims = decode_dims(r, 4)};
    decode_array_base(r, array);
    return array;
}

static h5q_member *allocate_members(type_reader *r, type_prefix prefix, h5q_type *t) {
    t->member_count = prefix.bits & 0xffff;
    if (!h5q_has(r->c, t->member_count, 2)) return NULL;
    h5q_member *members = h5q_arena_array(r->arena, t->member_count, sizeof *members, r->c->err);
    t->members = members;
    return members;
}

static void decode_compound(type_reader *r, type_prefix prefix, h5q_type *t) {
    h5q_member *members = allocate_members(r, prefix, t);
    uint64_t occupied = 0;
    for (size_t i = 0; members && i < t->member_count; i++) {
        h5q_member *m = &members[i];
        m->name = h5q_string(r->c, prefix.version < 3 ? 8 : 1);
        m->offset = h5q_uint(r->c, prefix.version < 3 ? 4 : h5q_width_of(t->size));
        m->type = prefix.version == 1 ? decode_version_1_member(r) : decode_type(r);
        if (!m->type ||
            !h5q_need(r->c, m->offset + m->type->size <= t->size, "a member lies outside its compound"))
            return;
        occupied += m->type->size;
        t->indirect |= m->type->indirect;
    }
    h5q_need(r->c, occupied <= t->size, "members overlap");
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
    for (size_t i = 0; i < t->member_count; i++)
        members[i].name = h5q_string(r->c, prefix.version < 3 ? 8 : 1);
    for (size_t i = 0; i < t->member_count; i++) members[i].value = h5q_take(r->c, t->size);
}

static void decode_variable(type_reader *r, type_prefix prefix, h5q_type *t) {
    h5q_need(r->c, (prefix.bits & 0xf) <= 1, "unknown kind of variable-length type");
    h5q_type *base = decode_type(r);
    /* libhdf5 gives these their size in memory, but packs them as it does anywhere else. */
    if (base && base->reference_form == H5Q_ANY_REF) base->size = reference_size(r->c, H5Q_ANY_REF);
    t->base = base;
    t->indirect = true;
    t->size = 8 + r->c->offset_size; /* some writers store the size in memory instead */
    if (!t->base || !(prefix.bits & 1)) return;
    t->type_class = H5Q_STRING;
    t->is_variable = true;
    decode_text_bits(r->c, prefix.bits >> 4, t);
    h5q_need(r->c, t->base->size == 1, "a string's characters are not bytes");
}

static void decode_complex(type_reader *r, type_prefix prefix, h5q_type *t) {
    if ((prefix.bits & 7) != 1)
        h5q_set_error(r->c->err, H5Q_UNSUPPORTED, r->c->origin,
                      "datatype: complex numbers that are not rectangular");
    t->base = decode_type(r);
    if (t->base)
        h5q_need(r->c, t->base->type_class == H5Q_FLOAT && t->size == 2 * t->base->size,
                 "a complex number is not two floats");
}

static void decode_properties(type_reader *r, type_prefix prefix, h5q_type *t) {
    switch (t->type_class) {
    case H5Q_INTEGER:
    case H5Q_TIME:
    case H5Q_BITFIELD: decode_integer(r->c, prefix, t); break;
    case H5Q_FLOAT: decode_float(r->c, prefix, t); break;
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
    unsigned first = h5q_u8(r->c);
    type_prefix prefix = {.version = first >> 4, .bits = (uint32_t)h5q_uint(r->c, 3)};
    uint32_t size = h5q_u32(r->c);
    h5q_need(r->c, prefix.version >= 1 && prefix.version <= 5, "unknown version");
    h5q_need(r->c, (first & 0xf) <= H5Q_COMPLEX, "unknown class");
    if (!h5q_need(r->c, size > 0, "its size is 0") || !within_limits(r, size)) return NULL;
    h5q_type *t = h5q_arena_alloc(r->arena, sizeof *t, r->c->err);
    if (!t) return NULL;
    *t = (h5q_type){.type_class = (h5q_class)(first & 0xf), .size = size, .address = H5Q_NO_ADDRESS};
    r->depth++;
    decode_properties(r, prefix, t);
    r->depth--;
    return h5q_ok(r->c->err) ? t : NULL;
}

const h5q_type *h5q_decode_datatype(const h5q_address_space *v, h5q_cursor *c, bool shared,
                                    h5q_arena *arena) {
    uint64_t committed = H5Q_NO_ADDRESS;
    if (shared && !h5q_follow_shared(v, arena, H5Q_MESSAGE_DATATYPE, c, &committed)) return NULL;
    h5q_type *t = decode_type(&(type_reader){.space = v, .c = c, .arena = arena});
    if (t) t->address = committed;
    return t;
}
