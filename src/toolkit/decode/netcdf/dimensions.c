/* Which dimension each axis of a variable has. */
#include "core/base/checked.h"
#include "toolkit/decode/netcdf/nodes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MADE_UP_PREFIX "phony_dim_"

static netcdf_dimension_node *add_dimension(netcdf_model *model, netcdf_group_node *group, const char *name,
                                            uint64_t length, uint64_t max_length, h5q_error *err) {
    netcdf_dimension_node *dimension = h5q_arena_array(&model->arena, 1, sizeof *dimension, err);
    if (!dimension || !netcdf_append(&group->dimensions, dimension, err)) return NULL;
    dimension->can_grow = max_length == H5Q_UNLIMITED;
    dimension->shown = (netcdf_dimension){.name = name,
                                          .group = &group->shown,
                                          .length = length,
                                          .is_unlimited = dimension->can_grow || length == 0};
    return dimension;
}

/* ---- Scales ---- */

/* A file that was copied through netCDF may have real dimensions with made-up names. */
static void reserve_name(netcdf_model *model, const char *name) {
    size_t length = strlen(MADE_UP_PREFIX);
    if (strncmp(name, MADE_UP_PREFIX, length) != 0) return;
    uint64_t number = strtoull(name + length, NULL, 10);
    if (number <= UINT32_MAX) model->next_id = h5q_max(model->next_id, number + 1);
}

netcdf_dimension_node *h5q_netcdf_add_scale(netcdf_model *model, netcdf_group_node *group, const char *name,
                                            const h5q_info *scale, const netcdf_records *records,
                                            h5q_error *err) {
    netcdf_dimension_node *dimension =
        add_dimension(model, group, name, scale->shape->dims[0], scale->shape->max_dims[0], err);
    if (!dimension) return NULL;
    /* The extent of a bare scale is not kept up as its variables grow. */
    if (records->is_bare && dimension->can_grow) dimension->shown.length = 0;

    unsigned file = h5q_describe_file(scale->file)->number;
    if (records->dimension_id == NETCDF_NO_ID) {
        model->next_id++;
    } else {
        uint64_t id = (uint64_t)records->dimension_id;
        model->next_id = h5q_max(model->next_id, id + 1);
        if (!netcdf_enter(&group->by_id, file, id, dimension, err)) return NULL;
    }
    reserve_name(model, name);
    bool ok = netcdf_enter(&group->by_address, file, scale->address, dimension, err) &&
              netcdf_enter(&model->dimension_at, file, scale->address, dimension, err);
    return ok ? dimension : NULL;
}

/* A dimension is visible in its group and in all below. References come before ids, which tools that know
 * nothing of netCDF copy from one file to another unchanged. */
static netcdf_dimension_node *find_declared(const netcdf_variable_node *variable, unsigned axis) {
    if (axis == 0 && variable->own_dimension) return variable->own_dimension;
    const netcdf_records *records = &variable->records;
    netcdf_dimension_node *found = NULL;
    const netcdf_group *group = variable->shown.group;
    for (; records->scale_addresses && group && !found; group = group->parent) {
        const h5q_map *by_address = &((const netcdf_group_node *)group)->by_address;
        found = netcdf_look_up(by_address, variable->file_number, records->scale_addresses[axis]);
    }
    for (group = variable->shown.group; records->dimension_ids && group && !found; group = group->parent) {
        const h5q_map *by_id = &((const netcdf_group_node *)group)->by_id;
        found = netcdf_look_up(by_id, variable->file_number, (uint64_t)records->dimension_ids[axis]);
    }
    return found;
}

static void assign_declared(netcdf_variable_node *variable) {
    for (unsigned axis = 0; axis < variable->shown.rank; axis++) {
        netcdf_dimension_node *dimension = find_declared(variable, axis);
        if (!dimension) continue;
        uint64_t length = variable->dims[axis];
        if (dimension->can_grow) dimension->shown.length = h5q_max(dimension->shown.length, length);
        /* HDF5 lets a scale have any length, as the edges of bins do. Such a one is no dimension of this
         * axis. */
        if (dimension->can_grow || dimension->shown.length == length)
            variable->dimensions[axis] = &dimension->shown;
    }
}

