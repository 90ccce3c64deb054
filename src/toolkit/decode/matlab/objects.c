/* The classes of objects that we decode, and their properties:
 *
 *   string       `any`, which has the words that metadata.c describes
 *   datetime     `data`, in milliseconds since 1970 in UTC, with an imaginary part for further digits; `tz`
 *   duration     `millis`, and the format `fmt`
 *   categorical  `codes` that index `categoryNames` from 1, with 0 for an undefined value
 *
 * One such object is a whole array. */
#include "toolkit/decode/matlab/matlab.h"

#include "core/base/cursor.h"
#include "core/type/number.h"
#include "toolkit/decode/held.h"
#include "toolkit/decode/text_steps.h"

#include <iconv.h>
#include <inttypes.h>
#include <math.h>

enum { MILLISECONDS_IN_SECOND = 1000, NANOSECONDS_IN_MILLISECOND = 1000000 };

/* ---- Strings ---- */

static bool convert_strings(const matlab_strings *strings, const uint8_t *units, held_texts *texts, char *out,
                            h5q_error *err) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16LE");
    if ((intptr_t)converter == -1)
        return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "this system's iconv cannot read UTF-16LE");
    char *from = (char *)units;
    for (uint64_t i = 0; i < strings->count && h5q_ok(err); i++) {
        if (strings->lengths[i] == MATLAB_MISSING_STRING) continue;
        size_t left = strings->lengths[i] * sizeof(uint16_t),
               room = strings->lengths[i] * UTF8_FOR_UTF16_UNIT;
        char *start = out;
        if (iconv(converter, &from, &left, &out, &room) == (size_t)-1)
            h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "its text is not valid UTF-16");
        texts->items[i] = (h5q_text){start, (size_t)(out - start)};
    }
    iconv_close(converter);
    return h5q_ok(err);
}

static bool probe_string(data_view *view, const h5q_object *saved, h5q_error *err) {
    uint64_t words[MATLAB_STRING_HEADER_WORDS];
    size_t count = h5q_min(h5q_describe(saved)->shape->elements, MATLAB_STRING_HEADER_WORDS);
    matlab_strings strings;
    return h5q_read(saved, (h5q_range[]){{0, 1, count, 1}, {0, 1, 1, 1}}, H5Q_UINT64, words, sizeof words,
                    err) == H5Q_OK &&
           h5q_matlab_parse_string_shape(words, count, &strings, err) &&
           h5q_view_set_shape(view, strings.dims, strings.rank, err);
}

static bool decode_string(const matlab_object *object, h5q_error *err) {
    data_view *view = object->view;
    const h5q_object *saved = h5q_matlab_property(object, "any", err);
    const h5q_info *info = saved ? h5q_describe(saved) : NULL;
    if (!info || info->kind != H5Q_DATASET || info->type->native != H5Q_UINT64 || info->shape->rank != 2 ||
        info->shape->dims[1] != 1)
        return malformed(err, "its strings are in an unknown form");
    if (view->recipe->is_probe) return probe_string(view, saved, err);

    uint64_t *words = h5q_view_read_whole(view, saved, H5Q_UINT64, err);
    matlab_strings strings;
    if (!words || !h5q_matlab_parse_strings(words, info->shape->elements, &strings, err)) return false;
    for (uint64_t *word = words + (strings.text - words); word < words + info->shape->elements; word++)
        h5q_store_le((uint8_t *)word, sizeof *word, *word);
    held_texts texts = {h5q_view_allocate(view, strings.count, sizeof *texts.items, err), strings.count};
    char *utf8 = h5q_view_allocate(view, strings.unit_count, UTF8_FOR_UTF16_UNIT, err);
    return texts.items && utf8 &&
           convert_strings(&strings, (const uint8_t *)strings.text, &texts, utf8, err) &&
           h5q_view_set_shape(view, strings.dims, strings.rank, err) && h5q_view_held_texts(view, texts, err);
}

/* ---- Times ---- */

