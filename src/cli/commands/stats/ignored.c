#include "cli/commands/stats/ignored.h"

#include "cli/text/memory.h"
#include "toolkit/text/element.h"

#include <math.h>
#include <stdlib.h>

enum { HALF_DIGITS = 11, HALF_UNIT = -24 }; /* the least binary16 above zero is 2^HALF_UNIT */

static long double nearest_half(long double number) {
    int exponent;
    frexpl(number, &exponent);
    int unit = exponent - HALF_DIGITS < HALF_UNIT ? HALF_UNIT : exponent - HALF_DIGITS;
    return ldexpl(rintl(ldexpl(number, -unit)), unit);
}

/* False if the type has no such value. */
static bool convert(const char *spelling, const h5q_type *type, binary *out) {
    long double number = strtold(spelling, NULL);
    h5q_native native = h5q_batch_native(type);
    if (native == H5Q_INT64 || native == H5Q_UINT64) {
        if (number != truncl(number) || fabsl(number) >= 0x1p64L) return false;
        *out = (binary){.mantissa = (uint64_t)fabsl(number), .negative = number < 0};
        return true;
    }
    number_batch nearest;
    if (native == H5Q_FLOAT32) nearest.single[0] = (float)(h5q_is_half(type) ? nearest_half(number) : number);
    if (native == H5Q_FLOAT64) nearest.twice[0] = strtod(spelling, NULL);
    if (native == H5Q_LONG_DOUBLE) nearest.extended[0] = number;
    binary_batch batch;
    split_numbers(&nearest, native, 1, &batch);
    if (!batch.finite) return false;
    *out = batch.values[0];
    return out->mantissa || number == 0; /* what is too small for the type does not stand for zero */
}

ignored_values ignored_in_type(const h5q_vector *numbers, const h5q_type *type) {
    const char *const *spellings = numbers->items;
    ignored_values ignored = {0};
    if (numbers->count) ignored.values = must_allocate(numbers->count, sizeof(binary));
    for (size_t i = 0; i < numbers->count; i++)
        if (convert(spellings[i], type, &ignored.values[ignored.count])) ignored.count++;
    return ignored;
}

static bool is_ignored(const ignored_values *ignored, binary value) {
    for (const binary *other = ignored->values; other < ignored->values + ignored->count; other++)
        if (is_same_binary(*other, value)) return true;
    return false;
}

size_t drop_ignored(const ignored_values *ignored, binary_batch *batch) {
    if (!ignored->count) return 0;
    size_t before = batch->finite;
    batch->finite = 0;
    for (size_t loaded = 0, next = 0; next < before; loaded++) {
        if (batch->is_left_out[loaded]) continue;
        binary value = batch->values[next++];
        if (is_ignored(ignored, value))
            batch->is_left_out[loaded] = true;
        else
            batch->values[batch->finite++] = value;
    }
    return before - batch->finite;
}
