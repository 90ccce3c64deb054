/* Keeping dimension scales, and so netCDF's dimensions, right while datasets come, go and move. A variable
 * lists its scales, and a scale lists its users. netCDF also numbers the dimensions, and lets a variable use
 * only those of its own group and the groups above it. */
#ifndef H5Q_TOOLKIT_CHANGE_DIMENSIONS_H
#define H5Q_TOOLKIT_CHANGE_DIMENSIONS_H

#include "core/base/map.h"
#include "toolkit/decode/netcdf/attributes.h"

/* A dataset that is a scale or uses some. */
typedef struct {
    uint64_t address;
    const char *path;
    unsigned rank;
    netcdf_records records;
} h5q_scaled_dataset;

typedef struct {
    h5q_file *file;
    h5q_vector datasets; /* of h5q_scaled_dataset, in the order of their creation */
    h5q_map positions;   /* from an address to its place there, counted from 1 */
    bool is_netcdf;
    h5q_arena arena;
} h5q_dimension_table;

/* List those at and under `path`, which starts with a slash. Free the table even if this fails. */
bool h5q_read_dimension_table(h5q_file *file, const char *path, h5q_dimension_table *table, h5q_error *err);
void h5q_free_dimension_table(h5q_dimension_table *table);

static inline h5q_scaled_dataset *h5q_scaled_at(const h5q_dimension_table *table, size_t index) {
    return (h5q_scaled_dataset *)table->datasets.items + index;
}
/* NULL if the table has no such dataset. */
h5q_scaled_dataset *h5q_find_scaled(const h5q_dimension_table *table, uint64_t address);
/* The address of the scale of one axis, or H5Q_NO_ADDRESS. */
uint64_t h5q_axis_scale(const h5q_dimension_table *table, const h5q_scaled_dataset *dataset, unsigned axis);

/* Whether an object at `path` is in the group of the one at `other`, or in a group below that. */
bool h5q_sees(const char *path, const char *other);

/* These take the table of a whole file. */

/* Fail if a netCDF variable cannot see one of its dimensions, where either is among the `changed` addresses.
 */
bool h5q_check_dimensions_are_seen(const h5q_dimension_table *table, const h5q_map *changed, h5q_error *err);
/* The table is from before the datasets at the `gone` addresses lost their last link. Fail if one is the
 * scale of a dataset that stays. */
bool h5q_forget_scaled(const h5q_dimension_table *table, const h5q_map *gone, h5q_error *err);
/* The table is from after the copy. `originals` maps the address of each copy to the dataset in `source` that
 * it was made from, and `copies` maps each address of the source to that of its copy or substitute. */
bool h5q_adopt_scaled(const h5q_dimension_table *table, const h5q_dimension_table *source,
                      const h5q_map *originals, const h5q_map *copies, h5q_error *err);

bool h5q_is_dimension_record(const h5q_object *owner, const char *name);

#endif
