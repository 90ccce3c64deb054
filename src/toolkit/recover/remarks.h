/* The summary of a report: what has become of each damaged object, and of the file as a whole. */
#ifndef H5Q_TOOLKIT_RECOVER_REMARKS_H
#define H5Q_TOOLKIT_RECOVER_REMARKS_H

#include "core/base/arena.h"
#include "h5quill_toolkit.h"
#include "toolkit/text/json/writer.h"

typedef struct {
    h5q_vector list; /* of h5q_remark */
    h5q_arena strings;
    bool has_loss;
} h5q_remarks;

/* Add a remark with the text of `state`, and free that. `path` may be NULL. A fault may be met many times in
 * a row, so a remark that repeats the last one is dropped. */
void h5q_add_remark(h5q_remarks *remarks, const char *path, h5q_textbuf *state, bool is_loss, h5q_error *err);
void h5q_free_remarks(h5q_remarks *remarks);

/* Write the member "summary". With `flags_losses`, each remark says whether it is a loss. */
void h5q_write_remarks(h5q_json *json, const h5q_remarks *remarks, bool flags_losses);

#endif
