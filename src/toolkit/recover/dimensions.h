/* Keeping a netCDF file one. The netCDF library refuses a whole file if one variable's dimension is gone, or
 * lies in a group that does not enclose the variable. Such a dimension gets a stand-in: a scale of the
 * variable's length that has no values. */
#ifndef H5Q_TOOLKIT_RECOVER_DIMENSIONS_H
#define H5Q_TOOLKIT_RECOVER_DIMENSIONS_H

#include "toolkit/copy/copy.h"
#include "toolkit/recover/inventory.h"

typedef struct {
    size_t group;     /* an item that encloses all its variables */
    const char *name; /* that of the lost scale, or NULL */
    uint64_t length;
    bool is_unlimited;
    int32_t number; /* netCDF's id for it */
    uint64_t id;    /* the writer's */
} stand_in;

typedef struct {
    h5q_vector stand_ins;
    h5q_vector variables; /* the variables whose records are written anew */
    h5q_map addresses;    /* of those variables */
    h5q_arena arena;
    bool leaves_classic_model; /* which allows no group, and no gap in the numbers of the dimensions */
} dimension_plan;

/* A coordinate variable repeats its name in an attribute. False for any other dataset. */
bool h5q_append_coordinate_name(h5q_textbuf *t, h5q_file *file, uint64_t address);

/* The stand-ins take the ids from `first_id` on. Free the plan in any case. */
bool h5q_plan_dimensions(dimension_plan *plan, const inventory *all, uint64_t first_id);
void h5q_free_dimension_plan(dimension_plan *plan);

/* Whether the attribute is not to be copied: h5q_write_dimension_records replaces it, or it is no longer
 * true. */
bool h5q_is_outdated_record(const dimension_plan *plan, uint64_t owner, const char *attribute);

/* The caller adds a link to the stand-in. */
bool h5q_write_stand_in(const stand_in *dimension, h5q_writer *writer, h5q_error *err);

/* Give the variables their dimensions, once all objects have been copied. */
bool h5q_write_dimension_records(const dimension_plan *plan, const h5q_copier *copier, h5q_writer *writer,
                                 h5q_error *err);

#endif
