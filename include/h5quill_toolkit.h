/* libh5quill: jobs on whole files. docs/toolkit.md has an example of each.
 *
 * The rules of h5quill.h hold here too. A job's options may be NULL, and every field's default is zero. A job
 * fails only if it cannot be done; damage, differences and losses are findings, which it returns as values.
 */
#ifndef H5QUILL_TOOLKIT_H
#define H5QUILL_TOOLKIT_H

#include "h5quill.h"

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* Told now and then, by one thread at a time, that `done` of about `total` bytes are behind a job; `total` is
 * 0 while it is unknown. Returning false ends the job with H5Q_STOPPED. */
typedef bool h5q_progress_fn(void *context, uint64_t done, uint64_t total);

/* ---- Checking a file ---- */

/* A file that has no name: bytes as h5q_open_custom takes them or, if `read` is NULL, an open regular file.
 */
typedef struct h5q_byte_source {
    h5q_read_fn *read;
    void *context;
    uint64_t size;
    int descriptor; /* it stays the caller's */
} h5q_byte_source;

typedef enum h5q_finding_severity {
    H5Q_FINDING_WARNING,  /* a flaw that leaves the file sound, such as a dangling link */
    H5Q_FINDING_ERROR,    /* damage */
    H5Q_FINDING_UNCHECKED /* something could not be checked, as for want of a filter's decoder */
} h5q_finding_severity;

typedef struct h5q_finding {
    h5q_finding_severity severity;
    const char *path, *attribute; /* either may be NULL */
    uint64_t offset;              /* position in the file, or H5Q_NO_ADDRESS */
    h5q_status code;
    const char *cause;
    uint64_t values; /* how many values it affects; 0 if it is not about particular values */
    unsigned rank;
    const uint64_t *first, *last; /* the coordinates of the first and the last of those values */
    const char *text;             /* all of the above in one line, as `h5quill check` words it */
} h5q_finding;

/* What has become of an object, in its owner's terms. */
typedef struct h5q_remark {
    const char *path;  /* NULL for the file as a whole */
    const char *state; /* such as "rows 0 to 41 of 64 are intact" */
    bool is_loss;
} h5q_remark;

typedef enum h5q_verdict { H5Q_SOUND, H5Q_DAMAGED, H5Q_UNCHECKED } h5q_verdict;

typedef struct h5q_check_report {
    const char *file; /* the name, without a URL's secrets */
    h5q_verdict verdict;
    bool is_recoverable; /* h5q_recover may help: the file is damaged, or was never closed */
    size_t finding_count, summary_count;
    const h5q_finding *findings;
    const h5q_remark *summary;        /* of each object that is lost, or has lost values or links */
    uint64_t requests, fetched_bytes; /* as h5q_count_traffic gives them */
    const char *json;                 /* the line that `h5quill check --json` prints */
} h5q_check_report;

typedef struct h5q_check_options {
    size_t size;
    const h5q_options *open;      /* its `warn` is told only of waits for a server; the rest are findings */
    const h5q_byte_source *bytes; /* if set, these are the file, and the name is only for the report */
    const char *const *exclude;   /* globs for the names or paths of objects to pass over */
    size_t exclude_count;

    void *context;
    h5q_progress_fn *progress;
    void (*found)(void *context, const h5q_finding *finding); /* told of each at once, one at a time */
} h5q_check_options;

/* Verify every structure, checksum and chunk of the file. A file that does not open gets a report too, so the
 * call fails only if it is stopped or memory runs out. */
h5q_check_report *h5q_check(const char *name, const h5q_check_options *options, h5q_error *error);
void h5q_free_check_report(h5q_check_report *report);

/* ---- Comparing ----
 * The two sides are called A and B, and each array of two has A's first. docs/commands.md says what counts as
 * a difference. */

