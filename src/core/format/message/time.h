/* The two modification time messages (specification IV.A.2.o and s), which version 1 headers use.
 *
 *     Old                                    New
 *    14  "YYYYMMDDhhmmss", in UTC            1  version
 *     2  reserved                            3  reserved
 *                                            4  seconds since 1970 */
#ifndef H5Q_CORE_FORMAT_MESSAGE_TIME_H
#define H5Q_CORE_FORMAT_MESSAGE_TIME_H

#include "core/format/object_header.h"

enum { H5Q_TIME_VERSION = 1, H5Q_TIME_RESERVED = 3 };

/* Set header->times.modification if a message gives it. No value depends on it, so a fault is a warning. */
void h5q_read_modification_time(h5q_header *header);

#endif
