/* Datatypes. DDL gives no offsets, so the members of a compound are packed. */
#include "cli/ddl/parse/parser.h"
#include "cli/ddl/type_names.h"
#include "core/base/checked.h"

/* The depth is the reader's default limit. A fuzzer's few bytes must not ask for gigabytes. */
enum { DEEPEST_TYPE = 64 };
#ifdef FUZZING_BUILD_UNSAFE_FOR_PRODUCTION
#define LARGEST_ELEMENT 0x4000U
#else
#define LARGEST_ELEMENT UINT32_MAX
#endif

#define COUNT_OF(array) (unsigned)(sizeof(array) / sizeof *(array))

static parsed_type *parse_nested_type(parser *p, h5q_arena *arena, unsigned depth);

static parsed_type *new_type(parser *p, h5q_arena *arena) {
    parsed_type *t = arena_items(arena, 1, sizeof *t);
    *t = (parsed_type){.type = {.size = 1, .address = H5Q_NO_ADDRESS}, .at = scan_position(p->scanner)};
    return t;
}

/* ---- Sizes ---- */

/* Work out what follows from the types that `t` is made of. */
static void lay_out(parser *p, parsed_type *t) {
    uint64_t size = t->type.size;
    if (t->base) {
        t->type.base = &t->base->type;
        t->has_references = t->base->has_references;
        t->lacks_size = t->base->lacks_size;
        t->type.indirect |= t->base->type.indirect;
        if (t->type.rank) size = h5q_mul(h5q_product(t->type.dims, t->type.rank), t->base->type.size);
    }
    if (t->member_types) {
        size = 0;
        t->lacks_size = false;
        for (size_t i = 0; i < t->type.member_count; i++) {
            const parsed_type *member = t->member_types[i];
            t->members[i].type = &member->type;
            t->members[i].offset = size;
            size = h5q_add(size, member->type.size);
            t->has_references |= member->has_references;
            t->lacks_size |= member->lacks_size;
            t->type.indirect |= member->type.indirect;
        }
    }
    if (size > LARGEST_ELEMENT) scan_fail(p->scanner, t->at, "expected a type of less than 4 GiB");
    t->type.size = p->scanner->failed ? 1 : size;
}

void lay_out_again(parser *p, parsed_type *t) {
    if (t->base) lay_out_again(p, t->base);
    for (size_t i = 0; t->member_types && i < t->type.member_count; i++) lay_out_again(p, t->member_types[i]);
    if (t->measured_size) {
        t->type.size = t->measured_size;
        t->lacks_size = false;
    }
    lay_out(p, t);
}

bool check_size_is_known(parser *p, const parsed_type *t) {
    if (!t->lacks_size) return true;
    if (t->base) return check_size_is_known(p, t->base);
    for (size_t i = 0; i < t->type.member_count; i++)
        if (!check_size_is_known(p, t->member_types[i])) return false;
    return scan_fail(
        p->scanner, t->at,
        "expected a value of this opaque type, or \"OPAQUE_SIZE n;\" after its tag: nothing else "
        "tells its size");
}

/* ---- The classes. Each function starts after the opening brace, and passes the closing one. ---- */

static void parse_string_type(scanner *s, h5q_type *type) {
    static const char *const c_types[] = {"H5T_C_S1", "H5T_FORTRAN_S1"};
    type->type_class = H5Q_STRING;
    scan_expect_word(s, "STRSIZE");
    type->indirect = type->is_variable = scan_accept_word(s, "H5T_VARIABLE");
    type->size = type->is_variable ? H5Q_VARIABLE_SIZE : scan_number(s, 1, LARGEST_ELEMENT);
    scan_expect(s, ';');
    scan_expect_word(s, "STRPAD");
    type->padding = (h5q_padding)scan_choice(s, padding_names, COUNT_OF(padding_names));
    scan_expect(s, ';');
    scan_expect_word(s, "CSET");
    type->is_utf8 = scan_choice(s, character_set_names, COUNT_OF(character_set_names));
    scan_expect(s, ';');
    if (scan_accept_word(s, "CTYPE")) { /* it says nothing that the rest does not */
        scan_choice(s, c_types, COUNT_OF(c_types));
        scan_expect(s, ';');
    }
    scan_expect(s, '}');
}

