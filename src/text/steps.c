#include "text/steps.h"

#include "base/checked.h"
#include "text/general.h"
#include "text/integer.h"

#include <math.h>
#include <stdlib.h>

#define NATIVE_STEP(name, c_type, put, room)                                                                 \
    static bool name(printer *p, const step *s, const uint8_t *value) {                                      \
        (void)s;                                                                                             \
        c_type number;                                                                                       \
        memcpy(&number, value, sizeof number);                                                               \
        text_commit(p->out, put(text_reserve(p->out, room), number));                                        \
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
    text_printf(p->out, "%Lg", number);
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

/* One byte is 0x2a; several are 2a:00:01. */
static void append_hex(text *t, const uint8_t *bytes, size_t size, bool reversed) {
    char *out = text_reserve(t, 3 * size + 2);
    if (size == 1) *out++ = '0', *out++ = 'x';
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = bytes[reversed ? size - 1 - i : i];
        if (i) *out++ = ':';
        *out++ = "0123456789abcdef"[byte >> 4];
        *out++ = "0123456789abcdef"[byte & 15];
    }
    text_commit(t, out);
}

/* The least significant byte comes first. */
static bool print_bytes(printer *p, const step *s, const uint8_t *value) {
    append_hex(p->out, value, s->type->size, s->type->order == H5Q_BIG_ENDIAN);
    return true;
}

static void append_quoted(printer *p, const h5q_type *type, const uint8_t *bytes, size_t size) {
    if (type->padding == H5Q_NULL_TERMINATED || type->is_variable) size = strnlen((const char *)bytes, size);
    text_char(p->out, '"');
    append_string_value(p->out, bytes, size, p->style->strings);
    text_char(p->out, '"');
}

static bool print_fixed_string(printer *p, const step *s, const uint8_t *value) {
    append_quoted(p, s->type, value, s->type->size);
    return true;
}

static bool print_variable_string(printer *p, const step *s, const uint8_t *value) {
    const void *bytes;
    size_t size;
    if (h5q_fetch(p->heap, p->array, s->type, value, &bytes, &size, &p->error) != H5Q_OK) return false;
    if (bytes)
        append_quoted(p, s->type, bytes, size);
    else
        text_add(p->out, "NULL");
    return true;
}

struct enum_name {
    const void *value;
    size_t size;
    const char *name;
};

static int by_value(const void *a, const void *b) {
    const struct enum_name *x = a, *y = b;
    return memcmp(x->value, y->value, x->size);
}

struct enum_name *sort_enum_names(const h5q_type *type) {
    struct enum_name *names = must_allocate(type->member_count, sizeof *names);
    for (size_t i = 0; i < type->member_count; i++)
        names[i] = (struct enum_name){type->members[i].value, type->size, type->members[i].name};
    qsort(names, type->member_count, sizeof *names, by_value);
    return names;
}

/* h5dump turns a value with no name into all ones when the byte order is not the machine's. We print it. */
static bool print_enum(printer *p, const step *s, const uint8_t *value) {
    const struct enum_name *found = bsearch(&(struct enum_name){value, s->type->size, NULL}, s->names,
                                            s->type->member_count, sizeof *found, by_value);
    if (!found) return print_bytes(p, s, value);
    append_enum_name(p->out, found->name);
    return true;
}

static void break_line(printer *p, unsigned indent) {
    text_char(p->out, '\n');
    text_spaces(p->out, indent);
}

/* Each row of an array starts a line. So does an item after one that contained an array, one column
 * further in, because h5dump adds the usual space as well. */
static bool print_array(printer *p, const step *s, const uint8_t *value) {
    size_t size = s->type->base->size, row = s->type->dims[s->type->rank - 1];
    text_add(p->out, "[ ");
    for (size_t at = 0, column = 0; at < s->type->size; at += size, column++) {
        if (at) text_char(p->out, ',');
        if (column == row || (at && p->after_array)) break_line(p, s->indent + INDENT_STEP);
        if (column == row)
            column = 0;
        else if (at)
            text_char(p->out, ' ');
        p->after_array = false;
        if (!print_element(p, s->inner, value + at)) return false;
    }
    text_add(p->out, " ]");
    p->after_array = true;
    return true;
}

static bool print_items(printer *p, const step *s, const uint8_t *items, size_t count) {
    text_char(p->out, '(');
    for (size_t i = 0; i < count; i++) {
        if (i) text_add(p->out, ", ");
        if (!print_element(p, s->inner, items + i * s->type->base->size)) return false;
    }
    text_char(p->out, ')');
    return true;
}

static bool print_sequence(printer *p, const step *s, const uint8_t *value) {
    const void *items;
    size_t count;
    if (h5q_fetch(p->heap, p->array, s->type, value, &items, &count, &p->error) != H5Q_OK) return false;
    if (!s->type->base->indirect || !count) return print_items(p, s, items, count);
    /* Fetching what the items point at may displace them from the heap's cache. */
    uint8_t *copy = memcpy(must_allocate(count, s->type->base->size), items, count * s->type->base->size);
    bool printed = print_items(p, s, copy, count);
    free(copy);
    return printed;
}

static bool print_complex(printer *p, const step *s, const uint8_t *value) {
    const uint8_t *imaginary = value + s->type->base->size;
    long double sign;
    h5q_convert(s->type->base, imaginary, 0, 1, H5Q_LONG_DOUBLE, &sign, NULL);
    if (!print_element(p, s->inner, value)) return false;
    if (!signbit(sign)) text_char(p->out, '+');
    if (!print_element(p, s->inner, imaginary)) return false;
    text_char(p->out, 'i');
    return true;
}

static bool print_reference(printer *p, const step *s, const uint8_t *value) {
    const h5q_reference *reference = h5q_fetch_reference(p->heap, p->array, s->type, value, &p->error);
    return reference && p->style->append_reference(p->style->context, p, reference);
}

step_fn *step_for(const h5q_type *type) {
    switch (type->type_class) {
    case H5Q_INTEGER:
    case H5Q_FLOAT: return type->is_native ? native_steps[type->native] : print_foreign_number;
    case H5Q_STRING: return type->is_variable ? print_variable_string : print_fixed_string;
    case H5Q_ENUM: return print_enum;
    case H5Q_ARRAY: return print_array;
    case H5Q_SEQUENCE: return print_sequence;
    case H5Q_COMPLEX: return print_complex;
    case H5Q_REFERENCE: return print_reference;
    default: return print_bytes;
    }
}
