#include "toolkit/decode/cf_packing.h"

#include "core/type/number.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* ---- Missing values ---- */

typedef struct {
    size_t count;
    const uint8_t *values; /* of the step's result type */
} markers;

#define FLAG_EQUAL(name, c_type)                                                                             \
    static void name(const void *all, const void *marker, uint8_t *restrict missing, size_t count) {         \
        const c_type *restrict values = all;                                                                 \
        c_type wanted;                                                                                       \
        memcpy(&wanted, marker, sizeof wanted);                                                              \
        for (size_t i = 0; i < count; i++) missing[i] |= values[i] == wanted;                                \
    }

FLAG_EQUAL(flag_equal_8, uint8_t)
FLAG_EQUAL(flag_equal_16, uint16_t)
FLAG_EQUAL(flag_equal_32, uint32_t)
FLAG_EQUAL(flag_equal_64, uint64_t)
FLAG_EQUAL(flag_equal_float, float)
FLAG_EQUAL(flag_equal_double, double)

static void flag_equal(const h5q_type *type, const void *values, const void *marker, uint8_t *missing,
                       size_t count) {
    switch (type->native) {
    case H5Q_FLOAT32: flag_equal_float(values, marker, missing, count); break;
    case H5Q_FLOAT64: flag_equal_double(values, marker, missing, count); break;
    case H5Q_INT8:
    case H5Q_UINT8: flag_equal_8(values, marker, missing, count); break;
    case H5Q_INT16:
    case H5Q_UINT16: flag_equal_16(values, marker, missing, count); break;
    case H5Q_INT32:
    case H5Q_UINT32: flag_equal_32(values, marker, missing, count); break;
    default: flag_equal_64(values, marker, missing, count); break;
    }
}

static void flag_nans(const h5q_type *type, const void *values, uint8_t *restrict missing, size_t count) {
    const float *restrict floats = values;
    const double *restrict doubles = values;
    if (type->native == H5Q_FLOAT32)
        for (size_t i = 0; i < count; i++) missing[i] = isnan(floats[i]) ? 1 : missing[i];
    if (type->native == H5Q_FLOAT64)
        for (size_t i = 0; i < count; i++) missing[i] = isnan(doubles[i]) ? 1 : missing[i];
}

/* The C type that the work is done in. */
static h5q_native working_native(const h5q_type *type) {
    return type->native == H5Q_LONG_DOUBLE ? H5Q_FLOAT64 : type->native;
}

/* An integer's bits are kept, so the result may differ from the stored type in its sign. */
static bool run_marker_step(const view_step *step, const void *in, void *out, uint8_t *missing, size_t count,
                            h5q_error *err) {
    (void)err;
    const markers *m = step->state;
    h5q_convert(step->from, in, step->from->size, count, working_native(step->from), out, NULL);
    for (size_t i = 0; i < m->count; i++)
        flag_equal(step->to, out, m->values + i * step->to->size, missing, count);
    flag_nans(step->to, out, missing, count);
    return true;
}

/* A marker of another type stands for the nearest float, as in a float32 variable whose missing_value is the
 * double 1e20. An integer must match exactly, as either the stored or the decoded type has it. */
static bool convert_marker(long double marker, const h5q_type *stored, const h5q_type *decoded, void *out) {
    const h5q_type *wide = h5q_native_type(H5Q_LONG_DOUBLE);
    if (isnan(marker) || (stored->type_class != H5Q_FLOAT && marker != truncl(marker))) return false;
    return h5q_convert(wide, &marker, sizeof marker, 1, decoded->native, out, NULL) == H5Q_OK ||
           h5q_convert(wide, &marker, sizeof marker, 1, working_native(stored), out, NULL) == H5Q_OK;
}

static bool read_markers(data_view *view, const char *name, const h5q_type *decoded, markers *m,
                         h5q_error *err) {
    enum { MOST_MARKERS = 256 };
    const h5q_object *attribute = find_attribute(view, name, err);
    if (!attribute) return h5q_ok(err);
    const h5q_info *info = h5q_describe(attribute);
    if (!h5q_is_number(info->type)) return malformed(err, "the attribute %s is not a number", name);
    if (info->shape->elements > MOST_MARKERS)
        return malformed(err, "the attribute %s has too many values", name);
    long double numbers[MOST_MARKERS];
    uint8_t *values = view_allocate(view, m->count + info->shape->elements, decoded->size, err);
    if (!values || h5q_read(attribute, NULL, H5Q_LONG_DOUBLE, numbers, sizeof numbers, err) != H5Q_OK)
        return false;
    if (m->count) memcpy(values, m->values, m->count * decoded->size);
    m->values = values;
    view->may_be_missing |= decoded->type_class == H5Q_FLOAT;
    for (size_t i = 0; i < info->shape->elements; i++) {
        if (!convert_marker(numbers[i], view->type, decoded, values + m->count * decoded->size)) continue;
        m->count++;
        view->may_be_missing = true;
        view->change = "has a value that marks missing data";
    }
    return true;
}

/* Two numbers stand for no time without an attribute to say so: NumPy's "not a time", and the float with
 * which netCDF fills what was never written. */
