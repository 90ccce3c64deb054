/* NeXus. A group whose attribute NX_class is "NXdata" holds a plot, and has the attributes
 *
 *   signal        the name of the field with the values
 *   axes          for each of its dimensions the name of a field of coordinates, or "."
 *   NAME_indices  the dimensions that the field NAME spans
 *
 * Before 2014, the signal had an attribute "signal" of 1, and its own "axes" with colons or commas between
 * the names; or each axis had an attribute "axis", and the first of several a "primary" of 1. NXcanSAS has
 * SIGNAL_axes for "axes", and may have only a canSAS_class of SASentry or SASdata for NX_class. An axis with
 * one value more than its dimension holds the edges of bins. From the root down, the attribute "default"
 * names the link that leads to the plot to show. */
#include "toolkit/decode/nexus/nexus.h"

#include "core/model/has_attribute.h"
#include "core/model/object.h"
#include "toolkit/decode/nexus/scaling.h"

#include <stdlib.h>
#include <string.h>

static const char indices_suffix[] = "_indices";

static bool has_text(const h5q_object *owner, const char *name, const char *expected) {
    char *text = h5q_read_string_attribute(owner, name, NULL);
    bool has = text && strcmp(text, expected) == 0;
    free(text);
    return has;
}

/* ---- The signal ---- */

static bool is_marked(const h5q_object *field, const char *name) {
    int64_t mark = 0;
    h5q_read_number_attribute(field, name, H5Q_INT64, &mark, NULL);
    return mark == 1 || has_text(field, name, "1");
}

static bool is_marked_as_signal(const h5q_object *field) {
    return is_marked(field, "signal");
}

/* The name of the group's first link whose object passes the test, to be freed; or NULL. */
static char *first_link_that(bool (*passes)(const h5q_object *object), const h5q_object *group,
                             h5q_error *err) {
    h5q_list *links = h5q_list_links(group, H5Q_BY_NAME, NULL);
    char *name = NULL;
    for (size_t i = 0; links && !name && i < h5q_list_count(links); i++) {
        h5q_object *object = h5q_list_open(links, i, NULL);
        if (object && passes(object)) name = h5q_format(err, "%s", h5q_list_entry(links, i)->name);
        h5q_close_object(object);
    }
    h5q_close_list(links);
    return name;
}

static char *signal_name(const h5q_object *plot, h5q_error *err) {
    char *name = h5q_read_string_attribute(plot, "signal", NULL);
    return name ? name : first_link_that(is_marked_as_signal, plot, err);
}

/* ---- The default plot ---- */

static bool is_group_of_class(const h5q_object *object, const char *nexus, const char *cansas) {
    return h5q_describe(object)->kind == H5Q_GROUP &&
           (has_text(object, "NX_class", nexus) || has_text(object, "NX_class", cansas) ||
            has_text(object, "canSAS_class", cansas));
}

static bool is_data_group(const h5q_object *object) {
    return is_group_of_class(object, "NXdata", "SASdata");
}

static bool has_class(const h5q_object *object) {
    return h5q_has_attribute(object, "NX_class") || h5q_has_attribute(object, "canSAS_class");
}

static bool is_plot(const h5q_object *object) {
    h5q_error ignored;
    char *signal = is_data_group(object) ? signal_name(object, h5q_clear(&ignored)) : NULL;
    bool has_signal = signal != NULL;
    free(signal);
    return has_signal;
}

static bool is_entry_with_plot(const h5q_object *object) {
    if (!is_group_of_class(object, "NXentry", "SASentry")) return false;
    h5q_error ignored;
    char *name = h5q_read_string_attribute(object, "default", NULL);
    if (!name) name = first_link_that(is_plot, object, h5q_clear(&ignored));
    bool has_plot = name != NULL;
    free(name);
    return has_plot;
}

/* The link to take from a group that is no plot, or NULL. Other files may have a "default" too, and the root
 * needs no class, so a class on the group or on the link's target is enough. */
static char *next_link(const h5q_object *group, h5q_error *err) {
    char *name = h5q_read_string_attribute(group, "default", NULL);
    h5q_object *target = name ? h5q_open_relative(group, name, NULL) : NULL;
    bool is_nexus = name && (has_class(group) || has_class(target));
    h5q_close_object(target);
    if (is_nexus) return name;
    free(name);
    name = first_link_that(is_plot, group, err);
    return name ? name : first_link_that(is_entry_with_plot, group, err);
}

