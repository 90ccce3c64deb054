#include "read/virtual/virtual.h"

#include "format/indirect.h"
#include "read/chunk_cache.h"
#include "read/read.h"
#include "read/scratch.h"
#include "read/virtual/segments.h"
#include "read/warning.h"
#include "select/partition.h"

#include <inttypes.h>

/* The source that was read last. It stays open, with its last chunk decoded, for a next piece that shares it.
 */
typedef struct {
    const h5q_resolved_mapping *piece;
    const h5q_array *array; /* or NULL */
} last_source;

/* The reading of one piece. */
typedef struct {
    const h5q_request *request;
    last_source *last;
    const h5q_resolved_mapping *piece;
    h5q_arena arena;
    h5q_segments target, source;
    h5q_request inner; /* to the source */
    h5q_conversion conversion;
    h5q_chunk_cache cache;
    uint64_t segment_ordinal; /* of the target segment that is being walked */
    h5q_error err;
} transfer;

/* Pair the positions of two tracks, for the requested coordinates of `target`. Writes runs over the
 * coordinates of `source` to `out` if that is not NULL, and returns how many there are. */
static size_t pair_tracks(const h5q_request_axis *axis, const h5q_hyperslab_dim *target,
                          const h5q_hyperslab_dim *source, h5q_run *out) {
    size_t count = 0;
    for (size_t i = h5q_first_run_from(axis, target->start); i < axis->count; i++) {
        const h5q_run *run = &axis->runs[i];
        uint64_t at = h5q_positions_below(target, run->from);
        uint64_t end = h5q_min(h5q_positions_below(target, run->from + run->length), source->length);
        if (at >= source->length) break;
        for (uint64_t length; at < end; at += length, count++) {
            length = h5q_min(end - at,
                             h5q_min(target->block - at % target->block, source->block - at % source->block));
            if (out)
                out[count] = (h5q_run){h5q_coordinate_at(source, at),
                                       run->to + (h5q_coordinate_at(target, at) - run->from), length};
        }
    }
    return count;
}

/* False if no requested coordinate is on the track, or on failure. */
static bool compose(transfer *t, const h5q_request_axis *axis, const h5q_hyperslab_dim *target,
                    const h5q_hyperslab_dim *source, h5q_request_axis *out) {
    size_t count = pair_tracks(axis, target, source, NULL);
    h5q_run *runs = count ? h5q_arena_alloc(&t->arena, count * sizeof *runs, &t->err) : NULL;
    if (runs) *out = (h5q_request_axis){runs, pair_tracks(axis, target, source, runs), axis->pitch};
    return runs;
}

/* Visit the requested elements of the target; a run's `from` counts from the start of its segment. */
static bool each_target_run(transfer *t, h5q_run_fn *visit) {
    const h5q_segment *segments = t->target.list.items;
    h5q_request within = {.base = t->request->base};
    for (size_t i = 0; i < t->target.list.count; i++) {
        uint64_t extent[H5Q_MAX_RANK];
        bool touched = true;
        for (unsigned d = 0; d < t->target.rank && touched; d++) {
            extent[d] = segments[i].tracks[d].length;
            h5q_hyperslab_dim positions = h5q_dense_dim(0, extent[d]);
            touched = compose(t, &t->request->axes[d], &segments[i].tracks[d], &positions, &within.axes[d]);
        }
        t->segment_ordinal = segments[i].ordinal;
        if (touched && !h5q_each_run(&within, (h5q_tile){t->target.rank, NULL, extent}, visit, t))
            return false;
    }
    return true;
}

static bool stop_at_once(void *context, h5q_run run) {
    (void)context, (void)run;
    return false;
}

static bool lose_run(void *context, h5q_run run) {
    const transfer *t = context;
    return h5q_mark_lost(t->request->sink, run.to, run.length, &t->err);
}

/* Whether the two selections are single and alike, but for dimensions of length 1. */
static bool are_congruent(const transfer *t) {
    if (t->target.list.count != 1 || t->source.list.count != 1) return false;
    const h5q_hyperslab_dim *target = ((const h5q_segment *)t->target.list.items)->tracks;
    const h5q_hyperslab_dim *source = ((const h5q_segment *)t->source.list.items)->tracks;
    for (unsigned d = 0, s = 0;; d++, s++) {
        while (d < t->target.rank && target[d].length == 1) d++;
        while (s < t->source.rank && source[s].length == 1) s++;
        if (d == t->target.rank || s == t->source.rank) return true;
        if (target[d].length != source[s].length) return false;
    }
}

/* What lies past the source's present extent is not there yet, and stays the fill value. */
static h5q_hyperslab_dim present_part(const transfer *t, h5q_hyperslab_dim track, uint64_t extent) {
    if (h5q_dim_end(&track) > extent)
        h5q_warn_once(t->request->array, H5Q_SHORT_SOURCE,
                      "virtual source %s in %s is smaller than its mapping; the rest reads as the fill value",
                      t->piece->dataset, t->piece->file);
    track.length = h5q_positions_below(&track, extent);
    return track;
}

