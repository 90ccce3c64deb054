/* What the files of the DDL parser share.
 *
 * Values go to the writer as they are read. Those that depend on later text wait in a scratch file until the
 * end: references, values of a committed type that is defined further on, and opaque values, which alone tell
 * the size of their type. No function needs to check for an earlier failure, unless it calls the writer. */
#ifndef H5Q_CLI_DDL_PARSE_PARSER_H
#define H5Q_CLI_DDL_PARSE_PARSER_H

#include "cli/ddl/parse/quoted.h"
#include "core/base/arena.h"
#include "core/base/map.h"
#include "h5quill_write.h"

/* A datatype, with what parsing its values needs. */
typedef struct parsed_type {
    h5q_type type;
    text_position at;
    struct parsed_type *base;
    struct parsed_type **member_types; /* of a compound */
    h5q_member *members;               /* the same as the type's */
    bool has_references;
    bool lacks_size; /* it is or holds an opaque type of which no value has been seen */
    size_t
        measured_size; /* of an opaque type, from its first value; its own size is 1 until it is laid out */

    /* Of an enum: each way in which a member's name is printed as a value, in the order of strcmp. */
    struct enum_spelling *spellings;
    size_t spelling_count, longest_spelling;
} parsed_type;

typedef enum { GROUP_NODE, DATASET_NODE, DATATYPE_NODE, HARD_LINK_NODE, OTHER_LINK_NODE } node_kind;

/* A name in a group, and what it stands for. */
typedef struct node {
    node_kind kind;
    uint64_t id; /* the object's id in the writer */
    text_position at;
    struct node *parent; /* NULL for the root */
    const char *name;
    const char *comment;

    bool is_implied;   /* a group that only a path has named so far */
    bool is_unnamed;   /* a datatype that no link leads to, which h5dump calls "#ADDRESS" */
    bool is_used;      /* a datatype that a dataset or an attribute has */
    parsed_type *type; /* of a datatype */
    unsigned rank;     /* of a dataset */

    /* Of a hard link. The target is found at the end of the text. */
    const char *target_path;
    node_kind target_kind;
    struct node *target;
} node;

/* A dataset or an attribute. */
typedef struct {
    node *owner;           /* the dataset itself, or the attribute's owner */
    const char *attribute; /* NULL for a dataset */
    text_position at;
    h5q_arena arena; /* owns all that this struct points at, except a committed type */

    parsed_type *type; /* NULL while `type_path` is not yet defined */
    const char *type_path;
    text_position type_at;
    uint64_t type_id; /* of a committed type, else H5Q_NO_ADDRESS */

    h5q_shape shape;
    h5q_storage storage;
    bool has_layout, has_fill;
    h5q_filter *filters; /* the same as the storage's */

    bool is_postponed;
    postponed_block fill, data;
} parsed_array;

/* Each of these warnings is given once for the whole text. */
typedef struct {
    bool half_floats, quadruple_floats, values_elsewhere, float_scale, other_encoding, missing_encoder;
} warnings_given;

typedef struct {
    scanner *scanner;
    h5q_writer *writer;
    struct h5q_guard *guard; /* may be NULL */
    h5q_error error;         /* of the last call to the writer */
    const char *file_name;   /* after "HDF5"; references start with it */

    h5q_arena arena;   /* for what lasts to the end */
    h5q_vector nodes;  /* of node pointers, by id from 1; the first is the root */
    h5q_map names;     /* from a group's id and the hash of a name to an id */
    h5q_vector arrays; /* of parsed_array: the postponed ones */

    bool has_hash_names; /* the name of an enum's member starts with '#', so values can have no comments */
    bool is_measuring;   /* values are read only for the sizes of opaque types */
    h5q_textbuf word;    /* the last name or string */
    h5q_textbuf values;  /* elements on their way to the writer */
    warnings_given warned;
} parser;

/* ---- parser.c ---- */

/* arena_items gives zeroed items, and arena_bytes a copy with a NUL after it. Both end the program if memory
 * runs out. */
