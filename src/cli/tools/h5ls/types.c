/* Datatypes and names in the words of h5ls. */
#include "cli/ddl/type_names.h"
#include "cli/tools/h5ls/lister.h"
#include "toolkit/text/printable.h"

#include <inttypes.h>

enum { TYPE_INDENT = 15, TYPE_INDENT_STEP = 4, MEMBER_NAME_WIDTH = 16 };

size_t append_listed_name(h5q_textbuf *t, const char *name, bool escapes_spaces) {
    size_t start = t->size;
    for (const uint8_t *at = (const uint8_t *)name; *at; at++) {
        char letter = (char)(*at == ' ' && escapes_spaces ? ' ' : h5q_escape_letter(*at));
        if (letter)
            h5q_text_append(t, (char[]){'\\', letter}, 2);
        else if (*at >= ' ' && *at <= '~')
            h5q_text_char(t, (char)*at);
        else
            h5q_text_printf(t, "\\%03o", *at);
    }
    return t->size - start;
}

static void new_line(h5q_textbuf *t, unsigned indent) {
    h5q_text_char(t, '\n');
    h5q_text_spaces(t, indent);
}

static const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

static const char *order_of(const h5q_type *type) {
    static const char *const orders[] = {" little-endian", " big-endian", " mixed-endian"};
    return type->size > 1 ? orders[type->order] : "";
}

/* What follows "native", or NULL if the type is not one of C's on this machine. */
static const char *native_name(const h5q_type *type) {
    static const char *const names[][2] = {
        {"H5T_STD_I8", "signed char"},
        {"H5T_STD_U8", "unsigned char"},
        {"H5T_STD_I16", "short"},
        {"H5T_STD_U16", "unsigned short"},
        {"H5T_STD_I32", "int"},
        {"H5T_STD_U32", "unsigned int"},
        {"H5T_STD_I64", "long"},
        {"H5T_STD_U64", "unsigned long"},
        {"H5T_STD_B8", "8-bit field"},
        {"H5T_STD_B16", "16-bit field"},
        {"H5T_STD_B32", "32-bit field"},
        {"H5T_STD_B64", "64-bit field"},
        {"H5T_IEEE_F32", "float"},
        {"H5T_IEEE_F64", "double"},
        {"H5T_COMPLEX_IEEE_F32", "float _Complex"},
        {"H5T_COMPLEX_IEEE_F64", "double _Complex"},
    };
    if (type->type_class == H5Q_COMPLEX && type->base->is_native && type->base->native == H5Q_LONG_DOUBLE)
        return "long double _Complex";
    const char *name = predefined_name(type), *order = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "BE" : "LE";
    for (size_t i = 0; name && i < sizeof names / sizeof *names; i++) {
        size_t length = strlen(names[i][0]);
        if (strncmp(name, names[i][0], length) == 0 && strcmp(name + length, order) == 0) return names[i][1];
    }
    return NULL;
}

static void append_precision(h5q_textbuf *t, const h5q_type *type, unsigned indent) {
    size_t end = type->bit_offset + type->precision, above = 8 * type->size - end;
    if (type->precision == 8 * type->size) return;
    new_line(t, indent);
    h5q_text_printf(t, "(%u bit%s of precision beginning at bit %u)", type->precision,
                    plural(type->precision), type->bit_offset);
    new_line(t, indent);
    h5q_text_char(t, '(');
    if (type->bit_offset)
        h5q_text_printf(t, "%u %s bit%s at bit 0%s", type->bit_offset, type->pads_low ? "one" : "zero",
                        plural(type->bit_offset), above ? ", " : "");
    if (above)
        h5q_text_printf(t, "%zu %s bit%s at bit %zu", above, type->pads_high ? "one" : "zero", plural(above),
                        end);
    h5q_text_char(t, ')');
}

