/* What a reference points to, as text that does not depend on how its file is laid out. */
#ifndef H5Q_TOOLKIT_COMPARE_TARGET_H
#define H5Q_TOOLKIT_COMPARE_TARGET_H

#include "h5quill.h"
#include "toolkit/text/text.h"

/* False if the target is lost to damage. */
bool h5q_append_portable_target(h5q_textbuf *t, const h5q_object *array, const h5q_reference *reference,
                                h5q_error *error);

/* Whether the path of one side's target is also a path of the other side's. */
bool h5q_path_leads_to_both(const h5q_object *const arrays[2], const h5q_reference *const references[2],
                            int side);

#endif
