#include "toolkit/copy/subset.h"

#include "core/base/checked.h"
#include "core/base/map.h"
#include "core/model/has_attribute.h"
#include "core/write/types.h"
#include "toolkit/decode/at_terms.h"
#include "toolkit/decode/netcdf/model.h"
#include "toolkit/text/suggestion.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct h5q_subset {
    h5q_arena arena;
    h5q_map cuts; /* from a dataset's file and address */
};

typedef struct {
    h5q_cut_axis axis;
    const char *names[2];  /* of the terms that chose it: one, or the two of a place; none for a slice */
    const char *longitude; /* the path of the coordinate that is shifted, or NULL */
    grid_turn turn;
} dimension_cut;

typedef struct {
    h5q_subset *subset;
    h5q_file *file;
    const h5q_link_choice *choice;
    bool inlines;
    netcdf_model *model; /* NULL until it is needed */
    h5q_map dimensions;  /* from a netcdf_dimension to its dimension_cut */
    viewer *viewer;
    h5q_vector terms; /* of at_term */
    h5q_map used;     /* the names of the terms that have applied to a variable */
    h5q_map done;     /* the datasets that have been cut along their dimensions, under any of their names */
    h5q_error *err;
} planner;

const h5q_cut *h5q_cut_of(const h5q_subset *subset, const h5q_file *file, uint64_t address) {
    return subset ? h5q_map_pointer(&subset->cuts, (uintptr_t)file, address) : NULL;
}

void h5q_free_subset(h5q_subset *subset) {
    if (!subset) return;
    h5q_map_free(&subset->cuts);
    h5q_arena_free(&subset->arena);
    free(subset);
}

static bool read_model(planner *p) {
    if (!p->model) p->model = h5q_netcdf_read_model(p->file, p->err);
    return p->model != NULL;
}

typedef bool group_fn(planner *p, const netcdf_group *group);

static bool each_group(planner *p, const netcdf_group *group, group_fn *take) {
    if (!take(p, group)) return false;
    for (size_t i = 0; i < group->group_count; i++)
        if (!each_group(p, group->groups[i], take)) return false;
    return true;
}

static bool is_kept(const planner *p, const h5q_object *dataset, const char *path) {
    const h5q_info *info = h5q_describe(dataset);
    if (info->file == p->file) return !h5q_choice_leaves_out(p->choice, p->file, info->address);
    h5q_object *root = h5q_open_object(p->file, "/", NULL);
    bool is_cut_off = root && h5q_choice_cuts_path(p->choice, root, path);
    h5q_close_object(root);
    return !is_cut_off;
}

/* ---- Recording cuts ---- */

static const dimension_cut *cut_of_dimension(const planner *p, const netcdf_dimension *dimension) {
    return h5q_map_pointer(&p->dimensions, 0, (uintptr_t)dimension);
}

static bool is_same_axis(h5q_cut_axis a, h5q_cut_axis b) {
    return a.start == b.start && a.stride == b.stride && a.count == b.count &&
           a.is_reversed == b.is_reversed && a.period == b.period;
}

static bool cut_dimension(planner *p, const netcdf_dimension *dimension, dimension_cut cut) {
    const dimension_cut *earlier = cut_of_dimension(p, dimension);
    if (earlier)
        return is_same_axis(earlier->axis, cut.axis) ||
               h5q_fail(p->err, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "--slice or --at has chosen along the dimension %s already", dimension->name);
    dimension_cut *kept = h5q_arena_alloc(&p->subset->arena, sizeof *kept, p->err);
    if (kept) *kept = cut;
    return kept && h5q_map_put(&p->dimensions, 0, (uintptr_t)dimension, (uintptr_t)kept, p->err);
}

/* The dataset's cut, which starts as all of it. */
static h5q_cut *cut_for(planner *p, const h5q_info *dataset) {
    h5q_map *cuts = &p->subset->cuts;
    h5q_cut *cut = (h5q_cut *)h5q_map_pointer(cuts, (uintptr_t)dataset->file, dataset->address);
    if (cut) return cut;
    if (dataset->file != p->file && !p->inlines) {
        h5q_set_error(p->err, H5Q_INVALID, H5Q_NO_ADDRESS,
                      "it lies in another file, so it is cut only with --inline");
        return NULL;
    }
    cut = h5q_new_cut(dataset->shape, &p->subset->arena, p->err);
    return cut && h5q_map_put(cuts, (uintptr_t)dataset->file, dataset->address, (uintptr_t)cut, p->err)
               ? cut
               : NULL;
}

/* ---- --slice ---- */

