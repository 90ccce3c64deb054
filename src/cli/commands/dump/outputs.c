#include "cli/commands/dump/outputs.h"

#include "cli/input/overwrite.h"
#include "cli/report/report.h"
#include "core/base/error.h"
#include "core/base/url.h"
#include "toolkit/copy/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Whether the output is none of the files that the input names, such as its external raw data. Standard input
 * can be read only once, so it cannot be searched for names. */
static bool spares_named_files(const char *path, const char *input, const h5q_options *options,
                               h5q_error *error) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size || h5q_is_url(input))
        return true;
    bool is_hdf5 = would_overwrite_hdf5(path);
    if (strcmp(input, "-") == 0)
        return !is_hdf5 ||
               h5q_fail(error, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "it is an HDF5 or netCDF file, which standard input may name; remove it first");
    h5q_options quiet = *options;
    quiet.size = sizeof quiet;
    h5q_file *file = h5q_open(input, &quiet, NULL);
    bool is_spared = !file || h5q_check_output(file, &status, is_hdf5, error);
    h5q_close(file);
    return is_spared;
}

static bool may_replace(const char *path, const dump_settings *settings) {
    h5q_error error;
    h5q_clear(&error);
    for (int i = 0; path && i < settings->file_count && h5q_ok(&error); i++) {
        if (would_overwrite_input(path, settings->files[i]))
            h5q_set_error(&error, H5Q_INVALID, H5Q_NO_ADDRESS, "it is one of the input files");
        else
            spares_named_files(path, settings->files[i], &settings->open, &error);
    }
    if (path && h5q_ok(&error) && !settings->force && would_overwrite_hdf5(path))
        h5q_set_error(&error, H5Q_INVALID, H5Q_NO_ADDRESS,
                      "it is an HDF5 or netCDF file; --force replaces it, and all that it now holds is lost");
    if (!h5q_ok(&error)) complain("cannot write to %s: %s", path, error.what);
    return h5q_ok(&error);
}

static bool create(output *out, const char *path) {
    if (!path) return true;
    out->descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (out->descriptor < 0) complain("cannot write to %s: %s", path, strerror(errno));
    out->is_terminal = isatty(out->descriptor);
    return out->descriptor >= 0;
}

static bool are_distinct(const char *ddl_path, const char *values_path) {
    if (!ddl_path || !values_path || !would_overwrite_input(values_path, ddl_path)) return true;
    complain("cannot write to %s: -o and -O name the same file", values_path);
    return false;
}

bool open_outputs(dump_outputs *o, const dump_settings *settings) {
    o->standard = (output){.descriptor = STDOUT_FILENO, .is_terminal = isatty(STDOUT_FILENO)};
    o->ddl_file = o->values_file = (output){.descriptor = -1};
    o->streams.ddl = settings->ddl_to.is_given ? &o->ddl_file : &o->standard;
    o->streams.dataset_values = settings->values_to.is_given ? &o->values_file : &o->standard;
    o->streams.attribute_values =
        settings->diverts_attribute_values || settings->ddl.binary ? &o->values_file : &o->standard;
    const char *ddl_path = settings->ddl_to.path, *values_path = settings->values_to.path;
    /* Two names for one file can only be told once it exists, so that is asked again. */
    return may_replace(ddl_path, settings) && may_replace(values_path, settings) &&
           are_distinct(ddl_path, values_path) && create(&o->ddl_file, ddl_path) &&
           are_distinct(ddl_path, values_path) && create(&o->values_file, values_path);
}

static bool is_file(const output *out) {
    struct stat status;
    return out->descriptor < 0 || (fstat(out->descriptor, &status) == 0 && S_ISREG(status.st_mode));
}

bool go_to_files(const dump_outputs *o) {
    return is_file(o->streams.dataset_values) && (is_file(o->streams.ddl) || o->streams.ddl->is_terminal);
}

static bool close_file(output *out, const char *path) {
    output_flush(out);
    if (out->descriptor >= 0 && close(out->descriptor) != 0 && !out->failure) out->failure = errno;
    return finish_output(out, path);
}

bool close_outputs(dump_outputs *o, const dump_settings *settings) {
    /* With no DDL at all, h5dump ends the last line of values. */
    if (settings->ddl_to.is_given && !settings->ddl_to.path && !settings->values_to.is_given)
        h5q_text_char(&o->standard.buffer, '\n');
    bool is_written = finish_output(&o->standard, "standard output");
    is_written &= close_file(&o->ddl_file, settings->ddl_to.path);
    is_written &= close_file(&o->values_file, settings->values_to.path);
    return is_written;
}
