/* The values of a dataset or an attribute. An array of references is a list of their targets, which h5ls
 * prints partly as DDL. */
#include "cli/ddl/print/printer.h"
#include "cli/ddl/regions.h"
#include "cli/ddl/type_names.h"
#include "cli/text/memory.h"
#include "cli/tools/h5ls/lister.h"
#include "core/select/ordinal.h"
#include "toolkit/text/printable.h"

#include <inttypes.h>

static const ddl_settings usual_ddl = {.width = USUAL_WIDTH};

/* The values of one array. As in DDL, their lines start with a newline. */
typedef struct {
    lister *lister;
    const h5q_object *array;
    listed_lines lines;
    loss_log log;
    bool has_losses;
} data_job;

static void start_line(const data_job *job, unsigned deeper, const char *words) {
    h5q_textbuf *t = listed_text(job->lister);
    h5q_text_char(t, '\n');
    h5q_text_spaces(t, job->lines.indent + deeper);
    h5q_text_add(t, words);
}

/* h5ls prints an address in its own memory after the hyphen. We give the target's in the file. */
static bool append_nested_reference(void *context, printer *p, h5q_reference_form form,
                                    const h5q_reference *reference) {
    h5q_object *target = form == H5Q_OLD_OBJECT_REF ? h5q_open_reference(p->array, reference, NULL) : NULL;
    if (!target) return print_nested_reference(&usual_ddl, p, form, reference);
    h5q_textbuf path = {0};
    append_target_path(&path, &usual_ddl, reference, target);
    h5q_text_printf(p->out, "%s-%u:%" PRIu64 " \"", target_keyword(reference, target),
                    number_of_file(context, h5q_describe(target)->file), reference->address);
    append_name(p->out, h5q_text_string(&path), p->style->strings);
    h5q_text_char(p->out, '"');
    h5q_text_free(&path);
    h5q_close_object(target);
    return true;
}

static void note_loss(void *context, const h5q_loss *loss) {
    data_job *job = context;
    job->has_losses = true;
    log_loss(&job->log, loss);
}

static h5q_status write_listed_values(data_job *job, h5q_error *error) {
    lister *l = job->lister;
    const h5q_type *type = h5q_describe(job->array)->type;
    value_style style = {.strings = l->out->is_terminal ? ESCAPE_CONTROLS : ESCAPE_FEW,
                         .has_15_digits = true,
                         .bytes_are_text = job->lines.is_text && is_listed_as_text(l->settings, type),
                         .is_hex = l->settings->is_hex && !type->indirect,
                         .append_reference = append_nested_reference,
                         .context = l};
    plan *by = plan_listed_values(l->settings, type, &style);
    job->lines.has_optional_breaks = by && by->compiled->root->child_count;
    value_job values = {.array = job->array,
                        .style = &style,
                        .width = l->settings->width,
                        .plan = by,
                        .break_lines = break_listed_lines,
                        .line_form = &job->lines,
                        .lose = note_loss,
                        .context = job};
    h5q_status status = write_values(l->values, &values, l->out, error);
    free_plan(by);
    return status;
}

/* ---- References ---- */

static void list_type_and_shape(const data_job *job, const h5q_object *array) {
    lister *l = job->lister;
    ddl_settings settings = {.width = GREATEST_WIDTH, .spelling = current_spelling};
    ddl_streams streams = {l->out, l->out, l->out};
    ddl d;
    ddl_start(&d, &settings, l->file, l->reporter, &streams);
    d.indent = job->lines.indent + INDENT_STEP;
    ddl_target_type_and_shape(&d, array);
    ddl_finish(&d);
}

static void list_region(const data_job *job, const h5q_region *region) {
    const h5ls_settings *settings = job->lister->settings;
    h5q_textbuf *t = listed_text(job->lister), item = {0};
    bool are_points = region->kind == H5Q_REGION_POINTS;
    size_t start = job->lines.indent + 2 * INDENT_STEP; /* h5ls counts one level that it does not print */
    size_t column = start + strlen("REGION_TYPE POINT ");
    start_line(job, INDENT_STEP, are_points ? "REGION_TYPE POINT " : "REGION_TYPE BLOCK ");
    for (uint64_t i = 0, count = region_item_count(region); i < count && output_poll(job->lister->out); i++) {
        item.size = 0;
        h5q_text_printf(&item, " %s%" PRIu64 ": ", are_points ? "Pt" : "Blk", i);
        append_region_item(&item, region, i);
        if (i + 1 < count) h5q_text_char(&item, ',');
        if (i && !settings->is_simple && settings->width && column + item.size >= settings->width) {
            start_line(job, INDENT_STEP + job->lines.inner_indent, "");
            column = start + job->lines.inner_indent;
        }
        h5q_text_join(t, &item);
        column += item.size;
    }
    h5q_text_free(&item);
}

static void list_values(data_job *job);

/* References may lead to datasets of further references, in a loop too. */
static void list_target_values(const data_job *job, const h5q_object *dataset, const char *name) {
    enum { DEEPEST_INDENT = 48 };
    if (job->lines.indent > DEEPEST_INDENT) return;
    data_job inner = {.lister = job->lister, .array = dataset, .lines = job->lines, .log = {.path = name}};
    inner.lines.indent += 2 * INDENT_STEP;
    inner.lines.hidden_indent = inner.lines.inner_indent = 0;
    start_line(job, INDENT_STEP, "DATA {");
    list_values(&inner);
    start_line(job, INDENT_STEP, "}");
}