static void parse_opaque_type(parser *p, h5q_arena *arena, parsed_type *t) {
    scanner *s = p->scanner;
    t->type.type_class = H5Q_OPAQUE;
    scan_expect_word(s, "OPAQUE_TAG");
    t->type.tag = parse_name(p, arena);
    scan_expect(s, ';');
    t->lacks_size = !scan_accept_word(s, "OPAQUE_SIZE");
    if (!t->lacks_size) {
        t->type.size = scan_number(s, 1, LARGEST_ELEMENT);
        scan_expect(s, ';');
    }
    scan_expect(s, '}');
}

/* This one starts before the brace: early releases of h5dump have none, and mean an object reference. */
static void parse_reference_type(scanner *s, parsed_type *t) {
    static const size_t sizes[] = {[H5Q_OLD_OBJECT_REF] = H5Q_OLD_OBJECT_REF_SIZE,
                                   [H5Q_OLD_REGION_REF] = H5Q_OLD_REGION_REF_SIZE,
                                   [H5Q_ANY_REF] = H5Q_ANY_REF_SIZE};
    h5q_reference_form form = H5Q_OLD_OBJECT_REF;
    if (scan_accept(s, '{')) {
        if (scan_accept_word(s, "UNDEFINED")) /* h5dump 1.10 has no name for the newest form */
            form = H5Q_ANY_REF;
        else
            form = (h5q_reference_form)scan_choice(s, reference_names, COUNT_OF(reference_names));
        scan_expect(s, '}');
    }
    t->type.type_class = H5Q_REFERENCE;
    t->type.reference_form = form;
    t->type.size = sizes[form];
    t->has_references = t->type.indirect = true;
}

static void keep_members(h5q_arena *arena, parsed_type *t, h5q_textbuf *members) {
    t->type.members = t->members = arena_bytes(arena, members->data, members->size);
    t->type.member_count = members->size / sizeof *t->members;
    h5q_text_free(members);
}

static void parse_array_dims(scanner *s, h5q_arena *arena, h5q_type *type) {
    uint64_t dims[H5Q_MAX_RANK];
    do {
        scan_expect(s, '[');
        dims[type->rank++] = scan_number(s, 1, UINT32_MAX);
        scan_expect(s, ']');
    } while (type->rank < H5Q_MAX_RANK && scan_peek(s) == '[');
    type->dims = arena_bytes(arena, dims, type->rank * sizeof *dims);
}

/* Early releases of h5dump give the dimensions of an array after the member's name. */
static parsed_type *parse_member_dims(parser *p, h5q_arena *arena, parsed_type *base) {
    if (scan_peek(p->scanner) != '[') return base;
    parsed_type *array = new_type(p, arena);
    array->type.type_class = H5Q_ARRAY;
    array->base = base;
    parse_array_dims(p->scanner, arena, &array->type);
    lay_out(p, array);
    return array;
}

/* `first` is the type of the first member if that has been parsed already, and else NULL. */
static void parse_compound_type(parser *p, h5q_arena *arena, parsed_type *t, parsed_type *first,
                                unsigned depth) {
    scanner *s = p->scanner;
    t->type.type_class = H5Q_COMPOUND;
    h5q_textbuf members = {0}, types = {0};
    do {
        parsed_type *type = first && !members.size ? first : parse_nested_type(p, arena, depth + 1);
        h5q_member member = {.name = parse_name(p, arena)};
        type = parse_member_dims(p, arena, type);
        scan_expect(s, ';');
        h5q_text_append(&types, &type, sizeof(parsed_type *));
        h5q_text_append(&members, &member, sizeof member);
    } while (scan_until(s, '}'));
    keep_members(arena, t, &members);
    t->member_types = arena_bytes(arena, types.data, types.size);
    h5q_text_free(&types);
}

/* h5dump prints a value of more than 64 bits as its stored bytes, after "0x". */
static void parse_member_value(scanner *s, const h5q_type *base, uint8_t *value) {
    size_t length = scan_word_length(s);
    if (base->size <= sizeof(uint64_t) || length != 2 + 2 * base->size || strncmp(s->at, "0x", 2) != 0) {
        parse_integer(s, base, value);
        return;
    }
    for (size_t i = 0; i < base->size && !s->failed; i++)
        if (!hex_byte_at(s->at + 2 + 2 * i, &value[i])) scan_expected(s, "an integer");
    s->at += length;
}

