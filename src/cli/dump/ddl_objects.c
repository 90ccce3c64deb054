/* Groups, datasets, committed types, attributes and links as DDL. */
#include "cli/dump/ddl.h"
#include "cli/walk.h"

#include <inttypes.h>

/* Each costs C stack and an open file. */
enum { DEEPEST_EXTERNAL_LINKS = 100 };
enum { GROUP_CLOSED = 1, GROUP_OPEN };

static uint64_t recall(const h5q_map *map, const h5q_info *info) {
    return h5q_map_get(map, h5q_describe_file(info->file)->number, info->address);
}

static void remember(h5q_map *map, const h5q_info *info, uint64_t value) {
    h5q_error error;
    if (!h5q_map_put(map, h5q_describe_file(info->file)->number, info->address, value, h5q_clear(&error)))
        out_of_memory();
}

static void report_fault(void *context, const char *path, const h5q_error *error) {
    report_error(((ddl *)context)->reporter, path, error);
}

static void print_attribute(ddl *d, const h5q_list *attributes, size_t index, const char *owner_path) {
    const char *name = h5q_list_entry(attributes, index)->name;
    text path = {0};
    text_add(&path, owner_path);
    text_char(&path, '@');
    text_add(&path, name);
    h5q_error error;
    h5q_object *attribute = h5q_list_open(attributes, index, &error);
    if (attribute) {
        ddl_named(d, "ATTRIBUTE", name);
        ddl_open(d);
        ddl_type_and_shape(d, attribute);
        if (!d->settings->hides_attribute_values) ddl_data(d, attribute, NULL, text_string(&path));
        ddl_close(d);
    } else {
        report_error(d->reporter, text_string(&path), &error);
    }
    h5q_close_object(attribute);
    text_free(&path);
}

static void print_attributes(ddl *d, const h5q_object *owner, const char *path) {
    if (d->settings->hides_attributes) return;
    h5q_error error;
    h5q_list *attributes = h5q_list_attributes(owner, H5Q_BY_NAME, &error);
    if (!attributes) {
        report_error(d->reporter, path, &error);
        return;
    }
    for (size_t i = 0; h5q_list_loss(attributes, i); i++)
        report_error(d->reporter, path, h5q_list_loss(attributes, i));
    for (size_t i = 0; i < h5q_list_count(attributes); i++) print_attribute(d, attributes, i, path);
    h5q_close_list(attributes);
}

static void print_comment(const ddl *d, const h5q_info *info) {
    if (info->comment && info->comment[0]) ddl_named(d, "COMMENT", info->comment);
}

static void append_hard_link(ddl *d, const h5q_info *info) {
    text path = {0};
    append_path(d->paths, info->file, info->address, &path);
    ddl_add(d, "HARDLINK ");
    ddl_quoted(d, text_string(&path));
    text_free(&path);
}

static void print_dataset(ddl *d, const visit *v) {
    const h5q_info *info = h5q_describe(v->object);
    ddl_named(d, "DATASET", v->name);
    if (recall(&d->shown, info)) {
        ddl_open(d);
        ddl_line(d, "");
        append_hard_link(d, info);
        ddl_close(d);
        return;
    }
    remember(&d->shown, info, d->tree);
    ddl_add(d, " {");
    print_comment(d, info); /* h5dump does not indent a dataset's */
    d->indent += INDENT_STEP;
    ddl_type_and_shape(d, v->object);
    if (d->settings->shows_properties) ddl_properties(d, v->object, v->path);
    if (!d->settings->hides_dataset_values) ddl_data(d, v->object, NULL, v->path);
    print_attributes(d, v->object, v->path);
    ddl_close(d);
}

static void print_datatype(ddl *d, const visit *v) {
    const h5q_info *info = h5q_describe(v->object);
    ddl_named(d, "DATATYPE", v->name);
    ddl_add(d, " ");
    if (info->link_count > 1 && recall(&d->shown, info)) {
        append_hard_link(d, info);
        return;
    }
    remember(&d->shown, info, d->tree);
    ddl_type(d, info->type);
    if (info->type->type_class != H5Q_COMPOUND) ddl_add(d, ";");
    d->indent += INDENT_STEP;
    print_attributes(d, v->object, v->path);
    d->indent -= INDENT_STEP;
}

