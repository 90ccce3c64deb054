/* Each slot of the scan has cells of its own, which are merged at the end. */
#include "cli/commands/show/grid.h"

#include "cli/report/progress.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "core/read/slots.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

enum { ROWS, COLUMNS };
enum { NUMBERS_AT_ONCE = 1024 };

static const grid_cell empty_cell = {.least = INFINITY, .most = -INFINITY};

typedef struct {
    const frame *frame;
    grid *grid;
    uint64_t *edges[2];    /* first_in_cell for each cell, and one more */
    grid_cell **own_cells; /* for each slot; NULL until it is used */
    bool has_background;
    double background; /* the value of each element that no slab has: the zero of a sparse matrix */
    bool reports_losses;
    loss_log log;
    numbers_fn *take; /* if set, it gets the numbers, and there is no grid */
    void *context;
} reducer;

uint64_t first_in_cell(uint64_t length, size_t count, size_t index) {
    return index * (length / count) + index * (length % count) / count;
}

uint64_t position_of_cell(uint64_t length, size_t count, size_t index) {
    uint64_t first = first_in_cell(length, count, index), end = first_in_cell(length, count, index + 1);
    if (index == 0) return 0;
    return end == length ? length - 1 : first + (end - first) / 2;
}

/* Rounding must not take the mean of equal values away from them, and a sum may have overflowed. */
double mean_of(const grid_cell *cell) {
    if (isinf(cell->most) || isinf(cell->least)) return isinf(cell->most) ? cell->most : cell->least;
    if (!isfinite(cell->sum)) return cell->least / 2 + cell->most / 2;
    return fmin(fmax(cell->sum / (double)cell->count, cell->least), cell->most);
}

static void merge_cell(grid_cell *cell, const grid_cell *other) {
    *cell = (grid_cell){fmin(cell->least, other->least), fmax(cell->most, other->most),
                        cell->sum + other->sum, cell->count + other->count, cell->seen + other->seen};
}

static void add_repeated(grid_cell *cell, double number, uint64_t count) {
    if (count && !isnan(number))
        merge_cell(cell, &(grid_cell){number, number, number * (double)count, count, 0});
}

static grid_cell *new_cells(const grid *g) {
    size_t count = g->counts[ROWS] * g->counts[COLUMNS];
    grid_cell *cells = must_allocate(count, sizeof *cells);
    for (size_t i = 0; i < count; i++) cells[i] = empty_cell;
    return cells;
}