static bool slice_dataset(planner *p, const h5q_object *dataset, const char *path, const char *notation) {
    const h5q_info *info = h5q_describe(dataset);
    if (info->kind != H5Q_DATASET) return h5q_fail(p->err, H5Q_INVALID, H5Q_NO_ADDRESS, "it is no dataset");
    if (!is_kept(p, dataset, path)) return h5q_fail(p->err, H5Q_INVALID, H5Q_NO_ADDRESS, "it is left out");
    if (h5q_cut_of(p->subset, info->file, info->address))
        return h5q_fail(p->err, H5Q_INVALID, H5Q_NO_ADDRESS, "that dataset has a slice already");
    bool has_scales = h5q_has_attribute(dataset, "DIMENSION_LIST") ||
                      h5q_has_attribute(dataset, "REFERENCE_LIST") ||
                      h5q_has_attribute(dataset, "_Netcdf4Dimid");
    if (has_scales && !read_model(p)) return false;
    const netcdf_variable *variable = has_scales ? h5q_netcdf_variable_of(p->model, dataset) : NULL;
    const netcdf_dimension *bare =
        has_scales && !variable ? h5q_netcdf_dimension_of(p->model, dataset) : NULL;

    h5q_shape shape = *info->shape;
    const netcdf_dimension *dimensions[H5Q_MAX_RANK] = {bare};
    uint64_t lengths[H5Q_MAX_RANK];
    for (unsigned d = 0; d < shape.rank; d++) {
        if (variable && !variable->dimensions[d]->is_made_up) dimensions[d] = variable->dimensions[d];
        lengths[d] = dimensions[d] ? dimensions[d]->length : shape.dims[d];
    }
    shape.dims = lengths;
    slice part;
    if (!h5q_resolve_slice(notation, &shape, &part, p->err)) return false;
    for (unsigned d = 0; d < shape.rank && h5q_ok(p->err); d++) {
        const h5q_range *range = &part.ranges[d];
        h5q_cut_axis axis = {range->start, range->count > 1 ? range->stride : 1, range->count,
                             range->count > 1 && is_reversed(&part, d), 0};
        if (axis.count == lengths[d] && !axis.is_reversed) continue;
        if (dimensions[d]) {
            cut_dimension(p, dimensions[d], (dimension_cut){.axis = axis});
            continue;
        }
        h5q_cut *cut = cut_for(p, info);
        if (cut) h5q_cut_dimension(cut, d, axis, p->err);
    }
    return h5q_ok(p->err);
}

static bool take_slice(planner *p, const char *spelling) {
    const char *equals = strrchr(spelling, '=');
    if (!equals || equals == spelling)
        return h5q_fail(p->err, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "--slice %s: expected PATH=SLICE, such as images=0:100,::2", spelling);
    const char *path = h5q_arena_copy(&p->subset->arena, spelling, (size_t)(equals - spelling), p->err);
    h5q_object *dataset = path ? h5q_open_object(p->file, path, p->err) : NULL;
    if (p->err->code == H5Q_NOT_FOUND) h5q_suggest_path(p->file, path, p->err);
    if (!dataset || !slice_dataset(p, dataset, path, equals + 1)) h5q_explain(p->err, "--slice %s", spelling);
    h5q_close_object(dataset);
    return h5q_ok(p->err);
}

/* ---- --at ---- */

static bool take_match(planner *p, const netcdf_variable *variable, const at_term *terms, size_t index) {
    const at_term *t = &terms[index];
    const coordinate_match *m = &t->match;
    if (m->list)
        return h5q_fail(p->err, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "--at %s=%s: the elements with that label do not lie together", t->name, t->value);
    if (!t->is_of_place) {
        dimension_cut cut = {
            .axis = {m->first, 1, m->count, false, m->turn.period}, .names = {t->name}, .turn = m->turn};
        if (m->turn.period)
            cut.longitude =
                h5q_arena_copy(&p->subset->arena, m->coordinate->path, strlen(m->coordinate->path), p->err);
        return h5q_ok(p->err) && cut_dimension(p, variable->dimensions[m->dimension], cut);
    }
    if (!t->pair.latitude) return true;
    const at_term *east = terms;
    while (east == t || !east->is_of_place) east++;
    for (unsigned d = 0; d < t->pair.latitude->rank && h5q_ok(p->err); d++)
        cut_dimension(
            p, variable->dimensions[t->pair.latitude->axes[d]],
            (dimension_cut){.axis = {t->place.indices[d], 1, 1, false, 0}, .names = {t->name, east->name}});
    return h5q_ok(p->err);
}

