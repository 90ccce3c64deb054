#include "toolkit/decode/sparse.h"

#include "core/base/checked.h"
#include "core/type/number.h"
#include "toolkit/decode/sparse_search.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A window holds whole lines: as many as have WINDOW_ENTRIES, or else one. One that is searched keeps few of
 * its entries, and so may span more. */
enum { WINDOW_LINES = 1 << 16, WINDOW_ENTRIES = 1 << 20, SEARCHED_ENTRIES = 1 << 23, LONGEST_LINE = 1 << 27 };

typedef struct {
    const sparse_matrix *matrix;
    const h5q_type *type;
    uint64_t line_length, entry_count; /* of the matrix */

    /* The selection, and where its elements go, as in the block. */
    const h5q_block *block;
    h5q_range lines, places;
    int64_t line_step, place_step, origin;

    sparse_entries_fn *visit;
    void *context;
    bool finds_zero;
    uint64_t first_zero, visited; /* an ordinal, and a count of entries */

    entry_search *search; /* or NULL */
    h5q_buffer pointers, indices, values, scratch;
    h5q_error *err;
} walk;

static uint64_t length_of(const h5q_object *array) {
    return array ? h5q_describe(array)->shape->elements : 0;
}

static void *read_stretch(const h5q_object *array, uint64_t start, uint64_t count, h5q_native as,
                          h5q_buffer *buffer, h5q_error *err) {
    size_t size = count * (as == H5Q_RAW ? h5q_describe(array)->type->size : h5q_native_type(as)->size);
    void *values = h5q_buffer_reserve(buffer, size, err);
    if (!values || h5q_read(array, &(h5q_range){start, 1, count, 1}, as, values, size, err) == H5Q_OK)
        return values;
    if (err->code == H5Q_RANGE)
        h5q_set_error(h5q_clear(err), H5Q_INVALID, H5Q_NO_ADDRESS, "the sparse matrix has a negative index");
    return NULL;
}

/* ---- One line ---- */

typedef struct {
    uint64_t *indices;
    uint8_t *values;
    size_t count;
} line;

static bool is_monotonic(const line *l) {
    size_t rises = 0, falls = 0;
    for (size_t i = 1; i < l->count; i++) {
        rises += l->indices[i] > l->indices[i - 1];
        falls += l->indices[i] < l->indices[i - 1];
    }
    return h5q_max(rises, falls) + 1 >= l->count;
}

static bool add_value(const walk *w, uint8_t *sum, const uint8_t *value) {
    const h5q_type *wide = h5q_native_type(H5Q_LONG_DOUBLE);
    long double a, b;
    if (h5q_is_number(w->type)) {
        h5q_convert_numbers(w->type, sum, w->type->size, wide, (uint8_t *)&a, 1);
        h5q_convert_numbers(w->type, value, w->type->size, wide, (uint8_t *)&b, 1);
        a = w->type->type_class == H5Q_ENUM ? a != 0 || b != 0 : a + b; /* an enum is a boolean */
        if (h5q_convert_numbers(wide, (const uint8_t *)&a, sizeof a, w->type, sum, 1)) return true;
    }
    return malformed(w->err, "the sparse matrix has entries in one place whose sum its type cannot hold");
}

static void move_entry(const walk *w, const line *l, size_t from, size_t to) {
    if (from != to) memcpy(l->values + to * w->type->size, l->values + from * w->type->size, w->type->size);
}

/* Entries in one place stand for their sum. A hash table finds them: a slot holds 1 more than a position. */
static bool merge_duplicates(walk *w, line *l) {
    static const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    unsigned bits = h5q_log2(l->count) + 2;
    size_t slot_count = (size_t)1 << bits;
    uint32_t *slots = (void *)h5q_buffer_reserve(&w->scratch, slot_count * sizeof *slots, w->err);
    if (!slots) return false;
    memset(slots, 0, slot_count * sizeof *slots);
    size_t kept = 0;
    for (size_t i = 0; i < l->count; i++) {
        size_t at = l->indices[i] * golden_ratio >> (64 - bits);
        while (slots[at] && l->indices[slots[at] - 1] != l->indices[i]) at = (at + 1) & (slot_count - 1);
        if (slots[at]) {
            if (!add_value(w, l->values + (slots[at] - 1) * w->type->size, l->values + i * w->type->size))
                return false;
            continue;
        }
        l->indices[kept] = l->indices[i];
        move_entry(w, l, i, kept);
        slots[at] = (uint32_t)++kept;
    }
    l->count = kept;
    return true;
}

