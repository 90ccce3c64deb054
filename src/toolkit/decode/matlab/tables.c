/* MATLAB's tables, timetables and arrays of structs as tables of columns.
 *
 *   table      the properties `data`, `varnames`, `nrows` and `rownames`, and in the struct `props` the
 * fields `DimensionNames` and `VariableUnits` timetable  the struct `any`, with `data`, `varNames`,
 * `numRows`, `rowTimes`, `dimNames` and `varUnits`
 *
 * `data` has a cell for each variable. A variable that is a matrix gives a column for each of its own, which
 * is numbered as MATLAB's writetable does it. */
#include "toolkit/decode/matlab/matlab.h"

#include "core/base/checksum.h"
#include "core/base/map.h"
#include "core/model/path_names.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* A wider variable stays one member. */
enum { MOST_COLUMNS = 1 << 16 };

typedef struct {
    const char *name, *units;
    const h5q_object *variable;
    enum { WHOLE_VARIABLE, PART_OF_VARIABLE, REGULAR_TIMES, FIELD_OF_STRUCTS } kind;
    uint64_t number; /* among the columns of its variable */
} table_column;

/* ---- Opening a column ---- */

/* Whether the view is of a matrix that has the table's rows, whose columns can then be taken one by one. */
static bool has_columns(const data_view *variable, uint64_t rows) {
    bool is_matrix = variable->kind == VIEW_ARRAY
                         ? !variable->recipe->sparse
                         : variable->kind == VIEW_CELLS && !variable->recipe->members;
    /* A row of characters is one string, with no dimension. */
    return is_matrix && (variable->shape.rank ? variable->shape.dims[0] == rows : rows <= 1);
}

static uint64_t count_columns(const data_view *variable) {
    return variable->shape.rank ? h5q_product(variable->shape.dims + 1, variable->shape.rank - 1) : 1;
}

/* Cells that are not flat stay as they are. */
static bool take_cells(data_view *view, const h5q_object *variable, uint64_t number, uint64_t rows,
                       h5q_error *err) {
    cell_list cells;
    if (!h5q_matlab_list_cells(view, variable, &cells, err)) return false;
    if (rows && cells.count / rows <= number) return true;
    if (rows) cells.references += number * rows * h5q_describe(variable)->type->size;
    cells.count = rows;
    return h5q_matlab_flatten_cells(view, cells, err) ? h5q_apply_view_options(view, err) : h5q_ok(err);
}

static bool take_column(data_view *view, uint64_t number, uint64_t rows, h5q_error *err) {
    if (view->kind == VIEW_CELLS) return take_cells(view, view->object, number, rows, err);
    view_recipe *recipe = view->recipe;
    recipe->first_computed = number * rows;
    for (unsigned d = 1; d < view->shape.rank; d++) {
        recipe->picked[recipe->stored_axes[d]] = number % view->shape.dims[d];
        number /= view->shape.dims[d];
    }
    view->is_transposed = false;
    view->array = view->in_stored_order = NULL;
    return h5q_view_set_shape(view, &rows, 1, err);
}

static data_view *open_variable(const data_view *table, const table_column *c, const char *path,
                                h5q_error *err) {
    uint64_t rows = table->shape.elements;
    bool has_own_view = c->kind == WHOLE_VARIABLE || c->kind == PART_OF_VARIABLE;
    data_view *view = has_own_view ? h5q_open_view(table->recipe->viewer, c->variable, path, err)
                                   : h5q_open_empty_view(table, path, err);
    if (!view || c->kind == WHOLE_VARIABLE) return view;
    if (c->kind == PART_OF_VARIABLE) {
        if (has_columns(view, rows) && c->number < count_columns(view))
            take_column(view, c->number, rows, err);
    } else if (c->kind == REGULAR_TIMES) {
        h5q_take_values_from(view, table->object);
        if (h5q_matlab_view_regular_times(view, c->variable, rows, err)) h5q_apply_view_options(view, err);
    } else {
        h5q_take_values_from(view, c->variable);
        view->kind = VIEW_UNKNOWN;
        view->class_name = "cell";
        take_cells(view, c->variable, 0, rows, err);
    }
    if (h5q_ok(err)) return view;
    h5q_close_view(view);
    return NULL;
}

