#include "toolkit/decode/cf/packing.h"

#include "core/type/number.h"
#include "toolkit/decode/netcdf/attributes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* ---- Missing values ---- */

enum { MOST_IN_ATTRIBUTE = 256 };

/* One number of any type that working_native gives. */
typedef struct {
    uint8_t bytes[sizeof(uint64_t)];
} any_number;

/* What makes a value missing. The numbers are of the step's result type. */
typedef struct {
    size_t count;
    const any_number *values;
    any_number valid[2]; /* the least and the greatest valid value */
    bool has_valid_range, includes_nan;
} markers;

#define FLAG_MISSING(name, c_type)                                                                           \
    static void name(const markers *m, const void *all, uint8_t *restrict missing, size_t count) {           \
        const c_type *restrict values = all;                                                                 \
        c_type marker, least, greatest;                                                                      \
        for (size_t k = 0; k < m->count; k++) {                                                              \
            memcpy(&marker, &m->values[k], sizeof marker);                                                   \
            for (size_t i = 0; i < count; i++) missing[i] |= values[i] == marker;                            \
        }                                                                                                    \
        if (!m->has_valid_range) return;                                                                     \
        memcpy(&least, &m->valid[0], sizeof least);                                                          \
        memcpy(&greatest, &m->valid[1], sizeof greatest);                                                    \
        for (size_t i = 0; i < count; i++) missing[i] |= (values[i] < least) | (values[i] > greatest);       \
    }

FLAG_MISSING(flag_int8, int8_t)
FLAG_MISSING(flag_int16, int16_t)
FLAG_MISSING(flag_int32, int32_t)
FLAG_MISSING(flag_int64, int64_t)
FLAG_MISSING(flag_uint8, uint8_t)
FLAG_MISSING(flag_uint16, uint16_t)
FLAG_MISSING(flag_uint32, uint32_t)
FLAG_MISSING(flag_uint64, uint64_t)
FLAG_MISSING(flag_float32, float)
FLAG_MISSING(flag_float64, double)

static void (*const flag_missing[])(const markers *m, const void *values, uint8_t *missing, size_t count) = {
    [H5Q_INT8] = flag_int8,      [H5Q_INT16] = flag_int16,   [H5Q_INT32] = flag_int32,
    [H5Q_INT64] = flag_int64,    [H5Q_UINT8] = flag_uint8,   [H5Q_UINT16] = flag_uint16,
    [H5Q_UINT32] = flag_uint32,  [H5Q_UINT64] = flag_uint64, [H5Q_FLOAT32] = flag_float32,
    [H5Q_FLOAT64] = flag_float64};

static void flag_nans(const h5q_type *type, const void *values, uint8_t *restrict missing, size_t count) {
    const float *restrict floats = values;
    const double *restrict doubles = values;
    if (type->native == H5Q_FLOAT32)
        for (size_t i = 0; i < count; i++) missing[i] = isnan(floats[i]) ? 1 : missing[i];
    if (type->native == H5Q_FLOAT64)
        for (size_t i = 0; i < count; i++) missing[i] = isnan(doubles[i]) ? 1 : missing[i];
}

/* The C type in which values are compared with markers. */
static h5q_native working_native(const h5q_type *type) {
    return type->native == H5Q_LONG_DOUBLE ? H5Q_FLOAT64 : type->native;
}

/* An integer's bits are kept, so the result may differ from the stored type in its sign. */
static bool run_marker_step(const view_step *step, const void *in, void *out, uint8_t *missing, size_t count,
                            h5q_error *err) {
    (void)err;
    const markers *m = step->state;
    h5q_convert(step->from, in, step->from->size, count, working_native(step->from), out, NULL);
    flag_missing[step->to->native](m, out, missing, count);
    if (m->includes_nan) flag_nans(step->to, out, missing, count);
    return true;
}

static bool convert_number(long double number, h5q_native as, any_number *out) {
    return h5q_convert(h5q_native_type(H5Q_LONG_DOUBLE), &number, sizeof number, 1, as, out, NULL) == H5Q_OK;
}

/* A marker of another type stands for the nearest float, as in a float32 variable whose missing_value is the
 * double 1e20; but one that is too small for the type does not stand for zero. An integer must match exactly,
 * as either the stored or the decoded type has it. */
static bool convert_marker(long double marker, const h5q_type *stored, const h5q_type *decoded,
                           any_number *out) {
    if (isnan(marker) || (stored->type_class != H5Q_FLOAT && marker != truncl(marker))) return false;
    if (!convert_number(marker, decoded->native, out))
        return convert_number(marker, working_native(stored), out);
    long double nearest;
    h5q_convert(decoded, out, decoded->size, 1, H5Q_LONG_DOUBLE, &nearest, NULL);
    return (nearest == 0) == (marker == 0) && !isinf(nearest) == !isinf(marker);
}

