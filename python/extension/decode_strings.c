/* Decoding an array of byte strings, for `asstr`. */
#include "decode_strings.h"

#include <string.h>

typedef struct {
    const char *encoding, *errors;
    PyObject *(*decode)(const char *, Py_ssize_t, const char *); /* spares looking the encoding up; or NULL */
} decoding;

static PyObject *decode_item(const char *item, size_t size, bool is_object, const decoding *how) {
    Py_ssize_t length = (Py_ssize_t)size;
    if (is_object) {
        PyObject *bytes;
        char *text;
        memcpy(&bytes, item, sizeof(PyObject *));
        if (PyBytes_AsStringAndSize(bytes, &text, &length) < 0) return NULL;
        item = text;
    } else {
        while (length && item[length - 1] == '\0') length--;
    }
    return how->decode ? how->decode(item, length, how->errors)
                       : PyUnicode_Decode(item, length, how->encoding, how->errors);
}

PyObject *decode_strings(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Py_buffer stored, out;
    int are_objects;
    decoding how = {0};
    if (!PyArg_ParseTuple(arguments, "y*pw*ss", &stored, &are_objects, &out, &how.encoding, &how.errors))
        return NULL;
    if (strcmp(how.encoding, "utf-8") == 0) how.decode = PyUnicode_DecodeUTF8;
    if (strcmp(how.encoding, "ascii") == 0) how.decode = PyUnicode_DecodeASCII;
    PyObject **strings = out.buf;
    size_t count = (size_t)out.len / sizeof(PyObject *), size = count ? (size_t)stored.len / count : 0;
    for (size_t i = 0; i < count; i++) {
        PyObject *string = decode_item((const char *)stored.buf + i * size, size, are_objects, &how);
        if (!string) break;
        Py_XDECREF(strings[i]);
        strings[i] = string;
    }
    PyBuffer_Release(&stored);
    PyBuffer_Release(&out);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}
