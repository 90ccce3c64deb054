/* The parts from which the modules of conventions build views. */
#include "toolkit/decode/convention.h"

#include "core/base/checked.h"
#include "core/model/path_names.h"
#include "core/type/number.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What a view reads whole, such as the labels of categories, and the longest string that it joins. */
enum { LARGEST_WHOLE_READ = 1 << 30, LONGEST_JOINED_TEXT = 1 << 28 };

/* ---- Recipes ---- */

void h5q_take_values_from(data_view *view, const h5q_object *array) {
    const h5q_info *info = h5q_describe(array);
    view->kind = VIEW_ARRAY;
    h5q_take_snapshot(array, &view->recipe->snapshot);
    view->shape = view->recipe->snapshot.shape;
    view->type = view->recipe->arranged_type = info->type;
    view->source = view->recipe->stored = array;
    for (unsigned d = 0; d < info->shape->rank; d++) view->recipe->stored_axes[d] = d;
}

bool h5q_view_set_shape(data_view *view, const uint64_t *dims, unsigned rank, h5q_error *err) {
    uint64_t elements = h5q_product(dims, rank);
    if (elements > INT64_MAX) return malformed(err, "its shape has more elements than 63 bits can count");
    uint64_t *own = h5q_view_allocate(view, rank, sizeof *own, err);
    if (!own) return false;
    for (unsigned d = 0; d < rank; d++) own[d] = dims[d];
    view->shape = (h5q_shape){.rank = rank, .dims = own, .max_dims = own, .elements = elements};
    return true;
}

const h5q_type *h5q_new_text_type(data_view *view, size_t size, h5q_error *err) {
    h5q_type *type = h5q_view_allocate(view, 1, sizeof *type, err);
    if (!type) return NULL;
    *type = (h5q_type){.type_class = H5Q_STRING,
                       .size = size,
                       .address = H5Q_NO_ADDRESS,
                       .is_utf8 = true,
                       .padding = H5Q_NULL_PADDED};
    return type;
}

bool h5q_join_characters(data_view *view, unsigned text_axis, h5q_error *err) {
    view_recipe *recipe = view->recipe;
    uint64_t length = view->shape.dims[text_axis];
    if (length > LONGEST_JOINED_TEXT)
        return h5q_fail(err, H5Q_LIMIT, H5Q_NO_ADDRESS, "a string of %" PRIu64 " characters is too long",
                        length);
    recipe->arrange = h5q_rearrange;
    recipe->text_axis = (int)text_axis;
    view->type = recipe->arranged_type = h5q_new_text_type(view, h5q_max(length, 1) * view->type->size, err);
    return view->type != NULL;
}

void h5q_view_add_step(data_view *view, view_step step) {
    view_recipe *recipe = view->recipe;
    assert(recipe->step_count < MOST_STEPS);
    step.from = view->type;
    recipe->steps[recipe->step_count++] = step;
    view->type = step.to;
}

static bool run_boolean_step(const view_step *step, const void *in, void *out, uint8_t *missing, size_t count,
                             h5q_error *err) {
    (void)missing, (void)err;
    /* What is out of range becomes the nearest that fits, and so stays other than 0. */
    int8_t *flags = out;
    h5q_convert(step->from, in, step->from->size, count, H5Q_INT8, flags, NULL);
    for (size_t i = 0; i < count; i++) flags[i] = (int8_t)(flags[i] != 0);
    return true;
}

void h5q_add_boolean_step(data_view *view) {
#define BYTE_FIELDS                                                                                          \
    .size = 1, .address = H5Q_NO_ADDRESS, .native = H5Q_INT8, .is_native = true, .is_signed = true,          \
    .precision = 8
    static const int8_t values[] = {0, 1};
    static const h5q_member members[] = {{.name = "FALSE", .value = &values[0]},
                                         {.name = "TRUE", .value = &values[1]}};
    static const h5q_type byte = {.type_class = H5Q_INTEGER, BYTE_FIELDS};
    static const h5q_type boolean = {
        .type_class = H5Q_ENUM, BYTE_FIELDS, .base = &byte, .member_count = 2, .members = members};
#undef BYTE_FIELDS
    h5q_view_add_step(view, (view_step){.run = run_boolean_step, .to = &boolean});
}

