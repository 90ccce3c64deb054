/* The count matrices of 10x Genomics' Cell Ranger: a group with a sparse matrix that has a row for each
 * feature and a column for each of the `barcodes`. Before version 3 the features are `genes` and
 * `gene_names`; from then on they are the columns of the group `features`. No attribute marks these, so their
 * links do. */
#include "toolkit/decode/sparse.h"

#include <string.h>

static const char *const part_names[] = {"data", "indices", "indptr", "shape", NULL};

static bool is_matrix(const h5q_object *group) {
    if (!group || !has_link(group, "barcodes")) return false;
    for (const char *const *name = part_names; *name; name++)
        if (!has_link(group, *name)) return false;
    return true;
}

static bool is_feature_table(data_view *view) {
    h5q_error ignored;
    return strcmp(own_name(view), "features") == 0 && has_link(view->object, "id") &&
           is_matrix(try_path(view, parent_path(view, h5q_clear(&ignored))));
}

static bool label_with(data_view *view, unsigned axis, const char *name, const char *link, h5q_error *err) {
    return !has_link(view->object, link) || label_matrix(view, axis, name, child_path(view, link, err), err);
}

static bool decode_matrix(data_view *view, h5q_error *err) {
    sparse_matrix matrix = {.line_axis = 1};
    matrix.data = open_part(view, "data", err);
    matrix.indices = open_part(view, "indices", err);
    matrix.pointers = open_part(view, "indptr", err);
    uint64_t dims[2];
    if (!read_matrix_shape(open_part(view, "shape", err), dims, err) ||
        !view_as_sparse(view, matrix, dims, err))
        return false;
    view->class_name = "csc_matrix";
    bool is_old = has_link(view->object, "genes");
    return label_with(view, 0, "feature", is_old ? "genes" : "features/id", err) &&
           label_with(view, 1, "barcode", "barcodes", err) &&
           label_with(view, 0, "name", is_old ? "gene_names" : "features/name", err);
}

static bool is_column(const data_view *view, const char *name) {
    if (strcmp(name, "id") == 0 || strcmp(name, "_all_tag_keys") == 0) return false;
    h5q_object *object = h5q_open_relative(view->object, name, NULL);
    const h5q_shape *shape = object ? h5q_describe(object)->shape : NULL;
    /* A link that cannot be opened stays a column, so that reading the table reports it. */
    bool fits = !object || (shape && shape->rank == 1 && shape->elements == view->shape.elements);
    h5q_close_object(object);
    return fits;
}

static bool decode_features(data_view *view, h5q_error *err) {
    const h5q_object *ids = open_part(view, "id", err);
    if (!ids || !set_shape(view, &h5q_describe(ids)->shape->elements, 1, err) || !list_links(view, err))
        return false;
    const char **names = view_allocate(view, view->member_count + 1, sizeof *names, err);
    if (!names) return false;
    size_t count = 0;
    names[count++] = "id";
    for (size_t i = 0; i < view->member_count; i++)
        if (is_column(view, view->member_names[i])) names[count++] = view->member_names[i];
    view->kind = VIEW_TABLE;
    view->member_names = names;
    view->member_count = count;
    view->class_name = "table";
    return true;
}

static bool applies(data_view *view) {
    return view->kind == VIEW_GROUP && (is_matrix(view->object) || is_feature_table(view));
}

static bool decode(data_view *view, h5q_error *err) {
    return is_matrix(view->object) ? decode_matrix(view, err) : decode_features(view, err);
}

const convention tenx_convention = {
    .name = "10x", .applies = applies, .decode = decode, .part_names = part_names};
