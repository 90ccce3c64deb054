/* DATA blocks, and the elements that are made of others. */
#include "cli/ddl/parse/parser.h"
#include "core/base/checked.h"
#include "core/base/utf8.h"

#include <inttypes.h>

enum { BATCH_BYTES = 1 << 20 };

/* ---- Elements ---- */

static void make_variable(parser *p, const h5q_type *type, h5q_textbuf *items, size_t count, text_position at,
                          uint8_t *out) {
    if (!p->scanner->failed && !p->is_measuring)
        check_written(p, at,
                      h5q_make_variable(p->writer, type, h5q_text_string(items), count, out, &p->error));
}

static bool is_well_formed(const h5q_textbuf *string) {
    uint32_t character;
    for (size_t at = 0, length; at < string->size; at += length) {
        length = decode_utf8((const uint8_t *)string->data + at, string->size - at, &character);
        if (!length) return false;
    }
    return true;
}

static void parse_string(parser *p, const h5q_type *type, bool is_last, uint8_t *out) {
    scanner *s = p->scanner;
    if (type->is_variable && scan_accept_word(s, "NULL")) return;
    text_position at = scan_position(s);
    h5q_textbuf *string = &p->word;
    bool shows_nuls = !type->is_variable && type->padding != H5Q_NULL_TERMINATED;
    bool is_certain = scan_string(s, (string_hints){shows_nuls, is_last}, string);
    /* A padded string is printed whole, so its length shows whether the escapes were meant. */
    if (!is_certain && !(shows_nuls && string->size == type->size))
        scan_fail(s, at,
                  "expected an unambiguous string, but a backslash and three digits may be one byte or four; "
                  "dump and compile with -e");
    if (!shows_nuls && strlen(h5q_text_string(string)) < string->size)
        scan_fail(s, at, "expected no NUL in a string that ends at its first");
    if (type->is_utf8 && !is_well_formed(string) && is_first_warning(&p->warned.other_encoding))
        scan_warn(
            s, at,
            "this string is not the UTF-8 that its type declares; was the text saved in another encoding?");

    if (type->is_variable) {
        make_variable(p, type, string, string->size, at, out);
    } else if (string->size > type->size) {
        scan_fail(s, at, "expected a string of at most %zu bytes, found %zu", type->size, string->size);
    } else {
        if (type->padding == H5Q_SPACE_PADDED) memset(out, ' ', type->size);
        memcpy(out, h5q_text_string(string), string->size);
    }
}

static void parse_opaque(parser *p, parsed_type *t, uint8_t *out) {
    if (!t->lacks_size) {
        parse_hex_element(p->scanner, &t->type, out);
        return;
    }
    size_t size = parse_hex_bytes(p->scanner, NULL, 0);
    if (!t->measured_size) t->measured_size = size;
}

static bool expect_opening(scanner *s, char opener, const char *what) {
    return scan_accept(s, opener) || scan_expected(s, "'%c', which opens the value of %s", opener, what);
}

/* Pass the comma or the closer that follows item `done` of `count`. */
static void end_item(scanner *s, size_t done, size_t count, char closer, const char *items) {
    bool has_comma = scan_accept(s, ',');
    if (done < count && (!has_comma || scan_peek(s) == closer))
        scan_expected(s, "',' and a value after %zu of the %zu %s", done, count, items);
    else if (done == count && !scan_accept(s, closer))
        scan_expected(s, "'%c' after the %zu %s", closer, count, items);
}

static void parse_compound(parser *p, const parsed_type *t, uint8_t *out) {
    size_t count = t->type.member_count;
    expect_opening(p->scanner, '{', "a compound");
    for (size_t i = 0; i < count && !p->scanner->failed; i++) {
        parse_element(p, t->member_types[i], out + t->members[i].offset);
        end_item(p->scanner, i + 1, count, '}', "members of the compound");
    }
}

static void parse_array(parser *p, const parsed_type *t, uint8_t *out) {
    size_t size = t->base->type.size, count = t->type.size / size;
    expect_opening(p->scanner, '[', "an array");
    for (size_t i = 0; i < count && !p->scanner->failed; i++) {
        parse_element(p, t->base, out + i * size);
        end_item(p->scanner, i + 1, count, ']', "values of the array");
    }
}

static void parse_sequence(parser *p, const parsed_type *t, uint8_t *out) {
    scanner *s = p->scanner;
    text_position at = scan_position(s);
    if (!expect_opening(s, '(', "a sequence") || scan_accept(s, ')')) return;
    size_t size = t->base->type.size;
    h5q_textbuf items = {0};
    do {
        parse_element(p, t->base, append_zeros(&items, size));
    } while (scan_next_item(s, ')'));
    if (!scan_accept(s, ')')) scan_expected(s, "',' or ')'");
    make_variable(p, &t->type, &items, items.size / size, at, out);
    h5q_text_free(&items);
}

