/* --fields. The choice is a compound type of the same size with fewer members, so no writer knows of it. */
#include "cli/commands/export/job.h"
#include "cli/text/memory.h"
#include "toolkit/decode/annotations.h"
#include "toolkit/text/element.h"
#include "toolkit/text/suggestion.h"
#include "toolkit/text/type_summary.h"

#include <stdlib.h>

static bool refuse_field(const export_job *job, const export_input *input, const char *list) {
    const h5q_type *type = input->view->type;
    h5q_textbuf known = {0};
    if (type->type_class == H5Q_COMPOUND) {
        for (size_t i = 0; i < type->member_count; i++)
            h5q_text_printf(&known, "%s%s", i ? ", " : "", type->members[i].name);
        refuse(job, input, "has no field '%.*s'; expected one of %s", (int)strcspn(list, ","), list,
               h5q_text_string(&known));
    } else {
        h5q_append_brief_type(&known, type);
        refuse(job, input, "has the type %s; --fields expects a compound", h5q_text_string(&known));
    }
    h5q_text_free(&known);
    return false;
}

static bool add_field(const export_job *job, export_input *input, h5q_member field) {
    size_t count = input->narrowed->member_count++;
    input->narrowed->members = input->chosen = must_reallocate(input->chosen, count + 1, sizeof field);
    input->chosen[count] = field;
    input->narrowed->indirect |= field.type->indirect;
    for (size_t i = 0; i < count; i++)
        if (strcmp(input->chosen[i].name, field.name) == 0)
            return refuse(job, input, "--fields names '%s' twice", field.name);
    return true;
}

bool choose_fields(const export_job *job, export_input *input) {
    input->type = input->narrowed = must_allocate(1, sizeof *input->narrowed);
    *input->narrowed = *input->view->type;
    input->narrowed->member_count = 0;
    input->narrowed->indirect = false;
    for (const char *list = job->settings->fields;; list++) {
        h5q_member field;
        size_t length = h5q_match_member(input->view->type, list, &field);
        if (!length) return refuse_field(job, input, list);
        field.name = memcpy(must_allocate(length + 1, 1), list, length);
        if (!add_field(job, input, field)) return false;
        list += length;
        if (!*list) return true;
    }
}

/* As with members, the longest name that `list` starts with wins. SIZE_MAX if there is none. */
static size_t match_column(const data_view *table, const char *list, size_t *length) {
    size_t found = SIZE_MAX;
    *length = 0;
    for (size_t i = 0; i < table->member_count; i++) {
        size_t own = strlen(table->member_names[i]);
        if (own <= *length || strncmp(list, table->member_names[i], own) != 0) continue;
        if (list[own] && list[own] != ',') continue;
        found = i;
        *length = own;
    }
    return found;
}

static bool refuse_column(const export_job *job, const char *list) {
    const data_view *table = job->table.view;
    h5q_textbuf known = {0};
    for (size_t i = 0; i < table->member_count; i++)
        h5q_text_printf(&known, "%s%s", i ? ", " : "", table->member_names[i]);
    refuse(job, &job->table, "has no column '%.*s'; expected one of %s", (int)strcspn(list, ","), list,
           h5q_text_string(&known));
    h5q_text_free(&known);
    return false;
}

bool choose_columns(const export_job *job, size_t *order, size_t *count) {
    const data_view *table = job->table.view;
    size_t index_count = !table->lacks_index;
    *count = index_count;
    for (const char *list = job->settings->fields;; list++) {
        size_t length, index = match_column(table, list, &length);
        if (index == SIZE_MAX) return refuse_column(job, list);
        for (size_t i = index_count; i < *count; i++)
            if (order[i] == index)
                return refuse(job, &job->table, "--fields names '%s' twice", table->member_names[index]);
        if (index >= index_count) order[(*count)++] = index;
        list += length;
        if (!*list) return true;
    }
}

static bool refuse_annotation(const export_job *job, const export_input *matrix, annotation_list all,
                              const char *name) {
    h5q_error error;
    h5q_set_error(h5q_clear(&error), H5Q_INVALID, H5Q_NO_ADDRESS,
                  "no table of its rows or columns has a column '%s'", name);
    h5q_nearest_name nearest = h5q_seek_name(name);
    for (size_t i = 0; i < all.count; i++) h5q_consider_name(&nearest, all.items[i].name);
    h5q_suggest_nearest(&nearest, &error);
    return refuse(job, matrix, "%s", error.what);
}

/* Here too a name may hold commas, so the longest that `list` starts with is tried first. */
static const view_coordinate *match_annotation(const export_job *job, const export_input *matrix,
                                               annotation_list all, const char *list, size_t *length) {
    h5q_error error;
    char *name = memcpy(must_allocate(strlen(list) + 1, 1), list, strlen(list) + 1), *comma;
    const view_coordinate *found;
    while (!(found = h5q_find_annotation(matrix->view, all, name, h5q_clear(&error))) && h5q_ok(&error) &&
           (comma = strrchr(name, ',')))
        *comma = '\0';
    if (!h5q_ok(&error))
        refuse(job, matrix, "--fields %s: %s", name, error.what);
    else if (!found)
        refuse_annotation(job, matrix, all, name);
    *length = strlen(name);
    free(name);
    return found;
}

bool choose_annotations(export_job *job, const export_input *matrix) {
    if (!job->is_sheet || job->input_count > 1)
        return refuse(job, matrix, "--fields puts columns beside one matrix, in CSV or TSV only");
    h5q_error error;
    annotation_list all;
    if (!h5q_list_annotations(matrix->view, &job->decoding->arena, &all, h5q_clear(&error))) out_of_memory();
    for (const char *list = job->settings->fields;; list++) {
        size_t length;
        const view_coordinate *column = match_annotation(job, matrix, all, list, &length);
        if (!column) return false;
        *(view_coordinate *)must_push(&job->annotations, sizeof *column) = *column;
        list += length;
        if (!*list) return true;
    }
}
