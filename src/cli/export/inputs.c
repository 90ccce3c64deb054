/* Opening the datasets that the command line names. */
#include "cli/export/job.h"
#include "cli/input/named.h"
#include "model/attribute_times.h"
#include "model/path_names.h"
#include "text/element.h"

#include <float.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool refuse(const export_job *job, const export_input *input, const char *format, ...) {
    h5q_error error = {.code = H5Q_INVALID, .offset = H5Q_NO_ADDRESS};
    va_list args;
    va_start(args, format);
    vsnprintf(error.what, sizeof error.what, format, args);
    va_end(args);
    report_error(job->reporter, input->path, &error);
    return false;
}

static bool has_oversized_float(const h5q_compiled_type *compiled) {
    for (size_t i = 0; i < compiled->leaf_count; i++) {
        const h5q_type *type = compiled->leaves[i]->type;
        if (type->mantissa_bits + (type->leading_bit == H5Q_LEADING_IMPLIED) > LDBL_MANT_DIG) return true;
    }
    return false;
}

static bool open_dataset(const export_job *job, export_input *input) {
    h5q_error error;
    input->dataset = open_named(job->file, input->path, job->reporter);
    if (!input->dataset) return false;
    input->info = h5q_describe(input->dataset);
    if (input->info->kind != H5Q_DATASET)
        return refuse(job, input, "is a %s; expected a dataset, as 'h5quill ls' shows",
                      input->info->kind == H5Q_GROUP ? "group" : "datatype");
    if (!h5q_interpret_times(input->dataset, &error)) {
        report_error(job->reporter, input->path, &error);
        return false;
    }
    input->type = *input->info->type;
    if (!resolve_slice(job->settings->slice, input->info->shape, &input->slice, &error))
        return refuse(job, input, "%s", error.what);
    if (job->settings->fields && !choose_fields(job, input)) return false;
    input->compiled = must_compile(&input->type);
    if (has_oversized_float(input->compiled))
        complain("%s: warning: %s: floats are rounded to the %d bits of this machine's long double",
                 job->reporter->file, input->path, LDBL_MANT_DIG);
    return true;
}

/* The whole path, if it ends with a slash. */
static const char *last_name(const char *path) {
    const char *name = path;
    for (size_t length; name[length = h5q_first_name_length(name)];) name += length + 1;
    return *name ? name : path;
}

static bool name_input(const export_job *job, export_input *input) {
    const char *own = last_name(input->path);
    bool is_ambiguous = false;
    for (const export_input *other = job->inputs; other < job->inputs + job->input_count; other++) {
        if (other == input || strcmp(last_name(other->path), own) != 0) continue;
        if (strcmp(other->path, input->path) == 0) return refuse(job, input, "is given twice");
        is_ambiguous = true;
    }
    input->name = strdup(is_ambiguous ? input->path : own);
    if (!input->name) out_of_memory();
    if (!is_ambiguous) h5q_unescape_name(input->name);
    return true;
}

bool open_inputs(export_job *job, char *const *paths, size_t count) {
    job->inputs = must_allocate(count, sizeof *job->inputs);
    job->input_count = count;
    for (size_t i = 0; i < count; i++) job->inputs[i].path = paths[i];
    for (size_t i = 0; i < count; i++)
        if (!name_input(job, &job->inputs[i]) || !open_dataset(job, &job->inputs[i])) return false;
    return true;
}

void close_inputs(export_job *job) {
    for (export_input *input = job->inputs; input < job->inputs + job->input_count; input++) {
        for (size_t i = 0; input->chosen && i < input->type.member_count; i++)
            free((char *)input->chosen[i].name);
        free(input->chosen);
        free(input->compiled);
        free(input->name);
        h5q_close_object(input->dataset);
    }
    free(job->inputs);
}
