#include "toolkit/recover/remarks.h"

static bool repeats_last(const h5q_remarks *remarks, const char *path, const char *state) {
    if (!remarks->list.count) return false;
    const h5q_remark *last = (const h5q_remark *)remarks->list.items + remarks->list.count - 1;
    return path && last->path && strcmp(path, last->path) == 0 && strcmp(state, last->state) == 0;
}

void h5q_add_remark(h5q_remarks *remarks, const char *path, h5q_textbuf *state, bool is_loss,
                    h5q_error *err) {
    remarks->has_loss |= is_loss;
    remarks->strings.budget = UINT64_MAX;
    const char *words = h5q_text_string(state);
    if (h5q_text_is_whole(state, err) && !repeats_last(remarks, path, words)) {
        h5q_remark remark = {.state = h5q_arena_copy(&remarks->strings, words, state->size, err),
                             .is_loss = is_loss};
        if (path) remark.path = h5q_arena_copy(&remarks->strings, path, strlen(path), err);
        if (h5q_ok(err)) h5q_vector_add(&remarks->list, &remark, sizeof remark, err);
    }
    h5q_text_free(state);
}

void h5q_free_remarks(h5q_remarks *remarks) {
    h5q_vector_free(&remarks->list);
    h5q_arena_free(&remarks->strings);
    remarks->has_loss = false;
}

void h5q_write_remarks(h5q_json *json, const h5q_remarks *remarks, bool flags_losses) {
    h5q_json_open(json, "summary", '[');
    for (size_t i = 0; i < remarks->list.count; i++) {
        const h5q_remark *remark = (const h5q_remark *)remarks->list.items + i;
        h5q_json_open(json, NULL, '{');
        h5q_json_string(json, "path", remark->path);
        h5q_json_string(json, "state", remark->state);
        if (flags_losses) h5q_json_bool(json, "loss", remark->is_loss);
        h5q_json_close(json, '}');
    }
    h5q_json_close(json, ']');
}
