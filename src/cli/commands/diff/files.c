#include "cli/commands/diff/files.h"

#include "cli/input/folder.h"
#include "cli/input/named.h"
#include "cli/input/open.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

bool compare_files(const diff_request *request, const char *const names[2], findings *f) {
    reporter reporters[2] = {{.file = names[0]}, {.file = names[1]}};
    h5q_file *files[2];
    h5q_object *starts[2];
    for (int side = 0; side < 2; side++) {
        files[side] = open_input(&reporters[side], &request->open);
        starts[side] = files[side] ? open_named(files[side], request->paths[side], &reporters[side]) : NULL;
        f->files[side] = reporters[side].file;
    }
    if (starts[0] && starts[1]) {
        begin_findings(f);
        compare_trees(&request->rules, starts, request->paths, reporters, f);
    }
    bool is_complete = true;
    for (int side = 0; side < 2; side++) {
        /* Stand-ins for missing values tell nothing about the values themselves. */
        is_complete &= !reporters[side].failed && !reporters[side].has_stand_ins;
        h5q_close_object(starts[side]);
        close_input(&reporters[side], files[side]);
    }
    return is_complete;
}

/* A file that is there but is not HDF5, or that cannot be looked at, gets its error on opening. */
static bool is_absent(const char *path) {
    struct stat status;
    return lstat(path, &status) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

static bool compare_namesakes(const diff_request *request, const char *const folders[2], const char *name,
                              findings *f) {
    h5q_textbuf paths[2] = {{0}};
    const char *names[2], *kinds[2];
    for (int side = 0; side < 2; side++) {
        names[side] = h5q_join_path(&paths[side], folders[side], name);
        kinds[side] = is_absent(names[side]) ? NULL : "file";
    }
    f->file_in_folder = name;
    bool is_complete = true;
    if (!kinds[0] == !kinds[1])
        is_complete = compare_files(request, names, f);
    else
        print_file_difference(f, folders, kinds);
    f->file_in_folder = NULL;
    for (int side = 0; side < 2; side++) h5q_text_free(&paths[side]);
    return is_complete;
}

bool compare_folders(const diff_request *request, const char *const folders[2], findings *f) {
    h5q_folder lists[2];
    bool is_complete = true;
    for (int side = 0; side < 2; side++) {
        lists[side] = list_hdf5_files(folders[side]);
        is_complete &= !lists[side].faults.count;
    }
    uint64_t others = lists[0].others + lists[1].others;
    if (!lists[0].names.count && !lists[1].names.count) {
        complain("neither %s nor %s holds an HDF5 file", folders[0], folders[1]);
        is_complete = false;
    } else {
        if (others)
            complain("warning: %" PRIu64 " file%s not HDF5, and not compared", others,
                     others == 1 ? " is" : "s are");
        begin_findings(f);
    }

    size_t done[2] = {0, 0};
    while (!f->out.failure && !(request->rules.stops_at_first && f->count)) {
        const char *a = h5q_folder_name(&lists[0], done[0]), *b = h5q_folder_name(&lists[1], done[1]);
        if (!a && !b) break;
        int order = a ? -1 : 1; /* which side's name comes first */
        if (a && b) order = strcmp(a, b);
        done[0] += order <= 0;
        done[1] += order >= 0;
        is_complete &= compare_namesakes(request, folders, order <= 0 ? a : b, f);
    }
    for (int side = 0; side < 2; side++) h5q_free_folder(&lists[side]);
    return is_complete;
}
