#include "core/read/virtual/transfer.h"

#include "core/read/chunk.h"
#include "core/read/kept.h"
#include "core/read/read.h"
#include "core/read/stored_values.h"
#include "core/read/virtual/segments.h"
#include "core/read/warning.h"
#include "core/type/padding.h"

#include <inttypes.h>

typedef struct {
    const h5q_request *request;
    const h5q_resolved_mapping *mapping;
    h5q_prefetch_list *listed; /* if set, reads are only listed here */
    h5q_arena arena;
    h5q_segments target, source;
    h5q_request inner; /* to the source */
    h5q_conversion_step conversion;
    h5q_read_cache *cache;    /* for a reshaped source, or NULL */
    uint64_t segment_ordinal; /* of the target segment that is being walked */
    h5q_error err;
} transfer;

/* Pair the positions of `target` and `source`, for one run of requested coordinates. */
static void pair_run(h5q_run run, const h5q_hyperslab_dim *target, const h5q_hyperslab_dim *source,
                     h5q_series_list *out) {
    uint64_t end = h5q_min(h5q_positions_below(target, run.from + run.length), source->length);
    for (uint64_t at = h5q_positions_below(target, run.from), length; at < end; at += length) {
        length = h5q_min(end - at,
                         h5q_min(target->block - at % target->block, source->block - at % source->block));
        h5q_append_series(out, h5q_single_run(h5q_coordinate_at(source, at),
                                              run.to + (h5q_coordinate_at(target, at) - run.from), length));
    }
}

static void pair_dims(const h5q_axis_map *axis, const h5q_hyperslab_dim *target,
                      const h5q_hyperslab_dim *source, h5q_series_list *out) {
    h5q_hyperslab_dim paired = *target;
    paired.length = h5q_min(target->length, source->length);
    uint64_t low = target->start, high = h5q_dim_end(&paired);
    bool is_shift = h5q_dim_is_dense(target) && h5q_dim_is_dense(source);
    for (size_t s = h5q_first_series_from(axis, low); s < axis->count && axis->series[s].from < high; s++) {
        h5q_series parts[H5Q_CLIPPED_PARTS];
        unsigned count = h5q_clip_series(&axis->series[s], low, high, parts);
        for (h5q_series *part = parts; part < parts + count; part++) {
            if (is_shift) {
                part->from = part->from - low + source->start;
                h5q_append_series(out, *part);
                continue;
            }
            for (uint64_t i = 0; i < part->count; i++) pair_run(h5q_run_of(part, i), target, source, out);
        }
    }
}

/* Turn a map from the coordinates of `target` into one from those of `source`. False if no requested
 * coordinate is in the target, or on failure. */
static bool compose(transfer *t, const h5q_axis_map *axis, const h5q_hyperslab_dim *target,
                    const h5q_hyperslab_dim *source, h5q_axis_map *out) {
    h5q_series_list list = {0};
    pair_dims(axis, target, source, &list);
    if (!list.count) return false;
    list = (h5q_series_list){.items = h5q_arena_alloc(&t->arena, list.count * sizeof(h5q_series), &t->err)};
    if (!list.items) return false;
    pair_dims(axis, target, source, &list);
    *out = (h5q_axis_map){list.items, list.count, list.positions, axis->pitch};
    return true;
}

/* Visit the requested elements of the target; a run's `from` counts from the start of its segment. */
static bool each_target_run(transfer *t, h5q_run_fn *visit) {
    const h5q_segment *segments = t->target.list.items;
    h5q_element_map within;
    within.base = t->request->map.base;
    for (size_t i = 0; i < t->target.list.count; i++) {
        uint64_t extent[H5Q_MAX_RANK];
        bool touched = true;
        for (unsigned d = 0; d < t->target.rank && touched; d++) {
            extent[d] = segments[i].dims[d].length;
            h5q_hyperslab_dim positions = h5q_dense_dim(0, extent[d]);
            touched = compose(t, &t->request->map.axes[d], &segments[i].dims[d], &positions, &within.axes[d]);
        }
        t->segment_ordinal = segments[i].ordinal;
        if (touched && !h5q_each_run(&within, (h5q_tile){t->target.rank, NULL, extent}, visit, t))
            return false;
    }
    return true;
}