/* Apply the terms that name something of this view, unless they have cut its dimension for another. */
static bool search_view(planner *p, const netcdf_variable *variable, const data_view *view) {
    h5q_vector own = {0};
    for (size_t i = 0; i < p->terms.count && h5q_ok(p->err); i++) {
        const at_term *t = (const at_term *)p->terms.items + i;
        unsigned d;
        if (!h5q_find_named_dimension(view, t->name, &d) || variable->dimensions[d]->is_made_up) continue;
        const dimension_cut *earlier = cut_of_dimension(p, variable->dimensions[d]);
        if (earlier && (earlier->names[0] == t->name || earlier->names[1] == t->name)) continue;
        if (h5q_map_put(&p->used, 0, (uintptr_t)t->name, 1, p->err))
            h5q_vector_add(&own, t, sizeof *t, p->err);
    }
    slice part;
    if (own.count && h5q_ok(p->err) && h5q_resolve_slice(NULL, &view->shape, &part, p->err) &&
        h5q_apply_at_terms(view, own.items, own.count, H5Q_MAX_RANK, &part, p->err))
        for (size_t i = 0; i < own.count && h5q_ok(p->err); i++) take_match(p, variable, own.items, i);
    h5q_vector_free(&own);
    return h5q_ok(p->err);
}

/* A coordinate is not among the coordinates of its own view, where its name would then select by index. */
static bool search_variable(planner *p, const netcdf_variable *variable, const data_view *view) {
    const char *dimension = view->shape.rank == 1 ? view->dimension_names[0] : NULL;
    if (!dimension || strcmp(dimension, variable->name) != 0) return search_view(p, variable, view);
    static const unsigned only_axis = 0;
    view_coordinate itself = {.name = variable->name,
                              .path = variable->path,
                              .rank = 1,
                              .axes = &only_axis,
                              .is_in_viewed_file = true};
    data_view labelled = *view;
    labelled.coordinates = &itself;
    labelled.coordinate_count = 1;
    return search_view(p, variable, &labelled);
}

/* A variable that cannot be decoded offers no coordinates, but is still cut with the others. */
static bool search_group(planner *p, const netcdf_group *group) {
    for (size_t i = 0; i < group->variable_count && h5q_ok(p->err); i++) {
        const netcdf_variable *variable = group->variables[i];
        h5q_error ignored;
        data_view *view = h5q_open_view_at(p->viewer, variable->path, h5q_clear(&ignored));
        if (ignored.code == H5Q_NOMEM) *p->err = ignored;
        bool is_cf = view && view->convention && strcmp(view->convention, "CF") == 0;
        if (is_cf && is_kept(p, view->object, variable->path) && !search_variable(p, variable, view) &&
            group->parent)
            h5q_explain(p->err, "%s", group->path);
        h5q_close_view(view);
    }
    return h5q_ok(p->err);
}

static bool refuse_term(const planner *p, const at_term *t) {
    const netcdf_group *root = h5q_netcdf_root(p->model);
    char known[sizeof p->err->what / 4] = "";
    for (size_t i = 0; i < root->dimension_count; i++) {
        size_t used = strlen(known);
        if (!root->dimensions[i]->is_made_up)
            snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "the dimensions are ",
                     root->dimensions[i]->name);
    }
    return h5q_fail(p->err, H5Q_INVALID, H5Q_NO_ADDRESS,
                    "--at %s=%s: no netCDF variable that is copied has such a coordinate; %s", t->name,
                    t->value, known[0] ? known : "--slice PATH=SLICE selects by index");
}

static bool take_terms(planner *p, const char *const *at) {
    for (; at && *at; at++)
        if (!h5q_parse_at_terms(*at, &p->subset->arena, &p->terms, p->err)) return false;
    if (p->terms.count == 0) return true;
    p->viewer = h5q_open_viewer(p->file, (view_options){.decodes = true, .times = TIMES_AS_STORED}, p->err);
    if (!p->viewer || !read_model(p) || !each_group(p, h5q_netcdf_root(p->model), search_group)) return false;
    for (size_t i = 0; i < p->terms.count; i++) {
        const at_term *t = (const at_term *)p->terms.items + i;
        if (!h5q_map_get(&p->used, 0, (uintptr_t)t->name)) return refuse_term(p, t);
    }
    return true;
}

/* ---- From dimensions to datasets ---- */