static char *join(const char *path, const char *name, h5q_error *err) {
    if (name[0] == '/') return h5q_format(err, "%s", name);
    return h5q_format(err, "%s/%s", strcmp(path, "/") == 0 ? "" : path, name);
}

static char *follow_defaults(const h5q_object *group, const char *path, unsigned steps_left, h5q_error *err) {
    if (!steps_left) {
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the NeXus attributes 'default' lead in a circle");
        return NULL;
    }
    bool is_last = is_plot(group);
    char *name = is_last ? signal_name(group, err) : next_link(group, err);
    char *next_path = name ? join(path, name, err) : NULL;
    h5q_object *next = next_path ? h5q_open_relative(group, name, err) : NULL;
    if (next_path && !next) h5q_explain(err, "the NeXus default plot is to be at %s", next_path);
    char *found = NULL;
    if (next && (is_last || h5q_describe(next)->kind != H5Q_GROUP))
        found = h5q_format(err, "%s", next_path);
    else if (next)
        found = follow_defaults(next, next_path, steps_left - 1, err);
    h5q_close_object(next);
    free(next_path);
    free(name);
    return found;
}

char *h5q_nexus_default_plot(const h5q_object *group, const char *path, h5q_error *err) {
    enum { MOST_STEPS_DOWN = 32 };
    return follow_defaults(group, path, MOST_STEPS_DOWN, h5q_clear(err));
}

/* ---- Axes ---- */

typedef struct {
    data_view *view; /* of a field of the plot */
    const h5q_object *group;
    const char *path; /* of the group */
    const h5q_object *signal;
    const char *signal_name;
    view_coordinate *coordinates;
    size_t coordinate_count;
} plot;

typedef struct {
    const char **names;
    size_t count;
} name_list;

static name_list split_names(data_view *view, const char *all, h5q_error *err) {
    static const char separators[] = ":,[] ";
    name_list list = {h5q_view_allocate(view, strlen(all), sizeof(char *), err), 0};
    while (list.names && *(all += strspn(all, separators))) {
        size_t length = strcspn(all, separators);
        list.names[list.count++] = h5q_view_format(view, err, "%.*s", (int)length, all);
        all += length;
    }
    return list;
}

/* The fields that have the attribute "axis", with the primary ones first. Its number is not used, since
 * writers disagree on which end of the dimensions it counts from. */
static bool find_marked_axes(nexus_memo *memo, h5q_error *err) {
    h5q_list *links = h5q_list_links(memo->group, H5Q_BY_NAME, err);
    if (!links) return false;
    size_t count = 0, primaries = 0;
    const char **names = h5q_arena_array(&memo->arena, h5q_list_count(links) + 1, sizeof *names, err);
    for (size_t i = 0; names && i < h5q_list_count(links); i++) {
        h5q_object *field = h5q_list_open(links, i, NULL);
        if (h5q_has_attribute(field, "axis") && !h5q_has_attribute(field, "signal")) {
            const char *name = h5q_list_entry(links, i)->name;
            size_t position = is_marked(field, "primary") ? primaries++ : count;
            memmove(names + position + 1, names + position, (count++ - position) * sizeof *names);
            names[position] = h5q_arena_copy(&memo->arena, name, strlen(name), err);
        }
        h5q_close_object(field);
    }
    h5q_close_list(links);
    if (!h5q_ok(err)) return false;
    memo->marked_axes = names;
    memo->marked_axis_count = count;
    return true;
}

/* The names are copied, as the view may outlive what the viewer remembers. */
static name_list list_marked_axes(const plot *p, h5q_error *err) {
    nexus_memo *memo = h5q_nexus_memo_of(p->view);
    if (!memo->marked_axes && !find_marked_axes(memo, err)) return (name_list){0};
    name_list list = {h5q_view_allocate(p->view, memo->marked_axis_count, sizeof(char *), err), 0};
    for (; list.names && list.count < memo->marked_axis_count; list.count++)
        list.names[list.count] = h5q_view_format(p->view, err, "%s", memo->marked_axes[list.count]);
    return list;
}

static const h5q_object *find_axes_attribute(const plot *p, h5q_error *err) {
    const char *of_signal = h5q_view_format(p->view, err, "%s_axes", p->signal_name);
    h5q_object *found = h5q_open_attribute(p->group, "axes", NULL);
    if (!found) found = h5q_open_attribute(p->signal, "axes", NULL);
    if (!found && of_signal) found = h5q_open_attribute(p->group, of_signal, NULL);
    return h5q_view_keep(p->view, found, err);
}

