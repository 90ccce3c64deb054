#include "toolkit/decode/text_steps.h"

#include <iconv.h>
#include <string.h>

static bool run_utf8_step(const view_step *step, const void *in, void *out, uint8_t *missing, size_t count,
                          h5q_error *err) {
    const char *encoding = step->state;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "this system's iconv cannot read %s", encoding);
    memset(out, 0, count * step->to->size);
    for (size_t i = 0; i < count && h5q_ok(err); i++) {
        char *from = (char *)in + i * step->from->size;
        char *to = (char *)out + i * step->to->size;
        size_t left = step->from->size, room = step->to->size;
        if (!missing[i] && iconv(converter, &from, &left, &to, &room) == (size_t)-1)
            h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "its text is not valid %s", encoding);
    }
    iconv_close(converter);
    return h5q_ok(err);
}

bool h5q_add_utf8_step(data_view *view, const char *encoding, size_t unit, h5q_error *err) {
    size_t most_characters = unit == 1 ? view->type->size : view->type->size / 2;
    const h5q_type *type = h5q_new_text_type(view, most_characters * UTF8_FOR_UTF16_UNIT, err);
    if (type) h5q_view_add_step(view, (view_step){.run = run_utf8_step, .state = encoding, .to = type});
    return type != NULL;
}

typedef struct {
    const h5q_object *source;
    const char *const *marks;
    size_t count;
} text_markers;

static bool run_marker_step(const view_step *step, const void *in, void *out, uint8_t *missing, size_t count,
                            h5q_error *err) {
    const text_markers *m = step->state;
    size_t size = step->from->size;
    memcpy(out, in, count * size);
    h5q_heap *heap = h5q_open_heap(h5q_describe(m->source)->file, err);
    if (!heap) return false;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *element = (const uint8_t *)in + i * size;
        h5q_text text;
        /* A string that is lost is left for its reader to report. */
        if (missing[i] ||
            h5q_fetch_strings(heap, m->source, step->from, element, size, 1, &text, NULL) != H5Q_OK)
            continue;
        for (size_t k = 0; k < m->count; k++)
            missing[i] |= text.length == strlen(m->marks[k]) && strcmp(text.bytes, m->marks[k]) == 0;
    }
    h5q_close_heap(heap);
    return true;
}

bool h5q_add_text_marker_step(data_view *view, const char *const *marks, size_t count, h5q_error *err) {
    text_markers *m = h5q_view_allocate(view, 1, sizeof *m, err);
    if (!m) return false;
    *m = (text_markers){view->source, marks, count};
    view->may_be_missing = true;
    h5q_view_add_step(view, (view_step){.run = run_marker_step, .state = m, .to = view->type});
    return true;
}
