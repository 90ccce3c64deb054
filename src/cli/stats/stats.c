/* The `stats` command: a summary of each numeric dataset or member. */
#include "cli/commands.h"
#include "cli/input/named.h"
#include "cli/input/open.h"
#include "cli/report/type_summary.h"
#include "cli/stats/ignored.h"
#include "cli/stats/summary.h"
#include "model/attribute_times.h"
#include "model/walk.h"
#include "text/containers.h"

#include <unistd.h>

typedef struct {
    const char *slice;
    h5q_vector ignored; /* see add_ignored */
    bool json;
    reporter reporter;
    output out;
    terminal terminal;
    h5q_map seen; /* objects by address, so that each is summed up once and loops end */
    size_t printed;
} stats;

static const option options[] = {
    {.help = "Options"},
    {0, "slice", REQUIRED_VALUE, "S",
     "only this part of the dataset, in NumPy's notation: 3:20:2,-5:", set_slice, offsetof(stats, slice)},
    {0, "ignore", REQUIRED_VALUE, "VALUE", "leave this value out of the figures; may be repeated",
     add_ignored, offsetof(stats, ignored)},
    {0, "json", NO_VALUE, NULL, "print JSON", set_flag, offsetof(stats, json)},
    {0},
};

static const example examples[] = {
    {"run.h5", "every numeric dataset"},
    {"run.h5 frames --slice 0,... --json", "the first frame, as JSON"},
    {"run.h5 frames --ignore -1", "without the value that marks a dead pixel"},
    {0},
};

static const command_syntax syntax = {.name = "stats",
                                      .operands = "FILE [PATH]",
                                      .summary =
                                          "Show the count, extremes, mean, standard deviation and histogram "
                                          "of each numeric dataset or compound member at or below PATH.",
                                      .options = options,
                                      .examples = examples};

static void print_summary(stats *s, const summary *item) {
    text *t = &s->out.buffer;
    if (s->json) {
        text_add(t, s->printed ? ",\n" : "\n");
        append_json_summary(t, item);
    } else {
        if (s->printed) text_char(t, '\n');
        append_summary(t, &s->terminal, item);
    }
    s->printed++;
}

static void print_dataset(stats *s, const h5q_object *dataset, const char *path) {
    const h5q_shape *whole = h5q_describe(dataset)->shape;
    slice selected;
    h5q_error error;
    if (!resolve_slice(s->slice, whole, &selected, &error)) {
        report_error(&s->reporter, path, &error);
        return;
    }
    selected.reversed = 0; /* positions are the dataset's, so no figure depends on the direction */
    survey found = survey_dataset(dataset, path, &selected, &s->ignored, &s->reporter);
    for (size_t i = 0; i < found.column_count; i++) {
        column *c = &found.columns[i];
        print_summary(s, &(summary){path, text_string(&c->member), whole, &selected, &found, c});
    }
    free_survey(&found);
    s->terminal.is_terminal ? output_flush(&s->out) : output_poll(&s->out);
}

/* The times of PyTables count as numbers. */
static bool interpret_times(stats *s, h5q_object *object, const char *path) {
    h5q_error error;
    if (h5q_interpret_times(object, &error)) return true;
    report_error(&s->reporter, path, &error);
    return false;
}

static h5q_walk_choice enter(void *context, const h5q_visit *v) {
    stats *s = context;
    const h5q_info *info = v->object ? h5q_describe(v->object) : NULL;
    if (!info || !add_to_set(&s->seen, 0, info->address)) return H5Q_WALK_PAST;
    /* The walk opened the object for this visit alone. */
    if (!interpret_times(s, (h5q_object *)v->object, v->path)) return H5Q_WALK_PAST;
    if (info->kind == H5Q_DATASET && holds_numbers(info->type)) print_dataset(s, v->object, v->path);
    return s->out.failure ? H5Q_WALK_STOP : H5Q_WALK_INTO;
}

static void note_fault(void *context, const char *path, const h5q_error *error) {
    report_error(&((stats *)context)->reporter, path, error);
}

static bool check_start(const stats *s, const h5q_info *start, const char *path) {
    if (start->kind == H5Q_GROUP ? !s->slice : start->kind == H5Q_DATASET && holds_numbers(start->type))
        return true;
    text found = {0};
    if (start->kind == H5Q_DATASET)
        append_brief_type(&found, start->type);
    else
        text_add(&found, start->kind == H5Q_GROUP ? "a group" : "a datatype");
    complain("%s: %s: %sexpected a dataset of integers or floats, not %s", s->reporter.file, path,
             start->kind == H5Q_GROUP ? "with --slice, " : "", text_string(&found));
    text_free(&found);
    return false;
}

static void print_tree(stats *s, const h5q_object *start, const char *path) {
    if (s->json) text_char(&s->out.buffer, '[');
    h5q_walker walker = {.enter = enter, .fault = note_fault, .context = s, .needs = H5Q_NEEDS_VALUES};
    h5q_walk(&walker, start, path);
    if (s->json)
        text_add(&s->out.buffer, "\n]\n");
    else if (!s->printed && !s->reporter.failed)
        text_add(&s->out.buffer, "no numeric datasets\n");
    h5q_map_free(&s->seen);
}

static bool print_path(stats *s, h5q_file *file, const char *given) {
    text rooted = {0};
    text_printf(&rooted, "%s%s", given[0] == '/' ? "" : "/", given);
    const char *path = text_string(&rooted);
    h5q_object *start = open_named(file, path, &s->reporter);
    bool is_fit = start && interpret_times(s, start, path) && check_start(s, h5q_describe(start), path);
    if (is_fit) print_tree(s, start, path);
    h5q_close_object(start);
    text_free(&rooted);
    return is_fit && !s->reporter.failed;
}

static bool print_file(stats *s, const command_line *line) {
    if (line->operand_count < 1 || line->operand_count > 2) {
        complain("expected a file and at most one path; see 'h5quill stats --help'");
        return false;
    }
    s->reporter.file = line->operands[0];
    h5q_file *file = open_input(&s->reporter, line->open);
    bool succeeded = file && print_path(s, file, line->operand_count > 1 ? line->operands[1] : "/");
    close_input(&s->reporter, file);
    return finish_output(&s->out, "standard output") && succeeded;
}

int run_stats(int argc, char **argv) {
    stats s = {.out = {.descriptor = STDOUT_FILENO}, .terminal = describe_terminal(STDOUT_FILENO)};
    command_line line = {.open = &(h5q_options){0}};
    parse_result parsed = parse_command_line(&syntax, &s, argc, argv, &line);
    bool succeeded = parsed == PARSE_OK ? print_file(&s, &line) : parsed == PARSE_DONE;
    h5q_vector_free(&s.ignored);
    return !succeeded;
}