static bool run_field_step(const view_step *step, const void *in, void *out, uint8_t *missing, size_t count,
                           h5q_error *err) {
    (void)missing, (void)err;
    const h5q_member *field = step->state;
    size_t size = field->type->size;
    h5q_copy_spaced((const uint8_t *)in + field->offset, step->from->size, out, size, size, count);
    return true;
}

void h5q_view_as_field(data_view *view, size_t index) {
    const h5q_member *field = &view->type->members[index];
    h5q_view_add_step(view, (view_step){.run = run_field_step, .state = field, .to = field->type});
}

bool h5q_label_matrix(data_view *view, unsigned axis, const char *name, const char *path, h5q_error *err) {
    static const unsigned axes[] = {0, 1};
    view_coordinate *all = h5q_view_allocate(view, view->coordinate_count + 1, sizeof *all, err);
    if (!all || !path) return false;
    for (size_t i = 0; i < view->coordinate_count; i++) all[i] = view->coordinates[i];
    all[view->coordinate_count++] = (view_coordinate){
        .name = name, .path = path, .rank = 1, .axes = &axes[axis], .is_in_viewed_file = true};
    view->coordinates = all;
    if (!view->dimension_names[axis]) view->dimension_names[axis] = name;
    view->is_labelled_matrix = view->dimension_names[0] && view->dimension_names[1];
    return true;
}

/* ---- Memory and objects ---- */

void *h5q_view_allocate(data_view *view, uint64_t count, size_t size, h5q_error *err) {
    return h5q_arena_array(&view->recipe->arena, h5q_max(count, 1), size, err);
}

