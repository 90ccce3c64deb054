/* Where a copier puts what it copies: the one-pass writer, or a file under edit. Each call here has the
 * contract of the call of that name in h5quill_write.h. */
#ifndef H5Q_TOOLKIT_COPY_OUTPUT_H
#define H5Q_TOOLKIT_COPY_OUTPUT_H

#include "toolkit/copy/edit_output.h"

/* Exactly one of the first two is set. */
typedef struct {
    h5q_writer *writer;
    h5q_edit_output *edit;
    const char *folder; /* of the file: absolute, with no symbolic link in it. NULL if it is not on disk */
} h5q_copy_output;

static inline h5q_status h5q_output_object(h5q_copy_output to, const h5q_new_object *object, h5q_error *err) {
    return to.edit ? h5q_edit_output_object(to.edit, object, err) : h5q_add_object(to.writer, object, err);
}

static inline h5q_status h5q_output_link(h5q_copy_output to, uint64_t group, const h5q_new_link *link,
                                         h5q_error *err) {
    return to.edit ? h5q_edit_output_link(to.edit, group, link, err)
                   : h5q_add_link(to.writer, group, link, err);
}

static inline h5q_status h5q_output_attribute(h5q_copy_output to, uint64_t owner,
                                              const h5q_new_attribute *attribute, h5q_error *err) {
    return to.edit ? h5q_edit_output_attribute(to.edit, owner, attribute, err)
                   : h5q_add_attribute(to.writer, owner, attribute, err);
}

/* `type` is the dataset's, as it was given. */
static inline h5q_status h5q_output_box(h5q_copy_output to, uint64_t dataset, const h5q_type *type,
                                        const uint64_t *start, const uint64_t *dims, const void *values,
                                        h5q_error *err) {
    return to.edit ? h5q_edit_output_box(to.edit, dataset, type, start, dims, values, err)
                   : h5q_write_box(to.writer, dataset, start, dims, values, err);
}

static inline h5q_status h5q_output_chunk(h5q_copy_output to, uint64_t dataset, const h5q_chunk *chunk,
                                          const void *bytes, h5q_error *err) {
    return to.edit ? h5q_edit_output_chunk(to.edit, dataset, chunk, bytes, err)
                   : h5q_write_chunk(to.writer, dataset, chunk, bytes, err);
}

static inline h5q_status h5q_output_variable(h5q_copy_output to, const h5q_type *type, const void *values,
                                             size_t count, void *element, h5q_error *err) {
    return to.edit ? h5q_edit_output_variable(to.edit, type, values, count, element, err)
                   : h5q_make_variable(to.writer, type, values, count, element, err);
}

static inline h5q_status h5q_output_reference(h5q_copy_output to, const h5q_type *type,
                                              const h5q_reference *reference, void *element, h5q_error *err) {
    return to.edit ? h5q_edit_output_reference(to.edit, type, reference, element, err)
                   : h5q_make_reference(to.writer, type, reference, element, err);
}

#endif
