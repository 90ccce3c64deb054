/* A file as netCDF-4 sees it: groups of variables, whose axes are named dimensions that they share.
 *
 * Any HDF5 file has such a view. An axis with no dimension scale gets a dimension of its length from its
 * own group, or else a made-up one, "phony_dim_N", numbered as the netCDF library numbers them.
 *
 * A model holds no handles and never changes, so threads may share it, and it may outlive the file. All that
 * it points to lives as long as it does. */
#ifndef H5Q_TOOLKIT_DECODE_NETCDF_MODEL_H
#define H5Q_TOOLKIT_DECODE_NETCDF_MODEL_H

#include "h5quill.h"

typedef struct netcdf_model netcdf_model;
typedef struct netcdf_group netcdf_group;
typedef struct netcdf_variable netcdf_variable;

typedef struct {
    const char *name;
    const netcdf_group *group; /* that defines it */
    uint64_t length;           /* if unlimited, that of the longest variable along it */
    bool is_unlimited;
    bool is_made_up;
    /* The variable that is its scale, or NULL. That has further axes if it is, say, an array of characters.
     */
    const netcdf_variable *coordinate;
} netcdf_dimension;

struct netcdf_variable {
    const char *name; /* without the prefix that sets it apart from a dimension of the same name */
    const char *path; /* of the dataset, for h5q_open_object */
    const netcdf_group *group;
    unsigned rank;
    const netcdf_dimension *const *dimensions; /* their lengths are the variable's shape */
    /* NULL unless the dataset is shorter than that shape, along an unlimited dimension. Then it is the raw
     * element of the dataset's type that stands for each one beyond the dataset's extent. */
    const void *padding;
    size_t padding_size;
    /* It holds characters, and the other variables of its group use its last dimension only in the same way.
     * Otherwise each character is a value, such as a quality flag for each station. */
    bool ends_in_string_length;
    const netcdf_variable *bounds_of; /* the variable of its group that names it as its bounds, or NULL */
};

/* A committed datatype. */
typedef struct {
    const char *name;
    const char *path; /* for h5q_open_object */
} netcdf_type;

/* A link that was left out, or a variable whose dimensions had to be made up, and why. The code is
 * H5Q_NOT_FOUND for a link that dangles, and H5Q_UNSUPPORTED for what has no meaning in netCDF. */
typedef struct {
    const char *name; /* of the link; empty if the names themselves are lost */
    h5q_error cause;
} netcdf_fault;

/* Members are in the order of their creation, where the file tracks it. */
struct netcdf_group {
    const char *name;           /* "/" for the root */
    const char *path;           /* for h5q_open_object */
    const netcdf_group *parent; /* NULL for the root */
    size_t dimension_count, variable_count, type_count, group_count, fault_count;
    const netcdf_dimension *const *dimensions;
    const netcdf_variable *const *variables;
    const netcdf_type *const *types;
    const netcdf_group *const *groups;
    const netcdf_fault *const *faults;
};

/* Read the metadata of the whole file, following links of every kind: a variable in any group may set the
 * length of a dimension. Damage below the root group does not fail the call, but shows in `faults`. */
netcdf_model *h5q_netcdf_read_model(h5q_file *file, h5q_error *err);
void h5q_netcdf_free_model(netcdf_model *model);

const netcdf_group *h5q_netcdf_root(const netcdf_model *model);

/* Whether the file has any of the marks that only writers of netCDF-4 leave. */
bool h5q_netcdf_is_declared(const netcdf_model *model);

/* What an object of the model's file is in the model, or NULL. Of several links to it, the first counts. */
const netcdf_group *h5q_netcdf_group_of(const netcdf_model *model, const h5q_object *group);
const netcdf_variable *h5q_netcdf_variable_of(const netcdf_model *model, const h5q_object *dataset);
/* A dataset that has a dimension but no variable is a bare dimension, whose values mean nothing. */
const netcdf_dimension *h5q_netcdf_dimension_of(const netcdf_model *model, const h5q_object *dataset);

/* A variable of the group itself, or NULL. */
const netcdf_variable *h5q_netcdf_variable_named(const netcdf_group *group, const char *name);

/* The variable that a name in an attribute of one in `group` means, or NULL. The name is looked for in the
 * group and then in those above it, or else it is a path in the model's `file`. */
const netcdf_variable *h5q_netcdf_find_variable(const netcdf_model *model, h5q_file *file,
                                                const netcdf_group *group, const char *name);
/* A group may have its own coordinate for a dimension of a group above it, and the nearest counts. Only the
 * coordinate in the dimension's own group is stored as its scale. NULL if there is none. */
const netcdf_variable *h5q_netcdf_nearest_coordinate(const netcdf_group *group,
                                                     const netcdf_dimension *dimension);

/* Whether netCDF keeps an attribute of this name from its users. */
bool h5q_netcdf_hides_attribute(const char *name);

#endif
