/* h5repack, which is h5q_repack_with. */
#include "cli/args/drivers.h"
#include "cli/input/open.h"
#include "cli/input/overwrite.h"
#include "cli/report/job_meter.h"
#include "cli/text/memory.h"
#include "cli/text/output.h"
#include "cli/tools/h5repack/rules.h"
#include "cli/tools/tools.h"
#include "core/format/superblock.h"
#include "core/model/list.h"
#include "toolkit/copy/copy.h"
#include "toolkit/copy/repack.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The values of --low and --high are libhdf5's H5F_libver_t. */
enum { VERSION_1_8 = 1, VERSION_1_10 = 2, LATEST_VERSION = 5 };
#define NOT_GIVEN UINT64_MAX

typedef struct {
    h5q_options open;
    const char *input, *output, *user_block_file;
    storage_rules rules;
    uint64_t low, high, user_block_size, alignment, alignment_threshold, strategy, space_threshold, page_size;
    bool is_latest, is_native, is_verbose, merges, prunes;
    output out;
} h5repack_command;

#define FIELD(name) offsetof(h5repack_command, name)

static bool add_filter(void *settings, const option *o, const char *value) {
    return add_filter_rule(&((h5repack_command *)settings)->rules, o, value);
}

static bool add_layout(void *settings, const option *o, const char *value) {
    return add_layout_rule(&((h5repack_command *)settings)->rules, o, value);
}

static FILE *open_named_file(const char *name) {
    FILE *file = fopen(name, "rb");
    if (!file) complain("%s: %s", name, strerror(errno));
    return file;
}

static bool read_rules(void *settings, const option *o, const char *name) {
    FILE *file = open_named_file(name);
    char *text = NULL, *rest = NULL;
    size_t capacity = 0;
    bool is_sound = file, has_text = file && getdelim(&text, &capacity, '\0', file) > 0;
    static const char blanks[] = " \t\r\n";
    const char *flag = has_text ? strtok_r(text, blanks, &rest) : NULL;
    for (; flag && is_sound; flag = strtok_r(NULL, blanks, &rest)) {
        const char *value = strtok_r(NULL, blanks, &rest);
        bool is_filter = strcmp(flag, "-f") == 0;
        is_sound = value && (is_filter || strcmp(flag, "-l") == 0);
        if (!is_sound) complain("%s: expected -f or -l and its value, not '%s'", name, flag);
        is_sound = is_sound && (is_filter ? add_filter : add_layout)(settings, o, value);
    }
    free(text);
    if (file) fclose(file);
    return is_sound;
}

static uint64_t *number_at(void *settings, const option *o) {
    return (void *)((char *)settings + o->field);
}

static bool set_size(void *settings, const option *o, const char *value) {
    return parse_count(o, value, 0, INT64_MAX, number_at(settings, o));
}

static bool set_positive_size(void *settings, const option *o, const char *value) {
    return parse_count(o, value, 1, INT64_MAX, number_at(settings, o));
}

static bool set_version(void *settings, const option *o, const char *value) {
    return parse_count(o, value, 0, LATEST_VERSION, number_at(settings, o));
}

static bool set_user_block_size(void *settings, const option *o, const char *value) {
    uint64_t *size = number_at(settings, o);
    return parse_count(o, value, 0, INT32_MAX, size) &&
           (*size == 0 || (h5q_is_power_of_two(*size) && *size >= H5Q_SMALLEST_USER_BLOCK) ||
            reject_value(o, value, "a power of two of at least 512"));
}

static bool set_strategy(void *settings, const option *o, const char *value) {
    static const char *const names[] = {"FSM_AGGR", "PAGE", "AGGR", "NONE"}; /* as the format numbers them */
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(value, names[i]) != 0) continue;
        *number_at(settings, o) = i;
        return true;
    }
    return reject_value(o, value, "FSM_AGGR, PAGE, AGGR or NONE");
}

static bool choose_input_driver(void *settings, const option *o, const char *value) {
    return choose_driver(&((h5repack_command *)settings)->open, o, value);
}

static bool set_input_driver_info(void *settings, const option *o, const char *value) {
    return set_driver_info(&((h5repack_command *)settings)->open, o, value);
}

static bool choose_any_connector(void *settings, const option *o, const char *value) {
    return choose_connector(&((h5repack_command *)settings)->open, o, value);
}