void parse_element(parser *p, parsed_type *t, uint8_t *out) {
    scanner *s = p->scanner;
    if (s->failed) return;
    switch (t->type.type_class) {
    case H5Q_INTEGER: parse_integer(s, &t->type, out); break;
    case H5Q_FLOAT: parse_float(s, &t->type, out); break;
    case H5Q_COMPLEX: parse_complex(s, &t->type, out); break;
    case H5Q_STRING: parse_string(p, &t->type, false, out); break;
    case H5Q_ENUM: parse_enum_value(s, t, out); break;
    case H5Q_OPAQUE: parse_opaque(p, t, out); break;
    case H5Q_COMPOUND: parse_compound(p, t, out); break;
    case H5Q_ARRAY: parse_array(p, t, out); break;
    case H5Q_SEQUENCE: parse_sequence(p, t, out); break;
    case H5Q_REFERENCE: parse_reference(p, &t->type, out); break;
    default: parse_hex_element(s, &t->type, out);
    }
}

/* ---- Blocks ---- */

/* Only its colon tells an index from a sequence of numbers. */
static bool is_at_index(scanner *s) {
    if (scan_peek(s) != '(') return false;
    size_t length = 1 + strspn(s->at + 1, "0123456789, ");
    return length + 2 <= LOOKAHEAD && s->at[length] == ')' && s->at[length + 1] == ':';
}

/* An index does not decide where a value goes. It is checked, since a wrong one shows that values are missing
 * or surplus. */
static void check_index(scanner *s, const h5q_shape *shape, uint64_t ordinal) {
    text_position at = scan_position(s);
    uint64_t found[H5Q_MAX_RANK], expected[H5Q_MAX_RANK] = {0};
    unsigned count = scan_numbers(s, found, false), rank = shape->rank ? shape->rank : 1;
    scan_expect(s, ':');
    uint64_t rest = ordinal;
    for (unsigned d = shape->rank; d--; rest /= shape->dims[d]) expected[d] = rest % shape->dims[d];
    if (count == rank && memcmp(found, expected, rank * sizeof *found) == 0) return;

    h5q_textbuf index = {0};
    for (unsigned d = 0; d < rank; d++) h5q_text_printf(&index, "%s%" PRIu64, d ? "," : "", expected[d]);
    scan_fail(s, at,
              "expected the index (%s), as %" PRIu64 " of the shape's %" PRIu64
              " values come before it; correct the values, or correct or remove the index",
              h5q_text_string(&index), ordinal, shape->elements);
    h5q_text_free(&index);
}

/* Hand the elements before `end` to the writer. */
static void write_batch(parser *p, const parsed_array *dataset, uint64_t end) {
    size_t count = p->values.size / dataset->type->type.size;
    if (count && !p->scanner->failed && !p->is_measuring)
        check_written(
            p, dataset->at,
            h5q_write_run(p->writer, dataset->owner->id, end - count, count, p->values.data, &p->error));
    p->values.size = 0;
}

static void fail_for_too_few(scanner *s, uint64_t count, uint64_t found) {
    scan_fail(s, scan_position(s), "expected %" PRIu64 " value%s, as the shape says, found %" PRIu64 "%s",
              count, count == 1 ? "" : "s", found,
              found ? "" : "; a dump's DATA is empty if they could not be read, and may be removed");
}

/* Without -e, a quote and a comma inside a string look like its end. */
static const char *hint_at_quotes(const scanner *s, const h5q_type *type) {
    return type->type_class == H5Q_STRING && !s->is_escaped ? " (a string that holds quotes may need -e)"
                                                            : "";
}

void parse_values(parser *p, const parsed_array *array) {
    scanner *s = p->scanner;
    const h5q_type *type = &array->type->type;
    uint64_t count = array->shape.elements;
    p->values.size = 0;
    scan_expect(s, '{');
    for (uint64_t done = 0; done < count && !s->failed; done++) {
        /* h5dump gives each reference a line instead of a comma. */
        bool is_separated = done == 0 || scan_accept(s, ',') || type->type_class == H5Q_REFERENCE;
        if (scan_peek(s) == '}')
            fail_for_too_few(s, count, done);
        else if (!is_separated)
            scan_expected(s, "','");
        if (is_at_index(s)) check_index(s, &array->shape, done);
        uint8_t *element = append_zeros(&p->values, type->size);
        if (type->type_class == H5Q_STRING)
            parse_string(p, type, done + 1 == count, element);
        else
            parse_element(p, array->type, element);
        if (!array->attribute && p->values.size >= BATCH_BYTES) write_batch(p, array, done + 1);
    }
    if (!array->attribute) write_batch(p, array, count);
    if (count) scan_accept(s, ',');
    if (!scan_accept(s, '}'))
        scan_expected(s, "'}' after the %" PRIu64 " value%s of the shape%s", count, count == 1 ? "" : "s",
                      hint_at_quotes(s, type));
}
