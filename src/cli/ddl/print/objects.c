/* Groups, datasets, committed types, attributes and links as DDL. */
#include "cli/ddl/print/printer.h"

#include <inttypes.h>
#include <stdio.h>

/* Each external link that is followed costs C stack and an open file. */
enum { DEEPEST_EXTERNAL_LINKS = 100 };

static void print_id(const ddl *d, const h5q_info *info) {
    if (!d->settings->shows_ids) return;
    ddl_line(d, "OBJECTID { ");
    h5q_text_unsigned(ddl_text(d), info->address);
    ddl_add(d, " }");
}

void ddl_attribute(ddl *d, const h5q_object *attribute, const char *name, const char *path) {
    ddl_named(d, "ATTRIBUTE", name);
    ddl_open(d);
    ddl_type_and_shape(d, attribute);
    print_id(d, h5q_describe(attribute));
    if (!d->settings->hides_attribute_values) ddl_data(d, attribute, NULL, path);
    ddl_close(d);
}

static void print_attribute(ddl *d, const h5q_list *attributes, size_t index, const char *owner_path) {
    const char *name = h5q_list_entry(attributes, index)->name;
    h5q_textbuf path = {0};
    h5q_text_add(&path, owner_path);
    h5q_text_char(&path, '@');
    h5q_text_add(&path, name);
    h5q_error error;
    h5q_object *attribute = h5q_list_open(attributes, index, &error);
    if (attribute)
        ddl_attribute(d, attribute, name, h5q_text_string(&path));
    else
        report_error(d->reporter, h5q_text_string(&path), &error);
    h5q_close_object(attribute);
    h5q_text_free(&path);
}

static void print_attributes(ddl *d, const h5q_object *owner, const char *path) {
    h5q_list *attributes = d->settings->hides_attributes ? NULL : ddl_list_attributes(d, owner, path);
    for (size_t i = 0; attributes && i < h5q_list_count(attributes); i++)
        print_attribute(d, attributes, ddl_sorted_index(d, attributes, i), path);
    h5q_close_list(attributes);
}

static void print_comment(const ddl *d, const h5q_info *info) {
    if (info->comment && info->comment[0]) ddl_named(d, "COMMENT", info->comment);
}

static void append_hard_link(ddl *d, const h5q_info *info) {
    h5q_textbuf path = {0};
    h5q_append_indexed_path(&path, paths_in_document(d->settings, info->file), info->address);
    ddl_add(d, "HARDLINK ");
    ddl_quoted(d, h5q_text_string(&path));
    h5q_text_free(&path);
}

static void close_with_hard_link(ddl *d, const h5q_info *info) {
    ddl_line(d, "");
    append_hard_link(d, info);
    ddl_close(d);
}

/* h5dump remembers having printed a dataset or datatype that has a single link only if it lies behind an
 * external link. Any other such object is printed again for each option that reaches it. */
static bool is_repeated(ddl *d, const h5q_info *info) {
    return (info->kind == H5Q_GROUP || info->link_count > 1 || d->external_depth) &&
           !add_object(&d->shown, info);
}

static void print_dataset_block(ddl *d, const h5q_object *dataset, const char *path, const subset *complete) {
    const h5q_info *info = h5q_describe(dataset);
    print_comment(d, info); /* h5dump does not indent a dataset's comment */
    d->indent += INDENT_STEP;
    ddl_type_and_shape(d, dataset);
    print_id(d, info);
    if (d->settings->shows_properties) ddl_properties(d, dataset, path);
    if (!d->settings->hides_dataset_values) ddl_dataset_values(d, dataset, complete, path);
    if (!d->settings->binary) print_attributes(d, dataset, path);
    ddl_close(d);
}

static void print_dataset(ddl *d, const h5q_visit *v, const subset *complete) {
    const h5q_info *info = h5q_describe(v->object);
    size_t start = ddl_text(d)->size + 1 + d->indent;
    ddl_named(d, "DATASET", v->name);
    if (is_repeated(d, info)) {
        ddl_open(d);
        close_with_hard_link(d, info);
        return;
    }
    ddl_add(d, " {");
    if (v->depth || d->external_depth) ddl_wrap(d, start);
    print_dataset_block(d, v->object, v->path, complete);
}

void ddl_dataset(ddl *d, const h5q_object *dataset, const char *path, const subset *part) {
    const h5q_shape *shape = h5q_describe(dataset)->shape;
    subset complete;
    h5q_error error;
    if (part && !complete_subset(part, shape, &complete, h5q_clear(&error)))
        report_error(d->reporter, path, &error);
    else
        print_dataset(d, &(h5q_visit){.path = path, .name = path, .object = dataset},
                      part && shape->rank ? &complete : NULL);
}

static void print_datatype(ddl *d, const h5q_object *datatype, const char *name, const char *path) {
    const h5q_info *info = h5q_describe(datatype);
    ddl_named(d, "DATATYPE", name);
    ddl_add(d, " ");
    size_t start = ddl_text(d)->size;
    if (is_repeated(d, info)) {
        append_hard_link(d, info);
        ddl_wrap(d, start);
        return;
    }
    ddl_type(d, info->type);
    if (info->type->type_class != H5Q_COMPOUND) ddl_add(d, ";");
    ddl_wrap(d, start);
    d->indent += INDENT_STEP;
    print_attributes(d, datatype, path);
    d->indent -= INDENT_STEP;
}