/* Make room for `extra` more markers after those that there are, and return the first free place. */
static any_number *room_for_markers(data_view *view, markers *m, size_t extra, h5q_error *err) {
    any_number *values = h5q_view_allocate(view, m->count + extra, sizeof *values, err);
    if (!values) return NULL;
    if (m->count) memcpy(values, m->values, m->count * sizeof *values);
    m->values = values;
    return values + m->count;
}

/* Read up to `most` numbers from an attribute, and set `*count` to 0 if it holds anything else. Some writers
 * store a number as text, which is taken for the number with a warning. */
static bool read_numbers(data_view *view, const h5q_object *attribute, const char *name, long double *numbers,
                         size_t most, size_t *count, h5q_error *err) {
    const h5q_info *info = h5q_describe(attribute);
    *count = 0;
    if (h5q_is_number(info->type) && info->shape->elements <= most) {
        *count = info->shape->elements;
        return h5q_read(attribute, NULL, H5Q_LONG_DOUBLE, numbers, most * sizeof *numbers, err) == H5Q_OK;
    }
    if (info->type->type_class != H5Q_STRING || info->shape->elements != 1) return true;
    const char *text = h5q_view_text_attribute(view, name, err);
    if (!text) return false;
    char *end;
    /* An integer may need all 64 bits, while a fraction stands for the nearest double. */
    numbers[0] = strpbrk(text, ".eE") ? strtod(text, &end) : strtold(text, &end);
    if (end == text || end[strspn(end, " ")]) return true;
    *count = 1;
    return h5q_view_add_warning(view, err, "the attribute %s is text, and is taken for the number %s", name,
                                text);
}

static bool read_markers(data_view *view, const char *name, const h5q_type *decoded, markers *m,
                         h5q_error *err) {
    const h5q_object *attribute = h5q_view_find_attribute(view, name, err);
    if (!attribute || !h5q_describe(attribute)->shape->elements) return h5q_ok(err);
    long double numbers[MOST_IN_ATTRIBUTE];
    size_t count;
    if (!read_numbers(view, attribute, name, numbers, MOST_IN_ATTRIBUTE, &count, err)) return false;
    if (!count)
        return h5q_view_add_warning(
            view, err, "the attribute %s is not a number or a short list of them, and is ignored", name);
    any_number *next = room_for_markers(view, m, count, err);
    if (!next) return false;
    m->includes_nan = decoded->type_class == H5Q_FLOAT;
    for (size_t i = 0; i < count; i++) {
        if (!convert_marker(numbers[i], view->type, decoded, next)) continue;
        next++;
        m->count++;
        view->change = "has a value that marks missing data";
    }
    return true;
}

static bool add_marker(data_view *view, markers *m, const void *value, size_t size, h5q_error *err) {
    any_number *next = room_for_markers(view, m, 1, err);
    if (!next) return false;
    memcpy(next, value, size);
    m->count++;
    return true;
}

/* Read `count` ends of the valid range. An attribute counts only if it has the stored type: in another,
 * writers disagree on whether it is packed. Like the values, its bits are read with the sign of `decoded`. */
static bool read_valid_ends(data_view *view, const char *name, const h5q_type *decoded, long double *ends,
                            size_t count, h5q_error *err) {
    const h5q_object *attribute = h5q_view_find_attribute(view, name, err);
    if (!attribute) return h5q_ok(err);
    const h5q_info *info = h5q_describe(attribute);
    if (!h5q_is_number(info->type) || info->shape->elements != count)
        return h5q_view_add_warning(view, err, "the attribute %s is not %s, and is ignored", name,
                                    count == 1 ? "one number" : "two numbers");
    h5q_native stored = working_native(h5q_describe(view->object)->type);
    if (info->type->native != stored && info->type->native != decoded->native) return true;
    if (stored != working_native(view->type)) return true; /* The centres of bins are no stored values. */
    any_number bits[2];
    return h5q_read(attribute, NULL, info->type->native, bits, sizeof bits, err) == H5Q_OK &&
           h5q_convert(decoded, bits, decoded->size, count, H5Q_LONG_DOUBLE, ends, err) == H5Q_OK;
}