typedef struct h5q_compare_options {
    size_t size;
    double absolute;            /* numbers are equal if |a-b| <= absolute */
    double relative;            /* or if |a-b| <= relative * max(|a|,|b|) */
    const char *const *exclude; /* globs for the names or paths of objects to skip; NULL ends the list */
    const char *const *ignore_attributes; /* the same for the names of attributes */
    const char *const *fields; /* the only members of compounds to compare, as "at.x"; NULL ends the list */
    bool ignore_types;         /* let number types differ, such as float32 and float64 */
    bool follow_links;         /* compare only what soft and external links lead to, and not their text */
    bool stop_at_first;        /* of the differences; its counts may then be too low */
    h5q_progress_fn *progress;
    void *context;

    /* Where h5q_compare_files starts in each file, or what the result of h5q_compare_objects calls the
     * objects. By default `path` is "/", and `path_in_b` is `path`. */
    const char *path, *path_in_b;
    const h5q_options *open; /* how h5q_compare_files opens the files */
} h5q_compare_options;

/* Two elements that differ. */
typedef struct h5q_mismatch {
    const uint64_t *index; /* a coordinate for each dimension */
    const char *within;    /* the part that differs, such as ".position[2]"; empty for a plain element */
    h5q_text values[2];    /* a number's digits, or else a string, an enum's name or a reference's target */
    bool is_number[2];
    long double numbers[2];
} h5q_mismatch;

typedef enum h5q_difference_kind {
    H5Q_FILES_DIFFER,   /* one folder lacks a file */
    H5Q_OBJECTS_DIFFER, /* one side lacks an object or has another kind, or the text of a link differs */
    H5Q_TYPES_DIFFER,
    H5Q_SHAPES_DIFFER,
    H5Q_VALUES_DIFFER
} h5q_difference_kind;

/* Fields that do not apply to the kind are zero. */
typedef struct h5q_difference {
    h5q_difference_kind kind;
    const char *files[2];       /* or the folders, for H5Q_FILES_DIFFER */
    const char *name_in_folder; /* the name that the files share, if folders are compared */
    const char *paths[2];
    const char *attribute; /* NULL unless the difference is in this attribute of the objects */
    const char *member;    /* whose type differs, such as "position.x"; NULL for the whole type */
    const char *sides[2];  /* such as "dataset", "int32" or "20x30"; NULL where the thing is absent */

    const h5q_shape *shapes[2]; /* if shapes or values differ */

    uint64_t count, compared;  /* elements; one that is unreadable counts as neither */
    uint64_t not_finite;       /* differing pairs of numbers with a NaN or an infinity */
    const h5q_mismatch *first; /* in row-major order */
    size_t first_count;
    const h5q_mismatch *largest; /* the first with `max_abs`; NULL unless finite numbers differ */
    long double max_abs, max_rel;
} h5q_difference;

/* Something that could not be read, and so is neither equal nor different. */
typedef struct h5q_unreadable {
    const char *file; /* NULL if the cause names a folder */
    const char *path; /* such as "/grid" or "/grid@units"; NULL for a whole file */
    h5q_error cause;
} h5q_unreadable;

typedef struct h5q_comparison {
    bool equal;    /* it is complete, and nothing differs */
    bool complete; /* everything could be read */
    const h5q_difference *const *differences;
    size_t difference_count;
    const h5q_unreadable *const *unreadable;
    size_t unreadable_count;
    const char *text, *json; /* what `h5quill diff` prints, without and with --json */
    const char *messages;    /* a line for each thing that is unreadable or was passed over */
} h5q_comparison;

/* Compare two files, or the data files of two folders. It fails if there is nothing to compare, as when one
 * of two files cannot be opened or lacks the path. */
h5q_comparison *h5q_compare_files(const char *a, const char *b, const h5q_compare_options *options,
                                  h5q_error *error);
/* Compare two open objects or attributes, and all below them. The result needs neither to stay open. */
h5q_comparison *h5q_compare_objects(const h5q_object *a, const h5q_object *b,
                                    const h5q_compare_options *options, h5q_error *error);
void h5q_free_comparison(h5q_comparison *comparison);

/* ---- Copying ---- */

