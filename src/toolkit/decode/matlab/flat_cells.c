/* A cell array as one column of a table. Tables keep text in that way, and so does each field of an array of
 * structs. An empty array among the cells is a missing value. */
#include "toolkit/decode/matlab/matlab.h"

#include "core/type/number.h"
#include "toolkit/decode/held.h"
#include "toolkit/text/element.h"

#include <stdlib.h>

typedef enum { NOTHING_YET, TEXT, NUMBER, BOOLEAN, TIME, DURATION, NESTED } content;

typedef struct {
    data_view *view;
    content kind;
    h5q_native native; /* that all numbers have, or else float64 */
    duration_span duration;
    held_texts texts;
    long double *numbers;
    uint8_t *is_present;
} column;

static content content_of(const data_view *cell) {
    if (cell->kind != VIEW_ARRAY || cell->shape.elements != 1) return NESTED;
    if (cell->type->type_class == H5Q_STRING) return TEXT;
    if (!h5q_is_number(cell->type)) return NESTED;
    if (cell->clock) return TIME;
    if (cell->duration) return DURATION;
    return h5q_is_boolean(cell->type) ? BOOLEAN : NUMBER;
}

static bool read_value(column *c, const data_view *cell, size_t index, h5q_error *err) {
    uint8_t is_missing = false;
    h5q_destination to = {.size = sizeof to,
                          .buffer = &c->numbers[index],
                          .buffer_size = sizeof *c->numbers,
                          .as = H5Q_LONG_DOUBLE,
                          .missing = &is_missing};
    if (c->kind == TEXT) {
        if (!h5q_check_held_size(h5q_add(c->view->recipe->arena.used, cell->type->size), err)) return false;
        to.buffer = h5q_view_allocate(c->view, cell->type->size, 1, err);
        to.buffer_size = cell->type->size;
        to.as = H5Q_RAW;
    }
    if (!to.buffer || h5q_read_into(cell->array, NULL, &to, err) != H5Q_OK) return false;
    c->is_present[index] = !is_missing;
    if (c->kind == TEXT && !is_missing)
        c->texts.items[index] = (h5q_text){to.buffer, strnlen(to.buffer, to.buffer_size)};
    return true;
}

static bool take_cell(column *c, const data_view *cell, size_t index, h5q_error *err) {
    if ((cell->kind == VIEW_ARRAY || cell->kind == VIEW_CELLS) && !cell->shape.elements) return true;
    content kind = content_of(cell);
    if (kind == NESTED || (c->kind != NOTHING_YET && c->kind != kind)) return false;
    c->native = c->kind == NOTHING_YET || c->native == cell->type->native ? cell->type->native : H5Q_FLOAT64;
    c->kind = kind;
    if (cell->duration > c->duration) c->duration = cell->duration;
    if (cell->note && !c->view->note) c->view->note = h5q_view_format(c->view, err, "%s", cell->note);
    return read_value(c, cell, index, err);
}

static bool give_number(const void *state, uint64_t index, uint8_t *out) {
    const column *c = state;
    const h5q_type *wide = h5q_native_type(H5Q_LONG_DOUBLE);
    if (c->is_present[index])
        h5q_convert_numbers(wide, (const uint8_t *)&c->numbers[index], wide->size, h5q_native_type(c->native),
                            out, 1);
    return c->is_present[index];
}

static bool view_column(column *c, uint64_t rows, h5q_error *err) {
    data_view *view = c->view;
    if (!h5q_view_set_shape(view, &rows, 1, err)) return false;
    if (c->kind == TEXT) return h5q_view_held_texts(view, c->texts, err);
    bool has_gap = memchr(c->is_present, false, rows) != NULL;
    if (!h5q_view_computed(view, h5q_native_type(c->native), give_number, c, has_gap, err)) return false;
    if (c->kind == BOOLEAN) h5q_add_boolean_step(view);
    if (c->kind == TIME) h5q_matlab_mark_as_times(view);
    if (c->kind == DURATION && h5q_matlab_mark_as_durations(view, NULL, err)) view->duration = c->duration;
    return h5q_ok(err);
}

bool h5q_matlab_flatten_cells(data_view *view, cell_list cells, h5q_error *err) {
    column *c = h5q_view_allocate(view, 1, sizeof *c, err);
    if (!c || !h5q_check_held_size(h5q_mul(cells.count, sizeof *c->texts.items + sizeof *c->numbers), err))
        return false;
    /* An arena aligns for 64 bits, and a long double may need more. */
    uint8_t *room = h5q_view_allocate(view, cells.count + 1, sizeof *c->numbers, err);
    *c = (column){.view = view,
                  .native = H5Q_FLOAT64,
                  .texts = {h5q_view_allocate(view, cells.count, sizeof *c->texts.items, err), cells.count},
                  .is_present = h5q_view_allocate(view, cells.count, 1, err)};
    if (!h5q_ok(err)) return false;
    c->numbers = (void *)(room + -(uintptr_t)room % _Alignof(long double));
    for (size_t i = 0; i < cells.count; i++) {
        h5q_object *object = h5q_matlab_open_cell(view, cells, i, err);
        data_view *cell = object ? h5q_open_part_view(view, object, view->path, err) : NULL;
        bool fits = cell && take_cell(c, cell, i, err);
        h5q_close_view(cell);
        h5q_close_object(object);
        if (!fits) return false;
    }
    return view_column(c, cells.count, err);
}
