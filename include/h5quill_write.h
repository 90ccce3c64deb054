/* libh5quill: making a new HDF5 file. docs/writing.md has an example, and says what is written.
 *
 * The rules of h5quill.h hold here too. A writer belongs to one thread at a time. It copies whatever it is
 * given, so no argument needs to outlive its call. The same calls give the same bytes.
 *
 * Ids. The caller names each object with a number of its own choice, other than 0 and H5Q_NO_ADDRESS. An id
 * stands wherever the reader's structs have an address: in a hard link, a committed type and a reference.
 * A copy of a file can therefore keep that file's addresses as its ids.
 *
 * Order. Calls may come in any order, and an id may be used before its object is added. Only the values of
 * a dataset must follow the dataset.
 *
 * Failure. A call that fails with H5Q_INVALID, H5Q_UNSUPPORTED or H5Q_NO_FILTER before it has taken any
 * values has no effect. After any other failure, every later call fails with the same error. */
#ifndef H5QUILL_WRITE_H
#define H5QUILL_WRITE_H

#include "h5quill.h"

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

typedef struct h5q_writer h5q_writer;

/* ---- The file ---- */

/* Every field's default is zero. */
typedef struct h5q_write_options {
    size_t size;
    unsigned threads;   /* most threads that compress; by default every usable core */
    bool replace;       /* let the result take the place of a file that has its name */
    uint64_t page_size; /* if not 0, the file's space is paged: from 512 bytes to 1 GiB */
    bool allows_swmr;   /* use the format of HDF5 1.10, to which libhdf5 can write in SWMR mode */
} h5q_write_options;

/* Start a file. Nothing appears under `name`, or changes there, before h5q_finish. If the name is taken
 * and may not be replaced, this call or h5q_finish fails with H5Q_IO. `options` may be NULL. */
h5q_writer *h5q_create(const char *name, const h5q_write_options *options, h5q_error *error);

/* Put bytes before the superblock, or zeros if `bytes` is NULL. Zeros pad them to a power of two of at
 * least 512. */
h5q_status h5q_set_user_block(h5q_writer *writer, const void *bytes, size_t size, h5q_error *error);

/* Complete the file, sync it and give it its name. Fails with H5Q_INVALID if an id was used but never
 * added, or if nothing leads to an object. Only h5q_close_writer may follow. */
h5q_status h5q_finish(h5q_writer *writer, h5q_error *error);

/* Unless h5q_finish has succeeded, nothing is left of the file. */
void h5q_close_writer(h5q_writer *writer);

/* ---- Objects, links and attributes ----
 * Of a type, the writer ignores `indirect`, `native` and `is_native`, and a variable string needs no base.
 * A type whose `address` is an id is stored as a use of that committed type, which it must equal.
 * Of a shape it ignores `elements`, and `max_dims` may be NULL. */

/* The bytes of the types that point elsewhere. A type from the reader may have other sizes: its elements
 * are then given as that type lays them out, and the writer moves the members. */
#define H5Q_VARIABLE_SIZE 16
#define H5Q_OLD_OBJECT_REF_SIZE 8
#define H5Q_OLD_REGION_REF_SIZE 12
#define H5Q_ANY_REF_SIZE 18

/* The type of a C number, or for H5Q_TEXT of a variable UTF-8 string. NULL for H5Q_RAW. */
const h5q_type *h5q_type_of(h5q_native native);

/* Other types. Each points at its arguments, which must outlive it, and is checked where it is used. */

/* UTF-8 text of `size` bytes, padded with NULs; or of any length, if `size` is 0. */
h5q_type h5q_string_type(size_t size);
/* A struct of `size` bytes. Each member has a name, a type and an offset. */
h5q_type h5q_compound_type(size_t size, const h5q_member *members, size_t count);
/* Each member has a name, and a value of the integer type `base`. */
h5q_type h5q_enum_type(const h5q_type *base, const h5q_member *members, size_t count);
h5q_type h5q_array_type(const h5q_type *base, unsigned rank, const uint64_t *dims);
h5q_type h5q_sequence_type(const h5q_type *base);
h5q_type h5q_reference_type(h5q_reference_form form);

/* How an object keeps its links or its attributes. Their creation order is that of the calls. */
typedef struct h5q_list_settings {
    bool tracks_order, indexes_order;
    bool has_limits;                     /* else they are 8 and 6 */
    unsigned most_compact, fewest_dense; /* when they move from the object's header to a heap, and back */
} h5q_list_settings;