static name_list read_axes(const plot *p, const h5q_object *attribute, h5q_error *err) {
    const h5q_info *info = h5q_describe(attribute);
    if (info->type->type_class != H5Q_STRING) {
        p->view->note = "has a NeXus attribute 'axes' that is not text, so it has no coordinates";
        return (name_list){0};
    }
    name_list list = {h5q_view_read_strings(p->view, attribute, err), info->shape->elements};
    if (list.names && list.count == 1 && !h5q_link_resolves(p->group, list.names[0]))
        return split_names(p->view, list.names[0], err);
    return list;
}

/* The one dimension whose elements or bins a field fits, or NO_AXIS. */
static int dimension_by_length(const data_view *view, const h5q_shape *field) {
    int found = NO_AXIS;
    for (unsigned d = 0; field && field->rank == 1 && d < view->shape.rank; d++) {
        if (field->elements != view->shape.dims[d] && field->elements != view->shape.dims[d] + 1) continue;
        if (found != NO_AXIS) return NO_AXIS;
        found = (int)d;
    }
    return found;
}

/* Fill in the coordinate's dimensions from NAME_indices, or else from `position`, which may be NO_AXIS.
 * Indices that are text count as absent. */
static bool find_dimensions(const plot *p, int position, view_coordinate *c, unsigned *axes, h5q_error *err) {
    unsigned rank = p->view->shape.rank;
    const char *name = h5q_view_format(p->view, err, "%s%s", c->name, indices_suffix);
    const h5q_object *attribute =
        name ? h5q_view_keep(p->view, h5q_open_attribute(p->group, name, NULL), err) : NULL;
    if (!attribute || h5q_describe(attribute)->type->type_class == H5Q_STRING) {
        c->rank = 1;
        axes[0] = (unsigned)position;
        return position != NO_AXIS;
    }
    const h5q_info *info = h5q_describe(attribute);
    uint64_t indices[H5Q_MAX_RANK];
    if (info->type->type_class != H5Q_INTEGER || !info->shape->elements || info->shape->elements > rank ||
        h5q_read(attribute, NULL, H5Q_UINT64, indices, sizeof indices, NULL) != H5Q_OK)
        return false;
    for (c->rank = 0; c->rank < info->shape->elements; c->rank++) {
        if (indices[c->rank] >= rank) return false;
        axes[c->rank] = (unsigned)indices[c->rank];
    }
    return true;
}

/* An axis whose dimension is unknown is left out with a note, and the values are still given. */
static bool add_axis(plot *p, const char *name, int position, bool names_dimension, h5q_error *err) {
    data_view *view = p->view;
    if (!*name || strcmp(name, ".") == 0) return true;
    for (size_t i = 0; i < p->coordinate_count; i++)
        if (strcmp(p->coordinates[i].name, name) == 0) return true;
    unsigned *axes = h5q_view_allocate(view, H5Q_MAX_RANK, sizeof *axes, err);
    view_coordinate c = {
        .name = name,
        .path = h5q_view_format(view, err, "%s/%s", strcmp(p->path, "/") == 0 ? "" : p->path, name),
        .axes = axes,
        .is_in_viewed_file = true};
    if (!h5q_ok(err)) return false;
    const h5q_object *field = h5q_view_try_path(view, c.path);
    const h5q_shape *shape = field ? h5q_describe(field)->shape : NULL;
    if (position == NO_AXIS) position = dimension_by_length(view, shape);
    if (!find_dimensions(p, position, &c, axes, err)) {
        view->note = h5q_view_format(
            view, err,
            "has the NeXus axis %s, but neither 'axes', '%s%s' nor its length says of which dimension", name,
            name, indices_suffix);
        return h5q_ok(err);
    }
    if (c.rank == 1 && names_dimension && !view->dimension_names[axes[0]])
        view->dimension_names[axes[0]] = name;
    if (strcmp(c.path, view->path) == 0) return true;
    c.holds_edges =
        shape && shape->rank == 1 && c.rank == 1 && shape->elements == view->shape.dims[axes[0]] + 1;
    p->coordinates[p->coordinate_count++] = c;
    return true;
}

