/* Groups, datasets, committed types, attributes and links as XML. */
#include "cli/ddl/xml/writer.h"
#include "cli/text/memory.h"
#include "core/model/walk.h"

#include <inttypes.h>

static void report_fault(void *context, const char *path, const h5q_error *error) {
    report_error(((xml *)context)->reporter, path, error);
}

static void print_attribute(xml *x, const h5q_list *attributes, size_t index, const char *owner_path) {
    const char *name = h5q_list_entry(attributes, index)->name;
    h5q_textbuf path = {0};
    h5q_text_add(&path, owner_path);
    h5q_text_char(&path, '@');
    h5q_text_add(&path, name);
    h5q_error error;
    h5q_object *attribute = h5q_list_open(attributes, index, &error);
    if (attribute) {
        xml_tag(x, "Attribute");
        xml_attribute(x, "Name", name);
        xml_enter(x);
        xml_shape_and_type(x, h5q_describe(attribute));
        xml_data(x, attribute, h5q_text_string(&path));
        xml_close(x, "Attribute");
    } else {
        report_error(x->reporter, h5q_text_string(&path), &error);
    }
    h5q_close_object(attribute);
    h5q_text_free(&path);
}

static void print_attributes(xml *x, const h5q_visit *v) {
    h5q_error error;
    h5q_list *attributes = h5q_list_attributes(v->object, x->settings->order, &error);
    if (!attributes) {
        report_error(x->reporter, v->path, &error);
        return;
    }
    for (size_t i = 0; h5q_list_loss(attributes, i); i++)
        report_error(x->reporter, v->path, h5q_list_loss(attributes, i));
    size_t count = h5q_list_count(attributes);
    for (size_t i = 0; i < count && output_poll(x->out); i++)
        print_attribute(x, attributes, x->settings->is_descending ? count - 1 - i : i, v->path);
    h5q_close_list(attributes);
}

static void add_parent(const xml *x, const h5q_visit *v) {
    size_t length = v->depth == 1 ? 1 : strlen(v->path) - strlen(v->name) - 1;
    xml_id(x, "Parents", x->ancestors[v->depth - 1]);
    xml_add(x, " H5ParentPaths=");
    xml_quoted(x, v->path, length);
}

static uint64_t address_of(const h5q_visit *v) {
    return h5q_describe(v->object)->address;
}

static void start_object(const xml *x, const char *tag, const h5q_visit *v) {
    xml_tag(x, tag);
    xml_attribute(x, "Name", v->name);
    xml_id(x, "OBJ-XID", address_of(v));
}

/* A second name of a group or dataset gets an identifier of its own. */
static void start_repeat(xml *x, const char *tag, const h5q_visit *v) {
    xml_tag(x, tag);
    xml_attribute(x, "Name", v->name);
    h5q_text_printf(xml_text(x), " OBJ-XID=\"xid_%" PRIu64 "-%" PRIu64 "\"", address_of(v), ++x->repeats);
}

static void start_pointer(const xml *x, const char *tag, const h5q_visit *v) {
    xml_tag(x, tag);
    xml_id(x, "OBJ-XID", address_of(v));
    xml_first_path(x, address_of(v));
}

static void print_repeated_dataset(xml *x, const h5q_visit *v) {
    start_repeat(x, "Dataset", v);
    xml_attribute(x, "H5Path", v->path);
    add_parent(x, v);
    xml_enter(x);
    start_pointer(x, "DatasetPtr", v);
    xml_add(x, "/>");
    xml_close(x, "Dataset");
}

static void print_dataset(xml *x, const h5q_visit *v) {
    start_object(x, "Dataset", v);
    xml_add(x, " H5Path= ");
    xml_quoted(x, v->path, strlen(v->path));
    add_parent(x, v);
    xml_enter(x);
    xml_properties(x, v->object, v->path);
    xml_shape_and_type(x, h5q_describe(v->object));
    print_attributes(x, v);
    xml_data(x, v->object, v->path);
    xml_close(x, "Dataset");
}

/* h5dump's XML has no place for the attributes of a committed type. */
static void print_datatype(xml *x, const h5q_visit *v, bool is_repeated) {
    start_object(x, "NamedDataType", v);
    xml_attribute(x, "H5Path", v->path);
    add_parent(x, v);
    xml_enter(x);
    if (is_repeated) {
        start_pointer(x, "NamedDatatypePtr", v);
        xml_add(x, "/>");
    } else {
        xml_type(x, h5q_describe(v->object)->type);
    }
    xml_close(x, "NamedDataType");
}

static void print_unnamed_type(xml *x, uint64_t address) {
    h5q_textbuf name = {0};
    h5q_text_printf(&name, "#%" PRIu64, address);
    h5q_error error;
    h5q_object *type = h5q_open_address(x->file, address, &error);
    if (!type) {
        report_error(x->reporter, h5q_text_string(&name), &error);
    } else if (h5q_describe(type)->type) {
        xml_tag(x, "NamedDataType");
        xml_attribute(x, "Name", h5q_text_string(&name));
        xml_id(x, "OBJ-XID", --x->spare_id);
        xml_id(x, "Parents", h5q_describe_file(x->file)->root_address);
        xml_attribute(x, "H5ParentPaths", "/");
        xml_enter(x);
        xml_type(x, h5q_describe(type)->type);
        xml_close(x, "NamedDataType");
    }
    h5q_close_object(type);
    h5q_text_free(&name);
}

static void print_repeated_group(xml *x, const h5q_visit *v) {
    start_repeat(x, "Group", v);
    xml_first_path(x, address_of(v));
    add_parent(x, v);
    xml_enter(x);
    start_pointer(x, "GroupPtr", v);
    add_parent(x, v);
    xml_add(x, " />");
    xml_close(x, "Group");
}

