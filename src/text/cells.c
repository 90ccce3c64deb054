#include "text/cells.h"

#include "text/general.h"
#include "text/integer.h"
#include "text/shortest.h"

#include <stdlib.h>

/* " -9223372036854775808," and " -2.2250738585072014e-308," */
enum { LONGEST_NUMBER_CELL = 22, LONGEST_EXACT_CELL = 26 };

typedef char *number_loop(char *base, size_t *starts, const uint8_t *values, size_t count);

#define NUMBER_LOOP(name, c_type, put)                                                                       \
    static char *name(char *base, size_t *starts, const uint8_t *values, size_t count) {                     \
        char *out = base;                                                                                    \
        for (size_t i = 0; i < count; i++) {                                                                 \
            c_type number;                                                                                   \
            memcpy(&number, values + i * sizeof number, sizeof number);                                      \
            starts[i] = (size_t)(out - base);                                                                \
            *out = ' ';                                                                                      \
            out = put(out + 1, number);                                                                      \
            *out++ = ',';                                                                                    \
        }                                                                                                    \
        return out;                                                                                          \
    }

NUMBER_LOOP(format_int8, int8_t, put_signed)
NUMBER_LOOP(format_int16, int16_t, put_signed)
NUMBER_LOOP(format_int32, int32_t, put_signed)
NUMBER_LOOP(format_int64, int64_t, put_signed)
NUMBER_LOOP(format_uint8, uint8_t, put_unsigned)
NUMBER_LOOP(format_uint16, uint16_t, put_unsigned)
NUMBER_LOOP(format_uint32, uint32_t, put_unsigned)
NUMBER_LOOP(format_uint64, uint64_t, put_unsigned)
NUMBER_LOOP(format_float32, float, put_general)
NUMBER_LOOP(format_float64, double, put_general)

static number_loop *const number_loops[] = {
    [H5Q_INT8] = format_int8,       [H5Q_INT16] = format_int16,   [H5Q_INT32] = format_int32,
    [H5Q_INT64] = format_int64,     [H5Q_UINT8] = format_uint8,   [H5Q_UINT16] = format_uint16,
    [H5Q_UINT32] = format_uint32,   [H5Q_UINT64] = format_uint64, [H5Q_FLOAT32] = format_float32,
    [H5Q_FLOAT64] = format_float64,
};

bool is_plain_number(const h5q_type *type, const value_style *style) {
    if (type->type_class == H5Q_FLOAT) return type->native != H5Q_LONG_DOUBLE && !style->double_format;
    return type->type_class == H5Q_INTEGER && type->precision <= 64 && !style->bits.length &&
           !style->bytes_are_text;
}

static void empty_lost_cells(cells *c, const uint8_t *lost) {
    size_t end = 0;
    for (size_t i = 0; i < c->count; i++) {
        size_t length = lost[i] ? 0 : (i + 1 < c->count ? c->starts[i + 1] : c->text.size) - c->starts[i];
        memmove(c->text.data + end, c->text.data + c->starts[i], length);
        c->starts[i] = end;
        end += length;
    }
    c->text.size = end;
}

static void format_numbers(cells *c, const h5q_type *type, const uint8_t *values) {
    if (!type->is_native) {
        h5q_convert(type, values, type->size, c->count, type->native, c->converted, NULL);
        values = c->converted;
    }
    char *base = text_reserve(&c->text, c->count * LONGEST_NUMBER_CELL + INTEGER_ROOM + GENERAL_ROOM);
    text_commit(&c->text, number_loops[type->native](base, c->starts, values, c->count));
}

static void format_exact_floats(cells *c, const h5q_type *type, const uint8_t *values) {
    const double *numbers = c->converted;
    h5q_convert(type, values, type->size, c->count, H5Q_FLOAT64, c->converted, NULL);
    float_format format = float_format_of(type);
    char *base = text_reserve(&c->text, c->count * LONGEST_EXACT_CELL + SHORTEST_ROOM), *out = base;
    for (size_t i = 0; i < c->count; i++) {
        c->starts[i] = (size_t)(out - base);
        *out = ' ';
        out = put_shortest_as(out + 1, numbers[i], format);
        *out++ = ',';
    }
    text_commit(&c->text, out);
}

static void note_failure(cells *c, size_t index, const h5q_error *cause) {
    if (c->failures++ == 0) {
        c->first_failure = index;
        c->cause = *cause;
    }
    c->last_failure = index;
    c->text.size = c->starts[index];
}

static void format_by_plan(cells *c, printer *p, const plan *by, size_t size, const uint8_t *values,
                           const uint8_t *lost) {
    p->out = &c->text;
    for (size_t i = 0; i < c->count; i++) {
        c->starts[i] = c->text.size;
        if (lost && lost[i]) continue;
        text_char(&c->text, ' ');
        if (print_element(p, by, values + i * size))
            text_char(&c->text, ',');
        else
            note_failure(c, i, &p->error);
    }
}

void format_cells(cells *c, printer *p, const plan *by, const uint8_t *values, const uint8_t *lost,
                  size_t count) {
    if (count >= c->capacity) {
        c->capacity = count + 1;
        c->starts = must_reallocate(c->starts, c->capacity, sizeof *c->starts);
        c->converted = must_reallocate(c->converted, c->capacity, sizeof(uint64_t));
    }
    c->count = count;
    c->text.size = c->failures = 0;
    const h5q_type *type = h5q_describe(p->array)->type;
    if (by)
        format_by_plan(c, p, by, type->size, values, lost);
    else if (p->style->is_exact && type->type_class == H5Q_FLOAT)
        format_exact_floats(c, type, values);
    else
        format_numbers(c, type, values);
    if (lost && !by) empty_lost_cells(c, lost);
    c->starts[count] = c->text.size;
    c->has_gaps = lost || c->failures;
}

void free_cells(cells *c) {
    text_free(&c->text);
    free(c->starts);
    free(c->converted);
}
