/* Reading stored values from a pinned file, with one check of the file for a whole box of them. */
#ifndef H5Q_CORE_READ_STORED_VALUES_H
#define H5Q_CORE_READ_STORED_VALUES_H

#include "core/read/request.h"
#include "core/read/scratch.h"

/* The bytes of a read that the block cache may serve. */
enum { H5Q_SMALL_READ = 8 << 10 };

/* As h5q_read_at. If the request's `checks_later` is set, the bytes may be of a later version of the file,
 * and h5q_settle_checks must follow before anyone sees them. */
bool h5q_read_values_at(const h5q_request *request, h5q_scratch *scratch, uint64_t address, void *buffer,
                        size_t size, const char *what, h5q_error *err);

/* Make the check that the request's threads owe. */
bool h5q_settle_checks(const h5q_request *request, h5q_error *err);

#endif