static void note_ancestor(xml *x, const h5q_visit *v) {
    if (v->depth == x->ancestor_capacity) {
        x->ancestor_capacity = 2 * x->ancestor_capacity + 8;
        x->ancestors = must_reallocate(x->ancestors, x->ancestor_capacity, sizeof *x->ancestors);
    }
    x->ancestors[v->depth] = address_of(v);
}

/* The document's writer may be in the middle of anything by now, so these get one of their own. */
static void print_unnamed_types(void *context) {
    xml *document = context, x;
    xml_start(&x, document->settings, document->file, document->reporter, document->out);
    x.indent = INDENT_STEP;
    uint64_t address;
    for (size_t i = 0; (address = h5q_unnamed_type(xml_paths(&x), i)) != H5Q_NO_ADDRESS; i++)
        print_unnamed_type(&x, address);
    document->spare_id = x.spare_id;
    xml_finish(&x);
}

static void enter_root(xml *x, const h5q_visit *v) {
    xml_tag(x, "RootGroup");
    xml_id(x, "OBJ-XID", address_of(v));
    xml_attribute(x, "H5Path", "/");
    xml_enter(x);
    print_attributes(x, v);
    /* Only a pass over all headers finds these, and most files have no committed type at all. */
    if (may_be_held_back(x->settings, x->file))
        output_leave_gap(x->out, print_unnamed_types, x);
    else
        print_unnamed_types(x);
}

static void enter_group(xml *x, const h5q_visit *v) {
    start_object(x, "Group", v);
    xml_attribute(x, "H5Path", v->path);
    add_parent(x, v);
    xml_add(x, " ");
    xml_enter(x);
    print_attributes(x, v);
}

static void leave_group(void *context, const h5q_visit *v) {
    xml_close(context, v->depth ? "Group" : "RootGroup");
}

/* H5Q_NO_ADDRESS unless the link is soft and leads to an object of this file. Damage there is reported when
 * the walk meets the object. */
static uint64_t soft_link_target(const xml *x, const h5q_visit *v) {
    h5q_object *target = v->link->link == H5Q_SOFT_LINK ? h5q_list_open(v->siblings, v->index, NULL) : NULL;
    bool is_here = target && h5q_describe(target)->file == x->file;
    uint64_t address = is_here ? h5q_describe(target)->address : H5Q_NO_ADDRESS;
    h5q_close_object(target);
    return address;
}

static void print_link(xml *x, const h5q_visit *v) {
    static const char *const tags[] = {
        [H5Q_SOFT_LINK] = "SoftLink", [H5Q_EXTERNAL_LINK] = "ExternalLink", [H5Q_USER_LINK] = "UserDefined"};
    uint64_t target = soft_link_target(x, v);
    xml_tag(x, tags[v->link->link]);
    xml_attribute(x, "LinkName", v->name);
    xml_id(x, "OBJ-XID", target != H5Q_NO_ADDRESS ? target : --x->spare_id);
    xml_attribute(x, "H5SourcePath", v->path);
    if (v->link->link == H5Q_EXTERNAL_LINK) {
        xml_attribute(x, "TargetFilename", v->link->target_file);
        xml_add(x, " ");
    }
    if (v->link->link == H5Q_USER_LINK)
        xml_number(x, "LinkClass", v->link->user_class);
    else
        xml_attribute(x, "TargetPath", v->link->target);
    if (target != H5Q_NO_ADDRESS)
        xml_id(x, "TargetObj", target);
    else
        xml_add(x, " ");
    add_parent(x, v);
    xml_add(x, " />");
}

static h5q_walk_choice enter_object(xml *x, const h5q_visit *v) {
    h5q_kind kind = h5q_describe(v->object)->kind;
    bool is_repeated = !add_to_set(&x->shown, 0, address_of(v));
    if (is_repeated && !has_turn(x->ahead)) return H5Q_WALK_STOP;
    if (kind == H5Q_GROUP && !is_repeated) {
        note_ancestor(x, v);
        (v->depth ? enter_group : enter_root)(x, v);
        return H5Q_WALK_INTO;
    }
    if (kind == H5Q_GROUP)
        print_repeated_group(x, v);
    else if (kind == H5Q_DATASET)
        (is_repeated ? print_repeated_dataset : print_dataset)(x, v);
    else
        print_datatype(x, v, is_repeated);
    return H5Q_WALK_PAST;
}

static h5q_walk_choice enter(void *context, const h5q_visit *v) {
    xml *x = context;
    if (!output_poll(x->out) || is_abandoned(x->ahead)) return H5Q_WALK_STOP;
    if (v->object) return enter_object(x, v);
    if (xml_take_turn(x)) print_link(x, v);
    return H5Q_WALK_PAST;
}

void xml_tree(xml *x, const h5q_object *root) {
    if (h5q_describe(root)->kind != H5Q_GROUP) {
        report_error(x->reporter, "/",
                     &(h5q_error){.code = H5Q_CORRUPT,
                                  .offset = h5q_describe(root)->address,
                                  .what = "the root is not a group"});
        return;
    }
    h5q_speculation speculation = xml_speculation(enter, leave_group);
    h5q_walk(&(h5q_walker){.enter = enter,
                           .leave = leave_group,
                           .fault = report_fault,
                           .context = x,
                           .order = x->settings->order,
                           .descending = x->settings->is_descending,
                           .speculation = &speculation,
                           .needs = walk_needs(x->settings)},
             root, "/");
    output_drop_gap(x->out);
}
