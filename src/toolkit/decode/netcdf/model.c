/* Reading a file's groups and datasets into the netCDF model.
 *
 * This does not use h5q_walk, which follows hard links alone: netCDF follows every link, and takes all of a
 * group's datasets before its subgroups. */
#include "core/base/checked.h"
#include "core/model/path_names.h"
#include "core/model/walk_ahead.h"
#include "toolkit/decode/netcdf/nodes.h"

#include <stdlib.h>
#include <string.h>

/* A variable that has a dimension's name without being its coordinate is stored under this prefix. */
static const char non_coordinate_prefix[] = "_nc4_non_coord_";

enum {
    MAX_DEPTH = 256,
    /* Groups that each have two links to the next would unfold to a tree of exponential size. */
    MAX_REPEATED_LINKS = 100000
};
static const uint64_t max_model_bytes = UINT64_C(1) << 30;

/* The functions that take a builder return false only when the whole model fails, with the cause in `err`. */
typedef struct {
    netcdf_model *model;
    h5q_heap *heap;
    h5q_look_ahead *look_ahead; /* NULL unless the file is remote */
    uint64_t repeated_links;    /* in groups that had been read before, by another path */
    h5q_error *err;
} builder;

static unsigned file_number(const h5q_info *info) {
    return h5q_describe_file(info->file)->number;
}

static const char *copy_name(builder *b, const char *name) {
    return h5q_arena_copy(&b->model->arena, name, strlen(name), b->err);
}

static const char *join_path(builder *b, const netcdf_group *group, const char *name) {
    char *path = h5q_member_path(group->path, name, b->err);
    const char *kept = path ? copy_name(b, path) : NULL;
    free(path);
    return kept;
}

static bool add_fault(builder *b, netcdf_group_node *group, const char *name, const h5q_error *cause) {
    if (cause->code == H5Q_NOMEM) {
        *b->err = *cause;
        return false;
    }
    netcdf_fault *fault = h5q_arena_alloc(&b->model->arena, sizeof *fault, b->err);
    if (!fault) return false;
    *fault = (netcdf_fault){copy_name(b, name), *cause};
    return fault->name && netcdf_append(&group->faults, fault, b->err);
}

static bool leave_out(builder *b, netcdf_group_node *group, const char *name, h5q_status code,
                      const char *reason) {
    h5q_error cause;
    h5q_set_error(h5q_clear(&cause), code, H5Q_NO_ADDRESS, "%s", reason);
    return add_fault(b, group, name, &cause);
}

/* ---- Datasets and datatypes ---- */

static const char *variable_name(const char *link_name) {
    size_t length = strlen(non_coordinate_prefix);
    bool has_prefix = strncmp(link_name, non_coordinate_prefix, length) == 0 && link_name[length];
    return has_prefix ? link_name + length : link_name;
}

static netcdf_variable_node *add_variable(builder *b, netcdf_group_node *group, const char *link_name,
                                          const h5q_info *info) {
    h5q_arena *arena = &b->model->arena;
    unsigned rank = info->shape->rank;
    netcdf_variable_node *variable = h5q_arena_array(arena, 1, sizeof *variable, b->err);
    const netcdf_dimension **dimensions = h5q_arena_array(arena, rank, sizeof(netcdf_dimension *), b->err);
    uint64_t *extents = h5q_arena_array(arena, rank, 2 * sizeof *extents, b->err);
    const char *path = join_path(b, &group->shown, link_name);
    if (!h5q_ok(b->err)) return NULL;

    for (unsigned axis = 0; axis < rank; axis++) {
        extents[axis] = info->shape->dims[axis];
        extents[rank + axis] = info->shape->max_dims[axis];
    }
    *variable = (netcdf_variable_node){.shown = {.name = variable_name(link_name),
                                                 .path = path,
                                                 .group = &group->shown,
                                                 .rank = rank,
                                                 .dimensions = dimensions},
                                       .dimensions = dimensions,
                                       .holds_characters = netcdf_is_character(info->type),
                                       .file_number = file_number(info),
                                       .dims = extents,
                                       .max_dims = extents + rank};
    bool ok = netcdf_append(&group->variables, variable, b->err) &&
              netcdf_enter(&b->model->variable_at, variable->file_number, info->address, variable, b->err);
    return ok ? variable : NULL;
}

