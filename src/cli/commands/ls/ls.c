/* The `ls` command: its options, and the walk that decides which items are listed. */
#include "cli/args/exclude.h"
#include "cli/commands/commands.h"
#include "cli/commands/ls/listing.h"
#include "cli/commands/ls/usage.h"
#include "cli/input/named.h"
#include "cli/input/open.h"
#include "cli/report/progress.h"
#include "cli/text/memory.h"
#include "core/base/map.h"
#include "toolkit/text/reference_text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* On a terminal, a group of more than LARGE_GROUP links shows the first few. */
enum { LARGE_GROUP = 100, LINKS_SHOWN = 20 };

typedef struct {
    listing listing;
    renderer *renderer;
    h5q_map listed; /* from an object's address to 1 more than the position of its path in `paths` */
    h5q_textbuf paths;
    /* Of size_t, if links may be hidden: for each open group, 1 more than the index of its last listed link.
     */
    h5q_vector ends;
} lister;

static size_t count_omitted(const lister *s, size_t link_count) {
    return s->listing.abridges && link_count > LARGE_GROUP ? link_count - LINKS_SHOWN : 0;
}

/* Lost links are not reported here, as the walk lists the links again and reports them. */
static size_t count_links(const h5q_object *group) {
    h5q_list *links = h5q_list_links(group, H5Q_AS_STORED, NULL);
    size_t count = links ? h5q_list_count(links) : 0;
    h5q_close_list(links);
    return count;
}

/* ---- Links that decoding or --exclude hides ---- */

static bool may_hide(const lister *s) {
    return s->listing.settings->decodes || s->listing.settings->excluded.count;
}

static bool is_hidden(const lister *s, const h5q_list *links, size_t index, const char *group_path) {
    const h5q_entry *link = h5q_list_entry(links, index);
    h5q_textbuf path = {0};
    h5q_text_add(&path, group_path);
    h5q_extend_path(&path, link->name);
    bool hides = is_excluded(&s->listing.settings->excluded, link->name, h5q_text_string(&path));
    if (!hides && s->listing.settings->decodes && link->link == H5Q_HARD_LINK) {
        h5q_error error;
        h5q_object *object = h5q_list_open(links, index, NULL);
        data_view *decoded =
            object ? h5q_open_view(s->listing.decoding->viewer, object, path.data, &error) : NULL;
        hides = decoded && decoded->is_internal;
        h5q_close_view(decoded);
        h5q_close_object(object);
    }
    h5q_text_free(&path);
    return hides;
}

/* Count the group's links that are not hidden, from the index `first` on. */
static size_t count_listed(const lister *s, const h5q_visit *group, size_t first) {
    h5q_list *links = h5q_list_links(group->object, H5Q_BY_NAME, NULL);
    size_t count = 0;
    for (size_t i = first; links && i < h5q_list_count(links); i++)
        count += !is_hidden(s, links, i, group->escaped_path);
    h5q_close_list(links);
    return count;
}

static size_t find_end_of_listed(const lister *s, const h5q_visit *group) {
    h5q_list *links = h5q_list_links(group->object, H5Q_BY_NAME, NULL);
    size_t end = links ? h5q_list_count(links) : 0;
    while (end && is_hidden(s, links, end - 1, group->escaped_path)) end--;
    h5q_close_list(links);
    return end;
}

static void apply_hiding(lister *s, ls_item *it, const data_view *decoded) {
    const h5q_visit *v = it->visit;
    if (v->depth) it->is_last = v->index + 1 == ((const size_t *)s->ends.items)[v->depth - 1];
    if (decoded && decoded->convention) it->decoded = decoded;
    /* The row of an unknown class says so itself. */
    if (decoded && decoded->kind != VIEW_UNKNOWN) notice_view(s->listing.decoding, decoded);
    /* The links of an array of structs are its fields, which make sense only through its elements. */
    if (decoded && decoded->kind == VIEW_CELLS) {
        it->is_entered = it->has_children = false;
    } else if (it->is_entered) {
        size_t end = find_end_of_listed(s, v);
        s->ends.count = v->depth;
        *(size_t *)must_push(&s->ends, sizeof end) = end;
        it->has_children = end > 0;
    } else if (it->link_count) {
        it->link_count = count_listed(s, v, 0);
    }
}

/* ---- Walking ---- */

static bool is_dangling(const h5q_visit *v) {
    h5q_error error;
    h5q_object *target = h5q_list_open(v->siblings, v->index, &error);
    bool is_missing = !target && error.code == H5Q_NOT_FOUND;
    h5q_close_object(target);
    return is_missing;
}

/* Every group is remembered, since a damaged one may lie about its links and still close a loop. Only the
 * paths that a sound file can need are kept, as all of them would take quadratic memory in a deep one. */
