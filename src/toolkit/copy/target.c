#include "toolkit/copy/target.h"

#include "core/base/url.h"
#include "core/write/writer.h"
#include "toolkit/copy/named_files.h"

bool h5q_blame_target(const h5q_target *target, h5q_error *err) {
    h5q_explain(err, "cannot write %s", target->name);
    return false;
}

h5q_copy_output h5q_output_of(const h5q_target *target) {
    return (h5q_copy_output){.writer = target->writer, .folder = target->writer->file.folder};
}

static bool restrict_to_input(void *context, const h5q_found_file *found) {
    h5q_restrict_new_file(context, found->path);
    return false;
}

bool h5q_start_target(h5q_target *target, const char *name, bool force, const char *input,
                      const h5q_options *options, h5q_error *err) {
    *target = (h5q_target){.name = name};
    if (strcmp(name, "-") == 0 || h5q_is_url(name)) {
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the output must be a file on disk");
        return h5q_blame_target(target, err);
    }
    struct stat old;
    bool exists = stat(name, &old) == 0 && S_ISREG(old.st_mode);
    h5q_start_guard(&target->guard, exists ? &old : NULL, input, options->no_external);
    if (!h5q_check_target(target, err)) return false;
    if (exists && !force) {
        h5q_fail_because(err, H5Q_IO, H5Q_CAUSE_NAME_TAKEN,
                         "it already exists; --force replaces it, and all that it now holds is lost");
        return h5q_blame_target(target, err);
    }

    h5q_write_options settings = {.size = sizeof settings, .threads = options->threads, .replace = force};
    target->writer = h5q_create(name, &settings, err);
    if (!target->writer) return h5q_blame_target(target, err);
    /* The name of a family or a split file is that of no file, so its first member is sought. */
    if (input[0] && !h5q_is_url(input)) h5q_find_parts(input, restrict_to_input, &target->writer->file, err);
    return h5q_ok(err);
}

bool h5q_check_target(h5q_target *target, h5q_error *err) {
    return h5q_check_guard(&target->guard, err) || h5q_blame_target(target, err);
}

bool h5q_finish_target(h5q_target *target, h5q_error *err) {
    if (!h5q_check_target(target, err)) return false;
    return h5q_finish(target->writer, err) == H5Q_OK || h5q_blame_target(target, err);
}

void h5q_close_target(h5q_target *target) {
    h5q_close_writer(target->writer);
    h5q_free_guard(&target->guard);
    target->writer = NULL;
}