static bool add_dataset(builder *b, netcdf_group_node *group, const char *link_name,
                        const h5q_object *dataset) {
    const h5q_info *info = h5q_describe(dataset);
    if (info->shape->is_null)
        return leave_out(b, group, link_name, H5Q_UNSUPPORTED,
                         "a dataset with a null dataspace is no variable");
    const char *name = copy_name(b, link_name);
    if (!name) return false;

    netcdf_records records;
    h5q_error cause;
    if (!h5q_netcdf_read_records(dataset, b->heap, &b->model->arena, &records, h5q_clear(&cause)) &&
        !add_fault(b, group, name, &cause))
        return false;
    b->model->is_declared |= netcdf_marks_dataset(&records);

    netcdf_dimension_node *dimension = NULL;
    if (records.is_scale) {
        dimension = h5q_netcdf_add_scale(b->model, group, name, info, &records, b->err);
        if (!dimension) return false;
    }
    if (records.is_bare) return true;

    netcdf_variable_node *variable = add_variable(b, group, name, info);
    if (!variable) return false;
    variable->records = records;
    variable->own_dimension = dimension;
    if (dimension) dimension->shown.coordinate = &variable->shown;
    return true;
}

static bool add_type(builder *b, netcdf_group_node *group, const char *name) {
    netcdf_type *type = h5q_arena_alloc(&b->model->arena, sizeof *type, b->err);
    if (!type) return false;
    type->name = copy_name(b, name);
    type->path = join_path(b, &group->shown, name);
    return h5q_ok(b->err) && netcdf_append(&group->types, type, b->err);
}

/* ---- Groups ---- */

static bool add_group(builder *b, netcdf_group_node *parent, const char *name, const h5q_object *object,
                      unsigned depth);

/* Add the datasets and datatypes that links lead to, and flag the links that lead to groups. */
static bool add_leaves(builder *b, netcdf_group_node *group, const h5q_list *links, bool *is_group) {
    bool ok = true;
    for (size_t i = 0; ok && i < h5q_list_count(links); i++) {
        const h5q_entry *link = h5q_list_entry(links, i);
        const char *name = link->name;
        if (b->look_ahead && link->link == H5Q_HARD_LINK && group->file_number == 0)
            h5q_read_ahead_of(b->look_ahead, link->address);
        h5q_error cause;
        h5q_object *member = h5q_list_open(links, i, &cause);
        if (!member)
            ok = add_fault(b, group, name, &cause);
        else if (h5q_describe(member)->kind == H5Q_DATASET)
            ok = add_dataset(b, group, name, member);
        else if (h5q_describe(member)->kind == H5Q_DATATYPE)
            ok = add_type(b, group, name);
        else
            is_group[i] = true;
        h5q_close_object(member);
    }
    return ok;
}

static bool is_inside(const netcdf_group_node *group, const h5q_info *other) {
    for (; group; group = (const netcdf_group_node *)group->shown.parent)
        if (group->address == other->address && group->file_number == file_number(other)) return true;
    return false;
}

static bool add_subgroup(builder *b, netcdf_group_node *parent, const h5q_list *links, size_t index,
                         unsigned depth) {
    const char *name = h5q_list_entry(links, index)->name;
    h5q_error cause;
    h5q_object *object = h5q_list_open(links, index, &cause);
    bool ok;
    if (!object)
        ok = add_fault(b, parent, name, &cause);
    else if (is_inside(parent, h5q_describe(object)))
        ok = leave_out(b, parent, name, H5Q_UNSUPPORTED, "the link leads back to a group that holds it");
    else if (depth > MAX_DEPTH)
        ok = leave_out(b, parent, name, H5Q_LIMIT, "groups are nested too deeply for the netCDF model");
    else if (b->repeated_links > MAX_REPEATED_LINKS && h5q_netcdf_group_of(b->model, object))
        ok = leave_out(b, parent, name, H5Q_LIMIT, "too many links lead to groups that have another path");
    else
        ok = add_group(b, parent, name, object, depth);
    h5q_close_object(object);
    return ok;
}

static bool add_members(builder *b, netcdf_group_node *group, const h5q_list *links, unsigned depth) {
    for (size_t i = 0; h5q_list_loss(links, i); i++)
        if (!add_fault(b, group, "", h5q_list_loss(links, i))) return false;
    size_t count = h5q_list_count(links);
    bool *is_group = h5q_alloc_zeroed(count, sizeof *is_group, b->err);
    bool ok = is_group && add_leaves(b, group, links, is_group);
    for (size_t i = 0; ok && i < count; i++)
        if (is_group[i]) ok = add_subgroup(b, group, links, i, depth + 1);
    free(is_group);
    return ok;
}

static void free_group(netcdf_group_node *group) {
    h5q_vector_free(&group->dimensions);
    h5q_vector_free(&group->variables);
    h5q_vector_free(&group->types);
    h5q_vector_free(&group->groups);
    h5q_vector_free(&group->faults);
    h5q_map_free(&group->by_address);
    h5q_map_free(&group->by_id);
}

