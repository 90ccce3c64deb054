#include "core/select/tiling.h"

#include <assert.h>

/* A chunk touches at most two cells of each dimension, but that is too many at a high rank. */
enum { MOST_CELLS_PER_CHUNK = 256 };

typedef struct {
    uint64_t first, end;
} stretch;

static bool is_divided(const h5q_checked_selection *selection, unsigned d) {
    return !selection->points && !selection->dims[d].list;
}

static uint64_t cell_holding(const h5q_tiling *tiling, unsigned d, uint64_t position) {
    uint64_t coordinate = h5q_coordinate_at(&tiling->selection->dims[d].hyperslab, position);
    return (coordinate - tiling->origin[d]) / tiling->period[d];
}

void h5q_start_tiling(h5q_tiling *tiling, const h5q_checked_selection *selection, const uint64_t *cell_dims) {
    assert(selection->elements);
    *tiling = (h5q_tiling){.selection = selection, .cells = 1, .cell_elements = 1};
    for (unsigned d = 0; d < selection->rank; d++) {
        const h5q_hyperslab_dim *dim = &selection->dims[d].hyperslab;
        uint64_t thickness = dim->length;
        tiling->period[d] = UINT64_MAX;
        if (is_divided(selection, d) && !h5q_dim_is_dense(dim) && dim->stride > cell_dims[d]) {
            /* Each block of the selection gets a cell of its own, so that no cell is empty. */
            tiling->origin[d] = dim->start;
            tiling->period[d] = dim->stride;
            thickness = dim->block;
        } else if (is_divided(selection, d)) {
            tiling->origin[d] = dim->start - dim->start % cell_dims[d];
            tiling->period[d] = cell_dims[d];
            thickness = h5q_positions_below(dim, h5q_add(dim->start, cell_dims[d]));
        }
        tiling->grid[d] = cell_holding(tiling, d, dim->length - 1) + 1;
        tiling->cells *= tiling->grid[d];
        tiling->cell_elements *= thickness;
    }
}

void h5q_free_tiling(h5q_tiling *tiling) {
    h5q_vector_free(&tiling->stored);
}

/* An index mostly lists its chunks in order, so a dataset that is all written makes one stretch. */
static bool mark(h5q_tiling *tiling, stretch cells, h5q_error *err) {
    stretch *last = tiling->stored.count ? (stretch *)tiling->stored.items + tiling->stored.count - 1 : NULL;
    if (last && last->first <= cells.first && cells.first <= last->end) {
        last->end = h5q_max(last->end, cells.end);
        return true;
    }
    stretch *added = h5q_vector_push(&tiling->stored, sizeof *added, err);
    if (added) *added = cells;
    return added;
}

bool h5q_mark_all_stored(h5q_tiling *tiling, h5q_error *err) {
    tiling->stored.count = 0;
    return mark(tiling, (stretch){0, tiling->cells}, err);
}

bool h5q_mark_chunk_stored(h5q_tiling *tiling, const uint64_t *start, const uint64_t *chunk_dims,
                           h5q_error *err) {
    const h5q_checked_selection *selection = tiling->selection;
    unsigned rank = selection->rank;
    uint64_t first[H5Q_MAX_RANK], count[H5Q_MAX_RANK], cell[H5Q_MAX_RANK], touched = 1;
    for (unsigned d = 0; d < rank; d++) {
        first[d] = 0;
        count[d] = 1;
        if (!is_divided(selection, d)) continue;
        const h5q_hyperslab_dim *dim = &selection->dims[d].hyperslab;
        uint64_t low = h5q_positions_below(dim, start[d]);
        uint64_t high = h5q_positions_below(dim, h5q_add(start[d], chunk_dims[d]));
        if (low == high) return true;
        first[d] = cell_holding(tiling, d, low);
        count[d] = cell_holding(tiling, d, high - 1) - first[d] + 1;
        touched *= count[d];
    }
    if (touched > MOST_CELLS_PER_CHUNK) return h5q_mark_all_stored(tiling, err);
    for (uint64_t i = 0; i < touched; i++) {
        h5q_coordinates_in(count, rank, i, cell);
        for (unsigned d = 0; d < rank; d++) cell[d] += first[d];
        uint64_t ordinal = h5q_ordinal_in(tiling->grid, rank, cell);
        if (!mark(tiling, (stretch){ordinal, ordinal + 1}, err)) return false;
    }
    return true;
}

static int by_first(const void *a, const void *b) {
    return h5q_compare(((const stretch *)a)->first, ((const stretch *)b)->first);
}

void h5q_finish_marking(h5q_tiling *tiling) {
    h5q_vector_sort(&tiling->stored, sizeof(stretch), by_first);
    stretch *stored = tiling->stored.items;
    size_t kept = 0;
    for (size_t i = 0; i < tiling->stored.count; i++) {
        if (kept && stored[i].first <= stored[kept - 1].end)
            stored[kept - 1].end = h5q_max(stored[kept - 1].end, stored[i].end);
        else
            stored[kept++] = stored[i];
    }
    tiling->stored.count = kept;
}

/* The selected elements of the next cells: at most `most` of them, as far as they make a box. */
static void take_cells(h5q_tiling *tiling, uint64_t most, h5q_box *box) {
    const h5q_checked_selection *selection = tiling->selection;
    h5q_box cells;
    h5q_box_at(tiling->grid, selection->rank, tiling->next_cell, most, &cells);
    tiling->next_cell += cells.elements;
    box->rank = selection->rank;
    box->elements = 1;
    for (unsigned d = 0; d < selection->rank; d++) {
        const h5q_selected_dim *dim = &selection->dims[d];
        uint64_t start = tiling->origin[d] + cells.first[d] * tiling->period[d];
        uint64_t low = h5q_positions_below(&dim->hyperslab, start);
        uint64_t high =
            h5q_positions_below(&dim->hyperslab, h5q_add(start, h5q_mul(cells.length[d], tiling->period[d])));
        assert(low < high);
        box->first[d] = dim->is_reversed ? selection->shape[d] - high : low;
        box->length[d] = high - low;
        box->elements *= high - low;
    }
    box->ordinal = h5q_ordinal_in(selection->shape, selection->rank, box->first);
}

bool h5q_next_tiled_box(h5q_tiling *tiling, uint64_t most, h5q_box *box, bool *is_stored) {
    if (tiling->joined_done == tiling->joined.elements) {
        if (tiling->next_cell == tiling->cells) return false;
        stretch stored = {tiling->cells, tiling->cells};
        if (tiling->next_stored < tiling->stored.count)
            stored = ((const stretch *)tiling->stored.items)[tiling->next_stored];
        if (tiling->next_cell < stored.first) {
            take_cells(tiling, stored.first - tiling->next_cell, box);
            *is_stored = false;
            return true;
        }
        uint64_t fitting = h5q_max(most / tiling->cell_elements, 1);
        take_cells(tiling, h5q_min(fitting, stored.end - tiling->next_cell), &tiling->joined);
        tiling->joined_done = 0;
        if (tiling->next_cell == stored.end) tiling->next_stored++;
    }
    h5q_box_within(tiling->selection, &tiling->joined, tiling->joined_done, most, box);
    tiling->joined_done += box->elements;
    *is_stored = true;
    return true;
}