/* ---- Axes without a scale ---- */

/* `alike` leads from a length and `can_grow` to the first such dimension of the group. */
static bool index_by_length(const netcdf_group_node *group, h5q_map *alike, h5q_error *err) {
    for (size_t i = group->dimensions.count; i-- > 0;) {
        netcdf_dimension_node *dimension = netcdf_item(&group->dimensions, i);
        uint64_t length = dimension->shown.length;
        dimension->next_alike = netcdf_look_up(alike, length, dimension->can_grow);
        if (!h5q_map_put(alike, length, dimension->can_grow, (uintptr_t)dimension, err)) return false;
    }
    return true;
}

static bool has_dimension(const netcdf_variable_node *variable, const netcdf_dimension_node *dimension) {
    for (unsigned axis = 0; axis < variable->shown.rank; axis++)
        if (variable->dimensions[axis] == &dimension->shown) return true;
    return false;
}

static netcdf_dimension_node *make_up(netcdf_model *model, netcdf_group_node *group, uint64_t length,
                                      uint64_t max_length, h5q_error *err) {
    char text[sizeof MADE_UP_PREFIX "18446744073709551615"];
    snprintf(text, sizeof text, MADE_UP_PREFIX "%" PRIu64, model->next_id++);
    const char *name = h5q_arena_copy(&model->arena, text, strlen(text), err);
    netcdf_dimension_node *dimension =
        name ? add_dimension(model, group, name, length, max_length, err) : NULL;
    if (dimension) dimension->shown.is_made_up = true;
    return dimension;
}

/* Take the group's first dimension of the axis's length that the variable does not have yet, or make one. */
static bool assign_by_length(netcdf_model *model, netcdf_group_node *group, h5q_map *alike,
                             netcdf_variable_node *variable, unsigned axis, h5q_error *err) {
    uint64_t length = variable->dims[axis];
    bool can_grow = variable->max_dims[axis] == H5Q_UNLIMITED;
    netcdf_dimension_node *previous = NULL;
    netcdf_dimension_node *dimension = netcdf_look_up(alike, length, can_grow);
    while (dimension && has_dimension(variable, dimension)) {
        previous = dimension;
        dimension = dimension->next_alike;
    }
    if (!dimension) {
        dimension = make_up(model, group, length, variable->max_dims[axis], err);
        if (!dimension) return false;
        if (previous) previous->next_alike = dimension;
        /* netCDF shares no dimension between axes that are empty for good. */
        bool is_shared = length > 0 || can_grow;
        if (is_shared && !netcdf_enter(alike, length, can_grow, dimension, err)) return false;
    }
    variable->dimensions[axis] = &dimension->shown;
    return true;
}

static bool assign_remaining(netcdf_model *model, netcdf_group_node *group, h5q_error *err) {
    h5q_map alike = {0};
    bool ok = index_by_length(group, &alike, err);
    for (size_t i = 0; ok && i < group->variables.count; i++) {
        netcdf_variable_node *variable = netcdf_item(&group->variables, i);
        for (unsigned axis = 0; ok && axis < variable->shown.rank; axis++)
            if (!variable->dimensions[axis]) ok = assign_by_length(model, group, &alike, variable, axis, err);
    }
    h5q_map_free(&alike);
    return ok;
}

bool h5q_netcdf_assign_dimensions(netcdf_model *model, h5q_error *err) {
    for (size_t i = 0; i < model->groups.count; i++) {
        const netcdf_group_node *group = netcdf_item(&model->groups, i);
        for (size_t j = 0; j < group->variables.count; j++)
            assign_declared(netcdf_item(&group->variables, j));
    }
    for (size_t i = 0; i < model->groups.count; i++)
        if (!assign_remaining(model, netcdf_item(&model->groups, i), err)) return false;
    return true;
}