static bool read_valid_range(data_view *view, const h5q_type *decoded, markers *m, h5q_error *err) {
    long double ends[] = {-INFINITY, INFINITY};
    if (!read_valid_ends(view, "valid_min", decoded, &ends[0], 1, err) ||
        !read_valid_ends(view, "valid_max", decoded, &ends[1], 1, err) ||
        !read_valid_ends(view, "valid_range", decoded, ends, 2, err))
        return false;
    if (ends[0] > ends[1])
        return h5q_view_add_warning(view, err, "the valid range from %Lg to %Lg is empty, and is ignored",
                                    ends[0], ends[1]);
    m->has_valid_range = isfinite(ends[0]) || isfinite(ends[1]);
    if (m->has_valid_range && !view->change) view->change = "has a valid range";
    /* An infinite end becomes the least or the greatest value of an integer type. */
    for (size_t i = 0; m->has_valid_range && i < 2; i++)
        convert_number(ends[i], decoded->native, &m->valid[i]);
    return true;
}

/* xarray marks its durations, and writes "not a time" for one that is absent. */
static bool holds_durations(data_view *view) {
    static const char prefix[] = "timedelta64";
    const char *dtype =
        h5q_view_has_attribute(view, "dtype") ? h5q_try_text_attribute(view, view->object, "dtype") : NULL;
    return dtype && strncmp(dtype, prefix, strlen(prefix)) == 0;
}

/* Add the markers that no attribute names. */
static bool add_implied_markers(data_view *view, const h5q_type *decoded, bool has_default_fill, markers *m,
                                h5q_error *err) {
    bool is_time = view->clock || holds_durations(view);
    bool is_float = decoded->type_class == H5Q_FLOAT;
    m->includes_nan |= is_time && is_float;
    if (is_time && decoded->native == H5Q_INT64 &&
        !add_marker(view, m, &(int64_t){CF_NOT_A_TIME}, sizeof(int64_t), err))
        return false;
    /* As in ncdump, bytes have no default fill, since all 256 values are likely to be data. The default for
     * floats is far beyond any time, whoever wrote the file. */
    if (decoded->size == 1 || !(has_default_fill || (is_time && is_float))) return true;
    return add_marker(view, m, h5q_netcdf_default_fill(working_native(view->type)), decoded->size, err);
}

/* Classic netCDF has no unsigned types, so a signed one stands in for them. */
static const h5q_type *type_with_sign(data_view *view, h5q_error *err) {
    const h5q_type *stored = h5q_native_type(working_native(view->type));
    if (stored->type_class != H5Q_INTEGER || !h5q_view_has_attribute(view, "_Unsigned")) return stored;
    const char *flag = h5q_try_text_attribute(view, view->object, "_Unsigned");
    bool is_unsigned = flag && strcasecmp(flag, "true") == 0;
    if (!is_unsigned && !(flag && strcasecmp(flag, "false") == 0))
        return h5q_view_add_warning(view, err,
                                    "the attribute _Unsigned is not 'true' or 'false', and is ignored")
                   ? stored
                   : NULL;
    if (is_unsigned != stored->is_signed) return stored;
    int to_unsigned = H5Q_UINT8 - H5Q_INT8;
    view->change = "is stored with another sign";
    return h5q_native_type((h5q_native)((int)stored->native + (is_unsigned ? to_unsigned : -to_unsigned)));
}

void h5q_cf_flag_nans(data_view *view) {
    static const markers only_nan = {.includes_nan = true};
    if (view->type->native != H5Q_FLOAT32 && view->type->native != H5Q_FLOAT64) return;
    view->may_be_missing = true;
    h5q_view_add_step(
        view,
        (view_step){.run = run_marker_step, .state = &only_nan, .to = h5q_native_type(view->type->native)});
}

/* The result's memory first holds the values as native integers, which are no wider. */
static bool run_enum_step(const view_step *step, const void *in, void *out, uint8_t *missing, size_t count,
                          h5q_error *err) {
    view_step on_integers = *step;
    on_integers.to = h5q_native_type(step->from->native);
    run_marker_step(&on_integers, in, out, missing, count, err);
    memcpy(out, in, count * step->to->size);
    return true;
}

bool h5q_cf_mask_enum(data_view *view, h5q_error *err) {
    const h5q_type *integer = h5q_native_type(view->type->native);
    if (!integer || integer->type_class != H5Q_INTEGER || integer->size > view->type->size) return true;
    markers *m = h5q_view_allocate(view, 1, sizeof *m, err);
    if (!m || !read_markers(view, "_FillValue", integer, m, err) ||
        !read_markers(view, "missing_value", integer, m, err))
        return false;
    view->may_be_missing = m->count > 0;
    if (m->count) h5q_view_add_step(view, (view_step){.run = run_enum_step, .state = m, .to = view->type});
    return true;
}

/* ---- Packing ---- */

typedef struct {
    double value;
    bool is_given, is_single;
} factor;

typedef struct {
    factor scale, offset;
} packing;

