/* Whether an object is one of those that are sought. */
#include "cli/commands/find/search.h"
#include "cli/report/attribute_value.h"
#include "cli/text/memory.h"
#include "toolkit/text/element.h"
#include "toolkit/text/glob.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

bool passes_name_test(const search *s, const h5q_visit *v) {
    const char *const *patterns = s->settings->names.items;
    for (size_t i = 0; i < s->settings->names.count; i++) {
        if (h5q_fits_glob(patterns[i], v->name)) return true;
        if (!strchr(patterns[i], '/')) continue;
        h5q_error error;
        if (h5q_path_fits_glob(patterns[i], v->escaped_path, h5q_clear(&error))) return true;
        if (!h5q_ok(&error)) out_of_memory();
    }
    return s->settings->names.count == 0;
}

static void report_lost(const search *s, const char *path, const char *name, const h5q_error *error) {
    h5q_textbuf whole = {0};
    h5q_text_printf(&whole, "%s@%s", path, name);
    report_error(s->reporter, h5q_text_string(&whole), error);
    h5q_text_free(&whole);
}

/* So that "2" finds the float that prints as "2.0", and "1e-5" the one that prints as "1e-05". */
static bool is_same_number(const char *a, const char *b) {
    char *end_a, *end_b;
    long double first = strtold(a, &end_a), second = strtold(b, &end_b);
    bool are_equal = first == second || (isnan(first) && isnan(second));
    return are_equal && end_a != a && end_b != b && !*end_a && !*end_b;
}

/* It leaves s->printer.error set if the value is lost. */
static bool value_fits(search *s, const h5q_object *attribute, const char *pattern) {
    const h5q_info *info = h5q_describe(attribute);
    h5q_json_printer *p = &s->printer;
    bool is_single = info->shape->elements == 1;
    p->out->size = 0;
    if (!(is_single ? append_attribute_element(p, attribute) : append_attribute_json(p, attribute)))
        return false;
    const char *value = h5q_text_string(p->out);
    if (h5q_fits_glob(pattern, value)) return true;
    if (is_single && h5q_is_boolean(info->type)) return strcasecmp(pattern, value) == 0;
    return is_single && h5q_is_numeric(info->type) && is_same_number(pattern, value);
}

/* `pattern` is NULL if any value will do. The attribute is noted if it passes and `is_noted` is not set. */
static bool attribute_passes(search *s, const h5q_list *list, size_t index, const char *pattern,
                             const char *path, bool *is_noted) {
    h5q_json_printer *p = &s->printer;
    const char *name = h5q_list_entry(list, index)->name;
    h5q_object *attribute = h5q_list_open(list, index, &p->error);
    bool passes = !pattern || (attribute && value_fits(s, attribute, pattern));
    if (passes && !*is_noted) {
        p->out->size = 0;
        bool is_whole = attribute && append_attribute_json(p, attribute);
        note_matched_attribute(s, name, is_whole ? h5q_text_string(p->out) : NULL);
        *is_noted = true;
    }
    if (p->error.code != H5Q_OK) report_lost(s, path, name, &p->error);
    h5q_close_object(attribute);
    return passes;
}

bool passes_attribute_tests(search *s, const h5q_object *object, const char *path) {
    const h5q_vector *tests = &s->settings->attributes;
    s->matched.size = 0;
    if (!tests->count) return true;
    if (!object) return false;
    h5q_error error;
    h5q_list *list = h5q_list_attributes(object, H5Q_BY_NAME, &error);
    if (!list) {
        report_error(s->reporter, path, &error);
        return false;
    }
    for (size_t i = 0; h5q_list_loss(list, i); i++) report_error(s->reporter, path, h5q_list_loss(list, i));

    size_t count = h5q_list_count(list);
    bool *noted = must_allocate(count, sizeof *noted);
    h5q_textbuf name = {0};
    bool passes = true;
    for (size_t t = 0; passes && t < tests->count; t++) {
        const char *test = ((const char *const *)tests->items)[t];
        size_t length = strcspn(test, "=");
        const char *pattern = test[length] ? test + length + 1 : NULL;
        name.size = 0;
        h5q_text_append(&name, test, length);
        passes = false;
        for (size_t i = 0; i < count; i++)
            if (h5q_fits_glob(h5q_text_string(&name), h5q_list_entry(list, i)->name))
                passes |= attribute_passes(s, list, i, pattern, path, &noted[i]);
    }
    h5q_text_free(&name);
    free(noted);
    h5q_close_list(list);
    return passes;
}
