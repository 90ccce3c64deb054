#include "cli/input/named.h"

#include "core/base/error.h"
#include "toolkit/text/suggestion.h"

#include <sys/stat.h>

static bool is_file_on_disk(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

h5q_object *open_named(h5q_file *file, const char *path, reporter *r) {
    h5q_error error;
    h5q_object *object = h5q_open_object(file, path, &error);
    if (object) return object;
    /* The command may have put a slash in front of what the user wrote. */
    if (error.code == H5Q_NOT_FOUND && (is_file_on_disk(path) || is_file_on_disk(path + (path[0] == '/')))) {
        h5q_error missing = error;
        h5q_set_error(
            h5q_clear(&error), H5Q_NOT_FOUND, H5Q_NO_ADDRESS,
            "%s; that is a file on disk, but one file is expected (two for diff), then a path in it",
            missing.what);
    }
    if (error.code == H5Q_NOT_FOUND) h5q_suggest_path(file, path, &error);
    report_error(r, path, &error);
    return NULL;
}

/* Names of both kinds may hold an @, so each is tried. */
h5q_object *open_attribute_at(h5q_file *file, const char *path, const char **name, h5q_error *error) {
    h5q_object *attribute = NULL;
    h5q_textbuf owner_path = {0};
    for (const char *at = strchr(path, '@'); at && !attribute; at = strchr(at + 1, '@')) {
        owner_path.size = 0;
        h5q_text_printf(&owner_path, "/%.*s", (int)(at - path), path);
        h5q_object *owner = h5q_open_object(file, h5q_text_string(&owner_path), NULL);
        *name = at + 1;
        if (owner) attribute = h5q_open_attribute(owner, *name, error);
        if (owner && !attribute && error->code == H5Q_NOT_FOUND) h5q_suggest_attribute(owner, *name, error);
        h5q_close_object(owner);
    }
    h5q_text_free(&owner_path);
    return attribute;
}

h5q_object *open_named_or_attribute(h5q_file *file, const char *path, reporter *r) {
    if (!strchr(path, '@')) return open_named(file, path, r);
    h5q_error error;
    h5q_object *object = h5q_open_object(file, path, NULL);
    const char *name;
    if (!object) object = open_attribute_at(file, path, &name, h5q_clear(&error));
    if (object) return object;
    if (h5q_ok(&error)) return open_named(file, path, r);
    report_error(r, path, &error);
    return NULL;
}
