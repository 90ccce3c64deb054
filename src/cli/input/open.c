#include "cli/input/open.h"

#include "cli/args/drivers.h"
#include "cli/input/standard_input.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "core/base/parallel.h"
#include "core/base/url.h"
#include "toolkit/job/input.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define FIELD(name) offsetof(h5q_options, name)

static bool set_threads(void *settings, const option *o, const char *value) {
    uint64_t threads;
    if (!parse_count(o, value, 1, H5Q_MAX_THREADS, &threads)) return false;
    ((h5q_options *)settings)->threads = (unsigned)threads;
    return true;
}

static bool set_memory(void *settings, const option *o, const char *value) {
    uint64_t bytes;
    if (!parse_size(o, value, &bytes)) return false;
    ((h5q_options *)settings)->memory = bytes;
    return true;
}

/* Not among the h5q_options, which are all that the options of every command can otherwise set. */
static bool shows_traffic;

static bool show_traffic(void *settings, const option *o, const char *value) {
    (void)settings, (void)o, (void)value;
    return shows_traffic = true;
}

const option open_options[] = {
    {.help = "Options of every command"},
    {0, "threads", REQUIRED_VALUE, "N", "use at most N threads (default: every usable core)", set_threads, 0},
    {0, "memory", REQUIRED_VALUE, "SIZE", "hold at most SIZE of decoded values (default: 256M)", set_memory,
     0},
    {0, "no-external", NO_VALUE, NULL, "open no file that the input names", set_flag, FIELD(no_external)},
    {0, "trust-external", NO_VALUE, NULL, "read external raw data from outside the input's folder too",
     set_flag, FIELD(trust_external)},
    {0, "traffic", NO_VALUE, NULL, "at the end, print the requests made and the bytes fetched", show_traffic,
     0},
    {0},
};

const option driver_options[] = {
    {.help = "Options for file drivers and S3"},
    {'f', "filedriver", REQUIRED_VALUE, "DRIVER",
     "sec2, stdio, core, family, split, multi, onion or ros3 (default: guessed)", choose_driver, TAKES_NAME},
    {0, "vfd-name", REQUIRED_VALUE, "DRIVER", "the same as --filedriver", choose_driver, TAKES_NAME},
    {0, "vfd-value", REQUIRED_VALUE, "N", "the same, by HDF5's number for it", choose_driver, TAKES_NUMBER},
    {0, "vfd-info", REQUIRED_VALUE, "N", "read revision N of an onion file (default: the latest)",
     set_driver_info, 0},
    {0, "s3-cred", REQUIRED_VALUE, "TUPLE",
     "sign requests with (REGION,KEY_ID,SECRET[,TOKEN]) (default: the AWS_* variables)", set_s3_credentials,
     0},
    {0, "endpoint-url", REQUIRED_VALUE, "URL",
     "the server for s3:// names (default: AWS_ENDPOINT_URL or AWS)", set_string, FIELD(s3_endpoint)},
    {0, "requester-pays", NO_VALUE, NULL, "agree to pay for reading from a requester-pays bucket", set_flag,
     FIELD(s3_requester_pays)},
    {0, "vol-name", REQUIRED_VALUE, "NAME", NULL, choose_connector, TAKES_NAME},
    {0, "vol-value", REQUIRED_VALUE, "N", NULL, choose_connector, TAKES_NUMBER},
    {0, "vol-info", REQUIRED_VALUE, "TEXT", NULL, ignore_option, 0},
    {0, "hdfs-attrs", REQUIRED_VALUE, "TUPLE", NULL, refuse_hdfs, 0},
    {0},
};

/* Reporters have no end, so these copies stay for as long as the command line that they stand in for. */
static const char *name_to_show(const char *name) {
    static char **copies;
    static size_t count;
    if (!h5q_is_url(name)) return name;
    char *copy = must_allocate(strlen(name) + 1, 1);
    h5q_hide_secrets(memcpy(copy, name, strlen(name) + 1));
    copies = must_reallocate(copies, count + 1, sizeof *copies);
    return copies[count++] = copy;
}

/* A wait for the server says nothing about the file, so it is told at once and is no finding of a command. */
static void take_warning(void *context, const h5q_error *warning) {
    if (warning->cause == H5Q_CAUSE_SERVER_BUSY)
        complain("%s: %s", ((reporter *)context)->file, warning->what);
    else
        report_warning(context, warning);
}

static void name_recover(const reporter *r) {
    if (r->is_recoverable && !r->divert) complain("%s: %s", r->file, RECOVER_HINT);
}

h5q_file *open_input(reporter *r, const h5q_options *settings) {
    const char *name = r->file;
    job_input input;
    if (!prepare_input(r, settings, &input)) return NULL;
    h5q_error error;
    h5q_file *file = h5q_open_input(name, input.bytes, &input.options, &error);
    if (!file) report_error(r, NULL, &error);
    if (!file) name_recover(r);
    return file;
}

bool prepare_input(reporter *r, const h5q_options *settings, job_input *input) {
    static const h5q_byte_source standard_input = {.descriptor = STDIN_FILENO};
    *input = (job_input){*settings, strcmp(r->file, "-") == 0 ? &standard_input : NULL};
    input->options.size = sizeof input->options;
    input->options.revision = chosen_revision(settings);
    input->options.warn = take_warning;
    input->options.warn_context = r;
    r->file = name_to_show(r->file);
    h5q_error error;
    if (!input->bytes || make_input_seekable(h5q_clear(&error))) return true;
    report_error(r, NULL, &error);
    return false;
}

void report_traffic(const reporter *r, uint64_t requests, uint64_t bytes) {
    if (shows_traffic)
        complain("%s: %" PRIu64 " request%s, %" PRIu64 " bytes fetched", r->file, requests,
                 requests == 1 ? "" : "s", bytes);
}

h5q_file *open_input_for_values(reporter *r, const h5q_options *settings) {
    h5q_options options = *settings;
    options.require_sources = true;
    return open_input(r, &options);
}

void close_input(const reporter *r, h5q_file *file) {
    if (!file) return;
    name_recover(r);
    uint64_t requests, bytes;
    h5q_count_traffic(file, &requests, &bytes);
    report_traffic(r, requests, bytes);
    h5q_close(file);
}
