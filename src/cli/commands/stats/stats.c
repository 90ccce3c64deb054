/* The `stats` command: a summary of each numeric dataset or member. */
#include "cli/args/at.h"
#include "cli/args/exclude.h"
#include "cli/args/ignore.h"
#include "cli/commands/commands.h"
#include "cli/commands/stats/fields.h"
#include "cli/commands/stats/summary.h"
#include "cli/input/array_walk.h"
#include "cli/input/open.h"
#include "cli/report/progress.h"
#include "cli/text/memory.h"
#include "core/base/checksum.h"
#include "core/model/walk.h"
#include "toolkit/statistics/ignored.h"
#include "toolkit/text/type_summary.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const char *slice, *fields;
    h5q_vector chosen_members, chosen_columns; /* what --fields names, in a compound or else a table */
    h5q_vector ignored, excluded;              /* of const char * */
    h5q_textbuf at;
    bool decodes, json;
    decoding decoding;
    reporter reporter;
    output out;
    terminal terminal;
    h5q_json writer;
    size_t printed;
    h5q_map told_unmatched; /* pairs of an ignored number's index and a type */
} stats;

static const option options[] = {
    {.help = "Options"},
    {0, "slice", REQUIRED_VALUE, "S",
     "only this part of the dataset, in NumPy's notation: 3:20:2,-5:", set_slice, offsetof(stats, slice)},
    {0, "decode", NO_VALUE, NULL, DECODE_HELP, set_flag, offsetof(stats, decodes)},
    {0, "at", REQUIRED_VALUE, "NAME=V,...", AT_HELP, set_at, offsetof(stats, at)},
    {0, "fields", REQUIRED_VALUE, "A,B", "take these members of a compound, or columns of a table",
     set_string, offsetof(stats, fields)},
    EXCLUDE_OPTION(offsetof(stats, excluded)),
    {0, "ignore", REQUIRED_VALUE, "VALUE", "leave this value out of the figures; may be repeated",
     add_ignored, offsetof(stats, ignored)},
    {0, "json", NO_VALUE, NULL, "print JSON", set_flag, offsetof(stats, json)},
    {0},
};

static const example examples[] = {
    {"run.h5", "every numeric dataset"},
    {"run.h5 frames --slice 0,... --json", "the first frame, as JSON"},
    {"run.h5 frames --ignore -1", "without the value that marks a dead pixel"},
    {"sea.nc sst --at time=2020-07", "the decoded values of one time"},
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
    h5q_textbuf *t = &s->out.buffer;
    if (s->json) {
        h5q_json_break_line(&s->writer);
        write_json_summary(&s->writer, item);
    } else {
        if (s->printed) h5q_text_char(t, '\n');
        append_summary(t, &s->terminal, item);
    }
    s->printed++;
}

static bool holds_numbers(const h5q_type *type) {
    h5q_compiled_type *compiled = must_compile(type);
    bool holds = compiled->root->holds & H5Q_QUANTITIES;
    free(compiled);
    return holds;
}

/* A file may have thousands of datasets of one type, so each number is complained of once for each type. */
static void warn_of_unmatched(stats *s, const summary *item) {
    const char *const *numbers = s->ignored.items;
    for (size_t i = 0; i < s->ignored.count; i++) {
        if (h5q_number_in_type(numbers[i], item->column->type, &(exact_number){0})) continue;
        h5q_textbuf type = {0};
        h5q_append_brief_type(&type, item->column->type);
        if (add_to_set(&s->told_unmatched, i, h5q_lookup3((const uint8_t *)type.data, type.size)))
            complain("%s: %s%s%s: warning: --ignore %s matches nothing, as %s has no such value",
                     s->reporter.file, item->path, *item->member ? " ." : "", item->member, numbers[i],
                     h5q_text_string(&type));
        h5q_text_free(&type);
    }
}

static bool show_progress(void *context, uint64_t elements) {
    (void)context;
    advance_progress(elements);
    return true;
}

