/* Any element as JSON. A datatype is compiled once into a plan, which any number of threads may follow. */
#ifndef H5Q_CLI_TEXT_JSON_VALUE_H
#define H5Q_CLI_TEXT_JSON_VALUE_H

#include "cli/text/number/shortest.h"
#include "cli/text/text.h"
#include "core/type/compiled.h"

/* The state of one thread. */
typedef struct {
    text *out;
    const h5q_object *array; /* where the elements come from */
    h5q_heap *heap;          /* opened when first needed; the caller closes it */
    h5q_error error;         /* why an element is lost */
} json_printer;

typedef struct json_plan json_plan;

struct json_plan {
    bool (*print)(json_printer *p, const json_plan *plan, const uint8_t *element);
    const h5q_type *type;
    const h5q_part *part;
    bool is_bare;
    float_format format;
    const json_plan *children;
    text key;                    /* of a member, from the comma before it to the colon */
    text *spellings;             /* of an enum's members */
    h5q_compiled_type *compiled; /* the plans of all its parts are one array, and the first holds this */
};

json_plan *compile_json(const h5q_type *type);
/* For where a value stands alone, as in a table. A string, name or reference has no quotes or escapes, a
 * float may be nan or inf, a boolean is its name and a null reference is empty. Containers are JSON. */
json_plan *compile_bare(const h5q_type *type);
void free_json_plan(json_plan *plans);

/* False if the element is lost, and then a part of it may have been appended. */
static inline bool append_json_value(json_printer *p, const json_plan *plan, const void *element) {
    return plan->print(p, plan, element);
}

/* Whether the plan is for one number that cannot be lost, as append_numbers needs. */
bool is_number_plan(const json_plan *plan);
/* `count` elements that lie side by side, each followed by `separator`. */
void append_numbers(json_printer *p, const json_plan *plan, const uint8_t *values, size_t count,
                    char separator);

/* `size` bytes of elements as lists nested `rank` deep. */
bool append_json_lists(json_printer *p, const json_plan *base, const uint8_t *values, size_t size,
                       const uint64_t *dims, unsigned rank);

#endif
