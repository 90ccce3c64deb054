#include "cli/args/drivers.h"

#include "cli/report/report.h"

#include <stdlib.h>

/* Until a file is opened, `revision` holds one more than --vfd-info gave, so that 0 means no such option. */
#define COUNT_REVISIONS UINT64_MAX

/* The numbers are libhdf5's, where split is a case of multi. */
static const struct {
    const char *name, *number;
    h5q_driver driver;
    bool is_refused;
} drivers[] = {
    {"sec2", "0", .driver = H5Q_DRIVER_SINGLE},
    {"core", "1", .driver = H5Q_DRIVER_SINGLE},
    {"log", "2", .is_refused = true},
    {"family", "3", .driver = H5Q_DRIVER_FAMILY},
    {"multi", "4", .driver = H5Q_DRIVER_MULTI},
    {"split", "4", .driver = H5Q_DRIVER_SPLIT},
    {"stdio", "5", .driver = H5Q_DRIVER_SINGLE},
    {"splitter", "6", .is_refused = true},
    {"mpio", "7", .driver = H5Q_DRIVER_SINGLE},
    {"direct", "8", .driver = H5Q_DRIVER_SINGLE},
    {"mirror", "9", .is_refused = true},
    {"hdfs", "10", .is_refused = true},
    {"ros3", "11", .driver = H5Q_DRIVER_SINGLE},
    {"subfiling", "12", .is_refused = true},
    {"onion", "14", .driver = H5Q_DRIVER_ONION},
};

static bool refuse_driver(const char *name) {
    complain("the %s driver is not supported; h5quill reads single, family, split, multi and onion files, "
             "and HTTP and S3",
             name);
    return false;
}

/* The library signs for an https:// name only with a key that it is handed. ros3 says that the host is S3. */
static void adopt_aws_variables(h5q_options *options) {
    if (options->s3_key_id) return;
    options->s3_key_id = getenv("AWS_ACCESS_KEY_ID");
    options->s3_secret = getenv("AWS_SECRET_ACCESS_KEY");
    options->s3_session_token = getenv("AWS_SESSION_TOKEN");
}

bool choose_driver(void *settings, const option *o, const char *value) {
    for (size_t i = 0; i < sizeof drivers / sizeof *drivers; i++) {
        if (strcmp(value, o->field == TAKES_NUMBER ? drivers[i].number : drivers[i].name) != 0) continue;
        if (drivers[i].is_refused) return refuse_driver(drivers[i].name);
        if (strcmp(drivers[i].name, "ros3") == 0) adopt_aws_variables(settings);
        ((h5q_options *)settings)->driver = drivers[i].driver;
        return true;
    }
    return reject_value(o, value,
                        o->field == TAKES_NUMBER ? "the number of a driver built into HDF5"
                                                 : "sec2, stdio, core, family, split, multi, onion or ros3");
}

bool refuse_hdfs(void *settings, const option *o, const char *value) {
    (void)settings, (void)o, (void)value;
    return refuse_driver("hdfs");
}

bool choose_connector(void *settings, const option *o, const char *value) {
    (void)settings;
    if (strcmp(value, o->field == TAKES_NUMBER ? "0" : "native") == 0) return true;
    complain("the VOL connector '%s' is not supported; h5quill reads native HDF5 files only", value);
    return false;
}

bool set_driver_info(void *settings, const option *o, const char *value) {
    uint64_t revision = COUNT_REVISIONS - 1;
    if (strcmp(value, "revision_count") != 0 && !parse_count(o, value, 0, INT64_MAX, &revision)) return false;
    ((h5q_options *)settings)->revision = revision + 1;
    return true;
}

bool asks_revision_count(const h5q_options *settings) {
    return settings->driver == H5Q_DRIVER_ONION && settings->revision == COUNT_REVISIONS;
}

uint64_t chosen_revision(const h5q_options *settings) {
    bool is_chosen =
        settings->driver == H5Q_DRIVER_ONION && settings->revision && !asks_revision_count(settings);
    return is_chosen ? settings->revision - 1 : H5Q_UNLIMITED;
}

/* Split "a,b,c" in place. Returns the number of fields, of which `most` are kept. */
static size_t split_fields(char *list, const char **fields, size_t most) {
    size_t count = 0;
    for (char *next = list; next; count++) {
        if (count < most) fields[count] = next;
        next = strchr(next, ',');
        if (next) *next++ = '\0';
    }
    return count;
}

bool set_s3_credentials(void *settings, const option *o, const char *value) {
    static h5q_textbuf tuple; /* the settings point into it */
    const char *fields[4] = {"", "", "", ""};
    size_t length = strlen(value), count = 0;
    if (value[0] == '(' && value[length - 1] == ')') {
        tuple.size = 0;
        h5q_text_append(&tuple, value + 1, length - 2);
        h5q_text_char(&tuple, '\0');
        count = split_fields(tuple.data, fields, 4);
    }
    if (count != 3 && count != 4) {
        /* Not reject_value, which would print the secret. */
        complain("--%s expects (REGION,KEY_ID,SECRET) or (REGION,KEY_ID,SECRET,TOKEN)", o->name);
        return false;
    }
    h5q_options *options = settings;
    options->s3_region = fields[0];
    options->s3_key_id = fields[1];
    options->s3_secret = fields[2];
    options->s3_session_token = fields[3];
    return true;
}
