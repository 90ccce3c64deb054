/* Print the link at a path and, if it leads to a group, every link under that.
 *
 *     walk_links FILE PATH */
#include <h5quill.h>

#include <stdio.h>
#include <stdlib.h>

#if H5Q_VERSION_MAJOR < 2
#error "The walk and the look-up of one link need h5quill 2."
#endif

static void print_link(const char *path, const h5q_entry *link) {
    if (link->target)
        printf("%s -> %s\n", path, link->target);
    else
        puts(path);
}

static h5q_walk_choice enter(void *context, const h5q_visit *visit) {
    (void)context;
    print_link(visit->path, visit->link);
    return H5Q_WALK_INTO;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: walk_links FILE PATH\n", stderr);
        return EXIT_FAILURE;
    }
    h5q_error error;
    h5q_file *file = h5q_open(argv[1], NULL, &error);
    h5q_object *root = file ? h5q_open_object(file, "/", &error) : NULL;
    h5q_list *link = root ? h5q_find_link(root, argv[2], &error) : NULL;
    if (link) print_link(argv[2], h5q_list_entry(link, 0));

    h5q_object *object = link ? h5q_list_open(link, 0, &error) : NULL;
    if (object && h5q_describe(object)->kind == H5Q_GROUP)
        h5q_walk_group(object, &(h5q_visitor){.size = sizeof(h5q_visitor), .enter = enter}, &error);
    if (error.code != H5Q_OK) fprintf(stderr, "%s: %s\n", argv[1], error.what);
    h5q_close_object(object);
    h5q_close_list(link);
    h5q_close_object(root);
    h5q_close(file);
    return error.code == H5Q_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
