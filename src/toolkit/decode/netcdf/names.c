/* The variables that CF's names lead to, by section 2.7 of the conventions. */
#include "toolkit/decode/netcdf/model.h"

#include <assert.h>
#include <string.h>

const netcdf_variable *h5q_netcdf_find_variable(const netcdf_model *model, h5q_file *file,
                                                const netcdf_group *group, const char *name) {
    assert(group);
    for (const netcdf_group *above = group; above; above = above->parent) {
        const netcdf_variable *found = h5q_netcdf_variable_named(above, name);
        if (found) return found;
    }
    for (; strncmp(name, "../", 3) == 0 && group->parent; name += 3) group = group->parent;
    h5q_object *start = h5q_open_object(file, group->path, NULL);
    h5q_object *dataset = start ? h5q_open_relative(start, name, NULL) : NULL;
    const netcdf_variable *variable = dataset ? h5q_netcdf_variable_of(model, dataset) : NULL;
    h5q_close_object(dataset);
    h5q_close_object(start);
    return variable;
}

const netcdf_variable *h5q_netcdf_nearest_coordinate(const netcdf_group *group,
                                                     const netcdf_dimension *dimension) {
    for (; group && group != dimension->group; group = group->parent) {
        const netcdf_variable *other = h5q_netcdf_variable_named(group, dimension->name);
        if (other && other->rank == 1 && other->dimensions[0] == dimension) return other;
    }
    return dimension->coordinate;
}