/* Keep the selected entries, and turn their indices into positions in the selection. */
static bool select_entries(const walk *w, line *l) {
    unsigned along = 1 - w->matrix->line_axis;
    const uint64_t *list = w->block->lists[along];
    size_t kept = 0;
    /* Of a whole line, each sound entry stays as it is. */
    if (w->places.count == w->line_length)
        while (kept < l->count && l->indices[kept] < w->line_length) kept++;
    for (size_t i = kept; i < l->count; i++) {
        uint64_t index = l->indices[i];
        if (index >= w->line_length)
            return malformed(w->err, "the sparse matrix has the index %" PRIu64 " in a dimension of %" PRIu64,
                             index, w->line_length);
        uint64_t position = index - w->places.start;
        if (list) {
            position = h5q_block_places_below(w->block, along, index);
            if (position < w->places.count && list[position] != index) continue;
        } else if (w->places.stride != 1) {
            position = position % w->places.stride ? UINT64_MAX : position / w->places.stride;
        }
        if (index < w->places.start || position >= w->places.count) continue;
        l->indices[kept] = position;
        move_entry(w, l, i, kept++);
    }
    l->count = kept;
    return true;
}

/* `line_origin` is the ordinal of the line's position 0, which is its last element if the step is negative.
 */
static bool note_first_zero(walk *w, const line *l, int64_t line_origin) {
    uint64_t last = w->places.count - 1;
    bool is_reversed = w->place_step < 0;
    uint64_t least = (uint64_t)(line_origin + (is_reversed ? (int64_t)last * w->place_step : 0));
    if (l->count > last || least >= w->first_zero) return true;
    uint8_t *is_taken = h5q_buffer_reserve(&w->scratch, l->count + 1, w->err);
    if (!is_taken) return false;
    memset(is_taken, 0, l->count + 1);
    for (size_t i = 0; i < l->count; i++) {
        uint64_t turn = is_reversed ? last - l->indices[i] : l->indices[i];
        if (turn < l->count) is_taken[turn] = 1;
    }
    uint64_t free_turn = strlen((const char *)is_taken);
    w->first_zero = h5q_min(w->first_zero, least + free_turn * (uint64_t)llabs(w->place_step));
    return true;
}

/* Leave the line with its selected entries, and their ordinals in place of their indices. */
static bool resolve_line(walk *w, line *l, uint64_t position) {
    int64_t line_origin = w->origin + (int64_t)position * w->line_step;
    if (!select_entries(w, l) || (!is_monotonic(l) && !merge_duplicates(w, l))) return false;
    if (w->finds_zero && !note_first_zero(w, l, line_origin)) return false;
    for (size_t i = 0; i < l->count; i++)
        l->indices[i] = (uint64_t)(line_origin + (int64_t)l->indices[i] * w->place_step);
    return true;
}

/* ---- Windows of lines ---- */

static bool visit_entries(walk *w, const sparse_entries *entries) {
    return w->visit(w->context, entries) ||
           h5q_fail(w->err, H5Q_STOPPED, H5Q_NO_ADDRESS, "stopped by the caller");
}

/* `count` selected lines from the `first`-th. `pointers` are those of the matrix from that line on. */
static bool walk_window(walk *w, const uint64_t *pointers, uint64_t first, uint64_t count) {
    size_t size = w->type->size;
    uint64_t start = pointers[0], total = pointers[(count - 1) * w->lines.stride + 1] - start;
    if (total > LONGEST_LINE)
        return h5q_fail(w->err, H5Q_LIMIT, H5Q_NO_ADDRESS,
                        "a row or column of the sparse matrix has %" PRIu64 " entries, too many to hold",
                        total);
    uint64_t spanned = total;
    line all = {0};
    const uint64_t *found = NULL; /* the numbers of the entries in `all`, if a search has left some out */
    if (total && w->search) {
        found_entries some;
        if (!h5q_search_entries(w->search, start, total, &some, w->err)) return false;
        found = some.numbers;
        total = some.count;
        all = (line){.indices = some.indices, .values = some.values};
    } else if (total) {
        all.indices = read_stretch(w->matrix->indices, start, total, H5Q_UINT64, &w->indices, w->err);
        if (!all.indices) return false;
        all.values = read_stretch(w->matrix->data, start, total, H5Q_RAW, &w->values, w->err);
        if (!all.values) return false;
    }
    for (uint64_t i = 0, offset = 0, end = 0; i < count; i++, pointers += i < count ? w->lines.stride : 0) {
        if (found) {
            for (offset = end; offset < total && found[offset] < pointers[0];) offset++;
            for (end = offset; end < total && found[end] < pointers[1];) end++;
        } else {
            offset = pointers[0] - start;
            end = pointers[1] - start;
        }
        line own = {0};
        if (total) own = (line){all.indices + offset, all.values + offset * size, end - offset};
        if (!resolve_line(w, &own, first + i)) return false;
        if (total && own.count && offset != all.count) {
            memmove(all.indices + all.count, own.indices, own.count * sizeof *own.indices);
            memmove(all.values + all.count * size, own.values, own.count * size);
        }
        all.count += own.count;
    }
    w->visited += all.count;
    h5q_sink *sink = w->block->sink;
    if (sink && !h5q_may_proceed(sink, spanned * size))
        return h5q_fail(w->err, H5Q_STOPPED, H5Q_NO_ADDRESS, "stopped by the caller");
    return !all.count || visit_entries(w, &(sparse_entries){all.count, all.values, all.indices, 1});
}

