#include "cli/ddl/data/cells.h"

#include "cli/ddl/data/steps.h"
#include "cli/text/memory.h"
#include "cli/text/number/number_cells.h"
#include "cli/text/plain_string.h"
#include "core/base/checked.h"
#include "core/base/error.h"
#include "core/model/vlen.h"
#include "toolkit/text/element.h"
#include "toolkit/text/number/shortest.h"

#include <stdlib.h>

/* The longest cell of an exact double is " -2.2250738585072014e-308,". */
enum { LONGEST_EXACT_CELL = 26 };

bool is_plain_number(const h5q_type *type, const value_style *style) {
    if (style->is_hex) return false;
    if (type->type_class == H5Q_FLOAT) return type->native != H5Q_LONG_DOUBLE && !style->double_format.text;
    return type->type_class == H5Q_INTEGER && type->precision <= 64 && !style->bits.length &&
           !style->bytes_are_text;
}

number_cells_fn *number_cells_in(const value_style *style, h5q_native type) {
    return style->has_15_digits && type == H5Q_FLOAT64 ? fifteen_digit_cells : number_cells_for(type);
}

/* The format by which a batch of these floats is spelled, or NULL. A wide format takes the way that limits
 * the length of the text. */
static const user_format *batch_format(const h5q_type *type, const value_style *style) {
    if (type->type_class != H5Q_FLOAT || style->is_hex) return NULL;
    const user_format *format = &style->double_format;
    if (type->native == H5Q_LONG_DOUBLE && type->is_native)
        format = style->long_double_format.text || style->is_exact ? &style->long_double_format
                                                                   : &usual_long_double_format;
    else if (type->native == H5Q_LONG_DOUBLE || type->size > sizeof(double))
        return NULL;
    bool is_narrow =
        format->conversion.width < CONVERSION_ROOM && format->conversion.precision < CONVERSION_ROOM;
    return format->is_bare && is_narrow ? format : NULL;
}

bool needs_plan(const h5q_type *type, const value_style *style) {
    return !type->is_variable && !batch_format(type, style) && !is_plain_number(type, style);
}

static void empty_lost_cells(cells *c, const uint8_t *lost) {
    size_t end = 0;
    for (size_t i = 0; i < c->count; i++) {
        size_t length = lost[i] ? 0 : (i + 1 < c->count ? c->starts[i + 1] : c->text.size) - c->starts[i];
        memmove(c->text.data + end, c->text.data + c->starts[i], length);
        c->starts[i] = (uint32_t)end;
        end += length;
    }
    c->text.size = end;
}

static void format_numbers(cells *c, const value_style *style, const h5q_type *type, const uint8_t *values) {
    if (!type->is_native) {
        h5q_convert(type, values, type->size, c->count, type->native, c->converted, NULL);
        values = c->converted;
    }
    char *base = must_reserve(&c->text, c->count * LONGEST_NUMBER_CELL + NUMBER_CELLS_SLACK);
    c->text.size = number_cells_in(style, type->native)(values, h5q_size_of_native(type->native), c->count,
                                                        base, 0, c->starts);
}

static void format_exact_floats(cells *c, const h5q_type *type, const uint8_t *values) {
    const double *numbers = c->converted;
    h5q_convert(type, values, type->size, c->count, H5Q_FLOAT64, c->converted, NULL);
    float_format format = h5q_float_format_of(type);
    char *base = must_reserve(&c->text, c->count * LONGEST_EXACT_CELL + SHORTEST_ROOM), *out = base;
    for (size_t i = 0; i < c->count; i++) {
        c->starts[i] = (uint32_t)(out - base);
        *out = ' ';
        out = h5q_put_shortest_as(out + 1, numbers[i], format);
        *out++ = ',';
    }
    h5q_text_commit(&c->text, out);
}

