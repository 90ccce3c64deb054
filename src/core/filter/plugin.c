#include "core/filter/plugin.h"

#include "core/base/lock.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILTER_PLUGIN = 0, CLASS_VERSION = 1, FLAG_OPTIONAL = 0x1, FLAG_REVERSE = 0x100 };

/* What a plugin says of itself: H5Z_class2_t. */
typedef struct {
    int version, id;
    unsigned has_encoder, has_decoder;
    const char *name;
    void (*can_apply)(void), (*set_local)(void);
    /* Returns the size of the result, or 0. It may replace the buffer, which is from malloc. */
    size_t (*filter)(unsigned flags, size_t value_count, const unsigned *values, size_t size,
                     size_t *capacity, void **buffer);
} plugin;

static atomic_bool is_searched;
static h5q_vector plugins; /* of plugin, in the order of the search */
static h5q_error first_failure;

static const plugin *plugin_in(void *library) {
    union {
        void *address;
        int (*type)(void);
        const plugin *(*info)(void);
    } get_type = {dlsym(library, "H5PLget_plugin_type")}, get_info = {dlsym(library, "H5PLget_plugin_info")};
    if (!get_type.address || !get_info.address || get_type.type() != FILTER_PLUGIN) return NULL;
    const plugin *found = get_info.info();
    return found && found->version == CLASS_VERSION && found->has_decoder && found->filter ? found : NULL;
}

static void load_file(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return;
    /* A symbol that was left to be resolved on first use would end the process if it is missing. */
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        h5q_set_error(&first_failure, H5Q_NO_FILTER, H5Q_NO_ADDRESS, "%s", dlerror());
        return;
    }
    const plugin *found = plugin_in(library);
    plugin *slot = found ? h5q_vector_push(&plugins, sizeof *slot, &first_failure) : NULL;
    if (slot)
        *slot = *found;
    else
        dlclose(library);
}

static int is_library(const struct dirent *entry) {
    return fnmatch("lib*.so*", entry->d_name, 0) == 0 || fnmatch("lib*.dylib", entry->d_name, 0) == 0;
}

static void load_folder(const char *folder) {
    struct dirent **entries;
    int count = scandir(folder, &entries, is_library, alphasort);
    if (count < 0) return;
    for (int i = 0; i < count; i++) {
        char *path = h5q_format(&first_failure, "%s/%s", folder, entries[i]->d_name);
        if (path) load_file(path);
        free(path);
        free(entries[i]);
    }
    free(entries);
}

static void search(void) {
    const char *path = getenv("HDF5_PLUGIN_PATH"), *preload = getenv("HDF5_PLUGIN_PRELOAD");
    bool is_disabled = preload && strcmp(preload, "::") == 0; /* libhdf5's way to turn plugins off */
    char *folders = path && !is_disabled ? h5q_format(&first_failure, "%s", path) : NULL, *rest;
    if (!folders) return;
    for (char *folder = strtok_r(folders, ":", &rest); folder; folder = strtok_r(NULL, ":", &rest))
        load_folder(folder);
    free(folders);
}

static void search_once(void) {
    if (is_searched) return;
    h5q_take_lock(h5q_foreign_code_lock());
    if (!is_searched) search();
    is_searched = true;
    h5q_drop_lock(h5q_foreign_code_lock());
}

static const plugin *find_plugin(unsigned id) {
    search_once();
    const plugin *all = plugins.items;
    for (size_t i = 0; i < plugins.count; i++)
        if ((unsigned)all[i].id == id) return &all[i];
    return NULL;
}

bool h5q_has_plugin(unsigned id) {
    return find_plugin(id) != NULL;
}

const char *h5q_plugin_failure(void) {
    search_once();
    return first_failure.what;
}

/* libhdf5's own default, and those of Debian's builds. */
const char h5q_usual_plugin_path[] =
    "/usr/local/hdf5/lib/plugin"
#ifdef H5Q_MULTIARCH
    ":/usr/lib/" H5Q_MULTIARCH "/hdf5/serial/plugins:/usr/lib/" H5Q_MULTIARCH "/hdf5/plugins"
#endif
    ;

void h5q_find_unsearched_folder(char *found, size_t size) {
    const char *searched = getenv("HDF5_PLUGIN_PATH");
    char folders[sizeof h5q_usual_plugin_path], *rest;
    memcpy(folders, h5q_usual_plugin_path, sizeof folders);
    found[0] = '\0';
    for (char *folder = strtok_r(folders, ":", &rest); folder; folder = strtok_r(NULL, ":", &rest)) {
        if (access(folder, X_OK) != 0 || (searched && strstr(searched, folder))) continue;
        snprintf(found, size, "%s", folder);
        return;
    }
}

static size_t call_plugin(const h5q_filter *filter, size_t size, void **buffer) {
    const plugin *found = find_plugin(filter->id);
    unsigned flags = FLAG_REVERSE | (filter->optional ? FLAG_OPTIONAL : 0);
    size_t capacity = size;
    /* Plugins are written for libhdf5, which never runs two calls at once. */
    h5q_take_lock(h5q_foreign_code_lock());
    size = found->filter(flags, filter->value_count, filter->values, size, &capacity, buffer);
    h5q_drop_lock(h5q_foreign_code_lock());
    return size;
}

static bool keep_result(h5q_stage *stage, const void *result, size_t size) {
    if (size == 0) return h5q_stage_reject(stage, "it could not decode the data");
    uint8_t *out = h5q_stage_output(stage, size);
    if (!out) return false;
    stage->bytes = (h5q_span){memcpy(out, result, size), size};
    return true;
}

bool h5q_decode_with_plugin(h5q_stage *stage) {
    void *buffer = h5q_alloc(stage->bytes.size, stage->err);
    if (!buffer) return false;
    memcpy(buffer, stage->bytes.data, stage->bytes.size);
    size_t size = call_plugin(stage->filter, stage->bytes.size, &buffer);
    bool decoded = keep_result(stage, buffer, size);
    free(buffer);
    return decoded;
}
