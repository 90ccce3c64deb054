/* Any element as JSON. A datatype is compiled once into a plan, which any number of threads may follow. */
#ifndef H5Q_TOOLKIT_TEXT_JSON_VALUE_H
#define H5Q_TOOLKIT_TEXT_JSON_VALUE_H

#include "core/type/compiled.h"
#include "toolkit/text/number/shortest.h"
#include "toolkit/text/text.h"

/* The state of one thread. */
typedef struct {
    h5q_textbuf *out;
    const h5q_object *array; /* where the elements come from */
    h5q_heap *heap;          /* opened when first needed; the caller closes it */
    h5q_error error;         /* why an element is lost */
} h5q_json_printer;

typedef struct h5q_json_plan h5q_json_plan;

struct h5q_json_plan {
    bool (*print)(h5q_json_printer *p, const h5q_json_plan *plan, const uint8_t *element);
    const h5q_type *type;
    const h5q_part *part;
    bool is_bare;
    float_format format;
    const h5q_json_plan *children;
    h5q_textbuf key;             /* of a member, from the comma before it to the colon */
    h5q_textbuf *spellings;      /* of an enum's members */
    h5q_compiled_type *compiled; /* the plans of all its parts are one array, and the first holds this */
};

/* Memory running out is a failure of text: these call h5q_on_text_failure, or return NULL. */
h5q_json_plan *h5q_compile_json(const h5q_type *type);
/* For where a value stands alone, as in a table. A string, name or reference has no quotes or escapes, a
 * float may be nan or inf, a boolean is its name and a null reference is empty. Containers are JSON. */
h5q_json_plan *h5q_compile_bare(const h5q_type *type);
void h5q_free_json_plan(h5q_json_plan *plans);

/* False if the element is lost, and then a part of it may have been appended. */
static inline bool h5q_append_json_value(h5q_json_printer *p, const h5q_json_plan *plan,
                                         const void *element) {
    return plan->print(p, plan, element);
}

/* Whether the plan is for one number that cannot be lost, as h5q_append_numbers needs. */
bool h5q_is_number_plan(const h5q_json_plan *plan);
/* `count` elements that lie side by side, each followed by `separator`. */
void h5q_append_numbers(h5q_json_printer *p, const h5q_json_plan *plan, const uint8_t *values, size_t count,
                        char separator);

/* `size` bytes of elements as lists nested `rank` deep. */
bool h5q_append_json_lists(h5q_json_printer *p, const h5q_json_plan *base, const uint8_t *values, size_t size,
                           const uint64_t *dims, unsigned rank);

#endif