static data_view *open_column(const data_view *table, size_t index, h5q_error *err) {
    const table_column *c = (const table_column *)table->recipe->members + index;
    char *path = h5q_member_path(table->path, c->name, err);
    data_view *column = path ? open_variable(table, c, path, err) : NULL;
    free(path);
    if (!column) return NULL;
    column->is_referred = true;
    column->convention = table->convention;
    if (column->kind == VIEW_ARRAY && column->shape.rank == 1) column->pads_rank = false;
    if (!column->units && c->units && *c->units) column->units = c->units;
    return column;
}

/* ---- Listing the columns ---- */

typedef struct {
    data_view *view;
    uint64_t rows;
    h5q_vector columns; /* of table_column */
    h5q_map names;      /* the hashes of their names */
} table_maker;

/* A variable x_1 may meet the first column of a matrix x. */
static bool add_column(table_maker *m, table_column column, h5q_error *err) {
    if (!column.name) return false;
    uint64_t hash = h5q_lookup3((const uint8_t *)column.name, strlen(column.name)),
             length = strlen(column.name);
    uint64_t earlier = h5q_map_get(&m->names, length, hash);
    assert(!earlier || m->columns.items);
    if (earlier && strcmp(((table_column *)m->columns.items)[earlier - 1].name, column.name) == 0) {
        column.name = h5q_view_format(m->view, err, "%s_%zu", column.name, m->columns.count + 1);
        return add_column(m, column, err);
    }
    return h5q_check_held_size(m->view->recipe->arena.used, err) &&
           h5q_map_put(&m->names, length, hash, m->columns.count + 1, err) &&
           h5q_vector_add(&m->columns, &column, sizeof column, err);
}

/* A variable that cannot be opened is one column, which tells of the fault when it is read. */
static bool add_variable(table_maker *m, table_column column, h5q_error *err) {
    h5q_error ignored;
    data_view *probe = h5q_probe_view(m->view->recipe->viewer, column.variable, m->view->path, &ignored);
    uint64_t count = probe && has_columns(probe, m->rows) ? count_columns(probe) : 0;
    h5q_close_view(probe);
    if (!count || (count > 1 && h5q_add(count, m->columns.count) > MOST_COLUMNS))
        return add_column(m, column, err);
    column.kind = PART_OF_VARIABLE;
    for (const char *name = column.name; column.number < count; column.number++) {
        if (count > 1) column.name = h5q_view_format(m->view, err, "%s_%" PRIu64, name, column.number + 1);
        if (!add_column(m, column, err)) return false;
    }
    return true;
}

static bool finish_table(table_maker *m, h5q_error *err) {
    data_view *view = m->view;
    size_t count = m->columns.count;
    table_column *columns = h5q_ok(err) ? h5q_view_allocate(view, count, sizeof *columns, err) : NULL;
    const char **names = columns ? h5q_view_allocate(view, count, sizeof *names, err) : NULL;
    for (size_t i = 0; names && i < count; i++) {
        columns[i] = ((const table_column *)m->columns.items)[i];
        names[i] = columns[i].name;
    }
    h5q_vector_free(&m->columns);
    h5q_map_free(&m->names);
    if (!names) return false;
    view->kind = VIEW_TABLE;
    view->pads_rank = false;
    view->member_count = count;
    view->member_names = names;
    view->recipe->stored = NULL;
    view->recipe->members = columns;
    view->recipe->open_member = open_column;
    return h5q_view_set_shape(view, &m->rows, 1, err);
}

/* The variables that say what a table holds. Each may be NULL. */
typedef struct {
    const h5q_object *data, *names, *units, *rows, *index, *dimension_names;
} table_parts;

static const char **read_names(data_view *view, const h5q_object *variable, size_t *count, h5q_error *err) {
    cell_list cells;
    h5q_matlab_list_cells(view, variable, &cells, err);
    *count = cells.count;
    return h5q_matlab_read_texts(view, cells, err);
}

