/* What the parts of the MATLAB convention share. A "variable" is any object with a MATLAB_class. */
#ifndef H5Q_TOOLKIT_DECODE_MATLAB_MATLAB_H
#define H5Q_TOOLKIT_DECODE_MATLAB_MATLAB_H

#include "toolkit/decode/convention.h"
#include "toolkit/decode/matlab/metadata.h"

/* ---- matlab.c ---- */

bool h5q_matlab_is_empty(const h5q_object *variable);
bool h5q_matlab_is_references(const h5q_object *object);
/* Give the view the values of a variable of numbers that is not its own object. NULL gives a 0x0 array. */
bool h5q_matlab_view_numbers(data_view *view, const h5q_object *variable, h5q_error *err);

/* The fields of an array of structs, each a dataset of references. */
typedef struct {
    size_t count;
    const char *const *names;
    const h5q_object **references;
} struct_fields;

/* ---- subsystem.c ---- */

typedef struct {
    data_view *view; /* keeps all that is opened */
    const matlab_memo *memo;
    const matlab_instance *instance;
} matlab_object;

/* Find the one object that a variable stands for. False without an error if the variable is no such handle.
 */
bool h5q_matlab_open_object(data_view *view, const h5q_object *variable, matlab_object *object,
                            h5q_error *err);
/* These give a variable, or NULL without an error if there is none of that name. `structure` may be NULL. */
const h5q_object *h5q_matlab_property(const matlab_object *object, const char *name, h5q_error *err);
const h5q_object *h5q_matlab_field(data_view *view, const h5q_object *structure, const char *name,
                                   h5q_error *err);

/* The value of a 1x1 variable, which may be NULL after a failure or if it is absent. */
bool h5q_matlab_read_number(const h5q_object *variable, const char *what, double *number, h5q_error *err);
/* The text of a row of characters; "" for NULL. */
const char *h5q_matlab_read_text(data_view *view, const h5q_object *variable, h5q_error *err);

/* The references of a cell array, in column-major order. */
typedef struct {
    const h5q_object *array;
    const uint8_t *references;
    size_t count;
} cell_list;

/* NULL is taken for an empty cell array. */
bool h5q_matlab_list_cells(data_view *view, const h5q_object *variable, cell_list *cells, h5q_error *err);
/* The caller closes the result. */
h5q_object *h5q_matlab_open_cell(const data_view *view, cell_list cells, size_t index, h5q_error *err);
/* The text of each cell. */
const char **h5q_matlab_read_texts(data_view *view, cell_list cells, h5q_error *err);

/* ---- objects.c ---- */

/* Decode the view if its object is a handle. One of a class that we do not decode becomes VIEW_UNKNOWN. False
 * without an error if it is no handle. */
bool h5q_matlab_decode_object(data_view *view, h5q_error *err);
void h5q_matlab_name_undecoded(data_view *view, const char *cause, h5q_error *err);
/* Let the view's numbers be milliseconds since 1970. */
void h5q_matlab_mark_as_times(data_view *view);
/* Let them be seconds, of a duration that may be NULL. */
bool h5q_matlab_mark_as_durations(data_view *view, const matlab_object *duration, h5q_error *err);
/* Note the time zone of a datetime. `is_local` may be NULL, and else tells whether that is not UTC. */
bool h5q_matlab_note_time_zone(const matlab_object *datetime, bool *is_local, h5q_error *err);

/* ---- tables.c and row_times.c ---- */

bool h5q_matlab_decode_table(const matlab_object *table, h5q_error *err);
bool h5q_matlab_decode_timetable(const matlab_object *timetable, h5q_error *err);
/* Make the view of an array of structs that of a table. */
bool h5q_matlab_tabulate_structs(data_view *view, h5q_error *err);
/* Make the view that of the times which a timetable's `rule` gives to its rows. */
bool h5q_matlab_view_regular_times(data_view *view, const h5q_object *rule, uint64_t rows, h5q_error *err);

/* ---- flat_cells.c ---- */

/* Make the view a column of the cells' contents, if each is one number, text or time, or is empty, and all
 * are alike. False without an error if not. */
bool h5q_matlab_flatten_cells(data_view *view, cell_list cells, h5q_error *err);

#endif
