/* Integers, bitfields and floats: by their names, or as "32-bit little-endian integer 17-bit precision". */
#include "cli/ddl/parse/parser.h"
#include "cli/ddl/type_names.h"
#include "core/format/message/datatype.h"

#include <float.h>
#include <stdlib.h>

enum { MOST_BITS = 4096 };

static h5q_type type_of(const predefined_type *known) {
    h5q_type type = {.type_class = known->type_class == H5Q_COMPLEX ? H5Q_FLOAT : known->type_class,
                     .size = known->size,
                     .address = H5Q_NO_ADDRESS,
                     .order = known->order,
                     .is_signed = known->is_signed,
                     .precision = 8 * known->size};
    if (type.type_class != H5Q_FLOAT) return type;
    type.is_signed = true;
    type.leading_bit = H5Q_LEADING_IMPLIED;
    type.exponent_position = type.mantissa_bits = known->mantissa_bits;
    type.exponent_bits = known->exponent_bits;
    type.exponent_bias = known->exponent_bias;
    type.sign_position = type.mantissa_bits + type.exponent_bits;
    type.precision = type.sign_position + 1;
    return type;
}

#define NATIVE_INTEGER(name, c_type)                                                                         \
    { "H5T_NATIVE_" name, H5Q_INTEGER, sizeof(c_type), .is_signed = (c_type)-1 < 1 }

/* These stand for the types of this machine, and so have its byte order. */
static const predefined_type native_types[] = {
    NATIVE_INTEGER("CHAR", char),
    NATIVE_INTEGER("SCHAR", signed char),
    NATIVE_INTEGER("UCHAR", unsigned char),
    NATIVE_INTEGER("SHORT", short),
    NATIVE_INTEGER("USHORT", unsigned short),
    NATIVE_INTEGER("INT", int),
    NATIVE_INTEGER("UINT", unsigned),
    NATIVE_INTEGER("LONG", long),
    NATIVE_INTEGER("ULONG", unsigned long),
    NATIVE_INTEGER("LLONG", long long),
    NATIVE_INTEGER("ULLONG", unsigned long long),
    NATIVE_INTEGER("INT8", int8_t),
    NATIVE_INTEGER("UINT8", uint8_t),
    NATIVE_INTEGER("INT16", int16_t),
    NATIVE_INTEGER("UINT16", uint16_t),
    NATIVE_INTEGER("INT32", int32_t),
    NATIVE_INTEGER("UINT32", uint32_t),
    NATIVE_INTEGER("INT64", int64_t),
    NATIVE_INTEGER("UINT64", uint64_t),
    NATIVE_INTEGER("HSIZE", uint64_t),
    NATIVE_INTEGER("HSSIZE", int64_t),
    NATIVE_INTEGER("HADDR", uint64_t),
    NATIVE_INTEGER("HERR", int),
    NATIVE_INTEGER("HBOOL", uint8_t),
    {"H5T_NATIVE_B8", H5Q_BITFIELD, .size = 1},
    {"H5T_NATIVE_B16", H5Q_BITFIELD, .size = 2},
    {"H5T_NATIVE_B32", H5Q_BITFIELD, .size = 4},
    {"H5T_NATIVE_B64", H5Q_BITFIELD, .size = 8},
    {"H5T_NATIVE_FLOAT16", H5Q_FLOAT, 2, .exponent_bits = 5, 10, 15},
    {"H5T_NATIVE_FLOAT", H5Q_FLOAT, 4, .exponent_bits = 8, 23, 127},
    {"H5T_NATIVE_DOUBLE", H5Q_FLOAT, 8, .exponent_bits = 11, 52, 1023},
    {"H5T_NATIVE_FLOAT_COMPLEX", H5Q_COMPLEX, 4, .exponent_bits = 8, 23, 127},
    {"H5T_NATIVE_DOUBLE_COMPLEX", H5Q_COMPLEX, 8, .exponent_bits = 11, 52, 1023},
    {0},
};

/* C counts the leading bit among the digits, and only the x87's format of 64 digits stores that bit. */
static h5q_type native_long_double(void) {
    enum { X87_DIGITS = 64 };
    bool stores_leading_bit = LDBL_MANT_DIG == X87_DIGITS;
    h5q_type type = type_of(&(predefined_type){.type_class = H5Q_FLOAT,
                                               .size = sizeof(long double),
                                               .order = H5Q_HOST_ORDER,
                                               .exponent_bits = (unsigned)__builtin_ctz(2 * LDBL_MAX_EXP),
                                               .mantissa_bits = LDBL_MANT_DIG - !stores_leading_bit,
                                               .exponent_bias = LDBL_MAX_EXP - 1});
    if (stores_leading_bit) type.leading_bit = H5Q_LEADING_STORED;
    return type;
}

static const predefined_type *accept_name(scanner *s, const predefined_type *table) {
    while (table->name && !scan_accept_word(s, table->name)) table++;
    return table->name ? table : NULL;
}

