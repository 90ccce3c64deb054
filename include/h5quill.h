/* libh5quill: a reader of HDF5 files.
 *
 * Errors. A call that can fail takes an h5q_error, which may be NULL. It returns NULL or a status other
 * than H5Q_OK on failure, and the file stays usable. The library never prints and never exits.
 *
 * Ownership. Each handle has one function that releases it, and that function accepts NULL. Release all
 * that came from a file before the file. A const pointer that a handle returns lives as long as the handle.
 *
 * Threads. Files, objects and lists may be used from any number of threads at once. An h5q_heap belongs
 * to one thread at a time. No callback runs under a lock of the library, so it may call the library.
 *
 * Processes. After fork(), all that is open works in the parent and in the child, with no further call,
 * even if other threads were reading. A child makes its own connections to a remote host.
 *
 * Growth. Later releases may add enumerators. They may add fields at the end of a struct that starts with
 * `size`: zero such a struct and set `size` to its sizeof. They may also add fields at the end of
 * h5q_file_info, h5q_info, h5q_visit, h5q_slab and h5q_loss, which only the library allocates. Every other
 * struct is frozen, so a caller may allocate it: among them h5q_type, h5q_storage, h5q_entry, h5q_chunk and
 * h5q_reference. */
#ifndef H5QUILL_H
#define H5QUILL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* The release of this header. h5q_version gives that of the library. */
#define H5Q_VERSION "2.0.0"
#define H5Q_VERSION_MAJOR 2
#define H5Q_VERSION_MINOR 0
#define H5Q_VERSION_PATCH 0

#define H5Q_MAX_RANK 32
#define H5Q_UNLIMITED UINT64_MAX  /* a maximum dimension, count or block with no bound */
#define H5Q_NO_ADDRESS UINT64_MAX /* an address or offset that is absent */

typedef struct h5q_file h5q_file;
typedef struct h5q_object h5q_object; /* a group, dataset, committed datatype or attribute */
typedef struct h5q_list h5q_list;     /* the links of a group, or the attributes of an object */
typedef struct h5q_heap h5q_heap;     /* a cache for variable-length values and references */

/* The release, such as "2.0.0". */
const char *h5q_version(void);

/* ---- Errors ---- */

typedef enum h5q_status {
    H5Q_OK,
    H5Q_INVALID,     /* the caller's argument is wrong */
    H5Q_NOT_FOUND,   /* no such file, object or attribute */
    H5Q_NOT_HDF5,    /* the file has another format */
    H5Q_CORRUPT,     /* the file is damaged */
    H5Q_TRUNCATED,   /* the file is cut short */
    H5Q_UNSUPPORTED, /* valid HDF5 that this library cannot read */
    H5Q_NO_FILTER,   /* the data needs a filter that has no decoder here */
    H5Q_LIMIT,       /* past a limit of h5q_options */
    H5Q_RANGE,       /* a value does not fit the requested type */
    H5Q_IO,
    H5Q_NOMEM,
    H5Q_STOPPED /* a callback asked to stop */
} h5q_status;

/* Particular causes that a program may want to act on. Each comes with the status in its comment. */
typedef enum h5q_cause {
    H5Q_CAUSE_OTHER,
    H5Q_CAUSE_FILE_CHANGED,   /* H5Q_IO: the file was written or replaced after it was opened */
    H5Q_CAUSE_ACCESS_DENIED,  /* H5Q_IO: the system or the server refuses access */
    H5Q_CAUSE_SERVER_BUSY,    /* H5Q_IO, as a warning: the read waits because the server asks it to */
    H5Q_CAUSE_NEVER_CLOSED,   /* H5Q_CORRUPT, as a warning: a writer has the file open, or died */
    H5Q_CAUSE_START_WIPED,    /* H5Q_NOT_HDF5: the file starts with zeros, so it may be a damaged one */
    H5Q_CAUSE_OUTSIDE_FOLDER, /* H5Q_LIMIT: external raw data that needs the option `trust_external` */
    H5Q_CAUSE_NAME_TAKEN,     /* H5Q_IO for a file, H5Q_INVALID for a link or an attribute */
    H5Q_CAUSE_FILE_LOCKED,    /* H5Q_IO: another writer has the file */
    H5Q_CAUSE_READ_ONLY,      /* H5Q_IO for a file system, H5Q_INVALID for a file opened for reading */
    H5Q_CAUSE_DISK_FULL       /* H5Q_IO: there is no space left, or the quota is used up */
} h5q_cause;

