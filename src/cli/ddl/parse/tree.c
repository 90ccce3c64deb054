/* The names that the text defines. */
#include "cli/ddl/parse/parser.h"
#include "cli/text/memory.h"
#include "core/base/checksum.h"
#include "toolkit/copy/guard.h"

enum { ROOT_ID = 1 };

const char *const node_keywords[] = {
    [GROUP_NODE] = "GROUP", [DATASET_NODE] = "DATASET", [DATATYPE_NODE] = "DATATYPE"};

node *node_with_id(const parser *p, uint64_t id) {
    return ((node **)p->nodes.items)[id - ROOT_ID];
}

/* The node of that name in the group, or NULL. `key` is set to where it is or would go in `names`. */
static node *find_child(const parser *p, const node *group, const char *name, size_t length, uint64_t *key) {
    for (*key = h5q_lookup3(name, length);; ++*key) {
        uint64_t id = h5q_map_get(&p->names, group->id, *key);
        if (!id) return NULL;
        node *child = node_with_id(p, id);
        if (strncmp(child->name, name, length) == 0 && !child->name[length]) return child;
    }
}

static node *new_implied_group(parser *p, node *parent, const char *name, size_t length, text_position at) {
    node *group = arena_items(&p->arena, 1, sizeof *group);
    *group = (node){.kind = GROUP_NODE,
                    .id = ROOT_ID + p->nodes.count,
                    .at = at,
                    .parent = parent,
                    .name = arena_bytes(&p->arena, name, length),
                    .is_implied = true};
    node **slot = h5q_vector_push(&p->nodes, sizeof(node *), h5q_clear(&p->error));
    if (!slot) out_of_memory();
    *slot = group;
    return group;
}

void start_tree(parser *p) {
    new_implied_group(p, NULL, "/", 1, (text_position){1, 1});
}

static node *find_or_imply(parser *p, node *group, const char *name, size_t length, text_position at) {
    uint64_t key;
    node *child = find_child(p, group, name, length, &key);
    if (child) return child;
    child = new_implied_group(p, group, name, length, at);
    if (!h5q_map_put(&p->names, group->id, key, child->id, h5q_clear(&p->error))) out_of_memory();
    return child;
}

/* Move `*path` to its next name before `end`, and return the name's length; 0 if there is none. */
static size_t next_name(const char **path, const char *end) {
    for (; *path < end; ++*path) {
        const char *slash = memchr(*path, '/', (size_t)(end - *path));
        size_t length = (size_t)((slash ? slash : end) - *path);
        if (length > 1 || (length == 1 && **path != '.')) return length;
    }
    return 0;
}

static node *imply_path(parser *p, const char *path, text_position at) {
    node *last = node_with_id(p, ROOT_ID);
    const char *end = path + strlen(path);
    for (size_t length; (length = next_name(&path, end)); path += length) {
        if (last->kind != GROUP_NODE) {
            scan_fail(p->scanner, at, "expected a path through groups, but \"%.200s\" is none", last->name);
            return NULL;
        }
        last = find_or_imply(p, last, path, length, at);
    }
    return last;
}

node *add_node(parser *p, node *group, const char *name, node_kind kind, text_position at) {
    scanner *s = p->scanner;
    if (!name[0] || (group && (strchr(name, '/') || strcmp(name, ".") == 0)))
        scan_fail(s, at, "expected a name that is not empty or \".\" and has no slash, found \"%.200s\"",
                  name);
    if (s->failed) return NULL;

    size_t older = p->nodes.count;
    node *added = group ? find_or_imply(p, group, name, strlen(name), at) : imply_path(p, name, at);
    if (!added) return NULL;
    bool is_new = added->id >= ROOT_ID + older;
    if (!is_new && !(added->is_implied && kind == GROUP_NODE)) {
        scan_fail(s, at, "expected a new name, but line %llu has \"%.200s\" already",
                  (unsigned long long)added->at.line, added->name);
        return NULL;
    }
    added->kind = kind;
    added->at = at;
    added->is_implied = false;
    return added;
}

bool parse_hard_link(parser *p, node *link) {
    scanner *s = p->scanner;
    if (!scan_is_at(s, "HARDLINK")) return false;
    /* A node that existed before this statement is the root, or a group that earlier paths have led through.
     */
    if (!link->parent || link->id + 1 < ROOT_ID + p->nodes.count)
        return scan_expected(s, "the members of a group that exists already");
    scan_expect_word(s, "HARDLINK");
    link->target_kind = link->kind;
    link->kind = HARD_LINK_NODE;
    link->at = scan_position(s);
    link->target_path = parse_name(p, &p->arena);
    return true;
}

node *find_object(const parser *p, const char *path, size_t length) {
    node *found = node_with_id(p, ROOT_ID);
    const char *end = path + length;
    for (size_t name_length; found && (name_length = next_name(&path, end)); path += name_length) {
        uint64_t key;
        found = find_child(p, found, path, name_length, &key);
        if (found && found->kind > DATATYPE_NODE) found = found->target;
    }
    return found;
}

void resolve_hard_links(parser *p) {
    for (uint64_t id = ROOT_ID; id < ROOT_ID + p->nodes.count && !p->scanner->failed; id++) {
        node *link = node_with_id(p, id);
        if (link->kind != HARD_LINK_NODE) continue;
        link->target = find_object(p, link->target_path, strlen(link->target_path));
        if (!link->target_path[0] || !link->target || link->target->kind != link->target_kind)
            scan_fail(p->scanner, link->at, "expected the path of a %s in this text, found \"%.200s\"",
                      node_keywords[link->target_kind], link->target_path);
        else
            link->target->is_used = true;
    }
}

void write_link(parser *p, const node *link, const h5q_entry *entry) {
    if (p->guard && !p->scanner->failed) {
        h5q_guard_link(p->guard, p->scanner->output, entry);
        h5q_guard_link(p->guard, p->scanner->input, entry);
    }
    h5q_new_link added = {.size = sizeof added, .entry = entry, .name_is_utf8 = is_beyond_ascii(entry->name)};
    if (!p->scanner->failed)
        check_written(p, link->at, h5q_add_link(p->writer, link->parent->id, &added, &p->error));
}

static void write_group_or_datatype(parser *p, const node *n) {
    h5q_new_object object = {.size = sizeof object, .id = n->id, .kind = H5Q_GROUP, .comment = n->comment};
    if (n->kind == DATATYPE_NODE) {
        object.kind = H5Q_DATATYPE;
        object.type = &n->type->type;
        check_size_is_known(p, n->type);
    }
    if (n->is_unnamed && !n->is_used)
        scan_fail(p->scanner, n->at, "expected a dataset or an attribute to have the unnamed type \"%.200s\"",
                  n->name);
    if (!p->scanner->failed) check_written(p, n->at, h5q_add_object(p->writer, &object, &p->error));
}

void write_tree(parser *p) {
    for (uint64_t id = ROOT_ID; id < ROOT_ID + p->nodes.count && !p->scanner->failed; id++) {
        const node *n = node_with_id(p, id);
        if (n->kind == GROUP_NODE || n->kind == DATATYPE_NODE) write_group_or_datatype(p, n);
        if (!n->parent || n->is_unnamed || n->kind == OTHER_LINK_NODE) continue;
        uint64_t target = n->kind == HARD_LINK_NODE ? n->target->id : n->id;
        write_link(p, n, &(h5q_entry){.name = n->name, .link = H5Q_HARD_LINK, .address = target});
    }
}
