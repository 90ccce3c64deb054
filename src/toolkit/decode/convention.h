/* What a convention is, and the parts from which its module builds a view.
 *
 * A view starts as that of the stored object. The module of the convention that the object declares then
 * changes its public fields, and writes the recipe for its values:
 *
 *   stored elements  ->  arrangement  ->  mask  ->  steps  ->  the view's elements
 *
 * The arrangement puts elements in their places, if the view's shape is not the stored one. Each step then
 * turns every element into another, and may flag it as missing. */
#ifndef H5Q_TOOLKIT_DECODE_CONVENTION_H
#define H5Q_TOOLKIT_DECODE_CONVENTION_H

#include "core/base/arena.h"
#include "core/read/derived.h"
#include "h5quill_edit.h"
#include "toolkit/decode/netcdf/model.h"
#include "toolkit/decode/turn.h"

typedef struct {
    const char *name;
    bool (*applies)(data_view *view);
    bool (*decode)(data_view *view, h5q_error *err);
    bool (*hides_attribute)(const char *name); /* may be NULL */
    /* The names of the datasets in a group that it makes one array of, ended by NULL; or NULL. */
    const char *const *part_names;
} convention;

extern const convention h5q_anndata_convention, h5q_cf_convention, h5q_matlab_convention,
    h5q_nexus_convention, h5q_pandas_convention, h5q_tenx_convention;

/* ---- Recipes ---- */

typedef struct view_step view_step;

struct view_step {
    /* On several threads at once. Elements that are flagged already hold anything, and must not fail it. */
    bool (*run)(const view_step *step, const void *in, void *out, uint8_t *missing, size_t count,
                h5q_error *err);
    const void *state;
    const h5q_type *from, *to;
};

/* Fills a block of the view, which is the context, with elements of the recipe's `arranged_type`. */
typedef bool arrange_fn(const void *view, const h5q_block *block, h5q_error *err);

enum { MOST_STEPS = 5, NO_AXIS = -1 };

typedef struct view_recipe {
    viewer *viewer;
    const convention *convention;
    time_form times;
    bool is_probe; /* only `change` and `note` matter, so other objects need not be read */
    h5q_arena arena;
    h5q_vector objects; /* that are closed with the view */
    h5q_list *attributes, *links;
    h5q_heap *heap;    /* or NULL */
    data_view *parent; /* that is closed with the view; or NULL */

    const h5q_object *stored;
    const h5q_type *arranged_type; /* before the steps */
    arrange_fn *arrange;           /* NULL if `stored` has the view's shape */
    const void *arrange_state;     /* for `arrange`; or NULL */
    const h5q_object *mask;        /* or NULL; of the view's shape, and not 0 where a value is missing */
    view_step steps[MOST_STEPS];
    size_t step_count;
    size_t steps_in_array; /* how many there were when the view's `array` was made */

    h5q_snapshot snapshot; /* of `stored`, as a view keeps its shape when an editor resizes the dataset */

    /* For `h5q_rearrange`. */
    unsigned stored_axes[H5Q_MAX_RANK]; /* the stored dimension behind each of the view's */
    int text_axis;                      /* the stored dimension whose elements make one string, or NO_AXIS */
    const void *padding;                /* the stored element that stands for those beyond the extent */
    uint64_t picked[H5Q_MAX_RANK];      /* the index along each stored dimension that the view lacks */
    grid_turn turn;

    uint64_t first_computed; /* see held.h */

    const struct sparse_matrix *sparse; /* or NULL */

    data_view *(*open_member)(const data_view *parent, size_t index, h5q_error *err);
    const void *members;                               /* for `open_member` */
    bool (*tabulate)(data_view *view, h5q_error *err); /* or NULL */
} view_recipe;

/* The arrangement that transposes, turns, pads, and joins characters into strings. */
arrange_fn h5q_rearrange;

/* Give the view of an array the objects that follow its recipe, unless it has them. */
bool h5q_derive_arrays(data_view *view, h5q_error *err);
/* The recipe's steps, in the form that the read layer runs. */
h5q_derivation h5q_view_steps(const data_view *view);

/* Make the view that of a dataset's stored values, as a start. */
void h5q_take_values_from(data_view *view, const h5q_object *array);
bool h5q_view_set_shape(data_view *view, const uint64_t *dims, unsigned rank, h5q_error *err);
/* Join the elements along a stored dimension into strings, and leave the shape to the caller. */
bool h5q_join_characters(data_view *view, unsigned text_axis, h5q_error *err);
/* The step's `from` is filled in. */
void h5q_view_add_step(data_view *view, view_step step);
/* Turn integers of any type into booleans. */
void h5q_add_boolean_step(data_view *view);
const h5q_type *h5q_new_text_type(data_view *view, size_t size, h5q_error *err);
/* Label a matrix's rows or columns with the array at `path`. The first labels name the dimension. */
bool h5q_label_matrix(data_view *view, unsigned axis, const char *name, const char *path, h5q_error *err);
/* Make the view of a list of the edges of bins that of their centres. */
bool h5q_view_as_bin_centres(data_view *view, h5q_error *err);
/* Make the view of an array of compounds that of one of their members. */
void h5q_view_as_field(data_view *view, size_t index);
/* Make the view a group of its object's links. */
bool h5q_view_list_links(data_view *view, h5q_error *err);