static void format_as_printf(cells *c, const user_format *format, const h5q_type *type,
                             const uint8_t *values) {
    const double *numbers = c->converted;
    if (!format->is_long) h5q_convert(type, values, type->size, c->count, H5Q_FLOAT64, c->converted, NULL);
    rounded_floats rounded;
    for (size_t i = 0; i < c->count; i++) {
        size_t index = i % ROWS_AT_ONCE, batch = h5q_min(ROWS_AT_ONCE, c->count - i);
        if (index == 0 && format->is_long)
            round_long_doubles(&format->conversion, values + i * type->size, batch, &rounded);
        if (index == 0 && !format->is_long) round_doubles(&format->conversion, numbers + i, batch, &rounded);

        c->starts[i] = (uint32_t)c->text.size;
        char *out = must_reserve(&c->text, 2 * CONVERSION_ROOM);
        *out++ = ' ';
        if (rounded.forms[index].is_rounded) {
            out = put_rounded(out, &format->conversion, &rounded, index);
        } else {
            long double value;
            h5q_convert(type, values + i * type->size, 0, 1, H5Q_LONG_DOUBLE, &value, NULL);
            h5q_text_commit(&c->text, out);
            append_formatted(&c->text, format, value);
            out = must_reserve(&c->text, 1);
        }
        *out = ',';
        h5q_text_commit(&c->text, out + 1);
    }
}

static void note_failure(cells *c, size_t index, const h5q_error *cause) {
    h5q_error error;
    if (!h5q_add_lost_element(&c->failures, index, cause, h5q_clear(&error))) out_of_memory();
    c->text.size = c->starts[index];
}

static bool fits(const cells *c, h5q_error *error) {
    return c->text.size < LONGEST_CELLS ||
           h5q_fail(h5q_clear(error), H5Q_LIMIT, H5Q_NO_ADDRESS, "its text exceeds the limit of 2 GiB");
}

/* Spell strings of one heap collection as if none needed escapes, as is usual, and then test their text in
 * one pass. Returns false, and adds nothing, if a string does need an escape. */
static bool add_plain_strings(cells *c, size_t first, const h5q_span *strings, size_t count) {
    enum { PUNCTUATION = sizeof " \"\"," - 1, QUOTES = 2 };
    size_t start = c->text.size, total = count * PUNCTUATION;
    for (size_t i = 0; i < count; i++) total += strings[i].size;
    if (start + total >= LONGEST_CELLS) return false;

    char *base = must_reserve(&c->text, total + H5Q_HEAP_OBJECT_MOVE), *out = base;
    uint32_t *starts = c->starts + first;
    for (size_t i = 0; i < count; i++) {
        h5q_span string = strings[i];
        starts[i] = (uint32_t)(start + (size_t)(out - base));
        memcpy(out, " \"", 2); // NOLINT(bugprone-not-null-terminated-result)
        if (string.size <= H5Q_HEAP_OBJECT_MOVE)
            memcpy(out + 2, string.data, H5Q_HEAP_OBJECT_MOVE);
        else
            memcpy(out + 2, string.data, string.size);
        memcpy(out + 2 + string.size, "\",", 2); // NOLINT(bugprone-not-null-terminated-result)
        out += string.size + PUNCTUATION;
    }
    if (count_special(base, total) != count * QUOTES) return false;
    h5q_text_commit(&c->text, out);
    return true;
}

static void format_variable_strings(cells *c, printer *p, const h5q_type *type, const uint8_t *values,
                                    const uint8_t *lost) {
    enum { AT_ONCE = 128 };
    h5q_span strings[AT_ONCE];
    p->out = &c->text;
    for (size_t i = 0, count; i < c->count; i += h5q_max(count, 1)) {
        c->starts[i] = (uint32_t)c->text.size;
        count = 0;
        if (lost && lost[i]) continue;
        h5q_strided next = {values + i * type->size, type->size, lost ? 1 : h5q_min(c->count - i, AT_ONCE)};
        count = h5q_fetch_adjacent_strings(p->heap, p->array, type, next, strings, &p->error);
        if (!count) note_failure(c, i, &p->error);
        /* A run of one string takes the slow way, since that string may be null and lie in no collection. */
        if (count > 1 && add_plain_strings(c, i, strings, count)) continue;
        for (size_t k = 0; k < count; k++) {
            c->starts[i + k] = (uint32_t)c->text.size;
            h5q_text_char(&c->text, ' ');
            append_variable_string(p, strings[k]);
            h5q_text_char(&c->text, ',');
            if (!fits(c, &p->error)) note_failure(c, i + k, &p->error);
        }
    }
}

