#include "read/request.h"

#include "format/indirect.h"

#include <stdlib.h>

static bool aim_axis(h5q_request_axis *axis, const h5q_hyperslab_dim *t, uint64_t first, uint64_t length,
                     h5q_arena *arena, h5q_error *err) {
    axis->count = (first + length - 1) / t->block - first / t->block + 1;
    h5q_run *runs = h5q_arena_alloc(arena, h5q_mul(axis->count, sizeof *runs), err);
    for (uint64_t i = 0, done = 0; runs && done < length; done += runs[i++].length)
        runs[i] = (h5q_run){h5q_coordinate_at(t, first + done), done,
                            h5q_min(length - done, t->block - (first + done) % t->block)};
    axis->runs = runs;
    return runs;
}

bool h5q_aim_at_box(h5q_request *request, const h5q_checked_selection *selection, const h5q_box *box,
                    h5q_arena *arena, h5q_error *err) {
    uint64_t pitch = 1;
    for (unsigned d = selection->rank; d--; pitch *= box->length[d]) {
        request->axes[d].pitch = pitch;
        if (!aim_axis(&request->axes[d], &selection->tracks[d], box->first[d], box->length[d], arena, err))
            return false;
    }
    return true;
}

size_t h5q_first_run_from(const h5q_request_axis *axis, uint64_t coordinate) {
    size_t low = 0, high = axis->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (axis->runs[middle].from + axis->runs[middle].length > coordinate)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

typedef struct {
    const h5q_request_axis *axes;
    h5q_tile tile;
    h5q_run pending;
    h5q_run_fn *visit;
    void *context;
} run_walk;

static inline bool extend(run_walk *w, h5q_run run) {
    h5q_run before = w->pending;
    if (run.from == before.from + before.length && run.to == before.to + before.length) {
        w->pending.length += run.length;
        return true;
    }
    w->pending = run;
    return !before.length || w->visit(w->context, before);
}

static bool walk_axis(run_walk *w, unsigned d, uint64_t from, uint64_t to) {
    const h5q_request_axis *axis = &w->axes[d];
    uint64_t origin = w->tile.origin ? w->tile.origin[d] : 0, limit = h5q_add(origin, w->tile.extent[d]);
    bool is_last = d + 1 == w->tile.rank;
    for (size_t i = h5q_first_run_from(axis, origin); i < axis->count && axis->runs[i].from < limit; i++) {
        const h5q_run *run = &axis->runs[i];
        uint64_t at = h5q_max(run->from, origin), end = h5q_min(run->from + run->length, limit);
        uint64_t step = is_last && axis->pitch == 1 ? end - at : 1;
        for (; at < end; at += step) {
            h5q_run next = {from * w->tile.extent[d] + (at - origin),
                            to + (run->to + (at - run->from)) * axis->pitch, step};
            if (!(is_last ? extend(w, next) : walk_axis(w, d + 1, next.from, next.to))) return false;
        }
    }
    return true;
}

bool h5q_each_run(const h5q_request *request, h5q_tile tile, h5q_run_fn *visit, void *context) {
    if (tile.rank == 0) return visit(context, (h5q_run){0, request->base, 1});
    run_walk w = {.axes = request->axes, .tile = tile, .visit = visit, .context = context};
    return walk_axis(&w, 0, 0, request->base) && (!w.pending.length || visit(context, w.pending));
}

bool h5q_deliver(const h5q_request *request, const uint8_t *elements, uint64_t to, uint64_t count) {
    h5q_sink *sink = request->sink;
    uint8_t *out = sink->data + to * sink->type->size;
    if (request->conversion) {
        h5q_error err;
        if (!h5q_apply_conversion(request->conversion, elements, out, count, h5q_clear(&err)))
            return h5q_fail_sink(sink, &err);
        if (err.code == H5Q_RANGE) sink->clamped = true;
    } else {
        memcpy(out, elements, count * sink->type->size);
    }
    if (request->tag) h5q_tag_variables(sink->type, out, count, request->tag);
    return true;
}

typedef struct {
    const h5q_request *request;
    const uint8_t *elements;
} delivery;

static bool copy_run(void *context, h5q_run run) {
    const delivery *d = context;
    return h5q_deliver(d->request, d->elements + run.from * d->request->array->type->size, run.to,
                       run.length);
}

bool h5q_deliver_tile(const h5q_request *request, h5q_tile tile, const uint8_t *elements) {
    return h5q_each_run(request, tile, copy_run, &(delivery){request, elements});
}

/* Deliver one element, then double it. */
static bool fill_run(void *context, h5q_run run) {
    const delivery *d = context;
    size_t size = d->request->sink->type->size, total = run.length * size;
    uint8_t *out = d->request->sink->data + run.to * size;
    if (!d->elements) {
        memset(out, 0, total);
        return true;
    }
    if (!h5q_deliver(d->request, d->elements, run.to, 1)) return false;
    for (size_t done = size; done < total; done *= 2) memcpy(out + done, out, h5q_min(done, total - done));
    return true;
}

/* A dataset that is never filled has no defined values where it was not written; they read as zeros. */
bool h5q_deliver_fill(const h5q_request *request, h5q_tile tile) {
    const h5q_storage *storage = &request->array->storage;
    bool is_filled = storage->fill_time != H5Q_FILL_NEVER || storage->layout == H5Q_VIRTUAL;
    return h5q_each_run(request, tile, fill_run, &(delivery){request, is_filled ? storage->fill : NULL});
}

typedef struct {
    h5q_sink *sink;
    const h5q_error *cause;
} lost_tile;

static bool lose_run(void *context, h5q_run run) {
    const lost_tile *lost = context;
    return h5q_mark_lost(lost->sink, run.to, run.length, lost->cause);
}

bool h5q_deliver_loss(const h5q_request *request, h5q_tile tile, const h5q_error *cause) {
    return h5q_each_run(request, tile, lose_run, &(lost_tile){request->sink, cause});
}
