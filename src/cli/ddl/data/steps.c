#include "cli/ddl/data/steps.h"

#include "cli/ddl/data/cells.h"
#include "cli/ddl/data/user_format.h"
#include "cli/text/memory.h"
#include "cli/text/number/general.h"
#include "cli/text/plain_string.h"
#include "core/base/checked.h"
#include "core/model/vlen_walk.h"
#include "toolkit/text/element.h"
#include "toolkit/text/number/integer.h"
#include "toolkit/text/number/shortest.h"

#define NATIVE_STEP(name, c_type, put, room)                                                                 \
    static bool name(printer *p, const step *s, const uint8_t *value) {                                      \
        (void)s;                                                                                             \
        c_type number;                                                                                       \
        memcpy(&number, value, sizeof number);                                                               \
        h5q_text_commit(p->out, put(must_reserve(p->out, room), number));                                    \
        return true;                                                                                         \
    }

NATIVE_STEP(print_int8, int8_t, put_signed, INTEGER_ROOM)
NATIVE_STEP(print_int16, int16_t, put_signed, INTEGER_ROOM)
NATIVE_STEP(print_int32, int32_t, put_signed, INTEGER_ROOM)
NATIVE_STEP(print_int64, int64_t, put_signed, INTEGER_ROOM)
NATIVE_STEP(print_uint8, uint8_t, put_unsigned, INTEGER_ROOM)
NATIVE_STEP(print_uint16, uint16_t, put_unsigned, INTEGER_ROOM)
NATIVE_STEP(print_uint32, uint32_t, put_unsigned, INTEGER_ROOM)
NATIVE_STEP(print_uint64, uint64_t, put_unsigned, INTEGER_ROOM)
NATIVE_STEP(print_float32, float, put_general, GENERAL_ROOM)
NATIVE_STEP(print_float64, double, put_general, GENERAL_ROOM)

static bool print_long_double(printer *p, const step *s, const uint8_t *value) {
    (void)s;
    long double number;
    memcpy(&number, value, sizeof number);
    append_formatted(p->out, &usual_long_double_format, number);
    return true;
}

static step_fn *const native_steps[] = {
    [H5Q_INT8] = print_int8,
    [H5Q_INT16] = print_int16,
    [H5Q_INT32] = print_int32,
    [H5Q_INT64] = print_int64,
    [H5Q_UINT8] = print_uint8,
    [H5Q_UINT16] = print_uint16,
    [H5Q_UINT32] = print_uint32,
    [H5Q_UINT64] = print_uint64,
    [H5Q_FLOAT32] = print_float32,
    [H5Q_FLOAT64] = print_float64,
    [H5Q_LONG_DOUBLE] = print_long_double,
};

/* An integer that needs more than 64 bits is lost, where h5dump would print the nearest that fits. */
static bool print_foreign_number(printer *p, const step *s, const uint8_t *value) {
    long double room;
    if (h5q_convert(s->type, value, 0, 1, s->type->native, &room, &p->error) != H5Q_OK) return false;
    return native_steps[s->type->native](p, s, (const uint8_t *)&room);
}

/* A field that takes in the sign bit of a whole signed integer is still negative, as in h5dump. */
static bool print_bit_field(printer *p, const step *s, const uint8_t *value) {
    uint64_t number;
    h5q_native wide = s->type->is_signed ? H5Q_INT64 : H5Q_UINT64;
    if (h5q_convert(s->type, value, 0, 1, wide, &number, &p->error) != H5Q_OK) return false;
    bit_field bits = p->style->bits;
    if (bits.offset || bits.length < 8 * s->type->size) {
        number = number >> bits.offset & UINT64_MAX >> (64 - bits.length);
        wide = H5Q_UINT64;
    }
    return native_steps[wide](p, s, (const uint8_t *)&number);
}

static bool print_character(printer *p, const step *s, const uint8_t *value) {
    uint8_t byte = *value;
    if (!s->type->is_native) h5q_convert(s->type, value, 0, 1, s->type->native, &byte, NULL);
    append_string_value(p->out, &byte, 1, p->style->strings);
    return true;
}

static long double load_float(const h5q_type *type, const uint8_t *value) {
    long double number;
    h5q_convert(type, value, 0, 1, H5Q_LONG_DOUBLE, &number, NULL);
    return number;
}

/* NULL if the user gave none. */
static const user_format *user_format_for(const h5q_type *type, const value_style *style) {
    const user_format *format =
        h5q_native_in_dump(type) == H5Q_LONG_DOUBLE ? &style->long_double_format : &style->double_format;
    return format->text ? format : NULL;
}

static bool print_formatted_float(printer *p, const step *s, const uint8_t *value) {
    append_formatted(p->out, user_format_for(s->type, p->style), load_float(s->type, value));
    return true;
}

