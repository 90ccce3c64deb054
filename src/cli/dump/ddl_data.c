/* DATA blocks, and the SUBSET and PACKED_BITS around them. */
#include "base/checked.h"
#include "base/error.h"
#include "cli/dump/ddl.h"
#include "cli/dump/type_names.h"
#include "text/characters.h"

static bool is_text(const ddl *d, const h5q_type *type) {
    return d->settings->bytes_are_text && type->type_class == H5Q_INTEGER && type->size == 1 &&
           !d->bits.length;
}

output *ddl_value_stream(const ddl *d, const h5q_object *array) {
    return h5q_describe(array)->kind == H5Q_DATASET ? d->streams->dataset_values
                                                    : d->streams->attribute_values;
}

bool ddl_values(ddl *d, value_job job, loss_log *log) {
    output *out = ddl_value_stream(d, job.array);
    value_style style = d->style;
    style.strings = (style.strings & ~(escaping)ESCAPE_CONTROLS) | (out->is_terminal ? ESCAPE_CONTROLS : 0U);
    style.bits = d->bits;
    style.bytes_are_text = job.break_lines == break_characters;
    job.style = &style;
    job.lose = log_loss;
    job.context = log;
    h5q_error error;
    h5q_status status = d->settings->binary ? write_binary(&job, d->settings->binary, out, &error)
                                            : write_values(d->values, &job, out, &error);
    if (status != H5Q_OK && status != H5Q_STOPPED) report_error(d->reporter, log->path, &error);
    return status == H5Q_OK;
}

/* The outermost quotes are DDL, so they stay behind when the values go elsewhere. */
static void print_as_text(ddl *d, value_job job, loss_log *log) {
    line_layout layout = {.indent = job.indent, .width = job.width, .shows_indices = job.shows_indices};
    open_characters(&layout, ddl_text(d));
    if (job.selection) {
        ddl_add(d, "\"");
        open_characters(&layout, ddl_text(d));
    }
    job.break_lines = break_characters;
    ddl_values(d, job, log);
    close_characters(&layout, column_reached(d->values), ddl_text(d));
}

static void print_values(ddl *d, const h5q_object *array, const h5q_range *selection, loss_log *log) {
    const h5q_info *info = h5q_describe(array);
    value_job job = {.array = array,
                     .selection = selection,
                     .indent = d->indent,
                     .width = value_width(d->settings),
                     .shows_indices = !d->settings->hides_indices,
                     .ends_planes = selection};
    if (is_text(d, info->type) && !info->shape->is_null)
        print_as_text(d, job, log);
    else
        ddl_values(d, job, log);
}

static void warn_of_time(const ddl *d, const char *path) {
    h5q_error warning = {0};
    h5q_record(&warning, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
               "%s: values that hold a time are left out, as in h5dump; 'h5quill export' gives them", path);
    report_warning(d->reporter, &warning);
}

static void print_empty_data(const ddl *d) {
    ddl_line(d, "DATA {");
    ddl_line(d, "}");
}

void ddl_data(ddl *d, const h5q_object *array, const h5q_range *selection, const char *path) {
    const h5q_info *info = h5q_describe(array);
    if (!d->settings->binary && holds_time(info->type)) {
        warn_of_time(d, path);
        if (info->type->type_class == H5Q_TIME && info->kind == H5Q_DATASET)
            ddl_line(d, "   DATA{ not yet implemented.}");
        else
            print_empty_data(d);
        return;
    }
    loss_log log = {.reporter = d->reporter, .path = path, .rank = info->shape->rank};
    ddl_line(d, "DATA {");
    if (info->type->type_class == H5Q_REFERENCE)
        ddl_references(d, array, selection, &log);
    else
        print_values(d, array, selection, &log);
    ddl_line(d, "}");
    close_loss_log(&log);
}

/* The bits of the widest integer in the type, or 0 if it has none. */
static uint64_t widest_integer(const h5q_type *type) {
    if (type->type_class == H5Q_INTEGER) return 8 * (uint64_t)type->size;
    if (type->type_class == H5Q_ARRAY || type->type_class == H5Q_SEQUENCE) return widest_integer(type->base);
    uint64_t widest = 0;
    for (size_t i = 0; type->type_class == H5Q_COMPOUND && i < type->member_count; i++)
        widest = h5q_max(widest, widest_integer(type->members[i].type));
    return widest;
}

static bool check_bit_field(bit_field bits, const h5q_type *type, h5q_error *error) {
    uint64_t width = bits.length ? widest_integer(type) : 0;
    return !width || bits.offset + bits.length <= width ||
           h5q_fail(error, H5Q_INVALID, H5Q_NO_ADDRESS, "-M %u,%u does not fit in integers of %u bits",
                    bits.offset, bits.length, (unsigned)width);
}

static void print_checked_data(ddl *d, const h5q_object *dataset, const h5q_range *selection,
                               const char *path) {
    const h5q_info *info = h5q_describe(dataset);
    h5q_error error;
    h5q_clear(&error);
    if (selection && selects_nothing(selection, info->shape->rank)) {
        print_empty_data(d);
    } else if (check_bit_field(d->bits, info->type, &error) &&
               (!selection || check_bounds(selection, info->shape, &error))) {
        ddl_data(d, dataset, selection, path);
    } else {
        report_error(d->reporter, path, &error);
        print_empty_data(d);
    }
}

static void print_subset(ddl *d, const h5q_object *dataset, const subset *complete, const char *path) {
    static const char *const keywords[] = {"START ( ", "STRIDE ( ", "COUNT ( ", "BLOCK ( "};
    ddl_line(d, "SUBSET");
    ddl_open(d);
    for (subset_part part = 0; part < SUBSET_PARTS; part++) {
        ddl_line(d, keywords[part]);
        ddl_numbers(d, complete->parts[part].numbers, complete->parts[part].count, ", ");
        ddl_add(d, " );");
    }
    h5q_range ranges[H5Q_MAX_RANK];
    ranges_of(complete, ranges);
    print_checked_data(d, dataset, ranges, path);
    ddl_close(d);
}

void ddl_dataset_values(ddl *d, const h5q_object *dataset, const subset *complete, const char *path) {
    for (size_t i = 0; i == 0 || i < d->settings->bit_field_count; i++) {
        d->bits = d->settings->bit_fields[i];
        if (d->bits.length) {
            ddl_line(d, "PACKED_BITS");
            text_printf(ddl_text(d), " OFFSET=%u LENGTH=%u", d->bits.offset, d->bits.length);
        }
        if (complete)
            print_subset(d, dataset, complete, path);
        else
            print_checked_data(d, dataset, NULL, path);
    }
    d->bits = (bit_field){0};
}
