#include "cli/input/folder.h"

#include "cli/report/report.h"
#include "cli/text/memory.h"

bool is_folder(const char *name) {
    return strcmp(name, "-") != 0 && h5q_is_folder(name);
}

h5q_folder list_hdf5_files(const char *path) {
    h5q_folder folder;
    h5q_error error;
    if (!h5q_list_folder(path, H5Q_HDF5_FILES, NULL, &folder, h5q_clear(&error))) out_of_memory();
    const h5q_error *faults = folder.faults.items;
    for (size_t i = 0; i < folder.faults.count; i++) complain("%s", faults[i].what);
    return folder;
}
