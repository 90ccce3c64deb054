/* Decoding the slabs of a decoded array, and reading one into a buffer by way of a scan. */
#include "core/read/derived.h"

#include "core/read/scan.h"
#include "core/type/number.h"

#include <math.h>
#include <string.h>

const h5q_array *h5q_skip_aliases(const h5q_array *array) {
    while (h5q_is_decoded(array) && !array->derivation->decode && !array->derivation->mask)
        array = array->derivation->input;
    return array;
}

bool h5q_decode_slab(const h5q_derivation *derivation, h5q_input_slab input, h5q_input_slab mask,
                     size_t count, h5q_decoded_slab *decoded, h5q_error *err) {
    uint8_t *missing = h5q_buffer_reserve(&decoded->flags, 2 * count, err);
    if (!missing) return false;
    if (mask.values)
        memcpy(missing, mask.values, count);
    else
        memset(missing, 0, count);

    const uint8_t *lost = input.lost;
    if (mask.lost) {
        uint8_t *either = missing + count;
        for (size_t i = 0; i < count; i++) either[i] = mask.lost[i] || (input.lost && input.lost[i]);
        lost = either;
    }
    for (size_t i = 0; lost && i < count; i++) missing[i] |= lost[i];

    decoded->values = input.values;
    if (derivation->decode)
        decoded->values =
            derivation->decode(derivation->context, input.values, count, missing, decoded->results, err);
    uint8_t any = 0;
    for (size_t i = 0; derivation->may_be_missing && i < count; i++) any |= missing[i];
    decoded->missing = any ? missing : NULL;
    decoded->lost = lost;
    return decoded->values != NULL;
}

void h5q_free_decoded_slab(h5q_decoded_slab *decoded) {
    h5q_buffer_free(&decoded->results[0]);
    h5q_buffer_free(&decoded->results[1]);
    h5q_buffer_free(&decoded->flags);
}

/* ---- Reading ---- */

typedef struct {
    const h5q_type *from;
    const h5q_unpacker *unpacker; /* or NULL */
    uint8_t *missing;             /* or NULL */
    h5q_sink sink;
} decoded_read;

static bool holds_nan(const h5q_type *type) {
    return type->type_class == H5Q_FLOAT && type->is_native;
}

static void put_nans(h5q_native native, uint8_t *out, const uint8_t *restrict missing, size_t count) {
    float *restrict floats = (void *)out;
    double *restrict doubles = (void *)out;
    long double *restrict long_doubles = (void *)out;
    if (native == H5Q_FLOAT32)
        for (size_t i = 0; i < count; i++) floats[i] = missing[i] ? NAN : floats[i];
    else if (native == H5Q_FLOAT64)
        for (size_t i = 0; i < count; i++) doubles[i] = missing[i] ? (double)NAN : doubles[i];
    else
        for (size_t i = 0; i < count; i++) long_doubles[i] = missing[i] ? (long double)NAN : long_doubles[i];
}

static bool store_slab(void *context, const h5q_slab *slab) {
    decoded_read *r = context;
    const h5q_type *to = r->sink.type;
    const uint8_t *missing = slab->missing[0];
    if (missing && r->missing) {
        for (size_t i = 0; i < slab->count; i++) r->missing[slab->first + i] = missing[i] != 0;
    } else if (missing && (r->unpacker || !holds_nan(to))) {
        h5q_error cause;
        h5q_set_error(h5q_clear(&cause), H5Q_INVALID, H5Q_NO_ADDRESS,
                      "a value is missing; read floats, or give the destination room for `missing` flags");
        return h5q_fail_sink(&r->sink, &cause);
    }
    if (!r->unpacker) {
        uint8_t *out = r->sink.data + slab->first * to->size;
        if (to == r->from)
            memcpy(out, slab->values[0], slab->count * to->size);
        else if (!h5q_convert_numbers(r->from, slab->values[0], r->from->size, to, out, slab->count))
            r->sink.clamped = true;
        if (missing && holds_nan(to)) put_nans(to->native, out, missing, slab->count);
    }
    return h5q_may_proceed(&r->sink, slab->count * r->from->size);
}

static bool unpack_slab(void *context, const h5q_slab *slab) {
    decoded_read *r = context;
    h5q_error cause;
    return r->unpacker->unpack(r->unpacker->context, slab->values[0], slab->first, slab->count,
                               h5q_clear(&cause)) ||
           h5q_fail_sink(&r->sink, &cause);
}

bool h5q_read_decoded(const h5q_array *array, const h5q_checked_selection *selection, const h5q_type *type,
                      const h5q_unpacker *unpacker, const h5q_destination *destination, h5q_error *err) {
    decoded_read r = {.from = array->type, .unpacker = unpacker, .missing = destination->missing};
    h5q_interrupt interrupt = {destination->proceed, destination->context, pthread_self(), 0, 0};
    h5q_init_sink(&r.sink, type, false);
    h5q_aim_sink(&r.sink, destination->buffer, selection->elements);
    if (interrupt.proceed) r.sink.interrupt = &interrupt;

    h5q_consumer consumer = {.context = &r, .process = store_slab, .finish = unpacker ? unpack_slab : NULL};
    h5q_scan_arrays(&array, 1, selection, &consumer, err);
    if (!h5q_ok(&r.sink.failure))
        *err = r.sink.failure;
    else if (h5q_ok(err) && r.sink.clamped)
        h5q_set_range_error(err);
    h5q_free_sink(&r.sink);
    return h5q_ok(err);
}
