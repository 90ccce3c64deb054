#include "cli/input/editing.h"

#include "cli/input/open.h"
#include "cli/input/overwrite.h"
#include "cli/report/job_meter.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* What is removed or replaced is always erased, since a file is often changed just before it is shared. */
h5q_file *open_to_change(reporter *r, const h5q_options *settings, h5q_edit_mode mode,
                         h5q_edit_options options) {
    const char *name = r->file;
    if (strcmp(name, "-") == 0) {
        complain("standard input cannot be changed; name a file");
        return NULL;
    }
    job_input input;
    if (!prepare_input(r, settings, &input)) return NULL;
    options.size = sizeof options;
    options.reading = &input.options;
    options.erases = true;
    h5q_error error;
    h5q_file *file = h5q_edit(name, mode, &options, &error);
    if (!file) report_error(r, NULL, &error);
    return file;
}

bool commit_or_abandon(reporter *r, h5q_file *file, h5q_error *error) {
    if (h5q_ok(error)) {
        h5q_commit_and_close(file, error);
    } else {
        h5q_abandon(file, NULL);
        h5q_commit_and_close(file, NULL);
    }
    if (!h5q_ok(error)) report_error(r, NULL, error);
    return h5q_ok(error);
}

/* A new file is open to no more users than the input is. */
static h5q_file *open_output(reporter *r, const copy_between_files *job, bool is_new) {
    if (!is_new) return open_to_change(r, job->settings, H5Q_EDIT_OR_CREATE, (h5q_edit_options){0});
    struct stat input;
    mode_t mask = umask(0);
    umask(stat(job->input, &input) == 0 ? mask | (~input.st_mode & (S_IRWXG | S_IRWXO)) : mask);
    return open_to_change(r, job->settings, H5Q_CREATE_NEW, job->if_new);
}

bool run_copy(const copy_between_files *job) {
    reporter in = {.file = job->input}, out = {.file = job->output};
    bool is_one_file = would_overwrite_input(job->output, job->input),
         is_new = access(job->output, F_OK) != 0;
    h5q_file *source = is_one_file ? NULL : open_input(&in, job->settings);
    h5q_file *target = is_one_file || source ? open_output(&out, job, is_new) : NULL;
    bool is_done = false;
    if (target) {
        job_meter meter = {.label = in.file};
        h5q_copy_options options = {.size = sizeof options, .progress = show_job_progress, .context = &meter};
        h5q_error error;
        job->copy(job->context, source ? source : target, target, &options, h5q_clear(&error));
        end_progress();
        bool is_about_input = error.code != H5Q_OK && error.code != H5Q_INVALID && error.code != H5Q_IO;
        is_done = commit_or_abandon(is_about_input ? &in : &out, target, &error);
        if (!is_done && is_new) unlink(job->output);
    }
    close_input(&in, source);
    return is_done;
}
