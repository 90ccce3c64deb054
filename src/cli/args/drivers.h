/* h5dump's options for file drivers, connectors and S3. Their settings are an h5q_options. */
#ifndef H5Q_CLI_ARGS_DRIVERS_H
#define H5Q_CLI_ARGS_DRIVERS_H

#include "cli/args/options.h"
#include "h5quill.h"

/* `apply` functions. The two that choose take a name or a number, as the option's `field` says. */
enum { TAKES_NAME, TAKES_NUMBER };
bool choose_driver(void *settings, const option *o, const char *value);
bool choose_connector(void *settings, const option *o, const char *value);
bool set_driver_info(void *settings, const option *o, const char *value);
bool set_s3_credentials(void *settings, const option *o, const char *value);
bool refuse_hdfs(void *settings, const option *o, const char *value);

/* What --vfd-info said about an onion file. The revision is H5Q_UNLIMITED if it named none. */
uint64_t chosen_revision(const h5q_options *settings);
bool asks_revision_count(const h5q_options *settings);

#endif
