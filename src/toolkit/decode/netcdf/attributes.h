/* The attributes in which netCDF-4 and HDF5's dimension scales keep their own records. */
#ifndef H5Q_TOOLKIT_DECODE_NETCDF_ATTRIBUTES_H
#define H5Q_TOOLKIT_DECODE_NETCDF_ATTRIBUTES_H

#include "core/base/arena.h"

enum { NETCDF_NO_ID = -1 };

/* How a scale's CLASS starts, and its NAME if it is no variable. */
#define NETCDF_SCALE_CLASS "DIMENSION_SCALE"
#define NETCDF_BARE_DIMENSION_NAME "This is a netCDF dimension but not a netCDF variable."
/* The root's attribute in a file of the classic model. */
#define NETCDF_CLASSIC_MARK "_nc3_strict"

/* What a dataset's attributes say of it. One that does not have the form that netCDF gives it is taken for
 * a user's attribute of the same name, and says nothing. */
typedef struct {
    bool is_scale;
    bool is_bare;         /* a scale that is a dimension but no variable */
    int32_t dimension_id; /* of a scale, unique in the file; or NETCDF_NO_ID */
    const char *bounds;   /* the variable that CF's "bounds" or "climatology" names, or NULL */

    /* Each is NULL, or has an item for each axis. */
    uint64_t *scale_addresses; /* H5Q_NO_ADDRESS for an axis with no scale */
    int32_t *dimension_ids;
} netcdf_records;

/* After a failure, `records` holds what could be read. */
bool h5q_netcdf_read_records(const h5q_object *dataset, h5q_heap *heap, h5q_arena *arena,
                             netcdf_records *records, h5q_error *err);

/* A file is netCDF-4 if its root group or any of its datasets has a mark that only netCDF's writers leave. */
bool h5q_netcdf_marks_root(const h5q_object *root);
static inline bool netcdf_marks_dataset(const netcdf_records *records) {
    return records->is_bare || records->dimension_ids || records->dimension_id != NETCDF_NO_ID;
}

static inline bool netcdf_is_character(const h5q_type *type) {
    return type->type_class == H5Q_STRING && !type->is_variable && type->size == 1;
}

/* The value of a C type with which netCDF fills what was never written, or NULL if it has no such type. */
const void *h5q_netcdf_default_fill(h5q_native native);

/* The raw element that netCDF reads past the dataset's extent: its fill value, or the default of its type. */
const void *h5q_netcdf_padding_of(const h5q_object *dataset, h5q_arena *arena, h5q_error *err);

#endif
