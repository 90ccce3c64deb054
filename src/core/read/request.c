#include "core/read/request.h"

#include "core/format/indirect.h"
#include "core/read/warning.h"

#include <stdlib.h>

/* Short runs are gathered before they are converted, so that one call converts many. */
enum { GATHERED_BYTES = 4 << 10 };

static bool convert(const h5q_conversion_step *step, const uint8_t *in, uint8_t *out, uint64_t count,
                    h5q_sink *sink) {
    if (!step->then) {
        if (!h5q_run_conversion(step->plan, in, out, count) && step->reports_range) sink->clamped = true;
        return true;
    }
    h5q_error err;
    uint8_t *between = h5q_alloc(h5q_mul(count, step->to_size), h5q_clear(&err));
    if (!between) return h5q_fail_sink(sink, &err);
    h5q_run_conversion(step->plan, in, between, count);
    bool converted = convert(step->then, between, out, count, sink);
    free(between);
    return converted;
}

bool h5q_deliver(const h5q_request *request, const uint8_t *elements, uint64_t to, uint64_t count) {
    h5q_sink *sink = request->sink;
    uint8_t *out = sink->data + to * sink->type->size;
    if (request->conversion) {
        if (!convert(request->conversion, elements, out, count, sink)) return false;
    } else {
        memcpy(out, elements, count * sink->type->size);
    }
    if (request->tag) h5q_tag_elements(sink->type, out, count, request->tag);
    return true;
}

typedef struct {
    uint8_t *out;
    const uint8_t *in;
    ptrdiff_t out_stride, in_stride, count;
} strided_copy;

static inline void copy_each(strided_copy c, size_t bytes) {
    for (ptrdiff_t i = 0; i < c.count; i++) memcpy(c.out + i * c.out_stride, c.in + i * c.in_stride, bytes);
}

/* With a constant size, each copy is a load and a store rather than a call. */
static void copy_strided(strided_copy c, size_t bytes) {
    switch (bytes) {
    case 1: copy_each(c, 1); break;
    case 2: copy_each(c, 2); break;
    case 4: copy_each(c, 4); break;
    case 8: copy_each(c, 8); break;
    default: copy_each(c, bytes);
    }
}

bool h5q_deliver_series(const h5q_request *request, const uint8_t *first, const h5q_series *series) {
    size_t size = request->array->type->size, run_bytes = series->length * size;
    size_t in_stride = series->from_stride * size;
    for (uint64_t i = 0; request->has_padding && i < series->count; i++)
        h5q_warn_of_padding(request->array, first + i * in_stride, series->length);
    if (series->count == 1) return h5q_deliver(request, first, series->to, series->length);
    if (!request->conversion && !request->tag) {
        copy_strided((strided_copy){request->sink->data + series->to * size, first,
                                    (ptrdiff_t)(series->to_stride * size), (ptrdiff_t)in_stride,
                                    (ptrdiff_t)series->count},
                     run_bytes);
        return true;
    }
    uint8_t gathered[GATHERED_BYTES];
    bool gathers = series->to_stride == series->length && run_bytes <= sizeof gathered / 2;
    for (uint64_t i = 0, count = 1; i < series->count; i += count) {
        const uint8_t *in = first + i * in_stride;
        if (gathers) {
            count = h5q_min(series->count - i, sizeof gathered / run_bytes);
            copy_strided(
                (strided_copy){gathered, in, (ptrdiff_t)run_bytes, (ptrdiff_t)in_stride, (ptrdiff_t)count},
                run_bytes);
            in = gathered;
        }
        if (!h5q_deliver(request, in, h5q_run_of(series, i).to, count * series->length)) return false;
    }
    return true;
}

typedef struct {
    const h5q_request *request;
    const uint8_t *elements;
} delivery;

static bool copy_series(void *context, const h5q_series *series) {
    const delivery *d = context;
    return h5q_deliver_series(d->request, d->elements + series->from * d->request->array->type->size, series);
}

bool h5q_deliver_tile(const h5q_request *request, h5q_tile tile, const uint8_t *elements) {
    return h5q_each_series(&request->map, tile, copy_series, &(delivery){request, elements});
}

/* Deliver one element, then double it. */
static bool fill_run(const delivery *d, uint64_t to, uint64_t length) {
    size_t size = d->request->sink->type->size, total = length * size;
    uint8_t *out = d->request->sink->data + to * size;
    if (!d->elements) {
        memset(out, 0, total);
        return true;
    }
    if (!h5q_deliver(d->request, d->elements, to, 1)) return false;
    for (size_t done = size; done < total; done *= 2) memcpy(out + done, out, h5q_min(done, total - done));
    return true;
}

static bool fill_series(void *context, const h5q_series *series) {
    if (series->to_stride == series->length)
        return fill_run(context, series->to, series->count * series->length);
    for (uint64_t i = 0; i < series->count; i++)
        if (!fill_run(context, h5q_run_of(series, i).to, series->length)) return false;
    return true;
}

/* A dataset that is never filled has no defined values where it was not written; they read as zeros. */
bool h5q_deliver_fill(const h5q_request *request, h5q_tile tile) {
    const h5q_storage *storage = &request->array->storage;
    bool is_filled = storage->fill_time != H5Q_FILL_NEVER || storage->layout == H5Q_VIRTUAL;
    delivery fill = {request, is_filled ? storage->fill : NULL};
    return h5q_each_series(&request->map, tile, fill_series, &fill) &&
           h5q_flag_unwritten(request, tile, true);
}

typedef struct {
    uint8_t *flags;
    bool value;
} flag_change;

static bool flag_run(void *context, h5q_run run) {
    const flag_change *change = context;
    memset(change->flags + run.to, change->value, run.length);
    return true;
}

bool h5q_flag_unwritten(const h5q_request *request, h5q_tile tile, bool is_unwritten) {
    if (!request->sink->flags_unwritten) return true;
    flag_change change = {h5q_unwritten_flags(request->sink), is_unwritten};
    return change.flags && h5q_each_run(&request->map, tile, flag_run, &change);
}

bool h5q_lose_series(const h5q_request *request, const h5q_series *series, const h5q_error *cause) {
    h5q_error explained;
    if (request->source_file) {
        explained = *cause;
        h5q_explain(&explained, "virtual source %s in %s", request->source_dataset, request->source_file);
        cause = &explained;
    }
    if (series->to_stride == series->length)
        return h5q_mark_lost(request->sink, series->to, series->count * series->length, cause);
    for (uint64_t i = 0; i < series->count; i++)
        if (!h5q_mark_lost(request->sink, h5q_run_of(series, i).to, series->length, cause)) return false;
    return true;
}

typedef struct {
    const h5q_request *request;
    const h5q_error *cause;
} lost_tile;

static bool lose_series(void *context, const h5q_series *series) {
    const lost_tile *lost = context;
    return h5q_lose_series(lost->request, series, lost->cause);
}

bool h5q_lose_tile(const h5q_request *request, h5q_tile tile, const h5q_error *cause) {
    return h5q_each_series(&request->map, tile, lose_series, &(lost_tile){request, cause});
}
