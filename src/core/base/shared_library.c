#include "core/base/shared_library.h"

#include "core/base/lock.h"

#include <dlfcn.h>
#include <string.h>

static bool find_functions(const h5q_shared_library *library, void *handle) {
    for (size_t i = 0; library->names[i]; i++) {
        void *function = dlsym(handle, library->names[i]);
        if (!function) return false;
        memcpy((char *)library->pointers + i * sizeof function, &function, sizeof function);
    }
    return true;
}

static bool load(const h5q_shared_library *library, h5q_error *err) {
    void *handle = dlopen(library->file, RTLD_LAZY | RTLD_LOCAL);
    if (handle && find_functions(library, handle)) return true;
    h5q_set_error(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "%s", dlerror());
    if (handle) dlclose(handle);
    return false;
}

bool h5q_load_library(h5q_shared_library *library, h5q_error *err) {
    if (library->is_loaded) return true;
    h5q_take_lock(h5q_foreign_code_lock());
    bool is_loaded = library->is_loaded || load(library, err);
    library->is_loaded = is_loaded;
    h5q_drop_lock(h5q_foreign_code_lock());
    return is_loaded;
}
