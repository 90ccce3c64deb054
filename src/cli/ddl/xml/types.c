/* Datatypes and dataspaces as XML. */
#include "cli/ddl/type_names.h"
#include "cli/ddl/xml/escape.h"
#include "cli/ddl/xml/writer.h"
#include "cli/text/memory.h"
#include "toolkit/text/number/integer.h"

static void add_byte_order(const xml *x, const h5q_type *type) {
    static const char *const names[] = {
        [H5Q_LITTLE_ENDIAN] = "LE", [H5Q_BIG_ENDIAN] = "BE", [H5Q_VAX_ORDER] = "VAX"};
    xml_attribute(x, "ByteOrder", names[type->order]);
}

static void print_integer(xml *x, const h5q_type *type) {
    xml_tag(x, "IntegerType");
    add_byte_order(x, type);
    xml_attribute(x, "Sign", type->is_signed ? "true" : "false");
    xml_number(x, "Size", type->size);
    xml_add(x, " />");
}

static void print_float(xml *x, const h5q_type *type) {
    xml_tag(x, "FloatType");
    add_byte_order(x, type);
    xml_number(x, "Size", type->size);
    xml_number(x, "SignBitLocation", type->sign_position);
    xml_number(x, "ExponentBits", type->exponent_bits);
    xml_number(x, "ExponentLocation", type->exponent_position);
    xml_number(x, "MantissaBits", type->mantissa_bits);
    xml_number(x, "MantissaLocation", type->mantissa_position);
    xml_add(x, " />");
}

static void print_time(xml *x, const h5q_type *type) {
    (void)type;
    xml_tag(x, "TimeType />");
}

/* h5dump's XML has no name for UTF-8. */
static void print_string(xml *x, const h5q_type *type) {
    xml_tag(x, "StringType");
    xml_attribute(x, "Cset", type->is_utf8 ? "unknown_cset" : character_set_names[false]);
    if (type->is_variable)
        xml_attribute(x, "StrSize", "H5T_VARIABLE");
    else
        xml_number(x, "StrSize", type->size);
    xml_attribute(x, "StrPad", padding_names[type->padding]);
    xml_add(x, "/>");
}

static void print_bitfield(xml *x, const h5q_type *type) {
    xml_tag(x, "BitfieldType");
    add_byte_order(x, type);
    xml_number(x, "Size", type->size);
    xml_add(x, "/>");
}

static void print_opaque(xml *x, const h5q_type *type) {
    xml_tag(x, "OpaqueType");
    xml_attribute(x, "Tag", type->tag);
    xml_number(x, "Size", type->size);
    xml_add(x, "/>");
}

/* h5dump calls every kind of reference an object reference. */
static void print_reference(xml *x, const h5q_type *type) {
    (void)type;
    xml_open(x, "ReferenceType");
    xml_tag(x, "ObjectReferenceType />");
    xml_close(x, "ReferenceType");
}

static void print_class(xml *x, const h5q_type *type);

/* The base type is not indented, nor is its own content. */
static void print_enum_base(xml *x, const h5q_type *base) {
    x->indent -= INDENT_STEP;
    xml_open_flush(x, "DataType");
    print_class(x, base);
    xml_close_flush(x, "DataType");
    x->indent += INDENT_STEP;
}

static void add_enum_value(const xml *x, const h5q_type *base, const void *value) {
    uint64_t bits;
    h5q_error error;
    if (h5q_convert(base, value, 0, 1, base->is_signed ? H5Q_INT64 : H5Q_UINT64, &bits, &error) != H5Q_OK) {
        report_error(x->reporter, NULL, &error);
        return;
    }
    h5q_textbuf *t = xml_text(x);
    char *out = must_reserve(t, INTEGER_ROOM);
    h5q_text_commit(t, base->is_signed ? put_signed(out, (int64_t)bits) : put_unsigned(out, bits));
}

static void print_enum_member(xml *x, const h5q_type *base, const h5q_member *member) {
    xml_open(x, "EnumElement");
    xml_line(x, "");
    size_t start = xml_text(x)->size;
    append_xml(xml_text(x), member->name, strlen(member->name), XML_IN_ELEMENT, x->style.strings);
    xml_wrap(x, xml_text(x), start);
    xml_close(x, "EnumElement");
    xml_open(x, "EnumValue");
    xml_line(x, "");
    start = xml_text(x)->size;
    add_enum_value(x, base, member->value);
    xml_wrap(x, xml_text(x), start);
    xml_close(x, "EnumValue");
}

static void print_enum(xml *x, const h5q_type *type) {
    xml_tag(x, "EnumType");
    xml_number(x, "Nelems", type->member_count);
    xml_enter(x);
    print_enum_base(x, type->base);
    for (size_t i = 0; i < type->member_count; i++) print_enum_member(x, type->base, &type->members[i]);
    xml_close(x, "EnumType");
}

