#include "zarr_chunks.h"

#include <string.h>

typedef struct {
    size_t key; /* where it starts in the texts */
    uint64_t offset, size;
} place;

static bool keep_text(zarr_chunks *chunks, const char *text) {
    h5q_vector *texts = &chunks->texts;
    size_t size = strlen(text) + 1;
    while (texts->capacity - texts->count < size)
        if (!h5q_vector_grow(texts, 1, &chunks->error)) return false;
    memcpy((char *)texts->items + texts->count, text, size);
    texts->count += size;
    return true;
}

bool keep_zarr_chunk(zarr_chunks *chunks, const h5q_zarr_chunk *chunk) {
    if (chunks->texts.count == 0 && !keep_text(chunks, chunk->url)) return false;
    place found = {chunks->texts.count, chunk->offset, chunk->size};
    return keep_text(chunks, chunk->key) &&
           h5q_vector_add(&chunks->places, &found, sizeof found, &chunks->error);
}

/* A byte that is no UTF-8 is spelt as in the JSON. */
static PyObject *text_at(const zarr_chunks *chunks, size_t start) {
    const char *text = (const char *)chunks->texts.items + start;
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape");
}

static bool add_places(const zarr_chunks *chunks, PyObject *references) {
    PyObject *url = text_at(chunks, 0);
    bool is_whole = url != NULL;
    const place *places = chunks->places.items;
    for (size_t i = 0; is_whole && i < chunks->places.count; i++) {
        PyObject *key = text_at(chunks, places[i].key);
        PyObject *value = key ? Py_BuildValue("[OKK]", url, (unsigned long long)places[i].offset,
                                              (unsigned long long)places[i].size)
                              : NULL;
        is_whole = value && PyDict_SetItem(references, key, value) == 0;
        Py_XDECREF(key);
        Py_XDECREF(value);
    }
    Py_XDECREF(url);
    return is_whole;
}

PyObject *describe_zarr_chunks(const zarr_chunks *chunks) {
    PyObject *references = PyDict_New();
    /* Each chunk becomes a list, and looking for cycles among those would take longer than all the rest. */
    int was_collecting = PyGC_Disable();
    if (references && chunks->places.count && !add_places(chunks, references)) Py_CLEAR(references);
    if (was_collecting) PyGC_Enable();
    return references;
}

void free_zarr_chunks(zarr_chunks *chunks) {
    h5q_vector_free(&chunks->places);
    h5q_vector_free(&chunks->texts);
}