typedef struct h5q_error {
    h5q_status code;
    uint64_t offset; /* position in the file, or H5Q_NO_ADDRESS */
    char what[488];  /* the cause in one line; may quote names from the file */
    h5q_cause cause;
    int system_error; /* the errno of the system call that failed, or 0 */
} h5q_error;

/* ---- Files ---- */

/* How a file's bytes are spread over files on disk. */
typedef enum h5q_driver {
    H5Q_DRIVER_GUESS, /* a single file if there is one by the name; else family, split or multi */
    H5Q_DRIVER_SINGLE,
    H5Q_DRIVER_FAMILY, /* the name is a pattern with one integer conversion, such as "run-%05d.h5" */
    H5Q_DRIVER_SPLIT,  /* NAME-m.h5 and NAME-r.h5 */
    H5Q_DRIVER_MULTI,  /* NAME-s.h5 and the members that it lists */
    H5Q_DRIVER_ONION   /* NAME, with its revisions in NAME.onion */
} h5q_driver;

/* Every field's default is zero. docs/limits.md gives the default limits. */
typedef struct h5q_options {
    size_t size;
    /* The most threads that one read decodes on; by default every usable core. A read of a remote file also
     * waits for up to 32 requests, each on a thread of its own. */
    unsigned threads;
    uint64_t memory;  /* bytes of decoded values that one h5q_scan may hold */
    bool no_external; /* open no other file: external link, external raw data or virtual source */

    h5q_driver driver;
    uint64_t revision; /* of an onion file: 0 is the original and H5Q_UNLIMITED the latest */

    /* For S3. Each defaults to its standard AWS_* variable; without a key, requests are anonymous. The
     * strings need only last for the call that opens the file. An http:// or https:// name is signed only
     * with a key given here. */
    const char *s3_endpoint, *s3_region, *s3_key_id, *s3_secret, *s3_session_token;

    /* The extent of a virtual dataset with unlimited mappings. */
    bool virtual_first_missing; /* end at the first missing data rather than the last available */
    uint64_t virtual_gap;       /* missing numbered sources in a row to look past */

    unsigned max_type_depth;
    unsigned max_group_depth;   /* links opened with h5q_list_open, each from the group before */
    unsigned max_link_hops;     /* soft and external links followed in one path */
    unsigned max_virtual_depth; /* virtual datasets whose sources are virtual */
    uint64_t max_header_bytes;  /* all metadata of one object or list */
    uint64_t max_heap_bytes;    /* one heap block, heap object or tree node */
    uint64_t max_chunk_bytes;   /* one decoded chunk, or one element */

    /* Told of a flaw that leaves the data readable. It may be called from any thread that reads. */
    void (*warn)(void *context, const h5q_error *warning);
    void *warn_context;

    /* Bytes of decoded chunks that the file keeps between reads, for all threads. 1 keeps none. */
    uint64_t chunk_cache_bytes;

    /* Sent to the host in the file's URL, and to no other. It defaults to the variable H5QUILL_TOKEN, and
     * need only last for the call that opens the file. */
    const char *bearer_token;
    bool s3_requester_pays; /* agree to pay for reading from a requester-pays bucket */
    char unused[7];         /* never read: this was padding in 1.0.0, which a caller may have left unset */

    /* Read external raw data from any path that the file names. By default it must lie in that file's folder
     * or below, or under HDF5_EXTFILE_PREFIX, as a file from a stranger could name any of the user's. */
    bool trust_external;

    /* Follow a writer that adds to the file, whether or not it is a SWMR writer. By default, reading a file
     * that has changed since it was opened fails with H5Q_CAUSE_FILE_CHANGED. See h5q_refresh. */
    bool follow_writer;

    /* The values of a virtual source whose file or dataset is missing are lost, as those of a damaged one
     * are. By default they read as the fill value with a warning, since libhdf5 reads them so. */
    bool require_sources;
} h5q_options;

/* Open a file read-only, without locking it. `name` is a path, or a URL that starts with http://, https://
 * or s3://. `options` may be NULL. */
h5q_file *h5q_open(const char *name, const h5q_options *options, h5q_error *error);

