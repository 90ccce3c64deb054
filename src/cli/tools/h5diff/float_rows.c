/* The rows of many floats at once, which is what a regression test mostly prints. They are the same as those
 * of numbers.c, but their numbers are spelled by the vector code of `dump`. */
#include "cli/text/memory.h"
#include "cli/text/number/number_cells.h"
#include "cli/tools/h5diff/rows.h"
#include "toolkit/text/number/integer.h"

#include <math.h>

enum { COLUMNS = 3, COLUMN_BYTES = 16, SHORT_LEAD = 64 };

static const char after_position[] = " ]" GAP_AFTER_POSITION;

/* What a row starts with, up to its last coordinate. It serves the elements from `first` to before `end`. */
typedef struct {
    char text[SHORT_LEAD + H5Q_MAX_RANK * INTEGER_ROOM];
    size_t size;
    uint64_t first, end;
} row_lead;

static void make_lead(row_batch *b, uint64_t ordinal, row_lead *lead) {
    const h5q_shape *shape = b->table->shape;
    uint64_t length = shape->dims[shape->rank - 1];
    b->ordinal = lead->first = ordinal - ordinal % length;
    lead->end = lead->first + length;
    size_t start = b->text.size;
    start_row(b, false);
    lead->size = b->text.size - start - strlen("0") - strlen(after_position);
    memcpy(lead->text, b->text.data + start, lead->size);
    b->text.size = start;
}

static void append_rows(row_batch *b, const double *numbers, const uint64_t *ordinals, size_t count) {
    char cells[COLUMNS * ELEMENTS_AT_ONCE * LONGEST_NUMBER_CELL + NUMBER_CELLS_SLACK];
    uint32_t starts[COLUMNS * ELEMENTS_AT_ONCE + 1];
    starts[COLUMNS * count] = number_cells_for(H5Q_FLOAT64)((const uint8_t *)numbers, sizeof *numbers,
                                                            COLUMNS * count, cells, 0, starts);
    row_lead lead = {0};
    for (size_t row = 0; row < count; row++) {
        if (ordinals[row] >= lead.end) make_lead(b, ordinals[row], &lead);
        char *out =
            must_reserve(&b->text, lead.size + SHORT_LEAD + INTEGER_ROOM + (COLUMNS + 1) * COLUMN_BYTES);
        memcpy(out, lead.text, SHORT_LEAD);
        if (lead.size > SHORT_LEAD) memcpy(out, lead.text, lead.size);
        out = put_unsigned(out + lead.size, ordinals[row] - lead.first);
        memcpy(out, after_position, sizeof after_position);
        out += strlen(after_position);
        /* A cell is a number between a space and a comma, and %g never fills a column. */
        for (size_t i = COLUMNS * row; i < COLUMNS * (row + 1); i++, out += COLUMN_BYTES) {
            memcpy(out, cells + starts[i] + 1, COLUMN_BYTES);
            memset(out + (starts[i + 1] - starts[i] - 2), ' ', COLUMN_BYTES);
        }
        out[-1] = '\n';
        h5q_text_commit(&b->text, out);
    }
}

bool diff_many_floats(row_batch *b, const h5q_type *const types[2], const uint8_t *const values[2],
                      size_t count) {
    const h5diff_settings *settings = b->settings;
    h5q_native native = types[0]->native;
    if ((native != H5Q_FLOAT32 && native != H5Q_FLOAT64) || types[1]->native != native ||
        !types[0]->is_native || !types[1]->is_native ||
        (settings->test != BY_BITS && settings->test != BY_DELTA) || settings->most_differences ||
        b->table->selection || b->table->shape->rank == 0)
        return false;
    double sides[2][ELEMENTS_AT_ONCE], numbers[COLUMNS * ELEMENTS_AT_ONCE];
    uint64_t ordinals[ELEMENTS_AT_ONCE];
    for (int side = 0; side < 2; side++)
        h5q_convert(types[side], values[side], types[side]->size, count, H5Q_FLOAT64, sides[side], NULL);
    size_t rows = 0;
    for (size_t i = 0; i < count; i++) {
        double first = sides[0][i], second = sides[1][i];
        double gap = fabs(native == H5Q_FLOAT32 ? (float)first - (float)second : first - second);
        /* NaN, infinities and zeros of two signs have rules of their own. */
        if (!isfinite(gap) || (gap == 0 && !signbit(first) != !signbit(second))) return false;
        ordinals[rows] = b->ordinal + i;
        numbers[COLUMNS * rows] = first;
        numbers[COLUMNS * rows + 1] = second;
        numbers[COLUMNS * rows + 2] = gap;
        rows += gap > (settings->test == BY_DELTA ? settings->tolerance : 0);
    }
    b->count += rows;
    if (rows && prints_values(settings)) append_rows(b, numbers, ordinals, rows);
    return true;
}
