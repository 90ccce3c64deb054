/* An object as its writer meant it: the view that a convention such as CF, AnnData or MATLAB's gives of it.
 *
 * A view of an array has an `array` that h5q_read and h5q_scan take as they take a dataset. Without decoding,
 * or where no convention applies, that is the dataset itself, so a client needs only one code path.
 *
 * A view does not change once it is open, so threads may share it. Opening is for one thread at a time. */
#ifndef H5Q_TOOLKIT_DECODE_VIEW_H
#define H5Q_TOOLKIT_DECODE_VIEW_H

#include "toolkit/decode/cf/times.h"

typedef enum {
    TIMES_AS_NUMBERS, /* in the units of the view's `clock` */
    TIMES_AS_TEXT,    /* ISO 8601 */
    TIMES_AS_STORED,  /* numbers with no clock, for when the units make no sense */
    TIMES_AS_TICKS /* int64, as h5q_cf_ticks gives them; but as text in a calendar that is not the real one */
} time_form;

typedef struct {
    bool decodes; /* if not, every view is of the stored values */
    time_form times;
    bool has_timedeltas; /* durations are NumPy's timedelta64 as h5py stores it, and not seconds */
} view_options;

/* What the views of one file share. It must outlive them. */
typedef struct viewer viewer;

viewer *h5q_open_viewer(h5q_file *file, view_options options, h5q_error *err);
void h5q_close_viewer(viewer *v);
/* For the views that are opened from now on. */
void h5q_set_decoding(viewer *v, bool decodes);

typedef enum {
    VIEW_ARRAY,  /* `shape` values of `type` */
    VIEW_GROUP,  /* named members: a group, or a struct */
    VIEW_TABLE,  /* named members that are arrays of one length, `shape`; the first is any index */
    VIEW_CELLS,  /* `shape` members without names, in row-major order */
    VIEW_UNKNOWN /* a committed datatype, or an object of a class that we cannot decode */
} view_kind;

/* An array that labels some of a view's dimensions. */
typedef struct {
    const char *name;
    const char *path; /* of the array */
    unsigned rank;
    const unsigned *axes;   /* the view's dimension behind each of its own */
    bool is_in_viewed_file; /* and not in that of the view's object, to which an external link may have led */
    bool holds_edges;       /* of bins, whose centres are then its view's values */
    const char *table;      /* of an annotation, the path of the table that has it as a `column`; else NULL */
    size_t column;
} view_coordinate;

enum { ANNOTATED_DIMENSIONS = 2 };

/* As timedeltas, short durations count nanoseconds and long ones microseconds. */
typedef enum { NO_DURATION, SHORT_DURATION, LONG_DURATION } duration_span;

typedef struct {
    view_kind kind;
    const char *path;
    const h5q_object *object;

    const char *convention; /* such as "CF"; NULL if none applies */
    const char *class_name; /* what the convention calls it, such as "csr_matrix" or "cell"; or NULL */
    const char *change;     /* how its values differ from the stored ones, as in "is packed"; or NULL */
    const char *note;       /* what a user should be told, with or without decoding; or NULL */
    const char *warning;    /* what breaks the convention, and how the view does without it; or NULL */
    bool is_internal;       /* only the convention's bookkeeping, which listings leave out */
    bool is_referred;       /* it lies in a cell or a compound, so its `path` is that of no stored object */

    h5q_shape shape;
    const char *dimension_names[H5Q_MAX_RANK]; /* each may be NULL */
    size_t coordinate_count;
    const view_coordinate *coordinates; /* those of the dimensions themselves come first */
    /* For each of the first dimensions, NULL or the path of a table about its elements; see annotations.h. */
    const char *annotations[ANNOTATED_DIMENSIONS];
    bool is_labelled_matrix; /* the coordinates of its two dimensions name its rows and columns */
    bool is_embedding;       /* a labelled matrix whose rows are points, and whose columns have no labels */
    bool pads_rank; /* a scalar or a vector has two dimensions only because the convention needs them */

    /* Of an array. */
    const h5q_type *type;
    const h5q_object *array;
    /* The decoded elements where the file has them, which is faster to read: the transpose of a view that
     * `is_transposed`, the part of a padded variable that is stored, or a sparse matrix's entries. Else NULL.
     */
    const h5q_object *in_stored_order;
    const h5q_object *source; /* for h5q_fetch, when the type is `indirect` */
    const char *units;        /* or NULL */
    const cf_clock *clock;    /* NULL unless the values are times */
    duration_span duration;   /* of values that are durations, in seconds */
    bool may_be_missing;
    bool has_no_marker; /* only netCDF's default fill or a valid range can make a value missing */
    bool is_transposed; /* the file has the values in column-major order */

    size_t member_count;
    const char *const *member_names; /* NULL for cells */
    bool lacks_index;                /* of a table whose first column is like any other */

    struct view_recipe *recipe; /* private: see convention.h */
} data_view;

/* The view borrows `object`, which goes by `path`. An attribute that breaks its convention fails the call. */
data_view *h5q_open_view(viewer *v, const h5q_object *object, const char *path, h5q_error *err);
/* A view that takes over `object`, which may be NULL after a failure. */
data_view *h5q_open_owning_view(viewer *v, h5q_object *object, const char *path, h5q_error *err);
/* The path may lead into a decoded object, as inner_path.h describes. */
data_view *h5q_open_view_at(viewer *v, const char *path, h5q_error *err);
/* Close a member before its parent. */
data_view *h5q_open_view_member(const data_view *parent, size_t index, h5q_error *err);
/* The same, but the member takes over its parent, also after a failure. */
data_view *h5q_descend_view(data_view *parent, size_t index, h5q_error *err);
/* Fails unless the coordinate is an array that fits the view. */
data_view *h5q_open_coordinate(const data_view *view, const view_coordinate *coordinate, time_form times,
                               h5q_error *err);
void h5q_close_view(data_view *view);

/* Make the view of an array of structs that of a table with a column for each field. Any other stays as it
 * is. */
bool h5q_tabulate_view(data_view *view, h5q_error *err);

/* The coordinate that has this dimension alone and its name, or NULL. */
const view_coordinate *h5q_coordinate_of_dimension(const data_view *view, unsigned dimension);

/* Why some members of a group are missing; NULL when `index` is past the last cause. */
const h5q_error *h5q_view_member_loss(const data_view *view, size_t index);

/* Whether the view's convention keeps an attribute of this name from its users. */
bool h5q_view_hides_attribute(const data_view *view, const char *name);

/* What decoding would do to an object, from its own attributes alone: enough to fill in `change` and `note`.
 * The result has no values. */
data_view *h5q_probe_view(viewer *v, const h5q_object *object, const char *path, h5q_error *err);

#endif
