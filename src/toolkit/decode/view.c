/* Opening views: the table of conventions, and the members of plain groups. */
#include "toolkit/decode/convention.h"

#include "core/format/message/datatype.h"
#include "core/model/attribute_times.h"
#include "core/model/path_names.h"
#include "core/type/number.h"
#include "toolkit/decode/inner_path.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The first that applies is taken. CF is last, as the others' files may use its attributes too. */
static const convention *const conventions[] = {&h5q_matlab_convention, &h5q_anndata_convention,
                                                &h5q_tenx_convention,   &h5q_pandas_convention,
                                                &h5q_nexus_convention,  &h5q_cf_convention};

struct viewer {
    h5q_file *file;
    view_options options;
    /* External links lead to other files, and this is the model of the last that needed one. */
    netcdf_model *model;
    unsigned model_file_number;
    nexus_memo nexus;
    matlab_memo *matlab;
};

viewer *h5q_open_viewer(h5q_file *file, view_options options, h5q_error *err) {
    viewer *v = h5q_alloc(sizeof *v, h5q_clear(err));
    if (v) *v = (viewer){.file = file, .options = options};
    return v;
}

void h5q_close_viewer(viewer *v) {
    if (!v) return;
    if (v->model) h5q_netcdf_free_model(v->model);
    h5q_free_nexus_memo(&v->nexus);
    h5q_free_matlab_memo(v->matlab);
    free(v);
}

void h5q_set_decoding(viewer *v, bool decodes) {
    v->options.decodes = decodes;
}

matlab_memo **h5q_matlab_memo_of(const data_view *view) {
    return &view->recipe->viewer->matlab;
}

nexus_memo *h5q_nexus_memo_of(const data_view *view) {
    return &view->recipe->viewer->nexus;
}

const netcdf_model *h5q_view_netcdf_model(const data_view *view, h5q_error *err) {
    viewer *v = view->recipe->viewer;
    h5q_file *file = h5q_describe(view->object)->file;
    unsigned number = h5q_describe_file(file)->number;
    if (v->model && v->model_file_number == number) return v->model;
    if (v->model) h5q_netcdf_free_model(v->model);
    v->model = h5q_netcdf_read_model(file, err);
    v->model_file_number = number;
    return v->model;
}

/* ---- The forms that a client asks for ---- */

static bool run_time_step(const view_step *step, const void *in, void *out, uint8_t *missing, size_t count,
                          h5q_error *err) {
    enum { AT_ONCE = 256 };
    const cf_clock *clock = step->state;
    long double numbers[AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        if (i % AT_ONCE == 0)
            h5q_convert(step->from, (const uint8_t *)in + i * step->from->size, step->from->size,
                        count - i < AT_ONCE ? count - i : AT_ONCE, H5Q_LONG_DOUBLE, numbers, NULL);
        cf_instant instant;
        if (!missing[i] && !h5q_cf_instant_of(clock, numbers[i % AT_ONCE], &instant, err)) return false;
        if (step->to->type_class == H5Q_STRING) {
            char *text = (char *)out + i * CF_TIME_SIZE;
            memset(text, 0, CF_TIME_SIZE);
            if (!missing[i]) h5q_cf_format_time(clock->calendar, instant, text);
        } else if (missing[i]) {
            ((int64_t *)out)[i] = CF_NOT_A_TIME;
        } else if (!h5q_cf_ticks(clock, instant, (int64_t *)out + i, err)) {
            return false;
        }
    }
    return true;
}

/* The state is the number of ticks in a second. */
static bool run_timedelta_step(const view_step *step, const void *in, void *out, uint8_t *missing,
                               size_t count, h5q_error *err) {
    const double *seconds = in;
    for (size_t i = 0; i < count; i++) {
        long double ticks = missing[i] ? 0 : seconds[i] * *(const long double *)step->state;
        if (!(fabsl(ticks) < (long double)INT64_MAX))
            return h5q_fail(err, H5Q_RANGE, H5Q_NO_ADDRESS, "%g seconds are too long for a timedelta",
                            seconds[i]);
        ((int64_t *)out)[i] = missing[i] ? CF_NOT_A_TIME : llroundl(ticks);
    }
    return true;
}

static void add_timedelta_step(data_view *view) {
    static const h5q_type types[] = {
        [SHORT_DURATION] = NUMPY_TIME_TYPE("m8[ns]"), [LONG_DURATION] = NUMPY_TIME_TYPE("m8[us]")};
    static const long double ticks[] = {[SHORT_DURATION] = 1e9L, [LONG_DURATION] = 1e6L};
    h5q_view_add_step(view, (view_step){.run = run_timedelta_step,
                                        .state = &ticks[view->duration],
                                        .to = &types[view->duration]});
}