typedef struct h5q_new_object {
    size_t size;
    uint64_t id;
    h5q_kind kind;          /* group, dataset or committed datatype; the first group added is the root */
    const h5q_type *type;   /* unless it is a group */
    const h5q_shape *shape; /* of a dataset */

    /* Of a dataset; NULL is contiguous. Its `offset` and `size` are ignored. If its `allocation` is 0, that,
     * `fill_time` and `fill_defined` all take libhdf5's defaults. External files are named, not written. */
    const h5q_storage *storage;

    /* A filter needs only the values that a user chooses, such as gzip's level: the writer works out those
     * that follow from the type and the chunks. Set this to keep all as given, as copied chunks need. */
    bool keeps_filter_values;

    const char *comment; /* or NULL */
    h5q_list_settings links, attributes;
    uint32_t access_time, modification_time, change_time, birth_time; /* seconds since 1970; all 0 for none */
} h5q_new_object;

h5q_status h5q_add_object(h5q_writer *writer, const h5q_new_object *object, h5q_error *error);

typedef struct h5q_new_link {
    size_t size;
    const h5q_entry *entry; /* its name may not be empty or ".", or hold a slash */
    bool name_is_utf8;
    const void *user_bytes; /* the value of a user-defined link */
    size_t user_size;
} h5q_new_link;

/* Fails with H5Q_INVALID if the group has a link of that name. */
h5q_status h5q_add_link(h5q_writer *writer, uint64_t group, const h5q_new_link *link, h5q_error *error);

typedef struct h5q_new_attribute {
    size_t size;
    const char *name;
    bool name_is_utf8;
    const h5q_type *type;
    const h5q_shape *shape; /* NULL is a scalar */
    const void *values;     /* all its raw elements; NULL is zeros */
} h5q_new_attribute;

/* Fails with H5Q_INVALID if the owner has an attribute of that name. */
h5q_status h5q_add_attribute(h5q_writer *writer, uint64_t owner, const h5q_new_attribute *attribute,
                             h5q_error *error);

/* ---- Values ----
 * A dataset takes raw elements of its type, in pieces of any size and order, each element at most once.
 * Elements that are never given read as the fill value, and a chunk or a dataset with none takes no space. */

/* Write a box, in row-major order: for each dimension, `dims` coordinates from `start`. If both are NULL,
 * it is the whole dataset. */
h5q_status h5q_write_box(h5q_writer *writer, uint64_t dataset, const uint64_t *start, const uint64_t *dims,
                         const void *values, h5q_error *error);

/* Write `count` elements that follow the `first` ones in the dataset's row-major order. */
h5q_status h5q_write_run(h5q_writer *writer, uint64_t dataset, uint64_t first, size_t count,
                         const void *values, h5q_error *error);

/* Write a chunk as h5q_read_chunk gives it, already filtered; its `offset` is ignored. The filters need no
 * encoder. The type may hold no variable-length value or reference, since those have to be rewritten. */
h5q_status h5q_write_chunk(h5q_writer *writer, uint64_t dataset, const h5q_chunk *chunk, const void *bytes,
                           h5q_error *error);

/* Fail with H5Q_NO_FILTER if there is no encoder for the filter. Writing elements then fails likewise,
 * unless the filter is optional: chunks skip an optional filter that is missing or does not help. */
h5q_status h5q_check_encoder(const h5q_filter *filter, h5q_error *error);

/* Visit the filters that a text such as "shuffle+zstd:5" spells, as `repack --compress` takes it, until
 * `visit` returns false. Each is valid during its call. */
h5q_status h5q_each_spelled_filter(const char *compression,
                                   bool (*visit)(void *context, const h5q_filter *filter), void *context,
                                   h5q_error *error);

/* ---- Variable-length values and references ----
 * Their raw elements must come from these calls, or be all zeros, which is null. Such an element may then
 * be given any number of times to the same writer: in values, in a fill value or inside a sequence. */

/* Make one raw `element` of `type`, a variable string or a sequence, from `count` raw elements of the
 * type's base, with no terminator. `values` is NULL for a null value. */
h5q_status h5q_make_variable(h5q_writer *writer, const h5q_type *type, const void *values, size_t count,
                             void *element, h5q_error *error);

/* Make one raw `element` of a reference `type`. The reference's address is an id, unless it names another
 * file; H5Q_NO_ADDRESS makes a null reference. */
h5q_status h5q_make_reference(h5q_writer *writer, const h5q_type *type, const h5q_reference *reference,
                              void *element, h5q_error *error);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif
#endif
