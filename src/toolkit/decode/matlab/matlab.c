/* MATLAB's MAT-files of version 7.3. Every variable has the attribute MATLAB_class, and its dimensions in
 * reverse, since MATLAB's arrays are in column-major order.
 *
 *   numbers, logical  a dataset; complex numbers are a compound of "real" and "imag"
 *   char              a dataset of UTF-16, with a string in each of MATLAB's rows
 *   cell              a dataset of references into the group "#refs#"
 *   struct            a group; in an array of structs each field is a dataset of references, with no class
 *   sparse            a group with `data`, `ir` and `jc`; MATLAB_sparse is the number of rows
 *   empty             a dataset that holds the dimensions, and has MATLAB_empty
 *
 * A variable of any other class is a handle: numbers that point into "#subsystem#". */
#include "toolkit/decode/matlab/matlab.h"

#include "toolkit/decode/sparse.h"
#include "toolkit/decode/text_steps.h"

#include "core/base/checked.h"
#include "core/model/object.h"
#include "core/select/ordinal.h"
#include "core/type/number.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    h5q_native native;
} number_classes[] = {
    {"double", H5Q_FLOAT64}, {"single", H5Q_FLOAT32}, {"logical", H5Q_UINT8},
    {"int8", H5Q_INT8},      {"int16", H5Q_INT16},    {"int32", H5Q_INT32},
    {"int64", H5Q_INT64},    {"uint8", H5Q_UINT8},    {"uint16", H5Q_UINT16},
    {"uint32", H5Q_UINT32},  {"uint64", H5Q_UINT64},  {"canonical empty", H5Q_FLOAT64},
};

static bool is_of_class(const data_view *view, const char *name) {
    return strcmp(view->class_name, name) == 0;
}

/* NULL for any other class. */
static const h5q_type *type_of_class(const data_view *view) {
    for (size_t i = 0; i < sizeof number_classes / sizeof *number_classes; i++)
        if (is_of_class(view, number_classes[i].name)) return h5q_native_type(number_classes[i].native);
    return NULL;
}

/* Give the view the reverse of a stored shape, without the stored dimension `left_out`. */
static bool reverse_shape(data_view *view, const h5q_shape *stored, int left_out, h5q_error *err) {
    if (stored->is_null) return malformed(err, "has a null dataspace, which MATLAB does not write");
    uint64_t dims[H5Q_MAX_RANK];
    unsigned rank = 0;
    for (unsigned axis = stored->rank; axis--;) {
        if ((int)axis == left_out) continue;
        view->recipe->stored_axes[rank] = axis;
        dims[rank++] = stored->dims[axis];
    }
    return h5q_view_set_shape(view, dims, rank, err);
}

/* ---- Numbers ---- */

/* The halves are renamed as h5py names them, by which all of h5quill knows a complex number. */
static bool interpret_elements(data_view *view, h5q_error *err) {
    const h5q_type *stored = view->type;
    if (h5q_is_number(stored)) {
        if (is_of_class(view, "logical")) h5q_add_boolean_step(view);
        return true;
    }
    bool is_complex = stored->type_class == H5Q_COMPOUND && stored->member_count == 2 &&
                      strcmp(stored->members[0].name, "real") == 0 &&
                      strcmp(stored->members[1].name, "imag") == 0 &&
                      h5q_is_number(stored->members[0].type) && h5q_is_number(stored->members[1].type);
    if (!is_complex)
        return malformed(err, "is of the MATLAB class %s, but holds no numbers", view->class_name);
    h5q_type *type = h5q_view_allocate(view, 1, sizeof *type, err);
    h5q_member *halves = h5q_view_allocate(view, 2, sizeof *halves, err);
    if (!type || !halves) return false;
    memcpy(halves, stored->members, 2 * sizeof *halves);
    halves[0].name = "r";
    halves[1].name = "i";
    *type = *stored;
    type->members = halves;
    view->type = type;
    return true;
}

static bool decode_numbers(data_view *view, h5q_error *err) {
    const h5q_shape *stored = h5q_describe(view->recipe->stored)->shape;
    if (!reverse_shape(view, stored, NO_AXIS, err)) return false;
    view->is_transposed = stored->rank > 1;
    if (view->is_transposed) view->recipe->arrange = h5q_rearrange;
    if (stored->elements > 1 && !view->change)
        view->change = "has its dimensions in the reverse of MATLAB's order";
    if (is_of_class(view, "logical")) view->change = "holds MATLAB's logicals";
    return interpret_elements(view, err);
}

