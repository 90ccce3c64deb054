/* References. They are parsed at the end of the text, when every path is known.
 *
 *     NULL
 *     DATASET "file.h5/path" DATA { ... }          the target's values, which are passed over
 *     DATASET 800 "/path"                          inside another value, and in h5dump 1.10
 *     DATASET 800 /path                            in h5dump up to 1.10.7
 *     DATASET /path {(0)-(1)}                      likewise
 *     DATASET "file.h5/path" { REGION_TYPE ... }
 *     ATTRIBUTE "file.h5/path/name" { ... }
 */
#include "cli/ddl/parse/parser.h"
#include "core/base/checked.h"

/* The path within this file, or NULL if the name starts with that of another. */
static const char *path_in_file(const parser *p, const char *name, bool has_address) {
    size_t length = strlen(p->file_name);
    if (!has_address && strncmp(name, p->file_name, length) == 0 && name[length] == '/') return name + length;
    return name[0] == '/' ? name : NULL;
}

/* An attribute's name may hold slashes too, so its owner is the longest path that leads somewhere. */
static node *find_owner(const parser *p, const char *path, const char **attribute) {
    for (size_t length = strlen(path); length--;) {
        node *owner = path[length] == '/' && path[length + 1] ? find_object(p, path, length) : NULL;
        if (!owner) continue;
        *attribute = path + length + 1;
        return owner;
    }
    return NULL;
}

/* A path without quotes may hold spaces and punctuation, so it is the longest on its line that leads to an
 * object and could be followed by the next value. If none does, it ends at the first space. */
static const char *scan_bare_path(parser *p) {
    scanner *s = p->scanner;
    size_t line = h5q_min(strcspn(s->at, "\r\n"), LOOKAHEAD), length = line;
    for (; length; length--) {
        const char *next = s->at + length + gap_length(s->at + length, s->at[length] != '#');
        bool may_end = next > s->at + line || (*next && strchr(",{}])", *next));
        if (may_end && find_object(p, s->at, length)) break;
    }
    if (!length) length = strcspn(s->at, " \r\n");
    p->word.size = 0;
    h5q_text_append(&p->word, s->at, length);
    scan_advance(s, length);
    return h5q_text_string(&p->word);
}

/* The object that the keyword and the name stand for, or NULL after a failure. */
static node *parse_target(parser *p, h5q_reference *reference) {
    scanner *s = p->scanner;
    bool is_attribute = scan_accept_word(s, "ATTRIBUTE");
    node_kind kind = GROUP_NODE;
    while (!is_attribute && kind <= DATATYPE_NODE && !scan_accept_word(s, node_keywords[kind])) kind++;
    if (kind > DATATYPE_NODE) {
        bool is_dangling = scan_is_at(s, "UNKNOWN") || scan_peek(s) == '<';
        scan_expected(s, "a reference%s: NULL, GROUP, DATASET, DATATYPE or ATTRIBUTE",
                      is_dangling ? " whose target exists" : "");
        return NULL;
    }
    bool has_address = is_decimal_digit(scan_peek(s));
    if (has_address) scan_number(s, 0, UINT64_MAX);
    if (has_address && scan_accept(s, ':')) scan_number(s, 0, UINT64_MAX);
    if (scan_peek(s) != '"' && scan_peek(s) != '/') {
        scan_expected(s, "the path of the target%s",
                      has_address ? ", as DDL does not give an object's address" : "");
        return NULL;
    }

    text_position at = scan_position(s);
    bool is_bare = scan_peek(s) == '/';
    const char *name = is_bare ? scan_bare_path(p) : scan_name(s, &p->word);
    const char *path = path_in_file(p, name, has_address || is_bare);
    node *target = NULL;
    if (path)
        target =
            is_attribute ? find_owner(p, path, &reference->attribute) : find_object(p, path, strlen(path));
    if (!name[0] || strcmp(name, p->file_name) == 0)
        scan_fail(s, at, "expected a path: DDL does not describe an object that no link leads to");
    else if (!path)
        scan_fail(
            s, at,
            "expected a path that starts with \"%.200s/\" or \"/\", found \"%.200s\": DDL does not have the "
            "address of an object in another file",
            p->file_name, name);
    else if (!target || (!is_attribute && target->kind != kind))
        scan_fail(s, at, "expected the path of a %s in this text, found \"%.200s\"", node_keywords[kind],
                  name);
    return s->failed ? NULL : target;
}

void parse_reference(parser *p, const h5q_type *type, uint8_t *out) {
    scanner *s = p->scanner;
    if (scan_accept_word(s, "NULL")) return;
    text_position at = scan_position(s);
    h5q_reference reference = {0};
    const node *target = parse_target(p, &reference);
    if (!target) return;
    reference.address = target->id;

    h5q_arena arena = {.budget = UINT64_MAX};
    h5q_region region;
    bool may_have_region = target->kind == DATASET_NODE && !reference.attribute;
    if (scan_accept_word(s, "DATA") || (reference.attribute && scan_peek(s) == '{')) {
        skip_block(s);
    } else if (may_have_region && scan_accept(s, '{')) {
        region = parse_reference_region(p, &arena);
        reference.region = &region;
        if (region.rank != target->rank)
            scan_fail(s, at, "expected a region of %u dimensions, as its dataset has", target->rank);
        skip_rest_of_block(s); /* the dataset's type, shape and values */
    } else if (may_have_region && type->reference_form != H5Q_OLD_OBJECT_REF) {
        scan_fail(s, at,
                  "expected a reference that DDL describes fully: h5dump omits the region if it is all or "
                  "nothing, or inside another value; add { REGION_TYPE ... }%s",
                  type->reference_form == H5Q_ANY_REF ? ", or DATA { } for the dataset itself" : "");
    }
    if (!s->failed && !p->is_measuring)
        check_written(p, at, h5q_make_reference(p->writer, type, &reference, out, &p->error));
    h5q_arena_free(&arena);
}