/* The state is what to divide by. NaN is how a time is missing, and no date is infinitely far away. */
static bool run_time_step(const view_step *step, const void *in, void *out, uint8_t *missing, size_t count,
                          h5q_error *err) {
    (void)err;
    const h5q_type *from = step->from;
    bool is_complex = from->type_class == H5Q_COMPOUND;
    h5q_member whole = is_complex ? from->members[0] : (h5q_member){.type = from};
    double *numbers = out, divisor = *(const double *)step->state;
    h5q_convert(whole.type, (const uint8_t *)in + whole.offset, from->size, count, H5Q_FLOAT64, numbers,
                NULL);
    for (size_t i = 0; i < count; i++) {
        double rest = 0;
        if (is_complex)
            h5q_convert(from->members[1].type, (const uint8_t *)in + i * from->size + from->members[1].offset,
                        from->size, 1, H5Q_FLOAT64, &rest, NULL);
        numbers[i] = (numbers[i] + rest) / divisor;
        if (!isfinite(numbers[i])) missing[i] = true;
    }
    return true;
}

static bool view_milliseconds(const matlab_object *object, const char *property, const double *divisor,
                              h5q_error *err) {
    data_view *view = object->view;
    const h5q_object *numbers = h5q_matlab_property(object, property, err);
    if (!h5q_ok(err) || !h5q_matlab_view_numbers(view, numbers, err)) return false;
    view->may_be_missing = true;
    h5q_view_add_step(
        view, (view_step){.run = run_time_step, .state = divisor, .to = h5q_native_type(H5Q_FLOAT64)});
    return true;
}

void h5q_matlab_mark_as_times(data_view *view) {
    static const cf_clock clock = {.calendar = CALENDAR_PROLEPTIC_GREGORIAN,
                                   .unit = NANOSECONDS_IN_MILLISECOND};
    view->clock = &clock;
    view->units = "milliseconds since 1970-01-01";
}

bool h5q_matlab_note_time_zone(const matlab_object *datetime, bool *is_local, h5q_error *err) {
    data_view *view = datetime->view;
    const char *zone = h5q_matlab_read_text(view, h5q_matlab_property(datetime, "tz", err), err);
    if (!zone) return false;
    if (strcmp(zone, "UTCLeapSeconds") == 0) return malformed(err, "its times count leap seconds");
    bool differs = *zone && strcmp(zone, "UTC") != 0;
    if (differs)
        view->note = h5q_view_format(view, err, "has the time zone %s; its times are given in UTC", zone);
    if (is_local) *is_local = differs;
    return h5q_ok(err);
}

static bool decode_datetime(const matlab_object *object, h5q_error *err) {
    static const double one = 1;
    if (!view_milliseconds(object, "data", &one, err)) return false;
    h5q_matlab_mark_as_times(object->view);
    return h5q_matlab_note_time_zone(object, NULL, err);
}

/* Nanoseconds reach only 292 years, so a duration that MATLAB shows in days or years gets microseconds. */
bool h5q_matlab_mark_as_durations(data_view *view, const matlab_object *duration, h5q_error *err) {
    const char *format =
        h5q_matlab_read_text(view, duration ? h5q_matlab_property(duration, "fmt", err) : NULL, err);
    if (!format) return false;
    view->units = "seconds";
    view->duration = strcmp(format, "y") == 0 || strcmp(format, "d") == 0 ? LONG_DURATION : SHORT_DURATION;
    return true;
}

static bool decode_duration(const matlab_object *object, h5q_error *err) {
    static const double thousand = MILLISECONDS_IN_SECOND;
    return view_milliseconds(object, "millis", &thousand, err) &&
           h5q_matlab_mark_as_durations(object->view, object, err);
}

/* ---- Categoricals ---- */

typedef struct {
    const char **names;
    size_t count;
} categories;

