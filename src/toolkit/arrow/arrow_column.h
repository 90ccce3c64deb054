/* A column of an Arrow table: its type, and the values that it has gathered for the next batch. */
#ifndef H5Q_TOOLKIT_ARROW_ARROW_COLUMN_H
#define H5Q_TOOLKIT_ARROW_ARROW_COLUMN_H

#include "core/base/arena.h"
#include "core/base/map.h"
#include "core/type/compiled.h"
#include "h5quill_toolkit.h"

/* Offsets and the sizes of lists have 32 bits. */
#define ARROW_MAX_BYTES INT32_MAX

typedef enum {
    ARROW_NUMBER,
    ARROW_BOOLEAN,
    ARROW_TIME, /* a timestamp or a duration */
    ARROW_DICTIONARY,
    ARROW_OPAQUE,
    ARROW_STRING,
    ARROW_PATH, /* of the object that a reference names */
    ARROW_STRUCT,
    ARROW_FIXED_LIST,
    ARROW_LIST
} arrow_layout;

typedef struct {
    uint8_t *bytes;
    size_t size, capacity;
} arrow_buffer;

typedef struct arrow_column {
    arrow_layout layout;
    const char *name;
    char format[sizeof "+w:2147483647"];
    const h5q_part *part;
    size_t offset;      /* of the stored value, within that of the parent */
    h5q_native native;  /* of a number */
    size_t item_count;  /* of a fixed list */
    size_t item_stride; /* of any list: the bytes from one stored item to the next */
    struct arrow_column *children;
    size_t child_count;
    struct arrow_column *dictionary;

    size_t length, null_count;
    arrow_buffer validity, offsets, data;
    h5q_map
        unnamed; /* an enum's values that are no members, to one more than their place in the dictionary */
} arrow_column;

/* ---- Types: arrow_plan.c ---- */

typedef struct {
    h5q_arena *arena; /* for the columns below those that the caller gives */
    bool binary_strings;
} arrow_planner;

/* The stored form of one value of a column: an array of `part`, whose rank may be 0. */
typedef struct {
    const h5q_part *part;
    unsigned rank;
    const uint64_t *dims;
    size_t stride; /* from one item to the next; more than the part's size if that is a member of them */
} arrow_stored;

/* Describe a zeroed `column`. */
bool h5q_arrow_plan_column(const arrow_planner *planner, arrow_column *column, const char *name,
                           arrow_stored stored, h5q_error *err);

/* ---- Values: arrow_append.c ---- */

typedef struct {
    const h5q_object *dataset; /* that the values come from */
    h5q_heap *heap;
    uint64_t bytes; /* in the batch so far */
} arrow_appender;

/* `values` are those of the column's parent; it finds its own at its `offset`. */
bool h5q_arrow_append(arrow_appender *appender, arrow_column *column, h5q_strided values, h5q_error *err);

/* Say which of the values that were appended last are null: a flag for each of `count`. */
bool h5q_arrow_append_nulls(arrow_appender *appender, arrow_column *column, const uint8_t *is_null,
                            size_t count, h5q_error *err);

bool h5q_arrow_is_utf8(const char *text, size_t length);

/* ---- Handing over: arrow_export.c ---- */

bool h5q_arrow_export_schema(const arrow_column *column, struct ArrowSchema *schema, h5q_error *err);
/* Move the values to `array`, which leaves the column empty. */
bool h5q_arrow_export_array(arrow_column *column, struct ArrowArray *array, h5q_error *err);
void h5q_arrow_discard_values(arrow_column *column);

#endif