/* The options of `h5quill repack`, spelled as on its command line. docs/repack.md describes each. */
typedef struct h5q_repack_options {
    size_t size;
    const char *compress; /* such as "gzip", "shuffle+zstd:9" or "none"; NULL keeps the filters */
    /* NULL ends each of these lists. */
    const char *const *chunks;  /* shapes such as "100x100", or "/images=1xallxall" for one dataset */
    const char *const *only;    /* paths; if there are any, only what they lead to is copied */
    const char *const *exclude; /* paths or globs of what is left out */
    const char *const *at;      /* values of coordinates, such as "lat=35..70,time=2020" */
    const char *const *slices;  /* parts of datasets, such as "/images=0:100,::2" */
    bool inlines;       /* take in the contents of virtual sources, external raw data and external links */
    bool force;         /* replace a file named `target`, unless it holds some of the source */
    bool allows_swmr;   /* write the format that SWMR writers need, even if the source has an older one */
    uint64_t page_size; /* of a paged file; 0 keeps the source's pages, if it has any */
    h5q_progress_fn *progress;
    void *context;
} h5q_repack_options;

/* Copy `source` to a new file named `target`, without its dead space and with its metadata first. The copy
 * appears only once it is whole, so damage, and anything else that cannot be carried over, fails the call;
 * the error then starts with the object's path. A bad option is H5Q_INVALID or H5Q_NOT_FOUND, and a target
 * that exists is H5Q_CAUSE_NAME_TAKEN. The source's h5q_options give the threads, and their `warn` is told of
 * harmless changes, such as a reference that led nowhere and has become null. */
h5q_status h5q_repack(h5q_file *source, const char *target, const h5q_repack_options *options,
                      h5q_error *error);

/* What becomes of a reference to an object that is not among those copied. */
typedef enum h5q_outer_references {
    /* In the same file it keeps its target. From another file the target is copied too, and gets the path
     * that it had if that is free. */
    H5Q_KEEP_OUTER_REFERENCES,
    H5Q_COPY_OUTER_TARGETS,   /* the target is copied in any case, and gets a name in the root group */
    H5Q_DROP_OUTER_REFERENCES /* it becomes null */
} h5q_outer_references;

/* Every field's default is zero. */
typedef struct h5q_copy_options {
    size_t size;
    bool is_shallow; /* of a group, copy the members but not what is under them */
    bool omits_attributes;
    bool expands_soft_links, expands_external_links; /* copy what they lead to, if they lead anywhere */
    /* In a copy in another folder, leave the file names of external links and raw data as they are. */
    bool keeps_file_names;
    h5q_outer_references references;
    h5q_progress_fn *progress;
    void *context;
} h5q_copy_options;

/* Copy an object and all under it, from any open file, to `path` from a `group` of a file under edit (see
 * h5quill_edit.h). Chunks are copied as stored, and references lead to the copies. So do a virtual dataset's
 * mappings to its own file, or else they name the file that it came from. Anything that cannot be carried
 * over fails the call, which then makes no link. No other thread may change what is being copied. `options`
 * may be NULL. */
h5q_status h5q_copy_object(const h5q_object *source, const h5q_object *group, const char *path,
                           const h5q_copy_options *options, h5q_error *error);

/* ---- Recovering ---- */

typedef enum h5q_recovery_verdict {
    H5Q_RECOVERED_ALL,    /* no loss was found */
    H5Q_RECOVERED_UNSURE, /* nothing is known to be lost, but the summary tells of values that may be */
    H5Q_RECOVERED_PART    /* values, attributes, objects or their paths are lost */
} h5q_recovery_verdict;

typedef struct h5q_recovery_report {
    const char *source, *target; /* the names, without a URL's secrets */
    h5q_recovery_verdict verdict;
    uint64_t objects, incomplete; /* the objects written, beside the root; and how many have lost something */
    uint64_t unclaimed_bytes;     /* of the source, which belong to no object that was found */
    size_t summary_count;
    const h5q_remark *summary;
    uint64_t requests, fetched_bytes; /* as h5q_count_traffic gives them */
    const char *json;                 /* the line that `h5quill recover --json` prints */
} h5q_recovery_report;

typedef struct h5q_recover_options {
    size_t size;
    const h5q_options *open;
    const h5q_byte_source *bytes; /* if set, these are the source, and its name is only for the report */
    bool force; /* replace the target if it exists, unless the source takes any contents from it */

    void *context;
    h5q_progress_fn *progress;
} h5q_recover_options;

