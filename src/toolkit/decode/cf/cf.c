/* netCDF-4 and the CF conventions: named dimensions, coordinates, packed and missing values, times and
 * arrays of characters. Many files that are not netCDF use the same attributes, so any dataset may. */
#include "core/model/has_attribute.h"
#include "core/type/number.h"
#include "toolkit/decode/cf/packing.h"
#include "toolkit/decode/netcdf/attributes.h"
#include "toolkit/decode/text_steps.h"

#include <string.h>
#include <strings.h>

static bool has_any(const data_view *view, const char *const *names) {
    for (; *names; names++)
        if (h5q_view_has_attribute(view, *names)) return true;
    return false;
}

/* The model of the whole file is worth reading only for a dataset that has dimensions. */
static bool has_dimensions(const data_view *view) {
    static const char *const marks[] = {"DIMENSION_LIST",      "REFERENCE_LIST", "_Netcdf4Dimid",
                                        "_Netcdf4Coordinates", "coordinates",    NULL};
    return has_any(view, marks) ||
           (h5q_view_has_attribute(view, "CLASS") && h5q_view_has_attribute(view, "NAME"));
}

static bool has_default_fill(const h5q_info *dataset) {
    const void *expected = h5q_netcdf_default_fill(dataset->type->native);
    uint64_t fill;
    return expected && dataset->storage->fill &&
           h5q_convert(dataset->type, dataset->storage->fill, dataset->type->size, 1, dataset->type->native,
                       &fill, NULL) == H5Q_OK &&
           memcmp(&fill, expected, h5q_native_type(dataset->type->native)->size) == 0;
}

/* Before version 4.4.1, netCDF left no mark on the root, and none on most variables but their fill value. The
 * default fill of an unsigned type proves less, as detectors use the greatest value too. */
static bool is_netcdf_variable(const data_view *view) {
    const h5q_info *info = h5q_describe(view->object);
    h5q_error ignored;
    const netcdf_model *model = has_dimensions(view) ? h5q_view_netcdf_model(view, &ignored) : NULL;
    if (model && h5q_netcdf_is_declared(model)) return true;
    bool is_unsigned = info->type->type_class == H5Q_INTEGER && !info->type->is_signed;
    if (has_default_fill(info) && (!is_unsigned || has_dimensions(view))) return true;
    if (model) return false;
    h5q_object *root = h5q_open_object(info->file, "/", NULL);
    bool is_marked = root && h5q_netcdf_marks_root(root);
    h5q_close_object(root);
    return is_marked;
}

static bool applies(data_view *view) {
    static const char *const of_values[] = {"scale_factor", "add_offset", "_FillValue", "missing_value",
                                            "valid_range",  "valid_min",  "valid_max",  "_Unsigned",
                                            "units",        "dtype",      NULL};
    if (view->kind != VIEW_ARRAY) return h5q_netcdf_marks_root(view->object);
    if (view->shape.is_null) return false;
    return has_dimensions(view) || has_any(view, of_values) ||
           (!view->recipe->is_probe && is_netcdf_variable(view));
}

/* An attribute that only describes, and may be anything in a file that does not follow CF. */
static const char *description(data_view *view, const char *name) {
    h5q_error ignored;
    return h5q_view_text_attribute(view, name, h5q_clear(&ignored));
}

/* ---- Dimensions ---- */

/* The variable's rank, without a last dimension that is the length of its strings. */
static unsigned decoded_rank(const netcdf_variable *variable) {
    return variable->rank - variable->ends_in_string_length;
}

static bool take_dimensions(data_view *view, const netcdf_variable *variable, h5q_error *err) {
    view_recipe *recipe = view->recipe;
    uint64_t dims[H5Q_MAX_RANK];
    for (unsigned d = 0; d < variable->rank; d++) dims[d] = variable->dimensions[d]->length;
    if (!h5q_view_set_shape(view, dims, variable->rank, err)) return false;
    if (variable->padding) {
        recipe->padding = h5q_arena_copy(&recipe->arena, variable->padding, view->type->size, err);
        recipe->arrange = h5q_rearrange;
        view->change = "is shorter than its dimension";
    }
    unsigned rank = decoded_rank(variable);
    if (rank < variable->rank &&
        (!h5q_join_characters(view, rank, err) || !h5q_view_set_shape(view, dims, rank, err)))
        return false;
    for (unsigned d = 0; d < rank; d++)
        if (!variable->dimensions[d]->is_made_up)
            view->dimension_names[d] = h5q_view_format(view, err, "%s", variable->dimensions[d]->name);
    return h5q_ok(err);
}

/* ---- Coordinates ---- */