static bool apply_options(data_view *view, const view_options *options, h5q_error *err) {
    if (view->kind != VIEW_ARRAY) return true;
    if (view->duration && options->has_timedeltas) add_timedelta_step(view);
    if (view->clock && options->times != TIMES_AS_NUMBERS) {
        bool has_ticks = options->times == TIMES_AS_TICKS && cf_is_real_calendar(view->clock->calendar);
        const h5q_type *type =
            has_ticks ? h5q_native_type(H5Q_INT64) : h5q_new_text_type(view, CF_TIME_SIZE, err);
        if (type)
            h5q_view_add_step(view, (view_step){.run = run_time_step, .state = view->clock, .to = type});
        return type != NULL;
    }
    return true;
}

bool h5q_apply_view_options(data_view *view, h5q_error *err) {
    return apply_options(view, &view->recipe->viewer->options, err);
}

bool h5q_tabulate_view(data_view *view, h5q_error *err) {
    if (view->kind != VIEW_CELLS || !view->recipe->tabulate) return true;
    view->annotations[0] = view->path;
    return view->recipe->tabulate(view, h5q_clear(err));
}

/* ---- Groups ---- */

data_view *h5q_open_named_member(const data_view *parent, size_t index, h5q_error *err) {
    const char *name = parent->member_names[index];
    char *path = h5q_member_path(parent->path, name, err);
    if (!path) return NULL;
    const h5q_list *links = parent->recipe->links;
    bool is_listed = links && index < h5q_list_count(links) && h5q_list_entry(links, index)->name == name;
    h5q_object *object =
        is_listed ? h5q_list_open(links, index, err) : h5q_open_relative(parent->object, name, err);
    data_view *member = h5q_open_owning_view(parent->recipe->viewer, object, path, err);
    free(path);
    return member;
}

bool h5q_view_list_links(data_view *view, h5q_error *err) {
    view_recipe *recipe = view->recipe;
    recipe->links = h5q_list_links(view->object, H5Q_BY_CREATION, err);
    if (!recipe->links) return false;
    view->member_count = h5q_list_count(recipe->links);
    const char **names = h5q_view_allocate(view, view->member_count, sizeof *names, err);
    for (size_t i = 0; names && i < view->member_count; i++)
        names[i] = h5q_list_entry(recipe->links, i)->name;
    view->member_names = names;
    recipe->open_member = h5q_open_named_member;
    return names != NULL;
}

const h5q_error *h5q_view_member_loss(const data_view *view, size_t index) {
    return view->recipe->links ? h5q_list_loss(view->recipe->links, index) : NULL;
}

data_view *h5q_open_view_member(const data_view *parent, size_t index, h5q_error *err) {
    data_view *member = parent->recipe->open_member(parent, index, h5q_clear(err));
    if (!member) return NULL;
    member->is_referred |= parent->is_referred || parent->kind == VIEW_CELLS;
    if (parent->kind == VIEW_TABLE) member->annotations[0] = parent->path;
    if (h5q_derive_arrays(member, err)) return member;
    h5q_close_view(member);
    return NULL;
}

data_view *h5q_descend_view(data_view *parent, size_t index, h5q_error *err) {
    data_view *member = h5q_open_view_member(parent, index, err);
    if (member)
        member->recipe->parent = parent;
    else
        h5q_close_view(parent);
    return member;
}

/* ---- Opening and closing ---- */

/* The view's path starts with one slash and ends with none, as conventions go by an object's place. */
static data_view *new_view(viewer *v, const h5q_object *object, const char *path, h5q_error *err) {
    struct view_and_recipe {
        data_view view;
        view_recipe recipe;
    } *both = h5q_alloc_zeroed(1, sizeof *both, err);
    if (!both) return NULL;
    data_view *view = &both->view;
    both->recipe = (view_recipe){.viewer = v, .arena = {.budget = UINT64_MAX}, .text_axis = NO_AXIS};
    view->recipe = &both->recipe;
    view->object = object;
    view->kind = VIEW_GROUP;
    path += strspn(path, "/");
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/' && path[length - 2] != '\\') length--;
    view->path = h5q_view_format(view, err, "/%.*s", (int)length, path);
    if (view->path) return view;
    h5q_close_view(view);
    return NULL;
}