static const uint64_t *read_pointers(walk *w, uint64_t first, uint64_t count) {
    uint64_t length = (count - 1) * w->lines.stride + 2;
    const uint64_t *pointers = read_stretch(w->matrix->pointers, w->lines.start + first * w->lines.stride,
                                            length, H5Q_UINT64, &w->pointers, w->err);
    for (uint64_t i = 1; pointers && i < length; i++) {
        if (pointers[i - 1] <= pointers[i] && pointers[i] <= w->entry_count) continue;
        h5q_set_error(w->err, H5Q_INVALID, H5Q_NO_ADDRESS,
                      "the sparse matrix's pointers go from %" PRIu64 " to %" PRIu64 ", with %" PRIu64
                      " entries",
                      pointers[i - 1], pointers[i], w->entry_count);
        return NULL;
    }
    return pointers;
}

static bool walk_lines(walk *w) {
    uint64_t stride = w->lines.stride;
    for (uint64_t first = 0, count; first < w->lines.count; first += count) {
        count = h5q_min(w->lines.count - first, h5q_divide_up(WINDOW_LINES, stride));
        const uint64_t *pointers = read_pointers(w, first, count);
        if (!pointers) return false;
        unsigned along = 1 - w->matrix->line_axis;
        uint64_t entries = pointers[(count - 1) * stride + 1] - pointers[0];
        if (!w->search && h5q_is_worth_searching(w->places.count, w->line_length, entries)) {
            w->search = h5q_start_entry_search(w->matrix, w->block, along, w->line_length, w->err);
            if (!w->search) return false;
        }
        uint64_t most = w->search ? SEARCHED_ENTRIES : WINDOW_ENTRIES;
        for (uint64_t from = 0, to; from < count; from = to) {
            const uint64_t *own = pointers + from * stride;
            for (to = from + 1; to < count && pointers[to * stride + 1] - *own <= most;) to++;
            if (!walk_window(w, own, first + from, to - from)) return false;
        }
    }
    return true;
}

/* A list of lines is walked a run of neighbours at a time. */
static bool walk_selection(walk *w) {
    const uint64_t *lines = w->block->lists[w->matrix->line_axis];
    if (!lines) return walk_lines(w);
    for (uint64_t first = 0, end, count = w->lines.count; first < count; first = end) {
        for (end = first + 1; end < count && lines[end] == lines[end - 1] + 1;) end++;
        w->lines = (h5q_range){lines[first], 1, end - first, 1};
        w->origin = w->block->origin + (int64_t)first * w->line_step;
        if (!walk_lines(w)) return false;
    }
    return true;
}

static walk start_walk(const data_view *view, const h5q_block *block, h5q_error *err) {
    const sparse_matrix *matrix = view->recipe->sparse;
    unsigned along = 1 - matrix->line_axis;
    return (walk){.matrix = matrix,
                  .type = view->recipe->arranged_type,
                  .line_length = view->shape.dims[along],
                  .entry_count = length_of(matrix->data),
                  .block = block,
                  .lines = block->ranges[matrix->line_axis],
                  .places = block->ranges[along],
                  .line_step = block->steps[matrix->line_axis],
                  .place_step = block->steps[along],
                  .origin = block->origin,
                  .first_zero = UINT64_MAX,
                  .err = err};
}