static bool is_touched(const transfer *t) {
    const h5q_segment *segments = t->target.list.items;
    for (size_t i = 0; i < t->target.list.count; i++) {
        unsigned d = 0;
        for (; d < t->target.rank; d++) {
            h5q_series_list list = {0};
            pair_dims(&t->request->map.axes[d], &segments[i].dims[d], &segments[i].dims[d], &list);
            if (!list.count) break;
        }
        if (d == t->target.rank) return true;
    }
    return false;
}

static bool lose_run(void *context, h5q_run run) {
    const transfer *t = context;
    h5q_series series = h5q_single_run(run.from, run.to, run.length);
    return h5q_lose_series(t->request, &series, &t->err);
}

/* Whether the two selections are single and alike, but for dimensions of length 1. */
static bool are_congruent(const transfer *t) {
    if (t->target.list.count != 1 || t->source.list.count != 1) return false;
    const h5q_hyperslab_dim *target = ((const h5q_segment *)t->target.list.items)->dims;
    const h5q_hyperslab_dim *source = ((const h5q_segment *)t->source.list.items)->dims;
    for (unsigned d = 0, s = 0;; d++, s++) {
        while (d < t->target.rank && target[d].length == 1) d++;
        while (s < t->source.rank && source[s].length == 1) s++;
        if (d == t->target.rank || s == t->source.rank) return true;
        if (target[d].length != source[s].length) return false;
    }
}

static bool read_source_into(void *context, h5q_run run) {
    transfer *t = context;
    t->inner.map.base = run.to;
    return h5q_flag_unwritten(&t->inner, h5q_whole_array(t->inner.array), false) &&
           h5q_execute_read(&t->inner);
}

/* Dimensions pair up, so the source gets one request for just what was asked of the target. */
static bool read_congruent(transfer *t) {
    static const h5q_series only_run = {0, 0, 1, 1, 1, 1};
    static const h5q_axis_map only_position = {&only_run, 1, 1, 1};
    const h5q_hyperslab_dim *target = ((const h5q_segment *)t->target.list.items)->dims;
    const h5q_hyperslab_dim *source = ((const h5q_segment *)t->source.list.items)->dims;
    const h5q_hyperslab_dim one = h5q_dense_dim(0, 1);
    const h5q_axis_map *axes = t->request->map.axes;
    for (unsigned s = 0, d = 0; s < t->source.rank; s++) {
        /* What lies past the source's present extent is not there yet, and stays the fill value. */
        h5q_hyperslab_dim present = source[s];
        present.length = h5q_positions_below(&present, t->inner.array->shape.dims[s]);
        if (present.length < source[s].length && !t->listed)
            h5q_warn_once(
                t->request->array, H5Q_SHORT_SOURCE,
                "virtual source %s in %s is smaller than its mapping; the rest reads as the fill value",
                t->mapping->dataset, t->mapping->file);
        bool paired = source[s].length > 1;
        while (paired && target[d].length == 1) d++;
        if (!compose(t, paired ? &axes[d] : &only_position, paired ? &target[d] : &one, &present,
                     &t->inner.map.axes[s]))
            return true;
        d += paired;
    }
    if (t->listed) {
        h5q_list_read(&t->inner, t->listed);
        return true;
    }

    /* The target's dimensions of length 1 say where the result goes. A list may name one many times. */
    h5q_element_map places;
    uint64_t ones[H5Q_MAX_RANK];
    places.base = t->request->map.base;
    for (unsigned d = 0; d < t->target.rank; d++) {
        ones[d] = 1;
        places.axes[d] = only_position;
        if (target[d].length == 1 && !compose(t, &axes[d], &target[d], &one, &places.axes[d])) return true;
    }
    t->inner.checks_later = t->inner.array->storage.layout != H5Q_VIRTUAL;
    bool delivered = h5q_each_run(&places, (h5q_tile){t->target.rank, NULL, ones}, read_source_into, t);
    h5q_settle_checks(&t->inner, &t->err);
    return delivered;
}

