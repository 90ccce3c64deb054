#include "cli/commands/dump/outputs.h"

#include "cli/input/overwrite.h"
#include "cli/report/report.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool may_replace(const char *path, const dump_settings *settings) {
    if (!path) return true;
    for (int i = 0; i < settings->file_count; i++) {
        if (!would_overwrite_input(path, settings->files[i])) continue;
        complain("cannot write to %s: it is one of the input files", path);
        return false;
    }
    if (!would_overwrite_hdf5(path)) return true;
    complain(
        "cannot write to %s: it is an HDF5 file or a netCDF one; remove it first if you mean to replace it",
        path);
    return false;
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