/* Dimensions pair up, so the source gets one request for just what was asked of the target. */
static bool read_congruent(transfer *t) {
    static const h5q_run only_run = {0, 0, 1};
    static const h5q_request_axis only_position = {&only_run, 1, 1};
    const h5q_hyperslab_dim *target = ((const h5q_segment *)t->target.list.items)->tracks,
                            one = h5q_dense_dim(0, 1);
    const h5q_hyperslab_dim *source = ((const h5q_segment *)t->source.list.items)->tracks;
    for (unsigned d = 0; d < t->target.rank; d++) {
        h5q_run run = {0};
        if (target[d].length == 1) pair_tracks(&t->request->axes[d], &target[d], &one, &run);
        t->inner.base += run.to * t->request->axes[d].pitch;
    }
    for (unsigned s = 0, d = 0; s < t->source.rank; s++) {
        h5q_hyperslab_dim present = present_part(t, source[s], t->inner.array->shape.dims[s]);
        bool paired = source[s].length > 1;
        while (paired && target[d].length == 1) d++;
        if (!compose(t, paired ? &t->request->axes[d] : &only_position, paired ? &target[d] : &one, &present,
                     &t->inner.axes[s]))
            return true;
        d += paired;
    }
    return h5q_execute_read(&t->inner);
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

/* With shapes that differ, elements pair up by their order: a stretch of the target is boxes of the source.
 */
static bool read_reshaped_run(void *context, h5q_run run) {
    transfer *t = context;
    h5q_checked_selection selection = {.rank = t->source.rank};
    h5q_box box;
    for (uint64_t done = 0; done < run.length; done += box.elements) {
        uint64_t ordinal = t->segment_ordinal + run.from + done;
        const h5q_segment *segment = segment_holding(&t->source, ordinal);
        memcpy(selection.tracks, segment->tracks, selection.rank * sizeof *selection.tracks);
        h5q_box_at(&selection, ordinal - segment->ordinal, run.length - done, &box);
        t->inner.base = run.to + done;
        /* A run that is thinner than the source's chunks shares them with the next runs. */
        t->inner.cache = run.length < h5q_band_elements(t->inner.array, &selection) ? &t->cache : NULL;
        t->inner.threads = t->inner.cache ? 1 : t->request->threads;
        if (!h5q_read_box(&t->inner, &selection, &box)) return false;
    }
    return true;
}

static bool check_inside(const h5q_segments *segments, const h5q_shape *shape, h5q_error *err) {
    const h5q_segment *list = segments->list.items;
    for (size_t i = 0; i < segments->list.count; i++)
        for (unsigned d = 0; d < segments->rank; d++)
            if (h5q_dim_end(&list[i].tracks[d]) > shape->dims[d])
                return h5q_fail(err, H5Q_CORRUPT, H5Q_NO_ADDRESS, "it is smaller than its mapping");
    return true;
}

static bool holds_reference(const h5q_type *type) {
    for (size_t i = 0; type->indirect && i < type->member_count; i++)
        if (holds_reference(type->members[i].type)) return true;
    return type->type_class == H5Q_REFERENCE || (type->base && holds_reference(type->base));
}

/* Indirect elements only make sense in their own file. A reference has no spare bits to say which that is. */
static bool tag_with_file(transfer *t, const h5q_array *source) {
    if (holds_reference(source->type))
        return h5q_fail(&t->err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                        "its references can only be read from that file");
    t->inner.tag = source->space->info.number + 1;
    return t->inner.tag <= H5Q_LARGEST_TAG ||
           h5q_fail(&t->err, H5Q_LIMIT, H5Q_NO_ADDRESS,
                    "variable-length values come from more than 65534 files");
}

static bool prepare_request(transfer *t, const h5q_array *source) {
    const h5q_array *owner = t->request->array;
    t->inner = *t->request;
    t->inner.array = source;
    if (!h5q_same_type(source->type, owner->type)) {
        t->conversion = (h5q_conversion){source->type, owner->type, t->request->conversion, false};
        t->inner.conversion = &t->conversion;
        if (!h5q_check_conversion(source->type, owner->type, &t->err)) return false;
    }
    if (owner->type->indirect && source->space != owner->space && !tag_with_file(t, source)) return false;
    if (!h5q_split_region(t->piece, &t->piece->mapping->source, &source->shape, &t->arena, &t->source,
                          &t->err))
        return false;
    return t->source.elements == t->target.elements ||
           h5q_fail(&t->err, H5Q_CORRUPT, H5Q_NO_ADDRESS,
                    "it gives %" PRIu64 " elements where %" PRIu64 " are mapped", t->source.elements,
                    t->target.elements);
}

/* These return false if the sink has failed, and leave other faults in t->err. */
static bool read_from_source(transfer *t, const h5q_array *source) {
    if (!prepare_request(t, source)) return true;
    if (are_congruent(t)) return read_congruent(t);
    return !check_inside(&t->source, &source->shape, &t->err) || each_target_run(t, read_reshaped_run);
}

static void close_last(const h5q_request *request, last_source *last) {
    if (!last->array) return;
    h5q_reset_scratch(request->scratch, request->threads);
    request->array->external_files->close_source(last->array);
    last->array = NULL;
}

static const h5q_array *open_source(transfer *t) {
    const h5q_array *owner = t->request->array;
    const h5q_resolved_mapping *piece = t->piece, *before = t->last->piece;
    if (t->last->array && strcmp(piece->file, before->file) == 0 &&
        strcmp(piece->dataset, before->dataset) == 0)
        return t->last->array;
    close_last(t->request, t->last);
    *t->last =
        (last_source){piece, owner->external_files->open_source(owner, piece->file, piece->dataset, &t->err)};
    if (!t->last->array && h5q_ok(&t->err))
        h5q_warn_once(owner, H5Q_MISSING_SOURCE,
                      "virtual source %s in %s was not found; missing sources read as the fill value",
                      piece->dataset, piece->file);
    return t->last->array;
}

static bool read_if_touched(transfer *t) {
    const h5q_array *source = each_target_run(t, stop_at_once) ? NULL : open_source(t);
    if (!source) return true;
    h5q_sink *sink = t->request->sink;
    const char *outer_file = sink->source_file, *outer_dataset = sink->source_dataset;
    sink->source_file = t->piece->file, sink->source_dataset = t->piece->dataset;
    bool delivered = read_from_source(t, source);
    sink->source_file = outer_file, sink->source_dataset = outer_dataset;
    if (!h5q_ok(&t->err)) h5q_explain(&t->err, "virtual source %s in %s", t->piece->dataset, t->piece->file);
    /* Opening a virtual source is what counts against the limit on nesting. */
    if (source->storage.layout == H5Q_VIRTUAL) close_last(t->request, t->last);
    return delivered;
}

static bool read_piece(const h5q_request *request, const h5q_resolved_mapping *piece, last_source *last) {
    const h5q_array *array = request->array;
    transfer t = {.request = request,
                  .last = last,
                  .piece = piece,
                  .arena = {.budget = array->space->options->max_header_bytes},
                  .cache = {.bytes = {.budget = array->space->options->memory}}};
    bool delivered;
    if (!h5q_split_region(piece, &piece->mapping->target, &array->shape, &t.arena, &t.target, &t.err)) {
        delivered = h5q_deliver_loss(request, h5q_whole_array(array), &t.err);
    } else {
        delivered = read_if_touched(&t);
        if (t.err.code == H5Q_NOMEM || t.err.code == H5Q_LIMIT)
            delivered = h5q_fail_sink(request->sink, &t.err);
        if (delivered && !h5q_ok(&t.err)) delivered = each_target_run(&t, lose_run);
    }
    h5q_vector_free(&t.target.list);
    h5q_vector_free(&t.source.list);
    h5q_arena_free(&t.arena);
    h5q_empty_chunk_cache(&t.cache);
    return delivered;
}

static int by_order(const void *a, const void *b) {
    return h5q_compare((*(const h5q_resolved_mapping *const *)a)->order,
                       (*(const h5q_resolved_mapping *const *)b)->order);
}

/* The pieces that the request may touch, going by the first dimension. */
static bool find_candidates(const h5q_request *request, h5q_vector *found, h5q_error *err) {
    const h5q_array *array = request->array;
    const h5q_request_axis *axis = request->axes;
    uint64_t low = array->shape.rank ? axis->runs[0].from : 0;
    uint64_t high =
        array->shape.rank ? axis->runs[axis->count - 1].from + axis->runs[axis->count - 1].length : 1;
    size_t first = 0;
    for (size_t end = array->piece_count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (array->pieces[middle].highest > low)
            end = middle;
        else
            first = middle + 1;
    }
    for (size_t i = first; i < array->piece_count && array->pieces[i].low < high; i++) {
        if (array->pieces[i].high <= low) continue;
        const h5q_resolved_mapping **slot = h5q_vector_push(found, sizeof(void *), err);
        if (!slot) return false;
        *slot = &array->pieces[i];
    }
    h5q_vector_sort(found, sizeof(void *), by_order);
    return true;
}

bool h5q_read_virtual(const h5q_request *request) {
    h5q_vector candidates = {0};
    last_source last = {0};
    h5q_error err;
    bool delivered = find_candidates(request, &candidates, h5q_clear(&err))
                         ? h5q_deliver_fill(request, h5q_whole_array(request->array))
                         : h5q_fail_sink(request->sink, &err);
    for (size_t i = 0; delivered && i < candidates.count; i++)
        delivered = read_piece(request, ((const h5q_resolved_mapping **)candidates.items)[i], &last);
    close_last(request, &last);
    h5q_vector_free(&candidates);
    return delivered;
}
