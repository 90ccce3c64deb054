/* Writing to values that lie in the file as they are: contiguous data, and unfiltered chunks that are too
 * large for the cache. Also to external raw data, and to the compact values in a header. */
#ifndef H5Q_CORE_EDIT_PLAIN_H
#define H5Q_CORE_EDIT_PLAIN_H

#include "core/edit/edited.h"
#include "core/edit/packer.h"
#include "core/select/runs.h"

/* One part of a write. The `to` of the map counts the source's elements. */
typedef struct {
    h5q_editor *editor;
    h5q_edited *object;
    const h5q_array *array;
    h5q_packer *packer;
    const h5q_element_map *map;
    bool may_repeat; /* some element is selected twice, so counts of elements prove nothing */
    h5q_error *err;
} h5q_value_write;

/* Pack the mapped elements of a tile into `elements`, which holds all of the tile. */
bool h5q_pack_tile(const h5q_value_write *write, h5q_tile tile, uint8_t *elements);

/* Write the mapped elements of the tile that is stored at `*address`, which may be undefined. If that
 * changes, which it may do on failure too, the caller must point at the new block and release the old. */
bool h5q_write_plain_tile(const h5q_value_write *write, h5q_tile tile, uint64_t *address);

bool h5q_write_contiguous_values(const h5q_value_write *write);
bool h5q_write_compact_values(const h5q_value_write *write);
bool h5q_write_external_values(const h5q_value_write *write);

/* Make a contiguous dataset's layout lead to another block, and release the one that it had. */
bool h5q_move_contiguous(h5q_editor *editor, h5q_edited *object, const h5q_array *array, uint64_t address,
                         h5q_error *err);

#endif
