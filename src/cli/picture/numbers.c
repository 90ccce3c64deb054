#include "cli/picture/numbers.h"

#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "core/type/number.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static bool is_wide_integer(const h5q_type *type) {
    return type->type_class != H5Q_FLOAT && type->size > sizeof(int32_t);
}

/* NaN if the type has no such value. */
static long double nearest_in_type(const char *spelling, const h5q_type *type) {
    bool is_float = type->type_class == H5Q_FLOAT;
    long double number = is_float ? strtod(spelling, NULL) : strtold(spelling, NULL), nearest;
    uint8_t stored[sizeof(long double)] = {0};
    if (type->size > sizeof stored) return number;
    h5q_convert_numbers(h5q_native_type(H5Q_LONG_DOUBLE), (const uint8_t *)&number, sizeof number, type,
                        stored, 1);
    h5q_convert(type, stored, type->size, 1, H5Q_LONG_DOUBLE, &nearest, NULL);
    bool is_held = is_float ? isfinite(nearest) && (nearest == 0) == (number == 0) : nearest == number;
    return is_held ? nearest : (long double)NAN;
}

number_source start_numbers(h5q_member value, size_t element_size, const h5q_vector *ignored,
                            const reporter *r, const char *path) {
    number_source source = {.value = value, .element_size = element_size};
    const char *const *spellings = ignored->items;
    for (size_t i = 0; i < ignored->count; i++) {
        long double number = nearest_in_type(spellings[i], value.type);
        if (isnan(number))
            complain("%s: warning: %s: its type cannot hold %s, so --ignore matches nothing", r->file, path,
                     spellings[i]);
        ignore_number(&source, number);
    }
    return source;
}

void ignore_number(number_source *source, long double number) {
    if (!isnan(number)) *(long double *)must_push(&source->ignored, sizeof number) = number;
}

bool choose_origin(number_source *source, double least, double most) {
    static const double first_inexact = 0x1p53, fewest_steps = 0x1p20;
    if (!is_wide_integer(source->value.type) || source->origin != 0 || least > most ||
        fabs(least) < first_inexact || most - least > fabs(least) * DBL_EPSILON * fewest_steps)
        return false;
    source->origin = least;
    return true;
}

/* The slow way, for when a double would not be exact enough. */
static void load_wide_integers(const number_source *source, const uint8_t *elements, size_t count,
                               double *out) {
    enum { AT_ONCE = 256 };
    const long double *ignored = source->ignored.items;
    long double numbers[AT_ONCE];
    for (size_t first = 0; first < count; first += AT_ONCE) {
        size_t taken = h5q_min(count - first, AT_ONCE);
        h5q_convert(source->value.type, elements + first * source->element_size, source->element_size, taken,
                    H5Q_LONG_DOUBLE, numbers, NULL);
        for (size_t i = 0; i < taken; i++) {
            out[first + i] = (double)(numbers[i] - source->origin);
            for (size_t k = 0; k < source->ignored.count; k++)
                if (numbers[i] == ignored[k]) out[first + i] = NAN;
        }
    }
}

void end_numbers(number_source *source) {
    h5q_vector_free(&source->ignored);
}

void load_numbers(const number_source *source, const h5q_slab *slab, size_t first, size_t count,
                  double *out) {
    const uint8_t *elements = (const uint8_t *)slab->values[0] + first * source->element_size;
    elements += source->value.offset;
    if (is_wide_integer(source->value.type) && (source->origin != 0 || source->ignored.count)) {
        load_wide_integers(source, elements, count, out);
    } else {
        h5q_convert(source->value.type, elements, source->element_size, count, H5Q_FLOAT64, out, NULL);
        for (size_t k = 0; k < source->ignored.count; k++) {
            double ignored = (double)((const long double *)source->ignored.items)[k];
            for (size_t i = 0; i < count; i++) out[i] = out[i] == ignored ? (double)NAN : out[i];
        }
    }
    const uint8_t *flags[] = {slab->lost[0], slab->missing[0]};
    for (size_t f = 0; f < 2; f++)
        for (size_t i = 0; flags[f] && i < count; i++) out[i] = flags[f][first + i] ? (double)NAN : out[i];
}