/* Open a file held in memory. The bytes are not copied and must outlive the file. */
h5q_file *h5q_open_memory(const void *bytes, size_t size, const h5q_options *options, h5q_error *error);

/* Open `size` bytes behind `read`, which fills the whole buffer and returns 0, or returns an errno value.
 * It is called from several threads at once unless options->threads is 1. */
typedef int h5q_read_fn(void *context, uint64_t offset, void *buffer, size_t count);
h5q_file *h5q_open_custom(h5q_read_fn *read, void *context, uint64_t size, const h5q_options *options,
                          h5q_error *error);

void h5q_close(h5q_file *file);

typedef struct h5q_file_info {
    const char *name;       /* as opened, but without a URL's secrets; empty for memory and custom files */
    unsigned number;        /* 0 for the file that was opened, from 1 for the files that it names */
    unsigned threads;       /* options->threads with its default filled in */
    uint64_t size;          /* bytes present */
    uint64_t expected_size; /* bytes that the superblock declares; above `size` in a truncated file */
    uint64_t user_block;    /* bytes before the superblock */
    uint64_t root_address;
    uint64_t revisions; /* of an onion file, without the original */
    bool left_open;     /* a writer has the file open, or never closed it */
    unsigned superblock_version, offset_size, length_size;
    unsigned group_node_k, group_leaf_k, chunk_node_k;
    unsigned space_strategy; /* 0 managers and aggregators, 1 paged, 2 aggregators, 3 none */
    bool space_persists;
    uint64_t space_threshold, space_page_size;
    const char
        *absolute_name;     /* `name` with the folder that was current on opening, if it is a relative path */
    uint64_t device, inode; /* of the file on disk, or of its first member; `device` is 0 for any other */
} h5q_file_info;

const h5q_file_info *h5q_describe_file(const h5q_file *file);

/* Cut the user, password and query out of a URL, in place, so that a message can name it. A path stays as it
 * is. */
void h5q_hide_secrets(char *name);

/* The requests made and the bytes fetched so far, for the file and all that it names. 0 unless remote. */
void h5q_count_traffic(const h5q_file *file, uint64_t *requests, uint64_t *bytes);

/* End the requests of a remote file and of those that it names, and refuse further ones until
 * h5q_resume_requests. The calls that need them fail with the `system_error` EINTR. Any thread may call these
 * at any time. With NULL, h5q_stop_requests applies to all files that are open or being opened, and is safe
 * in a signal handler. */
void h5q_stop_requests(const h5q_file *file);
void h5q_resume_requests(const h5q_file *file);

/* ---- Datatypes ---- */

typedef enum h5q_class {
    H5Q_INTEGER,
    H5Q_FLOAT,
    H5Q_TIME,
    H5Q_STRING,
    H5Q_BITFIELD,
    H5Q_OPAQUE,
    H5Q_COMPOUND,
    H5Q_REFERENCE,
    H5Q_ENUM,
    H5Q_SEQUENCE,
    H5Q_ARRAY,
    H5Q_COMPLEX
} h5q_class;

/* A C number type of this machine, or H5Q_RAW for bytes as the file stores them. */
typedef enum h5q_native {
    H5Q_RAW,
    H5Q_INT8,
    H5Q_INT16,
    H5Q_INT32,
    H5Q_INT64,
    H5Q_UINT8,
    H5Q_UINT16,
    H5Q_UINT32,
    H5Q_UINT64,
    H5Q_FLOAT32,
    H5Q_FLOAT64,
    H5Q_LONG_DOUBLE,
    H5Q_TEXT /* an h5q_text, for a fixed or variable string; only h5q_read_into takes it */
} h5q_native;

/* A string without its padding. A NUL follows its `length` bytes. A null string is empty. */
typedef struct h5q_text {
    const char *bytes;
    size_t length;
} h5q_text;

typedef enum h5q_byte_order { H5Q_LITTLE_ENDIAN, H5Q_BIG_ENDIAN, H5Q_VAX_ORDER } h5q_byte_order;
typedef enum h5q_padding { H5Q_NULL_TERMINATED, H5Q_NULL_PADDED, H5Q_SPACE_PADDED } h5q_padding;
typedef enum h5q_leading_bit { H5Q_LEADING_STORED, H5Q_LEADING_SET, H5Q_LEADING_IMPLIED } h5q_leading_bit;
typedef enum h5q_reference_form { H5Q_OLD_OBJECT_REF, H5Q_OLD_REGION_REF, H5Q_ANY_REF } h5q_reference_form;

