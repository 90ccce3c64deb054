#include "cli/report/attribute_value.h"

#include "cli/text/memory.h"
#include "core/base/checked.h"

#include <assert.h>
#include <stdlib.h>

/* The values as lists nested `rank` deep. This takes over the plan. */
static bool append_values(h5q_json_printer *p, const h5q_object *attribute, h5q_json_plan *plan,
                          unsigned rank) {
    const h5q_info *info = h5q_describe(attribute);
    /* The values are in memory already, so their size has been checked. */
    size_t size = h5q_mul(info->shape->elements, info->type->size);
    void *values = must_allocate(size, 1);
    p->array = attribute;
    bool is_whole = h5q_read(attribute, NULL, H5Q_RAW, values, size, &p->error) == H5Q_OK &&
                    h5q_append_json_lists(p, plan, values, size, info->shape->dims, rank);
    h5q_free_json_plan(plan);
    free(values);
    return is_whole;
}

bool append_attribute_json(h5q_json_printer *p, const h5q_object *attribute) {
    const h5q_info *info = h5q_describe(attribute);
    if (info->shape->elements)
        return append_values(p, attribute, h5q_compile_json(info->type), info->shape->rank);
    h5q_text_add(p->out, info->shape->is_null ? "null" : "[]");
    return true;
}

bool append_attribute_element(h5q_json_printer *p, const h5q_object *attribute) {
    const h5q_info *info = h5q_describe(attribute);
    assert(info->shape->elements == 1);
    return append_values(p, attribute, h5q_compile_bare(info->type), 0);
}
