/* The objects that -a, -d, -g, -l and -t name. Where one is missing, h5dump still prints the start of its
 * block, and so do we. */
#include "cli/ddl/print/printer.h"
#include "cli/input/named.h"
#include "core/base/error.h"
#include "core/model/has_attribute.h"
#include "core/model/path_names.h"
#include "toolkit/text/suggestion.h"

#include <stdlib.h>

static const char *const kind_names[] = {[H5Q_GROUP] = "a group, which -g prints",
                                         [H5Q_DATASET] = "a dataset, which -d prints",
                                         [H5Q_DATATYPE] = "a datatype, which -t prints"};

h5q_object *ddl_open_path(const ddl *d, const char *path) {
    h5q_error error;
    h5q_object *object = h5q_open_object(d->file, path, &error);
    if (object) return object;
    if (error.code == H5Q_NOT_FOUND) h5q_suggest_path(d->file, path, &error);
    report_error(d->reporter, path, &error);
    return NULL;
}

static void report_other_kind(ddl *d, const char *path, const h5q_object *object) {
    h5q_error error = {0};
    h5q_set_error(&error, H5Q_INVALID, H5Q_NO_ADDRESS, "this is %s", kind_names[h5q_describe(object)->kind]);
    report_error(d->reporter, path, &error);
}

/* Print the object if it is of this kind, or else report why not. */
static bool print_tree(ddl *d, const char *path, h5q_kind kind) {
    h5q_object *object = ddl_open_path(d, path);
    bool is_right = object && h5q_describe(object)->kind == kind;
    if (is_right)
        ddl_tree(d, object, path);
    else if (object)
        report_other_kind(d, path, object);
    h5q_close_object(object);
    return is_right;
}

void ddl_whole_file(ddl *d) {
    print_tree(d, "/", H5Q_GROUP);
    ddl_settle_unnamed_types(d);
}

static void choose_group(ddl *d, const char *path) {
    if (print_tree(d, path, H5Q_GROUP)) return;
    ddl_named(d, "GROUP", path);
    ddl_add(d, " {\n   }");
}

/* A datatype that no link leads to goes by "/#" and its address. */
static bool print_if_unnamed_type(ddl *d, const char *path) {
    const char *name = path + (path[0] == '/');
    if (name[0] != '#') return false;
    char *end;
    uint64_t wanted = strtoull(name + 1, &end, 10), address;
    for (size_t i = 0;
         !*end && (address = h5q_unnamed_type(paths_in_document(d->settings, d->file), i)) != H5Q_NO_ADDRESS;
         i++) {
        if (address != wanted) continue;
        ddl_unnamed_type(d, d->file, address, path);
        return true;
    }
    return false;
}

static void choose_datatype(ddl *d, const char *path) {
    if (print_if_unnamed_type(d, path) || print_tree(d, path, H5Q_DATATYPE)) return;
    ddl_named(d, "DATATYPE", path);
    ddl_add(d, " \n   ");
}

/* False unless the group that the first `size` bytes of `path` name has a link `name` that is not hard. */
static bool print_if_link_in(ddl *d, const char *path, size_t size, const char *name) {
    h5q_textbuf parent = {0};
    h5q_text_char(&parent, '/');
    h5q_text_append(&parent, path, size);
    h5q_object *group = h5q_open_object(d->file, h5q_text_string(&parent), NULL);
    h5q_list *links = group ? h5q_list_links(group, H5Q_AS_STORED, NULL) : NULL;
    const h5q_entry *link = NULL;
    for (size_t i = 0; links && (link = h5q_list_entry(links, i)) && strcmp(link->name, name) != 0;) i++;
    bool is_link = link && link->link != H5Q_HARD_LINK;
    if (is_link) ddl_link(d, link, path);
    h5q_close_list(links);
    h5q_close_object(group);
    h5q_text_free(&parent);
    return is_link;
}

