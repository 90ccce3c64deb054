/* The print plan for values as h5ls spells them. Its steps are those of DDL where the two agree. */
#include "cli/ddl/data/steps.h"
#include "cli/text/memory.h"
#include "cli/text/number/general.h"
#include "cli/tools/h5ls/lister.h"
#include "core/model/vlen_walk.h"
#include "toolkit/text/element.h"

#include <float.h>
#include <math.h>

/* A longer run of one character in a string is given as a count. */
enum { LONGEST_RUN = 8 };

/* The steps find the lister in their style. */
static const h5ls_settings *settings_of(const printer *p) {
    return ((const lister *)p->style->context)->settings;
}

bool is_listed_as_text(const h5ls_settings *settings, const h5q_type *type) {
    return settings->bytes_are_text && type->type_class == H5Q_INTEGER && type->size == 1;
}

static bool print_hex(printer *p, const step *s, const uint8_t *value) {
    append_hex(p->out, value, s->type->size, false);
    return true;
}

static void append_float(h5q_textbuf *t, const h5q_type *type, const uint8_t *value, bool has_sign) {
    h5q_native native = h5q_native_in_dump(type);
    long double number;
    h5q_convert(type, value, 0, 1, H5Q_LONG_DOUBLE, &number, NULL);
    if (has_sign && !signbit(number)) h5q_text_char(t, '+');
    if (native == H5Q_LONG_DOUBLE) {
        h5q_text_printf(t, "%.*Lg", LDBL_DIG, number);
        return;
    }
    char *out = must_reserve(t, GENERAL_ROOM);
    h5q_text_commit(t, (native == H5Q_FLOAT64 ? put_fifteen_digits : put_general)(out, (double)number));
}

static bool print_float(printer *p, const step *s, const uint8_t *value) {
    append_float(p->out, s->type, value, false);
    return true;
}

static bool print_complex(printer *p, const step *s, const uint8_t *value) {
    append_float(p->out, s->type->base, value, false);
    append_float(p->out, s->type->base, value + s->type->base->size, true);
    h5q_text_char(p->out, 'i');
    return true;
}

/* With -S, bytes are escaped as in a URL, but one above 127 is sign-extended to 32 bits first. */
static void append_characters(const printer *p, const uint8_t *bytes, size_t size) {
    if (!settings_of(p)->is_simple) {
        append_string_value(p->out, bytes, size, ESCAPE_ALL);
        return;
    }
    for (size_t i = 0; i < size; i++)
        if (bytes[i] > ' ' && bytes[i] <= '~')
            h5q_text_char(p->out, (char)bytes[i]);
        else
            h5q_text_printf(p->out, "%%%s%02x", bytes[i] > 127 ? "ffffff" : "", bytes[i]);
}

static bool print_character(printer *p, const step *s, const uint8_t *value) {
    uint8_t byte;
    h5q_convert(s->type, value, 0, 1, s->type->native, &byte, NULL);
    append_characters(p, &byte, 1);
    return true;
}

/* Where the next long run starts, or `size` if there is none. */
static size_t find_run(const uint8_t *bytes, size_t from, size_t size, size_t *length) {
    for (size_t start = from; start < size; start += *length) {
        for (*length = 1; start + *length < size && bytes[start + *length] == bytes[start];) ++*length;
        if (*length > LONGEST_RUN) return start;
    }
    return size;
}

/* Such as "abc" ' ' repeats 20 times "def", where the count leaves out the first of the run. */
static void append_string(const printer *p, const uint8_t *bytes, size_t size) {
    if (!size) h5q_text_add(p->out, "\"\"");
    for (size_t at = 0, length = 0, run; at < size; at = run + length) {
        run = settings_of(p)->is_simple ? size : find_run(bytes, at, size, &length);
        if (run > at) {
            h5q_text_add(p->out, at ? " \"" : "\"");
            append_characters(p, bytes + at, run - at);
            h5q_text_char(p->out, '"');
        }
        if (run == size) break;
        h5q_text_add(p->out, run ? " '" : "'");
        append_characters(p, bytes + run, 1);
        h5q_text_add(p->out, "' repeats ");
        h5q_text_unsigned(p->out, length - 1);
        h5q_text_add(p->out, " times");
    }
}