static void remember(lister *s, const ls_item *it) {
    bool may_recur = it->info->link_count > 1 || it->visit->depth == 0;
    if (it->info->kind == H5Q_GROUP ? !it->is_entered : !may_recur) return;
    must_put(&s->listed, 0, it->info->address, 1 + (may_recur ? s->paths.size : 0));
    if (may_recur) h5q_text_append(&s->paths, it->visit->path, strlen(it->visit->path) + 1);
}

static void inspect_object(lister *s, ls_item *it) {
    it->info = h5q_describe(it->visit->object);
    uint64_t earlier = h5q_map_get(&s->listed, 0, it->info->address);
    if (it->info->kind == H5Q_GROUP) {
        it->link_count = count_links(it->visit->object);
        it->is_entered = !earlier && it->visit->depth < s->listing.settings->depth;
        it->has_children = it->is_entered && it->link_count;
    }
    if (earlier)
        it->same_as = s->paths.data + earlier - 1;
    else
        remember(s, it);
}

static h5q_walk_choice enter(void *context, const h5q_visit *v) {
    lister *s = context;
    advance_progress(1);
    if (v->link && v->index >= LINKS_SHOWN && count_omitted(s, h5q_list_count(v->siblings)))
        return H5Q_WALK_PAST;
    if (v->link && is_excluded(&s->listing.settings->excluded, v->link->name, v->escaped_path))
        return H5Q_WALK_PAST;
    bool decodes = s->listing.settings->decodes;
    data_view *decoded = NULL;
    if (decodes && v->object) {
        /* An object that cannot be decoded is listed as it is stored. */
        h5q_error error;
        decoded = h5q_open_view(s->listing.decoding->viewer, v->object, v->escaped_path, &error);
        if (!decoded) report_error(s->listing.reporter, v->path, &error);
    }
    if (decoded && decoded->is_internal && v->depth) {
        h5q_close_view(decoded);
        return H5Q_WALK_PAST;
    }
    ls_item it = {.visit = v, .is_last = v->is_last};
    if (v->object)
        inspect_object(s, &it);
    else if (v->link && v->link->link == H5Q_SOFT_LINK)
        it.is_dangling = is_dangling(v);
    if (may_hide(s)) apply_hiding(s, &it, decoded);
    s->renderer->show(s->renderer, &it);
    h5q_close_view(decoded);
    return s->listing.out->failure ? H5Q_WALK_STOP : it.is_entered ? H5Q_WALK_INTO : H5Q_WALK_PAST;
}

static void leave(void *context, const h5q_visit *v) {
    const lister *s = context;
    if (!s->renderer->leave) return;
    size_t omitted = s->listing.abridges ? count_omitted(s, count_links(v->object)) : 0;
    if (omitted && may_hide(s)) omitted = count_listed(s, v, LINKS_SHOWN);
    s->renderer->leave(s->renderer, omitted);
}

static void fault(void *context, const char *path, const h5q_error *error) {
    report_error(((lister *)context)->listing.reporter, path, error);
}

static bool list_object(const ls_settings *settings, reporter *r, h5q_file *file, const h5q_object *start,
                        const char *path) {
    output out = {.descriptor = STDOUT_FILENO};
    h5q_textbuf value = {0};
    decoding d = start_decoding(file, r, (view_options){.decodes = settings->decodes});
    lister s = {.listing = {.settings = settings,
                            .reporter = r,
                            .decoding = &d,
                            .out = &out,
                            .terminal = describe_terminal(STDOUT_FILENO),
                            .printer = {.out = &value}}};
    listing *l = &s.listing;
    l->abridges = l->terminal.is_terminal && !settings->all && !settings->json;
    h5q_text_append(&s.paths, "?", 2); /* for a path that was not kept */
    s.renderer = settings->json ? open_json_renderer(l) : open_tree_renderer(l);
    /* JSON leaves its line open between objects, where progress would overwrite it. */
    if (!settings->json || !l->terminal.is_terminal) begin_progress("objects", 0);
    file_usage usage = {0};
    if (settings->storage) {
        usage = measure_usage(file);
        l->usage = &usage;
    }
    bool needs_attributes = settings->attributes || settings->decodes;
    h5q_walker walker = {.enter = enter,
                         .leave = leave,
                         .fault = fault,
                         .context = &s,
                         .order = H5Q_BY_NAME,
                         .needs = H5Q_NEEDS_CHUNK_INDEX | (needs_attributes ? H5Q_NEEDS_ATTRIBUTES : 0U),
                         .depth_limit = settings->depth == UINT64_MAX ? 0 : settings->depth + 1};
    h5q_walk(&walker, start, path);
    end_progress();
    s.renderer->close(s.renderer);
    free_usage(&usage);
    h5q_close_heap(l->printer.heap);
    h5q_map_free(&s.listed);
    h5q_vector_free(&s.ends);
    end_decoding(&d);
    h5q_text_free(&s.paths);
    h5q_text_free(&value);
    bool is_written = finish_output(&out, "standard output");
    if (l->usage && !usage.is_whole) {
        complain("%s: dead space cannot be told from what is unreadable; 'h5quill check' says what that is",
                 r->file);
        r->failed = true;
    }
    return is_written;
}