/* The product is rounded before the sum, as NumPy does it, so the two are separate statements. */
#define UNPACK(name, c_type)                                                                                 \
    static void name(const packing *p, void *all, size_t count) {                                            \
        c_type scale = (c_type)p->scale.value;                                                               \
        c_type offset = (c_type)p->offset.value;                                                             \
        for (size_t i = 0; i < count; i++) {                                                                 \
            c_type scaled = ((c_type *)all)[i] * scale;                                                      \
            ((c_type *)all)[i] = scaled + offset;                                                            \
        }                                                                                                    \
    }

UNPACK(unpack_floats, float)
UNPACK(unpack_doubles, double)

#define WIDEN(from_type, to_type)                                                                            \
    for (size_t i = 0; i < count; i++) {                                                                     \
        from_type value;                                                                                     \
        memcpy(&value, in + i * sizeof value, sizeof value);                                                 \
        ((to_type *)out)[i] = value;                                                                         \
    }

/* Nearly all packed data is of 16 bits. Compilers vectorise these loops, but not h5q_convert's general one.
 */
static void convert_packed(const view_step *step, const uint8_t *restrict in, void *restrict out,
                           size_t count) {
    const h5q_type *from = step->from;
    bool is_single = step->to->native == H5Q_FLOAT32;
    if (from->is_native && from->native == H5Q_INT16 && is_single) {
        WIDEN(int16_t, float)
    } else if (from->is_native && from->native == H5Q_INT16) {
        WIDEN(int16_t, double)
    } else if (from->is_native && from->native == H5Q_UINT16 && is_single) {
        WIDEN(uint16_t, float)
    } else if (from->is_native && from->native == H5Q_UINT16) {
        WIDEN(uint16_t, double)
    } else {
        h5q_convert(from, in, from->size, count, step->to->native, out, NULL);
    }
}

static bool run_packing_step(const view_step *step, const void *in, void *out, uint8_t *missing, size_t count,
                             h5q_error *err) {
    (void)missing, (void)err;
    convert_packed(step, in, out, count);
    if (step->to->native == H5Q_FLOAT32)
        unpack_floats(step->state, out, count);
    else
        unpack_doubles(step->state, out, count);
    return true;
}

/* No value is right without its factors, so a bad one is an error. */
static bool read_factor(data_view *view, const char *name, factor *f, h5q_error *err) {
    const h5q_object *attribute = h5q_view_find_attribute(view, name, err);
    if (!attribute) return h5q_ok(err);
    long double number;
    size_t count;
    if (!read_numbers(view, attribute, name, &number, 1, &count, err)) return false;
    if (!count) return malformed(err, "the attribute %s is not one number", name);
    *f = (factor){(double)number, .is_given = true,
                  .is_single = h5q_describe(attribute)->type->native == H5Q_FLOAT32};
    return isfinite(f->value) || malformed(err, "the attribute %s is not finite", name);
}

/* CF gives unpacked values the type of the attributes, unless that would lose digits of the stored ones. */
static bool unpacks_to_single(const packing *p, const h5q_type *stored) {
    bool fits = stored->size <= sizeof(int16_t) || stored->native == H5Q_FLOAT32;
    return fits && p->scale.is_single && (p->offset.is_single || !p->offset.is_given);
}

bool h5q_cf_unpack(data_view *view, bool has_default_fill, h5q_error *err) {
    markers *m = h5q_view_allocate(view, 1, sizeof *m, err);
    packing *p = h5q_view_allocate(view, 1, sizeof *p, err);
    const h5q_type *decoded = m && p ? type_with_sign(view, err) : NULL;
    if (!decoded) return false;
    /* Adding a negative zero changes nothing, not even the sign of a zero. */
    *p = (packing){.scale.value = 1, .offset.value = -0.0};

    if (!read_markers(view, "_FillValue", decoded, m, err) ||
        !read_markers(view, "missing_value", decoded, m, err) ||
        !read_factor(view, "scale_factor", &p->scale, err) ||
        !read_factor(view, "add_offset", &p->offset, err))
        return false;

    bool has_marker = m->count || m->includes_nan;
    if (!read_valid_range(view, decoded, m, err) ||
        !add_implied_markers(view, decoded, has_default_fill, m, err))
        return false;
    view->may_be_missing = m->count || m->includes_nan || m->has_valid_range;
    view->has_no_marker = !has_marker;
    if (view->may_be_missing || decoded->native != working_native(view->type))
        h5q_view_add_step(view, (view_step){.run = run_marker_step, .state = m, .to = decoded});
    if (!p->scale.is_given && !p->offset.is_given) return true;
    if (p->scale.value != 1 || p->offset.value != 0) view->change = "is packed";
    h5q_native unpacked = unpacks_to_single(p, decoded) ? H5Q_FLOAT32 : H5Q_FLOAT64;
    h5q_view_add_step(view,
                      (view_step){.run = run_packing_step, .state = p, .to = h5q_native_type(unpacked)});
    return true;
}