typedef struct h5q_type h5q_type;

typedef struct h5q_member {
    const char *name;
    const h5q_type *type; /* of a compound's member */
    size_t offset;        /* of a compound's member */
    const void *value;    /* of an enum's member: one element of the enum's base type */
} h5q_member;

/* Fields that do not apply to the class are zero. */
struct h5q_type {
    h5q_class type_class;
    size_t size;      /* bytes of one element as stored */
    uint64_t address; /* of a committed type's object, else H5Q_NO_ADDRESS */
    bool indirect;    /* is or contains a variable string, sequence or reference */

    /* Numbers: integer, float, time, bitfield and enum. */
    h5q_native native; /* the smallest that holds every value, or else the widest of its kind */
    bool is_native;    /* the stored bytes are that C type as they stand */
    h5q_byte_order order;
    bool is_signed;
    unsigned precision, bit_offset;
    unsigned sign_position, exponent_position, exponent_bits, mantissa_position, mantissa_bits;
    uint32_t exponent_bias;
    h5q_leading_bit leading_bit;

    /* Strings. */
    bool is_variable, is_utf8;
    h5q_padding padding;

    const char *tag; /* opaque */
    h5q_reference_form reference_form;
    const h5q_type *base; /* enum, sequence, array, complex and variable string */
    unsigned rank;        /* array */
    const uint64_t *dims;
    size_t member_count; /* compound and enum */
    const h5q_member *members;

    /* Numbers: whether the bits below the offset, above the precision, and between a float's fields are
     * ones rather than zeros. */
    bool pads_low, pads_high, pads_inside;

    /* H5Q_ANY_REF: its datatype message has a version below 4, as early writers of such references gave it.
     */
    bool has_early_version;
};

/* Convert `count` stored numbers, `stride` bytes apart, to an array of `to`. Floats round to nearest and
 * lose their fraction on the way to integers. A value that `to` cannot hold becomes the nearest that it
 * can (infinity for a float, 0 for NaN); the rest are still converted, and the result is H5Q_RANGE. */
h5q_status h5q_convert(const h5q_type *type, const void *values, size_t stride, size_t count, h5q_native to,
                       void *out, h5q_error *error);

/* ---- Objects ---- */

typedef enum h5q_kind { H5Q_GROUP, H5Q_DATASET, H5Q_DATATYPE, H5Q_ATTRIBUTE } h5q_kind;

typedef struct h5q_shape {
    bool is_null;  /* has no elements, not even a scalar's one */
    unsigned rank; /* 0 for a scalar */
    const uint64_t *dims, *max_dims;
    uint64_t elements;
} h5q_shape;

/* One dimension of a hyperslab: `count` blocks of `block` elements, `stride` apart. */
typedef struct h5q_range {
    uint64_t start, stride, count, block;
} h5q_range;

typedef enum h5q_region_kind {
    H5Q_REGION_NONE,
    H5Q_REGION_ALL,
    H5Q_REGION_POINTS,  /* `count` points of `rank` coordinates, in the writer's order */
    H5Q_REGION_REGULAR, /* `rank` ranges */
    H5Q_REGION_BLOCKS   /* `count` blocks: `rank` first coordinates, then `rank` last ones */
} h5q_region_kind;

/* A selection that a file stores. */
typedef struct h5q_region {
    h5q_region_kind kind;
    unsigned rank;
    const h5q_range *ranges;
    size_t count;
    const uint64_t *coordinates;
} h5q_region;

typedef struct h5q_filter {
    unsigned id;
    const char *name; /* as the file stores it; may be empty */
    bool optional;
    size_t value_count;
    const uint32_t *values;
} h5q_filter;

typedef struct h5q_external {
    const char *name;
    uint64_t offset, size;
} h5q_external;

typedef struct h5q_mapping {
    const char *file, *dataset; /* "." is the same file; either may hold %b */
    h5q_region source, target;
} h5q_mapping;