data_view *h5q_open_empty_view(const data_view *parent, const char *path, h5q_error *err) {
    return new_view(parent->recipe->viewer, parent->object, path, err);
}

const h5q_object *h5q_view_try_path(data_view *view, const char *path) {
    h5q_error ignored;
    if (!path) return NULL;
    return h5q_view_keep(view, h5q_open_object(view->recipe->viewer->file, path, NULL), h5q_clear(&ignored));
}

static bool may_be_part(const char *name) {
    for (size_t i = 0; i < sizeof conventions / sizeof(void *); i++)
        for (const char *const *part = conventions[i]->part_names; part && *part; part++)
            if (strcmp(*part, name) == 0) return true;
    return false;
}

/* The codes of a categorical or the data of a sparse matrix mislead when they are taken alone. */
static void note_if_part(data_view *view, h5q_error *err) {
    /* A group may be a part too. But a probe of one asks no further, or it could climb to the root. */
    if ((view->kind != VIEW_ARRAY && view->recipe->is_probe) || !may_be_part(h5q_view_name(view))) return;
    const char *path = h5q_view_parent_path(view, err);
    const h5q_object *group = h5q_view_try_path(view, path);
    h5q_error ignored;
    bool is_group = group && h5q_describe(group)->kind == H5Q_GROUP;
    data_view *whole = is_group ? h5q_probe_view(view->recipe->viewer, group, path, &ignored) : NULL;
    if (whole && whole->kind == VIEW_ARRAY) {
        view->is_internal = true;
        view->note = h5q_view_format(view, err, "is only a part of %s, which --decode gives whole", path);
    }
    h5q_close_view(whole);
}

static bool apply_convention(data_view *view, h5q_error *err) {
    view_recipe *recipe = view->recipe;
    recipe->attributes = h5q_list_attributes(view->object, H5Q_AS_STORED, err);
    if (!recipe->attributes) return false;
    /* A lost attribute may be one that changes the values. */
    if (h5q_list_loss(recipe->attributes, 0)) {
        *err = *h5q_list_loss(recipe->attributes, 0);
        return false;
    }
    note_if_part(view, err);
    for (size_t i = 0; i < sizeof conventions / sizeof(void *); i++) {
        if (!conventions[i]->applies(view)) continue;
        recipe->convention = conventions[i];
        view->convention = conventions[i]->name;
        return conventions[i]->decode(view, err);
    }
    return true;
}

typedef enum { STORED, PROBED, DECODED, DECODED_AS_CENTRES } view_depth;

static data_view *build_view(viewer *v, const h5q_object *object, const char *path, view_depth depth,
                             const view_options *options, h5q_error *err) {
    data_view *view = new_view(v, object, path, h5q_clear(err));
    if (!view) return NULL;
    h5q_kind kind = h5q_describe(object)->kind;
    if (kind == H5Q_DATATYPE) {
        view->kind = VIEW_UNKNOWN;
        view->class_name = "datatype";
        return view;
    }
    if (kind != H5Q_GROUP) h5q_take_values_from(view, object);
    view->recipe->is_probe = depth == PROBED;
    view->recipe->times = options->times;
    bool is_built = depth != DECODED_AS_CENTRES || h5q_view_as_bin_centres(view, err);
    if (is_built && depth != STORED && kind != H5Q_ATTRIBUTE) is_built = apply_convention(view, err);
    if (view->kind == VIEW_TABLE) view->annotations[0] = view->path;
    if (is_built && depth != PROBED) {
        bool needs_links = view->kind == VIEW_GROUP && !view->recipe->open_member;
        is_built = needs_links ? h5q_view_list_links(view, err)
                               : apply_options(view, options, err) && h5q_derive_arrays(view, err);
    }
    if (is_built && h5q_ok(err)) return view;
    h5q_close_view(view);
    return NULL;
}

data_view *h5q_open_view(viewer *v, const h5q_object *object, const char *path, h5q_error *err) {
    return build_view(v, object, path, v->options.decodes ? DECODED : STORED, &v->options, err);
}

data_view *h5q_open_part_view(const data_view *whole, const h5q_object *object, const char *path,
                              h5q_error *err) {
    return build_view(whole->recipe->viewer, object, path, DECODED, &(view_options){.decodes = true}, err);
}

data_view *h5q_probe_view(viewer *v, const h5q_object *object, const char *path, h5q_error *err) {
    return build_view(v, object, path, PROBED, &v->options, err);
}

