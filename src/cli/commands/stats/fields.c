#include "cli/commands/stats/fields.h"

#include "cli/text/memory.h"
#include "toolkit/text/element.h"

#include <stdlib.h>

/* A stretch of the option's value. */
typedef struct {
    const char *name;
    size_t length;
} field;

/* Append the name of each column, or the dotted name of each member that holds a number, and a NUL after
 * each. */
static void list_fields(const data_view *start, h5q_textbuf *names) {
    for (size_t i = 0; start->kind == VIEW_TABLE && i < start->member_count; i++)
        h5q_text_append(names, start->member_names[i], strlen(start->member_names[i]) + 1);
    if (start->kind != VIEW_ARRAY) return;
    h5q_compiled_type *compiled = must_compile(start->type);
    for (size_t i = 0; i < compiled->leaf_count; i++) {
        if (!(compiled->leaves[i]->holds & H5Q_QUANTITIES)) continue;
        h5q_textbuf name = {0};
        h5q_append_part_path(&name, compiled->leaves[i]);
        if (name.size) h5q_text_append(names, h5q_text_string(&name), name.size + 1);
        h5q_text_free(&name);
    }
    free(compiled);
}

/* How much of `list` names this field or a compound around it. Names may hold commas and dots themselves, so
 * the list cannot be split first. */
static size_t matching_length(const char *list, const char *name) {
    size_t longest = 0;
    for (size_t n = 1; list[n - 1] && list[n - 1] == name[n - 1]; n++)
        if ((!name[n] || name[n] == '.') && (!list[n] || list[n] == ',')) longest = n;
    return longest;
}

static void refuse_field(const char *list, const data_view *start, const reporter *r,
                         const h5q_textbuf *names) {
    h5q_textbuf known = {0};
    for (size_t at = 0; at < names->size; at += strlen(names->data + at) + 1)
        h5q_text_printf(&known, "%s%s", at ? ", " : "", names->data + at);
    if (known.size)
        complain("%s: %s: has no field '%.*s' to sum up; expected one of %s", r->file, start->path,
                 (int)strcspn(list, ","), list, h5q_text_string(&known));
    else
        complain("%s: %s: --fields expects the PATH of a compound or a table", r->file, start->path);
    h5q_text_free(&known);
}

bool choose_summed_fields(const char *list, const data_view *start, const reporter *r, h5q_vector *chosen) {
    h5q_textbuf names = {0};
    list_fields(start, &names);
    field next;
    do {
        next = (field){list, 0};
        for (size_t at = 0; at < names.size; at += strlen(names.data + at) + 1) {
            size_t length = matching_length(list, names.data + at);
            if (length > next.length) next.length = length;
        }
        *(field *)must_push(chosen, sizeof next) = next;
        list += next.length;
    } while (next.length && *list++);
    if (!next.length) refuse_field(next.name, start, r, &names);
    h5q_text_free(&names);
    return next.length > 0;
}

bool is_chosen_field(const h5q_vector *chosen, const char *name) {
    const field *fields = chosen->items;
    for (size_t i = 0; i < chosen->count; i++) {
        size_t n = fields[i].length;
        if (strncmp(name, fields[i].name, n) == 0 && (!name[n] || name[n] == '.')) return true;
    }
    return false;
}