static bool parse_predefined_type(scanner *s, h5q_arena *arena, parsed_type *t) {
    const predefined_type *known;
    h5q_type number;
    bool is_complex = scan_accept_word(s, "H5T_NATIVE_LDOUBLE_COMPLEX");
    if (is_complex || scan_accept_word(s, "H5T_NATIVE_LDOUBLE")) {
        number = native_long_double();
    } else if ((known = accept_name(s, predefined_types))) {
        number = type_of(known);
        is_complex = known->type_class == H5Q_COMPLEX;
    } else if ((known = accept_name(s, native_types))) {
        number = type_of(known);
        number.order = H5Q_HOST_ORDER;
        is_complex = known->type_class == H5Q_COMPLEX;
    } else {
        return false;
    }
    if (!is_complex) {
        t->type = number;
        return true;
    }
    t->base = arena_items(arena, 1, sizeof *t->base);
    *t->base = (parsed_type){.type = number, .at = t->at};
    t->type.type_class = H5Q_COMPLEX;
    t->type.size = 2 * number.size;
    return true;
}

/* The number in a word such as "17-bit", or 0 if the next word is of another form. */
static unsigned accept_bits(scanner *s) {
    static const char suffix[] = "-bit";
    size_t length = scan_word_length(s);
    if (!length || !is_decimal_digit(*s->at)) return 0;
    char *end;
    unsigned long bits = strtoul(s->at, &end, 10);
    if (end + strlen(suffix) != s->at + length || strncmp(end, suffix, strlen(suffix)) != 0) return 0;
    if (bits == 0 || bits > MOST_BITS) return 0;
    s->at += length;
    return (unsigned)bits;
}

/* The text gives a float's size and precision, but not its fields. Only the x87 has 80 bits. Older releases
 * of h5dump describe NumPy's float16 so, and all do ARM's long double: these are read with a warning, since
 * other formats look the same. Big-endian machines have no usual format of 128 bits. */
static const struct {
    unsigned size, precision, exponent_bits, exponent_bias;
    h5q_leading_bit leading_bit;
    bool may_be_big_endian;
    const char *warning;
} float_formats[] = {
    {12, 80, 15, 16383, H5Q_LEADING_STORED, true, NULL},
    {16, 80, 15, 16383, H5Q_LEADING_STORED, true, NULL},
    {2, 16, 5, 15, H5Q_LEADING_IMPLIED, true, "name it H5T_FLOAT_BFLOAT16LE or BE if it is bfloat16"},
    {16, 128, 15, 16383, H5Q_LEADING_IMPLIED, false, "DDL does not give its fields"},
};

static void choose_float_format(parser *p, parsed_type *t) {
    h5q_type *type = &t->type;
    for (size_t i = 0; i < sizeof float_formats / sizeof *float_formats; i++) {
        if (float_formats[i].size != type->size || float_formats[i].precision != type->precision) continue;
        if (type->order == H5Q_BIG_ENDIAN && !float_formats[i].may_be_big_endian) continue;
        type->sign_position = type->precision - 1;
        type->exponent_bits = float_formats[i].exponent_bits;
        type->exponent_position = type->mantissa_bits = type->sign_position - type->exponent_bits;
        type->exponent_bias = float_formats[i].exponent_bias;
        type->leading_bit = float_formats[i].leading_bit;
        bool *warned = type->size == 2 ? &p->warned.half_floats : &p->warned.quadruple_floats;
        if (float_formats[i].warning && is_first_warning(warned))
            scan_warn(p->scanner, t->at, "a %u-bit float is taken as IEEE 754's; %s", type->precision,
                      float_formats[i].warning);
        return;
    }
    scan_fail(p->scanner, t->at,
              "expected a datatype that DDL describes fully: it does not tell how the %u bits of this float "
              "divide into exponent and mantissa",
              type->precision);
}

static bool parse_described_type(parser *p, parsed_type *t) {
    enum { INTEGER, UNSIGNED, FLOAT, KINDS };
    static const char *const kinds[] = {
        [INTEGER] = "integer", [UNSIGNED] = "unsigned", [FLOAT] = "floating-point"};
    static const char *const orders[] = {
        [H5Q_LITTLE_ENDIAN] = "little-endian", [H5Q_BIG_ENDIAN] = "big-endian"};
    scanner *s = p->scanner;
    h5q_type *type = &t->type;
    unsigned bits = accept_bits(s);
    if (!bits) return false;
    if (bits % 8) return scan_fail(s, t->at, "expected a size in whole bytes, found %u bits", bits);
    type->size = bits / 8;
    if (type->size > 1) type->order = (h5q_byte_order)scan_choice(s, orders, H5Q_BIG_ENDIAN + 1);

    unsigned kind = scan_choice(s, kinds, KINDS);
    if (kind == UNSIGNED) scan_expect_word(s, kinds[INTEGER]);
    type->type_class = kind == FLOAT ? H5Q_FLOAT : H5Q_INTEGER;
    type->is_signed = kind != UNSIGNED;

    text_position at = scan_position(s);
    if (is_decimal_digit(scan_peek(s))) {
        type->precision = accept_bits(s);
        if (type->precision == 0 || type->precision > bits)
            return scan_fail(s, at, "expected a precision from 1-bit to %u-bit", bits);
        scan_expect_word(s, "precision");
    } else { /* h5dump up to 1.10.7 gives none */
        enum { X87_STORED = 96, X87_PRECISION = 80 };
        type->precision = kind == FLOAT && bits == X87_STORED ? X87_PRECISION : bits;
    }
    if (kind == FLOAT) choose_float_format(p, t);
    return true;
}

bool parse_number_type(parser *p, h5q_arena *arena, parsed_type *t) {
    return parse_predefined_type(p->scanner, arena, t) || parse_described_type(p, t);
}
