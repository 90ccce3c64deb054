#include "cli/commands/export/references.h"

#include "cli/input/named.h"
#include "cli/input/open.h"
#include "cli/report/destination.h"
#include "cli/report/job_meter.h"
#include "h5quill_toolkit.h"

#include <stdlib.h>

static bool write_references(const h5q_object *group, references_settings *own, reporter *r, output *out) {
    job_meter meter = {.label = r->file};
    h5q_zarr_options options = {.size = sizeof options,
                                .url = own->url,
                                .exclude = end_with_null(&own->excluded),
                                .progress = show_job_progress,
                                .context = &meter};
    h5q_error error;
    char *text = h5q_zarr_references(group, &options, &error);
    end_progress();
    if (text)
        output_write(out, text, strlen(text));
    else
        report_error(r, NULL, &error);
    free(text);
    return h5q_ok(&error);
}

bool export_references(const export_settings *s, references_settings *own, const command_line *line) {
    if (line->operand_count < 1 || line->operand_count > 2 || s->slice || s->fields || s->decodes ||
        s->salvage) {
        complain("--format kerchunk expects a FILE and at most one group, and takes no part of its values");
        return false;
    }
    reporter r = {.file = line->operands[0]};
    if (strcmp(r.file, "-") == 0 && !own->url) {
        complain("standard input has no name, so the references need --url");
        return false;
    }
    h5q_file *file = open_input_for_values(&r, line->open);
    if (!file) return false;
    h5q_object *group = open_named(file, line->operand_count > 1 ? line->operands[1] : "/", &r);
    destination d;
    bool is_written = group && open_destination(&d, s->output, (destination_rules){file, r.file, s->force}) &&
                      close_destination(&d, write_references(group, own, &r, &d.out));
    h5q_close_object(group);
    close_input(&r, file);
    return is_written && !r.failed;
}