static size_t cell_of(const reducer *r, unsigned dimension, uint64_t position) {
    const uint64_t *edges = r->edges[dimension];
    size_t low = 0, high = r->grid->counts[dimension];
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (edges[middle] <= position)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* Every comparison with NaN is false, so a NaN changes neither extreme. */
static void add_numbers(grid_cell *cell, const double *numbers, size_t count) {
    double least = cell->least, most = cell->most, sum = 0;
    size_t gaps = 0;
    for (size_t i = 0; i < count; i++) {
        gaps += isnan(numbers[i]) != 0;
        sum += isnan(numbers[i]) ? 0 : numbers[i];
        least = numbers[i] < least ? numbers[i] : least;
        most = numbers[i] > most ? numbers[i] : most;
    }
    cell->least = least;
    cell->most = most;
    cell->sum += sum;
    cell->count += count - gaps;
}

/* Numbers that lie along a row if `stride` is 1, and else down a column. */
static void add_run(const reducer *r, grid_cell *cells, uint64_t ordinal, uint64_t stride,
                    const double *numbers, size_t count) {
    const grid *g = r->grid;
    unsigned along = stride == 1 ? COLUMNS : ROWS;
    assert(stride == 1 || stride == g->lengths[COLUMNS]);
    uint64_t position[2] = {ordinal / g->lengths[COLUMNS], ordinal % g->lengths[COLUMNS]};
    size_t at[2] = {cell_of(r, ROWS, position[ROWS]), cell_of(r, COLUMNS, position[COLUMNS])};
    for (size_t done = 0, taken; done < count; done += taken) {
        grid_cell *cell = &cells[at[ROWS] * g->counts[COLUMNS] + at[COLUMNS]];
        taken = h5q_min(count - done, r->edges[along][at[along] + 1] - position[along]);
        add_numbers(cell, numbers + done, taken);
        cell->seen += taken;
        position[along] += taken;
        if (++at[along] < g->counts[along] || along == ROWS) continue;
        position[COLUMNS] = at[COLUMNS] = 0;
        at[ROWS] = cell_of(r, ROWS, ++position[ROWS]);
    }
}

/* How many of the elements from `first` to `last` along a dimension fall in a cell. */
static uint64_t overlap(const reducer *r, unsigned dimension, size_t cell, uint64_t first, uint64_t last) {
    const uint64_t *edges = r->edges[dimension];
    return h5q_min(edges[cell + 1], last + 1) - h5q_max(edges[cell], first);
}

/* One number that stands for a whole box, such as storage that was never written. */
static void add_box(const reducer *r, grid_cell *cells, const h5q_slab *slab, double number) {
    uint64_t width = r->grid->lengths[COLUMNS];
    uint64_t first = h5q_view_ordinal(slab, 0),
             last = h5q_view_ordinal(slab, as_view_slab(slab)->repeats - 1);
    size_t bottom = cell_of(r, ROWS, last / width);
    size_t left = cell_of(r, COLUMNS, first % width), right = cell_of(r, COLUMNS, last % width);
    for (size_t row = cell_of(r, ROWS, first / width); row <= bottom; row++)
        for (size_t column = left; column <= right; column++)
            add_repeated(&cells[row * r->grid->counts[COLUMNS] + column], number,
                         overlap(r, ROWS, row, first / width, last / width) *
                             overlap(r, COLUMNS, column, first % width, last % width));
}

static bool reduce_slab(void *context, const h5q_slab *slab) {
    reducer *r = context;
    if (!r->own_cells[slab->slot]) r->own_cells[slab->slot] = new_cells(r->grid);
    grid_cell *cells = r->own_cells[slab->slot];
    const view_slab *own = as_view_slab(slab);
    double numbers[NUMBERS_AT_ONCE];
    if (own->repeats > 1) {
        load_numbers(&r->frame->numbers, slab, 0, 1, numbers);
        if (own->ordinals) {
            r->has_background = true;
            r->background = numbers[0];
        } else {
            add_box(r, cells, slab, numbers[0]);
        }
        return true;
    }
    for (size_t first = 0; first < slab->count; first += NUMBERS_AT_ONCE) {
        size_t count = h5q_min(slab->count - first, NUMBERS_AT_ONCE);
        load_numbers(&r->frame->numbers, slab, first, count, numbers);
        for (size_t i = 0, run; i < count; i += run) {
            uint64_t stride;
            run = h5q_min(h5q_view_run(slab, first + i, &stride), count - i);
            add_run(r, cells, h5q_view_ordinal(slab, first + i), stride, numbers + i, run);
        }
    }
    return true;
}

static bool pass_slab_on(void *context, const h5q_slab *slab) {
    const reducer *r = context;
    double numbers[NUMBERS_AT_ONCE];
    for (size_t first = 0; first < slab->count; first += NUMBERS_AT_ONCE) {
        size_t count = h5q_min(slab->count - first, NUMBERS_AT_ONCE);
        load_numbers(&r->frame->numbers, slab, first, count, numbers);
        r->take(r->context, slab->first + first, numbers, count);
    }
    return true;
}

static bool finish_slab(void *context, const h5q_slab *slab) {
    const reducer *r = context;
    advance_progress((r->take ? 1 : as_view_slab(slab)->repeats) * slab->count);
    return true;
}

static bool note_loss(void *context, const h5q_loss *loss) {
    reducer *r = context;
    if (r->reports_losses) log_loss(&r->log, loss);
    return true;
}

static bool scan(reducer *r, unsigned channel) {
    const frame *f = r->frame;
    slice forwards = f->part;
    forwards.reversed = 0;
    forwards.ranges[f->channel_dimension].start += channel;
    h5q_axis axes[H5Q_MAX_RANK];
    h5q_slice_axes(&forwards, f->view->shape.rank, axes);
    h5q_consumer consumer = {.size = sizeof consumer,
                             .context = r,
                             .process = r->take ? pass_slab_on : reduce_slab,
                             .finish = finish_slab,
                             .lose = note_loss,
                             .any_order = !r->take};
    h5q_error error;
    begin_progress(f->view->path, f->part.elements);
    bool is_read = h5q_scan_views(&f->view, 1, axes, &consumer, &error);
    end_progress();
    close_loss_log(&r->log);
    if (!is_read) report_error(f->reporter, f->view->path, &error);
    return is_read;
}

bool stream_frame(const frame *f, unsigned channel, bool reports_losses, numbers_fn *take, void *context) {
    loss_log log = {.reporter = f->reporter, .path = f->view->path, .rank = f->view->shape.rank};
    return scan(
        &(reducer){
            .frame = f, .reports_losses = reports_losses, .log = log, .take = take, .context = context},
        channel);
}

static void add_background(const reducer *r) {
    grid_cell *cell = r->grid->cells;
    for (size_t row = 0; row < r->grid->counts[ROWS]; row++) {
        uint64_t height = r->edges[ROWS][row + 1] - r->edges[ROWS][row];
        for (size_t column = 0; column < r->grid->counts[COLUMNS]; column++, cell++) {
            uint64_t width = r->edges[COLUMNS][column + 1] - r->edges[COLUMNS][column];
            add_repeated(cell, r->background, height * width - cell->seen);
        }
    }
}

bool reduce_frame(const frame *f, const size_t counts[2], grid *g) {
    const slice *part = &f->part;
    *g = (grid){.lengths = {part->rank == 2 ? part->dims[0] : 1, part->dims[part->rank - 1]},
                .counts = {counts[ROWS], counts[COLUMNS]}};
    size_t slots = h5q_slot_count(h5q_describe(f->view->object)->file);
    /* Only a second pass has an origin, and the first has reported the losses. */
    reducer r = {.frame = f,
                 .reports_losses = f->numbers.origin == 0,
                 .grid = g,
                 .own_cells = must_allocate(slots, sizeof(void *)),
                 .log = {.reporter = f->reporter, .path = f->view->path, .rank = f->view->shape.rank}};
    for (unsigned d = ROWS; d <= COLUMNS; d++) {
        assert(counts[d] && counts[d] <= g->lengths[d]);
        r.edges[d] = must_allocate(counts[d] + 1, sizeof(uint64_t));
        for (size_t i = 0; i <= counts[d]; i++) r.edges[d][i] = first_in_cell(g->lengths[d], counts[d], i);
    }
    bool is_read = scan(&r, 0);
    for (unsigned channel = 1; is_read && channel < f->channel_count; channel++) is_read = scan(&r, channel);
    size_t cell_count = counts[ROWS] * counts[COLUMNS];
    g->cells = new_cells(g);
    for (size_t i = 0; i < slots; i++) {
        for (size_t k = 0; r.own_cells[i] && k < cell_count; k++)
            merge_cell(&g->cells[k], &r.own_cells[i][k]);
        free(r.own_cells[i]);
    }
    if (r.has_background) add_background(&r);
    g->whole = empty_cell;
    for (size_t k = 0; k < cell_count; k++) merge_cell(&g->whole, &g->cells[k]);
    free(r.own_cells);
    free(r.edges[ROWS]);
    free(r.edges[COLUMNS]);
    return is_read;
}
