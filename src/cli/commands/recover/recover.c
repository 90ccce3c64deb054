/* The `recover` command: all that is intact in a damaged file, as a sound one, and a report of the rest. */
#include "cli/commands/commands.h"
#include "cli/commands/recover/loss_report.h"
#include "cli/input/open.h"
#include "cli/input/overwrite.h"
#include "cli/report/progress.h"
#include "cli/report/terminal.h"
#include "core/format/superblock.h"
#include "core/model/file.h"
#include "toolkit/copy/target.h"
#include "toolkit/recover/guess.h"
#include "toolkit/recover/rebuild.h"
#include "toolkit/recover/search.h"
#include "toolkit/recover/summary.h"
#include "toolkit/recover/survey.h"
#include "toolkit/recover/tail.h"

#include <inttypes.h>
#include <unistd.h>

enum { NOTHING_LOST, SOME_LOST, NOT_WRITTEN };

typedef struct {
    h5q_options open;
    bool force;
} recover_settings;

static const option options[] = {
    {.help = "Options"},
    {0, "force", NO_VALUE, NULL, "replace OUT if it exists, unless it is an input", set_flag,
     offsetof(recover_settings, force)},
    {0},
};

static const example examples[] = {
    {"killed.h5 whole.h5", "a file that other programs open, from one that they refuse"},
    {"cut.nc whole.nc > losses.txt", "keep the report of what was lost"},
    {0},
};

static const command_syntax syntax = {
    .name = "recover",
    .operands = "IN OUT",
    .summary =
        "Write all that is intact in a truncated, unclosed or damaged file as a sound one. The exit status "
        "is 0 if nothing was lost, 1 if something was, and 2 if no file was written.",
    .options = options,
    .examples = examples};

typedef struct {
    reporter reporter; /* first, so that its `divert` can find the rest */
    h5q_error refusal; /* why the file does not open in the usual way */
    h5q_file *file;
    h5q_vector marks; /* of the whole file, if its superblock or its root is lost */
    bool has_marks;
    inventory all;
    h5q_target out;
    loss_report report;
    bool has_doubt; /* the report tells of values that may or may not be lost */
} recovery;

/* ---- The report ---- */

static void tell(void *context, const char *subject, const char *words, bool is_loss) {
    add_report_line(&((recovery *)context)->report, subject, words, is_loss);
}

static void tell_text(recovery *r, const char *subject, h5q_textbuf *words, bool is_loss) {
    tell(r, subject, h5q_text_string(words), is_loss);
    h5q_text_free(words);
}

static void tell_of_item(recovery *r, size_t index, h5q_textbuf *words, bool is_loss) {
    h5q_textbuf path = {0};
    append_item_path(&path, &r->all, index);
    tell_text(r, h5q_text_string(&path), words, is_loss);
    h5q_text_free(&path);
}

static void append_objects(h5q_textbuf *t, uint64_t count) {
    h5q_text_printf(t, "%" PRIu64 " object%s", count, count == 1 ? "" : "s");
}

static void tell_of_file(recovery *r) {
    const h5q_file_info *info = h5q_describe_file(r->file);
    if (r->refusal.code == H5Q_TRUNCATED)
        tell(r, r->reporter.file, r->refusal.what, true);
    else if (!h5q_ok(&r->refusal))
        tell(r, r->reporter.file, "its superblock is destroyed, and has been worked out again", false);
    if (info->expected_size <= info->size) return;
    h5q_textbuf words = {0};
    h5q_text_printf(&words, "it is cut short, to %" PRIu64 " of its %" PRIu64 " bytes", info->size,
                    info->expected_size);
    tell_text(r, r->reporter.file, &words, false);
}

static void tell_of_missing_decoder(void *context, size_t index, const h5q_error *cause) {
    h5q_textbuf words = {0};
    h5q_text_printf(&words, "its chunks are copied unverified (%s)", cause->what);
    tell_of_item(context, index, &words, false);
}

