/* Warnings about a message that breaks a rule of the format but can still be read. A rule whose breach
 * leaves the contents unknown is tested with h5q_need instead. */
#ifndef H5Q_CORE_FORMAT_MESSAGE_EXPECT_H
#define H5Q_CORE_FORMAT_MESSAGE_EXPECT_H

#include "core/format/address_space.h"

/* Warn of the structure that `c` covers, unless decoding it has failed. */
void h5q_warn_of(const h5q_address_space *space, const h5q_cursor *c, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));

/* Whether more than padding is left in `c`. That is the trace of a count or size that was made too small. */
bool h5q_has_unread_data(const h5q_cursor *c);

/* Warn if a message that is wholly decoded has unread data. */
void h5q_expect_end(const h5q_address_space *space, const h5q_cursor *c);

#endif