static bool print_array(void *context, const data_view *array, const char *path) {
    stats *s = context;
    slice selected;
    if (!holds_numbers(array->type) || !select_part(&s->decoding, array, path, s->slice, &s->at, &selected))
        return true;
    notice_view(&s->decoding, array);
    selected.reversed = 0; /* positions are the dataset's, so no figure depends on the direction */
    h5q_axis axes[H5Q_MAX_RANK];
    h5q_slice_axes(&selected, array->shape.rank, axes);
    loss_log log = {.reporter = &s->reporter, .path = path, .rank = array->shape.rank};
    h5q_statistics_request request = {axes,     s->ignored.items, s->ignored.count,
                                      log_loss, show_progress,    &log};
    h5q_statistics found;
    h5q_error error;
    begin_progress(path, selected.elements);
    bool is_taken = h5q_take_statistics(array, &request, &found, h5q_clear(&error));
    end_progress();
    close_loss_log(&log);
    if (!is_taken) report_error(&s->reporter, path, &error);

    for (size_t i = 0; i < found.column_count; i++) {
        const column *c = &found.columns[i];
        if (s->chosen_members.count && !is_chosen_field(&s->chosen_members, c->member.data)) continue;
        summary item = {path, c->member.data, array, &selected, &found, c, s->decodes};
        warn_of_unmatched(s, &item);
        print_summary(s, &item);
    }
    h5q_free_statistics(&found);
    return s->terminal.is_terminal ? output_flush(&s->out) : output_poll(&s->out);
}

static bool check_start(const stats *s, const data_view *start, const char *path) {
    if (start->kind == VIEW_ARRAY && holds_numbers(start->type)) return true;
    bool is_container = start->kind != VIEW_ARRAY && start->kind != VIEW_UNKNOWN;
    bool takes_part = s->slice || s->at.size;
    /* A slice of a table is one of each of its columns. */
    if (is_container && (!takes_part || start->kind == VIEW_TABLE)) return true;
    h5q_textbuf found = {0};
    if (start->kind == VIEW_ARRAY)
        h5q_append_brief_type(&found, start->type);
    else
        h5q_text_printf(&found, "a %s", start->class_name ? start->class_name : "group");
    const char *condition = s->slice ? "with --slice, " : "with --at, ";
    complain("%s: %s: %sexpected a dataset of integers or floats, not %s", s->reporter.file, path,
             is_container ? condition : "", h5q_text_string(&found));
    h5q_text_free(&found);
    return false;
}

static bool skips(void *context, const char *name, const char *escaped_path) {
    const stats *s = context;
    return is_excluded(&s->excluded, name, escaped_path) ||
           (s->chosen_columns.count && !is_chosen_field(&s->chosen_columns, name));
}

static void print_tree(stats *s, const data_view *start, const char *path) {
    s->writer.out = &s->out.buffer;
    if (s->json) h5q_json_open(&s->writer, NULL, '[');
    walk_arrays(&s->decoding, start, path, &(array_visitor){print_array, s, H5Q_NEEDS_VALUES, skips});
    if (s->json) {
        h5q_json_break_line(&s->writer);
        h5q_json_close(&s->writer, ']');
        h5q_text_char(&s->out.buffer, '\n');
    } else if (!s->printed && !s->reporter.failed) {
        h5q_text_add(&s->out.buffer, "no numeric datasets\n");
    }
}

static bool print_path(stats *s, h5q_file *file, const char *given) {
    h5q_textbuf rooted = {0};
    h5q_text_printf(&rooted, "%s%s", given[0] == '/' ? "" : "/", given);
    const char *path = h5q_text_string(&rooted);
    s->decoding = start_decoding(file, &s->reporter, (view_options){.decodes = s->decodes});
    data_view *start = open_named_view(&s->decoding, file, path);
    s->decodes = s->decoding.decodes;
    bool is_fit = start && check_start(s, start, path);
    s->decoding.has_convention |= is_fit && start->convention; /* a table's columns may have none */
    if (is_fit && s->fields)
        is_fit = choose_summed_fields(s->fields, start, &s->reporter,
                                      start->kind == VIEW_TABLE ? &s->chosen_columns : &s->chosen_members);
    if (is_fit) print_tree(s, start, path);
    h5q_close_view(start);
    /* The hint comes last, where it is seen. */
    output_flush(&s->out);
    end_decoding(&s->decoding);
    h5q_text_free(&rooted);
    return is_fit && !s->reporter.failed;
}

static bool print_file(stats *s, const command_line *line) {
    if (line->operand_count < 1 || line->operand_count > 2) {
        complain("expected a file and at most one path; see 'h5quill stats --help'");
        return false;
    }
    s->reporter.file = line->operands[0];
    s->decodes |= s->at.size > 0;
    h5q_file *file = open_input_for_values(&s->reporter, line->open);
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
    h5q_vector_free(&s.excluded);
    h5q_vector_free(&s.chosen_members);
    h5q_vector_free(&s.chosen_columns);
    h5q_map_free(&s.told_unmatched);
    h5q_text_free(&s.at);
    return !succeeded;
}
