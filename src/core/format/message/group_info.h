/* The group information message (specification IV.A.2.k): a writer's settings for a group's links.
 *
 *     1  version
 *     1  flags
 *     4  most compact and fewest dense links, if flagged
 *     4  expected number of links and length of their names, if flagged */
#ifndef H5Q_CORE_FORMAT_MESSAGE_GROUP_INFO_H
#define H5Q_CORE_FORMAT_MESSAGE_GROUP_INFO_H

#include "core/format/object_header.h"

enum { H5Q_GROUP_INFO_VERSION = 0 };
enum { H5Q_GROUP_HAS_PHASE_LIMITS = 0x01, H5Q_GROUP_HAS_ESTIMATES = 0x02, H5Q_GROUP_INFO_FLAGS = 0x03 };

typedef struct {
    h5q_phase_limits link_limits;
    unsigned expected_links, expected_name_length;
} h5q_group_info;

/* The defaults if the group has no such message. No link depends on it, so a fault is a warning. */
h5q_group_info h5q_read_group_info(const h5q_header *group);

#endif