static bool decode_sparse(data_view *view, h5q_error *err) {
    sparse_matrix matrix = {.pointers = h5q_view_open_part(view, "jc", err), .line_axis = 1};
    if (h5q_link_resolves(view->object, "data")) {
        matrix.data = h5q_view_open_part(view, "data", err);
        matrix.indices = h5q_view_open_part(view, "ir", err);
    }
    uint64_t dims[2];
    if (!h5q_ok(err) ||
        h5q_read_number_attribute(view->object, "MATLAB_sparse", H5Q_UINT64, &dims[0], err) != H5Q_OK)
        return false;
    dims[1] = h5q_max(h5q_describe(matrix.pointers)->shape->elements, 1) - 1;
    if (!h5q_view_as_sparse(view, matrix, dims, err) || !interpret_elements(view, err)) return false;
    view->class_name = "sparse";
    return true;
}

/* ---- Text ---- */

/* A matrix of one row is one string, and any other has one for each row. */
static bool decode_text(data_view *view, h5q_error *err) {
    const h5q_info *stored = h5q_describe(view->object);
    size_t unit = stored->type->size;
    if (stored->type->type_class != H5Q_INTEGER || (unit != 1 && unit != 2 && unit != 4) ||
        !stored->shape->rank)
        return malformed(err, "is of the MATLAB class char, but holds no characters");
    unsigned text_axis = stored->shape->rank > 1 ? stored->shape->rank - 2 : 0;
    if (!h5q_join_characters(view, text_axis, err) ||
        !reverse_shape(view, stored->shape, (int)text_axis, err))
        return false;
    if (view->shape.rank == 1 && view->shape.elements == 1) view->shape.rank = 0;
    view->pads_rank = false;
    view->change = "is MATLAB's text";
    if (unit == 1) return true;
    bool is_big = stored->type->order == H5Q_BIG_ENDIAN;
    const char *encoding = is_big ? "UTF-16BE" : "UTF-16LE";
    if (unit == 4) encoding = is_big ? "UTF-32BE" : "UTF-32LE";
    return h5q_add_utf8_step(view, encoding, unit, err);
}

/* ---- Cells and structs ---- */

/* Open what the element of a dataset of references leads to, whose ordinal in the `array` view is given. */
static data_view *open_referred(const data_view *array, const h5q_object *references, uint64_t ordinal,
                                const char *path, h5q_error *err) {
    const h5q_info *info = h5q_describe(references);
    unsigned rank = array->shape.rank;
    uint64_t place[H5Q_MAX_RANK];
    h5q_range ranges[H5Q_MAX_RANK];
    h5q_coordinates_in(array->shape.dims, rank, ordinal, place);
    for (unsigned d = 0; d < rank; d++) ranges[rank - 1 - d] = (h5q_range){place[d], 1, 1, 1};
    void *element = path ? h5q_alloc(info->type->size, err) : NULL;
    h5q_object *object = NULL;
    if (element && h5q_read(references, ranges, H5Q_RAW, element, info->type->size, err) == H5Q_OK)
        object = h5q_view_follow_reference(array, references, element, err);
    free(element);
    return h5q_open_owning_view(array->recipe->viewer, object, path, err);
}

/* MATLAB's own notation, with one index from 1 in column-major order. */
static size_t linear_index(const data_view *array, uint64_t ordinal) {
    uint64_t place[H5Q_MAX_RANK], index = 0;
    h5q_coordinates_in(array->shape.dims, array->shape.rank, ordinal, place);
    for (unsigned d = array->shape.rank; d--;) index = index * array->shape.dims[d] + place[d];
    return index + 1;
}

static data_view *open_cell(const data_view *cells, size_t index, h5q_error *err) {
    char *path = h5q_format(err, "%s{%zu}", cells->path, linear_index(cells, index));
    data_view *cell = open_referred(cells, cells->object, index, path, err);
    free(path);
    return cell;
}

bool h5q_matlab_is_references(const h5q_object *object) {
    const h5q_info *info = h5q_describe(object);
    return info->kind == H5Q_DATASET && info->type->type_class == H5Q_REFERENCE;
}

static bool view_as_cells(data_view *view, const h5q_object *references, h5q_error *err) {
    if (!h5q_matlab_is_references(references))
        return malformed(err, "is a MATLAB cell array, but holds no references");
    if (!reverse_shape(view, h5q_describe(references)->shape, NO_AXIS, err)) return false;
    view->kind = VIEW_CELLS;
    view->member_count = view->shape.elements;
    view->member_names = NULL;
    view->recipe->open_member = open_cell;
    view->change = "holds references to MATLAB's cells or structs";
    return true;
}

typedef struct {
    const data_view *array;
    uint64_t ordinal;
} struct_element;