/* Add `labels` to the view's coordinates, unless it is among them already or has a dimension that the
 * variable lacks. `known_axis` is the axis whose scale `labels` is, or NO_AXIS; it matters when a variable
 * has a dimension twice. */
static bool add_coordinate(data_view *view, const netcdf_variable *variable, const netcdf_variable *labels,
                           int known_axis, view_coordinate *all, h5q_error *err) {
    if (!labels || labels == variable) return true;
    for (size_t i = 0; known_axis == NO_AXIS && i < view->coordinate_count; i++)
        if (strcmp(all[i].path, labels->path) == 0) return true;
    unsigned rank = decoded_rank(labels);
    unsigned *axes = h5q_view_allocate(view, rank, sizeof *axes, err);
    if (!axes) return false;
    for (unsigned own = 0; own < rank; own++) {
        unsigned d = rank == 1 && known_axis != NO_AXIS ? (unsigned)known_axis : 0;
        while (d < view->shape.rank && variable->dimensions[d] != labels->dimensions[own]) d++;
        if (d == view->shape.rank) return true;
        axes[own] = d;
    }
    all[view->coordinate_count++] = (view_coordinate){.name = h5q_view_format(view, err, "%s", labels->name),
                                                      .path = h5q_view_format(view, err, "%s", labels->path),
                                                      .rank = rank,
                                                      .axes = axes};
    return h5q_ok(err);
}

static bool find_coordinates(data_view *view, const netcdf_model *model, const netcdf_variable *variable,
                             h5q_error *err) {
    static const char separators[] = " ,\t\n";
    const char *names = description(view, "coordinates");
    if (!names) names = "";
    view_coordinate *all = h5q_view_allocate(view, view->shape.rank + strlen(names), sizeof *all, err);
    view->coordinates = all;
    for (unsigned d = 0; all && d < view->shape.rank; d++) {
        const netcdf_variable *labels =
            h5q_netcdf_nearest_coordinate(variable->group, variable->dimensions[d]);
        if (!add_coordinate(view, variable, labels, (int)d, all, err)) return false;
    }
    while (all && *(names += strspn(names, separators))) {
        size_t length = strcspn(names, separators);
        const char *name = h5q_view_format(view, err, "%.*s", (int)length, names);
        if (!name) return false;
        const netcdf_variable *labels =
            h5q_netcdf_find_variable(model, h5q_describe(view->object)->file, variable->group, name);
        if (!add_coordinate(view, variable, labels, NO_AXIS, all, err)) return false;
        names += length;
    }
    return all != NULL;
}

/* ---- Times ---- */

static bool find_clock(data_view *view, const netcdf_variable *variable, h5q_error *err) {
    if (view->recipe->times == TIMES_AS_STORED || (view->units && !h5q_cf_is_time(view->units))) return true;
    const char *calendar =
        view->units ? h5q_view_text_attribute(view, "calendar", err) : description(view, "calendar");
    bool has_own_months = h5q_view_has_attribute(view, "month_lengths");
    /* The bounds of a coordinate have its units and calendar, and need not repeat them (sections 7.1
     * and 7.4). */
    if (variable && variable->bounds_of) {
        h5q_file *file = h5q_describe(view->object)->file;
        const h5q_object *coordinate =
            h5q_view_keep(view, h5q_open_object(file, variable->bounds_of->path, NULL), err);
        if (!view->units) view->units = h5q_try_text_attribute(view, coordinate, "units");
        if (!calendar) calendar = h5q_try_text_attribute(view, coordinate, "calendar");
        has_own_months |= coordinate && h5q_has_attribute(coordinate, "month_lengths");
    }
    if (!h5q_ok(err)) return false;
    if (!view->units || !h5q_cf_is_time(view->units) || (calendar && strcasecmp(calendar, "none") == 0))
        return true;
    if (has_own_months)
        return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                        "the attribute month_lengths defines a calendar that h5quill does not know");
    cf_clock *clock = h5q_view_allocate(view, 1, sizeof *clock, err);
    view->clock = clock;
    return clock && h5q_cf_parse_clock(view->units, calendar, clock, err);
}

/* ---- Values ---- */

static bool decode_numbers(data_view *view, const netcdf_variable *variable, h5q_error *err) {
    bool has_default =
        !view->recipe->is_probe && !h5q_view_has_attribute(view, "_FillValue") && is_netcdf_variable(view);
    if (!find_clock(view, variable, err) || !h5q_cf_unpack(view, has_default, err)) return false;
    if (view->clock) view->change = "holds times";
    /* netCDF has no booleans, so xarray writes bytes and this mark. */
    const char *dtype = description(view, "dtype");
    if (dtype && strcmp(dtype, "bool") == 0 && view->type->type_class == H5Q_INTEGER && !view->clock)
        h5q_add_boolean_step(view);
    return true;
}