/* Write all that is intact in a truncated, unclosed or damaged file as a sound one. After a failure, whose
 * text names the file at fault, the target is as it was. */
h5q_recovery_report *h5q_recover(const char *source, const char *target, const h5q_recover_options *options,
                                 h5q_error *error);
void h5q_free_recovery_report(h5q_recovery_report *report);

/* ---- Decoded values ----
 * An object as its writer meant it, by the convention that the file declares: netCDF and CF, AnnData, 10x,
 * MATLAB or NeXus. Where none applies, the values are the stored ones. docs/decode.md has the rules. */

typedef enum h5q_time_form {
    H5Q_TIMES_AS_TEXT,    /* strings of ISO 8601, in UTC */
    H5Q_TIMES_AS_NUMBERS, /* in the `units` and the `calendar` */
    /* NumPy's datetime64 as h5py stores it, which an Arrow stream gives as timestamps: an opaque int64 whose
     * tag names its unit. Times in a calendar other than the Gregorian ones are still text.
     * MATLAB's durations, which are otherwise seconds, are then timedelta64 in the same way. */
    H5Q_TIMES_AS_DATETIME64
} h5q_time_form;

typedef struct h5q_decode_options {
    size_t size;
    h5q_time_form times;
} h5q_decode_options;

/* Open the object at `path`, decoded. A decoded array is a dataset to h5q_describe, h5q_read, h5q_scan and
 * h5q_fetch, even if the file has a group, as it has for a sparse matrix. Its values may be missing: see
 * h5q_destination and h5q_slab. Its attributes are the stored ones. Close it with h5q_close_object. */
h5q_object *h5q_open_decoded(h5q_file *file, const char *path, const h5q_decode_options *options,
                             h5q_error *error);

typedef enum h5q_form {
    H5Q_FORM_ARRAY,
    H5Q_FORM_TABLE,  /* named members that are arrays of one length; the first is any index */
    H5Q_FORM_GROUP,  /* named members: a group, or a struct */
    H5Q_FORM_CELLS,  /* a member for each element of the shape, in row-major order */
    H5Q_FORM_UNKNOWN /* a committed datatype, or an object of a class that we cannot decode */
} h5q_form;

/* An array that labels some dimensions, such as a coordinate or the names of genes. This never grows. */
typedef struct h5q_labels {
    const char *name;
    unsigned rank;
    const unsigned *dimensions; /* the labelled dimension behind each of its own */
} h5q_labels;

/* A string or an object that does not apply is NULL. */
typedef struct h5q_meaning {
    h5q_form form;
    const char *path;       /* h5q_open_decoded takes it, even that of a cell's contents, such as "/c{2}" */
    const char *convention; /* "CF", "AnnData", "10x", "MATLAB", "NeXus" or "pandas" */
    const char *class_name; /* what the convention calls it, such as "csr_matrix" or "cell" */
    /* For the user, after the path: what to know of the object, and how it breaks its convention. */
    const char *note, *warning;
    bool is_internal; /* only the convention's bookkeeping, which a listing should leave out */

    const h5q_shape *shape;             /* of an array, a table or cells */
    const char *const *dimension_names; /* for each dimension, a name or NULL */
    size_t label_count;
    const h5q_labels *labels;

    size_t member_count;
    const char *const *member_names;
    const h5q_error *member_loss; /* why some members are not among them */

    /* Of an array. The objects here are for reading values, and last as long as the decoded object. */
    bool may_be_missing;
    const char *units, *calendar;
    /* If the file has the values in column-major order: the array with its dimensions reversed, which is
     * faster to read. */
    const h5q_object *transpose;
    /* Of a sparse matrix. The entries of its row i, or its column i if `sparse_dimension` is 1, are the
     * values and indices from pointers[i] up to pointers[i + 1]. Those two may be NULL if there are no
     * entries. */
    const h5q_object *sparse_pointers, *sparse_values, *sparse_indices;
    unsigned sparse_dimension;
} h5q_meaning;

/* NULL for an object that is not decoded. */
const h5q_meaning *h5q_describe_decoded(const h5q_object *decoded);

