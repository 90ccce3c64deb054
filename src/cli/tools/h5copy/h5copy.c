/* h5copy, which is h5q_copy_object. */
#include "cli/args/options.h"
#include "cli/input/editing.h"
#include "cli/text/output.h"
#include "cli/tools/tools.h"

#include <stdlib.h>
#include <unistd.h>

enum { SHALLOW = 1, SOFT = 2, EXTERNAL = 4, REFERENCES = 8, NO_ATTRIBUTES = 16, ALL_FLAGS = 31 };

static const struct {
    const char *name;
    unsigned flags;
} flag_names[] = {{"shallow", SHALLOW},      {"soft", SOFT}, {"ext", EXTERNAL},      {"ref", REFERENCES},
                  {"noattr", NO_ATTRIBUTES}, {"nullmsg", 0}, {"allflags", ALL_FLAGS}};

typedef struct {
    const char *input, *output, *source, *destination, *last_flag;
    unsigned flags;
    bool makes_parents, is_verbose;
} h5copy_command;

#define FIELD(name) offsetof(h5copy_command, name)

static bool add_flag(void *settings, const option *o, const char *value) {
    h5copy_command *command = settings;
    for (size_t i = 0; i < sizeof flag_names / sizeof *flag_names; i++) {
        if (strcmp(value, flag_names[i].name) != 0) continue;
        command->flags |= flag_names[i].flags;
        command->last_flag = value;
        return true;
    }
    return reject_value(o, value, "shallow, soft, ext, ref, noattr or allflags");
}

static const option options[] = {
    {.help = "Options"},
    {'i', "input", REQUIRED_VALUE, "FILE", "the file to copy from", set_string, FIELD(input)},
    {'o', "output", REQUIRED_VALUE, "FILE", "the file to copy into, which may be new", set_string,
     FIELD(output)},
    {'s', "source", REQUIRED_VALUE, "PATH", "the object to copy", set_string, FIELD(source)},
    {'d', "destination", REQUIRED_VALUE, "PATH", "the path of the copy", set_string, FIELD(destination)},
    {'p', "parents", NO_VALUE, NULL, "make the groups that this path needs", set_flag, FIELD(makes_parents)},
    {'f', "flag", REQUIRED_VALUE, "FLAG",
     "shallow copies only a group's own members; soft, ext and ref copy what soft links, external links and "
     "references lead to; noattr leaves out the attributes; allflags is all of these",
     add_flag, 0},
    {'v', "verbose", NO_VALUE, NULL, "say what is copied", set_flag, FIELD(is_verbose)},
    {'E', "enable-error-stack", ATTACHED_VALUE, "N", NULL, ignore_option, 0},
    {0},
};

static const example examples[] = {
    {"-i run.h5 -o results.h5 -s /scan -d /scan", "copy a group to another file"},
    {"-p -i run.h5 -o results.h5 -s /scan/image -d /images/first", "copy a dataset into a new group"},
    {0},
};

static const command_syntax syntax = {"h5copy",
                                      "-i FILE -o FILE -s PATH -d PATH",
                                      "Copy an object as h5copy of HDF5 2.2.0 does.",
                                      options,
                                      examples,
                                      true};

static bool check_parent(const h5q_object *root, const char *path, h5q_error *err) {
    const char *slash = strrchr(path, '/');
    if (!slash || slash == path) return true;
    char *parent = h5q_format(err, "%.*s", (int)(slash - path), path);
    h5q_object *group = parent ? h5q_open_object(h5q_describe(root)->file, parent, NULL) : NULL;
    if (parent && !group)
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "there is no group %.200s; -p makes it", parent);
    h5q_close_object(group);
    free(parent);
    return h5q_ok(err);
}

/* A soft or external link that leads nowhere is copied as a link. Otherwise `err` stays. */
static bool copy_dangling_link(const h5copy_command *command, h5q_file *source, const h5q_object *root,
                               h5q_error *err) {
    h5q_object *source_root = h5q_open_object(source, "/", NULL);
    h5q_list *found = source_root ? h5q_find_link(source_root, command->source, NULL) : NULL;
    if (found && h5q_list_entry(found, 0)->link != H5Q_HARD_LINK) {
        h5q_entry entry = *h5q_list_entry(found, 0);
        entry.name = command->destination;
        h5q_make_link(root, &(h5q_new_link){.size = sizeof(h5q_new_link), .entry = &entry}, err);
    }
    h5q_close_list(found);
    h5q_close_object(source_root);
    return h5q_ok(err);
}

static bool copy(void *context, h5q_file *source, h5q_file *target, h5q_copy_options *settings,
                 h5q_error *err) {
    const h5copy_command *command = context;
    const h5q_object *root = h5q_root(target);
    if (!command->makes_parents && !check_parent(root, command->destination, err)) return false;
    h5q_object *object = h5q_open_object(source, command->source, err);
    if (!object) {
        h5q_explain(err, "%s", command->source);
        return err->code == H5Q_NOT_FOUND && copy_dangling_link(command, source, root, err);
    }
    settings->keeps_file_names = true;
    settings->is_shallow = command->flags & SHALLOW;
    settings->omits_attributes = command->flags & NO_ATTRIBUTES;
    settings->expands_soft_links = command->flags & SOFT;
    settings->expands_external_links = command->flags & EXTERNAL;
    settings->references = command->flags & REFERENCES            ? H5Q_COPY_OUTER_TARGETS
                           : h5q_describe(object)->file == target ? H5Q_KEEP_OUTER_REFERENCES
                                                                  : H5Q_DROP_OUTER_REFERENCES;
    h5q_copy_object(object, root, command->destination, settings, err);
    h5q_close_object(object);
    return h5q_ok(err);
}

static void tell_plan(const h5copy_command *command, h5q_textbuf *t) {
    h5q_text_printf(t, "Copying file <%s> and object <%s> to file <%s> and object <%s>\n", command->input,
                    command->source, command->output, command->destination);
    if (command->last_flag) h5q_text_printf(t, "Using %s flag\n", command->last_flag);
    if (command->makes_parents) h5q_text_printf(t, "h5copy: Creating parent groups\n");
}

int run_h5copy(int argc, char **argv) {
    h5copy_command command = {0};
    h5q_options open = {0};
    command_line line = {.open = &open};
    parse_result parsed = parse_command_line(&syntax, &command, argc, argv, &line);
    if (parsed != PARSE_OK) return parsed == PARSE_FAILED;
    if (!command.input || !command.output || !command.source || !command.destination) {
        complain("h5copy needs all of -i, -o, -s and -d; see 'h5quill h5copy --help'");
        return 1;
    }
    output out = {.descriptor = STDOUT_FILENO};
    if (command.is_verbose) tell_plan(&command, &out.buffer);
    bool is_done = run_copy(&(copy_between_files){.input = command.input,
                                                  .output = command.output,
                                                  .settings = &open,
                                                  .copy = copy,
                                                  .context = &command});
    if (!is_done) h5q_text_printf(&out.buffer, "Error in copy...Exiting\n");
    return !finish_output(&out, "standard output") || !is_done;
}
