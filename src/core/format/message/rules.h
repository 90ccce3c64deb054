/* What the specification (IV.A.2) says of each type of message: where it belongs, and whether it may be
 * repeated or shared. */
#ifndef H5Q_CORE_FORMAT_MESSAGE_RULES_H
#define H5Q_CORE_FORMAT_MESSAGE_RULES_H

#include "core/format/object_header.h"

const char *h5q_message_name(h5q_message_type type);
bool h5q_message_is_shareable(h5q_message_type type);

/* The type may be one that is unknown. */
bool h5q_message_flags_are_valid(unsigned type, unsigned flags);

/* Warn of each message that reading an object of this kind ignores, as it is misplaced or repeated. */
void h5q_warn_of_stray_messages(const h5q_header *header, h5q_kind kind);

#endif
