/* The cell array "/#subsystem#/MCOS", where a file keeps its objects. The first cell has their directory, and
 * the last has a struct of default values for each class. Those between have the values of properties. */
#include "toolkit/decode/matlab/matlab.h"

#include "core/type/number.h"

#include <inttypes.h>
#include <stdlib.h>

/* A directory takes some 60 bytes for an object. What is parsed of one takes about as much again. */
enum { LARGEST_DIRECTORY = 1 << 28, DIRECTORY_BUDGET = 1 << 30, LONGEST_NAME = 1 << 16 };

struct matlab_memo {
    unsigned file_number;
    h5q_arena arena;
    h5q_object *cells;
    matlab_directory directory;
    h5q_error failure; /* is kept too, so that a bad directory is read only once */
};

void h5q_free_matlab_memo(matlab_memo *memo) {
    if (!memo) return;
    h5q_close_object(memo->cells);
    h5q_arena_free(&memo->arena);
    free(memo);
}

/* ---- Cells ---- */

bool h5q_matlab_list_cells(data_view *view, const h5q_object *variable, cell_list *cells, h5q_error *err) {
    *cells = (cell_list){0};
    if (!h5q_ok(err) || !variable || h5q_matlab_is_empty(variable)) return h5q_ok(err);
    if (!h5q_matlab_is_references(variable))
        return malformed(err, "a property that should be a cell array is none");
    *cells = (cell_list){variable, h5q_view_read_whole(view, variable, H5Q_RAW, err),
                         h5q_describe(variable)->shape->elements};
    return cells->references != NULL;
}

h5q_object *h5q_matlab_open_cell(const data_view *view, cell_list cells, size_t index, h5q_error *err) {
    const uint8_t *element = cells.references + index * h5q_describe(cells.array)->type->size;
    return h5q_view_follow_reference(view, cells.array, element, err);
}

/* One cell of a cell array that has one column, without reading the others. */
static const h5q_object *open_one_cell(data_view *view, const h5q_object *cells, uint64_t index,
                                       h5q_error *err) {
    const h5q_info *info = h5q_describe(cells);
    if (!h5q_matlab_is_references(cells) || info->shape->rank != 2 || info->shape->dims[0] != 1 ||
        index >= info->shape->elements) {
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the subsystem lacks its cell %" PRIu64, index + 1);
        return NULL;
    }
    const h5q_range place[] = {{0, 1, 1, 1}, {index, 1, 1, 1}};
    void *element = h5q_view_allocate(view, 1, info->type->size, err);
    if (!element || h5q_read(cells, place, H5Q_RAW, element, info->type->size, err) != H5Q_OK) return NULL;
    return h5q_view_keep(view, h5q_view_follow_reference(view, cells, element, err), err);
}

/* ---- Objects ---- */

static bool read_directory(data_view *view, matlab_memo *memo, h5q_error *err) {
    memo->cells = h5q_open_object(h5q_describe(view->object)->file, "/#subsystem#/MCOS", err);
    if (err->code == H5Q_NOT_FOUND) return malformed(h5q_clear(err), "the file has no subsystem of objects");
    const h5q_object *first = memo->cells ? open_one_cell(view, memo->cells, 0, err) : NULL;
    if (!first) return false;
    const h5q_info *info = h5q_describe(first);
    if (info->kind != H5Q_DATASET || info->type->native != H5Q_UINT8 ||
        info->shape->elements > LARGEST_DIRECTORY)
        return malformed(err, "the subsystem has no directory of objects that can be read");
    size_t size = info->shape->elements;
    uint8_t *bytes = h5q_arena_alloc(&memo->arena, size, err);
    return bytes && h5q_read(first, NULL, H5Q_UINT8, bytes, size, err) == H5Q_OK &&
           h5q_matlab_parse_directory((h5q_span){bytes, size}, &memo->arena, &memo->directory, err);
}

/* External links lead to other files, and the viewer remembers the last that needed it. */
static const matlab_memo *recall_directory(data_view *view, h5q_error *err) {
    matlab_memo **memo = h5q_matlab_memo_of(view);
    unsigned number = h5q_describe_file(h5q_describe(view->object)->file)->number;
    if (!*memo || (*memo)->file_number != number) {
        h5q_free_matlab_memo(*memo);
        *memo = h5q_alloc(sizeof **memo, err);
        if (!*memo) return NULL;
        **memo = (matlab_memo){.file_number = number, .arena = {.budget = DIRECTORY_BUDGET}};
        read_directory(view, *memo, &(*memo)->failure);
    }
    if (h5q_ok(&(*memo)->failure)) return *memo;
    *err = (*memo)->failure;
    return NULL;
}

