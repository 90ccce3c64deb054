#include "links.h"

#include "change.h"
#include "h5quill_toolkit.h"
#include "names.h"

#include <stdlib.h>
#include <string.h>

/* As in h5py, the names of open objects follow a link that moves from `path` to `new_path`. If that is NULL,
 * the link is gone, and each of those objects looks for another name when it is asked for one. */
static void rename_nodes(const node *group, const char *path, const char *new_path) {
    char *old_name = join_path(group->path, path);
    char *new_name = new_path ? join_path(group->path, new_path) : NULL;
    size_t length = old_name ? strlen(old_name) : 0;
    for (node *n = group->file->nodes; old_name && n; n = n->next) {
        if (!n->path || strncmp(n->path, old_name, length) != 0 ||
            (n->path[length] && n->path[length] != '/') ||
            h5q_describe(n->object)->file != group->file->handle)
            continue;
        char *renamed = new_name ? join_path(new_name, n->path + length + (n->path[length] == '/')) : NULL;
        free(n->path);
        n->path = renamed;
    }
    free(old_name);
    free(new_name);
}

PyObject *make_link(node *group, PyObject *arguments) {
    PyObject *name, *refusal;
    int kind;
    unsigned long long address = 0;
    h5q_entry entry = {0};
    if (!PyArg_ParseTuple(arguments, "OOi|Kyy", &name, &refusal, &kind, &address, &entry.target,
                          &entry.target_file))
        return NULL;
    entry.name = encode_new_name(name);
    entry.link = (h5q_link)kind;
    entry.address = address;
    if (!entry.name || !begin_change(group, refusal)) return NULL;
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_make_link(group->object, &(h5q_new_link){.size = sizeof(h5q_new_link), .entry = &entry}, &error);
    PyEval_RestoreThread(thread);
    return none_if(end_change(group, entry.name, &error, refusal));
}

PyObject *move_link(node *group, PyObject *arguments) {
    PyObject *name, *new_name;
    if (!PyArg_ParseTuple(arguments, "OO", &name, &new_name)) return NULL;
    const char *path = encode_new_name(name), *new_path = path ? encode_new_name(new_name) : NULL;
    if (!new_path || !begin_change(group, PyExc_ValueError)) return NULL;
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_status status = h5q_move(group->object, path, new_path, &error);
    PyEval_RestoreThread(thread);
    if (status == H5Q_OK) rename_nodes(group, path, new_path);
    return none_if(end_change(group, path, &error, PyExc_ValueError));
}

PyObject *remove_link(node *group, PyObject *name) {
    const char *path = encode_new_name(name);
    if (!path || !begin_change(group, PyExc_KeyError)) return NULL;
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_status status = h5q_unlink(group->object, path, &error);
    PyEval_RestoreThread(thread);
    if (status == H5Q_OK) rename_nodes(group, path, NULL);
    return none_if(end_change(group, path, &error, PyExc_KeyError));
}

PyObject *copy_object(node *group, PyObject *arguments) {
    node *source;
    PyObject *name;
    int is_shallow, expands_soft, expands_external, expands_references, omits_attributes;
    if (!PyArg_ParseTuple(arguments, "O!Oppppp", node_type, &source, &name, &is_shallow, &expands_soft,
                          &expands_external, &expands_references, &omits_attributes))
        return NULL;
    const char *path = encode_new_name(name);
    if (!path || !pin_node(source, PyExc_ValueError)) return NULL;
    if (!begin_change(group, PyExc_RuntimeError)) return unpin_node(source, NULL);
    bool is_same_file = h5q_describe(source->object)->file == h5q_describe(group->object)->file;
    h5q_outer_references references = is_same_file ? H5Q_KEEP_OUTER_REFERENCES : H5Q_DROP_OUTER_REFERENCES;
    h5q_copy_options options = {.size = sizeof options,
                                .is_shallow = is_shallow,
                                .omits_attributes = omits_attributes,
                                .expands_soft_links = expands_soft,
                                .expands_external_links = expands_external,
                                .references = expands_references ? H5Q_COPY_OUTER_TARGETS : references};
    h5q_error error;
    PyThreadState *thread = PyEval_SaveThread();
    h5q_copy_object(source->object, group->object, path, &options, &error);
    PyEval_RestoreThread(thread);
    return unpin_node(source, none_if(end_change(group, path, &error, PyExc_RuntimeError)));
}