/* These drivers all write one ordinary file. */
static bool check_output_driver(void *settings, const option *o, const char *value) {
    static const char *const plain[] = {"sec2", "stdio", "core", "direct", "0", "1", "5", "8"};
    (void)settings;
    for (size_t i = 0; i < sizeof plain / sizeof *plain; i++)
        if (strcmp(value, plain[i]) == 0) return true;
    return reject_value(o, value, "a driver that writes one ordinary file, such as sec2");
}

static const option options[] = {
    {.help = "Datasets"},
    {'f', "filter", REQUIRED_VALUE, "[PATHS:]FILTER",
     "GZIP=LEVEL, SZIP=PIXELS,NN|EC, SHUF, FLET, NBIT, SOFF=FACTOR,IN|DS, UD=ID,FLAG,COUNT,VALUE,... or "
     "NONE; "
     "may be repeated",
     add_filter, 0},
    {'l', "layout", REQUIRED_VALUE, "[PATHS:]LAYOUT", "CHUNK=NxN..., COMPA or CONTI", add_layout, 0},
    {'m', "minimum", REQUIRED_VALUE, "BYTES", "leave smaller datasets as they are", set_positive_size,
     FIELD(rules.smallest_size)},
    {'e', "file", REQUIRED_VALUE, "FILE", "read -f and -l options from a file", read_rules, 0},
    {'n', "native", NO_VALUE, NULL, "store attributes, and with -f or -l datasets, as this machine's types",
     set_flag, FIELD(is_native)},
    {.help = "Links"},
    {0, "merge", NO_VALUE, NULL, "copy what soft and external links lead to", set_flag, FIELD(merges)},
    {0, "prune", NO_VALUE, NULL, "remove such links; with --merge, only those that lead nowhere", set_flag,
     FIELD(prunes)},
    {.help = "The file"},
    {'i', "infile", REQUIRED_VALUE, "IN", "the input", set_string, FIELD(input)},
    {'o', "outfile", REQUIRED_VALUE, "OUT", "the output", set_string, FIELD(output)},
    {'L', "latest", NO_VALUE, NULL, "write a format that SWMR writers accept", set_flag, FIELD(is_latest)},
    {'j', "low", REQUIRED_VALUE, "N", "the same, if N is 2 (HDF5 1.10) or more", set_version, FIELD(low)},
    {'k', "high", REQUIRED_VALUE, "N", "the newest format that may be used", set_version, FIELD(high)},
    {'S', "fs_strategy", REQUIRED_VALUE, "NAME", "PAGE makes a paged file; or FSM_AGGR, AGGR or NONE",
     set_strategy, FIELD(strategy)},
    {'G', "fs_pagesize", REQUIRED_VALUE, "BYTES", "the size of a page", set_size, FIELD(page_size)},
    {'T', "fs_threshold", REQUIRED_VALUE, "BYTES", "the smallest free space that libhdf5 is to track",
     set_size, FIELD(space_threshold)},
    {'u', "ublock", REQUIRED_VALUE, "FILE", "put this file's start in a user block", set_string,
     FIELD(user_block_file)},
    {'b', "block", REQUIRED_VALUE, "BYTES", "the size of that block; 1024 by default", set_user_block_size,
     FIELD(user_block_size)},
    {'a', "alignment", REQUIRED_VALUE, "BYTES", "start values at a multiple of this", set_positive_size,
     FIELD(alignment)},
    {'t', "threshold", REQUIRED_VALUE, "BYTES", "but only those of at least this size", set_size,
     FIELD(alignment_threshold)},
    {'v', "verbose", OPTIONAL_NUMBER, "N", "print the sizes of the two files", set_flag, FIELD(is_verbose)},
    {0, "src-vfd-name", REQUIRED_VALUE, "DRIVER", NULL, choose_input_driver, TAKES_NAME},
    {0, "src-vfd-value", REQUIRED_VALUE, "N", NULL, choose_input_driver, TAKES_NUMBER},
    {0, "src-vfd-info", REQUIRED_VALUE, "TEXT", NULL, set_input_driver_info, 0},
    {0, "dst-vfd-name", REQUIRED_VALUE, "DRIVER", NULL, check_output_driver, 0},
    {0, "dst-vfd-value", REQUIRED_VALUE, "N", NULL, check_output_driver, 0},
    {0, "src-vol-name", REQUIRED_VALUE, "NAME", NULL, choose_any_connector, TAKES_NAME},
    {0, "src-vol-value", REQUIRED_VALUE, "N", NULL, choose_any_connector, TAKES_NUMBER},
    {0, "dst-vol-name", REQUIRED_VALUE, "NAME", NULL, choose_any_connector, TAKES_NAME},
    {0, "dst-vol-value", REQUIRED_VALUE, "N", NULL, choose_any_connector, TAKES_NUMBER},

    /* These only tune libhdf5's own bookkeeping. */
    {'c', "compact", REQUIRED_VALUE, "N", NULL, ignore_option, 0},
    {'d', "indexed", REQUIRED_VALUE, "N", NULL, ignore_option, 0},
    {'s', "ssize", REQUIRED_VALUE, "N", NULL, ignore_option, 0},
    {'M', "metadata_block_size", REQUIRED_VALUE, "N", NULL, ignore_option, 0},
    {'P', "fs_persist", REQUIRED_VALUE, "N", NULL, ignore_option, 0},
    {'q', "sort_by", REQUIRED_VALUE, "INDEX", NULL, ignore_option, 0},
    {'z', "sort_order", REQUIRED_VALUE, "ORDER", NULL, ignore_option, 0},
    {'E', "enable-error-stack", ATTACHED_VALUE, "N", NULL, ignore_option, 0},
    {0, "page-buffer-size", REQUIRED_VALUE, "N", NULL, ignore_option, 0},
    {0, "dst-vfd-info", REQUIRED_VALUE, "TEXT", NULL, ignore_option, 0},
    {0, "src-vol-info", REQUIRED_VALUE, "TEXT", NULL, ignore_option, 0},
    {0, "dst-vol-info", REQUIRED_VALUE, "TEXT", NULL, ignore_option, 0},
    {0},
};

