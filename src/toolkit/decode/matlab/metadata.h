/* The bytes that describe MATLAB's objects. MathWorks has not published their form; the facts here are those
 * in the documents of the matio project. These parsers read no file, and what they refuse is H5Q_INVALID. */
#ifndef H5Q_TOOLKIT_DECODE_MATLAB_METADATA_H
#define H5Q_TOOLKIT_DECODE_MATLAB_METADATA_H

#include "core/base/arena.h"

/* ---- The directory of a file's objects ---- */

typedef struct {
    const char *class_name; /* with its namespace, as in "containers.Map" */
    uint32_t class_id;
    h5q_span properties; /* as they are stored */
} matlab_instance;

typedef struct {
    const char **names; /* of classes and properties, from 1 */
    size_t name_count;
    matlab_instance *instances; /* by their identifiers, from 1 */
    size_t instance_count;
} matlab_directory;

/* The result points into the bytes and the arena. */
bool h5q_matlab_parse_directory(h5q_span bytes, h5q_arena *arena, matlab_directory *directory,
                                h5q_error *err);

/* The number of the subsystem's cell that has the property's value, from 0. False if the object has the
 * default value. */
bool h5q_matlab_find_property(const matlab_directory *directory, const matlab_instance *instance,
                              const char *name, uint64_t *cell);

/* ---- Handles, which stand where a variable would have its values ---- */

#define MATLAB_HANDLE_MARK 0xdd000000u

/* The one instance that these words stand for. NULL if they are no handle, or that of several instances. */
const matlab_instance *h5q_matlab_resolve_handle(const matlab_directory *directory, const uint32_t *words,
                                                 size_t count);

/* ---- Arrays of strings ---- */

#define MATLAB_MISSING_STRING UINT64_MAX
enum { MATLAB_STRING_HEADER_WORDS = 2 + H5Q_MAX_RANK }; /* at most */

typedef struct {
    unsigned rank;
    const uint64_t *dims;
    uint64_t count;
    const uint64_t *lengths; /* of each string in column-major order, in units of UTF-16 */
    const uint64_t *text;    /* the units of all strings, four to a word from its low end */
    uint64_t unit_count;
} matlab_strings;

/* Fill in the first three fields. */
bool h5q_matlab_parse_string_shape(const uint64_t *words, size_t count, matlab_strings *strings,
                                   h5q_error *err);
bool h5q_matlab_parse_strings(const uint64_t *words, size_t count, matlab_strings *strings, h5q_error *err);

#endif