static void append_unusual_float(h5q_textbuf *t, const h5q_type *type, unsigned indent) {
    static const char *const leading_bits[] = {[H5Q_LEADING_STORED] = "no normalization",
                                               [H5Q_LEADING_SET] = "msb always set",
                                               [H5Q_LEADING_IMPLIED] = "msb implied"};
    h5q_text_printf(t, "%zu-bit%s floating-point", 8 * type->size, order_of(type));
    append_precision(t, type, indent);
    new_line(t, indent);
    h5q_text_printf(t, "(significant for %u bit%s at bit %u, %s)", type->mantissa_bits,
                    plural(type->mantissa_bits), type->mantissa_position, leading_bits[type->leading_bit]);
    new_line(t, indent);
    h5q_text_printf(t, "(exponent for %u bit%s at bit %u, bias is 0x%" PRIx32 ")", type->exponent_bits,
                    plural(type->exponent_bits), type->exponent_position, type->exponent_bias);
    new_line(t, indent);
    h5q_text_printf(t, "(sign bit at %u)", type->sign_position);
    if (1 + type->exponent_bits + type->mantissa_bits >= type->precision) return;
    new_line(t, indent);
    h5q_text_printf(t, "(internal padding bits are %s)", type->pads_inside ? "one" : "zero");
}

static void append_float(h5q_textbuf *t, const h5q_type *type, unsigned indent) {
    const char *name = predefined_name(type);
    if (!name || type->order == H5Q_VAX_ORDER)
        append_unusual_float(t, type, indent);
    else if (type->size == 1)
        h5q_text_printf(t, "FP%u E%uM%u %u-bit float", type->precision, type->exponent_bits,
                        type->mantissa_bits, type->precision);
    else
        h5q_text_printf(t, "%s %u-bit%s float", strstr(name, "IEEE") ? "IEEE" : "bfloat16", type->precision,
                        order_of(type));
}

static void append_string(h5q_textbuf *t, const h5q_type *type) {
    static const char *const paddings[] = {[H5Q_NULL_TERMINATED] = "null-terminated",
                                           [H5Q_NULL_PADDED] = "null-padded",
                                           [H5Q_SPACE_PADDED] = "space-padded"};
    if (type->is_variable)
        h5q_text_add(t, "variable-length");
    else
        h5q_text_printf(t, "%zu-byte", type->size);
    h5q_text_printf(t, " %s %s string", paddings[type->padding], type->is_utf8 ? "UTF-8" : "ASCII");
}

static void append_type(const lister *l, const h5q_type *type, unsigned indent);

/* Members that hold pointers in libhdf5's memory move those after them. */
static uint64_t offset_in_memory(const h5q_type *compound, const h5q_member *member) {
    uint64_t offset = member->offset;
    for (size_t i = 0; compound->indirect && i < compound->member_count; i++) {
        const h5q_member *other = &compound->members[i];
        if (other->offset < member->offset) offset += size_in_memory(other->type) - other->type->size;
    }
    return offset;
}

static void pad_name(h5q_textbuf *t, size_t taken) {
    h5q_text_spaces(t, taken < MEMBER_NAME_WIDTH ? MEMBER_NAME_WIDTH - taken : 0);
}

static void append_compound(const lister *l, const h5q_type *type, unsigned indent) {
    h5q_textbuf *t = listed_text(l);
    h5q_text_add(t, "struct {");
    for (const h5q_member *m = type->members; m < type->members + type->member_count; m++) {
        new_line(t, indent + TYPE_INDENT_STEP);
        h5q_text_char(t, '"');
        size_t taken = append_listed_name(t, m->name, false);
        h5q_text_char(t, '"');
        pad_name(t, taken);
        h5q_text_printf(t, " +%-4" PRIu64 " ", offset_in_memory(type, m));
        append_type(l, m->type, indent + TYPE_INDENT_STEP);
    }
    new_line(t, indent);
    h5q_text_printf(t, "} %" PRIu64 " byte%s", size_in_memory(type), plural(size_in_memory(type)));
}

