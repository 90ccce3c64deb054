/* The columns of a table that say where each element is: its indices, or the coordinates of a decoded view.
 */
#ifndef H5Q_CLI_COMMANDS_EXPORT_KEYS_H
#define H5Q_CLI_COMMANDS_EXPORT_KEYS_H

#include "cli/commands/export/cell.h"
#include "cli/commands/export/job.h"
#include "cli/input/labels.h"

/* A coordinate with fewer dimensions than the values repeats, so its cells are made once and held. */
typedef struct {
    h5q_textbuf name;
    const view_coordinate *coordinate; /* NULL for the index along `dimension` */
    unsigned dimension;
    labels cells;
} key;

enum { ROW_KEY, COLUMN_KEY, FIRST_ANNOTATION_KEY }; /* of a labelled matrix */

typedef struct {
    key *items;
    size_t count;
    size_t leading;       /* the keys of the dimensions themselves, which come before all other columns */
    size_t streamed;      /* coordinates that are as large as the values, and so are inputs */
    uint64_t apostrophes; /* cells that were given one */
    bool owns_inputs;
} keys;

/* Whether the view has dimension names or coordinates to put in a table. */
bool has_coordinates(const data_view *view);

/* False after reporting that inputs of one shape have different coordinates for the elements that would go
 * side by side, as X and raw/X may have for their genes. */
bool check_same_coordinates(const export_job *job);

/* "dim0" and so on, for each dimension of the slice. */
keys index_keys(const export_input *input);
/* The keys of the job's first input, with the streamed coordinates put in front of its inputs. The job must
 * be a copy, whose inputs are then its own. False after reporting why. Call free_keys either way. */
bool coordinate_keys(export_job *job, const cell_rules *rules, keys *k);
/* The same, but those of a labelled matrix's rows and columns, and then the job's annotations. */
bool matrix_keys(const export_job *job, const cell_rules *rules, keys *k);
void free_keys(keys *k, export_job *job);

/* `position` counts the selected coordinates before the element's, along each dimension of the input. */
static inline void append_key(h5q_textbuf *out, const key *k, const slice *part, const uint64_t *position) {
    if (!k->coordinate) {
        uint64_t own = position[k->dimension], last = part->ranges[k->dimension].count - 1;
        h5q_text_unsigned(
            out, h5q_sliced_index(part, k->dimension, is_reversed(part, k->dimension) ? last - own : own));
        return;
    }
    uint64_t ordinal = 0;
    for (const unsigned *axis = k->coordinate->axes; axis < k->coordinate->axes + k->coordinate->rank; axis++)
        ordinal = ordinal * part->ranges[*axis].count + position[*axis];
    append_label(out, &k->cells, ordinal);
}

#endif
