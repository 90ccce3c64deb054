#include "cli/picture/numbers.h"

#include "cli/text/memory.h"
#include "core/type/number.h"

#include <math.h>
#include <stdlib.h>

/* NaN, which equals nothing, if the type has no such value. */
static double nearest_in_type(double number, const h5q_type *type) {
    uint8_t stored[sizeof(long double)] = {0};
    if (type->type_class != H5Q_FLOAT || type->size > sizeof stored) return number;
    double nearest;
    h5q_convert_numbers(h5q_native_type(H5Q_FLOAT64), (const uint8_t *)&number, sizeof number, type, stored,
                        1);
    h5q_convert(type, stored, type->size, 1, H5Q_FLOAT64, &nearest, NULL);
    return isinf(nearest) || (nearest == 0 && number != 0) ? (double)NAN : nearest;
}

number_source start_numbers(h5q_member value, size_t element_size, const h5q_vector *ignored) {
    number_source source = {.value = value, .element_size = element_size};
    const char *const *spellings = ignored->items;
    for (size_t i = 0; i < ignored->count; i++)
        ignore_number(&source, nearest_in_type(strtod(spellings[i], NULL), value.type));
    return source;
}

void ignore_number(number_source *source, double number) {
    *(double *)must_push(&source->ignored, sizeof number) = number;
}

void end_numbers(number_source *source) {
    h5q_vector_free(&source->ignored);
}

void load_numbers(const number_source *source, const h5q_slab *slab, size_t first, size_t count,
                  double *out) {
    const uint8_t *elements = (const uint8_t *)slab->values[0] + first * source->element_size;
    h5q_convert(source->value.type, elements + source->value.offset, source->element_size, count, H5Q_FLOAT64,
                out, NULL);
    const double *ignored = source->ignored.items;
    for (size_t k = 0; k < source->ignored.count; k++)
        for (size_t i = 0; i < count; i++) out[i] = out[i] == ignored[k] ? (double)NAN : out[i];
    const uint8_t *flags[] = {slab->lost[0], slab->missing[0]};
    for (size_t f = 0; f < 2; f++)
        for (size_t i = 0; flags[f] && i < count; i++) out[i] = flags[f][first + i] ? (double)NAN : out[i];
}