static void append_enum(const lister *l, const h5q_type *type, unsigned indent) {
    h5q_textbuf *t = listed_text(l);
    h5q_text_add(t, "enum ");
    append_type(l, type->base, indent + TYPE_INDENT_STEP);
    h5q_text_add(t, " {");
    for (const h5q_member *m = type->members; m < type->members + type->member_count; m++) {
        new_line(t, indent + TYPE_INDENT_STEP);
        pad_name(t, append_listed_name(t, m->name, true));
        h5q_text_add(t, " = ");
        uint64_t value;
        if (type->size > sizeof value) {
            h5q_text_add(t, "0x");
            for (size_t i = 0; i < type->size; i++)
                h5q_text_printf(t, "%02x", ((const uint8_t *)m->value)[i]);
            continue;
        }
        h5q_convert(type, m->value, 0, 1, type->is_signed ? H5Q_INT64 : H5Q_UINT64, &value, NULL);
        if (type->is_signed)
            h5q_text_printf(t, "%" PRId64, (int64_t)value);
        else
            h5q_text_unsigned(t, value);
    }
    if (!type->member_count) {
        new_line(t, indent + TYPE_INDENT_STEP);
        h5q_text_add(t, " <empty>");
    }
    new_line(t, indent);
    h5q_text_char(t, '}');
}

static void append_type(const lister *l, const h5q_type *type, unsigned indent) {
    static const char *const references[] = {[H5Q_OLD_OBJECT_REF] = "object reference",
                                             [H5Q_OLD_REGION_REF] = "dataset region reference",
                                             [H5Q_ANY_REF] = "standard reference"};
    h5q_textbuf *t = listed_text(l);
    const char *native = l->settings->is_simple ? NULL : native_name(type);
    if (native) {
        h5q_text_add(t, "native ");
        h5q_text_add(t, native);
        return;
    }
    switch (type->type_class) {
    case H5Q_INTEGER:
        h5q_text_printf(t, "%zu-bit%s%s integer", 8 * type->size, order_of(type),
                        type->is_signed ? "" : " unsigned");
        append_precision(t, type, indent);
        break;
    case H5Q_BITFIELD:
        h5q_text_printf(t, "%zu-bit%s bitfield", 8 * type->size, order_of(type));
        append_precision(t, type, indent);
        break;
    case H5Q_FLOAT: append_float(t, type, indent); break;
    case H5Q_TIME: h5q_text_printf(t, "%zu-byte class-%d unknown", type->size, H5Q_TIME); break;
    case H5Q_STRING: append_string(t, type); break;
    case H5Q_COMPOUND: append_compound(l, type, indent); break;
    case H5Q_ENUM: append_enum(l, type, indent); break;
    case H5Q_REFERENCE: h5q_text_add(t, references[type->reference_form]); break;
    case H5Q_OPAQUE:
        h5q_text_printf(t, "%zu-byte opaque type", type->size);
        new_line(t, indent);
        h5q_text_add(t, "(tag = \"");
        append_listed_name(t, type->tag, false);
        h5q_text_add(t, "\")");
        break;
    case H5Q_SEQUENCE:
    case H5Q_COMPLEX:
        h5q_text_add(t, type->type_class == H5Q_SEQUENCE ? "variable length of" : "complex number of");
        new_line(t, indent + TYPE_INDENT_STEP);
        append_type(l, type->base, indent + TYPE_INDENT_STEP);
        break;
    case H5Q_ARRAY:
        for (unsigned d = 0; d < type->rank; d++)
            h5q_text_printf(t, "%c%" PRIu64, d ? ',' : '[', type->dims[d]);
        h5q_text_add(t, "] ");
        append_type(l, type->base, indent + TYPE_INDENT_STEP);
        break;
    }
}

void list_type(const lister *l, const h5q_info *owner) {
    h5q_textbuf *t = listed_text(l);
    h5q_text_add(t, owner->kind == H5Q_ATTRIBUTE ? "        Type:      " : "    Type:      ");
    uint64_t address = owner->kind == H5Q_DATATYPE ? owner->address : owner->type->address;
    if (address != H5Q_NO_ADDRESS)
        h5q_text_printf(t, "shared-%u:%" PRIu64, number_of_file(l, owner->file), address);
    append_type(l, owner->type, TYPE_INDENT);
    h5q_text_char(t, '\n');
}
