#include "core/model/path_names.h"

#include <string.h>

size_t h5q_first_name_length(const char *path) {
    size_t length = 0;
    while (path[length] && (path[length] != '/' || (length && path[length - 1] == '\\'))) length++;
    return length;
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
