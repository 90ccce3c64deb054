/* AnnData's .h5ad files. The attribute "encoding-type" says what a group stands for:
 *
 *   dataframe               the columns that "_index" and "column-order" name
 *   categorical             `codes` that index `categories`, with -1 for a missing value
 *   nullable-...            `values`, and a `mask` that is true where one is missing
 *   csr_matrix, csc_matrix  `data`, `indices` and `indptr`, and the attribute "shape"
 *
 * Before version 0.8, a categorical was its codes, with a reference in the attribute "categories".
 *
 * Before version 0.7, a data frame was a dataset of compounds with the index first, and the categories of its
 * column NAME were /uns/NAME_categories. A sparse matrix had "h5sparse_format" and "h5sparse_shape", and
 * raw/X and raw/var were raw.X and raw.var. */
#include "toolkit/decode/cf/packing.h"
#include "toolkit/decode/sparse.h"

#include "core/base/checked.h"
#include "core/model/object.h"
#include "core/model/path_names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char old_categories_group[] = "__categories";

/* ---- Columns ---- */

typedef struct {
    const uint8_t *labels;
    uint64_t count;
} categories;

static bool run_category_step(const view_step *step, const void *in, void *out, uint8_t *missing,
                              size_t count, h5q_error *err) {
    enum { AT_ONCE = 512 };
    const categories *c = step->state;
    size_t size = step->to->size;
    int64_t codes[AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        if (i % AT_ONCE == 0)
            h5q_convert(step->from, (const uint8_t *)in + i * step->from->size, step->from->size,
                        h5q_min(count - i, AT_ONCE), H5Q_INT64, codes, NULL);
        int64_t code = codes[i % AT_ONCE];
        missing[i] |= code == -1;
        if (missing[i])
            memset((uint8_t *)out + i * size, 0, size);
        else if ((uint64_t)code < c->count)
            memcpy((uint8_t *)out + i * size, c->labels + (size_t)code * size, size);
        else
            return malformed(err, "the code %" PRId64 " is not that of one of the %" PRIu64 " categories",
                             code, c->count);
    }
    return true;
}

static bool label_codes(data_view *view, const h5q_object *labels, h5q_error *err) {
    if (!labels) return false;
    const h5q_info *info = h5q_describe(labels);
    if (view->type->type_class != H5Q_INTEGER || info->kind != H5Q_DATASET || info->shape->rank > 1)
        return malformed(err, "a categorical needs integer codes and a list of categories");
    view->class_name = "categorical";
    view->change = "holds codes for categories";
    if (view->recipe->is_probe) return true;
    categories *c = h5q_view_allocate(view, 1, sizeof *c, err);
    if (!c) return false;
    *c = (categories){h5q_view_read_whole(view, labels, H5Q_RAW, err), info->shape->elements};
    view->source = labels;
    view->may_be_missing = true;
    h5q_view_add_step(view, (view_step){.run = run_category_step, .state = c, .to = info->type});
    return c->labels != NULL;
}

/* With pandas' string type, the categories are a nullable array, of which none is missing. */
static bool decode_categorical(data_view *view, h5q_error *err) {
    const char *labels =
        h5q_link_resolves(view->object, "categories/values") ? "categories/values" : "categories";
    const h5q_object *codes = h5q_view_open_part(view, "codes", err);
    if (!codes) return false;
    h5q_take_values_from(view, codes);
    return label_codes(view, h5q_view_open_part(view, labels, err), err);
}

static bool is_old_categorical(data_view *view) {
    h5q_error ignored;
    const h5q_object *attribute = h5q_view_find_attribute(view, "categories", h5q_clear(&ignored));
    if (!attribute || view->kind != VIEW_ARRAY) return false;
    const h5q_info *info = h5q_describe(attribute);
    return info->type->type_class == H5Q_REFERENCE && info->shape->elements == 1;
}