/* A marker that is not a string matches no string, and is passed over. */
static bool mask_text(data_view *view, const char *name, h5q_error *err) {
    const h5q_object *attribute = h5q_view_find_attribute(view, name, err);
    if (!attribute) return h5q_ok(err);
    const h5q_info *info = h5q_describe(attribute);
    if (info->type->type_class != H5Q_STRING || !info->shape->elements) return true;
    const char **marks = h5q_view_read_strings(view, attribute, err);
    view->change = "has a value that marks missing data";
    return marks && h5q_add_text_marker_step(view, marks, info->shape->elements, err);
}

/* _Encoding applies only to arrays of characters. Strings of variable length are always UTF-8. */
static bool decode_text(data_view *view, h5q_error *err) {
    static const struct {
        const char *spelling, *encoding; /* NULL if it is UTF-8 already */
    } known[] = {{"utf-8", NULL},
                 {"utf8", NULL},
                 {"ascii", NULL},
                 {"us-ascii", NULL},
                 {"iso-8859-1", "ISO-8859-1"},
                 {"latin1", "ISO-8859-1"},
                 {"latin-1", "ISO-8859-1"},
                 {"windows-1252", "CP1252"},
                 {"cp1252", "CP1252"}};
    if (!mask_text(view, "_FillValue", err) || !mask_text(view, "missing_value", err)) return false;
    const char *spelling = view->type->is_variable ? NULL : description(view, "_Encoding");
    if (!spelling) return true;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcasecmp(spelling, known[i].spelling) == 0)
            return !known[i].encoding || h5q_add_utf8_step(view, known[i].encoding, 1, err);
    view->note =
        h5q_view_format(view, err, "has the _Encoding '%s', which h5quill does not convert", spelling);
    return view->note != NULL;
}

/* A variable that has the name of a dimension, but is not its coordinate, is stored under another name. A
 * user who gives that name means the variable, so the view of the dimension becomes a view of the variable.
 */
static const netcdf_variable *switch_to_variable(data_view *view, const netcdf_dimension *bare,
                                                 h5q_error *err) {
    const netcdf_variable *variable = h5q_netcdf_variable_named(bare->group, bare->name);
    if (!variable) {
        view->note = "is a netCDF dimension with no variable, so its values mean nothing";
        return NULL;
    }
    const h5q_object *dataset =
        h5q_view_keep(view, h5q_open_object(h5q_describe(view->object)->file, variable->path, err), err);
    if (!dataset || h5q_describe(dataset)->kind != H5Q_DATASET) return NULL;
    h5q_close_list(view->recipe->attributes);
    view->recipe->attributes = h5q_list_attributes(dataset, H5Q_AS_STORED, err);
    view->object = dataset;
    h5q_take_values_from(view, dataset);
    return variable;
}

static bool decode(data_view *view, h5q_error *err) {
    if (view->kind != VIEW_ARRAY) return true;
    const netcdf_variable *variable = NULL;
    /* A view that is arranged already, as the centres of bins are, no longer has the variable's shape. */
    if (has_dimensions(view) && !view->recipe->is_probe && !view->recipe->arrange) {
        const netcdf_model *model = h5q_view_netcdf_model(view, err);
        if (!model) return false;
        variable = h5q_netcdf_variable_of(model, view->object);
        const netcdf_dimension *bare = variable ? NULL : h5q_netcdf_dimension_of(model, view->object);
        view->is_internal = bare != NULL;
        if (bare) variable = switch_to_variable(view, bare, err);
        if (!h5q_ok(err)) return false;
        if (variable &&
            (!take_dimensions(view, variable, err) || !find_coordinates(view, model, variable, err)))
            return false;
    }
    view->units = description(view, "units");
    if (view->units && !*view->units) view->units = NULL;
    const h5q_type *stored = h5q_describe(view->object)->type;
    if (netcdf_is_character(stored) && has_dimensions(view)) view->change = "holds text as single characters";
    if (stored->type_class == H5Q_STRING) return decode_text(view, err);
    if (stored->type_class == H5Q_ENUM) return h5q_cf_mask_enum(view, err);
    if (stored->type_class != H5Q_INTEGER && stored->type_class != H5Q_FLOAT) return true;
    return decode_numbers(view, variable, err);
}

const convention h5q_cf_convention = {
    .name = "CF", .applies = applies, .decode = decode, .hides_attribute = h5q_netcdf_hides_attribute};