/* A chunk that a full disk refused, or that a killed writer still held, looks like one that nobody wrote. */
static void tell_of_unwritten_chunks(void *context, size_t index, const h5q_shape *shape,
                                     const box_list *unwritten) {
    recovery *r = context;
    const h5q_address_space *space = &r->file->space;
    bool was_interrupted = space->info.size < space->info.expected_size || h5q_seems_unclosed(space);
    h5q_textbuf words = {0};
    append_unwritten_values(&words, shape, unwritten);
    tell_of_item(r, index, &words, was_interrupted);
    r->has_doubt = true;
}

static void tell_of_tail(recovery *r, file_tail tail) {
    if (tail.unrecorded) {
        h5q_textbuf words = {0};
        h5q_text_printf(&words,
                        "its last %" PRIu64 " bytes are left out, as its writer never recorded what they are",
                        tail.unrecorded);
        tell_text(r, r->reporter.file, &words, true);
    }
    if (tail.zeros) {
        h5q_textbuf words = {0};
        h5q_text_printf(&words,
                        "its last %" PRIu64 " bytes are zeros, which are copied as values but may be a gap",
                        tail.zeros);
        tell_text(r, r->reporter.file, &words, false);
        r->has_doubt = true;
    }
}

/* A line for each of the two folders. */
static void tell_of_search(recovery *r) {
    uint64_t found[UNLINKED + 1] = {0};
    size_t folders[UNLINKED + 1] = {0};
    for (size_t i = 0; i < r->all.items.count; i++) {
        const inventory_item *it = item_at(&r->all, i);
        found[it->standing] += it->role == ITEM_OBJECT;
        if (it->role == ITEM_FOLDER && !folders[it->standing]) folders[it->standing] = i;
    }
    for (standing evidence = LINKED; evidence <= UNLINKED; evidence++) {
        if (!found[evidence]) continue;
        h5q_textbuf words = {0};
        append_objects(&words, found[evidence]);
        h5q_text_add(&words, evidence == LINKED ? " found by name"
                                                : " found in no group's list, so perhaps deleted earlier");
        tell_of_item(r, folders[evidence], &words, true);
    }
    if (!r->all.left_out) return;
    h5q_textbuf words = {0};
    append_objects(&words, r->all.left_out);
    h5q_text_add(&words, " taken for deleted, and left out");
    tell_text(r, r->reporter.file, &words, false);
}

static void tell_result(recovery *r, rebuilt counts) {
    h5q_textbuf words = {0};
    h5q_text_add(&words, "written with ");
    append_objects(&words, counts.objects);
    if (counts.damaged) h5q_text_printf(&words, ", %" PRIu64 " of them incomplete", counts.damaged);
    if (!r->report.has_loss && !r->has_doubt) h5q_text_add(&words, "; no loss was found");
    tell_text(r, r->out.name, &words, false);
}

/* ---- Opening ---- */

static void keep_refusal(reporter *self, const h5q_error *message, bool is_warning) {
    if (is_warning)
        complain("%s: warning: %s", self->file, message->what);
    else
        ((recovery *)self)->refusal = *message;
}

static bool refuse(recovery *r, const h5q_error *cause) {
    report_error(&r->reporter, NULL, cause);
    return false;
}

static bool may_be_damage(const h5q_error *refusal) {
    h5q_status code = refusal->code;
    return code == H5Q_NOT_HDF5 || code == H5Q_CORRUPT || code == H5Q_TRUNCATED || code == H5Q_UNSUPPORTED;
}

static bool has_root(h5q_file *file) {
    h5q_object *root = h5q_open_object(file, "/", NULL);
    bool is_group = root && h5q_describe(root)->kind == H5Q_GROUP;
    h5q_close_object(root);
    return is_group;
}

static bool open_damaged(recovery *r, const h5q_options *settings) {
    const char *name = r->reporter.file;
    r->reporter.divert = keep_refusal;
    r->file = open_input(&r->reporter, settings);
    r->reporter.divert = NULL;
    if (r->file && has_root(r->file)) return true;
    bool has_superblock = r->file;
    if (!has_superblock && may_be_damage(&r->refusal)) r->file = open_raw_input(&r->reporter, name, settings);
    if (!r->file) return refuse(r, &r->refusal);

    h5q_error error;
    r->has_marks = true;
    if (!guess_lost_parts(&r->file->space, has_superblock, &r->marks, h5q_clear(&error)))
        return refuse(r, h5q_ok(&error) ? &r->refusal : &error);
    return true;
}