static const example examples[] = {
    {"-f SHUF -f GZIP=4 run.h5 small.h5", "compress every dataset"},
    {"-S PAGE -G 4194304 run.h5 cloud.h5", "make a paged file for a cloud store"},
    {0},
};

static const command_syntax syntax = {
    "h5repack",
    "IN OUT",
    "Copy a file as h5repack of HDF5 2.2.0 does. OUT is replaced once the copy is whole.",
    options,
    examples,
    true};

/* ---- The copier's callbacks ---- */

static void choose_storage(void *context, const h5q_info *dataset, h5q_storage *storage) {
    apply_rules(&((h5repack_command *)context)->rules, dataset, storage);
}

static bool inlines_dataset(void *context, const h5q_info *dataset) {
    return needs_own_values(&((h5repack_command *)context)->rules, dataset);
}

static bool keeps_link(void *context, const h5q_object *group, const char *name) {
    h5repack_command *command = context;
    h5q_list *found = h5q_find_link(group, name, NULL);
    h5q_link kind = found ? h5q_list_entry(found, 0)->link : H5Q_HARD_LINK;
    bool is_pruned = kind != H5Q_HARD_LINK;
    if (is_pruned && command->merges && kind != H5Q_USER_LINK) {
        h5q_error error;
        h5q_close_object(h5q_list_open(found, 0, &error));
        is_pruned = h5q_leads_nowhere(&error);
    }
    h5q_close_list(found);
    if (!is_pruned) return true;
    const h5q_info *info = h5q_describe(group);
    char *path = h5q_path_of(info->file, info->address, NULL);
    h5q_text_printf(&command->out.buffer, "Pruned %s/%s.\n", path && path[1] ? path : "", name);
    free(path);
    return false;
}

/* ---- The file as a whole ---- */

static bool choose_layout(const h5repack_command *command, const h5q_file_info *input,
                          h5q_file_layout *layout) {
    *layout = h5q_layout_like(input);
    const char *mistake = NULL;
    if (command->high < VERSION_1_10 && layout->allows_swmr)
        mistake = "the input's format is newer than --high";
    if (command->high < (command->low == NOT_GIVEN ? VERSION_1_8 : h5q_max(command->low, VERSION_1_8)))
        mistake = "--high is at least 1, and at least --low";
    if (mistake && !command->is_latest) {
        complain("%s", mistake);
        return false;
    }
    if (command->low != NOT_GIVEN) layout->allows_swmr = command->low >= VERSION_1_10;
    layout->allows_swmr |= command->is_latest;
    if (command->strategy != NOT_GIVEN) layout->space.strategy = (unsigned)command->strategy;
    if (command->space_threshold != NOT_GIVEN) layout->space.threshold = command->space_threshold;
    if (command->page_size) layout->space.page_size = command->page_size;
    layout->alignment = command->alignment;
    layout->alignment_threshold = command->alignment_threshold;
    return true;
}

