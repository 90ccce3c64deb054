/* The Arrow type of each HDF5 datatype. */
#include "core/base/checked.h"
#include "toolkit/arrow/arrow_column.h"
#include "toolkit/text/element.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

static const char *const number_formats[] = {
    [H5Q_INT8] = "c",   [H5Q_INT16] = "s",  [H5Q_INT32] = "i",  [H5Q_INT64] = "l",   [H5Q_UINT8] = "C",
    [H5Q_UINT16] = "S", [H5Q_UINT32] = "I", [H5Q_UINT64] = "L", [H5Q_FLOAT32] = "f", [H5Q_FLOAT64] = "g",
};

/* h5py stores NumPy's datetime64 and timedelta64 as opaque values with such a tag. */
static const struct {
    const char *tag, *format;
} time_formats[] = {
    {"NUMPY:<M8[s]", "tss:"}, {"NUMPY:<M8[ms]", "tsm:"}, {"NUMPY:<M8[us]", "tsu:"}, {"NUMPY:<M8[ns]", "tsn:"},
    {"NUMPY:<m8[s]", "tDs"},  {"NUMPY:<m8[ms]", "tDm"},  {"NUMPY:<m8[us]", "tDu"},  {"NUMPY:<m8[ns]", "tDn"},
};

static void set_layout(arrow_column *column, arrow_layout layout, const char *format) {
    column->layout = layout;
    snprintf(column->format, sizeof column->format, "%s", format);
}

static bool set_sized_layout(arrow_column *column, arrow_layout layout, const char *prefix, uint64_t size,
                             h5q_error *err) {
    if (size > ARROW_MAX_BYTES)
        return h5q_fail(err, H5Q_LIMIT, H5Q_NO_ADDRESS, "one row is larger than Arrow allows");
    column->layout = layout;
    snprintf(column->format, sizeof column->format, "%s:%d", prefix, (int)size);
    return true;
}

static const char *string_format(const arrow_planner *planner) {
    return planner->binary_strings ? "z" : "u";
}

static bool add_children(const arrow_planner *planner, arrow_column *column, size_t count, h5q_error *err) {
    column->children = h5q_arena_array(planner->arena, count, sizeof *column->children, err);
    column->child_count = column->children ? count : 0;
    return column->children != NULL;
}

static void plan_number(arrow_column *column, const h5q_type *type) {
    column->native = type->native == H5Q_LONG_DOUBLE ? H5Q_FLOAT64 : type->native;
    assert(column->native >= H5Q_INT8 && column->native <= H5Q_FLOAT64);
    set_layout(column, ARROW_NUMBER, number_formats[column->native]);
}

static bool plan_enum(const arrow_planner *planner, arrow_column *column, h5q_error *err) {
    const h5q_part *part = column->part;
    if (h5q_is_boolean(part->type)) {
        set_layout(column, ARROW_BOOLEAN, "b");
        return true;
    }
    set_layout(column, ARROW_DICTIONARY, number_formats[H5Q_INT32]);
    column->dictionary = h5q_arena_array(planner->arena, 1, sizeof *column->dictionary, err);
    if (!column->dictionary) return false;
    column->dictionary->name = "";
    set_layout(column->dictionary, ARROW_STRING, string_format(planner));
    return true;
}

static bool plan_opaque(arrow_column *column, const h5q_type *type, h5q_error *err) {
    for (size_t i = 0; i < sizeof time_formats / sizeof *time_formats; i++) {
        if (type->size != sizeof(int64_t) || !type->tag || strcmp(type->tag, time_formats[i].tag) != 0)
            continue;
        set_layout(column, ARROW_TIME, time_formats[i].format);
        return true;
    }
    return set_sized_layout(column, ARROW_OPAQUE, "w", type->size, err);
}

static bool plan_struct(const arrow_planner *planner, arrow_column *column, h5q_error *err) {
    const h5q_part *part = column->part;
    set_layout(column, ARROW_STRUCT, "+s");
    if (!add_children(planner, column, part->child_count, err)) return false;
    for (size_t i = 0; i < part->child_count; i++) {
        const h5q_part *member = &part->children[i];
        if (!h5q_arrow_plan_column(planner, &column->children[i], member->name,
                                   (arrow_stored){.part = member}, err))
            return false;
        column->children[i].offset = member->offset;
    }
    return true;
}

static bool plan_element(const arrow_planner *planner, arrow_column *column, h5q_error *err) {
    const h5q_part *part = column->part;
    const h5q_type *type = part->type;
    switch (type->type_class) {
    case H5Q_INTEGER:
    case H5Q_FLOAT:
    case H5Q_TIME:
    case H5Q_BITFIELD: plan_number(column, type); return true;
    case H5Q_STRING: set_layout(column, ARROW_STRING, string_format(planner)); return true;
    case H5Q_ENUM: return plan_enum(planner, column, err);
    case H5Q_OPAQUE: return plan_opaque(column, type, err);
    case H5Q_COMPOUND:
    case H5Q_COMPLEX: return plan_struct(planner, column, err);
    case H5Q_ARRAY: {
        arrow_stored items = {part->children, type->rank, type->dims, type->base->size};
        return h5q_arrow_plan_column(planner, column, column->name, items, err);
    }
    case H5Q_SEQUENCE:
        set_layout(column, ARROW_LIST, "+l");
        column->item_stride = type->base->size;
        return add_children(planner, column, 1, err) &&
               h5q_arrow_plan_column(planner, column->children, "item",
                                     (arrow_stored){.part = part->children}, err);
    case H5Q_REFERENCE:
        set_layout(column, ARROW_PATH, string_format(planner));
        if (type->reference_form != H5Q_OLD_REGION_REF) return true;
        return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "a region reference has no Arrow type");
    }
    return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "the datatype has no Arrow type");
}

bool h5q_arrow_plan_column(const arrow_planner *planner, arrow_column *column, const char *name,
                           arrow_stored stored, h5q_error *err) {
    if (!h5q_arrow_is_utf8(name, strlen(name)))
        return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "a name is not UTF-8, which Arrow requires");
    column->name = name;
    column->part = stored.part;
    if (stored.rank == 0) return plan_element(planner, column, err);

    arrow_stored item = {stored.part, stored.rank - 1, stored.dims + 1, stored.stride};
    column->item_count = stored.dims[0];
    column->item_stride = h5q_mul(h5q_product(item.dims, item.rank), stored.stride);
    return set_sized_layout(column, ARROW_FIXED_LIST, "+w", stored.dims[0], err) &&
           add_children(planner, column, 1, err) &&
           h5q_arrow_plan_column(planner, column->children, "item", item, err);
}
