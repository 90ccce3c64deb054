#include "cli/ddl/data/columns.h"

#include "cli/ddl/data/cells.h"
#include "cli/text/memory.h"
#include "cli/text/number/number_cells.h"

#include <stdlib.h>

/* A piece up to this long is copied with one fixed-size move. */
enum { MOVE_SIZE = 32, FEWEST_ROWS = 8, MOST_STEPS = 512 };

struct column {
    number_cells_fn *spell; /* NULL if the step has no column */
    uint32_t starts[COLUMN_ROWS + 1];
    char text[COLUMN_ROWS * LONGEST_NUMBER_CELL + NUMBER_CELLS_SLACK];
};

static bool has_column(const step *s, const value_style *style) {
    return s->type->is_native && is_plain_number(s->type, style) &&
           !(style->is_exact && s->type->type_class == H5Q_FLOAT);
}

bool plan_columns(columns *c, const plan *by, const value_style *style, size_t count) {
    bool any = false;
    for (size_t i = 0; i < by->count && !any; i++) any = has_column(&by->steps[i], style);
    if (!any || count < FEWEST_ROWS || by->count > MOST_STEPS) return false;
    if (by->count > c->capacity) {
        c->capacity = by->count;
        c->of_step = must_reallocate(c->of_step, c->capacity, sizeof *c->of_step);
    }
    for (size_t i = 0; i < by->count; i++)
        c->of_step[i].spell =
            has_column(&by->steps[i], style) ? number_cells_in(style, by->steps[i].type->native) : NULL;
    c->literals.size = 0;
    h5q_text_append(&c->literals, by->literals.data, by->literals.size);
    must_reserve(&c->literals, MOVE_SIZE);
    return true;
}

void fill_columns(columns *c, const plan *by, const uint8_t *elements, size_t size, size_t count) {
    for (size_t i = 0; i < by->count; i++) {
        struct column *column = &c->of_step[i];
        if (column->spell)
            column->starts[count] =
                column->spell(elements + by->steps[i].offset, size, count, column->text, 0, column->starts);
    }
}

static inline char *move(char *out, const char *from, size_t size) {
    if (size <= MOVE_SIZE)
        memcpy(out, from, MOVE_SIZE);
    else
        memcpy(out, from, size);
    return out + size;
}

bool print_row(const columns *c, printer *p, const plan *by, const uint8_t *element, size_t row) {
    const size_t room = c->literals.size + (by->count + 1) * MOVE_SIZE;
    const char *literals = c->literals.data;
    const struct column *column = c->of_step;
    char *out = must_reserve(p->out, room);
    for (const step *s = by->steps, *end = s + by->count; s < end; s++, column++) {
        out = move(out, literals + s->lead_start, s->lead_length);
        if (column->spell) {
            /* The cell is copied without its leading space and its comma. */
            out = move(out, column->text + column->starts[row] + 1,
                       column->starts[row + 1] - column->starts[row] - 2);
            continue;
        }
        h5q_text_commit(p->out, out);
        if (!s->print(p, s, element + s->offset)) return false;
        out = must_reserve(p->out, room);
    }
    h5q_text_commit(p->out, move(out, literals + by->tail_start, c->literals.size - by->tail_start));
    return true;
}

void free_columns(columns *c) {
    free(c->of_step);
    h5q_text_free(&c->literals);
}
