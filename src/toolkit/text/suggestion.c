#include "toolkit/text/suggestion.h"

#include "core/base/checked.h"
#include "core/model/path_names.h"
#include "toolkit/text/reference_text.h"

#include <ctype.h>
#include <stdio.h>

size_t h5q_edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
    if (a_size > H5Q_LONGEST_COMPARED || b_size > H5Q_LONGEST_COMPARED) return SIZE_MAX;
    size_t row[H5Q_LONGEST_COMPARED + 1];
    for (size_t j = 0; j <= b_size; j++) row[j] = j;
    for (size_t i = 0; i < a_size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_size; j++) {
            size_t change = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
            diagonal = row[j + 1];
            row[j + 1] = h5q_min(change, h5q_min(row[j], row[j + 1]) + 1);
        }
    }
    return row[b_size];
}

/* NULL if no name is near. `list` may be NULL. */
static const char *nearest_name(const h5q_list *list, const char *wanted, size_t size) {
    const char *nearest = NULL;
    size_t too_far = h5q_max(2, size / 2) + 1;
    for (size_t i = 0; list && i < h5q_list_count(list); i++) {
        const char *name = h5q_list_entry(list, i)->name;
        if (strlen(name) == size && memcmp(name, wanted, size) == 0) return name;
        size_t distance = h5q_edit_distance(wanted, size, name, strlen(name));
        if (distance < too_far) nearest = name, too_far = distance;
    }
    return nearest;
}

/* The longest name with a slash in it that `path` starts with, as it would if the escape were forgotten. */
static const char *name_with_slash(const h5q_list *links, const char *path) {
    const char *longest = NULL;
    for (size_t i = 0; links && i < h5q_list_count(links); i++) {
        const char *name = h5q_list_entry(links, i)->name;
        size_t size = strlen(name);
        if (strchr(name, '/') && strncmp(path, name, size) == 0 && (!path[size] || path[size] == '/'))
            longest = name; /* by name, it comes after any shorter one */
    }
    return longest;
}

/* The link that the start of `path` most likely means, or NULL, and how many bytes stand for it. */
static const char *likeliest_link(const h5q_list *links, const char *path, size_t *size) {
    const char *name = name_with_slash(links, path);
    if (name) {
        *size = strlen(name);
        return name;
    }
    *size = strcspn(path, "/");
    name = nearest_name(links, path, *size);
    size_t escaped_size = h5q_first_name_length(path);
    if (escaped_size == *size || (name && strlen(name) == *size && memcmp(name, path, *size) == 0))
        return name;
    *size = escaped_size;
    return nearest_name(links, path, *size);
}

void h5q_add_suggestion(h5q_error *error, const char *name) {
    size_t used = strlen(error->what);
    snprintf(error->what + used, sizeof error->what - used, "; did you mean '%s'?", name);
    error->offset = H5Q_NO_ADDRESS;
}

/* Labels such as the names of genes are short and many, so a near one must be nearer than for a path. */
h5q_nearest_name h5q_seek_name(const char *wanted) {
    size_t size = strlen(wanted);
    return (h5q_nearest_name){.wanted = wanted, .too_far = h5q_min(size, 3 + size / 6)};
}

void h5q_consider_name(h5q_nearest_name *nearest, const char *name) {
    size_t size = strlen(name), wanted_size = strlen(nearest->wanted);
    if (h5q_max(size, wanted_size) - h5q_min(size, wanted_size) >= nearest->too_far) return;
    size_t distance = h5q_edit_distance(nearest->wanted, wanted_size, name, size);
    if (distance >= nearest->too_far) return;
    nearest->too_far = distance;
    memcpy(nearest->name, name, size + 1);
}

bool h5q_suggest_nearest(const h5q_nearest_name *nearest, h5q_error *error) {
    if (*nearest->name) h5q_add_suggestion(error, nearest->name);
    return *nearest->name;
}

void h5q_suggest_path(h5q_file *file, const char *path, h5q_error *error) {
    h5q_textbuf nearest = {0};
    bool is_found = true, differs = false;
    for (size_t size; is_found && *(path += strspn(path, "/")); path += size) {
        size = strcspn(path, "/");
        if (size == 1 && *path == '.') continue;
        h5q_object *group = h5q_open_object(file, nearest.size ? h5q_text_string(&nearest) : "/", NULL);
        h5q_list *links = group ? h5q_list_links(group, H5Q_BY_NAME, NULL) : NULL;
        const char *name = likeliest_link(links, path, &size);
        is_found = name;
        if (name) {
            size_t start = nearest.size + 1;
            h5q_extend_path(&nearest, name);
            is_found = !nearest.has_failed;
            differs |=
                !is_found || nearest.size - start != size || memcmp(nearest.data + start, path, size) != 0;
        }
        h5q_close_list(links);
        h5q_close_object(group);
    }
    if (is_found && differs) h5q_add_suggestion(error, h5q_text_string(&nearest));
    h5q_text_free(&nearest);
}

void h5q_suggest_attribute(const h5q_object *owner, const char *name, h5q_error *error) {
    h5q_list *attributes = h5q_list_attributes(owner, H5Q_BY_NAME, NULL);
    const char *nearest = nearest_name(attributes, name, strlen(name));
    if (nearest) h5q_add_suggestion(error, nearest);
    h5q_close_list(attributes);
}
