/* The encoders of messages. Each is in a file beside its decoder, whose header has the layout. They append a
 * body to an image, in the version that HDF5 1.8 writes unless the contents need a newer one. */
#ifndef H5Q_CORE_FORMAT_MESSAGE_ENCODERS_H
#define H5Q_CORE_FORMAT_MESSAGE_ENCODERS_H

#include "core/format/encoding.h"
#include "core/format/message/layout.h"
#include "core/format/message/link.h"
#include "core/format/object_header.h"

/* The type need not be sound: this fails if it cannot be put into bytes, and leaves the rest to decoding. */
void h5q_encode_datatype(h5q_image *out, const h5q_type *type);
/* In place of a datatype that is committed at `address`. */
void h5q_encode_shared(h5q_image *out, uint64_t address);

void h5q_encode_dataspace(h5q_image *out, const h5q_shape *shape);
void h5q_encode_fill(h5q_image *out, const h5q_storage *storage, h5q_span value);
void h5q_encode_pipeline(h5q_image *out, const h5q_filter *filters, size_t count);
void h5q_encode_layout(h5q_image *out, const h5q_layout_message *layout);
/* `places` says where each name is in the local `heap`. */
void h5q_encode_externals(h5q_image *out, const h5q_external *externals, size_t count, uint64_t heap,
                          const uint64_t *places);

void h5q_encode_group_info(h5q_image *out, h5q_phase_limits limits);
void h5q_encode_link(h5q_image *out, const h5q_link_message *link);

/* The attribute message at `old` under another name. */
void h5q_encode_renamed_attribute(h5q_image *out, h5q_cursor old, const char *name, bool name_is_utf8);

/* All but the values, which the caller appends. `type` is the body of a datatype or shared message. */
void h5q_begin_attribute(h5q_image *out, const char *name, bool name_is_utf8, h5q_span type, bool is_shared,
                         const h5q_shape *shape);

#endif