/* h5py's way to store NumPy's datetime64 and timedelta64, which Python and the Arrow stream both know. */
#define NUMPY_TIME_TYPE(code)                                                                                \
    {                                                                                                        \
        .type_class = H5Q_OPAQUE, .size = sizeof(int64_t), .address = H5Q_NO_ADDRESS,                        \
        .tag = H5Q_HOST_ORDER == H5Q_LITTLE_ENDIAN ? "NUMPY:<" code : "NUMPY:>" code                         \
    }

/* ---- Memory and objects that live as long as the view ---- */

void *h5q_view_allocate(data_view *view, uint64_t count, size_t size, h5q_error *err);
const char *h5q_view_format(data_view *view, h5q_error *err, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Add a clause to the view's `warning`. */
bool h5q_view_add_warning(data_view *view, h5q_error *err, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* `object` may be NULL, after a failure. */
const h5q_object *h5q_view_keep(data_view *view, h5q_object *object, h5q_error *err);
/* The path of a link in the view's group. */
const char *h5q_view_child_path(data_view *view, const char *name, h5q_error *err);
/* The path of the group that holds the view's object. */
const char *h5q_view_parent_path(data_view *view, h5q_error *err);
/* The last name of the view's path. */
const char *h5q_view_name(const data_view *view);
/* The object at a path from the viewer's file, or NULL if it cannot be opened. */
const h5q_object *h5q_view_try_path(data_view *view, const char *path);
/* Whether a link of this name leads anywhere from `group`. */
bool h5q_link_resolves(const h5q_object *group, const char *name);
/* A dataset in the view's group, which the convention requires. */
const h5q_object *h5q_view_open_part(data_view *view, const char *name, h5q_error *err);
h5q_heap *h5q_view_heap(const data_view *view, h5q_error *err);
/* Open the object that a raw element of an array of references names. The caller closes it. */
h5q_object *h5q_view_follow_reference(const data_view *view, const h5q_object *array, const void *element,
                                      h5q_error *err);
/* All raw elements of an array, or all as `as`. */
void *h5q_view_read_whole(data_view *view, const h5q_object *array, h5q_native as, h5q_error *err);

/* Fail if that is more than a view may hold in memory. */
bool h5q_check_held_size(uint64_t bytes, h5q_error *err);

/* The decoded view of an object from which `whole` takes something, with times as numbers. */
data_view *h5q_open_part_view(const data_view *whole, const h5q_object *object, const char *path,
                              h5q_error *err);
/* Give an array that was made after its view was opened the form of times that the viewer asks for. */
bool h5q_apply_view_options(data_view *view, h5q_error *err);

/* A view with no object of its own, such as one struct of an array of them. */
data_view *h5q_open_empty_view(const data_view *parent, const char *path, h5q_error *err);

/* The member of a group view that the link of its name leads to. */
data_view *h5q_open_named_member(const data_view *parent, size_t index, h5q_error *err);

/* The file's netCDF model, which is read when it is first needed. */
const netcdf_model *h5q_view_netcdf_model(const data_view *view, h5q_error *err);

/* What the viewer remembers of the groups that NeXus asked about. A walk asks about a group once for each of
 * its datasets, and some of the answers take a look at all of them. */
typedef struct {
    char *other_path; /* of the last group that was no NXdata */

    /* The last NXdata group. */
    h5q_arena arena;
    const char *path;
    h5q_object *group;
    const char *signal_name;  /* NULL if it has no signal */
    const char **marked_axes; /* NULL until they are first needed */
    size_t marked_axis_count;
} nexus_memo;

nexus_memo *h5q_nexus_memo_of(const data_view *view);
void h5q_free_nexus_memo(nexus_memo *memo);

/* What the viewer remembers of a MAT-file's objects: NULL until it is first needed. */
typedef struct matlab_memo matlab_memo;
matlab_memo **h5q_matlab_memo_of(const data_view *view);
void h5q_free_matlab_memo(matlab_memo *memo);

/* ---- Attributes ---- */

bool h5q_view_has_attribute(const data_view *view, const char *name);
/* NULL without an error if there is none. */
const h5q_object *h5q_view_find_attribute(data_view *view, const char *name, h5q_error *err);
const char *h5q_view_text_attribute(data_view *view, const char *name, h5q_error *err);
/* That of any object, or NULL if it has no such string. */
const char *h5q_try_text_attribute(data_view *view, const h5q_object *owner, const char *name);
/* The strings of an array; one that is empty may be of any type. */
const char **h5q_view_read_strings(data_view *view, const h5q_object *array, h5q_error *err);

/* Record that the object breaks its convention, and yield false. */
#define malformed(err, ...) h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, __VA_ARGS__)

#endif
