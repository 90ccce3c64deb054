/* List a group: each link, with the shape and the attributes of what it leads to.
 *
 *     list_group FILE GROUP */
#include <h5quill.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* A damaged list still has the entries that are intact. */
static bool is_whole(const h5q_list *list, h5q_error *error) {
    if (list && h5q_list_loss(list, 0)) *error = *h5q_list_loss(list, 0);
    return list && !h5q_list_loss(list, 0);
}

static bool print_object(const h5q_object *object, h5q_error *error) {
    const h5q_shape *shape = h5q_describe(object)->shape;
    for (unsigned d = 0; shape && d < shape->rank; d++) printf("%c%" PRIu64, d ? 'x' : ' ', shape->dims[d]);
    h5q_list *attributes = h5q_list_attributes(object, H5Q_BY_NAME, error);
    for (size_t i = 0; attributes && i < h5q_list_count(attributes); i++)
        printf(" @%s", h5q_list_entry(attributes, i)->name);
    bool whole = is_whole(attributes, error);
    h5q_close_list(attributes);
    return whole;
}

static void print_link(const h5q_list *links, size_t index) {
    h5q_error error;
    fputs(h5q_list_entry(links, index)->name, stdout);
    h5q_object *object = h5q_list_open(links, index, &error);
    if (!object || !print_object(object, &error)) printf(" (%s)", error.what);
    putchar('\n');
    h5q_close_object(object);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: list_group FILE GROUP\n", stderr);
        return EXIT_FAILURE;
    }
    h5q_error error;
    h5q_file *file = h5q_open(argv[1], NULL, &error);
    h5q_object *group = file ? h5q_open_object(file, argv[2], &error) : NULL;
    h5q_list *links = group ? h5q_list_links(group, H5Q_BY_NAME, &error) : NULL;
    for (size_t i = 0; links && i < h5q_list_count(links); i++) print_link(links, i);
    bool whole = is_whole(links, &error);
    if (!whole) fprintf(stderr, "%s: %s\n", argv[1], error.what);
    h5q_close_list(links);
    h5q_close_object(group);
    h5q_close(file);
    return whole ? EXIT_SUCCESS : EXIT_FAILURE;
}