static bool add_index(table_maker *m, const table_parts *parts, h5q_error *err) {
    m->view->lacks_index = !parts->index || h5q_matlab_is_empty(parts->index);
    if (m->view->lacks_index) return true;
    size_t count;
    const char **names = read_names(m->view, parts->dimension_names, &count, err);
    if (!names) return false;
    table_column index = {.name = count ? names[0] : "Row", .variable = parts->index};
    if (h5q_describe(parts->index)->kind != H5Q_GROUP) return add_variable(m, index, err);
    index.kind = REGULAR_TIMES;
    return add_column(m, index, err);
}

static bool add_variables(table_maker *m, const table_parts *parts, h5q_error *err) {
    size_t name_count, unit_count;
    cell_list data;
    const char **names = read_names(m->view, parts->names, &name_count, err);
    const char **units = read_names(m->view, parts->units, &unit_count, err);
    if (!names || !units || !h5q_matlab_list_cells(m->view, parts->data, &data, err)) return false;
    if (data.count != name_count)
        return malformed(err, "it has %zu variables but %zu names", data.count, name_count);
    for (size_t i = 0; i < data.count; i++) {
        table_column column = {.name = names[i], .units = i < unit_count ? units[i] : NULL};
        column.variable = h5q_view_keep(m->view, h5q_matlab_open_cell(m->view, data, i, err), err);
        if (!column.variable || !add_variable(m, column, err)) return false;
    }
    return true;
}

/* A probe looks at no variable, so a table that holds itself cannot start an endless descent. */
static bool decode_parts(data_view *view, const table_parts *parts, h5q_error *err) {
    double rows = 0;
    if (parts->rows && !h5q_matlab_read_number(parts->rows, "its number of rows", &rows, err)) return false;
    if (!(rows >= 0 && rows <= 0x1p53 && rows == floor(rows)))
        return malformed(err, "it claims %g rows", rows);
    table_maker m = {.view = view, .rows = (uint64_t)rows};
    if (h5q_ok(err) && !view->recipe->is_probe && add_index(&m, parts, err)) add_variables(&m, parts, err);
    return finish_table(&m, err);
}

bool h5q_matlab_decode_table(const matlab_object *table, h5q_error *err) {
    const h5q_object *props = h5q_matlab_property(table, "props", err);
    table_parts parts = {.data = h5q_matlab_property(table, "data", err),
                         .names = h5q_matlab_property(table, "varnames", err),
                         .units = h5q_matlab_field(table->view, props, "VariableUnits", err),
                         .rows = h5q_matlab_property(table, "nrows", err),
                         .index = h5q_matlab_property(table, "rownames", err),
                         .dimension_names = h5q_matlab_field(table->view, props, "DimensionNames", err)};
    return decode_parts(table->view, &parts, err);
}

bool h5q_matlab_decode_timetable(const matlab_object *timetable, h5q_error *err) {
    data_view *view = timetable->view;
    const h5q_object *saved = h5q_matlab_property(timetable, "any", err);
    table_parts parts = {.data = h5q_matlab_field(view, saved, "data", err),
                         .names = h5q_matlab_field(view, saved, "varNames", err),
                         .units = h5q_matlab_field(view, saved, "varUnits", err),
                         .rows = h5q_matlab_field(view, saved, "numRows", err),
                         .index = h5q_matlab_field(view, saved, "rowTimes", err),
                         .dimension_names = h5q_matlab_field(view, saved, "dimNames", err)};
    if (!parts.data || !parts.rows || !parts.index)
        return malformed(err, "its properties are in an unknown form");
    return decode_parts(view, &parts, err);
}

bool h5q_matlab_tabulate_structs(data_view *view, h5q_error *err) {
    const struct_fields *fields = view->recipe->members;
    table_maker m = {.view = view, .rows = view->shape.elements};
    for (size_t i = 0; i < fields->count && h5q_ok(err); i++)
        add_column(&m,
                   (table_column){
                       .name = fields->names[i], .variable = fields->references[i], .kind = FIELD_OF_STRUCTS},
                   err);
    view->lacks_index = true;
    return finish_table(&m, err);
}
