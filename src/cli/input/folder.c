#include "cli/input/folder.h"

#include "cli/report/report.h"
#include "cli/text/memory.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

bool is_folder(const char *name) {
    struct stat status;
    return strcmp(name, "-") != 0 && stat(name, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *join_path(h5q_textbuf *path, const char *folder, const char *name) {
    path->size = 0;
    h5q_text_add(path, folder);
    if (path->size && path->data[path->size - 1] != '/') h5q_text_char(path, '/');
    h5q_text_add(path, name);
    return h5q_text_string(path);
}

/* A file with such a name that is empty or destroyed must get an error, and not be passed over. */
static bool is_named_like_hdf5(const char *name) {
    static const char *const extensions[] = {".h5", ".hdf5", ".he5", ".h5ad", ".nwb", ".nc4"};
    /* On other file systems, macOS keeps the attributes of NAME in a file called ._NAME. */
    if (strncmp(name, "._", 2) == 0) return false;
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < sizeof extensions / sizeof *extensions; i++)
        if (strcasecmp(extension, extensions[i]) == 0) return true;
    return false;
}

static bool may_be_hdf5(const char *path) {
    h5q_error error;
    h5q_file *file = h5q_open(path, NULL, &error);
    h5q_close(file);
    return file || error.code != H5Q_NOT_HDF5;
}

static void add_name(h5q_vector *names, const char *name) {
    char *copy = strdup(name);
    if (!copy) out_of_memory();
    *(char **)must_push(names, sizeof copy) = copy;
}

static void free_names(h5q_vector *names) {
    for (size_t i = 0; i < names->count; i++) free(((char **)names->items)[i]);
    h5q_vector_free(names);
}

static void note_failure(folder_listing *listing, const char *path) {
    complain("%s: %s", path, strerror(errno));
    listing->is_whole = false;
}

/* `inner` is a path from `top`. The folders in it are added to `folders`. */
static void list_one_folder(folder_listing *listing, const char *top, const char *inner,
                            h5q_vector *folders) {
    h5q_textbuf name = {0}, path = {0};
    struct dirent **entries = NULL;
    int count = scandir(join_path(&path, top, inner), &entries, NULL, alphasort);
    if (count < 0) note_failure(listing, path.data);
    for (int i = 0; i < count; i++) {
        const char *last = entries[i]->d_name;
        if (strcmp(last, ".") == 0 || strcmp(last, "..") == 0) continue;
        join_path(&path, top, join_path(&name, inner, last));
        struct stat status;
        if (lstat(path.data, &status) != 0) {
            note_failure(listing, path.data);
        } else if (S_ISDIR(status.st_mode)) {
            add_name(folders, name.data);
        } else if (!is_folder(path.data)) {
            bool is_file = stat(path.data, &status) == 0 && S_ISREG(status.st_mode);
            if (is_named_like_hdf5(last) || (is_file && may_be_hdf5(path.data)))
                add_name(&listing->names, name.data);
            else
                listing->others++;
        }
    }
    for (int i = 0; i < count; i++) free(entries[i]);
    free(entries);
    h5q_text_free(&name);
    h5q_text_free(&path);
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

folder_listing list_hdf5_files(const char *folder) {
    folder_listing listing = {.is_whole = true};
    h5q_vector folders = {0};
    add_name(&folders, "");
    for (size_t i = 0; i < folders.count; i++)
        list_one_folder(&listing, folder, ((char **)folders.items)[i], &folders);
    free_names(&folders);
    h5q_vector_sort(&listing.names, sizeof(char *), by_name);
    return listing;
}

void free_folder_listing(folder_listing *listing) {
    free_names(&listing->names);
}

const char *listed_name(const folder_listing *listing, size_t index) {
    return index < listing->names.count ? ((char **)listing->names.items)[index] : NULL;
}
