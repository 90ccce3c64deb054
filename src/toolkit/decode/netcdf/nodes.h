/* The netCDF model while it is built. Each node starts with what model.h shows of it. */
#ifndef H5Q_TOOLKIT_DECODE_NETCDF_NODES_H
#define H5Q_TOOLKIT_DECODE_NETCDF_NODES_H

#include "core/base/map.h"
#include "toolkit/decode/netcdf/attributes.h"
#include "toolkit/decode/netcdf/model.h"

typedef struct netcdf_dimension_node {
    netcdf_dimension shown;
    bool can_grow; /* its scale or axis has no maximum; one of length 0 is shown as unlimited regardless */
    struct netcdf_dimension_node *next_alike; /* in its group, with the same length and `can_grow` */
} netcdf_dimension_node;

typedef struct {
    netcdf_variable shown;
    const netcdf_dimension **dimensions;  /* NULL for an axis that has none yet */
    netcdf_dimension_node *own_dimension; /* of a scale */
    netcdf_records records;
    bool holds_characters;
    unsigned file_number;
    const uint64_t *dims, *max_dims; /* the dataset's */
} netcdf_variable_node;

typedef struct {
    netcdf_group shown;
    unsigned file_number;
    uint64_t address;
    h5q_vector dimensions, variables, types, groups, faults; /* of pointers to nodes */
    h5q_map by_address;             /* file and address of a scale, to its dimension */
    h5q_map by_id;                  /* file and id, to the dimension */
    netcdf_variable_node **by_name; /* the variables, sorted */
} netcdf_group_node;

struct netcdf_model {
    h5q_arena arena;
    h5q_vector groups; /* of pointers to every group's node, each after those below it */
    const netcdf_group *root;
    h5q_map group_at, variable_at, dimension_at; /* by file and address */
    uint64_t next_id;                            /* of a dimension */
    bool is_declared;
};

/* Append to a vector of pointers. */
static inline bool netcdf_append(h5q_vector *pointers, void *pointer, h5q_error *err) {
    void **slot = h5q_vector_push(pointers, sizeof *slot, err);
    if (slot) *slot = pointer;
    return slot != NULL;
}

static inline void *netcdf_item(const h5q_vector *pointers, size_t index) {
    return ((void **)pointers->items)[index];
}

static inline void *netcdf_look_up(const h5q_map *nodes, uint64_t major, uint64_t minor) {
    return (void *)(uintptr_t)h5q_map_get(nodes, major, minor); /* NOLINT(performance-no-int-to-ptr) */
}

/* Enter a node, unless the key has one already. */
static inline bool netcdf_enter(h5q_map *nodes, uint64_t major, uint64_t minor, const void *node,
                                h5q_error *err) {
    return h5q_map_get(nodes, major, minor) || h5q_map_put(nodes, major, minor, (uintptr_t)node, err);
}

/* Define the dimension that a scale stands for. */
netcdf_dimension_node *h5q_netcdf_add_scale(netcdf_model *model, netcdf_group_node *group, const char *name,
                                            const h5q_info *scale, const netcdf_records *records,
                                            h5q_error *err);

/* Once all groups are read, give every axis its dimension, and every dimension its length. */
bool h5q_netcdf_assign_dimensions(netcdf_model *model, h5q_error *err);

#endif
