/* The global heap object that lists a virtual dataset's mappings (specification III.F). L is the size of
 * lengths.
 *
 *     1  version, 0 or 1
 *     L  number of mappings
 *        for each: 1 byte of flags in version 1, the source's file and dataset, its selection, and the
 *        selection in the virtual dataset
 *     4  checksum
 *
 * A name ends in a NUL. If it is flagged as shared, it is instead the L index of an earlier mapping. */
#ifndef H5Q_CORE_FORMAT_MAPPINGS_H
#define H5Q_CORE_FORMAT_MAPPINGS_H

#include "core/format/address_space.h"
#include "core/format/message/layout.h"

enum { H5Q_NEWEST_MAPPINGS = 1 };
enum {
    H5Q_MAPPING_SHARES_FILE = 0x01,
    H5Q_MAPPING_SHARES_DATASET = 0x02,
    H5Q_MAPPING_IN_SAME_FILE = 0x04, /* no file is named */
    H5Q_MAPPING_FLAGS = 0x07
};

bool h5q_read_mappings(const h5q_address_space *space, const h5q_layout_message *layout, h5q_arena *arena,
                       h5q_storage *storage, h5q_error *err);

#endif