static data_view *open_field(const data_view *one, size_t index, h5q_error *err) {
    const struct_element *element = one->recipe->members;
    const struct_fields *fields = element->array->recipe->members;
    char *path = h5q_format(err, "%s/%s", one->path, fields->names[index]);
    data_view *field = open_referred(element->array, fields->references[index], element->ordinal, path, err);
    free(path);
    return field;
}

static data_view *open_struct(const data_view *array, size_t index, h5q_error *err) {
    const struct_fields *fields = array->recipe->members;
    char *path = h5q_format(err, "%s(%zu)", array->path, linear_index(array, index));
    data_view *one = path ? h5q_open_empty_view(array, path, err) : NULL;
    free(path);
    struct_element *element = one ? h5q_view_allocate(one, 1, sizeof *element, err) : NULL;
    if (!element) {
        h5q_close_view(one);
        return NULL;
    }
    *element = (struct_element){array, index};
    one->member_count = fields->count;
    one->member_names = fields->names;
    one->recipe->members = element;
    one->recipe->open_member = open_field;
    return one;
}

/* MATLAB_fields has each name as a sequence of characters. It may be absent, and the links then give the
 * order. */
static bool order_fields(data_view *view, h5q_error *err) {
    const h5q_object *attribute = h5q_view_find_attribute(view, "MATLAB_fields", err);
    if (!attribute) return h5q_ok(err);
    const h5q_info *info = h5q_describe(attribute);
    const h5q_type *type = info->type;
    if (type->type_class != H5Q_SEQUENCE || type->base->size != 1 ||
        info->shape->elements != view->member_count)
        return true;
    const uint8_t *elements = h5q_view_read_whole(view, attribute, H5Q_RAW, err);
    const char **names = h5q_view_allocate(view, view->member_count, sizeof *names, err);
    h5q_heap *heap = elements && names ? h5q_view_heap(view, err) : NULL;
    for (size_t i = 0; heap && i < view->member_count; i++) {
        const void *bytes;
        size_t length;
        if (h5q_fetch(heap, attribute, type, elements + i * type->size, &bytes, &length, err) != H5Q_OK)
            return false;
        names[i] = h5q_arena_copy(&view->recipe->arena, length ? bytes : "", length, err);
    }
    view->member_names = names;
    return h5q_ok(err);
}

static bool is_struct_array(data_view *view) {
    h5q_object *first = view->member_count ? h5q_list_open(view->recipe->links, 0, NULL) : NULL;
    bool is_array =
        first && h5q_matlab_is_references(first) && !h5q_try_text_attribute(view, first, "MATLAB_class");
    h5q_close_object(first);
    return is_array;
}

static bool decode_struct(data_view *view, h5q_error *err) {
    if (!h5q_view_list_links(view, err) || !order_fields(view, err)) return false;
    view->change = "is a MATLAB struct";
    if (!is_struct_array(view)) return true;
    struct_fields *fields = h5q_view_allocate(view, 1, sizeof *fields, err);
    const h5q_object **references = h5q_view_allocate(view, view->member_count, sizeof(void *), err);
    if (!fields || !references) return false;
    *fields = (struct_fields){view->member_count, view->member_names, references};
    for (size_t i = 0; i < fields->count; i++) {
        references[i] = h5q_view_open_part(view, fields->names[i], err);
        if (!references[i]) return false;
        const h5q_shape *own = h5q_describe(references[i])->shape,
                        *first = h5q_describe(references[0])->shape;
        if (!h5q_matlab_is_references(references[i]) || !h5q_is_same_shape(own, first))
            return malformed(err, "the field %s does not fit the others of its array of structs",
                             fields->names[i]);
    }
    if (!view_as_cells(view, references[0], err)) return false;
    view->recipe->members = fields;
    view->recipe->open_member = open_struct;
    view->recipe->tabulate = h5q_matlab_tabulate_structs;
    return true;
}

/* ---- Empty arrays ---- */

static bool arrange_zeros(const void *context, const h5q_block *block, h5q_error *err) {
    const data_view *view = context;
    (void)err;
    memset(block->values, 0, block->count * view->recipe->arranged_type->size);
    return true;
}

static data_view *open_bare_struct(const data_view *array, size_t index, h5q_error *err) {
    (void)index;
    return h5q_open_empty_view(array, array->path, err);
}

bool h5q_matlab_is_empty(const h5q_object *variable) {
    uint64_t flag = 0;
    return h5q_read_number_attribute(variable, "MATLAB_empty", H5Q_UINT64, &flag, NULL) == H5Q_OK && flag;
}

