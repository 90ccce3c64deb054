#include "cli/open.h"

#include "base/parallel.h"

static bool set_threads(void *settings, const option *o, const char *value) {
    uint64_t threads;
    if (!parse_count(o, value, 1, H5Q_MAX_THREADS, &threads)) return false;
    ((h5q_options *)settings)->threads = (unsigned)threads;
    return true;
}

const option open_options[] = {
    {.help = "Options of every command"},
    {0, "threads", REQUIRED_VALUE, "N", "use at most N threads (default: every usable core)", set_threads, 0},
    {0},
};

h5q_file *open_input(reporter *r, const h5q_options *options) {
    h5q_options with_warnings = *options;
    with_warnings.size = sizeof with_warnings;
    with_warnings.warn = report_warning;
    with_warnings.warn_context = r;
    h5q_error error;
    h5q_file *file = h5q_open(r->file, &with_warnings, &error);
    if (!file) report_error(r, NULL, &error);
    return file;
}
