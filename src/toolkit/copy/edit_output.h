/* A file under edit, behind the calls of the one-pass writer, so that one copier serves both.
 *
 * It differs from the writer in two ways. An id has an address only once its object is added, so that must
 * happen before a type or a reference uses it; a hard link may still come first. And an element from
 * h5q_edit_output_variable or h5q_edit_output_reference lasts only until the next box or attribute is
 * written. */
#ifndef H5Q_TOOLKIT_COPY_EDIT_OUTPUT_H
#define H5Q_TOOLKIT_COPY_EDIT_OUTPUT_H

#include "h5quill_edit.h"

typedef struct h5q_edit_output h5q_edit_output;

h5q_edit_output *h5q_open_edit_output(h5q_file *file, h5q_error *err);
/* The objects that have no link by now are deleted. */
void h5q_close_edit_output(h5q_edit_output *output);

/* Let an id stand for an object that the file has already. Adding an object with that id then has no effect,
 * nor has adding a link to it where that very link exists. */
bool h5q_adopt_in_output(h5q_edit_output *output, uint64_t id, uint64_t address, h5q_error *err);
/* H5Q_NO_ADDRESS unless the id was added or adopted. */
uint64_t h5q_address_in_output(const h5q_edit_output *output, uint64_t id);
/* Make the hard links that came before their objects. */
bool h5q_make_waiting_links(h5q_edit_output *output, h5q_error *err);

/* See output.h. */
h5q_status h5q_edit_output_object(h5q_edit_output *output, const h5q_new_object *object, h5q_error *err);
h5q_status h5q_edit_output_link(h5q_edit_output *output, uint64_t group, const h5q_new_link *link,
                                h5q_error *err);
h5q_status h5q_edit_output_attribute(h5q_edit_output *output, uint64_t owner,
                                     const h5q_new_attribute *attribute, h5q_error *err);
h5q_status h5q_edit_output_box(h5q_edit_output *output, uint64_t dataset, const h5q_type *type,
                               const uint64_t *start, const uint64_t *dims, const void *values,
                               h5q_error *err);
h5q_status h5q_edit_output_chunk(h5q_edit_output *output, uint64_t dataset, const h5q_chunk *chunk,
                                 const void *bytes, h5q_error *err);
h5q_status h5q_edit_output_variable(h5q_edit_output *output, const h5q_type *type, const void *values,
                                    size_t count, void *element, h5q_error *err);
h5q_status h5q_edit_output_reference(h5q_edit_output *output, const h5q_type *type,
                                     const h5q_reference *reference, void *element, h5q_error *err);

#endif
