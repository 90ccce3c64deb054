#include "core/select/runs.h"

#include <assert.h>
#include <stdlib.h>

static inline unsigned clip(const h5q_series *s, uint64_t low, uint64_t high, h5q_series *parts) {
    if (s->count == 1) {
        uint64_t first = h5q_max(s->from, low), end = h5q_min(h5q_add(s->from, s->length), high);
        parts[0] = h5q_single_run(first, s->to + (first - s->from), end - first);
        return first < end;
    }
    if (s->from >= low && h5q_series_end(s) <= high) {
        parts[0] = *s;
        return 1;
    }
    if (high <= s->from || high <= low) return 0;
    uint64_t skipped = low > s->from ? low - s->from : 0;
    uint64_t i = skipped / s->from_stride + (skipped % s->from_stride >= s->length);
    uint64_t stop = h5q_min(s->count, h5q_divide_up(high - s->from, s->from_stride));
    unsigned count = 0;
    while (i < stop) {
        assert(count < H5Q_CLIPPED_PARTS);
        h5q_run run = h5q_run_of(s, i);
        uint64_t first = h5q_max(run.from, low), end = h5q_min(h5q_add(run.from, run.length), high);
        h5q_series part = {first, run.to + (first - run.from), end - first, 1, s->from_stride, s->to_stride};
        if (part.length == s->length) part.count = h5q_min(stop - i, (high - end) / s->from_stride + 1);
        parts[count++] = part;
        i += part.count;
    }
    return count;
}

unsigned h5q_clip_series(const h5q_series *series, uint64_t low, uint64_t high,
                         h5q_series parts[H5Q_CLIPPED_PARTS]) {
    return clip(series, low, high, parts);
}

/* Make `next` a part of `last`, if the two are one run or one series. */
static inline bool join(h5q_series *last, const h5q_series *next) {
    if (last->count == 1 && next->count == 1 && next->from == last->from + last->length &&
        next->to == last->to + last->length) {
        last->length += next->length;
        return true;
    }
    if (next->length != last->length || next->from < last->from + last->length) return false;
    uint64_t from_stride = last->count > 1 ? last->from_stride : next->from - last->from;
    uint64_t to_stride = last->count > 1 ? last->to_stride : next->to - last->to;
    if (next->from - last->from != h5q_mul(last->count, from_stride) ||
        next->to != last->to + last->count * to_stride ||
        (next->count > 1 && (next->from_stride != from_stride || next->to_stride != to_stride)))
        return false;
    last->count += next->count;
    last->from_stride = from_stride;
    last->to_stride = to_stride;
    return true;
}

void h5q_append_series(h5q_series_list *list, h5q_series series) {
    assert(series.length && series.count);
    list->positions += series.count * series.length;
    if (!list->count || !join(&list->last, &series)) {
        list->last = series;
        list->count++;
    }
    if (list->items) list->items[list->count - 1] = list->last;
}

