/* The `find` command: the objects with a given name or attribute, in any number of files. */
#include "cli/args/exclude.h"
#include "cli/commands/commands.h"
#include "cli/commands/find/search.h"
#include "cli/input/folder.h"
#include "cli/input/open.h"
#include "cli/text/memory.h"

#include <unistd.h>

#define FIELD(name) offsetof(find_settings, name)

static const option options[] = {
    {.help = "Options"},
    {0, "name", REQUIRED_VALUE, "GLOB",
     "the name fits GLOB, or the path does if GLOB has a slash; if repeated, any may fit", add_string,
     FIELD(names)},
    {0, "attr", REQUIRED_VALUE, "NAME[=GLOB]",
     "it has this attribute, with a value that fits GLOB; if repeated, all must hold", add_string,
     FIELD(attributes)},
    EXCLUDE_OPTION(FIELD(excluded)),
    {0, "json", NO_VALUE, NULL, "print JSON", set_flag, FIELD(json)},
    {0},
};

static const example examples[] = {
    {"*.h5 --name 'temp*'", "which of these files hold a temperature, and where"},
    {"archive/ --attr NX_class=NXdetector", "objects with an attribute, in all HDF5 files of a folder"},
    {0},
};

static const command_syntax syntax = {
    .name = "find",
    .operands = "FILE...",
    .summary =
        "Print the path, type and shape of each object that passes the tests, or of all if there are none. "
        "A FILE may be a folder.",
    .options = options,
    .examples = examples};

typedef struct {
    search *search;
    h5q_map entered; /* groups by address, so that loops end */
} file_search;

/* The walk leaves most datasets unopened, so only one whose name fits is opened here. */
static void examine(search *s, const h5q_visit *v) {
    if (!passes_name_test(s, v)) return;
    h5q_object *opened = NULL;
    if (!v->object && v->link && v->link->link == H5Q_HARD_LINK) {
        h5q_error error;
        opened = h5q_list_open(v->siblings, v->index, &error);
        if (!opened) {
            report_error(s->reporter, v->path, &error);
            return;
        }
    }
    const h5q_object *object = opened ? opened : v->object;
    if (passes_attribute_tests(s, object, v->path)) print_result(s, v, object ? h5q_describe(object) : NULL);
    h5q_close_object(opened);
}

static h5q_walk_choice enter(void *context, const h5q_visit *v) {
    file_search *f = context;
    if (v->link && is_excluded(&f->search->settings->excluded, v->link->name, v->escaped_path))
        return H5Q_WALK_PAST;
    examine(f->search, v);
    if (f->search->out.failure) return H5Q_WALK_STOP;
    const h5q_info *info = v->object ? h5q_describe(v->object) : NULL;
    bool is_new_group = info && info->kind == H5Q_GROUP && add_to_set(&f->entered, 0, info->address);
    return is_new_group ? H5Q_WALK_INTO : H5Q_WALK_PAST;
}

static void note_fault(void *context, const char *path, const h5q_error *error) {
    report_error(((file_search *)context)->search->reporter, path, error);
}

static bool search_file(search *s, const char *name, const h5q_options *open) {
    reporter r = {.file = name};
    h5q_file *file = open_input(&r, open);
    if (!file) return false;
    s->reporter = &r;
    h5q_error error;
    h5q_object *root = h5q_open_object(file, "/", &error);
    file_search f = {.search = s};
    bool tests_names = s->settings->names.count > 0;
    h5q_walker walker = {.enter = enter,
                         .fault = note_fault,
                         .context = &f,
                         .order = H5Q_BY_NAME,
                         .skims_leaves = tests_names,
                         .needs = s->settings->attributes.count && !tests_names ? H5Q_NEEDS_ATTRIBUTES : 0};
    if (root)
        h5q_walk(&walker, root, "/");
    else
        report_error(&r, "/", &error);
    h5q_map_free(&f.entered);
    h5q_close_heap(s->printer.heap);
    s->printer.heap = NULL;
    s->reporter = NULL;
    h5q_close_object(root);
    close_input(&r, file);
    return !r.failed;
}

static bool search_folder(search *s, const char *folder, const h5q_options *open) {
    h5q_folder files = list_hdf5_files(folder);
    bool is_whole = !files.faults.count;
    if (is_whole && !files.names.count) complain("%s: warning: it holds no HDF5 files", folder);
    h5q_textbuf path = {0};
    for (size_t i = 0; h5q_folder_name(&files, i) && !s->out.failure; i++)
        is_whole &= search_file(s, h5q_join_path(&path, folder, h5q_folder_name(&files, i)), open);
    h5q_text_free(&path);
    h5q_free_folder(&files);
    return is_whole;
}

static bool search_operands(const find_settings *settings, const command_line *line) {
    if (!line->operand_count) {
        complain("no file was named; see 'h5quill find --help'");
        return false;
    }
    h5q_textbuf scratch = {0};
    search s = {.settings = settings,
                .out = {.descriptor = STDOUT_FILENO},
                .is_terminal = isatty(STDOUT_FILENO),
                .names_files = line->operand_count > 1 || is_folder(line->operands[0]),
                .printer = {.out = &scratch}};
    begin_results(&s);
    bool is_whole = true;
    for (int i = 0; i < line->operand_count && !s.out.failure; i++) {
        const char *name = line->operands[i];
        is_whole &= is_folder(name) ? search_folder(&s, name, line->open) : search_file(&s, name, line->open);
    }
    end_results(&s);
    h5q_text_free(&scratch);
    h5q_text_free(&s.matched);
    return finish_output(&s.out, "standard output") && is_whole;
}

int run_find(int argc, char **argv) {
    find_settings settings = {0};
    command_line line = {.open = &(h5q_options){0}};
    parse_result parsed = parse_command_line(&syntax, &settings, argc, argv, &line);
    bool succeeded = parsed == PARSE_OK ? search_operands(&settings, &line) : parsed == PARSE_DONE;
    h5q_vector_free(&settings.names);
    h5q_vector_free(&settings.excluded);
    h5q_vector_free(&settings.attributes);
    return !succeeded;
}
