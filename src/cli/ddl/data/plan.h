/* A print plan: a compiled datatype mapped to the steps that spell one element as DDL. */
#ifndef H5Q_CLI_DDL_DATA_PLAN_H
#define H5Q_CLI_DDL_DATA_PLAN_H

#include "cli/ddl/data/user_format.h"
#include "cli/text/escape.h"
#include "core/type/compiled.h"

enum { INDENT_STEP = 3 };

typedef struct printer printer;

/* The bits of an integer that -M selects. */
typedef struct {
    unsigned offset, length;
} bit_field;

typedef struct {
    escaping strings;
    user_format double_format, long_double_format;
    bool is_exact;       /* floats with no such format take the fewest digits that read back exactly */
    bool has_15_digits;  /* for doubles, as in h5ls, in place of the 6 of %g */
    bit_field bits;      /* the part of each integer to print; all of it if the length is 0 */
    bool bytes_are_text; /* one-byte integers are characters */
    bool is_hex;         /* an element is spelled as its stored bytes */
    bool is_bare;        /* as in XML: spaces stand for the brackets and commas inside a value */
    /* Spell a reference inside a compound, array or sequence. Called from several threads at once. */
    bool (*append_reference)(void *context, printer *p, h5q_reference_form form,
                             const h5q_reference *reference);
    void *context;
} value_style;

/* The state of one thread that follows a plan. */
struct printer {
    h5q_textbuf *out;
    const value_style *style;
    const h5q_object *array; /* where the elements come from */
    h5q_heap *heap;
    bool after_array; /* an array has just closed; see print_array */
    h5q_error error;  /* why an element could not be spelled */
};

typedef struct plan plan;
typedef struct step step;

/* False if the value is lost. */
typedef bool step_fn(printer *p, const step *s, const uint8_t *value);

struct step {
    step_fn *print;
    size_t offset;                  /* of the value in the element */
    size_t lead_start, lead_length; /* the literal text before it */
    const h5q_type *type;
    const h5q_part *part;
    plan *inner; /* of an array, sequence or complex number */
    unsigned indent;
};

struct plan {
    step *steps;
    size_t count;
    h5q_textbuf literals;
    size_t tail_start;           /* the literal text after the last step */
    h5q_compiled_type *compiled; /* only the outermost plan has it */
};

/* Add a step after the literal text so far. The result lasts until the next is added. */
step *add_step(plan *p, step_fn *print, const h5q_part *part, size_t offset, unsigned indent);

/* `indent` is the column where a compound's closing brace goes. */
plan *compile_plan(const h5q_type *type, const value_style *style, unsigned indent);
void free_plan(plan *p);

/* Append one element. After a failure, a part of its text may have been appended. */
static inline bool print_element(printer *p, const plan *by, const uint8_t *element) {
    for (size_t i = 0; i < by->count; i++) {
        const step *s = &by->steps[i];
        if (s->lead_length) h5q_text_append(p->out, by->literals.data + s->lead_start, s->lead_length);
        if (!s->print(p, s, element + s->offset)) return false;
    }
    if (by->tail_start < by->literals.size)
        h5q_text_append(p->out, by->literals.data + by->tail_start, by->literals.size - by->tail_start);
    return true;
}

#endif
