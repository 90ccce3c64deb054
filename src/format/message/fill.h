/* The two fill value messages (specification IV.A.2.e and f). */
#ifndef H5Q_FORMAT_MESSAGE_FILL_H
#define H5Q_FORMAT_MESSAGE_FILL_H

#include "format/object_header.h"

/* Set the fill and allocation fields of `storage`, whose layout is known. */
bool h5q_read_fill(const h5q_header *header, size_t element_size, h5q_storage *storage, h5q_error *err);

#endif
