#include "toolkit/copy/companions.h"

#include "core/base/map.h"
#include "core/base/memory.h"
#include "core/base/muting.h"
#include "core/model/has_attribute.h"
#include "core/model/path_names.h"
#include "core/model/walk.h"
#include "toolkit/decode/netcdf/model.h"

#include <stdlib.h>
#include <string.h>

/* CF's attributes that name other variables. A grid mapping may be spelled "crs: x y". */
static const char *const naming_attributes[] = {"coordinates", "bounds", "climatology", "grid_mapping", NULL};
static const char separators[] = " ,:\t\n";

typedef struct {
    h5q_link_choice *choice;
    h5q_file *file;
    netcdf_model *model;  /* NULL until a dataset needs it, since it takes a look at the whole file */
    h5q_vector variables; /* of const netcdf_variable *: those that are kept */
    h5q_map seen;         /* those variables, the dimensions, and the groups that the walk has entered */
    h5q_error *err;
} search;

static bool note_variable(search *s, const netcdf_variable *variable) {
    return variable && h5q_map_add(&s->seen, 0, (uintptr_t)variable, s->err) &&
           h5q_vector_add(&s->variables, &variable, sizeof(void *), s->err);
}

static bool may_need_others(const h5q_object *dataset) {
    for (const char *const *name = naming_attributes; *name; name++)
        if (h5q_has_attribute(dataset, *name)) return true;
    return h5q_has_attribute(dataset, "DIMENSION_LIST") || h5q_has_attribute(dataset, "_Netcdf4Coordinates");
}

static h5q_walk_choice note_if_variable(void *context, const h5q_visit *visit) {
    search *s = context;
    if (!h5q_ok(s->err)) return H5Q_WALK_STOP;
    const h5q_info *info = visit->object ? h5q_describe(visit->object) : NULL;
    if (!info || info->file != s->file) return H5Q_WALK_PAST;
    if (info->kind == H5Q_GROUP)
        return h5q_map_add(&s->seen, (uintptr_t)info->file, info->address, s->err) ? H5Q_WALK_INTO
                                                                                   : H5Q_WALK_PAST;
    if (info->kind != H5Q_DATASET || !may_need_others(visit->object) ||
        h5q_choice_leaves_out(s->choice, s->file, info->address))
        return H5Q_WALK_PAST;
    if (!s->model) s->model = h5q_netcdf_read_model(s->file, s->err);
    if (s->model) note_variable(s, h5q_netcdf_variable_of(s->model, visit->object));
    return H5Q_WALK_PAST;
}

/* What cannot be reached, as behind an external link, is left for the copy to miss. */
static void keep(search *s, const char *path) {
    h5q_error cause;
    if (!h5q_choose_only(s->choice, path, h5q_clear(&cause)) && cause.code == H5Q_NOMEM) *s->err = cause;
}

static void keep_variable(search *s, const netcdf_variable *variable) {
    if (variable && !h5q_choice_excludes(s->choice, variable->path) && note_variable(s, variable))
        keep(s, variable->path);
}

static void keep_dimension(search *s, const netcdf_variable *user, const netcdf_dimension *dimension) {
    if (dimension->is_made_up) return;
    keep_variable(s, dimension->coordinate);
    keep_variable(s, h5q_netcdf_nearest_coordinate(user->group, dimension));
    if (dimension->coordinate || !h5q_map_add(&s->seen, 0, (uintptr_t)dimension, s->err)) return;
    char *path = h5q_member_path(dimension->group->path, dimension->name, s->err);
    if (path && !h5q_choice_excludes(s->choice, path)) keep(s, path);
    free(path);
}

static void keep_companions(search *s, const netcdf_variable *variable) {
    for (unsigned d = 0; d < variable->rank; d++) keep_dimension(s, variable, variable->dimensions[d]);
    h5q_object *dataset = h5q_open_object(s->file, variable->path, NULL);
    for (const char *const *attribute = naming_attributes; dataset && *attribute; attribute++) {
        char *names = h5q_read_string_attribute(dataset, *attribute, NULL), *rest;
        for (char *name = names ? strtok_r(names, separators, &rest) : NULL; name;
             name = strtok_r(NULL, separators, &rest))
            keep_variable(s, h5q_netcdf_find_variable(s->model, s->file, variable->group, name));
        free(names);
    }
    h5q_close_object(dataset);
}

bool h5q_choose_companions(h5q_link_choice *choice, h5q_file *file, const char *const *paths,
                           h5q_error *err) {
    search s = {.choice = choice, .file = file, .err = h5q_clear(err)};
    bool has_warned, *earlier = h5q_mute_warnings(&has_warned); /* they come with the copy */
    h5q_walker walker = {.enter = note_if_variable,
                         .context = &s,
                         .order = H5Q_AS_STORED,
                         .needs = H5Q_NEEDS_ATTRIBUTE_HEADERS};
    for (; *paths && h5q_ok(err); paths++) {
        h5q_object *start = h5q_open_object(file, *paths, NULL);
        if (start) h5q_walk(&walker, start, *paths);
        h5q_close_object(start);
    }
    /* The list grows meanwhile. */
    for (size_t i = 0; i < s.variables.count && h5q_ok(err); i++)
        keep_companions(&s, ((const netcdf_variable **)s.variables.items)[i]);
    h5q_mute_warnings(earlier);
    if (s.variables.count && h5q_ok(err)) h5q_settle_link_choice(choice, err);
    if (s.model) h5q_netcdf_free_model(s.model);
    h5q_vector_free(&s.variables);
    h5q_map_free(&s.seen);
    return h5q_ok(err);
}