typedef enum h5q_layout { H5Q_COMPACT, H5Q_CONTIGUOUS, H5Q_CHUNKED, H5Q_VIRTUAL } h5q_layout;
typedef enum h5q_fill_time { H5Q_FILL_ON_ALLOCATION, H5Q_FILL_NEVER, H5Q_FILL_IF_SET } h5q_fill_time;
typedef enum h5q_allocation {
    H5Q_ALLOCATE_EARLY = 1,
    H5Q_ALLOCATE_LATE,
    H5Q_ALLOCATE_BY_CHUNK
} h5q_allocation;

typedef struct h5q_storage {
    h5q_layout layout;
    uint64_t offset; /* of contiguous values in the file, else H5Q_NO_ADDRESS */
    uint64_t size;   /* of compact or contiguous values; add up h5q_each_chunk for chunked ones */
    const uint64_t *chunk_dims;
    size_t filter_count, external_count, mapping_count;
    const h5q_filter *filters;
    const h5q_external *externals;
    const h5q_mapping *mappings;
    bool fill_defined;
    const void *fill; /* one element, or NULL for zeros */
    h5q_fill_time fill_time;
    h5q_allocation allocation;
} h5q_storage;

typedef struct h5q_info {
    h5q_kind kind;
    h5q_file *file;             /* where the object is, which a link may make another file; do not close */
    uint64_t address;           /* with the file, the object's identity; an attribute has its owner's */
    uint32_t link_count;        /* hard links to the object */
    const char *comment;        /* or NULL */
    const h5q_type *type;       /* NULL for a group */
    const h5q_shape *shape;     /* datasets and attributes, else NULL */
    const h5q_storage *storage; /* datasets and attributes, else NULL */
    bool tracks_attribute_order, indexes_attribute_order; /* their order of creation */
    uint32_t modification_time;                           /* seconds since 1970; 0 if it is not recorded */
} h5q_info;

/* Open the object at `path`, following soft and external links. "/" is the root group. HDF5 forbids a
 * slash inside a link's name, but some writers store one; write it as "\\/", a backslash and a slash. */
h5q_object *h5q_open_object(h5q_file *file, const char *path, h5q_error *error);
/* The same, but a path that does not start with a slash starts at `group`. */
h5q_object *h5q_open_relative(const h5q_object *group, const char *path, h5q_error *error);
h5q_object *h5q_open_address(h5q_file *file, uint64_t address, h5q_error *error);
h5q_object *h5q_open_attribute(const h5q_object *owner, const char *name, h5q_error *error);
void h5q_close_object(h5q_object *object);
/* One more handle for an open object, which is closed by itself. It cannot fail. */
h5q_object *h5q_retain_object(const h5q_object *object);

/* Open a group, dataset or datatype again, as its writer has last flushed it. `object` stays open, and keeps
 * its shape. The file must have been opened with `follow_writer`, or have a SWMR writer; if it has changed
 * otherwise, or if the object was deleted, moved or replaced, this fails with H5Q_CAUSE_FILE_CHANGED. */
h5q_object *h5q_refresh(const h5q_object *object, h5q_error *error);

const h5q_info *h5q_describe(const h5q_object *object);

/* The path of the object at `address`, which an h5q_info or an h5q_reference gives; release it with free().
 * Of several paths it is the first by name. The first call walks the whole file. Fails with H5Q_NOT_FOUND
 * if no link leads to the object, or with the damage that may hide the link. */
char *h5q_path_of(h5q_file *file, uint64_t address, h5q_error *error);

/* The present state of a file that holds values. Only the library allocates one. */
typedef struct h5q_holding_file {
    uint64_t device, inode; /* `device` is 0 unless the file is on disk */
    uint64_t size;
    /* Changes when the file is written: the time of that on disk, or a hash of a remote file's ETag and first
     * bytes. It is 0 for memory and custom files. */
    uint64_t stamp;
} h5q_holding_file;

/* Visit the files that an object's contents come from, so as to tell one version of them from another: its
 * own file or all members of that, and then a dataset's external raw data and virtual sources, at any depth.
 * A file may come more than once. Those that are missing or damaged are left out. */
typedef bool h5q_holding_file_fn(void *context, const h5q_holding_file *file);
h5q_status h5q_each_holding_file(const h5q_object *object, h5q_holding_file_fn *visit, void *context,
                                 h5q_error *error);

/* ---- Links and attributes ---- */

typedef enum h5q_order {
    H5Q_BY_NAME,
    H5Q_BY_CREATION, /* by name where the file does not track it */
    H5Q_AS_STORED
} h5q_order;