static bool print_exact_float(printer *p, const step *s, const uint8_t *value) {
    long double number = load_float(s->type, value);
    char *out = must_reserve(p->out, SHORTEST_ROOM);
    h5q_text_commit(p->out, s->type->native == H5Q_LONG_DOUBLE
                                ? h5q_put_shortest_long(out, number)
                                : h5q_put_shortest_as(out, (double)number, h5q_float_format_of(s->type)));
    return true;
}

/* One byte is 0x2a; several are 2a:00:01. */
void append_hex(h5q_textbuf *t, const uint8_t *bytes, size_t size, bool reversed) {
#define ROW(h)                                                                                               \
    h "0:" h "1:" h "2:" h "3:" h "4:" h "5:" h "6:" h "7:" h "8:" h "9:" h "a:" h "b:" h "c:" h "d:" h      \
      "e:" h "f:"
    static const char spelled[] = ROW("0") ROW("1") ROW("2") ROW("3") ROW("4") ROW("5") ROW("6") ROW("7")
        ROW("8") ROW("9") ROW("a") ROW("b") ROW("c") ROW("d") ROW("e") ROW("f");
    enum { LENGTH = sizeof "00:" - 1 };
    if (size == 0) return;
    char *out = must_reserve(t, LENGTH * size + sizeof "0x");
    if (size == 1) *out++ = '0', *out++ = 'x';
    for (size_t i = 0; i < size; i++, out += LENGTH)
        memcpy(out, spelled + LENGTH * (size_t)bytes[reversed ? size - 1 - i : i], LENGTH + 1);
    h5q_text_commit(t, out - 1);
}

/* The least significant byte comes first. A bit field is padded to a C type, as in h5dump. */
static bool print_bytes(printer *p, const step *s, const uint8_t *value) {
    append_hex(p->out, value, s->type->size, s->type->order == H5Q_BIG_ENDIAN);
    for (size_t n = s->type->size; s->type->type_class == H5Q_BITFIELD && n < 8 && !h5q_is_power_of_two(n);
         n++)
        h5q_text_add(p->out, ":00");
    return true;
}

static inline bool append_if_plain(h5q_textbuf *t, const uint8_t *bytes, size_t size) {
    char *out = must_reserve(t, size + 2 + PLAIN_STRING_SLACK);
    if (!copy_if_plain(out + 1, bytes, size)) return false;
    out[0] = out[size + 1] = '"';
    t->size += size + 2;
    return true;
}

static void append_escaped(printer *p, const uint8_t *bytes, size_t size) {
    h5q_text_char(p->out, '"');
    append_string_value(p->out, bytes, size, p->style->strings);
    h5q_text_char(p->out, '"');
}

static bool print_fixed_string(printer *p, const step *s, const uint8_t *value) {
    size_t size = s->type->size;
    if (s->type->padding == H5Q_NULL_TERMINATED) size = strnlen((const char *)value, size);
    if (!append_if_plain(p->out, value, size)) append_escaped(p, value, size);
    return true;
}

void append_variable_string(printer *p, h5q_span string) {
    if (!string.data)
        h5q_text_add(p->out, "NULL");
    else if (!append_if_plain(p->out, string.data, string.size))
        append_escaped(p, string.data, strnlen((const char *)string.data, string.size));
}

static bool print_variable_string(printer *p, const step *s, const uint8_t *value) {
    const void *bytes;
    size_t size;
    if (h5q_fetch(p->heap, p->array, s->type, value, &bytes, &size, &p->error) != H5Q_OK) return false;
    append_variable_string(p, (h5q_span){bytes, size});
    return true;
}

/* h5dump turns a value with no name into all ones when the byte order is not the machine's. We print the
 * stored bytes. */
static bool print_enum(printer *p, const step *s, const uint8_t *value) {
    const h5q_member *found = h5q_enum_member(s->part, value);
    if (!found) return print_bytes(p, s, value);
    append_enum_name(p->out, found->name, p->style->strings);
    return true;
}

static bool print_bare_array(printer *p, const step *s, const uint8_t *value) {
    for (size_t at = 0; at < s->type->size; at += s->type->base->size) {
        if (at && p->after_array) h5q_text_new_line(p->out, s->indent + INDENT_STEP);
        if (at) h5q_text_char(p->out, ' ');
        p->after_array = false;
        if (!print_element(p, s->inner, value + at)) return false;
    }
    p->after_array = true;
    return true;
}

/* Each row of an array starts a line. An item also starts a line if the item before it contained an array.
 * That line is indented by one more column, because h5dump adds the usual space as well. */