size_t h5q_first_series_from(const h5q_axis_map *axis, uint64_t coordinate) {
    size_t low = 0, high = axis->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (h5q_series_end(&axis->series[middle]) > coordinate)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool h5q_next_coordinate(const h5q_axis_map *axis, uint64_t low, uint64_t *coordinate) {
    size_t first = h5q_first_series_from(axis, low);
    h5q_series rest[H5Q_CLIPPED_PARTS];
    if (first == axis->count || !clip(&axis->series[first], low, UINT64_MAX, rest)) return false;
    *coordinate = rest[0].from;
    return true;
}

static bool map_hyperslab(const h5q_hyperslab_dim *dim, uint64_t first, uint64_t length, h5q_arena *arena,
                          h5q_axis_map *axis, h5q_error *err) {
    h5q_series *parts = h5q_arena_alloc(arena, H5Q_CLIPPED_PARTS * sizeof *parts, err);
    if (!parts) return false;
    uint64_t blocks = h5q_dim_is_dense(dim) ? 1 : h5q_divide_up(dim->length, dim->block);
    h5q_series all = {dim->start, -first, dim->block, blocks, dim->stride, dim->block};
    axis->series = parts;
    axis->count =
        clip(&all, h5q_coordinate_at(dim, first), h5q_coordinate_at(dim, first + length - 1) + 1, parts);
    return true;
}

typedef struct {
    uint64_t coordinate, position;
} list_entry;

static int by_coordinate(const void *a, const void *b) {
    const list_entry *x = a, *y = b;
    int order = h5q_compare(x->coordinate, y->coordinate);
    return order ? order : h5q_compare(x->position, y->position);
}

static bool map_list(const uint64_t *list, uint64_t length, h5q_arena *arena, h5q_axis_map *axis,
                     h5q_error *err) {
    list_entry *entries = h5q_alloc(h5q_mul(length, sizeof *entries), err);
    if (!entries) return false;
    for (uint64_t i = 0; i < length; i++) entries[i] = (list_entry){list[i], i};
    h5q_vector_sort(&(h5q_vector){entries, length, length}, sizeof *entries, by_coordinate);

    h5q_series_list counted = {0};
    for (uint64_t i = 0; i < length; i++)
        h5q_append_series(&counted, h5q_single_run(entries[i].coordinate, entries[i].position, 1));
    h5q_series_list made = {.items = h5q_arena_alloc(arena, counted.count * sizeof(h5q_series), err)};
    for (uint64_t i = 0; made.items && i < length; i++)
        h5q_append_series(&made, h5q_single_run(entries[i].coordinate, entries[i].position, 1));
    free(entries);
    axis->series = made.items;
    axis->count = made.count;
    return made.items;
}

bool h5q_map_box(const h5q_checked_selection *selection, const h5q_box *box, uint64_t to, h5q_arena *arena,
                 h5q_element_map *map, h5q_error *err) {
    assert(!selection->points && box->elements);
    map->base = to;
    uint64_t pitch = 1;
    for (unsigned d = selection->rank; d--; pitch *= box->length[d]) {
        const h5q_selected_dim *dim = &selection->dims[d];
        h5q_axis_map *axis = &map->axes[d];
        uint64_t first = box->first[d], length = box->length[d];
        axis->positions = length;
        axis->pitch = pitch;
        if (dim->is_reversed) {
            /* The file is still read forwards, and the destination is filled from its end. */
            first = selection->shape[d] - first - length;
            map->base += (length - 1) * pitch;
            axis->pitch = -pitch;
        }
        if (!(dim->list ? map_list(dim->list + first, length, arena, axis, err)
                        : map_hyperslab(&dim->hyperslab, first, length, arena, axis, err)))
            return false;
    }
    return true;
}

typedef struct {
    const h5q_axis_map *axes;
    h5q_tile tile;
    /* The dimensions after `last` are not walked. They take the one run `inner` from each `inner_size`
     * elements. */
    unsigned last;
    h5q_run inner;
    uint64_t inner_size;
    h5q_series pending; /* held back in case the next one continues it; its count is 0 at first */
    h5q_series_fn *visit;
    void *context;
} tile_walk;

static inline bool emit(tile_walk *w, h5q_series series) {
    if (w->pending.count) {
        if (join(&w->pending, &series)) return true;
        if (!w->visit(w->context, &w->pending)) return false;
    }
    w->pending = series;
    return true;
}

/* Whether neighbouring positions of a dimension give neighbouring elements, at both ends. */
static inline bool is_dense(const tile_walk *w, uint64_t pitch) {
    return w->inner.length == w->inner_size && pitch == w->inner_size;
}

/* Without this, a short last dimension such as an image's three colours would cost a step for each pixel. */
static void merge_last_dimensions(tile_walk *w) {
    w->inner = (h5q_run){.length = 1};
    w->inner_size = 1;
    for (w->last = w->tile.rank - 1; w->last > 0; w->last--) {
        const h5q_axis_map *axis = &w->axes[w->last];
        uint64_t low = w->tile.origin ? w->tile.origin[w->last] : 0, extent = w->tile.extent[w->last];
        h5q_series parts[H5Q_CLIPPED_PARTS];
        if (axis->count != 1 || clip(axis->series, low, h5q_add(low, extent), parts) != 1 ||
            parts->count != 1 || (parts->length > 1 && !is_dense(w, axis->pitch)))
            return;
        w->inner.from += (parts->from - low) * w->inner_size;
        w->inner.to += parts->to * axis->pitch;
        w->inner.length *= parts->length;
        w->inner_size *= extent;
    }
}

/* Emit a part of the dimension `last`. Its coordinate 0 would be the tile's ordinal `from` over the
 * dimensions so far. */
static inline bool emit_row(tile_walk *w, const h5q_series *part, uint64_t from, uint64_t to,
                            uint64_t pitch) {
    uint64_t size = w->inner_size, length = w->inner.length;
    from = from * size + w->inner.from;
    to += w->inner.to;
    if (is_dense(w, pitch) || part->length == 1)
        return emit(w, (h5q_series){from + part->from * size, to + part->to * pitch, part->length * length,
                                    part->count, part->from_stride * size, part->to_stride * pitch});
    for (uint64_t i = 0; i < part->count; i++) {
        h5q_run run = h5q_run_of(part, i);
        if (!emit(w,
                  (h5q_series){from + run.from * size, to + run.to * pitch, length, run.length, size, pitch}))
            return false;
    }
    return true;
}

/* `outer` is the tile's ordinal over the dimensions before `d`, and `to` is where they lead. */
static bool walk_axis(tile_walk *w, unsigned d, uint64_t outer, uint64_t to) {
    const h5q_axis_map *axis = &w->axes[d];
    uint64_t low = w->tile.origin ? w->tile.origin[d] : 0, high = h5q_add(low, w->tile.extent[d]);
    uint64_t from = outer * w->tile.extent[d] - low;
    size_t s = axis->count > 1 ? h5q_first_series_from(axis, low) : 0;
    for (; s < axis->count && axis->series[s].from < high; s++) {
        h5q_series parts[H5Q_CLIPPED_PARTS];
        unsigned count = clip(&axis->series[s], low, high, parts);
        for (const h5q_series *part = parts; part < parts + count; part++) {
            if (d == w->last) {
                if (!emit_row(w, part, from, to, axis->pitch)) return false;
                continue;
            }
            for (uint64_t i = 0; i < part->count; i++) {
                h5q_run run = h5q_run_of(part, i);
                for (uint64_t k = 0; k < run.length; k++)
                    if (!walk_axis(w, d + 1, from + run.from + k, to + (run.to + k) * axis->pitch))
                        return false;
            }
        }
    }
    return true;
}

bool h5q_each_series(const h5q_element_map *map, h5q_tile tile, h5q_series_fn *visit, void *context) {
    tile_walk w = {.axes = map->axes, .tile = tile, .visit = visit, .context = context};
    if (tile.rank == 0) {
        w.pending = h5q_single_run(0, map->base, 1);
    } else {
        merge_last_dimensions(&w);
        if (!walk_axis(&w, 0, 0, map->base)) return false;
    }
    return !w.pending.count || visit(context, &w.pending);
}

typedef struct {
    h5q_run_fn *visit;
    void *context;
} run_visitor;

static bool visit_runs(void *context, const h5q_series *series) {
    const run_visitor *visitor = context;
    for (uint64_t i = 0; i < series->count; i++)
        if (!visitor->visit(visitor->context, h5q_run_of(series, i))) return false;
    return true;
}

bool h5q_each_run(const h5q_element_map *map, h5q_tile tile, h5q_run_fn *visit, void *context) {
    return h5q_each_series(map, tile, visit_runs, &(run_visitor){visit, context});
}

h5q_wanted h5q_wanted_in(const h5q_element_map *map, h5q_tile tile) {
    h5q_wanted wanted = {.elements = 1};
    for (unsigned d = 0; d < tile.rank; d++) {
        const h5q_axis_map *axis = &map->axes[d];
        uint64_t low = tile.origin ? tile.origin[d] : 0, high = h5q_add(low, tile.extent[d]);
        uint64_t positions = 0, first = low, last = low;
        for (size_t s = h5q_first_series_from(axis, low); s < axis->count && axis->series[s].from < high;
             s++) {
            h5q_series parts[H5Q_CLIPPED_PARTS];
            unsigned count = clip(&axis->series[s], low, high, parts);
            for (const h5q_series *part = parts; part < parts + count; part++) {
                if (!positions) first = part->from;
                last = h5q_series_end(part) - 1;
                positions += part->count * part->length;
            }
        }
        wanted.elements = h5q_mul(wanted.elements, positions);
        wanted.first = wanted.first * tile.extent[d] + (first - low);
        wanted.last = wanted.last * tile.extent[d] + (last - low);
    }
    return wanted;
}
