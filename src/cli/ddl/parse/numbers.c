/* The values of integers, floats, complex numbers, bitfields and opaque types. */
#include "cli/ddl/parse/parser.h"
#include "core/format/ieee.h"
#include "core/type/any_float.h"
#include "core/type/bit_field.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* ---- Integers ---- */

static bool read_magnitude(const char *digits, const char *end, uint64_t *magnitude) {
    *magnitude = 0;
    for (const char *c = digits; c < end; c++)
        if (!is_decimal_digit(*c) || __builtin_mul_overflow(*magnitude, 10, magnitude) ||
            __builtin_add_overflow(*magnitude, (unsigned)(*c - '0'), magnitude))
            return false;
    return digits < end;
}

/* A wider type takes only what fits in 64 bits, which is all that h5dump can print. */
void parse_integer(scanner *s, const h5q_type *type, uint8_t *out) {
    unsigned bits = (unsigned)h5q_min(type->precision, 64);
    size_t length = scan_word_length(s);
    if (s->failed) return;
    uint64_t highest = h5q_low_bits(bits - type->is_signed);
    uint64_t most_negative = type->is_signed ? highest + 1 : 0;

    bool is_negative = *s->at == '-', has_sign = is_negative || *s->at == '+';
    uint64_t magnitude;
    if (!read_magnitude(s->at + has_sign, s->at + length, &magnitude) ||
        magnitude > (is_negative ? most_negative : highest)) {
        scan_expected(s, "an integer in the range %s%" PRIu64 " to %" PRIu64, type->is_signed ? "-" : "",
                      most_negative, highest);
        return;
    }
    s->at += length;
    h5q_set_field(type, out, 0, bits, is_negative ? -magnitude : magnitude);
    for (unsigned done = bits; is_negative && magnitude && done < type->precision; done += 64)
        h5q_set_field(type, out, done, (unsigned)h5q_min(type->precision - done, 64), UINT64_MAX);
}

/* ---- Floats ---- */

/* Store the float that `digits` start with, and return where it ends. The usual sizes are converted
 * directly, since going by way of long double would round twice. */
static const char *read_float(const char *digits, const h5q_type *type, uint8_t *out, bool *is_in_range) {
    char *end;
    errno = 0;
    if (h5q_is_ieee(type) && type->size == sizeof(double)) {
        double number = strtod(digits, &end);
        *is_in_range &= errno != ERANGE || (isfinite(number) && number != 0);
        uint64_t bits;
        memcpy(&bits, &number, sizeof bits);
        h5q_set_field(type, out, 0, type->precision, bits);
    } else if (h5q_is_ieee(type) && type->size == sizeof(float)) {
        float number = strtof(digits, &end);
        *is_in_range &= errno != ERANGE || (isfinite(number) && number != 0);
        uint32_t bits;
        memcpy(&bits, &number, sizeof bits);
        h5q_set_field(type, out, 0, type->precision, bits);
    } else {
        long double number = strtold(digits, &end);
        *is_in_range &= errno != ERANGE || (isfinite(number) && number != 0);
        *is_in_range &= h5q_store_float(type, number, out) && (number == 0 || h5q_load_float(type, out) != 0);
    }
    return end;
}

static void finish_float(scanner *s, const h5q_type *type, size_t length, bool is_in_range) {
    if (is_in_range)
        s->at += length;
    else
        scan_expected(s, "a number in the range of a %u-bit float", type->precision);
}

void parse_float(scanner *s, const h5q_type *type, uint8_t *out) {
    size_t length = scan_word_length(s);
    bool is_in_range = true;
    if (length && read_float(s->at, type, out, &is_in_range) == s->at + length)
        finish_float(s, type, length, is_in_range);
    else
        scan_expected(s, "a number");
}

void parse_complex(scanner *s, const h5q_type *type, uint8_t *out) {
    const h5q_type *part = type->base;
    size_t length = scan_word_length(s);
    bool is_in_range = true;
    const char *sign = length ? read_float(s->at, part, out, &is_in_range) : s->at;
    if (sign > s->at && (*sign == '+' || *sign == '-')) {
        const char *unit = read_float(sign, part, out + part->size, &is_in_range);
        if (*unit == 'i' && unit + 1 == s->at + length) {
            finish_float(s, part, length, is_in_range);
            return;
        }
    }
    scan_expected(s, "a complex number, such as 1.5-2i");
}

/* ---- Bytes ---- */

static int hex_digit(char c) {
    if (is_decimal_digit(c)) return c - '0';
    if (c >= 'a' && c <= 'f') return c - 'a' + 10;
    return c >= 'A' && c <= 'F' ? c - 'A' + 10 : -1;
}

bool hex_byte_at(const char *digits, uint8_t *byte) {
    if (hex_digit(digits[0]) < 0 || hex_digit(digits[1]) < 0) return false;
    *byte = (uint8_t)(16 * hex_digit(digits[0]) + hex_digit(digits[1]));
    return true;
}

size_t parse_hex_bytes(scanner *s, uint8_t *out, size_t room) {
    size_t count = 0;
    do {
        size_t length = scan_word_length(s);
        size_t prefix = count == 0 && length && strncmp(s->at, "0x", 2) == 0 ? 2 : 0;
        uint8_t byte;
        if (length != prefix + 2 || !hex_byte_at(s->at + prefix, &byte))
            return scan_expected(s, "bytes in hexadecimal, such as 0x2a or 2a:00:01");
        if (count < room) out[count] = byte;
        count++;
        s->at += length;
    } while (scan_accept(s, ':'));
    return count;
}

void parse_hex_element(scanner *s, const h5q_type *type, uint8_t *out) {
    text_position at = scan_position(s);
    size_t count = parse_hex_bytes(s, out, type->size);
    if (count != type->size) scan_fail(s, at, "expected %zu bytes, found %zu", type->size, count);
    for (size_t low = 0, high = type->size - 1; type->order == H5Q_BIG_ENDIAN && low < high; low++, high--) {
        uint8_t byte = out[low];
        out[low] = out[high];
        out[high] = byte;
    }
}