typedef enum h5q_link { H5Q_HARD_LINK, H5Q_SOFT_LINK, H5Q_EXTERNAL_LINK, H5Q_USER_LINK } h5q_link;

/* Of an attribute, only the name is set. */
typedef struct h5q_entry {
    const char *name;
    h5q_link link;
    unsigned user_class;     /* user-defined link */
    uint64_t address;        /* hard link */
    const char *target;      /* soft or external link */
    const char *target_file; /* external link */
} h5q_entry;

/* A list of a damaged object holds the entries that are intact; h5q_list_loss tells of the others. */
h5q_list *h5q_list_links(const h5q_object *group, h5q_order order, h5q_error *error);
h5q_list *h5q_list_attributes(const h5q_object *owner, h5q_order order, h5q_error *error);
void h5q_close_list(h5q_list *list);

/* How long such a list would be. Where the file states that, as dense storage does, the entries are not read.
 * Otherwise damage among them fails the call. */
h5q_status h5q_count_links(const h5q_object *group, uint64_t *count, h5q_error *error);
h5q_status h5q_count_attributes(const h5q_object *owner, uint64_t *count, h5q_error *error);

size_t h5q_list_count(const h5q_list *list);
/* NULL when `index` is past the end. */
const h5q_entry *h5q_list_entry(const h5q_list *list, size_t index);
/* Why entries are missing; NULL when `index` is past the last cause, so at 0 for a whole list. */
const h5q_error *h5q_list_loss(const h5q_list *list, size_t index);
/* Open an attribute, or the object that a link leads to. It may outlive the list. */
h5q_object *h5q_list_open(const h5q_list *list, size_t index, h5q_error *error);

/* Look up the link that `path` ends in, without following it or reading the rest of its group. The result is
 * a list of that one entry. Fails with H5Q_NOT_FOUND if there is no such link, and with H5Q_INVALID if the
 * path ends in no name, as "/" and "." do. */
h5q_list *h5q_find_link(const h5q_object *group, const char *path, h5q_error *error);

/* A link that a walk has reached. It is valid during the callback. */
typedef struct h5q_visit {
    const char *path;         /* from the walk's start; a slash inside a name is not escaped */
    const char *escaped_path; /* for h5q_open_relative; the same pointer unless a name has a slash */
    const char *name;         /* the link's */
    size_t depth;             /* 1 for a link of the group where the walk starts */
    bool is_last;             /* among its group's links */
    bool is_repeat;           /* a hard link to an object that the walk has met before */
    const h5q_entry *link;
    const h5q_list *siblings; /* with `index`, for h5q_list_open */
    size_t index;
    const h5q_object *object; /* NULL for a link that is not hard, as the walk does not follow those */
} h5q_visit;

typedef enum h5q_walk_choice { H5Q_WALK_PAST, H5Q_WALK_INTO, H5Q_WALK_STOP } h5q_walk_choice;

/* The callbacks run on the calling thread. */
typedef struct h5q_visitor {
    size_t size;
    void *context;
    /* H5Q_WALK_INTO goes on with the links of a group, unless it is a repeat; so a loop of groups ends. */
    h5q_walk_choice (*enter)(void *context, const h5q_visit *visit);
    /* An object or some links are lost, and the walk goes on without them. If this is NULL, a loss fails. */
    void (*fault)(void *context, const char *path, const h5q_error *error);
    h5q_order order;
    bool opens_only_groups; /* `object` may be NULL for other objects, which halves the time */
} h5q_visitor;

/* Visit every link under `group`, depth first. A remote file is read ahead of the walk. The result is
 * H5Q_STOPPED if `enter` chose H5Q_WALK_STOP. */
h5q_status h5q_walk_group(const h5q_object *group, const h5q_visitor *visitor, h5q_error *error);

/* ---- Values ----
 * An "array" is a dataset or an attribute. A selection is one range for each of its dimensions, or NULL
 * for all of it. Selected values come in row-major order. */

/* Read a selection into `buffer`, of `size` bytes, raw or converted as by h5q_convert. Any value that is
 * lost to damage fails the call; h5q_scan can give the rest. */
h5q_status h5q_read(const h5q_object *array, const h5q_range *selection, h5q_native as, void *buffer,
                    size_t size, h5q_error *error);