static netcdf_group_node *new_group(builder *b, netcdf_group_node *parent, const char *name,
                                    const h5q_info *info) {
    netcdf_group_node *group = h5q_arena_array(&b->model->arena, 1, sizeof *group, b->err);
    if (!group) return NULL;
    group->shown.name = copy_name(b, name);
    group->shown.path = parent ? join_path(b, &parent->shown, name) : "/";
    group->file_number = file_number(info);
    group->address = info->address;
    if (parent) {
        group->shown.parent = &parent->shown;
        netcdf_append(&parent->groups, group, b->err);
    } else {
        b->model->root = &group->shown;
    }
    netcdf_enter(&b->model->group_at, group->file_number, group->address, group, b->err);
    return h5q_ok(b->err) ? group : NULL;
}

static bool add_group(builder *b, netcdf_group_node *parent, const char *name, const h5q_object *object,
                      unsigned depth) {
    bool is_repeat = h5q_netcdf_group_of(b->model, object) != NULL;
    netcdf_group_node *group = new_group(b, parent, name, h5q_describe(object));
    if (!group) return false;

    h5q_error cause;
    h5q_list *links = h5q_list_links(object, H5Q_BY_CREATION, &cause);
    if (links && !parent && b->look_ahead) h5q_look_ahead_from(b->look_ahead, links);
    if (links && is_repeat) b->repeated_links += h5q_list_count(links);
    bool ok = links ? add_members(b, group, links, depth) : add_fault(b, group, "", &cause);
    h5q_close_list(links);
    if (ok && netcdf_append(&b->model->groups, group, b->err)) return true;
    free_group(group);
    return false;
}

/* ---- The whole ---- */

static bool is_short(const netcdf_variable_node *variable) {
    for (unsigned axis = 0; axis < variable->shown.rank; axis++)
        if (variable->dims[axis] < variable->dimensions[axis]->length) return true;
    return false;
}

static int compare_names(const void *a, const void *b) {
    return strcmp((*(netcdf_variable_node *const *)a)->shown.name,
                  (*(netcdf_variable_node *const *)b)->shown.name);
}

static netcdf_variable_node *find_variable(const netcdf_group_node *group, const char *name) {
    const netcdf_variable_node *wanted = &(netcdf_variable_node){.shown.name = name};
    if (!group->variables.count) return NULL;
    netcdf_variable_node **found =
        bsearch(&wanted, group->by_name, group->variables.count, sizeof(void *), compare_names);
    return found ? *found : NULL;
}

static bool sort_names(netcdf_model *model, netcdf_group_node *group, h5q_error *err) {
    size_t count = group->variables.count;
    if (!count) return true;
    group->by_name = h5q_arena_array(&model->arena, count, sizeof(void *), err);
    if (!group->by_name) return false;
    memcpy(group->by_name, group->variables.items, count * sizeof(void *));
    qsort(group->by_name, count, sizeof(void *), compare_names);
    return true;
}

/* Bounds have the dimensions of their coordinate, and then one for the two ends. */
static void link_bounds(const netcdf_group_node *group, const netcdf_variable_node *coordinate) {
    enum { ENDS = 2 };
    netcdf_variable_node *bounds = find_variable(group, coordinate->records.bounds);
    unsigned rank = coordinate->shown.rank;
    bool fits = bounds && bounds->shown.rank == rank + 1 && bounds->dimensions[rank]->length == ENDS;
    for (unsigned axis = 0; fits && axis < rank; axis++)
        fits = bounds->dimensions[axis] == coordinate->dimensions[axis];
    if (fits && !bounds->shown.bounds_of) bounds->shown.bounds_of = &coordinate->shown;
}

static bool find_string_lengths(const netcdf_group_node *group, h5q_error *err) {
    bool has_characters = false;
    for (size_t i = 0; i < group->variables.count; i++) has_characters |= group->by_name[i]->holds_characters;
    if (!has_characters) return true;

    h5q_map of_values = {0}; /* the dimensions along which some variable has separate values */
    for (size_t i = 0; h5q_ok(err) && i < group->variables.count; i++) {
        const netcdf_variable_node *variable = group->by_name[i];
        for (unsigned axis = 0; axis + variable->holds_characters < variable->shown.rank; axis++)
            netcdf_enter(&of_values, 0, (uintptr_t)variable->dimensions[axis], variable, err);
    }
    for (size_t i = 0; i < group->variables.count; i++) {
        netcdf_variable_node *variable = group->by_name[i];
        if (!variable->holds_characters || !variable->shown.rank) continue;
        const netcdf_dimension *last = variable->dimensions[variable->shown.rank - 1];
        variable->shown.ends_in_string_length =
            !last->coordinate && !h5q_map_get(&of_values, 0, (uintptr_t)last);
    }
    h5q_map_free(&of_values);
    return h5q_ok(err);
}

