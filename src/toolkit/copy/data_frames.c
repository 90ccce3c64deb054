#include "toolkit/copy/data_frames.h"

#include <stdlib.h>

/* NULL if the group has no such attribute of one string. */
static const char *read_text(const h5q_object *group, const char *name, h5q_arena *arena, h5q_error *err) {
    h5q_error cause;
    char *text = h5q_read_string_attribute(group, name, &cause);
    if (cause.code == H5Q_NOMEM) *err = cause;
    const char *kept = text ? h5q_arena_copy(arena, text, strlen(text), err) : NULL;
    free(text);
    return kept;
}

/* anndata stores an empty list as floats, so the type matters only if there are columns. */
static bool read_columns(const h5q_object *list, h5q_arena *arena, h5q_data_frame *frame, h5q_error *cause) {
    const h5q_info *info = h5q_describe(list);
    size_t count = info->shape->elements;
    if (count == 0) return true;
    h5q_text *texts = h5q_arena_array(arena, count, sizeof *texts, cause);
    frame->columns = texts ? h5q_arena_array(arena, count, sizeof *frame->columns, cause) : NULL;
    h5q_heap *heap = frame->columns ? h5q_open_heap(info->file, cause) : NULL;
    if (!heap) return false;
    h5q_destination into = {.size = sizeof into,
                            .buffer = texts,
                            .buffer_size = count * sizeof *texts,
                            .as = H5Q_TEXT,
                            .heap = heap};
    h5q_read_into(list, NULL, &into, cause);
    for (size_t i = 0; i < count && h5q_ok(cause); i++)
        frame->columns[i] = h5q_arena_copy(arena, texts[i].bytes, texts[i].length, cause);
    frame->column_count = count;
    h5q_close_heap(heap);
    return h5q_ok(cause);
}

bool h5q_read_data_frame(const h5q_object *group, h5q_arena *arena, h5q_data_frame *frame, h5q_error *err) {
    *frame = (h5q_data_frame){0};
    const char *encoding = read_text(group, "encoding-type", arena, err);
    if (!encoding || strcmp(encoding, "dataframe") != 0) return h5q_ok(err);
    frame->index = read_text(group, H5Q_INDEX_ATTRIBUTE, arena, err);
    h5q_error cause;
    h5q_object *list = h5q_open_attribute(group, H5Q_COLUMN_LIST, &cause);
    if (!list || !frame->index || !read_columns(list, arena, frame, &cause)) *frame = (h5q_data_frame){0};
    if (cause.code == H5Q_NOMEM) *err = cause;
    h5q_close_object(list);
    return h5q_ok(err);
}

static bool needs_all_its_links(const char *encoding) {
    static const char nullable[] = "nullable-";
    return strcmp(encoding, "categorical") == 0 || strcmp(encoding, "csr_matrix") == 0 ||
           strcmp(encoding, "csc_matrix") == 0 || strncmp(encoding, nullable, strlen(nullable)) == 0;
}

bool h5q_check_link_is_optional(const h5q_object *group, const char *name, h5q_error *err) {
    h5q_arena arena = {.budget = UINT64_MAX};
    const char *encoding = read_text(group, "encoding-type", &arena, err);
    bool is_frame = encoding && strcmp(encoding, "dataframe") == 0;
    const char *index = is_frame ? read_text(group, H5Q_INDEX_ATTRIBUTE, &arena, err) : NULL;
    if (index && strcmp(index, name) == 0)
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                      "it is the index of an AnnData data frame, which cannot be read without it");
    if (encoding && needs_all_its_links(encoding))
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                      "it is a part of an AnnData %s, which cannot be read without it; name its whole group",
                      encoding);
    h5q_arena_free(&arena);
    return h5q_ok(err);
}