/* ---- The command ---- */

static bool show_copy_progress(void *context, uint64_t done, uint64_t total) {
    (void)total;
    uint64_t *shown = context;
    advance_progress(done - *shown);
    *shown = done;
    return true;
}

static bool complain_of(const h5q_error *error) {
    complain("%s", error->what);
    return false;
}

static bool has_any_object(const inventory *all) {
    for (size_t i = 0; i < all->items.count; i++)
        if (item_at(all, i)->role == ITEM_OBJECT) return true;
    return false;
}

static bool recover(recovery *r) {
    h5q_error error;
    tell_of_file(r);
    if (!take_inventory(&r->all, r->file, h5q_clear(&error)) ||
        !search_file(&r->all, r->has_marks ? &r->marks : NULL, &error))
        return refuse(r, &error);
    if (!has_any_object(&r->all)) {
        complain("%s: no object is left in it", r->reporter.file);
        return false;
    }
    r->all.assessor.advance = advance_progress;
    survey_settings survey = {.lacks_decoder = tell_of_missing_decoder,
                              .lacks_chunks = tell_of_unwritten_chunks,
                              .context = r,
                              .limits_copy = true};
    file_tail tail;
    if (!survey_values(&r->all, &survey, &error) || !measure_tail(&r->all, &tail, &error))
        return refuse(r, &error);
    tell_of_tail(r, tail);

    rebuilt counts = {0};
    h5q_progress progress = {.tell = show_copy_progress, .context = &(uint64_t){0}};
    rebuild_settings settings = {r, tell, &r->out.guard, &progress};
    h5q_guard_file(&r->out.guard, r->file);
    if (!rebuild_file(&r->all, r->out.writer, &settings, &counts, &error))
        return h5q_blame_target(&r->out, &error) || complain_of(&error);
    tell_of_search(r);
    tell_result(r, counts);
    return h5q_finish_target(&r->out, &error) || complain_of(&error);
}

int run_recover(int argc, char **argv) {
    recover_settings settings = {0};
    command_line line = {.open = &settings.open};
    parse_result parsed = parse_command_line(&syntax, &settings, argc, argv, &line);
    if (parsed != PARSE_OK) return parsed == PARSE_DONE ? NOTHING_LOST : NOT_WRITTEN;
    if (line.operand_count != 2) {
        complain("name the damaged file and the new one; see 'h5quill recover --help'");
        return NOT_WRITTEN;
    }
    settings.open.chunk_cache_bytes = 1; /* no chunk is wanted twice in a row */
    recovery r = {.reporter.file = line.operands[0]};
    h5q_error error;
    const char *input = strcmp(line.operands[0], "-") == 0 ? "" : line.operands[0];
    bool is_written = spares_standard_input(line.operands[1], line.operands[0]) &&
                      (h5q_start_target(&r.out, line.operands[1], settings.force, input, &settings.open,
                                        h5q_clear(&error)) ||
                       complain_of(&error)) &&
                      open_damaged(&r, &settings.open);
    if (is_written) {
        /* The values are read once to judge them, and once to copy them. */
        begin_progress(r.reporter.file, h5q_mul(h5q_describe_file(r.file)->size, 2));
        is_written = recover(&r);
        end_progress();
    }
    output printed = {.descriptor = STDOUT_FILENO};
    if (is_written) append_report(&printed.buffer, &r.report);
    finish_output(&printed, "standard output");
    free_report(&r.report);
    free_inventory(&r.all);
    h5q_vector_free(&r.marks);
    h5q_close_target(&r.out);
    r.reporter.is_recoverable = false; /* no need to suggest this command */
    close_input(&r.reporter, r.file);
    if (!is_written) return NOT_WRITTEN;
    return r.report.has_loss ? SOME_LOST : NOTHING_LOST;
}