void ddl_unnamed_type(ddl *d, h5q_file *file, uint64_t address, const char *name) {
    h5q_error error;
    h5q_object *datatype = h5q_open_address(file, address, &error);
    if (!datatype)
        report_error(d->reporter, name, &error);
    else if (h5q_describe(datatype)->type)
        print_datatype(d, datatype, name, name);
    h5q_close_object(datatype);
}

static void print_unnamed_types(ddl *d) {
    uint64_t address;
    for (size_t i = 0;
         (address = h5q_unnamed_type(paths_in_document(d->settings, d->file), i)) != H5Q_NO_ADDRESS; i++) {
        char name[sizeof "#18446744073709551615"];
        snprintf(name, sizeof name, "#%" PRIu64, address);
        ddl_unnamed_type(d, d->file, address, name);
    }
}

/* The document's printer may be in the middle of anything by now, so these get one of their own. */
static void fill_in_unnamed_types(void *context) {
    const ddl *document = context;
    ddl d;
    ddl_start(&d, document->settings, document->file, document->reporter, document->streams);
    d.indent = INDENT_STEP;
    print_unnamed_types(&d);
    ddl_finish(&d);
}

static h5q_walk_choice enter_group(ddl *d, const h5q_visit *v) {
    const h5q_info *info = h5q_describe(v->object);
    ddl_named(d, "GROUP", v->name);
    ddl_open(d);
    if (v->depth == 0 && strcmp(v->name, "/") == 0 && info->file == d->file) {
        if (d->settings->choice_count)
            print_unnamed_types(d);
        else
            ddl_defer_unnamed_types(d, fill_in_unnamed_types);
    }
    print_id(d, info);
    print_comment(d, info);
    if (is_repeated(d, info)) {
        close_with_hard_link(d, info);
        return H5Q_WALK_PAST;
    }
    print_attributes(d, v->object, v->path);
    return H5Q_WALK_INTO;
}

static void leave_group(void *context, const h5q_visit *v) {
    (void)v;
    ddl_close(context);
}

/* A dangling link is no error, and a link back into the first file is not followed. */
static void print_external_target(ddl *d, const h5q_visit *v) {
    /* A file gives some warnings only when it is first opened, and those must come in their turn. */
    if (!has_turn(d->ahead)) return;
    h5q_error error;
    h5q_object *target = h5q_list_open(v->siblings, v->index, &error);
    if (!target && is_damage(&error)) report_error(d->reporter, v->path, &error);
    if (target && d->external_depth == DEEPEST_EXTERNAL_LINKS) {
        h5q_set_error(&error, H5Q_LIMIT, H5Q_NO_ADDRESS, "external links are nested past the limit of %d",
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

static void open_link(ddl *d, const h5q_entry *link, const char *name) {
    static const char *const keywords[] = {[H5Q_SOFT_LINK] = "SOFTLINK",
                                           [H5Q_EXTERNAL_LINK] = "EXTERNAL_LINK",
                                           [H5Q_USER_LINK] = "USERDEFINED_LINK"};
    ddl_named(d, keywords[link->link], name);
    ddl_open(d);
    if (link->link == H5Q_SOFT_LINK) {
        ddl_named(d, "LINKTARGET", link->target);
    } else if (link->link == H5Q_EXTERNAL_LINK) {
        ddl_named(d, "TARGETFILE", link->target_file);
        ddl_named(d, "TARGETPATH", link->target);
    } else {
        ddl_line(d, "LINKCLASS ");
        h5q_text_unsigned(ddl_text(d), link->user_class);
    }
}

void ddl_link(ddl *d, const h5q_entry *link, const char *name) {
    open_link(d, link, name);
    ddl_close(d);
}

/* Some writers store a name with a slash in it. A damaged name may look the same, and h5dump fails on both.
 */
static void warn_of_slash(const ddl *d, const char *name) {
    h5q_error flaw;
    h5q_set_error(h5q_clear(&flaw), H5Q_CORRUPT, H5Q_NO_ADDRESS,
                  "the name \"%s\" has a slash, which the format forbids", name);
    report_warning(d->reporter, &flaw);
}

static h5q_walk_choice enter(void *context, const h5q_visit *v) {
    ddl *d = context;
    if (!poll_streams(d->streams) || is_abandoned(d->ahead)) return H5Q_WALK_STOP;
    if (v->depth && strchr(v->name, '/')) warn_of_slash(d, v->name);
    if (!v->object) {
        open_link(d, v->link, v->name);
        if (v->link->link == H5Q_EXTERNAL_LINK) print_external_target(d, v);
        ddl_close(d);
        return H5Q_WALK_PAST;
    }
    ddl_note_type(d, h5q_describe(v->object));
    h5q_kind kind = h5q_describe(v->object)->kind;
    if (kind == H5Q_GROUP) return enter_group(d, v);
    if (kind == H5Q_DATASET)
        print_dataset(d, v, NULL);
    else
        print_datatype(d, v->object, v->name, v->path);
    return H5Q_WALK_PAST;
}

void ddl_tree(ddl *d, const h5q_object *object, const char *path) {
    h5q_walker walker = ddl_walker(d, enter);
    walker.leave = leave_group;
    walker.needs = walk_needs(d->settings);
    h5q_speculation speculation;
    if (ddl_speculation(d, enter, leave_group, &speculation)) walker.speculation = &speculation;
    h5q_walk(&walker, object, path);
}