static void list_target(const data_job *job, const h5q_reference *reference, const h5q_object *target,
                        bool is_first) {
    h5q_textbuf *t = listed_text(job->lister), name = {0};
    const h5q_info *info = h5q_describe(target);
    append_file_name(&name, reference, info->file);
    append_target_path(&name, &usual_ddl, reference, target);
    start_line(job, 0, target_keyword(reference, target));
    h5q_text_add(t, " \"");
    append_name(t, h5q_text_string(&name), job->lister->out->is_terminal ? ESCAPE_CONTROLS : ESCAPE_FEW);
    h5q_text_char(t, '"');
    if (reference->attribute) {
        h5q_object *attribute = h5q_open_attribute(target, reference->attribute, NULL);
        h5q_text_add(t, " {");
        if (attribute)
            list_type_and_shape(job, attribute);
        else
            start_line(job, INDENT_STEP, "NULL");
        start_line(job, 0, "}");
        h5q_close_object(attribute);
    } else if (info->kind == H5Q_DATASET && !reference->region) {
        list_target_values(job, target, name.data);
    } else if (info->kind == H5Q_DATASET && region_item_count(reference->region)) {
        h5q_text_add(t, is_first ? "" : " ");
        h5q_text_add(t, reference->region->kind == H5Q_REGION_POINTS ? "{" : " {");
        list_region(job, reference->region);
        list_type_and_shape(job, target);
        start_line(job, 0, "}");
    }
    h5q_text_free(&name);
}

static void list_reference(data_job *job, uint64_t ordinal, const void *element) {
    const h5q_info *info = h5q_describe(job->array);
    h5q_loss loss = {.count = 1};
    const h5q_reference *reference =
        h5q_fetch_reference(job->lister->heap, job->array, info->type, element, &loss.cause);
    h5q_object *target = reference ? h5q_open_reference(job->array, reference, &loss.cause) : NULL;
    if (target) {
        list_target(job, reference, target, ordinal == 0);
    } else if (!reference || !is_target_gone(&usual_ddl, job->array, reference, &loss.cause)) {
        h5q_coordinates_in(info->shape->dims, info->shape->rank, ordinal, loss.first);
        memcpy(loss.last, loss.first, sizeof loss.last);
        note_loss(job, &loss);
    } else if (reference->address == H5Q_NO_ADDRESS) {
        start_line(job, 0, "NULL");
    } else {
        start_line(job, 0, "UNKNOWN \"");
        h5q_append_printable(listed_text(job->lister),
                             reference->file ? reference->file : h5q_describe_file(info->file)->name);
        h5q_text_char(listed_text(job->lister), '"');
    }
    h5q_close_object(target);
}

static bool list_slab_of_references(void *context, const h5q_slab *slab) {
    data_job *job = context;
    size_t size = h5q_describe(job->array)->type->size;
    for (size_t i = 0; i < slab->count && output_poll(job->lister->out); i++)
        if (!slab->lost[0] || !slab->lost[0][i])
            list_reference(job, slab->first + i, (const uint8_t *)slab->values[0] + i * size);
    return !job->lister->out->failure;
}

static bool pass_loss(void *context, const h5q_loss *loss) {
    note_loss(context, loss);
    return true;
}

/* ---- Any array ---- */

static void say_unprintable(const data_job *job) {
    start_line(job, 0, "        Unable to print data.");
}

static void list_values(data_job *job) {
    lister *l = job->lister;
    const h5q_info *info = h5q_describe(job->array);
    if (holds_time(info->type)) return;
    job->log.reporter = l->reporter;
    job->log.rank = info->shape->rank;
    h5q_consumer consumer = {
        .size = sizeof consumer, .context = job, .finish = list_slab_of_references, .lose = pass_loss};
    h5q_error error;
    h5q_status status = info->type->type_class == H5Q_REFERENCE
                            ? h5q_scan(&job->array, 1, NULL, &consumer, &error)
                            : write_listed_values(job, &error);
    close_loss_log(&job->log);
    bool has_failed = status != H5Q_OK && status != H5Q_STOPPED;
    if (has_failed || job->has_losses) say_unprintable(job);
    if (!has_failed) return;
    if (status == H5Q_NO_FILTER) {
        /* The listing says that the values are missing, and h5ls does not count that as a failure. */
        h5q_explain(&error, "%s", job->log.path);
        report_warning(l->reporter, &error);
    } else {
        report_error(l->reporter, job->log.path, &error);
    }
}

void list_data(lister *l, const h5q_object *array, const char *path) {
    const h5q_info *info = h5q_describe(array);
    bool is_attribute = info->kind == H5Q_ATTRIBUTE, is_simple = l->settings->is_simple;
    data_job job = {.lister = l, .array = array, .log = {.path = path}};
    job.lines =
        (listed_lines){.indent = (unsigned)((is_attribute ? ATTRIBUTE_INDENT : DATASET_INDENT) - is_simple),
                       .hidden_indent = is_attribute ? INDENT_STEP : 0,
                       .inner_indent = is_attribute,
                       .is_simple = is_simple,
                       .is_text = is_listed_as_text(l->settings, info->type)};
    h5q_text_add(listed_text(l), is_attribute ? "        Data:" : "    Data:");
    if (is_attribute && info->shape->is_null) {
        say_unprintable(&job);
        h5q_text_char(listed_text(l), '\n');
        return;
    }
    list_values(&job);
    bool ends_in_blank_line =
        !info->shape->elements || info->type->type_class == H5Q_REFERENCE || holds_time(info->type);
    h5q_text_add(listed_text(l), ends_in_blank_line ? "\n\n" : "\n");
}