static bool print_string(printer *p, const step *s, const uint8_t *value) {
    const void *bytes = value;
    size_t size = s->type->size;
    if (s->type->is_variable &&
        h5q_fetch(p->heap, p->array, s->type, value, &bytes, &size, &p->error) != H5Q_OK)
        return false;
    if (!bytes)
        h5q_text_add(p->out, "NULL");
    else if (s->type->is_variable || s->type->padding == H5Q_NULL_TERMINATED)
        append_string(p, bytes, strnlen(bytes, size));
    else
        append_string(p, bytes, size);
    return true;
}

static bool print_items(printer *p, const step *s, const uint8_t *items, size_t count,
                        const char *separator) {
    for (size_t i = 0; i < count; i++) {
        if (i) h5q_text_add(p->out, separator);
        if (!print_element(p, s->inner, items + i * s->type->base->size)) return false;
    }
    return true;
}

/* As in DDL, an item starts a line if the item before it contained an array. */
static bool print_simple_array(printer *p, const step *s, const uint8_t *value) {
    for (size_t at = 0; at < s->type->size; at += s->type->base->size) {
        if (at) h5q_text_char(p->out, ' ');
        if (at && p->after_array)
            h5q_text_new_line(p->out, h5q_describe(p->array)->kind == H5Q_ATTRIBUTE ? ATTRIBUTE_INDENT
                                                                                    : DATASET_INDENT);
        if (at) h5q_text_char(p->out, ' ');
        p->after_array = false;
        if (!print_element(p, s->inner, value + at)) return false;
    }
    p->after_array = true;
    return true;
}

static bool print_array(printer *p, const step *s, const uint8_t *value) {
    if (settings_of(p)->is_simple) return print_simple_array(p, s, value);
    h5q_text_char(p->out, '[');
    bool is_whole = print_items(p, s, value, s->part->repeats, ",\1");
    h5q_text_char(p->out, ']');
    return is_whole;
}

static bool print_sequence(printer *p, const step *s, const uint8_t *value) {
    h5q_items items;
    if (!h5q_fetch_items(p->heap, p->array, s->type, value, &items, &p->error)) return false;
    h5q_text_char(p->out, '(');
    bool is_whole = print_items(p, s, items.values, items.count, ",\1");
    h5q_text_char(p->out, ')');
    h5q_release_items(&items);
    return is_whole;
}

static step_fn *listed_step(const h5q_type *type, const value_style *style) {
    switch (type->type_class) {
    case H5Q_FLOAT: return print_float;
    case H5Q_COMPLEX: return print_complex;
    case H5Q_STRING: return print_string;
    case H5Q_ARRAY: return print_array;
    case H5Q_SEQUENCE: return print_sequence;
    default: return style->bytes_are_text ? print_character : step_for(type, style);
    }
}

static void add_part(plan *p, const h5ls_settings *settings, const value_style *style, const h5q_part *part,
                     size_t offset) {
    const h5q_type *type = part->type;
    if (type->type_class != H5Q_COMPOUND) {
        step *s = add_step(p, listed_step(type, style), part, offset, 0);
        if (type->type_class != H5Q_ARRAY && type->type_class != H5Q_SEQUENCE) return;
        s->inner = must_allocate(1, sizeof *s->inner);
        add_part(s->inner, settings, style, part->children, 0);
        return;
    }
    bool has_braces = !settings->is_simple || settings->labels_members;
    if (has_braces) h5q_text_char(&p->literals, '{');
    for (size_t i = 0; i < part->child_count; i++) {
        if (i) h5q_text_add(&p->literals, settings->is_simple ? " \1" : ", \1");
        if (settings->labels_members) {
            append_name(&p->literals, part->children[i].name, style->strings);
            h5q_text_char(&p->literals, '=');
        }
        add_part(p, settings, style, &part->children[i], offset + part->children[i].offset);
    }
    if (has_braces) h5q_text_char(&p->literals, '}');
}

plan *plan_listed_values(const h5ls_settings *settings, const h5q_type *type, const value_style *style) {
    if (is_plain_number(type, style) && h5q_native_in_dump(type) == type->native) return NULL;
    plan *p = must_allocate(1, sizeof *p);
    p->compiled = must_compile(type);
    const h5q_part *root = p->compiled->root;
    if (root->can_multiply) add_step(p, check_element_size, root, 0, 0);
    if (style->is_hex)
        add_step(p, print_hex, root, 0, 0);
    else
        add_part(p, settings, style, root, 0);
    return p;
}