static bool run_category_step(const view_step *step, const void *in, void *out, uint8_t *missing,
                              size_t count, h5q_error *err) {
    const categories *c = step->state;
    for (size_t i = 0; i < count; i++) {
        int64_t code;
        h5q_convert(step->from, (const uint8_t *)in + i * step->from->size, step->from->size, 1, H5Q_INT64,
                    &code, NULL);
        missing[i] |= code == 0;
        if (!missing[i] && (uint64_t)code > c->count)
            return malformed(err, "the code %" PRId64 " is not that of one of the %zu categories", code,
                             c->count);
        strncpy((char *)out + i * step->to->size, missing[i] ? "" : c->names[code - 1], step->to->size);
    }
    return true;
}

static bool decode_categorical(const matlab_object *object, h5q_error *err) {
    data_view *view = object->view;
    const h5q_object *codes = h5q_matlab_property(object, "codes", err);
    if (!h5q_ok(err) || !h5q_matlab_view_numbers(view, codes, err)) return false;
    if (!h5q_is_number(view->type)) return malformed(err, "its codes are not integers");
    if (view->recipe->is_probe) return true;
    cell_list cells;
    categories *c = h5q_view_allocate(view, 1, sizeof *c, err);
    if (!c || !h5q_matlab_list_cells(view, h5q_matlab_property(object, "categoryNames", err), &cells, err))
        return false;
    *c = (categories){h5q_matlab_read_texts(view, cells, err), cells.count};
    size_t longest = 1;
    for (size_t i = 0; c->names && i < c->count; i++) longest = h5q_max(longest, strlen(c->names[i]));
    const h5q_type *type = c->names ? h5q_new_text_type(view, longest, err) : NULL;
    if (type) h5q_view_add_step(view, (view_step){.run = run_category_step, .state = c, .to = type});
    view->may_be_missing = true;
    return type != NULL;
}

/* ---- All classes ---- */

static const struct {
    const char *name;
    bool (*decode)(const matlab_object *object, h5q_error *err);
} classes[] = {
    {"string", decode_string},          {"datetime", decode_datetime},
    {"duration", decode_duration},      {"categorical", decode_categorical},
    {"table", h5q_matlab_decode_table}, {"timetable", h5q_matlab_decode_timetable},
};

void h5q_matlab_name_undecoded(data_view *view, const char *cause, h5q_error *err) {
    view->kind = VIEW_UNKNOWN;
    view->member_count = 0;
    view->note =
        h5q_view_format(view, err, "is a MATLAB object of the class %s, which h5quill cannot decode%s%s",
                        view->class_name, cause ? ": " : "", cause ? cause : "");
}

static bool decode_class(const matlab_object *object, h5q_error *err) {
    data_view *view = object->view;
    view->class_name = h5q_view_format(view, err, "%s", object->instance->class_name);
    for (size_t i = 0; view->class_name && i < sizeof classes / sizeof *classes; i++) {
        if (strcmp(view->class_name, classes[i].name) != 0) continue;
        view->change = h5q_view_format(view, err, "only points to a MATLAB %s", view->class_name);
        return view->change && classes[i].decode(object, err);
    }
    if (view->class_name) h5q_matlab_name_undecoded(view, NULL, err);
    return h5q_ok(err);
}

/* Within another object, a handle has no class of its own and passes for numbers. A later MATLAB may lay its
 * objects out otherwise, which must not cost the other variables, so only damage is an error. */
bool h5q_matlab_decode_object(data_view *view, h5q_error *err) {
    bool may_be_numbers = strcmp(view->class_name, "uint32") == 0;
    matlab_object object;
    h5q_error cause;
    bool is_handle = h5q_matlab_open_object(view, view->object, &object, h5q_clear(&cause));
    if (!is_handle && (may_be_numbers || h5q_ok(&cause))) return false;
    if (is_handle && decode_class(&object, &cause)) return true;
    if (cause.code == H5Q_INVALID)
        h5q_matlab_name_undecoded(view, cause.what, err);
    else
        *err = cause;
    return h5q_ok(err);
}
