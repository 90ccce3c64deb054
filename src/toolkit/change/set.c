/* h5q_set_from_text: choosing the type of an attribute, and turning a literal into its elements. */
#include "core/format/encoding.h"
#include "core/model/has_attribute.h"
#include "core/model/object.h"
#include "core/type/convert.h"
#include "core/type/number.h"
#include "toolkit/change/change.h"
#include "toolkit/change/literal.h"
#include "toolkit/change/places.h"
#include "toolkit/decode/netcdf/attributes.h"
#include "toolkit/text/element.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

typedef struct {
    h5q_literal literal;
    bool is_netcdf, is_classic;
    h5q_type type;
    h5q_source values;
    h5q_error *err;
} setting;

static const h5q_text *item_at(const setting *s, size_t index) {
    return (const h5q_text *)s->literal.items.items + index;
}

/* ---- Does an item fit a type? Each of these stores the element if it does. ---- */

static bool fit_integer(const char *text, const h5q_type *type, uint8_t *element) {
    char *end;
    errno = 0;
    const h5q_type *wide = h5q_type_of(text[0] == '-' ? H5Q_INT64 : H5Q_UINT64);
    uint64_t value = text[0] == '-' ? (uint64_t)strtoll(text, &end, 10) : strtoull(text, &end, 10);
    return end > text && !*end && errno == 0 &&
           h5q_convert_numbers(wide, (const uint8_t *)&value, sizeof value, type, element, 1);
}

/* A float fits if it has all the digits that were typed, so 0.1 fits a float32 and 16777217 does not. No more
 * digits are asked for than a double can tell apart. */
static bool fit_float(const char *text, const h5q_type *type, uint8_t *element) {
    char *end;
    errno = 0;
    double value = strtod(text, &end), stored;
    const h5q_type *wide = h5q_type_of(H5Q_FLOAT64);
    if (end == text || *end || (errno && (isinf(value) || value == 0)) ||
        !h5q_convert_numbers(wide, (const uint8_t *)&value, sizeof value, type, element, 1))
        return false;
    h5q_convert_numbers(type, element, type->size, wide, (uint8_t *)&stored, 1);
    if (stored == value || isnan(value)) return true;
    int digits = 0;
    for (const char *at = text + strspn(text, "+-0."); *at && *at != 'e' && *at != 'E'; at++)
        digits += *at != '.';
    char rounded[sizeof "-.e-308" + DBL_DECIMAL_DIG];
    snprintf(rounded, sizeof rounded, "%.*g", digits < DBL_DECIMAL_DIG ? digits : DBL_DECIMAL_DIG, stored);
    return strtod(rounded, NULL) == value;
}

/* An enum takes the name of a member, or its value. h5py's booleans are the members FALSE and TRUE. */
static bool fit_enum(const char *text, const h5q_type *type, uint8_t *element) {
    bool is_number = fit_integer(text, type->base, element), is_boolean = h5q_is_boolean(type);
    for (size_t i = 0; i < type->member_count; i++) {
        const h5q_member *member = &type->members[i];
        if ((is_number && memcmp(element, member->value, type->size) == 0) ||
            (is_boolean ? strcasecmp(text, member->name) : strcmp(text, member->name)) == 0)
            return memcpy(element, member->value, type->size);
    }
    return false;
}

/* ---- Types ---- */

/* netCDF shows the padding of a text as a part of it, so there a string is exactly as long as its text. */
static bool try_string_type(setting *s, const h5q_type *type) {
    s->type = *type;
    s->type.address = H5Q_NO_ADDRESS;
    size_t longest = 1;
    bool is_ascii = true;
    for (size_t i = 0; i < s->literal.items.count; i++) {
        longest = h5q_max(longest, item_at(s, i)->length);
        for (const char *at = item_at(s, i)->bytes; *at; at++) is_ascii &= (unsigned char)*at < 0x80;
    }
    if (!type->is_variable && s->is_netcdf) {
        s->type.size = longest;
        s->type.padding = H5Q_NULL_PADDED;
    } else if (!type->is_variable) {
        s->type.size = h5q_max(type->size, longest + (type->padding == H5Q_NULL_TERMINATED));
    }
    s->type.is_utf8 |= !is_ascii && !s->is_netcdf;
    s->values = (h5q_source){.size = sizeof s->values,
                             .type = h5q_type_of(H5Q_TEXT),
                             .buffer = s->literal.items.items,
                             .buffer_size = s->literal.items.count * sizeof(h5q_text)};
    return true;
}

/* Make the setting's type and values, if every item fits the type. */
static bool try_type(setting *s, const h5q_type *type) {
    if (type->type_class == H5Q_STRING) return try_string_type(s, type);
    bool (*fit)(const char *text, const h5q_type *type, uint8_t *element) = NULL;
    if (type->type_class == H5Q_INTEGER || type->type_class == H5Q_BITFIELD) fit = fit_integer;
    if (type->type_class == H5Q_FLOAT) fit = fit_float;
    if (type->type_class == H5Q_ENUM) fit = fit_enum;
    size_t count = s->literal.items.count;
    uint8_t *elements = fit ? h5q_arena_array(&s->literal.arena, count, type->size, s->err) : NULL;
    for (size_t i = 0; elements && i < count; i++)
        if (!fit(item_at(s, i)->bytes, type, elements + i * type->size)) return false;
    s->type = *type;
    s->values = (h5q_source){.size = sizeof s->values, .buffer = elements, .buffer_size = count * type->size};
    return elements;
}