static void mark_absent_times(data_view *view, const h5q_type *decoded, markers *m) {
    static const int64_t not_a_time = CF_NOT_A_TIME;
    static const float unwritten_float = 9.9692099683868690e+36F;
    static const double unwritten_double = 9.9692099683868690e+36;
    static const void *const by_native[H5Q_LONG_DOUBLE] = {
        [H5Q_INT64] = &not_a_time, [H5Q_FLOAT32] = &unwritten_float, [H5Q_FLOAT64] = &unwritten_double};
    if (!by_native[decoded->native]) return;
    *m = (markers){1, by_native[decoded->native]};
    view->may_be_missing = true;
}

/* xarray marks its durations, and writes "not a time" for one that is absent. */
static bool holds_durations(data_view *view) {
    static const char prefix[] = "timedelta64";
    const char *dtype = has_attribute(view, "dtype") ? try_text_attribute(view, view->object, "dtype") : NULL;
    return dtype && strncmp(dtype, prefix, strlen(prefix)) == 0;
}

/* Classic netCDF has no unsigned types, so a signed one stands in for them. */
static const h5q_type *type_with_sign(data_view *view, h5q_error *err) {
    const h5q_type *stored = h5q_native_type(working_native(view->type));
    if (stored->type_class != H5Q_INTEGER) return stored;
    const char *flag = text_attribute(view, "_Unsigned", err);
    if (!flag) return h5q_ok(err) ? stored : NULL;
    bool is_unsigned = strcasecmp(flag, "true") == 0;
    if (!is_unsigned && strcasecmp(flag, "false") != 0) {
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the attribute _Unsigned is '%s', not true or false",
                      flag);
        return NULL;
    }
    if (is_unsigned != stored->is_signed) return stored;
    int to_unsigned = H5Q_UINT8 - H5Q_INT8;
    view->change = "is stored with another sign";
    return h5q_native_type((h5q_native)((int)stored->native + (is_unsigned ? to_unsigned : -to_unsigned)));
}

void cf_flag_nans(data_view *view) {
    static const markers none = {0};
    if (view->type->native != H5Q_FLOAT32 && view->type->native != H5Q_FLOAT64) return;
    view->may_be_missing = true;
    add_step(view,
             (view_step){.run = run_marker_step, .state = &none, .to = h5q_native_type(view->type->native)});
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

bool cf_mask_enum(data_view *view, h5q_error *err) {
    const h5q_type *integer = h5q_native_type(view->type->native);
    if (!integer || integer->type_class != H5Q_INTEGER || integer->size > view->type->size) return true;
    markers *m = view_allocate(view, 1, sizeof *m, err);
    if (!m || !read_markers(view, "_FillValue", integer, m, err) ||
        !read_markers(view, "missing_value", integer, m, err))
        return false;
    if (m->count) add_step(view, (view_step){.run = run_enum_step, .state = m, .to = view->type});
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

static bool read_factor(data_view *view, const char *name, factor *f, h5q_error *err) {
    const h5q_object *attribute = find_attribute(view, name, err);
    if (!attribute) return h5q_ok(err);
    const h5q_info *info = h5q_describe(attribute);
    if (!h5q_is_number(info->type) || info->shape->elements != 1)
        return malformed(err, "the attribute %s is not one number", name);
    if (h5q_read(attribute, NULL, H5Q_FLOAT64, &f->value, sizeof f->value, err) != H5Q_OK) return false;
    f->is_given = true;
    f->is_single = info->type->native == H5Q_FLOAT32;
    return isfinite(f->value) || malformed(err, "the attribute %s is not finite", name);
}

/* CF gives unpacked values the type of the attributes, unless that would lose digits of the stored ones. */
static bool unpacks_to_single(const packing *p, const h5q_type *stored) {
    bool fits = stored->size <= sizeof(int16_t) || stored->native == H5Q_FLOAT32;
    return fits && p->scale.is_single && (p->offset.is_single || !p->offset.is_given);
}

bool cf_unpack(data_view *view, h5q_error *err) {
    markers *m = view_allocate(view, 1, sizeof *m, err);
    packing *p = view_allocate(view, 1, sizeof *p, err);
    const h5q_type *decoded = m && p ? type_with_sign(view, err) : NULL;
    if (!decoded) return false;
    /* Adding a negative zero changes nothing, not even the sign of a zero. */
    *p = (packing){.scale.value = 1, .offset.value = -0.0};

    if (!read_markers(view, "_FillValue", decoded, m, err) ||
        !read_markers(view, "missing_value", decoded, m, err) ||
        !read_factor(view, "scale_factor", &p->scale, err) ||
        !read_factor(view, "add_offset", &p->offset, err))
        return false;

    if (!m->count && (view->clock || holds_durations(view))) mark_absent_times(view, decoded, m);
    if (view->may_be_missing || decoded->native != working_native(view->type))
        add_step(view, (view_step){.run = run_marker_step, .state = m, .to = decoded});
    if (!p->scale.is_given && !p->offset.is_given) return true;
    if (p->scale.value != 1 || p->offset.value != 0) view->change = "is packed";
    h5q_native unpacked = unpacks_to_single(p, decoded) ? H5Q_FLOAT32 : H5Q_FLOAT64;
    add_step(view, (view_step){.run = run_packing_step, .state = p, .to = h5q_native_type(unpacked)});
    return true;
}