/* A field that has indices but is not among the `axes` is a further coordinate. */
static bool add_other_axes(plot *p, const h5q_list *attributes, h5q_error *err) {
    for (size_t i = 0; i < h5q_list_count(attributes); i++) {
        const char *name = h5q_list_entry(attributes, i)->name;
        size_t length = strlen(name), suffix = strlen(indices_suffix);
        if (length <= suffix || strcmp(name + length - suffix, indices_suffix) != 0) continue;
        const char *field = h5q_view_format(p->view, err, "%.*s", (int)(length - suffix), name);
        if (!field || (h5q_link_resolves(p->group, field) && !add_axis(p, field, NO_AXIS, false, err)))
            return false;
    }
    return true;
}

static bool add_axes(plot *p, h5q_error *err) {
    data_view *view = p->view;
    const h5q_object *in_order = find_axes_attribute(p, err);
    name_list axes = in_order ? read_axes(p, in_order, err) : list_marked_axes(p, err);
    h5q_list *attributes = h5q_ok(err) ? h5q_list_attributes(p->group, H5Q_BY_NAME, err) : NULL;
    if (!attributes) return false;
    p->coordinates =
        h5q_view_allocate(view, axes.count + h5q_list_count(attributes), sizeof *p->coordinates, err);
    if (axes.count) {
        memset(view->dimension_names, 0, sizeof view->dimension_names);
        view->coordinate_count = 0;
    }
    for (size_t i = 0; h5q_ok(err) && i < axes.count; i++) {
        int position = in_order && axes.count == view->shape.rank ? (int)i : NO_AXIS;
        add_axis(p, axes.names[i], view->shape.rank == 1 ? 0 : position, true, err);
    }
    if (h5q_ok(err)) add_other_axes(p, attributes, err);
    h5q_close_list(attributes);
    if (p->coordinate_count) {
        view->coordinates = p->coordinates;
        view->coordinate_count = p->coordinate_count;
    }
    return h5q_ok(err);
}

/* ---- The convention ---- */

void h5q_free_nexus_memo(nexus_memo *memo) {
    free(memo->other_path);
    h5q_close_object(memo->group);
    h5q_arena_free(&memo->arena);
}

/* If this is true, the viewer's memo is of the view's group. */
static bool is_in_plot(data_view *view) {
    h5q_error ignored;
    const char *path = h5q_view_parent_path(view, h5q_clear(&ignored));
    nexus_memo *memo = h5q_nexus_memo_of(view);
    if (!path || (memo->other_path && strcmp(memo->other_path, path) == 0)) return false;
    if (memo->path && strcmp(memo->path, path) == 0) return memo->signal_name != NULL;
    const h5q_object *group = h5q_view_try_path(view, path);
    if (!group || !is_data_group(group)) {
        free(memo->other_path);
        memo->other_path = h5q_format(&ignored, "%s", path);
        return false;
    }
    h5q_free_nexus_memo(memo);
    *memo = (nexus_memo){.arena = {.budget = UINT64_MAX}, .group = h5q_retain_object(group)};
    memo->path = h5q_arena_copy(&memo->arena, path, strlen(path), &ignored);
    char *name = signal_name(group, &ignored);
    if (name && memo->path) memo->signal_name = h5q_arena_copy(&memo->arena, name, strlen(name), &ignored);
    free(name);
    return memo->signal_name != NULL;
}

static bool applies(data_view *view) {
    return view->kind == VIEW_ARRAY && !view->shape.is_null && is_in_plot(view);
}

/* The axes are those of every field that has the signal's shape, such as its errors. */
static bool decode(data_view *view, h5q_error *err) {
    /* NeXus spells units as CF does, and some writers use its other attributes too. */
    if (!h5q_cf_convention.decode(view, err)) return false;
    const nexus_memo *memo = h5q_nexus_memo_of(view);
    plot p = {.view = view,
              .group = memo->group,
              .path = memo->path,
              .signal = h5q_view_keep(view, h5q_open_relative(memo->group, memo->signal_name, NULL), err),
              .signal_name = memo->signal_name};
    if (!h5q_ok(err)) return false;
    bool is_signal = strcmp(p.signal_name, h5q_view_name(view)) == 0;
    if (is_signal) view->class_name = "signal";
    if (!h5q_add_nexus_scaling(view, p.group, is_signal, err)) return false;
    const h5q_shape *shape = p.signal ? h5q_describe(p.signal)->shape : NULL;
    bool has_axes = shape && shape->rank && h5q_is_same_shape(shape, &view->shape) && !view->recipe->is_probe;
    return !has_axes || add_axes(&p, err);
}

const convention h5q_nexus_convention = {.name = "NeXus", .applies = applies, .decode = decode};