/* These are the types that h5py would choose, or netCDF in a file of its own. */
static bool choose_type(setting *s) {
    static const int8_t no = 0, yes = 1;
    static const h5q_member truths[] = {{.name = "FALSE", .value = &no}, {.name = "TRUE", .value = &yes}};
    h5q_literal_kind kind = s->literal.kind;
    if (kind == H5Q_BOOLEAN_LITERAL && !s->is_netcdf) {
        h5q_type boolean = h5q_enum_type(h5q_type_of(H5Q_INT8), truths, 2);
        return try_type(s, &boolean);
    }
    if (kind >= H5Q_BOOLEAN_LITERAL) {
        h5q_type string = h5q_string_type(s->is_netcdf && s->literal.rank == 0 ? 1 : 0);
        string.is_utf8 = string.is_variable;
        return try_type(s, &string);
    }
    bool is_chosen = false;
    if (kind == H5Q_REAL_LITERAL)
        is_chosen = try_type(s, h5q_type_of(H5Q_FLOAT64));
    else if (s->is_classic)
        is_chosen = try_type(s, h5q_type_of(H5Q_INT32)) || try_type(s, h5q_type_of(H5Q_FLOAT64));
    else
        is_chosen = try_type(s, h5q_type_of(H5Q_INT64)) || try_type(s, h5q_type_of(H5Q_UINT64));
    return is_chosen || h5q_fail(s->err, H5Q_RANGE, H5Q_NO_ADDRESS,
                                 "no type can hold that number; in double quotes it is a text");
}

/* A text that replaces a text is not taken for JSON, so "1.10" and "[m]" stay as they were typed. A number in
 * double quotes is a text in any case. */
static bool keep_type(setting *s, const h5q_info *old, const char *value) {
    bool is_string = old->type->type_class == H5Q_STRING;
    if (!is_string && s->literal.kind == H5Q_TEXT_LITERAL && old->type->type_class != H5Q_ENUM &&
        strchr(value, '"'))
        return false;
    if (!is_string && s->literal.kind == H5Q_TEXT_LITERAL && s->literal.rank == 0 && value[0] == '[')
        return h5q_fail(s->err, H5Q_INVALID, H5Q_NO_ADDRESS, "the value starts as a list, but is not JSON");
    if (is_string && s->literal.kind != H5Q_TEXT_LITERAL && old->shape->elements <= 1)
        h5q_take_as_text(value, &s->literal, s->err);
    if (is_string && s->literal.kind != H5Q_TEXT_LITERAL && s->literal.items.count) return false;
    if (is_string && s->is_netcdf && s->literal.rank > 0 && !old->type->is_variable) return false;
    return try_type(s, old->type);
}

static bool set_attribute(setting *s, const h5q_object *owner, const char *name, const char *value) {
    h5q_object *old = h5q_open_attribute(owner, name, NULL);
    bool is_kept = old && keep_type(s, &old->info, value);
    /* netCDF and CF want these in the type of their variable. */
    bool is_fill = s->is_netcdf && owner->info.kind == H5Q_DATASET && strcmp(name, "_FillValue") == 0;
    if (is_fill && h5q_ok(s->err) && !(is_kept = try_type(s, owner->info.type)))
        h5q_set_error(s->err, H5Q_RANGE, H5Q_NO_ADDRESS, "a fill value must fit the type of its variable");
    if (h5q_ok(s->err) && (is_kept || choose_type(s))) {
        static const uint64_t one = 1;
        h5q_shape shape = {.rank = s->literal.rank, .dims = s->literal.dims};
        if (shape.rank == 0 && is_kept && old && old->info.shape->elements == 1)
            shape = *old->info.shape;
        else if (shape.rank == 0 && s->is_netcdf && s->type.type_class != H5Q_STRING)
            shape = (h5q_shape){.rank = 1, .dims = &one};
        if (h5q_require(s->err, !s->is_netcdf || shape.rank <= 1, "in netCDF, a list cannot hold lists")) {
            /* Without a type the attribute keeps its place in the order. */
            bool is_same =
                is_kept && old && h5q_same_type(old->info.type, &s->type) &&
                old->info.type->is_utf8 == s->type.is_utf8 && old->info.shape->rank == shape.rank &&
                !old->info.shape->is_null &&
                (!shape.rank || memcmp(old->info.shape->dims, shape.dims, shape.rank * sizeof one) == 0);
            h5q_set_attribute(owner, name, is_same ? NULL : &s->type, &shape, &s->values, s->err);
        }
    }
    if (old && !is_kept && h5q_ok(s->err))
        h5q_warn_as(&owner->info.file->space, H5Q_RANGE, H5Q_NO_ADDRESS,
                    "the value does not fit the attribute's type, so it has another now");
    h5q_close_object(old);
    return h5q_ok(s->err);
}

bool h5q_set_from_text(h5q_file *file, const char *path, const char *value, bool force, h5q_error *err) {
    setting s = {.is_netcdf = h5q_netcdf_marks_root(h5q_root(file)),
                 .is_classic = h5q_has_attribute(h5q_root(file), NETCDF_CLASSIC_MARK),
                 .err = err};
    const char *name;
    h5q_object *owner = h5q_open_owner(file, path, &name, err);
    if (owner && (force || h5q_check_is_no_record(owner, name, err)) &&
        h5q_parse_literal(value, &s.literal, err))
        set_attribute(&s, owner, name, value);
    h5q_free_literal(&s.literal);
    h5q_close_object(owner);
    if (!h5q_ok(err)) h5q_explain(err, "%s", path);
    return h5q_ok(err);
}
