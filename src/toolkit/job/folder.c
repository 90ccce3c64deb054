#include "toolkit/job/folder.h"

#include "core/format/foreign.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

/* A folder that the walk has found. */
typedef struct {
    char *name;      /* from the top */
    char *real_path; /* without symbolic links */
    size_t parent;   /* the index of the folder that holds it; the top is at 0 */
} subfolder;

typedef struct {
    const char *top;
    h5q_wanted_files wanted;
    h5q_progress *progress;
    h5q_folder *found;
    h5q_vector subfolders;
    h5q_textbuf name, path; /* of the entry at hand: from the top, and with the top */
    h5q_error *err;
} folder_walk;

bool h5q_is_folder(const char *name) {
    struct stat status;
    return stat(name, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *h5q_join_path(h5q_textbuf *path, const char *folder, const char *name) {
    path->size = 0;
    h5q_text_add(path, folder);
    if (path->size && path->data[path->size - 1] != '/') h5q_text_char(path, '/');
    h5q_text_add(path, name);
    return h5q_text_string(path);
}

/* ---- Which files are wanted ---- */

static bool has_extension(const char *name, const char *const *extensions) {
    /* On other file systems, macOS keeps the attributes of NAME in a file called ._NAME. */
    if (strncmp(name, "._", 2) == 0) return false;
    const char *extension = strrchr(name, '.');
    for (; extension && *extensions; extensions++)
        if (strcasecmp(extension, *extensions) == 0) return true;
    return false;
}

static bool starts_like_data(const char *path) {
    char start[H5Q_FOREIGN_MAGIC_SIZE] = {0};
    FILE *file = fopen(path, "rb");
    if (!file) return false;
    bool is_data = fread(start, 1, sizeof start, file) && h5q_describe_foreign(start);
    fclose(file);
    return is_data;
}

/* The extension counts too, so that a file that is empty or destroyed gets an error and is not passed over.
 */
static bool is_wanted(const folder_walk *w, const char *name, bool is_regular) {
    static const char *const hdf5[] = {".h5", ".hdf5", ".he5", ".h5ad", ".nwb", ".nc4", NULL};
    static const char *const kindred[] = {".nc",  ".cdf", ".hdf",  ".hdf4", ".h4",
                                          ".mat", ".nxs", ".loom", NULL};
    bool wants_kindred = w->wanted == H5Q_DATA_FILES;
    if (has_extension(name, hdf5) || (wants_kindred && has_extension(name, kindred))) return true;
    if (!is_regular) return false;
    h5q_error error;
    h5q_file *file = h5q_open(w->path.data, NULL, &error);
    h5q_close(file);
    return file || error.code != H5Q_NOT_HDF5 || (wants_kindred && starts_like_data(w->path.data));
}

/* ---- The walk ---- */

static subfolder *subfolder_at(const folder_walk *w, size_t index) {
    return (subfolder *)w->subfolders.items + index;
}

/* The entry at hand could not be read, as errno says. */
static void note_fault(folder_walk *w) {
    h5q_error fault;
    h5q_set_system_error(h5q_clear(&fault), errno, H5Q_NO_ADDRESS);
    h5q_explain(&fault, "%s", w->path.data);
    h5q_vector_add(&w->found->faults, &fault, sizeof fault, w->err);
}

/* Whether the folder at `real_path` is, or holds, one on the way from the top to the folder at `index`. */
static bool leads_back(const folder_walk *w, const char *real_path, size_t index) {
    size_t length = strcmp(real_path, "/") == 0 ? 0 : strlen(real_path);
    for (;; index = subfolder_at(w, index)->parent) {
        const char *passed = subfolder_at(w, index)->real_path;
        if (strncmp(passed, real_path, length) == 0 && (!passed[length] || passed[length] == '/'))
            return true;
        if (index == 0) return false;
    }
}

static void add_subfolder(folder_walk *w, size_t parent) {
    subfolder s = {.real_path = realpath(w->path.data, NULL), .parent = parent};
    if (!s.real_path) {
        note_fault(w);
        return;
    }
    if (!w->subfolders.count || !leads_back(w, s.real_path, parent))
        s.name = h5q_format(w->err, "%s", w->name.data);
    if (s.name && h5q_vector_add(&w->subfolders, &s, sizeof s, w->err)) return;
    free(s.name);
    free(s.real_path);
}

/* Make the entry called `name` in the folder `within` the one at hand. */
static bool move_to(folder_walk *w, const char *within, const char *name) {
    h5q_join_path(&w->path, w->top, h5q_join_path(&w->name, within, name));
    return h5q_text_is_whole(&w->name, w->err) && h5q_text_is_whole(&w->path, w->err);
}

static void examine_entry(folder_walk *w, size_t parent, const char *name) {
    if (w->progress && !h5q_advance(w->progress, 0, w->err)) return;
    if (!move_to(w, subfolder_at(w, parent)->name, name)) return;
    /* A link that leads nowhere counts as a file. One whose target we may not look at could hide a folder. */
    struct stat status = {0};
    if (stat(w->path.data, &status) != 0 && errno != ENOENT && errno != ENOTDIR && errno != ELOOP) {
        note_fault(w);
    } else if (S_ISDIR(status.st_mode)) {
        add_subfolder(w, parent);
    } else if (is_wanted(w, name, S_ISREG(status.st_mode))) {
        char *copy = h5q_format(w->err, "%s", w->name.data);
        if (copy && !h5q_vector_add(&w->found->names, &copy, sizeof copy, w->err)) free(copy);
    } else {
        w->found->others++;
    }
}

static void list_subfolder(folder_walk *w, size_t index) {
    if (!move_to(w, "", subfolder_at(w, index)->name)) return;
    struct dirent **entries = NULL;
    int count = scandir(w->path.data, &entries, NULL, alphasort);
    if (count < 0) note_fault(w);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (h5q_ok(w->err) && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            examine_entry(w, index, name);
        free(entries[i]);
    }
    free(entries);
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bool h5q_list_folder(const char *path, h5q_wanted_files wanted, h5q_progress *progress, h5q_folder *folder,
                     h5q_error *err) {
    *folder = (h5q_folder){0};
    folder_walk w = {.top = path, .wanted = wanted, .progress = progress, .found = folder, .err = err};
    if (move_to(&w, "", "")) add_subfolder(&w, 0);
    for (size_t i = 0; i < w.subfolders.count && h5q_ok(err); i++) list_subfolder(&w, i);
    h5q_vector_sort(&folder->names, sizeof(char *), by_name);
    for (size_t i = 0; i < w.subfolders.count; i++) {
        free(subfolder_at(&w, i)->name);
        free(subfolder_at(&w, i)->real_path);
    }
    h5q_vector_free(&w.subfolders);
    h5q_text_free(&w.name);
    h5q_text_free(&w.path);
    return h5q_ok(err);
}

void h5q_free_folder(h5q_folder *folder) {
    for (size_t i = 0; i < folder->names.count; i++) free(((char **)folder->names.items)[i]);
    h5q_vector_free(&folder->names);
    h5q_vector_free(&folder->faults);
}

const char *h5q_folder_name(const h5q_folder *folder, size_t index) {
    return index < folder->names.count ? ((char **)folder->names.items)[index] : NULL;
}