/* Open a member or labels, decoded too; they may outlive `decoded`. All that came from one h5q_open_decoded
 * share what it has learnt of the file, so make these two calls on them from one thread at a time. */
h5q_object *h5q_open_decoded_member(const h5q_object *decoded, size_t index, h5q_error *error);
h5q_object *h5q_open_decoded_labels(const h5q_object *decoded, size_t index, h5q_error *error);

typedef struct h5q_match {
    h5q_selection
        selection;     /* for h5q_read_into and h5q_scan_selection; of a table, for each of its columns */
    const bool *drops; /* for each dimension, whether a single value has picked one element of it */
} h5q_match;

/* Find the part of a decoded array or table that terms such as "lat=52,time=2020-07" or "cell_type=B" take,
 * as --at does. The rule for threads above holds here too. The result needs nothing to stay open. */
h5q_match *h5q_match_coordinates(const h5q_object *decoded, const char *terms, h5q_error *error);
void h5q_free_match(h5q_match *match);

/* ---- References for Zarr ---- */

/* A chunk that Zarr reads in place. The texts last until the function that is given them returns. */
typedef struct h5q_zarr_chunk {
    const char *key, *url; /* the key is such as "sst/0.3" */
    uint64_t offset, size;
} h5q_zarr_chunk;

typedef struct h5q_zarr_options {
    size_t size;
    const char *url;            /* where readers will find the file; by default its own name */
    const char *const *exclude; /* globs for the names or paths to leave out, and then NULL */
    /* If set, the chunks that are read in place go here and not into the JSON. False stops the job. */
    bool (*take_chunk)(void *context, const h5q_zarr_chunk *chunk);
    h5q_progress_fn *progress;
    void *context;
} h5q_zarr_options;

/* The JSON with which Zarr reads a group in place: kerchunk's references, of version 1. The URL in them has
 * no user, password or query. A variable whose filter or type Zarr lacks fails the call with H5Q_UNSUPPORTED.
 * `options` may be NULL. Release the text with free(). */
char *h5q_zarr_references(const h5q_object *group, const h5q_zarr_options *options, h5q_error *error);

/* ---- NumPy's types ---- */

typedef struct h5q_numpy_type {
    char kind;   /* NumPy's letter: b, i, u, f or c; 0 if the datatype is no number to NumPy */
    size_t size; /* 0 if NumPy has no number of that kind with the range and precision */
    h5q_byte_order order;
} h5q_numpy_type;

/* The number that h5py reads a datatype as. An enum of FALSE and TRUE is a boolean, any other enum is its
 * base, and a compound of two like floats "r" and "i" is complex. */
h5q_numpy_type h5q_numpy_type_of(const h5q_type *type);

/* ---- Arrow streams ----
 * Arrays as a table, through Arrow's C stream interface. A row is one step along an array's first dimension,
 * and a missing value is null. docs/tables.md gives the type of each column.
 *
 * The names, fields and guards of the three structs are fixed by
 * https://arrow.apache.org/docs/format/CDataInterface.html and CStreamInterface.html. */

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

#endif

/* This never grows. */
typedef struct h5q_column {
    const h5q_object *array; /* a dataset, an attribute or a decoded array */
    const char *name;
    const char *member; /* NULL, or the one member of the array's compound type that is the column */
    bool spreads;       /* if the type is a compound, make each member a column under its own name */
} h5q_column;

typedef struct h5q_arrow_options {
    size_t size;
    bool binary_strings;  /* give strings as bytes; otherwise one that is not UTF-8 fails the stream */
    uint64_t batch_bytes; /* about the size of a batch; 16 MiB by default */
} h5q_arrow_options;

/* Fill in a stream of columns that have the same number of rows. It reads nothing until it is asked for a
 * batch, and has handles of its own, so the arrays may be closed at once. Release it before their files. Its
 * schemas and batches own their memory, and may outlive it. */
h5q_status h5q_open_arrow_stream(const h5q_column *columns, size_t count, const h5q_arrow_options *options,
                                 struct ArrowArrayStream *stream, h5q_error *error);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif
#endif
