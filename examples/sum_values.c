/* Add up a dataset of any size, on several threads and in bounded memory.
 *
 *     sum_values FILE DATASET */
#include <h5quill.h>

#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 4, BATCH = 1024 };

typedef struct {
    const h5q_type *type;
    double of_slab[2 * THREADS]; /* a slot belongs to one slab at a time, so it needs no lock */
    double total;
} sums;

/* Runs on several threads at once. */
static bool add_slab(void *context, const h5q_slab *slab) {
    sums *s = context;
    double values[BATCH], sum = 0;
    for (size_t done = 0; done < slab->count; done += BATCH) {
        size_t count = slab->count - done < BATCH ? slab->count - done : BATCH;
        const char *raw = (const char *)slab->values[0] + done * s->type->size;
        if (h5q_convert(s->type, raw, s->type->size, count, H5Q_FLOAT64, values, NULL) != H5Q_OK)
            return false;
        for (size_t i = 0; i < count; i++) sum += values[i];
    }
    s->of_slab[slab->slot] = sum;
    return true;
}

/* Runs for one slab at a time, in order. */
static bool add_to_total(void *context, const h5q_slab *slab) {
    sums *s = context;
    s->total += s->of_slab[slab->slot];
    return true;
}

static bool print_sum(const h5q_object *dataset, h5q_error *error) {
    sums s = {.type = h5q_describe(dataset)->type};
    h5q_consumer consumer = {
        .size = sizeof consumer, .context = &s, .process = add_slab, .finish = add_to_total};
    if (h5q_scan(&dataset, 1, NULL, &consumer, error) != H5Q_OK) return false;
    printf("%.17g\n", s.total);
    return true;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: sum_values FILE DATASET\n", stderr);
        return EXIT_FAILURE;
    }
    h5q_error error;
    h5q_options options = {.size = sizeof options, .threads = THREADS};
    h5q_file *file = h5q_open(argv[1], &options, &error);
    h5q_object *dataset = file ? h5q_open_object(file, argv[2], &error) : NULL;
    bool printed = dataset && print_sum(dataset, &error);
    if (!printed)
        fprintf(stderr, "%s: %s\n", argv[1],
                error.code == H5Q_STOPPED ? "a value does not convert to a double" : error.what);
    h5q_close_object(dataset);
    h5q_close(file);
    return printed ? EXIT_SUCCESS : EXIT_FAILURE;
}