static const h5q_segment *segment_holding(const h5q_segments *segments, uint64_t ordinal) {
    const h5q_segment *list = segments->list.items;
    size_t low = 0, high = segments->list.count - 1;
    while (low < high) {
        size_t middle = high - (high - low) / 2;
        if (list[middle].ordinal <= ordinal)
            low = middle;
        else
            high = middle - 1;
    }
    return &list[low];
}

/* A run that is thinner than the source's chunks shares them with the next runs. They may need more than
 * the file's cache holds, so they get one of their own. */
static bool choose_cache(transfer *t, bool is_thin) {
    if (is_thin && !t->cache) {
        h5q_error err;
        h5q_options options = {.threads = 1, .chunk_cache_bytes = t->inner.array->space->options->memory};
        t->cache = h5q_open_read_cache(&options, h5q_clear(&err));
        if (!t->cache) return h5q_fail_sink(t->request->sink, &err);
    }
    t->inner.private_cache = is_thin ? t->cache : t->request->private_cache;
    return true;
}

/* With shapes that differ, elements pair up by their order: a run of the target is boxes of the source. */
static bool read_reshaped_run(void *context, h5q_run run) {
    transfer *t = context;
    h5q_sink *sink = t->request->sink;
    if (sink->unwritten) memset(sink->unwritten + run.to, 0, run.length);
    h5q_checked_selection selection;
    h5q_box box;
    for (uint64_t done = 0; done < run.length; done += box.elements) {
        uint64_t ordinal = t->segment_ordinal + run.from + done;
        const h5q_segment *segment = segment_holding(&t->source, ordinal);
        h5q_select_hyperslab(segment->dims, t->source.rank, &selection);
        h5q_box_at(selection.shape, selection.rank, ordinal - segment->ordinal, run.length - done, &box);
        bool is_thin = !t->request->uses_cache && run.length < h5q_band_of(t->inner.array, &selection);
        if (!choose_cache(t, is_thin) || !h5q_read_box(&t->inner, &selection, &box, run.to + done))
            return false;
    }
    return true;
}

static bool check_inside(const h5q_segments *segments, const h5q_shape *shape, h5q_error *err) {
    const h5q_segment *list = segments->list.items;
    for (size_t i = 0; i < segments->list.count; i++)
        for (unsigned d = 0; d < segments->rank; d++)
            if (h5q_dim_end(&list[i].dims[d]) > shape->dims[d])
                return h5q_fail(err, H5Q_CORRUPT, H5Q_NO_ADDRESS, "it is smaller than its mapping");
    return true;
}

static bool prepare_request(transfer *t, h5q_virtual_source *opened) {
    const h5q_array *source = opened->array;
    const h5q_array *owner = t->request->array;
    t->inner = *t->request;
    t->inner.array = source;
    t->inner.has_padding = h5q_has_padding(source->type);
    t->inner.source_file = t->mapping->file;
    t->inner.source_dataset = t->mapping->dataset;
    if (!h5q_same_type(source->type, owner->type)) {
        if (!opened->plan) opened->plan = h5q_plan_conversion(source->type, owner->type, &t->err);
        if (!opened->plan) return false;
        t->conversion = (h5q_conversion_step){opened->plan, owner->type->size, t->request->conversion, false};
        t->inner.conversion = &t->conversion;
        t->inner.converts_sequences |= h5q_defers_sequences(opened->plan);
    }
    if (owner->type->indirect && (source->space != owner->space || t->inner.converts_sequences)) {
        t->inner.tag = source->external_files->tag_for(source, t->inner.converts_sequences, &t->err);
        if (!t->inner.tag) return false;
    }
    if (!h5q_split_region(t->mapping, &t->mapping->stored->source, &source->shape, &t->arena, &t->source,
                          &t->err))
        return false;
    return t->source.elements == t->target.elements ||
           h5q_fail(&t->err, H5Q_CORRUPT, H5Q_NO_ADDRESS,
                    "it gives %" PRIu64 " elements where %" PRIu64 " are mapped", t->source.elements,
                    t->target.elements);
}