static bool decode_old_categorical(data_view *view, h5q_error *err) {
    const h5q_object *attribute = h5q_view_find_attribute(view, "categories", err);
    const void *element = attribute ? h5q_view_read_whole(view, attribute, H5Q_RAW, err) : NULL;
    return element &&
           label_codes(
               view, h5q_view_keep(view, h5q_view_follow_reference(view, attribute, element, err), err), err);
}

static bool decode_nullable(data_view *view, h5q_error *err) {
    const h5q_object *values = h5q_view_open_part(view, "values", err);
    const h5q_object *mask = h5q_view_open_part(view, "mask", err);
    if (!values || !mask) return false;
    h5q_take_values_from(view, values);
    const h5q_info *flags = h5q_describe(mask);
    if (!h5q_is_same_shape(flags->shape, &view->shape) || flags->type->size != 1 ||
        flags->type->native == H5Q_RAW)
        return malformed(err, "its mask is not one boolean for each of its values");
    view->recipe->mask = mask;
    view->may_be_missing = true;
    view->change = "has a mask that marks missing values";
    return true;
}

/* ---- Data frames ---- */

typedef struct {
    const h5q_member *code; /* in each element */
    size_t element_size;
    uint64_t category_count;
    bool fit;
} code_check;

static bool check_codes(void *context, const h5q_slab *slab) {
    enum { AT_ONCE = 512 };
    code_check *check = context;
    int64_t codes[AT_ONCE];
    for (size_t first = 0; check->fit && first < slab->count; first += AT_ONCE) {
        size_t count = h5q_min(slab->count - first, AT_ONCE);
        const uint8_t *elements = (const uint8_t *)slab->values[0] + first * check->element_size;
        h5q_convert(check->code->type, elements + check->code->offset, check->element_size, count, H5Q_INT64,
                    codes, NULL);
        for (size_t i = 0; i < count; i++)
            check->fit &= codes[i] == -1 || (uint64_t)codes[i] < check->category_count;
    }
    return check->fit;
}

/* Whether every code in a list has a category. If one has none, the categories may be those of another
 * column, and no label can be trusted. Damage is left for the read of the values to report. */
static bool codes_fit(const h5q_object *list, const h5q_member *code, const h5q_object *labels) {
    const h5q_info *of_labels = h5q_describe(labels);
    if (of_labels->kind != H5Q_DATASET || of_labels->shape->rank > 1) return false;
    code_check check = {code, h5q_describe(list)->type->size, of_labels->shape->elements, true};
    h5q_consumer consumer = {
        .size = sizeof consumer, .context = &check, .finish = check_codes, .any_order = true};
    h5q_scan(&list, 1, NULL, &consumer, NULL);
    return check.fit;
}

static bool warn_of_codes(data_view *column, h5q_error *err) {
    return h5q_view_add_warning(column, err,
                                "its codes do not fit its categories, so they are given as numbers");
}

/* In a data frame, NaN is how a float is missing. */
static data_view *open_column(const data_view *frame, size_t index, h5q_error *err) {
    data_view *column = h5q_open_named_member(frame, index, err);
    if (!column || column->kind != VIEW_ARRAY) return column;
    if (!column->may_be_missing) h5q_cf_flag_nans(column);
    if (!column->class_name || strcmp(column->class_name, "categorical") != 0) return column;
    const h5q_object *codes = column->recipe->stored;
    if (codes_fit(codes, &(h5q_member){.type = h5q_describe(codes)->type}, column->source)) return column;

    data_view *numbers = h5q_open_empty_view(frame, column->path, err);
    bool is_made =
        numbers && h5q_view_keep(numbers, h5q_retain_object(codes), err) && warn_of_codes(numbers, err);
    if (is_made) h5q_take_values_from(numbers, codes);
    h5q_close_view(column);
    if (is_made) return numbers;
    h5q_close_view(numbers);
    return NULL;
}