static void format_by_plan(cells *c, printer *p, const plan *by, size_t size, const uint8_t *values,
                           const uint8_t *lost) {
    p->out = &c->text;
    bool in_columns = plan_columns(&c->columns, by, p->style, c->count);
    for (size_t i = 0; i < c->count; i++) {
        const uint8_t *element = values + i * size;
        if (in_columns && i % COLUMN_ROWS == 0)
            fill_columns(&c->columns, by, element, size, h5q_min(COLUMN_ROWS, c->count - i));
        c->starts[i] = (uint32_t)c->text.size;
        if (lost && lost[i]) continue;
        h5q_text_char(&c->text, ' ');
        bool printed = in_columns ? print_row(&c->columns, p, by, element, i % COLUMN_ROWS)
                                  : print_element(p, by, element);
        if (printed && fits(c, &p->error))
            h5q_text_char(&c->text, ',');
        else
            note_failure(c, i, &p->error);
    }
}

/* An enum has few values, so most of its cells are copies of an earlier one. */
static void format_enums(cells *c, printer *p, const plan *by, size_t size, const uint8_t *values) {
    enum { SHORT_CELL = 32 };
    struct {
        uint64_t value;
        uint32_t start, length;
    } known[UINT8_MAX + 1] = {0};
    p->out = &c->text;
    for (size_t i = 0; i < c->count; i++) {
        uint64_t value = size == 1 ? values[i] : h5q_load_le(values + i * size, (unsigned)size);
        size_t slot =
            (values[i * size] ^ (size_t)values[i * size + size - 1] << 1) & UINT8_MAX; /* in either order */
        c->starts[i] = (uint32_t)c->text.size;
        if (known[slot].length && known[slot].value == value) {
            char *out = must_reserve(&c->text, SHORT_CELL);
            memmove(out, c->text.data + known[slot].start, SHORT_CELL);
            c->text.size += known[slot].length;
            continue;
        }
        h5q_text_char(&c->text, ' ');
        if (!print_element(p, by, values + i * size) || !fits(c, &p->error)) {
            note_failure(c, i, &p->error);
            continue;
        }
        h5q_text_char(&c->text, ',');
        size_t length = c->text.size - c->starts[i];
        known[slot].value = value;
        known[slot].start = c->starts[i];
        known[slot].length = length <= SHORT_CELL ? (uint32_t)length : 0;
    }
}

void format_cells(cells *c, printer *p, const plan *by, const uint8_t *values, const uint8_t *lost,
                  size_t count) {
    if (count >= c->capacity) {
        c->capacity = count + 1;
        c->starts = must_reallocate(c->starts, c->capacity + STARTS_PADDING, sizeof *c->starts);
        c->converted = must_reallocate(c->converted, c->capacity, sizeof(uint64_t));
    }
    c->count = count;
    c->wraps = false;
    c->text.size = c->failures.count = 0;
    const h5q_type *type = h5q_describe(p->array)->type;
    if (by && type->type_class == H5Q_ENUM && type->size <= sizeof(uint64_t) && !lost)
        format_enums(c, p, by, type->size, values);
    else if (by)
        format_by_plan(c, p, by, type->size, values, lost);
    else if (type->is_variable)
        format_variable_strings(c, p, type, values, lost);
    else if (batch_format(type, p->style))
        format_as_printf(c, batch_format(type, p->style), type, values);
    else if (p->style->is_exact && type->type_class == H5Q_FLOAT)
        format_exact_floats(c, type, values);
    else
        format_numbers(c, p->style, type, values);
    if (lost && !by && !type->is_variable) empty_lost_cells(c, lost);
    c->starts[count] = (uint32_t)c->text.size;
    for (size_t i = 1; i <= STARTS_PADDING; i++) c->starts[count + i] = INT32_MAX;
    c->has_gaps = lost || c->failures.count;
}

void free_cells(cells *c) {
    h5q_text_free(&c->text);
    h5q_text_free(&c->line_head);
    free(c->starts);
    free(c->converted);
    h5q_vector_free(&c->failures);
    free_columns(&c->columns);
}