/* Either may be NULL, after a failure. */
static data_view *hand_object_to(data_view *view, h5q_object *object, h5q_error *err) {
    if (!view) {
        h5q_close_object(object);
        return NULL;
    }
    if (h5q_view_keep(view, object, err)) return view;
    h5q_close_view(view);
    return NULL;
}

data_view *h5q_open_owning_view(viewer *v, h5q_object *object, const char *path, h5q_error *err) {
    bool is_ready = object && h5q_interpret_times(object, err);
    return hand_object_to(is_ready ? h5q_open_view(v, object, path, err) : NULL, object, err);
}

data_view *h5q_open_view_at(viewer *v, const char *path, h5q_error *err) {
    h5q_object *object = h5q_open_object(v->file, path, err);
    if (object || err->code != H5Q_NOT_FOUND || !v->options.decodes)
        return h5q_open_owning_view(v, object, path, err);
    h5q_error inner;
    data_view *view = h5q_open_inner_view(v, v->file, path, &inner);
    if (view || !h5q_ok(&inner)) *err = inner;
    return view;
}

/* The members of a table open with the viewer's options. */
static data_view *open_annotation(viewer *v, const view_coordinate *annotation, view_options options,
                                  h5q_error *err) {
    view_options usual = v->options;
    v->options = options;
    data_view *table = h5q_open_view_at(v, annotation->table, err);
    data_view *column = NULL;
    if (table && h5q_tabulate_view(table, err))
        column = h5q_descend_view(table, annotation->column, err);
    else
        h5q_close_view(table);
    v->options = usual;
    return column;
}

static data_view *open_labels(const data_view *view, const view_coordinate *coordinate, view_options options,
                              h5q_error *err) {
    viewer *v = view->recipe->viewer;
    if (coordinate->table) return open_annotation(v, coordinate, options, err);
    h5q_file *file = coordinate->is_in_viewed_file ? v->file : h5q_describe(view->object)->file;
    h5q_object *object = h5q_open_object(file, coordinate->path, err);
    if (!object) return NULL;
    view_depth depth = coordinate->holds_edges ? DECODED_AS_CENTRES : DECODED;
    data_view *labels = build_view(v, object, coordinate->path, depth, &options, err);
    labels = hand_object_to(labels, object, err);
    /* A table that is one dataset of compounds labels by its index. */
    if (labels && labels->kind == VIEW_TABLE && labels->recipe->stored) {
        labels->kind = VIEW_ARRAY;
        h5q_view_as_field(labels, 0);
    }
    return labels;
}

data_view *h5q_open_coordinate(const data_view *view, const view_coordinate *coordinate, time_form times,
                               h5q_error *err) {
    data_view *labels = open_labels(view, coordinate, (view_options){.decodes = true, .times = times}, err);
    if (!labels) return NULL;
    bool fits =
        labels->kind == VIEW_ARRAY && !labels->shape.is_null && labels->shape.rank == coordinate->rank;
    for (unsigned d = 0; fits && d < coordinate->rank; d++)
        fits = labels->shape.dims[d] == view->shape.dims[coordinate->axes[d]];
    if (fits && h5q_derive_arrays(labels, err) && h5q_turn_coordinate(view, coordinate, labels, err))
        return labels;
    h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "its shape does not fit that of %s", view->path);
    h5q_close_view(labels);
    return NULL;
}

void h5q_close_view(data_view *view) {
    if (!view) return;
    view_recipe *recipe = view->recipe;
    h5q_close_list(recipe->attributes);
    h5q_close_list(recipe->links);
    h5q_close_heap(recipe->heap);
    h5q_object **objects = recipe->objects.items;
    for (size_t i = 0; i < recipe->objects.count; i++) h5q_close_object(objects[i]);
    h5q_vector_free(&recipe->objects);
    h5q_arena_free(&recipe->arena);
    h5q_close_view(recipe->parent);
    free(view);
}

const view_coordinate *h5q_coordinate_of_dimension(const data_view *view, unsigned dimension) {
    const char *name = view->dimension_names[dimension];
    for (size_t i = 0; name && i < view->coordinate_count; i++) {
        const view_coordinate *c = &view->coordinates[i];
        if (c->rank == 1 && c->axes[0] == dimension && strcmp(c->name, name) == 0) return c;
    }
    return NULL;
}

bool h5q_view_hides_attribute(const data_view *view, const char *name) {
    const convention *own = view->recipe->convention;
    return own && own->hides_attribute && own->hides_attribute(name);
}