/* What one dimension selects: the `indices`, in any order and with repeats, or if that is NULL the range. */
typedef struct h5q_axis {
    h5q_range range;
    bool reversed; /* take the range from its last coordinate to its first */
    const uint64_t *indices;
    size_t index_count;
} h5q_axis;

/* The general form of a selection: every combination of what the `axes` select, in row-major order, or
 * else a list of points, in its own order. With neither, or in place of NULL, it is all of the array. */
typedef struct h5q_selection {
    size_t size;
    const h5q_axis *axes;   /* one for each dimension */
    const uint64_t *points; /* for each point, a coordinate for each dimension */
    size_t point_count;
} h5q_selection;

/* A member of a compound, and its place in the caller's struct. */
typedef struct h5q_field {
    const char *name; /* "outer.inner" names a nested member, if no member has that whole name */
    h5q_native as;    /* of each item, if the member is an array; H5Q_RAW copies any member whole */
    size_t offset;
} h5q_field;

/* Where a read puts its values, and in what form. */
typedef struct h5q_destination {
    size_t size;
    void *buffer;
    size_t buffer_size;
    h5q_native as; /* of whole elements; unused if there are fields */

    /* If set, each element becomes a struct of `record_size` bytes. Bytes outside the fields are kept. */
    const h5q_field *fields;
    size_t field_count, record_size;

    h5q_heap *heap; /* needed for H5Q_TEXT: it holds the bytes until its next call */

    /* May be NULL. Asked now and then during a long read, on the calling thread; false ends the read with
     * H5Q_STOPPED. */
    bool (*proceed)(void *context);
    void *context;

    /* NULL, or room for a flag for each selected element, which is set to 1 where a value is missing. Only a
     * decoded array (h5quill_toolkit.h) has such values. One that is read as a float is NaN; any other fails
     * a read that has no flags. */
    uint8_t *missing;
} h5q_destination;

/* As h5q_read, but for any selection, and also for strings and for chosen members. */
h5q_status h5q_read_into(const h5q_object *array, const h5q_selection *selection,
                         const h5q_destination *destination, h5q_error *error);

/* Read an attribute that holds one number, as by h5q_convert, or one string; release that with free(). */
h5q_status h5q_read_number_attribute(const h5q_object *owner, const char *name, h5q_native as, void *value,
                                     h5q_error *error);
char *h5q_read_string_attribute(const h5q_object *owner, const char *name, h5q_error *error);

/* A stretch of the selection. */
typedef struct h5q_slab {
    uint64_t first; /* the number of selected elements before it */
    size_t count;
    const void *const *values;  /* for each array, `count` raw elements */
    const uint8_t *const *lost; /* for each array, NULL or `count` flags; ignore a flagged element */
    unsigned slot;              /* below twice the file's `threads`; no other slab in flight has the same */

    /* Only in a scan in any order. The slab is a box of the selection, in row-major order: for each
     * dimension, `box_dims` of the selected coordinates after the first `box_start`. */
    const uint64_t *box_start, *box_dims;
    const uint64_t *unwritten; /* for each array, the box's elements that are fill because none is stored */
    bool is_uniform;           /* `count` is 1, and that element stands for every one of the box */

    /* For each array, NULL or `count` flags, as `lost` is. Only a decoded array has missing values. Where
     * there are flags, those of its lost elements are set too. */
    const uint8_t *const *missing;
} h5q_slab;

/* Elements that one fault made unreadable. */
typedef struct h5q_loss {
    size_t array;
    uint64_t count;
    uint64_t first[H5Q_MAX_RANK], last[H5Q_MAX_RANK]; /* the array's coordinates */
    h5q_error cause;
} h5q_loss;

/* Callbacks may be NULL. One that returns false ends the scan with H5Q_STOPPED. */
typedef struct h5q_consumer {
    size_t size;
    void *context;
    bool (*process)(void *context, const h5q_slab *slab); /* on several threads at once */
    bool (*finish)(void *context, const h5q_slab *slab);  /* after `process`, one at a time and in order */
    bool (*lose)(void *context, const h5q_loss *loss);    /* in turn with `finish`; if NULL, a loss fails */
    /* Let slabs follow the chunks rather than the rows, which takes less time and memory, and pass over
     * unwritten storage at once. The order is still the same for any number of threads. */
    bool any_order;
} h5q_consumer;