/* A listing reads no values, so nothing else would tell that some are gone. */
static void report_truncation(reporter *r, const h5q_file_info *file) {
    if (file->size >= file->expected_size) return;
    complain("%s: truncated: the file should have %" PRIu64 " bytes but has %" PRIu64
             "; 'h5quill check' tells what is lost",
             r->file, file->expected_size, file->size);
    r->failed = true;
}

/* For PATH@NAME, cut `path` down to the attribute's owner, and list that with this attribute alone. */
static h5q_object *open_start(ls_settings *settings, h5q_file *file, h5q_textbuf *path, reporter *r) {
    h5q_object *start = open_named_or_attribute(file, h5q_text_string(path), r);
    if (!start || h5q_describe(start)->kind != H5Q_ATTRIBUTE) return start;
    h5q_close_object(start);
    h5q_close_object(open_attribute_at(file, path->data, &settings->only_attribute, &(h5q_error){0}));
    path->data[settings->only_attribute - 1 - path->data] = '\0';
    settings->attributes = true;
    settings->depth = 0;
    return open_named(file, path->data, r);
}

static bool list_file(ls_settings *settings, const command_line *line) {
    reporter r = {.file = line->operands[0]};
    h5q_file *file = open_input(&r, line->open);
    if (!file) return false;
    const char *given = line->operand_count > 1 ? line->operands[1] : "/";
    h5q_textbuf path = {0};
    h5q_text_printf(&path, "%s%s", given[0] == '/' ? "" : "/", given);
    h5q_object *start = open_start(settings, file, &path, &r);
    bool is_written = start && list_object(settings, &r, file, start, path.data);
    report_truncation(&r, h5q_describe_file(file));
    h5q_close_object(start);
    close_input(&r, file);
    h5q_text_free(&path);
    return is_written && !r.failed;
}

static bool set_depth(void *settings, const option *o, const char *value) {
    return parse_count(o, value, 0, UINT32_MAX, &((ls_settings *)settings)->depth);
}

#define FIELD(name) offsetof(ls_settings, name)

static const option options[] = {
    {.help = "Options"},
    {0, "attrs", NO_VALUE, NULL, "show attributes and their values", set_flag, FIELD(attributes)},
    {0, "decode", NO_VALUE, NULL,
     "show types, shapes, dimensions and units as the file's convention means them", set_flag,
     FIELD(decodes)},
    {0, "depth", REQUIRED_VALUE, "N", "go at most N levels down", set_depth, 0},
    EXCLUDE_OPTION(FIELD(excluded)),
    {0, "all", NO_VALUE, NULL, "on a terminal, do not abridge large groups and long values", set_flag,
     FIELD(all)},
    {0, "storage", NO_VALUE, NULL, "show what the bytes of the file are used for, and what makes it slow",
     set_flag, FIELD(storage)},
    {0, "json", NO_VALUE, NULL, "print JSON", set_flag, FIELD(json)},
    {0},
};

static const example examples[] = {
    {"run.h5", "the whole tree"},
    {"run.h5 scan --attrs --depth 1", "one group, with attributes"},
    {"sea.nc --decode", "variables with their dimensions and units"},
    {"run.h5 --storage", "why the file is large or slow"},
    {0},
};

static const command_syntax syntax = {
    .name = "ls",
    .operands = "FILE [PATH]",
    .summary = "Show what a file holds, without reading the values of its datasets.",
    .options = options,
    .examples = examples};

int run_ls(int argc, char **argv) {
    ls_settings settings = {.depth = UINT64_MAX};
    command_line line = {.open = &(h5q_options){0}};
    parse_result parsed = parse_command_line(&syntax, &settings, argc, argv, &line);
    bool succeeded = parsed == PARSE_DONE;
    if (parsed == PARSE_OK && (line.operand_count == 1 || line.operand_count == 2))
        succeeded = list_file(&settings, &line);
    else if (parsed == PARSE_OK)
        complain("ls expects one FILE and at most one PATH in it; see 'h5quill ls --help'");
    h5q_vector_free(&settings.excluded);
    return !succeeded;
}