/* False unless `path` ends with a link that is not hard. Its last slash may be inside the link's name. */
static bool print_if_link(ddl *d, const char *path) {
    const char *slash = strrchr(path, '/'), *last = slash ? slash + 1 : path;
    if (print_if_link_in(d, path, (size_t)(last - path), last)) return true;
    h5q_textbuf name = {0};
    size_t parent_size = split_last_name(path, &name);
    bool is_link =
        path + parent_size != last && print_if_link_in(d, path, parent_size, h5q_text_string(&name));
    h5q_text_free(&name);
    return is_link;
}

static void choose_link(ddl *d, const char *path) {
    if (print_if_link(d, path)) return;
    h5q_object *object = ddl_open_path(d, path);
    if (object) report_other_kind(d, path, object);
    h5q_close_object(object);
}

/* A link that leads to no dataset is printed as a link. */
static void choose_dataset(ddl *d, const object_choice *choice) {
    h5q_error error;
    h5q_object *object = h5q_open_object(d->file, choice->path, &error);
    if (object && h5q_describe(object)->kind == H5Q_DATASET)
        ddl_dataset(d, object, choice->path, choice->subset);
    else if (!object && is_damage(&error))
        report_error(d->reporter, choice->path, &error);
    else
        choose_link(d, choice->path);
    h5q_close_object(object);
}

size_t split_last_name(const char *path, h5q_textbuf *name) {
    size_t start = (size_t)(h5q_last_name(path) - path);
    for (const char *c = path + start; *c; c++)
        if (c[0] != '\\' || c[1] != '/') h5q_text_char(name, *c);
    return start;
}

void ddl_attribute_at(ddl *d, const char *path) {
    h5q_textbuf owner_path = {0}, name = {0};
    h5q_text_append(&owner_path, path, split_last_name(path, &name));
    h5q_object *owner = ddl_open_path(d, owner_path.size ? h5q_text_string(&owner_path) : "/");
    h5q_error error;
    h5q_object *attribute = owner ? h5q_open_attribute(owner, h5q_text_string(&name), &error) : NULL;
    if (owner && !attribute) {
        if (error.code == H5Q_NOT_FOUND) h5q_suggest_attribute(owner, name.data, &error);
        report_error(d->reporter, path, &error);
    }
    if (attribute) {
        ddl_attribute(d, attribute, name.data, path);
    } else {
        ddl_named(d, "ATTRIBUTE", owner ? name.data : path);
        ddl_add(d, " {\n}");
    }
    h5q_close_object(attribute);
    h5q_close_object(owner);
    h5q_text_free(&name);
    h5q_text_free(&owner_path);
}

static bool is_attribute_path(const ddl *d, const char *path) {
    h5q_textbuf owner_path = {0}, name = {0};
    h5q_text_char(&owner_path, '/');
    h5q_text_append(&owner_path, path, split_last_name(path, &name));
    h5q_object *owner = h5q_open_object(d->file, h5q_text_string(&owner_path), NULL);
    bool exists = h5q_has_attribute(owner, h5q_text_string(&name));
    h5q_close_object(owner);
    h5q_text_free(&name);
    h5q_text_free(&owner_path);
    return exists;
}

/* PATH@NAME is how the other commands name an attribute. h5dump's own reading of the path comes first. */
static void choose_attribute(ddl *d, const char *path) {
    const char *name;
    h5q_object *attribute = open_attribute_at(d->file, path, &name, &(h5q_error){0});
    if (attribute && !is_attribute_path(d, path))
        ddl_attribute(d, attribute, name, path);
    else
        ddl_attribute_at(d, path);
    h5q_close_object(attribute);
}

void ddl_choice(ddl *d, const object_choice *choice) {
    switch (choice->kind) {
    case CHOOSE_ATTRIBUTE: choose_attribute(d, choice->path); break;
    case CHOOSE_DATASET: choose_dataset(d, choice); break;
    case CHOOSE_GROUP: choose_group(d, choice->path); break;
    case CHOOSE_LINK: choose_link(d, choice->path); break;
    case CHOOSE_DATATYPE: choose_datatype(d, choice->path); break;
    case CHOOSE_ANY: ddl_search(d, choice->path); break;
    }
}