static void parse_enum_type(parser *p, h5q_arena *arena, parsed_type *t, unsigned depth) {
    scanner *s = p->scanner;
    t->base = parse_nested_type(p, arena, depth + 1);
    const h5q_type *base = &t->base->type;
    if (base->type_class != H5Q_INTEGER) scan_fail(s, t->base->at, "expected an integer type");
    t->type = *base;
    t->type.type_class = H5Q_ENUM;
    scan_accept(s, ';');
    if (scan_accept(s, '<') && scan_expect_word(s, "empty")) scan_expect(s, '>');

    h5q_textbuf members = {0};
    while (scan_until(s, '}')) {
        uint8_t *value = arena_items(arena, 1, base->size);
        h5q_member member = {.name = parse_name(p, arena), .value = value};
        parse_member_value(s, base, value);
        scan_expect(s, ';');
        h5q_text_append(&members, &member, sizeof member);
    }
    keep_members(arena, t, &members);
    list_enum_spellings(p, arena, t);
}

static void parse_derived_type(parser *p, h5q_arena *arena, parsed_type *t, h5q_class type_class,
                               unsigned depth) {
    scanner *s = p->scanner;
    t->type.type_class = type_class;
    if (type_class == H5Q_ARRAY) parse_array_dims(s, arena, &t->type);
    t->base = parse_nested_type(p, arena, depth + 1);
    if (type_class == H5Q_SEQUENCE) {
        t->type.size = H5Q_VARIABLE_SIZE;
        t->type.indirect = true;
    } else if (type_class == H5Q_COMPLEX) {
        t->type.size = 2 * t->base->type.size;
        if (t->base->type.type_class != H5Q_FLOAT) scan_fail(s, t->base->at, "expected a float type");
    }
    scan_expect(s, '}');
}

/* The HDF Group's tutorial and early releases of h5dump put braces around any type, and have no keyword for a
 * string or a compound. */
static void parse_braced_type(parser *p, h5q_arena *arena, parsed_type *t, unsigned depth) {
    scanner *s = p->scanner;
    if (scan_is_at(s, "STRSIZE")) {
        parse_string_type(s, &t->type);
        return;
    }
    parsed_type *inner = parse_nested_type(p, arena, depth + 1);
    if (scan_peek(s) == '"') {
        parse_compound_type(p, arena, t, inner, depth);
        return;
    }
    *t = *inner;
    scan_accept(s, ';');
    scan_expect(s, '}');
}

static bool opens(scanner *s, const char *keyword) {
    return scan_accept_word(s, keyword) && scan_expect(s, '{');
}

static parsed_type *parse_nested_type(parser *p, h5q_arena *arena, unsigned depth) {
    scanner *s = p->scanner;
    parsed_type *t = new_type(p, arena);
    if (depth == DEEPEST_TYPE)
        scan_fail(s, t->at, "expected types to be nested at most %d deep", DEEPEST_TYPE);
    else if (opens(s, "H5T_STRING"))
        parse_string_type(s, &t->type);
    else if (opens(s, "H5T_COMPOUND"))
        parse_compound_type(p, arena, t, NULL, depth);
    else if (scan_accept(s, '{'))
        parse_braced_type(p, arena, t, depth);
    else if (opens(s, "H5T_ENUM"))
        parse_enum_type(p, arena, t, depth);
    else if (opens(s, "H5T_ARRAY"))
        parse_derived_type(p, arena, t, H5Q_ARRAY, depth);
    else if (opens(s, "H5T_VLEN"))
        parse_derived_type(p, arena, t, H5Q_SEQUENCE, depth);
    else if (opens(s, "H5T_COMPLEX"))
        parse_derived_type(p, arena, t, H5Q_COMPLEX, depth);
    else if (opens(s, "H5T_OPAQUE"))
        parse_opaque_type(p, arena, t);
    else if (scan_accept_word(s, "H5T_REFERENCE"))
        parse_reference_type(s, t);
    else if (scan_is_at(s, "H5T_TIME"))
        scan_expected(s, "a datatype that DDL describes fully (it has no size or values for a time)");
    else if (scan_is_at(s, "undefined"))
        scan_expected(s, "a datatype that DDL describes fully (it has no size for an unusual bitfield)");
    else if (!parse_number_type(p, arena, t))
        scan_expected(s, "a datatype, such as H5T_STD_I32LE, H5T_IEEE_F64LE or H5T_STRING");
    lay_out(p, t);
    return t;
}

parsed_type *parse_type(parser *p, h5q_arena *arena) {
    return parse_nested_type(p, arena, 0);
}