const char *h5q_view_format(data_view *view, h5q_error *err, const char *format, ...) {
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = h5q_view_allocate(view, size, 1, err);
    if (!text) return NULL;
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

bool h5q_view_add_warning(data_view *view, h5q_error *err, const char *format, ...) {
    char clause[sizeof err->what];
    va_list args;
    va_start(args, format);
    vsnprintf(clause, sizeof clause, format, args);
    va_end(args);
    const char *earlier = view->warning;
    view->warning = h5q_view_format(view, err, "%s%s%s", earlier ? earlier : "", earlier ? "; " : "", clause);
    return view->warning != NULL;
}

const h5q_object *h5q_view_keep(data_view *view, h5q_object *object, h5q_error *err) {
    h5q_object **place = object ? h5q_vector_push(&view->recipe->objects, sizeof(void *), err) : NULL;
    if (place) return *place = object;
    h5q_close_object(object);
    return NULL;
}

const char *h5q_view_child_path(data_view *view, const char *name, h5q_error *err) {
    return h5q_view_format(view, err, "%s/%s", strcmp(view->path, "/") == 0 ? "" : view->path, name);
}

const char *h5q_view_name(const data_view *view) {
    return h5q_last_name(view->path);
}

const char *h5q_view_parent_path(data_view *view, h5q_error *err) {
    int with_slash = (int)(h5q_view_name(view) - view->path);
    return h5q_view_format(view, err, "%.*s", with_slash > 1 ? with_slash - 1 : 1, view->path);
}

bool h5q_link_resolves(const h5q_object *group, const char *name) {
    h5q_object *object = h5q_open_relative(group, name, NULL);
    bool exists = object != NULL;
    h5q_close_object(object);
    return exists;
}

const h5q_object *h5q_view_open_part(data_view *view, const char *name, h5q_error *err) {
    if (!h5q_ok(err)) return NULL;
    const h5q_object *part = h5q_view_keep(view, h5q_open_relative(view->object, name, err), err);
    if (part && h5q_describe(part)->kind == H5Q_DATASET) return part;
    if (part || err->code == H5Q_NOT_FOUND)
        h5q_set_error(h5q_clear(err), H5Q_INVALID, H5Q_NO_ADDRESS, "%s needs a dataset '%s' in this group",
                      view->convention, name);
    return NULL;
}

h5q_heap *h5q_view_heap(const data_view *view, h5q_error *err) {
    view_recipe *recipe = view->recipe;
    if (!recipe->heap) recipe->heap = h5q_open_heap(h5q_describe(view->object)->file, err);
    return recipe->heap;
}

h5q_object *h5q_view_follow_reference(const data_view *view, const h5q_object *array, const void *element,
                                      h5q_error *err) {
    h5q_heap *heap = h5q_view_heap(view, err);
    if (!heap) return NULL;
    const h5q_reference *reference =
        h5q_fetch_reference(heap, array, h5q_describe(array)->type, element, err);
    return reference ? h5q_open_reference(array, reference, err) : NULL;
}

static void *allocate_for(data_view *view, const h5q_object *array, size_t element_size, h5q_error *err) {
    if (!array || !h5q_ok(err)) return NULL;
    uint64_t elements = h5q_describe(array)->shape->elements;
    if (h5q_mul(elements, element_size) <= LARGEST_WHOLE_READ)
        return h5q_view_allocate(view, elements, element_size, err);
    h5q_set_error(err, H5Q_LIMIT, H5Q_NO_ADDRESS, "%" PRIu64 " elements are too many to hold", elements);
    return NULL;
}

bool h5q_check_held_size(uint64_t bytes, h5q_error *err) {
    return h5q_ok(err) && (bytes <= LARGEST_WHOLE_READ ||
                           h5q_fail(err, H5Q_LIMIT, H5Q_NO_ADDRESS, "it is too large to hold"));
}

void *h5q_view_read_whole(data_view *view, const h5q_object *array, h5q_native as, h5q_error *err) {
    const h5q_info *info = h5q_describe(array);
    size_t size = as == H5Q_RAW ? info->type->size : h5q_native_type(as)->size;
    void *values = allocate_for(view, array, size, err);
    return values && h5q_read(array, NULL, as, values, info->shape->elements * size, err) == H5Q_OK ? values
                                                                                                    : NULL;
}

/* ---- Attributes ---- */

static size_t index_of_attribute(const data_view *view, const char *name) {
    const h5q_list *attributes = view->recipe->attributes;
    size_t count = h5q_list_count(attributes);
    for (size_t i = 0; i < count; i++)
        if (strcmp(h5q_list_entry(attributes, i)->name, name) == 0) return i;
    return SIZE_MAX;
}

bool h5q_view_has_attribute(const data_view *view, const char *name) {
    return index_of_attribute(view, name) != SIZE_MAX;
}

const h5q_object *h5q_view_find_attribute(data_view *view, const char *name, h5q_error *err) {
    size_t index = index_of_attribute(view, name);
    if (index == SIZE_MAX || !h5q_ok(err)) return NULL;
    return h5q_view_keep(view, h5q_list_open(view->recipe->attributes, index, err), err);
}

const char **h5q_view_read_strings(data_view *view, const h5q_object *array, h5q_error *err) {
    const char **strings = allocate_for(view, array, sizeof *strings, err);
    if (!strings) return NULL;
    const h5q_info *info = h5q_describe(array);
    size_t count = info->shape->elements;
    if (!count) return strings;
    const void *elements = h5q_view_read_whole(view, array, H5Q_RAW, err);
    h5q_text *texts = allocate_for(view, array, sizeof *texts, err);
    h5q_heap *heap = texts ? h5q_view_heap(view, err) : NULL;
    if (heap) h5q_fetch_strings(heap, array, info->type, elements, info->type->size, count, texts, err);
    for (size_t i = 0; heap && h5q_ok(err) && i < count; i++)
        strings[i] = h5q_arena_copy(&view->recipe->arena, texts[i].bytes, texts[i].length, err);
    return h5q_ok(err) ? strings : NULL;
}

/* netCDF stores an empty string as an attribute with no elements. */
const char *h5q_view_text_attribute(data_view *view, const char *name, h5q_error *err) {
    const h5q_object *attribute = h5q_view_find_attribute(view, name, err);
    if (!attribute) return NULL;
    const h5q_info *info = h5q_describe(attribute);
    if (info->type->type_class != H5Q_STRING || info->shape->elements > 1) {
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the attribute %s is not one string", name);
        return NULL;
    }
    const char **strings = h5q_view_read_strings(view, attribute, err);
    if (!strings) return NULL;
    return info->shape->elements ? strings[0] : "";
}

const char *h5q_try_text_attribute(data_view *view, const h5q_object *owner, const char *name) {
    h5q_error ignored;
    char *text = owner ? h5q_read_string_attribute(owner, name, NULL) : NULL;
    const char *kept = text ? h5q_view_format(view, h5q_clear(&ignored), "%s", text) : NULL;
    free(text);
    return kept;
}