void *arena_items(h5q_arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
void *arena_bytes(h5q_arena *arena, const void *bytes, size_t size) __attribute__((returns_nonnull));
/* Add `size` zeros, and return where they start. */
uint8_t *append_zeros(h5q_textbuf *t, size_t size);

/* A name in quotes, kept in the arena. */
const char *parse_name(parser *p, h5q_arena *arena);
/* Whether to mark a name as UTF-8, which DDL does not tell. */
bool is_beyond_ascii(const char *name);
/* Pass over OBJECTID, and keep COMMENT if there is an object to have it. */
void parse_id_and_comment(parser *p, node *object);

/* Report the writer's error at `at`, unless `status` is H5Q_OK. */
bool check_written(parser *p, text_position at, h5q_status status);
/* True the first time for each flag of `warned`. */
bool is_first_warning(bool *flag);

/* ---- tree.c ---- */

extern const char *const node_keywords[DATATYPE_NODE + 1];

void start_tree(parser *p);
node *node_with_id(const parser *p, uint64_t id);
/* A new node in `group`, or if that is NULL at the path `name`. NULL after a failure. */
node *add_node(parser *p, node *group, const char *name, node_kind kind, text_position at);
/* Turn the node into a hard link if HARDLINK follows. */
bool parse_hard_link(parser *p, node *link);
/* The object at the first `length` bytes of a path, or NULL. */
node *find_object(const parser *p, const char *path, size_t length);
void resolve_hard_links(parser *p);
void write_link(parser *p, const node *link, const h5q_entry *entry);
/* Give the writer the groups, the committed types and the hard links. */
void write_tree(parser *p);

/* ---- objects.c ---- */

/* Parse the whole text. */
void parse_document(parser *p);

/* ---- surroundings.c ---- */

/* Each warns of what it skips. */
void skip_text_before_dump(scanner *s);
void skip_text_after_dump(scanner *s);

/* ---- arrays.c ---- */

/* Each starts after its keyword, or for a dataset after its opening brace. */
void parse_dataset(parser *p, node *owner);
void parse_attribute(parser *p, node *owner);
void write_postponed_arrays(parser *p);

/* ---- types.c ---- */

/* The result is never NULL, but it is a valid type only if the scanner has not failed. */
parsed_type *parse_type(parser *p, h5q_arena *arena);
/* Work out sizes and offsets again, after opaque types have been measured. */
void lay_out_again(parser *p, parsed_type *t);
/* False, with a message, if an opaque type is still without a size. */
bool check_size_is_known(parser *p, const parsed_type *t);

/* ---- number_types.c ---- */

/* False if what follows is not the name of a number type, or a description such as "32-bit ...". */
bool parse_number_type(parser *p, h5q_arena *arena, parsed_type *t);

/* ---- properties.c ---- */

/* Each starts after its keyword. */
void parse_layout(parser *p, parsed_array *dataset);
void parse_fill(parser *p, parsed_array *dataset);
void parse_allocation_time(parser *p, parsed_array *dataset);
/* Give what the text left out the values that libhdf5 would. */
void complete_storage(parser *p, parsed_array *dataset);

/* ---- filters.c ---- */

void parse_filters(parser *p, parsed_array *dataset);
/* Adapt the filters to the type, and warn of those that will not be applied. */
void settle_filters(parser *p, parsed_array *dataset);

/* ---- selections.c ---- */

/* From SELECTION in a mapping, and from the opening brace in a reference. */
h5q_region parse_mapping_selection(parser *p, h5q_arena *arena);
h5q_region parse_reference_region(parser *p, h5q_arena *arena);

/* ---- elements.c, numbers.c, enums.c and references.c. `out` is one zeroed element. ---- */

/* A DATA block, from its opening brace. A dataset's values go to the writer; an attribute's to `values`. */
void parse_values(parser *p, const parsed_array *array);
void parse_element(parser *p, parsed_type *t, uint8_t *out);

void parse_integer(scanner *s, const h5q_type *type, uint8_t *out);
void parse_float(scanner *s, const h5q_type *type, uint8_t *out);
void parse_complex(scanner *s, const h5q_type *type, uint8_t *out);
/* Two hexadecimal digits. */
bool hex_byte_at(const char *digits, uint8_t *byte);
/* Bytes in hexadecimal, as "0x2a" or "2a:00:01". Returns their count, and stores the first `room` of them. */
size_t parse_hex_bytes(scanner *s, uint8_t *out, size_t room);
/* The same for a whole element, of which h5dump prints the least significant byte first. */
void parse_hex_element(scanner *s, const h5q_type *type, uint8_t *out);

void list_enum_spellings(parser *p, h5q_arena *arena, parsed_type *t);
void parse_enum_value(scanner *s, const parsed_type *t, uint8_t *out);

void parse_reference(parser *p, const h5q_type *type, uint8_t *out);

#endif