/* The number of rows, which is taken from the index whatever its encoding. */
static bool measure_frame(data_view *view, const char *index, h5q_error *err) {
    static const char *const parts[] = {"/values", "/codes"};
    const char *name = index;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        const char *part = h5q_view_format(view, err, "%s%s", index, parts[i]);
        if (part && h5q_link_resolves(view->object, part)) name = part;
    }
    const h5q_object *dataset = h5q_view_open_part(view, name, err);
    return dataset && h5q_view_set_shape(view, &h5q_describe(dataset)->shape->elements, 1, err);
}

static bool decode_frame(data_view *view, h5q_error *err) {
    const char *index = h5q_view_text_attribute(view, "_index", err);
    const h5q_object *order = h5q_view_find_attribute(view, "column-order", err);
    if (!index || !order) return malformed(err, "a data frame needs the attributes _index and column-order");
    const char **columns = h5q_view_read_strings(view, order, err);
    if (!columns) {
        h5q_explain(err, "the attribute column-order");
        return false;
    }
    size_t count = h5q_describe(order)->shape->elements;
    const char **names = h5q_view_allocate(view, count + 1, sizeof *names, err);
    if (!names) return false;
    names[view->member_count++] = index;
    for (size_t i = 0; i < count; i++)
        if (strcmp(columns[i], index) != 0) names[view->member_count++] = columns[i];
    view->kind = VIEW_TABLE;
    view->member_names = names;
    view->recipe->open_member = open_column;
    view->change = "is a data frame";
    return measure_frame(view, index, err);
}

/* No attribute marks a data frame from before version 0.7, so it is known by its path and its neighbours. */
static bool is_compound_frame(data_view *view) {
    bool has_frame_path = strcmp(view->path, "/obs") == 0 || strcmp(view->path, "/var") == 0 ||
                          strcmp(view->path, "/raw.var") == 0;
    if (!has_frame_path || view->kind != VIEW_ARRAY || view->shape.rank != 1) return false;
    const h5q_type *type = view->type;
    return type->type_class == H5Q_COMPOUND && type->member_count &&
           type->members[0].type->type_class == H5Q_STRING && h5q_view_try_path(view, "/X") &&
           h5q_view_try_path(view, "/obs") && h5q_view_try_path(view, "/var");
}

static data_view *open_compound_column(const data_view *frame, size_t index, h5q_error *err) {
    const char *name = frame->member_names[index];
    char *path = h5q_member_path(frame->path, name, err);
    data_view *column = path ? h5q_open_empty_view(frame, path, err) : NULL;
    free(path);
    if (!column) return NULL;
    column->is_referred = true;
    h5q_take_values_from(column, frame->object);
    h5q_view_as_field(column, index);
    const h5q_object *labels =
        h5q_view_try_path(column, h5q_view_format(column, err, "/uns/%s_categories", name));
    if (!labels || column->type->type_class != H5Q_INTEGER)
        h5q_cf_flag_nans(column);
    else if (codes_fit(frame->object, &h5q_describe(frame->object)->type->members[index], labels))
        label_codes(column, labels, err);
    else
        warn_of_codes(column, err);
    if (h5q_ok(err)) return column;
    h5q_close_view(column);
    return NULL;
}

static bool decode_compound_frame(data_view *view, h5q_error *err) {
    view->member_count = view->type->member_count;
    const char **names = h5q_view_allocate(view, view->member_count, sizeof *names, err);
    if (!names) return false;
    for (size_t i = 0; i < view->member_count; i++) names[i] = view->type->members[i].name;
    view->kind = VIEW_TABLE;
    view->member_names = names;
    view->recipe->open_member = open_compound_column;
    view->class_name = "dataframe";
    view->change = "is a data frame";
    return true;
}

/* ---- Matrices ---- */

/* A data frame that describes the elements along one dimension of an array. */
typedef struct {
    const char *dimension, *path,
        *index; /* the last two are paths, and `index` is NULL if there is no frame */
} axis_frame;