static h5q_cut_shift shift_of(const h5q_object *dataset, unsigned dimension, const grid_turn *turn) {
    double scale = 1;
    h5q_object *attribute = h5q_open_attribute(dataset, "scale_factor", NULL);
    if (attribute) h5q_read(attribute, NULL, H5Q_FLOAT64, &scale, sizeof scale, NULL);
    h5q_close_object(attribute);
    h5q_cut_shift shift = {dimension, turn->before_jump, {turn->shifts[0] / scale, turn->shifts[1] / scale}};
    /* A scale such as 0.1 is stored only nearly. */
    for (size_t i = 0; i < 2 && h5q_describe(dataset)->type->type_class == H5Q_INTEGER; i++)
        shift.amounts[i] = round(shift.amounts[i]);
    return shift;
}

static bool holds_longitudes(const netcdf_variable *variable, const dimension_cut *along) {
    return along->longitude &&
           (strcmp(variable->path, along->longitude) == 0 ||
            (variable->bounds_of && strcmp(variable->bounds_of->path, along->longitude) == 0));
}

static bool cut_variable(planner *p, const netcdf_variable *variable, const h5q_object *dataset) {
    const h5q_info *info = h5q_describe(dataset);
    if (!is_kept(p, dataset, variable->path) ||
        !h5q_map_add(&p->done, (uintptr_t)info->file, info->address, p->err))
        return h5q_ok(p->err);
    for (unsigned d = 0; d < variable->rank; d++) {
        const dimension_cut *along = cut_of_dimension(p, variable->dimensions[d]);
        if (!along) continue;
        h5q_cut *cut = cut_for(p, info);
        if (!cut || !h5q_cut_dimension(cut, d, along->axis, p->err)) return false;
        if (holds_longitudes(variable, along)) cut->shift = shift_of(dataset, d, &along->turn);
    }
    return true;
}

/* A dimension with no variable is a dataset too, whose extent is its length unless it is unlimited. */
static bool cut_bare_dimension(planner *p, const netcdf_dimension *dimension, const dimension_cut *along) {
    h5q_object *group = h5q_open_object(p->file, dimension->group->path, p->err);
    h5q_object *dataset = group ? h5q_open_relative(group, dimension->name, p->err) : NULL;
    const h5q_info *info = dataset ? h5q_describe(dataset) : NULL;
    bool is_new = info && info->kind == H5Q_DATASET && info->shape->rank == 1 &&
                  h5q_map_add(&p->done, (uintptr_t)info->file, info->address, p->err);
    h5q_cut *cut = is_new ? cut_for(p, info) : NULL;
    if (cut) {
        uint64_t length = h5q_min(along->axis.count, info->shape->dims[0]);
        h5q_cut_dimension(cut, 0, (h5q_cut_axis){.stride = 1, .count = length}, p->err);
    }
    h5q_close_object(dataset);
    h5q_close_object(group);
    return h5q_ok(p->err);
}

static bool cut_group(planner *p, const netcdf_group *group) {
    for (size_t i = 0; i < group->variable_count && h5q_ok(p->err); i++) {
        const netcdf_variable *variable = group->variables[i];
        h5q_object *dataset = h5q_open_object(p->file, variable->path, p->err);
        if (!dataset || !cut_variable(p, variable, dataset)) h5q_explain(p->err, "%s", variable->path);
        h5q_close_object(dataset);
    }
    for (size_t i = 0; i < group->dimension_count && h5q_ok(p->err); i++) {
        const netcdf_dimension *dimension = group->dimensions[i];
        const dimension_cut *along = cut_of_dimension(p, dimension);
        if (along && !dimension->coordinate) cut_bare_dimension(p, dimension, along);
    }
    return h5q_ok(p->err);
}

h5q_subset *h5q_plan_subset(h5q_file *file, const h5q_link_choice *choice, bool inlines,
                            const char *const *at, const char *const *slices, h5q_error *err) {
    h5q_subset *subset = h5q_alloc_zeroed(1, sizeof *subset, h5q_clear(err));
    if (!subset) return NULL;
    subset->arena.budget = UINT64_MAX;
    planner p = {.subset = subset, .file = file, .choice = choice, .inlines = inlines, .err = err};
    while (slices && *slices && take_slice(&p, *slices)) slices++;
    if (h5q_ok(err) && take_terms(&p, at) && p.dimensions.count)
        each_group(&p, h5q_netcdf_root(p.model), cut_group);
    h5q_close_viewer(p.viewer);
    if (p.model) h5q_netcdf_free_model(p.model);
    h5q_map_free(&p.dimensions);
    h5q_map_free(&p.used);
    h5q_map_free(&p.done);
    h5q_vector_free(&p.terms);
    if (h5q_ok(err)) return subset;
    h5q_free_subset(subset);
    return NULL;
}