static void seek_source(const h5q_array *owner, const h5q_resolved_mapping *mapping,
                        h5q_virtual_source *source) {
    if (source->is_sought) return;
    source->is_sought = true;
    h5q_clear(&source->failure);
    source->array = h5q_take_source(owner, mapping->source_number, &source->plan);
    if (!source->array)
        source->array =
            owner->external_files->open_source(owner, mapping->file, mapping->dataset, &source->failure);
}

void h5q_leave_source(const h5q_request *request, const h5q_resolved_mapping *mapping,
                      h5q_virtual_source *source) {
    h5q_reset_scratch(request->scratch, request->threads);
    if (source->array)
        h5q_put_back_source(request->array, mapping->source_number, source->array, source->plan);
    source->array = NULL;
    source->plan = NULL;
    source->is_sought = false;
}

/* False if the sink has failed. Other faults are left in t->err. */
static bool read_from(transfer *t, h5q_virtual_source *source) {
    const h5q_resolved_mapping *mapping = t->mapping;
    seek_source(t->request->array, mapping, source);
    if (!source->array) {
        if (!h5q_ok(&source->failure))
            t->err = source->failure;
        else if (t->request->array->space->options->require_sources)
            h5q_set_error(&t->err, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "virtual source %s in %s is missing",
                          mapping->dataset, mapping->file);
        else
            h5q_warn_once(t->request->array, H5Q_MISSING_SOURCE,
                          "virtual source %s in %s was not found; missing sources read as the fill value",
                          mapping->dataset, mapping->file);
        return true;
    }
    bool delivered = true;
    if (prepare_request(t, source)) {
        if (are_congruent(t))
            delivered = read_congruent(t);
        else if (check_inside(&t->source, &source->array->shape, &t->err))
            delivered = each_target_run(t, read_reshaped_run);
    }
    if (!h5q_ok(&t->err)) h5q_explain(&t->err, "virtual source %s in %s", mapping->dataset, mapping->file);
    /* Opening a virtual source is what counts against the limit on nesting. */
    if (source->array->storage.layout == H5Q_VIRTUAL) h5q_leave_source(t->request, mapping, source);
    return delivered;
}

/* Fails if the mapping's target is damaged. End the transfer in either case. */
static bool start_transfer(transfer *t, const h5q_request *request, const h5q_resolved_mapping *mapping) {
    const h5q_array *array = request->array;
    *t = (transfer){
        .request = request, .mapping = mapping, .arena = {.budget = array->space->options->max_header_bytes}};
    return h5q_split_region(mapping, &mapping->stored->target, &array->shape, &t->arena, &t->target, &t->err);
}

static void end_transfer(transfer *t) {
    h5q_vector_free(&t->target.list);
    h5q_vector_free(&t->source.list);
    h5q_arena_free(&t->arena);
    h5q_close_read_cache(t->cache);
}

bool h5q_read_mapping(const h5q_request *request, const h5q_resolved_mapping *mapping,
                      h5q_virtual_source *source) {
    transfer t;
    bool delivered = true;
    if (!start_transfer(&t, request, mapping)) {
        delivered = h5q_lose_tile(request, h5q_whole_array(request->array), &t.err);
    } else if (is_touched(&t)) {
        delivered = read_from(&t, source);
        if (t.err.code == H5Q_NOMEM || t.err.code == H5Q_LIMIT)
            delivered = h5q_fail_sink(request->sink, &t.err);
        if (delivered && !h5q_ok(&t.err)) delivered = each_target_run(&t, lose_run);
    }
    end_transfer(&t);
    return delivered;
}

void h5q_list_mapping(const h5q_request *request, const h5q_resolved_mapping *mapping,
                      h5q_virtual_source *source, h5q_prefetch_list *list) {
    transfer t;
    if (start_transfer(&t, request, mapping) && is_touched(&t)) {
        t.listed = list;
        seek_source(request->array, mapping, source);
        if (source->array && prepare_request(&t, source) && are_congruent(&t)) read_congruent(&t);
    }
    end_transfer(&t);
}
