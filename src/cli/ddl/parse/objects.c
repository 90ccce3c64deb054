/* The document, its groups, committed types and links. Nested groups take no C stack. */
#include "cli/ddl/parse/parser.h"

/* The groups whose closing braces are still to come. */
typedef struct {
    node *innermost; /* NULL directly inside the document, where a name may be a path */
    size_t depth;
} open_groups;

static node *parse_node(parser *p, node *group, node_kind kind, text_position keyword_at) {
    return add_node(p, group, scan_name(p->scanner, &p->word), kind, keyword_at);
}

/* ---- Links ---- */

static const char *parse_field(parser *p, const char *keyword) {
    scan_expect_word(p->scanner, keyword);
    return parse_name(p, &p->arena);
}

static void parse_link(parser *p, node *group, h5q_link kind, text_position at) {
    enum { FIRST_USER_CLASS = 65 };
    scanner *s = p->scanner;
    const node *link = parse_node(p, group, OTHER_LINK_NODE, at);
    if (!link || !scan_expect(s, '{')) return;
    h5q_entry entry = {.name = link->name, .link = kind};
    if (kind == H5Q_SOFT_LINK) {
        entry.target = parse_field(p, "LINKTARGET");
    } else if (kind == H5Q_EXTERNAL_LINK) {
        entry.target_file = parse_field(p, "TARGETFILE");
        entry.target = parse_field(p, "TARGETPATH");
    } else {
        scan_expect_word(s, "LINKCLASS");
        entry.user_class = (unsigned)scan_number(s, FIRST_USER_CLASS, UINT8_MAX);
    }
    /* h5dump goes on to show what is in the other file. */
    bool shows_target = scan_is_at(s, "GROUP") || scan_is_at(s, "DATASET") || scan_is_at(s, "DATATYPE");
    if (kind == H5Q_EXTERNAL_LINK && shows_target)
        skip_rest_of_block(s);
    else
        scan_expect(s, '}');
    write_link(p, link, &entry);
}

/* ---- Committed types ---- */

static bool is_unnamed_type(const node *datatype) {
    const char *name = datatype->name;
    bool is_in_root = !datatype->parent->parent;
    return is_in_root && name[0] == '#' && name[1] && !name[1 + strspn(name + 1, "0123456789:")];
}

/* No braces enclose a committed type's attributes: h5dump only indents them. It prints those of a group ahead
 * of its members, so without indentation they are still the type's, unless that is one of the unnamed types
 * that come first of all. */
static bool is_at_attribute_of(scanner *s, const node *datatype, const node *group) {
    if (!scan_is_at(s, "ATTRIBUTE")) return false;
    if (!group) return true;
    text_position type_at = datatype->at, at = scan_position(s);
    bool is_indented = type_at.line > group->at.line && type_at.column > group->at.column;
    if (is_indented) return at.column > type_at.column;
    if (!datatype->is_unnamed) return true;
    return scan_fail(s, at, "expected indentation, to tell whether this attribute is the root's or \"%s\"'s",
                     datatype->name);
}

static void parse_committed_type(parser *p, node *group, text_position at) {
    scanner *s = p->scanner;
    node *datatype = parse_node(p, group, DATATYPE_NODE, at);
    if (!datatype) return;
    bool has_braces = scan_accept_brace_before(s, "HARDLINK");
    if (parse_hard_link(p, datatype)) {
        if (has_braces) scan_expect(s, '}');
        return;
    }
    datatype->is_unnamed = is_unnamed_type(datatype);
    datatype->type = parse_type(p, &p->arena);
    scan_accept(s, ';');
    while (is_at_attribute_of(s, datatype, group)) {
        scan_expect_word(s, "ATTRIBUTE");
        parse_attribute(p, datatype);
    }
}

/* ---- Groups and datasets ---- */

/* The object whose contents follow. NULL if the block was a hard link, or after a failure. */
static node *open_object(parser *p, node *group, node_kind kind, text_position at) {
    node *object = parse_node(p, group, kind, at);
    if (!object || !scan_expect(p->scanner, '{')) return NULL;
    parse_id_and_comment(p, object);
    if (!parse_hard_link(p, object)) return object;
    scan_expect(p->scanner, '}');
    return NULL;
}

static void parse_statement(parser *p, open_groups *open) {
    scanner *s = p->scanner;
    node *group = open->innermost;
    text_position at = scan_position(s);
    if (scan_accept_word(s, "GROUP")) {
        node *inner = open_object(p, group, GROUP_NODE, at);
        if (inner) *open = (open_groups){inner, open->depth + 1};
    } else if (scan_accept_word(s, "DATASET")) {
        node *dataset = open_object(p, group, DATASET_NODE, at);
        if (dataset) parse_dataset(p, dataset);
    } else if (scan_accept_word(s, "DATATYPE")) {
        parse_committed_type(p, group, at);
    } else if (scan_accept_word(s, "SOFTLINK")) {
        parse_link(p, group, H5Q_SOFT_LINK, at);
    } else if (scan_accept_word(s, "EXTERNAL_LINK")) {
        parse_link(p, group, H5Q_EXTERNAL_LINK, at);
    } else if (scan_accept_word(s, "USERDEFINED_LINK")) {
        parse_link(p, group, H5Q_USER_LINK, at);
    } else if (scan_accept_word(s, "ATTRIBUTE")) {
        if (group)
            parse_attribute(p, group);
        else
            scan_fail(s, at, "expected a GROUP or DATASET around this attribute: dump -a omits its owner");
    } else if (group && (scan_is_at(s, "OBJECTID") || (!group->comment && scan_is_at(s, "COMMENT")))) {
        parse_id_and_comment(p, group); /* in the root, they follow the unnamed types */
    } else {
        scan_expected(s, "GROUP, DATASET, DATATYPE, ATTRIBUTE, SOFTLINK, EXTERNAL_LINK or '}'");
    }
}

void parse_document(parser *p) {
    scanner *s = p->scanner;
    skip_text_before_dump(s);
    p->file_name = parse_field(p, "HDF5");
    scan_expect(s, '{');
    if (scan_accept_word(s, "SUPER_BLOCK") || scan_accept_word(s, "BOOT_BLOCK")) skip_block(s);

    for (open_groups open = {0}; !s->failed;) {
        if (!scan_accept(s, '}')) {
            parse_statement(p, &open);
        } else if (open.innermost) {
            open.depth--;
            open.innermost = open.depth ? open.innermost->parent : NULL;
        } else {
            break;
        }
    }
    skip_text_after_dump(s);
}
