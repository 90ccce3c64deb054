#include "core/model/path_names.h"

#include "core/base/memory.h"

#include <string.h>

size_t h5q_first_name_length(const char *path) {
    size_t length = 0;
    while (path[length] && (path[length] != '/' || (length && path[length - 1] == '\\'))) length++;
    return length;
}

const char *h5q_last_name(const char *path) {
    for (size_t length; path[length = h5q_first_name_length(path)];) path += length + 1;
    return path;
}

char *h5q_member_path(const char *group_path, const char *name, h5q_error *err) {
    size_t start = strcmp(group_path, "/") == 0 ? 0 : strlen(group_path);
    char *path = h5q_alloc_zeroed(start + h5q_spell_name(name, true, NULL) + sizeof "/", 1, err);
    if (!path) return NULL;
    memcpy(path, group_path, start); // NOLINT(bugprone-not-null-terminated-result)
    path[start] = '/';
    h5q_spell_name(name, true, path + start + 1);
    return path;
}

size_t h5q_spell_name(const char *name, bool escapes, char *out) {
    size_t length = 0;
    if (!escapes) {
        length = strlen(name);
        if (out) memcpy(out, name, length);
        return length;
    }
    for (; *name; name++) {
        if (*name == '/') {
            if (out) out[length] = '\\';
            length++;
        }
        if (out) out[length] = *name;
        length++;
    }
    return length;
}

void h5q_unescape_name(char *name) {
    char *out = name;
    for (; *name; name++)
        if (name[0] != '\\' || name[1] != '/') *out++ = *name;
    *out = '\0';
}