static bool end_walk(walk *w) {
    h5q_end_entry_search(w->search);
    h5q_buffer_free(&w->pointers);
    h5q_buffer_free(&w->indices);
    h5q_buffer_free(&w->values);
    h5q_buffer_free(&w->scratch);
    return h5q_ok(w->err);
}

bool h5q_each_sparse_entry(const data_view *view, const h5q_axis axes[2], sparse_entries_fn *visit,
                           void *context, h5q_error *err) {
    h5q_block whole = {0};
    h5q_aim_block(&whole, axes, 2);
    for (unsigned d = 0; d < 2; d++) whole.lists[d] = axes[d].indices;
    walk w = start_walk(view, &whole, err);
    w.visit = visit;
    w.context = context;
    w.finds_zero = true;
    void *zero = h5q_alloc_zeroed(1, w.type->size, err);
    if (zero && walk_selection(&w) && w.visited < whole.count)
        visit_entries(&w, &(sparse_entries){1, zero, &w.first_zero, whole.count - w.visited});
    free(zero);
    return end_walk(&w);
}

/* ---- The matrix as an array ---- */

typedef struct {
    uint8_t *values;
    size_t size;
} dense_target;

static bool scatter(void *context, const sparse_entries *entries) {
    const dense_target *target = context;
    const uint8_t *value = entries->values;
    for (size_t i = 0; i < entries->count; i++, value += target->size)
        memcpy(target->values + entries->ordinals[i] * target->size, value, target->size);
    return true;
}

static bool arrange_sparse(const void *context, const h5q_block *block, h5q_error *err) {
    const data_view *view = context;
    walk w = start_walk(view, block, err);
    dense_target target = {block->values, w.type->size};
    memset(block->values, 0, block->count * target.size);
    w.visit = scatter;
    w.context = &target;
    walk_selection(&w);
    return end_walk(&w);
}

static bool is_list(const h5q_object *array, bool needs_integers) {
    if (!array) return true;
    const h5q_info *info = h5q_describe(array);
    if (info->shape->rank != 1 || info->type->indirect) return false;
    return !needs_integers || !info->shape->elements || info->type->type_class == H5Q_INTEGER;
}

bool h5q_read_matrix_shape(const h5q_object *array, uint64_t dims[2], h5q_error *err) {
    if (!h5q_ok(err)) return false;
    const h5q_info *info = array ? h5q_describe(array) : NULL;
    if (!info || info->type->type_class != H5Q_INTEGER || info->shape->elements != 2)
        return malformed(err, "the sparse matrix has no shape of two integers");
    return h5q_read(array, NULL, H5Q_UINT64, dims, 2 * sizeof *dims, err) == H5Q_OK;
}

bool h5q_view_as_sparse(data_view *view, sparse_matrix matrix, const uint64_t dims[2], h5q_error *err) {
    if (!h5q_ok(err)) return false;
    if (!is_list(matrix.data, false) || !is_list(matrix.indices, true) || !is_list(matrix.pointers, true))
        return malformed(err, "the sparse matrix is not made of a list of numbers and two lists of integers");
    uint64_t lines = dims[matrix.line_axis];
    if (length_of(matrix.pointers) != h5q_add(lines, 1))
        return malformed(err,
                         "the sparse matrix has %" PRIu64 " pointers for %" PRIu64 " %s; expected one more",
                         length_of(matrix.pointers), lines, matrix.line_axis ? "columns" : "rows");
    if (length_of(matrix.data) != length_of(matrix.indices))
        return malformed(err, "the sparse matrix has %" PRIu64 " values but %" PRIu64 " indices",
                         length_of(matrix.data), length_of(matrix.indices));
    int64_t first = 0;
    if (!view->recipe->is_probe &&
        h5q_read(matrix.pointers, &(h5q_range){0, 1, 1, 1}, H5Q_INT64, &first, sizeof first, err) != H5Q_OK)
        return false;
    if (first != 0)
        return malformed(err, "the sparse matrix's pointers start at %" PRId64 "; expected 0", first);
    sparse_matrix *kept = h5q_view_allocate(view, 1, sizeof *kept, err);
    if (!kept) return false;
    *kept = matrix;
    h5q_take_values_from(view, matrix.data ? matrix.data : matrix.pointers);
    if (!matrix.data) view->type = view->recipe->arranged_type = h5q_native_type(H5Q_FLOAT64);
    view->recipe->sparse = kept;
    view->recipe->arrange = arrange_sparse;
    view->change = "is a sparse matrix";
    return h5q_view_set_shape(view, dims, 2, err);
}