bool h5q_matlab_open_object(data_view *view, const h5q_object *variable, matlab_object *object,
                            h5q_error *err) {
    uint32_t words[6];
    enum { WORD_COUNT = sizeof words / sizeof *words };
    const h5q_info *info = variable && h5q_ok(err) ? h5q_describe(variable) : NULL;
    if (!info || info->kind != H5Q_DATASET || info->type->native != H5Q_UINT32 ||
        info->shape->elements != WORD_COUNT ||
        h5q_read(variable, NULL, H5Q_UINT32, words, sizeof words, err) != H5Q_OK ||
        words[0] != MATLAB_HANDLE_MARK)
        return false;
    *object = (matlab_object){.view = view, .memo = recall_directory(view, err)};
    if (object->memo)
        object->instance = h5q_matlab_resolve_handle(&object->memo->directory, words, WORD_COUNT);
    return object->instance != NULL;
}

/* MATLAB makes no links but hard ones, and another kind could lead to a file with another directory. */
const h5q_object *h5q_matlab_field(data_view *view, const h5q_object *structure, const char *name,
                                   h5q_error *err) {
    if (!structure || !h5q_ok(err) || h5q_describe(structure)->kind != H5Q_GROUP) return NULL;
    const h5q_object *field = h5q_view_keep(view, h5q_open_relative(structure, name, err), err);
    if (err->code == H5Q_NOT_FOUND) h5q_clear(err);
    return field && h5q_describe(field)->file == h5q_describe(structure)->file ? field : NULL;
}

const h5q_object *h5q_matlab_property(const matlab_object *object, const char *name, h5q_error *err) {
    if (!h5q_ok(err)) return NULL;
    const h5q_object *cells = object->memo->cells;
    uint64_t cell;
    if (h5q_matlab_find_property(&object->memo->directory, object->instance, name, &cell))
        return open_one_cell(object->view, cells, cell, err);
    const h5q_object *classes =
        open_one_cell(object->view, cells, h5q_describe(cells)->shape->elements - 1, err);
    const h5q_object *defaults =
        classes ? open_one_cell(object->view, classes, object->instance->class_id, err) : NULL;
    return h5q_matlab_field(object->view, defaults, name, err);
}

/* ---- Small values ---- */

bool h5q_matlab_read_number(const h5q_object *variable, const char *what, double *number, h5q_error *err) {
    if (!h5q_ok(err)) return false;
    const h5q_info *info = variable ? h5q_describe(variable) : NULL;
    if (!info || info->kind != H5Q_DATASET || info->shape->elements != 1)
        return malformed(err, "%s is not one number", what);
    /* A datetime keeps the digits that a double has no room for in an imaginary part. */
    double halves[2];
    const h5q_type *type = info->type;
    bool is_pair = type->type_class == H5Q_COMPOUND && type->size == sizeof halves &&
                   type->member_count == 2 && type->members[0].type->is_native &&
                   type->members[0].type->native == H5Q_FLOAT64 && type->members[1].type->is_native &&
                   type->members[1].type->native == H5Q_FLOAT64;
    if (!is_pair) return h5q_read(variable, NULL, H5Q_FLOAT64, number, sizeof *number, err) == H5Q_OK;
    if (h5q_read(variable, NULL, H5Q_RAW, halves, sizeof halves, err) != H5Q_OK) return false;
    *number = halves[0] + halves[1];
    return true;
}

const char *h5q_matlab_read_text(data_view *view, const h5q_object *variable, h5q_error *err) {
    if (!h5q_ok(err)) return NULL;
    if (!variable || h5q_matlab_is_empty(variable)) return "";
    /* Any other class could lead back to the object that is being decoded. */
    const char *class_name = h5q_try_text_attribute(view, variable, "MATLAB_class");
    bool is_text = class_name && strcmp(class_name, "char") == 0;
    data_view *text = is_text ? h5q_open_part_view(view, variable, view->path, err) : NULL;
    char *kept = NULL;
    if (text && text->kind == VIEW_ARRAY && text->shape.elements == 1 && text->type->size <= LONGEST_NAME)
        kept = h5q_view_allocate(view, text->type->size + 1, 1, err);
    if (kept)
        h5q_read(text->array, NULL, H5Q_RAW, kept, text->type->size, err);
    else
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "a name is not one row of characters");
    h5q_close_view(text);
    return h5q_ok(err) ? kept : NULL;
}

const char **h5q_matlab_read_texts(data_view *view, cell_list cells, h5q_error *err) {
    const char **texts = h5q_ok(err) ? h5q_view_allocate(view, cells.count, sizeof *texts, err) : NULL;
    for (size_t i = 0; texts && i < cells.count && h5q_check_held_size(view->recipe->arena.used, err); i++) {
        h5q_object *cell = h5q_matlab_open_cell(view, cells, i, err);
        texts[i] = h5q_matlab_read_text(view, cell, err);
        h5q_close_object(cell);
    }
    return h5q_ok(err) ? texts : NULL;
}
