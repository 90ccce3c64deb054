#include "toolkit/compare/engine.h"

#include "toolkit/text/glob.h"

#include <math.h>

bool h5q_start_comparing(h5q_compare_job *job) {
    h5q_compare_options *o = &job->options;
    if (!isfinite(o->absolute) || !isfinite(o->relative) || o->absolute < 0 || o->relative < 0)
        return h5q_fail(&job->error, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "a tolerance must be finite and not negative");
    if (!o->path) o->path = "/";
    if (!o->path_in_b) o->path_in_b = o->path;
    job->progress.tell = o->progress;
    job->progress.context = o->context;
    return true;
}

void h5q_tell_difference(h5q_compare_job *job, const h5q_object_pair *pair, h5q_difference *difference) {
    if (!h5q_ok(&job->error)) return;
    for (int side = 0; side < 2; side++) {
        difference->files[side] = job->files[side];
        difference->paths[side] = pair ? pair->paths[side] : NULL;
    }
    difference->name_in_folder = job->name_in_folder;
    difference->attribute = pair ? pair->attribute : NULL;
    job->difference_count++;
    job->is_over |= !job->observer.differ(job->observer.context, difference) || job->options.stop_at_first;
}

void h5q_tell_fault(h5q_compare_job *job, const h5q_object_pair *pair, int side, const h5q_error *cause) {
    job->is_incomplete = true;
    h5q_textbuf path = {0};
    if (pair) h5q_text_add(&path, pair->paths[side]);
    if (pair && pair->attribute) h5q_text_printf(&path, "@%s", pair->attribute);
    const char *string = pair ? h5q_text_string(&path) : NULL;
    if (h5q_text_is_whole(&path, &job->error))
        job->observer.fault(job->observer.context, side, string, cause);
    h5q_text_free(&path);
}

bool h5q_fits_any_glob(const char *const *patterns, const char *name) {
    for (; patterns && *patterns; patterns++)
        if (h5q_fits_glob(*patterns, name)) return true;
    return false;
}