/* The data frame `name` in the group at the first `length` bytes of the view's path. */
static axis_frame find_frame(data_view *view, size_t length, const char *name, const char *dimension) {
    h5q_error ignored;
    axis_frame frame = {dimension,
                        h5q_view_format(view, h5q_clear(&ignored), "%.*s/%s", (int)length, view->path, name),
                        NULL};
    const h5q_object *object = h5q_view_try_path(view, frame.path);
    const h5q_info *info = object ? h5q_describe(object) : NULL;
    const char *index = h5q_try_text_attribute(view, object, "_index");
    if (!length && info && info->kind == H5Q_DATASET && info->type->type_class == H5Q_COMPOUND)
        frame.index = frame.path;
    else if (index)
        frame.index = h5q_view_format(view, &ignored, "%s/%s", frame.path, index);
    return frame;
}

static bool drop_ending(const char *path, size_t *length, const char *ending) {
    size_t own = strlen(ending);
    bool ends = *length >= own && strncmp(path + *length - own, ending, own) == 0;
    if (ends) *length -= own;
    return ends;
}

/* Find the frames of an array's first dimensions by its place, and return how many it has. X, raw/X and each
 * layer have a row for each of obs and a column for each of var. The arrays in obsm and varm have such rows,
 * and those in obsp and varp have such rows and columns. */
static unsigned find_frames(data_view *view, axis_frame frames[ANNOTATED_DIMENSIONS]) {
    static const struct {
        const char *group, *frame, *second_dimension;
    } sides[] = {
        {"/obsm", "obs", NULL}, {"/varm", "var", NULL}, {"/obsp", "obs", "obs2"}, {"/varp", "var", "var2"}};
    if (view->kind != VIEW_ARRAY || !view->shape.rank) return 0;
    size_t length = (size_t)(h5q_view_name(view) - view->path) - 1;
    for (size_t i = 0; i < sizeof sides / sizeof *sides; i++) {
        if (!drop_ending(view->path, &length, sides[i].group)) continue;
        frames[0] = frames[1] = find_frame(view, length, sides[i].frame, sides[i].frame);
        frames[1].dimension = sides[i].second_dimension;
        if (!frames[0].index) return 0;
        return frames[1].dimension && view->shape.rank > 1 ? 2 : 1;
    }
    bool is_old_raw = strcmp(view->path, "/raw.X") == 0;
    if (!drop_ending(view->path, &length, "/layers") && strcmp(h5q_view_name(view), "X") != 0 && !is_old_raw)
        return 0;
    frames[1] = find_frame(view, length, is_old_raw ? "raw.var" : "var", "var");
    drop_ending(view->path, &length, "/raw");
    frames[0] = find_frame(view, length, "obs", "obs");
    return view->shape.rank == 2 && frames[0].index && frames[1].index ? 2 : 0;
}

static bool is_annotated(data_view *view) {
    axis_frame frames[ANNOTATED_DIMENSIONS];
    return find_frames(view, frames) > 0;
}

static bool annotate(data_view *view, h5q_error *err) {
    size_t length = (size_t)(h5q_view_name(view) - view->path) - 1;
    if (drop_ending(view->path, &length, "/obs") || drop_ending(view->path, &length, "/var"))
        view->annotations[0] = h5q_view_parent_path(view, err);
    axis_frame frames[ANNOTATED_DIMENSIONS];
    unsigned count = find_frames(view, frames);
    for (unsigned d = 0; d < count && h5q_label_matrix(view, d, frames[d].dimension, frames[d].index, err);
         d++)
        view->annotations[d] = frames[d].path;
    if (count == 1 && view->shape.rank == 2) view->is_labelled_matrix = view->is_embedding = true;
    return h5q_ok(err);
}