static void print_unnamed_types(ddl *d, h5q_file *file) {
    uint64_t address;
    for (size_t i = 0; (address = unnamed_type(d->paths, file, i)) != H5Q_NO_ADDRESS; i++) {
        text name = {0};
        text_printf(&name, "#%" PRIu64, address);
        h5q_error error;
        h5q_object *type = h5q_open_address(file, address, &error);
        if (!type)
            report_error(d->reporter, text_string(&name), &error);
        else if (h5q_describe(type)->type)
            print_datatype(d, &(visit){.path = text_string(&name), .name = name.data, .object = type});
        h5q_close_object(type);
        text_free(&name);
    }
}

/* h5dump trusts a link count of 1, and prints such a group again for each option or external link that
 * reaches it. It is still never printed inside itself, nor twice in one tree. */
static bool is_repeated_group(const ddl *d, const h5q_info *info) {
    uint64_t tree = recall(&d->shown, info);
    return tree && (info->link_count > 1 || tree == d->tree || recall(&d->open_groups, info) == GROUP_OPEN);
}

static walk_choice enter_group(ddl *d, const visit *v) {
    const h5q_info *info = h5q_describe(v->object);
    ddl_named(d, "GROUP", v->name);
    ddl_open(d);
    if (v->depth == 0 && strcmp(v->name, "/") == 0) print_unnamed_types(d, info->file);
    print_comment(d, info);
    if (is_repeated_group(d, info)) {
        ddl_line(d, "");
        append_hard_link(d, info);
        ddl_close(d);
        return WALK_PAST;
    }
    remember(&d->shown, info, d->tree);
    remember(&d->open_groups, info, GROUP_OPEN);
    print_attributes(d, v->object, v->path);
    return WALK_INTO;
}

static void leave_group(void *context, const visit *v) {
    ddl *d = context;
    remember(&d->open_groups, h5q_describe(v->object), GROUP_CLOSED);
    ddl_close(d);
}

static bool is_damage(h5q_status code) {
    return code == H5Q_CORRUPT || code == H5Q_TRUNCATED || code == H5Q_NOMEM;
}

/* A dangling link is no error, and a link back into the first file is not followed. */
static void print_external_target(ddl *d, const visit *v) {
    h5q_error error;
    h5q_object *target = h5q_list_open(v->siblings, v->index, &error);
    if (!target && is_damage(error.code)) report_error(d->reporter, v->path, &error);
    if (target && d->external_depth == DEEPEST_EXTERNAL_LINKS) {
        h5q_record(&error, H5Q_LIMIT, H5Q_NO_ADDRESS, "external links are nested past the limit of %d",
                   DEEPEST_EXTERNAL_LINKS);
        report_error(d->reporter, v->path, &error);
    } else if (target && h5q_describe(target)->file != d->file) {
        d->indent += INDENT_STEP;
        d->external_depth++;
        ddl_tree(d, target, v->link->target);
        d->external_depth--;
        d->indent -= INDENT_STEP;
    }
    h5q_close_object(target);
}

static void print_link(ddl *d, const visit *v) {
    static const char *const keywords[] = {[H5Q_SOFT_LINK] = "SOFTLINK",
                                           [H5Q_EXTERNAL_LINK] = "EXTERNAL_LINK",
                                           [H5Q_USER_LINK] = "USERDEFINED_LINK"};
    ddl_named(d, keywords[v->link->link], v->name);
    ddl_open(d);
    if (v->link->link == H5Q_SOFT_LINK) {
        ddl_named(d, "LINKTARGET", v->link->target);
    } else if (v->link->link == H5Q_EXTERNAL_LINK) {
        ddl_named(d, "TARGETFILE", v->link->target_file);
        ddl_named(d, "TARGETPATH", v->link->target);
        print_external_target(d, v);
    } else {
        ddl_line(d, "LINKCLASS ");
        text_unsigned(ddl_text(d), v->link->user_class);
    }
    ddl_close(d);
}

static walk_choice enter(void *context, const visit *v) {
    ddl *d = context;
    if (!output_poll(d->out)) return WALK_STOP;
    if (!v->object)
        print_link(d, v);
    else if (h5q_describe(v->object)->kind == H5Q_GROUP)
        return enter_group(d, v);
    else if (h5q_describe(v->object)->kind == H5Q_DATASET)
        print_dataset(d, v);
    else
        print_datatype(d, v);
    return WALK_PAST;
}

void ddl_tree(ddl *d, const h5q_object *object, const char *path) {
    uint64_t outer = d->tree;
    d->tree = ++d->trees;
    walk(&(walker){.enter = enter, .leave = leave_group, .fault = report_fault, .context = d}, object, path);
    d->tree = outer;
}
