#include "cli/export/dtype.h"

#include "base/checked.h"
#include "text/element.h"
#include "text/json/string.h"
#include "text/utf8.h"

#include <math.h>
#include <stdlib.h>

enum { HALF_NAN = 0x7e00 };

static const bool is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

/* ---- Types ---- */

static bool is_complex_part(const h5q_type *t) {
    return t->type_class == H5Q_FLOAT && !is_half(t);
}

/* h5py stores a complex number as a compound of "r" and "i". */
static bool is_complex_pair(const h5q_type *t) {
    const h5q_member *m = t->members;
    return t->member_count == 2 && strcmp(m[0].name, "r") == 0 && strcmp(m[1].name, "i") == 0 &&
           is_complex_part(m[0].type) && is_complex_part(m[1].type) && m[0].type->native == m[1].type->native;
}

static dtype_kind kind_of(const h5q_type *t) {
    switch (t->type_class) {
    case H5Q_FLOAT: return DTYPE_FLOAT;
    case H5Q_STRING: return t->is_variable ? DTYPE_UNICODE : DTYPE_BYTES;
    case H5Q_REFERENCE: return DTYPE_UNICODE;
    case H5Q_ARRAY: return DTYPE_ARRAY;
    case H5Q_COMPOUND: return is_complex_pair(t) ? DTYPE_COMPLEX : DTYPE_RECORD;
    case H5Q_COMPLEX: return is_complex_part(t->base) ? DTYPE_COMPLEX : DTYPE_RECORD;
    default:
        if (!is_number(t) || t->precision > 64) return DTYPE_VOID;
        return is_boolean(t) ? DTYPE_BOOLEAN : t->native <= H5Q_INT64 ? DTYPE_SIGNED : DTYPE_UNSIGNED;
    }
}

static h5q_member part_of(const h5q_type *t, size_t index) {
    if (t->type_class == H5Q_COMPOUND) return t->members[index];
    return (h5q_member){.name = index ? "i" : "r", .type = t->base, .offset = index * t->base->size};
}

bool compile_dtype(dtype *d, const h5q_type *type) {
    d->kind = kind_of(type);
    d->type = type;
    if (d->kind == DTYPE_UNICODE) d->spelling = compile_bare(type);
    d->part_count = type->type_class == H5Q_COMPOUND  ? type->member_count
                    : type->type_class == H5Q_COMPLEX ? 2
                                                      : type->type_class == H5Q_ARRAY;
    if (d->part_count) d->parts = must_allocate(d->part_count, sizeof *d->parts);
    for (size_t i = 0; i < d->part_count; i++) {
        h5q_member part = part_of(type, i);
        d->parts[i].name = part.name;
        d->parts[i].offset = part.offset;
        if (!compile_dtype(&d->parts[i], part.type)) return false;
    }
    return type->type_class != H5Q_SEQUENCE;
}

void free_dtype(dtype *d) {
    for (size_t i = 0; i < d->part_count; i++) free_dtype(&d->parts[i]);
    free(d->parts);
    free_json_plan(d->spelling);
}

/* How often the parts occur in one element. */
static size_t repeats_of(const dtype *d) {
    return d->kind == DTYPE_ARRAY ? h5q_product(d->type->dims, d->type->rank) : 1;
}

bool is_plain_dtype(const dtype *d) {
    return d->kind == DTYPE_BOOLEAN || d->kind == DTYPE_SIGNED || d->kind == DTYPE_UNSIGNED ||
           (d->kind == DTYPE_FLOAT && !is_half(d->type));
}

uint64_t size_dtype(dtype *d) {
    if (is_plain_dtype(d)) return d->size = size_of_native(d->type->native);
    if (d->kind == DTYPE_UNICODE) return d->size = sizeof(uint32_t) * h5q_max(d->longest, 1);
    if (!d->part_count && d->kind != DTYPE_RECORD) return d->size = d->type->size;
    uint64_t sum = 0;
    for (size_t i = 0; i < d->part_count; i++) sum = h5q_add(sum, size_dtype(&d->parts[i]));
    return d->size = h5q_mul(sum, repeats_of(d));
}

void append_array_dims(text *out, const h5q_type *type) {
    for (; type->type_class == H5Q_ARRAY; type = type->base) {
        for (unsigned i = 0; i < type->rank; i++) {
            text_unsigned(out, type->dims[i]);
            text_add(out, ", ");
        }
    }
}

/* A JSON string is also a Python literal. */
static void append_field(text *out, const dtype *field) {
    text_char(out, '(');
    append_json_string(out, field->name);
    text_add(out, ", ");
    append_descr(out, field);
    if (field->kind == DTYPE_ARRAY) {
        text_add(out, ", (");
        append_array_dims(out, field->type);
        text_char(out, ')');
    }
    text_add(out, "), ");
}