static void print_compound(xml *x, const h5q_type *type) {
    xml_open(x, "CompoundType");
    for (size_t i = 0; i < type->member_count; i++) {
        xml_tag(x, "Field");
        xml_attribute(x, "FieldName", type->members[i].name);
        xml_enter(x);
        xml_type(x, type->members[i].type);
        xml_close(x, "Field");
    }
    xml_close(x, "CompoundType");
}

static void print_sequence(xml *x, const h5q_type *type) {
    xml_open(x, "VLType");
    xml_type(x, type->base);
    xml_close(x, "VLType");
}

static void print_array(xml *x, const h5q_type *type) {
    xml_tag(x, "ArrayType");
    xml_number(x, "Ndims", type->rank);
    xml_enter(x);
    for (unsigned d = 0; d < type->rank; d++) {
        xml_tag(x, "ArrayDimension");
        xml_number(x, "DimSize", type->dims[d]);
        xml_add(x, "/>");
    }
    xml_type(x, type->base);
    xml_close(x, "ArrayType");
}

static void print_complex(xml *x, const h5q_type *type) {
    xml_open(x, "ComplexNumberType");
    xml_type(x, type->base);
    xml_close(x, "ComplexNumberType");
}

static const struct {
    void (*print)(xml *x, const h5q_type *type);
    bool is_atomic;
} classes[] = {
    [H5Q_INTEGER] = {print_integer, true},    [H5Q_FLOAT] = {print_float, true},
    [H5Q_TIME] = {print_time, true},          [H5Q_STRING] = {print_string, true},
    [H5Q_BITFIELD] = {print_bitfield, true},  [H5Q_OPAQUE] = {print_opaque, true},
    [H5Q_COMPOUND] = {print_compound, false}, [H5Q_REFERENCE] = {print_reference, true},
    [H5Q_ENUM] = {print_enum, true},          [H5Q_SEQUENCE] = {print_sequence, false},
    [H5Q_ARRAY] = {print_array, false},       [H5Q_COMPLEX] = {print_complex, false},
};

static void print_class(xml *x, const h5q_type *type) {
    bool is_atomic = classes[type->type_class].is_atomic;
    if (is_atomic) xml_open(x, "AtomicType");
    classes[type->type_class].print(x, type);
    if (is_atomic) xml_close(x, "AtomicType");
}

void xml_type(xml *x, const h5q_type *type) {
    xml_open(x, "DataType");
    print_class(x, type);
    xml_close(x, "DataType");
}

static void print_dimensions(xml *x, const h5q_shape *shape) {
    xml_tag(x, "SimpleDataspace");
    xml_number(x, "Ndims", shape->rank);
    xml_enter(x);
    for (unsigned d = 0; d < shape->rank; d++) {
        xml_tag(x, "Dimension ");
        xml_number(x, "DimSize", shape->dims[d]);
        if (shape->max_dims[d] == H5Q_UNLIMITED)
            xml_attribute(x, "MaxDimSize", "UNLIMITED");
        else
            xml_number(x, "MaxDimSize", shape->max_dims[d]);
        xml_add(x, "/>");
    }
    xml_close(x, "SimpleDataspace");
}

static void print_shape(xml *x, const h5q_shape *shape) {
    xml_open(x, "Dataspace");
    if (shape->is_null)
        xml_line(x, "<!-- unknown dataspace -->");
    else if (shape->rank == 0)
        xml_tag(x, "ScalarDataspace />");
    else
        print_dimensions(x, shape);
    xml_close(x, "Dataspace");
}

static bool point_to_named_type(const xml *x, uint64_t address) {
    h5q_textbuf path = {0};
    bool is_named = h5q_append_indexed_path(&path, xml_paths(x), address);
    if (is_named) {
        xml_tag(x, "NamedDataTypePtr");
        xml_id(x, "OBJ-XID", address);
        xml_attribute(x, "H5Path", h5q_text_string(&path));
        xml_add(x, " />");
    }
    h5q_text_free(&path);
    return is_named;
}

/* h5dump points to a committed type that has no name by way of the first dataset that uses it. */
static bool point_to_unnamed_type(xml *x, const h5q_info *array) {
    uint64_t user = h5q_map_get(&x->type_users, 0, array->type->address);
    if (!user && array->kind == H5Q_DATASET) {
        user = array->address;
        if (user) must_put(&x->type_users, 0, array->type->address, user);
    }
    if (!user) return false;
    xml_tag(x, "NamedDataTypePtr");
    xml_id(x, "OBJ-XID", user);
    xml_add(x, "/>");
    return true;
}

void xml_shape_and_type(xml *x, const h5q_info *array) {
    print_shape(x, array->shape);
    uint64_t address = array->type->address;
    if (address != H5Q_NO_ADDRESS && !xml_take_turn(x)) return;
    if (address == H5Q_NO_ADDRESS || !(point_to_named_type(x, address) || point_to_unnamed_type(x, array)))
        xml_type(x, array->type);
}