static bool read_empty_shape(data_view *view, uint64_t most_elements, h5q_error *err) {
    uint64_t dims[H5Q_MAX_RANK];
    uint64_t rank = view->shape.elements;
    if (view->kind != VIEW_ARRAY || view->type->type_class != H5Q_INTEGER || !rank || rank > H5Q_MAX_RANK)
        return malformed(err, "is marked MATLAB_empty, but holds no dimensions");
    return h5q_read(view->recipe->stored, NULL, H5Q_UINT64, dims, sizeof dims, err) == H5Q_OK &&
           h5q_view_set_shape(view, dims, (unsigned)rank, err) &&
           (view->shape.elements <= most_elements ||
            malformed(err, "is marked MATLAB_empty, but none of its dimensions is 0"));
}

/* An array of structs that have no fields counts as empty too, whatever its dimensions. */
static bool decode_empty(data_view *view, h5q_error *err) {
    enum { MOST_BARE_STRUCTS = 1 << 20 };
    bool is_struct = is_of_class(view, "struct");
    if (!read_empty_shape(view, is_struct ? MOST_BARE_STRUCTS : 0, err)) return false;
    view->change = "is empty, and holds its dimensions";
    if (is_struct || is_of_class(view, "cell")) {
        view->kind = VIEW_CELLS;
        view->member_count = view->shape.elements;
        view->recipe->open_member = open_bare_struct;
        return true;
    }
    bool is_text = is_of_class(view, "char");
    view->recipe->arrange = arrange_zeros;
    view->type = view->recipe->arranged_type =
        is_text ? h5q_new_text_type(view, 1, err) : type_of_class(view);
    if (is_text) return view->type && h5q_view_set_shape(view, NULL, 0, err);
    return interpret_elements(view, err);
}

bool h5q_matlab_view_numbers(data_view *view, const h5q_object *variable, h5q_error *err) {
    if (variable && h5q_describe(variable)->kind != H5Q_DATASET) return malformed(err, "it holds no numbers");
    if (variable) h5q_take_values_from(view, variable);
    if (variable && !h5q_matlab_is_empty(variable)) return decode_numbers(view, err);
    bool has_shape =
        variable ? read_empty_shape(view, 0, err) : h5q_view_set_shape(view, (uint64_t[]){0, 0}, 2, err);
    view->recipe->arrange = arrange_zeros;
    view->type = view->recipe->arranged_type = h5q_native_type(H5Q_FLOAT64);
    return has_shape;
}

/* ---- The convention ---- */

static bool is_bookkeeping(const data_view *view) {
    return strcmp(view->path, "/#refs#") == 0 || strcmp(view->path, "/#subsystem#") == 0;
}

static bool applies(data_view *view) {
    return h5q_view_has_attribute(view, "MATLAB_class") || is_bookkeeping(view);
}

static bool decode(data_view *view, h5q_error *err) {
    view->is_internal = is_bookkeeping(view);
    view->class_name = h5q_view_text_attribute(view, "MATLAB_class", err);
    if (!view->class_name) return h5q_ok(err);
    view->pads_rank = true;
    bool is_group = view->kind == VIEW_GROUP;
    bool is_known = type_of_class(view) || is_of_class(view, "char") || is_of_class(view, "cell") ||
                    is_of_class(view, "struct");
    if ((!is_known || is_of_class(view, "uint32")) && h5q_matlab_decode_object(view, err)) return true;
    if (h5q_ok(err) && !is_known) h5q_matlab_name_undecoded(view, NULL, err);
    if (!h5q_ok(err) || !is_known) return h5q_ok(err);
    uint64_t is_empty = 0;
    if (h5q_view_has_attribute(view, "MATLAB_empty") &&
        h5q_read_number_attribute(view->object, "MATLAB_empty", H5Q_UINT64, &is_empty, err) != H5Q_OK)
        return false;
    if (is_group && h5q_view_has_attribute(view, "MATLAB_sparse")) return decode_sparse(view, err);
    if (is_empty) return decode_empty(view, err);
    if (is_group != is_of_class(view, "struct"))
        return malformed(err, "is a %s, which the MATLAB class %s is not", is_group ? "group" : "dataset",
                         view->class_name);
    if (is_group) return decode_struct(view, err);
    if (is_of_class(view, "cell")) return view_as_cells(view, view->object, err);
    return is_of_class(view, "char") ? decode_text(view, err) : decode_numbers(view, err);
}

static bool hides_attribute(const char *name) {
    return strncmp(name, "MATLAB_", strlen("MATLAB_")) == 0 || strcmp(name, "H5PATH") == 0;
}

static const char *const part_names[] = {"data", "ir", "jc", NULL};

const convention h5q_matlab_convention = {"MATLAB", applies, decode, hides_attribute, part_names};