static bool print_array(printer *p, const step *s, const uint8_t *value) {
    if (p->style->is_bare) return print_bare_array(p, s, value);
    size_t size = s->type->base->size, row = s->type->dims[s->type->rank - 1];
    h5q_text_add(p->out, "[ ");
    for (size_t at = 0, column = 0; at < s->type->size; at += size, column++) {
        if (at) h5q_text_char(p->out, ',');
        if (column == row || (at && p->after_array)) h5q_text_new_line(p->out, s->indent + INDENT_STEP);
        if (column == row)
            column = 0;
        else if (at)
            h5q_text_char(p->out, ' ');
        p->after_array = false;
        if (!print_element(p, s->inner, value + at)) return false;
    }
    h5q_text_add(p->out, " ]");
    p->after_array = true;
    return true;
}

bool check_element_size(printer *p, const step *s, const uint8_t *value) {
    return h5q_check_element_size(p->heap, p->array, s->part, value, &p->error);
}

/* The cells of plain numbers are the items of a sequence but for their first space and last comma. */
static void append_number_items(printer *p, const h5q_type *base, const h5q_items *items) {
    enum { AT_ONCE = 256 };
    uint32_t starts[AT_ONCE];
    size_t opening = p->out->size;
    number_cells_fn *spell = number_cells_for(base->native);
    for (size_t done = 0; done < items->count; done += AT_ONCE) {
        size_t count = h5q_min(items->count - done, AT_ONCE);
        char *out = must_reserve(p->out, count * LONGEST_NUMBER_CELL + NUMBER_CELLS_SLACK);
        p->out->size += spell(items->values + done * base->size, base->size, count, out, 0, starts);
    }
    p->out->data[opening] = '(';
    p->out->data[p->out->size - 1] = ')';
}

static bool print_sequence(printer *p, const step *s, const uint8_t *value) {
    h5q_items items;
    if (!h5q_fetch_items(p->heap, p->array, s->type, value, &items, &p->error)) return false;
    bool is_bare = p->style->is_bare, is_whole = true;
    const h5q_type *base = s->type->base;
    if (items.count && !is_bare && base->is_native && is_plain_number(base, p->style) &&
        !p->style->is_exact) {
        append_number_items(p, base, &items);
    } else {
        h5q_text_char(p->out, is_bare ? ' ' : '(');
        for (size_t i = 0; is_whole && i < items.count; i++) {
            if (i) h5q_text_add(p->out, is_bare ? " " : ", ");
            is_whole = print_element(p, s->inner, items.values + i * base->size);
        }
        if (!is_bare) h5q_text_char(p->out, ')');
    }
    h5q_release_items(&items);
    return is_whole;
}

static bool print_imaginary_part(printer *p, const step *s, const uint8_t *value) {
    const h5q_type *part = s->type->base;
    const user_format *format = user_format_for(part, p->style);
    if (format) {
        append_formatted_with_sign(p->out, format, load_float(part, value));
        return true;
    }
    size_t plus = p->out->size;
    h5q_text_char(p->out, '+');
    if (!print_element(p, s->inner, value)) return false;
    char *sign = p->out->data + plus;
    if (sign[1] == '-') memmove(sign, sign + 1, --p->out->size - plus);
    return true;
}

static bool print_complex(printer *p, const step *s, const uint8_t *value) {
    if (!print_element(p, s->inner, value) || !print_imaginary_part(p, s, value + s->type->base->size))
        return false;
    h5q_text_char(p->out, 'i');
    return true;
}

static bool print_reference(printer *p, const step *s, const uint8_t *value) {
    const h5q_reference *reference = h5q_fetch_reference(p->heap, p->array, s->type, value, &p->error);
    return reference && p->style->append_reference(p->style->context, p, s->type->reference_form, reference);
}

static step_fn *number_step(const h5q_type *type, const value_style *style) {
    if (type->type_class == H5Q_FLOAT) {
        if (user_format_for(type, style)) return print_formatted_float;
        if (style->is_exact) return print_exact_float;
    } else {
        if (style->bits.length) return print_bit_field;
        if (style->bytes_are_text && type->size == 1) return print_character;
    }
    return type->is_native ? native_steps[type->native] : print_foreign_number;
}

step_fn *step_for(const h5q_type *type, const value_style *style) {
    switch (type->type_class) {
    case H5Q_INTEGER:
    case H5Q_FLOAT: return number_step(type, style);
    case H5Q_STRING: return type->is_variable ? print_variable_string : print_fixed_string;
    case H5Q_ENUM: return print_enum;
    case H5Q_ARRAY: return print_array;
    case H5Q_SEQUENCE: return print_sequence;
    case H5Q_COMPLEX: return print_complex;
    case H5Q_REFERENCE: return print_reference;
    default: return print_bytes;
    }
}