/* The caller frees `*bytes`. What the file lacks to fill the block is zeros. */
static bool load_user_block(const h5repack_command *command, uint8_t **bytes, size_t *size) {
    enum { USUAL_SIZE = 1024 };
    *size = command->user_block_size ? command->user_block_size : command->user_block_file ? USUAL_SIZE : 0;
    if (*size == 0) return true;
    *bytes = memset(must_allocate(*size, 1), 0, *size);
    if (!command->user_block_file) return true;
    FILE *file = open_named_file(command->user_block_file);
    if (!file) return false;
    bool is_cut = fread(*bytes, 1, *size, file) == *size && fgetc(file) != EOF, is_read = !ferror(file);
    if (!is_read) complain("%s: %s", command->user_block_file, strerror(errno));
    if (is_cut)
        complain("warning: the user block has room for only %zu bytes of %s", *size,
                 command->user_block_file);
    fclose(file);
    return is_read;
}

static bool repack_file(h5repack_command *command, h5q_file *file, reporter *r) {
    h5q_file_layout layout;
    uint8_t *user_block = NULL;
    /* Unless it has a filter or a layout to give to some dataset, h5repack copies them all as stored. */
    h5q_repack_extras extras = {.context = command,
                                .choose_storage = has_rules(&command->rules) ? choose_storage : NULL,
                                .inlines_dataset = inlines_dataset,
                                .keeps_link = command->prunes ? keeps_link : NULL,
                                .expands_links = command->merges,
                                .makes_attributes_native = command->is_native,
                                .makes_datasets_native = command->is_native && has_rules(&command->rules),
                                .keeps_file_names = true,
                                .trusts_chunks = !has_rules(&command->rules),
                                .may_round = true,
                                .layout = &layout};
    bool is_done = settle_rules(&command->rules, file) &&
                   choose_layout(command, h5q_describe_file(file), &layout) &&
                   load_user_block(command, &user_block, &extras.user_block.size);
    if (is_done) {
        extras.user_block.data = user_block;
        job_meter meter = {.label = r->file};
        h5q_repack_options job = {
            .size = sizeof job, .force = true, .progress = show_job_progress, .context = &meter};
        h5q_error error;
        is_done = h5q_repack_with(file, command->output, &job, &extras, h5q_clear(&error));
        end_progress();
        if (!is_done) report_error(r, NULL, &error);
    }
    free(user_block);
    if (is_done && command->is_verbose) {
        append_sizes_of_copy(&command->out.buffer, r->file, h5q_describe_file(file)->size, command->output);
        h5q_text_char(&command->out.buffer, '\n');
    }
    return is_done;
}

static bool repack(h5repack_command *command, const command_line *line) {
    if (line->operand_count == 2 && !command->input && !command->output) {
        command->input = line->operands[0];
        command->output = line->operands[1];
    } else if (line->operand_count || !command->input || !command->output) {
        complain("h5repack takes one file to read and one to write; see 'h5quill h5repack --help'");
        return false;
    }
    if (!spares_standard_input(command->output, command->input)) return false;
    reporter r = {.file = command->input};
    h5q_file *file = open_input(&r, &command->open);
    bool is_done = file && repack_file(command, file, &r);
    close_input(&r, file);
    return is_done;
}

int run_h5repack(int argc, char **argv) {
    h5repack_command command = {.rules.arena.budget = UINT64_MAX,
                                .low = NOT_GIVEN,
                                .high = LATEST_VERSION,
                                .strategy = NOT_GIVEN,
                                .space_threshold = NOT_GIVEN,
                                .out.descriptor = STDOUT_FILENO};
    command_line line = {.open = &command.open};
    parse_result parsed = parse_command_line(&syntax, &command, argc, argv, &line);
    bool is_done = parsed == PARSE_DONE || (parsed == PARSE_OK && repack(&command, &line));
    free_rules(&command.rules);
    return !finish_output(&command.out, "standard output") || !is_done;
}