void append_descr(text *out, const dtype *d) {
    while (d->kind == DTYPE_ARRAY) d = d->parts;
    if (d->kind == DTYPE_RECORD) {
        text_char(out, '[');
        for (size_t i = 0; i < d->part_count; i++) append_field(out, &d->parts[i]);
        text_char(out, ']');
        return;
    }
    bool has_order = d->size > 1 && d->kind != DTYPE_BYTES && d->kind != DTYPE_VOID;
    text_printf(out, "'%c%c", !has_order ? '|' : is_big_endian ? '>' : '<', (char)d->kind);
    text_unsigned(out, d->kind == DTYPE_UNICODE ? d->size / sizeof(uint32_t) : d->size);
    text_char(out, '\'');
}

/* ---- Elements ---- */

/* Store as many characters as `room` allows, and return how many there are. */
static size_t widen(const text *utf8, uint8_t *out, size_t room) {
    size_t count = 0;
    for (size_t at = 0, length; at < utf8->size; at += length ? length : 1, count++) {
        uint32_t character;
        length = decode_utf8((const uint8_t *)utf8->data + at, utf8->size - at, &character);
        if (!length) character += STRAY_BYTES;
        if (count < room) memcpy(out + count * sizeof character, &character, sizeof character);
    }
    return count;
}

static bool spell(const dtype *d, json_printer *p, const uint8_t *element) {
    p->out->size = 0;
    return append_json_value(p, d->spelling, element);
}

void measure_element(dtype *d, json_printer *p, const uint8_t *element) {
    if (!d->type->indirect) return;
    for (size_t n = 0, repeats = repeats_of(d); n < repeats; n++)
        for (dtype *part = d->parts; part && part < d->parts + d->part_count; part++)
            measure_element(part, p, element + part->offset + n * part->type->size);
    if (d->kind != DTYPE_UNICODE || !spell(d, p, element)) return;
    size_t length = widen(p->out, NULL, 0), longest = d->longest;
    while (length > longest && !atomic_compare_exchange_weak(&d->longest, &longest, length)) continue;
}

static bool pack_unicode(const dtype *d, json_printer *p, const uint8_t *element, uint8_t *out) {
    size_t room = d->size / sizeof(uint32_t);
    memset(out, 0, d->size);
    if (!spell(d, p, element)) return false;
    if (widen(p->out, out, room) <= room) return true;
    p->error = (h5q_error){H5Q_IO, H5Q_NO_ADDRESS, "the file changed while it was read"};
    return false;
}

static bool pack_parts(const dtype *d, json_printer *p, const uint8_t *element, uint8_t *out) {
    bool is_whole = true;
    for (size_t n = 0, repeats = repeats_of(d); n < repeats; n++)
        for (const dtype *part = d->parts; part < d->parts + d->part_count; out += part++->size)
            is_whole &= pack_element(part, p, element + part->offset + n * part->type->size, out);
    return is_whole;
}

bool pack_element(const dtype *d, json_printer *p, const uint8_t *element, uint8_t *out) {
    const h5q_type *t = d->type;
    if (d->part_count) return pack_parts(d, p, element, out);
    if (d->kind == DTYPE_UNICODE) return pack_unicode(d, p, element, out);
    if (is_plain_dtype(d) && !t->is_native) {
        h5q_error error;
        if (h5q_convert(t, element, t->size, 1, t->native, out, &error) == H5Q_OK) return true;
        p->error = error;
        return false;
    }
    size_t length = d->kind == DTYPE_BYTES ? unpadded_length(t, element, t->size) : d->size;
    memcpy(out, element, length);
    if (length < d->size) memset(out + length, 0, d->size - length);
    if (is_half(t) && (t->order == H5Q_BIG_ENDIAN) != is_big_endian) out[0] = element[1], out[1] = element[0];
    return true;
}

static void pack_nan(const dtype *d, uint8_t *out) {
    static const uint16_t half = HALF_NAN;
    static const float single = NAN;
    static const double twice = NAN;
    static const long double extended = NAN;
    const void *by_native[] = {
        [H5Q_FLOAT32] = &single, [H5Q_FLOAT64] = &twice, [H5Q_LONG_DOUBLE] = &extended};
    memcpy(out, is_half(d->type) ? &half : by_native[d->type->native], d->size);
}

void pack_lost(const dtype *d, const uint8_t *fill, uint8_t *out) {
    memset(out, 0, d->size);
    if (d->kind == DTYPE_FLOAT)
        pack_nan(d, out);
    else if (fill && is_plain_dtype(d))
        h5q_convert(d->type, fill, d->type->size, 1, d->type->native, out, NULL);
    for (size_t n = 0, repeats = repeats_of(d); d->part_count && n < repeats; n++)
        for (const dtype *part = d->parts; part < d->parts + d->part_count; out += part++->size)
            pack_lost(part, fill ? fill + part->offset + n * part->type->size : NULL, out);
}