static bool finish_group(netcdf_model *model, h5q_file *file, netcdf_group_node *group, h5q_error *err) {
    netcdf_group *shown = &group->shown;
    shown->dimensions = group->dimensions.items;
    shown->dimension_count = group->dimensions.count;
    shown->variables = group->variables.items;
    shown->variable_count = group->variables.count;
    shown->types = group->types.items;
    shown->type_count = group->types.count;
    shown->groups = group->groups.items;
    shown->group_count = group->groups.count;
    shown->faults = group->faults.items;
    shown->fault_count = group->faults.count;
    if (!sort_names(model, group, err) || !find_string_lengths(group, err)) return false;

    for (size_t i = 0; i < group->variables.count; i++) {
        netcdf_variable_node *variable = netcdf_item(&group->variables, i);
        if (variable->records.bounds) link_bounds(group, variable);
        if (!is_short(variable)) continue;
        h5q_object *dataset = h5q_open_object(file, variable->shown.path, err);
        if (!dataset) return false;
        if (h5q_describe(dataset)->kind == H5Q_DATASET) {
            variable->shown.padding = h5q_netcdf_padding_of(dataset, &model->arena, err);
            variable->shown.padding_size = h5q_describe(dataset)->type->size;
        }
        h5q_close_object(dataset);
        if (!variable->shown.padding)
            return h5q_fail(err, H5Q_CORRUPT, H5Q_NO_ADDRESS, "two links have the path %s",
                            variable->shown.path);
    }
    return true;
}

netcdf_model *h5q_netcdf_read_model(h5q_file *file, h5q_error *err) {
    netcdf_model *model = h5q_alloc_zeroed(1, sizeof *model, h5q_clear(err));
    if (!model) return NULL;
    model->arena.budget = max_model_bytes;

    builder b = {.model = model, .heap = h5q_open_heap(file, err), .err = err};
    h5q_object *root = b.heap ? h5q_open_object(file, "/", err) : NULL;
    static const h5q_walker hints = {.order = H5Q_BY_CREATION, .needs = H5Q_NEEDS_ATTRIBUTES};
    if (root) {
        model->is_declared = h5q_netcdf_marks_root(root);
        b.look_ahead = h5q_start_look_ahead(&hints, root);
    }
    bool ok = root && add_group(&b, NULL, "/", root, 0) && h5q_netcdf_assign_dimensions(model, err);
    for (size_t i = 0; ok && i < model->groups.count; i++)
        ok = finish_group(model, file, netcdf_item(&model->groups, i), err);
    h5q_end_look_ahead(b.look_ahead);
    h5q_close_object(root);
    h5q_close_heap(b.heap);
    if (ok) return model;
    h5q_netcdf_free_model(model);
    return NULL;
}

void h5q_netcdf_free_model(netcdf_model *model) {
    if (!model) return;
    for (size_t i = 0; i < model->groups.count; i++) free_group(netcdf_item(&model->groups, i));
    h5q_vector_free(&model->groups);
    h5q_map_free(&model->group_at);
    h5q_map_free(&model->variable_at);
    h5q_map_free(&model->dimension_at);
    h5q_arena_free(&model->arena);
    free(model);
}

const netcdf_group *h5q_netcdf_root(const netcdf_model *model) {
    return model->root;
}

bool h5q_netcdf_is_declared(const netcdf_model *model) {
    return model->is_declared;
}

static const void *node_of(const h5q_map *nodes, const h5q_object *object) {
    const h5q_info *info = h5q_describe(object);
    return info->kind == H5Q_ATTRIBUTE ? NULL : netcdf_look_up(nodes, file_number(info), info->address);
}

const netcdf_group *h5q_netcdf_group_of(const netcdf_model *model, const h5q_object *group) {
    return node_of(&model->group_at, group);
}

const netcdf_variable *h5q_netcdf_variable_of(const netcdf_model *model, const h5q_object *dataset) {
    return node_of(&model->variable_at, dataset);
}

const netcdf_dimension *h5q_netcdf_dimension_of(const netcdf_model *model, const h5q_object *dataset) {
    return node_of(&model->dimension_at, dataset);
}

const netcdf_variable *h5q_netcdf_variable_named(const netcdf_group *group, const char *name) {
    return (const netcdf_variable *)find_variable((const netcdf_group_node *)group, name);
}