static bool decode_sparse(data_view *view, h5q_error *err) {
    sparse_matrix matrix = {.line_axis = strcmp(view->class_name, "csc_matrix") == 0};
    matrix.data = h5q_view_open_part(view, "data", err);
    matrix.indices = h5q_view_open_part(view, "indices", err);
    matrix.pointers = h5q_view_open_part(view, "indptr", err);
    uint64_t dims[2];
    const char *shape = h5q_view_has_attribute(view, "h5sparse_shape") ? "h5sparse_shape" : "shape";
    return h5q_read_matrix_shape(h5q_view_find_attribute(view, shape, err), dims, err) &&
           h5q_view_as_sparse(view, matrix, dims, err);
}

/* ---- The convention ---- */

static const struct {
    const char *name;
    bool (*decode)(data_view *view, h5q_error *err);
} group_encodings[] = {
    {"dataframe", decode_frame},
    {"categorical", decode_categorical},
    {"nullable-integer", decode_nullable},
    {"nullable-boolean", decode_nullable},
    {"nullable-string-array", decode_nullable},
    {"csr_matrix", decode_sparse},
    {"csc_matrix", decode_sparse},
};

static bool is_old_categories_group(const data_view *view) {
    return view->kind == VIEW_GROUP && strcmp(h5q_view_name(view), old_categories_group) == 0;
}

static const char *read_encoding(data_view *view, h5q_error *err) {
    const char *format = h5q_view_text_attribute(view, "h5sparse_format", err);
    return format ? h5q_view_format(view, err, "%s_matrix", format)
                  : h5q_view_text_attribute(view, "encoding-type", err);
}

/* Whether the encoding is one that we decode, or one whose objects mean just what they store. */
static bool is_known(const char *encoding) {
    static const char *const plain[] = {"anndata",      "MuData",    "raw",    "dict",           "array",
                                        "string-array", "rec-array", "string", "numeric-scalar", "null"};
    for (size_t i = 0; i < sizeof plain / sizeof *plain; i++)
        if (strcmp(encoding, plain[i]) == 0) return true;
    for (size_t i = 0; i < sizeof group_encodings / sizeof *group_encodings; i++)
        if (strcmp(encoding, group_encodings[i].name) == 0) return true;
    return false;
}

/* The buffers of an awkward array, for one, would pass for a group of ordinary arrays. */
static bool name_unknown_encoding(data_view *view, const char *encoding, h5q_error *err) {
    view->kind = VIEW_UNKNOWN;
    view->class_name = encoding;
    view->note =
        h5q_view_format(view, err, "has AnnData's encoding %s, which h5quill cannot decode", encoding);
    return view->note != NULL;
}

static bool applies(data_view *view) {
    return h5q_view_has_attribute(view, "encoding-type") || h5q_view_has_attribute(view, "h5sparse_format") ||
           is_compound_frame(view) || is_old_categorical(view) || is_old_categories_group(view) ||
           is_annotated(view);
}

static bool decode(data_view *view, h5q_error *err) {
    view->is_internal |= is_old_categories_group(view);
    if (is_old_categorical(view)) return decode_old_categorical(view, err);
    if (is_compound_frame(view)) return decode_compound_frame(view, err);
    const char *encoding = read_encoding(view, err);
    if (encoding && !is_known(encoding)) return name_unknown_encoding(view, encoding, err);
    for (size_t i = 0; encoding && i < sizeof group_encodings / sizeof *group_encodings; i++) {
        if (strcmp(encoding, group_encodings[i].name) != 0) continue;
        if (view->kind != VIEW_GROUP) return malformed(err, "is a dataset, but a %s is a group", encoding);
        view->class_name = encoding;
        if (!group_encodings[i].decode(view, err)) return false;
    }
    return h5q_ok(err) && annotate(view, err);
}

static bool hides_attribute(const char *name) {
    static const char *const names[] = {"encoding-type", "encoding-version", "_index",        "column-order",
                                        "categories",    "h5sparse_format",  "h5sparse_shape"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0) return true;
    return false;
}

static const char *const part_names[] = {"codes", "categories", "values", "mask",
                                         "data",  "indices",    "indptr", NULL};

const convention h5q_anndata_convention = {"AnnData", applies, decode, hides_attribute, part_names};
