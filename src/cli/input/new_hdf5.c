#include "cli/input/new_hdf5.h"

#include "cli/input/overwrite.h"
#include "cli/report/report.h"
#include "core/base/url.h"
#include "core/model/external_file.h"

#include <sys/stat.h>

static bool refuse(const new_hdf5 *out, const char *reason) {
    complain("cannot write %s: %s", out->name, reason);
    return false;
}

bool complain_of_writing(const new_hdf5 *out, const h5q_error *error) {
    return refuse(out, error->what);
}

bool start_new_hdf5(new_hdf5 *out, const char *name, const char *input, bool force, unsigned threads) {
    *out = (new_hdf5){.name = name};
    if (strcmp(name, "-") == 0 || h5q_is_url(name)) return refuse(out, "the output must be a file on disk");
    if (would_overwrite_input(name, input)) return refuse(out, "it is the input");
    struct stat old;
    out->replaces = stat(name, &old) == 0;
    if (out->replaces) {
        if (!force && S_ISREG(old.st_mode)) return refuse(out, "it already exists; --force replaces it");
        out->identity[0] = (uint64_t)old.st_dev;
        out->identity[1] = old.st_ino;
    }
    h5q_write_options options = {.size = sizeof options, .threads = threads, .replace = force};
    h5q_error error;
    out->writer = h5q_create(name, &options, &error);
    return out->writer || complain_of_writing(out, &error);
}

/* An HDF5 file need only be opened, since the input remembers all that it has led to. */
void spare_named_file(new_hdf5 *out, const h5q_file *from, const char *name, h5q_file_use use) {
    if (!out->replaces || from->set->remote) return;
    h5q_error ignored;
    if (use == H5Q_RAW_DATA_FILE) {
        h5q_store *raw = h5q_open_raw_file(from, name, h5q_clear(&ignored));
        out->is_input |= raw && memcmp(raw->identity, out->identity, sizeof raw->identity) == 0;
        h5q_close_store(raw);
        return;
    }
    h5q_purpose purpose = use == H5Q_LINKED_FILE ? H5Q_FOR_LINK : H5Q_FOR_VIRTUAL;
    h5q_release_file(h5q_open_external_file(from, name, purpose, h5q_clear(&ignored)));
}

bool finish_new_hdf5(new_hdf5 *out, const h5q_file *input) {
    if (out->replaces && input && !input->set->remote)
        out->is_input |= h5q_map_get(&input->set->numbers, out->identity[0], out->identity[1]) != 0;
    if (out->is_input) return refuse(out, "the input takes some of its contents from that file");
    h5q_error error;
    return h5q_finish(out->writer, &error) == H5Q_OK || complain_of_writing(out, &error);
}

void close_new_hdf5(new_hdf5 *out) {
    h5q_close_writer(out->writer);
    out->writer = NULL;
}