/* Stream the same selection of `count` arrays of one shape through `consumer`, in bounded memory. */
h5q_status h5q_scan(const h5q_object *const *arrays, size_t count, const h5q_range *selection,
                    const h5q_consumer *consumer, h5q_error *error);
h5q_status h5q_scan_selection(const h5q_object *const *arrays, size_t count, const h5q_selection *selection,
                              const h5q_consumer *consumer, h5q_error *error);

typedef struct h5q_chunk {
    const uint64_t *start; /* the coordinates of its first element */
    uint64_t offset, size; /* its bytes in the file */
    uint32_t skipped;      /* bit i is set if filter i was not applied */
} h5q_chunk;

/* Visit the stored chunks of a chunked dataset until `visit` returns false. With a damaged index it
 * visits those it can find, and then fails. */
typedef bool h5q_chunk_fn(void *context, const h5q_chunk *chunk);
h5q_status h5q_each_chunk(const h5q_object *dataset, h5q_chunk_fn *visit, void *context, h5q_error *error);

/* Describe the chunk whose first element is at `start` and, unless `buffer` is NULL, read its stored bytes
 * into the `size` bytes there. Fails with H5Q_NOT_FOUND if it was never written. */
h5q_status h5q_read_chunk(const h5q_object *dataset, const uint64_t *start, h5q_chunk *chunk, void *buffer,
                          size_t size, h5q_error *error);

/* The name of the index-th filter that this build decodes, and its id; NULL past the last. */
const char *h5q_builtin_filter(size_t index, unsigned *id);

/* ---- Variable-length values and references ----
 * Their raw elements only say where the value is. What these calls return stays valid until the next
 * call with the same heap. */

/* A heap serves `file` and the files that it names. */
h5q_heap *h5q_open_heap(h5q_file *file, h5q_error *error);
void h5q_close_heap(h5q_heap *heap);

/* Fetch the string or sequence of one raw `element` of `type` that came from `array`: `count` raw elements
 * of the type's base, with no terminator. `values` is NULL for a null value. */
h5q_status h5q_fetch(h5q_heap *heap, const h5q_object *array, const h5q_type *type, const void *element,
                     const void **values, size_t *count, h5q_error *error);

/* Fetch `count` raw strings of `type`, fixed or variable, that lie `stride` bytes apart, such as a slab's.
 * A string that is lost fails the call and has NULL for its bytes; the rest are still fetched. */
h5q_status h5q_fetch_strings(h5q_heap *heap, const h5q_object *array, const h5q_type *type,
                             const void *elements, size_t stride, size_t count, h5q_text *out,
                             h5q_error *error);

typedef struct h5q_reference {
    uint64_t address;         /* of the target, or H5Q_NO_ADDRESS for a null reference */
    const char *file;         /* NULL for the array's own file */
    const char *attribute;    /* NULL unless the target is this attribute of the object */
    const h5q_region *region; /* NULL unless the target is this part of the dataset */
} h5q_reference;

const h5q_reference *h5q_fetch_reference(h5q_heap *heap, const h5q_object *array, const h5q_type *type,
                                         const void *element, h5q_error *error);
/* Open the object that a reference in `array` names; for an attribute reference, the attribute's owner. */
h5q_object *h5q_open_reference(const h5q_object *array, const h5q_reference *reference, h5q_error *error);

/* ---- Verifying ---- */

/* Callbacks come one at a time, and may be NULL. One that returns false ends the call with H5Q_STOPPED. */
typedef struct h5q_verifier {
    size_t size;
    void *context;
    /* A loss's `count` is 0 if it is not one of particular values. */
    bool (*fault)(void *context, const h5q_loss *loss);
    /* The object is sound, but a reference or a virtual mapping names something that is gone. */
    bool (*dangle)(void *context, const h5q_loss *loss);
    bool (*advance)(void *context, uint64_t stored_bytes); /* that many more are done */
} h5q_verifier;

/* Verify one object: the indexes, heaps and free lists that reading passes by, every stored chunk, and all
 * that its values point at. For a root group that includes the structures of the whole file. Its links and
 * attributes are objects of their own. Damage goes to `fault`, or fails the call if that is NULL. */
h5q_status h5q_verify(const h5q_object *object, const h5q_verifier *verifier, h5q_error *error);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif
#endif
